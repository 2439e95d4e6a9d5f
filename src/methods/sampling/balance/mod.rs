//! How alike the groups are before and after matching or weighting. Wherever there is something
//! for each group, the unexposed come first.

pub(super) mod compute;
pub(super) mod present;

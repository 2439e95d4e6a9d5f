//! How alike the groups are before and after matching or weighting. Wherever there is something
//! for each group, the unexposed come first.

mod comparability;
pub(super) mod compute;
pub(super) mod present;

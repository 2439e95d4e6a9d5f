//! How alike the groups are before and after matching, weighting or stratifying. Wherever there is something
//! for each group, the unexposed come first.

mod code_exhibits;
mod codes;
mod comparability;
pub(super) mod compute;
pub(super) mod present;

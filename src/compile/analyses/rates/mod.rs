//! The settings of rates and prevalence: `standardise:`, `to:`, `expected:` and `period:`.

mod ages;
mod bands;
mod files;
mod periods;
mod populations;
mod standards;

pub use periods::group_by_calendar;
pub use standards::complete_standards;

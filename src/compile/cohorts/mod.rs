//! Cohorts and outcomes.

mod built_in;
mod cohort;
mod mapped_age;
mod needs;
mod outcomes;

pub use built_in::{cohort_of_everyone, everyone_id};
pub use cohort::{cohort_named, compile_cohort};
pub use mapped_age::{advance_mapped_age, keep_day_of_age};
pub use needs::{fits_frame, refuse_now};
pub use outcomes::compile_outcome;

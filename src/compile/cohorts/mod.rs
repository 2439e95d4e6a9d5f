//! Cohorts and outcomes.

mod built_in;
mod cohort;
mod index_rows;
mod mapped_age;
mod needs;
mod outcome_lists;
mod outcomes;

pub use built_in::{cohort_of_everyone, everyone_id};
pub use cohort::{COHORT_SETTINGS, cohort_named, compile_cohort};
pub use mapped_age::{advance_mapped_age, keep_day_of_age};
pub use needs::{fits_frame, refuse_now};
pub use outcome_lists::{compile_outcomes, listed_under};
pub use outcomes::{with_events, without_events};

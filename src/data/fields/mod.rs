//! Reads what a mapping describes, such as a date or a category, from the columns of a batch.

mod columns;
mod countries;
mod dates;
mod filter;
mod periods;

pub(super) use columns::{FieldReader, filled_dates, level_of};
pub(super) use dates::{DateReader, DateRole};
pub(super) use filter::FilterReader;
pub use periods::Period;
pub(super) use periods::{EventTiming, PeriodReader, TimingReader};

//! One cell of any file, and what it means as text, an id, a number, a date or a time.

mod clock;
mod codes;
mod conventions;
mod dates;
mod fault;
mod ids;
mod markers;
mod notation;
mod numbers;
mod partial_date;
mod spellings;
mod survey;
mod times;

pub(super) use conventions::Conventions;
pub(super) use dates::{Century, bare_day, is_usual_day};
pub(super) use fault::{Fault, FaultKind, Read, Remarks};
pub(super) use ids::{Id, whole_number};
pub use markers::{Markers, STANDARD_MARKERS};
pub(super) use notation::{Notation, RawCell};
pub(super) use partial_date::{CellDate, DatePrecision, NO_DATE};

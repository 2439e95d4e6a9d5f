//! What an expression stands for, its type, and the operators on values.

mod arithmetic;
mod comparisons;
mod conversions;
mod durations;
mod fields;
mod value;

pub use arithmetic::operate;
pub use comparisons::{compare, is_among, text_contains};
pub use conversions::Conversion;
pub use durations::{duration_of, hours, in_one_unit, moved_date};
pub use fields::{
    EVENT_FIELDS, column_type, column_value, event_field, link_value, naming_through, reading_this,
};
pub use value::{DeclaredOutcome, ListMember, Value, WrittenFactor};

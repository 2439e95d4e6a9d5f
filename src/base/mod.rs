//! What every stage shares: source positions, diagnostics, days, decimals and clinical codes.

pub mod code;
pub mod comparison;
pub mod count;
pub mod day;
pub mod decimal;
pub mod diagnostic;
pub mod members;
pub mod memory;
pub mod mention;
pub mod numbers;
pub mod period;
pub mod progress;
pub mod random;
pub mod row_outcome;
pub mod scratch;
pub mod source;
pub mod tally;
pub mod text;

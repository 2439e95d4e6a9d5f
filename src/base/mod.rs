//! What every stage shares: source positions, diagnostics, days, decimals and clinical codes.

pub mod code;
pub mod day;
pub mod decimal;
pub mod diagnostic;
pub mod source;
pub mod text;

//! What a model is made of: its terms, their columns, and the classes that their variables form.

mod classes;
mod columns;
mod term;
mod words;

pub use classes::{CONSTANT, NO_REFERENCE, Predictor, predictors};
pub use columns::{TermColumn, design_matrix};
pub use term::{Term, TermVariable, VariableCoding, terms};
pub use words::term_words;

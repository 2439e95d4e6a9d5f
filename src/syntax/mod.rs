//! From text to a tree that keeps spans and comments: [`parse`] gives the declarations of [`tree`].

mod advice;
mod declarations;
mod errors;
mod examples;
mod expressions;
mod format;
mod fragment;
pub mod lexemes;
mod parser;
mod text;
mod tokens;
pub mod tree;

pub use advice::{DECLARATION_WORDS, criterion_keyword};
pub use format::format;
pub use fragment::MAX_NESTING;
pub use parser::{parse, parse_expression};

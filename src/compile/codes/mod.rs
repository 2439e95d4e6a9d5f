//! Code lists: `icd10[I50]`, lists in files, `or` and `except`.

mod among;
mod concept_sets;
mod files;
mod lists;
mod patterns;

pub use among::among_codes;
pub use files::filed_codes;
pub use lists::{WrittenCodes, listed_codes, searched_codes};

//! What a study asks to have quoted from its results: in `text`, in a `table` and in a checklist.

use super::{Arithmetic, Naming};
use crate::base::source::Span;

/// `owner.field` or `owner.table["key"].field`.
#[derive(Debug, Clone)]
pub struct Address {
    pub owner: String,
    /// A table and the key of a row in it.
    pub row: Option<(String, String)>,
    pub field: String,
    pub span: Span,
}

impl std::fmt::Display for Address {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.row {
            Some((table, key)) => write!(out, "{}.{table}[{key:?}].{}", self.owner, self.field),
            None => write!(out, "{}.{}", self.owner, self.field),
        }
    }
}

#[derive(Debug)]
pub enum TextPiece {
    Markdown(String),
    /// The value of a `param`.
    Literal(String),
    Result(Address),
    /// An estimate, with the fields of its limits.
    Interval(Address, [&'static str; 2]),
    /// With any decimals that `round` asks for.
    Arithmetic(Formula, Option<usize>),
}

#[derive(Debug)]
pub enum Formula {
    Number(f64),
    Result(Address),
    Negative(Box<Formula>),
    Absolute(Box<Formula>),
    /// Worked out from the left.
    Chain(Box<Formula>, Vec<(Arithmetic, Formula)>),
}

/// A `table` declaration.
#[derive(Debug)]
pub struct ModelTable {
    pub naming: Naming,
    pub columns: Vec<ComparedModel>,
    /// The names of variables.
    pub rows: Vec<String>,
    pub has_forest: bool,
}

#[derive(Debug)]
pub struct ComparedModel {
    /// A position in [`super::Plan::analyses`].
    pub analysis: usize,
    pub is_crude: bool,
    pub heading: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Guideline {
    Strobe,
    Record,
    RecordPe,
    Target,
    ReadusPv,
}

impl Guideline {
    /// Each with the name that `checklist:` knows it by.
    pub const NAMED: [(&str, Guideline); 5] = [
        ("strobe", Guideline::Strobe),
        ("record", Guideline::Record),
        ("record_pe", Guideline::RecordPe),
        ("target", Guideline::Target),
        ("readus_pv", Guideline::ReadusPv),
    ];
}

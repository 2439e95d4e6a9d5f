//! The names that hold only inside a definition or a `where`.

use crate::compile::values::Value;
use crate::plan::*;

#[derive(Clone, Default)]
pub struct Scope<'a> {
    /// The parameters of the definition being expanded.
    pub arguments: Vec<(&'a str, Option<Value>)>,
    /// The names of their arguments.
    pub namings: Vec<Naming>,
    /// The event under test, inside `where`.
    pub this: Option<NodeId>,
    /// Inside a cohort, the row that gives an entry its index.
    pub index_row: Option<NodeId>,
    /// Then the lack of that row is no fault of its own.
    pub has_failed_index: bool,
    /// Whether an unknown name may be a system that a column of the data supplies.
    pub trusts_systems: bool,
}

impl Scope<'_> {
    /// Where a name stands among the parameters.
    pub fn parameter(&self, name: &str) -> Option<usize> {
        self.arguments.iter().position(|(parameter, _)| *parameter == name)
    }
}

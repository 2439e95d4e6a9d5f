//! Names and labels.

use crate::base::text::label_of;

/// How a declaration is called in addresses and in the report.
#[derive(Debug, Clone, PartialEq)]
pub struct Naming {
    pub name: String,
    pub label: String,
    /// The `##` lines above it.
    pub description: Option<String>,
}

impl Naming {
    /// For a name that the study gives no label.
    pub fn plain(name: &str) -> Naming {
        Naming { name: name.to_owned(), label: label_of(name), description: None }
    }
}

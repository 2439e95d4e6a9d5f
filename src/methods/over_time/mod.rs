//! Rates and risks over follow-up.

mod curve;
mod incidence;
mod survival;

pub(super) use incidence::INCIDENCE;
pub(super) use survival::SURVIVAL;

use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::groups::{Group, Groups};
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::Rows;
use crate::plan::{Role, Setting, VariableRole};

const BY: Setting = Setting {
    name: "by",
    role: Role::Variable(VariableRole::Grouping),
    meaning: "the conditions or categories that form the groups",
};

/// The groups of the rows in use. Without `by:`, everyone is in the one group `all`.
fn groups(input: &Input, rows: &Rows, limit: usize) -> Result<Groups, Diagnostic> {
    let mut groups = Groups::among(input, |row| rows.case_of(row).is_some(), limit)?;
    groups.groups.retain(|group| group.is_known);
    if input.frame.variables(BY.name).next().is_none() {
        groups.groups =
            vec![Group { key: "all".to_owned(), title: "All".to_owned(), is_known: true }];
        groups.of_row = vec![0; input.frame.rows()];
    }
    Ok(groups)
}

/// `, by “Sex” and “Age”`, or nothing.
fn by_words(input: &Input) -> String {
    match input.labels(BY.name) {
        labels if labels.is_empty() => String::new(),
        labels => format!(", by {}", crate::base::text::join(labels, "and")),
    }
}

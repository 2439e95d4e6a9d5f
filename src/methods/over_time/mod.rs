//! Rates and risks over follow-up.

mod curve;
mod incidence;
mod person_years;
mod survival;

pub(super) use incidence::INCIDENCE;
pub(super) use person_years::{PersonYears, person_years_by};
pub(super) use survival::SURVIVAL;

use super::Input;
use super::groups::{Group, Groups};
use super::rows::Rows;
use crate::base::diagnostic::Diagnostic;
use crate::plan::{Role, Setting};

pub(super) const OUTCOME: Setting =
    Setting { name: "outcome", role: Role::FollowUp, meaning: "an `outcome` declaration" };
pub(super) const SPLIT: Setting = Setting {
    name: "split",
    role: Role::Split,
    meaning: "the events at which follow-up is cut into pieces",
};
const BY: Setting = Setting {
    name: "by",
    role: Role::Grouping,
    meaning: "the conditions or categories that form the groups",
};
pub(super) const SPLIT_NOTE: &str = "Follow-up is cut into pieces, and a variable that changes has the value of each piece’s first day.";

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

//! The groups that a `by:` setting forms.

use std::collections::BTreeMap;

use crate::base::diagnostic::Diagnostic;
use crate::frame::{Category, Values};
use crate::methods::shared::input::Input;
use crate::methods::shared::levels::{level_title, pooled};

const MOST_GROUPS: usize = 200;

pub struct Groups {
    /// Empty without `by:`. Ends with a group for rows whose group is unknown, if there are any.
    pub groups: Vec<Group>,
    /// Each row's position in `groups`.
    pub of_row: Vec<usize>,
}

pub struct Group {
    pub key: String,
    pub title: String,
    pub is_known: bool,
}

impl Groups {
    /// One variable gives a group for each of its levels; several, for each combination that occurs.
    pub fn new(input: &Input) -> Result<Groups, Diagnostic> {
        Groups::among(input, |_| true, MOST_GROUPS)
    }

    /// Rows that are not in use count as unknown.
    pub fn among(
        input: &Input,
        is_used: impl Fn(usize) -> bool,
        limit: usize,
    ) -> Result<Groups, Diagnostic> {
        let frame = input.frame;
        let variables: Vec<_> = frame.variables("by").collect();
        let categories = variables.iter().filter_map(|variable| variable.values.as_category());
        let categories: Vec<Category> =
            categories.map(|category| pooled(category, frame, input.policy)).collect();
        if categories.is_empty() {
            return Ok(Groups { groups: Vec::new(), of_row: Vec::new() });
        }
        let levels_of = |row: usize| {
            categories
                .iter()
                .map(|category| category.level_of(row).filter(|_| is_used(row)))
                .collect::<Option<Vec<usize>>>()
        };
        let mut positions: BTreeMap<Vec<usize>, usize> = match categories.as_slice() {
            [only] => (0..only.levels.len()).map(|level| (vec![level], 0)).collect(),
            _ => (0..frame.rows()).filter_map(levels_of).map(|levels| (levels, 0)).collect(),
        };
        if positions.len() > limit {
            return Err(input.past_limit(
                "by",
                "groups",
                limit,
                "merge levels with `if` or `bands`",
            ));
        }
        let mut groups = Vec::new();
        for (levels, position) in &mut positions {
            *position = groups.len();
            let own =
                categories.iter().zip(levels).map(|(category, level)| &category.levels[*level]);
            let names: Vec<&str> = own.clone().map(|level| level.name.as_str()).collect();
            let title = variables.iter().zip(own).map(|(variable, level)| match variable.values {
                Values::Condition(_) => format!("{}: {}", variable.label, level.name),
                _ => level_title(level),
            });
            groups.push(Group {
                key: names.join(", "),
                title: title.collect::<Vec<_>>().join(", "),
                is_known: true,
            });
        }
        let of_row: Vec<usize> = (0..frame.rows())
            .map(|row| levels_of(row).map_or(groups.len(), |levels| positions[&levels]))
            .collect();
        if of_row.contains(&groups.len()) {
            groups.push(Group {
                key: "(missing)".to_owned(),
                title: "Group unknown".to_owned(),
                is_known: false,
            });
        }
        Ok(Groups { groups, of_row })
    }

    /// Of something that each group has, that of the known groups.
    pub fn known<'s, T>(&'s self, all: &'s [T]) -> impl Iterator<Item = &'s T> {
        self.groups.iter().zip(all).filter(|(group, _)| group.is_known).map(|(_, own)| own)
    }
}

//! Reads the published numbers of one variable of a model.

use crate::plan::{OUTCOMES_TABLE, OVERALL_TABLE};
use crate::results::{CellId, Published, Shown, TermLabels};

/// The first of these that a row has is what its events are counted in.
const DENOMINATORS: [&str; 3] = ["person_years", "days", "n"];

#[derive(Clone, Copy)]
pub(super) struct PublishedTerm<'a> {
    pub published: &'a Published,
    pub labels: &'a TermLabels,
    pub is_crude: bool,
}

impl<'a> PublishedTerm<'a> {
    fn table(self) -> &'static str {
        match self.labels.listed_outcome {
            _ if self.is_crude => "crude",
            Some(_) => OUTCOMES_TABLE,
            None => "adjusted",
        }
    }

    pub fn has_row(self, key: &str) -> bool {
        self.published.layout().has_row(self.table(), key)
    }

    fn cell(self, key: &str, column: &str) -> Option<CellId> {
        self.published.layout().cell(self.table(), key, column)
    }

    pub fn field(self, key: &str, column: &str) -> &'a Shown {
        self.published.cell(self.cell(key, column))
    }

    /// The columns of its counts: any events, and then what they are counted in.
    pub fn count_columns(self) -> Vec<&'static str> {
        let Some((key, _)) = self.labels.levels.first() else { return Vec::new() };
        let is_set = |column: &&str| self.cell(key, column).is_some();
        Some("events")
            .filter(is_set)
            .into_iter()
            .chain(DENOMINATORS.into_iter().find(is_set))
            .collect()
    }

    /// A count of the reference level, as the model's total less those of the other levels.
    pub fn of_reference(self, column: &str) -> Shown {
        if !self.labels.reference.as_ref().is_some_and(|reference| reference.is_remainder) {
            return Shown::Undefined;
        }
        let layout = self.published.layout();
        let total = match &self.labels.listed_outcome {
            Some(outcome) => layout.cell(OVERALL_TABLE, outcome, column),
            None => layout.value(column),
        };
        let others = self.labels.levels.iter().map(|(key, _)| self.field(key, column));
        self.published.cell(total).remainder(others)
    }
}

//! The items of each entry: named events, or codes.

use crate::base::day::Day;

#[derive(Debug)]
pub struct Items {
    /// The setting that named them.
    pub group: &'static str,
    /// Sorted by key.
    pub items: Vec<Item>,
    /// Where each entry's occurrences start, and where the last entry's end.
    pub offsets: Vec<usize>,
    /// An entry's distinct days and items, sorted, with the undated first.
    pub occurrences: Vec<(Option<Day>, u32)>,
    /// Empty unless the setting asks for ends. Then it has the last day of each occurrence, or
    /// [`Day::MAX`], and those that differ only in this are all there.
    pub last_days: Vec<Day>,
    /// The code lists that were left out because they define the outcome, or a score's exposure.
    pub left_out: Vec<String>,
    pub as_terms: Option<ItemTerms>,
}

/// What items have where they are the terms of a model.
#[derive(Debug)]
pub struct ItemTerms {
    /// Of their `codes_of`.
    pub name: String,
    pub label: String,
    /// For each item that occurs, all the items above it.
    pub ancestors: Vec<Vec<u32>>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item {
    pub key: String,
    /// Absent for named events.
    pub system: Option<String>,
    pub label: Option<String>,
}

impl Items {
    pub fn of(&self, row: usize) -> &[(Option<Day>, u32)] {
        &self.occurrences[self.offsets[row]..self.offsets[row + 1]]
    }

    pub fn last_days_of(&self, row: usize) -> &[Day] {
        &self.last_days[self.offsets[row]..self.offsets[row + 1]]
    }
}

impl Item {
    /// Its label, or without one its key.
    pub fn name(&self) -> String {
        self.label.clone().unwrap_or_else(|| self.key.clone())
    }

    /// What a figure calls it: a name's label, or the bare code.
    pub fn short_title(&self) -> String {
        self.label.clone().filter(|_| self.system.is_none()).unwrap_or_else(|| self.key.clone())
    }

    /// What a table calls it: a name's label, or a code followed by its label.
    pub fn title(&self) -> String {
        match (&self.system, &self.label) {
            (None, Some(label)) => label.clone(),
            (Some(_), Some(label)) => format!("{} {label}", self.key),
            (_, None) => self.key.clone(),
        }
    }
}

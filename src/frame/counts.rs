//! Counts that extraction makes on its way.

use crate::base::count::Count;

/// Starts with all who could enter, and then has a step for the index and for each criterion.
pub type Attrition = Vec<Step>;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Step {
    pub remaining: Count,
    pub removed: Count,
    /// Among those that a `require` removed, or that an `exclude` kept.
    pub unknown: Count,
    /// The rest of those.
    pub known_false: Count,
}

/// What one code list matched, among all people in the data.
#[derive(Debug, Default)]
pub struct Matches {
    pub total: Count,
    /// Each system and code that occurs, sorted by code.
    pub codes: Vec<(String, String, Count)>,
}

//! Counts that extraction makes on its way.

use crate::base::count::Count;
use crate::base::members::Members;

/// Starts with all who could enter, and then has a step for the index and for each criterion.
pub type Attrition = Vec<AttritionStep>;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct AttritionStep<C = Members> {
    pub remaining: C,
    /// Those who remain, each counted once.
    pub people: C,
    pub removed: C,
    /// Among those that a `require` removed, or that an `exclude` kept.
    pub unknown: C,
    /// The rest of those.
    pub known_false: C,
}

/// What one code list matched, among all people in the data.
#[derive(Debug, Default)]
pub struct Matches {
    pub total: Count,
    /// Each system and code that occurs, sorted by code.
    pub codes: Vec<(String, String, Count)>,
}

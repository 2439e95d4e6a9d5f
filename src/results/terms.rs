//! What a model's terms and a sample's arms are called, for the exhibits that draw on several analyses.

use super::{CellId, Phrase};

/// One variable of a model. Its numbers are in the tables `crude` and `adjusted`.
#[derive(Debug, Clone)]
pub struct TermLabels {
    pub outcome: String,
    pub measure: ModelMeasure,
    /// The variable's name.
    pub name: String,
    /// With any unit: `Age, per year`.
    pub label: String,
    pub is_exposure: bool,
    pub is_category: bool,
    /// `Events / person-years`.
    pub counts_heading: &'static str,
    /// A number has none.
    pub reference: Option<ReferenceLevel>,
    /// The key of each other level's row, and its title.
    pub levels: Vec<(String, String)>,
    /// In an analysis of a list, the key of its outcome's row in `overall`.
    pub listed_outcome: Option<String>,
}

/// What a model estimates.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ModelMeasure {
    pub column: &'static str,
    pub name: &'static str,
    pub letters: &'static str,
}

#[derive(Debug, Clone)]
pub struct ReferenceLevel {
    pub title: String,
    /// If the analysis's own table prints them.
    pub counts: Option<Phrase>,
    /// Whether it holds just the entries that are in none of the other levels.
    pub is_remainder: bool,
}

/// How the tables print a share.
#[derive(Debug, Clone, Copy)]
pub struct Percentage {
    /// The same out of 100, unless no table has it.
    pub printed: Option<CellId>,
    pub unit: PercentUnit,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PercentUnit {
    Percent,
    /// Of a difference.
    Points,
}

impl PercentUnit {
    /// What follows the number.
    pub fn suffix(self) -> &'static str {
        match self {
            PercentUnit::Percent => "%",
            PercentUnit::Points => " percentage points",
        }
    }
}

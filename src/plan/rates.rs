//! The calendar periods that rates are given for, and the tables that they are standardised by.

use std::collections::BTreeMap;

use super::Naming;
use crate::base::period::CalendarPeriod;

pub const STANDARDISE_SETTING: &str = "standardise";
pub const PERIOD_SETTING: &str = "period";
/// The column of `standardise:` that has the days from birth to index.
pub const DAYS_OF_AGE: &str = "days_of_age";
/// Beside an age in years, the column that has the days to index from the day on which it was recorded.
pub const DAYS_SINCE_AGE_ON: &str = "days_since_age_on";
pub const STANDARD_NAMES: [&str; 5] =
    ["european_2013", "who_2000_2025", "us_2000", "segi_1960", "pooled"];

/// The groups that the calendar forms, by `period:` or by such members of `by:` as `year(now)`.
#[derive(Debug, Clone, PartialEq)]
pub struct CalendarGroups {
    /// The shortest that any part tells apart.
    pub period: CalendarPeriod,
    /// Otherwise an entry belongs wholly to the period of its index date.
    pub cuts_follow_up: bool,
    pub parts: Vec<CalendarPart>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct CalendarPart {
    /// Among all that forms the groups.
    pub position: usize,
    /// The year, or the quarter or month within it. Without one, the whole name of the period.
    pub unit: Option<CalendarPeriod>,
    pub label: String,
    /// The level to put first.
    pub reference: Option<String>,
}

impl CalendarGroups {
    /// False where the same month or quarter of all years is one group.
    pub fn has_years(&self) -> bool {
        self.parts.iter().any(|part| part.unit.is_none_or(|unit| unit == CalendarPeriod::Year))
    }

    pub fn is_of_period_setting(&self) -> bool {
        self.parts[0].unit.is_none()
    }
}

/// The weights of a standard population, or outside rates.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct StandardTable {
    /// `the 2013 European Standard Population`.
    pub title: String,
    /// The name of its file, with the SHA-256.
    pub file: Option<(String, String)>,
    /// The ages at which a band starts, after the first, which starts at birth.
    pub age_cuts: Vec<i32>,
    /// Likewise the years, where rates differ by them.
    pub year_cuts: Vec<i32>,
    /// The analysis's age and its other variables, which together form the strata.
    pub age: Option<Naming>,
    pub categories: Vec<Naming>,
    /// The names of those categories that it tells apart.
    pub variables: Vec<String>,
    /// Rates are for one person, or one person-year. `None` stands for the cohort's own weights.
    pub values: Option<BTreeMap<StandardStratum, f64>>,
    /// What `age_groups:` merged into a first band whose start it does not give.
    pub first_band_parts: Vec<BandPart>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct BandPart {
    pub age_below: i32,
    pub levels: Vec<String>,
    pub weight: f64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct StandardStratum {
    pub age_band: usize,
    pub year_band: usize,
    /// One for each variable, as [`comparable_level`] spells it.
    pub levels: Vec<String>,
}

/// The band that a value is in.
pub fn band_of(cuts: &[i32], value: i32) -> usize {
    cuts.partition_point(|cut| *cut <= value)
}

/// In lower case, with hyphens for dashes.
pub fn comparable_level(level: &str) -> String {
    level.trim().to_lowercase().replace(['‐', '‑', '‒', '–', '—', '−'], "-")
}

/// `0`, `1-4` or `85+`.
pub fn age_band_name(from: i32, below: Option<i32>) -> String {
    match below {
        None => format!("{from}+"),
        Some(below) if below == from + 1 => from.to_string(),
        Some(below) => format!("{from}-{}", below - 1),
    }
}

impl StandardTable {
    pub fn age_from(&self, band: usize) -> i32 {
        band.checked_sub(1).map_or(0, |before| self.age_cuts[before])
    }

    pub fn age_band(&self, band: usize) -> String {
        age_band_name(self.age_from(band), self.age_cuts.get(band).copied())
    }

    /// `in 2010-2014`, or nothing if all years are alike.
    pub fn year_band(&self, band: usize) -> Option<String> {
        let from = band.checked_sub(1).map(|before| self.year_cuts[before]);
        Some(match (from, self.year_cuts.get(band).copied()) {
            (None, below) => format!("before {}", below?),
            (Some(from), None) => format!("from {from} on"),
            (Some(from), below) => format!("in {}", age_band_name(from, below)),
        })
    }
}

/// Some columns of a file that a study names.
#[derive(Debug)]
pub struct FileColumns {
    /// Each has a cell for each column that was asked for.
    pub rows: Vec<Vec<Option<FileCell>>>,
    pub sha256: String,
}

#[derive(Debug, Clone)]
pub struct FileCell {
    pub text: String,
    pub number: Option<f64>,
}

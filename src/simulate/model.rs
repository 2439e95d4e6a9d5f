//! The model that people are drawn from.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::day::Day;

pub const MOST_PEOPLE: u64 = 100_000_000;
pub(super) const PERSON_COLUMNS: [&str; 6] = ["id", "sex", "birth", "death", "entry", "exit"];
/// A record a day, in the unit of all rates: per 1,000 person-years.
pub(super) const HIGHEST_RATE: f64 = 365_000.0;

#[derive(Debug)]
pub struct Population {
    pub people: u64,
    pub seed: u64,
    pub(super) start: Day,
    pub(super) end: Day,
    pub(super) female: f64,
    /// The youngest and oldest at `start`, in years.
    pub(super) ages: (f64, f64),
    pub(super) death: Option<Hazard>,
    pub(super) leaving: Option<Hazard>,
    /// For each woman-year.
    pub(super) birth_rate: f64,
    pub(super) groups: Vec<PersonCategory>,
    pub(super) conditions: Vec<Condition>,
    pub(super) background: Vec<Background>,
    pub(super) notes: Vec<Notes>,
    pub(super) reviews: Vec<ChartReview>,
    pub(super) systems: BTreeSet<String>,
    pub(super) labels: BTreeMap<String, Vec<(String, String)>>,
}

/// A Gompertz hazard: rate × exp(slope × (age − 60)) × ratios. Rates here are per person-year.
#[derive(Debug)]
pub(super) struct Hazard {
    /// For a woman of 60 with no conditions.
    pub rate: f64,
    /// The rise of the log hazard with each year of age.
    pub slope: f64,
    pub male: f64,
    /// Each with the hazard ratio that holds while it lasts.
    pub effects: Vec<(Cause, f64)>,
}

#[derive(Debug)]
pub(super) struct Condition {
    pub hazard: Hazard,
    pub coding: Coding,
    /// The rate of further records after the onset.
    pub repeats: f64,
    pub course: Option<TreatmentCourse>,
    /// The probability that each other condition of its system is recorded along with it.
    pub recalls: f64,
    /// The probabilities of being born with it, and of having it in one pregnancy.
    pub at_birth: f64,
    pub in_pregnancy: f64,
}

/// A treatment that is refilled as each supply runs out, and whose effects end.
#[derive(Debug)]
pub(super) struct TreatmentCourse {
    /// The days of one supply.
    pub days: f64,
    /// The probability of each further supply.
    pub refills: f64,
    /// The days by which the effects outlast the supply.
    pub lingers: f64,
    /// The mean of the days by which a refill is late.
    pub late: f64,
    /// The rate of a new course once the last supply has run out.
    pub restarts: f64,
}

/// Records that come at a steady rate and affect nothing.
#[derive(Debug)]
pub(super) struct Background {
    pub rate: f64,
    pub effects: Vec<(Cause, f64)>,
    pub coding: Coding,
    pub value: Option<Measurement>,
}

#[derive(Debug)]
pub(super) struct Coding {
    pub system: String,
    /// Each record has one of these, with equal probability.
    pub codes: Vec<String>,
    pub days: Option<u64>,
}

#[derive(Debug)]
pub(super) struct Measurement {
    pub mean: f64,
    pub sd: f64,
    /// Each with what it adds to the mean.
    pub shifts: Vec<(Cause, f64)>,
}

/// Notes that come at a steady rate, which causes multiply while they last.
#[derive(Debug)]
pub(super) struct Notes {
    pub rate: f64,
    pub effects: Vec<(Cause, f64)>,
    /// Each note is one of these, with equal probability.
    pub texts: Vec<String>,
    /// The condition without which there are none.
    pub about: Option<Cause>,
}

/// A column that tells the truth about a condition, for a random share of people.
#[derive(Debug)]
pub(super) struct ChartReview {
    pub name: String,
    pub of: Cause,
    pub share: f64,
    pub effects: Vec<(Cause, f64)>,
}

/// What can change a hazard or a measurement.
#[derive(Debug, Clone, Copy)]
pub(super) enum Cause {
    Condition(usize),
    /// The second condition, if it began while the first lasted.
    Order(usize, usize),
    /// A condition that the mother had in the pregnancy.
    Maternal(usize),
    /// A group, and one of its levels.
    Level(usize, usize),
}

/// A category that each person is born into, such as a hospital.
#[derive(Debug)]
pub(super) struct PersonCategory {
    pub name: String,
    /// Each with its weight.
    pub levels: Vec<(String, f64)>,
}

impl PersonCategory {
    /// `share` is from 0 to 1.
    pub fn level_at(&self, share: f64) -> usize {
        let mut left = share * self.levels.iter().map(|(_, weight)| weight).sum::<f64>();
        let passed = self.levels.iter().take_while(|(_, weight)| {
            left -= weight;
            left >= 0.0
        });
        passed.count().min(self.levels.len() - 1)
    }
}

pub(super) fn greatest_ratio(effects: &[(Cause, f64)]) -> f64 {
    effects.iter().map(|(_, ratio)| ratio.max(1.0)).product()
}

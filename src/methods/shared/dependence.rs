//! How the rows of an analysis depend on one another: strata, matched sets, weights and clusters.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::text::join;
use crate::frame::{Sampled, Values};
use crate::methods::shared::input::Input;
use crate::plan::{Analysis, Setting, VariableRole};

pub const STRATA: Setting = Setting::variable(
    "strata",
    VariableRole::Stratum,
    "the variables within whose values people are compared",
);
pub const CLUSTER: Setting = Setting::variable(
    "cluster",
    VariableRole::Cluster,
    "the variables that rows depend on one another within",
);

pub const FEW_CLUSTERS: &str =
    "With fewer than 30 clusters, robust intervals tend to be too narrow.";

/// Each holds a value for each row in use.
pub struct Dependence {
    pub strata: Option<Vec<u32>>,
    pub weights: Option<Vec<f64>>,
    pub clusters: Option<Vec<u32>>,
    /// Where a row stands for several independent ones, √(Σw²) / Σw of their weights.
    pub residual_scales: Option<Vec<f64>>,
    /// `matched set and “Sex”`.
    pub stratified_by: Option<String>,
    /// `, with errors clustered by person`, or nothing.
    pub errors: String,
}

/// What matched sets are to a method. Strata of a score are likewise kept or pooled, but are no clusters.
#[derive(Clone, Copy, PartialEq)]
pub enum MatchedSets {
    Strata,
    /// Their members are pooled, with weights where sets differ in size.
    Clusters,
}

impl Input<'_> {
    /// Whether anyone has several entries. See [`crate::frame::Sample::has_repeats`].
    pub fn has_repeats(&self) -> bool {
        if let Some(sample) = self.sample {
            return sample.has_repeats;
        }
        let everyone = self.frame.count(|_| true);
        everyone.rows > everyone.people
    }

    pub fn has_score_strata(&self) -> bool {
        self.sample.is_some_and(|sample| sample.has_strata)
    }

    fn sampled(&self, row: usize) -> Option<&Sampled> {
        Some(&self.sample?.entries[self.frame.entry[row] as usize])
    }

    /// For each of some complete rows, a number that is equal where a setting's variables all are.
    pub fn identities(&self, setting: &str, rows: &[usize]) -> Option<Vec<u32>> {
        let mut numbers = None;
        for variable in self.frame.variables(setting) {
            let bits = rows.iter().map(|row| match &variable.values {
                Values::Condition(truths) => truths[*row].map(u64::from),
                // Adding 0 makes −0 the same as 0.
                Values::Number(numbers) => numbers.get(*row).map(|number| (number + 0.0).to_bits()),
                Values::Category(category) => category.values[*row].map(u64::from),
            });
            numbers = Some(crossed(numbers, bits));
        }
        numbers
    }

    pub fn labels(&self, setting: &str) -> Vec<String> {
        self.frame.variables(setting).map(|variable| format!("“{}”", variable.label)).collect()
    }
}

/// Numbers the combinations, in the order of the rows, which is itself fixed.
fn crossed<T: Ord>(earlier: Option<Vec<u32>>, values: impl Iterator<Item = T>) -> Vec<u32> {
    let mut known = BTreeMap::new();
    let numbers = values.enumerate().map(|(row, value)| {
        let next = known.len() as u32;
        *known.entry((earlier.as_ref().map(|earlier| earlier[row]), value)).or_insert(next)
    });
    numbers.collect()
}

/// Whether the model is Fine and Gray's.
pub fn is_subdistribution(analysis: &Analysis) -> bool {
    analysis.choice("hazard") == Some("subdistribution")
}

fn clustered(by: &str) -> String {
    format!(", with errors clustered by {by}")
}

impl Dependence {
    /// That of the rows at some positions.
    pub fn among(&self, positions: &[usize]) -> Dependence {
        fn gathered<T: Copy>(values: &Option<Vec<T>>, positions: &[usize]) -> Option<Vec<T>> {
            values.as_ref().map(|values| positions.iter().map(|at| values[*at]).collect())
        }
        Dependence {
            strata: gathered(&self.strata, positions),
            weights: gathered(&self.weights, positions),
            clusters: gathered(&self.clusters, positions),
            residual_scales: gathered(&self.residual_scales, positions),
            stratified_by: self.stratified_by.clone(),
            errors: self.errors.clone(),
        }
    }

    pub fn has_few_clusters(&self) -> bool {
        self.clusters.as_ref().is_some_and(|clusters| BTreeSet::from_iter(clusters).len() < 30)
    }

    pub fn new(
        input: &Input,
        rows: &[usize],
        has_repeats: bool,
        sets_are: MatchedSets,
    ) -> Dependence {
        let Input { frame, sample, .. } = *input;
        let of_rows = |numbers: &[u32]| rows.iter().map(|row| numbers[*row]).collect();
        let sets = rows.iter().map(|row| input.sampled(*row).and_then(|entry| entry.set));
        let is_within_strata = input.has_score_strata() && sets_are == MatchedSets::Strata;
        let sets_are = sample.is_some_and(|sample| sample.has_sets).then_some(sets_are);
        let mut strata = input.identities(STRATA.name, rows);
        let mut names = input.labels(STRATA.name);
        let is_within_sets = sets_are == Some(MatchedSets::Strata);
        if is_within_sets || is_within_strata {
            strata = Some(crossed(strata, sets.clone()));
            let name = if is_within_sets { "matched set" } else { "propensity score" };
            names.insert(0, name.to_owned());
        }
        // A comparison within sets needs no weights for their sizes.
        let is_weighted =
            sample.is_some_and(|sample| sample.has_weights) && !is_within_sets && !is_within_strata;
        let (clusters, errors) = match input.identities(CLUSTER.name, rows) {
            Some(given) => (Some(given), clustered(&join(input.labels(CLUSTER.name), "and"))),
            None if sample.map_or(has_repeats, |sample| sample.has_repeats) => {
                let by = if is_within_sets { "person and matched set" } else { "person" };
                (Some(of_rows(&frame.person)), clustered(by))
            }
            None if sets_are == Some(MatchedSets::Clusters) => {
                (Some(crossed(None, sets)), clustered("matched set"))
            }
            // Fine and Gray's weights, like repeated events, leave the model's own errors wrong.
            None if frame.has_repeated_events() || is_subdistribution(input.analysis) => {
                (Some(of_rows(&frame.person)), clustered("person"))
            }
            None if is_weighted => (Some(of_rows(&frame.entry)), ", with robust errors".to_owned()),
            None => (None, String::new()),
        };
        Dependence {
            stratified_by: strata.is_some().then(|| join(names, "and")),
            weights: is_weighted.then(|| rows.iter().map(|row| frame.weight(*row)).collect()),
            strata,
            clusters,
            residual_scales: None,
            errors,
        }
    }
}

//! Who passed the screen, whose chart was reviewed, and how many people each chart stands for.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::base::random::mix;
use crate::frame::{Values, Variable};
use crate::methods::shared::folds;
use crate::methods::shared::input::Input;
use crate::plan::OptionValue;
use crate::stats::contingency;

pub const FOLDS: usize = 10;
/// Below this p-value, charts were not drawn alike from those who pass the screen and those who fail it.
const STRATIFIED: f64 = 0.01;

pub struct ChartLabels {
    pub has_screen: bool,
    /// For each row of the frame.
    pub passes: Vec<bool>,
    pub labels: Vec<Option<bool>>,
    /// Of the reviewed rows. A person has one fold in all cohorts.
    pub folds: Vec<usize>,
    /// For each stacked cohort.
    pub rows: Vec<Range<usize>>,
    /// Where review was stratified: the weight of a chart that fails the screen, beside one that passes.
    pub weights: Vec<Option<f64>>,
    /// Positions among the stacked cohorts.
    pub trained: Vec<usize>,
    pub applied: Vec<usize>,
    /// The reviewed rows of the training cohorts that pass the screen, one for each person.
    pub training: Vec<usize>,
}

pub fn truths(variable: &Variable) -> &[Option<bool>] {
    let Values::Condition(truths) = &variable.values else {
        unreachable!("its role takes a condition")
    };
    truths
}

/// The rows must be of different people.
pub fn people(input: &Input, rows: impl IntoIterator<Item = usize>) -> Members {
    rows.into_iter().map(|row| input.frame.person[row]).collect()
}

/// The rows of each stacked cohort, in which no one may have several.
fn cohort_rows(input: &Input) -> Result<Vec<Range<usize>>, Diagnostic> {
    let frame = input.frame;
    let rows = input.cohorts.iter().enumerate().map(|(cohort, naming)| {
        let [start, end] =
            [cohort, cohort + 1].map(|at| frame.cohort.partition_point(|of| (*of as usize) < at));
        if frame.person[start..end].windows(2).all(|pair| pair[0] != pair[1]) {
            return Ok(start..end);
        }
        let error = Diagnostic::error(format!(
            "a chart is of a person, and some have several entries in `{}`",
            naming.name
        ));
        Err(error.at(input.analysis.span).help("use `first_eligible` in place of `each`"))
    });
    rows.collect()
}

fn assign_folds(input: &Input, labels: &[Option<bool>]) -> Vec<usize> {
    let reviewed = (0..labels.len()).filter(|row| labels[*row].is_some());
    let outcomes = Vec::from_iter(labels.iter().flatten().copied());
    let people = Vec::from_iter(reviewed.clone().map(|row| input.frame.person[row]));
    let mut folds = vec![0; labels.len()];
    let assigned = folds::assign(&outcomes, &people, FOLDS, mix(input.seed));
    reviewed.zip(assigned).for_each(|(row, fold)| folds[row] = fold);
    folds
}

/// The ratio of the inverse sampling fractions on the two sides of the screen, if they differ.
fn sampling_weight(passes: &[bool], labels: &[Option<bool>], seed: u64) -> Option<f64> {
    let mut table = [vec![0_u64; 2], vec![0; 2]];
    for (passes, label) in passes.iter().zip(labels) {
        table[usize::from(*passes)][usize::from(label.is_some())] += 1;
    }
    let [failing, passing] =
        table.each_ref().map(|side| (side[0] + side[1]) as f64 / side[1] as f64);
    let is_stratified = failing.is_finite()
        && passing.is_finite()
        && contingency::compare(&table, seed).is_some_and(|test| test.ln_p < libm::log(STRATIFIED));
    is_stratified.then_some(failing / passing)
}

impl ChartLabels {
    pub fn new(input: &Input) -> Result<Self, Diagnostic> {
        let frame = input.frame;
        let rows = cohort_rows(input)?;
        let [screen, labels] =
            ["screen", "label"].map(|group| frame.variables(group).next().map(truths));
        let passes =
            (0..frame.rows()).map(|row| screen.is_none_or(|truths| truths[row] == Some(true)));
        let passes = Vec::from_iter(passes);
        let labels = labels.map_or_else(|| vec![None; frame.rows()], <[_]>::to_vec);

        let weights = rows
            .iter()
            .cloned()
            .map(|at| sampling_weight(&passes[at.clone()], &labels[at], input.seed));
        let [trained, applied] = ["train", "apply"].map(|name| match input.analysis.option(name) {
            Some(OptionValue::Cohorts(places)) => places,
            _ => unreachable!("the compiler fills in both"),
        });
        let mut seen = BTreeSet::new();
        let mut training = Vec::from_iter(trained.iter().flat_map(|cohort| rows[*cohort].clone()));
        training
            .retain(|at| passes[*at] && labels[*at].is_some() && seen.insert(frame.person[*at]));
        Ok(ChartLabels {
            has_screen: screen.is_some(),
            weights: weights.collect(),
            folds: assign_folds(input, &labels),
            passes,
            labels,
            rows,
            trained,
            applied,
            training,
        })
    }

    pub fn reviewed(&self, cohort: usize) -> impl Iterator<Item = usize> + Clone {
        self.rows[cohort].clone().filter(|row| self.labels[*row].is_some())
    }

    pub fn reviewed_passing(&self, cohort: usize) -> impl Iterator<Item = usize> + Clone {
        self.reviewed(cohort).filter(|row| self.passes[*row])
    }

    pub fn is_case(&self, row: usize) -> bool {
        self.labels[row] == Some(true)
    }

    pub fn weight(&self, cohort: usize, row: usize) -> f64 {
        self.weights[cohort].filter(|_| !self.passes[row]).unwrap_or(1.0)
    }
}

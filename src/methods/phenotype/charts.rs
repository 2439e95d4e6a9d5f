//! Who passed the screen, whose chart was reviewed, and how many people each chart stands for.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::base::diagnostic::Diagnostic;
use crate::base::random::mix;
use crate::frame::{Values, Variable};
use crate::methods::shared::folds;
use crate::methods::shared::input::Input;
use crate::plan::OptionValue;
use crate::stats::contingency;

pub(super) const FOLDS: usize = 10;
/// Below this p-value, charts were not drawn alike from those who pass the screen and those who fail it.
const STRATIFIED: f64 = 0.01;

pub(super) struct Charts {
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

pub(super) fn truths(variable: &Variable) -> &[Option<bool>] {
    let Values::Condition(truths) = &variable.values else {
        unreachable!("its role takes a condition")
    };
    truths
}

pub(super) fn behind_screen(input: &Input) -> String {
    input
        .labels("screen")
        .first()
        .map(|label| format!(", among those who pass the screen {label}"))
        .unwrap_or_default()
}

impl Charts {
    pub fn new(input: &Input) -> Result<Charts, Diagnostic> {
        let frame = input.frame;
        let start = |cohort: usize| frame.cohort.partition_point(|own| (*own as usize) < cohort);
        let rows =
            Vec::from_iter((0..input.cohorts.len()).map(|cohort| start(cohort)..start(cohort + 1)));
        if let Some(cohort) = rows
            .iter()
            .position(|own| frame.person[own.clone()].windows(2).any(|pair| pair[0] == pair[1]))
        {
            let error = Diagnostic::error(format!(
                "a chart is of a person, and some have several entries in `{}`",
                input.cohorts[cohort].name
            ));
            return Err(error
                .at(input.analysis.span)
                .help("use `first_eligible` in place of `each`"));
        }
        let [screen, labels] =
            ["screen", "label"].map(|group| frame.variables(group).next().map(truths));
        let passes = Vec::from_iter(
            (0..frame.rows()).map(|row| screen.is_none_or(|own| own[row] == Some(true))),
        );
        let labels = labels.map_or_else(|| vec![None; frame.rows()], <[_]>::to_vec);

        let reviewed = Vec::from_iter((0..frame.rows()).filter(|row| labels[*row].is_some()));
        let (outcomes, people): (Vec<bool>, Vec<u32>) =
            reviewed.iter().map(|row| (labels[*row] == Some(true), frame.person[*row])).unzip();
        let mut folds = vec![0; frame.rows()];
        reviewed
            .iter()
            .zip(folds::deal(&outcomes, &people, FOLDS, mix(input.seed)))
            .for_each(|(row, fold)| folds[*row] = fold);

        let weight = |own: &Range<usize>| {
            let mut table = [vec![0_u64; 2], vec![0; 2]];
            own.clone().for_each(|row| {
                table[usize::from(passes[row])][usize::from(labels[row].is_some())] += 1
            });
            let [failing, passing] =
                [0, 1].map(|side| (table[side][0] + table[side][1]) as f64 / table[side][1] as f64);
            let is_stratified = || {
                contingency::compare(&table, input.seed)
                    .is_some_and(|test| test.ln_p < libm::log(STRATIFIED))
            };
            (failing.is_finite() && passing.is_finite() && is_stratified())
                .then_some(failing / passing)
        };
        let [trained, applied] = ["train", "apply"].map(|name| match input.analysis.option(name) {
            Some(OptionValue::Cohorts(places)) => places,
            _ => unreachable!("the compiler fills in both"),
        });
        let mut seen = BTreeSet::new();
        let training = trained
            .iter()
            .flat_map(|cohort| rows[*cohort].clone())
            .filter(|row| passes[*row] && labels[*row].is_some() && seen.insert(frame.person[*row]))
            .collect();
        Ok(Charts {
            has_screen: screen.is_some(),
            weights: rows.iter().map(weight).collect(),
            passes,
            labels,
            folds,
            rows,
            trained,
            applied,
            training,
        })
    }

    pub fn reviewed(&self, cohort: usize) -> impl Iterator<Item = usize> + Clone {
        self.rows[cohort].clone().filter(|row| self.labels[*row].is_some())
    }

    pub fn is_case(&self, row: usize) -> bool {
        self.labels[row] == Some(true)
    }

    pub fn weight(&self, cohort: usize, row: usize) -> f64 {
        self.weights[cohort].filter(|_| !self.passes[row]).unwrap_or(1.0)
    }

    /// Whether the cases that the screen misses could not be seen, since no one it fails was reviewed.
    pub fn is_blind(&self, cohort: usize) -> bool {
        self.rows[cohort].clone().any(|row| !self.passes[row])
            && self.reviewed(cohort).all(|row| self.passes[row])
    }
}

//! Each cohort's cut-off, and whom it classifies as a case.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::charts::{ChartLabels, FOLDS, truths};
use super::model::PhenotypeModel;
use crate::base::decimal::compare;
use crate::frame::Classifier;
use crate::methods::shared::input::Input;
use crate::results::Policy;

/// A cohort with fewer reviewed charts that pass the screen borrows a cut-off.
pub const LEAST_CHARTS: usize = 20;
/// The first few charts can all be cases by luck.
const LEAST_POSITIVES: u64 = 5;

#[derive(Clone, Copy)]
pub struct Cutoff {
    /// In thousandths. `None` if the target is unattainable.
    pub grade: Option<u32>,
    pub is_borrowed: bool,
}

pub struct Classification<'a> {
    pub charts: &'a ChartLabels,
    /// For each row: its score out of sample, which is lowest for those who fail the screen.
    pub scores: Vec<f64>,
    /// Whether that score makes it a case.
    pub is_positive_held_out: Vec<bool>,
    /// Whether the whole model does.
    pub is_positive: Vec<bool>,
    /// For each stacked cohort, unless there is only a rule.
    pub cutoffs: Vec<Option<Cutoff>>,

    pub training_cutoff: Option<u32>,
}

pub fn target(input: &Input) -> f64 {
    input.analysis.number("ppv").expect("it has a default")
}

/// The cut-offs to choose among, from the highest down. With masking none is the grade of a chart.
pub fn candidates(grades: impl Iterator<Item = u32>, policy: Policy) -> Vec<u32> {
    if !policy.is_masking() {
        return BTreeSet::from_iter(grades).into_iter().rev().collect();
    }
    // Negated, since a cut-off belongs to the grades above it.
    let cuts = policy.round_cuts(grades.map(|grade| -f64::from(grade)).zip(0..).collect());
    cuts.into_iter().map(|cut| -cut as u32).chain([0]).collect()
}

/// The lowest grade from which the charts reach the target. PPV can fall and rise again, so all are tried.
fn lowest(mut charts: Vec<(u32, bool)>, target: f64, least: usize, policy: Policy) -> Option<u32> {
    charts.sort_unstable_by_key(|(grade, _)| Reverse(*grade));
    let cutoffs = candidates(charts.iter().map(|(grade, _)| *grade), policy);
    let mut positives = 0;
    let mut cases = 0;
    let reaching = cutoffs.into_iter().filter(|cutoff| {
        let through = charts.partition_point(|(grade, _)| grade >= cutoff);
        cases += charts[positives..through].iter().filter(|(_, is_case)| *is_case).count();
        positives = through;
        // If there is room for only one false positive, reaching the target would tell of that one.
        let spare = usize::from(policy.is_masking() && positives == cases + 1);
        positives >= least && compare(cases as f64 / (positives + spare) as f64, target).is_ge()
    });
    reaching.min()
}

/// `rows` are reviewed, and pass the screen.
fn choose(input: &Input, charts: &ChartLabels, scores: &[f64], rows: &[usize]) -> Option<u32> {
    let graded = rows.iter().map(|row| (Classifier::grade(scores[*row]), charts.is_case(*row)));
    let least = input.policy.at_least(LEAST_POSITIVES) as usize;
    lowest(graded.collect(), target(input), least, input.policy)
}

impl<'a> Classification<'a> {
    pub fn by_rule(input: &Input, charts: &'a ChartLabels) -> Self {
        let rule = input.frame.variables("rule").flat_map(truths);
        let holds = rule.zip(&charts.passes).map(|(holds, passes)| *passes && *holds == Some(true));
        let is_positive = Vec::from_iter(holds);
        Self {
            charts,
            scores: is_positive.iter().copied().map(f64::from).collect(),
            is_positive_held_out: is_positive.clone(),
            is_positive,
            cutoffs: vec![None; charts.rows.len()],
            training_cutoff: None,
        }
    }

    pub fn by_model(input: &Input, charts: &'a ChartLabels, model: &PhenotypeModel) -> Self {
        let scores = model.held_out.iter().zip(&charts.passes);
        let scores =
            Vec::from_iter(scores.map(|(score, passes)| if *passes { *score } else { -1.0 }));
        let training_cutoff = match model.fit {
            Some(_) => choose(input, charts, &scores, &charts.training),
            None => model.classifier.cutoff,
        };
        let cutoffs = Vec::from_iter(input.cohorts.iter().enumerate().map(|(cohort, naming)| {
            let rows = Vec::from_iter(charts.reviewed_passing(cohort));
            let is_borrowed = rows.len() < LEAST_CHARTS;
            let grade = match is_borrowed {
                true => *model.classifier.cutoffs.get(&naming.name).unwrap_or(&training_cutoff),
                false => choose(input, charts, &scores, &rows),
            };
            Some(Cutoff { grade, is_borrowed })
        }));
        let [is_positive_held_out, is_positive] = [&scores, &model.probabilities].map(|by_row| {
            Vec::from_iter(by_row.iter().enumerate().map(|(row, score)| {
                let grade =
                    cutoffs[input.frame.cohort[row] as usize].and_then(|cutoff| cutoff.grade);
                charts.passes[row] && grade.is_some_and(|grade| Classifier::grade(*score) >= grade)
            }))
        });
        Self { charts, scores, is_positive_held_out, is_positive, cutoffs, training_cutoff }
    }

    /// The model with the cut-offs that were chosen here.
    pub fn complete(&self, input: &Input, classifier: Classifier) -> Classifier {
        let cutoffs = self.charts.applied.iter().filter_map(|cohort| {
            Some((input.cohorts[*cohort].name.clone(), self.cutoffs[*cohort]?.grade))
        });
        Classifier { cutoffs: cutoffs.collect(), cutoff: self.training_cutoff, ..classifier }
    }

    /// The rows of the false and of the true positives, when each fold's cut-off is chosen on the other folds.
    pub fn nested(&self, input: &Input, cohort: usize) -> [Vec<usize>; 2] {
        let Self { charts, scores, .. } = self;
        let mut positives = [Vec::new(), Vec::new()];
        for fold in 0..FOLDS {
            let (held_out, others): (Vec<usize>, Vec<usize>) =
                charts.reviewed_passing(cohort).partition(|row| charts.folds[*row] == fold);
            let Some(grade) = choose(input, charts, scores, &others) else { continue };
            for row in held_out.into_iter().filter(|row| Classifier::grade(scores[*row]) >= grade) {
                positives[usize::from(charts.is_case(row))].push(row);
            }
        }
        positives
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const UNMASKED: Policy = Policy { min_cell: 1, round_to: 1 };

    #[test]
    fn the_cutoff_is_the_lowest_that_reaches_the_target_and_ties_move_together() {
        // By hand, from the top: 1/1, 1/2, 2/3, 3/4, then the tie makes 4/6 and never 4/5.
        let charts =
            vec![(900, true), (800, false), (700, true), (600, true), (500, true), (500, false)];
        assert_eq!(lowest(charts.clone(), 0.75, 1, UNMASKED), Some(600));
        assert_eq!(lowest(charts.clone(), 0.8, 1, UNMASKED), Some(900));
        assert_eq!(lowest(charts, 0.8, 2, UNMASKED), None);
    }

    #[test]
    fn with_masking_the_cutoff_is_a_round_number_and_no_chart_s_grade() {
        let cases = [987, 913, 871, 808, 744, 637].map(|grade| (grade, true));
        let others = [412, 333, 291, 156, 88].map(|grade| (grade, false));
        let charts = [&cases[..], &others].concat();
        assert_eq!(lowest(charts.clone(), 0.9, 5, UNMASKED), Some(637));
        assert_eq!(lowest(charts, 0.9, 5, Policy { min_cell: 5, round_to: 1 }), Some(500));
    }

    #[test]
    fn with_masking_a_cutoff_does_not_tell_of_exactly_one_false_positive() {
        let chosen = |cases: usize| {
            let charts = [vec![(900, true); cases], vec![(900, false)], vec![(100, false); 20]];
            lowest(charts.concat(), 0.9, 5, Policy { min_cell: 5, round_to: 1 })
        };
        // 17 / 19 is under 90%, and 18 / 20 is not.
        assert_eq!([chosen(17), chosen(18)], [None, Some(500)]);
    }
}

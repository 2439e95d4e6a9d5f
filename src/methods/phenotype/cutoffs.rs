//! Each cohort's cut-off, and whom it calls a case.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::charts::{Charts, FOLDS, truths};
use super::model::Model;
use crate::base::decimal::compare;
use crate::frame::Classifier;
use crate::methods::shared::input::Input;
use crate::results::Policy;

/// A cohort with fewer reviewed charts that pass the screen borrows a cut-off.
pub(super) const LEAST_CHARTS: usize = 20;
/// The first few charts can all be cases by luck.
const LEAST_CALLED: u64 = 5;

#[derive(Clone, Copy)]
pub(super) struct Cutoff {
    /// In thousandths. `None` if the target is unattainable.
    pub grade: Option<u32>,
    pub is_borrowed: bool,
}

pub(super) struct Verdicts {
    /// For each row: its score out of sample, which is lowest for those who fail the screen.
    pub scores: Vec<f64>,
    /// Whether that score makes it a case.
    pub tested: Vec<bool>,
    /// Whether the whole model does.
    pub called: Vec<bool>,
    /// For each stacked cohort, unless there is only a rule.
    pub cutoffs: Vec<Option<Cutoff>>,
    /// That of the training charts.
    pub common: Option<u32>,
}

pub(super) fn target(input: &Input) -> f64 {
    input.analysis.number("ppv").expect("it has a default")
}

/// The cut-offs to choose among, from the highest down. With masking none is a chart's own grade.
pub(super) fn candidates(grades: impl Iterator<Item = u32>, policy: Policy) -> Vec<u32> {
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
    let (mut called, mut cases) = (0, 0);
    let is_reaching = |cutoff: &u32| {
        let through = charts.partition_point(|(grade, _)| grade >= cutoff);
        cases += charts[called..through].iter().filter(|(_, is_case)| *is_case).count();
        called = through;
        // If there is room for only one false positive, reaching the target would tell of that one.
        let spare = usize::from(policy.is_masking() && called == cases + 1);
        called >= least && compare(cases as f64 / (called + spare) as f64, target).is_ge()
    };
    candidates(charts.iter().map(|(grade, _)| *grade), policy).into_iter().filter(is_reaching).min()
}

fn choose(
    input: &Input,
    charts: &Charts,
    scores: &[f64],
    rows: impl Iterator<Item = usize>,
) -> Option<u32> {
    let graded = rows
        .filter(|row| charts.passes[*row])
        .map(|row| (Classifier::grade(scores[row]), charts.is_case(row)));
    let least = input.policy.at_least(LEAST_CALLED) as usize;
    lowest(graded.collect(), target(input), least, input.policy)
}

impl Verdicts {
    pub fn of_rule(input: &Input, charts: &Charts) -> Verdicts {
        let rule = input.frame.variables("rule").flat_map(truths);
        let called = Vec::from_iter(
            rule.zip(&charts.passes).map(|(holds, passes)| *passes && *holds == Some(true)),
        );
        Verdicts {
            scores: called.iter().copied().map(f64::from).collect(),
            tested: called.clone(),
            called,
            cutoffs: vec![None; charts.rows.len()],
            common: None,
        }
    }

    pub fn of_model(input: &Input, charts: &Charts, model: &Model) -> Verdicts {
        let scores = Vec::from_iter(
            model
                .held_out
                .iter()
                .zip(&charts.passes)
                .map(|(own, passes)| if *passes { *own } else { -1.0 }),
        );
        let common = match model.fit {
            Some(_) => choose(input, charts, &scores, charts.training.iter().copied()),
            None => model.classifier.cutoff,
        };
        let cutoff =
            |cohort: usize| match charts.reviewed(cohort).filter(|row| charts.passes[*row]).count()
            {
                LEAST_CHARTS.. => Cutoff {
                    grade: choose(input, charts, &scores, charts.reviewed(cohort)),
                    is_borrowed: false,
                },
                _ => Cutoff {
                    grade: *model
                        .classifier
                        .cutoffs
                        .get(&input.cohorts[cohort].name)
                        .unwrap_or(&common),
                    is_borrowed: true,
                },
            };
        let cutoffs = Vec::from_iter((0..charts.rows.len()).map(cutoff));
        let [tested, called] = [&model.held_out, &model.chances].map(|chances| {
            let reaches = |row: usize| {
                cutoffs[input.frame.cohort[row] as usize]
                    .grade
                    .is_some_and(|grade| Classifier::grade(chances[row]) >= grade)
            };
            (0..chances.len()).map(|row| charts.passes[row] && reaches(row)).collect()
        });
        Verdicts {
            scores,
            tested,
            called,
            cutoffs: cutoffs.into_iter().map(Some).collect(),
            common,
        }
    }

    /// The model with the cut-offs that were chosen here.
    pub fn complete(&self, input: &Input, charts: &Charts, classifier: Classifier) -> Classifier {
        let cutoffs = charts.applied.iter().filter_map(|cohort| {
            Some((input.cohorts[*cohort].name.clone(), self.cutoffs[*cohort]?.grade))
        });
        Classifier { cutoffs: cutoffs.collect(), cutoff: self.common, ..classifier }
    }

    pub fn is_unattainable(&self, cohort: usize) -> bool {
        self.cutoffs[cohort].is_some_and(|own| own.grade.is_none())
    }

    /// The rows of the false and of the true positives, when each fold's cut-off is chosen on the other folds.
    pub fn nested(&self, input: &Input, charts: &Charts, cohort: usize) -> [Vec<usize>; 2] {
        let mut called = [Vec::new(), Vec::new()];
        for fold in 0..FOLDS {
            let (own, others): (Vec<usize>, Vec<usize>) = charts
                .reviewed(cohort)
                .filter(|row| charts.passes[*row])
                .partition(|row| charts.folds[*row] == fold);
            let Some(grade) = choose(input, charts, &self.scores, others.into_iter()) else {
                continue;
            };
            own.into_iter()
                .filter(|row| Classifier::grade(self.scores[*row]) >= grade)
                .for_each(|row| called[usize::from(charts.is_case(row))].push(row));
        }
        called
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

//! The groups' sizes, each variable's means and standardised differences, and the score's overlap.

use super::comparability::{auc, equipoise, greatest_smd, preference_scores};
use crate::base::members::Members;
use crate::frame::{Comparability, Frame, Sample, Values, Variable};
use crate::methods::sampling::ON;
use crate::methods::sampling::propensity::{Arms, Scores};
use crate::methods::sampling::sets::CALIPERS;
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::RowCounts;
use crate::methods::shared::terms::Predictor;
use crate::plan::CaliperWidth;
use crate::stats::summary::{mean, variance};
use crate::stats::weighted::kish_size;

/// An exact variable with more levels is an id, such as a practice, and would swamp the table.
const MOST_EXACT_LEVELS: usize = 20;
const BINS: usize = 20;

/// Whose standard deviation, before balancing, a difference is divided by.
#[derive(Clone, Copy, PartialEq)]
pub enum SmdDenominator {
    OfExposed,
    Pooled,
}

/// The results of `match` and of `weight`.
pub struct BalancedSample<'a> {
    pub sample: Sample,
    pub rows: RowCounts,
    /// Each group's key and title.
    pub names: [(String, String); 2],
    pub sizes: ArmCounts,
    pub all_kept: Members,
    pub effective_sizes: [f64; 2],
    /// Whether any weight is other than 0 or 1.
    pub is_weighted: bool,
    pub denominator: SmdDenominator,
    pub variables: Vec<VariableBalance<'a>>,
    pub is_firth: bool,
    /// The score at which equal bins from 0 end, and each group's people in them.
    pub overlap: Option<(f64, [Vec<Members>; 2])>,
}

/// Each group's people in each of some classes: before, among those kept, and among those dropped.
pub type ArmCounts = [[Vec<Members>; 2]; 3];

pub struct VariableBalance<'a> {
    pub variable: &'a Variable,
    pub is_category: bool,
    /// Whether its means are the shares of its classes.
    pub is_discrete: bool,
    pub counts: ArmCounts,
    /// One for each level of a category that may be named, and one for any other variable.
    pub rows: Vec<ClassBalance>,
}

pub struct ClassBalance {
    pub class: usize,
    pub key: String,
    pub title: String,
    /// Of the two groups before, and then of the two after.
    pub means: [Option<f64>; 4],
    /// The greatest of the same four, without weights. It is 0 for a share.
    pub greatest_sd: f64,
    pub denominator: f64,
    /// Before and after.
    pub smds: [Option<f64>; 2],
}

/// `weights` has one for each row in use, which is 0 if the row is not in the sample.
pub fn assess<'a>(
    input: &Input<'a>,
    arms: &Arms<'a>,
    sample: Sample,
    weights: &[f64],
    denominator: SmdDenominator,
    scores: Option<&Scores>,
) -> BalancedSample<'a> {
    let frame = input.frame;
    let mut is_kept = vec![false; frame.rows()];
    arms.rows.used.iter().zip(weights).for_each(|(row, weight)| is_kept[*row] = *weight > 0.0);
    let groups = WeightedArms { frame, arms, weights, is_kept, denominator };
    let near = frame.variables(CALIPERS.name).zip(input.analysis.calipers());
    let near = near.filter_map(|(variable, width)| {
        let is_exact = frame.variables(ON.name).any(|exact| exact.name == variable.name);
        (matches!(width, CaliperWidth::Number(_)) && !is_exact).then_some(variable)
    });
    let exact = frame.variables(ON.name).chain(near).filter(|variable| {
        let levels = variable.values.as_category().map_or(0, |category| category.levels.len());
        let is_in_score = arms.predictors.iter().any(|other| other.variable.name == variable.name);
        levels <= MOST_EXACT_LEVELS && !is_in_score
    });
    let exact = Vec::from_iter(exact.map(|variable| Predictor::new(input, variable, &arms.rows)));
    let predictors = exact.iter().chain(&arms.predictors);
    let log_odds = scores.map(|scores| &scores.log_odds);
    let sizes = groups.count(1, |_| Some(0));
    let variables = Vec::from_iter(predictors.map(|predictor| groups.variable(predictor)));
    let comparability = comparability(input, &sizes, &variables, scores);
    BalancedSample {
        sample: Sample { comparability, ..sample },
        rows: arms.rows.count(frame),
        names: arms.names.clone(),
        sizes,
        all_kept: frame.count(|row| groups.is_kept[row]),
        effective_sizes: [0, 1].map(|arm| kish_size(groups.of_arm(arm).map(|at| weights[at]))),
        is_weighted: weights.iter().any(|weight| ![0.0, 1.0].contains(weight)),
        denominator,
        variables,
        is_firth: scores.is_some_and(|scores| scores.is_firth),
        // The picture of overlap is of every row, so it goes where some have no score.
        overlap: log_odds.filter(|all| all.len() == weights.len()).map(|all| groups.overlap(all)),
    }
}

fn comparability(
    input: &Input,
    [before, kept, _]: &ArmCounts,
    variables: &[VariableBalance],
    scores: Option<&Scores>,
) -> Comparability {
    let [before, kept] = [before, kept].map(|arms| arms.each_ref().map(|arm| arm[0].people));
    let smds = variables.iter().flat_map(|variable| {
        variable.rows.iter().filter_map(|row| {
            let with: u64 = variable.counts[0].iter().map(|arm| arm[row.class].people).sum();
            let without = (before[0] + before[1]).saturating_sub(with);
            let rarer = if variable.is_discrete { with.min(without) } else { with + without };
            Some((row.smds[1].filter(|_| !input.policy.is_small(rarer))?, rarer))
        })
    });
    Comparability {
        auc: scores.and_then(|it| auc(&it.log_odds, &it.is_exposed, before[0].min(before[1]))),
        equipoise: scores.map(|scores| {
            let preferences = preference_scores(&scores.log_odds, &scores.is_exposed);
            equipoise(&preferences, before[0] + before[1])
        }),
        max_smd_after: greatest_smd(smds, kept[0].min(kept[1])),
    }
}

struct WeightedArms<'a> {
    frame: &'a Frame,
    arms: &'a Arms<'a>,
    weights: &'a [f64],
    /// For each row of the frame.
    is_kept: Vec<bool>,
    denominator: SmdDenominator,
}

impl WeightedArms<'_> {
    /// A group's positions among the rows in use.
    fn of_arm(&self, arm: usize) -> impl Iterator<Item = usize> + Clone {
        (0..self.weights.len()).filter(move |at| usize::from(self.arms.is_exposed[*at]) == arm)
    }

    fn tally(&self, classes: usize, class: impl Fn(usize) -> Option<usize>) -> [Vec<Members>; 2] {
        let cells = self.frame.tally(2 * classes, |row| {
            Some(usize::from(self.arms.rows.case_of(row)?) * classes + class(row)?)
        });
        [cells[..classes].to_vec(), cells[classes..].to_vec()]
    }

    fn count(&self, classes: usize, class_of: impl Fn(usize) -> Option<usize>) -> ArmCounts {
        let kept = self.tally(classes, |row| class_of(row).filter(|_| self.is_kept[row]));
        let dropped = self.tally(classes, |row| class_of(row).filter(|_| !self.is_kept[row]));
        [self.tally(classes, &class_of), kept, dropped]
    }

    fn variable<'v>(&self, predictor: &Predictor<'v>) -> VariableBalance<'v> {
        let classes = usize::from(!predictor.is_category())..predictor.classes.len();
        VariableBalance {
            variable: predictor.variable,
            is_category: predictor.is_category(),
            is_discrete: predictor.is_discrete,
            counts: self.count(predictor.classes.len(), |row| predictor.class_of(row)),
            rows: classes.filter_map(|class| self.class(predictor, class)).collect(),
        }
    }

    /// The SMD is the exposed group's mean less the other's, over a standard deviation from before
    /// balancing, so that it changes only as the means do.
    fn class(&self, predictor: &Predictor, class: usize) -> Option<ClassBalance> {
        let title = predictor.classes[class].title.clone()?;
        let is_share = predictor.is_discrete;
        let rows = self.arms.rows.used.iter();
        let column: Vec<f64> = match &predictor.variable.values {
            Values::Number(numbers) => rows.filter_map(|row| numbers.get(*row)).collect(),
            _ => rows.map(|row| f64::from(predictor.class_of(*row) == Some(class))).collect(),
        };
        let values = [0, 1].map(|arm| Vec::from_iter(self.of_arm(arm).map(|at| column[at])));
        let before = [0, 1].map(|arm| mean(&values[arm]));
        let after = [0, 1].map(|arm| self.weighted_mean(&column, arm));
        // A share's variance is p(1 − p), as in `MatchIt`.
        let variances = [0, 1].map(|arm| match is_share {
            true => before[arm].map_or(0.0, |p| p * (1.0 - p)),
            false => variance(&values[arm]).unwrap_or(0.0),
        });
        let denominator = match self.denominator {
            SmdDenominator::OfExposed if variances[1] > 0.0 => variances[1].sqrt(),
            _ => ((variances[0] + variances[1]) / 2.0).sqrt(),
        };
        let smds = [before, after].map(|[unexposed, exposed]| {
            let difference = exposed? - unexposed?;
            let smd = if difference.abs() < 1e-12 { 0.0 } else { difference / denominator };
            smd.is_finite().then_some(smd)
        });
        let of_kept = (0..2).filter_map(|arm| {
            let kept = self.of_arm(arm).filter(|at| self.weights[*at] > 0.0);
            variance(&Vec::from_iter(kept.map(|at| column[at])))
        });
        let greatest_sd =
            if is_share { 0.0 } else { of_kept.chain(variances).fold(0.0, f64::max).sqrt() };
        let means = [before[0], before[1], after[0], after[1]];
        let key = predictor.key(class);
        Some(ClassBalance { class, key, title, means, greatest_sd, denominator, smds })
    }

    fn weighted_mean(&self, column: &[f64], arm: usize) -> Option<f64> {
        let (sum, weight) = self.of_arm(arm).fold((0.0, 0.0), |(sum, weight), at| {
            (sum + self.weights[at] * column[at], weight + self.weights[at])
        });
        (weight > 0.0).then(|| sum / weight)
    }

    fn overlap(&self, log_odds: &[f64]) -> (f64, [Vec<Members>; 2]) {
        let scores = Vec::from_iter(log_odds.iter().map(|logit| 1.0 / (1.0 + libm::exp(-logit))));
        let highest = scores.iter().copied().fold(0.0, f64::max);
        let top = [0.02, 0.05, 0.1, 0.2, 0.5].into_iter().find(|top| highest < *top).unwrap_or(1.0);
        let mut bin_of = vec![0; self.frame.rows()];
        for (row, score) in self.arms.rows.used.iter().zip(scores) {
            bin_of[*row] = ((score / top * BINS as f64) as usize).min(BINS - 1);
        }
        (top, self.tally(BINS, |row| Some(bin_of[row])))
    }
}

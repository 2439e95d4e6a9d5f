//! Each variable's means and standardised differences.

use crate::base::members::Members;
use crate::frame::{Frame, Values};
use crate::methods::shared::rows::AnalysisRows;
use crate::methods::shared::terms::Predictor;
use crate::stats::summary::{mean, variance};

/// Whose standard deviation, before balancing, a difference is divided by.
#[derive(Clone, Copy, PartialEq)]
pub enum SmdDenominator {
    OfExposed,
    Pooled,
}

impl SmdDenominator {
    pub fn of(self, [unexposed, exposed]: [f64; 2]) -> f64 {
        match self {
            SmdDenominator::OfExposed if exposed > 0.0 => exposed.sqrt(),
            _ => ((unexposed + exposed) / 2.0).sqrt(),
        }
    }
}

pub fn smd([unexposed, exposed]: [Option<f64>; 2], denominator: f64) -> Option<f64> {
    let difference = exposed? - unexposed?;
    let smd = if difference.abs() < 1e-12 { 0.0 } else { difference / denominator };
    smd.is_finite().then_some(smd)
}

/// Each group's people in each of some classes: before, among those kept, and among those dropped.
pub type ArmCounts = [[Vec<Members>; 2]; 3];

pub struct VariableBalance {
    pub label: String,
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

pub struct WeightedArms<'a> {
    pub frame: &'a Frame,
    /// Its cases are the exposed.
    pub rows: &'a AnalysisRows,
    /// This and the weights are for each row in use.
    pub is_exposed: &'a [bool],
    pub weights: &'a [f64],
    /// For each row of the frame.
    pub is_kept: Vec<bool>,
    pub denominator: SmdDenominator,
}

impl WeightedArms<'_> {
    /// A group's positions among the rows in use.
    pub fn of_arm(&self, arm: usize) -> impl Iterator<Item = usize> + Clone {
        (0..self.weights.len()).filter(move |at| usize::from(self.is_exposed[*at]) == arm)
    }

    pub fn tally(
        &self,
        classes: usize,
        class: impl Fn(usize) -> Option<usize>,
    ) -> [Vec<Members>; 2] {
        let cells = self.frame.tally(2 * classes, |row| {
            Some(usize::from(self.rows.case_of(row)?) * classes + class(row)?)
        });
        [cells[..classes].to_vec(), cells[classes..].to_vec()]
    }

    pub fn count(&self, classes: usize, class_of: impl Fn(usize) -> Option<usize>) -> ArmCounts {
        let kept = self.tally(classes, |row| class_of(row).filter(|_| self.is_kept[row]));
        let dropped = self.tally(classes, |row| class_of(row).filter(|_| !self.is_kept[row]));
        [self.tally(classes, &class_of), kept, dropped]
    }

    pub fn variable(&self, predictor: &Predictor) -> VariableBalance {
        let classes = usize::from(!predictor.is_category())..predictor.classes.len();
        VariableBalance {
            label: predictor.variable.label.clone(),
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
        let rows = self.rows.used.iter();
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
        let denominator = self.denominator.of(variances);
        let smds = [before, after].map(|means| smd(means, denominator));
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
}

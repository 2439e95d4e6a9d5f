//! The distribution of an arm's weights on a day, and its table.

use super::arms::FittedTrial;
use crate::base::members::Members;
use crate::methods::shared::groups::ByGroup;
use crate::methods::shared::input::Input;
use crate::phrase;
use crate::results::*;
use crate::stats::cloning::TrialArm;
use crate::stats::summary::quantile;
use crate::stats::weighted::kish_size;

const QUANTILES: [f64; 4] = [0.25, 0.5, 0.75, 0.99];
const USUAL_MEANS: std::ops::RangeInclusive<f64> = 0.8..=1.25;
const SMALL_EFFECTIVE_SIZE: f64 = 30.0;

pub struct WeightSummary {
    pub at_risk: Members,
    effective_size: f64,
    /// Over all entries.
    mean: f64,
    quantiles: [Option<f64>; 4],
}

impl WeightSummary {
    pub fn new(input: &Input, fitted: &FittedTrial, arm: TrialArm, day: i32) -> WeightSummary {
        let FittedTrial { trial, models, fit } = fitted;
        let weights = models.weights_on(fit, arm, day);
        let mut sorted = weights.at_risk;
        sorted.retain(|weight| *weight > 0.0);
        sorted.sort_unstable_by(f64::total_cmp);
        WeightSummary {
            at_risk: trial
                .count(input.frame, |entry| entry.end_of_clone(arm, trial.grace).0 >= day),
            effective_size: kish_size(sorted.iter().copied()),
            mean: weights.mean,
            quantiles: QUANTILES.map(|probability| quantile(&sorted, probability)),
        }
    }

    pub fn has_unusual_mean(&self) -> bool {
        !USUAL_MEANS.contains(&self.mean)
    }

    pub fn rests_on_few(&self) -> bool {
        self.effective_size < SMALL_EFFECTIVE_SIZE
    }

    /// Adds a row to the table `weights`, and to the report's. `basis` has the counts that the
    /// weights are made of.
    pub fn record(
        &self,
        (arm, time): (&ByGroup, &str),
        at_risk: CountId,
        basis: &Basis,
        draft: &mut Draft,
    ) -> [Phrase; 5] {
        let mut basis = basis.clone();
        basis.rests_on.push(at_risk);
        let is_followed = self.at_risk.rows > 0;
        let size = is_followed.then_some(self.effective_size);
        let size = coarse_cell(size, Format::Whole, &basis, draft);
        let mean =
            coarse_cell(is_followed.then_some(self.mean), Format::Decimals(2), &basis, draft);
        let [q1, median, q3, p99] =
            self.quantiles.map(|weight| coarse_cell(weight, Format::Decimals(2), &basis, draft));
        let columns = ["n", "effective_n", "mean", "q1", "median", "q3", "p99"];
        let cells = [at_risk.into(), size, mean, q1, median, q3, p99];
        draft.row("weights", format!("{} / {time}", arm.key), columns.into_iter().zip(cells));
        let quartiles = Phrase::interval([median, q1, q3], Scale::Amount);
        [phrase![at_risk], phrase![size], phrase![mean], quartiles, phrase![p99]]
    }
}

/// A weight may be one person's, or a ratio of counts, so masking rounds it to a step of at least a
/// tenth of itself.
pub fn coarse_cell(value: Option<f64>, format: Format, basis: &Basis, draft: &mut Draft) -> CellId {
    let uncertainty = Uncertainty { se: value.unwrap_or(0.0) / 30.0, people: 1 };
    draft.estimate(value, uncertainty, format, basis)
}

/// Without rows.
pub fn weights_grid(policy: Policy) -> Grid {
    let headings = [
        "Arm",
        "At risk",
        "Effective size",
        "Mean of all",
        "Median (quartiles)",
        "99th percentile",
    ];
    let mut grid = Grid::new("The distribution of the weights.", headings);
    let rounded =
        if policy.is_masking() { " All but the counts are rounded coarsely." } else { "" };
    grid.note(format!("The mean is over all clones, with 0 for one that has deviated and its last weight for one whose follow-up has ended; it should be near 1. The other figures are of those at risk, and the effective size is Kish’s.{rounded}"));
    grid
}

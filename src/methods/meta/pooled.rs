//! Pooled estimates and their heterogeneity as cells, for rows of data and for sites alike.

use crate::methods::shared::estimates::{EffectMeasure, Estimate, EstimateCells, MaybeEstimate};
use crate::phrase;
use crate::results::*;
use crate::stats::meta_analysis::{MetaAnalysis, RandomEffects};

pub(super) const HETEROGENEITY: [&str; 6] =
    ["tau2", "i2", "q", "q_p", "prediction_lower", "prediction_upper"];
pub(super) const POOLING_NOTE: &str = "CI, confidence interval. The fixed effect takes the true value to be the same everywhere. Random effects let it vary, with the variance τ², and give its mean; that interval is Hartung and Knapp’s, and is wide where estimates are few. I² is the share of the variation that is not chance, and the prediction interval is for the true value in a further setting.";

/// What pooled estimates are written with.
pub(super) struct PooledWriter<'a> {
    /// Its column is `ratio`, or `coefficient` for a difference.
    pub measure: EffectMeasure,
    /// How many people's values the estimates are.
    pub people: u64,
    pub basis: &'a Basis,
    pub policy: Policy,
}

pub(super) struct PooledCells {
    pub key: &'static str,
    pub title: &'static str,
    pub cells: EstimateCells,
}

pub(super) fn pooled_measure(name: &'static str, scale: Scale) -> EffectMeasure {
    let column = if scale == Scale::Ratio { "ratio" } else { "coefficient" };
    EffectMeasure { scale, ..EffectMeasure::ratio(column, name, "") }
}

impl PooledWriter<'_> {
    pub fn estimate(
        &self,
        [key, title, fitted_by]: [&'static str; 3],
        estimate: MaybeEstimate,
        draft: &mut Draft,
    ) -> PooledCells {
        let measure = EffectMeasure { fitted_by, ..self.measure };
        let cells = measure.cells(draft, estimate, self.people, self.basis, self.policy);
        PooledCells { key, title, cells }
    }

    /// The error is why nothing was pooled.
    pub fn fixed_and_random(
        &self,
        pooled: Result<&MetaAnalysis, &'static str>,
        draft: &mut Draft,
    ) -> [PooledCells; 2] {
        let scale = self.measure.scale;
        let fixed = pooled.map(|pooled| Estimate::wald(pooled.fixed, scale));
        let random = pooled.and_then(|pooled| {
            let random = pooled.random.as_ref().ok_or("there is only one estimate")?;
            Ok(Estimate::student(random.mean, random.q.degrees as f64, scale))
        });
        // Rows may vary by far more than their errors say, and one then moves the fixed effect as much.
        let errors = fixed.and_then(|fixed| Ok(random?.standard_error / fixed.standard_error));
        let measure = EffectMeasure { error_factor: errors.unwrap_or(1.0), ..self.measure };
        [
            PooledWriter { measure, ..*self }.estimate(
                ["fixed", "Fixed effect", "inverse variance"],
                fixed,
                draft,
            ),
            self.estimate(["random", "Random effects", "REML and Hartung–Knapp"], random, draft),
        ]
    }

    /// The cells of [`HETEROGENEITY`], and a sentence of them.
    pub fn heterogeneity(
        &self,
        random: &RandomEffects,
        draft: &mut Draft,
    ) -> ([CellId; 6], Phrase) {
        let Self { measure, people, basis, .. } = *self;
        let is_ratio = measure.is_ratio();
        let of_variance = match is_ratio || random.tau2 == 0.0 {
            true => Format::Decimals(3),
            false => Format::for_size(random.tau2 / 10.0),
        };
        let uncertainty = Uncertainty::of_mean(2.0 * random.tau2, people);
        let tau2 = draft.estimate(random.tau2, uncertainty, of_variance, basis);
        let i2 = draft.number(random.i2, Format::Decimals(0), basis);
        let uncertainty = Uncertainty::of_statistic(Some(random.q.statistic), people);
        let q = draft.estimate(random.q.statistic, uncertainty, Format::Decimals(1), basis);
        let [p, _] = draft.p_value(Some(random.q.ln_p()), basis);
        let mean = Estimate::wald(random.mean, measure.scale);
        let prediction = random.prediction.map(|limits| Estimate { limits, ..mean });
        let format = measure.format(mean.standard_error);
        let [_, lower, upper] = measure.interval(draft, prediction, people, format, basis);
        let mut words = phrase![
            "Heterogeneity: τ² ",
            tau2,
            "; I² ",
            i2,
            "%; Cochran’s Q ",
            q,
            ", p-value ",
            p,
            "."
        ];
        if prediction.is_some() {
            words = phrase![words, " The 95% prediction interval is ", lower, " to ", upper, "."];
        }
        ([tau2, i2, q, p, lower, upper], words)
    }
}

/// Each estimate's percentage in the fixed and the random effects.
pub(super) fn weight_cells(
    pooled: &MetaAnalysis,
    position: usize,
    draft: &mut Draft,
) -> [(&'static str, CellId); 2] {
    let random = pooled.random.as_ref().map(|random| random.weights[position]);
    [("fixed_weight", Some(pooled.weights[position])), ("random_weight", random)].map(
        |(column, share)| {
            (column, draft.plain_number(share.map(|share| 100.0 * share), Format::Percent))
        },
    )
}

impl PooledCells {
    pub fn plotted(&self, label: String) -> IntervalRow {
        IntervalRow { is_summary: true, ..IntervalRow::new(label, vec![self.cells.interval]) }
    }
}

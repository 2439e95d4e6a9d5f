//! Grambsch and Therneau's (1994) test of proportional hazards, as in R's `cox.zph`.
//!
//! It is the score test for adding the columns x·g(t) to a fitted model, where g transforms time.

use nalgebra::{DMatrix, DVector};

use super::efron::Efron;
use super::partial_likelihood::PartialLikelihood;
use crate::stats::curves::Curve;
use crate::stats::hypothesis::ChiSquared;
use crate::stats::model::fit::Fit;
use crate::stats::model::maximum_likelihood::FullRankModel;
use crate::stats::spell::{Spell, SpellEnding};
use crate::stats::summary::mean;

/// The score of the columns x·g(t), and its variance.
pub struct TimeInteractions {
    terms: Vec<usize>,
    score: DVector<f64>,
    variance: DMatrix<f64>,
}

impl TimeInteractions {
    /// The test that the effects of some terms do not change with time.
    pub fn test(&self, is_tested: impl Fn(usize) -> bool) -> Option<ChiSquared> {
        let columns = Vec::from_iter((0..self.score.len()).filter(|at| is_tested(self.terms[*at])));
        let variance = self.variance.select_rows(&columns).select_columns(&columns);
        ChiSquared::of(&self.score.select_rows(&columns), &variance)
    }
}

impl PartialLikelihood {
    pub(super) fn time_interactions(
        &self,
        model: &FullRankModel<Self>,
        fit: &Fit,
    ) -> Option<TimeInteractions> {
        let FullRankModel { layout, places, .. } = model;
        if places.is_empty() || fit.is_infinite {
            return None;
        }
        let efron = Efron::new(&self.sets, layout, &fit.beta.select_rows(places));
        let times = self.transformed_times();
        let by_time = efron.derivatives(&times);
        // The score's variance is I₂ − I₁I⁻¹I₁, where Iₖ is the information with days weighted by g(t)ᵏ.
        // I₁I⁻¹ is what estimating the coefficients takes up.
        let absorbed =
            &by_time.information * fit.model_covariance.select_rows(places).select_columns(places);
        let variance = match &self.clusters {
            None => {
                let squares = Vec::from_iter(times.iter().map(|time| time * time));
                let whole = efron.derivatives(&squares).information;
                let rest = &whole - &absorbed * &by_time.information;
                // Where all events fall on one day, only rounding error is left.
                (rest.trace() > 1e-9 * whole.trace()).then_some(rest)?
            }
            Some(clusters) => {
                let width = layout.width;
                let with_time = efron.score_residuals(times);
                let plain = efron.score_residuals(self.unit_day_weights());
                let joint = clusters.score_variance(2 * width, |row, score| {
                    with_time(row, &mut score[..width]);
                    plain(row, &mut score[width..]);
                });
                let mut efficient = DMatrix::identity(width, 2 * width);
                efficient.columns_mut(width, width).copy_from(&-absorbed);
                &efficient * joint.ok()?.0 * efficient.transpose()
            }
        };
        let terms = places.iter().map(|place| fit.terms[place - 1]).collect();
        Some(TimeInteractions { terms, score: by_time.score, variance })
    }

    /// Each event day as the share that has failed before it, which outlying times cannot sway.
    fn transformed_times(&self) -> Vec<f64> {
        let curve = Curve::new(self.spells.iter().map(|spell| Spell {
            ending: if spell.is_event() { SpellEnding::Event } else { SpellEnding::Censored },
            weight: 1.0,
            ..*spell
        }));
        let shares = Vec::from_iter(self.sets.days.iter().map(|day| curve.risk(day.day - 1)));
        let centre = mean(&shares).unwrap_or(0.0);
        shares.into_iter().map(|share| share - centre).collect()
    }
}

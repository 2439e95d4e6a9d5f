//! Cox regression with Efron's ties, delayed entry, strata, weights and robust errors.

mod likelihood;
mod risk_sets;

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

use super::curves::Curve;
use super::design::Design;
use super::fit::{Failure, Fit, Identified, Optimum, Sums, maximise};
use super::robust::{self, Clusters};
use super::{ChiSquared, Ending, Spell};
use likelihood::State;
use risk_sets::RiskSets;

/// Follow-up that is ready for any number of models.
pub struct Cox<'a> {
    spells: &'a [Spell],
    sets: RiskSets,
    /// For the rows of `sets`. With these, errors and tests are robust.
    clusters: Option<Clusters>,
}

pub struct Model<'a> {
    pub fit: Fit,
    cox: &'a Cox<'a>,
    solved: Option<(Identified, Optimum)>,
}

impl<'a> Cox<'a> {
    /// Weighted spells need `clusters`, since their plain errors mean nothing.
    pub fn new(spells: &'a [Spell], strata: Option<&[u32]>, clusters: Option<&[u32]>) -> Self {
        let sets = RiskSets::new(spells, strata);
        Cox {
            spells,
            clusters: clusters.map(|clusters| Clusters::new(clusters, strata, &sets.sources)),
            sets,
        }
    }

    fn sums(&self, design: &Design, beta: &DVector<f64>) -> Sums {
        State::new(&self.sets, design, beta).sums()
    }

    fn identify(&self, columns: &[&[f64]]) -> Option<(Identified, Sums)> {
        let events = self.sets.days.iter().map(|day| day.weight).sum();
        Identified::new(columns, &self.sets.sources, events, |design, beta| self.sums(design, beta))
    }

    fn ones(&self) -> Vec<f64> {
        vec![1.0; self.sets.days.len()]
    }

    pub fn fit(&self, columns: &[&[f64]]) -> Result<Model<'_>, Failure> {
        let Some((identified, at_zero)) = self.identify(columns) else {
            return Ok(Model { fit: Fit::all_aliased(columns.len()), cox: self, solved: None });
        };
        let design = &identified.design;
        let optimum = maximise(at_zero, false, |beta| self.sums(design, beta))
            .ok_or(Failure::NoConvergence)?;
        let mut variances = optimum.covariance.diagonal();
        if let Some(clusters) = &self.clusters {
            let state = State::new(&self.sets, design, &optimum.beta);
            let (of_score, _) =
                clusters.score_variance(design.width, state.residuals(self.ones()))?;
            variances = robust::variances(&optimum.covariance, of_score, false);
        }
        let fit = identified.fit(&optimum, &variances, false);
        Ok(Model { fit, cox: self, solved: Some((identified, optimum)) })
    }

    /// The robust score test that no column has an effect: a log-rank test for weights and clusters.
    pub fn score_test(&self, columns: &[&[f64]]) -> Option<ChiSquared> {
        let (Identified { design, .. }, at_zero) = self.identify(columns)?;
        let state = State::new(&self.sets, &design, &DVector::zeros(design.width));
        let (variance, _) = self
            .clusters
            .as_ref()?
            .score_variance(design.width, state.residuals(self.ones()))
            .ok()?;
        ChiSquared::of(&at_zero.score, &variance)
    }

    /// Each event day as the share that has failed before it, which outlying times cannot sway.
    fn transformed_days(&self) -> Vec<f64> {
        let plain = |spell: &Spell| Spell {
            ending: if spell.is_event() { Ending::Event } else { Ending::Censored },
            weight: 1.0,
            ..*spell
        };
        let curve = Curve::new(self.spells.iter().map(plain));
        let shares: Vec<f64> = self.sets.days.iter().map(|day| curve.risk(day.day - 1)).collect();
        let centre = super::summary::mean(&shares).unwrap_or(0.0);
        shares.into_iter().map(|share| share - centre).collect()
    }
}

impl Model<'_> {
    /// For each run of columns, the score test that its effect does not drift with time
    /// (Grambsch and Therneau's, as in R's `cox.zph`).
    pub fn proportional_hazards(&self, runs: &[Range<usize>]) -> Option<Vec<Option<ChiSquared>>> {
        let (Identified { design, kept, .. }, optimum) = self.solved.as_ref()?;
        if optimum.is_infinite.contains(&true) {
            return None;
        }
        let (cox, width) = (self.cox, design.width);
        let (state, days) = (State::new(&cox.sets, design, &optimum.beta), cox.transformed_days());
        let drift = state.scaled_sums(&days);
        // The part of the drift's score that estimating the coefficients takes up.
        let absorbed = &drift.information * &optimum.covariance;
        let variance = match &cox.clusters {
            None => {
                let squares: Vec<f64> = days.iter().map(|day| day * day).collect();
                let whole = state.scaled_sums(&squares).information;
                let rest = &whole - &absorbed * &drift.information;
                // Where all events fall on one day, only rounding error is left.
                (rest.trace() > 1e-9 * whole.trace()).then_some(rest)?
            }
            Some(clusters) => {
                let (drifting, plain) = (state.residuals(days), state.residuals(cox.ones()));
                let both = |row: usize, sums: &mut [f64]| {
                    drifting(row, &mut sums[..width]);
                    plain(row, &mut sums[width..]);
                };
                let (variance, _) = clusters.score_variance(2 * width, both).ok()?;
                let mut efficient = DMatrix::identity(width, 2 * width);
                efficient.columns_mut(width, width).copy_from(&-absorbed);
                &efficient * variance * efficient.transpose()
            }
        };
        let test = |run: &Range<usize>| {
            let own: Vec<usize> = (0..width).filter(|at| run.contains(&kept[*at])).collect();
            ChiSquared::of(
                &drift.score.select_rows(&own),
                &variance.select_rows(&own).select_columns(&own),
            )
        };
        Some(runs.iter().map(test).collect())
    }
}

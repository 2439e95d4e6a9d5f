//! Cox's (1972) partial likelihood of some follow-up, and its score test. `efron` has the formulas.

use nalgebra::{DMatrix, DVector};

use super::efron::Efron;
use super::risk_sets::RiskSets;
use crate::stats::hypothesis::ChiSquared;
use crate::stats::model::by_row::DesignRows;
use crate::stats::model::design::DesignMatrix;
use crate::stats::model::error::ModelError;
use crate::stats::model::likelihood::{Derivatives, Likelihood};
use crate::stats::model::maximum_likelihood::FullRankModel;
use crate::stats::model::robust::Clusters;
use crate::stats::spell::Spell;

/// For each event.
pub(super) const NEGLIGIBLE_INFORMATION: f64 = 1e-10;

/// Follow-up that is ready for any number of models.
pub struct PartialLikelihood {
    pub(super) spells: Vec<Spell>,
    pub(super) sets: RiskSets,
    /// For the rows of `sets`. With these, errors and tests are robust.
    pub(super) clusters: Option<Clusters>,
    /// For the same rows.
    residual_scales: Option<Vec<f64>>,
}

impl PartialLikelihood {
    /// Weighted spells need `clusters`, since their plain errors mean nothing.
    pub fn new(spells: &[Spell], strata: Option<&[u32]>, clusters: Option<&[u32]>) -> Self {
        PartialLikelihood::with_sets(RiskSets::new(spells, strata), spells, strata, clusters)
    }

    /// Fine and Gray's model, in which a competing event leaves a spell in the later risk sets. It
    /// needs `clusters`, and its errors take the weights for censoring as known.
    pub fn of_subdistribution(
        spells: &[Spell],
        strata: Option<&[u32]>,
        clusters: Option<&[u32]>,
    ) -> Self {
        PartialLikelihood::with_sets(
            RiskSets::of_subdistribution(spells, strata),
            spells,
            strata,
            clusters,
        )
    }

    fn with_sets(
        sets: RiskSets,
        spells: &[Spell],
        strata: Option<&[u32]>,
        clusters: Option<&[u32]>,
    ) -> Self {
        let clusters = clusters.map(|all| Clusters::reordered(all, strata, &sets.sources));
        PartialLikelihood { spells: spells.to_vec(), sets, clusters, residual_scales: None }
    }

    /// Adds a known amount to each spell's log hazard.
    pub fn with_offset(mut self, offset: &[f64]) -> Self {
        self.sets.offset = Some(self.sets.sources.iter().map(|at| offset[*at as usize]).collect());
        self
    }

    /// Multiplies each spell's score residual in the robust variance. Each must be its own cluster.
    pub fn with_residual_scales(mut self, scales: Option<&[f64]>) -> Self {
        let sources = self.sets.sources.iter();
        self.residual_scales = scales.map(|all| sources.map(|at| all[*at as usize]).collect());
        self
    }

    /// The robust score test that no column has an effect: a log-rank test for weights and clusters.
    pub fn score_test(&self, columns: &[&[f64]]) -> Option<ChiSquared> {
        let design = DesignMatrix::dense(self.spells.len(), columns);
        let (FullRankModel { layout, places, .. }, at_zero) = FullRankModel::new(self, &design);
        places.first()?;
        let variance = self.score_variance(&layout, &self.start(&layout))?.ok()?;
        ChiSquared::of(&at_zero.score, &variance)
    }

    /// Factors under which every event day counts alike.
    pub(super) fn unit_day_weights(&self) -> Vec<f64> {
        vec![1.0; self.sets.days.len()]
    }
}

impl Likelihood for PartialLikelihood {
    type Layout<'d> = DesignRows;

    fn lay_out(&self, design: &DesignMatrix) -> DesignRows {
        DesignRows::new(design, &self.sets.sources)
    }

    fn start(&self, design: &DesignRows) -> DVector<f64> {
        DVector::zeros(design.width)
    }

    fn derivatives(&self, design: &DesignRows, beta: &DVector<f64>) -> Derivatives {
        Efron::new(&self.sets, design, beta).derivatives(&self.unit_day_weights())
    }

    fn score_variance(
        &self,
        design: &DesignRows,
        beta: &DVector<f64>,
    ) -> Option<Result<DMatrix<f64>, ModelError>> {
        let clusters = self.clusters.as_ref()?;
        let efron = Efron::new(&self.sets, design, beta);
        let add_residual = efron.score_residuals(self.unit_day_weights());
        let variance = clusters.score_variance(design.width, |row, sums| {
            add_residual(row, sums);
            if let Some(scales) = &self.residual_scales {
                sums.iter_mut().for_each(|sum| *sum *= scales[row]);
            }
        });
        Some(variance.map(|(variance, _)| variance))
    }

    fn negligible_information(&self) -> f64 {
        NEGLIGIBLE_INFORMATION * self.sets.days.iter().map(|day| day.weight).sum::<f64>()
    }
}

//! The likelihood of independent rows, for any [`GlmFamily`].

use std::borrow::Cow;
use std::sync::OnceLock;

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::design::DesignMatrix;
use super::error::ModelError;
use super::family::{CanonicalLink, GlmFamily};
use super::glm_rows::{GlmRows, GlmSums};
use super::likelihood::{Derivatives, Likelihood};
use super::patterns::{Patterns, added};
use super::robust::Clusters;
use super::sparse_rows::SparseRows;
use crate::stats::lanes::bounded_exp;
use crate::stats::matrix::{inverse, ln_determinant};
use crate::stats::summary::mean;

const MOST_PATTERNS: usize = 4096;

pub struct Glm<'a, F, Y: Clone> {
    family: F,
    outcomes: Cow<'a, [Y]>,
    weights: Option<Cow<'a, [f64]>>,
    offset: Option<Cow<'a, [f64]>>,
    /// Each row's e^offset, if the link is the logarithm.
    times: Option<Vec<f64>>,
    clusters: Option<Clusters>,
    total_outcome: f64,
    first_intercept: f64,
    /// Of [`Glm::weighted_row`].
    totals: OnceLock<[f64; 4]>,
}

pub struct GlmLayout<'d> {
    pub(super) design: DesignMatrix<'d>,
    sparse: Option<SparseRows>,
    merged: Option<WeightedPatterns>,
    /// Of a quadratic likelihood, at the first coefficients that were tried.
    first_derivatives: OnceLock<(DVector<f64>, Derivatives)>,
}

/// One row for each pattern, with the total weight, the mean outcome and the mean time of its rows.
struct WeightedPatterns {
    columns: Vec<Vec<f64>>,
    weights: Vec<f64>,
    outcomes: Vec<f64>,
    offset: Vec<f64>,
    /// What the log-likelihood loses by that, which is the change in Σ wy·offset.
    constant: f64,
}

impl<'a, F: GlmFamily, Y: Copy + Into<f64> + Sync> Glm<'a, F, Y> {
    /// With `clusters`, errors are robust and only the ratios of weights matter. Without, a weight is
    /// a number of rows.
    pub fn new(
        family: F,
        outcomes: impl Into<Cow<'a, [Y]>>,
        weights: Option<&'a [f64]>,
        clusters: Option<&[u32]>,
    ) -> Self {
        // Firth's penalty counts as a fixed number of rows, so sampling weights must average 1.
        let weights = weights.map(|weights| match clusters.and_then(|_| mean(weights)) {
            Some(mean) => weights.iter().map(|weight| weight / mean).collect(),
            None => weights.into(),
        });
        let outcomes = outcomes.into();
        let total_outcome = outcomes.iter().map(|outcome| (*outcome).into()).sum();
        Glm {
            first_intercept: family.start(total_outcome, outcomes.len() as f64),
            clusters: clusters.map(Clusters::new),
            offset: None,
            times: None,
            totals: OnceLock::new(),
            family,
            outcomes,
            weights,
            total_outcome,
        }
    }

    /// Adds a known amount to each row's linear predictor.
    pub fn with_offset(mut self, offset: impl Into<Cow<'a, [f64]>>) -> Self {
        let offset = offset.into();
        if F::LINK == Some(CanonicalLink::Log) {
            let times: Vec<f64> = offset.par_iter().map(|offset| bounded_exp(*offset)).collect();
            self.first_intercept = self.family.start(self.total_outcome, times.iter().sum());
            self.times = Some(times);
        }
        Glm { offset: Some(offset), ..self }
    }

    pub fn outcomes(&self) -> &[Y] {
        &self.outcomes
    }

    pub fn offset(&self) -> Option<&[f64]> {
        self.offset.as_deref()
    }

    pub(super) fn predictors(&self, design: &DesignMatrix, beta: &DVector<f64>) -> Vec<f64> {
        design.linear_predictors(beta.as_slice(), self.offset.as_deref())
    }

    pub(super) fn rows(&self) -> GlmRows<'_, F, Y> {
        let weights = self.weights.as_deref();
        GlmRows {
            family: &self.family,
            outcomes: &self.outcomes,
            weights,
            offset: self.offset.as_deref(),
        }
    }

    /// A row's weight, and that times its outcome, its time, and its outcome and offset.
    #[inline(always)]
    fn weighted_row(&self, row: usize) -> [f64; 4] {
        let weight = self.weights.as_deref().map_or(1.0, |weights| weights[row]);
        let outcome = weight * self.outcomes[row].into();
        let timed = self.times.as_deref().zip(self.offset.as_deref());
        let (time, offset) = timed.map_or((1.0, 0.0), |(times, all)| (times[row], all[row]));
        [weight, outcome, weight * time, outcome * offset]
    }

    fn pattern_sums(&self, design: &DesignMatrix, patterns: &Patterns) -> Vec<[f64; 4]> {
        let of_row = |row| self.weighted_row(row);
        let totals = || *self.totals.get_or_init(|| added((0..design.rows).map(of_row)));
        // Rounding error must not stand in for the 0 that tells of separation.
        let is_accurate = |sums: &Vec<[f64; 4]>| {
            let [weight, outcome, time, _] = sums[0];
            let mut parts = [weight - outcome, outcome, time].into_iter().zip(totals());
            parts.all(|(part, total)| part.abs() > 1e-3 * total)
        };
        let by_subtraction = patterns.sums_by_subtraction(design, totals, of_row);
        by_subtraction.filter(is_accurate).unwrap_or_else(|| patterns.sums(0..design.rows, of_row))
    }

    fn merged(&self, design: &DesignMatrix) -> Option<WeightedPatterns> {
        F::LINK.filter(|_| self.offset.is_none() || self.times.is_some())?;
        let patterns = Patterns::new(design, MOST_PATTERNS)?;
        let sums = self.pattern_sums(design, &patterns);
        let kept = Vec::from_iter((0..patterns.count).filter(|at| sums[*at][0] > 0.0));
        let each = |value: &dyn Fn(usize) -> f64| Vec::from_iter(kept.iter().copied().map(value));
        let offset_of = |at: usize| libm::log(sums[at][2] / sums[at][0]);
        Some(WeightedPatterns {
            columns: patterns.columns.iter().map(|column| each(&|at| column[at])).collect(),
            weights: each(&|at| sums[at][0]),
            outcomes: each(&|at| sums[at][1] / sums[at][0]),
            offset: each(&offset_of),
            constant: each(&|at| sums[at][3] - sums[at][1] * offset_of(at)).iter().sum(),
        })
    }

    fn sums(&self, layout: &GlmLayout, beta: &DVector<f64>, sums: GlmSums) -> Derivatives {
        let Some(merged) = &layout.merged else {
            return self.rows().sums(&layout.design, layout.sparse.as_ref(), beta, sums);
        };
        let rows = GlmRows {
            family: &self.family,
            outcomes: &merged.outcomes,
            weights: Some(&merged.weights),
            offset: Some(&merged.offset),
        };
        let design = DesignMatrix::of_standardised(merged.weights.len(), &merged.columns);
        let mut derivatives = rows.sums(&design, None, beta, sums);
        derivatives.ln_likelihood += merged.constant;
        derivatives
    }

    /// The variance of the score, and the number of clusters.
    fn between_clusters(
        &self,
        clusters: &Clusters,
        layout: &GlmLayout,
        beta: &DVector<f64>,
    ) -> Result<(DMatrix<f64>, f64), ModelError> {
        let GlmLayout { design, sparse, .. } = layout;
        if clusters.are_single_rows() {
            let squares = self.rows().sums(design, sparse.as_ref(), beta, GlmSums::SquaredScores);
            return Ok((squares.information, clusters.count(beta.len())?));
        }
        let (gradients, _) = self.rows().row_derivatives(&self.predictors(design, beta));
        if let Some(sparse) = sparse {
            let add = |row, score: &mut [f64]| sparse.row(row).add_to(score, gradients[row]);
            return clusters.score_variance(beta.len(), add);
        }
        let columns = design.dense_columns();
        clusters.score_variance(beta.len(), |row, score| {
            score[0] += gradients[row];
            for (sum, (values, scaling)) in score[1..].iter_mut().zip(&columns) {
                *sum += gradients[row] * scaling.apply(values[row]);
            }
        })
    }
}

impl<F: GlmFamily, Y: Copy + Into<f64> + Sync> Likelihood for Glm<'_, F, Y> {
    type Layout<'d> = GlmLayout<'d>;
    const HAS_INTERCEPT: bool = true;
    const USES_FIRTH: bool = F::FIRTH_OUTCOME.is_some();

    fn lay_out<'d>(&self, design: &DesignMatrix<'d>) -> GlmLayout<'d> {
        let merged = self.merged(design);
        let reads_rows = merged.is_none() || self.clusters.is_some();
        let sparse = reads_rows.then(|| SparseRows::new(design, true)).flatten();
        GlmLayout { design: design.clone(), sparse, merged, first_derivatives: OnceLock::new() }
    }

    fn start(&self, layout: &GlmLayout) -> DVector<f64> {
        DVector::zeros(layout.design.columns.len()).insert_row(0, self.first_intercept)
    }

    fn derivatives(&self, layout: &GlmLayout, beta: &DVector<f64>) -> Derivatives {
        let Some((origin, first)) = layout.first_derivatives.get() else {
            let derivatives = self.sums(layout, beta, GlmSums::Plain);
            if F::IS_QUADRATIC {
                layout.first_derivatives.get_or_init(|| (beta.clone(), derivatives.clone()));
            }
            return derivatives;
        };
        let moved = first.of_quadratic_after(&(beta - origin));
        // With more columns, or a close fit, another pass over the rows mends the rounding error.
        match beta.len() <= 2 && moved.ln_likelihood < first.ln_likelihood / 100.0 {
            true => moved,
            false => Derivatives {
                information: moved.information,
                ..self.sums(layout, beta, GlmSums::Score)
            },
        }
    }

    /// With the factor G / (G − 1) for G clusters.
    fn score_variance(
        &self,
        layout: &GlmLayout,
        beta: &DVector<f64>,
    ) -> Option<Result<DMatrix<f64>, ModelError>> {
        let variance = self.between_clusters(self.clusters.as_ref()?, layout, beta);
        Some(variance.map(|(variance, count)| variance * (count / (count - 1.0))))
    }

    /// Separation must not pass for convergence, even where few rows have it.
    fn rows_to_settle<'l>(layout: &'l GlmLayout<'_>) -> Option<&'l DesignMatrix<'l>> {
        Self::USES_FIRTH.then_some(&layout.design)
    }

    fn firth_derivatives(&self, layout: &GlmLayout, beta: &DVector<f64>) -> Option<Derivatives> {
        let plain = self.sums(layout, beta, GlmSums::Plain);
        let ln_likelihood = plain.ln_likelihood + ln_determinant(&plain.information)? / 2.0;
        let adjusted = self.sums(layout, beta, GlmSums::Firth(&inverse(&plain.information)?));
        Some(Derivatives { ln_likelihood, ..adjusted })
    }
}

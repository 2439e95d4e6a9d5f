//! Tests that several columns of a model have no effect: by the ratio of likelihoods where there
//! is one, and otherwise Wald's.

use nalgebra::{DMatrix, DVector};

use super::fitting::Fitting;
use super::model::FittedModel;
use crate::methods::shared::terms::{TermColumn, design_matrix};
use crate::stats::ChiSquared;
use crate::stats::model::DesignMatrix;
use crate::stats::pooling::pooled_wald;
use crate::stats::tails::ln_f_tail;

/// What one data set says.
pub enum JointTest {
    LnP(f64),
    /// An imputation's coefficients with their covariance, and its residual degrees of freedom.
    Coefficients((DVector<f64>, DMatrix<f64>), f64),
}

impl Fitting<'_> {
    /// `full` is the fit of all `columns`, and `tested` has positions among those.
    pub fn joint_test(
        &self,
        columns: &[&TermColumn],
        full: &FittedModel,
        tested: &[usize],
    ) -> Option<JointTest> {
        if !self.tests_by_likelihood(full) {
            return self.wald_test(full, full.fit.tested(tested)?);
        }
        let each = columns.iter().copied().map(std::slice::from_ref);
        let design = design_matrix(self.rows.design_rows.len(), each);
        match full.fit.is_firth {
            true => {
                Some(JointTest::LnP(self.model.penalised_test(&design, &full.fit, tested)?.ln_p()))
            }
            false => self.likelihood_ratio(full, &design.of_terms(|at| !tested.contains(&at))),
        }
    }

    pub fn tests_by_likelihood(&self, full: &FittedModel) -> bool {
        full.has_likelihood && self.imputations.count == 0
    }

    /// That some functions of the coefficients, which come with their covariance, are all 0.
    pub fn wald_test(
        &self,
        full: &FittedModel,
        tested: (DVector<f64>, DMatrix<f64>),
    ) -> Option<JointTest> {
        if self.imputations.count > 0 {
            return Some(JointTest::Coefficients(tested, full.residual_degrees));
        }
        let wald = ChiSquared::of(&tested.0, &tested.1)?;
        let degrees = wald.degrees as f64;
        Some(JointTest::LnP(match full.is_student {
            true => ln_f_tail(wald.statistic / degrees, degrees, full.residual_degrees),
            false => wald.ln_p(),
        }))
    }

    /// For a fit without a penalty.
    pub fn likelihood_ratio(
        &self,
        full: &FittedModel,
        reduced: &DesignMatrix,
    ) -> Option<JointTest> {
        let reduced = self.model.fit(reduced).ok()?.fit;
        let degrees = full.fit.rank().checked_sub(reduced.rank()).filter(|degrees| *degrees > 0)?;
        let statistic = 2.0 * (full.fit.ln_likelihood - reduced.ln_likelihood);
        Some(JointTest::LnP(ChiSquared { statistic: statistic.max(0.0), degrees }.ln_p()))
    }
}

/// ln p, from the test of each data set.
pub fn pooled_test<'t>(tests: impl Iterator<Item = &'t Option<JointTest>>) -> Option<f64> {
    let mut estimates = Vec::new();
    let mut complete = f64::INFINITY;
    for test in tests {
        match test.as_ref()? {
            JointTest::LnP(ln_p) => return Some(*ln_p),
            JointTest::Coefficients(estimate, degrees) => {
                estimates.push(estimate.clone());
                complete = degrees.max(1.0);
            }
        }
    }
    pooled_wald(&estimates, complete)
}

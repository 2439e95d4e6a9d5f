//! Tests that several columns of a model have no effect: by the ratio of likelihoods where there
//! is one, and otherwise Wald's.

use nalgebra::{DMatrix, DVector};

use super::fitting::Fitting;
use super::model::FittedModel;
use crate::methods::shared::terms::{TermColumn, design_matrix};
use crate::stats::ChiSquared;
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
        if self.imputations.count > 0 {
            return Some(JointTest::Coefficients(full.fit.tested(tested)?, full.residual_degrees));
        }
        if full.has_likelihood {
            return Some(JointTest::LnP(self.likelihood_ratio(columns, full, tested)?.ln_p()));
        }
        let (coefficients, covariance) = full.fit.tested(tested)?;
        let wald = ChiSquared::of(&coefficients, &covariance)?;
        let degrees = wald.degrees as f64;
        Some(JointTest::LnP(match full.is_student {
            true => ln_f_tail(wald.statistic / degrees, degrees, full.residual_degrees),
            false => wald.ln_p(),
        }))
    }

    fn likelihood_ratio(
        &self,
        columns: &[&TermColumn],
        full: &FittedModel,
        tested: &[usize],
    ) -> Option<ChiSquared> {
        let each = columns.iter().copied().map(std::slice::from_ref);
        let design = design_matrix(self.rows.design_rows.len(), each);
        if full.fit.is_firth {
            return self.model.penalised_test(&design, &full.fit, tested);
        }
        let reduced = self.model.fit(&design.of_terms(|at| !tested.contains(&at))).ok()?.fit;
        let degrees = full.fit.rank().checked_sub(reduced.rank()).filter(|degrees| *degrees > 0)?;
        let statistic = 2.0 * (full.fit.ln_likelihood - reduced.ln_likelihood);
        Some(ChiSquared { statistic: statistic.max(0.0), degrees })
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

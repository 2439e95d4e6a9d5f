//! Maximises the partial likelihood of a design, by Newton's method on the derivatives in `efron`.

use super::partial_likelihood::PartialLikelihood;
use super::proportional::TimeInteractions;
use crate::stats::model::design::DesignMatrix;
use crate::stats::model::error::ModelError;
use crate::stats::model::fit::Fit;
use crate::stats::model::maximum_likelihood::{FullRankModel, fit};
use crate::stats::model::ratio_profile::RatioProfile;

impl PartialLikelihood {
    /// Fits a model, and gives what the test of proportional hazards needs if the estimates are finite and the events fall
    /// on several days.
    pub fn fit_and_check(
        &self,
        design: &DesignMatrix,
    ) -> (Result<Fit, ModelError>, Option<TimeInteractions>) {
        let (model, at_zero) = FullRankModel::new(self, design);
        let fit = model.fit(design, at_zero);
        let tests = fit.as_ref().ok().and_then(|fit| self.time_interactions(&model, fit));
        (fit, tests)
    }

    /// As [`fit`], and quicker where the design has few distinct rows.
    pub fn fit(&self, design: &DesignMatrix) -> Result<Fit, ModelError> {
        match self.by_pattern(design) {
            Some(totals) => fit(&totals, design),
            None => fit(self, design),
        }
    }

    /// As [`RatioProfile::new`], and quicker likewise.
    pub fn ratio_profile(&self, design: &DesignMatrix, column: usize) -> Option<RatioProfile> {
        match self.by_pattern(design) {
            Some(totals) => RatioProfile::new(&totals, design, column),
            None => RatioProfile::new(self, design, column),
        }
    }
}

//! From a frame to hazard ratios and tests of proportional hazards.

use super::hazards::partial_likelihood;
use crate::base::diagnostic::Diagnostic;
use crate::methods::regression::estimation::*;
use crate::methods::shared::dependence::is_subdistribution;
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::AnalysisRows;
use crate::methods::shared::time_scale::{TimeScale, spells_on_scale};
use crate::stats::model::cox::PartialLikelihood;
use crate::stats::model::ratio_profile::RatioProfile;
use crate::stats::model::{DesignMatrix, ModelError};
use crate::stats::pooling::pooled_chi_squared;
use crate::stats::{ChiSquared, cumulative_hazard};

pub(super) struct CoxResults<'a> {
    pub regression: Regression<'a>,
    /// The test of proportional hazards with its ln p, for each term and then for the whole model.
    pub proportional: Vec<Option<(ChiSquared, f64)>>,
}

pub(super) fn compute<'a>(input: &Input<'a>) -> Result<CoxResults<'a>, Diagnostic> {
    let regression = regress(input, &CoxFamily)?;
    let proportional = (0..=regression.terms.len()).map(|at| {
        let fits = regression.estimates.adjusted.iter();
        match &fits.map(|fit| *fit.assumption_tests.get(at)?).collect::<Option<Vec<_>>>()?[..] {
            [only] => Some((*only, only.ln_p())),
            of_imputations => pooled_chi_squared(of_imputations),
        }
    });
    Ok(CoxResults { proportional: proportional.collect(), regression })
}

pub(super) struct CoxFamily;

struct CoxModel<'r> {
    rows: &'r ModelRows,
    likelihood: PartialLikelihood,
    events: usize,
}

impl ModelFamily for CoxFamily {
    fn select_rows(&self, input: &Input) -> Result<(Response, AnalysisRows), Diagnostic> {
        Ok((Response::TimeToEvent, AnalysisRows::at_risk(input)))
    }

    /// Fine and Gray's curve of censoring is that of all strata together.
    fn needs_strata_without_cases(&self, input: &Input) -> bool {
        is_subdistribution(input.analysis)
    }

    fn is_cox_since_index(&self, input: &Input) -> bool {
        !is_subdistribution(input.analysis) && TimeScale::of(input) == TimeScale::FollowUp
    }

    fn model<'r>(
        &self,
        input: &Input,
        rows: &'r ModelRows,
    ) -> Result<Box<dyn Model + 'r>, &'static str> {
        let events = rows.is_case().into_iter().filter(|is_case| *is_case).count();
        if events == 0 {
            return Err(NO_CASES);
        }
        let likelihood = partial_likelihood(input, &rows.analysed, &rows.dependence);
        Ok(Box::new(CoxModel { rows, likelihood, events }))
    }
}

impl Model for CoxModel<'_> {
    fn fit(&self, design: &DesignMatrix) -> Result<FittedModel, ModelError> {
        Ok(FittedModel::new(self.likelihood.fit(design)?, self.events, self.rows))
    }

    fn fit_and_check(
        &self,
        design: &DesignMatrix,
        terms: usize,
    ) -> Result<FittedModel, ModelError> {
        let (fit, by_time) = self.likelihood.fit_and_check(design);
        let mut fitted = FittedModel::new(fit?, self.events, self.rows);
        if let Some(by_time) = by_time {
            let each = (0..terms).map(|at| by_time.test(|term| term == at));
            fitted.assumption_tests = each.chain([by_time.test(|_| true)]).collect();
        }
        Ok(fitted)
    }

    fn ratio_profile(&self, design: &DesignMatrix, column: usize) -> Option<RatioProfile> {
        self.likelihood.ratio_profile(design, column)
    }

    fn outcomes_for_imputation(&self, input: &Input) -> RowOutcomes {
        let spells = spells_on_scale(input, &self.rows.analysed, None);
        let events = spells.iter().map(|spell| f64::from(spell.is_event()));
        (events.collect(), Some(cumulative_hazard::of_spells(&spells)))
    }
}

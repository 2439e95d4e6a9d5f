//! From a frame to odds ratios.

use crate::base::diagnostic::Diagnostic;
use crate::methods::regression::estimation::*;
use crate::methods::shared::dependence::STRATA;
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::AnalysisRows;
use crate::methods::shared::yes_or_no;
use crate::stats::ChiSquared;
use crate::stats::model::conditional::ConditionalLogistic;
use crate::stats::model::logistic::{Logistic, probability};
use crate::stats::model::profile::{self, Profile};
use crate::stats::model::ratio_profile::RatioProfile;
use crate::stats::model::{self, DesignMatrix, Fit, Glm, ModelError};

pub(super) struct LogisticFamily;

impl LogisticFamily {
    pub fn new(input: &Input) -> Result<Self, Diagnostic> {
        let has_weights = input.sample.is_some_and(|sample| sample.has_weights && !sample.has_sets);
        if has_weights && !input.has_score_strata() && input.listed(STRATA.name).is_some() {
            return Err(Diagnostic::error("a conditional logistic model cannot take weights")
                .at(input.analysis.span_of(STRATA.name))
                .help("move these variables to `adjust:`, or to the weighting's `on:`"));
        }
        Ok(LogisticFamily)
    }
}

struct LogisticModel<'r> {
    rows: &'r ModelRows,
    glm: Glm<'r, Logistic, bool>,
    /// Where there are strata.
    conditional: Option<ConditionalLogistic>,
}

impl ModelFamily for LogisticFamily {
    fn select_rows(&self, input: &Input) -> Result<(Response, AnalysisRows), Diagnostic> {
        Ok((Response::YesOrNo, yes_or_no::classify(input)?.1))
    }

    fn needs_strata_without_cases(&self, _: &Input) -> bool {
        false
    }

    fn model<'r>(
        &self,
        _: &Input,
        rows: &'r ModelRows,
    ) -> Result<Box<dyn Model + 'r>, &'static str> {
        let is_case = rows.yes_or_no()?;
        let strata = rows.dependence.strata.as_ref();
        let conditional =
            strata.map(|strata| ConditionalLogistic::new(&is_case, strata, rows.clusters()));
        if conditional.as_ref().is_some_and(ConditionalLogistic::is_empty) {
            return Err("no stratum has both a case and a non-case");
        }
        let glm = Glm::new(Logistic, is_case, rows.weights(), rows.clusters());
        Ok(Box::new(LogisticModel { rows, glm, conditional }))
    }
}

impl Model for LogisticModel<'_> {
    fn fit(&self, design: &DesignMatrix) -> Result<FittedModel, ModelError> {
        let fit = match &self.conditional {
            Some(conditional) => model::fit(conditional, design),
            None => model::fit(&self.glm, design),
        };
        Ok(FittedModel::new(fit?, self.glm.outcomes().len(), self.rows))
    }

    fn profiles(&self, design: &DesignMatrix, fit: &Fit) -> Vec<Option<Profile>> {
        match &self.conditional {
            Some(conditional) => profile::of_all_columns(conditional, design, fit),
            None => profile::of_all_columns(&self.glm, design, fit),
        }
    }

    fn penalised_test(
        &self,
        design: &DesignMatrix,
        fit: &Fit,
        columns: &[usize],
    ) -> Option<ChiSquared> {
        match &self.conditional {
            Some(conditional) => profile::test(conditional, design, fit, columns),
            None => profile::test(&self.glm, design, fit, columns),
        }
    }

    fn ratio_profile(&self, design: &DesignMatrix, column: usize) -> Option<RatioProfile> {
        match &self.conditional {
            Some(conditional) => RatioProfile::new(conditional, design, column),
            None => RatioProfile::new(&self.glm, design, column),
        }
    }

    fn outcomes_for_imputation(&self, _: &Input) -> RowOutcomes {
        (self.glm.outcomes().iter().copied().map(f64::from).collect(), None)
    }

    fn prediction(&self) -> Option<Prediction<'_>> {
        Some(Prediction { inverse_link: risk_and_slope, person_years: None })
    }
}

fn risk_and_slope(log_odds: f64) -> [f64; 2] {
    let risk = probability(log_odds);
    [risk, risk * (1.0 - risk)]
}

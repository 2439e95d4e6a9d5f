//! What a method must say of its outcome in order to be fitted, whatever the terms.

use std::sync::Arc;

use crate::base::diagnostic::Diagnostic;
use crate::base::numbers::Numbers;
use crate::methods::shared::dependence::{Dependence, MatchedSets};
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::AnalysisRows;
use crate::results::Scale;
use crate::stats::ChiSquared;
use crate::stats::model::profile::Profile;
use crate::stats::model::ratio_profile::RatioProfile;
use crate::stats::model::{DesignMatrix, Fit, ModelError};

pub const NO_CASES: &str = "no one has the outcome";

/// The kind of outcome, which decides what is counted.
pub enum Response {
    YesOrNo,
    /// Events, in time at risk.
    TimeToEvent,
    /// A row is a case if its count is above 0.
    Count {
        counts: Arc<Numbers>,
        person_years: Option<Arc<Numbers>>,
    },
    /// A row is a case unless it has a value that most rows share.
    Measurement,
}

pub trait ModelFamily: Sync {
    fn scale(&self) -> Scale {
        Scale::Ratio
    }

    /// Which rows are in use, and which of those are cases. The frame holds only the variables
    /// that a row must have.
    fn select_rows(&self, input: &Input) -> Result<(Response, AnalysisRows), Diagnostic>;

    fn model_rows(&self, input: &Input, analysed: AnalysisRows, sets: MatchedSets) -> ModelRows {
        ModelRows::new(input, analysed.used.clone(), analysed, sets)
    }

    /// If not, leaving them out changes no estimate and no error.
    fn needs_strata_without_cases(&self, _: &Input) -> bool {
        true
    }

    /// Whether it is Cox's model of the cause-specific hazard, on the scale of time since index.
    /// Negative controls have quicker ways to fit that.
    fn is_cox_since_index(&self, _: &Input) -> bool {
        false
    }

    /// The error is why no model of these rows can be fitted.
    fn model<'r>(
        &self,
        input: &Input,
        rows: &'r ModelRows,
    ) -> Result<Box<dyn Model + 'r>, &'static str>;
}

/// The rows that a model is fitted to.
pub struct ModelRows {
    pub analysed: AnalysisRows,
    /// The frame's row for each row of the design. It may stand for the rows up to the next.
    pub design_rows: Vec<usize>,
    pub dependence: Dependence,
}

impl ModelRows {
    pub fn new(
        input: &Input,
        design_rows: Vec<usize>,
        analysed: AnalysisRows,
        sets: MatchedSets,
    ) -> Self {
        let size = analysed.size(input.frame);
        let dependence = Dependence::new(input, &design_rows, size.rows > size.people, sets);
        ModelRows { analysed, design_rows, dependence }
    }

    /// For rows in use that are all among these.
    pub fn among(&self, analysed: AnalysisRows) -> ModelRows {
        let rows = self.design_rows.iter().copied().enumerate();
        let (positions, design_rows): (Vec<_>, _) =
            rows.filter(|(_, row)| analysed.case_of(*row).is_some()).unzip();
        ModelRows { analysed, design_rows, dependence: self.dependence.among(&positions) }
    }

    pub fn is_case(&self) -> Vec<bool> {
        self.design_rows.iter().filter_map(|row| self.analysed.case_of(*row)).collect()
    }

    /// The same, for a model that needs both cases and others.
    pub fn yes_or_no(&self) -> Result<Vec<bool>, &'static str> {
        let is_case = self.is_case();
        match [true, false].map(|outcome| is_case.contains(&outcome)) {
            [false, _] => Err(NO_CASES),
            [_, false] => Err("everyone has the outcome"),
            _ => Ok(is_case),
        }
    }

    pub fn weights(&self) -> Option<&[f64]> {
        self.dependence.weights.as_deref()
    }

    pub fn clusters(&self) -> Option<&[u32]> {
        self.dependence.clusters.as_deref()
    }
}

/// The outcome of some rows, ready for many designs.
pub trait Model: Send + Sync {
    fn fit(&self, design: &DesignMatrix) -> Result<FittedModel, ModelError>;

    /// Also tests the model's assumption, for each of so many terms and then for all.
    fn fit_and_check(
        &self,
        design: &DesignMatrix,
        _terms: usize,
    ) -> Result<FittedModel, ModelError> {
        self.fit(design)
    }

    /// The limits of each column of Firth's fit.
    fn profiles(&self, _: &DesignMatrix, _: &Fit) -> Vec<Option<Profile>> {
        Vec::new()
    }

    /// The test that some columns of Firth's fit have no effect.
    fn penalised_test(&self, _: &DesignMatrix, _: &Fit, _columns: &[usize]) -> Option<ChiSquared> {
        None
    }

    /// For a column of 0 and 1, in a model of ratios.
    fn ratio_profile(&self, _: &DesignMatrix, _column: usize) -> Option<RatioProfile> {
        None
    }

    /// What missing values are imputed from.
    fn outcomes_for_imputation(&self, input: &Input) -> RowOutcomes;

    /// `None` for a model without an intercept.
    fn prediction(&self) -> Option<Prediction<'_>> {
        None
    }
}

/// Each row's outcome, and any time or cumulative hazard in which that arose.
pub type RowOutcomes = (Vec<f64>, Option<Vec<f64>>);

/// How a linear predictor becomes a mean.
pub struct Prediction<'m> {
    /// Gives the mean, and its derivative.
    pub inverse_link: fn(f64) -> [f64; 2],
    /// For a rate, each row's time.
    pub person_years: Option<&'m [f64]>,
}

pub struct FittedModel {
    pub fit: Fit,
    /// The rows, or the events of a Cox model, less the coefficients.
    pub residual_degrees: f64,
    /// Whether limits and tests are by t and F on those, as in least squares.
    pub is_student: bool,
    /// Whether a smaller model can be tested against it by the ratio of their likelihoods.
    pub has_likelihood: bool,
    /// The scale of a quasi-Poisson model, or the θ of a negative binomial one.
    pub dispersion: Option<f64>,
    /// See [`Model::fit_and_check`].
    pub assumption_tests: Vec<Option<ChiSquared>>,
    /// For the columns of Firth's fit.
    pub profiles: Vec<Option<Profile>>,
}

impl FittedModel {
    /// `size` is the number of rows or events.
    pub fn new(fit: Fit, size: usize, rows: &ModelRows) -> FittedModel {
        FittedModel {
            residual_degrees: size as f64 - fit.rank() as f64,
            is_student: false,
            has_likelihood: rows.clusters().is_none(),
            dispersion: None,
            assumption_tests: Vec::new(),
            profiles: Vec::new(),
            fit,
        }
    }
}

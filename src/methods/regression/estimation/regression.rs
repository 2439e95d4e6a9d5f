//! The steps of a regression, from a frame to all its estimates.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::counts::{GroupCounts, ModelData, VariableCounts};
use super::crude_and_adjusted::TermResults;
use super::curves::SplineCurve;
use super::fitting::{Fitting, MaybeFit, model_of};
use super::imputation::{Imputations, required_variables};
use super::marginal::MarginalEffect;
use super::model::{FittedModel, ModelFamily, ModelRows};
use super::profiles::{ExposureProfile, unknown_profiles};
use super::subgroups::SubgroupEffects;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::methods::regression::settings::{EXPOSURE, SUBGROUPS, is_marginal};
use crate::methods::shared::dependence::MatchedSets;
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::AnalysisRows;
use crate::methods::shared::terms::{Predictor, Term, terms};

const NOT_ENTERED: &str = "it did not enter the model";

pub struct Regression<'a> {
    pub data: ModelData,
    pub rows: ModelRows,
    pub terms: Vec<Term<'a>>,
    /// By their position in the frame.
    pub variables: BTreeMap<usize, VariableCounts<'a>>,
    /// For each product, by its term, the counts of each combination of its variables' classes.
    pub combinations: BTreeMap<usize, Vec<GroupCounts>>,
    /// The entries with an imputed value.
    pub imputed: Option<Members>,
    pub estimates: RegressionEstimates<'a>,
}

pub struct RegressionEstimates<'a> {
    /// Why there are none at all.
    pub obstacle: Option<&'static str>,
    pub terms: Vec<TermResults>,
    /// That of each data set, if all could be fitted.
    pub adjusted: Vec<FittedModel>,
    pub curves: Vec<SplineCurve>,
    pub subgroups: Vec<SubgroupEffects<'a>>,
    pub marginal: Vec<MarginalEffect>,
    pub profiles: Vec<ExposureProfile>,
}

pub fn regress<'a>(
    input: &Input<'a>,
    family: &dyn ModelFamily,
) -> Result<Regression<'a>, Diagnostic> {
    // Who is analysed, and the terms.
    let required = required_variables(input);
    let (response, analysed) = family.select_rows(&Input { frame: &required, ..input.clone() })?;
    let rows = family.model_rows(input, analysed, MatchedSets::Strata);
    let terms = terms(input, &rows.design_rows)?;

    // The counts of everyone and of the terms' variables, beside the outcome's model and any imputations.
    let ((data, variables), model) = rayon::join(
        || {
            let data = ModelData::new(input, response, &rows);
            let variables = variable_counts(input, &data, &rows, &terms);
            (data, variables)
        },
        || {
            let model = model_of(input, family, &rows)?;
            terms.iter().find_map(Term::obstacle).map_or(Ok(()), Err)?;
            Ok((Imputations::new(input, &terms, &rows, &*model)?, model))
        },
    );
    let combinations = combination_counts(input, &data, &rows, &terms, &variables);
    let obstacle = model.as_ref().err().copied();
    let imputed = model.as_ref().ok().and_then(|(imputations, _)| imputations.entries.clone());

    // The estimates.
    let mut estimates =
        RegressionEstimates::unfitted(input, &data, &rows, &terms, &variables, obstacle)?;
    let scale = family.scale();
    estimates.profiles = unknown_profiles(input, scale, &rows, &terms, &variables);
    if let Ok((imputations, model)) = &model {
        let fitting =
            Fitting { input, terms: &terms, rows: &rows, model: &**model, imputations, scale };
        estimates.fit(fitting, family);
    }
    drop(model);
    Ok(Regression { data, rows, terms, variables, combinations, imputed, estimates })
}

fn variable_counts<'a>(
    input: &Input<'a>,
    data: &ModelData,
    rows: &ModelRows,
    terms: &[Term],
) -> BTreeMap<usize, VariableCounts<'a>> {
    let factors = terms.iter().flat_map(|term| &term.factors);
    let positions = BTreeSet::from_iter(factors.map(|factor| factor.variable));
    let counts = positions.into_par_iter().map(|at| {
        (
            at,
            data.variable(
                input,
                rows,
                Predictor::new(input, &input.frame.variables[at], &rows.analysed),
            ),
        )
    });
    counts.collect()
}

/// The last variable's class changes fastest. One more group has the rows that lack a value.
fn combination_counts(
    input: &Input,
    data: &ModelData,
    rows: &ModelRows,
    terms: &[Term],
    variables: &BTreeMap<usize, VariableCounts>,
) -> BTreeMap<usize, Vec<GroupCounts>> {
    let products = terms.par_iter().enumerate().filter(|(_, term)| term.written.is_product());
    let counts = products.filter(|(_, term)| term.width() > 0).map(|(at, term)| {
        let predictors = term.factors.iter().map(|factor| &variables[&factor.variable].predictor);
        let predictors = Vec::from_iter(predictors);
        let combinations: usize =
            predictors.iter().map(|predictor| predictor.classes.len()).product();
        let counts = data.response.tally(input, rows, combinations + 1, |row| {
            let known = predictors.iter().try_fold(0, |earlier, predictor| {
                Some(earlier * predictor.classes.len() + predictor.class_of(row)?)
            });
            known.or(Some(combinations))
        });
        (at, counts)
    });
    counts.collect()
}

impl<'a> RegressionEstimates<'a> {
    /// Has a place for every estimate that the analysis asks for, which holds why there is none.
    fn unfitted(
        input: &Input<'a>,
        data: &ModelData,
        rows: &ModelRows,
        terms: &[Term],
        variables: &BTreeMap<usize, VariableCounts>,
        obstacle: Option<&'static str>,
    ) -> Result<Self, Diagnostic> {
        let reason = obstacle.unwrap_or(NOT_ENTERED);
        let splines = terms.iter().enumerate().filter(|(_, term)| term.written.is_spline());
        let curves =
            splines.map(|(at, term)| SplineCurve::new(input, at, term, &rows.design_rows, reason));
        let curves = Vec::from_iter(curves);
        let exposures = (terms.iter().enumerate())
            .filter(|(_, term)| term.written.group == EXPOSURE.name && !term.written.is_product())
            .map(|(at, term)| (at, &variables[&term.variable()].predictor));
        let exposures = Vec::from_iter(exposures);
        let subgroups = input
            .frame
            .variables(SUBGROUPS.name)
            .map(|variable| SubgroupEffects::new(input, data, rows, variable, &exposures, reason));
        let standardised = exposures.iter().filter(|_| is_marginal(input.analysis));
        let marginal = standardised.flat_map(|(term, predictor)| {
            let curve = curves.iter().find(|curve| curve.term == *term);
            MarginalEffect::of_exposure(*term, predictor, curve, reason)
        });
        Ok(RegressionEstimates {
            obstacle,
            terms: terms.iter().map(|term| TermResults::unfitted(term, reason)).collect(),
            adjusted: Vec::new(),
            subgroups: subgroups.collect::<Result<_, _>>()?,
            marginal: marginal.collect(),
            profiles: Vec::new(),
            curves,
        })
    }

    fn fit(&mut self, fitting: Fitting, family: &dyn ModelFamily) {
        let fits = fitting.each(|at, variables| fitting.fit_terms(at, variables));
        let terms = (0..fitting.terms.len()).into_par_iter();
        self.terms = terms.map(|term| fitting.term_results(term, &fits)).collect();
        fitting.find_profiles(&mut self.profiles, &fits[0], &self.terms);
        let adjusted = Vec::from_iter(fits.iter().map(|fits| &fits.adjusted));
        for curve in self.curves.iter_mut().filter(|curve| fits[0].is_selected[curve.term]) {
            curve.estimate(&fitting, &adjusted);
        }
        self.subgroups.par_iter_mut().for_each(|effects| effects.estimate(fitting, family));
        if !self.marginal.is_empty() {
            self.standardise(fitting, family, &adjusted);
        }
        let adjusted: Result<_, _> = fits.into_iter().map(|fits| fits.adjusted).collect();
        self.adjusted = adjusted.unwrap_or_default();
    }

    /// A model within matched sets predicts nothing, so here the sets are pooled, as clusters.
    fn standardise(&mut self, fitting: Fitting, family: &dyn ModelFamily, adjusted: &[&MaybeFit]) {
        if fitting.rows.dependence.strata.is_none() {
            return fitting.standardise(&mut self.marginal, Some(adjusted));
        }
        let analysed = AnalysisRows::new(fitting.rows.analysed.statuses.clone());
        let rows = family.model_rows(fitting.input, analysed, MatchedSets::Clusters);
        match model_of(fitting.input, family, &rows) {
            Ok(model) => Fitting { rows: &rows, model: &*model, ..fitting }
                .standardise(&mut self.marginal, None),
            Err(reason) => self.marginal.iter_mut().for_each(|effect| effect.means = Err(reason)),
        }
    }
}

impl Regression<'_> {
    /// The mean over the data sets of something that each one's adjusted model has.
    pub fn mean_of(&self, value: impl Fn(&FittedModel) -> Option<f64>) -> Option<f64> {
        let values: Option<Vec<f64>> = self.estimates.adjusted.iter().map(value).collect();
        // Not `mean`, whose second pass would turn an infinite value into no number.
        let values = values.filter(|values| !values.is_empty())?;
        Some(values.iter().sum::<f64>() / values.len() as f64)
    }
}

//! The crude and adjusted models, and what they say of each term.

use rayon::prelude::*;

use super::fitting::{Fitting, MaybeFit};
use super::joint_tests::{JointTest, pooled_test};
use super::model::FittedModel;
use crate::frame::Variable;
use crate::methods::regression::settings::SCREEN;
use crate::methods::shared::estimates::MaybeEstimate;
use crate::methods::shared::terms::{Term, TermColumn, TermVariable};

/// The models of one data set.
pub struct TermFits {
    /// These three have one for each term. A product has no crude model, and a term without
    /// imputed values has one only in the first data set.
    crude: Vec<Option<MaybeFit>>,
    pub is_selected: Vec<bool>,
    tests: Vec<[Option<JointTest>; 2]>,
    /// Of the terms that are entered.
    pub adjusted: MaybeFit,
}

#[derive(Default)]
pub struct TermResults {
    /// These two have one for each column. A term that is not entered has no adjusted ones.
    pub crude: Option<Vec<MaybeEstimate>>,
    pub adjusted: Option<Vec<MaybeEstimate>>,
    /// For a product or a spline, ln p of the test that it has no effect.
    pub ln_p: Option<f64>,
    /// For a spline, that of the test that it is a straight line.
    pub nonlinear_ln_p: Option<f64>,
}

impl TermResults {
    pub fn unfitted(term: &Term, reason: &'static str) -> TermResults {
        let none = vec![Err(reason); term.width()];
        let crude = (!term.written.is_product()).then(|| none.clone());
        TermResults { crude, adjusted: Some(none), ..TermResults::default() }
    }

    pub fn has_estimate(&self) -> bool {
        self.adjusted.iter().flatten().any(Result::is_ok)
    }
}

impl Fitting<'_> {
    pub fn fit_terms(&self, data_set: usize, variables: &[Variable]) -> TermFits {
        let columns = self.columns(variables);
        let design = self.design(&columns);
        let crude = self.terms.par_iter().enumerate().map(|(at, term)| {
            let is_new = data_set == 0 || self.imputations.has(term.variable());
            (is_new && !term.written.is_product()).then(|| {
                let alone = design.of_terms(|other| other == at);
                self.with_firth_limits(self.model.fit(&alone), &alone)
            })
        });
        let crude: Vec<_> = crude.collect();
        let is_selected =
            Vec::from_iter((0..crude.len()).map(|at| self.is_selected(at, &crude[at])));

        let design = design.of_terms(|term| is_selected[term]);
        let adjusted = self.model.fit_and_check(&design, self.terms.len());
        let adjusted = self.with_firth_limits(adjusted, &design);

        let tests = (0..self.terms.len()).into_par_iter().map(|at| match &adjusted {
            Ok(full) if is_selected[at] => self.test_term(at, &columns, &is_selected, full),
            _ => [None, None],
        });
        TermFits { crude, tests: tests.collect(), is_selected, adjusted }
    }

    /// A term is entered if the crude p of any of its columns is under `screen_p:`.
    fn is_selected(&self, term: usize, crude: &Option<MaybeFit>) -> bool {
        let Some((p_threshold, crude)) =
            self.input.analysis.number(SCREEN.name).zip(crude.as_ref())
        else {
            return true;
        };
        let estimates =
            (0..self.terms[term].width()).map(|at| self.coefficient(&[crude], term, at));
        estimates.flatten().any(|estimate| estimate.ln_p < libm::log(p_threshold))
    }

    /// The tests of a spline cover its products too, without which they would depend on its origin.
    fn test_term(
        &self,
        at: usize,
        columns: &[Vec<TermColumn>],
        is_selected: &[bool],
        full: &FittedModel,
    ) -> [Option<JointTest>; 2] {
        let tested = &self.terms[at];
        if !tested.written.is_product() && !tested.written.is_spline() {
            return [None, None];
        }
        let mut in_model = Vec::new();
        let mut all = Vec::new();
        let mut curved = Vec::new();
        for (other, term) in self.terms.iter().enumerate().filter(|(other, _)| is_selected[*other])
        {
            let factor = (term.factors.iter())
                .position(|factor| factor.variable == tested.variable())
                .filter(|_| tested.written.is_spline());
            for (position, column) in columns[other].iter().enumerate() {
                if other == at || factor.is_some() {
                    all.push(in_model.len());
                }
                if factor.is_some_and(|factor| term.factor_columns(position)[factor] > 0) {
                    curved.push(in_model.len());
                }
                in_model.push(column);
            }
        }
        [all, curved]
            .map(|tested| tested.first().and_then(|_| self.joint_test(&in_model, full, &tested)))
    }

    pub fn term_results(&self, at: usize, fits: &[TermFits]) -> TermResults {
        let crude = Vec::from_iter(fits.iter().filter_map(|fits| fits.crude[at].as_ref()));
        let adjusted = Vec::from_iter(fits.iter().map(|fits| &fits.adjusted));
        let [ln_p, nonlinear_ln_p] =
            [0, 1].map(|test| pooled_test(fits.iter().map(|fits| &fits.tests[at][test])));
        TermResults {
            crude: (!crude.is_empty()).then(|| self.coefficients(&crude, at)),
            adjusted: fits[0].is_selected[at].then(|| self.coefficients(&adjusted, at)),
            ln_p,
            nonlinear_ln_p,
        }
    }

    fn coefficients(&self, fits: &[&MaybeFit], term: usize) -> Vec<MaybeEstimate> {
        (0..self.terms[term].width()).map(|column| self.coefficient(fits, term, column)).collect()
    }
}

/// The coefficients of a spline's basis mean nothing to a reader.
pub fn has_rows(term: &Term) -> bool {
    !term.factors.iter().any(TermVariable::is_spline)
}

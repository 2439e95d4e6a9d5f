//! A model of some rows with the data that it is fitted to: those as they are, or each imputation.

use rayon::prelude::*;

use super::imputation::Imputations;
use super::model::{FittedModel, Model, ModelFamily, ModelRows};
use crate::frame::Variable;
use crate::methods::shared::input::Input;
use crate::methods::shared::terms::{Term, TermColumn, design_matrix};
use crate::results::Scale;
use crate::stats::model::{DesignMatrix, ModelError};

pub type MaybeFit = Result<FittedModel, ModelError>;

#[derive(Clone, Copy)]
pub struct Fitting<'f> {
    pub input: &'f Input<'f>,
    pub terms: &'f [Term<'f>],
    pub rows: &'f ModelRows,
    pub model: &'f dyn Model,
    pub imputations: &'f Imputations,
    pub scale: Scale,
}

/// The model of some rows, unless no model of any kind can be fitted to them.
pub fn model_of<'r>(
    input: &Input,
    family: &dyn ModelFamily,
    rows: &'r ModelRows,
) -> Result<Box<dyn Model + 'r>, &'static str> {
    if rows.design_rows.is_empty() {
        return Err(input.why_empty());
    }
    family.model(input, rows)
}

impl Fitting<'_> {
    /// Does the work on each data set, given its number and the frame's variables as they are there.
    pub fn each<T: Send>(&self, work: impl Fn(usize, &[Variable]) -> T + Sync) -> Vec<T> {
        let count = self.imputations.count.max(1);
        // Few at a time, since each holds all its columns.
        let sets = (0..count).into_par_iter().with_min_len(count / rayon::current_num_threads());
        sets.map(|at| work(at, &self.imputations.completed(self.input.frame, at))).collect()
    }

    /// Those of each term.
    pub fn columns(&self, variables: &[Variable]) -> Vec<Vec<TermColumn>> {
        self.terms.par_iter().map(|term| term.columns(variables, &self.rows.design_rows)).collect()
    }

    pub fn design<'c>(
        &self,
        terms: impl IntoIterator<Item = &'c Vec<TermColumn>>,
    ) -> DesignMatrix<'c> {
        design_matrix(self.rows.design_rows.len(), terms.into_iter().map(Vec::as_slice))
    }

    /// Gives Firth's fit the limits of its columns. Rubin's rules need none.
    pub fn with_firth_limits(&self, fitted: MaybeFit, design: &DesignMatrix) -> MaybeFit {
        let mut fitted = fitted?;
        if fitted.fit.is_firth && self.imputations.count == 0 {
            fitted.profiles = self.model.profiles(design, &fitted.fit);
        }
        Ok(fitted)
    }
}

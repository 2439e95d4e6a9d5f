//! The two groups that are to be balanced, and each row's propensity to be the exposed one.

use super::code_terms::CodeTerms;
use super::score_model::{ScoreModel, Scores};
use super::{EXPOSURE, ON, PROPENSITY};
use crate::base::diagnostic::Diagnostic;
use crate::frame::Values;
use crate::methods::shared::input::Input;
use crate::methods::shared::levels::{level_title, unnameable};
use crate::methods::shared::rows::{AnalysisRows, RowStatus};
use crate::methods::shared::terms::{Predictor, Term, TermColumn, predictors, terms};

pub(super) struct Arms<'a> {
    /// Its cases are the exposed.
    pub rows: AnalysisRows,
    /// For each row in use.
    pub is_exposed: Vec<bool>,
    /// For each row in use, a number that is equal where all of `on:` is.
    pub strata: Vec<u32>,
    /// The key and the title of the unexposed, and of the exposed.
    pub names: [(String, String); 2],
    pub predictors: Vec<Predictor<'a>>,
    pub codes: Option<CodeTerms<'a>>,
    /// Of the score's model, for the rows in use.
    columns: Vec<TermColumn>,
    /// Why that model cannot be fitted.
    term_obstacle: Option<&'static str>,
}

impl<'a> Arms<'a> {
    pub fn new(input: &Input<'a>) -> Result<Self, Diagnostic> {
        let exposure =
            input.frame.variables(EXPOSURE.name).next().expect("the signature asks for it");
        let category = exposure.values.as_category().expect("an arm is no number");
        if category.levels.len() > 2 {
            let error = Diagnostic::error(format!("`{}` has more than two levels", exposure.name));
            return Err(error.at(input.analysis.span_of(EXPOSURE.name)).help(
                "keep two of them with a `require`, and set one against the other with a condition",
            ));
        }
        let is_complete = input.frame.complete_rows();
        let statuses = (0..input.frame.rows()).map(|row| match category.level_of(row) {
            Some(level) if is_complete[row] => {
                RowStatus::Used { is_case: level == 1, is_cut_short: false }
            }
            _ => RowStatus::Incomplete,
        });
        let rows = AnalysisRows::new(statuses.collect());
        let sizes = input.frame.tally(2, |row| category.level_of(row));
        let is_secret = unnameable(&category, &sizes, input.policy);
        let names = [0, 1].map(|arm| match category.levels.get(arm).filter(|_| !is_secret[arm]) {
            Some(level) if matches!(exposure.values, Values::Condition(_)) => {
                (level.name.clone(), format!("{}: {}", exposure.label, level.name))
            }
            Some(level) => (level.name.clone(), level_title(level)),
            None if arm == 0 => ("unexposed".to_owned(), "Unexposed".to_owned()),
            None => ("exposed".to_owned(), "Exposed".to_owned()),
        });
        let terms = terms(input, &rows.used)?;
        let is_exposed = Vec::from_iter(rows.used.iter().filter_map(|row| rows.case_of(*row)));
        let codes = CodeTerms::new(input.frame, &rows.used, rows.size(input.frame).people);
        codes.iter().try_for_each(|codes| codes.check(input, &is_exposed))?;
        Ok(Arms {
            is_exposed,
            codes,
            strata: input
                .identities(ON.name, &rows.used)
                .unwrap_or_else(|| vec![0; rows.used.len()]),
            names,
            columns: (terms.iter())
                .flat_map(|term| term.columns(&input.frame.variables, &rows.used))
                .collect(),
            term_obstacle: terms.iter().find_map(Term::obstacle),
            predictors: predictors(input, PROPENSITY.name, &rows),
            rows,
        })
    }

    pub fn obstacle(&self) -> Option<&'static str> {
        match [false, true].map(|arm| self.is_exposed.contains(&arm)) {
            [true, true] => self.term_obstacle,
            [false, false] => Some("there is no one to analyse"),
            _ => Some("one of the two groups is empty"),
        }
    }

    pub fn has_score(&self) -> bool {
        !self.predictors.is_empty() || self.codes.is_some()
    }

    /// The model of exposure, for all the rows in use.
    pub fn scores(&self, input: &Input) -> Result<Scores, &'static str> {
        self.obstacle().map_or(Ok(()), Err)?;
        self.scores_among(input, &Vec::from_iter(0..self.is_exposed.len()), &[])
    }

    /// The model of exposure among some of the rows in use, on the predictors and `more`.
    pub fn scores_among(
        &self,
        input: &Input,
        among: &[usize],
        more: &[Vec<f64>],
    ) -> Result<Scores, &'static str> {
        let is_exposed = Vec::from_iter(among.iter().map(|at| self.is_exposed[*at]));
        let scores = self.model(among, more).fit(input, is_exposed);
        match scores.ok_or("the model of the propensity score did not converge")? {
            scores if scores.is_perfect() => {
                Err("the groups do not overlap: the propensity score tells them apart perfectly")
            }
            scores => Ok(scores),
        }
    }

    pub fn model<'m>(&'m self, among: &'m [usize], more: &[Vec<f64>]) -> ScoreModel<'m> {
        let of_terms = self.columns.iter().map(|column| {
            let values = column.to_dense(self.is_exposed.len());
            TermColumn::new(among.iter().map(|at| values[*at]))
        });
        let more = more.iter().map(|values| TermColumn::new(values.iter().copied()));
        let columns = of_terms.chain(more).collect();
        ScoreModel { used: &self.rows.used, among, columns, codes: self.codes.as_ref() }
    }
}

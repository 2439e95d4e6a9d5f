//! The two groups that are to be balanced, and each row's propensity to be the exposed one.

use super::{EXPOSURE, ON, PROPENSITY};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::join;
use crate::frame::Values;
use crate::methods::shared::input::Input;
use crate::methods::shared::levels::{level_title, unnameable};
use crate::methods::shared::rows::{AnalysisRows, RowStatus};
use crate::methods::shared::terms::{
    Predictor, Term, TermColumn, design_matrix, predictors, terms,
};
use crate::stats::model::logistic::Logistic;
use crate::stats::model::{self, Glm};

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
    /// Of the score's model, for the rows in use.
    columns: Vec<TermColumn>,
    /// Why that model cannot be fitted.
    term_obstacle: Option<&'static str>,
}

pub(super) struct Scores {
    pub log_odds: Vec<f64>,
    /// For the same rows.
    pub is_exposed: Vec<bool>,
    pub is_firth: bool,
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
        Ok(Arms {
            is_exposed: rows.used.iter().filter_map(|row| rows.case_of(*row)).collect(),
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

    /// The logistic model of exposure among some of the rows in use, on the predictors and `more`.
    pub fn scores(&self, among: &[usize], more: &[Vec<f64>]) -> Result<Scores, &'static str> {
        let of_terms = self.columns.iter().map(|column| {
            let values = column.to_dense(self.is_exposed.len());
            TermColumn::new(among.iter().map(|at| values[*at]))
        });
        let more = more.iter().map(|values| TermColumn::new(values.iter().copied()));
        let columns = Vec::from_iter(of_terms.chain(more));
        let design = design_matrix(among.len(), [&columns[..]]);
        let is_exposed = Vec::from_iter(among.iter().map(|at| self.is_exposed[*at]));
        let fit = model::fit(&Glm::new(Logistic, &is_exposed, None, None), &design)
            .map_err(|_| "the model of the propensity score did not converge")?;
        let log_odds = fit.predict(&design, None);
        let [unexposed, exposed] = [false, true].map(|arm| {
            let rows = log_odds.iter().zip(&is_exposed);
            rows.filter_map(move |(score, is_exposed)| (*is_exposed == arm).then_some(*score))
        });
        // Firth's penalty keeps scores finite, so it is their order that shows a perfect split.
        if unexposed.fold(f64::MIN, f64::max) + 1e-9 < exposed.fold(f64::MAX, f64::min) {
            return Err(
                "the groups do not overlap: the propensity score tells them apart perfectly",
            );
        }
        Ok(Scores { log_odds, is_exposed, is_firth: fit.is_firth })
    }
}

pub(super) fn score_words(input: &Input) -> Option<String> {
    let variables = &input.frame.variables;
    let labels = Vec::from_iter(input.analysis.terms.iter().map(|term| {
        let factors = term.factors.iter().map(|factor| variables[factor.column].label.as_str());
        let label = Vec::from_iter(factors).join(" × ");
        if term.is_spline() {
            format!("a spline of “{label}”")
        } else {
            format!("“{label}”")
        }
    }));
    (!labels.is_empty()).then(|| {
        format!("The propensity score is from a logistic model of {}.", join(labels, "and"))
    })
}

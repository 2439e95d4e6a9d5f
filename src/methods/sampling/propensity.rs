//! The two groups that are to be balanced, and each row's propensity to be the exposed one.

use super::{EXPOSURE, ON, PROPENSITY};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::join;
use crate::frame::Values;
use crate::methods::shared::input::Input;
use crate::methods::shared::levels::{level_title, unnameable};
use crate::methods::shared::rows::{Rows, Status};
use crate::methods::shared::terms::{Predictor, columns, predictors};
use crate::stats::logistic;

pub(super) struct Arms<'a> {
    /// Its cases are the exposed.
    pub rows: Rows,
    /// For each row in use.
    pub is_exposed: Vec<bool>,
    /// For each row in use, a number that is equal where all of `on:` is.
    pub strata: Vec<u32>,
    /// The key and the title of the unexposed, and of the exposed.
    pub names: [(String, String); 2],
    pub predictors: Vec<Predictor<'a>>,
}

pub(super) struct Scores {
    pub log_odds: Vec<f64>,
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
        let status = |row: usize| match category.level_of(row) {
            Some(level) if input.is_complete(row) => {
                Status::Used { is_case: level == 1, is_cut_short: false }
            }
            _ => Status::Incomplete,
        };
        let rows = Rows::new((0..input.frame.rows()).map(status).collect());
        let is_secret = unnameable(
            &category,
            &input.frame.tally(2, |row| category.level_of(row)),
            input.policy,
        );
        let name = |level: usize| match (
            category.levels.get(level).filter(|_| !is_secret[level]),
            &exposure.values,
        ) {
            (Some(level), Values::Condition(_)) => {
                (level.name.clone(), format!("{}: {}", exposure.label, level.name))
            }
            (Some(level), _) => (level.name.clone(), level_title(level)),
            (None, _) => (
                ["unexposed", "exposed"][level].to_owned(),
                ["Unexposed", "Exposed"][level].to_owned(),
            ),
        };
        Ok(Arms {
            is_exposed: rows.used.iter().filter_map(|row| rows.case_of(*row)).collect(),
            strata: input
                .identities(ON.name, &rows.used)
                .unwrap_or_else(|| vec![0; rows.used.len()]),
            names: [0, 1].map(name),
            predictors: predictors(input, &[PROPENSITY.name], &rows)?,
            rows,
        })
    }

    pub fn obstacle(&self) -> Option<&'static str> {
        match [false, true].map(|arm| self.is_exposed.contains(&arm)) {
            [true, true] => None,
            [false, false] => Some("there is no one to analyse"),
            _ => Some("one of the two groups is empty"),
        }
    }

    /// The logistic model of exposure among some of the rows in use, on the predictors and `more`.
    pub fn scores(&self, among: &[usize], more: &[Vec<f64>]) -> Result<Scores, &'static str> {
        let own = columns(&self.predictors)
            .into_iter()
            .map(|column| among.iter().map(|at| column[*at]).collect());
        let own: Vec<Vec<f64>> = own.collect();
        let outcome: Vec<bool> = among.iter().map(|at| self.is_exposed[*at]).collect();
        let rows = logistic::Rows { outcome: &outcome, weights: None, clusters: None };
        let (fit, log_odds) = logistic::fit_with_scores(
            &Vec::from_iter(own.iter().chain(more).map(Vec::as_slice)),
            rows,
        )
        .map_err(|_| "the model of the propensity score did not converge")?;
        let of_arm = |arm: bool| {
            log_odds
                .iter()
                .zip(&outcome)
                .filter(move |(_, own)| **own == arm)
                .map(|(score, _)| *score)
        };
        // Firth's penalty keeps scores finite, so it is their order that shows a perfect split.
        if of_arm(false).fold(f64::MIN, f64::max) + 1e-9 < of_arm(true).fold(f64::MAX, f64::min) {
            return Err(
                "the groups do not overlap: the propensity score tells them apart perfectly",
            );
        }
        Ok(Scores { log_odds, is_firth: fit.is_firth })
    }
}

pub(super) fn score_words(input: &Input) -> Option<String> {
    let labels = input.labels(PROPENSITY.name);
    (!labels.is_empty()).then(|| {
        format!("The propensity score is from a logistic model of {}.", join(labels, "and"))
    })
}

//! The logistic model behind a score: by maximum likelihood, or with `codes_of` a lasso.

use std::borrow::Cow;

use super::code_terms::CodeTerms;
use crate::methods::shared::folds;
use crate::methods::shared::input::Input;
use crate::methods::shared::items::inverse;
use crate::methods::shared::terms::{TermColumn, design_matrix};
use crate::stats::model::logistic::{Logistic, probability};
use crate::stats::model::sparse_lasso::{LassoDesign, LassoFit, cross_validate};
use crate::stats::model::{self, Glm};

pub(super) const FOLDS: usize = 10;

pub(super) struct ScoreModel<'a> {
    /// The frame's rows that are in use, and the positions among those that it is fitted to.
    pub used: &'a [usize],
    pub among: &'a [usize],
    /// Of the variables, for the latter.
    pub columns: Vec<TermColumn>,
    pub codes: Option<&'a CodeTerms<'a>>,
}

pub(super) struct Scores {
    pub log_odds: Vec<f64>,
    /// For the same rows: whether each is exposed, or whatever else the model is of.
    pub outcome: Vec<bool>,
    pub is_firth: bool,
    pub lasso: Option<ChosenCodes>,
}

pub(super) struct ChosenCodes {
    pub penalty: f64,
    /// One for each of [`CodeTerms::distinct`].
    pub slopes: Vec<f64>,
}

impl ScoreModel<'_> {
    /// `None` if it does not converge.
    pub fn fit(&self, input: &Input, outcome: Vec<bool>) -> Option<Scores> {
        let Some(codes) = self.codes else { return maximum_likelihood(&self.columns, outcome) };
        let rows = self.among.len();
        let indicators = self.indicators(codes);
        let free = self.columns.iter().map(|column| column.to_dense(rows).into_owned());
        let design = LassoDesign::new(rows, free, indicators.iter().map(|rows| &**rows).collect());
        let people = Vec::from_iter(self.among.iter().map(|at| input.frame.person[self.used[*at]]));
        let fold_of = folds::assign(&outcome, &people, FOLDS, input.seed);
        let LassoFit { penalty, slopes, log_odds } = cross_validate(&design, &outcome, &fold_of);
        let lasso = Some(ChosenCodes { penalty, slopes });
        let is_finite = log_odds.iter().all(|log_odds| log_odds.is_finite());
        is_finite.then_some(Scores { log_odds, outcome, is_firth: false, lasso })
    }

    /// The log odds to weight by. A lasso shrinks every coefficient, which hardly changes the order of
    /// the scores but leaves weights too even to remove the confounding. So its log odds become one
    /// more column of an ordinary model.
    pub fn recalibrated(mut self, scores: &Scores) -> Option<Vec<f64>> {
        let Some(lasso) = &scores.lasso else { return Some(scores.log_odds.clone()) };
        if lasso.selected() > 0 {
            self.columns.push(TermColumn::new(scores.log_odds.iter().copied()));
        }
        Some(maximum_likelihood(&self.columns, scores.outcome.clone())?.log_odds)
    }

    fn indicators<'c>(&self, codes: &'c CodeTerms) -> Vec<Cow<'c, [u32]>> {
        let places = inverse(self.among, self.used.len());
        Vec::from_iter(codes.distinct.iter().map(|term| {
            match self.among.len() == self.used.len() {
                true => Cow::Borrowed(&term.rows[..]),
                false => term.rows.iter().filter_map(|at| places[*at as usize]).collect(),
            }
        }))
    }
}

fn maximum_likelihood(columns: &[TermColumn], outcome: Vec<bool>) -> Option<Scores> {
    let design = design_matrix(outcome.len(), [columns]);
    let fit = model::fit(&Glm::new(Logistic, &outcome, None, None), &design).ok()?;
    Some(Scores {
        log_odds: fit.predict(&design, None),
        outcome,
        is_firth: fit.is_firth,
        lasso: None,
    })
}

impl Scores {
    pub fn probability(&self, at: usize) -> f64 {
        probability(self.log_odds[at])
    }

    /// Firth's penalty keeps scores finite, so it is their order that shows a perfect split.
    pub fn is_perfect(&self) -> bool {
        let [without, with] = [false, true].map(|side| {
            let rows = self.log_odds.iter().zip(&self.outcome);
            rows.filter_map(move |(score, outcome)| (*outcome == side).then_some(*score))
        });
        without.fold(f64::MIN, f64::max) + 1e-9 < with.fold(f64::MAX, f64::min)
    }
}

impl ChosenCodes {
    pub fn selected(&self) -> usize {
        self.slopes.iter().filter(|slope| **slope != 0.0).count()
    }
}

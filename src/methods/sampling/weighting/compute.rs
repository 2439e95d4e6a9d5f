//! Each row's weight, and the balance that the weights give.

use std::collections::BTreeSet;

use super::distribution::WeightDistribution;
use super::settings::{RETAINED, SCORE_RANGE, TRUNCATE};
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::frame::{Sample, Sampled};
use crate::methods::sampling::ON;
use crate::methods::sampling::balance::compute::{BalancedSample, SmdDenominator, assess};
use crate::methods::sampling::propensity::Arms;
use crate::methods::sampling::score_model::Scores;
use crate::methods::shared::input::Input;
use crate::plan::OptionValue;
use crate::stats::model::logistic::probability;
use crate::stats::summary::quantile;

/// Each is a term of the model.
const MOST_STRATA: usize = 300;

pub(super) struct WeightedSample {
    pub balance: BalancedSample,
    /// Those who are retained but whose score is outside `score_range:`, and all who are not retained.
    pub dropped: [Members; 2],
    pub distribution: Option<WeightDistribution>,
}

/// The rows that have a score.
struct ScoredRows<'a> {
    input: &'a Input<'a>,
    arms: &'a Arms<'a>,
    /// Positions among the rows in use.
    among: Vec<usize>,
    /// For those, a column for each combination of `on:` but the first.
    indicators: Vec<Vec<f64>>,
}

/// One of [`ScoredRows`].
struct WeightedRow {
    at: usize,
    score: f64,
    weight: f64,
    /// A position in [`WeightedSample::dropped`].
    dropped_as: Option<usize>,
}

pub(super) fn compute(input: &Input) -> Result<WeightedSample, Diagnostic> {
    let arms = Arms::new(input)?;
    let used = &arms.rows.used;
    let scored = ScoredRows::new(input, &arms)?;
    let scores = scored.scores();
    let rows = scores.as_ref().map_err(|obstacle| *obstacle).and_then(|it| scored.weigh(it));
    let mut weights = vec![0.0; used.len()];
    let mut dropped_as = vec![None; input.frame.rows()];
    let mut entries = Vec::new();
    for row @ &WeightedRow { at, weight, score, .. } in rows.iter().flatten() {
        dropped_as[used[at]] = row.dropped_as;
        if row.dropped_as.is_none() {
            weights[at] = weight;
            entries.push(Sampled {
                weight,
                score: Some(score),
                ..Sampled::of(input.frame, used[at])
            });
        }
    }
    let denominator = match input.analysis.choice("weights") {
        Some("exposed") => SmdDenominator::OfExposed,
        _ => SmdDenominator::Pooled,
    };
    let sample = Sample::new(input.frame, entries, rows.err());
    let dropped = input.frame.tally(2, |row| dropped_as[row]);
    Ok(WeightedSample {
        balance: assess(input, &arms, sample, &weights, denominator, scores.as_ref().ok()),
        dropped: [dropped[0].clone(), dropped[1].clone()],
        distribution: WeightDistribution::new(input, &arms, &weights),
    })
}

impl<'a> ScoredRows<'a> {
    fn new(input: &'a Input<'a>, arms: &'a Arms<'a>) -> Result<Self, Diagnostic> {
        let all = 0..arms.is_exposed.len();
        let [of_unexposed, of_exposed] = [false, true].map(|arm| {
            let rows = all.clone().filter(|at| arms.is_exposed[*at] == arm);
            BTreeSet::from_iter(rows.map(|at| arms.strata[at]))
        });
        let shared = &of_unexposed & &of_exposed;
        if shared.len() > MOST_STRATA {
            let help = "move some of these variables to `propensity:`";
            return Err(input.past_limit(ON.name, "combinations", MOST_STRATA, help));
        }
        let among = Vec::from_iter(all.filter(|at| shared.contains(&arms.strata[*at])));
        let indicators = (shared.iter().skip(1)).map(|stratum| {
            among.iter().map(|at| f64::from(arms.strata[*at] == *stratum)).collect()
        });
        Ok(ScoredRows { input, arms, indicators: indicators.collect(), among })
    }

    fn scores(&self) -> Result<Scores, &'static str> {
        match self.arms.obstacle() {
            Some(obstacle) => Err(obstacle),
            None if self.among.is_empty() => {
                Err("the groups do not overlap: they share no value of the exact variables")
            }
            None => self.arms.scores_among(self.input, &self.among, &self.indicators),
        }
    }

    fn weigh(&self, scores: &Scores) -> Result<Vec<WeightedRow>, &'static str> {
        let analysis = self.input.analysis;
        let log_odds = self.arms.model(&self.among, &self.indicators).recalibrated(scores);
        let log_odds = log_odds.ok_or("the model of the propensity score did not converge")?;
        let kind = analysis.choice("weights").unwrap_or_default();
        let exposed_share = share(scores.outcome.iter().copied());
        let range = match analysis.options.get(SCORE_RANGE.name) {
            Some(OptionValue::Numbers(ends)) => ends[0]..=ends[1],
            _ => 0.0..=1.0,
        };
        let mut rows = Vec::from_iter(self.among.iter().zip(log_odds).map(|(&at, log_odds)| {
            let score = probability(log_odds);
            let weight = weight(kind, self.arms.is_exposed[at], log_odds, exposed_share);
            WeightedRow { at, score, weight, dropped_as: (!range.contains(&score)).then_some(0) }
        }));
        self.has_both_groups(&rows, "one of the groups has no score in the range")?;
        self.weigh_retained(&mut rows, kind == "stabilised")?;
        self.has_both_groups(&rows, "no one of one of the groups is retained")?;
        if let Some(level) = analysis.number(TRUNCATE.name) {
            truncate(&mut rows, level);
        }
        Ok(rows)
    }

    fn has_both_groups(
        &self,
        rows: &[WeightedRow],
        obstacle: &'static str,
    ) -> Result<(), &'static str> {
        let kept = rows.iter().filter(|row| row.dropped_as.is_none());
        let groups = BTreeSet::from_iter(kept.map(|row| self.arms.is_exposed[row.at]));
        if groups.len() == 2 { Ok(()) } else { Err(obstacle) }
    }

    /// Divides by P(retained | exposure, terms) and, to stabilise, multiplies by P(retained | exposure).
    fn weigh_retained(
        &self,
        rows: &mut [WeightedRow],
        is_stabilised: bool,
    ) -> Result<(), &'static str> {
        let Some(variable) = self.input.frame.variables(RETAINED.name).next() else {
            return Ok(());
        };
        let condition = variable.values.as_category().expect("it is a condition");
        let Arms { rows: all, is_exposed, .. } = self.arms;
        let is_retained =
            Vec::from_iter(rows.iter().map(|row| condition.level_of(all.used[row.at]) == Some(1)));
        if !is_retained.contains(&false) {
            return Ok(());
        }
        let log_odds = self.log_odds_of_retention(&is_retained)?;
        let shares = [false, true].map(|arm| {
            let of_arm =
                self.among.iter().zip(&is_retained).filter(|(at, _)| is_exposed[**at] == arm);
            if is_stabilised { share(of_arm.map(|(_, is_retained)| *is_retained)) } else { 1.0 }
        });
        for ((row, is_retained), log_odds) in rows.iter_mut().zip(is_retained).zip(log_odds) {
            row.weight *= shares[usize::from(is_exposed[row.at])] / probability(log_odds);
            row.dropped_as = (!is_retained).then_some(1).or(row.dropped_as);
        }
        Ok(())
    }

    fn log_odds_of_retention(&self, is_retained: &[bool]) -> Result<Vec<f64>, &'static str> {
        const UNFITTED: &str = "the model of being retained did not converge";
        if !is_retained.contains(&true) {
            return Err("no one is retained");
        }
        let mut more = self.indicators.clone();
        more.push(self.among.iter().map(|at| f64::from(self.arms.is_exposed[*at])).collect());
        let model = self.arms.model(&self.among, &more);
        let scores = model.fit(self.input, is_retained.to_vec()).ok_or(UNFITTED)?;
        if scores.is_perfect() {
            return Err(
                "the terms tell perfectly who is retained, so that no one can stand for the lost",
            );
        }
        model.recalibrated(&scores).ok_or(UNFITTED)
    }
}

fn share(truths: impl Iterator<Item = bool> + Clone) -> f64 {
    truths.clone().filter(|truth| *truth).count() as f64 / truths.count() as f64
}

/// At a quantile of the weights of both groups together.
fn truncate(rows: &mut [WeightedRow], level: f64) {
    let kept = rows.iter().filter(|row| row.dropped_as.is_none());
    let mut sorted = Vec::from_iter(kept.map(|row| row.weight));
    sorted.sort_unstable_by(f64::total_cmp);
    let cap = quantile(&sorted, level).unwrap_or(f64::INFINITY);
    rows.iter_mut().for_each(|row| row.weight = row.weight.min(cap));
}

/// With p the probability of the row's group, the inverse-probability weight is 1 / p, which is 1
/// plus the odds of the other group. The overlap weight is 1 − p.
fn weight(kind: &str, is_exposed: bool, log_odds: f64, exposed_share: f64) -> f64 {
    let odds = libm::exp(if is_exposed { -log_odds } else { log_odds });
    match kind {
        "overlap" => odds / (1.0 + odds),
        "exposed" if is_exposed => 1.0,
        "exposed" => odds,
        "stabilised" => (1.0 + odds) * if is_exposed { exposed_share } else { 1.0 - exposed_share },
        _ => 1.0 + odds,
    }
}

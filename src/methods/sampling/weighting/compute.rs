//! Each row's weight, and the balance that the weights give.

use std::collections::BTreeSet;

use crate::base::diagnostic::Diagnostic;
use crate::frame::{Sample, Sampled};
use crate::methods::sampling::ON;
use crate::methods::sampling::balance::compute::{BalancedSample, SmdDenominator, assess};
use crate::methods::sampling::propensity::Arms;
use crate::methods::shared::input::Input;

/// Each is a term of the model.
const MOST_STRATA: usize = 300;

pub(super) fn compute<'a>(input: &Input<'a>) -> Result<BalancedSample<'a>, Diagnostic> {
    let arms = Arms::new(input)?;
    let used = &arms.rows.used;
    let [of_unexposed, of_exposed] = [false, true].map(|arm| {
        let rows = (0..used.len()).filter(|at| arms.is_exposed[*at] == arm);
        BTreeSet::from_iter(rows.map(|at| arms.strata[at]))
    });
    let shared = &of_unexposed & &of_exposed;
    if shared.len() > MOST_STRATA {
        let help = "move some of these variables to `propensity:`";
        return Err(input.past_limit(ON.name, "combinations", MOST_STRATA, help));
    }
    let among = Vec::from_iter((0..used.len()).filter(|at| shared.contains(&arms.strata[*at])));
    let indicators = shared
        .iter()
        .skip(1)
        .map(|stratum| among.iter().map(|at| f64::from(arms.strata[*at] == *stratum)).collect());
    let scores = match arms.obstacle() {
        Some(obstacle) => Err(obstacle),
        None if among.is_empty() => {
            Err("the groups do not overlap: they share no value of the exact variables")
        }
        None => arms.scores(&among, &Vec::from_iter(indicators)),
    };

    let kind = input.analysis.choice("weights").unwrap_or_default();
    let exposed_share =
        among.iter().filter(|at| arms.is_exposed[**at]).count() as f64 / among.len() as f64;
    let mut weights = vec![0.0; used.len()];
    let mut entries = Vec::new();
    for (at, log_odds) in among.iter().zip(scores.iter().flat_map(|scores| &scores.log_odds)) {
        weights[*at] = weight(kind, arms.is_exposed[*at], *log_odds, exposed_share);
        entries.push(Sampled { weight: weights[*at], ..Sampled::of(input.frame, used[*at]) });
    }
    let denominator =
        if kind == "exposed" { SmdDenominator::OfExposed } else { SmdDenominator::Pooled };
    let sample = Sample::new(input.frame, entries, scores.as_ref().err().copied());
    Ok(assess(input, &arms, sample, &weights, denominator, scores.as_ref().ok()))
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

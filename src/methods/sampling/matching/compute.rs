//! The matched sets, and the balance that they give.

use crate::base::diagnostic::Diagnostic;
use crate::base::random::mix;
use crate::frame::{Sample, Sampled};
use crate::methods::sampling::balance::compute::{BalancedSample, SmdDenominator, assess};
use crate::methods::sampling::propensity::Arms;
use crate::methods::sampling::score_model::Scores;
use crate::methods::sampling::sets;
use crate::methods::shared::input::Input;
use crate::stats::calipers::Caliper;
use crate::stats::matching::{MatchCandidate, nearest};
use crate::stats::summary::variance;

pub(super) fn compute(input: &Input) -> Result<BalancedSample, Diagnostic> {
    let arms = Arms::new(input)?;
    let used = &arms.rows.used;
    let scores = match arms.obstacle() {
        // With equal scores, matching is at random within each stratum.
        None if !arms.has_score() => Ok(None),
        _ => arms.scores(input).map(Some),
    };
    let sets =
        scores.as_ref().map_or(Vec::new(), |scores| matched_sets(input, &arms, scores.as_ref()));
    let obstacle = match scores {
        Err(obstacle) => Some(obstacle),
        _ if !sets.is_empty() => None,
        _ if sets::drops_short(input) => {
            Some("no exposed person has as many controls as `ratio:` asks for")
        }
        _ => Some("the groups do not overlap: no exposed person has a match"),
    };
    let scores = scores.ok().flatten();
    let mut weights = vec![0.0; used.len()];
    let mut entries = Vec::new();
    for (at, set, weight) in sets::weighted_members(&sets) {
        weights[at] = weight;
        entries.push(Sampled {
            set: Some(set as u32),
            weight,
            score: scores.as_ref().map(|scores| scores.probability(at)),
            ..Sampled::of(input.frame, used[at])
        });
    }
    let sample = Sample::new(input.frame, entries, obstacle);
    Ok(assess(input, &arms, sample, &weights, SmdDenominator::OfExposed, scores.as_ref()))
}

fn matched_sets(input: &Input, arms: &Arms, scores: Option<&Scores>) -> Vec<Vec<usize>> {
    let log_odds = scores.map_or(vec![0.0; arms.is_exposed.len()], |it| it.log_odds.clone());
    let mut calipers = sets::calipers(input, &arms.rows.used);
    // Without a propensity score, nearness is in the first variable that has a caliper.
    let first = (scores.is_none() && !calipers.is_empty()).then(|| calipers.remove(0));
    let values = first.as_ref().map_or(&log_odds, |first| &first.values);
    let candidates = arms.rows.used.iter().enumerate().map(|(at, row)| MatchCandidate {
        stratum: arms.strata[at],
        person: input.frame.person[*row],
        is_exposed: arms.is_exposed[at],
        score: values[at],
        tie_breaker: mix(input.seed ^ mix(at as u64)),
    });
    let sd = variance(&log_odds).unwrap_or(0.0).sqrt();
    let caliper = input.analysis.number("caliper").filter(|caliper| caliper.is_finite());
    let width = caliper.map_or(f64::INFINITY, |caliper| caliper * sd);
    let width = first.as_ref().map_or(width, Caliper::limit);
    let ratio = input.analysis.count("ratio") as usize;
    sets::kept(input, nearest(&Vec::from_iter(candidates), ratio, width, &calipers))
}

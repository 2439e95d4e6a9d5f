//! Three numbers that sum up how alike the groups are.

use crate::frame::SampleStatistic;
use crate::stats::model::logistic::probability;
use crate::stats::ranks::area_under_curve;

/// Walker et al. (2013).
const EQUIPOISE: std::ops::RangeInclusive<f64> = 0.3..=0.7;
/// With masking, a share is rounded to a step of about so many people.
const PEOPLE_A_STEP: u64 = 10;

/// What each propensity score would be if the two groups were of one size.
pub fn preference_scores(log_odds: &[f64], is_exposed: &[bool]) -> Vec<f64> {
    let exposed = is_exposed.iter().filter(|is_exposed| **is_exposed).count();
    let overall = libm::log(exposed as f64 / (is_exposed.len() - exposed) as f64);
    log_odds.iter().map(|log_odds| probability(log_odds - overall)).collect()
}

/// `people` are those of the smaller group.
pub fn auc(log_odds: &[f64], is_exposed: &[bool], people: u64) -> Option<SampleStatistic> {
    let scored = log_odds.iter().copied().zip(is_exposed.iter().copied());
    let (value, variance) = area_under_curve(scored.collect())?;
    Some(SampleStatistic { value, se: variance.sqrt(), people })
}

/// `people` are those of both groups.
pub fn equipoise(preferences: &[f64], people: u64) -> SampleStatistic {
    let within = preferences.iter().filter(|score| EQUIPOISE.contains(score)).count();
    let value = within as f64 / preferences.len() as f64;
    let rarer = ((value.min(1.0 - value) * people as f64) as u64).max(PEOPLE_A_STEP);
    let se = (rarer as f64).sqrt() / people as f64;
    SampleStatistic { value, se, people: rarer / PEOPLE_A_STEP }
}

/// Of some standardised differences, each with the people on the rarer side of its term, who
/// decide how far one person moves it. `people` are those of the smaller group.
pub fn greatest_smd(
    smds: impl Iterator<Item = (f64, u64)>,
    people: u64,
) -> Option<SampleStatistic> {
    let (smd, rarer) = smds.max_by(|one, other| one.0.abs().total_cmp(&other.0.abs()))?;
    Some(absolute_smd(smd, rarer, people))
}

pub fn absolute_smd(smd: f64, rarer: u64, people: u64) -> SampleStatistic {
    let se = 1.0 / (people as f64).sqrt();
    SampleStatistic { value: smd.abs(), se, people: (rarer.min(people) / 4).max(1) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    /// By hand: a quarter are exposed, so each odds is multiplied by 3.
    #[test]
    fn preference_scores_allow_for_the_sizes_of_the_groups() {
        let log_odds = [1.0 / 3.0, 1.0, 0.1, 0.5].map(libm::log);
        let scores = preference_scores(&log_odds, &[false, true, false, false]);
        for (score, expected) in scores.iter().zip([0.5, 0.75, 0.3 / 1.3, 0.6]) {
            assert_close(*score, expected, 1e-12);
        }
        assert_eq!(equipoise(&scores, 4).value, 0.5);
    }
}

//! Finds runs of quarters with far fewer records than those just before them predict.
//!
//! Each run is scored by the Poisson deviance of its count against the expected one, as in a scan
//! statistic, and the run with the greatest deviance is a gap if that is great enough.

use std::ops::Range;

/// χ² with 1 degree of freedom has p = 4e-8 here, which allows for the number of runs tried.
const LEAST_DEVIANCE: f64 = 30.0;
/// What the first cycle of a nearly empty gap needs by itself, if records were at their usual rate.
const LEAST_FIRST_DEVIANCE: f64 = 15.0;
/// The greatest ratios of the count to the expected one.
const NEARLY_EMPTY: f64 = 0.2;
const FALLEN: f64 = 2.0 / 3.0;
/// A fall counts only after three years whose rates lie within this ratio, with so many people a quarter.
const STEADY: f64 = 1.2;
const FEWEST_FOR_A_FALL: u64 = 50;
const CYCLES_REMEMBERED: usize = 10;
const MOST_GAPS: usize = 5;

#[derive(Clone, Copy, Default)]
pub(super) struct Quarter {
    /// Records, scaled to the people who have them, since one person's are not independent.
    pub count: f64,
    pub people: u64,
    /// What the count should be proportional to, such as the person-months under observation.
    pub exposure: f64,
}

#[derive(Clone, Copy)]
pub(super) struct GapRule {
    /// The quarters after which the rate repeats: 4 to allow for seasons, or 1.
    pub cycle: usize,
    /// Some quarter of the cycle before a gap must have so many people.
    pub enough_people: u64,
    pub finds_falls: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct RecordGap {
    pub quarters: Range<usize>,
    /// The cycle that it was judged by, just before or just after it.
    pub reference: Range<usize>,
    /// If not, the rate only fell.
    pub is_nearly_empty: bool,
    /// Whether it reaches the end of the exposure or, if found backwards, its start.
    pub is_at_edge: bool,
}

impl RecordGap {
    pub fn is_backward(&self) -> bool {
        self.reference.start > self.quarters.start
    }
}

pub(super) fn rate(quarters: &[Quarter]) -> f64 {
    let count: f64 = quarters.iter().map(|quarter| quarter.count).sum();
    count / quarters.iter().map(|quarter| quarter.exposure).sum::<f64>()
}

/// 2 (y ln(y / μ) − (y − μ)), of a count y that is below its expectation μ.
pub(super) fn deviance(count: f64, expected: f64) -> f64 {
    let log_term = if count > 0.0 { count * libm::log(count / expected) } else { 0.0 };
    2.0 * (log_term + expected - count)
}

/// Those that the quarters before them show, and then those that only the quarters after them do.
pub(super) fn find(mut quarters: Vec<Quarter>, rule: GapRule) -> Vec<RecordGap> {
    let mut gaps = take_all(&mut quarters, rule);
    quarters.reverse();
    let mirrored = |range: Range<usize>| quarters.len() - range.end..quarters.len() - range.start;
    let backward = take_all(&mut quarters.clone(), GapRule { finds_falls: false, ..rule });
    gaps.extend(backward.into_iter().map(|gap| RecordGap {
        quarters: mirrored(gap.quarters),
        reference: mirrored(gap.reference),
        ..gap
    }));
    gaps.sort_by_key(|gap| gap.quarters.start);
    gaps
}

fn take_all(quarters: &mut [Quarter], rule: GapRule) -> Vec<RecordGap> {
    let mut gaps = Vec::new();
    let end =
        quarters.iter().rposition(|quarter| quarter.exposure > 0.0).map_or(0, |last| last + 1);
    while gaps.len() < MOST_GAPS {
        let runs = (rule.cycle..end).filter_map(|start| best_from(&quarters[..end], start, rule));
        let Some((_, gap)) = runs.max_by(|one, other| one.0.total_cmp(&other.0)) else { break };
        quarters[gap.reference.end..gap.quarters.end].fill(Quarter::default());
        gaps.push(gap);
    }
    gaps
}

/// The cycle that ends `back` cycles before the end, if people were exposed in all of it.
fn cycle_before(before: &[Quarter], back: usize, cycle: usize) -> Option<&[Quarter]> {
    let quarters = before.rchunks_exact(cycle).nth(back)?;
    quarters.iter().all(|quarter| quarter.exposure > 0.0).then_some(quarters)
}

/// The rate to expect in each quarter of a cycle: the lower of those in the last two, with any
/// decline between them continued. `None` where records were few, or dwindling already.
fn expected_rates(before: &[Quarter], rule: GapRule) -> Option<Vec<f64>> {
    let near = cycle_before(before, 0, rule.cycle)?;
    near.iter().find(|quarter| quarter.people >= rule.enough_people)?;
    let rates = near.chunks(1).map(rate);
    match cycle_before(before, 1, rule.cycle) {
        Some(far) => {
            let trend = (rate(near) / rate(far)).min(1.0);
            let lower = rates.zip(far.chunks(1).map(rate)).map(|(near, far)| near.min(far));
            (trend >= 0.5).then(|| lower.map(|rate| trend * rate).collect())
        }
        // One uneven year may be a cohort's baseline, of which no more is to come.
        None => rates.clone().all(|each| each >= rate(near) / 2.0).then(|| rates.collect()),
    }
}

/// The median of the last cycles that had records, so that the end of a surge is no gap.
fn usual_rate(before: &[Quarter], rule: GapRule) -> f64 {
    let cycles = before.rchunks_exact(rule.cycle).take(CYCLES_REMEMBERED).filter(|cycle| {
        cycle.iter().map(|quarter| quarter.people).sum::<u64>() >= rule.enough_people
    });
    let mut rates = Vec::from_iter(cycles.map(rate));
    rates.sort_by(f64::total_cmp);
    rates[(rates.len() - 1) / 2]
}

fn is_steady(before: &[Quarter], cycle: usize) -> bool {
    let cycles: Option<Vec<_>> = (0..3).map(|back| cycle_before(before, back, cycle)).collect();
    cycles.is_some_and(|cycles| {
        let rates = cycles.iter().copied().map(rate);
        cycles.iter().copied().flatten().all(|quarter| quarter.people >= FEWEST_FOR_A_FALL)
            && rates.clone().all(|one| rates.clone().all(|other| one <= STEADY * other))
    })
}

/// Of the gaps that begin at `start`, the one with the greatest deviance.
fn best_from(quarters: &[Quarter], start: usize, rule: GapRule) -> Option<(f64, RecordGap)> {
    let (before, after) = quarters.split_at(start);
    let rates = expected_rates(before, rule)?;
    let near = &before[start - rule.cycle..];
    // More exposure need not bring more records, as where observation ends at the last visit.
    let expected_in =
        |at: usize| rates[at % rule.cycle] * after[at].exposure.min(near[at % rule.cycle].exposure);
    if after[0].count >= FALLEN * expected_in(0) {
        return None;
    }
    let may_fall = rule.finds_falls && is_steady(before, rule.cycle);
    let usual = usual_rate(before, rule);
    let was_dwindling = rate(near) < FALLEN * usual;
    let least_first = if was_dwindling { LEAST_DEVIANCE } else { LEAST_FIRST_DEVIANCE };
    let [mut count, mut expected, mut exposure] = [0.0; 3];
    // A gap is sudden, so its first cycle must be low beyond chance by itself.
    let mut first_ratio = 0.0;
    let mut first_deviance = 0.0;
    let mut best: Option<(f64, usize, bool)> = None;
    for (at, quarter) in after.iter().enumerate() {
        count += quarter.count;
        expected += expected_in(at);
        exposure += quarter.exposure;
        if at < rule.cycle {
            first_ratio = count / expected;
            first_deviance = deviance(count, expected);
        } else if first_deviance < least_first {
            break;
        }
        let ratio = first_ratio.max(count / expected).max(count / exposure / usual);
        let is_nearly_empty = ratio <= NEARLY_EMPTY;
        let has_fallen =
            ratio <= FALLEN && at + 1 >= rule.cycle && first_deviance >= LEAST_DEVIANCE;
        if is_nearly_empty || may_fall && has_fallen {
            let score = deviance(count, expected);
            if score > best.map_or(LEAST_DEVIANCE, |(score, ..)| score) {
                best = Some((score, at + 1, is_nearly_empty));
            }
        }
    }
    let (score, length, is_nearly_empty) = best?;
    // A trickle of records after a gap is no return.
    let rest = &after[length..];
    let expected_of_rest: f64 = (length..after.len()).map(expected_in).sum();
    let count_of_rest: f64 = rest.iter().map(|quarter| quarter.count).sum();
    let is_at_edge = rest.iter().all(|quarter| quarter.people < rule.enough_people)
        && (expected_of_rest < LEAST_DEVIANCE / 10.0 || count_of_rest <= expected_of_rest / 2.0);
    let end = if is_at_edge { quarters.len() } else { start + length };
    let reference = start - rule.cycle..start;
    // A quarter that is only somewhat low may have raised the score by chance, so it is not named.
    let is_early = is_nearly_empty && length > 1 && after[0].count > NEARLY_EMPTY * expected_in(0);
    let start = start + usize::from(is_early);
    Some((score, RecordGap { quarters: start..end, reference, is_nearly_empty, is_at_edge }))
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::base::random::mix;

    const RULE: GapRule = GapRule { cycle: 4, enough_people: 10, finds_falls: true };

    fn gaps_in(counts: impl IntoIterator<Item = u64>) -> Vec<RecordGap> {
        let quarter = |people: u64| Quarter { count: people as f64, people, exposure: 1.0 };
        find(counts.into_iter().map(quarter).collect(), RULE)
    }

    /// By counting the arrivals of a Poisson process.
    pub fn poisson(mean: f64, seed: u64) -> u64 {
        let waits = (0..).map(|at| -libm::log(mix(mix(seed) ^ at) as f64 / u64::MAX as f64));
        let times = waits.scan(0.0, |time, wait| {
            *time += wait;
            Some(*time)
        });
        times.take_while(|time| *time < mean).count() as u64
    }

    #[test]
    fn the_deviance_is_that_of_a_poisson_count() {
        // By hand: 2 (5 ln(5 / 20) + 20 − 5) = 30 − 10 ln 4.
        assert!((deviance(5.0, 20.0) - 16.137_056_388_8).abs() < 1e-9);
        assert_eq!(deviance(0.0, 15.0), 30.0);
    }

    #[test]
    fn gaps_are_found_at_either_end_and_between() {
        let lost = |lost: Range<u64>, left: u64| {
            let gaps = gaps_in((0..40).map(|at| if lost.contains(&at) { left } else { 100 }));
            Vec::from_iter(
                gaps.into_iter().map(|gap| (gap.quarters, gap.is_at_edge, gap.is_nearly_empty)),
            )
        };
        assert_eq!(lost(20..24, 0), [(20..24, false, true)]);
        assert_eq!(lost(21..22, 15), [(21..22, false, true)]);
        assert_eq!(lost(2..4, 0), [(2..4, false, true)]);
        assert_eq!(lost(32..40, 0), [(32..40, true, true)]);
        assert_eq!(lost(0..8, 1), [(0..8, true, true)]);
        assert_eq!(lost(32..40, 55), [(32..40, true, false)]);
        assert_eq!(lost(0..8, 55), []);
        assert_eq!(lost(32..40, 80), []);
        // A surge with more usual years on either side.
        assert_eq!(lost(16..24, 1400), []);
    }

    #[test]
    fn a_gap_is_judged_whole() {
        // The deviance is 2 (4 ln(4 / 24) + 20) = 25.7 for each year.
        let gaps_after = |lost: usize| gaps_in([[12, 4, 4, 4].repeat(3), vec![1; lost]].concat());
        assert_eq!(gaps_after(4), []);
        assert_eq!(Vec::from_iter(gaps_after(8).iter().map(|gap| gap.quarters.end)), [20]);
    }

    #[test]
    fn a_trickle_after_a_gap_leaves_it_at_the_edge() {
        let gaps = gaps_in([[20; 12], [0; 12], [8; 12], [8; 12], [8; 12]].concat());
        assert_eq!(Vec::from_iter(gaps.iter().map(|gap| gap.quarters.end)), [60]);
    }

    #[test]
    fn chance_seasons_and_trends_are_no_gaps() {
        let shapes: [fn(f64) -> f64; 5] = [
            |_| 1.0,
            |at| [2.5, 0.4, 0.1, 1.0][at as usize % 4],
            |at| [0.0, 0.0, 4.0, 0.0][at as usize % 4],
            |at| 3.0 * libm::exp(-at / 16.0),
            |at| 3.0 * libm::exp(-(at - 30.0) * (at - 30.0) / 200.0),
        ];
        for seed in 0..1500 {
            let mean = [0.5, 3.0, 8.0, 20.0, 60.0, 150.0][seed as usize % 6];
            let shape = shapes[seed as usize / 6 % 5];
            let counts = (0..60).map(|at| poisson(mean * shape(at as f64), 100 * seed + at));
            assert_eq!(gaps_in(counts), [], "seed {seed}");
        }
    }

    #[test]
    fn a_lost_year_shows_with_fifty_people_a_year() {
        for seed in 0..200 {
            let counts = (0..40)
                .map(|at| if (20..24).contains(&at) { 0 } else { poisson(12.5, 100 * seed + at) });
            assert!(!gaps_in(counts).is_empty(), "seed {seed}");
        }
    }
}

//! Gaps in all of a system's records, which the study's own codes may be too rare to show.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::coverage::{self, Calendar};
use super::empty_years::{self, Rule, Year};
use super::gaps::{self, Gap, Quarter};
use super::second_look::Doubt;
use super::{Facts, Suspicion, systems};
use crate::data::Outcome;
use crate::data::overview::activity::{Activity, OtherRows, Series, SeriesKey};

/// So many rows are read again in a fraction of a second.
const SMALL_DATA: u64 = 500_000;
/// Allows for the number of years and systems that are tried.
const GREATEST_P: f64 = 1e-5;
/// Enough to read large data again.
const HINT: Rule = Rule { enough_people: 3, least_in_a_year: 1, greatest_p: 0.05 };

/// The systems whose other codes are worth reading. All are, if any is, since one may follow another.
pub(super) fn systems_to_read(facts: &Facts) -> BTreeSet<String> {
    let calendar = Calendar::of(facts);
    let rows = (facts.inventory.ledger.iter())
        .map(|account| account.of(Outcome::Used).rows + account.of(Outcome::NotNeeded).rows);
    let is_small = rows.sum::<u64>() <= SMALL_DATA;
    let is_worth = |(key, series): (&SeriesKey, &Series)| {
        let quarters = calendar.quarters(&series.quarters, facts.policy);
        if is_small {
            let is_thin = |quarter: &Quarter| {
                quarter.exposure > 0.0 && quarter.people < facts.enough_people()
            };
            let has_no_calendar = quarters.iter().all(|quarter| quarter.exposure == 0.0);
            let has_days = series.total().rows > series.undated().rows;
            return has_days && (has_no_calendar || quarters.iter().any(is_thin));
        }
        let gaps = empty_years::find(&years(key, series, &quarters, facts, None), HINT);
        gaps.iter().any(|gap| calendar.is_unexplained(key, gap, &quarters, facts))
    };
    let mut systems = systems::used_systems(facts);
    let is_any_worth = facts.activity.series.iter().any(is_worth);
    systems.retain(|system| is_any_worth && !facts.schema.is_of_notes(system));
    systems
}

/// Adds the gaps that all codes together show. They replace any that they overlap, whose ends fewer
/// records had to tell.
pub(super) fn add_gaps(suspicions: &mut Vec<Suspicion>, facts: &Facts, others: Option<&OtherRows>) {
    let activity = &Activity { series: pooled(facts, others), ..facts.activity.clone() };
    let all = &Facts { activity, ..*facts };
    let calendar = Calendar::of(all);
    let rule = Rule {
        enough_people: facts.enough_people(),
        least_in_a_year: facts.policy.at_least(coverage::FEWEST_AT_AN_END),
        greatest_p: GREATEST_P,
    };
    for (key, used) in &facts.activity.series {
        let series = &activity.series[key];
        let quarters = calendar.quarters(&series.quarters, facts.policy);
        let mut gaps = gaps::find(quarters.clone(), calendar.rule(facts));
        gaps.retain(|gap| gap.is_nearly_empty);
        for gap in empty_years::find(&years(key, series, &quarters, facts, others), rule) {
            let exposed =
                quarters[gap.quarters.clone()].iter().filter(|quarter| quarter.exposure > 0.0);
            if exposed.count() >= 4 && !gaps.iter().any(|found| overlap(found, &gap)) {
                gaps.push(gap);
            }
        }
        gaps.sort_by_key(|gap| gap.quarters.start);
        let used = coverage::scaled(&used.quarters, &calendar.exposure, facts.policy);
        for gap in gaps {
            if is_low(&used, &gap) && calendar.is_unexplained(key, &gap, &quarters, all) {
                let suspicion = calendar.suspicion(key, gap.clone(), facts);
                let is_same = |earlier: &Suspicion| {
                    matches!(&earlier.doubt, Some(Doubt::Gap { key: of, gap: found, .. })
                        if of == key && overlap(found, &gap))
                };
                let at = suspicions.iter().position(is_same);
                suspicions.retain(|earlier| !is_same(earlier));
                suspicions.insert(at.unwrap_or(suspicions.len()), suspicion);
            }
        }
    }
}

/// A person may be in both counts, so the greater one stands for the people.
fn pooled(facts: &Facts, others: Option<&OtherRows>) -> BTreeMap<SeriesKey, Series> {
    let mut pooled = facts.activity.series.clone();
    for (key, series) in others.iter().flat_map(|others| &others.series) {
        let sums = &mut pooled.entry(key.clone()).or_default().quarters;
        for (sum, records) in sums.iter_mut().zip(&series.quarters) {
            sum.rows += records.rows;
            sum.people = sum.people.max(records.people);
        }
    }
    pooled
}

/// The people of a year are counted for the whole system, so those of a table's quarters bound them.
fn years(
    key: &SeriesKey,
    series: &Series,
    quarters: &[Quarter],
    facts: &Facts,
    others: Option<&OtherRows>,
) -> Vec<Year> {
    let overviews = others.iter().map(|others| &others.systems).chain([&facts.overview.systems]);
    let overviews = Vec::from_iter(overviews.filter_map(|systems| systems.get(&key.system)));
    let year = |(at, quarters): (usize, &[Quarter])| {
        let people = overviews.iter().map(|system| system.years[at].count.people).max();
        let most = series.sum(4 * at..4 * at + 4).people;
        let has_records = quarters.iter().any(|quarter| quarter.people > 0);
        Year {
            people: if has_records { people.unwrap_or(0).max(1).min(most) } else { 0 },
            exposure: quarters.iter().map(|quarter| quarter.exposure).sum(),
        }
    };
    quarters.chunks(4).enumerate().map(year).collect()
}

/// Whether the study's own records are at under half their rate. If not, it lost nothing.
fn is_low(used: &[Quarter], gap: &Gap) -> bool {
    let within = &used[gap.quarters.clone()];
    within.iter().all(|quarter| quarter.people == 0)
        || gaps::rate(within) <= gaps::rate(&used[gap.reference.clone()]) / 2.0
}

fn overlap(one: &Gap, other: &Gap) -> bool {
    let Range { start, end } = one.quarters;
    start < other.quarters.end && other.quarters.start < end
}

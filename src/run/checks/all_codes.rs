//! Gaps in all of a system's records, which the study's own codes may be too rare to show.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::coverage::{self, DataCalendar};
use super::empty_years::{self, YearOfRecords, YearRule};
use super::evidence::{Anomaly, AnomalyKind, Evidence};
use super::gaps::{self, Quarter, RecordGap};
use super::systems;
use crate::data::RowOutcome;
use crate::data::overview::activity::{Activity, OtherRows, Series, SeriesKey};

/// So many rows are read again in a fraction of a second.
const SMALL_DATA: u64 = 500_000;
/// Allows for the number of years and systems that are tried.
const GREATEST_P: f64 = 1e-5;
/// Enough to read large data again.
const HINT: YearRule = YearRule { enough_people: 3, least_in_a_year: 1, greatest_p: 0.05 };

/// The systems whose other codes are worth reading. All are, if any is, since one may follow another.
pub(super) fn systems_to_read(evidence: &Evidence) -> BTreeSet<String> {
    let calendar = DataCalendar::of(evidence);
    let rows = (evidence.inventory.ledger.iter())
        .map(|account| account.of(RowOutcome::Used).rows + account.of(RowOutcome::NotNeeded).rows);
    let is_small = rows.sum::<u64>() <= SMALL_DATA;
    let is_any_worth = evidence.activity.series.iter().any(|(key, series)| {
        let quarters = calendar.quarters(&series.quarters, evidence.policy);
        if is_small {
            let mut exposed = quarters.iter().filter(|quarter| quarter.exposure > 0.0);
            let is_thin = exposed.any(|quarter| quarter.people < evidence.enough_people());
            let has_no_calendar = quarters.iter().all(|quarter| quarter.exposure == 0.0);
            let has_days = series.total().rows > series.undated().rows;
            return has_days && (has_no_calendar || is_thin);
        }
        let gaps = empty_years::find(&years(key, series, &quarters, evidence, None), HINT);
        gaps.iter().any(|gap| calendar.is_unexplained(key, gap, &quarters, evidence))
    });
    let mut systems = systems::used_systems(evidence);
    systems.retain(|system| is_any_worth && !evidence.schema.is_of_notes(system));
    systems
}

/// Adds the gaps that all codes together show. They replace any that they overlap, whose ends fewer
/// records had to tell.
pub(super) fn add_gaps(
    suspicions: &mut Vec<Anomaly>,
    evidence: &Evidence,
    others: Option<&OtherRows>,
) {
    let activity = &Activity { series: pooled(evidence, others), ..evidence.activity.clone() };
    let all = &Evidence { activity, ..*evidence };
    let calendar = DataCalendar::of(all);
    let rule = YearRule {
        enough_people: evidence.enough_people(),
        least_in_a_year: evidence.policy.at_least(coverage::FEWEST_AT_AN_END),
        greatest_p: GREATEST_P,
    };
    for (key, used) in &evidence.activity.series {
        let series = &activity.series[key];
        let quarters = calendar.quarters(&series.quarters, evidence.policy);
        let mut gaps = gaps::find(quarters.clone(), calendar.rule(evidence));
        gaps.retain(|gap| gap.is_nearly_empty);
        for gap in empty_years::find(&years(key, series, &quarters, evidence, others), rule) {
            let exposed =
                quarters[gap.quarters.clone()].iter().filter(|quarter| quarter.exposure > 0.0);
            if exposed.count() >= 4 && !gaps.iter().any(|found| overlap(found, &gap)) {
                gaps.push(gap);
            }
        }
        gaps.sort_by_key(|gap| gap.quarters.start);
        let used = coverage::scaled(&used.quarters, &calendar.exposure, evidence.policy);
        for gap in gaps {
            if is_low(&used, &gap) && calendar.is_unexplained(key, &gap, &quarters, all) {
                let suspicion = calendar.suspicion(key, gap.clone(), evidence);
                let is_same = |earlier: &Anomaly| {
                    matches!(&earlier.doubt, Some(AnomalyKind::Gap { key: of, gap: found, .. })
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
fn pooled(evidence: &Evidence, others: Option<&OtherRows>) -> BTreeMap<SeriesKey, Series> {
    let mut pooled = evidence.activity.series.clone();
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
    evidence: &Evidence,
    others: Option<&OtherRows>,
) -> Vec<YearOfRecords> {
    let overviews = others.iter().map(|others| &others.systems).chain([&evidence.overview.systems]);
    let overviews = Vec::from_iter(overviews.filter_map(|systems| systems.get(&key.system)));
    let years = quarters.chunks(4).enumerate().map(|(at, quarters)| {
        let people = overviews.iter().map(|system| system.years[at].count.people).max();
        let most = series.sum(4 * at..4 * at + 4).people;
        let has_records = quarters.iter().any(|quarter| quarter.people > 0);
        YearOfRecords {
            people: if has_records { people.unwrap_or(0).max(1).min(most) } else { 0 },
            exposure: quarters.iter().map(|quarter| quarter.exposure).sum(),
        }
    });
    years.collect()
}

/// Whether the study's own records are at under half their rate. If not, it lost nothing.
fn is_low(used: &[Quarter], gap: &RecordGap) -> bool {
    let within = &used[gap.quarters.clone()];
    within.iter().all(|quarter| quarter.people == 0)
        || gaps::rate(within) <= gaps::rate(&used[gap.reference.clone()]) / 2.0
}

fn overlap(one: &RecordGap, other: &RecordGap) -> bool {
    let Range { start, end } = one.quarters;
    start < other.quarters.end && other.quarters.start < end
}

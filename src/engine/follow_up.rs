//! Each entry's time at risk, and its pieces under `split:`.

use super::cohorts::Entries;
use super::domain::Domain;
use crate::base::day::{Day, Step};
use crate::frame::{Ending, TimeAtRisk};
use crate::plan::{CohortId, Extraction, FollowUpRequest, FrameRequest, follow_up_from};

/// At least one for each entry, in order.
#[derive(Default)]
pub(super) struct Pieces {
    /// Each piece's entry.
    pub owners: Vec<u32>,
    pub first_days: Vec<Option<Day>>,
    pub times: Vec<TimeAtRisk>,
}

pub(super) fn follow(
    outcome: &FollowUpRequest,
    horizons: &[Step],
    entries: &Entries,
    domain: &Domain,
) -> Vec<TimeAtRisk> {
    let events = domain.dates(outcome.event);
    let later_events = domain.dates(outcome.later_event);
    let competitors = outcome.competing.map(|competing| domain.dates(competing));
    let of_row = |row: usize| {
        let competing = competitors.as_ref().and_then(|days| days[row]);
        time_at_risk(
            outcome,
            horizons,
            [entries.index[row], entries.exit[row], events[row], competing, later_events[row]],
        )
    };
    (0..domain.rows()).map(of_row).collect()
}

/// The lengths that follow-up was planned to have, by a cohort and the parents whose index it keeps.
pub(super) fn horizons(extraction: &Extraction, cohort: CohortId) -> Vec<Step> {
    let lineage = std::iter::successors(Some(&extraction.cohorts[cohort.0]), |below| {
        Some(&extraction.cohorts[below.parent.filter(|_| below.index.is_none())?.0])
    });
    lineage.flat_map(|cohort| &cohort.horizons).copied().collect()
}

pub(super) fn time_at_risk(
    outcome: &FollowUpRequest,
    horizons: &[Step],
    [index, exit, event, competing, later_event]: [Option<Day>; 5],
) -> TimeAtRisk {
    let (Some(index), Some(exit)) = (index, exit) else {
        unreachable!("an outcome needs an index and an exit, and both are checked")
    };
    let (opens, closes) =
        (index.plus(outcome.risk_from), outcome.risk_to.map(|step| index.plus(step)));
    let planned = closes.or_else(|| horizons.iter().map(|step| index.plus(*step)).min());
    let end = [event, competing, closes].into_iter().flatten().fold(exit, Day::min);
    let ending = match Some(end) {
        _ if exit < index.plus(follow_up_from(outcome.risk_from)) => Ending::NoTimeAtRisk,
        _ if end < opens => Ending::BeforeWindow,
        day if day == event => Ending::Event,
        day if day == competing => Ending::Competing,
        _ => Ending::Censored,
    };
    TimeAtRisk {
        start: opens.days_since(index) - 1,
        end: end.days_since(index),
        ending,
        is_whole: Some(end) == planned,
        days_to_later_event: later_event.and_then(|day| day.days_since(exit).try_into().ok()),
    }
}

pub(super) fn split(
    request: &FrameRequest,
    times: &[TimeAtRisk],
    entries: &Entries,
    domain: &Domain,
) -> Pieces {
    let splits: Vec<_> = request.splits.iter().map(|events| domain.events(*events)).collect();
    let starts: Vec<_> = request.cuts.iter().map(|events| domain.events(*events)).collect();
    let mut pieces = Pieces::default();
    for (row, (whole, index)) in times.iter().zip(entries.index.iter().flatten()).enumerate() {
        let mut cuts = vec![whole.start];
        if whole.is_at_risk() {
            let ends = splits
                .iter()
                .flat_map(|events| events.of(row))
                .filter_map(|event| event.day.and(event.end));
            let starts = splits
                .iter()
                .chain(&starts)
                .flat_map(|events| events.of(row))
                .filter_map(|event| event.day);
            let days =
                starts.map(|day| day.plus_days(-1)).chain(ends).map(|day| day.days_since(*index));
            cuts.extend(days.filter(|day| whole.start < *day && *day < whole.end));
            cuts.sort_unstable();
            cuts.dedup();
        }
        pieces.add(row as u32, Some(*index), *whole, &cuts);
    }
    pieces
}

impl Pieces {
    /// A cut is the last day before a piece, counted from index. The first is where `whole` starts.
    pub fn add(&mut self, entry: u32, index: Option<Day>, whole: TimeAtRisk, cuts: &[i32]) {
        for (position, start) in cuts.iter().copied().enumerate() {
            self.owners.push(entry);
            self.first_days.push(index.map(|index| index.plus_days(start + 1)));
            self.times.push(match cuts.get(position + 1) {
                Some(end) => TimeAtRisk {
                    start,
                    end: *end,
                    ending: Ending::Censored,
                    is_whole: false,
                    days_to_later_event: None,
                },
                None => TimeAtRisk { start, ..whole },
            });
        }
    }
}

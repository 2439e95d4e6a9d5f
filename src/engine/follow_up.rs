//! Each entry's time at risk, and its pieces under `split:`.

use super::domain::Domain;
use super::entries::Entries;
use super::event_sets::SetEvent;
use crate::base::day::{Day, Step};
use crate::frame::{Ending, TimeAtRisk};
use crate::plan::{
    Calendar, CohortId, Extraction, FollowUpRequest, FrameRequest, Op, follow_up_from,
};

/// At least one for each entry, in order.
#[derive(Default)]
pub(super) struct Pieces {
    /// Each piece's entry.
    pub owners: Vec<u32>,
    pub first_days: Vec<Option<Day>>,
    /// The last day before each, counted from index.
    starts: Vec<i32>,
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
    let times = (0..domain.rows()).map(|row| {
        let competing = competitors.as_ref().and_then(|days| days[row]);
        let days =
            [entries.index[row], entries.exit[row], events[row], competing, later_events[row]];
        time_at_risk(outcome, horizons, days)
    });
    times.collect()
}

/// The lengths that follow-up was planned to have, by a cohort and the parents whose index it keeps.
pub(super) fn horizons(extraction: &Extraction, cohort: CohortId) -> Vec<Step> {
    let lineage = std::iter::successors(Some(&extraction.cohorts[cohort.0]), |below| {
        Some(&extraction.cohorts[below.parent.filter(|_| below.index.is_none())?.0])
    });
    lineage.flat_map(|cohort| &cohort.horizons).copied().collect()
}

/// The interval (start, end], in days from index. Where events repeat, it is the whole time in which they count, pauses included.
#[inline]
pub(super) fn time_at_risk(
    outcome: &FollowUpRequest,
    horizons: &[Step],
    [index, exit, event, competing, later_event]: [Option<Day>; 5],
) -> TimeAtRisk {
    let (Some(index), Some(exit)) = (index, exit) else {
        unreachable!("an outcome needs an index and an exit, and both are checked")
    };
    let event = event.filter(|_| outcome.repeats.is_none());
    let opens = index.plus(outcome.opens());
    let closes = outcome.risk_to.map(|step| index.plus(step));
    let planned = closes.or_else(|| horizons.iter().map(|step| index.plus(*step)).min());
    let end =
        [event, competing, closes].map(|day| day.unwrap_or(exit)).into_iter().fold(exit, Day::min);
    let ending = match Some(end) {
        _ if exit < index.plus(follow_up_from(outcome.opens())) => Ending::NoTimeAtRisk,
        _ if end < opens => Ending::BeforeWindow,
        // The outcome wins a tie with a competing event.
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

/// `outcomes` have a time for each entry. Pieces cover the time at risk of any of them.
pub(super) fn split(
    request: &FrameRequest,
    outcomes: &[Vec<TimeAtRisk>],
    entries: &Entries,
    domain: &Domain,
) -> Pieces {
    let graph = &domain.shared.extraction.graph;
    let splits = Vec::from_iter(request.splits.iter().map(|id| {
        let is_of_days = matches!(graph[*id].op, Op::Calendar(of) if of != Calendar::Observation);
        (domain.events(*id), is_of_days)
    }));
    let starts: Vec<_> = request.cuts.iter().map(|events| domain.events(*events)).collect();
    let mut pieces = Pieces::default();
    let mut cuts = Vec::new();
    for (row, index) in entries.index.iter().flatten().enumerate() {
        let at_risk = outcomes.iter().map(|times| times[row]).filter(|time| time.is_at_risk());
        cuts.clear();
        cuts.extend(at_risk.clone().map(|time| time.start));
        match cuts.iter().copied().min().zip(at_risk.map(|time| time.end).max()) {
            Some((first, last)) => {
                let followed = [first, last].map(|day| index.plus_days(day));
                let splits = splits.iter().flat_map(|(events, is_of_days)| match is_of_days {
                    true => days_within(events.of(row), followed),
                    false => events.of(row),
                });
                let ends = splits.clone().filter_map(|event| event.day.and(event.end));
                let starts = splits.chain(starts.iter().flat_map(|events| events.of(row)));
                let eves = starts.filter_map(|event| Some(event.day?.plus_days(-1)));
                let days = eves.chain(ends).map(|day| day.days_since(*index));
                cuts.extend(days.filter(|day| first < *day && *day < last));
                cuts.sort_unstable();
                cuts.dedup();
            }
            None => cuts.push(outcomes[0][row].start),
        }
        pieces.add(row as u32, Some(*index), &cuts);
    }
    pieces
}

/// For events of one day each. A calendar has centuries of them, nearly all outside follow-up.
fn days_within(events: &[SetEvent], [first, last]: [Day; 2]) -> &[SetEvent] {
    let events = &events[events.partition_point(|event| event.day < Some(first))..];
    &events[..events.partition_point(|event| event.day <= Some(last))]
}

impl Pieces {
    /// A cut is the last day before a piece, counted from index.
    pub fn add(&mut self, entry: u32, index: Option<Day>, cuts: &[i32]) {
        self.owners.extend(cuts.iter().map(|_| entry));
        self.first_days.extend(cuts.iter().map(|cut| Some(index?.plus_days(cut + 1))));
        self.starts.extend(cuts);
    }

    pub fn is_first(&self, piece: usize) -> bool {
        piece == 0 || self.owners[piece - 1] != self.owners[piece]
    }

    /// Each piece that is `kept`, with its days (from, until], which run up to the next.
    pub fn spans(&self, kept: &[u32]) -> impl Iterator<Item = (usize, i32, i32)> {
        kept.iter().enumerate().map(|(row, piece)| {
            let next = kept.get(row + 1).map(|next| *next as usize);
            let until = next.filter(|next| !self.is_first(*next)).map(|next| self.starts[next]);
            (*piece as usize, self.starts[*piece as usize], until.unwrap_or(i32::MAX))
        })
    }

    /// Divides each entry's time among those of its pieces that are `kept`.
    pub fn times(&self, kept: &[u32], of_entries: &[TimeAtRisk]) -> Vec<TimeAtRisk> {
        let times = self.spans(kept).map(|(piece, from, until)| {
            let whole = of_entries[self.owners[piece] as usize];
            // An entry that is never at risk says why in its first row.
            match !whole.is_at_risk() && self.is_first(piece) {
                true => whole,
                false => part_of(whole, from, until),
            }
        });
        times.collect()
    }
}

/// The part of a time that lies in (from, until].
pub(super) fn part_of(whole: TimeAtRisk, from: i32, until: i32) -> TimeAtRisk {
    let start = whole.start.max(from);
    let end = whole.end.min(until);
    let cut = TimeAtRisk { is_whole: false, days_to_later_event: None, ..whole };
    if !whole.is_at_risk() || end <= start {
        TimeAtRisk { start: from, end: from, ending: Ending::NoTimeAtRisk, ..cut }
    } else if end < whole.end {
        TimeAtRisk { start, end, ending: Ending::Censored, ..cut }
    } else {
        TimeAtRisk { start, ..whole }
    }
}

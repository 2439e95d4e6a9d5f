//! Temporal windows, as searches and merges over events that are sorted by day.

use std::ops::Range;

use super::domain::Domain;
use super::event_sets::{EventSets, SetEvent, count_undated, dated};
use super::selection::Selection;
use crate::base::day::{Day, Step};
use crate::data::Events;
use crate::plan::{Elapsed, Relation};

/// So many events are gone through sooner than they are narrowed down.
const FEW: usize = 16;
/// With an offset, or from a timestamp of the next day, a time lies up to so many days from its own.
const DAYS_ASTRAY: i32 = 2;

impl Domain<'_, '_> {
    pub(super) fn window(
        &self,
        events: &EventSets,
        relation: Relation,
        negated: bool,
    ) -> Selection {
        let anchors = match relation {
            Relation::Between(from, to) | Relation::Overlapping(from, to) => {
                let [from, to] = [from, to].map(|bound| self.dates(bound));
                return events.select(
                    |row| (from[row], to[row]) == (from[row - 1], to[row - 1]),
                    |row, of_row, selection| {
                        let filter = WindowFilter { of_row, selection, negated };
                        let range = from[row].zip(to[row]);
                        match relation {
                            Relation::Between(..) => filter.within(range),
                            _ => filter.overlapping(range, || events.longest()),
                        }
                    },
                );
            }
            Relation::Timed { anchor, from, to } => {
                let anchors = self.events(anchor);
                let stored = &self.shared.store.events;
                return events.select(
                    |row| anchors.repeats(row),
                    |row, of_row, selection| {
                        let filter = WindowFilter { of_row, selection, negated };
                        filter.timed(dated(anchors.of(row)), from, to, stored)
                    },
                );
            }
            Relation::Near { anchor, .. }
            | Relation::During(anchor)
            | Relation::Covering(anchor) => self.events(anchor),
        };
        events.select(
            |row| anchors.repeats_days(row),
            |row, of_row, selection| {
                let filter = WindowFilter { of_row, selection, negated };
                let dated = dated(anchors.of(row));
                match relation {
                    Relation::Near { from, to, .. } => filter.near(dated, from, to),
                    Relation::Covering(_) => filter.covering(dated, || events.longest()),
                    _ => filter.during(dated, || anchors.longest()),
                }
            },
        )
    }
}

/// Keeps the dated events of one row, which has some, that fit a window or, if `negated`, that do not.
struct WindowFilter<'k> {
    of_row: &'k [SetEvent],
    selection: &'k mut Selection,
    negated: bool,
}

/// The first place from `start` on whose event is not `early`. The search is exponential
/// (Bentley and Yao 1976), since that place is mostly near.
#[inline]
pub(super) fn first_from<T>(events: &[T], start: usize, is_early: impl Fn(&T) -> bool) -> usize {
    let mut low = start;
    let mut stride = 1;
    while events.get(low + stride - 1).is_some_and(&is_early) {
        low += stride;
        stride *= 2;
    }
    low + events[low..events.len().min(low + stride - 1)].partition_point(is_early)
}

fn shifted(anchor: &SetEvent, step: Option<Step>) -> Option<Day> {
    Some(anchor.day?.plus(step?))
}

impl WindowFilter<'_> {
    /// Keeps by the places that fit, which come in order and do not overlap.
    #[inline]
    fn places(self, fitting: impl Iterator<Item = Range<usize>>) {
        if !self.negated {
            return fitting.for_each(|places| self.selection.keep(places));
        }
        let mut done = count_undated(self.of_row);
        for places in fitting {
            self.selection.keep(done..places.start);
            done = places.end;
        }
        self.selection.keep(done..self.of_row.len());
    }

    /// Each span has a first and a last day, and they come in order of the first.
    fn within(self, spans: impl IntoIterator<Item = (Day, Day)>) {
        let of_row = self.of_row;
        let mut done = 0;
        self.places(spans.into_iter().map_while(|(first, last)| {
            let start = first_from(of_row, done, |event| event.day < Some(first));
            done = first_from(of_row, start, |event| event.day <= Some(last));
            (start < of_row.len()).then_some(start..done)
        }));
    }

    /// Calls `fits` on each dated event among some places.
    #[inline]
    fn those(self, places: Range<usize>, fits: impl Fn(&SetEvent) -> bool) {
        let of_row = self.of_row;
        let dated = places.filter(|at| of_row[*at].day.is_some());
        self.places(dated.filter(|at| fits(&of_row[*at])).map(|at| at..at + 1));
    }

    fn near(self, anchors: &[SetEvent], from: Option<Step>, to: Option<Step>) {
        let opens = |anchor: &SetEvent| shifted(anchor, from).unwrap_or(Day::MIN);
        let closes = |anchor: &SetEvent| shifted(anchor, to).unwrap_or(Day::MAX);
        let events = self.of_row.len();
        match anchors {
            // Windows that are open at one end all lie within the first or the last.
            [first, .., last] if from.is_none() || to.is_none() => {
                self.within([(opens(first), closes(last))])
            }
            // Both bounds rise with the anchor, so the first window still open on a day decides.
            _ if anchors.len() > 4 * events => self.those(0..events, |event| {
                let open =
                    anchors.get(anchors.partition_point(|anchor| Some(closes(anchor)) < event.day));
                open.is_some_and(|anchor| Some(opens(anchor)) <= event.day)
            }),
            _ => self.within(anchors.iter().map(|anchor| (opens(anchor), closes(anchor)))),
        }
    }

    fn timed(
        self,
        anchors: &[SetEvent],
        from: Option<Elapsed>,
        to: Option<Elapsed>,
        stored: &Events,
    ) {
        // Days narrow the search, since the events of one day are not in the order of their times.
        let [first, last] = [anchors.first(), anchors.last()];
        let opens = first.and_then(|first| shifted(first, from.map(Elapsed::fewest_days)));
        let closes = last.and_then(|last| shifted(last, to.map(Elapsed::most_days)));
        let opens = opens.map(|day| day.plus_days(-2 * DAYS_ASTRAY));
        let closes = Some(closes.map_or(Day::MAX, |day| day.plus_days(2 * DAYS_ASTRAY)));
        let start = self.of_row.partition_point(|event| event.day < opens);
        let end = self.of_row.partition_point(|event| event.day <= closes);

        let mut instants = Vec::from_iter(anchors.iter().filter_map(|it| it.instant(stored)));
        instants.sort_unstable();
        let from = from.map_or(i128::MIN, |from| from.0.into());
        let to = to.map_or(i128::MAX, |to| to.0.into());
        self.those(start..end, |event| {
            event.instant(stored).is_some_and(|instant| {
                let open = instants.get(instants.partition_point(|anchor| instant - anchor > to));
                open.is_some_and(|anchor| instant - anchor >= from)
            })
        });
    }

    /// `longest` gives the most days from any event's start to its end.
    fn overlapping(self, range: Option<(Day, Day)>, longest: impl Fn() -> i32) {
        let Some((first, last)) = range.filter(|(first, last)| first <= last) else {
            return self.within([]);
        };
        let places = self.may_last_into(Some(first), Some(last), longest);
        self.those(places, |event| event.end >= Some(first));
    }

    /// The places of the events that start by the last day, and not too long before the first.
    fn may_last_into(
        &self,
        first: Option<Day>,
        last: Option<Day>,
        longest: impl Fn() -> i32,
    ) -> Range<usize> {
        let end = self.of_row.partition_point(|event| event.day <= last);
        let earliest = first.filter(|_| end > FEW).map(|day| day.plus_days(-longest()));
        self.of_row[..end].partition_point(|event| event.day < earliest)..end
    }

    /// `longest` gives the most days from any anchor's start to its end.
    fn during(self, anchors: &[SetEvent], longest: impl Fn() -> i32) {
        let first = self.of_row[0].day.filter(|_| anchors.len() > FEW);
        let earliest = first.map(|day| day.plus_days(-longest()));
        let near = &anchors[anchors.partition_point(|anchor| anchor.day < earliest)..];
        self.within(near.iter().filter_map(|anchor| anchor.day.zip(anchor.end)));
    }

    /// `longest` gives the most days from any event's start to its end.
    #[inline]
    fn covering(self, anchors: &[SetEvent], longest: impl Fn() -> i32) {
        if let ([event], [anchor]) = (self.of_row, anchors) {
            return self.those(0..1, |_| event.day <= anchor.day && anchor.day <= event.end);
        }
        let [first, last] = [anchors.first(), anchors.last()].map(|anchor| anchor?.day);
        let places = self.may_last_into(first, last, longest);
        self.those(places, |event| {
            let next = anchors.get(anchors.partition_point(|anchor| anchor.day < event.day));
            next.is_some_and(|anchor| anchor.day <= event.end)
        });
    }
}

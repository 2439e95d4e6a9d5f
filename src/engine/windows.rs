//! Temporal windows, as searches and merges over events that are sorted by day.

use std::ops::Range;

use super::domain::Domain;
use super::event_sets::{Event, EventSets, Selection, count_undated, dated};
use crate::base::day::{Day, Step};
use crate::plan::{NodeId, Relation};

/// So many events are gone through sooner than they are narrowed down.
const FEW: usize = 16;

impl Domain<'_, '_> {
    pub(super) fn window(&self, events: NodeId, relation: Relation, negated: bool) -> EventSets {
        let events = self.events(events);
        let anchors = match relation {
            Relation::Between(from, to) => {
                let (from, to) = (self.dates(from), self.dates(to));
                return events.select(
                    |row| (from[row], to[row]) == (from[row - 1], to[row - 1]),
                    |row, own, selection| {
                        Keeper { own, selection, negated }.within(from[row].zip(to[row]))
                    },
                );
            }
            Relation::Near { anchor, .. }
            | Relation::During(anchor)
            | Relation::Covering(anchor) => self.events(anchor),
        };
        events.select(
            |row| anchors.repeats_days(row),
            |row, own, selection| {
                let (keeper, dated) = (Keeper { own, selection, negated }, dated(anchors.of(row)));
                match relation {
                    Relation::Near { from, to, .. } => keeper.near(dated, from, to),
                    Relation::Covering(_) => keeper.covering(dated, || events.longest()),
                    _ => keeper.during(dated, || anchors.longest()),
                }
            },
        )
    }
}

/// Keeps the dated events of one row, which has some, that fit a window or, if `negated`, that do not.
struct Keeper<'k> {
    own: &'k [Event],
    selection: &'k mut Selection,
    negated: bool,
}

/// The first place from `start` on whose event is not `early`. It gallops, since that is mostly near.
fn first_from(events: &[Event], start: usize, is_early: impl Fn(&Event) -> bool) -> usize {
    let (mut low, mut stride) = (start, 1);
    while events.get(low + stride - 1).is_some_and(&is_early) {
        (low, stride) = (low + stride, 2 * stride);
    }
    low + events[low..events.len().min(low + stride - 1)].partition_point(is_early)
}

impl Keeper<'_> {
    /// Keeps by the places that fit, which come in order and do not overlap.
    fn places(self, fitting: impl Iterator<Item = Range<usize>>) {
        if !self.negated {
            return fitting.for_each(|places| self.selection.keep(places));
        }
        let mut done = count_undated(self.own);
        for places in fitting {
            self.selection.keep(done..places.start);
            done = places.end;
        }
        self.selection.keep(done..self.own.len());
    }

    /// Each span has a first and a last day, and they come in order of the first.
    fn within(self, spans: impl IntoIterator<Item = (Day, Day)>) {
        let (own, mut done) = (self.own, 0);
        self.places(spans.into_iter().map_while(|(first, last)| {
            let start = first_from(own, done, |event| event.day < Some(first));
            done = first_from(own, start, |event| event.day <= Some(last));
            (start < own.len()).then_some(start..done)
        }));
    }

    /// Calls `fits` on each dated event among some places.
    fn those(self, places: Range<usize>, fits: impl Fn(&Event) -> bool) {
        let own = self.own;
        let dated = places.filter(|at| own[*at].day.is_some());
        self.places(dated.filter(|at| fits(&own[*at])).map(|at| at..at + 1));
    }

    fn near(self, anchors: &[Event], from: Option<Step>, to: Option<Step>) {
        let bound = |anchor: &Event, step: Option<Step>| Some(anchor.day?.plus(step?));
        let opens = |anchor: &Event| bound(anchor, from).unwrap_or(Day::MIN);
        let closes = |anchor: &Event| bound(anchor, to).unwrap_or(Day::MAX);
        let events = self.own.len();
        match anchors {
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

    /// `longest` gives the most days from any anchor's start to its end.
    fn during(self, anchors: &[Event], longest: impl Fn() -> i32) {
        let first = self.own[0].day.filter(|_| anchors.len() > FEW);
        let earliest = first.map(|day| day.plus_days(-longest()));
        let near = &anchors[anchors.partition_point(|anchor| anchor.day < earliest)..];
        self.within(near.iter().filter_map(|anchor| anchor.day.zip(anchor.end)));
    }

    /// `longest` gives the most days from any event's start to its end.
    fn covering(self, anchors: &[Event], longest: impl Fn() -> i32) {
        let (own, days) = (self.own, |anchor: Option<&Event>| anchor.and_then(|own| own.day));
        let end = own.partition_point(|event| event.day <= days(anchors.last()));
        let earliest =
            days(anchors.first()).filter(|_| end > FEW).map(|day| day.plus_days(-longest()));
        self.those(own[..end].partition_point(|event| event.day < earliest)..end, |event| {
            let next = anchors.get(anchors.partition_point(|anchor| anchor.day < event.day));
            next.is_some_and(|anchor| anchor.day <= event.end)
        });
    }
}

//! Temporal windows, as searches and merges over events that are sorted by day.

use std::ops::Range;

use super::domain::Domain;
use super::event_sets::{Event, EventSets, Selection, count_undated, dated};
use crate::base::day::{Day, Step};
use crate::plan::{NodeId, Relation};

impl Domain<'_, '_> {
    pub(super) fn window(&self, events: NodeId, relation: Relation, negated: bool) -> EventSets {
        let events = self.events(events);
        match relation {
            Relation::Between(from, to) => {
                let (from, to) = (self.dates(from), self.dates(to));
                events.select(|row, own, selection| {
                    let days = from[row].zip(to[row]).unwrap_or((Day::MAX, Day::MIN));
                    Keeper { own, selection, negated }.between(days.0, days.1);
                })
            }
            Relation::Near { anchor, from, to } => {
                let anchors = self.events(anchor);
                events.select(|row, own, selection| {
                    Keeper { own, selection, negated }.near(dated(anchors.of(row)), from, to)
                })
            }
            Relation::During(anchor) => {
                let anchors = self.events(anchor);
                events.select(|row, own, selection| {
                    let mut waiting = dated(anchors.of(row)).iter().peekable();
                    let mut furthest_end = None;
                    Keeper { own, selection, negated }.those(|event| {
                        while let Some(started) = waiting.next_if(|anchor| anchor.day <= event.day)
                        {
                            furthest_end = furthest_end.max(started.end);
                        }
                        event.day <= furthest_end
                    });
                })
            }
            Relation::Covering(anchor) => {
                let anchors = self.events(anchor);
                events.select(|row, own, selection| {
                    let anchors = anchors.of(row);
                    Keeper { own, selection, negated }.those(|event| {
                        let next =
                            anchors.get(anchors.partition_point(|anchor| anchor.day < event.day));
                        next.is_some_and(|anchor| anchor.day <= event.end)
                    });
                })
            }
        }
    }
}

/// Keeps the dated events of one row that fit a window or, if `negated`, that do not.
struct Keeper<'k> {
    own: &'k [Event],
    selection: &'k mut Selection,
    negated: bool,
}

impl Keeper<'_> {
    fn dated(&self) -> Range<usize> {
        count_undated(self.own)..self.own.len()
    }

    fn between(self, first: Day, last: Day) {
        let start = self.own.partition_point(|event| event.day < Some(first));
        let end = self.own.partition_point(|event| event.day <= Some(last)).max(start);
        if self.negated {
            self.selection.keep(self.dated().start..start);
            self.selection.keep(end..self.own.len());
        } else {
            self.selection.keep(start..end);
        }
    }

    /// Calls `fits` on each dated event in order.
    fn those(self, mut fits: impl FnMut(Event) -> bool) {
        for position in self.dated() {
            if fits(self.own[position]) != self.negated {
                self.selection.keep(position..position + 1);
            }
        }
    }

    fn near(self, anchors: &[Event], from: Option<Step>, to: Option<Step>) {
        let bound = |anchor: &Event, step: Option<Step>| Some(anchor.day?.plus(step?));
        let opens = |anchor: &Event| bound(anchor, from).unwrap_or(Day::MIN);
        let closes = |anchor: &Event| bound(anchor, to).unwrap_or(Day::MAX);
        match anchors {
            [] => self.between(Day::MAX, Day::MIN),
            [only] => self.between(opens(only), closes(only)),
            [first, .., last] if from.is_none() || to.is_none() => {
                self.between(opens(first), closes(last))
            }
            // Both bounds rise with the anchor, so the first window still open on a day decides.
            _ => self.those(|event| {
                let open =
                    anchors.get(anchors.partition_point(|anchor| Some(closes(anchor)) < event.day));
                open.is_some_and(|anchor| Some(opens(anchor)) <= event.day)
            }),
        }
    }
}

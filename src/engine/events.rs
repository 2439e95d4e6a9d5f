//! The operators that make, reshape and summarise sets of events.

use std::cmp::Ordering;

use super::calls::step_of;
use super::domain::{Domain, NodeValues};
use super::event_sets::{EventSets, SetEvent, append_union, count_undated, dated};
use crate::base::day::Day;
use crate::base::mention::{CONTEXT_COLUMN, MentionContext};
use crate::data::{Column, Store};
use crate::plan::*;

/// How many events a `where` tests at once. A test may hold a set of events for each of them.
pub(super) const TESTED_AT_ONCE: usize = 4096;

impl<'a> Domain<'_, 'a> {
    pub(super) fn calendar(&self, calendar: Calendar) -> EventSets {
        let people = &self.shared.store.people;
        let last = self.shared.extraction.data_end.unwrap_or(Day::MAX);
        let as_event = |day: Day| (day <= last).then(|| SetEvent::spanning(day, day));
        match calendar {
            Calendar::NewYear | Calendar::NewQuarter | Calendar::NewMonth => {
                let days = calendar.period().into_iter().flat_map(|period| {
                    period.numbers_in(Calendar::YEARS).map(move |number| period.first_day(number))
                });
                EventSets::repeated(days.map_while(as_event).collect(), self.rows())
            }
            Calendar::Birthday => EventSets::build(self.rows(), |row, out| {
                let birth = people.birth[self.people[row] as usize];
                out.extend(
                    (1..=Calendar::OLDEST).map_while(|age| as_event(birth?.plus_months(12 * age))),
                );
            }),
            Calendar::Observation => EventSets::build(self.rows(), |row, out| {
                for period in people.periods_of(self.people[row] as usize) {
                    out.push(SetEvent::spanning(period.start, period.end));
                }
            }),
        }
    }

    pub(super) fn union(&self, members: &[NodeId]) -> EventSets {
        let members: Vec<_> = members.iter().map(|member| self.events(*member)).collect();
        let repeats = |row: usize| members.iter().all(|member| member.repeats(row));
        EventSets::build_unless(self.rows(), repeats, |row, out| {
            append_union(out, members.iter().map(|member| member.of(row)));
        })
    }

    pub(super) fn filter(&self, events: &EventSets, level: u8, test: NodeId) -> EventSets {
        if !self.shared.extraction.graph[test].grain.reads_this(level) {
            let holds = self.truths(test);
            return events
                .select(
                    |row| holds[row] == holds[row - 1],
                    |row, of_row, selection| {
                        selection.keep(0..if holds[row] == Some(true) { of_row.len() } else { 0 })
                    },
                )
                .joined();
        }
        let mut passed = self.passing(events, level, test).into_iter();
        events
            .select(
                |_| false,
                |_, of_row, selection| {
                    (0..of_row.len())
                        .zip(&mut passed)
                        .filter(|(_, passed)| *passed)
                        .for_each(|(at, _)| selection.keep(at..at + 1));
                },
            )
            .joined()
    }

    /// For all the events in order, whether the test holds.
    pub(super) fn passing(&self, events: &EventSets, level: u8, test: NodeId) -> Vec<bool> {
        let mut passed = Vec::new();
        self.with_each_event(events, level, |tested| {
            passed.extend(tested.truths(test).iter().map(|truth| *truth == Some(true)))
        });
        passed
    }

    /// Hands over all the events in order, some at a time, as the `this` of a level.
    fn with_each_event(&self, events: &EventSets, level: u8, mut visit: impl FnMut(&Domain)) {
        let at_once = TESTED_AT_ONCE.min(events.total());
        let mut tested = Vec::with_capacity(at_once);
        let mut owners = Vec::with_capacity(at_once);
        for row in events.filled_rows() {
            for event in events.of(row as usize) {
                tested.push(*event);
                owners.push(row);
                if tested.len() == TESTED_AT_ONCE {
                    visit(&self.tested(level, &tested, &owners));
                    tested.clear();
                    owners.clear();
                }
            }
        }
        if !tested.is_empty() {
            visit(&self.tested(level, &tested, &owners));
        }
    }

    pub(super) fn redated(&self, events: NodeId, new: NewDays) -> EventSets {
        let events = self.events(events);
        let open = new.may_be_open.then_some(Day::MAX);
        let mut days = Vec::with_capacity(events.total());
        self.with_each_event(&events, new.level, |tested| {
            let [starts, ends] = [new.start, new.end].map(|date| tested.dates(date));
            let pairs = starts.iter().zip(ends.iter());
            days.extend(pairs.map(|(start, end)| (*start, end.or(open).or(*start))));
        });
        let mut days = days.into_iter();
        EventSets::build(self.rows(), |row, out| {
            let first = out.len();
            let moved = events.of(row).iter().zip(&mut days);
            let moved = moved.map(|(event, (start, end))| event.with_days(start, end));
            out.extend(moved.filter(|event| event.day.is_some() && event.day <= event.end));
            out[first..].sort_unstable();
        })
    }

    pub(super) fn moved(&self, events: NodeId, to: Destination) -> EventSets {
        let events = self.events(events);
        let numbers = match to {
            Destination::ByNumber(_, number) => Some(self.numbers(number)),
            _ => None,
        };
        let number_of = |row: usize| numbers.as_ref()?[row];
        EventSets::build_unless(
            self.rows(),
            |row| events.repeats(row) && number_of(row) == number_of(row - 1),
            |row, out| {
                let start = out.len();
                out.extend(events.of(row).iter().map(|event| match to {
                    Destination::LastDay => event.at_end(&self.shared.store.events),
                    Destination::By(step) => event.moved(Some(step)),
                    Destination::ByNumber(unit, _) => {
                        event.moved(number_of(row).and_then(|number| step_of(number, unit)))
                    }
                }));
                // An open observation period has no last day to move to.
                out[start..].sort_unstable();
                let unended = out[start..]
                    .iter()
                    .filter(|event| event.day.is_none() && event.row().is_none())
                    .count();
                out.drain(start..start + unended);
            },
        )
    }

    pub(super) fn pick(&self, events: NodeId, which: EventPosition) -> EventSets {
        let Some(parts) = self.crowded_parts(events) else {
            return self.pick_among(&self.events(events), which);
        };
        // The nth day of all is among the first n days of some part.
        let candidates = parts.iter().map(|part| match which {
            EventPosition::Nth(n @ 2..) => first_days(part, n as usize),
            _ => self.pick_among(part, which),
        });
        self.pick_among(&EventSets::joined(&Vec::from_iter(candidates)), which)
    }

    fn pick_among(&self, events: &EventSets, which: EventPosition) -> EventSets {
        if matches!(which, EventPosition::Last | EventPosition::Nth(1)) && events.are_single() {
            return events.clone();
        }
        let ties = TieBreaker::new(self.shared.store, which == EventPosition::Last);
        events
            .select(
                |_| true,
                |_, of_row, selection| {
                    if let ([only], EventPosition::Last | EventPosition::Nth(1)) = (of_row, which) {
                        return selection.keep(0..only.day.is_some().into());
                    }
                    let first_from =
                        |day: Option<Day>| of_row.partition_point(|event| event.day < day);
                    let first_after =
                        |day: Option<Day>| of_row.partition_point(|event| event.day <= day);
                    let start = match which {
                        EventPosition::Last => {
                            dated(of_row).last().map(|last| first_from(last.day))
                        }
                        EventPosition::Each => unreachable!("a summary has replaced it"),
                        EventPosition::Nth(n) => (1..n).try_fold(count_undated(of_row), |at, _| {
                            Some(first_after(of_row.get(at)?.day))
                        }),
                    };
                    let same_day =
                        start.and_then(|start| Some(start..first_after(of_row.get(start)?.day)));
                    if let Some(best) = same_day
                        .into_iter()
                        .flatten()
                        .min_by(|one, other| ties.order(of_row[*one], of_row[*other]))
                    {
                        selection.keep(best..best + 1);
                    }
                },
            )
            .joined()
    }

    pub(super) fn event_field(&self, event: NodeId, field: &EventField) -> NodeValues<'a> {
        let store = self.shared.store;
        let events = self.events(event);
        let only = |row: usize| events.of(row).first().copied();
        let code =
            |row| Some(&store.inventory.codes[store.events.code[only(row)?.row()?] as usize]);
        match field {
            EventField::Start => {
                NodeValues::Dates(events.iter().map(|its| its.first()?.day).collect())
            }
            EventField::End => {
                NodeValues::Dates(events.iter().map(|its| its.first()?.known_end()).collect())
            }
            EventField::Code => {
                NodeValues::Texts(self.each_row(|row| Some(code(row)?.code.as_str().into())))
            }
            EventField::System => {
                NodeValues::Texts(self.each_row(|row| Some(code(row)?.system.as_str().into())))
            }
            EventField::Mark(mark) => NodeValues::Truths(self.each_row(|row| {
                let stored = only(row)?.row();
                let context =
                    stored.and_then(|at| store.events.columns.get(CONTEXT_COLUMN)?.level(at));
                Some(context.is_some_and(|context| MentionContext(context).has(*mark)))
            })),
            EventField::Column(name) => {
                self.column(&store.events.columns[name], |row| only(row)?.row())
            }
        }
    }
}

/// Each row's events on its first so many days.
fn first_days(events: &EventSets, days: usize) -> EventSets {
    let chosen = events.select(
        |_| true,
        |_, of_row, selection| {
            let first = dated(of_row).chunk_by(|one, other| one.day == other.day).take(days);
            selection.keep(0..count_undated(of_row) + first.map(<[_]>::len).sum::<usize>())
        },
    );
    chosen.joined()
}

/// Orders events of one day by time, code, value, end and other columns, so that the least is picked.
struct TieBreaker<'a> {
    store: &'a Store,
    value: Option<&'a Column>,
    prefers_greatest: bool,
}

impl<'a> TieBreaker<'a> {
    fn new(store: &'a Store, prefers_greatest: bool) -> Self {
        TieBreaker { store, value: store.events.columns.get("value"), prefers_greatest }
    }

    /// A record without a time is the earliest of its day. Otherwise, whichever way the order runs,
    /// what is known beats what is missing.
    fn order(&self, one: SetEvent, other: SetEvent) -> Ordering {
        let directed =
            |order: Ordering| if self.prefers_greatest { order.reverse() } else { order };
        let by_end = directed(one.end.cmp(&other.end));
        let (Some(a), Some(b)) = (one.row(), other.row()) else {
            return other.row().is_some().cmp(&one.row().is_some()).then(by_end);
        };
        let by_column = |column: &Column| {
            column.is_known(b).cmp(&column.is_known(a)).then(directed(column.compare(a, b)))
        };
        let stored = &self.store.events;
        directed(one.time(stored).cmp(&other.time(stored)))
            .then_with(|| directed(stored.code[a].cmp(&stored.code[b])))
            .then_with(|| self.value.map_or(Ordering::Equal, by_column))
            .then(by_end)
            .then_with(|| {
                stored.columns.values().map(by_column).fold(Ordering::Equal, Ordering::then)
            })
    }
}

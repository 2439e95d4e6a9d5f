//! One person's events, and what the language does with events and days.

use std::cmp::{Ordering, Reverse};

use jiff::ToSpan;
use jiff::civil::Date;

use crate::data::{Clock, Data, Person, Row, is_hierarchical};
use crate::tree::{Codes, Length, Merging, Pattern, Side, Unit};

pub struct Record<'a> {
    pub data: &'a Data,
    pub person: &'a Person,
    pub events: Vec<Event<'a>>,
    /// Merged and in order.
    pub periods: Vec<(Date, Date)>,
}

#[derive(Clone)]
pub struct Event<'a> {
    /// The first and the last day.
    pub days: Option<(Date, Date)>,
    /// Absent for dates, episodes and periods.
    pub origin: Option<Origin<'a>>,
}

#[derive(Clone)]
pub struct Origin<'a> {
    pub row: &'a Row,
    pub code: String,
    /// Of the start and of the end.
    pub times: (Option<i32>, Option<i32>),
}

fn times(row: &Row) -> (Option<i32>, Option<i32>) {
    let read = |clock: Option<Clock>| clock.and_then(|clock| clock.1);
    let start = read(row.taken).or(read(row.start_time));
    match (row.start, row.end) {
        (None, _) => (None, None),
        (_, None) => (start, start),
        (first, last) if first == last => (start, read(row.end_time).max(start)),
        _ => (start, read(row.end_time)),
    }
}

impl<'a> Record<'a> {
    pub fn new(data: &'a Data, person: &'a Person) -> Self {
        let mut events = Vec::new();
        for row in &person.rows {
            let mut codes: Vec<_> = row.codes.iter().map(|it| normal(row.system, it)).collect();
            codes.dedup();
            let days = row.start.map(|start| (start, row.end.unwrap_or(start)));
            for code in codes {
                events.push(Event { days, origin: Some(Origin { row, code, times: times(row) }) });
            }
        }
        let close = |end: Option<Date>| end.or(data.end).expect("open periods have a data_end");
        let periods = person.periods.iter().map(|(start, end)| (*start, close(*end))).collect();
        Record { data, person, events, periods: merge(periods, |end| end + 1.day(), false) }
    }
}

impl Event<'_> {
    pub fn lasting((start, end): (Date, Date)) -> Self {
        Event { days: Some((start, end)), origin: None }
    }

    pub fn on(day: Date) -> Self {
        Event::lasting((day, day))
    }

    pub fn start(&self) -> Option<Date> {
        self.days.map(|(start, _)| start)
    }

    pub fn end(&self) -> Option<Date> {
        self.days.map(|(_, end)| end)
    }

    /// In milliseconds. One without a time is at midnight.
    pub fn instant(&self) -> Option<i64> {
        let days = days_between(Date::ZERO, self.start()?);
        Some(i64::from(days) * 86_400_000 + i64::from(self.origin.as_ref()?.times.0.unwrap_or(0)))
    }

    pub fn at_end(mut self) -> Self {
        self.days = self.end().map(|end| (end, end));
        self.origin.iter_mut().for_each(|origin| origin.times.0 = origin.times.1);
        self
    }

    pub fn moved(self, side: Side, length: Length) -> Self {
        let move_day = |day| step(day, side, length);
        Event { days: self.days.map(|(start, end)| (move_day(start), move_day(end))), ..self }
    }

    pub fn is_in(&self, codes: &Codes) -> bool {
        let Some(Origin { row, code, .. }) = &self.origin else { return false };
        let fits = |pattern: &Pattern| match *pattern {
            Pattern::Single(written) if is_hierarchical(row.system) => {
                code.starts_with(&normal(row.system, written))
            }
            Pattern::Single(written) => *code == normal(row.system, written),
            Pattern::Range(low, high) => {
                let (low, high) = (normal(row.system, low), normal(row.system, high));
                low <= *code && (*code <= high || code.starts_with(&high))
            }
        };
        match codes {
            Codes::WholeSystem(system) => row.system == *system,
            Codes::Listed(system, patterns) => row.system == *system && patterns.iter().any(fits),
            Codes::Containing(system, texts) => {
                row.system == *system
                    && texts.iter().any(|text| code.contains(&normal(system, text)))
            }
            Codes::Either(one, other) => self.is_in(one) || self.is_in(other),
            Codes::Except(kept, dropped) => self.is_in(kept) && !self.is_in(dropped),
        }
    }

    fn is_same_as(&self, other: &Event) -> bool {
        match (&self.origin, &other.origin) {
            (Some(one), Some(two)) => {
                std::ptr::eq(one.row, two.row)
                    && one.code == two.code
                    && one.times == two.times
                    && self.start() == other.start()
            }
            (None, None) => self.days == other.days,
            _ => false,
        }
    }

    /// Among events of one day, the least under this order wins.
    pub fn tie_break(&self, other: &Event, wants_greatest: bool) -> Ordering {
        fn order<T: Ord>(one: Option<T>, other: Option<T>, wants_greatest: bool) -> Ordering {
            match (one, other) {
                (Some(one), Some(other)) if wants_greatest => other.cmp(&one),
                (Some(one), Some(other)) => one.cmp(&other),
                (one, other) => one.is_none().cmp(&other.is_none()),
            }
        }
        macro_rules! by {
            ($origin:ident => $key:expr) => {{
                let [one, other] =
                    [self, other].map(|it| it.origin.as_ref().and_then(|$origin| $key));
                order(one, other, wants_greatest)
            }};
        }
        by!(origin => Some(origin.times.0))
            .then(by!(origin => Some((&origin.code, origin.row.system))))
            .then(by!(origin => origin.row.value))
            .then(order(self.end(), other.end(), wants_greatest))
            .then(by!(origin => origin.row.booked))
            .then(by!(origin => origin.row.dose))
            .then(by!(origin => origin.row.ward))
    }
}

fn normal(system: &str, code: &str) -> String {
    let code = code.to_uppercase();
    if is_hierarchical(system) { code.replace('.', "") } else { code }
}

pub fn step(day: Date, side: Side, Length(amount, unit, _): Length) -> Date {
    let span = match unit {
        Unit::Days => amount.days(),
        Unit::Weeks => amount.weeks(),
        Unit::Months => amount.months(),
        Unit::Years => amount.years(),
    };
    match side {
        Side::Before => day - span,
        Side::After => day + span,
    }
}

pub fn days_between(from: Date, to: Date) -> i32 {
    (to - from).get_days()
}

pub fn age(birth: Date, day: Date) -> i16 {
    let years = day.year() - birth.year();
    if birth + years.years() <= day { years } else { years - 1 }
}

pub fn distinct_days(events: &[Event]) -> Vec<Date> {
    let mut days: Vec<Date> = events.iter().filter_map(Event::start).collect();
    days.sort();
    days.dedup();
    days
}

/// Of copies of a row that have been moved to one day, the longest stays.
pub fn distinct(mut events: Vec<Event>) -> Vec<Event> {
    events.sort_by_key(|event| Reverse(event.end()));
    let mut kept: Vec<Event> = Vec::new();
    for event in events {
        if !kept.iter().any(|earlier| earlier.is_same_as(&event)) {
            kept.push(event);
        }
    }
    kept
}

pub fn episodes<'a>(events: &[Event], rules: &[Merging]) -> Vec<Event<'a>> {
    let mut spans: Vec<(Date, Date)> = events.iter().filter_map(|event| event.days).collect();
    let [mut gap, mut grace] = [None; 2];
    let mut stockpiles = false;
    for rule in rules {
        match *rule {
            Merging::Gap(length) => gap = Some(length),
            Merging::Grace(length) => grace = Some(length),
            Merging::Stockpile => stockpiles = true,
            Merging::Lasting(length) => {
                for (start, end) in &mut spans {
                    *end = (*end).max(step(*start, Side::After, length) - 1.day());
                }
            }
        }
    }
    let mut touching = 0.days();
    if let Some(grace) = grace {
        spans = merge(spans, |end| end, stockpiles);
        spans.iter_mut().for_each(|(_, end)| *end = step(*end, Side::After, grace));
        (stockpiles, touching) = (false, 1.day());
    }
    let reach = |end: Date| match gap {
        Some(gap) => step(end, Side::After, gap),
        None => end.saturating_add(touching),
    };
    merge(spans, reach, stockpiles).into_iter().map(Event::lasting).collect()
}

fn merge(
    mut spans: Vec<(Date, Date)>,
    reach: impl Fn(Date) -> Date,
    stockpiles: bool,
) -> Vec<(Date, Date)> {
    spans.sort();
    let mut merged: Vec<(Date, Date)> = Vec::new();
    for (start, end) in spans {
        match merged.last_mut() {
            Some((_, last)) if stockpiles && start <= *last => {
                *last += (days_between(start, end) + 1).days();
            }
            Some((_, last)) if start <= reach(*last) => *last = end.max(*last),
            _ => merged.push((start, end)),
        }
    }
    merged
}

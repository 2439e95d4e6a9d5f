//! Sets of events. Each has the columns of the table of all events, which are NULL in one that is
//! no row of the data.

use super::calls::shifted;
use super::lowering::{DomainId, EventTable, Lowering, PEOPLE};
use crate::base::day::{Day, Step};
use crate::base::period::CalendarPeriod;
use crate::plan::*;
use crate::sql::spans::merged;
use crate::sql::steps::StepKind;
use crate::sql::tree::{SortOrder::*, SqlType::*, *};

/// Past this, a set is stored, so that no query unfolds without bound.
const HEAVIEST_VIEW: usize = 6;

/// NULL for the end of an open observation period.
pub(super) fn known_end(last_day: Sql) -> Sql {
    last_day.only_if(last_day.le(iso_date("9999-12-31")))
}

impl Lowering<'_> {
    /// An event's columns after its days.
    fn details(&self) -> Vec<(Ident, SqlType)> {
        let numbers = ["first_time", "last_time", "event"].map(|name| (name.into(), BigInt));
        let texts = ["code_system", "code"].map(|name| (name.into(), Text));
        let mapped =
            self.loaded.columns.of_events.iter().map(|mapped| (mapped.column.clone(), mapped.kind));
        numbers.into_iter().chain(texts).chain(mapped).collect()
    }

    /// The columns of the event in a table, after the key.
    pub(super) fn event_in(&self, table: impl Into<Ident>) -> Vec<Sql> {
        let table = table.into();
        let details = self.details().into_iter().map(|(name, _)| table.col(name));
        (table.col("first_day"), table.col("last_day"), details).into_items()
    }

    /// The same for an event that has only its days.
    fn span(&self, first: &Sql, last: &Sql) -> Vec<SelectItem> {
        let blanks = self.details().into_iter().map(|(name, kind)| null_of(kind).named(name));
        (first.named("first_day"), last.named("last_day"), blanks).into_items()
    }

    /// The events that pass some tests, for each of some rows.
    pub(super) fn select_events(
        &self,
        at: DomainId,
        events: &EventTable,
        tests: impl SqlList,
    ) -> Select {
        self.select_rows(at, Some(events), self.event_in("e"), tests)
    }

    pub(super) fn events(&mut self, id: NodeId, at: DomainId) -> EventTable {
        let node = &self.extraction.graph[id];
        let at = self.home(id, at);
        if let Some(known) = self.sets.get(&(at, id)) {
            return known.clone();
        } else if let Some(shortcut) = node.shortcut {
            return self.events(shortcut, at);
        } else if let Op::This(_) = node.op {
            return EventTable { table: self.domains[at].table.clone(), at, weight: 1 };
        }
        let (role, query) = self.query_of_events(&node.op, at);
        let inputs = node.op.inputs().into_iter();
        let inputs = inputs.filter_map(|input| self.sets.get(&(self.home(input, at), input)));
        let weight = 1 + inputs.map(|input| input.weight).sum::<usize>();
        let is_stored =
            weight > HEAVIEST_VIEW || matches!(node.op, Op::Episodes { .. } | Op::Pick { .. });
        let (kind, weight) =
            if is_stored { (StepKind::Table, 0) } else { (StepKind::View, weight) };
        let events = EventTable { table: self.step(kind, id, at, role, query.into()), at, weight };
        self.sets.insert((at, id), events.clone());
        events
    }

    /// With a word for the name of its step.
    fn query_of_events(&mut self, op: &Op, at: DomainId) -> (&'static str, Select) {
        match op {
            Op::Scan(set) => {
                let rows =
                    select(("e.person", self.event_in("e"))).from(self.loaded.events.alias("e"));
                ("scan", rows.filter(self.loaded.hierarchies.test(set)))
            }
            Op::Calendar(calendar) => ("calendar", self.calendar(*calendar)),
            Op::Dated(date) => {
                let day = self.short(*date, at);
                ("date", self.select_rows(at, None, self.span(&day, &day), day.not_null()))
            }
            Op::Linked { link, leaf } => {
                let theirs = self.events(*leaf, PEOPLE).table;
                ("linked", self.through_link(link, theirs.alias("e"), self.event_in("e")))
            }
            Op::Union(members) => {
                let parts = members.iter().map(|member| {
                    let events = self.events(*member, at);
                    self.select_events(at, &events, ())
                });
                ("either", select_distinct("*").from(union_all(parts).alias("members")))
            }
            Op::Window { events, relation, negated } => {
                ("window", self.window(*events, *relation, *negated, at))
            }
            Op::Filter { events, level, test } => {
                ("where", self.filter(*events, *level, *test, at))
            }
            Op::Move { events, to } => ("moved", self.moved(*events, *to, at)),
            Op::Redate { events, days } => ("with dates", self.redated(*events, *days, at)),
            Op::Episodes { events, rule } => ("episodes", self.episodes(*events, *rule, at)),
            Op::Pick { events, which } => ("picked", self.pick(*events, *which, at)),
            _ => unreachable!("the compiler checks types"),
        }
    }

    fn calendar(&self, calendar: Calendar) -> Select {
        let (numbers, day) = match calendar {
            Calendar::Observation => {
                let span = self.span(&col("periods.first_day"), &col("periods.last_day"));
                return select(("periods.person", span)).from(self.loaded.periods.alias("periods"));
            }
            Calendar::NewYear => {
                let years = series(*Calendar::YEARS.start(), *Calendar::YEARS.end());
                (years, make_date(col("n").cast(Int), 1, 1))
            }
            Calendar::NewQuarter => first_days(CalendarPeriod::Quarter),
            Calendar::NewMonth => first_days(CalendarPeriod::Month),
            Calendar::Birthday => {
                (series(1, Calendar::OLDEST), col("people.birth").plus_months(int(12) * "n"))
            }
        };
        select(("people.person", self.span(&day, &day)))
            .from(self.loaded.people.alias("people"))
            .cross_join(numbers)
            .filter(day.le(self.extraction.data_end.unwrap_or(Day::MAX)))
    }

    fn moved(&mut self, events: NodeId, to: Destination, at: DomainId) -> Select {
        let events = self.events(events, at);
        let [first, last] = ["e.first_day", "e.last_day"].map(|day| match to {
            Destination::LastDay => known_end(col("e.last_day")),
            Destination::By(step) => col(day).plus(step),
            Destination::ByNumber(unit, number) => {
                shifted(&col(day), unit, &self.short(number, at), self.whole.contains(&number))
            }
        });
        let details = self.details().into_iter().map(|(name, _)| match (to, name.as_str()) {
            (Destination::LastDay, "first_time") => col("e.last_time").named("first_time"),
            _ => Ident::from("e").col(name).into(),
        });
        // An open observation period has no last day to move to.
        let stays = col("e.event").not_null().or(first.not_null());
        let columns = (first.named("first_day"), last.named("last_day"), details);
        self.select_rows(at, Some(&events), columns, stays)
    }

    fn redated(&mut self, events: NodeId, days: NewDays, at: DomainId) -> Select {
        let events = self.events(events, at);
        let tested = self.tested(events, days.level, &[days.start, days.end], at);
        let [first, last] = [days.start, days.end].map(|day| self.short(day, tested));
        let last = coalesce(last, if days.may_be_open { Day::MAX.into() } else { first.clone() });
        let table = &self.domains[tested].table;
        let details = self.details().into_iter().map(|(name, _)| table.col(name));
        let columns = (first.named("first_day"), last.named("last_day"), details);
        let query = select((self.key_in(table, at), columns)).filter(first.le(&last));
        self.with_sources(query, tested, None)
    }

    fn episodes(&mut self, events: NodeId, rule: EpisodeRule, at: DomainId) -> Select {
        let events = self.events(events, at);
        let [first, last] = ["e.first_day", "e.last_day"].map(col);
        let least_end = rule.lasting.map(|least| first.plus(least).plus_days(-1));
        let end = least_end.map_or(last.clone(), |least| greatest(&last, least));
        let mut rows =
            self.select_rows(at, Some(&events), (&first, end.named("last_day")), first.not_null());
        let key = &self.domains[at].key[..];
        let has_grace = rule.grace != Step::ZERO;
        if has_grace {
            // Only the supply is stockpiled, so the grace period comes after that.
            let supply = if rule.stockpile { merged(rows, key, Step::ZERO, true) } else { rows };
            let end = col("last_day").plus(rule.grace).named("last_day");
            rows = select((key, "first_day", end)).from(supply.alias("supply"));
        }
        let spans = merged(rows, key, rule.gap, rule.stockpile && !has_grace);
        select((self.key_in(&"e".into(), at), self.span(&first, &last))).from(spans.alias("e"))
    }

    /// Events of one day go by time, code, value, end and other columns. A record without a time is
    /// the earliest of its day. Otherwise, what is known beats what is missing.
    fn pick(&mut self, events: NodeId, which: EventPosition, at: DomainId) -> Select {
        let events = self.events(events, at);
        let (by_day, by_time, by_rest, nth) = match which {
            EventPosition::Last => (Descending, DescendingNullsLast, DescendingNullsLast, 1),
            EventPosition::Each => unreachable!("a summary has replaced it"),
            EventPosition::Nth(nth) => (Ascending, NullsFirst, NullsLast, nth),
        };
        let columns = self.loaded.columns.of_events.iter();
        let (value, others): (Vec<_>, Vec<_>) = columns.partition(|column| column.name == "value");
        let [value, others] =
            [value, others].map(|all| Vec::from_iter(all.iter().map(|column| column.ordered())));
        let rest: Vec<Sql> =
            (bytewise("code"), bytewise("code_system"), value, "last_day", others).into_items();
        let records_first = when(col("event").is_null(), 1).otherwise(0);
        let rest = rest.iter().map(|column| column.sorted(by_rest));
        let ties = (records_first, col("first_time").sorted(by_time), rest, "event");
        let key = &self.domains[at].key[..];
        // The nth event is the first one of the nth day.
        let place = match nth > 1 {
            true => row_number().over((key, "first_day"), ties),
            false => row_number().over(key, (col("first_day").sorted(by_day), ties)),
        };
        let day_rank = (nth > 1).then(|| dense_rank().over(key, "first_day").named("day_rank"));
        let ranked = select(("*", place.named("place"), day_rank)).from(events.table);
        select((self.key_in(&"e".into(), at), self.event_in("e")))
            .from(ranked.filter(col("first_day").not_null()).alias("e"))
            .filter((col("place").equals(1), (nth > 1).then(|| col("day_rank").equals(int(nth)))))
    }
}

/// The numbers `n` of the periods, and the first day of each.
fn first_days(period: CalendarPeriod) -> (FromItem, Sql) {
    let numbers = period.numbers_in(Calendar::YEARS);
    let first = Sql::from(period.first_day(numbers.start));
    let months = int(period.months()) * "n";
    (series(0, numbers.end - numbers.start - 1), first.plus_months(months))
}

//! Sets of events. Each has the columns of the table of all events, which are NULL in one that is
//! no row of the data.

use super::{At, Events, Lowering, PEOPLE, Rows, Value};
use crate::base::day::{Day, Step};
use crate::plan::*;
use crate::sql::dialect::{all, holds};
use crate::sql::load::Stored;
use crate::sql::spans::merged;
use crate::sql::steps::{Kind, indented, select};

/// Past this, a set is stored, so that no query unfolds without bound.
const HEAVIEST_VIEW: usize = 6;

impl Lowering<'_> {
    /// Those after the days.
    fn details(&self) -> Vec<(String, &'static str)> {
        let text = self.dialect.text_type();
        let fixed = [
            ("first_time", "BIGINT"),
            ("last_time", "BIGINT"),
            ("event", "BIGINT"),
            ("code_system", text),
            ("code", text),
        ]
        .map(|(name, kind)| (name.to_owned(), kind));
        let own = self
            .loaded
            .event_columns
            .iter()
            .map(|own| (own.column.clone(), own.sql_type(self.dialect)));
        fixed.into_iter().chain(own).collect()
    }

    /// `SELECT` of a key and of the event `e`.
    fn select_event(&self, key: Vec<String>) -> String {
        let days = ["e.first_day", "e.last_day"].map(str::to_owned);
        select(
            key.into_iter()
                .chain(days)
                .chain(self.details().into_iter().map(|(name, _)| format!("e.{name}"))),
        )
    }

    /// `SELECT` of a key and of an event that has only its days.
    fn select_span(&self, key: Vec<String>, days: [String; 2]) -> String {
        let blanks = self
            .details()
            .into_iter()
            .map(|(name, kind)| format!("CAST(NULL AS {kind}) AS {name}"));
        select(key.into_iter().chain(named_days(days)).chain(blanks))
    }

    pub(super) fn events(&mut self, id: NodeId, at: At) -> Events {
        let (node, at) = (&self.extraction.graph[id], self.home(id, at));
        if let Some(known) = self.sets.get(&(at, id)) {
            return known.clone();
        } else if let Some(shortcut) = node.shortcut {
            return self.events(shortcut, at);
        }
        let (role, query) = match &node.op {
            Op::This(_) => return Events { table: self.domains[at].table.clone(), at, weight: 1 },
            Op::Scan(set) => {
                let (columns, test) = (
                    self.select_event(vec!["e.person".into()]),
                    self.loaded.hierarchies.test(set, self.dialect),
                );
                ("scan", format!("{columns}\nFROM {} AS e\nWHERE {test}", self.loaded.events))
            }
            Op::Calendar(calendar) => ("calendar", self.calendar(*calendar)),
            Op::Dated(date) => {
                let day = self.short(*date, at);
                let (from, key) = self.from(at, None, [&day]);
                (
                    "date",
                    format!(
                        "{}\nFROM {from}\nWHERE {} IS NOT NULL",
                        self.select_span(key, [&day.sql; 2].map(String::clone)),
                        day.sql
                    ),
                )
            }
            Op::Linked { link, leaf } => {
                let (theirs, link) =
                    (self.events(*leaf, PEOPLE).table, Stored::column_of(&self.loaded.links, link));
                let columns = self.select_event(vec!["own.person".into()]);
                (
                    "linked",
                    format!(
                        "{columns}\nFROM {} AS own JOIN {theirs} AS e ON e.person = own.{link}",
                        self.loaded.people
                    ),
                )
            }
            Op::Union(members) => {
                let part = |member: &NodeId| {
                    let events = self.events(*member, at);
                    let (from, key) = self.from(at, Some(&events), []);
                    format!("{}\nFROM {from}", self.select_event(key))
                };
                let all = indented(&Vec::from_iter(members.iter().map(part)).join("\nUNION ALL\n"));
                ("either", format!("SELECT DISTINCT * FROM {all} AS members"))
            }
            Op::Window { events, relation, negated } => {
                ("window", self.window(*events, *relation, *negated, at))
            }
            Op::Filter { events, level, test } => {
                ("where", self.filter(*events, *level, *test, at))
            }
            Op::Move { events, to } => ("moved", self.moved(*events, *to, at)),
            Op::Episodes { events, rule } => ("episodes", self.episodes(*events, *rule, at)),
            Op::Pick { events, which } => ("picked", self.pick(*events, *which, at)),
            _ => unreachable!("the compiler checks types"),
        };
        let inputs = node
            .op
            .inputs()
            .into_iter()
            .filter_map(|input| self.sets.get(&(self.home(input, at), input)));
        let weight = 1 + inputs.map(|own| own.weight).sum::<usize>();
        let is_stored =
            weight > HEAVIEST_VIEW || matches!(node.op, Op::Episodes { .. } | Op::Pick { .. });
        let table = self.step(if is_stored { Kind::Table } else { Kind::View }, id, role, query);
        let events = Events { table, at, weight: if is_stored { 0 } else { weight } };
        self.sets.insert((at, id), events.clone());
        events
    }

    fn calendar(&self, calendar: Calendar) -> String {
        let (dialect, person) = (self.dialect, vec!["own.person".to_owned()]);
        let (series, day) = match calendar {
            Calendar::Observation => {
                let columns =
                    self.select_span(person, ["own.first_day", "own.last_day"].map(str::to_owned));
                return format!("{columns}\nFROM {} AS own", self.loaded.periods);
            }
            Calendar::NewYear => (
                dialect.series(*Calendar::YEARS.start(), *Calendar::YEARS.end()),
                "make_date(CAST(n AS INT), 1, 1)".to_owned(),
            ),
            Calendar::Birthday => (
                dialect.series(1, Calendar::OLDEST),
                dialect.plus_months("own.birth", "CAST(12 * n AS INT)"),
            ),
        };
        let last = dialect.date(self.extraction.data_end.unwrap_or(Day::MAX));
        let columns = self.select_span(person, [&day; 2].map(String::clone));
        format!(
            "{columns}\nFROM {} AS own CROSS JOIN {series}\nWHERE {day} <= {last}",
            self.loaded.people
        )
    }

    /// The first and last day of what is at most one event.
    fn days_of(&mut self, id: NodeId, at: At) -> [Value; 2] {
        match self.extraction.graph[id].op {
            Op::Dated(date) => [0, 1].map(|_| self.short(date, at)),
            _ => {
                let Events { table, at, .. } = self.events(id, at);
                ["first_day", "last_day"].map(|column| Value::column(&table, at, column))
            }
        }
    }

    fn window(&mut self, events: NodeId, relation: Relation, negated: bool, at: At) -> String {
        let (dialect, events) = (self.dialect, self.events(events, at));
        let fits = |first: &str, last: &str| match relation {
            Relation::Near { from, to, .. } => {
                let bound = |step: Option<Step>, sign: &str| {
                    Some(format!("e.first_day {sign} {}", dialect.plus(first, step?)))
                };
                let bounds =
                    Vec::from_iter([bound(from, ">="), bound(to, "<=")].into_iter().flatten());
                if bounds.is_empty() {
                    format!("{first} IS NOT NULL")
                } else {
                    bounds.join(" AND ")
                }
            }
            Relation::Covering(_) => format!("{first} BETWEEN e.first_day AND e.last_day"),
            _ => format!("e.first_day BETWEEN {first} AND {last}"),
        };
        let (days, anchors) = match relation {
            Relation::Between(from, to) => (vec![self.value(from, at), self.value(to, at)], None),
            Relation::Near { anchor, .. }
            | Relation::During(anchor)
            | Relation::Covering(anchor) => match self.extraction.graph[anchor].kind {
                Type::Event => (self.days_of(anchor, at).into(), None),
                _ => (Vec::new(), Some(self.events(anchor, at))),
            },
        };
        let (from, key) = self.from(at, Some(&events), &days);
        let test = match anchors {
            Some(anchors) => {
                let base = key[0].trim_end_matches(".person");
                let (same, fits) = (
                    self.same_key("anchor", base, anchors.at),
                    fits("anchor.first_day", "anchor.last_day"),
                );
                format!(
                    "EXISTS (\n  SELECT 1 FROM {} AS anchor\n  WHERE {same} AND {fits})",
                    anchors.table
                )
            }
            None if negated => holds(&fits(&days[0].sql, &days[1].sql)),
            None => fits(&days[0].sql, &days[1].sql),
        };
        let not = if negated { "NOT " } else { "" };
        format!(
            "{}\nFROM {from}\nWHERE e.first_day IS NOT NULL AND {not}{test}",
            self.select_event(key)
        )
    }

    fn filter(&mut self, id: NodeId, level: u8, test: NodeId, at: At) -> String {
        let (graph, events) = (&self.extraction.graph, self.events(id, at));
        if !graph[test].grain.reads_this(level) {
            let holds = self.value(test, at);
            let (from, key) = self.from(at, Some(&events), [&holds]);
            return format!("{}\nFROM {from}\nWHERE {}", self.select_event(key), holds.sql);
        }
        let own = Vec::from_iter(
            graph.reachable([test]).into_iter().filter(|id| graph[*id].grain.reads_this(level)),
        );
        let is_in_place = |id: &NodeId| match &graph[*id].op {
            Op::This(_) => true,
            Op::Field { event, .. } => matches!(graph[*event].op, Op::This(_)),
            Op::Call { function, .. } => {
                !matches!(function, Function::Observed | Function::Fitted(..))
            }
            _ => false,
        };
        let has_key = own.len() > 8 || !own.iter().all(is_in_place);
        let (from, key) = self.from(at, Some(&events), []);
        let mut rows = self.select_event(key.clone());
        let column = format!("this_{}", self.domains[at].key.len());
        if has_key {
            rows += &format!(
                ",\n  row_number() OVER (PARTITION BY {} ORDER BY e.first_day, e.event, e.last_day, e.first_time) AS {column}",
                key.join(", ")
            );
        }
        let table = match (has_key, events.at == at) {
            (false, true) => events.table,
            _ => self.steps.add(
                if has_key { Kind::Table } else { Kind::View },
                "tested",
                "The events that a `where` tests.",
                format!("{rows}\nFROM {from}"),
            ),
        };
        let tested = self.child(
            at,
            table.clone(),
            has_key.then_some(&column),
            Rows::Tested { level, has_key },
        );
        let holds = self.value(test, tested);
        let columns = ["first_day".to_owned(), "last_day".to_owned()]
            .into_iter()
            .chain(self.details().into_iter().map(|own| own.0));
        let columns = self
            .key_in(&table, at)
            .into_iter()
            .chain(columns.map(|name| format!("{table}.{name}")));
        format!(
            "{}\nFROM {}\nWHERE {}",
            select(columns),
            self.from(tested, None, [&holds]).0,
            holds.sql
        )
    }

    fn moved(&mut self, events: NodeId, to: Destination, at: At) -> String {
        let events = self.events(events, at);
        let (from, key) = self.from(at, Some(&events), []);
        let days = match to {
            Destination::LastDay => [0, 1].map(|_| known_end("e.last_day")),
            Destination::By(step) => {
                ["e.first_day", "e.last_day"].map(|day| self.dialect.plus(day, step))
            }
        };
        // An open observation period has no last day to move to.
        let stays = format!("e.event IS NOT NULL OR {} IS NOT NULL", days[0]);
        let detail = |(name, _): (String, &str)| match (to, name.as_str()) {
            (Destination::LastDay, "first_time") => "e.last_time AS first_time".to_owned(),
            _ => format!("e.{name}"),
        };
        let details = self.details().into_iter().map(detail);
        let columns = select(key.into_iter().chain(named_days(days)).chain(details));
        format!("{columns}\nFROM {from}\nWHERE {stays}")
    }

    fn episodes(&mut self, events: NodeId, rule: EpisodeRule, at: At) -> String {
        let (dialect, events) = (self.dialect, self.events(events, at));
        let (from, key) = self.from(at, Some(&events), []);
        let least_end =
            rule.lasting.map(|least| dialect.plus_days(&dialect.plus("e.first_day", least), "-1"));
        let end = least_end
            .map_or("e.last_day".to_owned(), |least| format!("greatest(e.last_day, {least})"));
        let rows = format!(
            "SELECT {}, e.first_day, {end} AS last_day\nFROM {from}\nWHERE e.first_day IS NOT NULL",
            key.join(", ")
        );
        let key = &self.domains[at].key;
        let spans = if rule.grace == Step::ZERO {
            merged(dialect, &rows, key, rule.gap, rule.stockpile)
        } else {
            // Only the supply is stockpiled, so the grace period comes after that.
            let supply =
                if rule.stockpile { merged(dialect, &rows, key, Step::ZERO, true) } else { rows };
            let lengthened = format!(
                "SELECT {}, first_day, {} AS last_day\nFROM {} AS supply",
                key.join(", "),
                dialect.plus("last_day", rule.grace),
                indented(&supply)
            );
            merged(dialect, &lengthened, key, rule.gap, false)
        };
        let columns = self
            .select_span(self.key_in("e", at), ["e.first_day", "e.last_day"].map(str::to_owned));
        format!("{columns}\nFROM {} AS e", indented(&spans))
    }

    /// Events of one day go by time, code, value, end and other columns. A record without a time is
    /// the earliest of its day. Otherwise, what is known beats what is missing.
    fn pick(&mut self, events: NodeId, which: Which, at: At) -> String {
        let (dialect, events) = (self.dialect, self.events(events, at));
        let (direction, nth) = match which {
            Which::Last => (" DESC", 1),
            Which::Nth(nth) => ("", nth),
        };
        let columns = &self.loaded.event_columns;
        let (value, others): (Vec<_>, Vec<_>) = columns.iter().partition(|own| own.name == "value");
        let ordered =
            |all: Vec<&Stored>| Vec::from_iter(all.iter().map(|own| own.ordered(dialect)));
        let ties = [
            ["code", "code_system"].map(|own| dialect.bytewise(own)).into(),
            ordered(value),
            vec!["last_day".to_owned()],
            ordered(others),
        ];
        let ties = Vec::from_iter(
            ties.concat().into_iter().map(|own| format!("{own}{direction} NULLS LAST")),
        )
        .join(", ");
        let by_time = if which == Which::Last { "DESC NULLS LAST" } else { "ASC NULLS FIRST" };
        let ties =
            format!("CASE WHEN event IS NULL THEN 1 ELSE 0 END, first_time {by_time}, {ties}");
        let key = self.domains[at].key.join(", ");
        let days = if nth > 1 {
            format!("PARTITION BY {key}, first_day ORDER BY")
        } else {
            format!("PARTITION BY {key} ORDER BY first_day{direction},")
        };
        let mut ranks = format!("row_number() OVER (\n  {days} {ties}, event) AS place");
        if nth > 1 {
            ranks += &format!(
                ",\n  dense_rank() OVER (PARTITION BY {key} ORDER BY first_day) AS day_rank"
            );
        }
        let ranked = indented(&format!(
            "SELECT *, {ranks}\nFROM {} WHERE first_day IS NOT NULL",
            events.table
        ));
        let test = all(["place = 1".to_owned()]
            .into_iter()
            .chain((nth > 1).then(|| format!("day_rank = {nth}"))));
        format!("{}\nFROM {ranked} AS e\nWHERE {test}", self.select_event(self.key_in("e", at)))
    }
}

fn named_days([first, last]: [String; 2]) -> [String; 2] {
    [format!("{first} AS first_day"), format!("{last} AS last_day")]
}

/// NULL for the end of an open observation period.
pub(super) fn known_end(last_day: &str) -> String {
    format!("CASE WHEN {last_day} <= DATE '9999-12-31' THEN {last_day} END")
}

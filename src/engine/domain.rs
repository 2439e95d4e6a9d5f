//! The rows that nodes are evaluated over: people, their entries, pieces of those, or events under a `where`.
//!
//! Each row of a domain belongs to a row of its parent. A node is worked out in the outermost
//! domain that has all it needs, and its values are handed down from there.

use std::borrow::Cow;
use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;

use super::Shared;
use super::cohorts::Entries;
use super::event_sets::{Event, EventSets};
use crate::base::day::Day;
use crate::base::random::{mix, unit_interval};
use crate::data::Column;
use crate::plan::*;

pub(super) type Cells<T> = Rc<[Option<T>]>;
pub(super) type Text<'a> = Cow<'a, str>;

#[derive(Clone)]
pub(super) enum Values<'a> {
    Events(Rc<EventSets>),
    Dates(Cells<Day>),
    Truths(Cells<bool>),
    Numbers(Cells<f64>),
    Texts(Cells<Text<'a>>),
}

pub(super) struct Domain<'p, 'a> {
    pub shared: &'a Shared<'a>,
    /// Each row's person, as a position in the store.
    pub people: Vec<u32>,
    kind: Kind<'p, 'a>,
    parent: Option<(&'p Domain<'p, 'a>, &'p [u32])>,
    known: RefCell<HashMap<NodeId, Values<'a>>>,
}

enum Kind<'p, 'a> {
    People,
    Entries(&'p Entries, &'a Cohort),
    /// With the first day of each.
    Pieces(&'p [Option<Day>]),
    Tested {
        level: u8,
        events: &'p [Event],
    },
}

impl<'p, 'a> Domain<'p, 'a> {
    pub fn of_people(shared: &'a Shared<'a>, people: impl Iterator<Item = usize>) -> Self {
        let people = people.map(|person| person as u32).collect();
        Domain { shared, people, kind: Kind::People, parent: None, known: RefCell::default() }
    }

    pub fn entries(&'p self, entries: &'p Entries, cohort: &'a Cohort) -> Self {
        self.child(Kind::Entries(entries, cohort), &entries.owners)
    }

    pub fn pieces(&'p self, first_days: &'p [Option<Day>], owners: &'p [u32]) -> Self {
        self.child(Kind::Pieces(first_days), owners)
    }

    /// A row for each of `events`, which belong to the rows `owners`.
    pub fn tested(&'p self, level: u8, events: &'p [Event], owners: &'p [u32]) -> Self {
        self.child(Kind::Tested { level, events }, owners)
    }

    fn child(&'p self, kind: Kind<'p, 'a>, owners: &'p [u32]) -> Self {
        let people = owners.iter().map(|owner| self.people[*owner as usize]).collect();
        Domain {
            shared: self.shared,
            people,
            kind,
            parent: Some((self, owners)),
            known: RefCell::default(),
        }
    }

    pub fn rows(&self) -> usize {
        self.people.len()
    }

    /// The cohort whose entries these rows belong to.
    pub fn cohort(&self) -> Option<&'a Cohort> {
        if let Kind::Entries(_, cohort) = self.kind {
            Some(cohort)
        } else {
            self.parent?.0.cohort()
        }
    }

    pub fn values(&self, id: NodeId) -> Values<'a> {
        if let Some(values) = self.known.borrow().get(&id) {
            return values.clone();
        }
        let node = &self.shared.extraction.graph[id];
        let belongs_here = match self.kind {
            Kind::People => true,
            Kind::Entries(..) => node.grain.is_per_entry(),
            Kind::Pieces(_) => node.grain.now,
            Kind::Tested { level, .. } => node.grain.reads_this(level),
        };
        let values = match self.parent {
            Some((parent, owners)) if !belongs_here => parent.values(id).gathered(owners),
            _ => self.compute(id, node),
        };
        self.known.borrow_mut().insert(id, values.clone());
        values
    }

    fn compute(&self, id: NodeId, node: &'a Node) -> Values<'a> {
        if let Some(shortcut) = node.shortcut {
            return self.values(shortcut);
        }
        let events = match &node.op {
            Op::Constant(constant) => return self.constant(constant),
            Op::Person(field) => return self.person_field(field),
            Op::Entry(field) => return self.entry_field(*field),
            Op::Field { event, field } => return self.event_field(*event, field),
            Op::Aggregate { events, function } => {
                return self.doubted(self.aggregate(*events, function), *events);
            }
            Op::Linked { .. } => return self.linked(id),
            Op::Call { function, arguments } => return self.call(function, arguments),
            Op::This(_) => {
                let Kind::Tested { events, .. } = self.kind else {
                    unreachable!("`this` is inside `where`")
                };
                EventSets::build(self.rows(), |row, out| out.push(events[row]))
            }
            Op::Dated(date) => {
                let days = self.dates(*date);
                EventSets::build(self.rows(), |row, out| {
                    out.extend(days[row].map(|day| Event::spanning(day, day)))
                })
            }
            Op::Scan(_) => {
                let found = self.scans_with(id).map(|(id, own)| (id, Values::Events(Rc::new(own))));
                self.known.borrow_mut().extend(found);
                return self.values(id);
            }
            Op::Calendar(calendar) => self.calendar(*calendar),
            Op::Union(members) => self.union(members),
            Op::Window { events, relation, negated } => self.window(*events, *relation, *negated),
            Op::Filter { events, level, test } => self.filter(*events, *level, *test),
            Op::Move { events, to } => self.moved(*events, *to),
            Op::Episodes { events, rule } => self.episodes(*events, *rule),
            Op::Pick { events, which } => self.pick(*events, *which),
        };
        Values::Events(Rc::new(events))
    }

    pub fn each_row<T>(&self, value: impl FnMut(usize) -> Option<T>) -> Cells<T> {
        (0..self.rows()).map(value).collect()
    }

    fn constant(&self, constant: &'a Constant) -> Values<'a> {
        match constant {
            Constant::Number(number) => Values::Numbers(self.each_row(|_| Some(number.0))),
            Constant::Date(day) => Values::Dates(self.each_row(|_| Some(*day))),
            Constant::Text(text) => Values::Texts(self.each_row(|_| Some(text.into()))),
            Constant::Truth(truth) => Values::Truths(self.each_row(|_| Some(*truth))),
            Constant::Unknown => Values::Truths(self.each_row(|_| None)),
        }
    }

    fn person_field(&self, field: &PersonField) -> Values<'a> {
        let people = &self.shared.store.people;
        let person = |row: usize| self.people[row] as usize;
        match field {
            PersonField::Birth => Values::Dates(self.each_row(|row| people.birth[person(row)])),
            PersonField::Death => Values::Dates(self.each_row(|row| people.death[person(row)])),
            PersonField::Column(name) => {
                self.column(&people.columns[name], |row| Some(person(row)))
            }
            PersonField::Random => {
                let seed = mix(self.shared.extraction.seed);
                Values::Numbers(
                    self.each_row(|row| {
                        Some(unit_interval(mix(seed ^ mix(people.keys[person(row)]))))
                    }),
                )
            }
        }
    }

    fn entry_field(&self, field: EntryField) -> Values<'a> {
        match (field, &self.kind) {
            (EntryField::Index, Kind::Entries(entries, _)) => {
                Values::Dates(entries.index.as_slice().into())
            }
            (EntryField::Exit, Kind::Entries(entries, _)) => {
                Values::Dates(entries.exit.as_slice().into())
            }
            (EntryField::Case, Kind::Entries(entries, _)) => {
                Values::Truths(self.each_row(|row| Some(entries.is_case[row])))
            }
            (EntryField::Cohort, &Kind::Entries(_, cohort)) => {
                Values::Texts(self.each_row(|_| Some(cohort.naming.name.as_str().into())))
            }
            (EntryField::Now, Kind::Pieces(first_days)) => Values::Dates((*first_days).into()),
            _ => unreachable!("the compiler checks where {field:?} may stand"),
        }
    }

    /// A column of the store, at the row of it that `stored` gives for each row here.
    pub fn column(
        &self,
        column: &'a Column,
        stored: impl Fn(usize) -> Option<usize>,
    ) -> Values<'a> {
        match column {
            Column::Numbers(_) => Values::Numbers(self.each_row(|row| column.number(stored(row)?))),
            Column::Dates(_) => Values::Dates(self.each_row(|row| column.date(stored(row)?))),
            Column::Categories { .. } => {
                Values::Texts(self.each_row(|row| column.level(stored(row)?).map(Cow::from)))
            }
        }
    }

    pub fn events(&self, id: NodeId) -> Rc<EventSets> {
        let Values::Events(events) = self.values(id) else {
            unreachable!("the compiler checks types")
        };
        events
    }

    pub fn dates(&self, id: NodeId) -> Cells<Day> {
        let Values::Dates(dates) = self.values(id) else {
            unreachable!("the compiler checks types")
        };
        dates
    }

    pub fn truths(&self, id: NodeId) -> Cells<bool> {
        let Values::Truths(truths) = self.values(id) else {
            unreachable!("the compiler checks types")
        };
        truths
    }

    pub fn numbers(&self, id: NodeId) -> Cells<f64> {
        let Values::Numbers(numbers) = self.values(id) else {
            unreachable!("the compiler checks types")
        };
        numbers
    }

    pub fn texts(&self, id: NodeId) -> Cells<Text<'a>> {
        let Values::Texts(texts) = self.values(id) else {
            unreachable!("the compiler checks types")
        };
        texts
    }
}

impl<'a> Values<'a> {
    pub fn gathered(&self, rows: &[u32]) -> Values<'a> {
        fn gather<T: Clone>(cells: &Cells<T>, rows: &[u32]) -> Cells<T> {
            rows.iter().map(|row| cells[*row as usize].clone()).collect()
        }
        match self {
            Values::Events(events) => Values::Events(Rc::new(events.gathered(rows))),
            Values::Dates(cells) => Values::Dates(gather(cells, rows)),
            Values::Truths(cells) => Values::Truths(gather(cells, rows)),
            Values::Numbers(cells) => Values::Numbers(gather(cells, rows)),
            Values::Texts(cells) => Values::Texts(gather(cells, rows)),
        }
    }

    /// Whether a row's value is that of the row before it.
    pub fn repeats(&self, row: usize) -> bool {
        match self {
            Values::Events(events) => events.of(row) == events.of(row - 1),
            Values::Dates(cells) => cells[row] == cells[row - 1],
            Values::Truths(cells) => cells[row] == cells[row - 1],
            Values::Numbers(cells) => cells[row] == cells[row - 1],
            Values::Texts(cells) => cells[row] == cells[row - 1],
        }
    }

    pub fn is_missing(&self, row: usize) -> bool {
        match self {
            Values::Events(_) => false,
            Values::Dates(cells) => cells[row].is_none(),
            Values::Truths(cells) => cells[row].is_none(),
            Values::Numbers(cells) => cells[row].is_none(),
            Values::Texts(cells) => cells[row].is_none(),
        }
    }
}

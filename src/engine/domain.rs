//! The rows that nodes are evaluated over: people, their entries, pieces of those, or events under a `where`.
//!
//! Each row of a domain belongs to a row of its parent. A node is worked out in the outermost
//! domain that has all it needs, and its values are handed down from there.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;

use super::entries::Entries;
use super::episodes::episodes;
use super::event_sets::{EventSets, ScannedRecord, SetEvent};
use super::shared::Shared;
use crate::base::day::Day;
use crate::base::numbers::is_everyone;
use crate::base::random::{mix, unit_interval};
use crate::data::Column;
use crate::plan::*;

pub(super) type PerRow<T> = Rc<[Option<T>]>;
pub(super) type TextValue<'a> = Cow<'a, str>;

#[derive(Clone)]
pub(super) enum NodeValues<'a> {
    Events(Rc<EventSets>),
    Dates(PerRow<Day>),
    Truths(PerRow<bool>),
    Numbers(PerRow<f64>),
    Texts(PerRow<TextValue<'a>>),
}

pub(super) struct Domain<'p, 'a> {
    pub shared: &'a Shared<'a>,
    /// Each row's person, as a position in the store.
    pub people: Vec<u32>,
    kind: RowKind<'p, 'a>,
    parent: Option<(&'p Domain<'p, 'a>, &'p [u32])>,
    /// Whether each row of the parent has just one here.
    has_rows_of_parent: bool,
    known: RefCell<HashMap<NodeId, NodeValues<'a>>>,
    /// What each scan finds, if the rows are people.
    pub scanned: OnceCell<Vec<Vec<ScannedRecord>>>,
    /// See `crowded`.
    pub crowded: OnceCell<bool>,
    pub known_parts: RefCell<HashMap<NodeId, Vec<EventSets>>>,
}

enum RowKind<'p, 'a> {
    People,
    /// Some of those of the parent, whose scans they share.
    SomePeople,
    Entries(&'p Entries, &'a Cohort),
    /// With the first day of each.
    Pieces(&'p [Option<Day>]),
    Tested {
        level: u8,
        events: &'p [SetEvent],
    },
}

/// Defines the method that gives the values of a node of one type.
macro_rules! typed_values {
    ($method:ident, $variant:ident, $values:ty) => {
        pub fn $method(&self, id: NodeId) -> $values {
            let NodeValues::$variant(values) = self.values(id) else {
                unreachable!("the compiler checks types")
            };
            values
        }
    };
}

impl<'p, 'a> Domain<'p, 'a> {
    pub fn of_people(shared: &'a Shared<'a>, people: impl Iterator<Item = usize>) -> Self {
        let people = people.map(|person| person as u32).collect();
        Domain::new(shared, people, RowKind::People)
    }

    fn new(shared: &'a Shared<'a>, people: Vec<u32>, kind: RowKind<'p, 'a>) -> Self {
        let (known, scanned, crowded, known_parts) = Default::default();
        Domain {
            shared,
            people,
            kind,
            parent: None,
            has_rows_of_parent: false,
            known,
            scanned,
            crowded,
            known_parts,
        }
    }

    pub fn some_people(&'p self, rows: &'p [u32]) -> Self {
        self.child(RowKind::SomePeople, rows)
    }

    pub fn entries(&'p self, entries: &'p Entries, cohort: &'a Cohort) -> Self {
        self.child(RowKind::Entries(entries, cohort), &entries.owners)
    }

    pub fn pieces(&'p self, first_days: &'p [Option<Day>], owners: &'p [u32]) -> Self {
        self.child(RowKind::Pieces(first_days), owners)
    }

    /// A row for each of `events`, which belong to the rows `owners`.
    pub fn tested(&'p self, level: u8, events: &'p [SetEvent], owners: &'p [u32]) -> Self {
        self.child(RowKind::Tested { level, events }, owners)
    }

    fn child(&'p self, kind: RowKind<'p, 'a>, owners: &'p [u32]) -> Self {
        let has_rows_of_parent = is_everyone(owners, self.rows());
        let people = match has_rows_of_parent {
            true => self.people.clone(),
            false => owners.iter().map(|owner| self.people[*owner as usize]).collect(),
        };
        Domain {
            parent: Some((self, owners)),
            has_rows_of_parent,
            ..Domain::new(self.shared, people, kind)
        }
    }

    pub fn rows(&self) -> usize {
        self.people.len()
    }

    /// The cohort whose entries these rows belong to.
    pub fn cohort(&self) -> Option<&'a Cohort> {
        if let RowKind::Entries(_, cohort) = self.kind {
            Some(cohort)
        } else {
            self.parent?.0.cohort()
        }
    }

    pub fn values(&self, id: NodeId) -> NodeValues<'a> {
        if let Some(values) = self.known.borrow().get(&id) {
            return values.clone();
        }
        let node = &self.shared.extraction.graph[id];
        let values = match self.parent_for(node) {
            Some((parent, _)) if self.has_rows_of_parent => parent.values(id),
            Some((parent, owners)) => parent.values(id).gathered(owners),
            None => self.compute(id, node),
        };
        self.known.borrow_mut().insert(id, values.clone());
        values
    }

    /// The parent, with the row of it that each row here belongs to, if a node is worked out there.
    pub fn parent_for(&self, node: &Node) -> Option<(&'p Domain<'p, 'a>, &'p [u32])> {
        let belongs_here = match self.kind {
            RowKind::People | RowKind::SomePeople => true,
            RowKind::Entries(..) => node.grain.is_per_entry(),
            RowKind::Pieces(_) => node.grain.now,
            RowKind::Tested { level, .. } => node.grain.reads_this(level),
        };
        self.parent.filter(|_| !belongs_here)
    }

    fn compute(&self, id: NodeId, node: &'a Node) -> NodeValues<'a> {
        if let Some(shortcut) = node.shortcut {
            return self.values(shortcut);
        }
        let events = match &node.op {
            Op::Constant(constant) => return self.constant(constant, node.kind),
            Op::Person(field) => return self.person_field(field),
            Op::Entry(field) => return self.entry_field(*field),
            Op::Field { event, field } => return self.event_field(*event, field),
            Op::Aggregate { events, function } => {
                return self.unknown_if_unlinked(self.aggregate(*events, function), *events);
            }
            Op::Summarise { events, level, value, statistic } => {
                let summary = self.summarise(*events, *level, *value, *statistic);
                return self.unknown_if_unlinked(summary, *events);
            }
            Op::Linked { .. } => return self.linked(id),
            Op::Call { function, arguments } => return self.call(function, arguments),
            Op::This(_) => {
                let RowKind::Tested { events, .. } = self.kind else {
                    unreachable!("`this` is inside `where`")
                };
                EventSets::of_each(events)
            }
            Op::Dated(date) => EventSets::of_days(&self.dates(*date)),
            Op::Scan(_) => match self.parent {
                Some((everyone, rows)) => everyone.scan_among(id, rows),
                None => self.scan(id),
            },
            Op::Calendar(calendar) => self.calendar(*calendar),
            Op::Union(members) => self.union(members),
            Op::Window { events, relation, negated } => {
                self.window(&self.events(*events), *relation, *negated).joined()
            }
            Op::Filter { events, level, test } => self.filter(&self.events(*events), *level, *test),
            Op::Move { events, to } => self.moved(*events, *to),
            Op::Redate { events, days } => self.redated(*events, *days),
            Op::Episodes { events, rule } => episodes(&self.events(*events), *rule),
            Op::Pick { events, which } => self.pick(*events, *which),
        };
        NodeValues::Events(Rc::new(events))
    }

    pub fn each_row<T>(&self, value: impl FnMut(usize) -> Option<T>) -> PerRow<T> {
        (0..self.rows()).map(value).collect()
    }

    fn constant(&self, constant: &'a Constant, kind: Type) -> NodeValues<'a> {
        match constant {
            Constant::Number(number) => NodeValues::Numbers(self.each_row(|_| Some(number.0))),
            Constant::Date(day) => NodeValues::Dates(self.each_row(|_| Some(*day))),
            Constant::Text(text) => NodeValues::Texts(self.each_row(|_| Some(text.into()))),
            Constant::Truth(truth) => NodeValues::Truths(self.each_row(|_| Some(*truth))),
            Constant::Unknown => match kind {
                Type::Number => NodeValues::Numbers(self.each_row(|_| None)),
                Type::Date => NodeValues::Dates(self.each_row(|_| None)),
                Type::Category => NodeValues::Texts(self.each_row(|_| None)),
                _ => NodeValues::Truths(self.each_row(|_| None)),
            },
        }
    }

    fn person_field(&self, field: &PersonField) -> NodeValues<'a> {
        let people = &self.shared.store.people;
        let person = |row: usize| self.people[row] as usize;
        match field {
            PersonField::Birth => NodeValues::Dates(self.each_row(|row| people.birth[person(row)])),
            PersonField::Death => NodeValues::Dates(self.each_row(|row| people.death[person(row)])),
            PersonField::Column(name) => {
                self.column(&people.columns[name], |row| Some(person(row)))
            }
            PersonField::Id => {
                NodeValues::Numbers(self.each_row(|row| Some(self.people[row].into())))
            }
            PersonField::Random => {
                let seed = mix(self.shared.extraction.seed);
                NodeValues::Numbers(
                    self.each_row(|row| {
                        Some(unit_interval(mix(seed ^ mix(people.keys[person(row)]))))
                    }),
                )
            }
        }
    }

    fn entry_field(&self, field: EntryField) -> NodeValues<'a> {
        match (field, &self.kind) {
            (EntryField::Index, RowKind::Entries(entries, _)) => {
                NodeValues::Dates(entries.index.as_slice().into())
            }
            (EntryField::Exit, RowKind::Entries(entries, _)) => {
                NodeValues::Dates(entries.exit.as_slice().into())
            }
            (EntryField::Case, RowKind::Entries(entries, _)) => {
                NodeValues::Truths(self.each_row(|row| Some(entries.is_case[row])))
            }
            (EntryField::Cohort, &RowKind::Entries(_, cohort)) => {
                NodeValues::Texts(self.each_row(|_| Some(cohort.naming.name.as_str().into())))
            }
            (EntryField::Now, RowKind::Pieces(first_days)) => {
                NodeValues::Dates((*first_days).into())
            }
            _ => unreachable!("the compiler checks where {field:?} may stand"),
        }
    }

    /// A column of the store, at the row of it that `stored` gives for each row here.
    pub fn column(
        &self,
        column: &'a Column,
        stored: impl Fn(usize) -> Option<usize>,
    ) -> NodeValues<'a> {
        match column {
            Column::Numbers(_) | Column::SparseNumbers(_) => {
                NodeValues::Numbers(self.each_row(|row| column.number(stored(row)?)))
            }
            Column::Dates(_) => NodeValues::Dates(self.each_row(|row| column.date(stored(row)?))),
            Column::Categories { .. } => {
                NodeValues::Texts(self.each_row(|row| column.level(stored(row)?).map(Cow::from)))
            }
        }
    }

    typed_values!(events, Events, Rc<EventSets>);
    typed_values!(dates, Dates, PerRow<Day>);
    typed_values!(truths, Truths, PerRow<bool>);
    typed_values!(numbers, Numbers, PerRow<f64>);
    typed_values!(texts, Texts, PerRow<TextValue<'a>>);
}

impl<'a> NodeValues<'a> {
    pub fn gathered(&self, rows: &[u32]) -> NodeValues<'a> {
        fn gather<T: Clone>(cells: &PerRow<T>, rows: &[u32]) -> PerRow<T> {
            rows.iter().map(|row| cells[*row as usize].clone()).collect()
        }
        match self {
            NodeValues::Events(events) => NodeValues::Events(Rc::new(events.gathered(rows))),
            NodeValues::Dates(cells) => NodeValues::Dates(gather(cells, rows)),
            NodeValues::Truths(cells) => NodeValues::Truths(gather(cells, rows)),
            NodeValues::Numbers(cells) => NodeValues::Numbers(gather(cells, rows)),
            NodeValues::Texts(cells) => NodeValues::Texts(gather(cells, rows)),
        }
    }

    /// Whether a row's value is that of the row before it.
    pub fn repeats(&self, row: usize) -> bool {
        match self {
            NodeValues::Events(events) => events.of(row) == events.of(row - 1),
            NodeValues::Dates(cells) => cells[row] == cells[row - 1],
            NodeValues::Truths(cells) => cells[row] == cells[row - 1],
            NodeValues::Numbers(cells) => cells[row] == cells[row - 1],
            NodeValues::Texts(cells) => cells[row] == cells[row - 1],
        }
    }

    #[inline]
    pub fn is_missing(&self, row: usize) -> bool {
        match self {
            NodeValues::Events(_) => false,
            NodeValues::Dates(cells) => cells[row].is_none(),
            NodeValues::Truths(cells) => cells[row].is_none(),
            NodeValues::Numbers(cells) => cells[row].is_none(),
            NodeValues::Texts(cells) => cells[row].is_none(),
        }
    }
}

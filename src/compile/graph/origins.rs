//! What the compiler can tell about a node from the nodes that it is made of.

use std::collections::{BTreeMap, BTreeSet};

use super::builder::PlanBuilder;
use crate::compile::prelude::*;

/// Where the members of a set of events come from.
#[derive(Default)]
pub struct Origins {
    /// The systems of the members that are rows of the data.
    pub systems: BTreeSet<String>,
    /// Whether some members are days or episodes, which have no code and no columns.
    pub has_uncoded: bool,
}

impl PlanBuilder<'_> {
    pub fn origins(&self, events: NodeId) -> Origins {
        let mut origins = Origins::default();
        self.graph().walk(events, |op| match op {
            Op::Scan(set) => {
                origins.systems.extend(set.systems().into_iter().map(str::to_owned));
                Vec::new()
            }
            Op::This(level) => {
                self.tested.get(usize::from(*level) - 1).copied().into_iter().collect()
            }
            Op::Union(members) => members.clone(),
            Op::Window { events, .. }
            | Op::Filter { events, .. }
            | Op::Move { events, .. }
            | Op::Redate { events, .. }
            | Op::Linked { leaf: events, .. }
            | Op::Pick { events, .. } => vec![*events],
            _ => {
                origins.has_uncoded = true;
                Vec::new()
            }
        });
        origins
    }

    /// Whether the events include birthdays or new years that no window brings to an end.
    pub fn is_endless(&self, events: NodeId) -> bool {
        let mut endless = false;
        self.graph().walk(events, |op| match op {
            Op::Calendar(calendar) => {
                endless |= *calendar != Calendar::Observation;
                Vec::new()
            }
            Op::Union(members) => members.clone(),
            Op::Window { events, relation: Relation::Near { to: None, .. }, .. }
            | Op::Window { events, negated: true, .. }
            | Op::Filter { events, .. }
            | Op::Move { events, .. }
            | Op::Redate { events, .. }
            | Op::Linked { leaf: events, .. }
            | Op::Episodes { events, .. } => vec![*events],
            _ => Vec::new(),
        });
        endless && self.schema.data_end.is_none()
    }

    /// Whether a window or a `where` has narrowed the events.
    pub fn is_narrowed(&self, events: NodeId) -> bool {
        let mut narrowed = false;
        self.graph().walk(events, |op| {
            narrowed |= matches!(op, Op::Window { .. } | Op::Filter { .. });
            if let Op::Union(members) = op { members.clone() } else { Vec::new() }
        });
        narrowed
    }

    /// The nodes whose value a category takes, through its `if`s, in the order written.
    pub fn branches(&self, category: NodeId) -> Vec<&Op> {
        let mut branches = Vec::new();
        self.graph().walk(category, |op| match op {
            Op::Call { function: Function::If, arguments } => branch_values(arguments),
            Op::Linked { leaf, .. } => vec![*leaf],
            Op::Call { function: Function::HeedingOperators, arguments } => vec![arguments[0]],
            _ => {
                branches.push(op);
                Vec::new()
            }
        });
        branches
    }

    /// `cohorts` are the levels of the category `cohort`.
    pub fn levels(&self, category: NodeId, cohorts: &[String]) -> Levels {
        let mut levels = Levels::default();
        for branch in self.branches(category) {
            let (written, others) = match branch {
                Op::Constant(Constant::Text(text)) => (std::slice::from_ref(text), None),
                Op::Constant(Constant::Unknown) => continue,
                Op::Call { function: Function::Bands(_, names), .. } => (names.as_slice(), None),
                Op::Entry(EntryField::Cohort) => (cohorts, None),
                Op::Call { .. } => (&[][..], Some(LevelSource::Numbers)),
                Op::Field { field: EventField::Code, .. } => (&[][..], Some(LevelSource::Codes)),
                _ if self.mapped_levels(branch).is_some() => (&[][..], Some(LevelSource::Mapping)),
                _ => (&[][..], Some(LevelSource::Column)),
            };
            let new: Vec<String> =
                written.iter().filter(|level| !levels.written.contains(level)).cloned().collect();
            levels.written.extend(new);
            levels.others = levels.others.max(others);
            levels.labels.extend(self.level_labels(branch).cloned().unwrap_or_default());
        }
        levels
    }

    /// All the levels that a column can have, where the mapping fixes them.
    pub fn mapped_levels(&self, column: &Op) -> Option<&BTreeSet<String>> {
        let shape = match column {
            Op::Person(PersonField::Column(name)) => self.schema.person_columns.get(name),
            Op::Field { field: EventField::Column(name), .. } => {
                self.schema.event_columns.get(name)
            }
            _ => None,
        };
        match shape? {
            ColumnShape::Category(levels) => levels.as_ref(),
            _ => None,
        }
    }

    /// What the mapping says that a column's levels mean.
    pub fn level_labels(&self, column: &Op) -> Option<&BTreeMap<String, String>> {
        match column {
            Op::Person(PersonField::Column(name))
            | Op::Field { field: EventField::Column(name), .. } => self.schema.labels.get(name),
            _ => None,
        }
    }

    /// Refuses events that go on without end.
    pub fn finite(&mut self, events: NodeId, span: Span) -> Option<NodeId> {
        if !self.is_endless(events) {
            return Some(events);
        }
        let error = error!(span, "{} goes on without end", self.quoted(span));
        self.fail(error.help("end it with a window such as `from 2010-01-01 to 2019-12-31`, or set `data_end` in the data file"))
    }

    /// The levels that the study writes for a category, and then those that the mapping fixes.
    pub fn known_levels(&self, category: NodeId, cohorts: &[String]) -> Levels {
        let mut levels = self.levels(category, cohorts);
        let mapped =
            self.branches(category).into_iter().filter_map(|branch| self.mapped_levels(branch));
        levels.written.extend(mapped.flatten().cloned());
        levels
    }
}

//! A cohort's entries as events, each from its index to its exit.
//!
//! They are written out in ordinary operators, so the engines and the checks for bias need no
//! notion of one cohort reading another.

use super::builder::PlanBuilder;
use crate::compile::prelude::*;

/// Some rows that may be entries, with what a cohort says of an entry.
pub struct CandidateRows {
    pub rows: NodeId,
    /// What stands for the row, where the tests or the exit read it.
    pub index_row: Option<NodeId>,
    /// All must be true.
    pub tests: Vec<NodeId>,
    pub exit: NodeId,
}

impl PlanBuilder<'_> {
    pub fn cohort_as_events(&mut self, id: CohortId, span: Span) -> Option<NodeId> {
        let cohort = self.extraction.cohorts[id.0].clone();
        let events = match cohort.merging {
            Some(merging) => merging.eras,
            None => {
                let rows = self.rows_of_entries(&cohort, span)?;
                let rows = self.one_a_day(rows);
                let exit = self.exit_of(&cohort, span)?;
                self.followed(
                    CandidateRows { rows, index_row: None, tests: Vec::new(), exit },
                    span,
                )?
            }
        };
        self.extraction.phrases.insert(events, EventPhrase::Entries(cohort.naming.label));
        self.refuse_unfit_for_events(events, span)
    }

    /// Whether a person has an entry.
    pub fn is_in_cohort(&mut self, id: CohortId, span: Span) -> Option<NodeId> {
        let cohort = self.extraction.cohorts[id.0].clone();
        if cohort.is_indexed {
            let rows = self.rows_of_entries(&cohort, span)?;
            let is_in = self.exists(rows);
            return self.refuse_unfit_for_events(is_in, span);
        }
        let mut tests = self.tests_of(&cohort, span)?;
        if let Some(parent) = cohort.parent {
            tests.insert(0, self.is_in_cohort(parent, span)?);
        }
        let passes = self.all_of(tests);
        let is_in = self.is_true(passes);
        self.refuse_unfit_for_events(is_in, span)
    }

    /// The rows that pass, each from its own day to its exit. One that would end before it starts is left out.
    pub fn followed(&mut self, candidates: CandidateRows, span: Span) -> Option<NodeId> {
        let CandidateRows { rows, index_row, tests, exit } = candidates;
        let events = self.rows_passing(rows, index_row, tests, span)?;
        let pairs = self.entry_as_this(index_row);
        let end = self.substituted_inside(exit, &pairs, span)?;
        let days = NewDays { level: 1, start: pairs[0].1, end, may_be_open: true };
        Some(self.add(Op::Redate { events, days }, Type::Events))
    }

    /// Events that start on the cohort's index days, and on no others.
    pub fn rows_of_entries(&mut self, cohort: &Cohort, span: Span) -> Option<NodeId> {
        if let Some(merging) = cohort.merging {
            return Some(merging.eras);
        }
        let rows = self.candidate_rows(cohort, span)?;
        let tests = self.tests_of(cohort, span)?;
        let events = self.rows_passing(rows, None, tests, span)?;
        let which = match cohort.index.map(|index| index.rule) {
            Some(IndexRule::FirstEligible) => EventPosition::Nth(1),
            Some(IndexRule::LastEligible) => EventPosition::Last,
            _ => return Some(events),
        };
        Some(self.add(Op::Pick { events, which }, Type::Event))
    }

    /// Those of its index, among the people of its parent.
    pub fn candidate_rows(&mut self, cohort: &Cohort, span: Span) -> Option<NodeId> {
        match (cohort.index, cohort.parent) {
            (Some(index), None) => Some(index.events),
            (Some(index), Some(parent)) => {
                let events = self.at_index_of(parent, index.events, span)?;
                let test = self.is_in_cohort(parent, span)?;
                Some(self.add(Op::Filter { events, level: 1, test }, self.node(events).kind))
            }
            (None, parent) => {
                let parent = self.extraction.cohorts[parent?.0].clone();
                self.rows_of_entries(&parent, span)
            }
        }
    }

    /// An entry's exit, in terms of its index.
    pub fn exit_of(&mut self, cohort: &Cohort, span: Span) -> Option<NodeId> {
        let mut ends = cohort.ends.clone();
        if let Some(parent) = cohort.parent {
            let exit = self.add(Op::Entry(EntryField::Exit), Type::Date);
            ends.push(match cohort.index {
                Some(_) => self.at_index_of(parent, exit, span)?,
                None => self.exit_of(&self.extraction.cohorts[parent.0].clone(), span)?,
            });
        }
        Some(self.earliest(ends))
    }

    /// A node as it is for a person's one entry in a cohort.
    fn at_index_of(&mut self, id: CohortId, node: NodeId, span: Span) -> Option<NodeId> {
        let cohort = self.extraction.cohorts[id.0].clone();
        let node = self.with_exit_of(&cohort, node, span)?;
        if !self.node(node).grain.index {
            return Some(node);
        }
        let events = self.rows_of_entries(&cohort, span)?;
        let entry = self.add(Op::Pick { events, which: EventPosition::Nth(1) }, Type::Event);
        let pair = (self.index(), self.start_of(entry));
        Some(self.substituted(node, &[pair]))
    }

    fn with_exit_of(&mut self, cohort: &Cohort, node: NodeId, span: Span) -> Option<NodeId> {
        if !self.node(node).grain.exit {
            return Some(node);
        }
        let pair = (self.add(Op::Entry(EntryField::Exit), Type::Date), self.exit_of(cohort, span)?);
        Some(self.substituted(node, &[pair]))
    }

    /// A condition for each criterion, which is true of those whom it keeps.
    fn tests_of(&mut self, cohort: &Cohort, span: Span) -> Option<Vec<NodeId>> {
        all(cohort.criteria.iter().map(|criterion| {
            let passes = self.passes(criterion);
            self.with_exit_of(cohort, passes, span)
        }))
    }

    pub fn passes(&mut self, criterion: &Criterion) -> NodeId {
        if !criterion.excludes {
            return criterion.test;
        }
        let is_removed = self.is_true(criterion.test);
        self.condition(Function::Not, [is_removed])
    }

    /// Each test is tried only on the rows that have passed those before it.
    pub fn rows_passing(
        &mut self,
        mut events: NodeId,
        index_row: Option<NodeId>,
        tests: Vec<NodeId>,
        span: Span,
    ) -> Option<NodeId> {
        let pairs = self.entry_as_this(index_row);
        for test in tests {
            let test = self.substituted_inside(test, &pairs, span)?;
            events = self.add(Op::Filter { events, level: 1, test }, self.node(events).kind);
        }
        Some(events)
    }

    /// The index, and any row at it, each with what it is for the `this` of level 1.
    fn entry_as_this(&mut self, index_row: Option<NodeId>) -> Vec<(NodeId, NodeId)> {
        let this = self.add(Op::This(1), Type::Event);
        let of_day = (self.index(), self.start_of(this));
        [of_day].into_iter().chain(index_row.map(|row| (row, this))).collect()
    }

    /// The days on which the events start, without their rows.
    fn one_a_day(&mut self, events: NodeId) -> NodeId {
        if self.node(events).kind == Type::Event {
            let day = self.start_of(events);
            return self.add(Op::Dated(day), Type::Event);
        }
        let this = self.add(Op::This(1), Type::Event);
        let start = self.start_of(this);
        let days = NewDays { level: 1, start, end: start, may_be_open: false };
        let first_days = self.add(Op::Redate { events, days }, Type::Events);
        self.merged(first_days, Step::ZERO)
    }

    /// A cut-off or an age that is settled for each cohort later on would be wrong in another.
    pub fn refuse_unfit_for_events(&mut self, node: NodeId, span: Span) -> Option<NodeId> {
        let age = Op::Person(PersonField::Column("age".to_owned()));
        let age = self.graph().find(age, Type::Number);
        let (what, help) = if self.node(node).grain.cohort {
            ("`cohort` or a fitted phenotype", "move that criterion to a cohort that narrows it")
        } else if age.is_some_and(|age| self.graph().reachable([node]).contains(&age)) {
            (
                "the column `age`",
                "map it under another name, as in `numbers = { baseline_age = \"age\" }`",
            )
        } else {
            return Some(node);
        };
        let error = error!(
            span,
            "the entries of a cohort that reads {what} cannot be merged, or stand as events"
        );
        self.fail(error.help(help))
    }
}

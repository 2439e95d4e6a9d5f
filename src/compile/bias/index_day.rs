//! Where the index day is at risk, its records cannot be told into before and after the outcome.

use std::collections::BTreeSet;

use super::design::{BiasReview, DesignInput, DesignPart};
use super::records::share_records;
use super::study::CompiledStudy;
use crate::compile::names::ExprForm;
use crate::compile::prelude::*;
use crate::plan::reach::CohortReach;

/// Some of the records that a set of events keeps on their own day.
struct RecordSource {
    leaf: NodeId,
    /// The tests of each `where` on the way.
    tests: BTreeSet<NodeId>,
    is_of_ends: bool,
}

impl BiasReview<'_, '_> {
    /// `day` is the last whose records the variable reads.
    pub fn of_exposure_on_index_day(&self, input: DesignInput, day: i64) -> Option<Diagnostic> {
        (self.first_day == 0 && day == 0 && input.part == DesignPart::Exposure).then(|| {
            Diagnostic::warning("this exposure reads the index day, which is a day at risk")
                .at(input.span)
                .label(self.outcome_span, "this counts events on the index day")
                .note("Someone who has the outcome early that day had less time to be exposed on it, and a record of that day may follow from the outcome.")
                .help("use `before index` in the exposure, or start `risk:` on day 1")
        })
    }

    pub fn of_index_event(
        &self,
        outcome: &FollowUpRequest,
        levels: &[CohortReach],
    ) -> Option<Diagnostic> {
        if !outcome.counts_index_day() {
            return None;
        }
        let entry_events = self.study.entry_events(levels);
        for listed in outcome.listed_events.iter().chain(&outcome.listed_competitors) {
            for of_outcome in self.study.sources(listed.node) {
                let records = self.study.op(of_outcome.leaf);
                let mut alike = entry_events.iter().filter(|(of_entry, _)| {
                    of_entry.is_of_ends == of_outcome.is_of_ends
                        && of_outcome.tests.is_subset(&of_entry.tests)
                        && share_records(self.study.op(of_entry.leaf), records)
                });
                if let Some((_, span)) = alike.next() {
                    return Some(self.index_event_as_outcome(*listed, of_outcome.leaf, *span));
                }
            }
        }
        None
    }

    fn index_event_as_outcome(&self, listed: Located, leaf: NodeId, entry: Span) -> Diagnostic {
        // Of `A or B`, only one may be at fault.
        let alternatives = self.study.traces.get(&listed.span).filter(|trace| {
            trace.form == ExprForm::Operator && matches!(self.study.op(listed.node), Op::Union(_))
        });
        let part =
            alternatives.into_iter().flat_map(|trace| trace.parts.iter().copied()).find(|part| {
                let sources = self.study.node_at(*part).map(|events| self.study.sources(events));
                sources.iter().flatten().any(|source| source.leaf == leaf)
            });
        let span = part.unwrap_or(listed.span);
        let later = self.study.in_window(span, "after index");
        let later = if part.is_some() { format!("({later})") } else { later };
        let error = Diagnostic::error("this outcome is the index event itself")
            .label(span, "with `risk:` from day 0, this counts on the index day")
            .label(entry, "people enter the cohort with it")
            .note("The record that lets someone in would also be their outcome, before any follow-up.")
            .help("start `risk:` on day 1");
        self.close(match self.study.is_placed_already(span) {
            true => error,
            false => error.edit("or keep day 0 for the outcome's other events", span, later),
        })
    }
}

impl CompiledStudy<'_, '_> {
    /// The records that give the index, and those that a criterion requires on it.
    fn entry_events(&self, levels: &[CohortReach]) -> Vec<(RecordSource, Span)> {
        let mut located = Vec::new();
        for CohortReach { cohort, .. } in levels {
            let required = cohort.criteria.iter().filter(|criterion| !criterion.excludes);
            located.extend(required.filter_map(|criterion| {
                self.required_on_index(criterion.test).zip(criterion.span)
            }));
            if let Some(index) = cohort.index {
                located.extend(cohort.index_span.map(|span| (index.events, span)));
                break;
            }
        }
        let placed = located.into_iter().flat_map(|(events, span)| {
            self.sources(events).into_iter().map(move |source| (source, span))
        });
        placed.collect()
    }

    /// The A of `A on index`.
    fn required_on_index(&self, test: NodeId) -> Option<NodeId> {
        let Op::Aggregate { events, function: Aggregate::Exists } = self.op(test) else {
            return None;
        };
        let on_the_day = Some(Step::ZERO);
        match *self.op(*events) {
            Op::Window {
                events,
                relation: Relation::Near { anchor, from, to },
                negated: false,
            } if from == on_the_day && to == on_the_day && self.is_index(anchor) => Some(events),
            _ => None,
        }
    }

    /// Leaves out what is moved to another day, or kept only after index.
    fn sources(&self, events: NodeId) -> Vec<RecordSource> {
        let graph = self.builder.graph();
        let mut found = Vec::new();
        let mut seen = BTreeSet::new();
        let mut waiting =
            vec![RecordSource { leaf: events, tests: BTreeSet::new(), is_of_ends: false }];
        while let Some(mut source) = waiting.pop() {
            source.leaf = graph.core(source.leaf);
            if !seen.insert((source.leaf, source.is_of_ends)) {
                continue;
            }
            let inputs = match &graph[source.leaf].op {
                Op::Scan(_) | Op::Person(_) | Op::Linked { .. } => {
                    found.push(source);
                    continue;
                }
                Op::Window { relation, negated, .. } if self.skips_index(*relation, *negated) => {
                    Vec::new()
                }
                Op::Filter { events, test, .. } => {
                    source.tests.insert(*test);
                    vec![*events]
                }
                Op::Move { events, to: Destination::LastDay }
                | Op::Field { event: events, field: EventField::End } => {
                    source.is_of_ends = true;
                    vec![*events]
                }
                Op::Redate { events, days } if graph.keeps_starts(*days) => {
                    vec![*events]
                }
                Op::Window { events, .. }
                | Op::Pick { events, .. }
                | Op::Episodes { events, .. } => vec![*events],
                Op::Union(members)
                | Op::Call {
                    function: Function::Earliest | Function::Latest,
                    arguments: members,
                } => members.clone(),
                Op::Call { function: Function::If, arguments } => branch_values(arguments),
                _ => Vec::new(),
            };
            for leaf in inputs {
                waiting.push(RecordSource { leaf, tests: source.tests.clone(), ..source });
            }
        }
        found
    }

    fn skips_index(&self, relation: Relation, negated: bool) -> bool {
        match relation {
            Relation::Near { anchor, from, to } if self.is_index(anchor) => {
                let holds_index = from.is_none_or(|step| step.amount() <= 0)
                    && to.is_none_or(|step| step.amount() >= 0);
                holds_index == negated
            }
            _ => false,
        }
    }
}

//! A column `age` is true on one day. On any other index day, the whole years between are added.
//!
//! That day is the column `age_on`, or else the index of the first cohort in a lineage to have one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Compiler;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::plan::*;

const UNCLEAR_DAY: &str = "`age` is a column, and it is not clear on which day it was true";
const NAME_THE_DAY: &str = "say when it was true, with `dates = { age_on = \"column\" }` or `dates = { age_on = 2010-01-01 }` under `[people]` in the data file";
const RENAME: &str = "to use the column as it stands, map it under another name, as in `numbers = { baseline_age = \"age\" }`";

/// One place that reads the age.
#[derive(Clone, Copy)]
struct Use {
    /// The first cohort in its lineage that has an index.
    root: CohortId,
    /// Whether index is another day than the root's.
    is_moved: bool,
    span: Span,
}

impl Compiler<'_> {
    pub(super) fn advance_mapped_age(&mut self) {
        let column = Op::Person(PersonField::Column("age".to_owned()));
        let Some(age) = self.extraction.graph.find(column, Type::Number) else { return };
        let has_day = self.schema().person_columns.get("age_on") == Some(&ColumnShape::Date);
        if has_day {
            let day = self.add(Op::Person(PersonField::Column("age_on".to_owned())), Type::Date);
            let advanced = self.advanced(age, day);
            for cohort in self.extraction.cohorts.iter_mut().filter(|cohort| cohort.is_indexed) {
                cohort.at_current_age = advanced.clone();
            }
        } else {
            let uses = self.uses_of(age);
            self.check_day_of_age(&uses);
            let roots = BTreeSet::from_iter(uses.iter().filter(|it| it.is_moved).map(|it| it.root));
            roots.into_iter().for_each(|root| self.advance_from_index(age, root));
        }
        self.adapt_cohorts();
        self.adapt_frames();
    }

    /// `other_day` is the one that the study without this variant takes the age to be true on.
    pub(super) fn keep_day_of_age(&mut self, other_day: &Option<Op>, span: Span) {
        if self.day_of_age.is_some() && other_day.is_some() && self.day_of_age != *other_day {
            let error = Diagnostic::error(UNCLEAR_DAY).label(span, "this moves the index");
            self.report(error.help(NAME_THE_DAY).help(RENAME));
        }
    }

    fn root_of(&self, mut id: CohortId) -> Option<CohortId> {
        let mut root = None;
        loop {
            let cohort = &self.extraction.cohorts[id.0];
            root = cohort.index.map(|_| id).or(root);
            let Some(parent) = cohort.parent else { return root };
            id = parent;
        }
    }

    fn uses_of(&self, age: NodeId) -> Vec<Use> {
        let extraction = &self.extraction;
        let mut reads_age = vec![false; extraction.graph.node_count()];
        for id in extraction.graph.ids() {
            let inputs = own_inputs(&self.node(id).op);
            reads_age[id.position()] =
                id == age || inputs.iter().any(|input| reads_age[input.position()]);
        }
        let mut uses = Vec::new();
        let mut note = |cohort: CohortId, node: NodeId, span: Span, is_resampled: bool| {
            let Some(root) = self.root_of(cohort).filter(|_| reads_age[node.position()]) else {
                return;
            };
            let indexes = extraction.lineage(cohort).filter(|above| above.index.is_some()).count();
            uses.push(Use { root, is_moved: is_resampled || indexes > 1, span });
        };
        for (cohort, id) in extraction.cohorts.iter().zip((0..).map(CohortId)) {
            for criterion in &cohort.criteria {
                criterion.span.into_iter().for_each(|span| note(id, criterion.test, span, false));
            }
            cohort.until.iter().for_each(|date| note(id, date.node, date.span, false));
            if let (Some(parent), Some(index), Some(span)) =
                (cohort.parent, cohort.index, cohort.index_span)
            {
                note(parent, index.events, span, false);
            }
        }
        for analysis in &self.analyses {
            let frame = &extraction.frames[analysis.frame];
            for (cohort, node) in
                frame.cohorts.iter().flat_map(|id| frame.roots().map(move |node| (*id, node)))
            {
                let column = frame.columns.iter().find(|column| column.node == node);
                let span = column.map_or(analysis.span, |column| column.span);
                note(cohort, node, span, self.is_of_risk_sets(frame));
            }
        }
        uses
    }

    /// Without `age_on`, the age is taken to be true at the first index, if that can be so.
    fn check_day_of_age(&mut self, uses: &[Use]) {
        let mut first_fixed: Option<(NodeId, Span)> = None;
        let mut findings = BTreeMap::new();
        for Use { root, is_moved, span } in uses.iter().copied() {
            let cohort = &self.extraction.cohorts[root.0];
            let (Some(index), Some(index_span)) = (cohort.index, cohort.index_span) else {
                continue;
            };
            let graph = &self.extraction.graph;
            let day = graph.core(index.events);
            let is_one_date = index.rule == IndexRule::Date && !graph[day].grain.is_per_entry();
            let is_of_events = !graph.scans([day]).is_empty();
            let refusal =
                |why: &str| Diagnostic::error(UNCLEAR_DAY).at(span).label(index_span, why);
            let finding = match day {
                _ if index.rule == IndexRule::Each => {
                    refusal("a person enters on several days, but has one age")
                }
                _ if is_moved && !is_one_date => refusal("the index then moves on from this day"),
                _ if self.is_moved_date(day, index_span) => {
                    refusal("it could be before this step, or after it")
                }
                _ if is_of_events => {
                    Diagnostic::warning("`age` is a column, and is taken as the age at index")
                        .at(span)
                        .label(index_span, "that is wrong unless it was recorded on this day")
                }
                _ => match *first_fixed.get_or_insert((day, index_span)) {
                    (other_day, _) if other_day == day => continue,
                    (_, other_span) => {
                        refusal("it could be this day").label(other_span, "or this one")
                    }
                },
            };
            findings.entry((root, finding.is_error())).or_insert(finding);
        }
        self.day_of_age = first_fixed.map(|(day, _)| self.node(day).op.clone());
        findings
            .into_values()
            .for_each(|finding| self.report(finding.help(NAME_THE_DAY).help(RENAME)));
    }

    /// A fixed date plus a step has become another fixed date, and only its text shows the step.
    fn is_moved_date(&self, day: NodeId, span: Span) -> bool {
        match self.node(day).op {
            Op::Constant(_) => self.is_written_with_operator(span),
            ref op => matches!(op, Op::Call { function: Function::Shift(_), .. }),
        }
    }

    fn advance_from_index(&mut self, age: NodeId, root: CohortId) {
        let Some(index) = self.extraction.cohorts[root.0].index else { return };
        if index.rule != IndexRule::Date {
            return;
        }
        let day = self.start_of(index.events);
        let advanced = self.advanced(age, day);
        for id in (0..self.extraction.cohorts.len()).map(CohortId) {
            if self.root_of(id) == Some(root) {
                self.extraction.cohorts[id.0].at_current_age = advanced.clone();
            }
        }
    }

    /// Each node that reads the age, with one that adds the whole years from `day` to index.
    fn advanced(&mut self, age: NodeId, day: NodeId) -> Arc<BTreeMap<NodeId, NodeId>> {
        let written = self.extraction.graph.ids();
        let index = self.index();
        let years = self.call(Function::YearsBetween, [day, index], Type::Number);
        let current = self.call(Function::Arithmetic(Arithmetic::Add), [age, years], Type::Number);
        let mut advanced = BTreeMap::from([(age, current)]);
        for id in written {
            let Node { op, kind, .. } = self.node(id);
            let is_written = !self.extraction.as_written.contains_key(&id);
            if is_written && own_inputs(op).iter().any(|input| advanced.contains_key(input)) {
                let op = op.clone().with_inputs(|input| *advanced.get(&input).unwrap_or(&input));
                advanced.insert(id, self.add(op, *kind));
            }
        }
        self.extraction.as_written.extend(advanced.iter().map(|(written, new)| (*new, *written)));
        Arc::new(advanced)
    }

    fn adapt_cohorts(&mut self) {
        let cohorts = &mut self.extraction.cohorts;
        for at in 0..cohorts.len() {
            // In `index:`, the index is the parent's.
            if let Some((parent, index)) = cohorts[at].parent.zip(cohorts[at].index) {
                let events = cohorts[parent.0].adapt(index.events);
                cohorts[at].index = Some(Index { events, ..index });
            }
            let cohort = &mut cohorts[at];
            let tests = cohort.criteria.iter_mut().map(|criterion| &mut criterion.test);
            for node in tests.chain(&mut cohort.ends) {
                *node = *cohort.at_current_age.get(node).unwrap_or(node);
            }
        }
    }

    fn adapt_frames(&mut self) {
        for at in 0..self.analyses.len() {
            let (position, span) = (self.analyses[at].frame, self.analyses[at].span);
            let Extraction { frames, cohorts, .. } = &mut self.extraction;
            let frame = &mut frames[position];
            let Some(first) = frame.cohorts.first().map(|id| &cohorts[id.0]) else { continue };
            let agrees = |id: &CohortId| {
                frame.roots().all(|node| cohorts[id.0].adapt(node) == first.adapt(node))
            };
            if frame.cohorts.iter().all(agrees) {
                frame.replace_roots(|node| first.adapt(node));
            } else {
                let message =
                    "`age` is a column, and these cohorts take it to be true on different days";
                self.report(Diagnostic::error(message).at(span).help(NAME_THE_DAY).help(RENAME));
            }
        }
    }
}

/// A linked person's age is not the subject's.
fn own_inputs(op: &Op) -> Vec<NodeId> {
    if matches!(op, Op::Linked { .. }) { Vec::new() } else { op.inputs() }
}

//! A column `age` is true on one day. On any other index day, the whole years between are added.
//!
//! That day is the column `age_on`, or else the index of the first cohort in a lineage to have one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::compile::graph::PlanBuilder;
use crate::compile::names::{ExprForm, Traces};
use crate::compile::prelude::*;

const UNCLEAR_DAY: &str = "`age` is a column, and it is not clear on which day it was true";

const NAME_THE_DAY: &str = "say when it was true, with `dates = { age_on = \"column\" }` or `dates = { age_on = 2010-01-01 }` under `[people]` in the data file";

const RENAME: &str = "to use the column as it stands, map it under another name, as in `numbers = { baseline_age = \"age\" }`";

/// One place that reads the age.
#[derive(Clone, Copy)]
struct AgeUse {
    /// The first cohort in its lineage that has an index.
    root: CohortId,
    /// Whether index is another day than the root's.
    is_moved: bool,
    span: Span,
}

/// Gives the fixed index on which the age is taken to be true, if there is one.
pub fn advance_mapped_age(builder: &mut PlanBuilder, traces: &Traces) -> Option<Op> {
    let column = Op::Person(PersonField::Column("age".to_owned()));
    let age = builder.graph().find(column, Type::Number)?;
    let mut day_of_age = None;
    let has_day = builder.schema.person_columns.get("age_on") == Some(&ColumnShape::Date);
    if has_day {
        let day = builder.add(Op::Person(PersonField::Column("age_on".to_owned())), Type::Date);
        let advanced = advanced_nodes(builder, age, day);
        for cohort in builder.extraction.cohorts.iter_mut().filter(|cohort| cohort.is_indexed) {
            cohort.at_current_age = advanced.clone();
        }
    } else {
        let uses = uses_of(builder, age);
        day_of_age = check_day_of_age(builder, traces, &uses);
        let roots = BTreeSet::from_iter(uses.iter().filter(|it| it.is_moved).map(|it| it.root));
        roots.into_iter().for_each(|root| advance_from_index(builder, age, root));
    }
    adapt_cohorts(builder);
    adapt_frames(builder);
    day_of_age
}

/// `other_day` is the one that the study without this variant takes the age to be true on.
pub fn keep_day_of_age(
    builder: &mut PlanBuilder,
    day: &Option<Op>,
    other_day: &Option<Op>,
    span: Span,
) {
    if day.is_some() && other_day.is_some() && day != other_day {
        let error = Diagnostic::error(UNCLEAR_DAY).label(span, "this moves the index");
        builder.report(error.help(NAME_THE_DAY).help(RENAME));
    }
}

/// The highest cohort in a lineage that has an index.
fn root_of(builder: &PlanBuilder, mut id: CohortId) -> Option<CohortId> {
    let mut root = None;
    loop {
        let cohort = &builder.extraction.cohorts[id.0];
        root = cohort.index.map(|_| id).or(root);
        let Some(parent) = cohort.parent else { return root };
        id = parent;
    }
}

fn uses_of(builder: &PlanBuilder, age: NodeId) -> Vec<AgeUse> {
    let extraction = &builder.extraction;
    let mut reads_age = vec![false; extraction.graph.node_count()];
    for id in extraction.graph.ids() {
        let inputs = subject_inputs(&builder.node(id).op);
        reads_age[id.position()] =
            id == age || inputs.iter().any(|input| reads_age[input.position()]);
    }
    // Each node with the cohort that it is read in, its place, and whether a sample moves the index.
    let mut reads = Vec::new();
    for (cohort, id) in extraction.cohorts.iter().zip((0..).map(CohortId)) {
        for criterion in &cohort.criteria {
            reads.extend(criterion.span.map(|span| (id, criterion.test, span, false)));
        }
        reads.extend(cohort.until.iter().map(|date| (id, date.node, date.span, false)));
        if let (Some(parent), Some(index), Some(span)) =
            (cohort.parent, cohort.index, cohort.index_span)
        {
            reads.push((parent, index.events, span, false));
        }
    }
    for analysis in &builder.analyses {
        let frame = &extraction.frames[analysis.frame];
        for (cohort, node) in
            frame.cohorts.iter().flat_map(|id| frame.roots().map(move |node| (*id, node)))
        {
            let column = frame.columns.iter().find(|column| column.node == node);
            let span = column.map_or(analysis.span, |column| column.span);
            reads.push((cohort, node, span, builder.is_of_risk_sets(frame)));
        }
    }
    reads.retain(|(_, node, ..)| reads_age[node.position()]);
    let uses = reads.into_iter().filter_map(|(cohort, _, span, is_resampled)| {
        let indexes = extraction.lineage(cohort).filter(|above| above.index.is_some()).count();
        let is_moved = is_resampled || indexes > 1;
        Some(AgeUse { root: root_of(builder, cohort)?, is_moved, span })
    });
    uses.collect()
}

/// Without `age_on`, the age is taken to be true at the first index, if that can be so.
fn check_day_of_age(builder: &mut PlanBuilder, traces: &Traces, uses: &[AgeUse]) -> Option<Op> {
    let mut first_fixed: Option<(NodeId, Span)> = None;
    let mut findings = BTreeMap::new();
    for AgeUse { root, is_moved, span } in uses.iter().copied() {
        let cohort = &builder.extraction.cohorts[root.0];
        let (Some(index), Some(index_span)) = (cohort.index, cohort.index_span) else {
            continue;
        };
        let graph = builder.graph();
        let day = graph.core(index.events);
        let is_one_date = index.rule == IndexRule::Date && !graph[day].grain.is_per_entry();
        let is_of_events = !graph.scans([day]).is_empty();
        let refusal = |why: &str| Diagnostic::error(UNCLEAR_DAY).at(span).label(index_span, why);
        let finding = match day {
            _ if index.rule == IndexRule::Each => {
                refusal("a person enters on several days, but has one age")
            }
            _ if is_moved && !is_one_date => refusal("the index then moves on from this day"),
            _ if is_moved_date(builder, traces, day, index_span) => {
                refusal("it could be before this step, or after it")
            }
            _ if is_of_events => {
                Diagnostic::warning("`age` is a column, and is taken as the age at index")
                    .at(span)
                    .label(index_span, "that is wrong unless it was recorded on this day")
            }
            _ => match *first_fixed.get_or_insert((day, index_span)) {
                (other_day, _) if other_day == day => continue,
                (_, other_span) => refusal("it could be this day").label(other_span, "or this one"),
            },
        };
        findings.entry((root, finding.is_error())).or_insert(finding);
    }
    for finding in findings.into_values() {
        builder.report(finding.help(NAME_THE_DAY).help(RENAME));
    }
    first_fixed.map(|(day, _)| builder.node(day).op.clone())
}

/// A fixed date plus a step has become another fixed date, and only its text shows the step.
fn is_moved_date(builder: &PlanBuilder, traces: &Traces, day: NodeId, span: Span) -> bool {
    match builder.node(day).op {
        Op::Constant(_) => {
            let graph = builder.graph();
            traces.written_as(graph, span, |trace, _| trace.form == ExprForm::Operator).is_some()
        }
        ref op => {
            matches!(op, Op::Call { function: Function::Shift(_) | Function::ShiftBy(_), .. })
        }
    }
}

fn advance_from_index(builder: &mut PlanBuilder, age: NodeId, root: CohortId) {
    let Some(index) = builder.extraction.cohorts[root.0].index else { return };
    if index.rule != IndexRule::Date {
        return;
    }
    let day = builder.start_of(index.events);
    let advanced = advanced_nodes(builder, age, day);
    for id in (0..builder.extraction.cohorts.len()).map(CohortId) {
        if root_of(builder, id) == Some(root) {
            builder.extraction.cohorts[id.0].at_current_age = advanced.clone();
        }
    }
}

/// Each node that reads the age, with one that adds the whole years from `day` to index.
fn advanced_nodes(
    builder: &mut PlanBuilder,
    age: NodeId,
    day: NodeId,
) -> Arc<BTreeMap<NodeId, NodeId>> {
    let written = builder.graph().ids();
    let index = builder.index();
    let years = builder.call(Function::YearsBetween, [day, index], Type::Number);
    let current = builder.call(Function::Arithmetic(Arithmetic::Add), [age, years], Type::Number);
    let mut advanced = BTreeMap::from([(age, current)]);
    for id in written {
        let Node { op, kind, .. } = builder.node(id);
        let is_written = !builder.extraction.as_written.contains_key(&id);
        if is_written && subject_inputs(op).iter().any(|input| advanced.contains_key(input)) {
            let op = op.clone().with_inputs(|input| *advanced.get(&input).unwrap_or(&input));
            advanced.insert(id, builder.add(op, *kind));
        }
    }
    builder.extraction.as_written.extend(advanced.iter().map(|(written, new)| (*new, *written)));
    Arc::new(advanced)
}

fn adapt_cohorts(builder: &mut PlanBuilder) {
    let cohorts = &mut builder.extraction.cohorts;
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

fn adapt_frames(builder: &mut PlanBuilder) {
    for at in 0..builder.analyses.len() {
        if builder.analyses[at].is_of_list() {
            continue;
        }
        let position = builder.analyses[at].frame;
        let span = builder.analyses[at].span;
        let Extraction { frames, cohorts, .. } = &mut builder.extraction;
        let frame = &mut frames[position];
        let Some(first) = frame.cohorts.first().map(|id| &cohorts[id.0]) else { continue };
        let mut others = frame.cohorts.iter().map(|id| &cohorts[id.0]);
        if others.all(|other| frame.roots().all(|node| other.adapt(node) == first.adapt(node))) {
            frame.replace_roots(|node| first.adapt(node));
        } else {
            let message =
                "`age` is a column, and these cohorts take it to be true on different days";
            builder.report(Diagnostic::error(message).at(span).help(NAME_THE_DAY).help(RENAME));
        }
    }
}

/// A linked person's age is not the subject's.
fn subject_inputs(op: &Op) -> Vec<NodeId> {
    if matches!(op, Op::Linked { .. }) { Vec::new() } else { op.inputs() }
}

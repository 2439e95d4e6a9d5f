//! Tells which columns frames have in common, and holds each once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::frames::ColumnsRequest;
use super::variables::variable;
use crate::base::code::CodeSet;
use crate::base::day::Step;
use crate::frame::{FollowUp, Frame, Items, Values};
use crate::plan::*;

/// All that decides a column, given its rows.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum ColumnKey<'a> {
    Variable(NodeId, &'a [String], Option<LevelSource>, Option<&'a str>),
    Items(&'a str, Vec<SourceKey<'a>>, [bool; 2], &'a [Arc<CodeSet>], Option<&'a str>),
    Outcome([&'a str; 2], [Option<NodeId>; 3], Step, Option<Step>, Option<RepeatedEvents>),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum SourceKey<'a> {
    Named(NodeId, [&'a str; 2]),
    Codes(NodeId, &'a CodeGrouping),
}

impl<'a> ColumnKey<'a> {
    fn of_variable(ColumnRequest { node, levels, reference, .. }: &'a ColumnRequest) -> Self {
        ColumnKey::Variable(*node, &levels.written, levels.others, reference.as_deref())
    }

    fn of_items(items: &'a ItemsRequest) -> Self {
        let sources = items.sources.iter().map(|source| match source {
            ItemSource::Named { naming, events } => {
                SourceKey::Named(*events, [&naming.name, &naming.label])
            }
            ItemSource::CodesOf { events, grouping } => SourceKey::Codes(*events, grouping),
        });
        ColumnKey::Items(
            items.group,
            sources.collect(),
            [items.spans_systems, items.has_ends],
            &items.without,
            items.as_terms.as_ref().map(|naming| naming.name.as_str()),
        )
    }

    fn of_outcome(outcome: &'a FollowUpRequest) -> Self {
        let FollowUpRequest { naming, risk_to, repeats, .. } = outcome;
        let nodes = [Some(outcome.event), Some(outcome.later_event), outcome.competing];
        ColumnKey::Outcome(
            [&naming.name, &naming.label],
            nodes,
            outcome.opens(),
            *risk_to,
            *repeats,
        )
    }

    fn all(table: &ColumnsRequest<'a>) -> Vec<Self> {
        let variables = table.columns.iter().copied().map(ColumnKey::of_variable);
        let items = table.items.iter().copied().map(ColumnKey::of_items);
        let outcomes = table.outcomes.iter().copied().map(ColumnKey::of_outcome);
        variables.chain(items).chain(outcomes).collect()
    }
}

/// All that decides the rows of a frame, given the entries of each cohort.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum RowsKey<'a> {
    Entries(&'a [CohortId]),
    /// Pieces that differ in no column are joined, so every column has a say.
    Pieces(&'a [CohortId], &'a [NodeId], &'a BTreeSet<NodeId>, Vec<ColumnKey<'a>>),
}

impl<'a> RowsKey<'a> {
    fn new(request: &'a FrameRequest) -> Self {
        let FrameRequest { cohorts, splits, cuts, .. } = request;
        match request.has_pieces() {
            false => RowsKey::Entries(cohorts),
            true => RowsKey::Pieces(cohorts, splits, cuts, ColumnKey::all(&request.into())),
        }
    }
}

/// The columns that have been extracted for one set of rows.
#[derive(Clone, Default)]
struct ColumnsOfRows<'a> {
    /// Without variables, items or outcomes.
    rows: Frame,
    variables: BTreeMap<ColumnKey<'a>, Values>,
    items: BTreeMap<ColumnKey<'a>, Arc<Items>>,
    outcomes: BTreeMap<ColumnKey<'a>, Arc<FollowUp>>,
}

#[derive(Clone, Default)]
pub(super) struct ColumnCache<'a>(BTreeMap<RowsKey<'a>, ColumnsOfRows<'a>>);

impl<'a> ColumnCache<'a> {
    /// What these frames need and is not here, as one table for each set of rows.
    pub fn missing(&self, requests: &[&'a FrameRequest]) -> Vec<ColumnsRequest<'a>> {
        let mut by_rows = BTreeMap::<_, Vec<&FrameRequest>>::new();
        for request in requests {
            by_rows.entry(RowsKey::new(request)).or_default().push(request);
        }
        let tables = by_rows.into_iter().filter_map(|(rows, alike)| {
            let held = self.0.get(&rows);
            let mut known = BTreeSet::from_iter(held.into_iter().flat_map(ColumnsOfRows::keys));
            let known_before = known.len();
            let mut table = ColumnsRequest {
                rows: alike[0],
                columns: alike.iter().flat_map(|request| &request.columns).collect(),
                items: alike.iter().flat_map(|request| &request.items).collect(),
                outcomes: alike.iter().flat_map(|request| &request.follow_up).collect(),
            };
            table.columns.retain(|column| known.insert(ColumnKey::of_variable(column)));
            table.items.retain(|items| known.insert(ColumnKey::of_items(items)));
            table.outcomes.retain(|outcome| known.insert(ColumnKey::of_outcome(outcome)));
            (held.is_none() || known.len() > known_before).then_some(table)
        });
        tables.collect()
    }

    pub fn insert(&mut self, table: &ColumnsRequest<'a>, mut rows: Frame) {
        let variables = std::mem::take(&mut rows.variables);
        let items = std::mem::take(&mut rows.items);
        let outcomes = std::mem::take(&mut rows.outcomes);
        let empty = ColumnsOfRows { rows, ..ColumnsOfRows::default() };
        let held = self.0.entry(RowsKey::new(table.rows)).or_insert(empty);
        let mut keys = ColumnKey::all(table).into_iter();
        let values = variables.into_iter().map(|variable| variable.values);
        held.variables.extend(keys.by_ref().take(values.len()).zip(values));
        held.items.extend(keys.by_ref().take(items.len()).zip(items));
        held.outcomes.extend(keys.zip(outcomes));
    }

    /// Nothing of it may be missing.
    pub fn frame(&self, request: &'a FrameRequest) -> Frame {
        let held = &self.0[&RowsKey::new(request)];
        let variables = (request.columns.iter()).map(|column| {
            variable(column, held.variables[&ColumnKey::of_variable(column)].clone())
        });
        let items = request.items.iter().map(|items| &held.items[&ColumnKey::of_items(items)]);
        let outcomes = request.follow_up.iter().map(ColumnKey::of_outcome);
        Frame {
            variables: variables.collect(),
            items: items.cloned().collect(),
            outcomes: outcomes.map(|key| held.outcomes[&key].clone()).collect(),
            ..held.rows.clone()
        }
    }

    /// Lets go of all that these frames do not need.
    pub fn retain(&mut self, requests: &[&'a FrameRequest]) {
        let mut needed = BTreeMap::<_, BTreeSet<_>>::new();
        for request in requests.iter().copied() {
            needed
                .entry(RowsKey::new(request))
                .or_default()
                .extend(ColumnKey::all(&request.into()));
        }
        self.0.retain(|rows, _| needed.contains_key(rows));
        for (rows, held) in &mut self.0 {
            held.variables.retain(|key, _| needed[rows].contains(key));
            held.items.retain(|key, _| needed[rows].contains(key));
            held.outcomes.retain(|key, _| needed[rows].contains(key));
        }
    }
}

impl<'a> ColumnsOfRows<'a> {
    fn keys(&self) -> impl Iterator<Item = ColumnKey<'a>> {
        self.variables.keys().chain(self.items.keys()).chain(self.outcomes.keys()).cloned()
    }
}

//! A test or a value of each event, worked out once for all of a person's rows that agree in what
//! else it reads.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashMap;

use crate::engine::domain::{Domain, NodeValues};
use crate::engine::event_sets::EventSets;
use crate::engine::range_index::running_count;
use crate::plan::NodeId;

/// The events to work a node out for, of which each row has a range.
pub(in crate::engine) struct SharedEvents {
    /// The first row of each group has all of the group's events, and the other rows none.
    pub of_groups: EventSets,
    /// For each row, among the events of all groups in turn.
    pub places: Vec<Range<usize>>,
}

#[derive(PartialEq, Eq, Hash)]
enum InputValue<'v> {
    Events(Range<usize>),
    Bits(Option<u64>),
    Text(Option<&'v str>),
}

fn input_value<'v>(values: &'v NodeValues, row: usize) -> InputValue<'v> {
    match values {
        NodeValues::Events(events) => InputValue::Events(events.places(row)),
        NodeValues::Dates(days) => InputValue::Bits(days[row].map(|day| day.number() as u64)),
        NodeValues::Truths(truths) => InputValue::Bits(truths[row].map(u64::from)),
        NodeValues::Numbers(numbers) => InputValue::Bits(numbers[row].map(f64::to_bits)),
        NodeValues::Texts(texts) => InputValue::Text(texts[row].as_deref()),
    }
}

impl<'a> Domain<'_, 'a> {
    /// What a node reads of a row, besides its person and the event that it is worked out for.
    fn inputs_from_rows(&self, root: NodeId, level: u8) -> Vec<NodeValues<'a>> {
        let graph = &self.shared.extraction.graph;
        let mut seen = BTreeSet::new();
        let mut waiting = vec![root];
        let mut inputs = Vec::new();
        while let Some(id) = waiting.pop() {
            let grain = graph[id].grain;
            if !seen.insert(id) || grain.fineness() == 0 {
                continue;
            }
            match grain.reads_this_from(level) {
                true => waiting.extend(graph[id].op.inputs()),
                false => inputs.push(self.values(id)),
            }
        }
        inputs
    }

    pub(in crate::engine) fn share_events(
        &self,
        events: &EventSets,
        level: u8,
        node: NodeId,
    ) -> SharedEvents {
        let inputs = self.inputs_from_rows(node, level);
        let mut latest_group = HashMap::default();
        let mut ranges = vec![0..0; self.rows()];
        let first_rows = Vec::from_iter((0..self.rows()).map(|row| {
            let own = events.places(row);
            if own.is_empty() {
                return row;
            }
            let values = Vec::from_iter(inputs.iter().map(|values| input_value(values, row)));
            let first_row = latest_group.entry((self.people[row], values)).or_insert(row);
            let group = ranges[*first_row].clone();
            // A row joins a group only if their ranges overlap, so that no event is worked out in vain.
            if own.start < group.end && group.start < own.end {
                ranges[*first_row] = group.start.min(own.start)..group.end.max(own.end);
            } else {
                *first_row = row;
                ranges[row] = own;
            }
            *first_row
        }));
        let mut offsets = Vec::with_capacity(self.rows());
        ranges.iter().fold(0, |offset, range| {
            offsets.push(offset);
            offset + range.len()
        });
        let places = first_rows.into_iter().enumerate().map(|(row, first_row)| {
            let own = events.places(row);
            let start = offsets[first_row] + own.start.saturating_sub(ranges[first_row].start);
            if own.is_empty() { 0..0 } else { start..start + own.len() }
        });
        SharedEvents { places: places.collect(), of_groups: events.with_ranges(ranges) }
    }

    pub(super) fn shared_filter(&self, events: &EventSets, level: u8, test: NodeId) -> EventSets {
        if !self.shared.extraction.graph[test].grain.reads_this(level) {
            return self.filter(events, level, test);
        }
        let SharedEvents { of_groups, places } = self.share_events(events, level, test);
        let passed = self.passing(&of_groups, level, test);
        let kept = of_groups.iter().flatten().zip(&passed).filter(|(_, passed)| **passed);
        let kept = Vec::from_iter(kept.map(|(event, _)| *event));
        let kept_before = running_count(passed.into_iter());
        let ranges = places
            .into_iter()
            .map(|it| kept_before[it.start] as usize..kept_before[it.end] as usize);
        EventSets::new(kept, ranges.collect())
    }
}

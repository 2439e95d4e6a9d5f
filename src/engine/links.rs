//! Reads the records of the people that links point to.

use std::rc::Rc;

use super::domain::{Domain, NodeValues, PerRow};
use super::event_sets::EventSets;
use crate::plan::NodeId;

impl<'a> Domain<'_, 'a> {
    /// For each row, the person at the end of a node's links.
    fn targets(&self, id: NodeId) -> Vec<Option<u32>> {
        let links = &self.shared.store.people.links;
        let (path, _) = self.shared.extraction.graph.unlinked(id);
        let targets = self.people.iter().map(|person| {
            path.iter().try_fold(*person, |person, link| links[*link][person as usize])
        });
        targets.collect()
    }

    pub(super) fn linked(&self, id: NodeId) -> NodeValues<'a> {
        fn scatter<T: Clone>(cells: PerRow<T>, targets: &[Option<u32>]) -> PerRow<T> {
            let mut found = cells.iter();
            targets.iter().map(|target| target.and_then(|_| found.next()?.clone())).collect()
        }
        let targets = self.targets(id);
        let (_, leaf) = self.shared.extraction.graph.unlinked(id);
        let people = targets.iter().flatten().map(|person| *person as usize);
        match Domain::of_people(self.shared, people).values(leaf) {
            NodeValues::Events(events) => {
                let mut found = events.iter();
                NodeValues::Events(Rc::new(EventSets::build(targets.len(), |row, out| {
                    out.extend(targets[row].and_then(|_| found.next()).unwrap_or_default())
                })))
            }
            NodeValues::Dates(cells) => NodeValues::Dates(scatter(cells, &targets)),
            NodeValues::Truths(cells) => NodeValues::Truths(scatter(cells, &targets)),
            NodeValues::Numbers(cells) => NodeValues::Numbers(scatter(cells, &targets)),
            NodeValues::Texts(cells) => NodeValues::Texts(scatter(cells, &targets)),
        }
    }

    /// Where some of the events would come through a link that is missing, a summary of them is unknown,
    /// unless it is that there is one.
    pub(super) fn unknown_if_unlinked(
        &self,
        summary: NodeValues<'a>,
        events: NodeId,
    ) -> NodeValues<'a> {
        if self.shared.store.people.links.is_empty() {
            return summary;
        }
        let sources = self.shared.extraction.graph.linked_sources(events);
        let targets = Vec::from_iter(sources.into_iter().map(|source| self.targets(source)));
        let is_whole = |row: usize| targets.iter().all(|linked| linked[row].is_some());
        match summary {
            _ if targets.is_empty() => summary,
            NodeValues::Truths(cells) => NodeValues::Truths(
                self.each_row(|row| cells[row].filter(|exists| *exists || is_whole(row))),
            ),
            NodeValues::Numbers(cells) => {
                NodeValues::Numbers(self.each_row(|row| cells[row].filter(|_| is_whole(row))))
            }
            NodeValues::Dates(cells) => {
                NodeValues::Dates(self.each_row(|row| cells[row].filter(|_| is_whole(row))))
            }
            _ => unreachable!("a summary is a condition, a number or a date"),
        }
    }
}

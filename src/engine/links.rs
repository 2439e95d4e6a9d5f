//! Reads the records of the people that links point to.

use std::rc::Rc;

use super::domain::{Cells, Domain, Values};
use super::event_sets::EventSets;
use crate::plan::NodeId;

impl<'a> Domain<'_, 'a> {
    /// For each row, the person at the end of a node's links.
    fn targets(&self, id: NodeId) -> Vec<Option<u32>> {
        let (links, path) =
            (&self.shared.store.people.links, self.shared.extraction.graph.unlinked(id).0);
        let follow = |person: &u32| {
            path.iter().try_fold(*person, |person, link| links[*link][person as usize])
        };
        self.people.iter().map(follow).collect()
    }

    pub(super) fn linked(&self, id: NodeId) -> Values<'a> {
        fn spread<T: Clone>(cells: Cells<T>, targets: &[Option<u32>]) -> Cells<T> {
            let mut found = cells.iter();
            targets.iter().map(|target| target.and_then(|_| found.next()?.clone())).collect()
        }
        let (targets, leaf) = (self.targets(id), self.shared.extraction.graph.unlinked(id).1);
        match Domain::of_people(
            self.shared,
            targets.iter().flatten().map(|person| *person as usize),
        )
        .values(leaf)
        {
            Values::Events(events) => {
                let mut found = events.iter();
                let fill = |row: usize, out: &mut Vec<_>| {
                    out.extend(targets[row].and_then(|_| found.next()).unwrap_or_default())
                };
                Values::Events(Rc::new(EventSets::build(targets.len(), fill)))
            }
            Values::Dates(cells) => Values::Dates(spread(cells, &targets)),
            Values::Truths(cells) => Values::Truths(spread(cells, &targets)),
            Values::Numbers(cells) => Values::Numbers(spread(cells, &targets)),
            Values::Texts(cells) => Values::Texts(spread(cells, &targets)),
        }
    }

    /// Where some of the events would come through a link that is missing, a summary of them is unknown,
    /// unless it is that there is one.
    pub(super) fn doubted(&self, summary: Values<'a>, events: NodeId) -> Values<'a> {
        let sources = self.shared.extraction.graph.linked_sources(events);
        let targets = Vec::from_iter(sources.into_iter().map(|source| self.targets(source)));
        let is_whole = |row: usize| targets.iter().all(|own| own[row].is_some());
        match summary {
            _ if targets.is_empty() => summary,
            Values::Truths(cells) => Values::Truths(
                self.each_row(|row| cells[row].filter(|exists| *exists || is_whole(row))),
            ),
            Values::Numbers(cells) => {
                Values::Numbers(self.each_row(|row| cells[row].filter(|_| is_whole(row))))
            }
            _ => unreachable!("a summary is a condition or a number"),
        }
    }
}

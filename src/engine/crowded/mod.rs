//! Sets of events for people who have very many entries and very many events.
//!
//! To copy a set for each entry would cost entries times events. Here a set is a few *parts*. Each
//! is one range a row of a shared buffer, and a row's events are those of its parts in turn. Counts,
//! summaries and picks take the parts as they are.

mod each_event;
mod episodes;
mod union;

pub(super) use each_event::SharedEvents;

use super::domain::Domain;
use super::event_sets::EventSets;
use crate::base::day::Step;
use crate::plan::{Destination, NodeId, Op};

/// How many copies of each event, on average, make parts the quicker way.
const CROWDED: usize = 64;
const MOST_PARTS: usize = 16;

impl Domain<'_, '_> {
    fn is_crowded(&self) -> bool {
        *self.crowded.get_or_init(|| {
            // Someone must have more entries than that.
            if self
                .people
                .iter()
                .zip(self.people.iter().skip(CROWDED))
                .all(|(one, later)| one != later)
            {
                return false;
            }
            let mut copies = 0;
            let mut size = self.rows();
            for rows in self.people.chunk_by(u32::eq) {
                let events = self.shared.store.events.rows_of(rows[0] as usize).len();
                copies += rows.len() * events;
                size += events;
            }
            copies > CROWDED * size
        })
    }

    pub(super) fn crowded_parts(&self, id: NodeId) -> Option<Vec<EventSets>> {
        self.is_crowded().then(|| self.parts(id))
    }

    fn parts(&self, id: NodeId) -> Vec<EventSets> {
        if let Some(parts) = self.known_parts.borrow().get(&id) {
            return parts.clone();
        }
        let mut parts = self.new_parts(id);
        let first = parts[0].clone();
        parts.retain(|part| part.iter().any(|events| !events.is_empty()));
        if parts.is_empty() {
            parts.push(first);
        } else if parts.len() > MOST_PARTS {
            parts = vec![EventSets::joined(&parts)];
        }
        self.known_parts.borrow_mut().insert(id, parts.clone());
        parts
    }

    fn new_parts(&self, id: NodeId) -> Vec<EventSets> {
        let node = &self.shared.extraction.graph[id];
        if let Some((parent, owners)) = self.parent_for(node) {
            return match parent.is_crowded() {
                true => parent.parts(id).iter().map(|part| part.gathered(owners)).collect(),
                false => vec![(*self.events(id)).clone()],
            };
        }
        match (node.shortcut, &node.op) {
            (Some(shortcut), _) => self.parts(shortcut),
            (_, &Op::Window { events, relation, negated }) => Vec::from_iter(
                (self.parts(events).iter())
                    .flat_map(|part| self.window(part, relation, negated).into_parts()),
            ),
            (_, &Op::Filter { events, level, test }) => self
                .parts(events)
                .iter()
                .map(|part| self.shared_filter(part, level, test))
                .collect(),
            // A move by days keeps the order of a buffer.
            (_, &Op::Move { events, to: Destination::By(step @ Step::Days(_)) }) => Vec::from_iter(
                self.parts(events).iter().map(|part| part.mapped(|event| event.moved(Some(step)))),
            ),
            (_, Op::Union(members)) => {
                union::union(&Vec::from_iter(members.iter().flat_map(|it| self.parts(*it))))
            }
            (_, &Op::Episodes { events, rule }) => episodes::episodes(&self.parts(events), rule),
            _ => vec![(*self.events(id)).clone()],
        }
    }
}

//! The episodes of some ranges of sorted buffers.
//!
//! A range's episodes soon fall into step with those of its whole buffer: once the supply ends on the
//! same day in both, all that follows is the same. Only its first and its last episodes are its own.

use crate::engine::episodes::{OpenEpisode, Refills};
use crate::engine::event_sets::{EventSets, SetEvent};
use crate::plan::EpisodeRule;

struct EpisodesOfBuffer {
    finished: Vec<SetEvent>,
    /// After each event: the open episode, and how many are finished.
    states: Vec<(Option<OpenEpisode>, usize)>,
}

impl EpisodesOfBuffer {
    fn new(events: &[SetEvent], rule: EpisodeRule) -> Self {
        let mut finished = Vec::new();
        let mut states = Vec::with_capacity(events.len());
        for stretch in events.chunk_by(|one, next| one <= next) {
            let mut refills = Refills::new(rule);
            for event in stretch {
                finished.extend(refills.add(event));
                states.push((refills.open, finished.len()));
            }
        }
        EpisodesOfBuffer { finished, states }
    }
}

/// Each part gives two: a row's own first episodes, and those that it shares. The last follows them all.
pub(super) fn episodes(parts: &[EventSets], rule: EpisodeRule) -> Vec<EventSets> {
    let rows = parts[0].rows();
    let mut of_rows = vec![Refills::new(rule); rows];
    let mut found = Vec::new();
    for part in parts {
        let whole = EpisodesOfBuffer::new(part.buffer(), rule);
        let mut shared = vec![0..0; rows];
        found.push(EventSets::build(rows, |row, out| {
            let refills = &mut of_rows[row];
            let places = part.places(row);
            for place in places.clone() {
                out.extend(refills.add(&part.buffer()[place]));
                let (open, finished_here) = whole.states[place];
                let Some((own, _)) = refills.open.zip(open).filter(|(own, it)| own.last == it.last)
                else {
                    continue;
                };
                let (last_open, finished_at_end) = whole.states[places.end - 1];
                refills.open = last_open;
                if finished_at_end == finished_here {
                    refills.open = last_open.map(|open| OpenEpisode { first: own.first, ..open });
                } else {
                    let first = whole.finished[finished_here];
                    out.push(first.with_days(Some(own.first), first.end));
                    shared[row] = finished_here + 1..finished_at_end;
                }
                break;
            }
        }));
        found.push(EventSets::new(whole.finished, shared));
    }
    found.push(EventSets::build(rows, |row, out| out.extend(of_rows[row].finish())));
    found
}

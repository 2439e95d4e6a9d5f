//! The union of some ranges of sorted buffers.
//!
//! A row's ranges are cut wherever one of them starts or ends. Between two cuts the union is a range
//! of the merged buffers of those that are open, and all rows can share that merge.

use std::ops::Range;

use foldhash::HashMap;

use crate::engine::event_sets::{EventSets, SetEvent, append_union};

/// A place just before an event or, if true, just after it.
type SetBoundary = (SetEvent, bool);

/// The merge of some sorted stretches, each of one member's buffer.
#[derive(Default)]
struct SharedMerge {
    /// The events that rows have copied for want of it. It is made once they are as many as its own.
    copied: usize,
    places: Option<Range<usize>>,
}

fn between(events: &[SetEvent], cuts: [SetBoundary; 2]) -> Range<usize> {
    let [start, end] = cuts.map(|cut| events.partition_point(|event| (*event, false) < cut));
    start..end
}

pub(super) fn union(members: &[EventSets]) -> Vec<EventSets> {
    let rows = members[0].rows();
    let mut buffer = Vec::new();
    let mut parts = vec![vec![0..0; rows]; 2 * members.len() - 1];
    let mut merges: HashMap<Vec<(usize, Range<usize>)>, SharedMerge> = HashMap::default();
    for row in 0..rows {
        let ends = members.iter().filter_map(|it| it.of(row).first().zip(it.of(row).last()));
        let mut cuts =
            Vec::from_iter(ends.flat_map(|(first, last)| [(*first, false), (*last, true)]));
        cuts.sort_unstable();
        for (part, cuts) in parts.iter_mut().zip(cuts.windows(2)) {
            let cuts = [cuts[0], cuts[1]];
            let slices = members.iter().map(|it| &it.of(row)[between(it.of(row), cuts)]);
            let open = slices.clone().enumerate().filter(|(_, slice)| !slice.is_empty());
            let stretches =
                Vec::from_iter(open.map(|(at, _)| (at, members[at].sorted_around(row))));
            let size: usize = stretches.iter().map(|(_, places)| places.len()).sum();
            let merge = merges.entry(stretches.clone()).or_default();
            merge.copied += slices.clone().map(<[_]>::len).sum::<usize>();
            if merge.places.is_none() && merge.copied >= size {
                let whole = stretches.into_iter().map(|(at, places)| &members[at].buffer()[places]);
                merge.places = Some(append_union(&mut buffer, whole));
            }
            part[row] = match merge.places.clone() {
                Some(places) => {
                    let within = between(&buffer[places.clone()], cuts);
                    places.start + within.start..places.start + within.end
                }
                None => append_union(&mut buffer, slices),
            };
        }
    }
    let all = EventSets::new(buffer, Vec::new());
    parts.into_iter().map(|ranges| all.with_ranges(ranges)).collect()
}

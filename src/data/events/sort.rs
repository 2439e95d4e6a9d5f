//! Sorts events by person in two parallel steps, each of which stays in the cache.
//!
//! People are cut into bands. First each block of events is ordered by band. Then each band
//! collects its events from all blocks, and sorts them into its own part of the columns.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::buffer::{EventBuffer, EventDetails, KeptEvent};
use crate::base::day::Day;
use crate::base::memory;
use crate::base::numbers::gather;
use crate::data::store::Events;

const MOST_BANDS: usize = 512;
/// Many events are sorted in rounds, after each of which the blocks give up what it took from them.
const EVENTS_A_ROUND: usize = if cfg!(test) { 1 << 15 } else { 1 << 25 };
const MOST_ROUNDS: usize = 6;
/// The least that sorting needs, beyond the buffers.
pub(super) const BYTES_AN_EVENT: usize = 2;

/// A day and a code as one number that sorts as they do.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct EventKey(i64);

impl EventKey {
    fn new(day: Option<Day>, code: u32) -> EventKey {
        EventKey(i64::from(day.map_or(i32::MIN, Day::number)) << 32 | i64::from(code))
    }

    fn day(self) -> Option<Day> {
        (self.0 >> 32 != i64::from(i32::MIN)).then(|| Day::since_1970(self.0 >> 32))
    }

    fn code(self) -> u32 {
        self.0 as u32
    }
}

/// The first step of a counting sort: where the values of each kind start, and where the last end.
pub(super) fn starts(kinds: usize, values: impl Iterator<Item = usize>) -> Vec<u32> {
    let mut starts = vec![0; kinds + 1];
    values.for_each(|kind| starts[kind + 1] += 1);
    (0..kinds).for_each(|kind| starts[kind + 1] += starts[kind]);
    starts
}

fn span(starts: &[u32], kind: usize) -> Range<usize> {
    starts[kind] as usize..starts[kind + 1] as usize
}

struct BandedBlock {
    events: Vec<KeptEvent>,
    /// Each event's row in the details, if there are any, counted from `first_row`.
    rows: Vec<u16>,
    first_row: u32,
    band_starts: Vec<u32>,
}

impl BandedBlock {
    /// Orders the events by band, and gives their codes the new `numbers`. `copy` is scratch space.
    #[inline]
    fn new(
        mut events: Vec<KeptEvent>,
        numbers: &[u32],
        first_row: Option<u32>,
        shift: u32,
        copy: &mut Vec<KeptEvent>,
    ) -> BandedBlock {
        let band = |kept: &KeptEvent| (kept.owner >> shift) as usize;
        let band_starts = starts(MOST_BANDS, events.iter().map(band));
        let mut next = band_starts.clone();
        let mut rows = vec![0; first_row.map_or(0, |_| events.len())];
        copy.clone_from(&events);
        for (at, kept) in copy.iter().enumerate() {
            let place = next[band(kept)] as usize;
            next[band(kept)] += 1;
            events[place] = KeptEvent { code: numbers[kept.code as usize], ..*kept };
            rows.get_mut(place).into_iter().for_each(|row| *row = at as u16);
        }
        BandedBlock { events, rows, first_row: first_row.unwrap_or(0), band_starts }
    }

    #[inline]
    fn band(&self, position: usize) -> Range<usize> {
        span(&self.band_starts, position)
    }

    fn forget_before(&mut self, band: usize) {
        let done = self.band_starts[band];
        self.events = self.events[done as usize..].to_vec();
        self.rows = self.rows.get(done as usize..).unwrap_or_default().to_vec();
        self.band_starts.iter_mut().for_each(|start| *start = start.saturating_sub(done));
    }
}

/// One band's part of the result.
struct OutputBand<'a> {
    position: usize,
    /// For each person, counted among all events.
    offsets: &'a mut [u32],
    first_event: usize,
    days: &'a mut [Option<Day>],
    codes: &'a mut [u32],
    rows: &'a mut [u32],
}

pub(in crate::data) struct Unsorted {
    /// Each with the new number of each of its codes.
    pub(super) buffers: Vec<(EventBuffer, Vec<u32>)>,
    pub(super) details: EventDetails,
}

fn blocks_by_band(
    buffers: Vec<(EventBuffer, Vec<u32>)>,
    has_details: bool,
    shift: u32,
) -> Vec<BandedBlock> {
    let (buffers, renumberings): (Vec<EventBuffer>, Vec<Vec<u32>>) = buffers.into_iter().unzip();
    let mut blocks = Vec::new();
    let mut total = 0;
    for (buffer, numbers) in buffers.into_iter().zip(&renumberings) {
        for events in buffer.into_blocks() {
            let first_row = has_details.then_some(total as u32);
            total += events.len();
            blocks.push((events, numbers, first_row));
        }
    }
    let blocks = blocks.into_par_iter().map_init(Vec::new, |copy, (events, numbers, first_row)| {
        BandedBlock::new(events, numbers, first_row, shift, copy)
    });
    blocks.collect()
}

impl Unsorted {
    pub fn by_person(self, people: usize) -> Events {
        let Unsorted { buffers, details } = self;
        // A band has 2^shift people.
        let shift = people.div_ceil(MOST_BANDS).next_power_of_two().ilog2();
        let total: usize = buffers.iter().map(|(buffer, _)| buffer.count()).sum();
        let release = || memory::release(total * size_of::<KeptEvent>());
        release();
        let mut blocks = blocks_by_band(buffers, !details.is_empty(), shift);

        let mut offsets = vec![total as u32; people + 1];
        let mut day = Vec::with_capacity(total);
        let mut code = vec![0; total];
        let mut rows = vec![0; if details.is_empty() { 0 } else { total }];
        let mut of_bands = Vec::from_iter(offsets[..people].chunks_mut(1 << shift).enumerate());
        let rounds = total.div_ceil(EVENTS_A_ROUND).clamp(1, MOST_ROUNDS);
        let bands_a_round = of_bands.len().div_ceil(rounds).max(1);
        for round in of_bands.chunks_mut(bands_a_round) {
            let done = day.len();
            if done > 0 {
                blocks.par_iter_mut().for_each(|block| block.forget_before(round[0].0));
                release();
            }
            let size =
                |band: usize| blocks.iter().map(|block| block.band(band).len()).sum::<usize>();
            let added = round.iter().map(|(position, _)| size(*position)).sum();
            day.par_extend(rayon::iter::repeat_n(None, added));
            let end = day.len();
            let mut rest =
                (&mut day[done..], &mut code[done..], rows.get_mut(done..).unwrap_or_default());
            let bands = round.iter_mut().map(|(position, offsets)| OutputBand {
                position: *position,
                offsets,
                first_event: end - rest.0.len(),
                days: rest.0.split_off_mut(..size(*position)).unwrap_or_default(),
                codes: rest.1.split_off_mut(..size(*position)).unwrap_or_default(),
                rows: rest.2.split_off_mut(..size(*position)).unwrap_or_default(),
            });
            Vec::from_iter(bands)
                .into_par_iter()
                .for_each(|band| band.fill(&blocks, shift, &details));
        }
        drop(blocks);
        release();

        let day = Arc::new(day);
        let time = Arc::new(details.times.gathered(&rows));
        let end_time = match details.ends {
            Some(_) => Arc::new(details.end_times.gathered(&rows)),
            None => time.clone(),
        };
        let end = details.ends.map_or_else(|| day.clone(), |ends| Arc::new(gather(&ends, &rows)));
        let columns = details.columns.into_iter().inspect(|_| release());
        let columns = columns.map(|(name, column)| (name, column.into_gathered(&rows))).collect();
        drop(rows);
        release();
        Events { offsets, day, end, time, end_time, code, columns }
    }
}

impl OutputBand<'_> {
    /// A counting sort by person, and then a sort of each person's few events.
    fn fill(self, blocks: &[BandedBlock], shift: u32, details: &EventDetails) {
        let person = |kept: &KeptEvent| kept.owner as usize - (self.position << shift);
        let events = blocks.iter().flat_map(|block| &block.events[block.band(self.position)]);
        let starts = starts(self.offsets.len(), events.map(person));
        let mut next = starts.clone();
        let mut keys = vec![EventKey::default(); self.days.len()];
        for block in blocks {
            for (kept, at) in
                block.events[block.band(self.position)].iter().zip(block.band(self.position))
            {
                let place = next[person(kept)] as usize;
                next[person(kept)] += 1;
                keys[place] = EventKey::new(kept.day, kept.code);
                if let Some(row) = block.rows.get(at) {
                    self.rows[place] = block.first_row + u32::from(*row);
                }
            }
        }
        let mut pairs: Vec<(EventKey, u32)> = Vec::new();
        for (person, offset) in self.offsets.iter_mut().enumerate() {
            *offset = self.first_event as u32 + starts[person];
            let keys = &mut keys[span(&starts, person)];
            if keys.len() < 2 || details.is_empty() {
                keys.sort_unstable();
                continue;
            }
            let rows = &mut self.rows[span(&starts, person)];
            pairs.extend(keys.iter().copied().zip(rows.iter().copied()));
            pairs.sort_unstable_by_key(|(key, _)| *key);
            for tied in pairs.chunk_by_mut(|one, other| one.0 == other.0) {
                tied.sort_unstable_by(|one, other| {
                    details.compare(one.1 as usize, other.1 as usize)
                });
            }
            for ((key, row), pair) in keys.iter_mut().zip(rows).zip(pairs.drain(..)) {
                (*key, *row) = pair;
            }
        }
        for ((day, code), key) in self.days.iter_mut().zip(self.codes).zip(keys) {
            (*day, *code) = (key.day(), key.code());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::buffer::BLOCK;
    use super::*;
    use crate::base::random::mix;

    /// A person, a day, a code and an end.
    type Drawn = (u32, Option<Day>, u32, Option<Day>);
    const PEOPLE: u64 = 3 * MOST_BANDS as u64;

    fn drawn_event(at: u64) -> Drawn {
        let draws = [0, 1, 2, 3].map(|field| mix(4 * at + field));
        let [day, end] = [draws[1], draws[3]]
            .map(|bits| (bits % 9).checked_sub(1).map(|day| Day::since_1970(day as i64 - 4)));
        // Every other person has no events.
        (((draws[0] % PEOPLE) & !1) as u32, day, draws[2] as u32 % 3, end)
    }

    fn buffer(part: &[Drawn]) -> (EventBuffer, Vec<u32>) {
        let mut buffer = EventBuffer::default();
        let kept =
            part.iter().map(|&(owner, day, code, _)| KeptEvent { owner, day, code: 2 - code });
        Vec::from_iter(kept).chunks(1000).for_each(|batch| buffer.extend(batch));
        (buffer, vec![2, 1, 0])
    }

    #[test]
    fn events_of_several_blocks_and_bands_end_up_as_a_plain_sort_leaves_them() {
        let all = Vec::from_iter((0..2 * BLOCK as u64 + 500).map(drawn_event));
        for has_ends in [false, true] {
            let ends = has_ends.then(|| all.iter().map(|event| event.3).collect());
            let buffers = vec![buffer(&all[..BLOCK]), buffer(&[]), buffer(&all[BLOCK..])];
            let details = EventDetails { ends, ..EventDetails::default() };
            let events = &Unsorted { buffers, details }.by_person(PEOPLE as usize);
            let found = (0..PEOPLE as u32).flat_map(|person| {
                let rows = events.rows_of(person as usize);
                rows.map(move |row| (person, events.day[row], events.code[row], events.end[row]))
            });
            let mut expected = all.clone();
            expected.iter_mut().filter(|_| !has_ends).for_each(|event| event.3 = event.1);
            expected.sort_unstable();
            assert!(found.eq(expected));
        }
    }
}

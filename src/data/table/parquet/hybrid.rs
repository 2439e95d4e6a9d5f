//! Parquet's mix of repeated and bit-packed runs, which holds levels and positions in a dictionary.
//!
//! Each run starts with a ULEB128 header. If that is odd, `header >> 1` groups of eight values follow,
//! packed from the lowest bit. If it is even, one value follows, which repeats `header >> 1` times
//! (Parquet's Encodings.md, "Run Length Encoding / Bit-Packing Hybrid").
//!
//! The `parquet` crate gives only the values that those positions stand for, and only all of them.

use std::ops::Range;

use bytes::Bytes;
use fearless_simd::prelude::*;
use fearless_simd::{Bytes as _, Level, dispatch, u8x32, u32x8};
use parquet::errors::{ParquetError, Result as ParquetResult};

/// Values are packed in groups of so many.
const GROUP: usize = 8;
/// Values that lie more than so many apart are read one by one.
const WIDEST_GAP_UNPACKED: usize = 5;
/// Up to this width, a value lies within four bytes wherever in the first it starts.
const WIDEST_IN_LANES: usize = 25;

/// For each value of a group, the four bytes in which it lies, and the bit at which it starts there.
struct LaneLayout {
    places: [u8; 4 * GROUP],
    shifts: [u32; GROUP],
}

/// For each width. Were it computed in place, the compiler would do so again for every group.
static LANES: [LaneLayout; WIDEST_IN_LANES + 1] = {
    let mut all = [const { LaneLayout { places: [0; _], shifts: [0; _] } }; _];
    let mut width = 0;
    while width <= WIDEST_IN_LANES {
        let mut byte = 0;
        while byte < 4 * GROUP {
            let first_bit = byte / 4 * width;
            all[width].places[byte] = (first_bit / 8 + byte % 4) as u8;
            all[width].shifts[byte / 4] = (first_bit % 8) as u32;
            byte += 1;
        }
        width += 1;
    }
    all
};

pub(super) fn too_few_rows() -> ParquetError {
    ParquetError::EOF("a column has fewer rows than its group".to_owned())
}

pub(super) struct Hybrid {
    bytes: Bytes,
    width: usize,
    runs: Vec<Run>,
}

struct Run {
    /// The positions of its values.
    span: Range<usize>,
    values: RunValues,
}

#[derive(Clone, Copy)]
enum RunValues {
    Repeated(u32),
    /// From this byte on.
    Packed(usize),
}

impl Hybrid {
    /// Finds the runs of the first `count` values.
    pub fn new(bytes: Bytes, width: usize, count: usize) -> ParquetResult<Hybrid> {
        if width > 32 {
            return Err(ParquetError::General("a page has numbers of over 32 bits".to_owned()));
        }
        let mut runs = Vec::new();
        let mut at = 0;
        let mut start = 0;
        while start < count {
            let unread = bytes.get(at..).unwrap_or_default();
            let last =
                unread.iter().take(5).position(|byte| *byte < 0x80).ok_or_else(too_few_rows)?;
            let header =
                unread[..=last].iter().rfold(0, |sum, byte| sum << 7 | usize::from(byte & 0x7F));
            at += last + 1;
            // Packed values come in groups of eight, but some writers end the last with its last value.
            let is_packed = header & 1 == 1;
            let length = (count - start).min((header >> 1) * if is_packed { 8 } else { 1 });
            let size = (if is_packed { length * width } else { width }).div_ceil(8);
            let stored = bytes.get(at..at + size).ok_or_else(too_few_rows)?;
            let values = match is_packed && width > 0 {
                true => RunValues::Packed(at),
                false => RunValues::Repeated(
                    stored.iter().rfold(0, |sum, byte| sum << 8 | u32::from(*byte)),
                ),
            };
            runs.push(Run { span: start..start + length, values });
            at += size;
            start += length;
        }
        Ok(Hybrid { bytes, width, runs })
    }

    fn runs_from(&self, position: usize) -> &[Run] {
        &self.runs[self.runs.partition_point(|run| run.span.end <= position)..]
    }

    /// Up to 56 bits from this one on, and zeros past the end.
    #[inline(always)]
    fn bits(&self, first: usize) -> u64 {
        let rest = self.bytes.get(first / 8..).unwrap_or_default();
        let word = match rest.first_chunk() {
            Some(bytes) => u64::from_le_bytes(*bytes),
            None => rest.iter().rfold(0, |word, byte| word << 8 | u64::from(*byte)),
        };
        word >> (first % 8)
    }

    #[inline(always)]
    fn value(&self, run: &Run, position: usize) -> u32 {
        match run.values {
            RunValues::Repeated(value) => value,
            RunValues::Packed(byte) => {
                let bits = self.bits(8 * byte + (position - run.span.start) * self.width);
                (bits & ((1 << self.width) - 1)) as u32
            }
        }
    }

    /// Replaces each position with its value. The positions do not fall.
    pub fn look_up(&self, mut positions: &mut [u32]) {
        let (Some(&first), Some(&last)) = (positions.first(), positions.last()) else { return };
        let span = first as usize..last as usize + 1;
        if span.len() <= WIDEST_GAP_UNPACKED * positions.len() {
            let mut values = Vec::new();
            self.append(span, &mut values);
            return positions.iter_mut().for_each(|at| *at = values[(*at - first) as usize]);
        }
        for run in self.runs_from(span.start).iter().take_while(|run| run.span.start < span.end) {
            let mut count = 0;
            for position in positions.iter_mut().take_while(|at| (**at as usize) < run.span.end) {
                *position = self.value(run, *position as usize);
                count += 1;
            }
            positions = &mut positions[count..];
        }
    }

    /// Appends the values at these positions.
    pub fn append(&self, span: Range<usize>, out: &mut Vec<u32>) {
        let start = out.len();
        out.resize(start + span.len() + GROUP, 0);
        dispatch!(Level::new(), simd => self.unpack(simd, span.clone(), &mut out[start..]));
        out.truncate(start + span.len());
    }

    /// It writes whole groups, so `out` must have room for one more.
    #[inline(always)]
    fn unpack<S: Simd>(&self, simd: S, span: Range<usize>, out: &mut [u32]) {
        let width = self.width;
        let lanes = &LANES[width.min(WIDEST_IN_LANES)];
        let places = u8x32::from_slice(simd, &lanes.places);
        let shifts = u32x8::from_slice(simd, &lanes.shifts);
        let mask = ((1_u64 << width) - 1) as u32;
        let bytes = &*self.bytes;
        for run in self.runs_from(span.start).iter().take_while(|run| run.span.start < span.end) {
            let mut at = run.span.start.max(span.start);
            let end = run.span.end.min(span.end);
            while at < end {
                let groups = out[at - span.start..end - span.start + GROUP - 1].as_chunks_mut().0;
                let mut filled = 0;
                match run.values {
                    RunValues::Repeated(value) => {
                        groups.fill([value; GROUP]);
                        break;
                    }
                    RunValues::Packed(first)
                        if (at - run.span.start).is_multiple_of(GROUP)
                            && width <= WIDEST_IN_LANES =>
                    {
                        let mut byte = first + (at - run.span.start) / GROUP * width;
                        for group in groups {
                            let Some(packed) = bytes.get(byte..byte + 32) else { break };
                            let words = u8x32::from_slice(simd, packed).swizzle_dyn(places);
                            ((words.bitcast::<u32x8<S>>() >> shifts) & mask).store_slice(group);
                            byte += width;
                            filled += GROUP;
                        }
                    }
                    RunValues::Packed(_) => {}
                }
                if filled == 0 {
                    out[at - span.start] = self.value(run, at);
                }
                at += filled.max(1);
            }
        }
    }

    /// A bit for each value that tells whether it is `wanted`. `None` if repeated runs show that all are.
    pub fn mask(&self, wanted: u32) -> Option<Vec<u64>> {
        let mut all = self.runs.iter().map(|run| run.values);
        if all.all(|values| matches!(values, RunValues::Repeated(value) if value == wanted)) {
            return None;
        }
        let mut mask = vec![0; self.runs.last().map_or(0, |run| run.span.end) / 64 + 2];
        for run in &self.runs {
            for start in run.span.clone().step_by(56) {
                let length = (run.span.end - start).min(56);
                let bits = match run.values {
                    RunValues::Repeated(value) => 0_u64.wrapping_sub((value == wanted).into()),
                    RunValues::Packed(byte) if self.width == 1 && wanted == 1 => {
                        self.bits(8 * byte + start - run.span.start)
                    }
                    RunValues::Packed(_) => (start..start + length)
                        .rfold(0, |bits, at| bits << 1 | u64::from(self.value(run, at) == wanted)),
                };
                let placed = u128::from(bits & ((1 << length) - 1)) << (start % 64);
                mask[start / 64] |= placed as u64;
                mask[start / 64 + 1] |= (placed >> 64) as u64;
            }
        }
        Some(mask)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::mix;

    fn values(hybrid: &Hybrid, span: Range<usize>) -> Vec<u32> {
        let mut values = Vec::new();
        hybrid.append(span, &mut values);
        values
    }

    #[test]
    fn reads_the_example_of_the_specification_and_then_a_repeated_run() {
        let bytes = Bytes::from_static(&[3, 0b1000_1000, 0b1100_0110, 0b1111_1010, 3 << 1, 5]);
        let hybrid = Hybrid::new(bytes.clone(), 3, 11).unwrap();
        assert_eq!(values(&hybrid, 0..11), [0, 1, 2, 3, 4, 5, 6, 7, 5, 5, 5]);
        assert_eq!(hybrid.mask(5).unwrap()[0], 0b111_0010_0000);
        let mut positions = [2, 2, 7, 9];
        hybrid.look_up(&mut positions);
        assert_eq!(positions, [2, 2, 7, 5]);
        assert!(Hybrid::new(bytes.clone(), 3, 12).is_err());
        assert!(Hybrid::new(bytes.slice(..3), 3, 6).is_err());
    }

    #[test]
    fn every_width_gives_back_what_was_packed_bit_by_bit() {
        for width in 1..=32 {
            let packed = Vec::from_iter((0..504).map(|at| (mix(at + 1) >> (64 - width)) as u32));
            // Three zeros come first, so that the packed run starts within a word of the mask.
            let mut bytes =
                [vec![3 << 1], vec![0; usize::div_ceil(width, 8)], vec![63 << 1 | 1]].concat();
            let start = bytes.len();
            bytes.resize(start + 63 * width, 0);
            for bit in 0..504 * width {
                bytes[start + bit / 8] |=
                    ((packed[bit / width] >> (bit % width) & 1) as u8) << (bit % 8);
            }
            let all = [vec![0; 3], packed].concat();
            let hybrid = Hybrid::new(bytes.into(), width, all.len()).unwrap();
            assert_eq!([values(&hybrid, 0..13), values(&hybrid, 13..507)].concat(), all);
            let mut baseline = [0; 507 + GROUP];
            dispatch!(Level::baseline(), simd => hybrid.unpack(simd, 0..507, &mut baseline));
            assert_eq!(baseline[..507], all);
            for step in [2, 11] {
                let mut positions = Vec::from_iter((0..507).step_by(step));
                hybrid.look_up(&mut positions);
                assert!(positions.iter().eq(all.iter().step_by(step)));
            }
            let mask = hybrid.mask(1).unwrap();
            assert!((0..507).all(|at| (mask[at / 64] >> (at % 64) & 1 == 1) == (all[at] == 1)));
        }
    }
}

//! Parquet's mix of repeated and bit-packed runs, which holds levels and positions in a dictionary.
//!
//! Each run starts with a ULEB128 header. If that is odd, `header >> 1` groups of eight values follow,
//! packed from the lowest bit. If it is even, one value follows, which repeats `header >> 1` times
//! (Parquet's Encodings.md, "Run Length Encoding / Bit-Packing Hybrid").
//!
//! The `parquet` crate gives only the values that those positions stand for, and only all of them.

use std::ops::Range;

use bytes::Bytes;
use parquet::errors::{ParquetError, Result as ParquetResult};

/// Eight values of the greatest width, and room to read the last as part of a word.
const GROUP_ROOM: usize = 40;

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

    /// Replaces each position with its value. The positions rise, and those past the last value stay.
    pub fn look_up(&self, positions: &mut [u32]) {
        let count = self.runs.last().map_or(0, |run| run.span.end);
        let mut runs = self.runs_from(positions.iter().min().map_or(0, |least| *least as usize));
        for position in positions {
            let at = *position as usize;
            // A null stands among the positions, and a branch on it could not be predicted.
            let is_value = at < count;
            while runs.len() > 1 && is_value & (runs[0].span.end <= at) {
                runs = &runs[1..];
            }
            let Some(run) = runs.first() else { return };
            let value =
                self.value(run, std::hint::select_unpredictable(is_value, at, run.span.start));
            *position = std::hint::select_unpredictable(is_value, value, *position);
        }
    }

    /// Appends the values at these positions.
    pub fn append(&self, span: Range<usize>, out: &mut Vec<u32>) {
        for run in self.runs_from(span.start).iter().take_while(|run| run.span.start < span.end) {
            let start = run.span.start.max(span.start);
            let end = run.span.end.min(span.end);
            let byte = match run.values {
                RunValues::Repeated(value) => {
                    out.resize(out.len() + end - start, value);
                    continue;
                }
                RunValues::Packed(byte) => byte,
            };
            // Whole groups of eight are unpacked together, and the values around them one by one.
            let first_group = (start - run.span.start).div_ceil(8);
            let aligned = end.min(run.span.start + 8 * first_group);
            let bytes = self.bytes.get(byte + first_group * self.width..).unwrap_or_default();
            let groups =
                ((end - aligned) / 8).min(bytes.len().saturating_sub(GROUP_ROOM) / self.width);
            out.extend((start..aligned).map(|position| self.value(run, position)));
            UNPACKERS[self.width - 1](bytes, groups, out);
            out.extend((aligned + 8 * groups..end).map(|position| self.value(run, position)));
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

/// With the width fixed, every shift is a constant.
fn unpack<const WIDTH: usize>(bytes: &[u8], groups: usize, out: &mut Vec<u32>) {
    let start = out.len();
    out.resize(start + 8 * groups, 0);
    for (position, group) in out[start..].as_chunks_mut::<8>().0.iter_mut().enumerate() {
        let packed = &bytes[position * WIDTH..][..GROUP_ROOM];
        for (at, value) in group.iter_mut().enumerate() {
            let word =
                packed[at * WIDTH / 8..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word));
            *value = (word >> (at * WIDTH % 8) & ((1 << WIDTH) - 1)) as u32;
        }
    }
}

type Unpacker = fn(&[u8], usize, &mut Vec<u32>);

macro_rules! unpackers {
    ($($width:literal)*) => { [$(unpack::<$width>),*] };
}

const UNPACKERS: [Unpacker; 32] = unpackers!(
    1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
);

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
        let mut positions = [u32::MAX, 2, u32::MAX, 7, 9];
        hybrid.look_up(&mut positions);
        assert_eq!(positions, [u32::MAX, 2, u32::MAX, 7, 5]);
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
            let mut positions = Vec::from_iter((0..507).step_by(11));
            hybrid.look_up(&mut positions);
            assert!(positions.iter().eq(all.iter().step_by(11)));
            let mask = hybrid.mask(1).unwrap();
            assert!((0..507).all(|at| (mask[at / 64] >> (at % 64) & 1 == 1) == (all[at] == 1)));
        }
    }
}

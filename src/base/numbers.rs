//! A column of numbers, some of which may be missing.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use rayon::prelude::*;

/// Most columns are flags, scores or ages, which take a byte for each row.
#[derive(Debug, Clone)]
pub enum Numbers {
    /// Whole numbers under [`MISSING_BYTE`].
    Bytes(Vec<u8>),
    /// NaN stands for missing.
    Floats(Vec<f64>),
}

pub const MISSING_BYTE: u8 = u8::MAX;

impl Default for Numbers {
    fn default() -> Numbers {
        Numbers::Bytes(Vec::new())
    }
}

impl PartialEq for Numbers {
    fn eq(&self, other: &Numbers) -> bool {
        self.iter().eq(other.iter())
    }
}

/// NaN stands for missing.
impl From<Vec<f64>> for Numbers {
    fn from(floats: Vec<f64>) -> Numbers {
        match are_bytes(&floats) {
            true => {
                let mut bytes = Vec::new();
                append_bytes(&mut bytes, &floats);
                Numbers::Bytes(bytes)
            }
            false => Numbers::Floats(floats),
        }
    }
}

impl FromIterator<Option<f64>> for Numbers {
    fn from_iter<I: IntoIterator<Item = Option<f64>>>(numbers: I) -> Numbers {
        Vec::from_iter(numbers.into_iter().map(|number| number.unwrap_or(f64::NAN))).into()
    }
}

impl Numbers {
    pub fn len(&self) -> usize {
        match self {
            Numbers::Bytes(bytes) => bytes.len(),
            Numbers::Floats(floats) => floats.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Option<f64> {
        match self {
            Numbers::Bytes(bytes) => (bytes[row] != MISSING_BYTE).then(|| bytes[row].into()),
            Numbers::Floats(floats) => Some(floats[row]).filter(|float| !float.is_nan()),
        }
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<f64>> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    pub fn count_missing(&self) -> usize {
        match self {
            Numbers::Bytes(bytes) => count_where(bytes, |byte| byte == MISSING_BYTE),
            Numbers::Floats(floats) => count_where(floats, f64::is_nan),
        }
    }

    pub fn missing_rows(&self) -> Vec<u32> {
        match self {
            Numbers::Bytes(bytes) => positions_where(bytes, |byte| *byte == MISSING_BYTE),
            Numbers::Floats(floats) => positions_where(floats, |float| float.is_nan()),
        }
    }

    /// Those that are missing too.
    pub fn rows_other_than(&self, value: f64) -> Vec<u32> {
        match self {
            Numbers::Bytes(bytes) if are_bytes(&[value]) => {
                let value = to_byte(value);
                positions_where(bytes, |byte| *byte != value)
            }
            Numbers::Bytes(bytes) => (0..bytes.len() as u32).collect(),
            Numbers::Floats(floats) => positions_where(floats, |float| *float != value),
        }
    }

    pub fn gathered(&self, rows: &[u32]) -> Numbers {
        match self {
            Numbers::Bytes(bytes) => Numbers::Bytes(gather(bytes, rows)),
            Numbers::Floats(floats) => Numbers::Floats(gather(floats, rows)),
        }
    }

    /// The known values of some rows, which ascend. They are shared if that leaves none out.
    pub fn known_among(self: &Arc<Self>, rows: &[usize]) -> Arc<Numbers> {
        if rows.len() == self.len() && self.count_missing() == 0 {
            return self.clone();
        }
        Arc::new(match &**self {
            Numbers::Bytes(bytes) => Numbers::Bytes(
                rows.iter().map(|row| bytes[*row]).filter(|byte| *byte != MISSING_BYTE).collect(),
            ),
            Numbers::Floats(floats) => {
                let known = rows.iter().map(|row| floats[*row]).filter(|float| !float.is_nan());
                Vec::from_iter(known).into()
            }
        })
    }

    /// The value that more than half of the rows have.
    pub fn majority(&self) -> Option<f64> {
        match self {
            Numbers::Bytes(bytes) => {
                majority(bytes).filter(|byte| *byte != MISSING_BYTE).map(f64::from)
            }
            Numbers::Floats(floats) => majority(floats),
        }
    }

    /// Whether every row has 0 or 1.
    pub fn are_flags(&self) -> bool {
        match self {
            Numbers::Bytes(bytes) => count_where(bytes, |byte| byte > 1) == 0,
            Numbers::Floats(floats) => floats.iter().all(|float| *float == 0.0 || *float == 1.0),
        }
    }

    /// NaN stands for missing.
    pub fn into_floats(self) -> Vec<f64> {
        match self {
            Numbers::Bytes(bytes) => {
                let mut floats = Vec::with_capacity(bytes.capacity());
                floats.extend(bytes.into_iter().map(to_float));
                floats
            }
            Numbers::Floats(floats) => floats,
        }
    }

    /// NaN stands for missing.
    pub fn extend(&mut self, more: &[f64]) {
        match self {
            Numbers::Floats(floats) => floats.extend_from_slice(more),
            Numbers::Bytes(bytes) if are_bytes(more) => append_bytes(bytes, more),
            Numbers::Bytes(_) => {
                *self = Numbers::Floats(std::mem::take(self).into_floats());
                self.extend(more);
            }
        }
    }

    /// See [`joined`].
    pub fn joined(parts: Vec<(Numbers, usize)>, runs: Option<&[Range<usize>]>) -> Numbers {
        if parts.iter().any(|(part, _)| matches!(part, Numbers::Floats(_))) {
            let floats = parts.into_iter().map(|(part, rows)| (part.into_floats(), rows));
            return Numbers::Floats(joined(floats, f64::NAN, runs));
        }
        let bytes = parts.into_iter().filter_map(|(part, rows)| match part {
            Numbers::Bytes(bytes) => Some((bytes, rows)),
            Numbers::Floats(_) => None,
        });
        Numbers::Bytes(joined(bytes, MISSING_BYTE, runs))
    }
}

/// Each part comes with its number of rows, up to which it is filled. With `runs`, which count rows
/// through all the parts, only those are kept.
pub fn joined<T: Clone>(
    parts: impl Iterator<Item = (Vec<T>, usize)>,
    fill: T,
    runs: Option<&[Range<usize>]>,
) -> Vec<T> {
    let mut starts = vec![0];
    let parts = Vec::from_iter(parts.map(|(mut values, rows)| {
        values.resize(rows, fill.clone());
        starts.push(starts[starts.len() - 1] + rows);
        values
    }));
    let Some(runs) = runs else {
        // The first part is kept and grown, so that the only part of one thread is never copied.
        let mut parts = parts.into_iter().filter(|values| !values.is_empty());
        let mut all = parts.next().unwrap_or_default();
        all.reserve_exact(starts[starts.len() - 1] - all.len());
        parts.for_each(|mut values| all.append(&mut values));
        return all;
    };
    let mut all = Vec::with_capacity(runs.iter().map(Range::len).sum());
    for mut run in runs.iter().cloned() {
        while !run.is_empty() {
            let part = starts.partition_point(|start| *start <= run.start) - 1;
            let end = run.end.min(starts[part + 1]);
            all.extend_from_slice(&parts[part][run.start - starts[part]..end - starts[part]]);
            run.start = end;
        }
    }
    all
}

/// Whether [`Numbers::Bytes`] can hold all of them.
pub fn are_bytes(floats: &[f64]) -> bool {
    floats.chunks(4096).all(|chunk| {
        count_where(chunk, |float| (to_float(to_byte(float)) != float) & !float.is_nan()) == 0
    })
}

fn append_bytes(bytes: &mut Vec<u8>, floats: &[f64]) {
    let start = bytes.len();
    bytes.resize(start + floats.len(), 0);
    dispatch!(Level::new(), _ => {
        for (byte, float) in bytes[start..].iter_mut().zip(floats) {
            *byte = to_byte(*float);
        }
    });
}

/// Adding 2⁵² leaves a whole number in the low bits, and makes better vector code than `as`.
#[inline(always)]
pub fn to_byte(float: f64) -> u8 {
    if float.is_nan() { MISSING_BYTE } else { (float + (1_u64 << 52) as f64).to_bits() as u8 }
}

#[inline(always)]
pub fn to_float(byte: u8) -> f64 {
    if byte == MISSING_BYTE { f64::NAN } else { byte.into() }
}

pub fn gather<T: Copy + Send + Sync>(values: &[T], rows: &[u32]) -> Vec<T> {
    rows.par_iter().map(|row| values[*row as usize]).collect()
}

/// Whether the rows are those from 0 to `count`, in order.
pub fn is_everyone(rows: &[u32], count: usize) -> bool {
    rows.len() == count && rows.iter().zip(0..).fold(true, |all, (row, at)| all & (*row == at))
}

pub fn count_where<T: Copy>(values: &[T], passes: impl Fn(T) -> bool) -> usize {
    let mut count = 0;
    dispatch!(Level::new(), _ => {
        // A narrow sum for each chunk makes better vector code.
        for chunk in values.chunks(1 << 15) {
            let mut of_chunk = 0_u16;
            for value in chunk {
                of_chunk += u16::from(passes(*value));
            }
            count += usize::from(of_chunk);
        }
    });
    count
}

/// `passes` is asked of 64 values at a time, since a branch on each could not be predicted.
#[inline]
pub fn positions_where<T>(values: &[T], passes: impl Fn(&T) -> bool) -> Vec<u32> {
    let mut positions = Vec::with_capacity(values.len().min(1 << 16) / 8);
    let (chunks, rest) = values.as_chunks::<64>();
    dispatch!(Level::new(), simd => {
        for (chunk, first) in chunks.iter().zip((0_u32..).step_by(64)) {
            let mut flags = [0; 64];
            for (flag, value) in flags.iter_mut().zip(chunk) {
                *flag = u8::from(passes(value));
            }
            let mut mask = u8x64::from_slice(simd, &flags).simd_eq(1).to_bitmask();
            if mask == u64::MAX {
                positions.extend(first..first + 64);
                continue;
            }
            positions.extend((0..mask.count_ones()).map(|_| {
                let position = first + mask.trailing_zeros();
                mask &= mask - 1;
                position
            }));
        }
    });
    let rest = rest.iter().zip(64 * chunks.len() as u32..);
    positions.extend(rest.filter(|(value, _)| passes(value)).map(|(_, at)| at));
    positions
}

/// Boyer and Moore's vote. Two neighbours that differ cancel, so only equal ones need it.
fn majority<T: Copy + PartialEq>(values: &[T]) -> Option<T> {
    let voters = values.chunks(2).filter(|pair| pair.first() == pair.last()).flatten();
    let (leader, _) = voters.fold((None, 0_usize), |(leader, lead), value| match lead {
        0 => (Some(*value), 1),
        _ => (leader, if leader == Some(*value) { lead + 1 } else { lead - 1 }),
    });
    leader.filter(|leader| 2 * count_where(values, |value| value == *leader) > values.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::mix;

    #[test]
    fn a_column_gives_back_its_values_in_either_form() {
        let odd = [255.0, 256.0, -1.0, 0.5, 254.000_000_1, 1e300, 4_503_599_627_370_497.0];
        for last in odd.into_iter().chain([0.0, 254.0]) {
            let values = [Some(0.0), None, Some(1.0), Some(254.0), Some(last)];
            let whole = Numbers::from_iter(values);
            assert!(whole.iter().eq(values), "{last}");
            assert_eq!(matches!(whole, Numbers::Floats(_)), odd.contains(&last));
            let mut grown = Numbers::from_iter(values[..4].iter().copied());
            let joined = Numbers::joined(vec![(grown.clone(), 4), (vec![last].into(), 1)], None);
            grown.extend(&[last]);
            assert_eq!([&grown, &joined], [&whole; 2]);
            assert_eq!(whole.missing_rows(), [1]);
        }
    }

    #[test]
    fn majorities_and_other_rows_are_those_of_plain_counting() {
        for seed in 0..600 {
            let unit = [1.0, 0.5][seed as usize % 2];
            let draws = (0..seed % 150).map(|row| (mix(1000 * seed + row) % 6).saturating_sub(2));
            let values = Vec::from_iter(draws.map(|draw| unit * draw as f64));
            let numbers = Numbers::from(values.clone());
            let count = |value: f64| values.iter().filter(|other| **other == value).count();
            let expected = values.iter().copied().find(|value| 2 * count(*value) > values.len());
            assert_eq!(numbers.majority(), expected);
            let others = (0..).zip(&values).filter(|(_, value)| **value != unit);
            assert!(others.map(|(row, _)| row).eq(numbers.rows_other_than(unit)));
        }
    }
}

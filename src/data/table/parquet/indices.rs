//! A page of positions in the dictionary, of which any rows can be read without the others.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use parquet::basic::Encoding;
use parquet::column::page::Page;
use parquet::errors::{ParquetError, Result as ParquetResult};

use super::hybrid::{Hybrid, too_few_rows};
use crate::data::table::cells::NULL;

pub(super) struct IndexPage {
    /// For each 64 rows, a bit for each that is not null, and the number of such before them.
    presence: Option<Vec<(u64, u32)>>,
    indices: Hybrid,
    dictionary_size: u32,
}

impl IndexPage {
    /// A page holds its levels, the width of its indices in bits, and those indices.
    pub fn new(page: &Page, present_level: i16, dictionary_size: u32) -> ParquetResult<IndexPage> {
        let bytes = page.buffer();
        let levels = match page {
            Page::DataPageV2 { def_levels_byte_len, rep_levels_byte_len, .. } => {
                let start = *rep_levels_byte_len as usize;
                start..start + *def_levels_byte_len as usize
            }
            _ if present_level == 0 => 0..0,
            Page::DataPage { def_level_encoding: Encoding::RLE, .. } => {
                4..4 + u32::from_le_bytes(*bytes.first_chunk().ok_or_else(too_few_rows)?) as usize
            }
            _ => return Err(ParquetError::NYI("levels that are only bit-packed".to_owned())),
        };
        let width = *bytes.get(levels.end..).ok_or_else(too_few_rows)?.first().unwrap_or(&0);
        let rest = bytes.slice(bytes.len().min(levels.end + 1)..);
        let rows = page.num_values() as usize;
        let level_width = 16 - present_level.leading_zeros() as usize;
        let mask = match present_level {
            0 => None,
            _ => Hybrid::new(bytes.slice(levels), level_width, rows)?.mask(present_level as u32),
        };
        let mut present = 0;
        let presence = mask.map(|mask| {
            Vec::from_iter(mask.into_iter().map(|bits| {
                present += bits.count_ones();
                (bits, present - bits.count_ones())
            }))
        });
        let count = if presence.is_some() { present as usize } else { rows };
        let indices = Hybrid::new(rest, width.into(), count)?;
        Ok(IndexPage { presence, indices, dictionary_size })
    }

    /// The position among the values of the row's, or of the next one's, and whether the row has one.
    #[inline(always)]
    fn position(presence: &[(u64, u32)], row: usize) -> (u32, bool) {
        let (bits, before) = presence[row / 64];
        (before + (bits & ((1 << (row % 64)) - 1)).count_ones(), bits >> (row % 64) & 1 == 1)
    }

    /// Appends the entries of all these rows.
    pub fn append(&self, rows: Range<usize>, entries: &mut Vec<u32>) -> ParquetResult<()> {
        let start = entries.len();
        let Some(presence) = &self.presence else {
            self.indices.append(rows, entries);
            return self.check(&entries[start..]);
        };
        let [first, end] =
            [rows.start, rows.end].map(|row| IndexPage::position(presence, row).0 as usize);
        let mut present = Vec::with_capacity(end - first + 1);
        self.indices.append(first..end, &mut present);
        self.check(&present)?;
        scatter(present, rows.map(|row| presence[row / 64].0 >> (row % 64) & 1 == 1), entries);
        Ok(())
    }

    /// Replaces some rising rows with their entries.
    pub fn look_up(&self, rows: &mut [u32]) -> ParquetResult<()> {
        let Some(presence) = &self.presence else {
            self.indices.look_up(rows);
            return self.check(rows);
        };
        let mut present = vec![0; rows.len() + 1];
        let mut count = 0;
        dispatch!(Level::new(), _ => {
            for row in rows.iter_mut() {
                let (position, is_present) = IndexPage::position(presence, *row as usize);
                present[count] = position;
                *row = std::hint::select_unpredictable(is_present, count as u32, NULL);
                count += usize::from(is_present);
            }
        });
        self.indices.look_up(&mut present[..count]);
        self.check(&present[..count])?;
        present[count] = NULL;
        rows.iter_mut().for_each(|row| *row = present[count.min(*row as usize)]);
        Ok(())
    }

    fn check(&self, entries: &[u32]) -> ParquetResult<()> {
        let greatest = dispatch!(Level::new(), _ => greatest(entries));
        match !entries.is_empty() && greatest >= self.dictionary_size {
            true => Err(ParquetError::General("a page points past its dictionary".to_owned())),
            false => Ok(()),
        }
    }
}

#[inline(always)]
fn greatest(entries: &[u32]) -> u32 {
    let mut greatest = 0;
    for entry in entries {
        greatest = greatest.max(*entry);
    }
    greatest
}

/// Appends an entry for each row: the next of `present`, or a null.
#[inline(always)]
pub(super) fn scatter(
    mut present: Vec<u32>,
    rows: impl Iterator<Item = bool>,
    entries: &mut Vec<u32>,
) {
    // One more, so that a null can read ahead without a branch.
    present.push(NULL);
    let mut next = 0;
    entries.extend(rows.map(|is_present| {
        let entry = std::hint::select_unpredictable(is_present, present[next], NULL);
        next += usize::from(is_present);
        entry
    }));
}

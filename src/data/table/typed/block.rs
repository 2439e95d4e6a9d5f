//! Rows of one width, as their file stores them. A column is decoded when it is first asked for.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use super::parts::{BATCH, TypedPart};
use crate::data::table::cells::{ColumnCells, TextColumn};
use crate::data::table::columns::{BatchSink, Columns, Stop};
use crate::data::table::file::InputFile;
use crate::data::table::values::ValueArray;

/// Wide rows make shorter blocks, which stay in the processor's cache.
const MOST_BYTES: usize = 256 << 10;
/// Positions in a block have 32 bits.
const WIDEST_ROW: usize = 1 << 30;
/// Follows the last row, so that eight bytes can be loaded from anywhere in it.
pub(super) const PADDING: usize = 8;

/// How the cells of a column are stored.
pub(super) trait ColumnDecoder: Send + Sync {
    fn decode(&self, column: RawColumn) -> DecodedColumn;
}

pub(super) enum DecodedColumn {
    Values(ValueArray),
    /// Text that stays in the block: for each row, its start, and one more than its end.
    Spans(Vec<[u32; 2]>),
}

/// A column that the mapping names.
pub(super) struct RawField {
    /// Among the file's columns.
    pub position: usize,
    pub place: Range<usize>,
    pub decoder: Box<dyn ColumnDecoder>,
}

pub(super) struct RowLayout {
    pub width: usize,
    fields: Vec<RawField>,
}

impl RowLayout {
    /// The fields are in the order of their positions. `None` if they do not fit in a row.
    pub fn new(width: usize, fields: Vec<RawField>) -> Option<Arc<RowLayout>> {
        let fits = (1..=WIDEST_ROW).contains(&width)
            && fields.iter().all(|field| field.place.end <= width);
        fits.then(|| Arc::new(RowLayout { width, fields }))
    }

    pub fn block_rows(&self) -> usize {
        (MOST_BYTES / self.width).clamp(1, BATCH)
    }

    pub fn block_size(&self) -> usize {
        self.block_rows() * self.width
    }
}

/// The places of columns of these widths that follow each other, and the width of them all.
pub(super) fn places(widths: impl Iterator<Item = usize>) -> (Vec<Range<usize>>, usize) {
    let mut end = 0;
    let places = widths.map(|width| {
        end += width;
        end - width..end
    });
    (places.collect(), end)
}

pub(super) struct RawBlock {
    layout: Arc<RowLayout>,
    bytes: Vec<u8>,
    rows_before: u64,
    decoded: Vec<OnceCell<DecodedColumn>>,
}

impl RawBlock {
    /// `bytes` are whole rows.
    pub fn new(layout: &Arc<RowLayout>, mut bytes: Vec<u8>, rows_before: u64) -> RawBlock {
        bytes.extend([0; PADDING]);
        let decoded = layout.fields.iter().map(|_| OnceCell::new()).collect();
        RawBlock { layout: layout.clone(), bytes, rows_before, decoded }
    }
}

impl TypedPart for RawBlock {
    fn read(&mut self, _: &InputFile, take: BatchSink) -> Result<(), Stop> {
        take(self)
    }
}

impl Columns for RawBlock {
    fn rows(&self) -> usize {
        (self.bytes.len() - PADDING) / self.layout.width
    }

    fn cells<'a: 'r, 'r>(&'a self, column: usize, rows: &'r [u32]) -> ColumnCells<'a, 'r> {
        let RowLayout { width, fields } = &*self.layout;
        let at = fields.partition_point(|field| field.position < column);
        let decoded = self.decoded[at].get_or_init(|| {
            fields[at].decoder.decode(RawColumn {
                bytes: &self.bytes,
                rows: self.rows(),
                row_width: *width,
                offset: fields[at].place.start,
                width: fields[at].place.len(),
            })
        });
        match decoded {
            DecodedColumn::Values(values) => ColumnCells::of_values(values, rows),
            DecodedColumn::Spans(spans) => {
                let column = TextColumn {
                    text: &self.bytes,
                    starts: spans.as_flattened(),
                    width: 2,
                    is_wrapped: false,
                    has_quotes: false,
                };
                ColumnCells::Text(column, rows)
            }
        }
    }

    fn line(&self, row: u32) -> u64 {
        self.rows_before + u64::from(row) + 1
    }
}

#[derive(Clone, Copy)]
pub(super) struct RawColumn<'a> {
    /// Of the whole block.
    pub bytes: &'a [u8],
    rows: usize,
    row_width: usize,
    offset: usize,
    pub width: usize,
}

impl RawColumn<'_> {
    /// Where each cell starts.
    #[inline(always)]
    pub fn starts(self) -> impl Iterator<Item = usize> {
        (0..self.rows).map(move |row| self.offset + row * self.row_width)
    }

    /// The eight bytes from here on, with the first as the lowest.
    #[inline(always)]
    pub fn word(self, start: usize) -> u64 {
        let mut word = [0; 8];
        word.copy_from_slice(&self.bytes[start..start + 8]);
        u64::from_le_bytes(word)
    }

    /// Each cell of one to eight bytes, with its most significant byte as the highest, and then zeros.
    #[inline(always)]
    pub fn bits(self, is_big_endian: bool) -> impl Iterator<Item = u64> {
        let unused = 64 - 8 * self.width;
        self.starts().map(move |start| {
            let word = self.word(start) << unused;
            if is_big_endian { word.swap_bytes() << unused } else { word }
        })
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::data::cell::RawCell;

    /// Checks a column of these cells, which has a byte of another column on each side.
    pub fn assert_decodes(
        decoder: impl ColumnDecoder + 'static,
        stored: &[&[u8]],
        expected: &[RawCell],
    ) {
        let width = stored[0].len();
        let field = RawField { position: 1, place: 1..1 + width, decoder: Box::new(decoder) };
        let layout = RowLayout::new(width + 2, vec![field]).expect("it fits");
        let bytes = stored.iter().flat_map(|cell| [b"x", *cell, b"y"].concat()).collect();
        let block = RawBlock::new(&layout, bytes, 0);
        let rows = Vec::from_iter(0..stored.len() as u32);
        let cells = block.cells(1, &rows);
        assert_eq!(Vec::from_iter((0..rows.len()).map(|at| cells.get(at))), expected);
    }
}

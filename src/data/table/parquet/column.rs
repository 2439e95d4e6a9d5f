//! One column of a row group, read as positions in its dictionary.
//!
//! The pages that use the dictionary are read here, and all others by the `parquet` crate.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use parquet::basic::Encoding;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::{ColumnReader, get_column_reader};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use super::group::BATCH;
use super::hybrid::Hybrid;
use super::values::{Meaning, Values, too_few_rows};
use crate::data::cell::Cell;

pub(in crate::data) struct Column {
    /// For each row of the batch: 0 for a null, or else its value's place, counted from 1.
    pub entries: Vec<u32>,
    /// Entries below this stand for the same cell in the whole row group.
    pub lasting: usize,
    /// The dictionary, and then the batch's values that are written out in full.
    values: Values,
    pages: Box<dyn PageReader>,
    first_page: Option<Page>,
    rows_left_in_page: usize,
    page_uses_dictionary: bool,
    /// Of a page that uses the dictionary.
    page_levels: Hybrid,
    page_places: Hybrid,
    of_values: (Sender<Page>, ColumnReader),
    /// The definition level of a value that is not null.
    present_level: i16,
    levels: Vec<i16>,
}

impl Column {
    pub(super) fn open(
        described: ColumnDescPtr,
        mut pages: Box<dyn PageReader>,
    ) -> ParquetResult<Column> {
        let present_level = described.max_def_level();
        let (mut values, mut first_page) = (Values::new(Meaning::of(&described)), None);
        match pages.get_next_page()? {
            Some(Page::DictionaryPage { buf, num_values, encoding, .. }) => {
                // A dictionary is laid out as a plain page without nulls.
                let (to_dictionary, relay) = Relay::new();
                let (kind, path) = (described.self_type_ptr(), described.path().clone());
                let required = Arc::new(ColumnDescriptor::new(kind, 0, 0, path));
                let mut reader = get_column_reader(required, relay);
                let plain = Page::DataPage {
                    buf,
                    num_values,
                    encoding: if uses_dictionary(encoding) { Encoding::PLAIN } else { encoding },
                    def_level_encoding: Encoding::RLE,
                    rep_level_encoding: Encoding::RLE,
                    statistics: None,
                };
                _ = to_dictionary.send(plain);
                // In batches, so that a damaged count reserves no memory.
                for done in (0..num_values as usize).step_by(BATCH) {
                    values.read(
                        &mut reader,
                        BATCH.min(num_values as usize - done),
                        &mut Vec::new(),
                    )?;
                }
            }
            page => first_page = page,
        }
        let (to_values, relay) = Relay::new();
        Ok(Column {
            entries: Vec::new(),
            lasting: values.count() + 1,
            values,
            pages,
            first_page,
            rows_left_in_page: 0,
            page_uses_dictionary: false,
            page_levels: Hybrid::default(),
            page_places: Hybrid::default(),
            of_values: (to_values, get_column_reader(described, relay)),
            present_level,
            levels: Vec::new(),
        })
    }

    #[inline]
    pub fn cell(&self, row: usize) -> Cell<'_> {
        self.entries[row].checked_sub(1).map_or(Cell::Missing, |at| self.values.cell(at as usize))
    }

    /// The cells of some rows, if every cell of the column is a whole number or missing.
    pub fn whole_numbers(&self, rows: &[u32]) -> Option<Vec<Option<i64>>> {
        let numbers = self.values.whole_numbers()?;
        let number =
            |row: &u32| Some(numbers[self.entries[*row as usize].checked_sub(1)? as usize]);
        Some(rows.iter().map(number).collect())
    }

    pub(super) fn read_batch(&mut self, rows: usize) -> ParquetResult<()> {
        self.entries.clear();
        self.values.truncate(self.lasting - 1);
        while self.entries.len() < rows {
            while self.rows_left_in_page == 0 {
                self.turn_page()?;
            }
            let count = self.rows_left_in_page.min(rows - self.entries.len());
            self.rows_left_in_page -= count;
            if self.page_uses_dictionary {
                self.read_places(count)?;
            } else {
                let first = self.values.count() as u32 + 1;
                self.values.read(&mut self.of_values.1, count, &mut self.levels)?;
                self.spread(first..self.values.count() as u32 + 1, count);
            }
        }
        Ok(())
    }

    fn read_places(&mut self, rows: usize) -> ParquetResult<()> {
        let (start, present) = (self.entries.len(), self.present_level as u32);
        let mut levels = Vec::new();
        if present > 0 && !self.page_levels.skips(rows, present)? {
            self.page_levels.read(rows, &mut levels)?;
        }
        let nulls = levels.iter().filter(|level| **level != present).count();
        self.page_places.read(rows - nulls, &mut self.entries)?;
        let (known, mut is_past) = (self.lasting as u32 - 1, false);
        for entry in &mut self.entries[start..] {
            is_past |= *entry >= known;
            *entry = entry.wrapping_add(1);
        }
        if is_past {
            return Err(ParquetError::General("a page points past its dictionary".to_owned()));
        }
        if nulls > 0 {
            self.levels = levels.into_iter().map(|level| level as i16).collect();
            let present = self.entries.split_off(start);
            self.spread(present.into_iter(), rows);
        }
        Ok(())
    }

    /// A page holds its levels, the width of its places in bits, and those places.
    fn start_places(&mut self, page: &Page) -> ParquetResult<()> {
        let (levels, rest) = match page {
            Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. } => buf
                .get(*rep_levels_byte_len as usize..)
                .and_then(|rest| rest.split_at_checked(*def_levels_byte_len as usize)),
            _ if self.present_level == 0 => page.buffer().split_at_checked(0),
            Page::DataPage { buf, def_level_encoding: Encoding::RLE, .. } => buf
                .split_first_chunk()
                .and_then(|(size, rest)| rest.split_at_checked(u32::from_le_bytes(*size) as usize)),
            _ => return Err(ParquetError::NYI("levels that are only bit-packed".to_owned())),
        }
        .ok_or_else(too_few_rows)?;
        let (width, places) = rest.split_first().unwrap_or((&0, &[]));
        self.page_levels.start(levels, 16 - self.present_level.leading_zeros() as usize)?;
        self.page_places.start(places, usize::from(*width))
    }

    fn turn_page(&mut self) -> ParquetResult<()> {
        let page =
            self.first_page.take().map(Ok).or_else(|| self.pages.get_next_page().transpose());
        let page = page.ok_or_else(too_few_rows)??;
        if page.is_dictionary_page() {
            return Err(ParquetError::General("a dictionary is out of place".to_owned()));
        }
        self.rows_left_in_page = page.num_values() as usize;
        self.page_uses_dictionary = uses_dictionary(page.encoding());
        match self.rows_left_in_page {
            0 => {}
            _ if self.page_uses_dictionary => self.start_places(&page)?,
            _ => _ = self.of_values.0.send(page),
        }
        Ok(())
    }

    /// Gives the entries to those of so many rows that are not null.
    fn spread(&mut self, mut present: impl ExactSizeIterator<Item = u32>, rows: usize) {
        if present.len() == rows {
            return self.entries.extend(present);
        }
        let entry = |level: &i16| (*level == self.present_level).then(|| present.next()).flatten();
        self.entries.extend(self.levels.iter().map(entry).map(Option::unwrap_or_default));
    }
}

fn uses_dictionary(encoding: Encoding) -> bool {
    matches!(encoding, Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY)
}

/// Hands a reader the pages that were sent to it.
struct Relay(Receiver<Page>);

impl Relay {
    fn new() -> (Sender<Page>, Box<Relay>) {
        let (sender, receiver) = channel();
        (sender, Box::new(Relay(receiver)))
    }
}

impl Iterator for Relay {
    type Item = ParquetResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.try_recv().ok().map(Ok)
    }
}

/// Only skipping rows and reading lists need to look ahead, and neither is done.
impl PageReader for Relay {
    fn get_next_page(&mut self) -> ParquetResult<Option<Page>> {
        self.next().transpose()
    }

    fn peek_next_page(&mut self) -> ParquetResult<Option<PageMetadata>> {
        Err(ParquetError::NYI("looking ahead".to_owned()))
    }

    fn skip_next_page(&mut self) -> ParquetResult<()> {
        self.get_next_page().map(drop)
    }
}

//! SAS transport files, of versions 5 and 8. The library reads the header.

use std::io::{BufReader, Read};
use std::mem::take;
use std::sync::Arc;

use encoding_rs::{UTF_8, WINDOWS_1252};
use sas_xport::sas::xport::{XportReader, XportVariable};
use sas_xport::sas::{SasFloat64, SasVariableType};

use super::block::{
    ColumnDecoder, DecodedColumn, PADDING, RawBlock, RawColumn, RawField, RowLayout, places,
};
use super::parts::{OpenTypedFile, TypedPart, TypedParts};
use super::sas_encodings::Charset;
use super::sas_formats::unit_of;
use super::text::FixedText;
use super::units::{DateUnit, values_of, words_of};
use crate::base::diagnostic::Checked;
use crate::base::progress::Unwatched;
use crate::data::mapping::Source;
use crate::data::table::file::{Bytes, InputFile};
use crate::data::table::header;

/// The file is a series of cards of this length, the last one filled up with spaces.
const CARD: usize = 80;
/// How a data set's first card starts, in versions 5 and 8.
const MEMBER_HEADERS: [&[u8; 34]; 2] =
    [b"HEADER RECORD*******MEMBER  HEADER", b"HEADER RECORD*******MEMBV8  HEADER"];

struct Transport {
    bytes: BufReader<Bytes<'static>>,
    layout: Arc<RowLayout>,
    rows_given: u64,
    /// What has been read and not yet given, in order. Blank rows are kept as a number of bytes.
    blanks_before: usize,
    rows: Vec<u8>,
    blanks_after: usize,
    partial_row: Vec<u8>,
    is_finished: bool,
    /// Whether the latest row could as well be NULs that fill up a card.
    ends_in_nuls: bool,
}

pub(super) fn open(file: &InputFile, source: &Source) -> Checked<OpenTypedFile> {
    let encoding = source.format.encoding.unwrap_or(UTF_8);
    let mut bytes = BufReader::new(file.open(&Unwatched)?);
    // It keeps every byte, so that an accent in a label or an unmapped column stops nothing.
    let reader = XportReader::options().encoding(WINDOWS_1252).from_reader(&mut bytes);
    let dataset = reader.and_then(XportReader::next_dataset).ok().flatten();
    let dataset = dataset.ok_or_else(|| file.damaged())?;
    let variables = dataset.schema().variables();
    let names = variables.iter().map(|variable| {
        let stored = WINDOWS_1252.encode(variable.full_name()).0;
        encoding.decode_without_bom_handling(&stored).0.trim().to_owned()
    });
    let binding = header::bind(&Vec::from_iter(names), source, file)?;
    let layout = layout(variables, &binding.columns(), Charset::Standard(encoding));
    let layout = layout.ok_or_else(|| file.damaged())?;
    Ok((Box::new(Transport::new(bytes, layout)), binding))
}

fn layout(columns: &[XportVariable], wanted: &[usize], charset: Charset) -> Option<Arc<RowLayout>> {
    let (places, width) = places(columns.iter().map(|variable| variable.value_length().into()));
    let mut fields = Vec::new();
    for &position in wanted {
        let variable = &columns[position];
        let decoder: Box<dyn ColumnDecoder> = match (variable.value_type(), variable.value_length())
        {
            (SasVariableType::Character, _) => Box::new(FixedText::Padded(charset)),
            (_, 1..=8) => Box::new(IbmFloats(unit_of(variable.full_format()))),
            _ => return None,
        };
        fields.push(RawField { position, place: places[position].clone(), decoder });
    }
    RowLayout::new(width, fields)
}

struct IbmFloats(Option<DateUnit>);

impl ColumnDecoder for IbmFloats {
    fn decode(&self, column: RawColumn) -> DecodedColumn {
        let stored = column.bits(true).map(|bits| SasFloat64::from_be_bytes(bits.to_be_bytes()));
        DecodedColumn::Values(values_of(stored.map(f64::from), words_of(self.0)))
    }
}

impl Transport {
    fn new(bytes: BufReader<Bytes<'static>>, layout: Arc<RowLayout>) -> Transport {
        Transport {
            bytes,
            layout,
            rows_given: 0,
            blanks_before: 0,
            rows: Vec::new(),
            blanks_after: 0,
            partial_row: Vec::new(),
            is_finished: false,
            ends_in_nuls: false,
        }
    }

    /// Reads whole cards, for about a block of rows.
    fn read_rows(&mut self, file: &InputFile) -> Checked<Vec<u8>> {
        let size = self.layout.block_size().next_multiple_of(CARD);
        let start = self.partial_row.len();
        let mut rows = Vec::with_capacity(start + size + PADDING);
        rows.append(&mut self.partial_row);
        (&mut self.bytes).take(size as u64).read_to_end(&mut rows).map_err(|_| file.damaged())?;
        let (cards, partial_card) = rows[start..].as_chunks::<CARD>();
        if cards.iter().any(|card| MEMBER_HEADERS.iter().any(|header| card.starts_with(*header))) {
            let error = file.error("this file holds several data sets");
            return Err(error.help("export each to a file of its own"));
        }
        self.is_finished = rows.len() < start + size;
        let end = rows.len() - rows.len() % self.layout.width;
        // The format does not state its number of rows, so only a broken row or card shows a cut.
        if !partial_card.is_empty() || self.is_finished && !rows[end..].trim_ascii().is_empty() {
            return Err(file.damaged());
        }
        self.partial_row.extend(rows.drain(end..));
        Ok(rows)
    }

    /// Blank rows that are shorter than a card count only once some other row follows them.
    fn hold_back_blanks(&mut self) {
        let width = self.layout.width;
        let last = self.rows.iter().rposition(|byte| *byte != b' ');
        let end = last.map_or(0, |last| (last + 1).next_multiple_of(width));
        if let Some(row) = self.rows[..end].rchunks(width).next() {
            self.ends_in_nuls = row.iter().all(|byte| matches!(byte, b' ' | 0));
        }
        self.blanks_before += self.blanks_after;
        self.blanks_after = self.rows.len() - end;
        self.rows.truncate(end);
    }

    fn next_block(&mut self, file: &InputFile) -> Checked<Option<RawBlock>> {
        while self.rows.is_empty() {
            if self.is_finished {
                return if self.ends_in_nuls { Err(file.damaged()) } else { Ok(None) };
            }
            self.rows = self.read_rows(file)?;
            if self.layout.width < CARD {
                self.hold_back_blanks();
            }
        }
        let blanks = self.blanks_before.min(self.layout.block_size());
        self.blanks_before -= blanks;
        let rows = if blanks > 0 { vec![b' '; blanks] } else { take(&mut self.rows) };
        let rows_before = self.rows_given;
        self.rows_given += (rows.len() / self.layout.width) as u64;
        Ok(Some(RawBlock::new(&self.layout, rows, rows_before)))
    }
}

impl TypedParts for Transport {
    fn next(&mut self, file: &InputFile) -> Checked<Option<Box<dyn TypedPart>>> {
        Ok(self.next_block(file)?.map(|block| Box::new(block) as Box<dyn TypedPart>))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::cell::RawCell;
    use crate::data::table::columns::Columns;

    /// The number of rows, and the lines of those that are not blank.
    fn read(width: usize, bytes: &[u8]) -> Result<(u64, Vec<u64>), String> {
        let decoder = Box::new(FixedText::Padded(Charset::Standard(UTF_8)));
        let field = RawField { position: 0, place: 0..width, decoder };
        let layout = RowLayout::new(width, vec![field]).expect("it fits");
        let bytes: Bytes = Box::new(std::io::Cursor::new(bytes.to_vec()));
        let mut transport = Transport::new(BufReader::new(bytes), layout);
        let file = InputFile::on_disk("absent.xpt".into());
        let mut lines = Vec::new();
        while let Some(block) = transport.next_block(&file).map_err(|error| format!("{error:?}"))? {
            let filled = (0..block.rows() as u32)
                .filter(|row| block.cells(0, &[*row]).get(0) != RawCell::Text(b""));
            lines.extend(filled.map(|row| block.line(row)));
        }
        Ok((transport.rows_given, lines))
    }

    /// Whole cards with so many rows, which are blank but for these lines.
    fn cards(width: usize, rows: usize, lines: &[u64]) -> Vec<u8> {
        let mut bytes = vec![b' '; (width * rows).next_multiple_of(CARD)];
        for line in lines {
            bytes[(*line as usize - 1) * width..][..width].fill(b'x');
        }
        bytes
    }

    #[test]
    fn short_blank_rows_count_unless_they_end_the_file() {
        let lines = [2, 4096, 4097, 4100, 20_000];
        for width in [1, 7, 79] {
            assert_eq!(read(width, &cards(width, 30_000, &lines)), Ok((20_000, lines.to_vec())));
        }
        assert_eq!(read(81, &cards(81, 20_002, &lines)), Ok((20_002, lines.to_vec())));
        assert_eq!(read(7, &[]), Ok((0, Vec::new())));
    }

    #[test]
    fn a_cut_or_a_second_data_set_is_refused_after_any_number_of_blocks() {
        for rows in [3, 4096, 4097, 9001] {
            let whole = cards(7, rows, &[rows as u64]);
            assert!(read(7, &whole[..whole.len() - 1]).unwrap_err().contains("cut short"));
            let zeros = [&whole[..7 * rows], &vec![0; 7 * CARD - 7 * rows % (7 * CARD)]].concat();
            assert!(read(7, &zeros).unwrap_err().contains("cut short"));
            for header in MEMBER_HEADERS {
                let two = [&whole[..], header, &[b' '; CARD - 34]].concat();
                assert!(read(7, &two).unwrap_err().contains("several data sets"));
            }
        }
        assert!(read(7, &[b'x'; CARD]).unwrap_err().contains("cut short"));
    }
}

//! SAS data sets, which state their own encoding. The library finds and unpacks the rows.

use std::io::Read;
use std::mem::replace;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use encoding_rs::{Encoding, IBM866};
use sas7bdat::{Dataset, Endianness, IoBackendPreference, OpenOptions, RowSelection};

use super::block::{
    ColumnDecoder, DecodedColumn, PADDING, RawBlock, RawColumn, RawField, RowLayout,
};
use super::parts::{OpenTypedFile, TypedPart, TypedParts};
use super::sas_encodings::Charset;
use super::sas_formats::unit_of;
use super::text::FixedText;
use super::units::{DateUnit, values_of, words_of};
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::progress::Unwatched;
use crate::data::mapping::Source;
use crate::data::table::columns::{BatchSink, Stop};
use crate::data::table::file::InputFile;
use crate::data::table::header;

/// Where the header has the number of the encoding.
const ENCODING_AT: usize = 70;
const IBM866_CODE: u8 = 49;
/// Each part opens the file, and reads again the page in which the one before it ended.
const BLOCKS_IN_PART: usize = 16;

struct Sas {
    dataset: Arc<Dataset>,
    layout: Arc<RowLayout>,
    /// `None` once the last part has been given.
    next_row: Option<u64>,
}

pub(super) fn open(file: &InputFile, source: &Source) -> Checked<OpenTypedFile> {
    let mut start = [0; ENCODING_AT + 1];
    file.open(&Unwatched)?.read_exact(&mut start).map_err(|_| file.damaged())?;
    let code = start[ENCODING_AT];
    let charset =
        Charset::of(code, source.format.encoding).ok_or_else(|| unknown_encoding(file, code))?;
    // A file that is cut while it is mapped into memory would kill the process.
    let unmapped = OpenOptions::builder().io_backend(IoBackendPreference::Buffered).build();
    let dataset = match file.is_bare() {
        true => Dataset::open_with(&file.path, unmapped),
        false => Dataset::from_reader(file.open(&Unwatched)?),
    };
    let (names, dataset) = match dataset {
        Ok(dataset) if has_right_names(&dataset, charset) => {
            let names = dataset.columns().iter().map(|column| column.name.trim().to_owned());
            (names.collect(), dataset)
        }
        Ok(_) | Err(sas7bdat::Error::Unsupported(_)) => open_in_memory(file, charset)?,
        Err(_) => return Err(file.damaged()),
    };
    let binding = header::bind(&names, source, file)?;
    let layout = layout(&dataset, &binding.columns(), charset).ok_or_else(|| file.damaged())?;
    Ok((Box::new(Sas { dataset: Arc::new(dataset), layout, next_row: Some(0) }), binding))
}

fn unknown_encoding(file: &InputFile, code: u8) -> Diagnostic {
    file.misnamed().unwrap_or_else(|| {
        file.error(format!("studyc does not know this file's encoding, SAS's number {code}"))
            .help("name it, as in `encoding = \"shift_jis\"`, or save the data set as UTF-8")
    })
}

/// The library decodes the names of columns itself, and knows fewer encodings.
fn has_right_names(dataset: &Dataset, charset: Charset) -> bool {
    let label = dataset.metadata().encoding.as_deref().unwrap_or_default();
    let used = Encoding::for_label(label.as_bytes());
    matches!(charset, Charset::Standard(encoding) if used == Some(encoding))
        || dataset.columns().iter().all(|column| column.name.is_ascii())
}

/// Shows the library a header that says IBM 866, from which the names' bytes can be had back.
fn open_in_memory(file: &InputFile, charset: Charset) -> Checked<(Vec<String>, Dataset)> {
    let mut bytes = Vec::new();
    file.open(&Unwatched)?.read_to_end(&mut bytes).map_err(|_| file.damaged())?;
    *bytes.get_mut(ENCODING_AT).ok_or_else(|| file.damaged())? = IBM866_CODE;
    let dataset = Dataset::from_bytes(bytes).map_err(|_| file.damaged())?;
    let names = dataset.columns().iter().map(|column| {
        let stored = IBM866.encode(&column.name).0;
        charset.decode(&stored).as_deref().unwrap_or("\u{FFFD}").trim().to_owned()
    });
    Ok((names.collect(), dataset))
}

/// Its rows end with the last column that is wanted.
fn layout(dataset: &Dataset, wanted: &[usize], charset: Charset) -> Option<Arc<RowLayout>> {
    let is_big_endian = dataset.metadata().endianness == Endianness::Big;
    let mut fields = Vec::new();
    for &position in wanted {
        let column = &dataset.columns()[position];
        let unit = column.format.as_deref().and_then(unit_of);
        let decoder: Box<dyn ColumnDecoder> = match column.physical_width {
            _ if !column.logical_type.is_numeric() => Box::new(FixedText::Padded(charset)),
            1..=8 => Box::new(Doubles { unit, is_big_endian }),
            _ => return None,
        };
        let start = column.offset as usize;
        let place = start..start + column.physical_width as usize;
        fields.push(RawField { position, place, decoder });
    }
    RowLayout::new(fields.iter().map(|field| field.place.end).max().unwrap_or(1), fields)
}

/// A short number is a double without its last bytes, and each missing value is a NaN.
struct Doubles {
    unit: Option<DateUnit>,
    is_big_endian: bool,
}

impl ColumnDecoder for Doubles {
    fn decode(&self, column: RawColumn) -> DecodedColumn {
        let numbers = column.bits(self.is_big_endian).map(f64::from_bits);
        DecodedColumn::Values(values_of(numbers, words_of(self.unit)))
    }
}

impl TypedParts for Sas {
    fn next(&mut self, file: &InputFile) -> Checked<Option<Box<dyn TypedPart>>> {
        let Some(start) = self.next_row else { return Ok(None) };
        if start == 0 {
            // The library keeps its index of the pages only when it is asked for all rows.
            let indexed = self.dataset.visit_raw_rows(|_| Ok(ControlFlow::Break(())));
            indexed.map_err(|_| file.damaged())?;
        }
        let metadata = self.dataset.metadata();
        let stated = metadata.row_count.saturating_sub(metadata.deleted_row_count);
        let end = stated.min(start + (BLOCKS_IN_PART * self.layout.block_rows()) as u64);
        self.next_row = (end < stated).then_some(end);
        Ok(Some(Box::new(SasRows {
            dataset: self.dataset.clone(),
            layout: self.layout.clone(),
            range: start..end,
            is_last: end == stated,
        })))
    }
}

/// Rows that the thread which takes them reads and unpacks. Deleted ones are not counted.
struct SasRows {
    dataset: Arc<Dataset>,
    layout: Arc<RowLayout>,
    range: Range<u64>,
    is_last: bool,
}

impl SasRows {
    /// `rows_read` includes those in `bytes`.
    fn block(&self, bytes: Vec<u8>, rows_read: u64) -> RawBlock {
        let rows_before = rows_read - (bytes.len() / self.layout.width) as u64;
        RawBlock::new(&self.layout, bytes, rows_before)
    }
}

impl TypedPart for SasRows {
    fn read(&mut self, file: &InputFile, take: BatchSink) -> Result<(), Stop> {
        let SasRows { dataset, layout, range, is_last } = &*self;
        // The last part also finds any rows that the header does not count.
        let end = if *is_last { u64::MAX } else { range.end };
        let size = layout.block_size();
        let mut bytes = Vec::with_capacity(size + PADDING);
        let mut rows_read = range.start;
        let mut taken = Ok(());
        let scan = dataset.scan().select(RowSelection::range(range.start, end));
        let scanned = scan.visit_raw_rows(|row| {
            let Some(wanted) = row.bytes.get(..layout.width) else {
                taken = Err(file.damaged().into());
                return Ok(ControlFlow::Break(()));
            };
            bytes.extend_from_slice(wanted);
            rows_read += 1;
            if bytes.len() == size {
                let full = replace(&mut bytes, Vec::with_capacity(size + PADDING));
                taken = take(&self.block(full, rows_read));
            }
            Ok(if taken.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        });
        taken?;
        if scanned.is_err() || rows_read != range.end {
            return Err(file.damaged().into());
        }
        if bytes.is_empty() { Ok(()) } else { take(&self.block(bytes, rows_read)) }
    }
}

#[cfg(test)]
mod tests {
    use super::super::block::tests::assert_decodes;
    use super::*;
    use crate::data::cell::RawCell::{Missing, Number};

    /// In IEEE 754, 8192 is 0x40C0 and six zero bytes, and 8194 is 0x40C001 and five.
    #[test]
    fn short_numbers_are_read_in_either_byte_order() {
        let doubles = |is_big_endian| Doubles { unit: None, is_big_endian };
        assert_decodes(doubles(true), &[&[0x40, 0xC0, 0x01]], &[Number(8194.0)]);
        assert_decodes(doubles(false), &[&[0x01, 0xC0, 0x40]], &[Number(8194.0)]);
        assert_decodes(doubles(true), &[&[0x40, 0xC0, 0, 0, 0, 0, 0, 0]], &[Number(8192.0)]);
        assert_decodes(doubles(false), &[&[0xFE, 0xFF, 0xFF]], &[Missing]);
    }
}

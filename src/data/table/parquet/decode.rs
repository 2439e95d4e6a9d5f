//! Pages whose values are written out, which the `parquet` crate decodes.

use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{DataType, Int96};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::schema::types::ColumnDescPtr;

use super::hybrid::too_few_rows;
use super::types::{MOST_PLACES, ValueType};
use crate::base::day::Time;
use crate::base::decimal::widen;
use crate::base::text::hexadecimal;
use crate::data::cell::RawCell;
use crate::data::table::cells::LONGEST_CELL;
use crate::data::table::values::ValueArray;

pub(super) struct PageDecoder {
    reader: ColumnReader,
    /// For each of the rows that were read last, unless the column can have no null.
    pub levels: Vec<i16>,
}

impl PageDecoder {
    pub fn new(column: ColumnDescPtr, page: Page) -> PageDecoder {
        let reader = get_column_reader(column, Box::new(OnePage(Some(page))));
        PageDecoder { reader, levels: Vec::new() }
    }

    /// Adds the values of so many rows that are not null.
    pub fn read(
        &mut self,
        rows: usize,
        value_type: &ValueType,
        values: &mut ValueArray,
    ) -> ParquetResult<()> {
        let levels = &mut self.levels;
        let are_words = matches!(value_type, ValueType::Words(_));
        let is_unsigned = matches!(value_type, ValueType::Unsigned);
        match &mut self.reader {
            ColumnReader::Int32ColumnReader(reader) if are_words => {
                values.words.extend(decode(reader, rows, levels)?.into_iter().map(i64::from))
            }
            ColumnReader::Int64ColumnReader(reader) if are_words => {
                values.words.extend(decode(reader, rows, levels)?)
            }
            ColumnReader::Int32ColumnReader(reader) => {
                for number in decode(reader, rows, levels)? {
                    let number = if is_unsigned { (number as u32).into() } else { number.into() };
                    push_integer(number, value_type, values);
                }
            }
            ColumnReader::Int64ColumnReader(reader) => {
                for number in decode(reader, rows, levels)? {
                    let number = if is_unsigned { (number as u64).into() } else { number.into() };
                    push_integer(number, value_type, values);
                }
            }
            ColumnReader::Int96ColumnReader(reader) => {
                values.words.extend(decode(reader, rows, levels)?.into_iter().map(old_timestamp))
            }
            ColumnReader::ByteArrayColumnReader(reader) => {
                for bytes in decode(reader, rows, levels)? {
                    push_bytes(within_limit(bytes.data())?, value_type, values);
                }
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => decode(reader, rows, levels)?
                .iter()
                .for_each(|bytes| push_bytes(bytes.data(), value_type, values)),
            ColumnReader::BoolColumnReader(reader) => decode(reader, rows, levels)?
                .into_iter()
                .for_each(|truth| values.push(RawCell::Truth(truth))),
            ColumnReader::FloatColumnReader(reader) => {
                let numbers = decode(reader, rows, levels)?.into_iter().map(widened);
                values.words.extend(numbers.map(|number| number.to_bits() as i64))
            }
            ColumnReader::DoubleColumnReader(reader) => {
                let numbers = decode(reader, rows, levels)?.into_iter();
                values.words.extend(numbers.map(|number| number.to_bits() as i64))
            }
        }
        Ok(())
    }
}

#[inline]
fn within_limit(cell: &[u8]) -> ParquetResult<&[u8]> {
    if cell.len() <= LONGEST_CELL {
        return Ok(cell);
    }
    let limit = LONGEST_CELL >> 20;
    Err(ParquetError::General(format!("a cell is longer than the limit of {limit} MiB")))
}

/// Past 2^24 a 32-bit float skips whole numbers, so the shortest decimal is not it.
#[inline]
fn widened(number: f32) -> f64 {
    if number.fract() == 0.0 { number.into() } else { widen(number) }
}

fn decode<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    rows: usize,
    levels: &mut Vec<i16>,
) -> ParquetResult<Vec<T::T>> {
    let mut values = Vec::with_capacity(rows);
    levels.clear();
    match reader.read_records(rows, Some(levels), None, &mut values)? {
        (read, ..) if read == rows => Ok(values),
        _ => Err(too_few_rows()),
    }
}

/// Adds texts that each follow their length, of which the crate would make a counted reference each.
pub(super) fn read_texts(mut bytes: &[u8], count: u32, into: &mut ValueArray) -> ParquetResult<()> {
    for _ in 0..count {
        let (length, rest) = bytes.split_first_chunk().ok_or_else(too_few_rows)?;
        let text;
        (text, bytes) =
            rest.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or_else(too_few_rows)?;
        into.push(RawCell::Text(within_limit(text)?));
    }
    Ok(())
}

/// Adds whole numbers of 64 bits, which the crate would copy twice.
pub(super) fn read_words(bytes: &[u8], count: u32, into: &mut ValueArray) -> ParquetResult<()> {
    let words = bytes.as_chunks().0.get(..count as usize).ok_or_else(too_few_rows)?;
    into.words.extend(words.iter().map(|word| i64::from_le_bytes(*word)));
    Ok(())
}

/// Its microseconds wrap around where its seconds do not, so the day comes from those.
fn old_timestamp(stamp: Int96) -> i64 {
    let seconds = stamp.to_seconds();
    let fraction = stamp.to_micros().wrapping_sub(seconds.wrapping_mul(Time::SECOND));
    seconds.saturating_mul(Time::SECOND).saturating_add(fraction)
}

fn push_integer(digits: i128, value_type: &ValueType, values: &mut ValueArray) {
    let scale = match value_type {
        ValueType::Words(_) => return values.words.push(digits as i64),
        ValueType::Decimal(scale) => *scale,
        _ => 0,
    };
    let unit = 10_i128.checked_pow(scale as u32).filter(|unit| digits % unit == 0);
    match (i64::try_from(digits), unit.map(|unit| digits / unit)) {
        (Ok(digits), _) if (1..=MOST_PLACES).contains(&scale) => {
            values.push(RawCell::Decimal { digits, places: scale as u8 })
        }
        (_, Some(whole)) => match i64::try_from(whole) {
            Ok(whole) => values.push(RawCell::Whole(whole)),
            // As text, an id keeps every digit.
            Err(_) => values.push(RawCell::Text(whole.to_string().as_bytes())),
        },
        (_, None) => values
            .push(format!("{digits}e{}", -scale).parse().map_or(RawCell::Missing, RawCell::Number)),
    }
}

#[inline]
fn push_bytes(bytes: &[u8], value_type: &ValueType, values: &mut ValueArray) {
    match value_type {
        ValueType::Plain => values.push(RawCell::Text(bytes)),
        ValueType::Uuid => {
            let parts =
                [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| bytes.get(part).map(hexadecimal));
            values.push(RawCell::Text(parts.map(Option::unwrap_or_default).join("-").as_bytes()))
        }
        _ => {
            // A long decimal is in two's complement, with its most significant byte first.
            let sign = if bytes.first() >= Some(&0x80) { -1 } else { 0 };
            let digits =
                bytes.iter().fold(sign, |number: i128, byte| number << 8 | i128::from(*byte));
            push_integer(digits, value_type, values)
        }
    }
}

struct OnePage(Option<Page>);

impl Iterator for OnePage {
    type Item = ParquetResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

/// Only skipping rows and reading lists need to look ahead, and neither is done.
impl PageReader for OnePage {
    fn get_next_page(&mut self) -> ParquetResult<Option<Page>> {
        Ok(self.0.take())
    }

    fn peek_next_page(&mut self) -> ParquetResult<Option<PageMetadata>> {
        Err(ParquetError::NYI("looking ahead".to_owned()))
    }

    fn skip_next_page(&mut self) -> ParquetResult<()> {
        self.get_next_page().map(drop)
    }
}

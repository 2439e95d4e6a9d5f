//! The values of a Parquet column, as cells.

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType, Int96};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::schema::types::ColumnDescriptor;

use crate::base::day::{Day, Time};
use crate::base::decimal::widen;
use crate::data::cell::Cell;

/// Types whose bytes would pass for other values.
pub(super) fn unread_type(column: &ColumnDescriptor) -> Option<&'static str> {
    match (column.logical_type_ref(), Meaning::of(column)) {
        (Some(LogicalType::Float16), _) => Some("16-bit floats"),
        (_, Meaning::Decimal(_)) if column.type_precision() > 38 => {
            Some("decimals of over 38 digits")
        }
        (None, Meaning::Plain)
            if column.physical_type() == Type::FIXED_LEN_BYTE_ARRAY
                && column.type_length() == 16 =>
        {
            Some("128-bit values")
        }
        _ => None,
    }
}

/// What a column's stored integers or bytes stand for.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Plain,
    Unsigned,
    Date,
    Timestamp(Unit),
    /// Of day.
    Time(Unit),
    Decimal(i32),
    /// Bytes that are not text, such as a UUID.
    Binary,
}

#[derive(Clone, Copy)]
pub(super) enum Unit {
    Millis,
    Micros,
    Nanos,
}

impl Unit {
    fn of(unit: &TimeUnit) -> Unit {
        match unit {
            TimeUnit::MILLIS => Unit::Millis,
            TimeUnit::MICROS => Unit::Micros,
            TimeUnit::NANOS => Unit::Nanos,
        }
    }

    #[inline]
    fn micros(self, count: i64) -> i64 {
        match self {
            Unit::Millis => count.saturating_mul(1000),
            Unit::Micros => count,
            Unit::Nanos => count.div_euclid(1000),
        }
    }
}

#[inline]
fn timestamp(micros: i64) -> Cell<'static> {
    let day = Day::since_1970(micros.div_euclid(Time::DAY));
    Cell::Date(day, Time::unless_midnight(micros.rem_euclid(Time::DAY)))
}

/// Its microseconds wrap around where its seconds do not, so the day comes from those.
fn old_timestamp(stamp: Int96) -> Stored {
    let seconds = stamp.to_seconds();
    let fraction = stamp.to_micros().wrapping_sub(seconds.wrapping_mul(Time::SECOND));
    Stored::Typed(timestamp(seconds.saturating_mul(Time::SECOND).saturating_add(fraction)))
}

impl Meaning {
    pub fn of(column: &ColumnDescriptor) -> Meaning {
        use ConvertedType::*;
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(stamp)), _) => Meaning::Timestamp(Unit::of(&stamp.unit)),
            (_, TIMESTAMP_MICROS) => Meaning::Timestamp(Unit::Micros),
            (_, TIMESTAMP_MILLIS) => Meaning::Timestamp(Unit::Millis),
            (Some(LogicalType::Time(time)), _) => Meaning::Time(Unit::of(&time.unit)),
            (_, TIME_MICROS) => Meaning::Time(Unit::Micros),
            (_, TIME_MILLIS) => Meaning::Time(Unit::Millis),
            (Some(LogicalType::Date), _) | (_, DATE) => Meaning::Date,
            (Some(LogicalType::Decimal(_)), _) | (_, DECIMAL) => {
                Meaning::Decimal(column.type_scale())
            }
            (Some(LogicalType::Uuid), _) => Meaning::Binary,
            (_, UINT_32 | UINT_64) => Meaning::Unsigned,
            _ => Meaning::Plain,
        }
    }

    /// Numbers too large for a cell become text, which keeps every digit of an id.
    fn integer(self, number: i128) -> Stored {
        match (self, i64::try_from(number)) {
            (Meaning::Decimal(scale), _) if scale != 0 => {
                real(format!("{number}e{}", -scale).parse().unwrap_or(f64::NAN))
            }
            (_, Ok(number)) => Stored::Typed(Cell::Whole(number)),
            (_, Err(_)) => Stored::Text(number.to_string().into_bytes().into()),
        }
    }

    fn bytes(self, bytes: ByteArray) -> Stored {
        match (self, bytes.data()) {
            (Meaning::Decimal(_), digits @ [first, ..]) => {
                let sign = if *first >= 0x80 { -1 } else { 0 };
                self.integer(
                    digits.iter().fold(sign, |number: i128, byte| number << 8 | i128::from(*byte)),
                )
            }
            (Meaning::Binary, raw) => {
                let parts = [0..4, 4..6, 6..8, 8..10, 10..16]
                    .map(|part| raw.get(part).map(crate::base::text::hexadecimal));
                Stored::Text(parts.map(Option::unwrap_or_default).join("-").into_bytes().into())
            }
            _ => Stored::Text(bytes),
        }
    }
}

pub(super) enum Stored {
    Typed(Cell<'static>),
    Text(ByteArray),
}

fn real(number: f64) -> Stored {
    Stored::Typed(if number.is_nan() { Cell::Missing } else { Cell::Number(number) })
}

pub(super) fn too_few_rows() -> ParquetError {
    ParquetError::EOF("a column has fewer rows than its group".to_owned())
}

/// The values of so many rows that are not null. `levels` tells which rows those are.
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

/// Most ids and dates are never looked at, so they stay integers until they are.
pub(super) struct Values {
    meaning: Meaning,
    /// A column fills only one of the two.
    integers: Vec<i64>,
    others: Vec<Stored>,
}

impl Values {
    pub fn new(meaning: Meaning) -> Values {
        Values { meaning, integers: Vec::new(), others: Vec::new() }
    }

    pub fn count(&self) -> usize {
        self.integers.len() + self.others.len()
    }

    pub fn truncate(&mut self, count: usize) {
        self.integers.truncate(count);
        self.others.truncate(count);
    }

    #[inline]
    pub fn cell(&self, at: usize) -> Cell<'_> {
        match (self.integers.get(at), self.meaning) {
            (Some(days), Meaning::Date) => Cell::Date(Day::since_1970(*days), None),
            (Some(count), Meaning::Timestamp(unit)) => timestamp(unit.micros(*count)),
            (Some(count), Meaning::Time(unit)) => {
                Cell::Time { stored: *count as f64, micros: unit.micros(*count) }
            }
            (Some(number), _) => Cell::Whole(*number),
            (None, _) => match &self.others[at] {
                Stored::Typed(cell) => *cell,
                Stored::Text(bytes) => Cell::Text(bytes.data()),
            },
        }
    }

    pub fn whole_numbers(&self) -> Option<&[i64]> {
        (matches!(self.meaning, Meaning::Plain) && self.others.is_empty()).then_some(&self.integers)
    }

    /// Adds what [`decode`] gives.
    pub fn read(
        &mut self,
        reader: &mut ColumnReader,
        rows: usize,
        levels: &mut Vec<i16>,
    ) -> ParquetResult<()> {
        let Values { meaning, integers, others } = self;
        let is_unsigned = matches!(meaning, Meaning::Unsigned);
        let stays_integer = matches!(
            meaning,
            Meaning::Plain | Meaning::Date | Meaning::Timestamp(_) | Meaning::Time(_)
        );
        match reader {
            ColumnReader::Int32ColumnReader(reader) if stays_integer => {
                integers.extend(decode(reader, rows, levels)?.into_iter().map(i64::from))
            }
            ColumnReader::Int64ColumnReader(reader) if stays_integer => {
                integers.extend(decode(reader, rows, levels)?)
            }
            ColumnReader::Int32ColumnReader(reader) => {
                let wide =
                    |number: i32| if is_unsigned { (number as u32).into() } else { number.into() };
                let numbers = decode(reader, rows, levels)?.into_iter().map(wide);
                others.extend(numbers.map(|number| meaning.integer(number)))
            }
            ColumnReader::Int64ColumnReader(reader) => {
                let wide =
                    |number: i64| if is_unsigned { (number as u64).into() } else { number.into() };
                let numbers = decode(reader, rows, levels)?.into_iter().map(wide);
                others.extend(numbers.map(|number| meaning.integer(number)))
            }
            ColumnReader::Int96ColumnReader(reader) => {
                others.extend(decode(reader, rows, levels)?.into_iter().map(old_timestamp))
            }
            ColumnReader::ByteArrayColumnReader(reader) => others.extend(
                decode(reader, rows, levels)?.into_iter().map(|bytes| meaning.bytes(bytes)),
            ),
            ColumnReader::FixedLenByteArrayColumnReader(reader) => others.extend(
                decode(reader, rows, levels)?.into_iter().map(|bytes| meaning.bytes(bytes.into())),
            ),
            ColumnReader::BoolColumnReader(reader) => others.extend(
                decode(reader, rows, levels)?.into_iter().map(Cell::Truth).map(Stored::Typed),
            ),
            ColumnReader::FloatColumnReader(reader) => {
                // Past 2^24 a 32-bit float skips whole numbers, so the shortest decimal is not it.
                let wide =
                    |number: f32| if number.fract() == 0.0 { number.into() } else { widen(number) };
                others.extend(decode(reader, rows, levels)?.into_iter().map(wide).map(real))
            }
            ColumnReader::DoubleColumnReader(reader) => {
                others.extend(decode(reader, rows, levels)?.into_iter().map(real))
            }
        }
        Ok(())
    }
}

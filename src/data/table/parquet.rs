//! Parquet files, a row group at a time. A row's number stands in for its line.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::header::{self, Binding};
use super::location::DataFile;
use super::{Sink, Stop, Worker, share_out};
use crate::base::day::Day;
use crate::base::decimal::widen;
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Progress;
use crate::data::cell::Cell;
use crate::data::mapping::{Slot, Source};

const BATCH: usize = 4096;
const SECONDS_A_DAY: i64 = 86_400;

pub(super) struct Reader {
    pub binding: Binding,
    /// The number of rows in each group.
    groups: Vec<u64>,
}

/// The `parquet` crate panics on some damaged files, which for us are bad input.
fn guarded<T>(file: &DataFile, read: impl FnOnce() -> ParquetResult<T>) -> Result<T, Diagnostic> {
    match catch_unwind(AssertUnwindSafe(read)) {
        Ok(result) => result.map_err(|error| file.unreadable(error)),
        Err(_) => Err(file.unreadable("it is damaged")),
    }
}

/// Each thread opens the file itself, because clones of a `File` share one position.
fn open(file: &DataFile) -> Result<SerializedFileReader<File>, Diagnostic> {
    guarded(file, || SerializedFileReader::new(File::open(&file.path)?))
}

/// Types whose bytes would pass for other values.
fn unread_type(column: &ColumnDescriptor) -> Option<&'static str> {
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

impl Reader {
    pub fn open(file: &DataFile, source: &Source) -> Result<Self, Diagnostic> {
        let reader = open(file)?;
        let columns = reader.metadata().file_metadata().schema_descr().columns();
        // A list holds several values a row, so it is no column that a mapping can name.
        let name = |column: &ColumnDescriptor| {
            if column.max_rep_level() > 0 { String::new() } else { column.path().string() }
        };
        let names: Vec<String> =
            columns.iter().map(|column| name(column).trim().to_owned()).collect();
        let groups = reader
            .metadata()
            .row_groups()
            .iter()
            .map(|group| group.num_rows().max(0) as u64)
            .collect();
        let binding = header::bind(&names, source, file)?;
        for (at, column) in
            columns.iter().enumerate().filter(|(at, _)| binding.slots[*at].is_some())
        {
            if let Some(kind) = unread_type(column) {
                let error = Diagnostic::error(format!(
                    "the column `{}` holds {kind}, which studyc does not read",
                    names[at]
                ));
                return Err(error
                    .in_file(&file.name, None)
                    .help("save it as 64-bit numbers, or as text"));
            }
        }
        Ok(Reader { binding, groups })
    }

    pub fn read(
        self,
        sink: &Sink,
        workers: &mut [impl Worker],
        progress: &dyn Progress,
    ) -> Result<(), Stop> {
        let bytes_a_group = sink.file.size().unwrap_or(0) / self.groups.len().max(1) as u64;
        let mut rows_before = 0_u64;
        let mut groups = self.groups.iter().enumerate().map(|(group, rows)| {
            let start = rows_before;
            rows_before = start.saturating_add(*rows);
            (group, start..rows_before)
        });
        share_out(
            workers,
            |_| Ok(groups.next()),
            |(group, rows), worker| {
                read_group(*group, rows.clone(), sink, worker)
                    .inspect(|()| progress.advance(bytes_a_group))
            },
        )
    }
}

fn read_group(
    group: usize,
    rows: std::ops::Range<u64>,
    sink: &Sink,
    worker: &mut impl Worker,
) -> Result<(), Stop> {
    let reader = open(sink.file)?;
    let mut columns = guarded(sink.file, || {
        let group = reader.get_row_group(group)?;
        let wanted = sink
            .binding
            .slots
            .iter()
            .enumerate()
            .filter_map(|(column, slot)| Some((column, (*slot)?)));
        let column = |(position, slot)| {
            let described = group.metadata().column(position).column_descr();
            let (meaning, present_level) = (Meaning::of(described), described.max_def_level());
            let (levels, typed, texts) = Default::default();
            Ok(Column {
                reader: group.get_column_reader(position)?,
                slot,
                meaning,
                present_level,
                levels,
                typed,
                texts,
            })
        };
        wanted.map(column).collect::<ParquetResult<Vec<Column>>>()
    })?;
    let width = sink.binding.names.len();
    for first in rows.clone().step_by(BATCH) {
        let count = BATCH.min((rows.end - first) as usize);
        guarded(sink.file, || columns.iter_mut().try_for_each(|column| column.read(count)))?;
        let mut cells = vec![Cell::Missing; count * width];
        for column in &columns {
            column.spread(cells[column.slot..].iter_mut().step_by(width));
        }
        for (line, row) in (first + 1..).zip(cells.chunks_exact_mut(width)) {
            sink.deliver(row, line, worker)?;
        }
    }
    Ok(())
}

/// What a column's stored integers or bytes stand for.
#[derive(Clone, Copy)]
enum Meaning {
    Plain,
    Unsigned,
    /// A date or a timestamp, with so many units to a day.
    Time(i64),
    Decimal(i32),
    /// Bytes that are not text, such as a UUID.
    Binary,
}

impl Meaning {
    fn of(column: &ColumnDescriptor) -> Meaning {
        use ConvertedType::*;
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(stamp)), _) if stamp.unit == TimeUnit::NANOS => {
                Meaning::Time(SECONDS_A_DAY * 1_000_000_000)
            }
            (Some(LogicalType::Timestamp(stamp)), _) if stamp.unit == TimeUnit::MICROS => {
                Meaning::Time(SECONDS_A_DAY * 1_000_000)
            }
            (_, TIMESTAMP_MICROS) => Meaning::Time(SECONDS_A_DAY * 1_000_000),
            (Some(LogicalType::Timestamp(_)), _) | (_, TIMESTAMP_MILLIS) => {
                Meaning::Time(SECONDS_A_DAY * 1000)
            }
            (Some(LogicalType::Date), _) | (_, DATE) => Meaning::Time(1),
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
            (Meaning::Time(units), Ok(number)) => {
                Stored::Typed(Cell::Date(Day::since_1970(number.div_euclid(units))))
            }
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

enum Stored {
    Typed(Cell<'static>),
    Text(ByteArray),
}

fn real(number: f64) -> Stored {
    Stored::Typed(if number.is_nan() { Cell::Missing } else { Cell::Number(number) })
}

struct Column {
    reader: ColumnReader,
    slot: Slot,
    meaning: Meaning,
    /// The definition level of a value that is not null.
    present_level: i16,
    levels: Vec<i16>,
    /// The batch's values that are not null: plain text in `texts`, all else in `typed`.
    typed: Vec<Stored>,
    texts: Vec<ByteArray>,
}

impl Column {
    fn read(&mut self, rows: usize) -> ParquetResult<()> {
        fn values<T: DataType>(
            reader: &mut ColumnReaderImpl<T>,
            rows: usize,
            levels: &mut Vec<i16>,
        ) -> ParquetResult<Vec<T::T>> {
            let mut values = Vec::with_capacity(rows);
            levels.clear();
            match reader.read_records(rows, Some(levels), None, &mut values)? {
                (read, ..) if read == rows => Ok(values),
                _ => Err(ParquetError::EOF("a column has fewer rows than its group".to_owned())),
            }
        }
        let (meaning, levels) = (self.meaning, &mut self.levels);
        let is_unsigned = matches!(meaning, Meaning::Unsigned);
        self.typed = match &mut self.reader {
            ColumnReader::ByteArrayColumnReader(reader) if matches!(meaning, Meaning::Plain) => {
                self.texts = values(reader, rows, levels)?;
                return Ok(());
            }
            ColumnReader::ByteArrayColumnReader(reader) => values(reader, rows, levels)?
                .into_iter()
                .map(|bytes| meaning.bytes(bytes))
                .collect(),
            ColumnReader::FixedLenByteArrayColumnReader(reader) => values(reader, rows, levels)?
                .into_iter()
                .map(|bytes| meaning.bytes(bytes.into()))
                .collect(),
            ColumnReader::BoolColumnReader(reader) => values(reader, rows, levels)?
                .into_iter()
                .map(|truth| Stored::Typed(Cell::Truth(truth)))
                .collect(),
            ColumnReader::Int32ColumnReader(reader) => {
                let wide =
                    |number: i32| if is_unsigned { (number as u32).into() } else { number.into() };
                values(reader, rows, levels)?
                    .into_iter()
                    .map(|number| meaning.integer(wide(number)))
                    .collect()
            }
            ColumnReader::Int64ColumnReader(reader) => {
                let wide =
                    |number: i64| if is_unsigned { (number as u64).into() } else { number.into() };
                values(reader, rows, levels)?
                    .into_iter()
                    .map(|number| meaning.integer(wide(number)))
                    .collect()
            }
            ColumnReader::Int96ColumnReader(reader) => {
                let seconds = Meaning::Time(SECONDS_A_DAY);
                values(reader, rows, levels)?
                    .into_iter()
                    .map(|time| seconds.integer(time.to_seconds().into()))
                    .collect()
            }
            ColumnReader::FloatColumnReader(reader) => {
                // Past 2^24 a 32-bit float skips whole numbers, so the shortest decimal is not it.
                let wide =
                    |number: f32| if number.fract() == 0.0 { number.into() } else { widen(number) };
                values(reader, rows, levels)?.into_iter().map(|number| real(wide(number))).collect()
            }
            ColumnReader::DoubleColumnReader(reader) => {
                values(reader, rows, levels)?.into_iter().map(real).collect()
            }
        };
        Ok(())
    }

    /// Writes the batch's values to the cells of the rows that have one.
    fn spread<'a: 'b, 'b>(&'a self, cells: impl Iterator<Item = &'b mut Cell<'a>>) {
        let mut levels = self.levels.iter();
        let present =
            cells.filter(|_| levels.next().is_none_or(|level| *level == self.present_level));
        let typed = self.typed.iter().map(|stored| match stored {
            Stored::Typed(cell) => *cell,
            Stored::Text(bytes) => Cell::Text(bytes.data()),
        });
        let values = self.texts.iter().map(|bytes| Cell::Text(bytes.data())).chain(typed);
        present.zip(values).for_each(|(cell, value)| *cell = value);
    }
}

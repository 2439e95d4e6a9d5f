//! Parquet files, a row group at a time. A row's number stands in for its line.

mod column;
mod group;
mod hybrid;
mod values;

use std::fs::File;

pub(in crate::data) use group::Group;
use parquet::basic::Type;
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::schema::types::ColumnDescriptor;

use super::file::DataFile;
use super::header::{self, Binding};
use super::{CellKind, Sink, Stop, Worker, share_out};
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Progress;
use crate::data::mapping::Source;
use values::{Meaning, unread_type};

pub(super) struct Reader {
    pub binding: Binding,
    /// Read once, since it grows with the number of groups.
    footer: ParquetMetaData,
}

fn guarded<T>(file: &DataFile, read: impl FnOnce() -> ParquetResult<T>) -> Result<T, Diagnostic> {
    file.guarded(|| read().map_err(|error| file.unreadable(error)))
}

fn footer(file: &DataFile) -> Result<ParquetMetaData, Diagnostic> {
    guarded(file, || ParquetMetaDataReader::new().parse_and_finish(&File::open(&file.path)?))
}

pub(super) fn columns(file: &DataFile) -> Result<Vec<(String, CellKind)>, Diagnostic> {
    let footer = footer(file)?;
    let kind = |column: &ColumnDescriptor| match (Meaning::of(column), column.physical_type()) {
        (Meaning::Date | Meaning::Timestamp(_), _) | (_, Type::INT96) => CellKind::Date,
        (Meaning::Time(_), _) => CellKind::Other,
        (Meaning::Decimal(_), _) => CellKind::Decimal,
        (_, Type::INT32 | Type::INT64) => CellKind::Whole,
        (_, Type::FLOAT | Type::DOUBLE) => CellKind::Real,
        _ => CellKind::Other,
    };
    let columns = footer.file_metadata().schema_descr().columns().iter();
    Ok(columns.map(|column| (column.path().string(), kind(column))).collect())
}

impl Reader {
    pub fn open(file: &DataFile, source: &Source) -> Result<Self, Diagnostic> {
        let footer = footer(file)?;
        let columns = footer.file_metadata().schema_descr().columns();
        // A list holds several values a row, so it is no column that a mapping can name.
        let name = |column: &ColumnDescriptor| {
            if column.max_rep_level() > 0 { String::new() } else { column.path().string() }
        };
        let names: Vec<String> =
            columns.iter().map(|column| name(column).trim().to_owned()).collect();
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
        Ok(Reader { binding, footer })
    }

    pub fn read(
        self,
        sink: &Sink,
        workers: &mut [impl Worker],
        progress: &dyn Progress,
    ) -> Result<(), Stop> {
        let groups = self.footer.row_groups();
        let bytes_a_group = sink.file.size().unwrap_or(0) / groups.len().max(1) as u64;
        let mut rows_before = 0_u64;
        let mut groups = groups.iter().map(|group| {
            let start = rows_before;
            rows_before = start.saturating_add(group.num_rows().max(0) as u64);
            (group, start..rows_before)
        });
        share_out(
            workers,
            |_| Ok(groups.next()),
            |(group, rows), worker| {
                if !rows.is_empty() {
                    worker.group(&mut Group::open(group, rows.clone(), sink)?)?;
                }
                progress.advance(bytes_a_group);
                Ok(())
            },
        )
    }
}

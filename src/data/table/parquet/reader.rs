//! A Parquet file's columns and row groups, from its footer.

use std::fs::File;
use std::sync::Arc;

use parquet::file::metadata::ParquetMetaDataReader;

use super::group::{Footer, RowGroup, guarded};
use super::types::ValueType;
use crate::base::diagnostic::Checked;
use crate::base::text::composed;
use crate::data::table::file::InputFile;
use crate::data::table::header::Binding;
use crate::data::table::values::CellKind;

pub(in crate::data::table) struct ParquetReader {
    footer: Arc<Footer>,
    next_group: usize,
    rows_before: u64,
}

impl ParquetReader {
    pub fn open(file: &InputFile) -> Checked<Self> {
        let footer = guarded(file, || {
            let described =
                ParquetMetaDataReader::new().parse_and_finish(&File::open(&file.path)?)?;
            Ok(Footer { value_types: ValueType::of_columns(described.file_metadata()), described })
        })?;
        Ok(ParquetReader { footer: Arc::new(footer), next_group: 0, rows_before: 0 })
    }

    /// A list holds several values a row, so it is no column that a mapping can name.
    pub fn names(&self) -> Vec<String> {
        let columns = self.footer.described.file_metadata().schema_descr().columns().iter();
        let names = columns.map(|column| match column.max_rep_level() {
            0 => composed(column.path().string().into()).trim().to_owned(),
            _ => String::new(),
        });
        names.collect()
    }

    pub fn kinds(&self) -> Vec<(String, CellKind)> {
        let columns = self.footer.described.file_metadata().schema_descr().columns().iter();
        let kinds = self.footer.value_types.iter().map(ValueType::kind);
        columns.map(|column| column.path().string()).zip(kinds).collect()
    }

    pub fn check_types(&self, binding: &Binding, file: &InputFile) -> Checked<()> {
        for column in binding.columns() {
            if let ValueType::Unread(kind) = self.footer.value_types[column] {
                let name = &self.names()[column];
                let message =
                    format!("the column `{name}` holds {kind}, which studyc does not read");
                return Err(file.error(message).help("save it as 64-bit numbers, or as text"));
            }
        }
        Ok(())
    }

    pub fn next(&mut self) -> Option<RowGroup> {
        let rows = self.footer.described.row_groups().get(self.next_group)?.num_rows();
        let group = RowGroup {
            footer: self.footer.clone(),
            position: self.next_group,
            rows_before: self.rows_before,
        };
        self.next_group += 1;
        self.rows_before = self.rows_before.saturating_add(rows.max(0) as u64);
        Some(group)
    }
}

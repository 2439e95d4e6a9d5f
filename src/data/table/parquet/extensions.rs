//! The columns of a Parquet file that Spark and DuckDB would read otherwise than studyc.

use std::fs::File;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use parquet::file::metadata::ParquetMetaDataReader;

use super::group::guarded;
use super::types::ValueType;
use crate::data::mapping::Source;
use crate::data::table::file::InputFile;
use crate::data::table::location::Location;
use crate::data::table::values::WordType;

impl Location {
    /// The files of a table, as far as they can be found.
    pub fn visible_files(&self, source: &Source) -> Vec<PathBuf> {
        self.files(source).unwrap_or_default().into_iter().map(|file| file.path).collect()
    }

    /// Each column's name, and what it holds if that is more than Parquet's plain types say.
    /// `None` without a footer that can be read.
    pub fn parquet_columns(path: &Path) -> Option<Vec<(String, Option<&'static str>)>> {
        let footer = guarded(&InputFile::on_disk(path.to_owned()), || {
            ParquetMetaDataReader::new().parse_and_finish(&File::open(path)?)
        })
        .ok()?;
        let footer = footer.file_metadata();
        let names = footer.schema_descr().columns().iter().map(|column| column.path().string());
        Some(names.zip(ValueType::of_columns(footer).iter().map(extension)).collect())
    }
}

fn extension(value_type: &ValueType) -> Option<&'static str> {
    match value_type {
        ValueType::Words(WordType::Timestamp(_, Some(zone))) if !is_utc(zone) => {
            Some("timestamps of another zone than UTC")
        }
        ValueType::Words(WordType::Duration(_)) => Some("durations"),
        ValueType::Unread(kind) => Some(kind),
        _ => None,
    }
}

fn is_utc(zone: &TimeZone) -> bool {
    zone.to_offset(Timestamp::UNIX_EPOCH).is_zero()
        && zone.following(Timestamp::MIN).next().is_none()
}

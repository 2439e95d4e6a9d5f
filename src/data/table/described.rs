//! What another reader must be told of a table's files.

use std::path::PathBuf;

use super::file::FileOrigin;
use super::formats::FileReader;
use super::kind::FileType;
use super::location::Location;
use super::text::TextForm;
use super::values::CellKind;
use crate::base::diagnostic::Checked;
use crate::base::progress::Unwatched;
use crate::data::mapping::Source;

pub struct TableDescription {
    pub path: PathBuf,
    pub columns: Vec<(String, CellKind)>,
    /// `None` for Parquet.
    pub text: Option<TextForm>,
}

pub fn describe(source: &Source, location: &Location) -> Checked<Vec<TableDescription>> {
    let is_utf8 = source.format.encoding.is_none_or(|encoding| encoding == encoding_rs::UTF_8);
    let files = location.files(source)?;
    let described = files.iter().map(|file| {
        let (columns, text) = match (FileReader::open(file, source, &Unwatched)?.0, &file.origin) {
            (FileReader::Text(reader), FileOrigin::Disk) if is_utf8 => {
                let columns = reader.names.iter().map(|name| (name.clone(), CellKind::Other));
                (columns.collect(), Some(reader.form()))
            }
            (FileReader::Parquet(reader), _) => (reader.kinds(), None),
            _ => {
                let help = "save it as Parquet, or as text in UTF-8 outside any zip archive";
                return Err(file.error("SQL cannot read this file").help(help));
            }
        };
        Ok(TableDescription { path: file.path.clone(), columns, text })
    });
    described.collect()
}

/// A folder or a glob, whose name has no ending, may be Parquet.
pub fn is_other_than_parquet(path: &str) -> bool {
    let (packing, kind) = FileType::of_name(path);
    packing.is_some() || kind.is_some_and(|kind| kind != FileType::Parquet)
}

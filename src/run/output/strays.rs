//! What lies in a report's folder that no run wrote, and whether it could be people's rows.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use parquet::file::reader::{FileReader, SerializedFileReader};

use super::places::{files_under, relative};
use crate::base::text::join;
use crate::run::tools::export::FIRST_COLUMNS;

const BYTES_READ: u64 = 64 << 10;
const LINES_COMPARED: usize = 10;
const MOST_NAMED: usize = 8;
const ENDINGS_OF_DATA: &str = "csv tsv tab psv dat jsonl ndjson parquet pq feather arrow sas7bdat xpt \
    dta sav rds rda rdata fst pkl xlsx xlsm xlsb xls ods sqlite duckdb db gz zst zstd bz2 xz zip 7z tar tgz";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    /// `studyc export` wrote it.
    Export,
    /// Rows of some kind, or an archive.
    Data,
    Other,
}

/// Each file by its path in the report's folder.
pub struct UnlistedFiles(Vec<(String, Content)>);

impl UnlistedFiles {
    /// An export counts even under the name of one of the files that the report has `listed`.
    pub fn find(folder: &Path, listed: &BTreeSet<String>) -> UnlistedFiles {
        let strays = files_under(folder, |path| !path.ends_with(".git")).filter_map(|path| {
            let name = relative(&path, folder).to_string_lossy().replace('\\', "/");
            let is_listed = listed.contains(&name);
            let content = content(&path, is_listed);
            (content == Content::Export || !is_listed).then_some((name, content))
        });
        UnlistedFiles(strays.collect())
    }

    pub(super) fn without(mut self, names: &BTreeSet<String>) -> UnlistedFiles {
        self.0.retain(|(name, _)| !names.contains(name));
        self
    }

    /// The files with such content as a list for a message, if there are any.
    pub fn named(&self, wanted: Content) -> Option<String> {
        let found = self.0.iter().filter(|(_, content)| *content == wanted);
        let mut names = Vec::from_iter(found.map(|(name, _)| format!("`{name}`")));
        if names.len() > MOST_NAMED {
            let rest = names.split_off(MOST_NAMED);
            names.push(format!("{} more", rest.len()));
        }
        (!names.is_empty()).then(|| join(names, "and"))
    }
}

/// Of a file that `is_listed`, it tells only whether it is an export.
fn content(path: &Path, is_listed: bool) -> Content {
    let mut start = Vec::new();
    // Opening a pipe would wait for ever. A file that cannot be read is judged by its name.
    if path.is_file() {
        _ = File::open(path).and_then(|file| file.take(BYTES_READ).read_to_end(&mut start));
    }
    let text = String::from_utf8_lossy(&start);
    let is_parquet = start.starts_with(b"PAR1");
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    if is_export(text.lines().next().unwrap_or_default().split(','))
        || is_parquet && is_parquet_export(path)
    {
        Content::Export
    } else if is_listed {
        Content::Other
    } else if is_parquet
        || ENDINGS_OF_DATA.split(' ').any(|known| ending == known)
        || is_delimited(&text)
    {
        Content::Data
    } else {
        Content::Other
    }
}

fn is_export<'a>(columns: impl Iterator<Item = &'a str>) -> bool {
    let names = columns.map(|name| name.trim_matches(['"', '\u{FEFF}']));
    names.take(FIRST_COLUMNS.len()).eq(FIRST_COLUMNS)
}

fn is_parquet_export(path: &Path) -> bool {
    SerializedFileReader::try_from(path).is_ok_and(|reader| {
        let fields = reader.metadata().file_metadata().schema().get_fields();
        is_export(fields.iter().map(|field| field.name()))
    })
}

/// Whether the first rows, of which there are at least three, have one number of cells above one.
fn is_delimited(text: &str) -> bool {
    [b',', b'\t', b';', b'|', b'$'].into_iter().any(|delimiter| {
        let mut builder = csv::ReaderBuilder::new();
        let reader = builder.delimiter(delimiter).has_headers(false).from_reader(text.as_bytes());
        let rows: Result<Vec<_>, _> = reader.into_records().take(LINES_COMPARED).collect();
        rows.is_ok_and(|rows| rows.len() >= 3 && rows[0].len() > 1)
    })
}

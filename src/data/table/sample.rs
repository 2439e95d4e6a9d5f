//! The first rows of a file that no mapping describes yet.

use std::io::Read as _;
use std::path::Path;
use std::sync::Mutex;

use super::batch::{Batch, BatchRow};
use super::columns::Stop;
use super::formats::FileReader;
use super::kind::FileType;
use super::location::Location;
use super::scan::{TableFiles, Worker};
use crate::base::day::Time;
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::progress::Unwatched;
use crate::base::source::Span;
use crate::data::cell::RawCell;
use crate::data::mapping::{Slot, Source, SourceFormat};

const LINES: u64 = 2000;

pub(in crate::data) struct FileSample {
    pub names: Vec<String>,
    /// A missing cell is empty, and a typed date or time is spelt as ISO has it.
    pub rows: Vec<Vec<String>>,
}

struct Sampler<'a>(&'a Mutex<Vec<(u64, Vec<String>)>>);

impl Worker for Sampler<'_> {
    fn take(&mut self, batch: &Batch) -> Result<(), Stop> {
        let bad = batch.bad_rows()?;
        for row in batch.all_rows().iter().filter(|row| !bad.contains(row)) {
            let Some(mut rows) = self.0.lock().ok().filter(|_| batch.line(*row) <= LINES) else {
                return Err(Diagnostic::error("the sample is whole").into());
            };
            let cells = (0..batch.slots()).map(|slot| spelt(batch.row(*row), slot));
            rows.push((batch.line(*row), cells.collect()));
        }
        Ok(())
    }
}

fn spelt(row: BatchRow, slot: Slot) -> String {
    match (row.text(slot), row.cell(slot)) {
        (Err(_), RawCell::Text(bytes)) => String::from_utf8_lossy(bytes).into(),
        (_, RawCell::Date(day, Some(time))) if (0..Time::DAY).contains(&time.micros()) => {
            format!("{day} {time}")
        }
        (_, RawCell::Time { micros: micros @ 0..Time::DAY, .. }) => {
            Time::from_micros(micros).to_string()
        }
        (text, _) => text.ok().flatten().unwrap_or_default().into_owned(),
    }
}

impl FileSample {
    /// Whether the row taken for the header has a number or a date.
    pub fn starts_with_values(&self) -> bool {
        self.names.iter().any(|name| {
            name.starts_with(|c: char| c.is_ascii_digit()) && !name.contains(char::is_alphabetic)
        })
    }

    /// Whether the header is separated by tabs, and has no quotes.
    pub fn has_bare_tabs(folder: &Path, path: &str, span: Span) -> bool {
        let source = Source::of_file(path, span, SourceFormat::default());
        let files = Location::Folder(folder.to_owned()).files(&source).unwrap_or_default();
        let text = files.first().filter(|file| file.kind() == FileType::Text);
        let mut start = [0; 24];
        text.and_then(|file| file.open(&Unwatched).ok()?.read_exact(&mut start).ok());
        start.contains(&b'\t') && !start.contains(&b'"')
    }

    /// `span` is what messages point at.
    pub fn of(folder: &Path, path: &str, span: Span) -> Checked<FileSample> {
        let mut source = Source::of_file(
            path,
            span,
            SourceFormat { skips_bad_rows: true, ..SourceFormat::default() },
        );
        source.column_patterns.extend(glob::Pattern::new("?*").map(|all| (all, span)));
        let location = Location::Folder(folder.to_owned());
        let mut table = TableFiles::of(&source, &location)?;
        table.files.truncate(1);
        let names = FileReader::open(&table.files[0], &source, &Unwatched)?.1.names;
        let rows = Mutex::default();
        // Only an error can end a pass early, and a true one will show when the file is used.
        drop(table.scan(&Unwatched, || Sampler(&rows)));
        let mut rows = rows.into_inner().unwrap_or_default();
        rows.sort_unstable();
        Ok(FileSample { names, rows: rows.into_iter().map(|(_, cells)| cells).collect() })
    }
}

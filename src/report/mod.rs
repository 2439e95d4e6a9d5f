//! Turns a [`Document`] into the files of a report. It knows no method by name.

mod about_the_run;
mod blocks;
mod calculator;
mod charts;
mod checklist;
mod comparison;
mod disclosure;
mod downloads;
mod listing;
mod machine_readable;
mod manuscript;
mod markdown;
mod phrases;
mod rendering;
mod view;

use std::collections::BTreeMap;

pub use comparison::{differences, refresh};
pub use machine_readable::{RESULTS_FILE, files_listed_in};
pub use manuscript::ManuscriptFormat;
pub use phrases::spell_cell;

use crate::results::Document;
use rendering::Templates;
use view::Report;

/// Each file's bytes, by its path inside the report's folder.
pub type ReportFiles = BTreeMap<String, Vec<u8>>;

pub fn files(document: &Document, formats: &[ManuscriptFormat]) -> ReportFiles {
    let templates = Templates::new();
    let mut files = machine_readable::tables(document);
    let mut report = Report::new(document, &templates);
    report.embed_tables(&files);
    files.extend(report.linked_files());
    for name in ["report.html", "report.md"] {
        files.insert(name.to_owned(), templates.render(name, &report));
    }
    let mut files =
        ReportFiles::from_iter(files.into_iter().map(|(name, text)| (name, text.into())));
    files.extend(formats.iter().map(|format| (format.file_name(), format.write(&report))));
    let results = machine_readable::results(document, files.keys());
    files.insert(RESULTS_FILE.to_owned(), results.into());
    files
}

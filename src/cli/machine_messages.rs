//! Diagnostics for other programs: JSON, and GitHub's annotations.

use serde_json::{Value, json};

use crate::base::diagnostic::Diagnostic;
use crate::base::source::Sources;

fn severity(diagnostic: &Diagnostic) -> &'static str {
    if diagnostic.is_error() { "error" } else { "warning" }
}

pub(super) fn as_json(diagnostic: &Diagnostic, sources: &Sources) -> Value {
    let position = diagnostic.position(sources);
    let place = position.as_ref();
    json!({
        "severity": severity(diagnostic),
        "message": diagnostic.message,
        "file": place.map(|place| &place.file),
        "line": place.map(|place| place.start.0),
        "column": place.map(|place| place.start.1),
        "end_line": place.map(|place| place.end.0),
        "end_column": place.map(|place| place.end.1),
        "notes": diagnostic.notes,
        "help": Vec::from_iter(diagnostic.fixes.iter().map(|fix| &fix.advice)),
        "rendered": diagnostic.render(sources, false),
    })
}

/// One line, so that no text of a study can start a command of its own.
pub(super) fn as_annotation(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let place = diagnostic.position(sources).map_or(String::new(), |place| {
        let file =
            escaped(place.file.trim_start_matches("./")).replace(':', "%3A").replace(',', "%2C");
        let columns = if place.start.0 == place.end.0 {
            format!(",col={},endColumn={}", place.start.1, place.end.1)
        } else {
            String::new()
        };
        format!(" file={file},line={},endLine={}{columns}", place.start.0, place.end.0)
    });
    format!("::{}{place}::{}", severity(diagnostic), escaped(&diagnostic.in_full()))
}

fn escaped(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

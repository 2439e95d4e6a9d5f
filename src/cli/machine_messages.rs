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
        "file": place.map(|own| &own.file),
        "line": place.map(|own| own.start.0),
        "column": place.map(|own| own.start.1),
        "end_line": place.map(|own| own.end.0),
        "end_column": place.map(|own| own.end.1),
        "notes": diagnostic.notes,
        "help": Vec::from_iter(diagnostic.mends.iter().map(|mend| &mend.advice)),
        "rendered": diagnostic.render(sources, false),
    })
}

/// One line, so that no text of a study can start a command of its own.
pub(super) fn as_annotation(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let escaped = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let place = diagnostic.position(sources).map_or(String::new(), |own| {
        let file =
            escaped(own.file.trim_start_matches("./")).replace(':', "%3A").replace(',', "%2C");
        let columns = if own.start.0 == own.end.0 {
            format!(",col={},endColumn={}", own.start.1, own.end.1)
        } else {
            String::new()
        };
        format!(" file={file},line={},endLine={}{columns}", own.start.0, own.end.0)
    });
    format!("::{}{place}::{}", severity(diagnostic), escaped(&diagnostic.in_full()))
}

//! The folder of a pooled report.

use std::path::Path;

use super::places::{keep_out_of_reports, resolved};
use super::{DataKind, cannot_write, check_strays, earlier_results, replace};
use crate::base::diagnostic::Diagnostic;
use crate::base::scratch::uninterrupted;
use crate::report::ReportFiles;
use crate::results::Document;

/// It replaces only a pooled report of the same study. Gives the warnings.
pub fn write_pooled<'a>(
    folder: &Path,
    inputs: impl Iterator<Item = &'a Path>,
    document: &Document,
    files: &ReportFiles,
) -> Result<Vec<Diagnostic>, Diagnostic> {
    let target = resolved(folder);
    let place = folder.display();
    let advice = "give `--out` a folder of its own";
    let mut enclosed = inputs.chain([Path::new(".")]).map(resolved);
    if enclosed.any(|path| path.starts_with(&target)) {
        let message = format!("`{place}` holds a site’s results, or the working directory");
        return Err(Diagnostic::error(message)
            .note("all that is in a report’s folder gets published")
            .help(advice));
    }
    keep_out_of_reports(target.parent().unwrap_or(&target), "--out")?;
    if let Some(what) = other_report(folder, document) {
        return Err(Diagnostic::error(format!(
            "`{place}` holds {what}, which this one may not replace"
        ))
        .help(advice));
    }
    let warnings = check_strays(folder)?;
    uninterrupted(|| replace::replace(&target, files))
        .map_err(|error| cannot_write(folder, &error))?;
    Ok(warnings)
}

fn other_report(folder: &Path, Document { title, provenance, .. }: &Document) -> Option<String> {
    let (results, data) = earlier_results(folder)?;
    if results["sites"].is_null() {
        Some("one site’s report".to_owned())
    } else if DataKind::new(provenance.is_dummy, provenance.is_simulated) < data {
        Some(format!("a report from {} data", data.word()))
    } else {
        (results["title"] != *title.as_str()).then(|| "the report of another study".to_owned())
    }
}

//! Writes to disk, and lets nothing replace or pollute a report that may have been published.

mod ownership;
mod places;
mod pooled;
mod replace;
mod simulated;
mod strays;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::study::Study;
use crate::base::diagnostic::Diagnostic;
use crate::base::scratch::uninterrupted;
use crate::report::{ManuscriptFormat, RESULTS_FILE, ReportFiles};
use ownership::{Owner, StudyIdentity};
pub use places::{
    USUAL_OUT, caseless, keep_export_out_of_reports, keep_out_of_reports, relative, report_folder,
    resolved, stem,
};
use places::{holds_report, shown};
pub use pooled::write_pooled;
pub use replace::listed_files;
pub use simulated::write_simulated;
pub use strays::{Content, UnlistedFiles};

/// A report is never replaced by one from a lower kind of data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum DataKind {
    Dummy,
    Simulated,
    Real,
}

impl DataKind {
    fn new(is_dummy: bool, is_simulated: bool) -> DataKind {
        match (is_dummy, is_simulated) {
            (true, _) => DataKind::Dummy,
            (false, true) => DataKind::Simulated,
            (false, false) => DataKind::Real,
        }
    }

    fn word(self) -> &'static str {
        match self {
            DataKind::Dummy => "dummy",
            DataKind::Simulated => "simulated",
            DataKind::Real => "real",
        }
    }
}

/// The folder that a study's report is to go to.
pub struct ReportFolder<'a> {
    folder: &'a Path,
    study_path: PathBuf,
    study: StudyIdentity,
    data: DataKind,
}

impl<'a> ReportFolder<'a> {
    pub fn new(folder: &'a Path, study_path: &Path, study: &Study, is_dummy: bool) -> Self {
        ReportFolder {
            folder,
            study_path: resolved(study_path),
            study: StudyIdentity::of_study(study),
            data: DataKind::new(is_dummy, study.site.is_simulated),
        }
    }

    /// Refuses what can be refused before the run, and gives the warnings.
    pub fn check(&self) -> Result<Vec<Diagnostic>, Diagnostic> {
        self.check_place()?;
        self.check_earlier_report(None)?;
        check_strays(self.folder)
    }

    pub fn write(&self, files: &ReportFiles, data_digest: &str) -> Result<(), Diagnostic> {
        // The folder may have changed during a long run.
        self.check_place()?;
        let owner = self.check_earlier_report(Some(data_digest))?;
        check_strays(self.folder)?;
        let folder = resolved(self.folder);
        let written = uninterrupted(|| {
            replace::replace(&folder, files).map(|()| ownership::note_owner(&folder, &owner))
        });
        written.map_err(|error| cannot_write(self.folder, &error))
    }

    fn check_place(&self) -> Result<(), Diagnostic> {
        let out = self.folder.parent().unwrap_or(self.folder);
        keep_out_of_reports(out, "--out")?;
        let name = self.folder.file_name().unwrap_or_default();
        let entries = fs::read_dir(resolved(out)).into_iter().flatten().flatten();
        let mut alike = Vec::from_iter(entries.map(|entry| entry.file_name()));
        alike.retain(|other| caseless(other) == caseless(name) && holds_report(&out.join(other)));
        match alike.iter().min() {
            Some(other) if !alike.iter().any(|other| other == name) => {
                let message = format!(
                    "`{}` holds a report, and on macOS and Windows `{}` is the same folder",
                    out.join(other).display(),
                    self.folder.display()
                );
                Err(Diagnostic::error(message)
                    .help("rename the study, or choose another folder with `--out`")
                    .help("if it is this study’s report under an earlier name, rename the folder"))
            }
            _ => Ok(()),
        }
    }

    /// Gives the study file that the new report will belong to.
    fn check_earlier_report(&self, data_digest: Option<&str>) -> Result<PathBuf, Diagnostic> {
        let Some((results, data)) = earlier_results(self.folder) else {
            return Ok(self.study_path.clone());
        };
        let provenance = &results["provenance"];
        let place = self.folder.display();
        let last_resort = format!("to give that report up, move `{place}` away first");
        if !results["sites"].is_null() {
            return Err(Diagnostic::error(format!(
                "`{place}` holds a report pooled from several sites"
            ))
            .help("choose another folder with `--out`")
            .help(last_resort));
        }
        if self.data < data {
            let message = format!(
                "`{place}` holds a report from {} data, which one from {} data may not replace",
                data.word(),
                self.data.word()
            );
            let advice =
                format!("write this one elsewhere, as with `--out {}_reports`", self.data.word());
            return Err(Diagnostic::error(message).help(advice).help(last_resort));
        }
        let report = StudyIdentity::of_results(&results);
        let is_same_run = report.hash == self.study.hash
            && data_digest.is_none_or(|digest| provenance["data_digest"] == digest);
        let folder = resolved(self.folder);
        let whose = match ownership::owner(&folder, &report, &self.study_path, &self.study) {
            Owner::ThisStudy => return Ok(self.study_path.clone()),
            Owner::OtherFile(original) if is_same_run => return Ok(original),
            Owner::OtherFile(other) => format!("`{}`", shown(&other)),
            Owner::Unknown => format!("“{}”", report.title),
        };
        Err(Diagnostic::error(format!("`{place}` holds the report of another study, {whose}"))
            .note("a report’s folder is named after the study’s file")
            .help("rename one of the studies, or choose another folder with `--out`")
            .help(last_resort))
    }
}

/// Those of a report that not just any may replace. Without a `results.json` that lists them, no
/// file is replaced.
fn earlier_results(folder: &Path) -> Option<(Value, DataKind)> {
    let results: Value = serde_json::from_slice(&fs::read(folder.join(RESULTS_FILE)).ok()?).ok()?;
    let provenance = results.get("provenance")?;
    let data = DataKind::new(provenance["dummy"] == true, provenance["simulated"] == true);
    (data != DataKind::Dummy).then_some((results, data))
}

fn cannot_write(folder: &Path, error: &std::io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot write the report to `{}`: {error}", folder.display())).help(
        "check that the folder can be written to and the disk has room, or choose another with `--out`",
    )
}

fn check_strays(folder: &Path) -> Result<Vec<Diagnostic>, Diagnostic> {
    let replaced = listed_files(folder);
    let strays = UnlistedFiles::find(folder, &replaced).without(&replaced);
    let place = folder.display();
    let advice = "move such files out of the report’s folder, all of which gets published";
    if let Some(names) = strays.named(Content::Export) {
        let message = format!("`{place}` holds an export of people’s records: {names}");
        return Err(Diagnostic::error(message).help(advice));
    }
    let warning = strays.named(Content::Data).map(|names| {
        let message = format!("`{place}` holds data that may be people’s records: {names}");
        Diagnostic::warning(message).help(advice)
    });
    let manuscripts = ManuscriptFormat::ALL.map(ManuscriptFormat::file_name).into_iter();
    let stale = manuscripts.filter(|name| !replaced.contains(name) && folder.join(name).exists());
    let stale = stale.map(|name| {
        Diagnostic::warning(format!("`{place}` holds a `{name}` that is not part of its report"))
            .note("no run replaces it, so its numbers may be out of date")
            .help("move it away, or give it another name")
    });
    Ok(warning.into_iter().chain(stale).collect())
}

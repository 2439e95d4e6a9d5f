//! `studyc run`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::CommandFactory;

use super::arguments::{Arguments, Studies};
use super::bar::ProgressDisplay;
use super::status::{CommandResult, ExitStatus, each_study};
use super::terminal::show;
use crate::base::progress::Progress;
use crate::base::text::join;
use crate::report::{self, ManuscriptFormat};
use crate::results::Verdict;
use crate::run::libraries::{self, FileKind};
use crate::run::output::{self, ReportFolder};
use crate::run::{Messages, Options, Study};

#[derive(Clone, Copy)]
pub(super) struct RunMode<'a> {
    pub is_dummy: bool,
    pub is_blind: bool,
    pub formats: &'a [ManuscriptFormat],
}

pub(super) fn all(studies: &Studies, out: &Path, mode: RunMode) -> ExitStatus {
    let files = libraries::classify(&studies.paths);
    let reported = files.iter().filter(|(_, kind)| *kind == FileKind::Study);
    refuse_shared_folders(reported.map(|(path, _)| *path));
    each_study(&files, |path, messages| one(path, studies, out, mode, messages))
}

fn one(
    path: &Path,
    studies: &Studies,
    out: &Path,
    RunMode { is_dummy, is_blind, formats }: RunMode,
    messages: &mut Messages,
) -> CommandResult {
    let options = Options { may_infer_data: is_dummy, ..studies.options() };
    let mut study = Study::open(path, &options, messages)?;
    study.is_blind = is_blind;
    let folder = output::report_folder(out, path);
    let destination = ReportFolder::new(&folder, path, &study, is_dummy);
    // Neither a refusal nor the compiler's warnings should wait for a long load.
    let warnings = messages.accept(destination.check())?;
    messages.diagnostics.extend(warnings);
    studies.judge_warnings(messages)?;
    show(messages);
    let progress = ProgressDisplay::new();
    let document = if is_dummy {
        study.run_on_dummies(&progress, messages)
    } else {
        study.run(&progress, messages)
    }?;
    studies.judge_warnings(messages)?;
    // Long tables take much memory as text, so that is still watched.
    progress.begin("Writing the report", None);
    let files = report::files(&document, formats);
    drop(progress);
    messages.accept(destination.write(&files, &document.provenance.data_digest))?;
    let has_failure = document.claims.iter().any(|claim| claim.verdict.is_failure());
    let status = if has_failure { ExitStatus::ClaimFailed } else { ExitStatus::Done };
    let data = if is_dummy { " from dummy data" } else { "" };
    let blind = if is_blind { ", blind" } else { "" };
    let claims = claims_summary(
        |verdict| document.claims.iter().filter(|claim| claim.verdict == verdict).count(),
        document.claims.len(),
    );
    Ok((status, format!("wrote {}{data}{blind}{claims}", written(&folder, formats))))
}

/// `reports/a/report.html and report.docx`.
pub(super) fn written(folder: &Path, formats: &[ManuscriptFormat]) -> String {
    let page = folder.join("report.html").display().to_string();
    let others = ManuscriptFormat::ALL.into_iter().filter(|format| formats.contains(format));
    join([page].into_iter().chain(others.map(ManuscriptFormat::file_name)), "and")
}

/// `count` gives how many of `all` the claims have a verdict.
pub(super) fn claims_summary(count: impl Fn(Verdict) -> usize, all: usize) -> String {
    let withheld = count(Verdict::NotJudged);
    let mut words = String::new();
    if all > withheld {
        words += &format!("; claims that hold: {} of {}", count(Verdict::Holds), all - withheld);
    }
    if withheld > 0 {
        words += &format!("; claims not judged: {withheld}");
    }
    words
}

fn refuse_shared_folders<'a>(paths: impl Iterator<Item = &'a Path>) {
    let identity = |path: &Path| path.canonicalize().unwrap_or(PathBuf::from(path));
    let mut seen = BTreeMap::new();
    for path in paths {
        let Some(other) = seen.insert(output::caseless(output::stem(path)), path) else { continue };
        if identity(other) == identity(path) {
            continue;
        }
        let is_exact = output::stem(other) == output::stem(path);
        let message = format!(
            "`{}` and `{}` would write to the same folder{}; rename one, or run them with different `--out`",
            other.display(),
            path.display(),
            if is_exact { "" } else { " on macOS and Windows" }
        );
        Arguments::command().error(clap::error::ErrorKind::ArgumentConflict, message).exit();
    }
}

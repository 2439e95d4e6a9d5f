//! `studyc run`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::CommandFactory;

use super::arguments::{Arguments, Studies};
use super::bar::ProgressDisplay;
use super::status::{CommandResult, ExitStatus, each_study};
use super::terminal::show;
use crate::report;
use crate::results::Verdict;
use crate::run::libraries::{self, FileKind};
use crate::run::output::{self, ReportFolder};
use crate::run::{Messages, Options, Study};

pub(super) fn all(studies: &Studies, out: &Path, is_dummy: bool) -> ExitStatus {
    let files = libraries::classify(&studies.paths);
    let reported = files.iter().filter(|(_, kind)| *kind == FileKind::Study);
    refuse_shared_folders(reported.map(|(path, _)| *path));
    each_study(&files, |path, messages| one(path, studies, out, is_dummy, messages))
}

fn one(
    path: &Path,
    studies: &Studies,
    out: &Path,
    is_dummy: bool,
    messages: &mut Messages,
) -> CommandResult {
    let options = Options { may_infer_data: is_dummy, ..studies.options() };
    let mut study = Study::open(path, &options, messages)?;
    let folder = output::report_folder(out, path);
    let destination = ReportFolder::new(&folder, path, &study, is_dummy);
    // Neither a refusal nor the compiler's warnings should wait for a long load.
    let warnings = messages.accept(destination.check())?;
    messages.diagnostics.extend(warnings);
    studies.judge_warnings(messages)?;
    show(messages);
    let document = if is_dummy {
        study.run_on_dummies(&ProgressDisplay::new(), messages)
    } else {
        study.run(&ProgressDisplay::new(), messages)
    }?;
    studies.judge_warnings(messages)?;
    let files = report::files(&document);
    messages.accept(destination.write(&files, &document.provenance.data_digest))?;
    let holding = document.claims.iter().filter(|claim| claim.verdict == Verdict::Holds).count();
    let (status, claims) = match document.claims.len() {
        0 if is_dummy => (ExitStatus::Done, " from dummy data".to_owned()),
        0 => (ExitStatus::Done, String::new()),
        all => (
            if holding < all { ExitStatus::ClaimFailed } else { ExitStatus::Done },
            format!("; claims that hold: {holding} of {all}"),
        ),
    };
    Ok((status, format!("wrote {}{claims}", folder.join("report.html").display())))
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

//! `studyc check`, `test` and `fmt`, which read no row of data.

use std::io::Write;
use std::path::Path;

use serde_json::Value;

use super::arguments::{MessageFormat, Studies};
use super::terminal::say;
use super::{Outcome, Status, each, machine_messages};
use crate::base::diagnostic::Diagnostic;
use crate::base::scratch::uninterrupted;
use crate::base::text::plural;
use crate::run::tools::Bench;
use crate::run::tools::libraries::{self, FileKind};
use crate::run::{Failure, Messages, Options, read_source};
use crate::syntax;

pub(super) fn check(studies: &Studies, format: MessageFormat) -> Status {
    let mut all = Vec::new();
    let status = each(&libraries::classify(&studies.paths), |(path, kind), messages| {
        let summary = check_file(path, *kind, studies, messages);
        for diagnostic in messages.diagnostics.extract_if(.., |_| format != MessageFormat::Text) {
            match format {
                MessageFormat::Json => {
                    all.push(machine_messages::as_json(&diagnostic, &messages.sources))
                }
                _ => say(&machine_messages::as_annotation(&diagnostic, &messages.sources)),
            }
        }
        let summary = summary?;
        Ok((Status::Done, if format == MessageFormat::Json { String::new() } else { summary }))
    });
    if format == MessageFormat::Json {
        say(&format!("{:#}", Value::from(all)));
    }
    status
}

fn check_file(
    path: &Path,
    kind: FileKind,
    studies: &Studies,
    messages: &mut Messages,
) -> Result<String, Failure> {
    let options = match kind {
        FileKind::Study => studies.options(),
        FileKind::UnusedLibrary => without_data(kind, studies),
        FileKind::UsedLibrary => return Ok(left_to_studies(path, "checked")),
    };
    let plan = Bench::open(path, &options, messages)?.study.plan;
    studies.judge_warnings(messages)?;
    if kind == FileKind::UnusedLibrary {
        return Ok(format!("{}: no errors in this library", path.display()));
    }
    let analyses = if plan.analyses.len() == 1 { "analysis" } else { "analyses" };
    let cohorts = plural(plan.extraction.cohorts.len() as u64, "cohort");
    let claims = plural(plan.claims.len() as u64, "claim");
    Ok(format!(
        "{}: no errors in {cohorts}, {} {analyses} and {claims}",
        path.display(),
        plan.analyses.len()
    ))
}

pub(super) fn test(
    path: &Path,
    kind: FileKind,
    studies: &Studies,
    messages: &mut Messages,
) -> Outcome {
    if kind == FileKind::UsedLibrary {
        return Ok((Status::Done, left_to_studies(path, "tested")));
    }
    let counts = Bench::open(path, &without_data(kind, studies), messages)?.test(messages)?;
    studies.judge_warnings(messages)?;
    Ok(match counts {
        (_, 0) => (Status::Done, format!("{}: no examples", path.display())),
        (passing, all) => (
            if passing == all { Status::Done } else { Status::ClaimFailed },
            format!("{}: examples that pass: {passing} of {all}", path.display()),
        ),
    })
}

/// A library may rest on names that the study which uses it declares.
fn left_to_studies(path: &Path, done: &str) -> String {
    format!("{}: a library, {done} with the studies that use it", path.display())
}

fn without_data(kind: FileKind, studies: &Studies) -> Options {
    // `--set` and `--data` are meant for the studies beside a library.
    let options = if kind == FileKind::Study { studies.options() } else { Options::default() };
    Options { may_infer_data: true, may_be_library: true, ..options }
}

pub(super) fn format(path: &Path, only_checks: bool, messages: &mut Messages) -> Outcome {
    let read = read_source(path, &mut messages.sources);
    let source = messages.accept(read)?;
    let text = &messages.sources.get(source).text;
    let formatted = syntax::format(source, text).map_err(|errors| {
        messages.diagnostics.extend(errors);
        Failure::Input
    })?;
    if formatted == *text {
        return Ok((Status::Done, String::new()));
    } else if only_checks {
        let line =
            1 + text.lines().zip(formatted.lines()).take_while(|(old, new)| old == new).count();
        return Ok((
            Status::AtFault,
            format!("{}:{line}: not laid out as `studyc fmt` would", path.display()),
        ));
    }
    let replace = || -> std::io::Result<()> {
        let target = path.canonicalize()?;
        let mut staged = tempfile::Builder::new()
            .prefix(".studyc-")
            .tempfile_in(target.parent().unwrap_or(&target))?;
        staged.write_all(formatted.as_bytes())?;
        staged.as_file().set_permissions(target.metadata()?.permissions())?;
        Ok(staged.persist(&target).map(drop)?)
    };
    messages.accept(uninterrupted(replace).map_err(|error| {
        Diagnostic::error(format!("cannot write `{}`: {error}", path.display()))
    }))?;
    Ok((Status::Done, format!("formatted {}", path.display())))
}

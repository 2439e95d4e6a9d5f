//! `studyc check`, `test` and `fmt`, which read no row of data.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::arguments::{MessageFormat, Studies};
use super::terminal::say;
use super::{Outcome, Status, finish, machine_messages};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::plural;
use crate::run::tools::Bench;
use crate::run::{Failure, Messages, Options, read_source};
use crate::syntax;

pub(super) fn check(studies: &Studies, format: MessageFormat) -> Status {
    let mut all = Vec::new();
    let one = |path: &PathBuf| {
        finish(|messages| {
            let opened = Bench::open(path, &studies.options(), messages);
            for diagnostic in messages.diagnostics.extract_if(.., |_| format != MessageFormat::Text)
            {
                match format {
                    MessageFormat::Json => {
                        all.push(machine_messages::as_json(&diagnostic, &messages.sources))
                    }
                    _ => say(&machine_messages::as_annotation(&diagnostic, &messages.sources)),
                }
            }
            let plan = opened?.study.plan;
            let analyses = if plan.analyses.len() == 1 { "analysis" } else { "analyses" };
            let (cohorts, claims) = (
                plural(plan.extraction.cohorts.len() as u64, "cohort"),
                plural(plan.claims.len() as u64, "claim"),
            );
            let summary = format!(
                "{}: no errors in {cohorts}, {} {analyses} and {claims}",
                path.display(),
                plan.analyses.len()
            );
            Ok((Status::Done, if format == MessageFormat::Json { String::new() } else { summary }))
        })
    };
    let status = studies.paths.iter().map(one).fold(Status::Done, Status::max);
    if format == MessageFormat::Json {
        say(&format!("{:#}", Value::from(all)));
    }
    status
}

pub(super) fn test(path: &Path, options: Options, messages: &mut Messages) -> Outcome {
    let options = Options { may_infer_data: true, may_be_library: true, ..options };
    Ok(match Bench::open(path, &options, messages)?.test(messages)? {
        (_, 0) => (Status::Done, format!("{}: no examples", path.display())),
        (passing, all) => (
            if passing == all { Status::Done } else { Status::ClaimFailed },
            format!("{}: examples that pass: {passing} of {all}", path.display()),
        ),
    })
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
    messages.accept(replace().map_err(|error| {
        Diagnostic::error(format!("cannot write `{}`: {error}", path.display()))
    }))?;
    Ok((Status::Done, format!("formatted {}", path.display())))
}

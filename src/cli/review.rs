//! `studyc verify` and `studyc diff`.

use std::path::Path;

use super::arguments::Studies;
use super::terminal::Bar;
use super::{Outcome, Status};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{capitalised, join};
use crate::report::{self, RESULTS_FILE, differences, refresh};
use crate::results::Stored;
use crate::results::changes::Comparison;
use crate::run::output::{Content, Strays, listed_files};
use crate::run::{Messages, Study, read_results};

/// Takes a `results.json`, or the folder of one.
fn stored(path: &Path) -> Result<Stored, Diagnostic> {
    let path = if path.is_dir() { &path.join(RESULTS_FILE) } else { path };
    Stored::parse(&read_results(path)?).map_err(|reason| {
        Diagnostic::error(format!("cannot open `{}`: {reason}", path.display()))
            .help("name a results.json as `studyc run` wrote it")
    })
}

pub(super) fn diff(old: &Path, new: &Path, messages: &mut Messages) -> Outcome {
    let (old, new) = (messages.accept(stored(old))?, messages.accept(stored(new))?);
    let markdown = refresh::markdown(&Comparison::new(&old, &new));
    let Some(caution) = made_up_side(&old, &new) else {
        return Ok((Status::Done, markdown.trim_end().to_owned()));
    };
    messages.diagnostics.push(Diagnostic::warning(caution.as_str()));
    let (title, rest) = markdown.trim_end().split_once('\n').unwrap_or((&markdown, ""));
    Ok((Status::Done, format!("{title}\n\n> **Warning.** {}.\n{rest}", capitalised(&caution))))
}

/// Two reports from simulated data are fairly compared, but a dummy report never is.
fn made_up_side(old: &Stored, new: &Stored) -> Option<String> {
    let (old, new) = (&old.provenance, &new.provenance);
    let side =
        |is_earlier: bool| if is_earlier { "the earlier report is" } else { "the later report is" };
    let (subject, data) = match (old.dummy, new.dummy) {
        (true, true) => ("both reports are", "dummy"),
        (true, false) | (false, true) => (side(old.dummy), "dummy"),
        _ if old.simulated != new.simulated => (side(old.simulated), "simulated"),
        _ => return None,
    };
    Some(format!("{subject} from {data} data, so this comparison says nothing about real patients"))
}

pub(super) fn verify(
    study: &Study,
    folder: &Path,
    studies: &Studies,
    messages: &mut Messages,
) -> Outcome {
    let (mut status, mut text) = rerun(study, folder, studies.options().data.is_some(), messages)?;
    let strays = Strays::find(folder, &listed_files(folder));
    let place = folder.display();
    for (content, words) in [
        (Content::Export, "an export of people’s records"),
        (Content::Data, "data that may be people’s records"),
    ] {
        if let Some(names) = strays.named(content) {
            status = status.max(Status::ClaimFailed);
            let error = Diagnostic::error(format!("`{place}` holds {words}: {names}"))
                .help("move such files out of the report’s folder and, if they were committed, out of git’s history");
            messages.diagnostics.push(error);
        }
    }
    if let Some(names) = strays.named(Content::Other) {
        text += &format!("\nalso in {place}, and not checked: {names}");
    }
    Ok((studies.judge_warnings(messages).map_or_else(Status::from, |()| status), text))
}

fn rerun(study: &Study, folder: &Path, is_other_site: bool, messages: &mut Messages) -> Outcome {
    let earlier = match folder.join(RESULTS_FILE) {
        path if path.exists() => Some(messages.accept(stored(&path))?),
        _ if is_other_site => None,
        path => {
            let error = Diagnostic::error(format!("there is no `{}` to verify", path.display()));
            return messages.accept(Err(error
                .help("name the folder of reports with `--out`, or write one with `studyc run`")));
        }
    };
    if earlier.as_ref().is_some_and(|earlier| earlier.provenance.dummy) {
        let error = Diagnostic::error(format!(
            "`{}` holds a report from dummy data, which has no results to verify",
            folder.display()
        ));
        return messages
            .accept(Err(error.help("write the real one with `studyc run`, without `--dummy`")));
    }
    let files = report::files(&study.run(&Bar::new(), messages)?);
    // Claims that fail are shown below, beside what was published.
    messages.diagnostics.retain(|diagnostic| !diagnostic.is_error());
    let fresh = Stored::parse(&files[RESULTS_FILE]).expect("this program reads what it writes");
    let caution = earlier.as_ref().and_then(|earlier| made_up_side(earlier, &fresh));
    messages.diagnostics.extend(caution.map(Diagnostic::warning));
    let holding = fresh.claims.iter().filter(|claim| claim.verdict == "holds").count();
    let (place, all) = (folder.display(), fresh.claims.len());
    let claims =
        if all == 0 { String::new() } else { format!("; claims that hold: {holding} of {all}") };
    let status =
        |is_same: bool| if is_same && holding == all { Status::Done } else { Status::ClaimFailed };
    let Some(earlier) = earlier
        .as_ref()
        .filter(|own| !is_other_site || own.provenance.data_digest == fresh.provenance.data_digest)
    else {
        let table = if all == 0 {
            "  the study has no `expect` lines to set side by side".to_owned()
        } else {
            differences::claims(earlier.as_ref(), &fresh)
        };
        let edited = earlier.as_ref().is_some_and(|own| {
            Comparison::new(own, &fresh).causes()[..3].iter().any(|(_, change)| change.is_some())
        });
        let caution = if edited {
            "\nthe study, its parameters or its code lists are not those that were published"
        } else {
            ""
        };
        return Ok((status(true), format!("on other data{claims}\n{}{caution}", table.trim_end())));
    };
    let comparison = Comparison::new(earlier, &fresh);
    let is_altered = |name: &&String| {
        std::fs::read_to_string(folder.join(name))
            .ok()
            .is_none_or(|text| text.replace("\r\n", "\n") != files[*name].replace("\r\n", "\n"))
    };
    let (altered, causes) =
        (Vec::from_iter(files.keys().filter(is_altered)), differences::causes(&comparison));
    let has_cause = comparison.causes().iter().any(|(_, change)| change.is_some());
    let (is_same, text) = match (comparison.changes.is_empty(), has_cause) {
        (true, _) if altered.is_empty() => {
            (true, format!("the same as {place}, to the byte{claims}"))
        }
        (true, true) => (true, format!("the same results as {place}{claims}\n{causes}")),
        (true, false) => (
            false,
            format!(
                "the same results as {place}{claims}, but these files there are not what the run writes:\n  {}",
                join(altered.iter().take(8), "and")
            ),
        ),
        (false, _) => {
            let hint = if has_cause {
                ""
            } else {
                "no input changed, so the stored results were edited, or another build of studyc wrote them"
            };
            (
                false,
                format!(
                    "not the same as {place}{claims}\n{causes}results that differ\n{}{hint}",
                    differences::results(&comparison)
                ),
            )
        }
    };
    Ok((status(is_same), text.trim_end().to_owned()))
}

//! `studyc verify` and `studyc diff`.

use std::path::Path;

use super::arguments::Studies;
use super::bar::ProgressDisplay;
use super::run::claims_summary;
use super::status::{CommandResult, ExitStatus};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{capitalised, join};
use crate::report::{self, ManuscriptFormat, RESULTS_FILE, ReportFiles, differences, refresh};
use crate::results::Stored;
use crate::results::changes::ResultsComparison;
use crate::run::output::{Content, UnlistedFiles, listed_files};
use crate::run::{Messages, Study, open_results};

pub(super) fn diff(old: &Path, new: &Path, messages: &mut Messages) -> CommandResult {
    let old = messages.accept(open_results(old))?;
    let new = messages.accept(open_results(new))?;
    let markdown = refresh::markdown(&ResultsComparison::new(&old, &new));
    let Some(caution) = made_up_side(&old, &new) else {
        return Ok((ExitStatus::Done, markdown.trim_end().to_owned()));
    };
    messages.diagnostics.push(Diagnostic::warning(caution.as_str()));
    let (title, rest) = markdown.trim_end().split_once('\n').unwrap_or((&markdown, ""));
    Ok((ExitStatus::Done, format!("{title}\n\n> **Warning.** {}.\n{rest}", capitalised(&caution))))
}

/// Two reports from simulated data are fairly compared, but a dummy report never is.
fn made_up_side(old: &Stored, new: &Stored) -> Option<String> {
    let [old, new] = [&old.provenance, &new.provenance];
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
    study: &mut Study,
    folder: &Path,
    studies: &Studies,
    messages: &mut Messages,
) -> CommandResult {
    let (mut status, mut text) = rerun(study, folder, studies.options().data.is_some(), messages)?;
    let strays = UnlistedFiles::find(folder, &listed_files(folder));
    let place = folder.display();
    for (content, words) in [
        (Content::Export, "an export of people’s records"),
        (Content::Data, "data that may be people’s records"),
    ] {
        if let Some(names) = strays.named(content) {
            status = status.max(ExitStatus::ClaimFailed);
            let error = Diagnostic::error(format!("`{place}` holds {words}: {names}"))
                .help("move such files out of the report’s folder and, if they were committed, out of git’s history");
            messages.diagnostics.push(error);
        }
    }
    if let Some(names) = strays.named(Content::Other) {
        text += &format!("\nalso in {place}, and not checked: {names}");
    }
    Ok((studies.judge_warnings(messages).map_or_else(ExitStatus::from, |()| status), text))
}

/// Another site need not have a report.
fn earlier_report(folder: &Path, is_other_site: bool) -> Result<Option<Stored>, Diagnostic> {
    let path = folder.join(RESULTS_FILE);
    if !path.exists() {
        let error = Diagnostic::error(format!("there is no `{}` to verify", path.display()))
            .help("name the folder of reports with `--out`, or write one with `studyc run`");
        return if is_other_site { Ok(None) } else { Err(error) };
    }
    let earlier = open_results(&path)?;
    if !earlier.sites.is_empty() {
        let message = format!("`{}` holds a pooled report, which no study wrote", folder.display());
        return Err(
            Diagnostic::error(message).help("verify each site’s report, and pool them again")
        );
    }
    if earlier.provenance.dummy {
        let place = folder.display();
        let message =
            format!("`{place}` holds a report from dummy data, which has no results to verify");
        let help = "write the real one with `studyc run`, without `--dummy`";
        return Err(Diagnostic::error(message).help(help));
    }
    Ok(Some(earlier))
}

fn rerun(
    study: &mut Study,
    folder: &Path,
    is_other_site: bool,
    messages: &mut Messages,
) -> CommandResult {
    let earlier = messages.accept(earlier_report(folder, is_other_site))?;
    // To verify a blind report must not show what it withholds.
    study.is_blind = earlier.as_ref().is_some_and(|earlier| earlier.provenance.blind);
    let listed = listed_files(folder);
    let mut formats = Vec::from(ManuscriptFormat::ALL);
    formats.retain(|format| listed.contains(&format.file_name()));
    // The display, and its watch on memory, last until the files are rendered.
    let files = report::files(&study.run(&ProgressDisplay::new(), messages)?, &formats);
    // Claims that fail are shown below, beside what was published.
    messages.diagnostics.retain(|diagnostic| !diagnostic.is_error());
    let fresh = Stored::parse(&String::from_utf8_lossy(&files[RESULTS_FILE]))
        .expect("this program reads what it writes");
    let caution = earlier.as_ref().and_then(|earlier| made_up_side(earlier, &fresh));
    messages.diagnostics.extend(caution.map(Diagnostic::warning));
    let claims = claims_summary(
        |verdict| fresh.claims.iter().filter(|claim| claim.has_verdict(verdict)).count(),
        fresh.claims.len(),
    );
    let has_failure = fresh.claims.iter().any(|claim| claim.is_failing());
    let digest = &fresh.provenance.data_digest;
    let (is_same, text) = match &earlier {
        Some(earlier) if !is_other_site || earlier.provenance.data_digest == *digest => {
            on_same_data(&ResultsComparison::new(earlier, &fresh), &files, folder, &claims)
        }
        _ => (true, on_other_data(earlier.as_ref(), &fresh, &claims)),
    };
    let status = if is_same && !has_failure { ExitStatus::Done } else { ExitStatus::ClaimFailed };
    Ok((status, text.trim_end().to_owned()))
}

fn on_other_data(earlier: Option<&Stored>, fresh: &Stored, claims: &str) -> String {
    let table = match fresh.claims.is_empty() {
        true => "  the study has no `expect` lines to set side by side".to_owned(),
        false => differences::claims(earlier, fresh),
    };
    let mut text = format!("on other data{claims}\n{}", table.trim_end());
    let comparison = earlier.map(|earlier| ResultsComparison::new(earlier, fresh));
    if comparison.is_some_and(|all| all.causes()[..3].iter().any(|(_, change)| change.is_some())) {
        text += "\nthe study, its parameters or its code lists are not those that were published";
    }
    text
}

/// Text may differ in its line ends.
fn is_same_file(stored: &[u8], fresh: &[u8]) -> bool {
    match [stored, fresh].map(str::from_utf8) {
        [Ok(stored), Ok(fresh)] => stored.replace("\r\n", "\n") == fresh.replace("\r\n", "\n"),
        _ => stored == fresh,
    }
}

/// Whether the report passes for the same, and how it differs.
fn on_same_data(
    comparison: &ResultsComparison,
    files: &ReportFiles,
    folder: &Path,
    claims: &str,
) -> (bool, String) {
    let altered = Vec::from_iter(files.keys().filter(|name| {
        !std::fs::read(folder.join(name)).is_ok_and(|stored| is_same_file(&stored, &files[*name]))
    }));
    let place = folder.display();
    let causes = differences::causes(comparison);
    let has_cause = comparison.causes().iter().any(|(_, change)| change.is_some());
    match (comparison.changes.is_empty(), has_cause) {
        (true, _) if altered.is_empty() => {
            (true, format!("the same as {place}, to the byte{claims}"))
        }
        (true, true) => (true, format!("the same results as {place}{claims}\n{causes}")),
        (true, false) => {
            let names = join(altered.iter().take(8), "and");
            let but = "but these files there are not what the run writes";
            (false, format!("the same results as {place}{claims}, {but}:\n  {names}"))
        }
        (false, _) => {
            let results = differences::results(comparison);
            let mut text =
                format!("not the same as {place}{claims}\n{causes}results that differ\n{results}");
            if !has_cause {
                text += "no input changed, so the stored results were edited, or another build of studyc wrote them";
            }
            (false, text)
        }
    }
}

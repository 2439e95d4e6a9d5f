//! `studyc import`.

use super::arguments::ImportSource;
use super::status::{CommandResult, ExitStatus};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::plural;
use crate::run::{Failure, Messages, import, output};

pub(super) fn run(source: &ImportSource, messages: &mut Messages) -> CommandResult {
    let ImportSource::Atlas { path, name, to } = source;
    if let Some(to) = to {
        messages.accept(output::keep_out_of_reports(to, "--to"))?;
    }
    if !path.is_dir() {
        let study = messages.accept(import::study_of(path, name.as_deref()))?;
        let Some(to) = to else { return Ok((ExitStatus::Done, study.text.trim_end().to_owned())) };
        messages.accept(import::save(&[(to.clone(), &study.text)]))?;
        return Ok((
            ExitStatus::Done,
            format!("wrote the cohort {} to {}", study.name, to.display()),
        ));
    }
    let Some(to) = to.as_ref().filter(|to| to.extension().is_none_or(|it| it != "study")) else {
        let error = Diagnostic::error("a folder of definitions becomes a folder of studies");
        return messages
            .accept(Err(error.help("name it, as in `--to cohorts`")))
            .map_err(|_| Failure::Usage);
    };
    let studies = messages.accept(import::studies_in(path, name.as_deref()))?;
    messages.accept(import::save_all(to, &studies))?;
    let cohorts = plural(studies.len() as u64, "cohort");
    let all = to.join(import::ALL_COHORTS);
    Ok((
        ExitStatus::Done,
        format!("wrote {cohorts} to {}; {} uses them all", to.display(), all.display()),
    ))
}

//! `studyc pool`.

use std::path::{Path, PathBuf};

use super::run::written;
use super::status::{CommandResult, ExitStatus};
use crate::report::{self, ManuscriptFormat};
use crate::run::{Messages, output, pool};

pub(super) fn run(
    sites: &[PathBuf],
    out: &Path,
    formats: &[ManuscriptFormat],
    messages: &mut Messages,
) -> CommandResult {
    let paths = messages.accept(pool::site_paths(sites))?;
    let (document, warnings) = messages.accept(pool::pool(&paths))?;
    let inputs = paths.iter().map(|path| path.file.as_path());
    let of_folder =
        output::write_pooled(out, inputs, &document, &report::files(&document, formats));
    let of_folder = messages.accept(of_folder)?;
    messages.diagnostics.extend(warnings.into_iter().chain(of_folder));
    let blind = if document.provenance.is_blind {
        "; no effect is pooled, since a site ran blind"
    } else {
        ""
    };
    let report = written(out, formats);
    Ok((ExitStatus::Done, format!("wrote {report} from {} sites{blind}", paths.len())))
}

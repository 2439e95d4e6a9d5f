//! Shows how a command went for each file, and gives the status of all.

use std::path::Path;

use super::terminal::{say, show};
use crate::run::libraries::FileKind;
use crate::run::{Failure, Messages};

/// In rising order of what the exit status should tell, when studies end differently.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ExitStatus {
    Done,
    ClaimFailed,
    AtFault,
    WrongUsage,
}

impl From<Failure> for ExitStatus {
    fn from(failure: Failure) -> ExitStatus {
        if failure == Failure::Usage { ExitStatus::WrongUsage } else { ExitStatus::AtFault }
    }
}

/// A status, and what to print on standard output.
pub(super) type CommandResult = Result<(ExitStatus, String), Failure>;

/// One study's failure does not keep the others from running.
pub(super) fn each<T>(
    files: &[T],
    mut work: impl FnMut(&T, &mut Messages) -> CommandResult,
) -> ExitStatus {
    files
        .iter()
        .map(|file| finish(|messages| work(file, messages)))
        .fold(ExitStatus::Done, ExitStatus::max)
}

pub(super) fn each_study(
    files: &[(&Path, FileKind)],
    work: impl Fn(&Path, &mut Messages) -> CommandResult,
) -> ExitStatus {
    each(files, |(path, kind), messages| match kind {
        FileKind::Study => work(path, messages),
        _ => Ok((
            ExitStatus::Done,
            format!("{}: skipped, as a library without a `study` header", path.display()),
        )),
    })
}

pub(super) fn finish(work: impl FnOnce(&mut Messages) -> CommandResult) -> ExitStatus {
    let mut messages = Messages::default();
    let outcome = work(&mut messages);
    show(&mut messages);
    outcome.map_or_else(ExitStatus::from, |(status, summary)| {
        if !summary.is_empty() {
            say(&summary);
        }
        status
    })
}

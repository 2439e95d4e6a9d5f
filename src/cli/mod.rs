//! The `studyc` command.

mod arguments;
mod simulate;
mod terminal;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::base::text::plural;
use crate::report;
use crate::results::Verdict;
use crate::run::{Failure, Messages, Study, output};
use arguments::{Arguments, Command, Studies};
use terminal::{Bar, say, show};

/// The limits on nesting and on chains keep recursion within these. Only what is used is ever resident.
const MAIN_STACK: usize = 512 << 20;
const WORKER_STACK: usize = 32 << 20;

/// In rising order of what the exit status should tell, when studies end differently.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Done,
    ClaimFailed,
    AtFault,
    WrongUsage,
}

impl From<Failure> for Status {
    fn from(failure: Failure) -> Status {
        if failure == Failure::Usage { Status::WrongUsage } else { Status::AtFault }
    }
}

pub fn main() -> ExitCode {
    let command = Arguments::parse().command;
    terminal::hold_back_panics();
    let work = std::thread::Builder::new().stack_size(MAIN_STACK).spawn(|| dispatch(command));
    match work.map(std::thread::JoinHandle::join) {
        Ok(Ok(Status::Done)) => ExitCode::SUCCESS,
        Ok(Ok(Status::AtFault)) => ExitCode::from(1),
        Ok(Ok(Status::WrongUsage)) => ExitCode::from(2),
        Ok(Ok(Status::ClaimFailed)) => ExitCode::from(3),
        Ok(Err(_)) => terminal::report_bug(),
        Err(error) => terminal::give_up(error),
    }
}

fn dispatch(command: Command) -> Status {
    let threads = if let Command::Run { threads, .. } = &command {
        threads.map_or(0, usize::from)
    } else {
        1
    };
    if let Err(error) =
        rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(WORKER_STACK).build_global()
    {
        terminal::give_up(error);
        return Status::AtFault;
    }
    match command {
        Command::Init { folder, out } => finish(|messages| {
            let written = crate::run::starter::write(&folder, &out, &mut messages.sources);
            let (study, layout) = messages.accept(written)?;
            let found = layout.map_or("with guesses to check".to_owned(), |own| {
                format!("for the layout {}", own.name())
            });
            let study = study.strip_prefix(".").unwrap_or(&study).display();
            Ok((
                Status::Done,
                format!("wrote data.toml {found}, and a first study; next, `studyc run {study}`"),
            ))
        }),
        Command::Run { studies, out, .. } => {
            refuse_namesakes(&studies.paths);
            each(&studies, |path, study, messages| run(path, study, &out, messages))
        }
        Command::Check { studies } => each(&studies, |path, study, _| {
            let (cohorts, claims) = (
                plural(study.plan.extraction.cohorts.len() as u64, "cohort"),
                plural(study.plan.claims.len() as u64, "claim"),
            );
            let analyses = if study.plan.analyses.len() == 1 { "analysis" } else { "analyses" };
            Ok((
                Status::Done,
                format!(
                    "{}: no errors in {cohorts}, {} {analyses} and {claims}",
                    path.display(),
                    study.plan.analyses.len()
                ),
            ))
        }),
        Command::Plan { studies } => each(&studies, |_, study, _| {
            Ok((Status::Done, study.plan.to_string().trim_end().to_owned()))
        }),
        Command::Simulate(arguments) => finish(|messages| {
            simulate::run(&arguments, messages).map(|summary| (Status::Done, summary))
        }),
    }
}

/// A status, and what to print on standard output.
type Outcome = Result<(Status, String), Failure>;

/// One study's failure does not keep the others from running.
fn each(studies: &Studies, work: impl Fn(&Path, &Study, &mut Messages) -> Outcome) -> Status {
    let options = studies.options();
    let one = |path: &PathBuf| {
        finish(|messages| work(path, &Study::open(path, &options, messages)?, messages))
    };
    studies.paths.iter().map(one).fold(Status::Done, Status::max)
}

fn finish(work: impl FnOnce(&mut Messages) -> Outcome) -> Status {
    let mut messages = Messages::default();
    let outcome = work(&mut messages);
    show(&mut messages);
    outcome.map_or_else(Status::from, |(status, summary)| {
        say(&summary);
        status
    })
}

fn run(path: &Path, study: &Study, out: &Path, messages: &mut Messages) -> Outcome {
    // The compiler's warnings should not wait for a long load.
    show(messages);
    let document = study.run(&Bar::new(), messages)?;
    let folder = out.join(stem(path));
    messages.accept(output::write(&folder, &report::files(&document)))?;
    let holding = document.claims.iter().filter(|claim| claim.verdict == Verdict::Holds).count();
    let (status, claims) = match document.claims.len() {
        0 => (Status::Done, String::new()),
        all => (
            if holding < all { Status::ClaimFailed } else { Status::Done },
            format!("; claims that hold: {holding} of {all}"),
        ),
    };
    Ok((status, format!("wrote {}{claims}", folder.join("report.html").display())))
}

fn stem(path: &Path) -> &Path {
    Path::new(
        path.file_stem()
            .filter(|stem| !matches!(stem.to_str(), Some("." | "..")))
            .unwrap_or("study".as_ref()),
    )
}

fn refuse_namesakes(paths: &[PathBuf]) {
    let mut seen = BTreeMap::new();
    for path in paths {
        if let Some(other) = seen.insert(stem(path), path).filter(|other| *other != path) {
            let message = format!(
                "`{}` and `{}` would write to the same folder; rename one, or run them with different `--out`",
                other.display(),
                path.display()
            );
            Arguments::command().error(clap::error::ErrorKind::ArgumentConflict, message).exit();
        }
    }
}

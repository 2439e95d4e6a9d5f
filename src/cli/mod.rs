//! The `studyc` command.

mod arguments;
mod author;
mod machine_messages;
mod review;
mod simulate;
mod terminal;
mod watch;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::base::diagnostic::Diagnostic;
use crate::base::text::plural;
use crate::lsp;
use crate::methods;
use crate::report;
use crate::results::Verdict;
use crate::run::Options;
use crate::run::tools::Bench;
use crate::run::{Failure, Messages, Study, output};
use arguments::{Arguments, Command};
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
    let Arguments { command, memory } = Arguments::parse();
    memory.into_iter().for_each(crate::base::memory::limit_to);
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
    let threads = match &command {
        Command::Run { threads, .. } => threads.map_or(0, usize::from),
        Command::Verify { .. } | Command::Explain { .. } | Command::Export { .. } => 0,
        Command::Simulate(_) => 0,
        _ => 1,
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
        Command::Run { studies, out, dummy, .. } => {
            refuse_namesakes(&studies.paths);
            let options = Options { may_infer_data: dummy, ..studies.options() };
            each(&studies.paths, |path, messages| {
                run(Study::open(path, &options, messages)?, &out.join(stem(path)), dummy, messages)
            })
        }
        Command::Check { studies, format } => author::check(&studies, format),
        Command::Plan { studies } => each(&studies.paths, |path, messages| {
            Ok((
                Status::Done,
                Study::open(path, &studies.options(), messages)?
                    .plan
                    .to_string()
                    .trim_end()
                    .to_owned(),
            ))
        }),
        Command::Sql { study, changes, dialect } => finish(|messages| {
            let script = Study::open(&study, &changes.options(), messages)?.script(dialect);
            Ok((Status::Done, messages.accept(script)?.trim_end().to_owned()))
        }),
        Command::Test { studies } => {
            each(&studies.paths, |path, messages| author::test(path, studies.options(), messages))
        }
        Command::Fmt { paths, check } => {
            each(&paths, |path, messages| author::format(path, check, messages))
        }
        Command::Verify { studies, out } => each(&studies.paths, |path, messages| {
            let options = studies.options();
            review::verify(
                &Study::open(path, &options, messages)?,
                &out.join(stem(path)),
                options.data.is_some(),
                messages,
            )
        }),
        Command::Diff { old, new } => finish(|messages| review::diff(&old, &new, messages)),
        Command::Explain { study, changes, person } => finish(|messages| {
            let story = Bench::open_without_examples(&study, &changes.options(), messages)?
                .explain(&person, &Bar::new());
            Ok((Status::Done, messages.accept(story)?.trim_end().to_owned()))
        }),
        Command::Export { study, changes, cohort, to } => {
            finish(|messages| {
                let rows = Bench::open_without_examples(&study, &changes.options(), messages)?
                    .export(&cohort, &to, &Bar::new());
                let rows = rows
                    .map_err(|errors| messages.diagnostics.extend(errors))
                    .map_err(|()| Failure::Input)?;
                Ok((
                    Status::Done,
                    format!(
                        "wrote {} to {}; it holds people’s records, so keep it out of git",
                        plural(rows, "row"),
                        to.display()
                    ),
                ))
            })
        }
        Command::Methods { method } => {
            finish(|_| Ok((Status::Done, methods::reference(method.as_deref()))))
        }
        Command::Lsp { .. } => finish(|messages| {
            let served = lsp::serve().map_err(|error| {
                Diagnostic::error(format!("the editor’s connection broke: {error}"))
            });
            messages.accept(served).map(|()| (Status::Done, String::new()))
        }),
        Command::Completions { shell } => finish(|_| {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "studyc", &mut script);
            Ok((Status::Done, String::from_utf8_lossy(&script).into_owned()))
        }),
        Command::Simulate(arguments) => finish(|messages| {
            simulate::run(&arguments, messages).map(|summary| (Status::Done, summary))
        }),
    }
}

/// A status, and what to print on standard output.
type Outcome = Result<(Status, String), Failure>;

/// One study's failure does not keep the others from running.
fn each(paths: &[PathBuf], work: impl Fn(&Path, &mut Messages) -> Outcome) -> Status {
    paths.iter().map(|path| finish(|messages| work(path, messages))).fold(Status::Done, Status::max)
}

fn finish(work: impl FnOnce(&mut Messages) -> Outcome) -> Status {
    let mut messages = Messages::default();
    let outcome = work(&mut messages);
    show(&mut messages);
    outcome.map_or_else(Status::from, |(status, summary)| {
        if !summary.is_empty() {
            say(&summary);
        }
        status
    })
}

fn run(mut study: Study, folder: &Path, is_dummy: bool, messages: &mut Messages) -> Outcome {
    // The compiler's warnings should not wait for a long load.
    show(messages);
    let document = if is_dummy {
        study.run_on_dummies(&Bar::new(), messages)
    } else {
        study.run(&Bar::new(), messages)
    }?;
    messages.accept(output::write(folder, &report::files(&document)))?;
    let holding = document.claims.iter().filter(|claim| claim.verdict == Verdict::Holds).count();
    let (status, claims) = match document.claims.len() {
        0 if is_dummy => (Status::Done, " from dummy data".to_owned()),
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

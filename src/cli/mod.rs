//! The `studyc` command.

mod arguments;
mod author;
mod machine_messages;
mod review;
mod run;
#[cfg(unix)]
mod signals;
mod simulate;
mod terminal;
mod watch;

use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::base::diagnostic::Diagnostic;
use crate::base::text::plural;
use crate::lsp;
use crate::methods;
use crate::run::tools::Bench;
use crate::run::tools::libraries::{self, FileKind};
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
    let Arguments { command, memory } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() => error.exit(),
        Err(help) => {
            terminal::check_output(help.print());
            return exit_code(Status::Done);
        }
    };
    memory.into_iter().for_each(crate::base::memory::limit_to);
    terminal::hold_back_panics();
    #[cfg(unix)]
    if let Err(error) = signals::clean_up_on_signals() {
        return terminal::give_up(error);
    }
    let work = std::thread::Builder::new().stack_size(MAIN_STACK).spawn(|| dispatch(command));
    match work.map(std::thread::JoinHandle::join) {
        Ok(Ok(status)) => exit_code(status),
        Ok(Err(_)) => terminal::report_bug(),
        Err(error) => terminal::give_up(error),
    }
}

fn exit_code(status: Status) -> ExitCode {
    let least = if terminal::has_lost_output() { Status::AtFault } else { Status::Done };
    ExitCode::from(match status.max(least) {
        Status::Done => 0,
        Status::AtFault => 1,
        Status::WrongUsage => 2,
        Status::ClaimFailed => 3,
    })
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
            messages.accept(output::keep_out_of_reports(&out, "--out"))?;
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
        Command::Run { studies, out, dummy, .. } => run::all(&studies, &out, dummy),
        Command::Check { studies, format } => author::check(&studies, format),
        Command::Plan { studies } => {
            each_study(&libraries::classify(&studies.paths), |path, messages| {
                let study = Study::open(path, &studies.options(), messages)?;
                studies.judge_warnings(messages)?;
                Ok((Status::Done, study.plan.to_string().trim_end().to_owned()))
            })
        }
        Command::Sql { study, changes, dialect } => finish(|messages| {
            let script = Study::open(&study, &changes.options(), messages)?.script(dialect);
            Ok((Status::Done, messages.accept(script)?.trim_end().to_owned()))
        }),
        Command::Test { studies } => {
            each(&libraries::classify(&studies.paths), |(path, kind), messages| {
                author::test(path, *kind, &studies, messages)
            })
        }
        Command::Fmt { paths, check } => {
            each(&paths, |path, messages| author::format(path, check, messages))
        }
        Command::Verify { studies, out } => {
            each_study(&libraries::classify(&studies.paths), |path, messages| {
                let study = Study::open(path, &studies.options(), messages)?;
                review::verify(&study, &output::report_folder(&out, path), &studies, messages)
            })
        }
        Command::Diff { old, new } => finish(|messages| review::diff(&old, &new, messages)),
        Command::Explain { study, changes, person } => finish(|messages| {
            let story = Bench::open_without_examples(&study, &changes.options(), messages)?
                .explain(&person, &Bar::new());
            Ok((Status::Done, messages.accept(story)?.trim_end().to_owned()))
        }),
        Command::Export { study, changes, cohort, to } => {
            finish(|messages| {
                messages.accept(output::keep_export_out_of_reports(&to))?;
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
fn each<T>(files: &[T], mut work: impl FnMut(&T, &mut Messages) -> Outcome) -> Status {
    files.iter().map(|file| finish(|messages| work(file, messages))).fold(Status::Done, Status::max)
}

fn each_study(
    files: &[(&Path, FileKind)],
    work: impl Fn(&Path, &mut Messages) -> Outcome,
) -> Status {
    each(files, |(path, kind), messages| match kind {
        FileKind::Study => work(path, messages),
        _ => Ok((
            Status::Done,
            format!("{}: skipped, as a library without a `study` header", path.display()),
        )),
    })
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

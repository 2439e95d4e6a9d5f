//! The `studyc` command.

mod arguments;
mod author;
mod bar;
mod import;
mod machine_messages;
mod pool;
mod review;
mod run;
#[cfg(unix)]
mod signals;
mod simulate;
mod status;
mod terminal;
mod watch;

use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::base::diagnostic::Diagnostic;
use crate::base::memory::address_space;
use crate::base::text::plural;
use crate::lsp;
use crate::methods;
use crate::run::tools::ExampleStudy;
use crate::run::{Messages, Study, libraries, output, starter};
use arguments::{Arguments, Changes, Command};
use bar::ProgressDisplay;
use status::{CommandResult, ExitStatus, each, each_study, finish};

/// The limits on nesting and on chains keep recursion within these. Only what is used is ever resident.
const MAIN_STACK: usize = 512 << 20;
const WORKER_STACK: usize = 32 << 20;

pub fn main() -> ExitCode {
    let Arguments { command, memory } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() => error.exit(),
        Err(help) => {
            terminal::check_output(help.print());
            return exit_code(ExitStatus::Done);
        }
    };
    memory.into_iter().for_each(crate::base::memory::limit_to);
    terminal::hold_back_panics();
    #[cfg(unix)]
    if let Err(error) = signals::clean_up_on_signals() {
        return terminal::give_up(error);
    }
    // An optimised build needs far less, and a stack counts in full against a limit on addresses.
    let stack = address_space().map_or(MAIN_STACK, |bytes| MAIN_STACK.min(bytes as usize / 5));
    let work = std::thread::Builder::new().stack_size(stack).spawn(|| dispatch(command));
    match work.map(std::thread::JoinHandle::join) {
        Ok(Ok(status)) => exit_code(status),
        Ok(Err(_)) => terminal::report_bug(),
        Err(error) => terminal::give_up(error),
    }
}

fn exit_code(status: ExitStatus) -> ExitCode {
    let least = if terminal::has_lost_output() { ExitStatus::AtFault } else { ExitStatus::Done };
    ExitCode::from(match status.max(least) {
        ExitStatus::Done => 0,
        ExitStatus::AtFault => 1,
        ExitStatus::WrongUsage => 2,
        ExitStatus::ClaimFailed => 3,
    })
}

fn dispatch(command: Command) -> ExitStatus {
    let threads = match &command {
        Command::Run { threads, .. } => threads.map_or(0, usize::from),
        Command::Verify { .. } | Command::Explain { .. } | Command::Export { .. } => 0,
        Command::Simulate(_) | Command::Import(_) => 0,
        _ => 1,
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(WORKER_STACK);
    if let Err(error) = pool.build_global() {
        terminal::give_up(error);
        return ExitStatus::AtFault;
    }
    execute(command)
}

fn execute(command: Command) -> ExitStatus {
    match command {
        Command::Init { folder, out } => finish(|messages| init(&folder, &out, messages)),
        Command::Run { studies, out, dummy, blind, formats, .. } => {
            let formats = &formats.manuscripts;
            run::all(&studies, &out, run::RunMode { is_dummy: dummy, is_blind: blind, formats })
        }
        Command::Check { studies, format } => author::check(&studies, format),
        Command::Plan { studies } => {
            each_study(&libraries::classify(&studies.paths), |path, messages| {
                let study = Study::open(path, &studies.options(), messages)?;
                studies.judge_warnings(messages)?;
                Ok((ExitStatus::Done, study.plan.to_string().trim_end().to_owned()))
            })
        }
        Command::Sql { study, changes, dialect } => finish(|messages| {
            let script = Study::open(&study, &changes.options(), messages)?.script(dialect);
            Ok((ExitStatus::Done, messages.accept(script)?.trim_end().to_owned()))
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
                let mut study = Study::open(path, &studies.options(), messages)?;
                review::verify(&mut study, &output::report_folder(&out, path), &studies, messages)
            })
        }
        Command::Pool { sites, out, formats } => {
            finish(|messages| pool::run(&sites, &out, &formats.manuscripts, messages))
        }
        Command::Diff { old, new } => finish(|messages| review::diff(&old, &new, messages)),
        Command::Explain { study, changes, person } => finish(|messages| {
            let story = ExampleStudy::open_without_examples(&study, &changes.options(), messages)?
                .explain(&person, &ProgressDisplay::new());
            Ok((ExitStatus::Done, messages.accept(story)?.trim_end().to_owned()))
        }),
        Command::Export { study, changes, cohort, ohdsi, to } => {
            finish(|messages| export(&study, &changes, (cohort.as_deref(), ohdsi), &to, messages))
        }
        Command::Import(source) => finish(|messages| import::run(&source, messages)),
        Command::Methods { method } => {
            finish(|_| Ok((ExitStatus::Done, methods::reference(method.as_deref()))))
        }
        Command::Lsp { .. } => finish(|messages| {
            let served = lsp::serve().map_err(|error| {
                Diagnostic::error(format!("the editor’s connection broke: {error}"))
            });
            messages.accept(served).map(|()| (ExitStatus::Done, String::new()))
        }),
        Command::Completions { shell } => finish(|_| {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "studyc", &mut script);
            Ok((ExitStatus::Done, String::from_utf8_lossy(&script).into_owned()))
        }),
        Command::Simulate(arguments) => finish(|messages| {
            simulate::run(&arguments, messages).map(|summary| (ExitStatus::Done, summary))
        }),
    }
}

fn init(folder: &Path, out: &Path, messages: &mut Messages) -> CommandResult {
    messages.accept(output::keep_out_of_reports(out, "--out"))?;
    let written = starter::write(folder, out, &mut messages.sources);
    let (study, layout) = messages.accept(written)?;
    let found = match layout {
        Some(layout) => format!("for the layout {}", layout.name()),
        None => "with guesses to check".to_owned(),
    };
    let study = study.strip_prefix(".").unwrap_or(&study).display();
    let next = format!("next, `studyc run {study}`");
    Ok((ExitStatus::Done, format!("wrote data.toml {found}, and a first study; {next}")))
}

fn export(
    study: &Path,
    changes: &Changes,
    (cohort, is_for_ohdsi): (Option<&str>, bool),
    to: &Path,
    messages: &mut Messages,
) -> CommandResult {
    messages.accept(output::keep_export_out_of_reports(to))?;
    let bench = ExampleStudy::open_without_examples(study, &changes.options(), messages)?;
    let rows = match cohort.filter(|_| !is_for_ohdsi) {
        Some(cohort) => bench.export(cohort, to, &ProgressDisplay::new()),
        None => bench.export_cohort_table(cohort, to, &ProgressDisplay::new()),
    };
    let rows = plural(messages.accept(rows)?, "row");
    let caution = "it holds people’s records, so keep it out of git";
    Ok((ExitStatus::Done, format!("wrote {rows} to {}; {caution}", to.display())))
}

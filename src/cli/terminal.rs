//! Messages on the terminal. None fails if the reader has gone away.

use std::io::{self, IsTerminal, Write, stderr, stdout};
use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::base::diagnostic::Diagnostic;

use crate::base::text::plural;
use crate::run::Messages;

const MOST_SHOWN: usize = 50;

static HAS_LOST_OUTPUT: AtomicBool = AtomicBool::new(false);

pub(super) fn say(text: &str) {
    check_output(writeln!(stdout(), "{text}"));
}

/// Takes the result of a write to standard output. A reader such as `head` may leave early.
pub(super) fn check_output(written: io::Result<()>) {
    if let Err(error) = written.and_then(|()| stdout().flush())
        && error.kind() != io::ErrorKind::BrokenPipe
        && !HAS_LOST_OUTPUT.swap(true, Ordering::Relaxed)
    {
        let error = Diagnostic::error(format!("cannot write to standard output: {error}"))
            .help("what was printed is incomplete; check that the disk has room, and run it again");
        show(&mut Messages { diagnostics: vec![error], ..Messages::default() });
    }
}

pub(super) fn has_lost_output() -> bool {
    HAS_LOST_OUTPUT.load(Ordering::Relaxed)
}

fn complain(text: &str) {
    writeln!(stderr(), "{text}").ok();
}

/// Prints the diagnostics, and takes them out of `messages`.
pub(super) fn show(messages: &mut Messages) {
    let colour =
        stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let all = std::mem::take(&mut messages.diagnostics);
    let errors = all.iter().filter(|diagnostic| diagnostic.is_error()).count();
    let mut room = [MOST_SHOWN; 2];
    let mut hidden = 0;
    for diagnostic in &all {
        match &mut room[usize::from(diagnostic.is_error())] {
            0 => hidden += 1,
            left => {
                *left -= 1;
                complain(&format!("{}\n", diagnostic.render(&messages.sources, colour)));
            }
        }
    }
    if hidden > 0 {
        complain(&format!("{} not shown", plural(hidden, "more message")));
    }
    if errors > 1 {
        complain(&format!("{} in all", plural(errors as u64, "error")));
    }
}

static PANIC_PLACE: Mutex<String> = Mutex::new(String::new());

/// A panic's message might quote a cell, and one that a reader catches is just a damaged file.
/// So only its place is kept, for [`report_bug`].
pub(super) fn hold_back_panics() {
    std::panic::set_hook(Box::new(|panic| {
        if let (Ok(mut place), Some(location)) = (PANIC_PLACE.lock(), panic.location()) {
            *place = location.to_string();
        }
    }));
}

pub(super) fn report_bug() -> ExitCode {
    let place = PANIC_PLACE.lock().map(|place| place.clone()).unwrap_or_default();
    complain(&format!(
        "error: studyc panicked at {place}. This is a bug in studyc, not in the study; please report it."
    ));
    ExitCode::from(101)
}

pub(super) fn give_up(error: impl std::fmt::Display) -> ExitCode {
    complain(&format!("error: cannot start a thread: {error}"));
    ExitCode::FAILURE
}

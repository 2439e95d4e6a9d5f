//! Collects a study's errors and warnings, and helps to word them.

use std::collections::BTreeSet;

use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::{in_quotes, join, nearest, thousands};
use crate::syntax::tree::Word;

/// An error at a span, with a message as `format!` takes it.
macro_rules! error {
    ($span:expr, $($message:tt)+) => {
        $crate::base::diagnostic::Diagnostic::error(format!($($message)+)).at($span)
    };
}
pub(crate) use error;

#[derive(Default)]
pub struct DiagnosticLog {
    pub list: Vec<Diagnostic>,
    /// A definition with arguments is compiled once per call, but its faults are shown once.
    reported: BTreeSet<(Option<Span>, String)>,
}

impl DiagnosticLog {
    pub fn report(&mut self, diagnostic: Diagnostic) {
        if self.reported.insert((diagnostic.span(), diagnostic.message.clone())) {
            self.list.push(diagnostic);
        }
    }

    pub fn has_errors(&self) -> bool {
        self.list.iter().any(Diagnostic::is_error)
    }
}

/// Runs every step, so that each reports its faults, and gives the results if none failed.
pub fn all<T>(steps: impl IntoIterator<Item = Option<T>>) -> Option<Vec<T>> {
    let outcomes: Vec<Option<T>> = steps.into_iter().collect();
    outcomes.into_iter().collect()
}

pub fn list_names(names: impl IntoIterator<Item = impl std::fmt::Display>, last: &str) -> String {
    join(names.into_iter().map(|name| format!("`{name}`")), last)
}

pub fn list_levels<'a>(levels: impl IntoIterator<Item = &'a String>, last: &str) -> String {
    join(levels.into_iter().map(|level| format!("\"{level}\"")), last)
}

/// Offers the nearest of `known` for the quoted text, or else lists them as "its `noun`".
pub fn suggest_quoted(error: Diagnostic, word: &Word, known: &[String], noun: &str) -> Diagnostic {
    match nearest(&word.text, known.iter().map(String::as_str)) {
        Some(meant) => {
            error.edit(format!("did you mean \"{meant}\"?"), word.span, in_quotes(meant))
        }
        None => error.help(format!("its {noun} are {}", list_levels(known, "and"))),
    }
}

/// "`what` than the limit of 200,000".
pub fn past_limit(span: Span, what: &str, limit: usize) -> Diagnostic {
    error!(span, "{what} than the limit of {}", thousands(limit as u64))
}

pub fn starts_within(inner: Span, outer: Span) -> bool {
    inner.source == outer.source && outer.range().contains(&inner.start)
}

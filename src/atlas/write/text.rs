//! Pieces of study text, and names from the JSON made safe to stand in it.

use crate::atlas::definition::{CountRange, NamedConcept};
use crate::base::text::in_quotes;

/// An expression, with whether it needs parentheses to be part of another.
#[derive(Clone)]
pub(super) struct Clause {
    pub text: String,
    binding: ClauseBinding,
}

#[derive(Clone, Copy, PartialEq)]
enum ClauseBinding {
    /// A name, a call or a comparison.
    Tight,
    /// Events with a window or a `where`.
    Narrowed,
    Loose,
}

impl Clause {
    pub fn tight(text: impl Into<String>) -> Clause {
        Clause { text: text.into(), binding: ClauseBinding::Tight }
    }

    pub fn truth(truth: bool) -> Clause {
        Clause::tight(truth.to_string())
    }

    pub fn operand(&self) -> String {
        match self.binding {
            ClauseBinding::Tight => self.text.clone(),
            _ => format!("({})", self.text),
        }
    }

    pub fn negated(&self) -> Clause {
        Clause { text: format!("not ({})", self.text), binding: ClauseBinding::Tight }
    }

    /// Without members it is what `and` and `or` start from.
    pub fn joined(mut members: Vec<Clause>, connective: &str) -> Clause {
        if members.len() < 2 {
            return members.pop().unwrap_or_else(|| Clause::truth(connective == "and"));
        }
        let operands = Vec::from_iter(members.iter().map(Clause::operand));
        Clause { text: operands.join(&format!(" {connective} ")), binding: ClauseBinding::Loose }
    }

    pub fn narrowed(&self, window: &str) -> Clause {
        let events = match self.binding {
            ClauseBinding::Loose => self.operand(),
            _ => self.text.clone(),
        };
        Clause { text: format!("{events} {window}"), binding: ClauseBinding::Narrowed }
    }

    pub fn filtered(self, tests: Vec<Clause>) -> Clause {
        match tests.is_empty() {
            true => self,
            false => self.narrowed(&format!("where ({})", Clause::joined(tests, "and").text)),
        }
    }

    pub fn counted(number: &str, range: CountRange) -> Clause {
        Clause::tight(match range {
            CountRange::Exactly(bound) => format!("{number} = {bound}"),
            CountRange::AtMost(bound) => format!("{number} <= {bound}"),
            CountRange::AtLeast(bound) => format!("{number} >= {bound}"),
        })
    }
}

pub(super) fn days(count: i32) -> String {
    format!("{count} day{}", if count == 1 { "" } else { "s" })
}

pub(super) fn shifted(date: &str, count: i32) -> String {
    match count {
        0 => date.to_owned(),
        ..0 => format!("{date} - {}", days(-count)),
        _ => format!("{date} + {}", days(count)),
    }
}

/// Without anything that could end a comment or a string, or turn the direction of writing.
pub fn on_one_line(text: &str) -> String {
    let is_space = |c: char| {
        c.is_whitespace()
            || c.is_control()
            || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
    };
    Vec::from_iter(text.split(is_space).filter(|word| !word.is_empty())).join(" ")
}

pub(super) fn label(text: &str) -> String {
    in_quotes(&on_one_line(text))
}

/// The first words of a text, as the end of a name. It may be empty.
pub fn identifier(text: &str) -> String {
    const LONGEST: usize = 40;
    let lower = text.to_lowercase();
    let mut name = String::new();
    for word in lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        if !name.is_empty() && name.len() + word.len() >= LONGEST {
            break;
        }
        name.extend([if name.is_empty() { "" } else { "_" }, word]);
    }
    name
}

/// In square brackets, each with its name as a comment.
pub(super) fn concept_list<'a>(concepts: impl IntoIterator<Item = &'a NamedConcept>) -> String {
    let lines = concepts.into_iter().map(|NamedConcept { id, name }| match on_one_line(name) {
        name if name.is_empty() => format!("{id},\n"),
        name => format!("{id}, # {name}\n"),
    });
    format!("[\n{}]", String::from_iter(lines))
}

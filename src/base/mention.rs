//! What is known of a phrase's mention in a note, beside the phrase itself.

use super::code::CodeSet;

/// The systems of the affirmed mentions about the patient, and of all mentions.
pub const SYSTEMS: [&str; 2] = ["notes", "mentions"];
/// The column of events that holds each mention's [`Context`]. No study can name it.
pub const CONTEXT_COLUMN: &str = "(context)";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Negated,
    Uncertain,
    Hypothetical,
    Family,
    Historical,
}

impl Mark {
    pub const ALL: [Mark; 5] =
        [Mark::Negated, Mark::Uncertain, Mark::Hypothetical, Mark::Family, Mark::Historical];

    pub fn name(self) -> &'static str {
        ["negated", "uncertain", "hypothetical", "family", "historical"][self as usize]
    }

    pub fn named(name: &str) -> Option<Mark> {
        Mark::ALL.into_iter().find(|mark| mark.name() == name)
    }

    pub fn bit(self) -> u8 {
        1 << self as u8
    }
}

/// A mention's marks and the longer phrases that overlap it, as the text of one level: a letter for
/// the marks, and each phrase after a line break.
#[derive(Clone, Copy)]
pub struct MentionContext<'a>(pub &'a str);

impl MentionContext<'_> {
    pub fn write<'p>(marks: u8, longer: impl Iterator<Item = &'p str>, level: &mut String) {
        level.clear();
        level.push(char::from(b'@' | marks));
        longer.for_each(|phrase| level.extend(["\n", phrase]));
    }

    pub fn has(self, mark: Mark) -> bool {
        self.0.as_bytes()[0] & mark.bit() != 0
    }

    /// Longest first holds within one list, so that no list changes what another finds.
    pub fn is_hidden_in(self, set: &CodeSet) -> bool {
        self.0.lines().skip(1).any(|phrase| SYSTEMS.iter().any(|system| set.writes(system, phrase)))
    }
}

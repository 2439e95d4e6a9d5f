//! The words around a mention that mark it, after ConText (Harkema et al. 2009).

use super::words::{PhraseTrie, Spacing, Token};
use crate::base::mention::Mark;

/// How many tokens before a mention, and after it, can mark it.
const WINDOW: [usize; 2] = [120, 12];

#[derive(Clone, Copy)]
enum PhraseRole {
    /// Marks all after it, up to a stop.
    Before,
    JustBefore,
    After,
    JustAfter,
    /// Marks what stands just before it, if nothing follows: “Smoking: no.”
    Answer,
    Stop,
    /// A stop, unless it follows a trigger: “Denies: fever”.
    Heading,
    /// May stand between a mention and its answer, or start an item of a list.
    Dash,
    Comma,
    /// A word after which a sentence goes on, even on a new line.
    Link,
}

/// The names of those, and last that of a phrase which does nothing but hide the shorter triggers within it.
pub(super) const ROLES: [&str; 11] = [
    "before",
    "just_before",
    "after",
    "just_after",
    "answer",
    "stop",
    "heading",
    "dash",
    "comma",
    "link",
    "ignore",
];
pub(super) const ANY_MARK: &str = "any";
const ALL_MARKS: u8 = (1 << Mark::ALL.len()) - 1;

/// For each role, the marks that a phrase has it for.
#[derive(Clone, Copy, Default, PartialEq)]
struct PhraseRoles([u8; ROLES.len()]);

impl PhraseRoles {
    fn of(self, role: PhraseRole) -> u8 {
        self.0[role as usize]
    }

    fn ends_answer(self) -> bool {
        self.of(PhraseRole::Stop) == ALL_MARKS || self.of(PhraseRole::Comma) != 0
    }
}

pub(super) struct Triggers(PhraseTrie<PhraseRoles>);

/// A row of a file of triggers.
pub(super) struct TriggerRule {
    marks: u8,
    role: usize,
    phrases: String,
}

impl TriggerRule {
    pub fn new(mark: &str, role: &str, phrases: &str) -> Option<TriggerRule> {
        let marks = if mark == ANY_MARK { ALL_MARKS } else { Mark::named(mark)?.bit() };
        let role = ROLES.iter().position(|name| *name == role)?;
        Some(TriggerRule { marks, role, phrases: phrases.to_owned() })
    }

    pub fn english() -> Vec<TriggerRule> {
        let rows = csv::Reader::from_reader(&include_bytes!("english.csv")[..]).into_records();
        rows.map(|row| {
            row.ok()
                .and_then(|row| TriggerRule::new(&row[0], &row[1], &row[2]))
                .expect("the built-in triggers are sound")
        })
        .collect()
    }
}

impl Triggers {
    pub fn new(rules: &[TriggerRule]) -> Triggers {
        let mut phrases: PhraseTrie<PhraseRoles> = PhraseTrie::new();
        for TriggerRule { marks, role, phrases: written } in rules {
            written.split('|').for_each(|phrase| phrases.entry(phrase).0[*role] |= marks);
        }
        Triggers(phrases)
    }

    /// The longest trigger at the start of some tokens, or else one token with no role.
    fn first(&self, tokens: &[Token]) -> (usize, PhraseRoles) {
        let found = self.0.starts(tokens).filter(|(_, roles)| **roles != PhraseRoles::default());
        found.fold((1, PhraseRoles::default()), |(_, shorter), (length, roles)| {
            // “Now with” stops all that “now” stops.
            let mut roles = *roles;
            roles.0[PhraseRole::Stop as usize] |=
                if roles.of(PhraseRole::Stop) == 0 { 0 } else { shorter.of(PhraseRole::Stop) };
            (length, roles)
        })
    }

    /// The marks of the mention from `start` up to `end`. Its own words are no triggers.
    pub fn marks(&self, tokens: &[Token], start: usize, end: usize) -> u8 {
        self.marks_from_before(&tokens[start.saturating_sub(WINDOW[0])..=start])
            | self.marks_from_after(&tokens[end..tokens.len().min(end + WINDOW[1])])
    }

    /// The last token is the mention's first.
    fn marks_from_before(&self, tokens: &[Token]) -> u8 {
        let mut at = 0;
        let mut marks = 0;
        let mut last = PhraseRoles::default();
        // The marks that a heading gives to every item of the list under it.
        let mut listed = 0;
        loop {
            let (length, roles) = self.first(&tokens[at..tokens.len() - 1]);
            let goes_on =
                [PhraseRole::Before, PhraseRole::Comma, PhraseRole::Link, PhraseRole::Heading]
                    .iter()
                    .any(|role| last.of(*role) != 0);
            if tokens[at].spacing == Spacing::Paragraph && last.of(PhraseRole::Heading) == 0
                || tokens[at].spacing == Spacing::Line && !goes_on
            {
                (marks, last) = (0, PhraseRoles::default());
            }
            if tokens[at].spacing != Spacing::Space {
                listed = match (roles.of(PhraseRole::Dash), last.of(PhraseRole::Heading)) {
                    (0, _) => 0,
                    (_, 0) if tokens[at].spacing == Spacing::Paragraph => 0,
                    (_, 0) => listed,
                    _ => marks,
                };
                marks |= listed;
            }
            if at + 1 == tokens.len() {
                return marks | last.of(PhraseRole::JustBefore);
            }
            // In “Smoking: no, alcohol: yes”, the answer is about what came before it.
            let is_answer =
                last.of(PhraseRole::Heading) != 0 && self.is_answer(roles, &tokens[at + length..]);
            let stops = roles.of(PhraseRole::Stop)
                | if last.of(PhraseRole::Before) == 0 { roles.of(PhraseRole::Heading) } else { 0 };
            last = if is_answer { PhraseRoles::default() } else { roles };
            marks = marks & !stops | last.of(PhraseRole::Before);
            at += length;
        }
    }

    fn is_answer(&self, roles: PhraseRoles, rest: &[Token]) -> bool {
        roles.of(PhraseRole::Answer) != 0
            && rest.first().is_none_or(|next| {
                next.spacing != Spacing::Space || self.first(rest).1.ends_answer()
            })
    }

    fn marks_from_after(&self, tokens: &[Token]) -> u8 {
        let mut at = 0;
        let mut marks = 0;
        // The marks that nothing has stopped yet.
        let mut open = ALL_MARKS;
        let mut is_adjacent = true;
        let mut is_after_comma = false;
        while tokens.get(at).is_some_and(|token| token.spacing == Spacing::Space) && open != 0 {
            let (length, roles) = self.first(&tokens[at..]);
            let answer = if self.is_answer(roles, &tokens[at + length..]) {
                roles.of(PhraseRole::Answer)
            } else {
                0
            };
            marks |= if is_adjacent { answer } else { 0 }
                | if at == 0 { roles.of(PhraseRole::JustAfter) } else { 0 };
            // Past a comma, only the last member of a list shares a trigger: “A, B and C were ruled out”.
            marks |= if is_after_comma { 0 } else { roles.of(PhraseRole::After) & open };
            is_after_comma = roles.of(PhraseRole::Comma) != 0
                || is_after_comma && roles.of(PhraseRole::Link) == 0;
            is_adjacent &= roles.of(PhraseRole::Heading) | roles.of(PhraseRole::Dash) != 0;
            open &= !(roles.of(PhraseRole::Stop)
                | roles.of(PhraseRole::Before)
                | if is_adjacent { 0 } else { roles.of(PhraseRole::Heading) });
            at += length;
        }
        marks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn phrases_with(role: PhraseRole, rules: &[TriggerRule]) -> Vec<&str> {
        let rules = rules.iter().filter(|rule| rule.role == role as usize);
        rules.flat_map(|rule| rule.phrases.split('|')).collect()
    }

    /// Text is read from the left, so “was negative” alone would take the first word of “negative for”.
    #[test]
    fn no_trigger_that_looks_back_hides_one_that_looks_ahead() {
        let rules = TriggerRule::english();
        let ahead = phrases_with(PhraseRole::Before, &rules);
        for back in phrases_with(PhraseRole::After, &rules) {
            for (start, end) in back.match_indices(' ').map(|(at, _)| back.split_at(at + 1)) {
                for hidden in ahead.iter().filter(|phrase| phrase.starts_with(&format!("{end} "))) {
                    let whole = format!("{start}{hidden}");
                    assert!(ahead.contains(&whole.as_str()), "{whole}");
                }
            }
        }
    }
}

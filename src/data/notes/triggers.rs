//! The words around a mention that mark it, after ConText (Harkema et al. 2009).

use super::words::{Gap, Phrases, Token};
use crate::base::mention::Mark;

/// How many tokens before a mention, and after it, can mark it.
const REACH: [usize; 2] = [120, 12];

#[derive(Clone, Copy)]
enum Role {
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
struct Roles([u8; ROLES.len()]);

impl Roles {
    fn of(self, role: Role) -> u8 {
        self.0[role as usize]
    }
}

pub(super) struct Triggers(Phrases<Roles>);

/// A row of a file of triggers.
pub(super) struct Rule {
    marks: u8,
    role: usize,
    phrases: String,
}

impl Rule {
    pub fn new(mark: &str, role: &str, phrases: &str) -> Option<Rule> {
        let marks = if mark == ANY_MARK { ALL_MARKS } else { Mark::named(mark)?.bit() };
        Some(Rule {
            marks,
            role: ROLES.iter().position(|own| *own == role)?,
            phrases: phrases.to_owned(),
        })
    }

    pub fn english() -> Vec<Rule> {
        let rows = csv::Reader::from_reader(&include_bytes!("english.csv")[..]).into_records();
        rows.map(|row| {
            row.ok()
                .and_then(|row| Rule::new(&row[0], &row[1], &row[2]))
                .expect("the built-in triggers are sound")
        })
        .collect()
    }
}

impl Triggers {
    pub fn new(rules: &[Rule]) -> Triggers {
        let mut phrases: Phrases<Roles> = Phrases::new();
        for Rule { marks, role, phrases: written } in rules {
            written.split('|').for_each(|phrase| phrases.entry(phrase).0[*role] |= marks);
        }
        Triggers(phrases)
    }

    /// The longest trigger at the start of some tokens, or else one token with no role.
    fn first(&self, tokens: &[Token]) -> (usize, Roles) {
        let found = self.0.starts(tokens).filter(|(_, roles)| **roles != Roles::default());
        found.fold((1, Roles::default()), |(_, shorter), (length, roles)| {
            // “Now with” stops all that “now” stops.
            let mut roles = *roles;
            roles.0[Role::Stop as usize] |=
                if roles.of(Role::Stop) == 0 { 0 } else { shorter.of(Role::Stop) };
            (length, roles)
        })
    }

    /// The marks of the mention from `start` up to `end`. Its own words are no triggers.
    pub fn marks(&self, tokens: &[Token], start: usize, end: usize) -> u8 {
        self.marks_from_before(&tokens[start.saturating_sub(REACH[0])..=start])
            | self.marks_from_after(&tokens[end..tokens.len().min(end + REACH[1])])
    }

    /// The last token is the mention's first.
    fn marks_from_before(&self, tokens: &[Token]) -> u8 {
        let (mut at, mut marks, mut last) = (0, 0, Roles::default());
        // The marks that a heading gives to every item of the list under it.
        let mut listed = 0;
        loop {
            let (length, roles) = self.first(&tokens[at..tokens.len() - 1]);
            let goes_on = [Role::Before, Role::Comma, Role::Link, Role::Heading]
                .iter()
                .any(|role| last.of(*role) != 0);
            if tokens[at].gap == Gap::Paragraph && last.of(Role::Heading) == 0
                || tokens[at].gap == Gap::Line && !goes_on
            {
                (marks, last) = (0, Roles::default());
            }
            if tokens[at].gap != Gap::Space {
                listed = match (roles.of(Role::Dash), last.of(Role::Heading)) {
                    (0, _) => 0,
                    (_, 0) if tokens[at].gap == Gap::Paragraph => 0,
                    (_, 0) => listed,
                    _ => marks,
                };
                marks |= listed;
            }
            if at + 1 == tokens.len() {
                return marks | last.of(Role::JustBefore);
            }
            // In “Smoking: no, alcohol: yes”, the answer is about what came before it.
            let is_answer =
                last.of(Role::Heading) != 0 && self.is_answer(roles, &tokens[at + length..]);
            let stops = roles.of(Role::Stop)
                | if last.of(Role::Before) == 0 { roles.of(Role::Heading) } else { 0 };
            last = if is_answer { Roles::default() } else { roles };
            (marks, at) = (marks & !stops | last.of(Role::Before), at + length);
        }
    }

    fn is_answer(&self, roles: Roles, rest: &[Token]) -> bool {
        let ends = |next: Roles| next.of(Role::Stop) == ALL_MARKS || next.of(Role::Comma) != 0;
        roles.of(Role::Answer) != 0
            && rest.first().is_none_or(|next| next.gap != Gap::Space || ends(self.first(rest).1))
    }

    fn marks_from_after(&self, tokens: &[Token]) -> u8 {
        let (mut at, mut marks, mut open) = (0, 0, ALL_MARKS);
        let (mut is_adjacent, mut is_after_comma) = (true, false);
        while tokens.get(at).is_some_and(|token| token.gap == Gap::Space) && open != 0 {
            let (length, roles) = self.first(&tokens[at..]);
            let answer = if self.is_answer(roles, &tokens[at + length..]) {
                roles.of(Role::Answer)
            } else {
                0
            };
            marks |= if is_adjacent { answer } else { 0 }
                | if at == 0 { roles.of(Role::JustAfter) } else { 0 };
            // Past a comma, only the last member of a list shares a trigger: “A, B and C were ruled out”.
            marks |= if is_after_comma { 0 } else { roles.of(Role::After) & open };
            is_after_comma =
                roles.of(Role::Comma) != 0 || is_after_comma && roles.of(Role::Link) == 0;
            is_adjacent &= roles.of(Role::Heading) | roles.of(Role::Dash) != 0;
            open &= !(roles.of(Role::Stop)
                | roles.of(Role::Before)
                | if is_adjacent { 0 } else { roles.of(Role::Heading) });
            at += length;
        }
        marks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Text is read from the left, so “was negative” alone would take the first word of “negative for”.
    #[test]
    fn no_trigger_that_looks_back_hides_one_that_looks_ahead() {
        let rules = Rule::english();
        let of = |role: Role| {
            let own = rules.iter().filter(|rule| rule.role == role as usize);
            Vec::from_iter(own.flat_map(|rule| rule.phrases.split('|')))
        };
        let ahead = of(Role::Before);
        for back in of(Role::After) {
            for (start, end) in back.match_indices(' ').map(|(at, _)| back.split_at(at + 1)) {
                for hidden in ahead.iter().filter(|own| own.starts_with(&format!("{end} "))) {
                    let whole = format!("{start}{hidden}");
                    assert!(ahead.contains(&whole.as_str()), "{whole}");
                }
            }
        }
    }
}

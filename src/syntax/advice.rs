//! How to mend text that does not parse: the habits that people bring from R, SQL and prose.

use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::nearest;

pub const DECLARATION_WORDS: [&str; 12] = [
    "study", "use", "param", "codes", "define", "cohort", "outcome", "analysis", "table", "text",
    "expect", "example",
];
const CONTINUING_WORDS: [&str; 19] = [
    "before",
    "after",
    "within",
    "during",
    "covering",
    "where",
    "and",
    "or",
    "not",
    "except",
    "then",
    "else",
    "days",
    "weeks",
    "months",
    "years",
    "hours",
    "overlapping",
    "contains",
];
const RESERVED_WORDS: [&str; 17] = [
    "and", "or", "not", "except", "if", "then", "else", "in", "where", "before", "after", "on",
    "within", "from", "to", "during", "covering",
];

/// The keyword that a word before a criterion stands for. By its letters `include` is nearest to
/// `exclude`, which is its opposite.
pub fn criterion_keyword(written: &str) -> Option<&'static str> {
    let words = ["require", "include", "inclusion", "keep", "exclude", "exclusion", "drop"];
    let word = nearest(written, words)?;
    let is_negative = written.starts_with(['e', 'E']) || word == "drop";
    match word {
        "require" => Some("require"),
        _ if is_negative => Some("exclude"),
        "keep" => Some("require"),
        // `nclude` could be either.
        _ => written.starts_with(['i', 'I']).then_some("require"),
    }
}

pub(super) struct SyntaxFailure<'a> {
    /// The declaration's first word.
    pub keyword: &'a str,
    /// From the start of the declaration to `found`.
    pub before: &'a str,
    pub found: &'a str,
    /// From the end of `found` to that of the declaration.
    pub after: &'a str,
    pub span: Span,
    pub wanted: Vec<&'a str>,
}

impl SyntaxFailure<'_> {
    fn wants(&self, phrase: &str) -> bool {
        self.wanted.contains(&phrase)
    }

    /// The word in place of what was found, with any spaces that it needs beside its neighbours.
    fn spaced(&self, word: &str) -> String {
        let touches_before = !self.before.ends_with(|c: char| c.is_whitespace() || c == '(');
        let touches_after = !self.after.starts_with(char::is_whitespace);
        let [before, after] =
            [touches_before, touches_after].map(|touches| if touches { " " } else { "" });
        format!("{before}{word}{after}")
    }
}

/// Whether the text starts with `"…":`.
fn starts_with_label(text: &str) -> bool {
    text.starts_with('"') && text[first_token(text).len()..].trim_start().starts_with(':')
}

pub(super) fn advise(error: Diagnostic, failure: &SyntaxFailure) -> Diagnostic {
    let SyntaxFailure { found, span, .. } = *failure;
    let before = failure.before.trim_end();
    let after = failure.after.trim_start();
    let gap = failure.before.len() - before.len();
    let with_previous = Span { start: span.start.saturating_sub(gap + 1), ..span };
    match found {
        "=" if before.ends_with('=') => error.edit("compare with a single `=`", span, ""),
        ">" if before.ends_with('<') => {
            error.edit("write “differs from” as `!=`", with_previous, "!=")
        }
        ">" | "<" if before.ends_with('=') => {
            let sign = format!("{found}=");
            error.edit(format!("write it as `{sign}`"), with_previous, sign)
        }
        "*" if before.ends_with('*') => error.edit("write a power with `^`", with_previous, "^"),
        "≥" => error.edit("write it as `>=`", span, ">="),
        "≤" => error.edit("write it as `<=`", span, "<="),
        "≠" => error.edit("write it as `!=`", span, "!="),
        "–" | "—" | "−" => error.edit("use a plain hyphen", span, "-"),
        "&" | "&&" => error.edit("write `and`", span, failure.spaced("and")),
        "|" | "||" => error.edit("write `or`", span, failure.spaced("or")),
        "!" if after.starts_with('=') => error.help("write “differs from” as `!=`"),
        "!" => error.edit("write `not`", span, failure.spaced("not")),
        ";" => {
            let space = if failure.after.starts_with(char::is_alphanumeric) { " " } else { "" };
            error.edit("no semicolon is needed", span, space)
        }
        "'" => error.help("text goes in double quotes"),
        "(" if before.ends_with(" in") => {
            error.help("the choices go in square brackets: `x in [1, 2]`")
        }
        "<" | "<=" | ">" | ">=" if !failure.wants("a value") || before.ends_with(" and") => {
            error.help("a comparison has two sides; write a range as `x >= 18 and x < 65`")
        }
        "," if after.starts_with(|c: char| c.is_ascii_digit()) => {
            error.help("write a number with a decimal point and no commas, as in `15617.5`")
        }
        _ => advise_on_words(error, failure),
    }
}

/// Where no sign is at fault.
fn advise_on_words(error: Diagnostic, failure: &SyntaxFailure) -> Diagnostic {
    let SyntaxFailure { found, span, .. } = *failure;
    let before = failure.before.trim_end();
    let after = failure.after.trim_start();
    let last_word = before.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    let is_word = found.starts_with(|c: char| c.is_alphabetic());
    let is_number = found.starts_with(|c: char| c.is_ascii_digit());
    let has_unit = ["hour", "day", "week", "month", "year"]
        .contains(&first_token(after).trim_end_matches('s'));
    match found {
        "if" if failure.wants("a value") => {
            error.help("an `if` inside a larger expression needs parentheses")
        }
        _ if failure.wants("a label in quotes") && ["require", "exclude"].contains(&last_word) => {
            error
                .help("a criterion has a label for the flow chart: `require \"Adults\": age >= 18`")
        }
        _ if failure.wants("a name") && RESERVED_WORDS.contains(&found) => {
            error.help(format!("`{found}` is part of the language, so choose another name"))
        }
        _ if is_number && has_unit => {
            let length = format!("{found} {}", first_token(after));
            error.help(format!(
                "say which days count: `within {length}`, `at least {length}` or `1 to {length}`"
            ))
        }
        _ if failure.wants("a setting") && is_word && after.starts_with('=') => {
            error.help(format!("a setting takes a colon: `{found}: …`"))
        }
        _ if failure.wants("`]`") && failure.wants("`..`") => {
            error.help("put commas between codes, and quote a code that has spaces")
        }
        "of" if failure.wants("`before`") => {
            error.help("say which side counts; for both, join two windows with `or`")
        }
        _ if failure.keyword == "cohort" && is_word && starts_with_label(after) => {
            not_a_criterion(error, found, span)
        }
        // After a comma, the word before the label has passed for a value.
        _ if failure.keyword == "cohort"
            && found.starts_with('"')
            && after.starts_with(':')
            && last_word.starts_with(char::is_alphabetic) =>
        {
            let end = span.start - (failure.before.len() - before.len());
            not_a_criterion(error, last_word, Span { start: end - last_word.len(), end, ..span })
        }
        _ if failure.keyword == "cohort"
            && failure.wants("a setting")
            && let Some(keyword) = criterion_keyword(found) =>
        {
            error.edit("a criterion has a label", span, format!("{keyword} \"Label\":"))
        }
        _ if is_word => match nearest(found, CONTINUING_WORDS).filter(|word| *word != found) {
            Some(word) => error.edit(format!("did you mean `{word}`?"), span, word),
            None if failure.wants("a setting") => {
                error.help("put commas between values, and a colon after the name of a setting")
            }
            None => error,
        },
        _ => error,
    }
}

fn not_a_criterion(error: Diagnostic, written: &str, span: Span) -> Diagnostic {
    match criterion_keyword(written) {
        Some(keyword) => error.edit(format!("did you mean `{keyword}`?"), span, keyword),
        None => {
            let error = error.edit("to keep only those who meet it", span, "require");
            error.edit("to leave them out", span, "exclude")
        }
    }
}

pub(super) fn not_a_declaration(found: &str, after: &str, span: Span) -> Diagnostic {
    let error = Diagnostic::error(format!("expected a declaration, found `{found}`")).at(span);
    let after = after.trim_start();
    if starts_with_label(after) {
        return error.help(
            "a criterion goes in a cohort: `cohort adults { require \"Adults\": age >= 18 }`",
        );
    } else if first_token(after).ends_with(".study\"") {
        return error.edit("did you mean `use`?", span, "use");
    }
    match nearest(found, CONTINUING_WORDS) {
        Some(word) if nearest(found, DECLARATION_WORDS).is_none() && word != found => {
            error.edit(format!("did you mean `{word}`?"), span, word)
        }
        _ => error.suggest(span, found, DECLARATION_WORDS),
    }
}

pub(super) fn first_token(text: &str) -> &str {
    let Some(first) = text.chars().next() else { return "" };
    let length = match first {
        '"' => text[1..].find('"').map(|end| end + 2),
        '&' | '|' => text.find(|c| c != first),
        '<' | '>' if text[1..].starts_with('=') => Some(2),
        _ if first.is_alphanumeric() => text.find(|c: char| !c.is_alphanumeric() && c != '_'),
        _ => Some(first.len_utf8()),
    };
    &text[..length.unwrap_or(text.len())]
}

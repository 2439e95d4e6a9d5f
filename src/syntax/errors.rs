//! Turns pest's list of failed rules into a message for an epidemiologist.

use pest::error::{Error, ErrorVariant, InputLocation};

use super::tokens::too_deep;
use super::{Fragment, Rule};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::{join, nearest};

pub const DECLARATION_WORDS: [&str; 11] = [
    "study", "use", "param", "codes", "define", "cohort", "outcome", "analysis", "text", "expect",
    "example",
];
const CONTINUING_WORDS: [&str; 18] = [
    "before", "after", "within", "during", "covering", "where", "and", "or", "not", "except",
    "then", "else", "days", "weeks", "months", "years", "require", "exclude",
];
const RESERVED_WORDS: [&str; 17] = [
    "and", "or", "not", "except", "if", "then", "else", "in", "where", "before", "after", "on",
    "within", "from", "to", "during", "covering",
];

pub(super) fn explain(fragment: Fragment, error: &Error<Rule>) -> Diagnostic {
    let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
    let at = fragment.span.start + offset;
    let rest = &fragment.text[at..fragment.span.end];
    let found = first_token(rest);
    let span = Span::new(fragment.span.source, at..at + found.len());
    let ErrorVariant::ParsingError { positives, .. } = &error.variant else {
        // The only other failure is pest's guard on its own stack.
        return too_deep(span);
    };

    let before = &fragment.text[fragment.span.start..at];
    let keyword = first_token(&fragment.text[fragment.span.range()]);
    let mut wanted: Vec<&str> = Vec::new();
    for phrase in positives.iter().filter_map(|rule| phrase(*rule, keyword)) {
        if !wanted.contains(&phrase) {
            wanted.push(phrase);
        }
    }
    if found.is_empty() {
        let end = fragment.span.start + without_trailing_comments(before).len();
        let message = match wanted.as_slice() {
            [] => "this stops before it is complete".to_owned(),
            _ => format!("expected {}, but nothing follows", join(&wanted, "or")),
        };
        return show_form(
            Diagnostic::error(message).at(Span::new(span.source, end..end)),
            keyword,
            &wanted,
        );
    }
    if wanted == ["a declaration"] {
        return not_a_declaration(found, span);
    }
    let error = match wanted.as_slice() {
        [] => Diagnostic::error(format!("`{found}` cannot follow here")),
        _ => Diagnostic::error(format!("expected {}, found `{found}`", join(&wanted, "or"))),
    };
    let failure = Failure { before: before.trim_end(), found, rest, span, wanted };
    show_form(advise(error.at(span), &failure), keyword, &failure.wanted)
}

/// Where there is no better advice, shows how the thing is written.
fn show_form(error: Diagnostic, keyword: &str, wanted: &[&str]) -> Diagnostic {
    let form = match keyword {
        _ if !error.mends.is_empty() => return error,
        _ if wanted.contains(&"`then`") || wanted.contains(&"`else`") => "if p then a else b",
        "study" => "study \"Title\" { data: \"data.toml\" }",
        "use" => "use \"other.study\"",
        "text" => "text \"Title\" \"\"\"…\"\"\"",
        "expect" => "expect adults.n = 120",
        _ => return error,
    };
    error.help(format!("the form is `{form}`"))
}

struct Failure<'a> {
    before: &'a str,
    found: &'a str,
    /// From `found` to the end of the declaration.
    rest: &'a str,
    span: Span,
    wanted: Vec<&'a str>,
}

/// Recognises the habits that people bring from R, SQL and prose.
fn advise(error: Diagnostic, failure: &Failure) -> Diagnostic {
    let Failure { before, found, rest, span, wanted } = failure;
    let (span, after) = (*span, rest[found.len()..].trim_start());
    let with_previous = Span { start: span.start.saturating_sub(1), ..span };
    let is_word = found.starts_with(|c: char| c.is_alphabetic());
    let wants = |phrase: &str| wanted.contains(&phrase);
    let is_unit =
        |word: &str| ["day", "week", "month", "year"].contains(&word.trim_end_matches('s'));
    let is_number = found.starts_with(|c: char| c.is_ascii_digit());
    match *found {
        "=" if before.ends_with('=') => error.edit("compare with a single `=`", span, ""),
        ">" if before.ends_with('<') => {
            error.edit("write “differs from” as `!=`", with_previous, "!=")
        }
        ">" | "<" if before.ends_with('=') => {
            let sign = format!("{found}=");
            error.edit(format!("write it as `{sign}`"), with_previous, sign)
        }
        "≥" => error.edit("write it as `>=`", span, ">="),
        "≤" => error.edit("write it as `<=`", span, "<="),
        "≠" => error.edit("write it as `!=`", span, "!="),
        "–" | "—" | "−" => error.edit("use a plain hyphen", span, "-"),
        "&" | "&&" => error.edit("write `and`", span, "and"),
        "|" | "||" => error.edit("write `or`", span, "or"),
        "!" => error.edit("write `not`", span, "not "),
        ";" => error.edit("no semicolon is needed", span, ""),
        "'" => error.help("text goes in double quotes"),
        "(" if before.ends_with(" in") => {
            error.help("the choices go in square brackets: `x in [1, 2]`")
        }
        "<" | "<=" | ">" | ">=" if !wants("a value") || before.ends_with(" and") => {
            error.help("a comparison has two sides; write a range as `x >= 18 and x < 65`")
        }
        "," if after.starts_with(|c: char| c.is_ascii_digit()) => {
            error.help("write a number with a decimal point and no commas, as in `15617.5`")
        }
        "if" if wants("a value") => {
            error.help("an `if` inside a larger expression needs parentheses")
        }
        _ if wants("a label in quotes")
            && (before.ends_with("require") || before.ends_with("exclude")) =>
        {
            error
                .help("a criterion has a label for the flow chart: `require \"Adults\": age >= 18`")
        }
        _ if wants("a name") && RESERVED_WORDS.contains(found) => {
            error.help(format!("`{found}` is part of the language, so choose another name"))
        }
        _ if is_number && is_unit(first_token(after)) => {
            let length = format!("{found} {}", first_token(after));
            error.help(format!(
                "say which days count: `within {length}`, `at least {length}` or `1 to {length}`"
            ))
        }
        _ if wants("a setting") && is_word && after.starts_with('=') => {
            error.help(format!("a setting takes a colon: `{found}: …`"))
        }
        _ if wants("`]`") && wants("`..`") => {
            error.help("put commas between codes, and quote a code that has spaces")
        }
        "of" if wants("`before`") => {
            error.help("say which side counts; for both, join two windows with `or`")
        }
        _ if is_word => match nearest(found, CONTINUING_WORDS).filter(|word| word != found) {
            Some(word) => error.edit(format!("did you mean `{word}`?"), span, word),
            None if wants("a setting") => {
                error.help("put commas between values, and a colon after the name of a setting")
            }
            None => error,
        },
        _ => error,
    }
}

fn not_a_declaration(found: &str, span: Span) -> Diagnostic {
    let error = Diagnostic::error(format!("expected a declaration, found `{found}`")).at(span);
    match nearest(found, CONTINUING_WORDS) {
        Some(word) if nearest(found, DECLARATION_WORDS).is_none() && word != found => {
            error.edit(format!("did you mean `{word}`?"), span, word)
        }
        _ => error.suggest(span, found, DECLARATION_WORDS),
    }
}

/// What a failed rule was looking for. Operators that could merely have continued an
/// expression are left out: there are many, and they are seldom what was meant.
fn phrase(rule: Rule, keyword: &str) -> Option<&'static str> {
    use Rule::*;
    Some(match rule {
        study | use_file | param | codes | define | cohort | outcome | analysis | text | expect
        | example | kw_example | kw_study | kw_use | kw_param | kw_codes | kw_define
        | kw_cohort | kw_outcome | kw_analysis | kw_text | kw_expect => "a declaration",
        conditional | logic | negation | narrowed | comparison | sum | product | signed
        | quantity | access | named | value_name | where_test | argument | kw_if => "a value",
        name | word => "a name",
        string if keyword == "use" => "a path in quotes",
        string if ["study", "text", "expect", "example"].contains(&keyword) => "text in quotes",
        string => "a label in quotes",
        comparator if keyword == "expect" => "a comparison",
        dot if keyword == "expect" => "`.`",
        long_string => "text between `\"\"\"`",
        address => "a result such as `adults.n`",
        signed_number => "a number",
        code | code_range => "a code",
        setting | setting_name => "a setting",
        person | checks | checked_cohort | record | key_person | key_check | key_cohort => {
            "`person:`, `check:` or an event such as `2012-01-05 icd10[I21]`"
        }
        fact | period | kw_observed => "a fact such as `birth = 1950-03-01`",
        date if keyword == "example" => "a date",
        open_square if keyword == "example" => "`[`",
        equals => "`=`",
        colon => "`:`",
        dots => "`..`",
        open_curly => "`{`",
        close_curly => "`}`",
        close_round => "`)`",
        close_square => "`]`",
        kw_then => "`then`",
        kw_else => "`else`",
        kw_to => "`to`",
        kw_least => "`least`",
        kw_before => "`before`",
        kw_after => "`after`",
        _ => return None,
    })
}

fn first_token(text: &str) -> &str {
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

fn without_trailing_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_end();
        let line = text.rfind('\n').map_or(0, |end| end + 1);
        match text[line..].find('#').filter(|at| !text[line..line + at].contains('"')) {
            Some(at) => text = &text[..line + at],
            None => return text,
        }
    }
}

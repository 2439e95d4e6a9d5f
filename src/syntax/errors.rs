//! Turns pest's list of failed rules into a message for an epidemiologist.

use pest::Parser as _;
use pest::error::{Error, ErrorVariant, InputLocation};

use super::advice::{SyntaxFailure, advise, first_token, not_a_declaration};
use super::fragment::{Children, Fragment, Grammar, Rule, too_deep};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::join;

impl<'a> Fragment<'a> {
    pub fn parse(self, rule: Rule) -> Result<Children<'a>, Diagnostic> {
        let pairs = Grammar::parse(rule, &self.text[self.span.range()]);
        pairs.map(Children::new).map_err(|error| explain(self, rule, &error))
    }
}

fn explain(fragment: Fragment, rule: Rule, error: &Error<Rule>) -> Diagnostic {
    let at = fragment.span.start + offset_of(error);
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
    let wants_a_code = positives.contains(&Rule::code);
    for phrase in positives.iter().filter_map(|rule| phrase(*rule, keyword, wants_a_code)) {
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
        let error = Diagnostic::error(message).at(Span::new(span.source, end..end));
        return show_form(error, keyword, &wanted);
    }
    let after = &rest[found.len()..];
    if wanted == ["a declaration"] {
        return not_a_declaration(found, after, span);
    }
    let error = match wanted.as_slice() {
        [] => Diagnostic::error(format!("`{found}` cannot follow here")),
        _ => Diagnostic::error(format!("expected {}, found `{found}`", join(&wanted, "or"))),
    };
    let failure = SyntaxFailure { keyword, before, found, after, span, wanted };
    let error = advise(error.at(span), &failure)
        .with_edits_that(|span, text| helps(fragment, rule, span, text));
    show_form(error, keyword, &failure.wanted)
}

/// Where there is no better advice, shows how the thing is written.
fn show_form(error: Diagnostic, keyword: &str, wanted: &[&str]) -> Diagnostic {
    let form = match keyword {
        _ if !error.fixes.is_empty() => return error,
        _ if wanted.contains(&"`then`") || wanted.contains(&"`else`") => "if p then a else b",
        "study" => "study \"Title\" { data: \"data.toml\" }",
        "use" => "use \"other.study\"",
        "text" => "text \"Title\" \"\"\"…\"\"\"",
        "table" => "table main \"Title\" { columns: crude_model, matched_model }",
        "expect" => "expect adults.n = 120",
        _ => return error,
    };
    error.help(format!("the form is `{form}`"))
}

/// Whether the parser gets past the token after an edit. An edit that only moves the fault, as
/// `or` for `of` does, would mislead.
fn helps(fragment: Fragment, rule: Rule, span: Span, replacement: &str) -> bool {
    let after = &fragment.text[span.end..fragment.span.end];
    let edited = [&fragment.text[fragment.span.start..span.start], replacement, after].concat();
    let next = edited.len() - after.trim_start().len();
    // In `p && !q` the next token is a fault of its own.
    let reached = next + usize::from(!edited[next..].starts_with('!'));
    Grammar::parse(rule, &edited).err().is_none_or(|error| offset_of(&error) >= reached)
}

fn offset_of(error: &Error<Rule>) -> usize {
    let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
    offset
}

/// What a failed rule was looking for. Operators that could merely have continued an
/// expression are left out: there are many, and they are seldom what was meant.
fn phrase(rule: Rule, keyword: &str, wants_a_code: bool) -> Option<&'static str> {
    use Rule::*;
    Some(match rule {
        study | use_file | param | codes | define | cohort | outcome | analysis | text | expect
        | table | kw_table | example | kw_example | kw_study | kw_use | kw_param | kw_codes
        | kw_define | kw_cohort | kw_outcome | kw_analysis | kw_text | kw_expect => "a declaration",
        conditional | logic | negation | narrowed | comparison | sum | product | signed
        | quantity | access | named | value_name | where_test | argument | kw_if => "a value",
        quoted_sum | quoted_product | quoted_value => "a result such as `adults.n`",
        name | word => "a name",
        string if keyword == "use" => "a path in quotes",
        string if ["study", "text", "expect", "example"].contains(&keyword) => "text in quotes",
        string if wants_a_code => "a code",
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

//! The entries of a code list: codes and ranges, and the usual slips in writing them.

use crate::base::code::{self, CodePattern, Order, read};
use crate::base::text::{composed, in_quotes};
use crate::compile::graph::PlanBuilder;
use crate::compile::prelude::*;

fn without_wildcard(code: &str) -> &str {
    let stem = code.trim_end_matches(['*', '%']).trim_end_matches(".x").trim_end_matches(".-");
    if stem == code { code } else { stem.trim_end_matches('.') }
}

fn is_well_formed(system: &str, code: &str) -> bool {
    let normal = code::normal_form(system, code, true);
    !normal.is_empty() && code::malformation(system, &normal, false).is_none()
}

fn runs_forwards(system: &str, first: &str, last: &str) -> bool {
    let [first, last] = [first, last].map(|end| code::normal_form(system, end, true));
    Order::of(system).is_up_to(&first, &last)
}

fn is_sound_range(system: &str, first: &str, last: &str) -> bool {
    is_well_formed(system, first)
        && is_well_formed(system, last)
        && runs_forwards(system, first, last)
}

/// The end of a range that gives only its last digits: `I25` for `I20..25`.
fn completed(system: &str, first: &str, last: &str) -> Option<String> {
    let is_digits = last.starts_with(|c: char| c.is_ascii_digit())
        && last.chars().all(|c| c.is_ascii_digit() || c == '.');
    let stands_alone = is_well_formed(system, last) && runs_forwards(system, first, last);
    if !is_digits || stands_alone {
        return None;
    }
    let letters = first.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let start = first.get(..first.len().saturating_sub(last.len()))?;
    let ends = [letters, start].map(|start| format!("{start}{last}"));
    // A lone digit is the last of the code, as in `I20..5`.
    let mut ends = ends.into_iter().skip(usize::from(last.len() == 1));
    ends.find(|end| is_sound_range(system, first, end))
}

pub fn code_pattern(
    builder: &mut PlanBuilder,
    system: &str,
    entry: &CodeEntry,
) -> Option<CodePattern> {
    let start = &entry.first;
    let Some(end) = &entry.last else {
        return checked_code(builder, system, start).map(CodePattern::Code);
    };
    let span = start.span.to(end.span);
    let written = format!("{}..{}", start.text, end.text);
    let hierarchical = builder.schema.is_hierarchical(system);
    let is_read = read::is_system(system);
    if hierarchical && is_read && read::has_term(&written) {
        let error = error!(span, "{written} could be a range, or one Read code");
        let error = error.edit("for one code, put it in quotes", span, in_quotes(&written));
        return builder
            .fail(error.help("for a range, put each end in quotes, with all its five characters"));
    }
    if !hierarchical {
        let error = error!(span, "the codes of `{system}` have no order, so they form no range");
        if is_read {
            let advice = "list them, or put a code with dots inside it in quotes";
            return builder.fail(error.edit(advice, span, in_quotes(&written)));
        }
        return builder.fail(error.help(format!(
            "list them, or set `hierarchical = true` under `[systems.{system}]` in the data file"
        )));
    }
    if let Some(last) = completed(system, &start.text, &end.text) {
        let error = Diagnostic::error(format!("the range {written} ends in part of a code"));
        let range = format!("{}..{last}", start.text);
        let error = respelt(builder, error, "write both ends in full", span, &written, &range);
        return builder.fail(error);
    }
    let first = checked_code(builder, system, start);
    let last = checked_code(builder, system, end);
    let [first, last] = [first?, last?].map(|end| match is_read {
        true => read::without_term(&end, true).to_owned(),
        false => end,
    });
    if !runs_forwards(system, &first, &last) {
        let error = Diagnostic::error(format!("the range {first}..{last} runs backwards"));
        let turned = format!("{}..{}", end.text, start.text);
        return builder.fail(match is_sound_range(system, &last, &first) {
            true => respelt(builder, error, "turn it round", span, &written, &turned),
            false => error.at(span).help("write both ends in full, the lower first"),
        });
    }
    Some(CodePattern::Range(first, last))
}

/// A text to look for in codes, spelt as they are. Spaces at its ends count.
pub fn searched_text(builder: &mut PlanBuilder, system: &str, word: &Word) -> Option<String> {
    let text = composed(word.text.as_str().into());
    let spelt = match builder.schema.is_hierarchical(system) {
        _ if read::is_system(system) => text.into_owned(),
        true => code::normal_form(system, &text, true),
        false => text.to_uppercase(),
    };
    if spelt.is_empty() {
        let error = error!(word.span, "every code contains this");
        return builder.fail(error.help(format!("for all codes, write `{system}` alone")));
    }
    Some(spelt)
}

/// Offers `mended` for the entry at `span`. That of a code in a file is the file's path, and
/// takes no edit.
fn respelt(
    builder: &PlanBuilder,
    error: Diagnostic,
    advice: &str,
    span: Span,
    written: &str,
    mended: &str,
) -> Diagnostic {
    let [there, written] = [builder.context.sources.text(span), written]
        .map(|text| text.replace(|c: char| c == '"' || c.is_whitespace(), ""));
    match there == written {
        true => error.at(span).edit(advice, span, mended),
        false => error.at(span).help(format!("{advice}: `{mended}`")),
    }
}

fn checked_code(builder: &mut PlanBuilder, system: &str, word: &Word) -> Option<String> {
    let Word { text, span } = word;
    let hierarchical = builder.schema.is_hierarchical(system);
    let normal = code::normal_form(system, &composed(text.into()), hierarchical);
    if builder.schema.is_of_notes(system) {
        return match normal.contains(char::is_alphanumeric) {
            true => Some(Vec::from_iter(normal.split_whitespace()).join(" ")),
            false => builder.fail(error!(*span, "this phrase has no word").help("remove it")),
        };
    }
    if normal.is_empty() {
        let error = error!(*span, "this code is empty");
        return builder
            .fail(error.help(format!("remove it; for all codes, write `{system}` alone")));
    }
    if let Some(error) = slip(builder, system, word) {
        return builder.fail(error);
    }
    if let Some(rule) = code::malformation(system, &normal, false) {
        let warning =
            Diagnostic::warning(format!("`{text}` is malformed for `{system}`")).note(rule);
        // In `38.9` it is the part before the point that has lost a zero.
        let digits = text.split('.').next().unwrap_or_default().len();
        let padded = "0".repeat(3_usize.saturating_sub(digits)) + text;
        builder.report(match is_well_formed(system, &padded) {
            true => respelt(builder, warning, "restore the leading zeros", *span, text, &padded),
            false => warning.at(*span),
        });
    }
    Some(normal)
}

/// A wildcard, or a range that is written with a dash or has no end.
fn slip(builder: &PlanBuilder, system: &str, Word { text, span }: &Word) -> Option<Diagnostic> {
    let hierarchical = builder.schema.is_hierarchical(system);
    let stem = if hierarchical { without_wildcard(text) } else { text };

    let both_ends = "a range has two dots between two whole codes, the lower first";
    if let Some((first, last)) =
        stem.split_once(['-', '–']).filter(|_| code::is_hierarchical_by_name(system))
    {
        let [first, last] = [first, last].map(|end| without_wildcard(end.trim()));
        let last = completed(system, first, last).unwrap_or(last.to_owned());
        let range = format!("{first}..{last}");
        // It cannot be one end of another range.
        let source = &builder.context.sources.get(span.source).text;
        let is_alone =
            !source[..span.start].ends_with("..") && !source[span.end..].starts_with("..");
        let error = Diagnostic::error(format!("`{text}` is not a code of `{system}`"));
        let is_range = is_sound_range(system, first, &last) && !last.contains(['-', '–']);
        return Some(match is_alone && is_range {
            true => respelt(builder, error, "write a range with two dots", *span, text, &range),
            false => error.at(*span).help(both_ends),
        });
    }
    let is_quoted = builder.context.sources.text(*span).starts_with('"');
    if hierarchical && text.ends_with("..") && !is_quoted && !read::is_system(system) {
        let error = Diagnostic::error("this range has no end").note(both_ends);
        let stem = text.trim_end_matches('.');
        return Some(respelt(builder, error, "one code covers all below it", *span, text, stem));
    }
    let error = Diagnostic::error(format!("`{text}` has a wildcard, which codes do not need"));
    match stem {
        _ if stem == text => None,
        "" => Some(error.at(*span).help(format!("for all codes, write `{system}` alone"))),
        _ => {
            let stem = code::as_written(stem);
            Some(respelt(builder, error, "a code covers all below it", *span, text, &stem))
        }
    }
}

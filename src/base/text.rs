//! Small pieces of English that messages and reports share.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// The word of `known` that `written` is most likely a misspelling of: one edit or swap in three
/// letters at most, by the optimal string alignment distance.
pub fn nearest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let written = written.to_lowercase();
    let length = written.chars().count();
    let allowed = (length / 3).max(usize::from(length > 1));
    known
        .into_iter()
        .filter(|word| word.chars().count().abs_diff(length) <= allowed)
        .map(|word| (strsim::osa_distance(&written, &word.to_lowercase()), word))
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, word)| word)
}

/// Text as a study writes it.
pub fn in_quotes(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// Whether two texts are equal but for letter case.
pub fn same_letters(one: &str, other: &str) -> bool {
    if one.is_ascii() && other.is_ascii() {
        return one.eq_ignore_ascii_case(other);
    }
    one.to_uppercase().nfc().eq(other.to_uppercase().nfc())
}

/// Whether one text occurs in another, but for letter case.
pub fn contains_letters(text: &str, part: &str) -> bool {
    let [text, part] = [text, part].map(|text| composed(text.to_uppercase().into()));
    text.contains(&*part)
}

/// Whether it is one or more of `0` to `9`.
#[inline]
pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `a`, `a and b`, `a, b and c`.
pub fn join<S: AsRef<str>>(items: impl IntoIterator<Item = S>, conjunction: &str) -> String {
    let items: Vec<S> = items.into_iter().collect();
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        None => String::new(),
        Some((only, [])) => (*only).to_owned(),
        Some((last, rest)) => format!("{} {conjunction} {last}", rest.join(", ")),
    }
}

/// `17,549`.
pub fn thousands(number: u64) -> String {
    let digits = number.to_string();
    let mut grouped = String::new();
    for (position, digit) in digits.chars().enumerate() {
        if position > 0 && (digits.len() - position).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// `1 day`, `1,825 days`.
pub fn plural(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", thousands(count), if count == 1 { "" } else { "s" })
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().map(|first| first.to_uppercase().chain(letters).collect()).unwrap_or_default()
}

/// A name as words: `low_hdl` reads "low HDL".
pub fn words_of(name: &str) -> String {
    const ABBREVIATIONS: [&str; 22] = [
        "ace", "af", "aki", "bmi", "cad", "ckd", "copd", "crp", "cvd", "dm", "gi", "hdl", "hf",
        "hiv", "htn", "ibd", "icu", "ihd", "ldl", "mi", "nafld", "ra",
    ];
    let words = name.split('_').map(|word| match ABBREVIATIONS.contains(&word) {
        true => word.to_uppercase(),
        false => word.into(),
    });
    Vec::from_iter(words).join(" ")
}

/// The label of a name that was given none.
pub fn label_of(name: &str) -> String {
    capitalised(&words_of(name))
}

pub fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Text that a spreadsheet will not take for a formula.
pub fn inert(text: &str) -> String {
    if text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}")
    } else {
        text.to_owned()
    }
}

pub const NON_BREAKING_SPACES: [char; 3] = ['\u{A0}', '\u{2007}', '\u{202F}'];

/// With plain spaces, and `o` and a mark above it as the one letter `ö`, as a study will spell it.
pub fn composed(text: Cow<str>) -> Cow<str> {
    if text.is_ascii() {
        return text;
    }
    let text = match text.contains(NON_BREAKING_SPACES) {
        true => text.replace(NON_BREAKING_SPACES, " ").into(),
        false => text,
    };
    if is_nfc(&text) { text } else { text.nfc().collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_swapped_pair_is_near_and_another_word_is_not() {
        assert_eq!(nearest("diabtees", ["stroke", "diabetes"]), Some("diabetes"));
        assert_eq!(nearest("cancer", ["stroke", "diabetes"]), None);
    }

    #[test]
    fn digits_group_from_the_right() {
        assert_eq!([0, 999, 1000, 9_446_322].map(thousands), ["0", "999", "1,000", "9,446,322"]);
    }
}

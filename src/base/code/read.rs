//! Read codes, version 2 and CTV3.
//!
//! A code has five characters, padded with dots, and its case matters. Version 2 may add two for
//! one of the code's terms: `G30..14` is "heart attack", a term of `G30..`.

/// The length of a code without a term.
pub const LENGTH: usize = 5;
const NAMES: [&str; 8] =
    ["read2", "read3", "readv2", "readv3", "readcode", "readversion", "ctv2", "ctv3"];

/// Whether a system of this name holds Read codes, as `read_v2` does and `readings` does not.
pub fn is_system(system: &str) -> bool {
    if !system.contains("read") && !system.contains("ctv") {
        return false;
    }
    let name = system.replace(['_', '.'], "");
    name == "read" || name == "ctv" || NAMES.iter().any(|known| name.contains(known))
}

/// With the dots that a spreadsheet drops or makes an ellipsis of. In a hierarchical system a code
/// ends in no dot, so that it is the start of those below it.
pub(super) fn normal_form(code: &str, hierarchical: bool) -> String {
    let code = code.trim().replace('…', "...");
    let whole = super::forms::without_zero_fraction(&code);
    let (stem, term) = match split_short_code(&code) {
        Some(parts) => parts,
        None if whole.len() <= LENGTH => (whole, ""),
        None => (code.as_str(), ""),
    };
    if stem.is_empty() || hierarchical && term.is_empty() {
        return stem.trim_end_matches('.').to_owned();
    }
    format!("{stem:.<LENGTH$}{term}")
}

/// The code and the term of `G30.14`, which has lost a dot between them.
fn split_short_code(code: &str) -> Option<(&str, &str)> {
    let (stem, rest) = code.split_once('.').filter(|_| code.len() < LENGTH + 2)?;
    let term = rest.trim_start_matches('.');
    let is_stem = !stem.is_empty() && stem.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let is_term = term.len() == 2 && term.bytes().all(|byte| byte.is_ascii_digit());
    (is_stem && is_term).then_some((stem, term))
}

pub fn has_term(code: &str) -> bool {
    matches!(code.as_bytes(), [_, _, _, _, _, b'0'..=b'9', last] if last.is_ascii_alphanumeric())
        && code.is_ascii()
}

/// In normal form, as the code must be.
pub fn without_term(code: &str, hierarchical: bool) -> &str {
    let bare = if has_term(code) { &code[..LENGTH] } else { code };
    if hierarchical { bare.trim_end_matches('.') } else { bare }
}

/// A code without a term is the same as each of its terms, but two terms differ.
pub fn is_same(one: &str, other: &str) -> bool {
    match has_term(one) && has_term(other) {
        true => one == other,
        false => without_term(one, true) == without_term(other, true),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_system_is_known_however_it_is_spelt() {
        let names = ["read", "read_v2", "readv3", "ctv_3", "readcode", "read_codes", "gp_ctv3"];
        assert_eq!(names.map(is_system), [true; 7]);
        assert_eq!(["readmission", "bp_reading", "ctvenogram"].map(is_system), [false; 3]);
    }

    #[test]
    fn lost_dots_are_restored() {
        for (written, flat, hierarchical) in [
            ("5135", "5135.", "5135"),
            ("5135.0", "5135.", "5135"),
            ("13711.0", "13711", "13711"),
            ("g3…", "g3...", "g3"),
            ("G30.14", "G30..14", "G30..14"),
            ("G30..00", "G30..00", "G30..00"),
            (".6521", ".6521", ".6521"),
            ("EMISNQDI88", "EMISNQDI88", "EMISNQDI88"),
            ("", "", ""),
        ] {
            assert_eq!(normal_form(written, false), flat);
            assert_eq!(normal_form(written, true), hierarchical);
        }
    }
}

//! How well-formed codes look.

use crate::base::text::is_digits;

/// pandas writes `100` as `100.0` in a column that has an empty cell, and databases add more zeros.
pub fn without_zero_fraction(code: &str) -> &str {
    match code.split_once('.') {
        Some((whole, zeros))
            if is_digits(whole.strip_prefix('-').unwrap_or(whole))
                && !zeros.is_empty()
                && zeros.bytes().all(|byte| byte == b'0') =>
        {
            whole
        }
        _ => code,
    }
}

/// Whether a code is letters and digits that follow a shape as far as both go. In the shape, `A` is a
/// capital, `9` a digit and `X` either.
fn starts_like(code: &str, shape: &str) -> bool {
    code.chars().all(|c| c.is_ascii_alphanumeric())
        && shape.chars().zip(code.chars()).all(|(kind, c)| match kind {
            'A' => c.is_ascii_uppercase(),
            '9' => c.is_ascii_digit(),
            _ => true,
        })
}

/// How codes of a standard system are built, if this one (in normal form) is not built so.
///
/// With `whole` false the code may be just the start of one, as `I2` is in a study.
pub fn malformation(system: &str, code: &str, whole: bool) -> Option<&'static str> {
    let (well_formed, rule) = match system {
        "icd9" | "icd9cm" => (
            code.len() >= 3
                && (starts_like(code, "999")
                    || code.starts_with(['E', 'V']) && starts_like(code, "A99")),
            "ICD-9 codes start with three digits, or with E or V and two digits",
        ),
        "icd10" | "icd10cm" => (
            match whole {
                true => starts_like(code, "AX") && code.len() >= 3,
                // `QA0` is the one category with a letter in second place.
                false => {
                    starts_like(code, "A9") || code.starts_with("QA") && starts_like(code, "AA9")
                }
            },
            "ICD-10 codes start with a letter and two digits",
        ),
        "atc" => (
            starts_like(code, "A99AA99") && code.len() <= 7,
            "ATC codes are a letter, two digits, two letters and two digits, or the start of that",
        ),
        _ => return None,
    };
    (!well_formed).then_some(rule)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_icd9_code_that_lost_its_zero_is_malformed() {
        assert!(malformation("icd9", "38", true).is_some());
        let faults = ["038", "V707", "E8490"].map(|code| malformation("icd9", code, true));
        assert_eq!(faults, [None; 3]);
    }
}

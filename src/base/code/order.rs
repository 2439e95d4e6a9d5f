//! The order of codes in a range: that of the alphabet, except where ICD-10-CM leaves it.

use std::cmp::Ordering;

/// From the ICD-10-CM tabular list of April 2026: stems, the letters that may follow them, and the
/// digit that those letters are listed before. So `C4A` lies between `C43` and `C44`. Any other
/// letter comes after `9`, as in `I1A` and `O9A`.
const LETTERS_AMONG_DIGITS: [(&[&str], &str, u8); 19] = [
    (&["M1"], "A", b'0'),
    (&["H93", "O09"], "A", b'2'),
    (&["O35"], "ABCDEFGH", b'2'),
    (&["C4", "Z91"], "A", b'4'),
    (&["D46", "G40"], "ABC", b'4'),
    (&["J4", "L98", "T80"], "A", b'5'),
    (&["C7"], "AB", b'6'),
    (&["D3", "Z3"], "A", b'7'),
    (&["F68", "M79", "P041", "T79"], "A", b'8'),
    (&["I82"], "ABC", b'8'),
    (&["G43", "N80"], "ABCD", b'8'),
    (&["W44"], "ABCDEFGH", b'8'),
    (&["Y93"], "ABCDEFGHIJKL", b'8'),
    (&["Y936"], "A", b'9'),
    (&HEAD_INJURIES, "A", b'9'),
    (&["M350", "N803"], "ABC", b'9'),
    (&["T50"], "ABZ", b'9'),
    (&["C84", "C91", "C92", "C96"], "AZ", b'9'),
    (&["C93", "D46", "D47"], "Z", b'9'),
];
const HEAD_INJURIES: [&str; 21] = [
    "S060X", "S061X", "S062X", "S0630", "S0631", "S0632", "S0633", "S0634", "S0635", "S0636",
    "S0637", "S0638", "S064X", "S065X", "S066X", "S068", "S0681", "S0682", "S0689", "S068A",
    "S069X",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub enum Order {
    #[default]
    Alphabetical,
    Icd10,
}

impl Order {
    pub fn of(system: &str) -> Order {
        let system = system.replace('_', "");
        match system == "icd" || system.starts_with("icd10") && !system.contains("pcs") {
            true => Order::Icd10,
            false => Order::Alphabetical,
        }
    }

    /// Of codes in normal form. A code comes before those below it.
    pub fn compare(self, one: &str, other: &str) -> Ordering {
        let mut pairs = one.bytes().zip(other.bytes()).enumerate();
        match pairs.find(|(_, (left, right))| left != right) {
            Some((at, (left, right))) if self == Order::Icd10 => {
                let stem = &one.as_bytes()[..at];
                place(stem, left).cmp(&place(stem, right))
            }
            _ => one.cmp(other),
        }
    }

    /// Whether a code is `last`, lies below it, or comes before it.
    pub fn is_up_to(self, code: &str, last: &str) -> bool {
        code.starts_with(last) || self.compare(code, last).is_le()
    }

    /// The stems of the codes that lie on this side of `end`, and alphabetically on the other.
    pub fn exceptions(self, end: &str, side: Ordering) -> Vec<String> {
        let siblings = end.char_indices().flat_map(|(at, _)| {
            ('0'..='9').chain('A'..='Z').map(move |next| format!("{}{next}", &end[..at]))
        });
        let on_side = siblings.filter(|stem| self.compare(stem, end) == side);
        on_side.filter(|stem| stem.as_str().cmp(end) != side).collect()
    }
}

/// A key that sorts the characters which may follow a stem.
fn place(stem: &[u8], next: u8) -> (u8, u8) {
    let listed = LETTERS_AMONG_DIGITS.iter().find(|(stems, letters, _)| {
        letters.as_bytes().contains(&next) && stems.iter().any(|known| known.as_bytes() == stem)
    });
    listed.map_or((next, u8::MAX), |(_, _, digit)| (*digit, next))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_come_as_in_the_tabular_list() {
        let listed = "C43 C439 C4A C4A9 C44 C75 C7A C7B C76 C847 C84A C84Z C849 D36 D3A D37 D462 \
            D46A D46C D464 D46Z D469 G439 G43E I16 I1A I20 I52 I5A I60 J44 J4A J45 M08 M1A M10 O99 \
            O9A P00 Q99 QA0 R00 S060X1A S060XAA S060X9A Z36 Z3A Z37";
        let listed = Vec::from_iter(listed.split(' '));
        for (at, one) in listed.iter().enumerate() {
            for (other_at, other) in listed.iter().enumerate() {
                assert_eq!(Order::Icd10.compare(one, other), at.cmp(&other_at), "{one} {other}");
            }
        }
    }

    #[test]
    fn exceptions_are_the_stems_that_the_alphabet_puts_on_the_other_side() {
        assert_eq!(Order::Icd10.exceptions("C76", Ordering::Less), ["C7A", "C7B"]);
        assert_eq!(Order::Icd10.exceptions("Z3A2", Ordering::Greater), ["Z37", "Z38", "Z39"]);
        assert!(Order::Icd10.exceptions("I25", Ordering::Less).is_empty());
        assert!(Order::of("icd10_pcs").exceptions("C76", Ordering::Less).is_empty());
    }
}

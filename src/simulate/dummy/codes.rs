//! Whole codes that a pattern covers.

use crate::base::code::{CodePattern, SystemPatterns};

const MOST_STEMS: usize = 1000;
const CODES_A_PATTERN: usize = 3;

/// A few that pass `is_member`, which `except` may deny to the pattern's first.
pub(super) fn under(
    pattern: &CodePattern,
    list: &SystemPatterns,
    is_member: impl Fn(&String) -> bool,
) -> Vec<String> {
    let (CodePattern::Code(first) | CodePattern::Range(first, _)) = pattern;
    let usual = Vec::from_iter(whole_codes(list, first).into_iter().filter(&is_member));
    if !usual.is_empty() {
        return usual;
    }
    let mut stems = vec![first.clone()];
    if let CodePattern::Range(_, last) = pattern {
        let between = std::iter::successors(successor(first), |stem| successor(stem));
        stems.extend(between.take_while(|stem| stem < last).take(MOST_STEMS));
        stems.push(last.clone());
    }
    let below = stems.iter().flat_map(|stem| children(list, stem));
    let further_below = below.clone().flat_map(|stem| children(list, &stem));
    let candidates = stems.iter().cloned().chain(below).chain(further_below);
    let codes =
        candidates.take(10 * MOST_STEMS).map(|stem| whole_codes(list, &stem).swap_remove(0));
    codes.filter(is_member).take(CODES_A_PATTERN).collect()
}

fn model(system: &str, digit: &str) -> String {
    if system == "atc" { format!("A01AA0{digit}") } else { format!("A00{digit}") }
}

/// A few whole codes that start with a stem.
fn whole_codes(list: &SystemPatterns, stem: &str) -> Vec<String> {
    if !list.hierarchical {
        return vec![stem.to_owned()];
    }
    let models = ["0", "1", "9"].map(|digit| model(&list.system, digit));
    models.map(|model| format!("{stem}{}", model.get(stem.len()..).unwrap_or_default())).into()
}

fn children(list: &SystemPatterns, stem: &str) -> Vec<String> {
    let signs = match model(&list.system, "0").as_bytes().get(stem.len()) {
        _ if !list.hierarchical => return Vec::new(),
        Some(b'A') => 'A'..='Z',
        None if list.system == "atc" => return Vec::new(),
        _ => '0'..='9',
    };
    signs.map(|sign| format!("{stem}{sign}")).collect()
}

/// The next code of the same form: `E20` follows `E19`, and `F00` follows `E99`.
fn successor(code: &str) -> Option<String> {
    let mut signs = Vec::from_iter(code.chars());
    for at in (0..signs.len()).rev() {
        match signs[at] {
            '9' => signs[at] = '0',
            'Z' => signs[at] = 'A',
            sign @ ('0'..='8' | 'A'..='Y') => {
                signs[at] = char::from(sign as u8 + 1);
                return Some(String::from_iter(signs));
            }
            _ => {}
        }
    }
    None
}

//! Whole codes that a pattern covers.

use crate::base::code::{Listed, Pattern};

const MOST_STEMS: usize = 1000;
const CODES_A_PATTERN: usize = 3;

/// A few that pass `is_member`, which `except` may deny to the pattern's first.
pub(super) fn under(
    pattern: &Pattern,
    list: &Listed,
    is_member: impl Fn(&String) -> bool,
) -> Vec<String> {
    let whole = |stem: &str| match list.hierarchical {
        true => ["0", "1", "9"].map(|digit| completed(&list.system, stem, digit)).to_vec(),
        false => vec![stem.to_owned()],
    };
    let (Pattern::Code(first) | Pattern::Range(first, _)) = pattern;
    let usual = Vec::from_iter(whole(first).into_iter().filter(&is_member));
    if !usual.is_empty() {
        return usual;
    }
    let mut stems = vec![first.clone()];
    if let Pattern::Range(_, last) = pattern {
        let between = std::iter::successors(successor(first), |stem| successor(stem));
        stems.extend(between.take_while(|stem| stem < last).take(MOST_STEMS));
        stems.push(last.clone());
    }
    let longer = |stem: String| match list.hierarchical {
        true => children(&list.system, &stem),
        false => Vec::new(),
    };
    let below = stems.iter().cloned().flat_map(longer);
    let candidates = stems.iter().cloned().chain(below.clone()).chain(below.flat_map(longer));
    let codes = candidates.take(10 * MOST_STEMS).map(|stem| whole(&stem).swap_remove(0));
    codes.filter(is_member).take(CODES_A_PATTERN).collect()
}

fn model(system: &str, digit: &str) -> String {
    if system == "atc" { format!("A01AA0{digit}") } else { format!("A00{digit}") }
}

/// A whole code that starts with a stem.
fn completed(system: &str, stem: &str, digit: &str) -> String {
    format!("{stem}{}", model(system, digit).get(stem.len()..).unwrap_or_default())
}

fn children(system: &str, stem: &str) -> Vec<String> {
    let signs = match model(system, "0").as_bytes().get(stem.len()) {
        Some(b'A') => 'A'..='Z',
        None if system == "atc" => return Vec::new(),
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

//! How the figures of two results are written.

use serde_json::Value;

use crate::base::text::thousands;
use crate::results::changes::StoredCell;

/// Stands for a figure that would tell a change of fewer than `min_cell` people.
pub(super) const WITHHELD: &str = "not shown";

/// Said where some figures agree in no other way.
pub(super) const OTHER_ROUNDING: &str =
    "figures that differ only by how they were rounded count as the same";

pub(super) const SIZES: [&str; 4] = ["n", "people", "events", "cases"];

/// A result, what it was, what it is, and a note.
pub(super) type ChangeLine = [String; 4];

/// As `+1,200`, where both are exact counts.
pub(super) fn step([old, new]: [StoredCell; 2]) -> Option<String> {
    let (old, new) = old.exact_count().zip(new.exact_count())?;
    Some(format!("{}{}", if new > old { "+" } else { "−" }, thousands(new.abs_diff(old))))
}

/// Before and now. A whole number that was rounded would otherwise pass for an exact count.
pub(super) fn spell_both([old, new]: [StoredCell; 2]) -> [String; 2] {
    [(old, new), (new, old)].map(|(cell, other)| {
        let is_coarse = cell.value.is_u64() && cell.step.is_some_and(|step| step > 1.0);
        format!("{}{}", if is_coarse { "about " } else { "" }, spell(cell.value, other.value))
    })
}

/// As `about 340`: to three significant digits, and to a multiple of at least twice `min_cell`.
pub(super) fn about(count: u64, min_cell: u64) -> String {
    let least = min_cell.clamp(1, 1000) * 2;
    let unit = (10u64.pow(count.max(1).ilog10().saturating_sub(2)))
        .max(10u64.pow((least - 1).ilog10() + 1));
    format!("about {}", thousands(count.saturating_add(unit / 2) / unit * unit))
}

/// With three significant digits, or more where `other` would otherwise look the same.
pub(super) fn spell(value: &Value, other: &Value) -> String {
    match (value, value.as_u64(), value.as_f64()) {
        (_, Some(count), _) => thousands(count),
        (_, _, Some(number)) => {
            let digits = (3..=12).find(|digits| {
                other.as_f64().is_none_or(|other| {
                    other == number || significant(other, *digits) != significant(number, *digits)
                })
            });
            let rounded = significant(number, digits.unwrap_or(3));
            if rounded.abs() < 1e-4 { format!("{rounded:e}") } else { rounded.to_string() }
        }
        (Value::Null, ..) => "undefined".to_owned(),
        (Value::String(text), ..) => text.clone(),
        _ => value.to_string(),
    }
}

fn significant(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1).parse().unwrap_or(number)
}

//! Two results side by side: for a terminal, and for a pull request.

mod claims;
mod data;
pub mod differences;
mod estimates;
mod movement;
mod others;
pub mod refresh;

use serde_json::Value;

use crate::base::text::thousands;

/// Stands for a figure that would tell a change of fewer than `min_cell` people.
const WITHHELD: &str = "not shown";

/// A result, what it was, what it is, and a note.
type Line = [String; 4];

/// As `+1,200`, where both are whole numbers.
fn step(old: &Value, new: &Value) -> Option<String> {
    let (old, new) = old.as_i64().zip(new.as_i64())?;
    Some(format!("{}{}", if new > old { "+" } else { "−" }, thousands(new.abs_diff(old))))
}

/// As `about 340`: to three significant digits, and to a multiple of at least twice `min_cell`.
fn about(count: u64, min_cell: u64) -> String {
    let least = min_cell.clamp(1, 1000) * 2;
    let unit = (10u64.pow(count.max(1).ilog10().saturating_sub(2)))
        .max(10u64.pow((least - 1).ilog10() + 1));
    format!("about {}", thousands(count.saturating_add(unit / 2) / unit * unit))
}

/// With three significant digits, or more where `other` would otherwise look the same.
fn spell(value: &Value, other: &Value) -> String {
    let to =
        |number: f64, digits: usize| format!("{number:.*e}", digits - 1).parse().unwrap_or(number);
    match (value, value.as_u64(), value.as_f64()) {
        (_, Some(count), _) => thousands(count),
        (_, _, Some(number)) => {
            let differs = |digits: &usize| {
                other.as_f64().is_none_or(|other| {
                    other == number || to(other, *digits) != to(number, *digits)
                })
            };
            let rounded: f64 = to(number, (3..=12).find(differs).unwrap_or(3));
            if rounded.abs() < 1e-4 { format!("{rounded:e}") } else { rounded.to_string() }
        }
        (Value::Null, ..) => "undefined".to_owned(),
        (Value::String(text), ..) => text.clone(),
        _ => value.to_string(),
    }
}

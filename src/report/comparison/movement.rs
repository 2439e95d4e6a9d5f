//! How a cell moved, in words that may be said where its figures may not.

use serde_json::Value;

use crate::results::changes::{ResultsComparison, RowChange};

/// Besides those that end in `_ratio`, the fields in which 1 means no effect.
const RATIOS: [&str; 6] = ["ratio", "ror", "ror_corrected", "prr", "ebgm", "fold_change"];

pub(super) fn is_ratio(field: &str) -> bool {
    field.ends_with("_ratio") || RATIOS.contains(&field)
}

/// `results.json` writes an infinite number as text.
pub(super) fn number(value: &Value) -> Option<f64> {
    match value.as_str() {
        Some("inf") => Some(f64::INFINITY),
        Some("-inf") => Some(f64::NEG_INFINITY),
        _ => value.as_f64(),
    }
}

/// Where a cell became another kind of thing, or went to the other side of no effect.
pub(super) fn kind_change(field: &str, old: &Value, new: &Value) -> Option<&'static str> {
    let [was_infinite, is_infinite] =
        [old, new].map(|value| number(value).is_some_and(f64::is_infinite));
    let neutral = if is_ratio(field) { 1.0 } else { 0.0 };
    let numbers = number(old).zip(number(new));
    let has_crossed =
        numbers.is_some_and(|(old, new)| old.min(new) < neutral && old.max(new) > neutral);
    Some(match () {
        _ if old == new => return None,
        _ if new == "masked" => "now masked",
        _ if new.is_null() => "now undefined",
        _ if is_infinite => "now infinite",
        _ if old == "masked" => "no longer masked",
        _ if old.is_null() => "now defined",
        _ if has_crossed => {
            if is_ratio(field) {
                "crossed 1"
            } else {
                "changed sign"
            }
        }
        _ if was_infinite => "no longer infinite",
        _ => return None,
    })
}

/// Where a number's size changed by a factor of about 2 or more.
pub(super) fn size_change(old: f64, new: f64) -> Option<&'static str> {
    Some(match (new / old).abs() {
        _ if old == new => return None,
        _ if new == 0.0 => "fell to 0",
        _ if old == 0.0 => "rose from 0",
        2.1.. => "more than doubled",
        1.9.. => "doubled",
        ..0.475 => "fell by more than half",
        ..0.525 => "halved",
        _ => return None,
    })
}

/// P-values and their statistics move by orders of magnitude where nothing else does.
pub(super) fn is_of_test(field: &str) -> bool {
    matches!(field.rsplit('_').next(), Some("p" | "q" | "statistic"))
}

/// Of a small step, nothing is said but that it happened.
pub(super) fn note(
    change: &RowChange,
    field: &str,
    comparison: &ResultsComparison,
) -> Option<&'static str> {
    let [old, new] = change.sides(field);
    let [before, now] = change.stored(field);
    if before.agrees_with(now) {
        return None;
    }
    let may_give_size = !is_of_test(field) && !comparison.tells_small_step(change, field);
    kind_change(field, old, new)
        .or_else(|| size_change(number(old)?, number(new)?).filter(|_| may_give_size))
}

/// A cohort with one entry a person has its size twice.
pub(super) fn repeats_n(change: &RowChange, field: &str) -> bool {
    field == "people" && change.sides("n") == change.sides("people")
}

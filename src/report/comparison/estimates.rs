//! The main estimate of each row, with its interval, where it moved.

use serde_json::Value;

use super::movement::{is_ratio, note, number};
use super::words::{ChangeLine, WITHHELD, spell};
use crate::results::changes::{ResultsComparison, RowChange};

/// An estimate has moved if it changed by this share.
const LEAST_MOVE: f64 = 0.01;
const LARGE_MOVE: f64 = 0.1;
/// Each with its bounds.
const ESTIMATES: [(&str, [&str; 2]); 16] = [
    ("odds_ratio", ["lower", "upper"]),
    ("hazard_ratio", ["lower", "upper"]),
    ("rate_ratio", ["lower", "upper"]),
    ("risk_ratio", ["lower", "upper"]),
    ("difference", ["difference_lower", "difference_upper"]),
    ("ror", ["ror_lower", "ror_upper"]),
    ("rate", ["lower", "upper"]),
    ("smr", ["smr_lower", "smr_upper"]),
    ("annual_percent_change", ["lower", "upper"]),
    ("percent", ["lower", "upper"]),
    ("risk", ["lower", "upper"]),
    ("days", ["lower", "upper"]),
    ("ppv", ["ppv_lower", "ppv_upper"]),
    ("auc", ["auc_lower", "auc_upper"]),
    ("coefficient", ["lower", "upper"]),
    ("fold_change", ["fold_change", "fold_change"]),
];

/// Those with a note come first.
pub(super) fn lines(comparison: &ResultsComparison) -> Vec<ChangeLine> {
    let results = comparison.changes.iter().filter(|change| !change.is_appendix);
    let mut lines = Vec::from_iter(results.filter_map(|change| line(change, comparison)));
    lines.sort_by_key(|[.., note]| (note == "changed", note.is_empty()));
    lines
}

fn line(change: &RowChange, comparison: &ResultsComparison) -> Option<ChangeLine> {
    let is_of_curve = change.row.is_some_and(|(table, _)| table == "curve");
    let (old, new) = change.old.zip(change.new).filter(|_| !is_of_curve)?;
    let (name, bounds) = ESTIMATES.into_iter().find(|(name, [lower, upper])| {
        [name, lower, upper]
            .iter()
            .all(|field| old.contains_key(**field) && new.contains_key(**field))
    })?;
    let no_effect = match name {
        "difference" | "coefficient" | "annual_percent_change" => Some(0.0),
        _ => (is_ratio(name) && name != bounds[0]).then_some(1.0),
    };
    let excludes_none = [old, new].map(|cells| {
        let [lower, upper] = bounds.map(|bound| number(&cells[bound]));
        Some(lower? > no_effect? || upper? < no_effect?)
    });
    let of_interval = match excludes_none[0].zip(excludes_none[1]) {
        Some((false, true)) if is_ratio(name) => Some("the interval now excludes 1"),
        Some((false, true)) => Some("the interval now excludes 0"),
        Some((true, false)) if is_ratio(name) => Some("the interval now includes 1"),
        Some((true, false)) => Some("the interval now includes 0"),
        _ => None,
    };
    let notes = Vec::from_iter(note(change, name, comparison).into_iter().chain(of_interval));
    let is_withheld = comparison.rests_on_small_step(change);
    let [spelt_old, spelt_new] = [old, new].map(|cells| {
        match [name, bounds[0], bounds[1]].map(|field| spell(&cells[field], &Value::Null)) {
            _ if is_withheld && cells[name].is_number() => WITHHELD.to_owned(),
            [estimate, lower, upper] if cells[name].is_number() && name != bounds[0] => {
                format!("{estimate} ({lower} to {upper})")
            }
            [estimate, ..] => estimate,
        }
    });
    let words = match is_withheld {
        _ if !notes.is_empty() => notes.join("; "),
        true if has_moved_by(change, name, LARGE_MOVE) => "changed by over a tenth".to_owned(),
        // Whether it moved by a little or by very little would say something of the few.
        true if has_moved_by(change, name, 0.0) => "changed".to_owned(),
        false if has_moved_by(change, name, LEAST_MOVE) => String::new(),
        _ => return None,
    };
    Some([change.address(name), spelt_old, spelt_new, words])
}

fn has_moved_by(change: &RowChange, field: &str, share: f64) -> bool {
    let [old, new] = change.stored(field);
    let numbers = old.value.as_f64().zip(new.value.as_f64());
    !old.agrees_with(new) && numbers.is_none_or(|(old, new)| (new - old).abs() > share * old.abs())
}

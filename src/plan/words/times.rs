//! Lengths of time, and the bounds of windows.

use crate::base::day::Step;
use crate::base::decimal::show;
use crate::plan::Elapsed;

pub(super) fn unit_name(unit: Step) -> &'static str {
    match unit {
        Step::Days(7 | -7) => "weeks",
        Step::Days(_) => "days",
        Step::Months(12 | -12) => "years",
        Step::Months(_) => "months",
    }
}

pub(super) fn distance(step: Step) -> String {
    format!("{step} {}", if step.amount() < 0 { "before" } else { "after" })
}

/// The bounds of a window, as the words that go before its anchor.
pub fn offsets(from: Option<Step>, to: Option<Step>) -> String {
    match (from, to) {
        (None, None) => "at any time around".to_owned(),
        (None, Some(Step::Days(-1))) => "before".to_owned(),
        (None, Some(Step::ZERO)) => "on or before".to_owned(),
        (Some(Step::Days(1)), None) => "after".to_owned(),
        (Some(Step::ZERO), None) => "on or after".to_owned(),
        (Some(Step::ZERO), Some(Step::ZERO)) => "on the same day as".to_owned(),
        (None, Some(step)) | (Some(step), None) => format!("at least {}", distance(step)),
        (Some(far), Some(Step::Days(-1))) | (Some(Step::Days(1)), Some(far)) => {
            format!("within {}", distance(far))
        }
        (Some(Step::Days(one)), Some(Step::Days(other))) => {
            let (near, far) = if one < 0 { (other, one) } else { (one, other) };
            format!("{} to {}", near.abs(), distance(Step::Days(far)))
        }
        (Some(far), Some(near)) if far.amount() < 0 => format!("{near} to {}", distance(far)),
        (Some(near), Some(far)) => format!("{near} to {}", distance(far)),
    }
}

/// The same for a window in hours.
pub fn offsets_in_hours(from: Option<Elapsed>, to: Option<Elapsed>) -> String {
    let is_after = from.is_some_and(|from| from.0 >= 0);
    let (near, far, side) = match is_after {
        true => (from, to, "after"),
        false => (to.map(Elapsed::reversed), from, "before"),
    };
    match (near.unwrap_or(Elapsed(0)), far) {
        (near, None) => format!("at least {near} {side}"),
        (Elapsed::INSTANT, Some(far)) => format!("within {far} {side}"),
        (near, Some(far)) => format!("{} to {far} {side}", show(near.hours())),
    }
}

//! Merges spans of days, for episodes and for observation periods.

use super::tree::*;
use crate::base::day::Step;

/// `rows` has the `key`, `first_day` and `last_day`, and so has the result.
///
/// A span starts anew more than `gap` after the furthest end so far. With `stockpile`, that end is
/// the greater of two: the end before plus this span's length, and this span's own end. Unrolled,
/// it is the sum of the lengths so far, counted from the latest start that nothing carried over to.
pub(super) fn merged(rows: Select, key: &[Ident], gap: Step, stockpile: bool) -> Select {
    let place = row_number().over(key, ("first_day", "last_day"));
    let placed = select(("*", place.named("place"))).from(rows.alias("spans"));
    let days = days_between("first_day", "last_day") + 1;
    let supplied = stockpile.then(|| sum(&days).running(key, "place").named("supplied"));
    let summed = select(("*", supplied)).from(placed.alias("placed"));
    let origin = col("first_day").plus_days(days - "supplied" - 1);
    let reach = match stockpile {
        true => max(origin).running(key, "place").plus_days("supplied"),
        false => max("last_day").running(key, "place"),
    };
    let reaching = select(("*", reach.named("reach"))).from(summed.alias("summed"));
    let goes_on = col("first_day").le(lag("reach").over(key, "place").plus(gap));
    let is_new = when(goes_on, 0).otherwise(1);
    let marked = select(("*", is_new.named("is_new"))).from(reaching.alias("reaching"));
    let span = sum("is_new").running(key, "place");
    let numbered = select(("*", span.named("span"))).from(marked.alias("marked"));
    select((key, min("first_day").named("first_day"), max("reach").named("last_day")))
        .from(numbered.alias("numbered"))
        .group_by((key, "span"))
}

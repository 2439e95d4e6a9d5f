//! Merges spans of days, for episodes and for observation periods.

use super::Dialect;
use super::steps::indented;
use crate::base::day::Step;

/// `rows` has the `key`, `first_day` and `last_day`, and so has the result.
///
/// A span starts anew more than `gap` after the furthest end so far. With `stockpile`, that end is
/// the greater of two: the end before plus this span's length, and this span's own end. Unrolled,
/// it is the sum of the lengths so far, counted from the latest start that nothing carried over to.
pub(super) fn merged(
    dialect: Dialect,
    rows: &str,
    key: &[String],
    gap: Step,
    stockpile: bool,
) -> String {
    let key = key.join(", ");
    let so_far = format!("OVER (PARTITION BY {key} ORDER BY place ROWS UNBOUNDED PRECEDING)");
    let length = format!("({} + 1)", dialect.days_between("first_day", "last_day"));
    let (supplied, reach) = match stockpile {
        true => {
            let origin = dialect.plus_days("first_day", &format!("{length} - supplied - 1"));
            (
                format!(", sum({length}) {so_far} AS supplied"),
                dialect.plus_days(&format!("max({origin}) {so_far}"), "supplied"),
            )
        }
        false => (String::new(), format!("max(last_day) {so_far}")),
    };
    let limit = dialect.plus(&format!("lag(reach) OVER (PARTITION BY {key} ORDER BY place)"), gap);
    let passes = [
        (
            "spans",
            format!(
                "*, row_number() OVER (PARTITION BY {key} ORDER BY first_day, last_day) AS place"
            ),
        ),
        ("placed", format!("*{supplied}")),
        ("summed", format!("*, {reach} AS reach")),
        ("reaching", format!("*, CASE WHEN first_day <= {limit} THEN 0 ELSE 1 END AS is_new")),
        ("marked", format!("*, sum(is_new) {so_far} AS span")),
        ("numbered", format!("{key}, min(first_day) AS first_day, max(reach) AS last_day")),
    ];
    let query = passes.iter().fold(rows.to_owned(), |inner, (name, columns)| {
        format!("SELECT {columns}\nFROM {} AS {name}", indented(&inner))
    });
    format!("{query}\nGROUP BY {key}, span")
}

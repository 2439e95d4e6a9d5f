//! The markers of missing cells.

use std::collections::BTreeSet;

use crate::base::code::without_zero_fraction;
use crate::data::mapping::SourceFormat;
use crate::data::{Markers, STANDARD_MARKERS};
use crate::sql::tree::*;

/// What may follow a marker that could be a date.
const TIME: &str = "(T|[ ,]* [0-9]{0,2}:|:).*";

/// NULL for a missing cell. The standard markers among `values` are none.
pub fn unless_blank(text: &Sql, format: &SourceFormat, values: &[&str]) -> Sql {
    let standard = STANDARD_MARKERS.into_iter();
    let standard =
        standard.filter(|marker| !format.lacks_standard_markers && !values.contains(marker));
    text.only_if(!any((text.is_in([""].into_iter().chain(standard)), listed_tests(text, format))))
}

/// Of the markers under `missing`: in any letter case, as `99.0` for `99`, and with a time after it.
fn listed_tests(text: &Sql, format: &SourceFormat) -> Vec<Sql> {
    if format.missing.is_empty() {
        return Vec::new();
    }
    let markers = Vec::from_iter(format.missing.iter().map(|marker| without_zero_fraction(marker)));
    let capitals = upper_against(text, &markers);
    let mut tests = vec![capitals.is_in(markers.iter().map(|marker| marker.to_uppercase()))];
    let wholes = Vec::from_iter(markers.into_iter().filter(|marker| is_whole(marker))).join("|");
    if !wholes.is_empty() {
        tests.push(text.like("%.%0").and(text.matches(&format!("({wholes})[.]0+"))));
    }
    let dates = format.missing.iter().filter(|marker| {
        marker.starts_with(|c: char| c.is_ascii_digit()) && marker.len() >= "1.1.00".len()
    });
    let dates = Vec::from_iter(dates.map(|marker| literally(&marker.to_uppercase()))).join("|");
    if !dates.is_empty() {
        tests.push(length(text).gt(6).and(capitals.matches(&format!("({dates}){TIME}"))));
    }
    tests
}

fn is_whole(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// The whole numbers that `missing` spells in another way than an id does, as `099`.
pub fn respelt_ids(format: &SourceFormat) -> BTreeSet<String> {
    let numbers = Markers::of(format).numbers.into_iter();
    let ids = numbers.filter(|number| number.fract() == 0.0).map(|number| number.to_string());
    ids.filter(|id| format.missing.iter().all(|marker| without_zero_fraction(marker) != id))
        .collect()
}

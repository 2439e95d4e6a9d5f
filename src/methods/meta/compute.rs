//! From a frame with an estimate in each row to their pooled values.

use std::collections::BTreeMap;

use crate::base::decimal::show;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::frame::{Values, Variable};
use crate::methods::shared::input::Input;
use crate::stats::meta_analysis::MetaAnalysis;
use crate::stats::model::Contrast;

/// Beyond these, squares and their sums would overflow.
const ERRORS: std::ops::RangeInclusive<f64> = 1e-50..=1e50;

pub(super) struct MetaResults {
    pub used: Members,
    pub incomplete: Members,
    /// These two have one for each row that is used. No two labels are the same.
    pub labels: Vec<String>,
    pub estimates: Vec<Contrast>,
    pub pooled: Option<MetaAnalysis>,
}

pub(super) fn compute(input: &Input) -> Result<MetaResults, Diagnostic> {
    let frame = input.frame;
    let [values, errors] =
        ["estimate", "se"].map(|setting| input.numbers(setting).expect("it is a number"));
    let by_row = Vec::from_iter((0..frame.rows()).map(|row| {
        let (value, standard_error) = values.get(row).zip(errors.get(row))?;
        (value.abs() <= *ERRORS.end() && standard_error <= *ERRORS.end())
            .then_some(Contrast { value, standard_error })
    }));
    let estimates = Vec::from_iter(by_row.iter().flatten().copied());
    if estimates.iter().any(|estimate| !ERRORS.contains(&estimate.standard_error)) {
        return Err(Diagnostic::error("this standard error is 0 or less in some row")
            .at(input.analysis.span_of("se"))
            .help("mend those rows, or leave them out with a `require`"));
    }
    let used = (0..frame.rows()).filter(|row| by_row[*row].is_some());
    Ok(MetaResults {
        used: frame.count(|row| by_row[row].is_some()),
        incomplete: frame.count(|row| by_row[row].is_none()),
        labels: numbered_if_repeated(used.map(|row| label(input, row))),
        pooled: MetaAnalysis::new(&estimates),
        estimates,
    })
}

fn label(input: &Input, row: usize) -> String {
    let parts = input.frame.variables("label").filter_map(|variable| value_words(variable, row));
    let label = Vec::from_iter(parts).join(", ");
    if label.is_empty() { format!("Study {}", row + 1) } else { label }
}

fn value_words(variable: &Variable, row: usize) -> Option<String> {
    match &variable.values {
        Values::Number(numbers) => numbers.get(row).map(show),
        Values::Category(category) => Some(category.levels[category.level_of(row)?].name.clone()),
        Values::Condition(truths) => truths[row]?.then(|| variable.label.clone()),
    }
}

fn numbered_if_repeated(labels: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen: BTreeMap<String, usize> = BTreeMap::new();
    Vec::from_iter(labels.map(|label| {
        match *seen.entry(label.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => label,
            count => format!("{label} ({count})"),
        }
    }))
}

//! A model of a few discrete features is little more than a table of the charts, and would tell its cells.

use std::collections::BTreeMap;

use super::charts::Charts;
use super::confusion::people;
use super::model::{Model, value};
use crate::frame::Term;
use crate::methods::shared::input::Input;
use crate::results::{CountId, Draft};

/// The counts that the numbers of a fitted model give away.
pub(super) fn cells(
    input: &Input,
    draft: &mut Draft,
    charts: &Charts,
    model: &Model,
) -> Vec<CountId> {
    // The training charts by their values of some terms, and by label.
    let table = |terms: &[Term]| {
        let mut table = BTreeMap::<Vec<Option<u64>>, [Vec<usize>; 2]>::new();
        for row in &charts.training {
            let values =
                terms.iter().map(|term| value(&model.features, term, *row).map(f64::to_bits));
            table.entry(values.collect()).or_default()[usize::from(charts.is_case(*row))]
                .push(*row);
        }
        table
    };
    let terms = &model.classifier.terms[..];
    let has_two_values = |term: &Term| {
        table(std::slice::from_ref(term)).keys().filter(|values| values[0].is_some()).count() <= 2
    };
    if model.fit.is_none() || terms.is_empty() || !terms.iter().all(has_two_values) {
        return Vec::new();
    }
    // A fit matches each feature's own table and, with a parameter for each kind of chart, the joint one.
    let joint = Some(table(terms)).filter(|joint| joint.len() <= terms.len() + 1);
    let tables = terms.chunk_by(|one, other| one.feature == other.feature).map(table).chain(joint);
    let cells = tables.flat_map(BTreeMap::into_values).flatten().filter(|rows| !rows.is_empty());
    cells.map(|rows| draft.count(people(input, rows))).collect()
}

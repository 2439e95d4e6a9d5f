//! A model of a few discrete features is little more than a table of the charts, and would tell its cells.

use std::collections::BTreeMap;

use super::charts::Charts;
use super::ledger::*;
use super::model::{Model, value};
use crate::base::count::Count;
use crate::frame::Term;
use crate::methods::{Input, caution};
use crate::results::{Basis, Draft, Keep};

/// The counts that the numbers of a model give away, and so its cut-offs and its AUC too.
pub(super) fn basis(
    input: &Input,
    draft: &mut Draft,
    charts: &Charts,
    model: &Model,
    ledgers: &mut [Ledger],
) -> Basis {
    // The training charts by their values of some terms, and by label.
    let table = |terms: &[Term]| {
        let mut table = BTreeMap::<Vec<Option<u64>>, [u64; 2]>::new();
        for row in &charts.training {
            let values =
                terms.iter().map(|term| value(&model.features, term, *row).map(f64::to_bits));
            table.entry(values.collect()).or_default()[usize::from(charts.is_case(*row))] += 1;
        }
        table
    };
    let terms = &model.classifier.terms[..];
    let has_two_values = |term: &Term| {
        table(std::slice::from_ref(term)).keys().filter(|own| own[0].is_some()).count() <= 2
    };
    if model.fit.is_none() || terms.is_empty() || !terms.iter().all(has_two_values) {
        return Basis::default();
    }
    // A fit matches each feature's own table and, with a parameter for each kind of chart, the joint one.
    let joint = Some(table(terms)).filter(|own| own.len() <= terms.len() + 1);
    let tables = terms.chunk_by(|one, other| one.feature == other.feature).map(table).chain(joint);
    let least = tables.flat_map(BTreeMap::into_values).flatten().filter(|size| *size > 0).min();
    if least.is_some_and(|least| input.policy.is_small(least)) {
        draft.show(caution("The model would tell a small count of charts, so its numbers are masked, and no other site can apply it."));
    }
    let mut basis = Basis::resting_on([draft.count(Count::of_people(least.unwrap_or(0)))]);
    for cohort in &charts.trained {
        let cells = [CASE, NON_CASE].map(|label| [label & CALLED, label & !CALLED & !SCREENED_OUT]);
        let totals = cells.as_flattened().iter();
        basis.reveals.extend(totals.map(|own| ledgers[*cohort].total(*own, Keep::Margin, draft)));
    }
    basis
}

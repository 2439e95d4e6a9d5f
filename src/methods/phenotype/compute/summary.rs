//! What the report must know of a model besides its numbers.

use std::collections::BTreeMap;

use super::charts::{ChartLabels, people};
use super::fit::value;
use super::model::PhenotypeModel;
use crate::base::members::Members;
use crate::frame::ClassifierTerm;
use crate::methods::shared::input::Input;

pub struct ModelSummary {
    /// The training charts, and the cases among them.
    pub training: [Members; 2],
    /// The terms that are missing for someone who passes the screen.
    pub incomplete: Vec<ClassifierTerm>,
    /// The terms that are the same for all whom the model is applied to.
    pub constant: Vec<ClassifierTerm>,
    /// The counts of charts that the model's numbers give away.
    pub revealed: Vec<Members>,
}

impl ModelSummary {
    pub fn new(input: &Input, charts: &ChartLabels, model: &PhenotypeModel) -> ModelSummary {
        let terms = model.classifier.terms.iter();
        let passing = (0..charts.passes.len()).filter(|row| charts.passes[*row]);
        let incomplete = terms
            .clone()
            .filter(|term| passing.clone().any(|row| value(&model.features, term, row).is_none()));
        let constant = terms.filter(|term| {
            let rows = charts.applied.iter().flat_map(|cohort| charts.rows[*cohort].clone());
            let mut values =
                rows.filter(|row| charts.passes[*row]).map(|row| value(&model.features, term, row));
            values.next().is_some_and(|first| values.all(|value| value == first))
        });
        let training = charts.training.iter().copied();
        let cases = people(input, training.clone().filter(|row| charts.is_case(*row)));
        ModelSummary {
            training: [people(input, training), cases],
            incomplete: incomplete.cloned().collect(),
            constant: constant.cloned().collect(),
            revealed: revealed(input, charts, model),
        }
    }
}

/// The training charts by their values of some terms, and by label.
type ChartTable = BTreeMap<Vec<Option<u64>>, [Vec<usize>; 2]>;

fn tabulate(charts: &ChartLabels, model: &PhenotypeModel, terms: &[ClassifierTerm]) -> ChartTable {
    let mut table = ChartTable::new();
    for row in charts.training.iter().copied() {
        let values = terms.iter().map(|term| value(&model.features, term, row).map(f64::to_bits));
        table.entry(values.collect()).or_default()[usize::from(charts.is_case(row))].push(row);
    }
    table
}

/// A model of a few discrete features is little more than a table of the charts, and would tell its cells.
fn revealed(input: &Input, charts: &ChartLabels, model: &PhenotypeModel) -> Vec<Members> {
    let table = |terms| tabulate(charts, model, terms);
    let terms = &model.classifier.terms[..];
    let mut values = terms.chunks(1).map(|term| table(term).keys().flatten().flatten().count());
    if model.fit.is_none() || terms.is_empty() || values.any(|values| values > 2) {
        return Vec::new();
    }
    // A fit matches each feature's table and, with a parameter for each kind of chart, the joint one.
    let joint = Some(table(terms)).filter(|joint| joint.len() <= terms.len() + 1);
    let tables = terms.chunk_by(|one, other| one.feature == other.feature).map(table).chain(joint);
    let cells = tables.flat_map(BTreeMap::into_values).flatten().filter(|rows| !rows.is_empty());
    cells.map(|rows| people(input, rows)).collect()
}

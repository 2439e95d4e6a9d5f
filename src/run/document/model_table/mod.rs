//! A `table` declaration: the terms of several models side by side. Every cell is a copy of a
//! published one, or is worked out from such.

mod forest;
mod lines;
mod notes;

use super::addresses::ResultsByName;
use crate::phrase;
use crate::plan::{Analysis, ModelTable, Plan};
use crate::report::spell_cell;
use crate::results::{Exhibit, Grid, ModelMeasure, Phrase, Published, Shown};
use lines::{ComparedTerm, ESTIMATES_TABLE, LevelEstimate, ModelColumn};

pub(super) fn build(table: &ModelTable, plan: &Plan, results: &ResultsByName) -> Published {
    let naming = &table.naming;
    let mut built = Published::empty(&naming.name, &naming.label, naming.description.as_deref());
    let columns = Vec::from_iter(table.columns.iter().filter_map(|model| {
        let analysis: &Analysis = &plan.analyses[model.analysis];
        let published = &results[&analysis.naming.name];
        let unnamed =
            ModelMeasure { column: analysis.model_estimate()?, name: "estimate", letters: "Est." };
        let measure = published.layout().terms.first().map_or(unnamed, |term| term.measure);
        Some(ModelColumn { model, analysis, published, measure })
    }));
    built.add_table(ESTIMATES_TABLE);
    // A blind report withholds every model, and with it the names of the levels.
    if columns.iter().any(|column| !column.published.layout().withheld_tables.is_empty()) {
        built.layout_mut().withheld_tables.push(ESTIMATES_TABLE.0);
        built.show(phrase!["These estimates are withheld in this blind report."]);
        return built;
    }
    let terms = lines::compare(&columns, &table.rows, &mut built);
    let mut grid = grid(&naming.label, &columns, &terms, &built);
    grid.notes.splice(..0, notes::notes(&columns, &terms, plan).into_iter().map(Phrase::from));
    let cautions = notes::cautions(&columns);
    if terms.is_empty() {
        built
            .show(Exhibit::Caution(phrase!["These models have no estimates to set side by side."]));
        return built;
    }
    grid.notes.extend(cautions.iter().map(|caution| phrase![caution.as_str()]));
    built.show(grid);
    if table.has_forest {
        built.show(forest::figure(&naming.label, &columns, &terms, &cautions));
    }
    built
}

/// For each model, whether its counts get a column. They do not where they are those of the model before.
fn has_own_counts(columns: &[ModelColumn], terms: &[ComparedTerm], built: &Published) -> Vec<bool> {
    let counts = |at: usize| {
        let levels = terms.iter().flat_map(|term| &term.levels);
        let texts = levels.map(|level| spell_cell(&level.cells[at].counts, built));
        let analysis = columns[at].analysis;
        let outcomes = Vec::from_iter(columns[at].terms().map(|term| &term.labels.outcome).take(1));
        // Masked counts read alike, whatever they are.
        let is_hidden = texts.clone().any(|text| text.contains(&Shown::Masked.to_string()));
        (
            Vec::from_iter(texts),
            columns[at].counts_heading(),
            outcomes,
            is_hidden.then_some(&analysis.naming.name),
        )
    };
    Vec::from_iter((0..columns.len()).map(|at| at == 0 || counts(at) != counts(at - 1)))
}

fn grid(title: &str, columns: &[ModelColumn], terms: &[ComparedTerm], built: &Published) -> Grid {
    let has_counts = has_own_counts(columns, terms, built);
    let is_shared = !has_counts[1..].contains(&true);
    let mut headings = vec!["Variable".to_owned()];
    for (column, has_counts) in columns.iter().zip(&has_counts) {
        let (model, counts) = (&column.model.heading, column.counts_heading());
        let own = if is_shared {
            counts.to_owned()
        } else {
            format!("{model}: {}", counts.to_lowercase())
        };
        headings.extend(has_counts.then_some(own));
        headings.push(format!("{model}: {} (95% CI)", column.measure.letters));
    }
    let mut grid = Grid::new(notes::with_full_stop(title), headings);
    if !is_shared && has_counts.contains(&false) {
        grid.note("A model without a column of counts has those of the model before it.");
    }
    for term in terms {
        let is_one_line = term.levels.len() == 1;
        if !is_one_line {
            grid.row(term.heading.as_str(), []);
        }
        for level in &term.levels {
            let of_models = level.cells.iter().zip(columns).zip(&has_counts);
            let cells = of_models.flat_map(|((cells, column), has_counts)| {
                let estimate = match &cells.estimate {
                    LevelEstimate::Absent => Phrase::default(),
                    LevelEstimate::Reference if column.is_ratio() => "1 (reference)".into(),
                    LevelEstimate::Reference => "0 (reference)".into(),
                    LevelEstimate::Found { interval, is_firth } => {
                        Phrase::interval(*interval, column.scale()).then(if *is_firth {
                            "†"
                        } else {
                            ""
                        })
                    }
                };
                has_counts.then(|| cells.counts.clone()).into_iter().chain([estimate])
            });
            match is_one_line {
                true => grid.row(term.heading.as_str(), cells),
                false => grid.indented_row(level.title.as_str(), cells),
            }
        }
    }
    grid
}

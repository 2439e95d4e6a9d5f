//! What stands under a `table`, so that it can be read without the sections that it draws on.

use super::lines::{ComparedTerm, LevelEstimate, ModelColumn};
use crate::base::text::join;
use crate::methods::{FIRTH_NOTE, model_summary};
use crate::plan::Plan;
use crate::results::Exhibit;

pub fn notes(columns: &[ModelColumn], terms: &[ComparedTerm], plan: &Plan) -> Vec<String> {
    let mut abbreviations = Vec::new();
    for measure in columns.iter().map(|column| column.measure) {
        let words = format!("{}, {}; ", measure.letters, measure.name);
        abbreviations.extend((!abbreviations.contains(&words)).then_some(words));
    }
    let mut notes = vec![format!("{}CI, confidence interval.", abbreviations.concat())];
    notes.extend(columns.iter().map(|ModelColumn { model, analysis, .. }| {
        format!("{}: {}", model.heading, model_summary(analysis, model.is_crude, plan))
    }));
    if columns.iter().any(|column| has_product(column, terms, plan)) {
        notes.push("The adjusted estimate of a variable that is in a product holds where the other variable is 0, or at its reference level.".to_owned());
    }
    let mut cells = terms.iter().flat_map(|term| &term.levels).flat_map(|level| &level.cells);
    if cells.any(|it| matches!(it.estimate, LevelEstimate::Found { is_firth: true, .. })) {
        notes.push(FIRTH_NOTE.to_owned());
    }
    notes
}

fn has_product(column: &ModelColumn, terms: &[ComparedTerm], plan: &Plan) -> bool {
    let variables = &plan.extraction.frames[column.analysis.frame].columns;
    let products = column.analysis.terms.iter().filter(|term| term.is_product());
    let mut names =
        products.flat_map(|term| &term.factors).map(|it| &variables[it.column].naming.name);
    !column.model.is_crude && names.any(|name| terms.iter().any(|term| term.name == *name))
}

/// What no estimate may be copied without.
pub fn cautions(columns: &[ModelColumn]) -> Vec<String> {
    let mut cautions = Vec::new();
    let mut titles = Vec::new();
    for ModelColumn { model, analysis, published, .. } in columns {
        cautions.extend(analysis.look_ahead.iter().map(|reason| {
            format!(
                "“{}” is allowed to look ahead in time, which can bias it. The reason given: “{reason}”",
                model.heading
            )
        }));
        let mut exhibits = published.layout().all_exhibits();
        let title = format!("“{}”", analysis.naming.label);
        if exhibits.any(|exhibit| matches!(exhibit, Exhibit::Caution(_)))
            && !titles.contains(&title)
        {
            titles.push(title);
        }
    }
    cautions.extend(
        (!titles.is_empty()).then(|| format!("See the cautions under {}.", join(titles, "and"))),
    );
    cautions
}

pub fn with_full_stop(title: &str) -> String {
    if title.ends_with(['.', '?', '!']) { title.to_owned() } else { format!("{title}.") }
}

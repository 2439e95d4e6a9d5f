//! Lines up the levels of each variable across the models, and copies their cells.

use crate::phrase;
use crate::plan::{Analysis, ComparedModel, TableShape, is_difference};
use crate::results::{CellId, ModelMeasure, Phrase, Published, Scale, Shown};
use crate::run::document::model_terms::PublishedTerm;

pub const ESTIMATES_TABLE: TableShape = (
    "estimates",
    &["measure", "n", "events", "person_years", "days", "estimate", "lower", "upper", "p"],
);

pub struct ModelColumn<'a> {
    pub model: &'a ComparedModel,
    pub analysis: &'a Analysis,
    pub published: &'a Published,
    pub measure: ModelMeasure,
}

pub struct ComparedTerm {
    /// The variable's label, after that of the outcome where a model has several.
    pub heading: String,
    pub name: String,
    pub is_category: bool,
    pub levels: Vec<ComparedLevel>,
}

pub struct ComparedLevel {
    pub title: String,
    /// For each model.
    pub cells: Vec<LevelCells>,
}

#[derive(Clone, Default)]
pub struct LevelCells {
    pub counts: Phrase,
    pub estimate: LevelEstimate,
}

#[derive(Clone, Default)]
pub enum LevelEstimate {
    #[default]
    Absent,
    Reference,
    Found {
        interval: [CellId; 3],
        is_firth: bool,
    },
}

impl<'a> ModelColumn<'a> {
    pub fn is_ratio(&self) -> bool {
        !is_difference(self.measure.column)
    }

    pub fn scale(&self) -> Scale {
        if self.is_ratio() { Scale::Ratio } else { Scale::Difference }
    }

    pub fn terms(&self) -> impl Iterator<Item = PublishedTerm<'a>> {
        let (published, is_crude) = (self.published, self.model.is_crude);
        published.layout().terms.iter().map(move |labels| PublishedTerm {
            published,
            labels,
            is_crude,
        })
    }

    pub fn counts_heading(&self) -> &'static str {
        self.terms().next().map_or("Events", |term| term.labels.counts_heading)
    }
}

/// Also fills the table of results.
pub fn compare(
    columns: &[ModelColumn],
    rows: &[String],
    built: &mut Published,
) -> Vec<ComparedTerm> {
    let has_list = columns.iter().any(|column| column.analysis.is_of_list());
    let mut outcomes = Vec::new();
    for term in columns.iter().flat_map(ModelColumn::terms) {
        let outcome = has_list.then_some(&term.labels.outcome);
        outcomes.extend((!outcomes.contains(&outcome)).then_some(outcome));
    }
    let mut compared = Vec::new();
    for (outcome, name) in outcomes.iter().flat_map(|it| rows.iter().map(move |name| (it, name))) {
        let terms = Vec::from_iter(columns.iter().map(|column| {
            let mut named = column.terms().filter(|term| term.labels.name == *name);
            named.find(|term| outcome.is_none_or(|outcome| term.labels.outcome == *outcome))
        }));
        let Some(first) = terms.iter().flatten().next() else { continue };
        let label = &first.labels.label;
        let mut term = ComparedTerm {
            heading: outcome.map_or(label.clone(), |outcome| format!("{outcome}. {label}")),
            name: name.clone(),
            is_category: first.labels.is_category,
            levels: Vec::new(),
        };
        // A condition that is no model's exposure takes one line, as in a model's own table.
        let has_levels = term.is_category || terms.iter().flatten().any(|it| it.labels.is_exposure);
        for (at, (column, found)) in columns.iter().zip(terms).enumerate() {
            let cells = found.map(|found| level_cells(column, found, has_levels, built));
            for (title, cells) in cells.into_iter().flatten() {
                term.level(title, columns.len()).cells[at] = cells;
            }
        }
        compared.extend((!term.levels.is_empty()).then_some(term));
    }
    compared
}

impl ComparedTerm {
    fn level(&mut self, title: &str, models: usize) -> &mut ComparedLevel {
        let known = self.levels.iter().position(|level| level.title == title);
        let at = known.unwrap_or_else(|| {
            let cells = vec![LevelCells::default(); models];
            self.levels.push(ComparedLevel { title: title.to_owned(), cells });
            self.levels.len() - 1
        });
        &mut self.levels[at]
    }
}

/// Each with the title of its level. There are none where screening kept the variable out of the model.
fn level_cells<'a>(
    column: &ModelColumn,
    term: PublishedTerm<'a>,
    has_levels: bool,
    built: &mut Published,
) -> Vec<(&'a str, LevelCells)> {
    let levels = term.labels.levels.iter().filter(|(key, _)| term.has_row(key));
    let mut cells = Vec::from_iter(
        levels.map(|(key, title)| (title.as_str(), estimated_level(column, term, key, built))),
    );
    if let Some(reference) =
        term.labels.reference.as_ref().filter(|_| has_levels && !cells.is_empty())
    {
        let counts = match &reference.counts {
            Some(printed) => built.copy_phrase(term.published, printed),
            None => counts_phrase(term, |name| term.of_reference(name), built),
        };
        cells.insert(
            0,
            (&reference.title, LevelCells { counts, estimate: LevelEstimate::Reference }),
        );
    }
    cells
}

fn estimated_level(
    column: &ModelColumn,
    term: PublishedTerm,
    key: &str,
    built: &mut Published,
) -> LevelCells {
    let (table, names) = ESTIMATES_TABLE;
    let cells = Vec::from_iter(names.iter().map(|name| {
        built.add_cell(match *name {
            "measure" => Shown::Text(column.measure.column.to_owned()),
            "estimate" => term.field(key, column.measure.column).clone(),
            _ => term.field(key, name).clone(),
        })
    }));
    built.add_row(table, format!("{} / {key}", column.model.heading), &cells);
    // The same cells as in that row, by which the page links the table to its CSV file.
    let estimate = names.iter().position(|name| *name == "estimate").unwrap_or_default();
    let interval = [0, 1, 2].map(|offset| cells[estimate + offset]);
    let is_firth = *term.field(key, "method") == Shown::Text("Firth".to_owned());
    LevelCells {
        counts: counts_phrase(term, |name| term.field(key, name).clone(), built),
        estimate: LevelEstimate::Found { interval, is_firth },
    }
}

/// `12 / 345`.
fn counts_phrase(
    term: PublishedTerm,
    count: impl Fn(&str) -> Shown,
    built: &mut Published,
) -> Phrase {
    let cells = term.count_columns().into_iter().map(|name| phrase![built.add_cell(count(name))]);
    cells.reduce(|events, whole| phrase![events, " / ", whole]).unwrap_or_default()
}

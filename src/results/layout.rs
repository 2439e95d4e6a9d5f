//! The tables and exhibits of one cohort or analysis, whose cells are held elsewhere.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Shown;
use super::cell::CellId;
use super::chart::Chart;
use super::exhibit::{Exhibit, Figure, Grid};
use super::terms::{Percentage, TermLabels};

/// Everything about one cohort's or analysis's results but the numbers, which it refers to by id.
#[derive(Debug, Default)]
pub struct Layout {
    pub name: String,
    pub title: String,
    pub description: Option<String>,
    pub values: Fields,
    pub tables: Vec<Table>,
    /// For the rows that a report of several sites sets side by side.
    pub labels: Vec<RowLabel>,
    /// Of a model, for a `table` and a flow chart.
    pub terms: Vec<TermLabels>,
    /// The key and the title of each group that a flow chart may follow.
    pub arms: Vec<(String, String)>,
    /// By the position of each share that the tables print out of 100.
    pub(super) percentages: BTreeMap<usize, Percentage>,
    /// What the report shows, in order.
    pub exhibits: Vec<Exhibit>,
    /// What follows those, and stays in a blind report.
    pub diagnostic_exhibits: Vec<Exhibit>,
    /// What only a blind report shows.
    pub blind_exhibits: Vec<Exhibit>,
    /// The positions of the cells that a blind report keeps.
    pub(super) exempt_cells: BTreeSet<usize>,
    /// The tables of which a blind report has left rows out.
    pub withheld_tables: Vec<&'static str>,
    /// What whoever runs the study must hear at once.
    pub warnings: Vec<String>,
    /// Rows whose order must follow from their published numbers.
    pub(super) rankings: Vec<(RankedRows, Vec<Rank>)>,
}

/// What a report calls the row with some key.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RowLabel {
    pub key: String,
    pub label: String,
    /// The level that an estimate is against, which the data may have decided.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// Whether it is a negative control's row, and not a term's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_control: bool,
}

impl RowLabel {
    pub fn new(key: &str, label: impl Into<String>) -> RowLabel {
        RowLabel { key: key.to_owned(), label: label.into(), reference: None, is_control: false }
    }
}

#[derive(Debug)]
pub(super) enum RankedRows {
    /// A table's position, and that of the first ranked row.
    Table(usize, usize),
    /// The position among the exhibits that have rows.
    Exhibit(usize),
}

/// What a row is ranked by.
#[derive(Debug, Clone)]
pub struct Rank {
    /// The row stands by the worst of these, and after rows with fewer.
    pub scores: Vec<CellId>,
    pub is_least_first: bool,
    /// Breaks ties.
    pub key: String,
}

impl Rank {
    pub fn greatest_first(score: impl Into<CellId>, key: &str) -> Rank {
        Rank { scores: vec![score.into()], is_least_first: false, key: key.to_owned() }
    }

    pub fn least_first(score: CellId, key: &str) -> Rank {
        Rank { is_least_first: true, ..Rank::greatest_first(score, key) }
    }

    /// To be sorted upwards. A row without a number goes last.
    fn worst(&self, cells: &[Shown]) -> Option<f64> {
        let sign = if self.is_least_first { 1.0 } else { -1.0 };
        let scores = self.scores.iter().map(|score| cells[score.0].number());
        scores.map(|score| score.map_or(f64::INFINITY, |score| sign * score)).reduce(f64::max)
    }

    fn sort<Row>(rows: &mut Vec<Row>, first: usize, ranks: &[Rank], cells: &[Shown]) {
        let end = rows.len().min(first + ranks.len());
        let mut ranked = Vec::from_iter(ranks.iter().zip(rows.drain(first..end)));
        ranked.sort_by_key(|(rank, _)| (rank.scores.len(), &rank.key));
        ranked.sort_by(|one, other| {
            one.0
                .worst(cells)
                .partial_cmp(&other.0.worst(cells))
                .expect("no published number is NaN")
        });
        rows.splice(first..first, ranked.into_iter().map(|(_, row)| row));
    }
}

pub(super) fn has_rows(exhibit: &Exhibit) -> bool {
    matches!(exhibit, Exhibit::Grid(_) | Exhibit::Figure(Figure { chart: Chart::Intervals(_), .. }))
}

/// Named cells. One that was never set is undefined.
pub type Fields = Vec<(&'static str, Option<CellId>)>;

#[derive(Debug)]
pub struct Table {
    pub name: &'static str,
    pub columns: &'static [&'static str],
    /// Each row's key, and a field for each column.
    pub rows: Vec<(String, Fields)>,
}

impl Layout {
    /// Sorts ranked rows by their published numbers, since their true order would narrow a rounded one.
    pub fn sort_rankings(&mut self, cells: &[Shown]) {
        for (ranked, ranks) in &self.rankings {
            match *ranked {
                RankedRows::Table(table, first) => {
                    Rank::sort(&mut self.tables[table].rows, first, ranks, cells)
                }
                RankedRows::Exhibit(position) => {
                    match self.exhibits.iter_mut().filter(|exhibit| has_rows(exhibit)).nth(position)
                    {
                        Some(Exhibit::Grid(grid)) => {
                            let further = ranks.get(grid.rows.len()..).unwrap_or_default();
                            Rank::sort(&mut grid.rows, 0, ranks, cells);
                            Rank::sort(&mut grid.further_rows, 0, further, cells);
                        }
                        Some(Exhibit::Figure(Figure {
                            chart: Chart::Intervals(chart), ..
                        })) => Rank::sort(&mut chart.rows, 0, ranks, cells),
                        _ => {}
                    }
                }
            }
        }
    }

    /// The cells of `results.json`.
    pub fn listed(&self) -> impl Iterator<Item = CellId> {
        let rows = self.tables.iter().flat_map(|table| &table.rows).map(|(_, fields)| fields);
        [&self.values].into_iter().chain(rows).flatten().filter_map(|(_, cell)| *cell)
    }

    /// The cells of the report's text, tables and figures.
    pub fn exhibited(&self) -> impl Iterator<Item = CellId> {
        self.all_exhibits().flat_map(Exhibit::cells)
    }

    /// The cells of the rows that the HTML page shows on request.
    pub(super) fn further_cells(&self) -> impl Iterator<Item = CellId> {
        let grids = self.all_exhibits().filter_map(|exhibit| match exhibit {
            Exhibit::Grid(grid) => Some(grid),
            _ => None,
        });
        grids.flat_map(Grid::further_cells)
    }

    pub fn all_exhibits(&self) -> impl Iterator<Item = &Exhibit> {
        self.exhibits.iter().chain(&self.diagnostic_exhibits)
    }

    pub fn rows(&self, table: &str) -> &[(String, Fields)] {
        self.tables.iter().find(|declared| declared.name == table).map_or(&[], |table| &table.rows)
    }

    pub fn has_row(&self, table: &str, key: &str) -> bool {
        self.rows(table).iter().any(|(row_key, _)| row_key == key)
    }

    pub fn value(&self, name: &str) -> Option<CellId> {
        field(&self.values, name)
    }

    pub fn cell(&self, table: &str, key: &str, column: &str) -> Option<CellId> {
        field(&self.rows(table).iter().find(|(row_key, _)| row_key == key)?.1, column)
    }
}

pub(super) fn field(fields: &Fields, name: &str) -> Option<CellId> {
    fields.iter().find(|(declared, _)| *declared == name)?.1
}

//! Results as data, and the disclosure control that stands between them and every reader.
//!
//! A method fills a [`Draft`]. Only [`publish`], which takes all drafts of a report at once, makes
//! them [`Published`], and writers, claims and texts take only that.

mod calculator;
pub mod changes;
mod chart;
mod cuts;
mod disclosure;
mod document;
mod draft;
mod exhibit;
mod precision;
mod published;
mod running_total;
mod stored;

pub use chart::*;
pub use disclosure::publish;
pub use document::*;
pub use draft::{Basis, CellId, CountId, Draft, Keep, Place};
pub use exhibit::*;
pub use precision::Uncertainty;
pub use published::{Format, Published, Rounded, Shown};
pub use running_total::RunningTotal;
pub use stored::{APPROXIMATE, FORMAT, Stored, StoredClaim, StoredProvenance};

/// Everything about one cohort's or analysis's results but the numbers, which it refers to by id.
#[derive(Debug, Default)]
pub struct Layout {
    pub name: String,
    pub title: String,
    pub description: Option<String>,
    pub values: Fields,
    pub tables: Vec<Table>,
    /// What the report shows, in order.
    pub exhibits: Vec<Exhibit>,
    /// What whoever runs the study must hear at once.
    pub warnings: Vec<String>,
    /// Rows whose order must follow from their published numbers.
    rankings: Vec<(Ranked, Vec<Rank>)>,
}

#[derive(Debug)]
enum Ranked {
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

    /// A row without a number goes last.
    fn sort<Row>(rows: &mut Vec<Row>, first: usize, ranks: &[Rank], cells: &[Shown]) {
        let worst = |rank: &Rank| {
            let sign = if rank.is_least_first { 1.0 } else { -1.0 };
            let scores = rank.scores.iter().map(|score| cells[score.0].number());
            scores.map(|score| score.map_or(f64::INFINITY, |score| sign * score)).reduce(f64::max)
        };
        let end = rows.len().min(first + ranks.len());
        let mut ranked = Vec::from_iter(ranks.iter().zip(rows.drain(first..end)));
        ranked.sort_by_key(|(rank, _)| (rank.scores.len(), &rank.key));
        ranked.sort_by(|one, other| {
            worst(one.0).partial_cmp(&worst(other.0)).expect("no published number is NaN")
        });
        rows.splice(first..first, ranked.into_iter().map(|(_, row)| row));
    }
}

fn has_rows(exhibit: &Exhibit) -> bool {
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
                Ranked::Table(table, first) => {
                    Rank::sort(&mut self.tables[table].rows, first, ranks, cells)
                }
                Ranked::Exhibit(position) => {
                    match self.exhibits.iter_mut().filter(|exhibit| has_rows(exhibit)).nth(position)
                    {
                        Some(Exhibit::Grid(grid)) => Rank::sort(&mut grid.rows, 0, ranks, cells),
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
        self.exhibits.iter().flat_map(Exhibit::cells)
    }

    pub fn rows(&self, table: &str) -> &[(String, Fields)] {
        self.tables.iter().find(|own| own.name == table).map_or(&[], |table| &table.rows)
    }

    pub fn has_row(&self, table: &str, key: &str) -> bool {
        self.rows(table).iter().any(|(own, _)| own == key)
    }

    pub fn value(&self, name: &str) -> Option<CellId> {
        field(&self.values, name)
    }

    pub fn cell(&self, table: &str, key: &str, column: &str) -> Option<CellId> {
        field(&self.rows(table).iter().find(|(own, _)| own == key)?.1, column)
    }
}

fn field(fields: &Fields, name: &str) -> Option<CellId> {
    fields.iter().find(|(own, _)| *own == name)?.1
}

#[derive(Debug, Clone, Copy)]
pub struct Policy {
    /// Counts of 1 to one less than this many people are masked.
    pub min_cell: u64,
    /// Counts are rounded to a multiple of this.
    pub round_to: u64,
}

impl Policy {
    pub fn is_small(self, people: u64) -> bool {
        (1..self.min_cell).contains(&people)
    }

    pub fn is_masking(self) -> bool {
        self.min_cell > 1
    }

    /// Whether a level, code or pattern that so many people have may be named.
    pub fn may_name(self, people: u64) -> bool {
        !self.is_masking() || people >= self.min_cell
    }

    /// A least number of people, raised so that nothing is about too few.
    pub fn at_least(self, asked: u64) -> u64 {
        asked.max(self.min_cell)
    }

    /// What to sort a count by. Rounded counts that tie must not tell, by their order, which was greater.
    pub fn rank(self, count: u64) -> u64 {
        (count + self.round_to / 2) / self.round_to
    }
}

//! Results as data, and the disclosure control that stands between them and every reader.
//!
//! A method fills a [`Draft`]. Only [`publish`], which takes all drafts of a report at once, makes
//! them [`Published`], and writers, claims and texts take only that.

pub mod changes;
mod chart;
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

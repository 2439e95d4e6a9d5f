//! Results as data, and the disclosure control that stands between them and every reader.
//!
//! A method fills a [`Draft`], whose numbers nothing outside this module can read. Only
//! [`Draft::publish`] makes a [`Published`], and writers, claims and texts take only that.

pub mod changes;
mod chart;
mod disclosure;
mod document;
mod draft;
mod exhibit;
mod published;
mod stored;

pub use chart::*;
pub use disclosure::share_census;
pub use document::*;
pub use draft::{Basis, CellId, CountId, Draft, Keep};
pub use exhibit::*;
pub use published::{Format, Published, Shown};
pub use stored::{FORMAT, Stored, StoredClaim, StoredProvenance};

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
}

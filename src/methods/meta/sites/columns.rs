//! One cohort or analysis as each site has published it.

use crate::base::text::label_of;
use crate::plan::TableShape;
use crate::results::{Draft, Format, Grid, Phrase, StoredResult, StoredRow};

#[derive(Clone, Copy)]
pub(super) struct SiteColumn<'a> {
    pub name: &'a str,
    pub result: StoredResult<'a>,
    pub is_blind: bool,
}

pub(super) struct SiteColumns<'a>(pub Vec<SiteColumn<'a>>);

/// All keys of some lists, each after the key that it follows in its own list.
pub(super) fn merged<'a>(lists: impl Iterator<Item = Vec<&'a str>>) -> Vec<&'a str> {
    let mut all = Vec::new();
    for list in lists {
        let mut next = 0;
        for key in list {
            match all.iter().position(|known| *known == key) {
                Some(at) => next = at + 1,
                None => {
                    all.insert(next, key);
                    next += 1;
                }
            }
        }
    }
    all
}

impl<'a> SiteColumns<'a> {
    /// Those that any site has.
    pub fn keys(&self, table: &str) -> Vec<&'a str> {
        merged(self.0.iter().map(|site| site.result.rows(table).map(StoredRow::key).collect()))
    }

    /// One for each site.
    pub fn rows(&self, table: &str, key: &str) -> Vec<StoredRow<'a>> {
        self.0.iter().map(|site| site.result.row(table, key)).collect()
    }

    pub fn values(&self) -> Vec<StoredRow<'a>> {
        self.0.iter().map(|site| site.result.values()).collect()
    }

    pub fn label(&self, key: &str) -> String {
        let found = self.0.iter().find_map(|site| site.result.label(key));
        found.map_or_else(|| label_of(key), |found| found.label.clone())
    }

    /// With a column for each site.
    pub fn grid(&self, caption: impl Into<Phrase>, first_heading: &str) -> Grid {
        Grid::new(caption, [first_heading].into_iter().chain(self.0.iter().map(|site| site.name)))
    }

    /// Adds each site's rows, with its name in front of their keys.
    pub fn copy_table(&self, (table, columns): TableShape, draft: &mut Draft) {
        for site in &self.0 {
            for row in site.result.rows(table) {
                let key = format!("{} / {}", site.name, row.key());
                copy_row(row, (table, columns), key, draft);
            }
        }
    }

    /// Adds a row of each site's values.
    pub fn copy_values(&self, table: TableShape, draft: &mut Draft) {
        for site in &self.0 {
            copy_row(site.result.values(), table, site.name.to_owned(), draft);
        }
    }
}

fn copy_row(row: StoredRow, (table, columns): TableShape, key: String, draft: &mut Draft) {
    let cells = columns.iter().map(|column| (*column, draft.copy(row, column, Format::Whole)));
    let cells = Vec::from_iter(cells);
    draft.row(table, key, cells);
}

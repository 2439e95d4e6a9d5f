//! The CSV files that the HTML page carries, so that its tables can be saved when it travels alone.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::Serialize;

use super::machine_readable::table_path;
use crate::results::{CellId, Grid, Phrase, Published, Table};

/// Little, so that an output checker can read the file in the page's source.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

#[derive(Serialize)]
pub(super) struct TableLink {
    name: &'static str,
    pub path: String,
}

#[derive(Serialize)]
pub(super) struct EmbeddedFile {
    path: String,
    percent_encoded: String,
}

/// The tables of results from which a printed table has its cells, the chief of them first.
pub(super) fn links(grid: &Grid, published: &Published) -> Vec<TableLink> {
    let layout = published.layout();
    let phrases = grid.rows.iter().flat_map(|row| &row.cells);
    let mut unlinked = BTreeSet::from_iter(phrases.flat_map(Phrase::cells));
    let mut links = Vec::new();
    loop {
        // Of tables that have as many of the cells, the first that the method declares is taken.
        let candidates = layout.tables.iter().rev().map(|table| (table, held(table, &unlinked)));
        let best = candidates.max_by_key(|(_, cells)| cells.len());
        let Some((table, cells)) = best.filter(|(_, cells)| !cells.is_empty()) else {
            return links;
        };
        unlinked = &unlinked - &cells;
        links.push(TableLink { name: table.name, path: table_path(layout, table) });
    }
}

fn held(table: &Table, wanted: &BTreeSet<CellId>) -> BTreeSet<CellId> {
    let cells = table.rows.iter().flat_map(|(_, fields)| fields).filter_map(|(_, cell)| *cell);
    cells.filter(|cell| wanted.contains(cell)).collect()
}

pub(super) fn embedded<'a>(
    links: impl Iterator<Item = &'a TableLink>,
    files: &BTreeMap<String, String>,
) -> Vec<EmbeddedFile> {
    let paths = BTreeSet::from_iter(links.map(|link| &link.path));
    let linked = files.iter().filter(|(path, _)| paths.contains(path));
    Vec::from_iter(linked.map(|(path, text)| EmbeddedFile {
        path: path.clone(),
        percent_encoded: utf8_percent_encode(text, ESCAPED).to_string(),
    }))
}

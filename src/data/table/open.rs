//! Opens a table with its join, and reads small tables whole.

use std::collections::BTreeSet;

use super::batch::{Batch, BatchRow};
use super::columns::Stop;
use super::formats::FileReader;
use super::join;
use super::location::Location;
use super::scan::{TableFiles, Worker};
use crate::base::diagnostic::Checked;
use crate::base::progress::Unwatched;
use crate::data::cell::Read;
use crate::data::mapping::Source;

pub fn open<'a>(source: &'a Source, location: &Location) -> Checked<TableFiles<'a>> {
    let mut table = TableFiles::of(source, location)?;
    let Some(join) = &source.join else { return Ok(table) };
    let mut lacking = BTreeSet::new();
    for file in &table.files {
        lacking.insert(FileReader::open(file, source, &Unwatched)?.1.joined_slots());
    }
    for slots in lacking.into_iter().filter(|slots| !slots.is_empty()) {
        table.partners.push(join::read(source, join, slots, location)?);
    }
    Ok(table)
}

/// As [`TableFiles::scan`], for a table that is read apart from the data, and so needs its own check for changes.
pub fn scan_apart<W: Worker>(
    source: &Source,
    location: &Location,
    new: impl Fn() -> W,
) -> Checked<Vec<W>> {
    location.unless_changed([source], || open(source, location)?.scan(&Unwatched, new))
}

/// What `read` finds in the rows of a table, in no fixed order.
pub fn collect<T: Send>(
    source: &Source,
    location: &Location,
    read: impl Fn(BatchRow) -> Read<Option<T>> + Sync,
) -> Checked<Vec<T>> {
    let collectors =
        scan_apart(source, location, || RowCollector { read: &read, found: Vec::new() })?;
    Ok(collectors.into_iter().flat_map(|collector| collector.found).collect())
}

struct RowCollector<'a, T, F> {
    read: &'a F,
    found: Vec<T>,
}

impl<T: Send, F: Fn(BatchRow) -> Read<Option<T>> + Sync> Worker for RowCollector<'_, T, F> {
    fn take(&mut self, batch: &Batch) -> Result<(), Stop> {
        let rows = batch.all_rows().iter();
        self.found.extend(
            rows.filter_map(|row| batch.value_or_fault(*row, (self.read)(batch.row(*row)))),
        );
        batch.bad_rows().map(drop)
    }
}

//! Reads the table that supplies the columns that a file lacks.

use super::batch::Batch;
use super::columns::Stop;
use super::location::Location;
use super::partners::Partners;
use super::place::RowPlace;
use super::scan::{TableFiles, Worker};
use super::select::rows_where;
use super::values::ValueArray;
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::progress::Unwatched;
use crate::data::cell::{Markers, RawCell};
use crate::data::id_index::{IdColumn, IdIndex};
use crate::data::mapping::{Join, Slot, Source};

struct JoinCollector {
    /// The first slots.
    key_slots: Vec<Slot>,
    keys: IdColumn,
    columns: Vec<ValueArray>,
    places: Vec<RowPlace>,
    may_group_with_points: bool,
}

impl Worker for JoinCollector {
    fn take(&mut self, batch: &Batch) -> Result<(), Stop> {
        let all = batch.all_rows();
        self.may_group_with_points |= batch.notation(0).may_group_with_points;
        let keys = batch.keys(&self.key_slots, all);
        let keyed = rows_where(all, &keys, Option::is_some);
        for (column, slot) in self.columns.iter_mut().zip(self.key_slots.len()..) {
            // A bad row has no key.
            batch.cells(slot, &keyed).map(
                #[inline(always)]
                |_, cell| match cell {
                    RawCell::Text(bytes) => column.push(RawCell::Text(bytes.trim_ascii())),
                    cell => column.push(cell),
                },
            );
        }
        keys.iter().flatten().for_each(|key| self.keys.push(Some(key)));
        self.places.extend(keyed.iter().map(|row| batch.place(*row)));
        batch.bad_rows().map(drop)
    }
}

/// `slots` are those that the file lacks.
pub(super) fn read(
    source: &Source,
    join: &Join,
    slots: Vec<Slot>,
    location: &Location,
) -> Checked<Partners> {
    let mut other = join.other.clone();
    other.columns.extend(slots.iter().map(|slot| source.columns[*slot].clone()));
    let files = TableFiles::of(&other, location)?;
    let collectors = files.scan(&Unwatched, || JoinCollector {
        key_slots: (0..join.on.len()).collect(),
        keys: IdColumn::default(),
        columns: slots.iter().map(|_| ValueArray::default()).collect(),
        places: Vec::new(),
        may_group_with_points: false,
    })?;
    let may_group_with_points = collectors.iter().any(|collector| collector.may_group_with_points);
    let mut key_parts = Vec::new();
    let mut value_parts = Vec::new();
    for JoinCollector { keys, columns, places, .. } in collectors {
        key_parts.push((keys, places));
        value_parts.push(columns);
    }
    let ((keys, places, sorted), columns) =
        rayon::join(|| sorted_keys(key_parts), || joined_columns(value_parts));
    let firsts = keys.groups(&sorted).filter_map(|same| Some((keys.get(same[0])?, same[0])));
    let conflicts = keys.groups(&sorted).filter_map(|same| conflict_in(same, &columns, &places));
    let (index, conflict) =
        rayon::join(|| IdIndex::new(firsts), || conflicts.min_by_key(|[_, later]| *later));
    let file_names = Vec::from_iter(files.files.iter().map(|file| file.name.clone()));
    if let Some([first, second]) = conflict {
        return Err(Diagnostic::error(
            "this row has the same join key as an earlier one, with other values",
        )
        .in_file(&file_names[second.file()], Some(second.line()))
        .note(format!("the earlier one is at {}:{}", file_names[first.file()], first.line()))
        .help("join on columns that single out one row: `on = [\"one\", \"another\"]`"));
    }
    Ok(Partners {
        slots,
        columns,
        markers: Markers::of(&other.format),
        format: other.format.clone(),
        may_group_with_points,
        on: join.on.clone(),
        index,
        file_names,
        places,
    })
}

/// The keys and places of all rows, and the rows in the order of their keys.
fn sorted_keys(parts: Vec<(IdColumn, Vec<RowPlace>)>) -> (IdColumn, Vec<RowPlace>, Vec<u32>) {
    let mut parts = parts.into_iter();
    let (mut keys, mut places) = parts.next().unwrap_or_default();
    for (more_keys, more_places) in parts {
        keys.append(more_keys);
        places.extend(more_places);
    }
    let sorted = keys.sorted_rows();
    (keys, places, sorted)
}

fn joined_columns(parts: Vec<Vec<ValueArray>>) -> Vec<ValueArray> {
    let mut parts = parts.into_iter();
    let mut columns = parts.next().unwrap_or_default();
    parts.for_each(|part| columns.iter_mut().zip(part).for_each(|(all, more)| all.append(more)));
    columns
}

/// Of the rows of one key, the places of the first and of the first that differs from it.
fn conflict_in(same: &[u32], columns: &[ValueArray], places: &[RowPlace]) -> Option<[RowPlace; 2]> {
    let rows = same.iter().map(|row| *row as usize).filter(|_| same.len() > 1);
    let first = rows.clone().min_by_key(|row| places[*row])?;
    let differing =
        rows.filter(|row| columns.iter().any(|column| column.cell(*row) != column.cell(first)));
    Some([places[first], differing.map(|row| places[row]).min()?])
}

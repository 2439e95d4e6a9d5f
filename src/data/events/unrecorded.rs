//! The people of files that lack their table's column of codes, as FAERS lacks ingredients until 2014.

use std::collections::{BTreeMap, BTreeSet};

use crate::data::mapping::{EventsMap, Mapping};
use crate::data::store::UnrecordedCodes;
use crate::data::table::Batch;

/// What one thread has met.
#[derive(Default)]
pub(super) struct AbsentColumns {
    /// By their positions in the table.
    files: BTreeMap<usize, String>,
    pub people: Vec<u32>,
    is_ever_present: bool,
}

impl AbsentColumns {
    /// Whether the batch's file lacks all columns of codes. Gaps in dated records are found by their dates.
    pub fn notice(&mut self, map: &EventsMap, batch: &Batch) -> bool {
        let is_absent = map.date.is_none()
            && map.default_code.is_none()
            && map.source.column_patterns.is_empty()
            && map
                .codes
                .first()
                .is_some_and(|_| map.codes.iter().all(|slot| batch.is_absent(*slot)));
        self.is_ever_present |= !is_absent;
        if let Some(row) = batch.all_rows().first().filter(|_| is_absent) {
            let name = batch.file_name().rsplit(['/', '\\']).next().unwrap_or_default();
            self.files.entry(batch.place(*row).file()).or_insert_with(|| name.to_owned());
        }
        is_absent
    }

    pub fn add_people(&mut self, people: impl Iterator<Item = u32>) {
        let mut people = Vec::from_iter(people);
        people.dedup();
        self.people.extend(people);
    }
}

/// `None` unless some files of the table have the column, and others do not.
pub(super) fn of_table(
    map: &EventsMap,
    mapping: &Mapping,
    parts: &[&AbsentColumns],
    people: usize,
) -> Option<UnrecordedCodes> {
    let files = BTreeMap::from_iter(parts.iter().flat_map(|part| &part.files));
    if files.is_empty() || !parts.iter().any(|part| part.is_ever_present) {
        return None;
    }
    let mut is_affected = vec![false; people];
    parts
        .iter()
        .flat_map(|part| &part.people)
        .for_each(|person| is_affected[*person as usize] = true);
    let systems = map.systems()?;
    let of_same_files =
        mapping.events.iter().filter(|other| other.source.title() == map.source.title());
    let of_same_files = BTreeSet::from_iter(of_same_files.filter_map(EventsMap::systems).flatten());
    Some(UnrecordedCodes {
        other_systems: &of_same_files - &systems,
        systems,
        column: map.source.columns[map.codes[0]].name.trim_end_matches('|').to_owned(),
        files: files.into_values().cloned().collect(),
        is_affected,
    })
}

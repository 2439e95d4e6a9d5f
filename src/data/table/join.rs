//! Supplies the columns that a file lacks from the matching row of another.

use foldhash::HashMap;

use super::{Location, Table, Worker};
use crate::base::diagnostic::Diagnostic;
use crate::base::progress::Unwatched;
use crate::data::cell::{Cell, Id, Read, Row};
use crate::data::mapping::{Slot, Source};

type Key = Vec<Id<'static>>;

pub(super) struct Joined {
    /// The slots that this fills.
    pub slots: Vec<Slot>,
    on: Vec<Slot>,
    files: Vec<String>,
    rows: HashMap<Key, Partner>,
}

pub(super) struct Partner {
    cells: Box<[KeptCell]>,
    place: (usize, u64),
}

#[derive(PartialEq)]
enum KeptCell {
    Text(Box<[u8]>),
    Escaped(Box<[u8]>),
    Typed(Cell<'static>),
}

fn key(row: &Row, slots: impl IntoIterator<Item = Slot>) -> Read<Option<Key>> {
    slots.into_iter().map(|slot| Ok(row.id(slot)?.map(Id::into_owned))).collect()
}

struct Collector {
    keys: usize,
    rows: Vec<(Key, Partner)>,
}

impl Worker for Collector {
    fn row(&mut self, row: &Row) -> Read<()> {
        let keep = |cell: &Cell| match *cell {
            Cell::Text(bytes) => KeptCell::Text(bytes.trim_ascii().into()),
            Cell::Escaped(bytes) => KeptCell::Escaped(bytes.into()),
            Cell::Missing => KeptCell::Typed(Cell::Missing),
            Cell::Whole(number) => KeptCell::Typed(Cell::Whole(number)),
            Cell::Number(number) => KeptCell::Typed(Cell::Number(number)),
            Cell::Truth(truth) => KeptCell::Typed(Cell::Truth(truth)),
            Cell::Date(day, time) => KeptCell::Typed(Cell::Date(day, time)),
            Cell::Time { stored, micros } => KeptCell::Typed(Cell::Time { stored, micros }),
        };
        if let Some(key) = key(row, 0..self.keys)? {
            self.rows.push((
                key,
                Partner {
                    cells: row.cells[self.keys..].iter().map(keep).collect(),
                    place: row.place,
                },
            ));
        }
        Ok(())
    }
}

impl Joined {
    /// `None` if the file lacks nothing.
    pub fn read(
        source: &Source,
        lacking: &[Slot],
        location: &Location,
    ) -> Result<Option<Joined>, Diagnostic> {
        let (Some(join), [_, ..]) = (&source.join, lacking) else { return Ok(None) };
        let mut other = join.other.clone();
        other.columns.extend(lacking.iter().map(|slot| source.columns[*slot].clone()));
        let table = Table::open(&other, location)?;
        let collectors =
            table.scan(&Unwatched, || Collector { keys: join.on.len(), rows: Vec::new() })?;
        let mut found: Vec<(Key, Partner)> =
            collectors.into_iter().flat_map(|collector| collector.rows).collect();
        found.sort_unstable_by_key(|(_, partner)| partner.place);

        let mut rows: HashMap<Key, Partner> = HashMap::default();
        for (key, partner) in found {
            match rows.get(&key) {
                Some(first) if first.cells != partner.cells => {
                    let (file, line) = first.place;
                    return Err(Diagnostic::error(
                        "this row has the same join key as an earlier one, with other values",
                    )
                    .in_file(table.file_name(partner.place.0), Some(partner.place.1))
                    .note(format!("the earlier one is at {}:{line}", table.file_name(file)))
                    .help(
                        "join on columns that single out one row: `on = [\"one\", \"another\"]`",
                    ));
                }
                Some(_) => {}
                None => drop(rows.insert(key, partner)),
            }
        }
        let files = table.files.iter().map(|file| file.name.clone()).collect();
        Ok(Some(Joined { slots: lacking.to_vec(), on: join.on.clone(), files, rows }))
    }

    pub fn find(&self, row: &Row) -> Read<Option<&Partner>> {
        Ok(key(row, self.on.iter().copied())?.and_then(|key| self.rows.get(&key)))
    }

    /// Gives false, and leaves the cells missing, if there is no partner.
    pub fn fill<'a>(&self, partner: Option<&'a Partner>, cells: &mut [Cell<'a>]) -> bool {
        for (position, slot) in self.slots.iter().enumerate() {
            cells[*slot] = match partner.map(|partner| &partner.cells[position]) {
                Some(KeptCell::Text(bytes)) => Cell::Text(bytes),
                Some(KeptCell::Escaped(bytes)) => Cell::Escaped(bytes),
                Some(KeptCell::Typed(cell)) => *cell,
                None => Cell::Missing,
            };
        }
        partner.is_some()
    }

    /// The file and line that a cell of the row came from, if the join supplied it.
    pub fn place(&self, row: &Row, slot: Slot) -> Option<(&String, u64)> {
        let partner = self.find(row).ok()??;
        self.slots.contains(&slot).then(|| (&self.files[partner.place.0], partner.place.1))
    }
}

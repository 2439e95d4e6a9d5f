//! Takes events from a Parquet row group with one decision for each entry of its dictionaries.
//!
//! This only repeats what reading by row has already decided. A row with anything new or wrong in
//! it goes to [`EventReader`] whole and in its turn, so the ledger and the errors are the same.

use super::EventReader;
use super::sort::Kept;
use crate::base::day::Day;
use crate::data::cell::{Cell, Row};
use crate::data::fields::passes;
use crate::data::ledger::Outcome;
use crate::data::mapping::{DateMap, Slot};
use crate::data::people::Roster;
use crate::data::table::{Group, Stop};
use crate::data::vocabulary::Verdict;

/// A row's fate is one of these, or else the number of its needed code.
const UNDECIDED: u32 = u32::MAX;
const NOT_NEEDED: u32 = u32::MAX - 1;

/// What each entry of one column's dictionary was read as.
struct Memo<T> {
    slot: Slot,
    known: Vec<Option<T>>,
}

impl<T: Copy> Memo<T> {
    fn new(slot: Slot, group: &Group) -> Self {
        Memo { slot, known: vec![None; group.column(slot).lasting] }
    }

    /// `read` may look only at this column. Where it gives `None`, it is asked again next time.
    #[inline]
    fn get<'g>(
        &mut self,
        group: &'g Group,
        row: usize,
        cells: &mut [Cell<'g>],
        read: impl FnOnce(&Row) -> Option<T>,
    ) -> Option<T> {
        let mut passing = None;
        let entry = group.column(self.slot).entries[row] as usize;
        let known = self.known.get_mut(entry).unwrap_or(&mut passing);
        if known.is_none() {
            *known = read(&group.one_cell(row, self.slot, cells));
        }
        *known
    }
}

/// Decides which rows are needed.
struct Sieve {
    tests: Vec<Memo<bool>>,
    system: Option<Slot>,
    code: Slot,
    /// For each lasting entry of the column of systems.
    systems: Vec<SystemFates>,
}

#[derive(Clone, Default)]
struct SystemFates {
    settled: Option<usize>,
    /// For each lasting entry of the column of codes, once the system is settled.
    fates: Vec<u32>,
    /// Those that have not gone to the reader.
    rows: u64,
}

/// A row of the batch that may be needed.
#[derive(Clone, Copy, Default)]
struct Chosen {
    row: u32,
    system: u32,
    fate: u32,
}

impl Sieve {
    fn choose(
        &mut self,
        reader: &mut EventReader,
        group: &Group,
        rows: usize,
        chosen: &mut Vec<Chosen>,
    ) {
        chosen.resize(rows, Chosen::default());
        let (systems, codes) =
            (self.system.map(|slot| &group.column(slot).entries), &group.column(self.code).entries);
        let may_drop = reader.account.of(Outcome::NotNeeded).has_enough_people();
        let (mut cells, mut count) = (group.blank_cells(), 0);
        for (row, code) in codes.iter().enumerate() {
            let system = systems.map_or(0, |systems| systems[row]);
            let fate = match self.passes(reader, group, row, &mut cells) {
                Some(true) => {
                    let known = self.systems.get_mut(system as usize);
                    match known.and_then(|known| {
                        Some((*known.fates.get(*code as usize)?, &mut known.rows))
                    }) {
                        Some((fate, rows)) if fate != UNDECIDED => {
                            *rows += 1;
                            fate
                        }
                        _ => self.decide(reader, group, row, system, may_drop),
                    }
                }
                Some(false) if may_drop => NOT_NEEDED,
                _ => UNDECIDED,
            };
            // No branch, since it could not be predicted.
            chosen[count] = Chosen { row: row as u32, system, fate };
            count += usize::from(fate != NOT_NEEDED);
        }
        chosen.truncate(count);
        reader.account.add_rows(Outcome::NotNeeded, (rows - count) as u64);
    }

    /// `None` if a cell cannot be read.
    #[inline]
    fn passes<'g>(
        &mut self,
        reader: &EventReader,
        group: &'g Group,
        row: usize,
        cells: &mut [Cell<'g>],
    ) -> Option<bool> {
        for (at, test) in self.tests.iter_mut().enumerate() {
            if !test.get(group, row, cells, |row| passes(&reader.map.filter[at..=at], row).ok())? {
                return Some(false);
            }
        }
        Some(true)
    }

    #[inline(never)]
    fn decide(
        &mut self,
        reader: &mut EventReader,
        group: &Group,
        row: usize,
        system: u32,
        may_drop: bool,
    ) -> u32 {
        let Some(known) = self.systems.get_mut(system as usize) else { return UNDECIDED };
        let cell = || self.system.map_or(Cell::Missing, |slot| group.column(slot).cell(row));
        known.settled = known.settled.or_else(|| reader.codes.settled_system(cell()));
        let codes = group.column(self.code);
        let fate =
            match known.settled.and_then(|system| reader.codes.verdict(system, codes.cell(row))) {
                Some(Verdict::Needed(code)) => code,
                Some(Verdict::NotNeeded) if may_drop => NOT_NEEDED,
                _ => return UNDECIDED,
            };
        known.fates.resize(codes.lasting, UNDECIDED);
        if let Some(lasting) = known.fates.get_mut(codes.entries[row] as usize) {
            *lasting = fate;
        }
        known.rows += 1;
        fate
    }
}

/// Reads the needed rows of a table that has only people, days and codes.
struct Keeper<'a> {
    roster: &'a Roster,
    owners: Memo<u32>,
    days: Option<(&'a DateMap, Memo<Option<Day>>)>,
}

impl<'a> Keeper<'a> {
    fn new(reader: &EventReader<'a>, group: &Group) -> Option<Self> {
        let map = reader.map;
        if map.end.is_some() || !map.fields.is_empty() {
            return None;
        }
        let days = match &map.date {
            Some(date) if date.filter.is_empty() => Some((date, Memo::new(date.slot()?, group))),
            Some(_) => return None,
            None => None,
        };
        Some(Keeper { roster: reader.roster?, owners: Memo::new(map.person, group), days })
    }

    #[inline]
    fn event<'g>(
        &mut self,
        group: &'g Group,
        row: usize,
        cells: &mut [Cell<'g>],
        code: u32,
    ) -> Option<Kept> {
        let person = self.owners.slot;
        let owner =
            self.owners.get(group, row, cells, |row| self.roster.find(&row.id(person).ok()??))?;
        let day = match &mut self.days {
            Some((date, days)) => days.get(group, row, cells, |row| date.read(row).ok())?,
            None => None,
        };
        Some(Kept { owner, day, code })
    }
}

pub(super) fn read(reader: &mut EventReader, group: &mut Group) -> Result<(), Stop> {
    let map = reader.map;
    let is_plain = !group.is_joined() && group.width() == map.source.columns.len();
    let (&[code], Some(roster), true) = (map.codes.as_slice(), reader.roster, is_plain) else {
        return group.deliver_all(reader);
    };
    let system = map.system.slot();
    let mut sieve = Sieve {
        tests: map.filter.iter().map(|(slot, _)| Memo::new(*slot, group)).collect(),
        system,
        code,
        systems: vec![SystemFates::default(); system.map_or(1, |slot| group.column(slot).lasting)],
    };
    let (mut keeper, mut chosen) = (Keeper::new(reader, group), Vec::new());
    while let Some(rows) = group.advance()? {
        sieve.choose(reader, group, rows, &mut chosen);
        let mut cells = group.blank_cells();
        for &Chosen { row, system, fate } in &chosen {
            if fate != UNDECIDED {
                let event = keeper
                    .as_mut()
                    .and_then(|keeper| keeper.event(group, row as usize, &mut cells, fate));
                if let Some(kept) = event {
                    reader.kept.push(kept);
                    reader.count_used(kept.owner, kept.day, || {
                        roster.people.keys[kept.owner as usize]
                    });
                    continue;
                }
                // The reader counts it anew.
                sieve.systems[system as usize].rows -= 1;
            }
            group.deliver(row as usize, &mut cells, reader)?;
        }
    }
    for SystemFates { settled, rows, .. } in sieve.systems {
        settled.into_iter().for_each(|system| reader.codes.add_rows(system, rows));
    }
    Ok(())
}

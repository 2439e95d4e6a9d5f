//! Takes events from a Parquet row group a column at a time.
//!
//! This only repeats what reading by row has already decided. A row with anything new or wrong in
//! it goes to [`EventReader`] whole and in its turn, so the ledger and the errors are the same.

use super::EventReader;
use super::memo::Memo;
use super::sieve::Sieve;
use super::sort::Kept;
use crate::base::day::Day;
use crate::data::cell::{Precision, Row};
use crate::data::ledger::Outcome;
use crate::data::mapping::{DateMap, EventsMap};
use crate::data::people::Roster;
use crate::data::store::People;
use crate::data::table::{Group, Stop};

pub(super) fn read(reader: &mut EventReader, group: &mut Group) -> Result<(), Stop> {
    let map = reader.map;
    let is_plain = !group.is_joined() && group.width() == map.source.columns.len();
    let (&[code], Some(roster), true) = (map.codes.as_slice(), reader.roster, is_plain) else {
        return group.deliver_all(reader);
    };
    let mut sieve = Sieve::new(reader, code, group);
    let mut keeper = Keeper::new(map, roster, group);
    while group.advance()?.is_some() {
        let mut rows = sieve.choose(reader, group);
        if let Some(keeper) = &mut keeper {
            keeper.take(&mut rows, &sieve, group, reader);
        }
        let mut cells = group.blank_cells();
        rows.iter().try_for_each(|row| group.deliver(*row as usize, &mut cells, reader))?;
    }
    Ok(())
}

/// Reads the needed rows of a table that has only people, days and codes.
struct Keeper<'a> {
    roster: &'a Roster,
    owners: Memo<u32>,
    days: Option<(&'a DateMap, Memo<Option<Day>>)>,
}

impl<'a> Keeper<'a> {
    fn new(map: &'a EventsMap, roster: &'a Roster, group: &Group) -> Option<Self> {
        if map.end.is_some() || !map.fields.is_empty() {
            return None;
        }
        let days = match &map.date {
            Some(date) if date.filter.is_empty() => Some((date, Memo::new(date.slot()?, group))),
            Some(_) => return None,
            None => None,
        };
        Some(Keeper { roster, owners: Memo::new(map.person, group), days })
    }

    /// Leaves the rows whose code is undecided, whose person is unknown or whose date is bad or partial.
    fn take(
        &mut self,
        rows: &mut Vec<u32>,
        sieve: &Sieve,
        group: &Group,
        reader: &mut EventReader,
    ) {
        let (roster, person) = (self.roster, reader.map.person);
        let owners = match group.column(person).whole_numbers(rows) {
            // Without markers for missing values, a whole number is the id itself.
            Some(ids) if reader.map.source.format.missing.is_empty() => {
                &Vec::from_iter(ids.into_iter().map(|id| roster.find_number(id?)))
            }
            _ => self.owners.read(group, rows, |row| roster.find(&row.id(person).ok()??)),
        };
        let whole_day = |date: &DateMap, row: &Row| match date.read(row).ok()? {
            Some(date) => (date.precision == Precision::Day).then_some(Some(date.day)),
            None => Some(None),
        };
        let days = self
            .days
            .as_mut()
            .map(|(date, days)| days.read(group, rows, |row| whole_day(date, row)));
        let (mut events, mut left) = (Vec::with_capacity(rows.len()), Vec::new());
        for (at, (row, owner)) in rows.iter().zip(owners).enumerate() {
            match (*owner, days.map_or(Some(None), |days| days[at]), sieve.needed_code(*row)) {
                (Some(owner), Some(day), Some(code)) => events.push(Kept { owner, day, code }),
                _ => left.push(*row),
            }
        }
        *rows = left;
        reader.kept.extend(&events);
        count(&events, &roster.people, reader);
    }
}

/// Enters kept events in the ledger, one by one only where there is something to say of them.
fn count(events: &[Kept], people: &People, reader: &mut EventReader) {
    let (births, deaths) = (people.birth.as_slice(), people.death.as_slice());
    let is_in_life = |Kept { owner, day, .. }: &Kept| {
        let last = deaths[*owner as usize].unwrap_or(Day::MAX);
        let first = births[*owner as usize].unwrap_or(Day::MIN);
        day.is_some_and(|day| first <= day && day <= last)
    };
    let needs_people = !reader.account.has_enough_people(Outcome::Used);
    let notable: Vec<&Kept> =
        events.iter().filter(|kept| needs_people || !is_in_life(kept)).collect();
    reader.account.add_rows(Outcome::Used, (events.len() - notable.len()) as u64);
    for kept in notable {
        reader.count_used(kept.owner, kept.day, || people.keys[kept.owner as usize]);
    }
}

//! Takes events from a Parquet row group a column at a time.
//!
//! This only repeats what reading by row has already decided. A row with anything new or wrong in
//! it goes to [`EventReader`] whole and in its turn, so the ledger and the errors are the same.

use super::EventReader;
use super::dates::{Dates, GroupDates};
use super::memo::Memo;
use super::sieve::{Fate, Sieve};
use super::sort::Kept;
use crate::base::day::Day;
use crate::data::ledger::Outcome;
use crate::data::mapping::EventsMap;
use crate::data::people::Roster;
use crate::data::table::{Group, Stop};

pub(super) fn read(reader: &mut EventReader, group: &mut Group) -> Result<(), Stop> {
    let map = reader.map;
    let is_plain = !group.is_joined()
        && group.width() == map.source.columns.len()
        && map.deciding_slots().all(|slot| group.has(slot));
    let (&[code], Some(roster), true) = (map.codes.as_slice(), reader.roster, is_plain) else {
        return group.deliver_all(reader);
    };
    let mut sieve = Sieve::new(reader, code, group);
    let mut keeper = Keeper::new(map, roster, group);
    while group.advance()?.is_some() {
        let mut rows = sieve.choose(reader, group);
        if let Some(keeper) = &mut keeper {
            keeper.take(&mut rows, group, reader);
        }
        let mut cells = group.blank_cells();
        rows.iter().try_for_each(|(row, _)| group.deliver(*row as usize, &mut cells, reader))?;
    }
    Ok(())
}

/// Reads the needed rows of a table that has only people, dates and codes.
struct Keeper<'a> {
    roster: &'a Roster,
    owners: Memo<u32>,
    dates: Option<GroupDates<'a>>,
}

impl<'a> Keeper<'a> {
    fn new(map: &'a EventsMap, roster: &'a Roster, group: &Group) -> Option<Self> {
        if map.end.is_some() || !map.fields.is_empty() {
            return None;
        }
        let dates = match &map.date {
            Some(date) => Some(GroupDates::new(date, group)?),
            None => None,
        };
        Some(Keeper { roster, owners: Memo::new(map.person, group), dates })
    }

    fn take(&mut self, chosen: &mut Vec<(u32, Fate)>, group: &Group, reader: &mut EventReader) {
        let (roster, person) = (self.roster, reader.map.person);
        let rows = &Vec::from_iter(chosen.iter().map(|(row, _)| *row));
        let owners = match group.column(person).whole_numbers(rows) {
            // Without markers for missing values, a whole number is the id itself.
            Some(ids) if reader.map.source.format.missing.is_empty() => {
                &Vec::from_iter(ids.into_iter().map(|id| roster.find_number(id?)))
            }
            _ => self.owners.read(group, rows, |row| roster.find(&row.id(person).ok()??)),
        };
        let dates = self.dates.as_mut().map(|dates| dates.read(group, rows));
        keep_whole(chosen, owners, dates.as_ref(), reader);
    }
}

/// Leaves the rows whose code is undecided, whose person is unknown or whose date is bad or partial.
pub(super) fn keep_whole(
    chosen: &mut Vec<(u32, Fate)>,
    owners: &[Option<u32>],
    dates: Option<&Dates>,
    reader: &mut EventReader,
) {
    let (mut events, mut left) = (Vec::with_capacity(chosen.len()), Vec::new());
    let days = dates.map(|dates| dates.days.as_slice());
    let times = dates.map(|dates| &dates.times).filter(|times| !times.is_empty());
    for (at, ((row, fate), owner)) in chosen.iter().zip(owners).enumerate() {
        match (*owner, days.map_or(Some(None), |days| days[at]), fate.code()) {
            (Some(owner), Some(day), Some(code)) => {
                if let Some(times) = times {
                    reader.times.set(reader.kept.count() + events.len(), times.get(at));
                }
                events.push(Kept { owner, day, code });
            }
            _ => left.push((*row, *fate)),
        }
    }
    *chosen = left;
    reader.kept.extend(&events);
    count(&events, reader);
}

/// Enters kept events in the ledger, one by one only where there is something to say of them.
fn count(events: &[Kept], reader: &mut EventReader) {
    let people = reader.roster.map(|roster| &roster.people);
    let is_in_life = |owner: usize, day: Day| {
        people.is_none_or(|people| {
            (people.birth[owner] <= Some(day)) & (day <= people.death[owner].unwrap_or(Day::MAX))
        })
    };
    let [has_used, has_undated] =
        [Outcome::Used, Outcome::Undated].map(|own| reader.account.has_enough_people(own));
    let mut undated = 0;
    let mut is_plain = |kept: &Kept| {
        undated += u64::from(has_undated && kept.day.is_none());
        kept.day.map_or(has_undated, |day| is_in_life(kept.owner as usize, day))
    };
    let notable = Vec::from_iter(events.iter().filter(|kept| !has_used || !is_plain(kept)));
    reader.account.add_rows(Outcome::Used, (events.len() - notable.len()) as u64);
    reader.account.add_rows(Outcome::Undated, undated);
    for kept in notable {
        let key = match people {
            Some(people) => people.keys[kept.owner as usize],
            None => reader.ids.key(kept.owner),
        };
        reader.count_used(kept.owner, kept.day, || key);
    }
}

//! Takes events from a regular block of text a column at a time.
//!
//! As for Parquet, this only repeats what reading by row has already decided.

use super::EventReader;
use super::columnar::keep_whole;
use super::dates::{self, Dates, lone_slot};
use super::recent::{Columns, Recent};
use super::sieve::Fate;
use crate::data::cell::{Cell, Id, plain_whole};
use crate::data::ledger::Outcome;
use crate::data::mapping::Slot;
use crate::data::table::{Grid, Stop};

/// Codes are taken to be short until many prove longer.
#[derive(Default)]
pub(super) struct Fates {
    of_short: Option<Recent<1>>,
    of_long: Option<Recent<3>>,
}

pub(super) fn read(reader: &mut EventReader, grid: &Grid) -> Result<(), Stop> {
    let map = reader.map;
    let is_plain = grid.has_only(map.source.columns.len())
        && map.filter.is_empty()
        && map.deciding_slots().all(|slot| grid.has(slot));
    let (&[code], true) = (map.codes.as_slice(), is_plain) else {
        return grid.deliver_all(reader);
    };
    let mut chosen = choose(reader, grid, code);
    let date =
        map.date.as_ref().map(|date| Some((date, lone_slot(date).filter(|slot| grid.has(*slot))?)));
    if map.end.is_none() && map.fields.is_empty() && !matches!(date, Some(None)) {
        let format = &map.source.format;
        let dates =
            date.flatten().map(|(date, slot)| dates::in_text(date, slot, format, &chosen, grid));
        let owners = owners(&chosen, dates.as_ref(), grid, reader);
        keep_whole(&mut chosen, &owners, dates.as_ref(), reader);
    }
    let mut cells = grid.blank_cells();
    chosen.iter().try_for_each(|(row, fate)| {
        reader.decided = fate.code();
        grid.deliver(*row as usize, &mut cells, reader)
    })
}

/// The rows that may be needed. The others are entered in the ledger.
fn choose(reader: &mut EventReader, grid: &Grid, code: Slot) -> Vec<(u32, Fate)> {
    let (system, rows) = (reader.map.system.slot(), grid.rows());
    // Without a roster, every row makes a person.
    let may_drop = reader.roster.is_some() && reader.account.has_enough_people(Outcome::NotNeeded);
    let decide = |row: usize| {
        let cell = system.map_or(Cell::Missing, |slot| grid.cell(row, slot));
        let settled = reader.codes.settled_system(cell);
        Fate::of(settled.and_then(|own| reader.codes.verdict(own, grid.cell(row, code))), may_drop)
    };
    let columns = Columns(system.map(|slot| grid.cells(slot)), grid.cells(code));
    let Fates { of_short, of_long } = &mut reader.fates;
    let (chosen, too_long) = match of_long {
        Some(recent) => recent.choose(columns, rows, decide),
        None => of_short.get_or_insert_with(Recent::new).choose(columns, rows, decide),
    };
    if too_long > 4 + rows / 8 {
        of_long.get_or_insert_with(Recent::new);
    }
    reader.account.add_rows(Outcome::NotNeeded, (rows - chosen.len()) as u64);
    chosen
}

fn owners(
    chosen: &[(u32, Fate)],
    dates: Option<&Dates>,
    grid: &Grid,
    reader: &mut EventReader,
) -> Vec<Option<u32>> {
    let (format, slot) = (&reader.map.source.format, reader.map.person);
    let (written, mut cells) = (grid.cells(slot), grid.blank_cells());
    let number = |(row, _): &(u32, Fate)| plain_whole(written.of(*row as usize));
    // In a loop of their own, the look-ups wait for memory together.
    let numbers = Vec::from_iter(chosen.iter().map(number));
    let owner = |(at, number): (usize, Option<i64>)| {
        let (row, fate) = chosen[at];
        let id = match number.filter(|_| format.missing.is_empty()) {
            Some(number) if let Some(roster) = reader.roster => return roster.find_number(number),
            Some(number) => Id::Whole(number),
            None => grid.one_cell(row as usize, slot, &mut cells).id(slot).ok()??,
        };
        // The id of a row that is skipped must not become a person.
        let is_sound =
            || fate.code().is_some() && dates.is_none_or(|dates| dates.days[at].is_some());
        match reader.roster {
            Some(roster) => roster.find(&id),
            None => (!format.skips_bad_rows || is_sound()).then(|| reader.ids.intern(&id)),
        }
    };
    numbers.into_iter().enumerate().map(owner).collect()
}

//! One thread's reading of one table of events. Columns are read only in the rows that need them.

use std::borrow::Cow;
use std::iter::zip;
use std::sync::Arc;

use super::buffer::{EventBuffer, KeptEvent};
use super::coded::BatchCodes;
use super::codes::CodeReader;
use super::detail_tables::DetailTable;
use super::ids::PersonIds;
use super::mentions::NoteReader;
use super::seen::SeenCodes;
use super::unrecorded::AbsentColumns;
use crate::base::day::Day;
use crate::data::accounting::BatchAccount;
use crate::data::columns::ColumnPart;
use crate::data::fields::{EventTiming, FieldReader, FilterReader, TimingReader, filled_dates};
use crate::data::ledger::{Account, RowOutcome};
use crate::data::mapping::EventsMap;
use crate::data::people::Roster;
use crate::data::table::{Batch, Stop, Worker, except, look_up, positions, rows_where};
use crate::data::times::Times;

pub(super) enum CodeSource<'a> {
    Codes(Box<CodeReader<'a>>),
    Notes(Box<NoteReader<'a>>),
}

/// Readers stand side by side, and each gets cache lines of its own.
#[repr(align(128))]
pub(super) struct EventReader<'a> {
    pub map: &'a EventsMap,
    roster: Option<&'a Roster>,
    filter: FilterReader<'a>,
    timing: TimingReader<'a>,
    pub code_source: CodeSource<'a>,
    pub seen: SeenCodes<'a>,
    pub fields: Vec<FieldReader<'a>>,
    /// Emptied once the table is read.
    detail_tables: Arc<[DetailTable<'a>]>,
    /// For each of those, a part for each field.
    pub detail_parts: Vec<Vec<ColumnPart>>,
    pub absent: AbsentColumns,
    /// Without a roster, people are all those who have a row.
    pub ids: PersonIds,
    pub kept: EventBuffer,
    pub times: Times,
    /// These two are empty unless the table has ends.
    pub ends: Vec<Option<Day>>,
    pub end_times: Times,
    pub account: Account,
    pub has_passed_a_row: bool,
}

impl Worker for EventReader<'_> {
    fn take(&mut self, batch: &Batch) -> Result<(), Stop> {
        let person = self.map.person;
        let passing = &*self.filter.passing(batch, batch.all_rows());
        self.has_passed_a_row |= !passing.is_empty();
        let coded = match &mut self.code_source {
            CodeSource::Codes(reader) => reader.read(batch, passing, &mut self.seen),
            CodeSource::Notes(reader) => reader.read(batch, passing, &mut self.seen),
        };
        let ids = if self.roster.is_none() { batch.ids(person, passing) } else { Vec::new() };
        let mut owners = match self.roster {
            Some(roster) => roster.owners(batch, person, &coded.rows),
            None => positions(passing, &coded.rows).map(|at| ids[at].as_ref().map(|_| 0)).collect(),
        };
        let known = &rows_where(&coded.rows, &owners, Option::is_some);
        let timings = self.timing.read(batch, known);
        self.fields.iter_mut().for_each(|field| field.read(batch, known));
        let keys = Vec::from_iter(
            self.detail_tables.iter().map(|table| table.keys_of_events(batch, known)),
        );
        let lacks_codes = self.absent.notice(self.map, batch);
        if let Some(roster) = self.roster.filter(|_| lacks_codes) {
            self.absent.add_people(roster.owners(batch, person, passing).into_iter().flatten());
        }
        let without_code = &coded.without_code;
        let unjoined = self.unjoined(batch, passing, &coded);
        let bad = &batch.bad_rows()?;

        owners.retain(Option::is_some);
        if self.roster.is_none() {
            // The id of a row that is skipped must not become a person.
            let mut numbers = vec![None; passing.len()];
            for at in positions(passing, &except(passing, bad)) {
                numbers[at] = ids[at].as_ref().map(|id| self.ids.intern(id));
            }
            owners = positions(passing, known).map(|at| numbers[at]).collect();
            self.absent.add_people(numbers.into_iter().flatten().take_while(|_| lacks_codes));
        }
        let used = &*except(known, bad);
        let places = self.keep(&coded, known, used, &owners, &timings);
        for ((table, keys), parts) in
            self.detail_tables.iter().zip(keys).zip(&mut self.detail_parts)
        {
            table.add_values(
                places.iter().map(|at| (owners[*at].unwrap_or_default(), keys[*at])),
                parts,
            );
        }

        let unknown = &*except(&coded.rows, known);
        let mut rows = BatchAccount::new(&mut self.account, batch, person);
        rows.add(RowOutcome::Skipped, bad);
        rows.add(RowOutcome::Unjoined, &except(&unjoined, bad));
        rows.add(RowOutcome::WithoutCode, &except(without_code, bad));
        rows.add_unknown(&except(unknown, bad), |id| {
            self.roster.is_some_and(|roster| roster.has_version(id))
        });
        rows.add_used(used);
        let listed = [&*except(&coded.rows, bad), &except(without_code, bad), bad];
        rows.add_others(RowOutcome::NotNeeded, listed);
        for (outcome, unusual) in unusual_days(self.roster, known, &owners, &timings) {
            rows.add(outcome, &except(&unusual, bad));
        }
        Ok(())
    }
}

impl<'a> EventReader<'a> {
    pub fn new(
        map: &'a EventsMap,
        roster: Option<&'a Roster>,
        code_source: CodeSource<'a>,
        seen: SeenCodes<'a>,
        detail_tables: Arc<[DetailTable<'a>]>,
        account: Account,
    ) -> Self {
        EventReader {
            map,
            roster,
            filter: FilterReader::new(&map.filter),
            timing: TimingReader::new(map),
            code_source,
            seen,
            fields: map.fields.values().map(|(field, _)| FieldReader::new(field)).collect(),
            detail_parts: detail_tables.iter().map(DetailTable::new_parts).collect(),
            detail_tables,
            absent: AbsentColumns::default(),
            ids: PersonIds::default(),
            kept: EventBuffer::default(),
            times: Times::default(),
            ends: Vec::new(),
            end_times: Times::default(),
            account,
            has_passed_a_row: false,
        }
    }

    /// Once its table is read.
    pub fn finish(&mut self) {
        self.detail_tables = Arc::default();
        if let CodeSource::Codes(reader) = &mut self.code_source {
            reader.add_rows(&mut self.seen);
        }
    }

    /// The names of the dates of which a partial one has been filled in.
    pub fn filled_dates(&self) -> impl Iterator<Item = String> {
        self.timing.filled_dates().chain(filled_dates(&self.map.fields, &self.fields))
    }

    /// The rows that lack a partner in the join, of those that are needed or might have been with one.
    fn unjoined(&self, batch: &Batch, passing: &[u32], coded: &BatchCodes) -> Vec<u32> {
        let mut rows = batch.unjoined(&coded.rows);
        let mut code_slots = self.map.codes.iter().copied().chain(self.map.system.slot());
        if code_slots.any(|slot| batch.is_joined(slot)) {
            rows.extend(batch.unjoined(&coded.without_code));
        }
        if self.map.filter.iter().any(|(slot, _)| batch.is_joined(*slot)) {
            rows.extend(batch.unjoined(&except(batch.all_rows(), passing)));
        }
        rows.sort_unstable();
        rows
    }

    /// Keeps the events of the `used` rows. Each `known` row has an owner and a timing. Gives
    /// the position among those of each event's row.
    fn keep(
        &mut self,
        coded: &BatchCodes,
        known: &[u32],
        used: &[u32],
        owners: &[Option<u32>],
        timings: &[EventTiming],
    ) -> Vec<usize> {
        let mut events = Cow::from(&coded.events);
        if used.len() < coded.rows.len() {
            events.to_mut().retain(|event| used.binary_search(&event.row).is_ok());
        }
        let rows = Vec::from_iter(events.iter().map(|event| event.row));
        let places = Vec::from_iter(positions(known, &rows));
        let first = self.kept.count();
        let kept = events.iter().zip(&places).map(|(event, at)| KeptEvent {
            owner: owners[*at].unwrap_or_default(),
            day: timings[*at].day,
            code: event.code,
        });
        self.kept.extend(&Vec::from_iter(kept));
        let timings = places.iter().map(|at| &timings[*at]);
        self.times.extend(first, timings.clone().map(|timing| timing.time));
        if self.map.has_ends() {
            self.ends.extend(timings.clone().map(|timing| timing.end));
            self.end_times.extend(first, timings.map(|timing| timing.end_time));
        }
        self.fields.iter_mut().for_each(|field| field.keep(&places));
        if let CodeSource::Notes(reader) = &mut self.code_source {
            reader.contexts.values.extend(events.iter().map(|event| event.context));
        }
        places
    }
}

/// The rows that are undated, before their person's birth, and after their death.
fn unusual_days(
    roster: Option<&Roster>,
    rows: &[u32],
    owners: &[Option<u32>],
    timings: &[EventTiming],
) -> [(RowOutcome, Vec<u32>); 3] {
    let [mut undated, mut early, mut late] = Default::default();
    // In loops of their own, the look-ups of many rows wait for memory together.
    let owners = Vec::from_iter(owners.iter().map(|owner| owner.unwrap_or_default()));
    let people = roster.map(|roster| &roster.people);
    let births = look_up(people.map_or(&[], |people| &people.birth), &owners);
    let deaths = look_up(people.map_or(&[], |people| &people.death), &owners);
    for ((row, timing), (birth, death)) in zip(rows, timings).zip(zip(births, deaths)) {
        let list: &mut Vec<u32> = match timing.day {
            None => &mut undated,
            day if day < birth => &mut early,
            Some(day) if day > death.unwrap_or(Day::MAX) => &mut late,
            _ => continue,
        };
        list.push(*row);
    }
    [
        (RowOutcome::Undated, undated),
        (RowOutcome::BeforeBirth, early),
        (RowOutcome::AfterDeath, late),
    ]
}

//! Reads the `[[events]]` tables, keeps the rows that the study needs, and sorts them.

mod columnar;
mod dates;
mod ids;
mod lines;
mod memo;
mod mentions;
mod recent;
mod sieve;
mod sort;

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::cell::{Cell, Read, Row};
use super::columns::{Column, ColumnPart, Interner};
use super::fields::{Field, Timing, passes};
use super::ledger::{Account, Outcome, person_key};
use super::mapping::{EventsMap, Mapping, Slot};
use super::notes::Dictionary;
use super::people::Roster;
use super::store::{Code, Events};
use super::table::{Grid, Group, Stop, Table, Worker, unshared};
use super::terminology::Terminology;
use super::vocabulary::{CodeReader, Coding, SeenCode, Vocabulary};
use super::{Request, Times};
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::base::memory;
use crate::base::mention::CONTEXT_COLUMN;
use crate::base::text::thousands;
use crate::plan::ColumnShape;
use ids::Ids;
use mentions::NoteReader;
use sort::{Details, Kept, Pile};

/// The engine keeps a row and one more bit in 32.
const MOST_EVENTS: usize = (1 << 31) - 1;

/// Readers stand side by side, and each gets cache lines of its own.
#[repr(align(128))]
struct EventReader<'a> {
    map: &'a EventsMap,
    roster: Option<&'a Roster>,
    /// Without a roster, people are all those who have a row.
    ids: Ids,
    codes: CodeReader<'a>,
    fates: lines::Fates,
    /// The needed code of the next row, where that has been decided already.
    decided: Option<u32>,
    found: Vec<u32>,
    kept: Pile,
    /// Empty unless the table has ends.
    ends: Vec<Option<Day>>,
    times: Times,
    /// Empty unless the table has ends.
    end_times: Times,
    columns: Vec<ColumnPart>,
    /// Empty unless the table has notes.
    contexts: ColumnPart,
    account: Account,
    has_passed_a_row: bool,
}

impl Worker for EventReader<'_> {
    #[inline]
    fn row(&mut self, row: &Row) -> Read<()> {
        if let Some(code) = self.decided.take() {
            self.found.clear();
            self.found.push(code);
            return self.keep(row);
        }
        let map = self.map;
        let key = || person_key(row, map.person);
        let mut outcome = Outcome::NotNeeded;
        if !map.filter.is_empty() && !passes(&map.filter, row)? {
            // It may fail only for want of the columns that the join supplies.
            let is_lacking = |(slot, _): &(Slot, _)| matches!(row.cells[*slot], Cell::Missing);
            if row.is_unjoined && map.filter.iter().any(is_lacking) {
                self.account.add(Outcome::Unjoined, key);
            }
            self.account.add(outcome, key);
            return Ok(());
        }
        self.has_passed_a_row = true;
        match self.codes.read(row, key, &mut self.found)? {
            Coding::Absent => outcome = Outcome::WithoutCode,
            Coding::NotNeeded => {}
            Coding::Needed => return self.keep(row),
        }
        self.pass_over(row, outcome)
    }

    fn skip(&mut self, row: &Row) {
        self.account.add(Outcome::Skipped, || person_key(row, self.map.person));
    }

    fn group(&mut self, group: &mut Group) -> Result<(), Stop> {
        columnar::read(self, group)
    }

    fn grid(&mut self, grid: &Grid) -> Result<(), Stop> {
        lines::read(self, grid)
    }
}

/// A row's person, its days and times, and its columns.
type Accepted<'a> = (u32, Timing, Vec<Field<'a>>);

impl<'a> EventReader<'a> {
    #[inline]
    fn pass_over(&mut self, row: &Row, outcome: Outcome) -> Read<()> {
        if self.roster.is_none()
            && let Some(id) = row.id(self.map.person)?
        {
            self.ids.intern(&id);
        }
        self.account.add(outcome, || person_key(row, self.map.person));
        Ok(())
    }

    /// Counts a row that is needed. `None` if it is of no known person.
    #[inline]
    fn accept<'r>(&mut self, row: &Row<'r>) -> Read<Option<Accepted<'r>>>
    where
        'a: 'r,
    {
        let map = self.map;
        let key = || person_key(row, map.person);
        if row.is_unjoined {
            self.account.add(Outcome::Unjoined, key);
        }
        let id = row.id(map.person)?;
        let known = id.as_ref().zip(self.roster).map(|(id, roster)| roster.find(id));
        let (Some(id), None | Some(Some(_))) = (&id, known) else {
            let outcome = self.roster.map(|roster| roster.why_absent(id.as_ref()));
            self.account.add(outcome.unwrap_or(Outcome::OfUnknownPeople), key);
            return Ok(None);
        };
        let timing = map.timing(row)?;
        let fields =
            map.fields.values().map(|(field, _)| field.read(row)).collect::<Read<Vec<_>>>()?;

        let owner = known.flatten().unwrap_or_else(|| self.ids.intern(id));
        self.count_used(owner, timing.day, key);
        self.account.add_remarks(row.remarks.get(), key);
        Ok(Some((owner, timing, fields)))
    }

    fn keep(&mut self, row: &Row) -> Read<()> {
        let Some((owner, timing, fields)) = self.accept(row)? else { return Ok(()) };
        for code in self.found.iter().filter(|code| self.codes.codes[**code as usize].is_needed) {
            self.times.set(self.kept.count(), timing.time);
            if self.map.end.is_some() {
                self.end_times.set(self.kept.count(), timing.end_time);
                self.ends.push(timing.end);
            }
            self.kept.extend(&[Kept { owner, day: timing.day, code: *code }]);
            self.columns.iter_mut().zip(&fields).for_each(|(column, field)| column.push(field));
        }
        Ok(())
    }

    #[inline]
    fn count_used(&mut self, owner: u32, day: Option<Day>, key: impl Fn() -> u64 + Copy) {
        self.account.add(Outcome::Used, key);
        let life = self.roster.map(|roster| {
            (roster.people.birth[owner as usize], roster.people.death[owner as usize])
        });
        match (day, life) {
            (None, _) => self.account.add(Outcome::Undated, key),
            (_, Some((birth, _))) if day < birth => self.account.add(Outcome::BeforeBirth, key),
            (Some(day), Some((_, Some(death)))) if day > death => {
                self.account.add(Outcome::AfterDeath, key)
            }
            _ => {}
        }
    }
}

pub(super) fn read(
    mapping: &Mapping,
    roster: Option<Roster>,
    terminology: &Terminology,
    request: Request,
    ledger: &mut Vec<Account>,
) -> Result<(Roster, Events, Vec<Code>, Vocabulary), Diagnostic> {
    let mut readers = Vec::new();
    let of_table = |map: &EventsMap| {
        map.notes
            .as_ref()
            .map(|notes| Dictionary::new(notes.triggers.as_ref(), request))
            .transpose()
    };
    let tables = Vec::from_iter(mapping.events_for(|system| request.uses(system)));
    let dictionaries = tables.iter().copied().map(of_table).collect::<Result<Vec<_>, _>>()?;
    for (map, dictionary) in tables.into_iter().zip(&dictionaries) {
        if roster.is_some() && dictionary.as_ref().is_some_and(|own| own.phrases.is_empty()) {
            continue;
        }
        let mut account = map.account().counting_to(request.min_cell);
        let (table, new) = (Table::open(&map.source, request.location)?, || EventReader {
            map,
            roster: roster.as_ref(),
            ids: Ids::default(),
            fates: lines::Fates::default(),
            decided: None,
            codes: CodeReader::new(map, mapping, terminology, request),
            found: unshared(),
            kept: Pile::default(),
            ends: Vec::new(),
            times: Times::default(),
            end_times: Times::default(),
            columns: map.fields.keys().map(|_| ColumnPart::default()).collect(),
            account: account.clone(),
            contexts: ColumnPart::default(),
            has_passed_a_row: false,
        });
        let of_table: Vec<EventReader> = match map.notes.as_ref().zip(dictionary.as_ref()) {
            Some((notes, dictionary)) => {
                let readers = table
                    .scan(request.progress, || NoteReader::new(new(), notes.text, dictionary))?;
                readers.into_iter().map(|reader| reader.events).collect()
            }
            None => table.scan(request.progress, new)?,
        };
        of_table.iter().for_each(|reader| account.merge(&reader.account));
        account.is_filtered_out =
            !map.filter.is_empty() && !of_table.iter().any(|reader| reader.has_passed_a_row);
        ledger.push(account);
        readers.extend(of_table);
    }
    let total: usize = readers.iter().map(|reader| reader.kept.count()).sum();
    if total > MOST_EVENTS {
        let limit = thousands(MOST_EVENTS as u64);
        return Err(Diagnostic::error(format!(
            "the study needs more events than the limit of {limit}"
        )));
    }
    memory::claim(
        sort::BYTES_AN_EVENT * total,
        &format!("sorting the {} events that the study needs", thousands(total as u64)),
    )?;

    let (vocabulary, (codes, renumberings)) = rayon::join(
        || Vocabulary::of(readers.iter().map(|reader| &reader.codes)),
        || sorted_codes(&readers),
    );
    let found = roster.is_none().then(|| renumber_people(&mut readers));
    let ends = join_ends(&mut readers);
    let end_times = if ends.is_some() { join_end_times(&mut readers) } else { Times::default() };
    let times = join_times(&mut readers);
    let details = Details { ends, times, end_times, columns: join_columns(mapping, &mut readers) };
    let piles = readers.into_iter().map(|reader| reader.kept).zip(renumberings).collect();
    let roster = roster.or(found).unwrap_or_default();
    let events = sort::by_person(piles, details, roster.people.count());
    Ok((roster, events, codes, vocabulary))
}

/// The codes of the kept events, sorted, and for each reader the position there of each of its own.
fn sorted_codes(readers: &[EventReader]) -> (Vec<Code>, Vec<Vec<u32>>) {
    let of_reader = |reader: &EventReader| {
        let (seen, mut interner) = (&reader.codes.codes, Interner::default());
        let mut is_kept = vec![false; seen.len()];
        reader.kept.iter().for_each(|kept| is_kept[kept.code as usize] = true);
        let number =
            |(seen, is_kept): (&SeenCode, bool)| is_kept.then(|| interner.intern(&seen.code));
        let numbers: Vec<Option<u32>> = seen.iter().zip(is_kept).map(number).collect();
        (interner, numbers)
    };
    let (interners, numbers): (Vec<_>, Vec<_>) = readers.par_iter().map(of_reader).unzip();
    let (codes, positions) = Interner::merge(interners);
    let of_own = |(numbers, positions): (Vec<Option<u32>>, Vec<u32>)| {
        numbers.iter().map(|number| number.map_or(u32::MAX, |at| positions[at as usize])).collect()
    };
    (codes, numbers.into_iter().zip(positions).map(of_own).collect())
}

fn renumber_people(readers: &mut [EventReader]) -> Roster {
    let (roster, renumberings) =
        Ids::merge(readers.iter_mut().map(|reader| std::mem::take(&mut reader.ids)).collect());
    readers.par_iter_mut().zip(renumberings).for_each(|(reader, numbers)| {
        reader.kept.iter_mut().for_each(|kept| kept.owner = numbers(kept.owner));
    });
    roster
}

/// `None` if every event ends on its own day.
fn join_ends(readers: &mut [EventReader]) -> Option<Vec<Option<Day>>> {
    readers.iter().find(|reader| reader.map.end.is_some())?;
    let mut ends = Vec::with_capacity(readers.iter().map(|reader| reader.kept.count()).sum());
    for reader in readers {
        match reader.map.end {
            Some(_) => ends.extend(std::mem::take(&mut reader.ends)),
            None => ends.extend(reader.kept.iter().map(|kept| kept.day)),
        }
    }
    Some(ends)
}

fn join_times(readers: &mut [EventReader]) -> Times {
    let part = |reader: &mut EventReader| (std::mem::take(&mut reader.times), reader.kept.count());
    Times::join(readers.iter_mut().map(part).collect())
}

fn join_end_times(readers: &mut [EventReader]) -> Times {
    let part = |reader: &mut EventReader| match reader.map.end {
        Some(_) => (std::mem::take(&mut reader.end_times), reader.kept.count()),
        None => (reader.times.clone(), reader.kept.count()),
    };
    Times::join(readers.iter_mut().map(part).collect())
}

fn join_columns(mapping: &Mapping, readers: &mut [EventReader]) -> BTreeMap<String, Column> {
    let mut columns = BTreeMap::new();
    for (name, shape) in mapping.schema().event_columns {
        let part = |reader: &mut EventReader| {
            let position = reader.map.fields.keys().position(|own| *own == name);
            (
                position.map(|at| std::mem::take(&mut reader.columns[at])).unwrap_or_default(),
                reader.kept.count(),
            )
        };
        let column = ColumnPart::join(&shape, readers.iter_mut().map(part).collect());
        columns.insert(name, column);
    }
    if readers.iter().any(|reader| reader.map.notes.is_some()) {
        let parts = readers
            .iter_mut()
            .map(|reader| (std::mem::take(&mut reader.contexts), reader.kept.count()));
        columns.insert(
            CONTEXT_COLUMN.to_owned(),
            ColumnPart::join(&ColumnShape::Category(None), parts.collect()),
        );
    }
    columns
}

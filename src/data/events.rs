//! Reads the `[[events]]` tables, keeps the rows that the study needs, and sorts them.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Request;
use super::cell::{Cell, Id, Read, Row};
use super::columns::{Column, ColumnPart, Interner};
use super::fields::passes;
use super::ledger::{Account, Outcome, person_key};
use super::mapping::{CategoryMap, EventsMap, Mapping, Slot};
use super::people::Roster;
use super::store::{Code, Events};
use super::table::{Table, Worker, unshared};
use super::vocabulary::{CodeReader, Coding, Vocabulary};
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;

/// Fields are in the order that events sort by.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Kept {
    /// The person while reading; once sorted by person, the event's row in the columns.
    owner: u32,
    day: Option<Day>,
    code: u32,
    end: Option<Day>,
}

/// Readers stand side by side, and each gets cache lines of its own.
#[repr(align(128))]
struct EventReader<'a> {
    map: &'a EventsMap,
    roster: Option<&'a Roster>,
    /// Without a roster, people are all those who have a row.
    ids: Interner<Id<'static>>,
    codes: CodeReader<'a>,
    found: Vec<u32>,
    kept: Vec<Kept>,
    columns: Vec<ColumnPart>,
    account: Account,
    has_passed_a_row: bool,
}

impl Worker for EventReader<'_> {
    #[inline]
    fn row(&mut self, row: &Row) -> Read<()> {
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
        if self.roster.is_none()
            && let Some(id) = row.id(map.person)?
        {
            self.ids.intern(&id.into_owned());
        }
        self.account.add(outcome, key);
        Ok(())
    }

    fn skip(&mut self, row: &Row) {
        self.account.add(Outcome::Skipped, || person_key(row, self.map.person));
    }
}

impl EventReader<'_> {
    fn keep(&mut self, row: &Row) -> Read<()> {
        let map = self.map;
        let key = || person_key(row, map.person);
        if row.is_unjoined {
            self.account.add(Outcome::Unjoined, key);
        }
        let id = row.id(map.person)?;
        let known = id.as_ref().zip(self.roster).map(|(id, roster)| roster.find(id));
        let (Some(id), None | Some(Some(_))) = (id, known) else {
            self.account.add(Outcome::OfUnknownPeople, key);
            return Ok(());
        };
        let day = map.date.as_ref().map_or(Ok(None), |date| date.read(row))?;
        let end = match (day, &map.end) {
            (Some(start), Some(end)) => Some(end.read(start, row)?),
            _ => day,
        };
        let fields =
            map.fields.values().map(|(field, _)| field.read(row)).collect::<Read<Vec<_>>>()?;

        let owner = known.flatten().unwrap_or_else(|| self.ids.intern(&id.into_owned()));
        for code in self.found.iter().filter(|code| self.codes.codes[**code as usize].is_needed) {
            self.kept.push(Kept { owner, day, code: *code, end });
            self.columns.iter_mut().zip(&fields).for_each(|(column, field)| column.push(field));
        }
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
        Ok(())
    }
}

pub(super) fn read(
    mapping: &Mapping,
    roster: Option<Roster>,
    request: Request,
    ledger: &mut Vec<Account>,
) -> Result<(Roster, Events, Vec<Code>, Vocabulary), Diagnostic> {
    let mut readers = Vec::new();
    for map in &mapping.events {
        let holds = if let CategoryMap::Fixed(system) = &map.system { system } else { "events" };
        let mut account =
            Account::new(map.source.title(), holds, map.date.is_some(), request.min_cell);
        let of_table =
            Table::open(&map.source, request.location)?.scan(request.progress, || EventReader {
                map,
                roster: roster.as_ref(),
                ids: Interner::default(),
                codes: CodeReader::new(map, mapping, request.codes, request.min_cell),
                found: unshared(),
                kept: Vec::new(),
                columns: map.fields.keys().map(|_| ColumnPart::default()).collect(),
                account: account.clone(),
                has_passed_a_row: false,
            })?;
        of_table.iter().for_each(|reader| account.merge(&reader.account));
        account.is_filtered_out =
            !map.filter.is_empty() && !of_table.iter().any(|reader| reader.has_passed_a_row);
        ledger.push(account);
        readers.extend(of_table);
    }
    if readers.iter().map(|reader| reader.kept.len()).sum::<usize>() >= u32::MAX as usize {
        return Err(Diagnostic::error(
            "the study needs more events than the limit of 4,294,967,294",
        ));
    }

    let vocabulary = Vocabulary::of(readers.iter().map(|reader| &reader.codes));
    let codes = renumber_codes(&mut readers);
    let found = roster.is_none().then(|| renumber_people(&mut readers));
    let columns = join_columns(mapping, &mut readers);
    let kept = readers.into_iter().map(|reader| reader.kept).collect();
    let roster = roster.or(found).unwrap_or_default();
    let events = sorted(kept, columns, roster.people.count());
    Ok((roster, events, codes, vocabulary))
}

/// Gives the codes of the kept events one sorted numbering.
fn renumber_codes(readers: &mut [EventReader]) -> Vec<Code> {
    let intern_kept = |reader: &mut EventReader| {
        let mut interner = Interner::default();
        let mut numbers = vec![None; reader.codes.codes.len()];
        for kept in &mut reader.kept {
            let position = kept.code as usize;
            kept.code = *numbers[position]
                .get_or_insert_with(|| interner.intern(&reader.codes.codes[position].code));
        }
        interner
    };
    let (codes, renumberings) = Interner::merge(readers.par_iter_mut().map(intern_kept).collect());
    readers.par_iter_mut().zip(renumberings).for_each(|(reader, numbers)| {
        reader.kept.iter_mut().for_each(|kept| kept.code = numbers[kept.code as usize]);
    });
    codes
}

fn renumber_people(readers: &mut [EventReader]) -> Roster {
    let (ids, renumberings) =
        Interner::merge(readers.iter_mut().map(|reader| std::mem::take(&mut reader.ids)).collect());
    for (reader, numbers) in readers.iter_mut().zip(renumberings) {
        reader.kept.iter_mut().for_each(|kept| kept.owner = numbers[kept.owner as usize]);
    }
    Roster::of_ids(ids)
}

fn join_columns(mapping: &Mapping, readers: &mut [EventReader]) -> BTreeMap<String, Column> {
    let mut columns = BTreeMap::new();
    for (name, shape) in mapping.schema().event_columns {
        let part = |reader: &mut EventReader| {
            let position = reader.map.fields.keys().position(|own| *own == name);
            (
                position.map(|at| std::mem::take(&mut reader.columns[at])).unwrap_or_default(),
                reader.kept.len(),
            )
        };
        let column = ColumnPart::join(&shape, readers.iter_mut().map(part).collect());
        columns.insert(name, column);
    }
    columns
}

/// A counting sort by person, then a sort of each person's events.
fn sorted(parts: Vec<Vec<Kept>>, columns: BTreeMap<String, Column>, people: usize) -> Events {
    let mut offsets = vec![0_u32; people + 1];
    parts.iter().flatten().for_each(|kept| offsets[kept.owner as usize + 1] += 1);
    (0..people).for_each(|person| offsets[person + 1] += offsets[person]);
    let mut events = vec![Kept::default(); offsets[people] as usize];
    let mut next = offsets.clone();
    for (kept, row) in parts.into_iter().flatten().zip(0..) {
        let next = &mut next[kept.owner as usize];
        events[*next as usize] = Kept { owner: row, ..kept };
        *next += 1;
    }

    let mut rest = events.as_mut_slice();
    let of_each_person = offsets
        .windows(2)
        .filter_map(|bounds| rest.split_off_mut(..(bounds[1] - bounds[0]) as usize));
    of_each_person.collect::<Vec<_>>().into_par_iter().for_each(|own| {
        own.sort_unstable_by(|one, other| {
            let by_column =
                |column: &Column| column.compare(one.owner as usize, other.owner as usize);
            let order = Kept { owner: 0, ..*one }.cmp(&Kept { owner: 0, ..*other });
            order.then_with(|| {
                columns.values().map(by_column).find(|order| order.is_ne()).unwrap_or(order)
            })
        });
    });
    let rows: Vec<u32> = if columns.is_empty() {
        Vec::new()
    } else {
        events.iter().map(|kept| kept.owner).collect()
    };
    Events {
        offsets,
        day: events.iter().map(|kept| kept.day).collect(),
        end: events.iter().map(|kept| kept.end).collect(),
        code: events.iter().map(|kept| kept.code).collect(),
        columns: columns.into_iter().map(|(name, column)| (name, column.gathered(&rows))).collect(),
    }
}

//! Reads every table of events, and puts together what the threads have kept.

use std::mem::take;
use std::sync::Arc;

use rayon::prelude::*;

use super::codes::CodeReader;
use super::detail_tables::DetailTable;
use super::details::DetailParts;
use super::ids::PersonIds;
use super::mentions::NoteReader;
use super::reader::{CodeSource, EventReader};
use super::seen::{self, SeenCodes};
use super::sort::{self, Unsorted};
use super::unrecorded;
use crate::base::code::{Code, SetIndex};
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::base::memory;
use crate::base::text::thousands;
use crate::data::columns::Interner;
use crate::data::ledger::Account;
use crate::data::mapping::Mapping;
use crate::data::notes::PhraseDictionary;
use crate::data::people::Roster;
use crate::data::request::Request;
use crate::data::store::UnrecordedCodes;
use crate::data::table;
use crate::data::terminology::Terminology;
use crate::data::vocabulary::Vocabulary;

/// The engine keeps a row and one more bit in 32.
const MOST_EVENTS: usize = (1 << 31) - 1;

pub(in crate::data) struct LoadedEvents {
    pub roster: Roster,
    pub unsorted: Unsorted,
    /// Those of the events, sorted.
    pub codes: Vec<Code>,
    pub vocabulary: Vocabulary,
    pub unrecorded: Vec<UnrecordedCodes>,
}

pub(in crate::data) fn read(
    mapping: &Mapping,
    roster: Option<Roster>,
    terminology: &Terminology,
    request: Request,
    ledger: &mut Vec<Account>,
) -> Checked<LoadedEvents> {
    let mut readers = Vec::new();
    let systems = request.systems();
    let needed = SetIndex::new(request.codes.iter().map(|set| &**set));
    let tables = Vec::from_iter(mapping.events_for(|system| systems.contains(system)));
    let dictionaries = tables.iter().map(|map| {
        let notes = map.notes.as_ref();
        notes.map(|notes| PhraseDictionary::new(notes.triggers.as_ref(), request)).transpose()
    });
    let dictionaries = dictionaries.collect::<Result<Vec<_>, _>>()?;
    for (map, dictionary) in tables.into_iter().zip(&dictionaries) {
        // Notes in which nothing is sought are read only where they tell who the people are.
        if roster.is_some() && dictionary.as_ref().is_some_and(|words| words.phrases.is_empty()) {
            continue;
        }
        let mut account = map.account().counting_to(request.min_cell);
        let details = map.details.iter().filter_map(|details| {
            Some(DetailTable::read(details, &account.holds, roster.as_ref()?, request))
        });
        let (details, of_details): (Vec<_>, Vec<_>) = details.collect::<Checked<_>>()?;
        let details = Arc::<[_]>::from(details);
        let files = table::open(&map.source, request.location)?;
        let mut of_table = files.scan(request.progress, || {
            let code_source = match map.notes.as_ref().zip(dictionary.as_ref()) {
                Some((notes, dictionary)) => {
                    CodeSource::Notes(NoteReader::new(notes.text, dictionary).into())
                }
                None => CodeSource::Codes(CodeReader::new(map, mapping, &systems).into()),
            };
            let seen = SeenCodes::new(terminology, &needed, request.min_cell);
            EventReader::new(
                map,
                roster.as_ref(),
                code_source,
                seen,
                details.clone(),
                account.clone(),
            )
        })?;
        of_table.iter().for_each(|reader| account.merge(&reader.account));
        account.is_filtered_out =
            !map.filter.is_empty() && !of_table.iter().any(|reader| reader.has_passed_a_row);
        account.filled_dates = Some(of_table.iter().flat_map(EventReader::filled_dates).collect());
        of_table.iter_mut().for_each(EventReader::finish);
        ledger.push(account);
        ledger.extend(of_details);
        readers.extend(of_table);
    }
    check_size(readers.iter().map(|reader| reader.kept.count()).sum())?;

    let found = roster.is_none().then(|| renumber_people(&mut readers));
    let people = roster.as_ref().or(found.as_ref()).map_or(0, |roster| roster.people.count());
    let unrecorded = unrecorded_codes(&readers, mapping, people);
    let details = DetailParts::taken_from(&mut readers, mapping);
    let seen = Vec::from_iter(readers.iter().map(|reader| (reader.map, &reader.seen)));
    let (details, (vocabulary, (codes, renumberings))) = rayon::join(
        || details.joined(),
        || rayon::join(|| seen::vocabulary(seen.into_iter()), || sorted_codes(&readers)),
    );
    let buffers = readers.into_iter().map(|reader| reader.kept).zip(renumberings).collect();
    let roster = roster.or(found).unwrap_or_default();
    Ok(LoadedEvents {
        roster,
        unsorted: Unsorted { buffers, details },
        codes,
        vocabulary,
        unrecorded,
    })
}

fn unrecorded_codes(
    readers: &[EventReader],
    mapping: &Mapping,
    people: usize,
) -> Vec<UnrecordedCodes> {
    let tables = readers.chunk_by(|one, other| std::ptr::eq(one.map, other.map));
    Vec::from_iter(tables.filter_map(|readers| {
        let parts = Vec::from_iter(readers.iter().map(|reader| &reader.absent));
        unrecorded::of_table(readers[0].map, mapping, &parts, people)
    }))
}

fn check_size(events: usize) -> Checked<()> {
    if events > MOST_EVENTS {
        let limit = thousands(MOST_EVENTS as u64);
        let message = format!("the study needs more events than the limit of {limit}");
        return Err(Diagnostic::error(message));
    }
    let work = format!("sorting the {} events that the study needs", thousands(events as u64));
    memory::claim(sort::BYTES_AN_EVENT * events, &work)
}

/// The codes of a reader's kept events, and the number among those of each code that it has seen.
fn kept_codes(reader: &EventReader) -> (Interner<Code>, Vec<Option<u32>>) {
    let mut is_kept = vec![false; reader.seen.codes.len()];
    reader.kept.iter().for_each(|kept| is_kept[kept.code as usize] = true);
    let mut interner = Interner::default();
    let seen = reader.seen.codes.iter().zip(is_kept);
    let numbers =
        seen.map(|(seen, is_kept)| is_kept.then(|| interner.intern(&seen.code))).collect();
    (interner, numbers)
}

/// The codes of the kept events, sorted, and for each reader the position there of each of its codes.
fn sorted_codes(readers: &[EventReader]) -> (Vec<Code>, Vec<Vec<u32>>) {
    let (interners, numbers): (Vec<_>, Vec<_>) = readers.par_iter().map(kept_codes).unzip();
    let (codes, positions) = Interner::merge(interners);
    let renumberings = numbers.into_iter().zip(positions).map(|(numbers, positions)| {
        numbers.iter().map(|number| number.map_or(u32::MAX, |at| positions[at as usize])).collect()
    });
    (codes, renumberings.collect())
}

fn renumber_people(readers: &mut [EventReader]) -> Roster {
    let (roster, renumberings) =
        PersonIds::merge(readers.iter_mut().map(|reader| take(&mut reader.ids)).collect());
    readers.par_iter_mut().zip(renumberings).for_each(|(reader, numbers)| {
        reader.kept.iter_mut().for_each(|kept| kept.owner = numbers(kept.owner));
        reader.absent.people.iter_mut().for_each(|person| *person = numbers(*person));
    });
    roster
}

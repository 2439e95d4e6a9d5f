//! Reads a table of notes as events: one for each mention of a phrase.

use super::EventReader;
use super::sort::Kept;
use crate::base::mention::{Context, Mark, SYSTEMS};
use crate::data::cell::{Read, Row};
use crate::data::fields::{Field, passes};
use crate::data::ledger::{Outcome, person_key};
use crate::data::mapping::Slot;
use crate::data::notes::{Dictionary, Scanner};
use crate::data::store::Code;
use crate::data::table::Worker;

pub(super) struct NoteReader<'a> {
    pub events: EventReader<'a>,
    text: Slot,
    dictionary: &'a Dictionary,
    scanner: Scanner,
    /// For each phrase in each of the two systems, its number among the reader's codes once it is met.
    numbers: Vec<[Option<u32>; 2]>,
    level: String,
}

impl<'a> NoteReader<'a> {
    pub fn new(events: EventReader<'a>, text: Slot, dictionary: &'a Dictionary) -> Self {
        let (scanner, level) = Default::default();
        NoteReader {
            events,
            text,
            dictionary,
            scanner,
            numbers: vec![[None; 2]; dictionary.phrases.len()],
            level,
        }
    }
}

impl Worker for NoteReader<'_> {
    fn row(&mut self, row: &Row) -> Read<()> {
        let (map, events, phrases) = (self.events.map, &mut self.events, &self.dictionary.phrases);
        let key = || person_key(row, map.person);
        if !passes(&map.filter, row)? {
            events.account.add(Outcome::NotNeeded, key);
            return Ok(());
        }
        events.has_passed_a_row = true;
        self.scanner.scan(self.dictionary, &row.text(self.text)?.unwrap_or_default());
        if self.scanner.mentions.is_empty() {
            return events.pass_over(row, Outcome::NotNeeded);
        }
        let Some((owner, timing, fields)) = events.accept(row)? else { return Ok(()) };
        for (at, mention) in self.scanner.mentions.iter().enumerate() {
            Context::write(
                mention.marks,
                self.scanner.longer(at).map(|phrase| phrases[phrase].as_str()),
                &mut self.level,
            );
            let is_affirmed = mention.marks & !Mark::Historical.bit() == 0;
            for (system, name) in SYSTEMS.into_iter().enumerate().skip(usize::from(!is_affirmed)) {
                let new = || {
                    events.codes.number_of(Code {
                        code: phrases[mention.phrase].clone(),
                        system: name.to_owned(),
                    })
                };
                let code = *self.numbers[mention.phrase][system].get_or_insert_with(new);
                if events.codes.codes[code as usize].is_needed {
                    events.times.set(events.kept.count(), timing.time);
                    events.kept.extend(&[Kept { owner, day: timing.day, code }]);
                    events
                        .columns
                        .iter_mut()
                        .zip(&fields)
                        .for_each(|(column, field)| column.push(field));
                    events.contexts.push(&Field::Category(Some(self.level.as_str().into())));
                }
            }
        }
        Ok(())
    }

    fn skip(&mut self, row: &Row) {
        self.events.skip(row);
    }
}

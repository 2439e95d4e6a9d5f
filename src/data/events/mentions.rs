//! Reads a table of notes as events: one for each mention of a phrase.

use super::coded::{BatchCodes, CodedEvent};
use super::seen::SeenCodes;
use crate::base::code::Code;
use crate::base::mention::{Mark, MentionContext, SYSTEMS};
use crate::data::columns::ColumnPart;
use crate::data::mapping::Slot;
use crate::data::notes::{PhraseDictionary, Scanner};
use crate::data::table::Batch;

pub(super) struct NoteReader<'a> {
    text: Slot,
    dictionary: &'a PhraseDictionary,
    scanner: Scanner,
    /// For each phrase in each of the two systems, its number among the codes seen once it is met.
    numbers: Vec<[Option<u32>; 2]>,
    pub contexts: ColumnPart,
}

impl<'a> NoteReader<'a> {
    pub fn new(text: Slot, dictionary: &'a PhraseDictionary) -> Self {
        let numbers = vec![[None; 2]; dictionary.phrases.len()];
        let scanner = Scanner::default();
        NoteReader { text, dictionary, scanner, numbers, contexts: ColumnPart::default() }
    }

    pub fn read(&mut self, batch: &Batch, rows: &[u32], seen: &mut SeenCodes) -> BatchCodes {
        let mut coded = BatchCodes::new(Vec::new(), 0);
        let texts = batch.read(self.text, rows, |notation, cell| notation.text(cell));
        for (row, text) in rows.iter().zip(texts) {
            self.scanner.scan(self.dictionary, &text.unwrap_or_default());
            if !self.scanner.mentions.is_empty() {
                coded.rows.push(*row);
                self.add_mentions(*row, seen, &mut coded.events);
            }
        }
        coded
    }

    fn add_mentions(&mut self, row: u32, seen: &mut SeenCodes, events: &mut Vec<CodedEvent>) {
        let phrases = &self.dictionary.phrases;
        let mut level = String::new();
        for (at, mention) in self.scanner.mentions.iter().enumerate() {
            let longer = self.scanner.longer(at).map(|phrase| phrases[phrase].as_str());
            MentionContext::write(mention.marks, longer, &mut level);
            let is_affirmed = mention.marks & !Mark::Historical.bit() == 0;
            // The first system has only the affirmed mentions.
            for (system, name) in SYSTEMS.into_iter().enumerate().skip(usize::from(!is_affirmed)) {
                let code = *self.numbers[mention.phrase][system].get_or_insert_with(|| {
                    let code = phrases[mention.phrase].clone();
                    seen.number_of(Code { code, system: name.to_owned() })
                });
                if seen.is_needed(code) {
                    events.push(CodedEvent { row, code, context: self.contexts.value_of(&level) });
                }
            }
        }
    }
}

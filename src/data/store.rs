//! The rows that a study needs, in columns, in an order that owes nothing to the files'.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::{Account, Column, Terminology, Vocabulary};
use crate::base::day::Day;
use crate::base::text::hexadecimal;

#[derive(Debug)]
pub struct Store {
    pub people: People,
    pub events: Events,
    /// The codes of the stored events, sorted.
    pub codes: Vec<Code>,
    pub labels: BTreeMap<Code, String>,
    pub terminology: Terminology,
    pub vocabulary: Vocabulary,
    pub ledger: Vec<Account>,
}

/// In normal form.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Code {
    pub code: String,
    pub system: String,
}

/// In the order of their ids or, without ids, of their values.
#[derive(Debug, Default)]
pub struct People {
    /// A hash of each id.
    pub keys: Vec<u64>,
    /// Empty unless they were asked for.
    pub ids: Vec<String>,
    pub birth: Vec<Option<Day>>,
    pub death: Vec<Option<Day>>,
    pub columns: BTreeMap<String, Column>,
    /// For each link, the position of the person that each one's points to.
    pub links: BTreeMap<String, Vec<Option<u32>>>,
    /// Where each person's periods start in `periods`, and where the last person's end.
    pub period_offsets: Vec<u32>,
    /// A person's are in order, and neither overlap nor touch.
    pub periods: Vec<Period>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Period {
    pub start: Day,
    /// [`Day::MAX`] for a period that is open.
    pub end: Day,
}

/// By person, then by day with undated events first, then by code, end and columns.
#[derive(Debug, Default)]
pub struct Events {
    /// Where each person's events start, and where the last person's end.
    pub offsets: Vec<u32>,
    pub day: Arc<Vec<Option<Day>>>,
    /// Shares the memory of `day` where no table has ends.
    pub end: Arc<Vec<Option<Day>>>,
    /// Positions in [`Store::codes`].
    pub code: Vec<u32>,
    pub columns: BTreeMap<String, Column>,
}

impl People {
    pub fn count(&self) -> usize {
        self.keys.len()
    }

    pub fn periods_of(&self, person: usize) -> &[Period] {
        &self.periods
            [self.period_offsets[person] as usize..self.period_offsets[person + 1] as usize]
    }
}

impl Events {
    pub fn rows_of(&self, person: usize) -> Range<usize> {
        self.offsets[person] as usize..self.offsets[person + 1] as usize
    }
}

impl Store {
    /// A hash of all that is stored. It is the same whatever the files' format or order of rows.
    pub fn digest(&self) -> String {
        let (people, events) = (&self.people, &self.events);
        let mut hash = Hash(Sha256::new());
        hash.all(&people.keys, |key| key.to_le_bytes());
        for days in [&people.birth, &people.death, &*events.day, &*events.end] {
            hash.all(days, |day| day_bytes(*day));
        }
        for numbers in [&people.period_offsets, &events.offsets, &events.code] {
            hash.all(numbers, |number| number.to_le_bytes());
        }
        hash.all(&people.periods, |period| day_bytes(Some(period.start)));
        hash.all(&people.periods, |period| day_bytes(Some(period.end)));
        self.codes
            .iter()
            .flat_map(|code| [&code.system, &code.code])
            .for_each(|text| hash.text(text));
        for (name, targets) in &people.links {
            hash.text(name);
            hash.all(targets, |target| target.unwrap_or(u32::MAX).to_le_bytes());
        }
        for (name, column) in people.columns.iter().chain(&events.columns) {
            hash.text(name);
            match column {
                Column::Numbers(numbers) => hash.all(numbers, |number| number.to_le_bytes()),
                Column::Dates(days) => hash.all(days, |day| day_bytes(*day)),
                Column::Categories { levels, values } => {
                    levels.iter().for_each(|level| hash.text(level));
                    hash.all(values, |value| value.to_le_bytes());
                }
            }
        }
        hexadecimal(&hash.0.finalize())
    }
}

fn day_bytes(day: Option<Day>) -> [u8; 4] {
    day.map_or(i32::MIN, Day::number).to_le_bytes()
}

struct Hash(Sha256);

impl Hash {
    fn all<T, const N: usize>(&mut self, values: &[T], bytes: impl Fn(&T) -> [u8; N]) {
        self.0.update((values.len() as u64).to_le_bytes());
        for chunk in values.chunks(4096) {
            self.0.update(chunk.iter().map(&bytes).collect::<Vec<_>>().as_flattened());
        }
    }

    fn text(&mut self, text: &str) {
        self.all(text.as_bytes(), |byte| [*byte]);
    }
}

//! The rows that a study needs, in columns, in an order that owes nothing to the files'.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::columns::Column;
use super::fields::Period;
use super::ledger::Account;
use super::terminology::{Ancestors, Terminology};
use super::times::Times;
use super::vocabulary::Vocabulary;
use crate::base::code::Code;
use crate::base::count::Count;
use crate::base::day::{Day, Time};
use crate::base::numbers::{Numbers, are_bytes, positions_where, to_byte};
use crate::base::text::hexadecimal;

/// Each part of the people has its own counts, so there are few.
const PARTS: usize = 16;

#[derive(Debug)]
pub struct Store {
    pub people: People,
    pub events: Events,
    pub inventory: Inventory,
}

/// What loading has found, apart from the rows themselves.
#[derive(Debug)]
pub struct Inventory {
    /// The codes of the needed events, sorted.
    pub codes: Vec<Code>,
    /// For each of those.
    pub code_counts: Vec<Count>,
    pub labels: BTreeMap<Code, String>,
    pub terminology: Terminology,
    /// Only in the systems that are rolled up.
    pub ancestors: Ancestors,
    pub vocabulary: Vocabulary,
    pub ledger: Vec<Account>,
    pub unrecorded: Vec<UnrecordedCodes>,
}

/// Of a table of undated events, some of whose files lack the column of codes that others have.
#[derive(Debug)]
pub struct UnrecordedCodes {
    pub systems: BTreeSet<String>,
    /// Those that other columns of the same files give.
    pub other_systems: BTreeSet<String>,
    pub column: String,
    /// The files without it, in their order.
    pub files: Vec<String>,
    /// For each person, whether they have a row in one of those.
    pub is_affected: Vec<bool>,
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

/// By person, then by day with undated events first, then by code, end, columns and times.
#[derive(Debug, Default)]
pub struct Events {
    /// Where each person's events start, and where the last person's end.
    pub offsets: Vec<u32>,
    pub day: Arc<Vec<Option<Day>>>,
    /// Shares the memory of `day` where no table has ends.
    pub end: Arc<Vec<Option<Day>>>,
    pub time: Arc<Times>,
    /// Shares the memory of `time` where no table has ends.
    pub end_time: Arc<Times>,
    /// Positions in [`Inventory::codes`].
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

    /// Those of these people who have events. A branch on each of them could not be predicted.
    pub fn owners_among(&self, people: Range<usize>) -> impl Iterator<Item = usize> {
        let bounds = self.offsets[people.start..=people.end].array_windows();
        let has_events = Vec::from_iter(bounds.map(|[start, end]| start < end));
        positions_where(&has_events, |has| *has)
            .into_iter()
            .map(move |at| people.start + at as usize)
    }
}

impl Store {
    pub fn parts_of_people(&self) -> impl ParallelIterator<Item = Range<usize>> + use<> {
        let people = self.people.count();
        (0..PARTS)
            .into_par_iter()
            .map(move |part| part * people / PARTS..(part + 1) * people / PARTS)
    }

    /// Counts the events by the class, of so many, that a function gives each.
    pub fn tally(&self, count: usize, class: impl Fn(usize) -> Option<usize> + Sync) -> Vec<Count> {
        // The rows, the people, and the latest of those, counted from 1.
        let blank = || vec![[0_u32; 3]; count];
        let parts = self.parts_of_people().fold(blank, |mut counts, people| {
            for person in self.events.owners_among(people) {
                let current = person as u32 + 1;
                for class in self.events.rows_of(person).filter_map(&class) {
                    let [rows, people, latest] = counts[class];
                    counts[class] = [rows + 1, people + u32::from(latest != current), current];
                }
            }
            counts
        });
        let mut totals = vec![Count::default(); count];
        for part in parts.collect::<Vec<_>>() {
            for (total, [rows, people, _]) in totals.iter_mut().zip(part) {
                *total += Count { rows: rows.into(), people: people.into() };
            }
        }
        totals
    }

    /// A hash of all that is stored. It is the same whatever the files' format or order of rows.
    pub(super) fn digest(&self) -> String {
        let Store { people, events, .. } = self;
        let mut hash = StoreHasher(blake3::Hasher::new());
        hash.all(&people.keys, |key| key.to_le_bytes());
        let ends = if events.end == events.day { &[] } else { events.end.as_slice() };
        for days in [&people.birth, &people.death, events.day.as_slice(), ends] {
            hash.all(days, |day| day_bytes(*day));
        }
        let times = events.time.as_slice();
        let end_times = events.end_time.as_slice();
        if !times.is_empty() || !end_times.is_empty() {
            hash.all(times, |time| time_bytes(*time));
        }
        if end_times != times {
            hash.all(end_times, |time| time_bytes(*time));
        }
        for numbers in [&people.period_offsets, &events.offsets, &events.code] {
            hash.all(numbers, |number| number.to_le_bytes());
        }
        hash.all(&people.periods, |period| day_bytes(Some(period.start)));
        hash.all(&people.periods, |period| day_bytes(Some(period.end)));
        for code in &self.inventory.codes {
            hash.text(&code.system);
            hash.text(&code.code);
        }
        for (name, targets) in &people.links {
            hash.text(name);
            hash.all(targets, |target| target.unwrap_or(u32::MAX).to_le_bytes());
        }
        for (name, column) in people.columns.iter().chain(&events.columns) {
            hash.text(name);
            match column {
                Column::Numbers(numbers) => hash.numbers(numbers),
                Column::SparseNumbers(numbers) => hash.numbers(&numbers.to_dense()),
                Column::Dates(days) => hash.all(days, |day| day_bytes(*day)),
                Column::Categories { levels, values } => {
                    levels.iter().for_each(|level| hash.text(level));
                    hash.all(values, |value| value.to_le_bytes());
                }
            }
        }
        hexadecimal(hash.0.finalize().as_bytes())
    }
}

fn day_bytes(day: Option<Day>) -> [u8; 4] {
    day.map_or(i32::MIN, Day::number).to_le_bytes()
}

fn time_bytes(time: Option<Time>) -> [u8; 8] {
    time.map_or(i64::MIN, Time::micros).to_le_bytes()
}

struct StoreHasher(blake3::Hasher);

impl StoreHasher {
    /// Chunks of a fixed size are hashed in parallel, so the threads do not change the result.
    fn all<T: Sync, const N: usize>(&mut self, values: &[T], bytes: impl Fn(&T) -> [u8; N] + Sync) {
        self.0.update(&(values.len() as u64).to_le_bytes());
        let digests = values.par_chunks((1 << 16) / N).map(|chunk| {
            let all = Vec::from_iter(chunk.iter().map(&bytes));
            // One value stands for a chunk that has no other, as of undated events.
            let is_uniform = all[1..].as_flattened() == all[..all.len() - 1].as_flattened();
            blake3::hash(all[..if is_uniform { 1 } else { all.len() }].as_flattened())
        });
        digests.collect::<Vec<_>>().iter().for_each(|digest| _ = self.0.update(digest.as_bytes()));
    }

    /// A column that only rows which are not kept made wide is hashed as if they had not been there.
    fn numbers(&mut self, numbers: &Numbers) {
        match numbers {
            Numbers::Bytes(bytes) => self.all(bytes, |byte| [*byte]),
            Numbers::Floats(floats) if are_bytes(floats) => {
                self.all(floats, |float| [to_byte(*float)])
            }
            Numbers::Floats(floats) => self.all(floats, |float| float.to_le_bytes()),
        }
    }

    fn text(&mut self, text: &str) {
        self.0.update(&(text.len() as u64).to_le_bytes());
        self.0.update(text.as_bytes());
    }
}

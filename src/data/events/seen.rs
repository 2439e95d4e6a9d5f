//! The systems and codes that one thread has met in one table, each with some of its people.

use std::collections::BTreeMap;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::base::code::{Code, SetIndex};
use crate::data::ledger::Headcount;
use crate::data::mapping::EventsMap;
use crate::data::terminology::Terminology;
use crate::data::vocabulary::{SeenCode, Vocabulary};

pub(super) struct SeenCodes<'a> {
    pub terminology: &'a Terminology,
    needed: &'a SetIndex<'a>,
    min_cell: u64,
    /// The empty name stands for all the table's systems, where each code tells its own.
    systems: Vec<(String, Headcount)>,
    numbers: HashMap<Code, u32>,
    pub codes: Vec<SeenCode>,
}

impl<'a> SeenCodes<'a> {
    pub fn new(terminology: &'a Terminology, needed: &'a SetIndex<'a>, min_cell: u64) -> Self {
        let (systems, numbers, codes) = Default::default();
        SeenCodes { terminology, needed, min_cell, systems, numbers, codes }
    }

    pub fn number_of(&mut self, code: Code) -> u32 {
        *self.numbers.entry(code).or_insert_with_key(|code| {
            let ancestors = self.terminology.ancestors(code);
            let is_needed =
                self.needed.containing(&code.system, &code.code, &ancestors).next().is_some();
            let tally = Headcount::new(self.min_cell);
            self.codes.push(SeenCode { code: code.clone(), is_needed, tally, rows: 0 });
            self.codes.len() as u32 - 1
        })
    }

    pub fn is_needed(&self, number: u32) -> bool {
        self.codes[number as usize].is_needed
    }

    /// Tells whether the system and all the codes now have enough people.
    pub fn add_person(&mut self, system: Option<&str>, codes: &[u32], person: u64) -> bool {
        let mut has_enough = true;
        if let Some(name) = system {
            // `==` calls `memcmp`, which some processors take a hundred times as long over for an empty text.
            let tally = match self
                .systems
                .iter_mut()
                .find(|(known, _)| known.bytes().eq(name.bytes()))
            {
                Some((_, tally)) => tally,
                None => {
                    &mut self.systems.push_mut((name.to_owned(), Headcount::new(self.min_cell))).1
                }
            };
            tally.add(|| person);
            has_enough = tally.is_full();
        }
        for code in codes {
            let tally = &mut self.codes[*code as usize].tally;
            tally.add(|| person);
            has_enough &= tally.is_full();
        }
        has_enough
    }
}

pub(super) fn vocabulary<'a>(
    parts: impl Iterator<Item = (&'a EventsMap, &'a SeenCodes<'a>)>,
) -> Vocabulary {
    let mut systems: BTreeMap<String, Headcount> = BTreeMap::new();
    let mut all = Vec::new();
    for (map, seen) in parts {
        for (name, tally) in &seen.systems {
            let names = if name.is_empty() {
                map.systems().unwrap_or_default()
            } else {
                [name.clone()].into()
            };
            names.into_iter().for_each(|name| systems.entry(name).or_default().merge(tally));
        }
        all.extend(seen.codes.iter().map(|seen| (leading_bytes(&seen.code.code), seen)));
    }
    all.par_sort_unstable_by_key(|(start, seen)| (*start, &seen.code));
    let codes = all.par_chunk_by(|one, other| one.0 == other.0 && one.1.code == other.1.code);
    let codes = codes.map(|same| {
        let mut tally = Headcount::default();
        same.iter().for_each(|(_, seen)| tally.merge(&seen.tally));
        let rows = same.iter().map(|(_, seen)| seen.rows).sum();
        let SeenCode { code, is_needed, .. } = same[0].1;
        SeenCode { code: code.clone(), is_needed: *is_needed, tally, rows }
    });
    Vocabulary { systems, codes: codes.collect() }
}

/// The first eight, as a number that never sorts against the text, and is quicker to compare.
fn leading_bytes(text: &str) -> u64 {
    u64::from_be_bytes(std::array::from_fn(|at| text.as_bytes().get(at).copied().unwrap_or(0)))
}

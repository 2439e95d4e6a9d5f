//! Decides which rows of a Parquet row group are needed, once for each system and code in it.

use super::EventReader;
use super::memo::Memo;
use crate::data::cell::Cell;
use crate::data::fields::passes;
use crate::data::ledger::Outcome;
use crate::data::mapping::Slot;
use crate::data::table::Group;
use crate::data::vocabulary::Verdict;

/// One of the constants, or else the number of the row's needed code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fate(u32);

impl Fate {
    const UNDECIDED: Fate = Fate(u32::MAX);
    const NOT_NEEDED: Fate = Fate(u32::MAX - 1);
}

pub(super) struct Sieve {
    tests: Vec<Memo<bool>>,
    system: Option<Slot>,
    code: Slot,
    /// For each lasting entry of the column of systems.
    systems: Vec<System>,
    /// For each row of the batch: its entry in the column of systems, and its fate.
    system_entries: Vec<u32>,
    fates: Vec<Fate>,
}

#[derive(Clone, Default)]
struct System {
    settled: Option<usize>,
    /// For each lasting entry of the column of codes, once one is decided.
    fates: Vec<Fate>,
}

impl System {
    fn fate(&self, code_entry: u32) -> Fate {
        self.fates.get(code_entry as usize).copied().unwrap_or(Fate::UNDECIDED)
    }
}

impl Sieve {
    pub fn new(reader: &EventReader, code: Slot, group: &Group) -> Sieve {
        let system = reader.map.system.slot();
        Sieve {
            tests: reader.map.filter.iter().map(|(slot, _)| Memo::new(*slot, group)).collect(),
            system,
            code,
            systems: vec![System::default(); system.map_or(1, |slot| group.column(slot).lasting)],
            system_entries: Vec::new(),
            fates: Vec::new(),
        }
    }

    /// The rows of the batch that may be needed. The others are entered in the ledger.
    pub fn choose(&mut self, reader: &mut EventReader, group: &Group) -> Vec<u32> {
        let codes = &group.column(self.code).entries;
        match self.system {
            Some(slot) => self.system_entries.clone_from(&group.column(slot).entries),
            None => self.system_entries.resize(codes.len(), 0),
        }
        let systems = self.systems.as_slice();
        let known = |(system, code): (&u32, &u32)| {
            systems.get(*system as usize).map_or(Fate::UNDECIDED, |system| system.fate(*code))
        };
        self.fates.clear();
        self.fates.extend(self.system_entries.iter().zip(codes).map(known));
        let may_drop = reader.account.has_enough_people(Outcome::NotNeeded);
        let mut from = 0;
        while let Some(skipped) =
            self.fates[from..].iter().position(|fate| *fate == Fate::UNDECIDED)
        {
            let row = from + skipped;
            self.fates[row] = self.decide(reader, group, row, may_drop).unwrap_or(Fate::UNDECIDED);
            from = row + 1;
        }
        if !self.tests.is_empty() {
            self.filter(reader, group, may_drop);
        }

        let (mut chosen, mut count) = (vec![0; codes.len()], 0);
        for (fate, row) in self.fates.iter().zip(0..) {
            // A branch on the fate could not be predicted.
            chosen[count] = row;
            count += usize::from(*fate != Fate::NOT_NEEDED);
        }
        chosen.truncate(count);
        reader.account.add_rows(Outcome::NotNeeded, (codes.len() - count) as u64);
        chosen
    }

    fn decide(
        &mut self,
        reader: &mut EventReader,
        group: &Group,
        row: usize,
        may_drop: bool,
    ) -> Option<Fate> {
        let system = self.systems.get_mut(self.system_entries[row] as usize)?;
        let codes = group.column(self.code);
        if system.fate(codes.entries[row]) != Fate::UNDECIDED {
            return Some(system.fate(codes.entries[row]));
        }
        let cell = || self.system.map_or(Cell::Missing, |slot| group.column(slot).cell(row));
        system.settled = system.settled.or_else(|| reader.codes.settled_system(cell()));
        let fate = match reader.codes.verdict(system.settled?, codes.cell(row))? {
            Verdict::Needed(code) => Fate(code),
            Verdict::NotNeeded => may_drop.then_some(Fate::NOT_NEEDED)?,
        };
        system.fates.resize(codes.lasting, Fate::UNDECIDED);
        if let Some(lasting) = system.fates.get_mut(codes.entries[row] as usize) {
            *lasting = fate;
        }
        Some(fate)
    }

    /// The first test that a row does not pass settles its fate.
    fn filter(&mut self, reader: &EventReader, group: &Group, may_drop: bool) {
        let mut rows = Vec::from_iter(0..self.fates.len() as u32);
        for (test, wanted) in self.tests.iter_mut().zip(reader.map.filter.chunks(1)) {
            let mut passed = test.read(group, &rows, |row| passes(wanted, row).ok()).iter();
            rows.retain(|row| {
                self.fates[*row as usize] = match passed.next() {
                    Some(Some(true)) => return true,
                    Some(Some(false)) if may_drop => Fate::NOT_NEEDED,
                    _ => Fate::UNDECIDED,
                };
                false
            });
        }
    }

    /// `None` for a chosen row that is undecided.
    #[inline]
    pub fn needed_code(&self, row: u32) -> Option<u32> {
        Some(self.fates[row as usize]).filter(|fate| *fate < Fate::NOT_NEEDED).map(|fate| fate.0)
    }
}

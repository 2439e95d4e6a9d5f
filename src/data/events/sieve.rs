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
    const FILTERED_OUT: Fate = Fate(u32::MAX - 1);
    const NOT_NEEDED: Fate = Fate(u32::MAX - 2);

    fn is_dropped(self) -> bool {
        (Fate::NOT_NEEDED..=Fate::FILTERED_OUT).contains(&self)
    }

    fn counts_for_its_system(self) -> bool {
        self <= Fate::NOT_NEEDED
    }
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
    /// Those that the reader has not counted.
    rows: u64,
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
        let may_drop = reader.account.of(Outcome::NotNeeded).has_enough_people();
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

        let (mut chosen, mut count, systems) =
            (vec![0; codes.len()], 0, self.systems.as_mut_slice());
        for ((fate, system), row) in self.fates.iter().zip(&self.system_entries).zip(0..) {
            // A branch on the fate could not be predicted.
            if let Some(system) = systems.get_mut(*system as usize) {
                system.rows += u64::from(fate.counts_for_its_system());
            }
            chosen[count] = row;
            count += usize::from(!fate.is_dropped());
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
                    Some(Some(false)) if may_drop => Fate::FILTERED_OUT,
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

    /// For a chosen row that goes to the reader, which counts it anew.
    pub fn forget(&mut self, row: u32) {
        if self.fates[row as usize].counts_for_its_system() {
            self.systems[self.system_entries[row as usize] as usize].rows -= 1;
        }
    }

    pub fn finish(self, reader: &mut EventReader) {
        for System { settled, rows, .. } in self.systems {
            settled.into_iter().for_each(|system| reader.codes.add_rows(system, rows));
        }
    }
}

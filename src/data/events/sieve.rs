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
pub(super) struct Fate(u32);

impl Fate {
    pub const UNDECIDED: Fate = Fate(u32::MAX);
    pub const NOT_NEEDED: Fate = Fate(u32::MAX - 1);

    pub fn of(verdict: Option<Verdict>, may_drop: bool) -> Fate {
        match verdict {
            Some(Verdict::Needed(code)) => Fate(code),
            Some(Verdict::NotNeeded) if may_drop => Fate::NOT_NEEDED,
            _ => Fate::UNDECIDED,
        }
    }

    #[inline]
    pub fn code(self) -> Option<u32> {
        (self < Fate::NOT_NEEDED).then_some(self.0)
    }
}

pub(super) struct Sieve {
    tests: Vec<Memo<bool>>,
    system: Option<Slot>,
    code: Slot,
    /// For each lasting entry of the column of systems.
    systems: Vec<System>,
    /// Tables with a fate for each lasting entry of the column of codes, and then for all others.
    /// The first stays undecided, and stands for the systems that have none of their own yet.
    fates: Vec<Fate>,
}

#[derive(Clone, Copy, Default)]
struct System {
    settled: Option<usize>,
    /// Where its table of fates starts.
    table: usize,
}

impl Sieve {
    pub fn new(reader: &EventReader, code: Slot, group: &Group) -> Sieve {
        let system = reader.map.system.slot();
        let systems = system.map_or(1, |slot| group.column(slot).lasting);
        Sieve {
            tests: reader.map.filter.iter().map(|(slot, _)| Memo::new(*slot, group)).collect(),
            system,
            code,
            systems: vec![System::default(); systems],
            fates: vec![Fate::UNDECIDED; group.column(code).lasting + 1],
        }
    }

    /// The rows of the batch that may be needed. The others are entered in the ledger.
    pub fn choose(&mut self, reader: &mut EventReader, group: &Group) -> Vec<(u32, Fate)> {
        let codes = group.column(self.code);
        let mut chosen = match self.system {
            Some(slot) => self.sift(group.column(slot).entries.iter().copied(), group),
            None => self.sift(std::iter::repeat_n(0, codes.entries.len()), group),
        };
        let may_drop = reader.account.has_enough_people(Outcome::NotNeeded);
        for (row, fate) in chosen.iter_mut().filter(|(_, fate)| *fate == Fate::UNDECIDED) {
            *fate = self.decide(reader, group, *row as usize, may_drop).unwrap_or(Fate::UNDECIDED);
        }
        if !self.tests.is_empty() {
            self.filter(&mut chosen, reader, group, may_drop);
        }
        chosen.retain(|(_, fate)| *fate != Fate::NOT_NEEDED);
        reader.account.add_rows(Outcome::NotNeeded, (codes.entries.len() - chosen.len()) as u64);
        chosen
    }

    /// A `where` sees every row, since a cell that it cannot read is an error in any.
    fn sift(&self, systems: impl Iterator<Item = u32>, group: &Group) -> Vec<(u32, Fate)> {
        let (codes, keeps_all) = (group.column(self.code), !self.tests.is_empty());
        let (mut chosen, mut count) = (vec![(0, Fate(0)); codes.entries.len()], 0);
        let (tables, fates) = (self.systems.as_slice(), self.fates.as_slice());
        for (row, (system, code)) in systems.zip(&codes.entries).enumerate() {
            let table = tables.get(system as usize).map_or(0, |own| own.table);
            let fate = fates[table + (*code as usize).min(codes.lasting)];
            // A branch on the fate could not be predicted.
            chosen[count] = (row as u32, fate);
            count += usize::from((fate != Fate::NOT_NEEDED) | keeps_all);
        }
        chosen.truncate(count);
        chosen
    }

    fn decide(
        &mut self,
        reader: &mut EventReader,
        group: &Group,
        row: usize,
        may_drop: bool,
    ) -> Option<Fate> {
        let (column, codes) = (self.system.map(|slot| group.column(slot)), group.column(self.code));
        let cell = || column.map_or(Cell::Missing, |column| column.cell(row));
        let Some(system) = self.systems.get_mut(column.map_or(0, |own| own.entries[row] as usize))
        else {
            let settled = reader.codes.settled_system(cell())?;
            return Some(Fate::of(reader.codes.verdict(settled, codes.cell(row)), may_drop));
        };
        system.settled = system.settled.or_else(|| reader.codes.settled_system(cell()));
        let (settled, code) = (system.settled?, (codes.entries[row] as usize).min(codes.lasting));
        if system.table == 0 {
            system.table = self.fates.len();
            self.fates.resize(system.table + codes.lasting + 1, Fate::UNDECIDED);
        }
        let known = &mut self.fates[system.table + code];
        if *known != Fate::UNDECIDED {
            return Some(*known);
        }
        let fate = Fate::of(reader.codes.verdict(settled, codes.cell(row)), may_drop);
        *known = if code < codes.lasting { fate } else { Fate::UNDECIDED };
        Some(fate)
    }

    /// The first test that a row does not pass settles its fate. `all` has every row of the batch.
    fn filter(
        &mut self,
        all: &mut [(u32, Fate)],
        reader: &EventReader,
        group: &Group,
        may_drop: bool,
    ) {
        let mut rows = Vec::from_iter(0..all.len() as u32);
        for (test, wanted) in self.tests.iter_mut().zip(reader.map.filter.chunks(1)) {
            let mut passed = test.read(group, &rows, |row| passes(wanted, row).ok()).iter();
            rows.retain(|row| {
                all[*row as usize].1 = match passed.next() {
                    Some(Some(true)) => return true,
                    Some(Some(false)) if may_drop => Fate::NOT_NEEDED,
                    _ => Fate::UNDECIDED,
                };
                false
            });
        }
    }
}

//! Decides once for each distinct cell of codes whether the study needs it.

use std::collections::BTreeSet;
use std::iter::zip;
use std::ops::Range;

use super::cell_codes::codes_in;
use super::coded::BatchCodes;
use super::seen::SeenCodes;
use super::states::{BriefState, CellStates, NO_CODE, NOT_NEEDED, ONE_CODE, UNREAD};
use crate::base::code::{is_of_drug_names, system_name};
use crate::base::numbers::positions_where;
use crate::data::cell::{Fault, FaultKind, Notation, RawCell};
use crate::data::fields::level_of;
use crate::data::mapping::{CategoryMap, EventsMap, Mapping, Slot, SystemOrigin};
use crate::data::table::{Batch, CellNumbers, Distinct, Memo, rows_where};

/// More than this many names mean that the column does not hold systems.
const MOST_SYSTEMS: usize = 500;

/// One thread's knowledge of the cells of one table.
pub(super) struct CodeReader<'a> {
    map: &'a EventsMap,
    mapping: &'a Mapping,
    used_systems: &'a BTreeSet<&'a str>,
    system_cells: Memo<u32>,
    /// The first stands for a missing system.
    systems: Vec<TableSystem>,
    cells: Distinct,
    states: CellStates,
    meanings: Vec<CellMeaning>,
    /// The codes of all meanings, by their numbers among those seen.
    codes: Vec<u32>,
    /// In a table of names of drugs, the rows of each distinct cell.
    rows_of_cells: Option<Vec<u32>>,
}

struct TableSystem {
    /// Empty where each code tells its own system.
    name: String,
    is_used: bool,
}

/// Of a cell in a system.
#[derive(Default)]
struct CellMeaning {
    system: u32,
    cell: u32,
    codes: Range<usize>,
    has_code: bool,
    is_needed: bool,
    /// Whether its system and its codes have enough people.
    is_counted: bool,
    fault: Option<Box<Fault>>,
}

/// A cell that is needed, or that may yet add to a tally.
#[derive(Clone, Copy)]
struct RelevantCell {
    row: u32,
    state: u32,
}

impl<'a> CodeReader<'a> {
    pub fn new(map: &'a EventsMap, mapping: &'a Mapping, used: &'a BTreeSet<&'a str>) -> Self {
        let mut systems = vec![TableSystem { name: String::new(), is_used: false }];
        match &map.system {
            SystemOrigin::Named(CategoryMap::Fixed(name)) => {
                let is_used = used.contains(name.as_str());
                systems.push(TableSystem { name: name.clone(), is_used })
            }
            SystemOrigin::Named(_) => {}
            _ => systems.push(TableSystem { name: String::new(), is_used: true }),
        }
        let has_names = systems.get(1).is_some_and(|only| is_of_drug_names(&only.name));
        CodeReader {
            rows_of_cells: has_names.then(Vec::new),
            map,
            mapping,
            used_systems: used,
            system_cells: Memo::default(),
            systems,
            cells: Distinct::default(),
            states: CellStates::default(),
            meanings: Vec::new(),
            codes: Vec::new(),
        }
    }

    pub fn read(&mut self, batch: &Batch, rows: &[u32], seen: &mut SeenCodes) -> BatchCodes {
        if self.cells.is_full() {
            self.add_rows(seen);
            (self.cells, self.states, self.meanings, self.codes) = Default::default();
        }
        let systems = self.read_systems(batch, rows);
        self.states.grow_to(self.systems.len());
        let mut has_code = vec![false; rows.len()];
        let mut relevant = Vec::new();
        let is_used = self.systems.iter().any(|system| system.is_used);
        let slots =
            self.map.codes.iter().copied().chain(self.map.source.columns.len()..batch.slots());
        for slot in slots.take(if is_used { usize::MAX } else { 1 }) {
            // For parts of cells, the position of each one's row.
            let (cells, parts) = match &self.map.split {
                _ if !is_used => {
                    let missing = self.cells.number(RawCell::Missing);
                    (CellNumbers::OfRows(vec![missing; rows.len()]), None)
                }
                Some(separator) => self.split(batch, slot, rows, separator),
                None => (batch.numbers_among(&mut self.cells, slot, rows), None),
            };
            let of_parts = systems.as_ref().zip(parts.as_ref());
            let of_parts =
                of_parts.map(|(all, rows)| Vec::from_iter(rows.iter().map(|at| all[*at])));
            let systems = of_parts.as_deref().or(systems.as_deref());
            let brief_states = self.states.brief_states(slot, &cells, systems);
            if let Some(counts) = &mut self.rows_of_cells {
                counts.resize(self.cells.count(), 0);
                (0..brief_states.len()).for_each(|at| counts[cells.get(at) as usize] += 1);
            }
            let is_code = |state: &BriefState| *state == BriefState::NotNeeded;
            match &parts {
                Some(all) => {
                    zip(all, &brief_states).for_each(|(at, it)| has_code[*at] |= is_code(it))
                }
                None => zip(&mut has_code, &brief_states).for_each(|(has, it)| *has |= is_code(it)),
            }
            // Most cells end here, and only the rest are looked at.
            let open = positions_where(&brief_states, |state| *state == BriefState::Open);
            relevant.reserve(open.len());
            for part in open.into_iter().map(|part| part as usize) {
                let at = parts.as_ref().map_or(part, |all| all[part]);
                let system = systems.map_or(1, |all| all[part]);
                let state = match self.states.get(system, cells.get(part)) {
                    UNREAD => self.new_meaning(system, cells.get(part), batch.notation(slot), seen),
                    state @ (NO_CODE | NOT_NEEDED) => {
                        has_code[at] |= state == NOT_NEEDED;
                        continue;
                    }
                    state => state,
                };
                let meaning = self.meanings.get(state as usize);
                has_code[at] |= meaning.is_none_or(|meaning| meaning.has_code);
                if let Some(fault) = meaning.and_then(|meaning| meaning.fault.as_ref()) {
                    batch.fault(rows[at], Fault { slot: Some(slot), ..(**fault).clone() });
                }
                relevant.push(RelevantCell { row: rows[at], state });
            }
        }
        if !relevant.is_sorted_by_key(|cell| cell.row) {
            relevant.sort_by_key(|cell| cell.row);
        }
        self.count_people(batch, &relevant, seen);
        // Unlike `all`, a fold has no branch, and so is vectorised.
        let without_code = match has_code.iter().fold(true, |all, has_code| all & has_code) {
            true => Vec::new(),
            false => rows_where(rows, &has_code, |has_code| !has_code),
        };
        self.coded(&relevant, without_code, seen)
    }

    /// Gives the codes the rows that have been counted of their cells.
    pub fn add_rows(&mut self, seen: &mut SeenCodes) {
        let Some(counts) = self.rows_of_cells.as_mut().map(std::mem::take) else { return };
        for meaning in &self.meanings {
            for code in &self.codes[meaning.codes.clone()] {
                seen.codes[*code as usize].rows += u64::from(counts[meaning.cell as usize]);
            }
        }
    }

    /// The position of each row's system. `None` if the table has only one.
    fn read_systems(&mut self, batch: &Batch, rows: &[u32]) -> Option<Vec<u32>> {
        let SystemOrigin::Named(category) = &self.map.system else { return None };
        let systems = &mut self.systems;
        Some(self.system_cells.read(batch, category.slot()?, rows, |notation, cell| {
            let Some(name) = level_of(category, notation, cell)?.map(|name| system_name(&name))
            else {
                return Ok(0);
            };
            if let Some(known) = systems.iter().position(|system| system.name == name) {
                return Ok(known as u32);
            } else if systems.len() > MOST_SYSTEMS {
                let help =
                    "`system` names a code system, such as \"icd10\"; the codes go under `code`";
                let fault = notation.bad("there are more systems than the limit of 500", help);
                return Err(Fault { kind: FaultKind::Mapping, ..fault });
            }
            systems.push(TableSystem { is_used: self.used_systems.contains(name.as_str()), name });
            Ok(systems.len() as u32 - 1)
        }))
    }

    /// The parts of the rows' cells: the number of each, and the position of its row.
    fn split(
        &mut self,
        batch: &Batch,
        slot: Slot,
        rows: &[u32],
        separator: &str,
    ) -> (CellNumbers<'static>, Option<Vec<usize>>) {
        let mut positions = Vec::new();
        let mut numbers = Vec::new();
        let mut at = 0;
        batch.read(slot, rows, |notation, cell| {
            let text = notation.written(cell).ok().filter(|_| matches!(cell, RawCell::Text(_)));
            match text.filter(|text| text.contains(separator) && !notation.is_missing(text)) {
                Some(text) if separator.contains('\n') || !text.contains(['\n', '\r']) => {
                    let parts = text.split(separator).map(|part| RawCell::Text(part.as_bytes()));
                    numbers.extend(parts.map(|part| self.cells.number(part)))
                }
                _ => numbers.push(self.cells.number(cell)),
            }
            positions.resize(numbers.len(), at);
            at += 1;
            Ok(())
        });
        (CellNumbers::OfRows(numbers), Some(positions))
    }

    #[cold]
    fn new_meaning(
        &mut self,
        system: u32,
        cell: u32,
        notation: Notation,
        seen: &mut SeenCodes,
    ) -> u32 {
        let TableSystem { name, is_used } = &self.systems[system as usize];
        let start = self.codes.len();
        let mut meaning = CellMeaning { system, cell, has_code: system > 0, ..Default::default() };
        let written = self.cells.cell(cell);
        let terminology = seen.terminology;
        match is_used
            .then(|| codes_in(written, name, &notation, self.map, self.mapping, terminology))
        {
            Some(Ok(codes)) => {
                meaning.has_code = codes.is_some();
                let codes = codes.into_iter().flatten();
                let used = codes.filter(|code| self.used_systems.contains(code.system.as_str()));
                self.codes.extend(used.map(|code| seen.number_of(code)));
                meaning.codes = start..self.codes.len();
                meaning.is_needed = self.codes[start..].iter().any(|code| seen.is_needed(*code));
            }
            Some(Err(fault)) => meaning.fault = Some(fault.into()),
            None => {}
        }
        let state = self.meanings.len() as u32;
        self.states.set(system, cell, state);
        self.meanings.push(meaning);
        state
    }

    /// Adds the rows' people to the tallies of their systems and codes, until those have enough.
    fn count_people(&mut self, batch: &Batch, relevant: &[RelevantCell], seen: &mut SeenCodes) {
        let uncounted = relevant
            .iter()
            .filter(|cell| self.meanings.get(cell.state as usize).is_some_and(|it| !it.is_counted));
        let uncounted = Vec::from_iter(uncounted);
        let mut rows = Vec::from_iter(uncounted.iter().map(|cell| cell.row));
        rows.dedup();
        let of_rows = uncounted.chunk_by(|one, other| one.row == other.row);
        for (cells, person) in of_rows.zip(batch.person_keys(self.map.person, &rows)) {
            for cell in cells {
                let meaning = &mut self.meanings[cell.state as usize];
                let system = (meaning.system > 0)
                    .then(|| self.systems[meaning.system as usize].name.as_str());
                meaning.is_counted =
                    seen.add_person(system, &self.codes[meaning.codes.clone()], person);
                if meaning.is_counted && meaning.fault.is_none() {
                    let state = match self.codes[meaning.codes.clone()] {
                        _ if !meaning.has_code => NO_CODE,
                        _ if !meaning.is_needed => NOT_NEEDED,
                        [code] => ONE_CODE + code,
                        _ => cell.state,
                    };
                    self.states.set(meaning.system, meaning.cell, state);
                }
            }
        }
    }

    fn coded(
        &self,
        cells: &[RelevantCell],
        without_code: Vec<u32>,
        seen: &SeenCodes,
    ) -> BatchCodes {
        let mut coded = BatchCodes::new(without_code, cells.len());
        for RelevantCell { row, state } in cells {
            let Some(meaning) = self.meanings.get(*state as usize) else {
                coded.add_once(*row, state - ONE_CODE);
                continue;
            };
            let codes = self.codes[meaning.codes.clone()].iter();
            for code in codes.filter(|code| meaning.is_needed && seen.is_needed(**code)) {
                coded.add_once(*row, *code)
            }
        }
        coded
    }
}

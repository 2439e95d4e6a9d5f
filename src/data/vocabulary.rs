//! Decides once for each distinct code whether the study needs it, and remembers all that it met.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Request;
use super::cell::{Cell, Fault, Read, Row, is_scientific};
use super::ledger::Headcount;
use super::mapping::{EventsMap, Mapping, Slot, SystemOrigin, is_same_cell};
use super::store::Code;
use super::table::unshared;
use super::terminology::Terminology;
use crate::base::code::{normal_form, system_name};

/// What the files hold, whether or not the study needs it.
#[derive(Debug, Default)]
pub struct Vocabulary {
    pub systems: BTreeMap<String, Headcount>,
    /// Every code of the systems that the study uses, sorted.
    pub codes: Vec<SeenCode>,
}

#[derive(Debug)]
pub struct SeenCode {
    pub code: Code,
    pub is_needed: bool,
    pub tally: Headcount,
}

/// One thread's knowledge of the cells of one table.
pub(super) struct CodeReader<'a> {
    map: &'a EventsMap,
    mapping: &'a Mapping,
    terminology: &'a Terminology,
    request: Request<'a>,
    /// Few, so a search beats hashing.
    systems: Vec<System>,
    numbers: HashMap<Code, u32>,
    pub codes: Vec<SeenCode>,
    /// For each code, whether more rows can add nothing: it is not needed, and has enough people.
    /// Most rows read only this, which unlike `codes` stays in the cache.
    is_settled: Vec<bool>,
    scratch: Vec<u8>,
}

struct System {
    cell: Vec<u8>,
    packed_cell: Option<u64>,
    /// `None` where the cell is missing, and empty where each code tells its own system.
    name: Option<String>,
    is_needed: bool,
    tally: Headcount,
    /// Cells that hold one code, with its position in [`CodeReader::codes`].
    short_cells: HashMap<u64, u32>,
    long_cells: HashMap<Box<[u8]>, u32>,
}

/// More than this many distinct cells means that the column does not hold names of systems.
const MOST_SYSTEMS: usize = 500;

/// Up to seven bytes and their number, as one word. Most codes fit, and then need no `memcmp`.
#[inline]
fn packed(bytes: &[u8]) -> Option<u64> {
    let word = match (bytes.first_chunk::<4>(), bytes.last_chunk::<4>(), bytes.len()) {
        (_, _, 8..) => return None,
        (Some(head), Some(tail), length) => {
            u64::from(u32::from_le_bytes(*head))
                | u64::from(u32::from_le_bytes(*tail)) << (8 * (length - 4))
        }
        _ => bytes.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte)),
    };
    Some(word | (bytes.len() as u64) << 56)
}

/// Bytes that are equal only for equal cells.
#[inline]
fn raw<'a>(cell: Cell<'a>, scratch: &'a mut Vec<u8>) -> &'a [u8] {
    // No UTF-8 text starts with one of these tags.
    let (tag, bytes): (u8, &[u8]) = match cell {
        Cell::Text(bytes) => return bytes,
        Cell::Missing => return &[],
        Cell::Escaped(bytes) => (0xF8, bytes),
        Cell::Whole(number) => (0xF9, &number.to_le_bytes()),
        Cell::Number(number) | Cell::Time { stored: number, .. } => (0xFA, &number.to_le_bytes()),
        Cell::Truth(truth) => (0xFB, &[truth.into()]),
        Cell::Date(day, _) => (0xFC, &day.number().to_le_bytes()),
    };
    scratch.clear();
    scratch.push(tag);
    scratch.extend_from_slice(bytes);
    scratch
}

/// What a row's codes mean for the study.
pub(super) enum Coding {
    /// The row has no system or no code.
    Absent,
    NotNeeded,
    Needed,
}

/// What a code means for all further rows, once their people can add nothing to any tally.
pub(super) enum Verdict {
    NotNeeded,
    /// With its position in [`CodeReader::codes`].
    Needed(u32),
}

impl System {
    #[inline]
    fn code_of(&self, cell: &[u8]) -> Option<u32> {
        packed(cell)
            .map_or_else(|| self.long_cells.get(cell), |word| self.short_cells.get(&word))
            .copied()
    }
}

#[inline]
fn position_of(systems: &[System], cell: &[u8]) -> Option<usize> {
    let word = packed(cell);
    systems
        .iter()
        .position(|system| system.packed_cell == word && (word.is_some() || system.cell == cell))
}

impl<'a> CodeReader<'a> {
    pub fn new(
        map: &'a EventsMap,
        mapping: &'a Mapping,
        terminology: &'a Terminology,
        request: Request<'a>,
    ) -> Self {
        let (numbers, codes, is_settled) = Default::default();
        let (systems, scratch) = (unshared(), unshared());
        CodeReader {
            map,
            mapping,
            terminology,
            request,
            systems,
            numbers,
            codes,
            is_settled,
            scratch,
        }
    }

    /// Puts the row's distinct codes in `found`, as positions in [`CodeReader::codes`].
    #[inline]
    pub fn read(
        &mut self,
        row: &Row,
        person: impl Fn() -> u64,
        found: &mut Vec<u32>,
    ) -> Read<Coding> {
        let cell = raw(
            self.map.system.slot().map_or(Cell::Missing, |slot| row.cells[slot]),
            &mut self.scratch,
        );
        let system = match position_of(&self.systems, cell) {
            Some(known) => known,
            None => {
                let cell = cell.to_vec();
                self.add_system(cell, row)?
            }
        };
        self.systems[system].tally.add(&person);
        match &self.systems[system] {
            System { name: None, .. } => return Ok(Coding::Absent),
            System { is_needed: false, .. } => return Ok(Coding::NotNeeded),
            _ => {}
        }
        found.clear();
        let matched_columns = self.map.source.columns.len()..row.cells.len();
        for slot in self.map.codes.iter().copied().chain(matched_columns) {
            let (cell, known) = (raw(row.cells[slot], &mut self.scratch), &self.systems[system]);
            match known.code_of(cell) {
                Some(number) => found.push(number),
                None if cell.is_empty() => {}
                None => self.read_new_cell(row, slot, system, found)?,
            }
        }
        if found.len() > 1 {
            found.sort_unstable();
            found.dedup();
        }
        let mut coding = if found.is_empty() { Coding::Absent } else { Coding::NotNeeded };
        for number in found.iter().map(|number| *number as usize) {
            if !self.is_settled[number] {
                let SeenCode { is_needed, tally, .. } = &mut self.codes[number];
                tally.add(&person);
                self.is_settled[number] = !*is_needed && tally.is_full();
                coding = if *is_needed { Coding::Needed } else { coding };
            }
        }
        Ok(coding)
    }

    /// The system of a cell, if [`CodeReader::read`] has met it with enough people.
    pub fn settled_system(&mut self, cell: Cell) -> Option<usize> {
        position_of(&self.systems, raw(cell, &mut self.scratch)).filter(|system| {
            let System { name, tally, .. } = &self.systems[*system];
            name.is_some() && tally.is_full()
        })
    }

    /// For a row with this one cell of codes. `None` if it must go through [`CodeReader::read`].
    pub fn verdict(&mut self, settled_system: usize, cell: Cell) -> Option<Verdict> {
        let system = &self.systems[settled_system];
        if !system.is_needed {
            return Some(Verdict::NotNeeded);
        }
        let number = system.code_of(raw(cell, &mut self.scratch))?;
        if self.is_settled[number as usize] {
            return Some(Verdict::NotNeeded);
        }
        let SeenCode { is_needed, tally, .. } = &self.codes[number as usize];
        (*is_needed && tally.is_full()).then_some(Verdict::Needed(number))
    }

    #[cold]
    fn add_system(&mut self, cell: Vec<u8>, row: &Row) -> Read<usize> {
        if self.systems.len() >= MOST_SYSTEMS {
            let help = "`system` names a code system, such as \"icd10\"; the codes go under `code`";
            let fault = Fault::bad(
                self.map.system.slot(),
                "there are more systems than the limit of 500",
                help,
            );
            return Err(Fault { kind: super::cell::FaultKind::Mapping, ..fault });
        }
        let (name, is_needed) = match &self.map.system {
            SystemOrigin::Named(named) => {
                let name = named.read(row)?.map(|name| system_name(&name));
                (name.clone(), name.is_some_and(|name| self.request.uses(&name)))
            }
            _ => (Some(String::new()), true),
        };
        let (short_cells, long_cells) = Default::default();
        self.systems.push(System {
            packed_cell: packed(&cell),
            cell,
            name,
            is_needed,
            tally: Headcount::new(self.request.min_cell),
            short_cells,
            long_cells,
        });
        Ok(self.systems.len() - 1)
    }

    fn read_new_cell(
        &mut self,
        row: &Row,
        slot: Slot,
        system: usize,
        found: &mut Vec<u32>,
    ) -> Read<()> {
        let map = self.map;
        let splits_lines = map.split.as_ref().is_some_and(|separator| separator.contains('\n'));
        let Some(text) = (if splits_lines { row.text(slot) } else { row.line(slot) })? else {
            return Ok(());
        };
        let mut written: Vec<&str> = match &map.split {
            Some(separator) => text
                .split(separator.as_str())
                .map(str::trim)
                .filter(|part| !row.is_missing(part))
                .collect(),
            None => vec![&text],
        };
        written.retain(|code| !map.no_code.iter().any(|marker| is_same_cell(code, marker)));
        if matches!(row.cells[slot], Cell::Date(..)) {
            let help =
                "export the column as text; a spreadsheet takes codes such as `1-10` for dates";
            return Err(Fault::bad(slot, "the code has been turned into a date", help));
        }
        let is_rounded = matches!(row.cells[slot], Cell::Number(number) if number.abs() >= 9e15);
        if is_rounded || written.iter().any(|code| is_scientific(code)) {
            let help = "export the column as text; a spreadsheet rounds long numbers";
            return Err(Fault::bad(slot, "the code has been turned into a rounded number", help));
        }
        let name = self.systems[system].name.clone().unwrap_or_default();
        for code in &written {
            found.push(self.number_of(self.code_of(&name, code)));
        }
        // Cells of several codes are seldom alike, so keeping them would only fill memory.
        if let ([_], Some(number)) = (written.as_slice(), found.last()) {
            let (cell, known) =
                (raw(row.cells[slot], &mut self.scratch), &mut self.systems[system]);
            match packed(cell) {
                Some(word) => known.short_cells.insert(word, *number),
                None => known.long_cells.insert(cell.into(), *number),
            };
        }
        Ok(())
    }

    /// All cells that belong to no system that the study uses share one empty code.
    fn code_of(&self, system: &str, written: &str) -> Code {
        let spelt = |system: &str, code: &str| Code {
            code: normal_form(
                system,
                &padded(code, self.map.pad),
                self.mapping.is_hierarchical(system),
            ),
            system: system.to_owned(),
        };
        let translated = match &self.map.system {
            SystemOrigin::Named(_) => return spelt(system, written),
            SystemOrigin::Concepts(_) => self.terminology.concept(written).cloned(),
            SystemOrigin::Prefixes(prefixes) => {
                let starts = |prefix: &str| {
                    written.get(..prefix.len()).is_some_and(|own| own.eq_ignore_ascii_case(prefix))
                };
                let fitting = prefixes.iter().filter(|(prefix, _)| starts(prefix));
                let longest = fitting.max_by_key(|(prefix, _)| prefix.len());
                longest.map(|(prefix, system)| spelt(system, &written[prefix.len()..]))
            }
        };
        translated.filter(|code| self.request.uses(&code.system)).unwrap_or_default()
    }

    pub fn number_of(&mut self, code: Code) -> u32 {
        *self.numbers.entry(code).or_insert_with_key(|code| {
            let is_needed = self.request.codes.iter().any(|set| self.terminology.is_in(set, code));
            self.codes.push(SeenCode {
                code: code.clone(),
                is_needed,
                tally: Headcount::new(self.request.min_cell),
            });
            self.is_settled.push(false);
            self.codes.len() as u32 - 1
        })
    }
}

/// Restores the zeros in front of a code that was once stored as a number: `38.9` is `038.9`.
fn padded(code: &str, width: usize) -> String {
    let stem = code.split('.').next().unwrap_or(code);
    let lost = if stem.bytes().all(|byte| byte.is_ascii_digit()) {
        width.saturating_sub(stem.len())
    } else {
        0
    };
    "0".repeat(lost) + code
}

impl Vocabulary {
    pub(super) fn of<'a>(readers: impl Iterator<Item = &'a CodeReader<'a>>) -> Vocabulary {
        let mut systems: BTreeMap<String, Headcount> = BTreeMap::new();
        let mut codes: BTreeMap<&Code, SeenCode> = BTreeMap::new();
        for reader in readers {
            for (name, system) in
                reader.systems.iter().filter_map(|system| Some((system.name.clone()?, system)))
            {
                match name.is_empty() {
                    true => reader.map.systems().unwrap_or_default(),
                    false => [name].into(),
                }
                .into_iter()
                .for_each(|name| systems.entry(name).or_default().merge(&system.tally));
            }
            for SeenCode { code, is_needed, tally } in
                reader.codes.iter().filter(|seen| !seen.code.system.is_empty())
            {
                let new = || SeenCode {
                    code: code.clone(),
                    is_needed: *is_needed,
                    tally: Headcount::default(),
                };
                codes.entry(code).or_insert_with(new).tally.merge(tally);
            }
        }
        Vocabulary { systems, codes: codes.into_values().collect() }
    }
}

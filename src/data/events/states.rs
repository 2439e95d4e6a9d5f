//! What one thread knows of each distinct cell of codes, in each system of a table.

use std::sync::Arc;

use fearless_simd::{Level, dispatch};

use crate::data::table::{CellNumbers, look_up};

// A state is one of these, or else a position among the meanings.
/// These two hold once further rows can add nothing to a tally of people.
pub(super) const NO_CODE: u32 = u32::MAX;
pub(super) const NOT_NEEDED: u32 = u32::MAX - 1;
pub(super) const UNREAD: u32 = u32::MAX - 2;
/// This and the number of a needed code is the state, from then on, of a cell that has no other.
pub(super) const ONE_CODE: u32 = 1 << 31;

/// With more, judging all of a dictionary in each would cost more than it saves.
const MOST_SYSTEMS_A_DICTIONARY: usize = 16;

/// A state in a byte, for the loop over all rows.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum BriefState {
    #[default]
    NoCode,
    NotNeeded,
    /// Only the state itself tells.
    Open,
}

impl BriefState {
    #[inline(always)]
    pub fn of(state: u32) -> BriefState {
        match state {
            NO_CODE => BriefState::NoCode,
            NOT_NEEDED => BriefState::NotNeeded,
            _ => BriefState::Open,
        }
    }
}

#[derive(Default)]
pub(super) struct CellStates {
    /// For each system, the state of each distinct cell.
    states: Vec<Vec<u32>>,
    /// How many states have become `NO_CODE` or `NOT_NEEDED`.
    settled: usize,
    /// For each slot.
    dictionaries: Vec<DictionaryStates>,
}

/// It spares each row the step from its entry to its cell.
#[derive(Default)]
struct DictionaryStates {
    numbers: Arc<[u32]>,
    /// For each system, those of all entries. One that is open may have been settled since.
    brief_states: Vec<BriefState>,
    settled: usize,
    rows_since: usize,
}

impl CellStates {
    #[inline]
    pub fn get(&self, system: u32, cell: u32) -> u32 {
        state_of(&self.states[system as usize], cell)
    }

    pub fn set(&mut self, system: u32, cell: u32, state: u32) {
        let states = &mut self.states[system as usize];
        states.resize(states.len().max(cell as usize + 1), UNREAD);
        states[cell as usize] = state;
        self.settled += usize::from(BriefState::of(state) != BriefState::Open);
    }

    pub fn grow_to(&mut self, systems: usize) {
        self.states.resize_with(systems, Vec::new);
    }

    /// For each of a slot's cells. Without `systems`, all are of the system 1.
    pub fn brief_states(
        &mut self,
        slot: usize,
        cells: &CellNumbers,
        systems: Option<&[u32]>,
    ) -> Vec<BriefState> {
        if let CellNumbers::OfEntries { entries, numbers } = cells
            && self.states.len() <= MOST_SYSTEMS_A_DICTIONARY
        {
            let brief_states = self.of_dictionary(slot, numbers, entries.len());
            return match systems {
                Some(systems) => {
                    look_up(brief_states, &places(entries, systems, numbers.len() as u32))
                }
                None => look_up(&brief_states[numbers.len()..][..numbers.len()], entries),
            };
        }
        let tables = Vec::from_iter(self.states.iter().map(Vec::as_slice));
        let first = tables.get(1).copied().unwrap_or_default();
        match systems {
            Some(systems) => {
                cells.map(|at, cell| BriefState::of(state_of(tables[systems[at] as usize], cell)))
            }
            None => cells.map(|_, cell| BriefState::of(state_of(first, cell))),
        }
    }

    /// They are renewed for states that have changed once as many rows have been read as that takes steps.
    fn of_dictionary(&mut self, slot: usize, numbers: &Arc<[u32]>, rows: usize) -> &[BriefState] {
        self.dictionaries.resize_with(self.dictionaries.len().max(slot + 1), Default::default);
        let known = &mut self.dictionaries[slot];
        let count = self.states.len() * numbers.len();
        known.rows_since += rows;
        if !Arc::ptr_eq(&known.numbers, numbers)
            || known.brief_states.len() != count
            || known.settled != self.settled && known.rows_since >= count
        {
            let mut brief_states = Vec::with_capacity(count);
            for states in &self.states {
                brief_states
                    .extend(numbers.iter().map(|cell| BriefState::of(state_of(states, *cell))));
            }
            let (numbers, settled) = (numbers.clone(), self.settled);
            *known = DictionaryStates { numbers, brief_states, settled, rows_since: 0 };
        }
        &known.brief_states
    }
}

/// Where each row's brief state lies, if each system has so many, of which the last is a null's.
fn places(entries: &[u32], systems: &[u32], width: u32) -> Vec<u32> {
    let mut places = vec![0; entries.len()];
    dispatch!(Level::new(), _ => {
        for ((place, entry), system) in places.iter_mut().zip(entries).zip(systems) {
            *place = system * width + (width - 1).min(*entry);
        }
    });
    places
}

#[inline(always)]
fn state_of(states: &[u32], cell: u32) -> u32 {
    states.get(cell as usize).copied().unwrap_or(UNREAD)
}

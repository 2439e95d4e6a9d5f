//! Seeded choices.

use std::cell::Cell;

use studyc::base::random::mix;

/// Rolls through a shared reference, so that one choice can stand inside another.
pub struct Dice(Cell<u64>);

impl Dice {
    pub fn new(seed: u64) -> Dice {
        Dice(Cell::new(mix(seed)))
    }

    pub fn below(&self, limit: usize) -> usize {
        self.0.set(self.0.get().wrapping_add(1));
        (mix(self.0.get()) % limit as u64) as usize
    }

    pub fn one_in(&self, times: usize) -> bool {
        self.below(times) == 0
    }

    pub fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn missing_one_in<T>(&self, times: usize, make: impl FnOnce() -> T) -> Option<T> {
        (!self.one_in(times)).then(make)
    }

    pub fn several<T>(&self, least: usize, most: usize, mut make: impl FnMut() -> T) -> Vec<T> {
        (0..least + self.below(most - least + 1)).map(|_| make()).collect()
    }

    pub fn shuffle<T>(&self, things: &mut [T]) {
        for last in (1..things.len()).rev() {
            things.swap(last, self.below(last + 1));
        }
    }
}

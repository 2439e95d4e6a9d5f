//! Seeded random numbers for tests.

use studyc::base::random::{mix, unit_interval};

pub struct Dice(pub u64);

impl Dice {
    pub fn uniform(&mut self) -> f64 {
        self.0 = mix(self.0.wrapping_add(1));
        unit_interval(self.0)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.uniform() * limit as f64) as usize
    }
}

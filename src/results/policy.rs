//! The settings of disclosure control.

use std::ops::RangeInclusive;

#[derive(Debug, Clone, Copy)]
pub struct Policy {
    /// Counts of 1 to one less than this many people are masked.
    pub min_cell: u64,
    /// Counts are rounded to a multiple of this.
    pub round_to: u64,
}

impl Policy {
    pub fn is_small(self, people: u64) -> bool {
        (1..self.min_cell).contains(&people)
    }

    pub fn is_masking(self) -> bool {
        self.min_cell > 1
    }

    /// Whether a level, code or pattern that so many people have may be named.
    pub fn may_name(self, people: u64) -> bool {
        !self.is_masking() || people >= self.min_cell
    }

    /// A least number of people, raised so that nothing is about too few.
    pub fn at_least(self, asked: u64) -> u64 {
        asked.max(self.min_cell)
    }

    /// The counts that a masked cell may stand for, if it may be 0. None does without masking.
    pub fn masked_counts(self, may_be_zero: bool) -> RangeInclusive<u64> {
        u64::from(!may_be_zero || !self.is_masking())..=self.min_cell - 1
    }

    /// Whether this total has a part under `min_cell`, however it is divided in two.
    pub fn is_too_few_to_halve(self, total: u64) -> bool {
        self.is_masking() && total < 2 * self.min_cell
    }

    /// For a report's account of its methods.
    pub fn sentence(self) -> Option<String> {
        Some(format!("Counts of {} are masked.", self.too_few()?))
    }

    /// With masking, "fewer than 5 people".
    pub fn too_few(self) -> Option<String> {
        self.is_masking().then(|| format!("fewer than {} people", self.min_cell))
    }

    /// What to sort a count by. Rounded counts that tie must not tell, by their order, which was greater.
    pub fn rank(self, count: u64) -> u64 {
        (count + self.round_to / 2) / self.round_to
    }
}

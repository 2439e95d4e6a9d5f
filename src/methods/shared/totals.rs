//! Sums of a number over people, with how much one person can add to them.

use crate::frame::Frame;
use crate::results::{Basis, CellId, CountId, Draft, Format, Uncertainty};

#[derive(Clone, Default)]
pub struct PersonTotal {
    pub sum: f64,
    /// Of the people before the latest.
    earlier_squares: f64,
    /// The latest person, with their part so far.
    latest: (u32, f64),
}

/// Of some rows, in order. `part_of` gives a row's group, and what the row adds to it.
pub fn totals_among(
    frame: &Frame,
    rows: impl Iterator<Item = usize>,
    groups: usize,
    part_of: impl Fn(usize) -> Option<(usize, f64)>,
) -> Vec<PersonTotal> {
    let mut totals = vec![PersonTotal::default(); groups];
    for row in rows {
        if let Some((group, part)) = part_of(row) {
            totals[group].add(frame.person[row], part);
        }
    }
    totals
}

impl PersonTotal {
    /// From the sum of people's parts, and that of their squares.
    pub fn of_sums(sum: f64, squares: f64) -> PersonTotal {
        PersonTotal { sum, earlier_squares: squares, latest: (0, 0.0) }
    }

    /// A person's parts must come together.
    #[inline]
    pub fn add(&mut self, person: u32, part: f64) {
        if self.latest.0 != person {
            self.earlier_squares = self.sum_of_squares();
            self.latest = (person, 0.0);
        }
        self.latest.1 += part;
        self.sum += part;
    }

    /// Adds the parts of other people.
    pub fn merge(&mut self, other: &PersonTotal) {
        self.earlier_squares += other.sum_of_squares();
        self.sum += other.sum;
    }

    /// That of the other people, where `part` has all that its people add to this total.
    pub fn without(&self, part: &PersonTotal) -> PersonTotal {
        let squares = (self.sum_of_squares() - part.sum_of_squares()).max(0.0);
        PersonTotal::of_sums(self.sum - part.sum, squares)
    }

    /// Of all people's parts.
    fn sum_of_squares(&self) -> f64 {
        self.earlier_squares + self.latest.1 * self.latest.1
    }

    /// Writes the sum over `unit`. `size` counts its people, and `sensitive_to` any that it could tell.
    pub fn write(
        &self,
        draft: &mut Draft,
        unit: f64,
        size: CountId,
        sensitive_to: CountId,
    ) -> CellId {
        let people = draft.members(size).people;
        let variance =
            (self.sum_of_squares() - self.sum * self.sum / people as f64) / (people as f64 - 1.0);
        let uncertainty = Uncertainty::of_total(variance.sqrt() / unit, people);
        let basis = Basis { sensitive_to: vec![sensitive_to], ..Basis::revealing([size]) };
        draft.total(self.sum / unit, uncertainty, Format::Whole, &basis)
    }

    /// For a count, whose sum is about the `cases` that have any.
    pub fn write_count(&self, draft: &mut Draft, size: CountId, cases: CountId) -> CellId {
        let people = draft.members(cases).people;
        let uncertainty = Uncertainty { se: self.sum_of_squares().sqrt(), people };
        draft.total(self.sum, uncertainty, Format::Whole, &Basis::revealing([size, cases]))
    }
}

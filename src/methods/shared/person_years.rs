//! Totals of time at risk.

use crate::base::day::DAYS_A_YEAR;
use crate::methods::shared::input::Input;
use crate::results::{Basis, CellId, CountId, Draft, Format, Uncertainty};

#[derive(Clone, Default)]
pub struct PersonYears {
    days: i64,
    /// Of the people before the latest.
    sum_of_squares: f64,
    /// The latest person, with their days so far.
    latest: (u32, i64),
}

/// The time of the rows in each class.
pub fn person_years_by(
    input: &Input,
    classes: usize,
    class_of: impl Fn(usize) -> Option<usize>,
) -> Vec<PersonYears> {
    let mut totals = vec![PersonYears::default(); classes];
    for (row, time) in input.follow_up().entries.iter().enumerate() {
        if let Some(class) = class_of(row) {
            totals[class].add(input.frame.person[row], i64::from(time.end - time.start));
        }
    }
    totals
}

impl PersonYears {
    fn add(&mut self, person: u32, days: i64) {
        if self.latest.0 != person {
            self.sum_of_squares += (self.latest.1 * self.latest.1) as f64;
            self.latest = (person, 0);
        }
        self.latest.1 += days;
        self.days += days;
    }

    /// Where few are censored, time at risk tells the size of a group and its number of events.
    pub fn write(&self, draft: &mut Draft, size: CountId, events: CountId) -> CellId {
        let people = draft.members(size).people;
        let days = self.days as f64;
        let sum_of_squares = self.sum_of_squares + (self.latest.1 * self.latest.1) as f64;
        // Between people, of their days at risk.
        let variance = (sum_of_squares - days * days / people as f64) / (people as f64 - 1.0);
        let uncertainty = Uncertainty::of_total(variance.sqrt() / DAYS_A_YEAR, people);
        let basis = Basis { hints_at: vec![events], ..Basis::revealing([size]) };
        draft.total(days / DAYS_A_YEAR, uncertainty, Format::Whole, &basis)
    }
}

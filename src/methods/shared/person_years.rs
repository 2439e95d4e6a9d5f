//! Totals of time at risk.

use crate::base::day::DAYS_A_YEAR;
use crate::methods::shared::input::Input;
use crate::methods::shared::totals::{PersonTotal, totals_among};
use crate::results::{CellId, CountId, Draft};

#[derive(Clone)]
pub struct PersonYears {
    time: PersonTotal,
    /// How much of its unit makes a year.
    year: f64,
}

/// The time of the rows in each class.
pub fn person_years_by(
    input: &Input,
    classes: usize,
    class_of: impl Fn(usize) -> Option<usize>,
) -> Vec<PersonYears> {
    person_years_among(input, 0..input.frame.rows(), classes, class_of)
}

/// The same for some rows, in order.
pub fn person_years_among(
    input: &Input,
    rows: impl Iterator<Item = usize>,
    classes: usize,
    class_of: impl Fn(usize) -> Option<usize>,
) -> Vec<PersonYears> {
    let times = &input.follow_up().entries;
    let days = totals_among(input.frame, rows, classes, |row| {
        Some((class_of(row)?, f64::from(times[row].end - times[row].start)))
    });
    days.into_iter().map(PersonYears::from_days).collect()
}

/// From a total that is in years.
impl From<PersonTotal> for PersonYears {
    fn from(time: PersonTotal) -> PersonYears {
        PersonYears { time, year: 1.0 }
    }
}

impl PersonYears {
    pub fn from_days(time: PersonTotal) -> PersonYears {
        PersonYears { time, year: DAYS_A_YEAR }
    }

    /// See [`PersonTotal::without`].
    pub fn without(&self, part: &PersonYears) -> PersonYears {
        PersonYears { time: self.time.without(&part.time), ..*self }
    }

    /// Where few are censored, time at risk tells the size of a group and its number of events.
    pub fn write(&self, draft: &mut Draft, size: CountId, events: CountId) -> CellId {
        self.time.write(draft, self.year, size, events)
    }
}

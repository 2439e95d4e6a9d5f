//! One person's supplies of a treatment, and the ages at which it acts.

use libm::log;

use crate::base::day::DAYS_A_YEAR;
use crate::simulate::model::TreatmentCourse;

/// All are ages in years.
#[derive(Clone, Default)]
pub(super) struct Treatment {
    pub supplies: Vec<f64>,
    /// The end of the last supply.
    pub runs_out: f64,
    /// Where the effects begin and end, in turn.
    changes: Vec<f64>,
}

impl Treatment {
    /// `draw` gives a number from the exponential distribution with a mean of 1.
    pub fn add_course(
        &mut self,
        course: &TreatmentCourse,
        onset: f64,
        mut draw: impl FnMut() -> f64,
    ) {
        // The number of refills is geometric: P(floor(E / −log p) ≥ k) = p^k.
        let refills = (draw() / -log(course.refills)) as u32;
        let mut start_if_on_time = onset;
        for supply in (0..=refills).map(f64::from) {
            if supply > 0.0 && course.late > 0.0 {
                start_if_on_time += course.late * draw() / DAYS_A_YEAR;
            }
            let start = start_if_on_time + supply * (course.days / DAYS_A_YEAR);
            let days_supplied = (supply + 1.0) * course.days;
            let end = start_if_on_time + (days_supplied + course.lingers) / DAYS_A_YEAR;
            let is_on_time = supply > 0.0 && course.late == 0.0;
            match self.changes.last_mut() {
                Some(last_end) if is_on_time || start <= *last_end => *last_end = end,
                _ => self.changes.extend([start, end]),
            }
            self.supplies.push(start);
            self.runs_out = start_if_on_time + days_supplied / DAYS_A_YEAR;
        }
    }

    fn changes_through(&self, age: f64) -> usize {
        self.changes.partition_point(|change| *change <= age)
    }

    pub fn acts_at(&self, age: f64) -> bool {
        self.changes_through(age) % 2 == 1
    }

    pub fn next_change(&self, age: f64) -> Option<f64> {
        self.changes.get(self.changes_through(age)).copied()
    }
}

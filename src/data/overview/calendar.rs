//! Tables from a day to its year or month, for loops over all events.

use crate::base::day::Day;

pub const FIRST_YEAR: i32 = 1850;
/// Years outside of these are placeholders or slips, and count with the nearest.
pub const YEARS: usize = 400;

/// The position of each day among the periods of so many months that make up the [`YEARS`].
pub struct PeriodPositions<const MONTHS: usize> {
    first_day: Day,
    of_days: Vec<u16>,
}

pub type YearPositions = PeriodPositions<12>;
pub type MonthPositions = PeriodPositions<1>;

impl<const MONTHS: usize> Default for PeriodPositions<MONTHS> {
    fn default() -> Self {
        let first_day = Day::from_parts(FIRST_YEAR, 1, 1).unwrap_or(Day::MIN);
        let mut of_days = Vec::new();
        for period in 0..12 * YEARS / MONTHS {
            let end = first_day.plus_months((MONTHS * (period + 1)) as i32);
            of_days.resize(end.days_since(first_day) as usize, period as u16);
        }
        PeriodPositions { first_day, of_days }
    }
}

impl<const MONTHS: usize> PeriodPositions<MONTHS> {
    #[inline]
    pub fn of(&self, day: Day) -> usize {
        let days = day.days_since(self.first_day).max(0) as usize;
        usize::from(self.of_days[days.min(self.of_days.len() - 1)])
    }
}

//! The calendar periods that an analysis's rows reach.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::base::period::CalendarPeriod;
use crate::frame::TimeAtRisk;
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::AnalysisRows;

const MOST_PERIODS: usize = 24_000;

/// The days of each row, by their numbers.
#[derive(Clone, Copy)]
pub struct DaysOfRows<'a> {
    index: &'a [Option<Day>],
    /// Without these, a row has only its index day.
    times: Option<&'a [TimeAtRisk]>,
}

impl<'a> DaysOfRows<'a> {
    pub fn new(input: &Input<'a>, are_at_risk: bool) -> Self {
        let times = are_at_risk.then(|| &input.follow_up().entries[..]);
        DaysOfRows { index: &input.frame.index, times }
    }

    #[inline]
    pub fn index(self, row: usize) -> i32 {
        self.index[row].map_or(0, Day::number)
    }

    /// The first and the last.
    #[inline]
    pub fn of(self, row: usize) -> [i32; 2] {
        let index = self.index(row);
        self.times
            .map_or([index; 2], |times| [index + times[row].start + 1, index + times[row].end])
    }
}

/// Periods that follow one another, counted from 0.
pub struct Periods {
    pub unit: CalendarPeriod,
    /// The first one's number in the calendar.
    first: i32,
    /// The first and the last day of each.
    days: Vec<[i32; 2]>,
    /// The period of each day, from the first on.
    of_days: Vec<u16>,
}

impl Periods {
    /// One that has all days.
    pub fn endless() -> Periods {
        let days = vec![[Day::MIN.number(), i32::MAX]];
        Periods { unit: CalendarPeriod::Year, first: 0, days, of_days: vec![0] }
    }

    pub fn covering(
        input: &Input,
        rows: &AnalysisRows,
        days: DaysOfRows,
        unit: CalendarPeriod,
    ) -> Result<Periods, Diagnostic> {
        let spans = rows.used.par_iter().map(|row| days.of(*row));
        let whole = spans.reduce_with(|one, other| [one[0].min(other[0]), one[1].max(other[1])]);
        let Some(whole) = whole else { return Ok(Periods { unit, ..Periods::endless() }) };
        let [first, last] = whole.map(|day| unit.number_of(Day::since_1970(day.into())));
        if (last - first) as usize >= MOST_PERIODS {
            let help = "end follow-up with `until:`, or give the data file a `data_end`";
            return Err(input.past_limit("period", "periods", MOST_PERIODS, help));
        }
        let days = Vec::from_iter((first..=last).map(|number| {
            [unit.first_day(number).number(), unit.first_day(number + 1).number() - 1]
        }));
        let mut of_days = Vec::new();
        for (period, [_, closes]) in days.iter().enumerate() {
            of_days.resize((closes - days[0][0] + 1) as usize, period as u16);
        }
        Ok(Periods { unit, first, of_days, days })
    }

    pub fn count(&self) -> usize {
        self.days.len()
    }

    /// In the calendar.
    pub fn number(&self, period: usize) -> i32 {
        self.first + period as i32
    }

    pub fn year(&self, period: usize) -> i32 {
        self.number(period).div_euclid(self.unit.per_year())
    }

    /// The first and the last.
    #[inline(always)]
    pub fn days(&self, period: usize) -> [i32; 2] {
        self.days[period]
    }

    /// For a day of one of them.
    #[inline(always)]
    pub fn holding(&self, day: i32) -> usize {
        usize::from(self.of_days[((day - self.days[0][0]) as usize).min(self.of_days.len() - 1)])
    }

    #[inline]
    pub fn reached_by(&self, [first, last]: [i32; 2]) -> RangeInclusive<usize> {
        self.holding(first)..=self.holding(last)
    }
}

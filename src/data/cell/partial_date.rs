//! Dates that may lack their day or their month.

use crate::base::day::{Day, Time};

/// 9999-12-31, which stands for every date of that year: one that has not come.
pub(in crate::data) const NO_DATE: Day = Day::since_1970(2_932_896);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::data) enum DatePrecision {
    Day,
    Month,
    Year,
}

/// A date that may lack its day or its month.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::data) struct CellDate {
    /// A bare year counts as 1 July, and a year and month as the 15th.
    pub day: Day,
    pub precision: DatePrecision,
    /// Only a whole date has one.
    pub time: Option<Time>,
}

impl From<Day> for CellDate {
    fn from(day: Day) -> CellDate {
        CellDate::at(day, None)
    }
}

impl CellDate {
    #[inline]
    pub fn at(day: Day, time: Option<Time>) -> CellDate {
        CellDate { day, precision: DatePrecision::Day, time }
    }

    pub fn of(year: i32, month: Option<u32>, day: Option<u32>) -> Option<CellDate> {
        let (month, day, precision) = match (month, day) {
            (Some(month), Some(day)) => (month, day, DatePrecision::Day),
            (Some(month), None) => (month, 15, DatePrecision::Month),
            (None, _) => (7, 1, DatePrecision::Year),
        };
        Some(CellDate { day: Day::from_parts(year, month, day)?, precision, time: None })
    }

    /// Any date of the year 9999 becomes [`NO_DATE`].
    #[inline(always)]
    pub fn or_no_date(self) -> CellDate {
        if self.day.number() > NO_DATE.number() - 365 { NO_DATE.into() } else { self }
    }

    pub fn may_be(self, other: Day) -> bool {
        let (year, month, _) = self.day.parts();
        let (other_year, other_month, _) = other.parts();
        match self.precision {
            DatePrecision::Day => self.day == other,
            DatePrecision::Month => (year, month) == (other_year, other_month),
            DatePrecision::Year => year == other_year,
        }
    }

    /// A start and its end. Where only the middle of a partial one crosses the other, they meet.
    #[inline]
    pub fn until(self, end: CellDate) -> (Day, Day) {
        match (self.day, end.day) {
            (first, last) if last < first && end.may_be(first) => (first, first),
            (first, last) if last < first && self.may_be(last) => (last, last),
            days => days,
        }
    }
}

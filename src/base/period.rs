//! Years, quarters and months of the calendar, each kind numbered from the start of year 0.

use std::ops::{Range, RangeInclusive};

use super::day::Day;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CalendarPeriod {
    Year,
    Quarter,
    Month,
}

impl CalendarPeriod {
    pub const ALL: [CalendarPeriod; 3] =
        [CalendarPeriod::Year, CalendarPeriod::Quarter, CalendarPeriod::Month];
    /// In the order of [`CalendarPeriod::ALL`].
    pub const NAMES: [&str; 3] = ["year", "quarter", "month"];

    pub fn name(self) -> &'static str {
        CalendarPeriod::NAMES[self as usize]
    }

    pub fn months(self) -> i32 {
        match self {
            CalendarPeriod::Year => 12,
            CalendarPeriod::Quarter => 3,
            CalendarPeriod::Month => 1,
        }
    }

    pub fn per_year(self) -> i32 {
        12 / self.months()
    }

    /// Of the period that holds the day.
    pub fn number_of(self, day: Day) -> i32 {
        let (year, month, _) = day.parts();
        year * self.per_year() + (month as i32 - 1) / self.months()
    }

    pub fn numbers_in(self, years: RangeInclusive<i32>) -> Range<i32> {
        years.start() * self.per_year()..(years.end() + 1) * self.per_year()
    }

    pub fn first_day(self, number: i32) -> Day {
        Day::since_1970(0).plus_months(number * self.months() - 12 * 1970)
    }

    /// `2014`, `2014-Q2` or `2014-06`.
    pub fn label(self, number: i32) -> String {
        let year = number.div_euclid(self.per_year());
        let place = number.rem_euclid(self.per_year()) + 1;
        match self {
            CalendarPeriod::Year => year.to_string(),
            CalendarPeriod::Quarter => format!("{year}-Q{place}"),
            CalendarPeriod::Month => format!("{year}-{place:02}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_lies_in_the_period_that_is_named_for_it() {
        let day = Day::from_parts(1964, 6, 30).unwrap();
        let found = CalendarPeriod::ALL.map(|period| {
            let number = period.number_of(day);
            let [first, next] = [number, number + 1].map(|number| period.first_day(number));
            format!("{} {first} {next}", period.label(number))
        });
        let expected = [
            "1964 1964-01-01 1965-01-01",
            "1964-Q2 1964-04-01 1964-07-01",
            "1964-06 1964-06-01 1964-07-01",
        ];
        assert_eq!(found, expected);
    }
}

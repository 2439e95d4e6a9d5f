//! The days on which one person reaches each age.

use crate::base::day::Day;

/// From 1 March to the end of the year.
const DAYS_FROM_MARCH: i32 = 306;

/// Counted from 1 March, a birthday is the same day of every year. 29 February is the day before
/// 1 March, and so falls on the 28th in a common year.
#[derive(Clone, Copy, Default)]
pub struct Birthday {
    year: i32,
    days_after_march: i32,
}

impl Birthday {
    /// Of someone who reaches that age on that day.
    #[inline(always)]
    pub(super) fn of(birthday: Day, age: i32) -> Birthday {
        match birthday.since_march() {
            (year, 365) => Birthday { year: year + 1 - age, days_after_march: -1 },
            (year, days) => Birthday { year: year - age, days_after_march: days as i32 },
        }
    }

    #[inline(always)]
    pub(super) fn age_on(self, day: i32) -> i32 {
        let counted_from_march = i64::from(day) - i64::from(self.days_after_march.min(0));
        let (year, days_after_march) = Day::since_1970(counted_from_march).since_march();
        year - self.year - i32::from((days_after_march as i32) < self.days_after_march)
    }

    #[inline(always)]
    pub(super) fn day_of_age(self, age: i32) -> i32 {
        let next_new_year = Day::new_year((self.year + 1).saturating_add(age));
        next_new_year.number() - DAYS_FROM_MARCH + self.days_after_march
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ages_are_those_of_calendar_steps_around_leap_days_and_centuries() {
        let first = Day::from_parts(1895, 12, 1).expect("it is a day");
        for born in (0..500).map(|days| first.plus_days(days)) {
            let birthday = Birthday::of(born, 0);
            for age in [0, 1, 4, 5, 8, 104, 105] {
                let day = born.plus_months(12 * age).number();
                assert_eq!(birthday.day_of_age(age), day, "{born} at {age}");
                let ages = [day - 1, day, day + 1, day + 364].map(|day| birthday.age_on(day));
                assert_eq!(ages, [age - 1, age, age, age], "{born} at {age}");
            }
        }
    }
}

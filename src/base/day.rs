//! Calendar days, steps between them, and times within them.

use std::fmt;
use std::num::{NonZeroU32, NonZeroU64};

use super::text::plural;

/// A day of the proleptic Gregorian calendar.
///
/// `Option<Day>` takes four bytes, and an absent day sorts first. Steps may leave the years
/// 1 to 9999 that can be written, so that arithmetic needs no error path.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Day(NonZeroU32);

pub const DAYS_A_YEAR: f64 = 365.25;
/// How far a day may lie from 1970 either way. Two such distances still fit an `i32`.
const REACH: i64 = 1 << 29;
/// Its days lie beyond that reach.
const FARTHEST_YEAR: i32 = 1 << 21;
/// Days from 1 March of year 0 to 1970-01-01.
const EPOCH: i64 = 719_468;
const DAYS_IN_400_YEARS: i64 = 146_097;
/// Dates are counted from so many times 400 years before year 0, so that no division needs a sign.
const ERAS_BEFORE: i64 = 500_000;
const COMMON_MONTH_LENGTHS: [u32; 12] = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
/// The days before each month and before the next year, in a common year and in a leap year.
const MONTH_STARTS: [[u16; 13]; 2] = [
    [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365],
    [0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335, 366],
];
/// 1 January of the years 0 to 10,000, for loops over all rows.
static NEW_YEARS: [Day; 10_001] = {
    let mut days = [Day::MIN; _];
    let mut year = 0;
    while year < days.len() {
        days[year] = Day::from_valid_parts(year as i64, 1, 1);
        year += 1;
    }
    days
};

impl Day {
    pub const MIN: Day = Day::since_1970(-REACH);
    pub const MAX: Day = Day::since_1970(REACH);

    /// Saturates at [`Day::MIN`] and [`Day::MAX`].
    pub const fn since_1970(days: i64) -> Day {
        let days = if days < -REACH {
            -REACH
        } else if days > REACH {
            REACH
        } else {
            days
        };
        Day(NonZeroU32::MIN.saturating_add((days + REACH) as u32))
    }

    pub const fn number(self) -> i32 {
        (self.0.get() as i64 - 1 - REACH) as i32
    }

    /// `None` unless the calendar has this day in the years 1 to 9999.
    #[inline(always)]
    pub fn from_parts(year: i32, month: u32, day: u32) -> Option<Day> {
        if !(1..=9999).contains(&year) || !(1..=12).contains(&month) {
            return None;
        }
        let [new_year, next] = [year, year + 1].map(|year| NEW_YEARS[year as usize]);
        let starts = &MONTH_STARTS[usize::from(next.days_since(new_year) > 365)];
        let [start, end] = [month - 1, month].map(|month| u32::from(starts[month as usize]));
        (day.wrapping_sub(1) < end - start).then(|| Day(new_year.0.saturating_add(start + day - 1)))
    }

    /// Reads exactly `2010-01-31`.
    #[inline(always)]
    pub fn from_iso(text: &[u8]) -> Option<Day> {
        let [y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1] = *text else { return None };
        // All eight digits are checked at once: adding 118 to one above 9 sets its top bit.
        const ONES: u64 = u64::MAX / 255;
        let digits = u64::from_le_bytes([y0, y1, y2, y3, m0, m1, d0, d1]) ^ (ONES * 0x30);
        if (digits.wrapping_add(ONES * 118) | digits) & (ONES * 0x80) != 0 {
            return None;
        }
        let [century, _, year, _, month, _, day, _] = (digits * 10 + (digits >> 8)).to_le_bytes();
        Day::from_parts(100 * i32::from(century) + i32::from(year), month.into(), day.into())
    }

    /// Hinnant's `days_from_civil`. An era is 400 years, and years here start in March, which puts
    /// the leap day last. The first m months of such a year have (153 m + 2) / 5 days.
    #[inline(always)]
    const fn from_valid_parts(year: i64, month: u32, day: u32) -> Day {
        let years = (year - (month <= 2) as i64 + 400 * ERAS_BEFORE) as u32;
        let leap_days = years / 4 - years / 100 + years / 400;
        let months = if month <= 2 { month + 9 } else { month - 3 };
        let days = 365 * years as i64 + (leap_days + (153 * months + 2) / 5 + day - 1) as i64;
        Day::since_1970(days - ERAS_BEFORE * DAYS_IN_400_YEARS - EPOCH)
    }

    /// Saturates as [`Day::since_1970`] does.
    #[inline(always)]
    pub fn new_year(year: i32) -> Day {
        let listed = NEW_YEARS.get(year as usize).copied();
        listed.unwrap_or_else(|| Day::distant_new_year(year))
    }

    #[cold]
    fn distant_new_year(year: i32) -> Day {
        Day::from_valid_parts(year.clamp(-FARTHEST_YEAR, FARTHEST_YEAR).into(), 1, 1)
    }

    /// The year of the latest 1 March, and the days since, by Neri and Schneider (2023). Counted in
    /// quarters of a day, all centuries are equally long, and so are all years of a century.
    #[inline(always)]
    pub fn since_march(self) -> (i32, u32) {
        let days = (i64::from(self.number()) + EPOCH + ERAS_BEFORE * DAYS_IN_400_YEARS) as u64;
        let quarters = 4 * days + 3;
        let century = (quarters / DAYS_IN_400_YEARS as u64) as i64 - 4 * ERAS_BEFORE;
        let of_century = (quarters % DAYS_IN_400_YEARS as u64) as u32 | 3;
        (100 * century as i32 + (of_century / 1461) as i32, of_century % 1461 / 4)
    }

    /// Year, month and day of the month.
    #[inline]
    pub fn parts(self) -> (i32, u32, u32) {
        let (year, day_of_year) = self.since_march();
        let months_after_march = (5 * day_of_year + 2) / 153;
        let day = day_of_year - (153 * months_after_march + 2) / 5 + 1;
        let is_next_year = months_after_march >= 10;
        let month = months_after_march + 3 - 12 * u32::from(is_next_year);
        (year + i32::from(is_next_year), month, day)
    }

    pub fn year(self) -> i32 {
        self.parts().0
    }

    /// Whether the day lies in the years 1 to 9999.
    #[inline]
    pub fn is_writable(self) -> bool {
        (-719_162..=2_932_896).contains(&self.number())
    }

    pub fn plus_days(self, days: i32) -> Day {
        Day::since_1970(i64::from(self.number()) + i64::from(days))
    }

    /// A calendar step, clamped to the last day of the month that it lands in.
    pub fn plus_months(self, months: i32) -> Day {
        let (year, month, day) = self.parts();
        let total = i64::from(year) * 12 + i64::from(month) - 1 + i64::from(months);
        let year = total.div_euclid(12);
        let month = total.rem_euclid(12) as u32 + 1;
        Day::from_valid_parts(year, month, day.min(month_length(year, month)))
    }

    /// Never decreases as `self` grows, which lets windows be merges of sorted runs.
    pub fn plus(self, step: Step) -> Day {
        match step {
            Step::Days(days) => self.plus_days(days),
            Step::Months(months) => self.plus_months(months),
        }
    }

    pub fn days_since(self, earlier: Day) -> i32 {
        self.number() - earlier.number()
    }

    /// The greatest `n` for which `birth + n years` is not after this day.
    pub fn years_since(self, birth: Day) -> i32 {
        let years = self.year() - birth.year();
        years - i32::from(birth.plus_months(12 * years) > self)
    }
}

fn month_length(year: i64, month: u32) -> u32 {
    match month {
        2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        _ => COMMON_MONTH_LENGTHS[month as usize - 1],
    }
}

impl fmt::Display for Day {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (year, month, day) = self.parts();
        write!(out, "{year:04}-{month:02}-{day:02}")
    }
}

impl fmt::Debug for Day {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// A time, in microseconds since its day began.
///
/// One that was written with an offset is in UTC, and so may lie outside its day. Either way the
/// day and the time add up to the instant. `Option<Time>` takes eight bytes, and `None` sorts first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(NonZeroU64);

impl Time {
    pub const SECOND: i64 = 1_000_000;
    pub const MINUTE: i64 = 60 * Time::SECOND;
    pub const HOUR: i64 = 60 * Time::MINUTE;
    pub const DAY: i64 = 24 * Time::HOUR;
    const BIAS: i64 = 8 * Time::DAY;

    /// For up to a week either way.
    #[inline]
    pub fn from_micros(micros: i64) -> Time {
        Time(NonZeroU64::MIN.saturating_add((micros + Time::BIAS) as u64))
    }

    /// Midnight is no time, since that is how a date without one is saved as a timestamp.
    #[inline]
    pub fn unless_midnight(micros: i64) -> Option<Time> {
        (micros != 0).then(|| Time::from_micros(micros))
    }

    /// The fraction of a count of days. It is good for milliseconds, and no more.
    pub fn within_days(days: f64) -> Option<Time> {
        let millis = ((days - days.floor()) * (Time::DAY / 1000) as f64 + 0.5).floor();
        Time::unless_midnight(1000 * millis as i64)
    }

    pub fn micros(self) -> i64 {
        self.0.get() as i64 - 1 - Time::BIAS
    }
}

/// As `14:30`, with seconds and their fraction if it has any.
impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let micros = self.micros().rem_euclid(Time::DAY);
        write!(out, "{:02}:{:02}", micros / Time::HOUR, micros / Time::MINUTE % 60)?;
        if micros % Time::MINUTE != 0 {
            write!(out, ":{:02}", micros / Time::SECOND % 60)?;
        }
        if micros % Time::SECOND != 0 {
            write!(out, ".{}", format!("{:06}", micros % Time::SECOND).trim_end_matches('0'))?;
        }
        match self.micros().div_euclid(Time::DAY) {
            0 => Ok(()),
            days => write!(out, " ({days:+} day)"),
        }
    }
}

/// A signed length of time. A week is 7 days and a year is 12 months.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    Days(i32),
    Months(i32),
}

impl Step {
    pub const ZERO: Step = Step::Days(0);

    pub fn amount(self) -> i32 {
        let (Step::Days(amount) | Step::Months(amount)) = self;
        amount
    }

    /// The same unit with another amount.
    pub fn with_amount(self, amount: i32) -> Step {
        match self {
            Step::Months(_) if amount != 0 => Step::Months(amount),
            _ => Step::Days(amount),
        }
    }

    pub fn reversed(self) -> Step {
        self.with_amount(-self.amount())
    }

    /// In whole days, with a year as 365.25.
    pub fn nominal_days(self) -> i32 {
        match self {
            Step::Days(days) => days,
            Step::Months(months) => (f64::from(months) * DAYS_A_YEAR / 12.0) as i32,
        }
    }

    /// Bounds on how many days this step moves a date, whichever date it is.
    pub fn day_range(self) -> (i64, i64) {
        let amount = i64::from(self.amount()).abs();
        let (least, most) = match self {
            Step::Days(_) => (amount, amount),
            Step::Months(_) => {
                let years = amount / 12;
                let months = amount % 12;
                // Months that include a February are up to 2 days short of 30 each, and at most
                // every fourth year has a leap day.
                let least_in_months = (30 * months - 2).max(0);
                (365 * years + least_in_months, 365 * years + (years + 3) / 4 + 31 * months)
            }
        };
        if self.amount() < 0 { (-most, -least) } else { (least, most) }
    }
}

/// Shows the length without its sign.
impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let amount = u64::from(self.amount().unsigned_abs());
        out.write_str(&match self {
            Step::Days(_) => plural(amount, "day"),
            Step::Months(_) if amount.is_multiple_of(12) => plural(amount / 12, "year"),
            Step::Months(_) => plural(amount, "month"),
        })
    }
}

#[cfg(test)]
mod tests {
    use jiff::ToSpan;
    use jiff::civil::date;

    use super::*;

    fn day(text: &str) -> Day {
        Day::from_iso(text.as_bytes()).unwrap()
    }

    #[test]
    fn agrees_with_jiff_over_four_centuries() {
        for number in (-73_000..73_000).step_by(13) {
            let theirs = date(1970, 1, 1) + number.days();
            let ours = Day::since_1970(number);
            assert_eq!(ours.to_string(), theirs.to_string());
            assert_eq!(day(&theirs.to_string()), ours);
            for months in [-96, -25, -1, 1, 2, 11, 12, 14, 48] {
                let moved = ours.plus_months(months);
                assert_eq!(moved.to_string(), (theirs + months.months()).to_string());
                let (least, most) = Step::Months(months).day_range();
                assert!((least..=most).contains(&moved.days_since(ours).into()));
            }
        }
    }

    #[test]
    fn a_leap_day_birthday_falls_on_28_february() {
        assert_eq!(day("2014-02-27").years_since(day("2012-02-29")), 1);
        assert_eq!(day("2014-02-28").years_since(day("2012-02-29")), 2);
    }

    #[test]
    fn the_farthest_days_and_steps_do_not_overflow() {
        for far in [Day::MIN, Day::since_1970(-EPOCH - 1), Day::MAX] {
            assert_eq!(far.plus_months(0), far);
            assert_eq!(far.plus_months(i32::MIN), Day::MIN);
            assert_eq!(far.plus_months(i32::MAX), Day::MAX);
        }
        assert_eq!(Day::since_1970(-EPOCH - 1).parts(), (0, 2, 29));
    }

    #[test]
    fn no_other_byte_passes_for_a_digit() {
        for (place, byte) in (0..10).flat_map(|place| (0..=255).map(move |byte| (place, byte))) {
            let mut text = *b"2011-10-21";
            text[place] = byte;
            let theirs = jiff::fmt::strtime::parse("%F", text).and_then(|date| date.to_date()).ok();
            let theirs = theirs.map(|date| date.to_string()).filter(|it| it.as_bytes() == text);
            assert_eq!(Day::from_iso(&text).map(|day| day.to_string()), theirs);
        }
    }

    #[test]
    fn only_real_days_are_read() {
        assert_eq!(Day::from_iso(b"2023-02-29"), None);
        assert!(day("0001-01-01").is_writable() && day("9999-12-31").is_writable());
        assert!(!day("0001-01-01").plus_days(-1).is_writable());
        assert!(!day("9999-12-31").plus_days(1).is_writable());
    }
}

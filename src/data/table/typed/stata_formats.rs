//! What a number means under each of Stata's formats for dates and times.

use std::sync::LazyLock;

use super::units::{DateUnit, EPOCH, float, values_of, words_of};
use crate::base::day::Day;
use crate::data::cell::RawCell;
use crate::data::table::values::{ValueArray, WordType};

/// The years in which June, and those in which December, ended with a leap second.
const LEAP_JUNES: [i32; 11] = [1972, 1981, 1982, 1983, 1985, 1992, 1993, 1994, 1997, 2012, 2015];
const LEAP_DECEMBERS: [i32; 16] = [
    1972, 1973, 1974, 1975, 1976, 1977, 1978, 1979, 1987, 1989, 1990, 1995, 1998, 2005, 2008, 2016,
];

/// The `%tC` value at which each leap second starts, in order.
static LEAP_SECONDS: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let julys = LEAP_JUNES.iter().filter_map(|year| Day::from_parts(*year, 7, 1));
    let januaries = LEAP_DECEMBERS.iter().filter_map(|year| Day::from_parts(year + 1, 1, 1));
    let mut days = Vec::from_iter(julys.chain(januaries));
    days.sort();
    let since_1960 = days.iter().map(|day| f64::from(day.days_since(Day::since_1970(EPOCH))));
    let seconds = since_1960.zip(0..).map(|(days, earlier)| 86_400.0 * days + f64::from(earlier));
    seconds.map(|seconds| 1000.0 * seconds).collect()
});

/// What the numbers of a column count. All times count from 1960.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum StataScale {
    /// Also `%ty`, which is the year itself, and the generic `%tg`.
    Plain,
    Days,
    Milliseconds,
    MillisecondsWithLeaps,
    Weeks,
    /// Months, quarters or half-years, by their number of months.
    Months(i64),
}

impl StataScale {
    /// `None` for `%tb`, whose calendar is in another file.
    pub fn of(format: &str) -> Option<StataScale> {
        // A `-` aligns to the left, and what follows the letter only says how to show the value.
        Some(match format.trim().trim_start_matches(['%', '-']).as_bytes() {
            [b'd', ..] | [b't', b'd', ..] => StataScale::Days,
            [b't', b'c', ..] => StataScale::Milliseconds,
            [b't', b'C', ..] => StataScale::MillisecondsWithLeaps,
            [b't', b'w', ..] => StataScale::Weeks,
            [b't', b'm', ..] => StataScale::Months(1),
            [b't', b'q', ..] => StataScale::Months(3),
            [b't', b'h', ..] => StataScale::Months(6),
            [b't', b'b', ..] => return None,
            _ => StataScale::Plain,
        })
    }

    /// A NaN is missing.
    pub fn values(self, numbers: Vec<f64>) -> ValueArray {
        let kind = match self {
            StataScale::Plain => words_of(None),
            StataScale::Days => words_of(Some(DateUnit::Days)),
            StataScale::Milliseconds => words_of(Some(DateUnit::Milliseconds)),
            StataScale::MillisecondsWithLeaps => WordType::Other(|word| {
                DateUnit::Milliseconds.cell(without_leap_seconds(float(word)))
            }),
            StataScale::Weeks => WordType::Other(|word| middle_of_week(float(word))),
            StataScale::Months(length) => return middle_months(&numbers, length),
        };
        values_of(numbers.into_iter(), kind)
    }
}

/// As text, which keeps it known that there is no day.
fn middle_months(periods: &[f64], length: i64) -> ValueArray {
    let mut values = ValueArray::default();
    for period in periods {
        let middle = i64::from(period.floor() as i32) * length + length / 2;
        let month = format!("{:04}-{:02}", 1960 + middle.div_euclid(12), middle.rem_euclid(12) + 1);
        values.push(if period.is_nan() {
            RawCell::Missing
        } else {
            RawCell::Text(month.as_bytes())
        });
    }
    values
}

/// A time within a leap second becomes the last millisecond of its day.
fn without_leap_seconds(milliseconds: f64) -> f64 {
    let begun = LEAP_SECONDS.partition_point(|start| *start <= milliseconds);
    let Some(last) = LEAP_SECONDS[..begun].last() else { return milliseconds };
    milliseconds.max(last + 999.0) - 1000.0 * begun as f64
}

/// Stata's first week starts on 1 January, and its 52nd takes the rest of the year.
fn middle_of_week(number: f64) -> RawCell<'static> {
    let weeks = number.floor() as i32;
    match Day::from_parts(1960 + weeks.div_euclid(52), 1, 4) {
        _ if number.is_nan() => RawCell::Missing,
        Some(day) => RawCell::Date(day.plus_days(7 * weeks.rem_euclid(52)), None),
        None => DateUnit::Days.cell(7.0 * f64::from(weeks)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// By hand: 1972-07-01 is day 4,565 from 1960, and 2017-01-01, after the 27th, is day 20,820.
    #[test]
    fn leap_seconds_are_taken_out() {
        let first = 4565.0 * 86_400_000.0;
        let last = 20_820.0 * 86_400_000.0;
        for (with_leaps, without) in [
            (-1.0, -1.0),
            (first - 1.0, first - 1.0),
            (first + 500.0, first - 1.0),
            (first + 1000.0, first),
            (last + 25_000.0, last - 1000.0),
            (last + 26_000.0, last - 1.0),
            (last + 27_000.0, last),
        ] {
            assert_eq!(without_leap_seconds(with_leaps), without);
        }
    }
}

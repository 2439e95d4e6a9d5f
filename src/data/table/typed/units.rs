//! Numbers that count days or times.

use crate::base::day::{Day, Time};
use crate::data::cell::RawCell;
use crate::data::table::values::{ValueArray, WordType};

/// SAS and Stata count days from 1960-01-01.
pub(super) const EPOCH: i64 = -3653;

/// What the numbers of a column count, by its format.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum DateUnit {
    /// The first three count from 1960.
    Days,
    Seconds,
    Milliseconds,
    SecondsSinceMidnight,
}

impl DateUnit {
    #[inline(always)]
    pub fn cell(self, number: f64) -> RawCell<'static> {
        match self {
            _ if number.is_nan() => RawCell::Missing,
            // Whole days are usual, and `floor` is a call.
            DateUnit::Days if f64::from(number as i32) == number => {
                RawCell::Date(since_1960(number), None)
            }
            DateUnit::Days => RawCell::Date(since_1960(number.floor()), Time::within_days(number)),
            DateUnit::Seconds => timestamp(number, Time::SECOND),
            DateUnit::Milliseconds => timestamp(number, Time::SECOND / 1000),
            DateUnit::SecondsSinceMidnight => RawCell::Time {
                stored: number,
                micros: (number * Time::SECOND as f64).round() as i64,
            },
        }
    }
}

/// How the bits of floats in this unit become cells.
pub(super) fn words_of(unit: Option<DateUnit>) -> WordType {
    let Some(unit) = unit else { return WordType::Number };
    WordType::Other(match unit {
        DateUnit::Days => |word| DateUnit::Days.cell(float(word)),
        DateUnit::Seconds => |word| DateUnit::Seconds.cell(float(word)),
        DateUnit::Milliseconds => |word| DateUnit::Milliseconds.cell(float(word)),
        DateUnit::SecondsSinceMidnight => |word| DateUnit::SecondsSinceMidnight.cell(float(word)),
    })
}

#[inline(always)]
pub(super) fn float(word: i64) -> f64 {
    f64::from_bits(word as u64)
}

/// A NaN is missing.
#[inline(always)]
pub(super) fn values_of(numbers: impl Iterator<Item = f64>, kind: WordType) -> ValueArray {
    let mut values = ValueArray::of_kind(kind);
    values.words = numbers.map(|number| number.to_bits() as i64).collect();
    values
}

#[inline]
fn since_1960(days: f64) -> Day {
    Day::since_1970((days as i64).saturating_add(EPOCH))
}

fn timestamp(units: f64, micros_a_unit: i64) -> RawCell<'static> {
    let units_a_day = (Time::DAY / micros_a_unit) as f64;
    let micros = (units.rem_euclid(units_a_day) * micros_a_unit as f64).round() as i64;
    RawCell::Date(since_1960(units.div_euclid(units_a_day)), Time::unless_midnight(micros))
}

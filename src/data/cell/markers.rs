//! The markers of missing cells, each with the number or the date that it spells.

use super::partial_date::{CellDate, NO_DATE};
use super::spellings::{split_off_time, unambiguous_date};
use crate::base::code::without_zero_fraction;
use crate::base::day::Day;
use crate::base::text::same_letters;
use crate::data::mapping::SourceFormat;

/// Of R, SQL, SAS and Stata, and then Excel's errors.
pub const STANDARD_MARKERS: [&str; 12] = [
    "NA", "NULL", ".", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!",
    "#SPILL!", "#CALC!",
];

pub struct Markers {
    has_standard: bool,
    /// Those of `missing`.
    pub texts: Vec<String>,
    pub numbers: Vec<f64>,
    pub(in crate::data) dates: Vec<CellDate>,
}

impl Markers {
    /// It stands for every date of the year 9999.
    pub const NO_DATE: Day = NO_DATE;

    pub fn of(format: &SourceFormat) -> Markers {
        let numbers = format.missing.iter().filter_map(|marker| match format.decimal_comma {
            Some(true) => marker.replace(',', ".").parse().ok(),
            _ => marker.parse().ok(),
        });
        let pattern = format.date_format.as_deref();
        let dates = format.missing.iter().filter_map(|marker| unambiguous_date(marker, pattern));
        Markers {
            has_standard: !format.lacks_standard_markers,
            texts: format.missing.clone(),
            numbers: numbers.filter(|number: &f64| number.is_finite()).collect(),
            dates: dates.map(CellDate::or_no_date).collect(),
        }
    }

    /// For engines that read cells themselves: each date with its precision, which is 0 for a day,
    /// 1 for a month and 2 for a year.
    pub fn days(&self) -> impl Iterator<Item = (Day, u8)> {
        self.dates.iter().map(|date| (date.day, date.precision as u8))
    }

    pub fn is_standard(&self, text: &str) -> bool {
        self.has_standard && STANDARD_MARKERS.contains(&text)
    }

    /// In any letter case, with a time after it, and as `99.0` for `99`.
    pub(super) fn is_listed(&self, text: &str) -> bool {
        self.texts.iter().any(|marker| {
            same_letters(without_zero_fraction(marker), without_zero_fraction(text))
                || marker.starts_with(|c: char| c.is_ascii_digit())
                    && marker.len() >= "1.1.00".len()
                    && same_letters(marker, split_off_time(text).0)
        })
    }

    #[inline(always)]
    pub(super) fn has_number(&self, number: f64) -> bool {
        !self.numbers.is_empty() && self.numbers.contains(&number)
    }

    #[inline(always)]
    pub(super) fn has_date(&self, date: CellDate) -> bool {
        self.dates.iter().any(|marker| marker.day == date.day && marker.precision == date.precision)
    }
}

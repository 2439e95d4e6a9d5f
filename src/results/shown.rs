//! A cell after disclosure control, and how it reads.

use crate::base::decimal::show;
use crate::base::text::thousands;

#[derive(Debug, Clone, PartialEq)]
pub enum Shown {
    Count(u64),
    /// Possibly infinite, but never NaN.
    Number(f64, Format),
    Rounded(Rounded),
    Text(String),
    Truth(bool),
    Masked,
    /// In a blind report.
    Withheld,
    Undefined,
}

/// The true number is within half a step of the value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rounded {
    pub value: f64,
    pub step: f64,
    pub format: Format,
    /// Whether that is to protect another figure, and not only for what it is itself.
    pub is_coarse: bool,
}

impl Rounded {
    /// Without the word "about", and without digits that the step does not reach.
    pub fn digits(self) -> String {
        let decimals =
            format!("{}", self.step).split_once('.').map_or(0, |(_, digits)| digits.len());
        match self.format {
            _ if self.is_upper_bound() => format!("<{}", show(self.step / 2.0)),
            Format::PValue if self.value < 0.001 => self.format.apply(self.value),
            Format::Ratio if self.value < 1e-4 => self.format.apply(self.value),
            format if self.step <= format.last_digit(self.value) => format.apply(self.value),
            Format::Ratio | Format::Whole if decimals == 0 => Format::Whole.apply(self.value),
            _ => Format::Decimals(decimals).apply(self.value),
        }
    }

    /// Whether its last printed digit is not the true one, as where it goes in steps of 0.05.
    pub fn skips_digits(self) -> bool {
        let is_power_of_ten = libm::log10(self.step).fract().abs() < 1e-9;
        self.step > self.format.last_digit(self.value) && (!is_power_of_ten || self.step > 1.0)
    }

    fn is_upper_bound(self) -> bool {
        self.value == 0.0
            && (matches!(self.format, Format::PValue | Format::Percent)
                || self.format == Format::Whole && self.is_coarse)
            && self.step > 1e-3
    }
}

/// How a number is rounded in a report. `results.json` and the CSV files have up to 12 digits.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    Whole,
    Decimals(usize),
    /// Three significant digits from 1 up, and two below.
    Ratio,
    /// From 0 to 100.
    Percent,
    PValue,
}

impl Shown {
    pub fn number(&self) -> Option<f64> {
        match self {
            Shown::Count(count) => Some(*count as f64),
            Shown::Number(value, _) | Shown::Rounded(Rounded { value, .. }) => Some(*value),
            _ => None,
        }
    }

    pub fn format(&self) -> Option<Format> {
        match self {
            Shown::Number(_, format) | Shown::Rounded(Rounded { format, .. }) => Some(*format),
            _ => None,
        }
    }

    /// What it was rounded to a multiple of, if it was.
    pub fn step(&self) -> Option<f64> {
        if let Shown::Rounded(rounded) = self { Some(rounded.step) } else { None }
    }

    pub fn is_coarse(&self) -> bool {
        matches!(self, Shown::Rounded(Rounded { is_coarse: true, .. }))
    }
}

/// The cell as a report prints it.
impl std::fmt::Display for Shown {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Shown::Count(count) => out.write_str(&thousands(*count)),
            Shown::Number(number, format) => out.write_str(&format.apply(*number)),
            Shown::Rounded(rounded) if rounded.is_coarse && !rounded.digits().starts_with('<') => {
                write!(out, "about {}", rounded.digits())
            }
            Shown::Rounded(rounded) => out.write_str(&rounded.digits()),
            Shown::Text(text) => out.write_str(text),
            Shown::Truth(truth) => out.write_str(if *truth { "yes" } else { "no" }),
            Shown::Masked => out.write_str("masked"),
            Shown::Withheld => out.write_str("withheld"),
            Shown::Undefined => out.write_str("–"),
        }
    }
}

impl Format {
    /// With the decimals that give two digits of a number of this size, such as a standard error.
    pub fn for_size(size: f64) -> Format {
        let decimals = 1.0 - libm::log10(size).floor();
        Format::Decimals(if decimals.is_finite() { decimals.clamp(0.0, 12.0) as usize } else { 2 })
    }

    fn decimals(self, size: f64) -> i32 {
        match self {
            Format::Ratio if size >= 99.95 => 0,
            Format::Ratio if size >= 9.995 => 1,
            Format::Ratio if size > 0.0 && size < 0.1 => 1 - libm::log10(size).floor() as i32,
            Format::Ratio => 2,
            Format::Whole => 0,
            Format::Decimals(decimals) => decimals as i32,
            Format::Percent => 1,
            Format::PValue if size > 0.0 && size < 0.001 => -libm::log10(size).floor() as i32,
            Format::PValue => 3,
        }
    }

    /// What a 1 in the last printed place of a number is worth.
    pub(super) fn last_digit(self, number: f64) -> f64 {
        format!("1e{}", -self.decimals(number.abs())).parse().unwrap_or(1.0)
    }

    pub fn apply(self, number: f64) -> String {
        let size = number.abs();
        let decimals = match self {
            _ if number.is_infinite() => return if number > 0.0 { "∞" } else { "−∞" }.to_owned(),
            _ if size >= 1e12 => return format!("{number:.2e}").replace('-', "−"),
            Format::PValue if number < 0.001 => return "<0.001".to_owned(),
            Format::Percent if size > 0.0 && size < 0.05 => return "<0.1".to_owned(),
            Format::Ratio if size > 0.0 && size < 1e-4 => {
                return format!("{number:.1e}").replace('-', "−");
            }
            _ => self.decimals(size),
        };
        // Rust rounds an exact half to even; readers expect 6.25 to become 6.3.
        let digits = format!("{:.*}", decimals as usize, size * (1.0 + 1e-14));
        let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
        let sign =
            if number < 0.0 && digits.contains(|c| ('1'..='9').contains(&c)) { "−" } else { "" };
        // A mean calendar year reads better without a comma.
        let is_grouped = whole.len() > 4 || !matches!(self, Format::Decimals(_));
        let whole = whole.parse().ok().filter(|_| is_grouped).map_or(whole.to_owned(), thousands);
        format!("{sign}{whole}{fraction}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_in_a_journal() {
        assert_eq!(
            [3.005, 0.0456, 1234.5, f64::INFINITY].map(|n| Format::Ratio.apply(n)),
            ["3.01", "0.046", "1,235", "∞"]
        );
        assert_eq!([0.0004, 0.0314].map(|n| Format::PValue.apply(n)), ["<0.001", "0.031"]);
        assert_eq!([-0.04, -6.25].map(|n| Format::Decimals(1).apply(n)), ["0.0", "−6.3"]);
    }
}

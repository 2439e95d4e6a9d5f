//! Arithmetic on published numbers. It tells nothing that a reader could not work out, and its
//! results have no more digits than the numbers that went in.

use super::{Format, Rounded, Shown};

#[derive(Debug, Clone, Copy)]
pub struct Derived {
    value: f64,
    /// The most by which the true number may differ.
    error: f64,
    is_whole: bool,
    is_coarse: bool,
}

impl Derived {
    pub fn exact(value: f64) -> Derived {
        Derived { value, error: 0.0, is_whole: value.fract() == 0.0, is_coarse: false }
    }

    /// What has no number gives that which stands for every result of it.
    pub fn of(shown: &Shown) -> Result<Derived, Shown> {
        match shown {
            Shown::Masked | Shown::Withheld => Err(shown.clone()),
            _ => Ok(Derived {
                value: shown.number().ok_or(Shown::Undefined)?,
                error: shown.step().unwrap_or(0.0) / 2.0,
                is_whole: shown.format().is_none_or(|format| format == Format::Whole),
                is_coarse: shown.is_coarse(),
            }),
        }
    }

    fn with(self, other: Derived, value: f64, error: f64) -> Derived {
        let is_whole = self.is_whole && other.is_whole;
        Derived { value, error, is_whole, is_coarse: self.is_coarse || other.is_coarse }
    }

    pub fn negated(self) -> Derived {
        Derived { value: -self.value, ..self }
    }

    pub fn absolute(self) -> Derived {
        Derived { value: self.value.abs(), ..self }
    }

    pub fn plus(self, other: Derived) -> Derived {
        self.with(other, self.value + other.value, self.error + other.error)
    }

    pub fn times(self, other: Derived) -> Derived {
        let error = (self.value.abs() + self.error) * other.error + other.value.abs() * self.error;
        self.with(other, self.value * other.value, error)
    }

    /// Its error is infinite if the divisor could be 0.
    pub fn over(self, other: Derived) -> Derived {
        let value = self.value / other.value;
        let least_divisor = (other.value.abs() - other.error).max(0.0);
        let error = (self.error + value.abs() * other.error) / least_divisor;
        Derived { is_whole: false, ..self.with(other, value, error) }
    }

    /// Without `decimals`, it is whole if all that went in was, and otherwise printed as a ratio is.
    pub fn shown(self, decimals: Option<usize>) -> Shown {
        let Derived { value, error, is_whole, is_coarse } = self;
        if !value.is_finite() || !error.is_finite() {
            return Shown::Undefined;
        }
        let format = match decimals {
            Some(0) => Format::Whole,
            Some(decimals) => Format::Decimals(decimals),
            None if is_whole => Format::Whole,
            None => Format::Ratio,
        };
        if error == 0.0 || decimals.is_some() && !is_coarse {
            return Shown::Number(value, format);
        }
        let exponent = (libm::log10(2.0 * error) + 1e-9).floor();
        let step: f64 = format!("1e{exponent}").parse().unwrap_or(1.0);
        let value = match step > format.last_digit(value) {
            true => (value / step).round() * step,
            false => value,
        };
        // A coarse count of 0 would read as a small one, and a ratio under 0.0001 as a power of ten.
        let format = if value < 1e-4 && step >= 1.0 { Format::Decimals(0) } else { format };
        let format = match format {
            Format::Ratio if value < 1e-4 => {
                Format::Decimals((-exponent).clamp(0.0, 12.0) as usize)
            }
            _ => format,
        };
        Shown::Rounded(Rounded { value, step, format, is_coarse })
    }
}

impl Shown {
    /// What is left of this total without these parts. It is undefined where their rounding leaves
    /// little of it known.
    pub fn remainder<'a>(&self, parts: impl IntoIterator<Item = &'a Shown>) -> Shown {
        let rest = parts
            .into_iter()
            .fold(Derived::of(self), |rest, part| Ok(rest?.plus(Derived::of(part)?.negated())));
        match rest {
            Ok(rest) if rest.error == 0.0 && rest.is_whole && rest.value.fract() == 0.0 => {
                Shown::Count(rest.value as u64)
            }
            Ok(rest) if rest.value >= 4.0 * rest.error => match self.format() {
                Some(Format::Decimals(decimals)) => rest.shown(Some(decimals)),
                _ => rest.shown(None),
            },
            Err(Shown::Withheld) => Shown::Withheld,
            _ => Shown::Undefined,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn about(value: f64) -> Shown {
        Shown::Rounded(Rounded { value, step: 10.0, format: Format::Whole, is_coarse: true })
    }

    #[test]
    fn a_remainder_is_no_more_exact_than_its_parts() {
        assert_eq!(Shown::Count(10).remainder([&Shown::Count(4)]), Shown::Count(6));
        assert_eq!(about(4620.0).remainder([&Shown::Count(3327)]).to_string(), "about 1,290");
        assert_eq!(about(3330.0).remainder([&Shown::Count(3327)]), Shown::Undefined);
        assert_eq!(Shown::Count(10).remainder([&Shown::Masked]), Shown::Undefined);
    }

    #[test]
    fn a_result_has_only_the_digits_that_are_known() {
        let ratio = Rounded { value: 0.55, step: 0.05, format: Format::Ratio, is_coarse: false };
        let ratio = Derived::of(&Shown::Rounded(ratio)).unwrap();
        let fall = Derived::exact(1.0).plus(ratio.negated()).times(Derived::exact(100.0));
        assert_eq!([fall, fall.negated()].map(|it| it.shown(None).to_string()), ["45", "−45"]);
        let count = Derived::of(&about(50.0)).unwrap();
        let nothing = count.plus(count.negated());
        assert_eq!(nothing.shown(None).to_string(), "about 0");
        assert_eq!(count.over(nothing).shown(None), Shown::Undefined);
    }
}

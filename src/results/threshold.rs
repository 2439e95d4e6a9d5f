//! A number set against a limit. It is judged as it is published, so the verdict tells nothing more.

use super::Shown;

#[derive(Debug, Clone, Copy)]
pub enum Threshold {
    AtMost(f64),
    AtLeast(f64),
}

impl Threshold {
    fn allows(self, value: f64) -> bool {
        match self {
            Threshold::AtMost(limit) => value <= limit,
            Threshold::AtLeast(limit) => value >= limit,
        }
    }

    /// A rounded number is borderline if the true one may lie on either side.
    pub(super) fn verdict(self, shown: Shown) -> Shown {
        let Some(value) = shown.number() else { return shown };
        let reach = shown.step().unwrap_or(0.0) / 2.0 * (1.0 - 1e-6);
        let words = match [value - reach, value + reach].map(|end| self.allows(end)) {
            [true, true] => "pass",
            [false, false] => "fail",
            _ => "borderline",
        };
        Shown::Text(words.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::{Format, Rounded};

    #[test]
    fn a_verdict_holds_for_all_that_rounding_leaves_open() {
        let format = Format::Decimals(2);
        let rounded =
            |value| Shown::Rounded(Rounded { value, step: 0.05, format, is_coarse: false });
        let cells = [0.05, 0.1, 0.15].map(rounded).into_iter();
        let cells = cells.chain([Shown::Number(0.1, format), Shown::Masked]);
        let verdicts = cells.map(|cell| Threshold::AtMost(0.1).verdict(cell).to_string());
        assert_eq!(Vec::from_iter(verdicts), ["pass", "borderline", "fail", "pass", "masked"]);
        assert_eq!(Threshold::AtLeast(0.2).verdict(rounded(0.15)).to_string(), "fail");
    }
}

//! The functions of values that `Op::Call` applies.

use super::types::{Number, Type};
pub use crate::base::comparison::Comparison;
use crate::base::day::Step;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Function {
    And,
    Or,
    Not,
    Compare(Comparison),
    /// The first argument equals one of the others.
    In,
    /// Equality that heeds case, and under which a Read code is the same as each of its terms.
    SameReadCode,
    /// The second text occurs in the first, whatever their case.
    Contains,
    IsMissing,
    /// Tests and values in turn, then the value for `else`.
    If,
    Observed,
    /// A condition as 0 or 1.
    Indicator,
    Arithmetic(Arithmetic),
    Maths(MathFunction),
    Least,
    Greatest,
    Shift(Step),
    /// A date, moved by a number of these steps. The product is rounded to whole days or months, and
    /// is missing past [`longest_shift`].
    ShiftBy(Step),
    Earliest,
    Latest,
    Year,
    Quarter,
    Month,
    Day,
    DaysBetween,
    YearsBetween,
    /// Rising cut points, and a name for each band around them.
    Bands(Vec<Number>, Vec<String>),
    /// A test of results that may have operators, as `<41` does. It goes by the words of its first
    /// argument, which is the test as written, and has the value of its second.
    HeedingOperators,
    NumberAsCategory,
    /// The first so many characters of a text.
    Prefix(u32),
    /// The last so many.
    Suffix(u32),
    /// What the model that the analysis of this name fits says: as a number its probability, and as
    /// a condition whether that makes a case. The arguments are its screen and then its features.
    Fitted(String, Type),
}

/// The longest length of time, in years.
pub const MOST_YEARS: i32 = 1000;

/// That length in the days or the months of a step.
pub fn longest_shift(unit: Step) -> f64 {
    f64::from(MOST_YEARS * if matches!(unit, Step::Days(_)) { 366 } else { 12 })
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
}

impl Arithmetic {
    /// `None` where the result is not a finite number.
    pub fn apply(self, left: f64, right: f64) -> Option<f64> {
        let result = match self {
            Arithmetic::Add => crate::base::decimal::add(left, right),
            Arithmetic::Subtract => crate::base::decimal::add(left, -right),
            Arithmetic::Multiply => left * right,
            Arithmetic::Divide => left / right,
            Arithmetic::Power if right == 2.0 => left * left,
            Arithmetic::Power => libm::pow(left, right),
        };
        result.is_finite().then_some(result + 0.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MathFunction {
    Log,
    Exp,
    Sqrt,
    Abs,
    Floor,
    Round,
}

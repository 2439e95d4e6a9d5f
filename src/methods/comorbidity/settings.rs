//! The settings that both computing and presenting read.

use crate::base::day::Step;
use crate::methods::shared::input::Input;
use crate::plan::OptionValue;

pub fn min_gap(input: &Input) -> Step {
    match input.analysis.option("min_gap") {
        Some(OptionValue::Length(gap)) => gap,
        _ => Step::ZERO,
    }
}

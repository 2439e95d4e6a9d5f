//! The least and the greatest that a number can be, as far as its form tells.

use super::functions::*;
use super::graph::Graph;
use super::operators::*;
use crate::base::day::Step;

/// Shared nodes can be reached in exponentially many ways.
const DEEPEST: usize = 4;
const ANY: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

impl Graph {
    pub fn limits(&self, number: NodeId) -> [f64; 2] {
        self.limits_within(number, DEEPEST)
    }

    fn limits_within(&self, id: NodeId, depth: usize) -> [f64; 2] {
        let (function, arguments) = match &self[id].op {
            Op::Constant(Constant::Number(number)) => return [number.0; 2],
            Op::Call { function, arguments } if depth > 0 => (function, arguments),
            op if op.counted_events().is_some() => return [0.0, f64::INFINITY],
            _ => return ANY,
        };
        let combined = |parts: &[NodeId], low: fn(f64, f64) -> f64, high: fn(f64, f64) -> f64| {
            let each = parts.iter().map(|part| self.limits_within(*part, depth - 1));
            each.reduce(|one, other| [low(one[0], other[0]), high(one[1], other[1])]).unwrap_or(ANY)
        };
        match function {
            Function::Indicator => [0.0, 1.0],
            Function::Maths(MathFunction::Abs) => [0.0, f64::INFINITY],
            Function::Least => combined(arguments, f64::min, f64::min),
            Function::Greatest => combined(arguments, f64::max, f64::max),
            Function::If => combined(&branch_values(arguments), f64::min, f64::max),
            _ => ANY,
        }
    }

    /// The earliest and the latest step of a [`Function::ShiftBy`]. An absent one is open.
    pub fn limits_of_shift(&self, unit: Step, number: NodeId) -> [Option<Step>; 2] {
        let [one, other] = self.limits(number).map(|limit| limit * f64::from(unit.amount()));
        [one.min(other).floor(), one.max(other).ceil()].map(|amount| {
            (amount.abs() <= longest_shift(unit)).then(|| unit.with_amount(amount as i32))
        })
    }
}

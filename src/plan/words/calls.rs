//! Functions and arithmetic.

use super::speaker::Words;
use super::times::{distance, unit_name};
use crate::base::day::Step;
use crate::base::text::{join, words_of};
use crate::plan::*;

impl Words<'_> {
    pub(super) fn shift(&self, date: NodeId, unit: Step, number: NodeId) -> String {
        let side = if unit.amount() < 0 { "before" } else { "after" };
        format!("({}) {} {side} {}", self.part(number), unit_name(unit), self.operand(date))
    }

    fn power(&self, base: NodeId, exponent: NodeId) -> String {
        if *self.op(exponent) == Op::Constant(Constant::Number(Number(2.0))) {
            return format!("the square of {}", self.operand(base));
        }
        // Otherwise the exponent could be read as that of the base's last word.
        let is_plain = match self.op(base) {
            Op::Constant(Constant::Number(number)) => number.0 >= 0.0,
            op => op.inputs().is_empty(),
        };
        let base = if is_plain { self.part(base) } else { format!("({})", self.part(base)) };
        format!("{base} to the power of {}", self.operand(exponent))
    }

    /// A term of a product or a difference. One that ends in a date would seem to take the sign with it.
    fn term(&self, id: NodeId) -> String {
        match self.op(id) {
            Op::Call { function: Function::DaysBetween, .. } => format!("({})", self.part(id)),
            _ => self.operand(id),
        }
    }

    fn age(&self, birth: NodeId, date: NodeId) -> String {
        let is_own_birth = *self.op(date) == Op::Person(PersonField::Birth);
        match self.op(birth) {
            Op::Linked { link, .. } if is_own_birth => {
                format!("the {}’s age at the person’s birth", words_of(link))
            }
            Op::Linked { link, .. } => {
                format!("the {}’s age at {}", words_of(link), self.operand(date))
            }
            _ => format!("age at {}", self.operand(date)),
        }
    }

    pub(super) fn call(&self, function: &Function, arguments: &[NodeId]) -> String {
        let at = |position: usize| self.operand(arguments[position]);
        let all = |from: usize| (from..arguments.len()).map(at).collect::<Vec<_>>();
        let terms = || Vec::from_iter(arguments.iter().map(|term| self.term(*term)));
        match function {
            Function::And => self.joined(arguments, "and"),
            Function::Or => self.joined(arguments, "or"),
            Function::Not => self.negated(arguments[0]),
            Function::Compare(comparison) => self.compared(*comparison, arguments),
            Function::In | Function::SameReadCode => {
                self.statement(arguments[0], &self.choices(&arguments[1..]))
            }
            Function::HeedingOperators => self.spell(arguments[0]),
            Function::Contains => format!("{} {} {}", at(0), self.tensed("contains"), at(1)),
            Function::IsMissing => self.presence(arguments[0], "missing"),
            Function::If => {
                let open = self.open_branches(arguments);
                let branches = open.chunks(2).map(|pair| match pair {
                    [test, value] => format!("{} if {}", self.operand(*value), self.part(*test)),
                    _ => self.operand(pair[0]),
                });
                branches.collect::<Vec<_>>().join("; otherwise ")
            }
            Function::Observed if arguments[0] == arguments[1] => {
                format!("{} {}", self.tensed("an observation period includes"), at(0))
            }
            Function::Observed => {
                format!("{} from {} to {}", self.tensed("observation is unbroken"), at(0), at(1))
            }
            Function::Indicator => format!("1 if {}", self.part(arguments[0])),
            Function::Arithmetic(Arithmetic::Add) => {
                // Left to right is the usual reading of a sum, so it needs no parentheses.
                let left = match self.op(arguments[0]) {
                    Op::Call { function: Function::Arithmetic(_), .. } => self.part(arguments[0]),
                    _ => self.term(arguments[0]),
                };
                format!("{left} + {}", at(1))
            }
            Function::Arithmetic(Arithmetic::Subtract) => terms().join(" − "),
            Function::Arithmetic(Arithmetic::Multiply) => terms().join(" × "),
            Function::Arithmetic(Arithmetic::Divide) => terms().join(" ÷ "),
            Function::Arithmetic(Arithmetic::Power) => self.power(arguments[0], arguments[1]),
            Function::Maths(maths) => maths_in_words(*maths, &at(0)),
            Function::Least => format!("the least of {}", join(all(0), "and")),
            Function::Greatest => format!("the greatest of {}", join(all(0), "and")),
            Function::Shift(step) => format!("{} {}", distance(*step), at(0)),
            Function::ShiftBy(unit) => self.shift(arguments[0], *unit, arguments[1]),
            Function::Earliest if arguments.len() == 2 => {
                format!("the earlier of {} and {}", at(0), at(1))
            }
            Function::Latest if arguments.len() == 2 => {
                format!("the later of {} and {}", at(0), at(1))
            }
            Function::Earliest => format!("the earliest of {}", join(all(0), "and")),
            Function::Latest => format!("the latest of {}", join(all(0), "and")),
            Function::Year => format!("the year of {}", at(0)),
            Function::Quarter => format!("the quarter of {}", at(0)),
            Function::Month => format!("the month of {}", at(0)),
            Function::Day => format!("the day of the month of {}", at(0)),
            Function::DaysBetween => format!("the number of days from {} to {}", at(0), at(1)),
            Function::YearsBetween => self.age(arguments[0], arguments[1]),
            Function::Bands(_, names) => format!("{}, in the bands {}", at(0), join(names, "and")),
            Function::Fitted(name, Type::Number) => {
                format!("the chance of being a case by the model “{}”", words_of(name))
            }
            Function::Fitted(name, _) => {
                format!("the model “{}” {}", words_of(name), self.tensed("finds a case"))
            }
            Function::Prefix(length) => format!("{}, cut to length {length}", at(0)),
            Function::Suffix(length) => format!("{}, cut to its end of length {length}", at(0)),
            Function::NumberAsCategory => format!("{}, as a category", at(0)),
        }
    }
}

fn maths_in_words(maths: MathFunction, number: &str) -> String {
    match maths {
        MathFunction::Log => format!("the natural logarithm of {number}"),
        MathFunction::Exp => format!("the exponential of {number}"),
        MathFunction::Sqrt => format!("the square root of {number}"),
        MathFunction::Abs => format!("the absolute value of {number}"),
        MathFunction::Floor => format!("{number} rounded down"),
        MathFunction::Round => format!("{number} rounded"),
    }
}

//! Functions of one value a row, under three-valued logic.

use std::cmp::Ordering;

use super::domain::{Domain, NodeValues, PerRow, TextValue};
use crate::base::code::read;
use crate::base::day::{Day, Step};
use crate::base::decimal;
use crate::base::text::{contains_letters, same_letters};
use crate::plan::{Comparison, Function, MathFunction, NodeId, Number, longest_shift};

impl<'a> Domain<'_, 'a> {
    pub(super) fn call(&self, function: &'a Function, arguments: &[NodeId]) -> NodeValues<'a> {
        let first = arguments[0];
        match function {
            Function::And => NodeValues::Truths(self.connective(arguments, false)),
            Function::Or => NodeValues::Truths(self.connective(arguments, true)),
            Function::Not => NodeValues::Truths(map(&self.truths(first), |truth| Some(!truth))),
            Function::Compare(comparison) => {
                let [left, right] = [first, arguments[1]].map(|id| self.values(id));
                NodeValues::Truths(compared(&left, &right, *comparison))
            }
            Function::In => NodeValues::Truths(self.is_among(first, &arguments[1..])),
            Function::SameReadCode => NodeValues::Truths(self.binary(
                arguments,
                Self::texts,
                |one, other| Some(read::is_same(one, other)),
            )),
            Function::Contains => {
                NodeValues::Truths(self.binary(arguments, Self::texts, |text, part| {
                    Some(contains_letters(text, part))
                }))
            }
            Function::HeedingOperators => self.values(arguments[1]),
            Function::IsMissing => {
                let values = self.values(first);
                NodeValues::Truths(self.each_row(|row| Some(values.is_missing(row))))
            }
            Function::If => self.conditional(arguments),
            Function::Observed => NodeValues::Truths(self.observed(first, arguments[1])),
            Function::Fitted(name, kind) => self.fitted(name, *kind, arguments),
            Function::Indicator => {
                NodeValues::Numbers(map(&self.truths(first), |is| Some(is.into())))
            }
            Function::Arithmetic(operation) => {
                NodeValues::Numbers(
                    self.binary(arguments, Self::numbers, |x, y| operation.apply(*x, *y)),
                )
            }
            Function::Maths(maths) => {
                NodeValues::Numbers(map(&self.numbers(first), |x| apply(*maths, x)))
            }
            Function::Least => self.extreme_number(arguments, f64::min),
            Function::Greatest => self.extreme_number(arguments, f64::max),
            Function::Shift(step) => {
                NodeValues::Dates(map(&self.dates(first), |day| Some(day.plus(*step))))
            }
            Function::ShiftBy(unit) => NodeValues::Dates(self.shifted(first, *unit, arguments[1])),
            Function::Earliest => self.extreme_date(arguments, Day::min),
            Function::Latest => self.extreme_date(arguments, Day::max),
            Function::Year => self.part_of_date(first, |day| day.year().into()),
            Function::Quarter => self.part_of_date(first, |day| day.parts().1.div_ceil(3).into()),
            Function::Month => self.part_of_date(first, |day| day.parts().1.into()),
            Function::Day => self.part_of_date(first, |day| day.parts().2.into()),
            Function::DaysBetween => self.time_between(arguments, Day::days_since),
            Function::YearsBetween => self.time_between(arguments, Day::years_since),
            Function::Bands(cuts, names) => {
                NodeValues::Texts(map(&self.numbers(first), |number| {
                    let band =
                        cuts.partition_point(|Number(cut)| decimal::compare(number, *cut).is_ge());
                    Some(names[band].as_str().into())
                }))
            }
            Function::Prefix(length) => NodeValues::Texts(self.prefix(first, *length as usize)),
            Function::Suffix(length) => NodeValues::Texts(self.suffix(first, *length as usize)),
            Function::NumberAsCategory => NodeValues::Texts(map(&self.numbers(first), |number| {
                Some(decimal::show(number).into())
            })),
        }
    }

    /// Missing where either argument is.
    fn binary<T, U>(
        &self,
        arguments: &[NodeId],
        values_of: impl Fn(&Self, NodeId) -> PerRow<T>,
        function: impl Fn(&T, &T) -> Option<U>,
    ) -> PerRow<U> {
        let [left, right] = [arguments[0], arguments[1]].map(|id| values_of(self, id));
        self.each_row(|row| function(left[row].as_ref()?, right[row].as_ref()?))
    }

    fn connective(&self, tests: &[NodeId], decisive: bool) -> PerRow<bool> {
        combined(tests.iter().map(|id| self.truths(*id)), self.rows(), decisive)
    }

    fn is_among(&self, value: NodeId, choices: &[NodeId]) -> PerRow<bool> {
        let value = self.values(value);
        let tests = choices.iter().map(|id| compared(&value, &self.values(*id), Comparison::Equal));
        combined(tests, self.rows(), true)
    }

    fn observed(&self, from: NodeId, to: NodeId) -> PerRow<bool> {
        let [from, to] = [from, to].map(|id| self.dates(id));
        self.each_row(|row| {
            let [from, to] = [from[row]?, to[row]?];
            let mut periods = self.shared.store.people.periods_of(self.people[row] as usize).iter();
            Some(periods.any(|period| period.start <= from.min(to) && from.max(to) <= period.end))
        })
    }

    /// Missing if any argument is.
    fn extreme_number(&self, arguments: &[NodeId], pick: fn(f64, f64) -> f64) -> NodeValues<'a> {
        let all = Vec::from_iter(arguments.iter().map(|id| self.numbers(*id)));
        NodeValues::Numbers(self.each_row(|row| {
            all.iter().try_fold(all[0][row]?, |best, numbers| Some(pick(best, numbers[row]?)))
        }))
    }

    /// Of the arguments that are known.
    fn extreme_date(&self, arguments: &[NodeId], pick: fn(Day, Day) -> Day) -> NodeValues<'a> {
        let all = Vec::from_iter(arguments.iter().map(|id| self.dates(*id)));
        NodeValues::Dates(
            self.each_row(|row| all.iter().filter_map(|dates| dates[row]).reduce(pick)),
        )
    }

    fn part_of_date(&self, date: NodeId, part: impl Fn(Day) -> f64) -> NodeValues<'a> {
        NodeValues::Numbers(map(&self.dates(date), |day| Some(part(day))))
    }

    fn shifted(&self, date: NodeId, unit: Step, number: NodeId) -> PerRow<Day> {
        let dates = self.dates(date);
        let numbers = self.numbers(number);
        self.each_row(|row| Some(dates[row]?.plus(step_of(numbers[row]?, unit)?)))
    }

    fn time_between(&self, dates: &[NodeId], since: fn(Day, Day) -> i32) -> NodeValues<'a> {
        NodeValues::Numbers(
            self.binary(dates, Self::dates, |from, to| Some(since(*to, *from).into())),
        )
    }

    fn prefix(&self, text: NodeId, length: usize) -> PerRow<TextValue<'a>> {
        let texts = self.texts(text);
        self.each_row(|row| Some(texts[row].as_ref()?.chars().take(length).collect()))
    }

    fn suffix(&self, text: NodeId, length: usize) -> PerRow<TextValue<'a>> {
        let texts = self.texts(text);
        self.each_row(|row| {
            let text = texts[row].as_ref()?;
            Some(text.chars().skip(text.chars().count().saturating_sub(length)).collect())
        })
    }

    fn conditional(&self, arguments: &[NodeId]) -> NodeValues<'a> {
        match self.values(arguments[1]) {
            NodeValues::Dates(_) => NodeValues::Dates(self.branch(arguments, Self::dates)),
            NodeValues::Numbers(_) => NodeValues::Numbers(self.branch(arguments, Self::numbers)),
            NodeValues::Texts(_) => NodeValues::Texts(self.branch(arguments, Self::texts)),
            _ => NodeValues::Truths(self.branch(arguments, Self::truths)),
        }
    }

    /// The value after the first test that holds; missing if a test before it is unknown.
    fn branch<T: Clone>(
        &self,
        arguments: &[NodeId],
        values_of: impl Fn(&Self, NodeId) -> PerRow<T>,
    ) -> PerRow<T> {
        let (pairs, otherwise) = arguments.as_chunks();
        let branches: Vec<_> = pairs
            .iter()
            .map(|[test, value]| (self.truths(*test), values_of(self, *value)))
            .collect();
        let otherwise = values_of(self, otherwise[0]);
        self.each_row(|row| {
            for (test, value) in &branches {
                if test[row]? {
                    return value[row].clone();
                }
            }
            otherwise[row].clone()
        })
    }
}

/// So many units, rounded to whole days or months. `None` past the longest shift.
pub(super) fn step_of(number: f64, unit: Step) -> Option<Step> {
    let amount = apply(MathFunction::Round, number * f64::from(unit.amount()))?;
    (amount.abs() <= longest_shift(unit)).then(|| unit.with_amount(amount as i32))
}

fn map<T: Copy, U>(cells: &PerRow<T>, function: impl Fn(T) -> Option<U>) -> PerRow<U> {
    cells.iter().map(|cell| cell.and_then(&function)).collect()
}

/// Kleene's `or` if `decisive` is true, and his `and` if it is false.
fn combined(
    tests: impl Iterator<Item = PerRow<bool>>,
    rows: usize,
    decisive: bool,
) -> PerRow<bool> {
    let mut results = vec![Some(!decisive); rows];
    for test in tests {
        for (result, truth) in results.iter_mut().zip(test.iter()) {
            let stands = (*result == Some(decisive)) | (*truth == Some(!decisive));
            *result = if stands { *result } else { *truth };
        }
    }
    results.into()
}

fn compared(left: &NodeValues, right: &NodeValues, comparison: Comparison) -> PerRow<bool> {
    match (left, right) {
        (NodeValues::Numbers(left), NodeValues::Numbers(right)) => {
            each_compared(left, right, comparison, |x, y| decimal::compare(*x, *y))
        }
        (NodeValues::Dates(left), NodeValues::Dates(right)) => {
            each_compared(left, right, comparison, Day::cmp)
        }
        (NodeValues::Truths(left), NodeValues::Truths(right)) => {
            each_compared(left, right, comparison, bool::cmp)
        }
        // Text is only ever tested for equality.
        (NodeValues::Texts(left), NodeValues::Texts(right)) => {
            each_compared(left, right, comparison, |one, other| same_letters(one, other).cmp(&true))
        }
        _ => unreachable!("the compiler checks types"),
    }
}

fn each_compared<T>(
    left: &[Option<T>],
    right: &[Option<T>],
    comparison: Comparison,
    order: impl Fn(&T, &T) -> Ordering,
) -> PerRow<bool> {
    let truths =
        [Ordering::Less, Ordering::Equal, Ordering::Greater].map(|it| comparison.holds(it));
    let pairs = left.iter().zip(right);
    let orders = pairs.map(|(one, other)| Some(order(one.as_ref()?, other.as_ref()?)));
    orders.map(|order| Some(truths[(order? as i8 + 1) as usize])).collect()
}

fn apply(maths: MathFunction, number: f64) -> Option<f64> {
    // 4.35 * 100 is 434.99999999999994 in binary, and must still round down to 435.
    let snapped = |grid: f64| {
        Some((number * grid).round() / grid).filter(|near| decimal::compare(number, *near).is_eq())
    };
    let result = match maths {
        MathFunction::Log => libm::log(number),
        MathFunction::Exp => libm::exp(number),
        MathFunction::Sqrt => number.sqrt(),
        MathFunction::Abs => number.abs(),
        MathFunction::Floor => snapped(1.0).unwrap_or(number).floor(),
        MathFunction::Round => snapped(2.0).unwrap_or(number).round(),
    };
    // Adding zero turns −0 into 0.
    result.is_finite().then_some(result + 0.0)
}

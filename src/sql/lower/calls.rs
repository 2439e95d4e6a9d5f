//! Functions of one value a row. SQL's logic has the same three values as the language's.

use super::lowering::{DomainId, Lowering};
use super::numbers::{arithmetic, compare, compare_decimals, maths, shown};
use crate::base::day::Step;
use crate::frame::GRADES;
use crate::plan::*;
use crate::sql::read_codes;
use crate::sql::tree::{SqlType::*, *};

/// Whether its SQL has an argument several times.
fn repeats_arguments(function: &Function) -> bool {
    use Function::*;
    matches!(function, Observed | SameReadCode | Arithmetic(_) | Maths(_) | Least | Greatest)
        || matches!(function, YearsBetween | Bands(..) | NumberAsCategory)
}

impl Lowering<'_> {
    pub(super) fn call(
        &mut self,
        id: NodeId,
        function: &Function,
        arguments: &[NodeId],
        at: DomainId,
    ) -> Sql {
        match function {
            Function::Compare(comparison) => {
                self.comparison(arguments[0], *comparison, arguments[1], at)
            }
            Function::In => any(arguments[1..]
                .iter()
                .map(|choice| self.comparison(arguments[0], Comparison::Equal, *choice, at))),
            Function::ShiftBy(unit) => {
                let values = self.arguments(arguments, true, at);
                shifted(&values[0], *unit, &values[1], self.whole.contains(&arguments[1]))
            }
            Function::HeedingOperators => self.value(arguments[1], at),
            Function::Fitted(name, kind) => self.fitted(name, *kind, arguments, at),
            Function::Observed => self.observed(id, arguments, at),
            _ => {
                let values = self.arguments(arguments, repeats_arguments(function), at);
                apply(function, &values, arguments.iter().all(|id| self.whole.contains(id)))
            }
        }
    }

    fn arguments(&mut self, ids: &[NodeId], are_repeated: bool, at: DomainId) -> Vec<Sql> {
        let lower = if are_repeated { Self::short } else { Self::value };
        ids.iter().map(|id| lower(self, *id, at)).collect()
    }

    fn comparison(
        &mut self,
        left: NodeId,
        comparison: Comparison,
        right: NodeId,
        at: DomainId,
    ) -> Sql {
        let graph = &self.extraction.graph;
        let constant = match graph[right].op {
            Op::Constant(Constant::Number(number)) => Some(number.0),
            _ => None,
        };
        let kind = graph[left].kind;
        let values = self.arguments(&[left, right], kind == Type::Number && constant.is_none(), at);
        let is_exact =
            self.whole.contains(&left) && (constant.is_some() || self.whole.contains(&right));
        match kind {
            Type::Number if !is_exact => {
                compare_decimals(&values[0], comparison, &values[1], constant)
            }
            Type::Category => {
                let written = [left, right].into_iter().find_map(|id| match &graph[id].op {
                    Op::Constant(Constant::Text(text)) => Some(text),
                    _ => None,
                });
                let [one, other] = [&values[0], &values[1]].map(|value| match written {
                    Some(text) => upper_against(value, &[text]),
                    None => full_upper(value),
                });
                compare(&one, comparison, other)
            }
            _ => compare(&values[0], comparison, &values[1]),
        }
    }

    /// Whether one observation period has all the days.
    fn observed(&mut self, id: NodeId, days: &[NodeId], at: DomainId) -> Sql {
        let days = self.arguments(days, true, at);
        let encloses = days.iter().map(|day| day.between("span.first_day", "span.last_day"));
        let is_theirs = col("span.person").equals(self.domains[at].table.col("person"));
        let query = self.select_rows(at, None, Sql::from(true).named("value"), encloses);
        let query = query.join(self.loaded.periods.alias("span"), is_theirs);
        self.stored(id, at, "observed", query).not_null().only_if(are_known(&days))
    }

    /// A logistic model, whose coefficients are written into the query.
    fn fitted(&mut self, name: &str, kind: Type, arguments: &[NodeId], at: DomainId) -> Sql {
        let model = &self.classifiers[name];
        let screen = holds(self.value(arguments[0], at));
        let mut terms = vec![double(0.0)];
        for term in &model.terms {
            let feature = arguments[1 + term.feature];
            let value = self.value(feature, at);
            let number = match (&term.level, self.extraction.graph[feature].kind) {
                (Some(level), Type::Category) => {
                    upper(value).equals(upper(string(level))).cast(Int)
                }
                (_, Type::Condition) => value.cast(Int),
                _ => value,
            };
            terms.push(double(term.slope) * coalesce(number, double(term.mean)));
        }
        // PostgreSQL fails where `exp` overflows or underflows.
        let against = greatest(-700, least(700, double(-model.intercept) - added(terms)));
        let probability = int(1) / (int(1) + exp(against));
        let lineage =
            self.domains[at].cohort.into_iter().flat_map(|id| self.extraction.lineage(id));
        match (kind, model.cutoff_in(lineage.map(|cohort| cohort.naming.name.as_str()))) {
            (Type::Number, _) => when(screen, probability).otherwise(0),
            (_, Some(cutoff)) => screen.and(floor(probability * GRADES).ge(cutoff)),
            (_, None) => null_of(Boolean),
        }
    }
}

pub(super) fn are_known(values: &[Sql]) -> Sql {
    all(values.iter().map(Sql::not_null))
}

pub(super) fn shifted(date: &Sql, unit: Step, number: &Sql, is_whole: bool) -> Sql {
    let length = if unit.amount() == 1 { number.clone() } else { number * int(unit.amount()) };
    let amount = maths(MathFunction::Round, &length, is_whole);
    let amount = amount.only_if(abs(length).lt(longest_shift(unit) + 0.5));
    match unit {
        Step::Days(_) => date.plus_days(amount),
        Step::Months(_) => date.plus_months(amount),
    }
}

/// A function that needs only the values of its arguments, which may all be whole numbers.
fn apply(function: &Function, values: &[Sql], are_whole: bool) -> Sql {
    use Function::*;
    let first = &values[0];
    match function {
        And => all(values),
        Or => any(values),
        Not => !first,
        SameReadCode => read_codes::is_same(first, &values[1]),
        Contains => contains(full_upper(first), full_upper(&values[1])),
        IsMissing => first.is_null(),
        If => {
            // An unknown test gives an unknown value, which an `ELSE` would not.
            let (pairs, otherwise) = values.as_chunks();
            pairs.iter().rfold(otherwise[0].clone(), |rest, [test, value]| {
                case_of(test).when(true, value).when(false, rest).end()
            })
        }
        Indicator => first.cast(Int).cast(Double),
        Arithmetic(operation) => arithmetic(first, *operation, &values[1], are_whole),
        Maths(function) => maths(*function, first, are_whole),
        // Spark wants at least two arguments.
        Least => least_of((values, first)).only_if(are_known(values)),
        Greatest => greatest_of((values, first)).only_if(are_known(values)),
        Shift(step) => first.plus(*step),
        Earliest | Latest if values.len() == 1 => first.clone(),
        Earliest => least_of(values),
        Latest => greatest_of(values),
        Year => year_of(first).cast(Double),
        Quarter => quarter_of(first).cast(Double),
        Month => month_of(first).cast(Double),
        Day => day_of(first).cast(Double),
        DaysBetween => days_between(first, &values[1]).cast(Double),
        YearsBetween => {
            let years = year_of(&values[1]) - year_of(first);
            let is_before_anniversary = first.plus_months(int(12) * &years).gt(&values[1]);
            (years - is_before_anniversary.cast(Int)).cast(Double)
        }
        Bands(cuts, names) => {
            let tests = cuts.iter().map(|&Number(cut)| match are_whole {
                true => first.lt(double(cut)),
                false => compare_decimals(first, Comparison::Less, &double(cut), Some(cut)),
            });
            case(tests.chain([first.not_null()]).zip(names.iter().map(string))).end()
        }
        Prefix(length) => substr(first, 1, *length),
        Suffix(length) => right(first, *length),
        NumberAsCategory => shown(first, are_whole),
        Compare(_) | In | HeedingOperators | Fitted(..) | Observed | ShiftBy(_) => {
            unreachable!("`call` lowers these")
        }
    }
}

//! Comparisons of results such as `<41`: true if they hold for every number that the result allows,
//! false if for none, and otherwise unknown.

use super::builder::PlanBuilder;
use super::ranges::{NumberRange, RangeBuilder};
use crate::plan::*;

/// A comparison, an `in` or `bands`, made to heed the operators of any results in it.
pub fn heeding_operators(builder: &mut PlanBuilder, written: NodeId) -> NodeId {
    let Op::Call { function, arguments } = builder.node(written).op.clone() else {
        return written;
    };
    if !builder.schema.event_columns.contains_key(OPERATOR) {
        return written;
    }
    let mut of_ranges = RangeBuilder { builder, known: Default::default() };
    let found = Vec::from_iter(arguments.iter().map(|argument| of_ranges.range_of(*argument)));
    if found.iter().all(Option::is_none) {
        return written;
    }
    let ranges = NumberRange::or_exact(&found, &arguments);
    let heeding = match function {
        Function::Compare(comparison) => of_ranges.compare(ranges[0], comparison, ranges[1]),
        Function::Bands(cuts, names) => of_ranges.band_of_range(ranges[0], &cuts, &names),
        _ => {
            let choices = ranges[1..].iter();
            let tests =
                choices.map(|choice| of_ranges.compare(ranges[0], Comparison::Equal, *choice));
            let tests = Vec::from_iter(tests);
            builder.condition(Function::Or, tests)
        }
    };
    builder.call(Function::HeedingOperators, [written, heeding], builder.node(written).kind)
}

impl RangeBuilder<'_, '_> {
    fn compare(&mut self, left: NumberRange, comparison: Comparison, right: NumberRange) -> NodeId {
        let always = self.always_holds(left, comparison, right);
        let never = self.always_holds(left, comparison.negated(), right);
        let tests = [always, never].map(|test| self.builder.is_true(test));
        let [yes, no, unknown] = [Constant::Truth(true), Constant::Truth(false), Constant::Unknown]
            .map(|constant| self.builder.literal(constant));
        self.builder.condition(Function::If, [tests[0], yes, tests[1], no, unknown])
    }

    /// True if the comparison holds throughout both ranges, and otherwise false or unknown.
    fn always_holds(
        &mut self,
        left: NumberRange,
        comparison: Comparison,
        right: NumberRange,
    ) -> NodeId {
        use Comparison::*;
        match comparison {
            Less | LessOrEqual => {
                let ends = [left.high.number, right.low.number];
                let holds = self.builder.condition(Function::Compare(comparison), ends);
                let open = Vec::from_iter(left.high.is_open.into_iter().chain(right.low.is_open));
                if comparison == LessOrEqual || open.is_empty() {
                    return holds;
                }
                let is_open = self.builder.condition(Function::Or, open);
                let at_most = self.builder.condition(Function::Compare(LessOrEqual), ends);
                let only_touch = self.builder.condition(Function::And, [is_open, at_most]);
                self.builder.condition(Function::Or, [holds, only_touch])
            }
            Greater => self.always_holds(right, Less, left),
            GreaterOrEqual => self.always_holds(right, LessOrEqual, left),
            Equal => {
                let sides = [LessOrEqual, GreaterOrEqual];
                let tests = sides.map(|side| self.always_holds(left, side, right));
                self.builder.condition(Function::And, tests)
            }
            NotEqual => {
                let tests = [Less, Greater].map(|side| self.always_holds(left, side, right));
                self.builder.condition(Function::Or, tests)
            }
        }
    }

    /// Missing unless the whole range lies in one band.
    fn band_of_range(&mut self, range: NumberRange, cuts: &[Number], names: &[String]) -> NodeId {
        let mut arguments = Vec::new();
        for (at, name) in names.iter().enumerate() {
            if let Some(cut) = cuts.get(at) {
                let cut = NumberRange::exactly(self.builder.literal(Constant::Number(*cut)));
                arguments.push(self.compare(range, Comparison::Less, cut));
            }
            arguments.push(self.builder.literal(Constant::Text(name.clone())));
        }
        self.builder.call(Function::If, arguments, Type::Category)
    }
}

//! Comparisons of results such as `<41`: true if they hold for every number that the result allows,
//! false if for none, and otherwise unknown.

use super::builder::PlanBuilder;
use super::ranges::{NumberRange, range_of};
use crate::plan::*;

/// A comparison, an `in` or `bands`, made to heed the operators of any results in it.
pub fn heeding_operators(builder: &mut PlanBuilder, written: NodeId) -> NodeId {
    let Op::Call { function, arguments } = builder.node(written).op.clone() else {
        return written;
    };
    if !matches!(function, Function::Compare(_) | Function::In | Function::Bands(..)) {
        return written;
    }
    let found = Vec::from_iter(arguments.iter().map(|argument| range_of(builder, *argument)));
    if found.iter().all(Option::is_none) {
        return written;
    }
    let ranges = NumberRange::or_exact(&found, &arguments);
    let heeding = match function {
        Function::Compare(comparison) => compare_ranges(builder, ranges[0], comparison, ranges[1]),
        Function::Bands(cuts, names) => band_of_range(builder, ranges[0], &cuts, &names),
        _ => {
            let choices = ranges[1..].iter();
            let tests = Vec::from_iter(
                choices
                    .map(|choice| compare_ranges(builder, ranges[0], Comparison::Equal, *choice)),
            );
            builder.condition(Function::Or, tests)
        }
    };
    builder.call(Function::HeedingOperators, [written, heeding], builder.node(written).kind)
}

fn compare_ranges(
    builder: &mut PlanBuilder,
    left: NumberRange,
    comparison: Comparison,
    right: NumberRange,
) -> NodeId {
    let always = always_holds(builder, left, comparison, right);
    let never = always_holds(builder, left, comparison.negated(), right);
    let tests = [always, never].map(|test| builder.is_true(test));
    let [yes, no, unknown] = [Constant::Truth(true), Constant::Truth(false), Constant::Unknown]
        .map(|constant| builder.literal(constant));
    builder.condition(Function::If, [tests[0], yes, tests[1], no, unknown])
}

/// True if the comparison holds throughout both ranges, and otherwise false or unknown.
fn always_holds(
    builder: &mut PlanBuilder,
    left: NumberRange,
    comparison: Comparison,
    right: NumberRange,
) -> NodeId {
    use Comparison::*;
    match comparison {
        Less | LessOrEqual => {
            let ends = [left.high.number, right.low.number];
            let holds = builder.condition(Function::Compare(comparison), ends);
            let open = Vec::from_iter(left.high.is_open.into_iter().chain(right.low.is_open));
            if comparison == LessOrEqual || open.is_empty() {
                return holds;
            }
            let is_open = builder.condition(Function::Or, open);
            let at_most = builder.condition(Function::Compare(LessOrEqual), ends);
            let only_touch = builder.condition(Function::And, [is_open, at_most]);
            builder.condition(Function::Or, [holds, only_touch])
        }
        Greater => always_holds(builder, right, Less, left),
        GreaterOrEqual => always_holds(builder, right, LessOrEqual, left),
        Equal => {
            let sides = [LessOrEqual, GreaterOrEqual];
            let tests = sides.map(|side| always_holds(builder, left, side, right));
            builder.condition(Function::And, tests)
        }
        NotEqual => {
            let tests = [Less, Greater].map(|side| always_holds(builder, left, side, right));
            builder.condition(Function::Or, tests)
        }
    }
}

/// Missing unless the whole range lies in one band.
fn band_of_range(
    builder: &mut PlanBuilder,
    range: NumberRange,
    cuts: &[Number],
    names: &[String],
) -> NodeId {
    let mut arguments = Vec::new();
    for (at, name) in names.iter().enumerate() {
        if let Some(cut) = cuts.get(at) {
            let cut = NumberRange::exactly(builder.literal(Constant::Number(*cut)));
            arguments.push(compare_ranges(builder, range, Comparison::Less, cut));
        }
        arguments.push(builder.literal(Constant::Text(name.clone())));
    }
    builder.call(Function::If, arguments, Type::Category)
}

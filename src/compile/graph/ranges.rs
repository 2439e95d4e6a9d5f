//! The numbers that a result such as `<41` allows, and those that follow from them by interval
//! arithmetic: a function that is monotone in each argument takes its limits at theirs.

use std::collections::BTreeMap;

use super::builder::PlanBuilder;
use crate::plan::*;
use crate::syntax::MAX_NESTING;

/// One end of a [`NumberRange`].
#[derive(Clone, Copy)]
pub struct Limit {
    /// Missing where there is no such end, or none is known.
    pub number: NodeId,
    /// A condition that is true only if the number itself is ruled out.
    pub is_open: Option<NodeId>,
}

/// Holds every number that a node could stand for, and may hold more.
#[derive(Clone, Copy)]
pub struct NumberRange {
    pub low: Limit,
    pub high: Limit,
}

impl NumberRange {
    pub fn exactly(number: NodeId) -> NumberRange {
        let limit = Limit { number, is_open: None };
        NumberRange { low: limit, high: limit }
    }

    /// Each node's range, which is exact where none was found.
    pub fn or_exact(found: &[Option<NumberRange>], nodes: &[NodeId]) -> Vec<NumberRange> {
        found.iter().zip(nodes).map(|(range, id)| range.unwrap_or(Self::exactly(*id))).collect()
    }

    fn from_limits(mut limit: impl FnMut(RangeEnd) -> Limit) -> NumberRange {
        NumberRange { low: limit(RangeEnd::Low), high: limit(RangeEnd::High) }
    }

    fn end(self, side: RangeEnd) -> Limit {
        if side == RangeEnd::Low { self.low } else { self.high }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum RangeEnd {
    Low,
    High,
}

impl RangeEnd {
    fn opposite(self) -> RangeEnd {
        if self == RangeEnd::Low { RangeEnd::High } else { RangeEnd::Low }
    }

    /// The operators of the results that have no end on this side.
    fn endless_operators(self) -> &'static [&'static str] {
        if self == RangeEnd::Low { &["<", "<="] } else { &[">", ">="] }
    }

    /// The operator of the results whose end on this side is open.
    fn open_operator(self) -> &'static [&'static str] {
        if self == RangeEnd::Low { &[">"] } else { &["<"] }
    }
}

/// The range of each node that has been asked about, since definitions may share their parts.
type KnownRanges = BTreeMap<NodeId, Option<NumberRange>>;

/// `None` for a number that no operator bears on.
pub fn range_of(builder: &mut PlanBuilder, number: NodeId) -> Option<NumberRange> {
    builder.schema.event_columns.get(OPERATOR)?;
    remembered_range(builder, number, &mut KnownRanges::new())
}

fn remembered_range(
    builder: &mut PlanBuilder,
    id: NodeId,
    known: &mut KnownRanges,
) -> Option<NumberRange> {
    if let Some(range) = known.get(&id) {
        return *range;
    }
    let range = match builder.node(id).op.clone() {
        _ if builder.node(id).kind != Type::Number => None,
        Op::Field { event, field: EventField::Column(name) }
            if has_operator(builder, event, &name) =>
        {
            Some(NumberRange::from_limits(|side| limit_of_result(builder, id, event, side)))
        }
        Op::Aggregate { events, function: Aggregate::Column(summary, name) }
            if has_operator(builder, events, &name) =>
        {
            Some(NumberRange::from_limits(|side| limit_of_summary(builder, events, summary, side)))
        }
        Op::Call { function: Function::Fitted(..), .. } => None,
        Op::Call { function, arguments } => range_of_call(builder, id, function, &arguments, known),
        _ => None,
    };
    known.insert(id, range);
    range
}

fn has_operator(builder: &PlanBuilder, events: NodeId, column: &str) -> bool {
    column == VALUE
        && builder.origins(events).systems.iter().any(|system| builder.schema.has_operator(system))
}

fn limit_of_result(
    builder: &mut PlanBuilder,
    value: NodeId,
    event: NodeId,
    side: RangeEnd,
) -> Limit {
    let is_endless = operator_is(builder, event, side.endless_operators());
    let number = missing_if(builder, is_endless, value);
    Limit { number, is_open: Some(operator_is(builder, event, side.open_operator())) }
}

fn limit_of_summary(
    builder: &mut PlanBuilder,
    events: NodeId,
    summary: Summary,
    side: RangeEnd,
) -> Limit {
    if builder.tested.len() >= MAX_NESTING {
        return Limit { number: missing_number(builder), is_open: None };
    }
    let endless = side.endless_operators();
    // One result is enough to hold a maximum up, or a minimum down.
    if matches!((summary, side), (Summary::Max, RangeEnd::Low) | (Summary::Min, RangeEnd::High)) {
        let limited = results_with(builder, events, endless, false);
        let number = summary_of(builder, limited, summary);
        let open = results_with(builder, events, side.open_operator(), true);
        let of_open = summary_of(builder, open, summary);
        let is_open = builder.condition(Function::Compare(Comparison::Equal), [of_open, number]);
        return Limit { number, is_open: Some(is_open) };
    }
    let written = summary_of(builder, events, summary);
    let has_endless = has_result(builder, events, endless);
    let is_open = match summary {
        Summary::Sum | Summary::Mean => Some(has_result(builder, events, side.open_operator())),
        Summary::Min | Summary::Max => {
            let closed = results_with(builder, events, side.open_operator(), false);
            let of_closed = summary_of(builder, closed, summary);
            let is_reached =
                builder.condition(Function::Compare(Comparison::Equal), [of_closed, written]);
            let is_reached = builder.is_true(is_reached);
            Some(builder.condition(Function::Not, [is_reached]))
        }
        Summary::Median => None,
    };
    Limit { number: missing_if(builder, has_endless, written), is_open }
}

fn range_of_call(
    builder: &mut PlanBuilder,
    id: NodeId,
    function: Function,
    arguments: &[NodeId],
    known: &mut KnownRanges,
) -> Option<NumberRange> {
    let found = Vec::from_iter(arguments.iter().map(|id| remembered_range(builder, *id, known)));
    found.iter().flatten().next()?;
    let ranges = NumberRange::or_exact(&found, arguments);
    let Some(rises) = rises_with(builder, &function, arguments) else {
        // The result is then known only where every argument is.
        let is_exact = Vec::from_iter(found.iter().flatten().map(|range| {
            let ends = [range.low.number, range.high.number];
            builder.condition(Function::Compare(Comparison::Equal), ends)
        }));
        let are_exact = builder.condition(Function::And, is_exact);
        let is_inexact = builder.condition(Function::Not, [are_exact]);
        return Some(NumberRange::exactly(missing_if(builder, is_inexact, id)));
    };
    Some(NumberRange::from_limits(|side| {
        let limits = ranges
            .iter()
            .zip(&rises)
            .map(|(range, rises)| range.end(if *rises { side } else { side.opposite() }));
        limit_of_call(builder, &function, &Vec::from_iter(limits))
    }))
}

/// For each argument, whether the function rises with it or else falls. `None` if it may do both.
fn rises_with(
    builder: &PlanBuilder,
    function: &Function,
    arguments: &[NodeId],
) -> Option<Vec<bool>> {
    let is_positive = |at: usize| constant_is_positive(builder.node(arguments[at]));
    match function {
        Function::Arithmetic(Arithmetic::Subtract) => Some(vec![true, false]),
        Function::Arithmetic(Arithmetic::Multiply) => {
            Some(vec![is_positive(0).or(is_positive(1))?; 2])
        }
        Function::Arithmetic(Arithmetic::Divide) => Some(vec![is_positive(1)?; 2]),
        Function::Maths(Maths::Abs) => None,
        Function::Arithmetic(Arithmetic::Add)
        | Function::Maths(_)
        | Function::Least
        | Function::Greatest
        | Function::If => Some(vec![true; arguments.len()]),
        _ => None,
    }
}

fn limit_of_call(builder: &mut PlanBuilder, function: &Function, limits: &[Limit]) -> Limit {
    let numbers = Vec::from_iter(limits.iter().map(|limit| limit.number));
    let is_open = match function {
        Function::Maths(Maths::Floor | Maths::Round) | Function::Least | Function::Greatest => None,
        Function::If => {
            let never = builder.literal(Constant::Truth(false));
            // The tests stay, and each value gives way to whether it is open.
            let arguments = Vec::from_iter(limits.iter().map(|limit: &Limit| {
                match builder.node(limit.number).kind {
                    Type::Condition => limit.number,
                    _ => limit.is_open.unwrap_or(never),
                }
            }));
            Some(builder.condition(Function::If, arguments))
        }
        _ => match Vec::from_iter(limits.iter().filter_map(|limit| limit.is_open))[..] {
            [one, other] => Some(builder.condition(Function::Or, [one, other])),
            ref few => few.first().copied(),
        },
    };
    Limit { number: builder.call(function.clone(), numbers, Type::Number), is_open }
}

/// Never unknown.
fn operator_is(builder: &mut PlanBuilder, event: NodeId, operators: &[&str]) -> NodeId {
    let field = EventField::Column(OPERATOR.to_owned());
    let mut arguments = vec![builder.add(Op::Field { event, field }, Type::Category)];
    arguments.extend(operators.iter().map(|text| builder.literal(Constant::Text((*text).into()))));
    let is_among = builder.condition(Function::In, arguments);
    builder.is_true(is_among)
}

/// The events that have one of the operators, or else those that have none of them.
fn results_with(
    builder: &mut PlanBuilder,
    events: NodeId,
    operators: &[&str],
    are_wanted: bool,
) -> NodeId {
    let level = builder.tested.len() as u8 + 1;
    let this = builder.add(Op::This(level), Type::Event);
    let has_operator = operator_is(builder, this, operators);
    let test = builder.negated_if(!are_wanted, has_operator);
    builder.add(Op::Filter { events, level, test }, Type::Events)
}

/// Whether some event has a value and one of the operators.
fn has_result(builder: &mut PlanBuilder, events: NodeId, operators: &[&str]) -> NodeId {
    let results = results_with(builder, events, operators, true);
    let greatest = summary_of(builder, results, Summary::Max);
    let has_none = builder.condition(Function::IsMissing, [greatest]);
    builder.condition(Function::Not, [has_none])
}

fn summary_of(builder: &mut PlanBuilder, events: NodeId, summary: Summary) -> NodeId {
    let function = Aggregate::Column(summary, VALUE.to_owned());
    builder.add(Op::Aggregate { events, function }, Type::Number)
}

/// Also missing where the test is unknown.
fn missing_if(builder: &mut PlanBuilder, test: NodeId, number: NodeId) -> NodeId {
    let missing = missing_number(builder);
    builder.call(Function::If, [test, missing, number], Type::Number)
}

fn missing_number(builder: &mut PlanBuilder) -> NodeId {
    let unknown = builder.literal(Constant::Unknown);
    let zero = builder.number(0.0);
    builder.call(Function::If, [unknown, zero, zero], Type::Number)
}

/// `None` unless the node is a constant other than 0.
fn constant_is_positive(node: &Node) -> Option<bool> {
    match node.op {
        Op::Constant(Constant::Number(Number(number))) if number != 0.0 => Some(number > 0.0),
        _ => None,
    }
}

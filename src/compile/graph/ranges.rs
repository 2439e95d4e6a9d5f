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

pub struct RangeBuilder<'c, 'a> {
    pub builder: &'c mut PlanBuilder<'a>,
    /// The range of each node that has been asked about, since definitions may share their parts.
    pub known: BTreeMap<NodeId, Option<NumberRange>>,
}

impl RangeBuilder<'_, '_> {
    /// `None` for a number that no operator bears on.
    pub fn range_of(&mut self, id: NodeId) -> Option<NumberRange> {
        if let Some(range) = self.known.get(&id) {
            return *range;
        }
        let range = match self.builder.node(id).op.clone() {
            _ if self.builder.node(id).kind != Type::Number => None,
            Op::Field { event, field: EventField::Column(name) }
                if has_operator(self.builder, event, &name) =>
            {
                Some(NumberRange::from_limits(|side| self.limit_of_result(id, event, side)))
            }
            Op::Aggregate { events, function: Aggregate::Column(summary, name) }
                if has_operator(self.builder, events, &name) =>
            {
                Some(NumberRange::from_limits(|side| self.limit_of_summary(events, summary, side)))
            }
            Op::Summarise { events, level, value, statistic: EventStatistic::Summary(_) } => {
                self.range_of_each(id, events, level, value)
            }
            Op::Call { function: Function::Fitted(..), .. } => None,
            Op::Call { function, arguments } => self.range_of_call(id, function, &arguments),
            _ => None,
        };
        self.known.insert(id, range);
        range
    }

    fn limit_of_result(&mut self, value: NodeId, event: NodeId, side: RangeEnd) -> Limit {
        let is_endless = self.operator_is(event, side.endless_operators());
        let number = self.missing_if(is_endless, value);
        Limit { number, is_open: Some(self.operator_is(event, side.open_operator())) }
    }

    fn limit_of_summary(&mut self, events: NodeId, summary: Summary, side: RangeEnd) -> Limit {
        if self.builder.tested.len() >= MAX_NESTING {
            return Limit { number: self.builder.unknown(Type::Number), is_open: None };
        }
        let endless = side.endless_operators();
        // One result is enough to hold a maximum up, or a minimum down.
        if matches!((summary, side), (Summary::Max, RangeEnd::Low) | (Summary::Min, RangeEnd::High))
        {
            let limited = self.results_with(events, endless, false);
            let number = self.summary_of(limited, summary);
            let open = self.results_with(events, side.open_operator(), true);
            let of_open = self.summary_of(open, summary);
            let is_open = self.builder.compare(of_open, Comparison::Equal, number);
            return Limit { number, is_open: Some(is_open) };
        }
        let written = self.summary_of(events, summary);
        let has_endless = self.has_result(events, endless);
        let is_open = match summary {
            Summary::Sum | Summary::Mean => Some(self.has_result(events, side.open_operator())),
            Summary::Min | Summary::Max => {
                let closed = self.results_with(events, side.open_operator(), false);
                let of_closed = self.summary_of(closed, summary);
                let is_reached = self.builder.compare(of_closed, Comparison::Equal, written);
                let is_reached = self.builder.is_true(is_reached);
                Some(self.builder.condition(Function::Not, [is_reached]))
            }
            Summary::Median => None,
        };
        Limit { number: self.missing_if(has_endless, written), is_open }
    }

    /// A summary of arithmetic on each event is known only where no result in it is a limit.
    fn range_of_each(
        &mut self,
        id: NodeId,
        events: NodeId,
        level: u8,
        value: NodeId,
    ) -> Option<NumberRange> {
        let graph = self.builder.graph();
        let is_of_event = |node: &Node| node.kind == Type::Number && node.grain.reads_this(level);
        let parts = graph.reachable_while(value, is_of_event);
        let inputs = parts.iter().flat_map(|part| graph[*part].op.inputs());
        let others = Vec::from_iter(inputs.filter(|input| !parts.contains(input)));
        let reads_result = parts.iter().any(|part| {
            matches!(&graph[*part].op, Op::Field { field, .. }
                if has_operator(self.builder, events, field.name()))
        });
        let ranges = Vec::from_iter(others.into_iter().filter_map(|other| self.range_of(other)));
        let mut are_exact = Vec::from_iter(ranges.into_iter().map(|range| self.is_exact(range)));
        if reads_result {
            let has_limit = self.has_result(events, &["<", "<=", ">=", ">"]);
            are_exact.push(self.builder.condition(Function::Not, [has_limit]));
        }
        (!are_exact.is_empty()).then(|| self.known_only_if(are_exact, id))
    }

    fn is_exact(&mut self, range: NumberRange) -> NodeId {
        self.builder.compare(range.low.number, Comparison::Equal, range.high.number)
    }

    fn known_only_if(&mut self, tests: Vec<NodeId>, number: NodeId) -> NumberRange {
        let all_hold = self.builder.condition(Function::And, tests);
        let some_fails = self.builder.condition(Function::Not, [all_hold]);
        NumberRange::exactly(self.missing_if(some_fails, number))
    }

    fn range_of_call(
        &mut self,
        id: NodeId,
        function: Function,
        arguments: &[NodeId],
    ) -> Option<NumberRange> {
        let found = Vec::from_iter(arguments.iter().map(|id| self.range_of(*id)));
        found.iter().flatten().next()?;
        let ranges = NumberRange::or_exact(&found, arguments);
        let Some(rises) = rises_with(self.builder.graph(), &function, arguments) else {
            // The result is then known only where every argument is.
            let are_exact = found.iter().flatten().map(|range| self.is_exact(*range)).collect();
            return Some(self.known_only_if(are_exact, id));
        };
        Some(NumberRange::from_limits(|side| {
            let ends = rises.iter().map(|rises| if *rises { side } else { side.opposite() });
            let limits = ranges.iter().zip(ends).map(|(range, end)| range.end(end));
            self.limit_of_call(&function, &Vec::from_iter(limits))
        }))
    }

    fn limit_of_call(&mut self, function: &Function, limits: &[Limit]) -> Limit {
        let numbers = Vec::from_iter(limits.iter().map(|limit| limit.number));
        let is_open = match function {
            Function::Maths(MathFunction::Floor | MathFunction::Round)
            | Function::Least
            | Function::Greatest => None,
            Function::If => {
                let never = self.builder.literal(Constant::Truth(false));
                // The tests stay, and each value gives way to whether it is open.
                let arguments =
                    limits.iter().map(|limit| match self.builder.node(limit.number).kind {
                        Type::Condition => limit.number,
                        _ => limit.is_open.unwrap_or(never),
                    });
                let arguments = Vec::from_iter(arguments);
                Some(self.builder.condition(Function::If, arguments))
            }
            _ => match Vec::from_iter(limits.iter().filter_map(|limit| limit.is_open))[..] {
                [one, other] => Some(self.builder.condition(Function::Or, [one, other])),
                ref few => few.first().copied(),
            },
        };
        Limit { number: self.builder.call(function.clone(), numbers, Type::Number), is_open }
    }

    /// Never unknown.
    fn operator_is(&mut self, event: NodeId, operators: &[&str]) -> NodeId {
        let field = EventField::Column(OPERATOR.to_owned());
        let mut arguments = vec![self.builder.add(Op::Field { event, field }, Type::Category)];
        arguments.extend(operators.iter().map(|text| self.builder.text(*text)));
        let is_among = self.builder.condition(Function::In, arguments);
        self.builder.is_true(is_among)
    }

    /// The events that have one of the operators, or else those that have none of them.
    fn results_with(&mut self, events: NodeId, operators: &[&str], are_wanted: bool) -> NodeId {
        let level = self.builder.tested.len() as u8 + 1;
        let this = self.builder.add(Op::This(level), Type::Event);
        let has_operator = self.operator_is(this, operators);
        let test = self.builder.negated_if(!are_wanted, has_operator);
        self.builder.add(Op::Filter { events, level, test }, Type::Events)
    }

    /// Whether some event has a value and one of the operators.
    fn has_result(&mut self, events: NodeId, operators: &[&str]) -> NodeId {
        let results = self.results_with(events, operators, true);
        let greatest = self.summary_of(results, Summary::Max);
        self.builder.is_known(greatest)
    }

    fn summary_of(&mut self, events: NodeId, summary: Summary) -> NodeId {
        let function = Aggregate::Column(summary, VALUE.to_owned());
        self.builder.add(Op::Aggregate { events, function }, Type::Number)
    }

    /// Also missing where the test is unknown.
    fn missing_if(&mut self, test: NodeId, number: NodeId) -> NodeId {
        let missing = self.builder.unknown(Type::Number);
        self.builder.call(Function::If, [test, missing, number], Type::Number)
    }
}

fn has_operator(builder: &PlanBuilder, events: NodeId, column: &str) -> bool {
    column == VALUE
        && builder.origins(events).systems.iter().any(|system| builder.schema.has_operator(system))
}

/// For each argument, whether the function rises with it or else falls. `None` if it may do both.
fn rises_with(graph: &Graph, function: &Function, arguments: &[NodeId]) -> Option<Vec<bool>> {
    let signs = Vec::from_iter(arguments.iter().map(|id| constant_is_positive(&graph[*id])));
    match function {
        Function::Arithmetic(Arithmetic::Subtract) => Some(vec![true, false]),
        Function::Arithmetic(Arithmetic::Multiply) => Some(vec![signs[0].or(signs[1])?; 2]),
        Function::Arithmetic(Arithmetic::Divide) => Some(vec![signs[1]?; 2]),
        Function::Arithmetic(Arithmetic::Power) => {
            Some(vec![power_rises(&graph[arguments[0]], &graph[arguments[1]])?; 2])
        }
        Function::Maths(MathFunction::Abs) => None,
        Function::Arithmetic(Arithmetic::Add)
        | Function::Maths(_)
        | Function::Least
        | Function::Greatest
        | Function::If => Some(vec![true; arguments.len()]),
        _ => None,
    }
}

/// Whether a power with one constant side rises with the other. `None` if it may do both.
fn power_rises(base: &Node, exponent: &Node) -> Option<bool> {
    match (&base.op, &exponent.op) {
        (Op::Constant(Constant::Number(Number(base))), _) => {
            (*base > 0.0 && *base != 1.0).then_some(*base > 1.0)
        }
        // A fractional power has no negative base, and an odd one keeps its sign.
        (_, Op::Constant(Constant::Number(Number(exponent)))) => {
            (exponent.fract() != 0.0 || exponent % 2.0 == 1.0).then_some(*exponent > 0.0)
        }
        _ => None,
    }
}

/// `None` unless the node is a constant other than 0.
fn constant_is_positive(node: &Node) -> Option<bool> {
    match node.op {
        Op::Constant(Constant::Number(Number(number))) if number != 0.0 => Some(number > 0.0),
        _ => None,
    }
}

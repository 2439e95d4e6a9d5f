//! What an expression stands for.

use std::rc::Rc;

use crate::base::decimal::show;
use crate::compile::codes::WrittenCodes;
use crate::compile::graph::PlanBuilder;
use crate::compile::prelude::*;

#[derive(Clone)]
pub enum Value {
    Node(NodeId),
    /// Not yet a scan, since `or` and `except` may still join it to other lists.
    Codes(WrittenCodes),
    Duration(Step),
    /// `n days`, where `n` differs between people.
    VaryingDuration {
        number: NodeId,
        unit: Step,
    },
    Hours(Elapsed),
    /// `A.value`, or what is worked out from it, which only a summary can take.
    Column {
        events: NodeId,
        /// Of a column that it reads.
        name: String,
        /// It reads the events through an [`EventPosition::Each`].
        value: NodeId,
    },
    /// `id`, which only tells people apart.
    Person(NodeId),
    List(Rc<[ListMember]>),
    Outcome(Rc<DeclaredOutcome>),
    CodesOf {
        events: NodeId,
        grouping: CodeGrouping,
    },
    /// A spline, or the factors of a product.
    Term(Rc<[WrittenFactor]>),
    /// `each(A)` or `first_eligible(A)`, with the column that `ties:` names.
    Index(Index, Option<String>),
    Cohort(CohortId),
    Analysis(usize),
}

/// A value with the name that results know it by.
#[derive(Clone)]
pub struct ListMember {
    pub naming: Naming,
    pub value: Value,
    pub span: Span,
}

#[derive(Clone)]
pub struct WrittenFactor {
    pub variable: ListMember,
    /// See [`TermFactor::knots`].
    pub knots: Option<Vec<f64>>,
}

impl ListMember {
    /// As a term of a model. A variable is its own one factor.
    pub fn factors(&self) -> Vec<WrittenFactor> {
        match &self.value {
            Value::Term(factors) => factors.to_vec(),
            _ => vec![WrittenFactor { variable: self.clone(), knots: None }],
        }
    }
}

pub struct DeclaredOutcome {
    pub request: FollowUpRequest,
    /// The event, if it falls in the time at risk; or all that repeat, those in a pause included.
    pub event: NodeId,
    /// The outcome as a condition: unknown for an entry that has no time at risk.
    pub happened: NodeId,
}

impl Value {
    pub fn node(&self) -> Option<NodeId> {
        if let Value::Node(id) = self { Some(*id) } else { None }
    }

    /// As the operand of an operator, which may then be worked out for each of many events.
    pub fn into_operand(self) -> Value {
        if let Value::Column { value, .. } = self { Value::Node(value) } else { self }
    }

    /// `None` for a value that no node can stand for.
    pub fn kind(&self, builder: &PlanBuilder) -> Option<Type> {
        match self {
            Value::Node(id) => Some(builder.node(*id).kind),
            Value::Codes(_) => Some(Type::Events),
            Value::Outcome(outcome) => Some(builder.node(outcome.event).kind),
            Value::Cohort(id) if builder.extraction.cohorts[id.0].is_indexed => Some(Type::Events),
            Value::Cohort(_) => Some(Type::Condition),
            _ => None,
        }
    }

    /// In days or months.
    pub fn is_length(&self) -> bool {
        matches!(self, Value::Duration(_) | Value::VaryingDuration { .. })
    }

    pub fn is_events(&self, builder: &PlanBuilder) -> bool {
        matches!(self.kind(builder), Some(Type::Events | Type::Event | Type::Date))
    }

    /// Whether a reader takes the value for a day. `death after index` holds at most one day
    /// too, but reads as a condition.
    pub fn reads_as_date(&self, builder: &PlanBuilder) -> bool {
        let Value::Node(id) = self else { return false };
        let node = builder.node(*id);
        node.kind == Type::Date || matches!(node.op, Op::Pick { .. } | Op::This(_))
    }

    pub fn constant<'b>(&self, builder: &'b PlanBuilder) -> Option<&'b Constant> {
        let Op::Constant(constant) = &builder.node(self.node()?).op else { return None };
        Some(constant)
    }

    /// `unknown`, which is a condition until its place needs another type.
    pub fn is_unknown(&self, builder: &PlanBuilder) -> bool {
        self.constant(builder) == Some(&Constant::Unknown)
    }

    pub fn constant_text(&self, builder: &PlanBuilder) -> Option<String> {
        Some(match (self, self.constant(builder)) {
            (Value::Duration(step), _) => {
                format!("{}{step}", if step.amount() < 0 { "-" } else { "" })
            }
            (Value::Hours(length), _) => length.to_string(),
            (Value::Codes(codes), _) => codes.set.to_string(),
            (_, Some(Constant::Number(number))) => show(number.0),
            (_, Some(Constant::Date(day))) => day.to_string(),
            (_, Some(Constant::Text(text))) => text.clone(),
            (_, Some(Constant::Truth(truth))) => truth.to_string(),
            _ => return None,
        })
    }

    pub fn is_undated(&self, builder: &PlanBuilder) -> bool {
        let systems = match self {
            Value::Codes(codes) => codes.set.systems().into_iter().map(str::to_owned).collect(),
            Value::Node(id) => builder.origins(*id).systems,
            _ => return false,
        };
        systems.iter().any(|system| builder.schema.is_undated(system))
    }

    pub fn noun(&self, builder: &PlanBuilder) -> &'static str {
        match self {
            _ if self.is_unknown(builder) => "the missing value",
            Value::Node(id) => match builder.node(*id).kind {
                Type::Events => "a set of events",
                Type::Event | Type::Date => "a date",
                Type::Condition => "a condition",
                Type::Number => "a number",
                Type::Category => "a category",
            },
            Value::Codes(_) => "a set of events",
            Value::Duration(_) | Value::VaryingDuration { .. } => "a length of time",
            Value::Hours(_) => "a number of hours",
            Value::Person(_) => "the person",
            Value::Column { .. } => "a value for each of many events",
            Value::List(_) => "a list",
            Value::Outcome(_) => "an outcome",
            Value::CodesOf { .. } => "a list of items",
            Value::Term(_) => "a term of a model",
            Value::Index(..) => "a rule for `index:`",
            Value::Cohort(_) => "a cohort",
            Value::Analysis(_) => "an analysis",
        }
    }

    pub fn mismatch(&self, builder: &PlanBuilder, wanted: &str, span: Span) -> Diagnostic {
        let quoted = builder.quoted(span);
        let error = error!(span, "expected {wanted}, but {quoted} is {}", self.noun(builder));
        match self {
            Value::Column { name, .. } => error.help(format!(
                "pick one event, as in `last(…).{name}`, or summarise them, as in `mean(….{name})`"
            )),
            Value::List(members) if matches!(members[0].value, Value::Outcome(_)) => {
                error.help("for one outcome, whichever comes first, join its events with `or`")
            }
            Value::List(_) => {
                let error =
                    error.help("a list fits a setting such as `variables:`; join events with `or`");
                error.help("to work something out for each member, define a rule with an argument, and give it the list")
            }
            Value::Hours(_) => error
                .note("dates, episodes and follow-up are in whole days")
                .help("hours stand only in a window between events, as in `A within 48 hours before B`"),
            Value::Person(_) => error.help("`id` fits only `strata:` and `cluster:`"),
            Value::CodesOf { .. } => error.help("`codes_of` fits a setting such as `items:` or `propensity:`"),
            Value::Term(_) => error.help(
                "`spline` and `interact` fit `exposure:` and `adjust:` of a regression, and `propensity:`",
            ),
            Value::Analysis(_) => error.help("its results can stand only in `text` and `expect`"),
            Value::Index(..) => {
                error.help("it stands only after `index:`; for one day, use `first`")
            }
            Value::Cohort(_) => {
                error.help("to narrow a cohort, write `cohort NAME from PARENT { … }`")
            }
            _ => error,
        }
    }
}

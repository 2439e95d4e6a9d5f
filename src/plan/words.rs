//! Says in English what a node computes.
//!
//! The words come from the plan and not from the study's text, so a reviewer reads what will run.

use std::cell::Cell;

use super::*;
use crate::base::day::Step;
use crate::base::decimal::show;
use crate::base::text::{join, words_of};

/// A definition is spelt out in place up to this length, and named past it.
const LONGEST_INLINE: usize = 140;
/// Shared nodes can make the full wording exponentially long.
const MOST_NODES: usize = 2000;

pub struct Words<'a> {
    pub(super) extraction: &'a Extraction,
    nodes_left: Cell<usize>,
}

impl<'a> Words<'a> {
    pub fn new(extraction: &'a Extraction) -> Self {
        Self { extraction, nodes_left: Cell::new(0) }
    }

    /// A clause for a condition, and a noun phrase for anything else.
    pub fn of(&self, id: NodeId) -> String {
        self.nodes_left.set(MOST_NODES);
        self.spell(id)
    }

    /// As `of`, but a long definition goes by its name.
    pub fn briefly(&self, id: NodeId) -> String {
        self.nodes_left.set(MOST_NODES);
        self.part(id)
    }

    /// Events with `determiner` in place of "a": "each record of stroke".
    pub fn of_events(&self, id: NodeId, determiner: &str) -> String {
        self.nodes_left.set(MOST_NODES);
        self.events(id, determiner)
    }

    pub fn of_outcome(&self, outcome: &FollowUpRequest) -> String {
        let graph = &self.extraction.graph;
        let determiner = match outcome.repeats {
            _ if graph[outcome.written].kind == Type::Event => "a",
            Some(_) => "each",
            None => "the first",
        };
        let repeats = match outcome.repeats.map(|repeats| repeats.pause) {
            Some(Some(pause)) => format!(", with no time at risk in the {pause} after each"),
            Some(None) => ", at most once a day".to_owned(),
            None => String::new(),
        };
        let when = match (outcome.risk_from, outcome.risk_to) {
            (Step::Days(1), None) => "during follow-up".to_owned(),
            (Step::ZERO, to) => {
                format!("{} the index date, which is a day at risk", offsets(Some(Step::ZERO), to))
            }
            (from, to) => format!("{} the index date, during follow-up", offsets(Some(from), to)),
        };
        format!("{}, {when}{repeats}", self.of_events(outcome.written, determiner))
    }

    fn as_written(&self, id: NodeId) -> NodeId {
        self.extraction.as_written.get(&id).copied().unwrap_or(id)
    }

    fn op(&self, id: NodeId) -> &'a Op {
        &self.extraction.graph[self.as_written(id)].op
    }

    fn part(&self, id: NodeId) -> String {
        let words = self.spell(id);
        let named =
            self.extraction.definitions.iter().find(|(_, node)| *node == self.as_written(id));
        match named {
            Some((naming, _)) if words.len() > LONGEST_INLINE => format!("“{}”", naming.label),
            _ => words,
        }
    }

    /// As `part`, in parentheses if words that follow could be read as belonging to it.
    fn operand(&self, id: NodeId) -> String {
        let compound = match self.op(id) {
            _ if self.extraction.scores.contains_key(&self.as_written(id)) => false,
            _ if self.extraction.phrases.contains_key(&id) => false,
            Op::Call { function, .. } => {
                use Function::*;
                matches!(function, Indicator | And | Or | If | Arithmetic(_))
            }
            op => matches!(op, Op::Window { .. } | Op::Filter { .. } | Op::Union(_)),
        };
        if compound { format!("({})", self.part(id)) } else { self.part(id) }
    }

    fn is_exhausted(&self) -> bool {
        let left = self.nodes_left.get();
        self.nodes_left.set(left.saturating_sub(1));
        left == 0
    }

    fn spell(&self, id: NodeId) -> String {
        if self.is_exhausted() {
            return "…".to_owned();
        }
        if let Some(ScoreWords { noun, events }) = self.extraction.scores.get(&self.as_written(id))
        {
            return format!("the {noun} of ({})", self.events(*events, "every"));
        }
        match self.op(id) {
            Op::Constant(Constant::Number(number)) => show(number.0),
            Op::Constant(Constant::Date(day)) => day.to_string(),
            Op::Constant(Constant::Text(text)) => format!("“{text}”"),
            Op::Constant(Constant::Truth(truth)) => truth.to_string(),
            Op::Constant(Constant::Unknown) => "unknown".to_owned(),
            Op::Person(PersonField::Birth) => "birth".to_owned(),
            Op::Person(PersonField::Death) => "death".to_owned(),
            Op::Person(PersonField::Random) => "the person’s random number".to_owned(),
            Op::Person(PersonField::Id) => "the person".to_owned(),
            Op::Person(PersonField::Column(name)) => words_of(name),
            Op::Entry(EntryField::Index) => "the index date".to_owned(),
            Op::Entry(EntryField::Exit) => "the end of follow-up".to_owned(),
            Op::Entry(EntryField::Cohort) => "the cohort".to_owned(),
            Op::Entry(EntryField::Case) => "the entry is the case of its risk set".to_owned(),
            Op::Entry(EntryField::Now) => "the current day of follow-up".to_owned(),
            Op::Field { event, field } => self.field(*event, field),
            Op::Aggregate { events, function } => self.aggregate(*events, function),
            Op::Summarise { events, value, statistic, .. } => {
                self.statistic(*events, *value, *statistic)
            }
            Op::Call { function, arguments } => self.call(function, arguments),
            _ => self.events(id, "a"),
        }
    }

    fn events(&self, id: NodeId, determiner: &str) -> String {
        if self.is_exhausted() {
            return "…".to_owned();
        }
        let noun = |noun: &str| with_determiner(determiner, noun);
        if let Some(phrase) = self.extraction.phrases.get(&id) {
            return self.phrase(phrase, determiner);
        }
        if let Some(day) = self.extraction.graph.day_in_period(id) {
            let determiner = if determiner == "no" { "no" } else { "the" };
            return format!("{determiner} observation period that covers {}", self.anchor(day));
        }
        match self.op(id) {
            Op::Scan(set) => {
                let name = self.extraction.scan_names.get(&id).cloned();
                format!("{} of {}", noun("record"), name.unwrap_or_else(|| set.to_string()))
            }
            Op::Calendar(Calendar::Observation) => noun("observation period"),
            Op::Calendar(Calendar::NewYear) => noun("New Year’s Day"),
            Op::Calendar(Calendar::NewQuarter) => noun("start of a quarter"),
            Op::Calendar(Calendar::NewMonth) => noun("start of a month"),
            Op::Calendar(Calendar::Birthday) => noun("birthday"),
            Op::Linked { link, leaf } => {
                let link = words_of(link);
                match (self.op(*leaf), self.extraction.graph[*leaf].kind) {
                    (Op::Constant(_), _) => format!("the {link} is known"),
                    (_, Type::Events) => {
                        format!("{} in the {link}", self.events(*leaf, determiner))
                    }
                    _ => format!("the {link}’s {}", self.part(*leaf).trim_start_matches("the ")),
                }
            }
            Op::This(_) => "that record".to_owned(),
            Op::Dated(date) if determiner == "no" => format!("no {}", self.part(*date)),
            Op::Dated(date) => self.part(*date),
            Op::Union(members) => {
                let members = members.iter().map(|member| self.operand(*member));
                format!("{} that is {}", noun("event"), join(members, "or"))
            }
            // The event is picked first, and may then fail the test.
            Op::Filter { events, test, .. } if matches!(self.op(*events), Op::Pick { .. }) => {
                format!(
                    "{}, provided that {}",
                    self.events(*events, determiner),
                    self.operand(*test)
                )
            }
            Op::Window { events, relation, negated } => {
                let more = matches!(self.op(*events), Op::Window { .. } | Op::Filter { .. });
                let link = match (more, negated) {
                    (false, false) => " ",
                    (false, true) => " that is not ",
                    (true, false) => ", and ",
                    (true, true) => ", and not ",
                };
                format!("{}{link}{}", self.events(*events, determiner), self.relation(*relation))
            }
            Op::Filter { events, test, .. } => {
                format!("{} where {}", self.events(*events, determiner), self.operand(*test))
            }
            Op::Move { events, to: Destination::LastDay } => {
                format!("{} of {}", noun("end"), self.operand(*events))
            }
            Op::Move { events, to: Destination::By(step) } => {
                format!("{} {} {}", noun("day"), distance(*step), self.operand(*events))
            }
            Op::Move { events, to: Destination::ByNumber(unit, number) } => {
                format!("{} {}", noun("day"), self.shift(*events, *unit, *number))
            }
            Op::Redate { events, days } => {
                let start = match self.extraction.graph.keeps_starts(*days) {
                    true => String::new(),
                    false => format!("start on {}, and to ", self.operand(days.start)),
                };
                let events = self.events(*events, determiner);
                format!("{events} (taken to {start}end on {})", self.part(days.end))
            }
            Op::Episodes { events, rule } => {
                let members = self.events(*events, "every");
                format!("{} ({members}, {})", noun("episode"), episode_rules(rule))
            }
            Op::Pick { events, which } => {
                let picked = match which {
                    EventPosition::Last => self.events(*events, "the last"),
                    EventPosition::Each => self.events(*events, "each"),
                    EventPosition::Nth(1) => self.events(*events, "the first"),
                    EventPosition::Nth(n) => {
                        format!("day number {n} with {}", self.events(*events, "a"))
                    }
                };
                if determiner == "no" { format!("no such day as {picked}") } else { picked }
            }
            _ => self.spell(id),
        }
    }

    fn phrase(&self, phrase: &EventPhrase, determiner: &str) -> String {
        match phrase {
            EventPhrase::Entries(label) => {
                format!("{} of the cohort “{label}”", with_determiner(determiner, "entry"))
            }
            EventPhrase::LeastOfDay { events, column } => {
                let events = self.events(*events, determiner);
                format!("{events} (of several on a day, that with the least {column})")
            }
            EventPhrase::IndexRow => "the record that gives the index".to_owned(),
        }
    }

    /// A window after a picked event narrows the left side, not the pick.
    fn anchor(&self, id: NodeId) -> String {
        match self.op(id) {
            _ if self.extraction.phrases.contains_key(&id) => self.part(id),
            _ if self.extraction.graph.day_in_period(id).is_some() => self.part(id),
            Op::Pick { events, .. } if !self.op(*events).inputs().is_empty() => {
                format!("({})", self.part(id))
            }
            _ => self.operand(id),
        }
    }

    fn relation(&self, relation: Relation) -> String {
        match relation {
            Relation::Near { anchor: id, from, to } => {
                format!("{} {}", offsets(from, to), self.anchor(id))
            }
            Relation::Between(from, to) => {
                format!("from {} to {}", self.anchor(from), self.anchor(to))
            }
            Relation::Timed { anchor: id, from, to } => {
                format!("{} {}", offsets_in_hours(from, to), self.anchor(id))
            }
            Relation::Overlapping(from, to) => {
                format!("that covers some day from {} to {}", self.anchor(from), self.anchor(to))
            }
            Relation::During(id) => format!("during {}", self.anchor(id)),
            Relation::Covering(id) => format!("that covers {}", self.anchor(id)),
        }
    }

    fn field(&self, event: NodeId, field: &EventField) -> String {
        let name = match field {
            EventField::Start if self.extraction.graph.day_in_period(event).is_some() => "start",
            EventField::Start => return self.part(event),
            EventField::Mark(mark) => {
                return format!("{} is marked as {}", self.part(event), mark.name());
            }
            _ => field.name(),
        };
        match self.op(event) {
            Op::This(_) => format!("its {name}"),
            _ => format!("the {name} of {}", self.part(event)),
        }
    }

    fn aggregate(&self, events: NodeId, function: &Aggregate) -> String {
        match function {
            Aggregate::Exists if self.extraction.graph[events].kind == Type::Event => {
                match self.op(events) {
                    Op::Dated(date) => format!("{} is recorded", self.part(*date)),
                    _ => match self.extraction.graph.day_in_period(events) {
                        Some(day) => format!("an observation period covers {}", self.anchor(day)),
                        None => format!("there is {}", self.part(events)),
                    },
                }
            }
            Aggregate::Exists => format!("there is {}", self.part(events)),
            Aggregate::Days => format!("the number of days with {}", self.operand(events)),
            Aggregate::Rows => {
                format!("the number of times that there is {}", self.operand(events))
            }
            Aggregate::Column(summary, column) => {
                let summary = adjective(*summary, Type::Number);
                format!("the {summary} {column} of ({})", self.events(events, "every"))
            }
            Aggregate::Covered(from, to) => {
                let [from, to] = [from, to].map(|date| self.anchor(*date));
                let whole = self.operand(self.op(events).narrowed_events().unwrap_or(events));
                format!("the number of days from {from} to {to} that are covered by {whole}")
            }
        }
    }

    fn statistic(&self, events: NodeId, value: NodeId, statistic: EventStatistic) -> String {
        let all = self.events(events, "every");
        let column = match self.op(value) {
            Op::Field { field, .. } => Some(field.name()),
            _ => None,
        };
        match (statistic, column) {
            (EventStatistic::Distinct, Some(column)) => {
                format!("the number of different values of {column} in ({all})")
            }
            (EventStatistic::Distinct, None) => {
                format!("the number of different values of ({}) in ({all})", self.part(value))
            }
            (EventStatistic::Summary(summary), _) => {
                let summary = adjective(summary, self.extraction.graph[value].kind);
                match column {
                    Some(column) => format!("the {summary} {column} of ({all})"),
                    None => format!("the {summary} of ({}) over ({all})", self.part(value)),
                }
            }
        }
    }

    fn shift(&self, date: NodeId, unit: Step, number: NodeId) -> String {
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

    fn call(&self, function: &Function, arguments: &[NodeId]) -> String {
        let at = |position: usize| self.operand(arguments[position]);
        let all = |from: usize| (from..arguments.len()).map(at).collect::<Vec<_>>();
        match function {
            Function::And => all(0).join(" and "),
            Function::Or => all(0).join(" or "),
            Function::Not => match self.op(arguments[0]) {
                Op::Aggregate { events, .. } => format!("there is {}", self.events(*events, "no")),
                Op::Call { function: Function::IsMissing, arguments } => {
                    format!("{} is known", self.operand(arguments[0]))
                }
                _ => format!("it is not so that {}", at(0)),
            },
            Function::Compare(comparison) => {
                let of_dates = self.extraction.graph[arguments[0]].kind == Type::Date;
                format!("{} {} {}", at(0), verb(*comparison, of_dates), at(1))
            }
            Function::In | Function::SameReadCode => format!("{} is {}", at(0), join(all(1), "or")),
            Function::HeedingOperators => self.spell(arguments[0]),
            Function::Contains => format!("{} contains {}", at(0), at(1)),
            Function::IsMissing => format!("{} is missing", at(0)),
            Function::If => {
                let branches = arguments.chunks(2).map(|pair| match pair {
                    [test, value] => format!("{} if {}", self.operand(*value), self.part(*test)),
                    _ => self.operand(pair[0]),
                });
                branches.collect::<Vec<_>>().join("; otherwise ")
            }
            Function::Observed if arguments[0] == arguments[1] => {
                format!("an observation period includes {}", at(0))
            }
            Function::Observed => format!("observation is unbroken from {} to {}", at(0), at(1)),
            Function::Indicator => format!("1 if {}", self.part(arguments[0])),
            Function::Arithmetic(Arithmetic::Add) => {
                // Left to right is the usual reading of a sum, so it needs no parentheses.
                let left = match self.op(arguments[0]) {
                    Op::Call { function: Function::Arithmetic(_), .. } => self.part(arguments[0]),
                    _ => at(0),
                };
                format!("{left} + {}", at(1))
            }
            Function::Arithmetic(Arithmetic::Subtract) => all(0).join(" − "),
            Function::Arithmetic(Arithmetic::Multiply) => all(0).join(" × "),
            Function::Arithmetic(Arithmetic::Divide) => all(0).join(" ÷ "),
            Function::Arithmetic(Arithmetic::Power) => self.power(arguments[0], arguments[1]),
            Function::Maths(maths) => maths_in_words(*maths, &at(0)),
            Function::Least => format!("the least of {}", join(all(0), "and")),
            Function::Greatest => format!("the greatest of {}", join(all(0), "and")),
            Function::Shift(step) => format!("{} {}", distance(*step), at(0)),
            Function::ShiftBy(unit) => self.shift(arguments[0], *unit, arguments[1]),
            Function::Earliest => format!("the earliest of {}", join(all(0), "and")),
            Function::Latest => format!("the latest of {}", join(all(0), "and")),
            Function::Year => format!("the year of {}", at(0)),
            Function::Quarter => format!("the quarter of {}", at(0)),
            Function::Month => format!("the month of {}", at(0)),
            Function::Day => format!("the day of the month of {}", at(0)),
            Function::DaysBetween => format!("the number of days from {} to {}", at(0), at(1)),
            Function::YearsBetween => match self.op(arguments[0]) {
                Op::Linked { .. } => format!("the years from {} to {}", at(0), at(1)),
                _ => format!("age at {}", at(1)),
            },
            Function::Bands(_, names) => format!("{}, in the bands {}", at(0), join(names, "and")),
            Function::Fitted(name, Type::Number) => {
                format!("the chance of being a case by the model “{}”", words_of(name))
            }
            Function::Fitted(name, _) => format!("the model “{}” finds a case", words_of(name)),
            Function::Prefix(length) => format!("{}, cut to length {length}", at(0)),
            Function::Suffix(length) => format!("{}, cut to its end of length {length}", at(0)),
            Function::NumberAsCategory => format!("{}, as a category", at(0)),
        }
    }
}

fn with_determiner(determiner: &str, noun: &str) -> String {
    let is_an = determiner == "a" && noun.starts_with(['e', 'o']);
    format!("{} {noun}", if is_an { "an" } else { determiner })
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

fn adjective(summary: Summary, kind: Type) -> &'static str {
    match (summary, kind) {
        (Summary::Sum, _) => "total",
        (Summary::Mean, _) => "mean",
        (Summary::Median, _) => "median",
        (Summary::Min, Type::Date) => "earliest",
        (Summary::Max, Type::Date) => "latest",
        (Summary::Min, _) => "lowest",
        (Summary::Max, _) => "highest",
    }
}

fn unit_name(unit: Step) -> &'static str {
    match unit {
        Step::Days(7 | -7) => "weeks",
        Step::Days(_) => "days",
        Step::Months(12 | -12) => "years",
        Step::Months(_) => "months",
    }
}

fn episode_rules(rule: &EpisodeRule) -> String {
    let mut rules =
        Vec::from_iter(rule.lasting.map(|least| format!("each lasting at least {least}")));
    rules.extend(rule.stockpile.then(|| "with overlapping supply carried forward".into()));
    if rule.grace != Step::ZERO {
        rules.push(format!("each extended by a grace period of {}", rule.grace));
    }
    rules.push(match rule.gap {
        Step::ZERO => "merged where they overlap".to_owned(),
        Step::Days(1) => "merged where they overlap or touch".to_owned(),
        gap => format!("merged across gaps of up to {gap}"),
    });
    rules.join(", ")
}

fn verb(comparison: Comparison, of_dates: bool) -> &'static str {
    match (comparison, of_dates) {
        (Comparison::Equal, _) => "is",
        (Comparison::NotEqual, _) => "is not",
        (Comparison::Less, false) => "is below",
        (Comparison::Less, true) => "is before",
        (Comparison::LessOrEqual, false) => "is at most",
        (Comparison::LessOrEqual, true) => "is on or before",
        (Comparison::Greater, false) => "is above",
        (Comparison::Greater, true) => "is after",
        (Comparison::GreaterOrEqual, false) => "is at least",
        (Comparison::GreaterOrEqual, true) => "is on or after",
    }
}

fn distance(step: Step) -> String {
    format!("{step} {}", if step.amount() < 0 { "before" } else { "after" })
}

/// The bounds of a window, as the words that go before its anchor.
pub(super) fn offsets(from: Option<Step>, to: Option<Step>) -> String {
    match (from, to) {
        (None, None) => "at any time around".to_owned(),
        (None, Some(Step::Days(-1))) => "before".to_owned(),
        (None, Some(Step::ZERO)) => "on or before".to_owned(),
        (Some(Step::Days(1)), None) => "after".to_owned(),
        (Some(Step::ZERO), None) => "on or after".to_owned(),
        (Some(Step::ZERO), Some(Step::ZERO)) => "on the same day as".to_owned(),
        (None, Some(step)) | (Some(step), None) => format!("at least {}", distance(step)),
        (Some(far), Some(Step::Days(-1))) | (Some(Step::Days(1)), Some(far)) => {
            format!("within {}", distance(far))
        }
        (Some(Step::Days(one)), Some(Step::Days(other))) => {
            let (near, far) = if one < 0 { (other, one) } else { (one, other) };
            format!("{} to {}", near.abs(), distance(Step::Days(far)))
        }
        (Some(far), Some(near)) if far.amount() < 0 => format!("{near} to {}", distance(far)),
        (Some(near), Some(far)) => format!("{near} to {}", distance(far)),
    }
}

/// The same for a window in hours.
pub(super) fn offsets_in_hours(from: Option<Elapsed>, to: Option<Elapsed>) -> String {
    let is_after = from.is_some_and(|from| from.0 >= 0);
    let (near, far, side) = match is_after {
        true => (from, to, "after"),
        false => (to.map(Elapsed::reversed), from, "before"),
    };
    match (near.unwrap_or(Elapsed(0)), far) {
        (near, None) => format!("at least {near} {side}"),
        (Elapsed::INSTANT, Some(far)) => format!("within {far} {side}"),
        (near, Some(far)) => format!("{} to {far} {side}", show(near.hours())),
    }
}

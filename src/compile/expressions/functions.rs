//! The table of built-in functions, and the check of a call against it.

use std::ops::RangeInclusive;

use super::call::FunctionCall;
use super::definitions::given_arguments;
use super::lowerer::Lowerer;
use crate::compile::names::Scope;
use crate::compile::prelude::*;
use crate::compile::values::Value;

struct BuiltInFunction {
    /// A call of it, which starts with its name.
    example: &'static str,
    /// How many arguments it takes without a name.
    arguments: RangeInclusive<usize>,
    options: &'static [&'static str],
    lower: LowerCall,
}

type LowerCall = for<'c, 'a> fn(&mut FunctionCall<'c, 'a>) -> Option<Value>;

const fn row(
    example: &'static str,
    arguments: RangeInclusive<usize>,
    lower: LowerCall,
) -> BuiltInFunction {
    BuiltInFunction { example, arguments, options: &[], lower }
}

impl BuiltInFunction {
    const fn with_options(self, options: &'static [&'static str]) -> Self {
        Self { options, ..self }
    }

    fn name(&self) -> &'static str {
        self.example.split_once('(').map_or(self.example, |(name, _)| name)
    }
}

const MANY: usize = usize::MAX;
const TIES: &[&str] = &["ties"];
const FUNCTIONS: &[BuiltInFunction] = &[
    row("first(events)", 1..=1, |call| call.pick(EventPosition::Nth(1))).with_options(TIES),
    row("last(events)", 1..=1, |call| call.pick(EventPosition::Last)).with_options(TIES),
    row("nth(events, 2)", 2..=2, |call| call.nth()),
    row("each(events)", 1..=1, |call| call.index_rule(IndexRule::Each)).with_options(TIES),
    row("first_eligible(events)", 1..=1, |call| call.index_rule(IndexRule::FirstEligible))
        .with_options(TIES),
    row("last_eligible(events)", 1..=1, |call| call.index_rule(IndexRule::LastEligible))
        .with_options(TIES),
    row("with_dates(events, end: start + 1 day)", 1..=1, |call| call.with_dates())
        .with_options(&["start", "end"]),
    row("in_system(codes, system)", 2..=2, |call| call.in_system()),
    row("without_descendants(codes)", 1..=1, |call| call.without_descendants()),
    row("with_mapped(codes)", 1..=1, |call| call.with_mapped()),
    row("starts_with(text, \"start\")", 2..=2, |call| call.has_part(Function::Prefix)),
    row("ends_with(text, \"end\")", 2..=2, |call| call.has_part(Function::Suffix)),
    row("end_of(events)", 1..=1, |call| call.end_of()),
    row("episodes(events, grace: 30 days)", 1..=1, |call| call.episodes()).with_options(&[
        "grace",
        "gap",
        "lasting",
        "stockpile",
    ]),
    row("codes_of(events, length: 3)", 1..=1, |call| call.codes_of())
        .with_options(&["length", "level"]),
    row("count(events)", 1..=1, |call| call.count(Aggregate::Days)),
    row("count_rows(events)", 1..=1, |call| call.count(Aggregate::Rows)),
    row("sum(events.value)", 1..=1, |call| call.summary(Summary::Sum)),
    row("mean(events.value)", 1..=1, |call| call.summary(Summary::Mean)),
    row("median(events.value)", 1..=1, |call| call.summary(Summary::Median)),
    row("min(events.value)", 1..=MANY, |call| call.summary(Summary::Min)),
    row("max(events.value)", 1..=MANY, |call| call.summary(Summary::Max)),
    row("distinct(events.code)", 1..=1, |call| call.distinct()).with_options(&["length"]),
    row("days_covered(events, from, to)", 3..=3, |call| call.days_covered()),
    row("least(number, number)", 2..=MANY, |call| call.extreme(Summary::Min, true)),
    row("greatest(number, number)", 2..=MANY, |call| call.extreme(Summary::Max, true)),
    row("coalesce(value, otherwise)", 2..=MANY, |call| call.coalesce()),
    row("charlson(events, weights: 2011)", 1..=1, |call| call.score(&CHARLSON))
        .with_options(&["weights"]),
    row("elixhauser(events)", 1..=1, |call| call.score(&ELIXHAUSER)),
    row("earliest(date, date)", 1..=MANY, |call| call.of_dates(Function::Earliest, Type::Date)),
    row("latest(date, date)", 1..=MANY, |call| call.of_dates(Function::Latest, Type::Date)),
    row("missing(value)", 1..=1, |call| call.missing()),
    row("observed(from, to)", 2..=2, |call| call.observed()),
    row("age_at(date)", 1..=1, |call| call.age_at()),
    row("year(date)", 1..=1, |call| call.of_dates(Function::Year, Type::Number)),
    row("quarter(date)", 1..=1, |call| call.of_dates(Function::Quarter, Type::Number)),
    row("month(date)", 1..=1, |call| call.of_dates(Function::Month, Type::Number)),
    row("day(date)", 1..=1, |call| call.of_dates(Function::Day, Type::Number)),
    row("days_between(earlier, later)", 2..=2, |call| {
        call.of_dates(Function::DaysBetween, Type::Number)
    }),
    row("bands(number, 40, 65)", 2..=MANY, |call| call.bands()),
    row("spline(number, 20, 25, 30)", 1..=MANY, |call| call.spline()),
    row("interact(variable, variable)", 2..=2, |call| call.interact()),
    row("category(number)", 1..=1, |call| {
        call.of_number(Function::NumberAsCategory, Type::Category)
    }),
    row("log(number)", 1..=1, |call| call.maths(MathFunction::Log)),
    row("exp(number)", 1..=1, |call| call.maths(MathFunction::Exp)),
    row("sqrt(number)", 1..=1, |call| call.maths(MathFunction::Sqrt)),
    row("abs(number)", 1..=1, |call| call.maths(MathFunction::Abs)),
    row("floor(number)", 1..=1, |call| call.maths(MathFunction::Floor)),
    row("round(number)", 1..=1, |call| call.maths(MathFunction::Round)),
];

/// Each function's name, with an example of its use.
pub fn function_forms() -> impl Iterator<Item = (&'static str, &'static str)> {
    FUNCTIONS.iter().map(|function| (function.name(), function.example))
}

/// Those of the first release. A study's own definition wins over any later function.
const RESERVED: &str = "first last nth each first_eligible end_of episodes codes_of count count_rows \
    sum mean median min max earliest latest missing observed age_at year month days_between bands \
    category log exp sqrt abs floor round";

/// Whether no definition may have this name.
pub fn is_function(name: &str) -> bool {
    RESERVED.split(' ').any(|reserved| reserved == name)
}

impl Lowerer<'_> {
    /// A call of a definition, or of a built-in function.
    pub fn function(
        &mut self,
        function: &Word,
        arguments: &[Argument],
        span: Span,
        scope: &Scope,
    ) -> Option<Value> {
        let name = function.text.as_str();
        if !self.names.parameters(name).is_empty() {
            return self.expand(function, span, arguments, scope);
        }
        let Some(known) = FUNCTIONS.iter().find(|known| known.name() == name) else {
            return self.unknown_function(function);
        };
        let mut call =
            FunctionCall { lowerer: self, scope, name, plain: Vec::new(), named: Vec::new(), span };
        for Argument { name: option, value } in arguments {
            match option {
                None => call.plain.push(value),
                Some(Word { text, span }) if call.option(text).is_some() => {
                    return self
                        .fail(error!(*span, "`{text}:` is given twice").help("keep one of them"));
                }
                Some(Word { text, .. }) if known.options.contains(&text.as_str()) => {
                    call.named.push((text, value))
                }
                Some(Word { text, span }) => {
                    let error = error!(*span, "`{name}` has no option `{text}`");
                    return self.fail(error.suggest(*span, text, known.options.iter().copied()));
                }
            }
        }
        if !known.arguments.contains(&call.plain.len()) {
            let error = Diagnostic::error(format!("`{name}` is called as `{}`", known.example));
            return self.fail(error.label(span, given_arguments(arguments)));
        }
        (known.lower)(&mut call)
    }

    fn unknown_function(&mut self, Word { text, span }: &Word) -> Option<Value> {
        if self.names.is_excused(text) {
            return None;
        }
        let defined = self.names.candidates(
            |body| matches!(body, Body::Define { parameters, .. } if !parameters.is_empty()),
        );
        let mut known = Vec::from_iter(FUNCTIONS.iter().map(BuiltInFunction::name));
        known.extend(defined);
        let error = error!(*span, "unknown function `{text}`");
        self.fail(match self.names.span(text) {
            Some(declared) => error.label(declared, "this takes no arguments"),
            None if self.builder.schema.systems.contains_key(text) => {
                error.help(format!("codes go in square brackets: `{text}[…]`"))
            }
            None => error.suggest(*span, text, known),
        })
    }
}

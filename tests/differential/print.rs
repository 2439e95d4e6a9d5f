//! Writes a tree as study text. Every compound form is in parentheses, so none reads two ways.

use std::cell::RefCell;
use std::rc::Rc;

use crate::ratio::Ratio;
use crate::tree::*;

const UNCHECKED: &str = "allow_look_ahead: \"The design is random\"";

pub struct Printed {
    pub text: String,
    pub overrides: Vec<(String, String)>,
}

#[derive(Default)]
struct Printer {
    declarations: RefCell<Vec<String>>,
    overrides: RefCell<Vec<(String, String)>>,
    /// The address of each body that has been declared, with its name.
    defined: RefCell<Vec<(*const (), String)>>,
}

pub fn study(study: &Study) -> Printed {
    let printer = Printer::default();
    let mut lines = vec![r#"study "Generated" { data: "data.toml" }"#.to_owned()];
    for (position, cohort) in study.cohorts.iter().enumerate() {
        lines.push(printer.cohort(position, cohort));
    }
    for (position, (cohorts, analysis)) in study.analyses.iter().enumerate() {
        let cohorts = list(cohorts, |cohort| format!("c{cohort}"));
        let (method, settings) = printer.analysis(position, analysis);
        lines.push(format!("analysis a{position} = {method} {{ cohort: {cohorts} {settings} }}"));
    }
    lines.extend(printer.declarations.take());
    Printed { text: lines.join("\n"), overrides: printer.overrides.take() }
}

/// The name of an analysis's variable or item.
pub fn member(analysis: usize, position: usize) -> String {
    format!("a{analysis}_{position}")
}

fn list<T>(things: &[T], print: impl Fn(&T) -> String) -> String {
    things.iter().map(print).collect::<Vec<_>>().join(", ")
}

/// For the variants that are named after their word.
fn word(variant: impl std::fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

fn decimal(number: &Ratio) -> String {
    number.float().to_string()
}

fn quoted(text: &&str) -> String {
    format!("\"{text}\"")
}

fn sign(side: Side) -> char {
    match side {
        Side::Before => '-',
        Side::After => '+',
    }
}

fn symbol(comparator: Comparator) -> &'static str {
    match comparator {
        Comparator::Less => "<",
        Comparator::NoMore => "<=",
        Comparator::Equal => "=",
        Comparator::Unequal => "!=",
        Comparator::NoLess => ">=",
        Comparator::More => ">",
    }
}

fn number_column(column: NumberColumn) -> &'static str {
    match column {
        NumberColumn::Result => "value",
        NumberColumn::Dose => "dose",
    }
}

fn operation(left: String, operator: Operator, right: String) -> String {
    match operator {
        Operator::Plus => format!("({left} + {right})"),
        Operator::Minus => format!("({left} - {right})"),
        Operator::Times => format!("({left} * {right})"),
        Operator::Over => format!("({left} / {right})"),
        Operator::Lesser => format!("min({left}, {right})"),
        Operator::Greater => format!("max({left}, {right})"),
    }
}

fn by_side(side: Side, before: &'static str, after: &'static str) -> &'static str {
    if matches!(side, Side::Before) { before } else { after }
}

impl Printer {
    fn declare(&self, keyword: &str, rest: String) -> String {
        let mut declarations = self.declarations.borrow_mut();
        let name = format!("{}_{}", &keyword[..1], declarations.len());
        declarations.push(format!("{keyword} {name}{rest}"));
        name
    }

    fn members(&self, analysis: usize, bodies: impl Iterator<Item = String>) -> String {
        let names = bodies.enumerate().map(|(position, body)| {
            let name = member(analysis, position);
            self.declarations.borrow_mut().push(format!("define {name} = {body}"));
            name
        });
        names.collect::<Vec<_>>().join(", ")
    }

    fn cohort(&self, position: usize, cohort: &Cohort) -> String {
        let parent = cohort.parent.map(|parent| format!(" from c{parent}")).unwrap_or_default();
        let mut lines = vec![format!("cohort c{position}{parent} {{")];
        lines.extend(match &cohort.entry {
            Entry::Inherited => None,
            Entry::OnDate(day) => Some(format!("index: {}", self.day(day))),
            Entry::Each(events) => Some(format!("index: each({})", self.events(events))),
            Entry::FirstEligible(events) => {
                Some(format!("index: first_eligible({})", self.events(events)))
            }
            Entry::LastEligible(events) => {
                Some(format!("index: last_eligible({})", self.events(events)))
            }
        });
        for (rank, criterion) in cohort.criteria.iter().enumerate() {
            let (keyword, test) = match criterion {
                Criterion::Require(test) => ("require", test),
                Criterion::Exclude(test) => ("exclude", test),
            };
            lines.push(format!("{keyword} \"Rule {rank}\": {}", self.condition(test)));
        }
        if !cohort.until.is_empty() {
            lines.push(format!("until: {}", list(&cohort.until, |day| self.day(day))));
        }
        if let Overlaps::MergedWithin(gap) = cohort.overlaps {
            lines.push(format!("merge: {}", self.length(gap)));
        }
        if let Life::IgnoresLife = cohort.life {
            lines.push("ignore: birth, death".to_owned());
        }
        lines.join("\n  ") + "\n}"
    }

    fn analysis(&self, position: usize, analysis: &Analysis) -> (&'static str, String) {
        match analysis {
            Analysis::Describe(values) => {
                let bodies = values.iter().map(|value| match value {
                    Value::OfDate(day) => format!("days_between(2000-01-01, {})", self.day(day)),
                    _ => self.value(value),
                });
                ("describe", format!("variables: {}", self.members(position, bodies)))
            }
            Analysis::NamedItems(items) => {
                let bodies = items.iter().map(|events| self.events(events));
                ("network", format!("items: {}", self.members(position, bodies)))
            }
            Analysis::CodesOf(events, length) => {
                let length = length.map(|length| format!(", length: {length}")).unwrap_or_default();
                ("network", format!("items: codes_of({}{length})", self.events(events)))
            }
            Analysis::CodesAgainstCases(events, codes, window) => {
                let events = self.events(events);
                let codes = self.codes(codes);
                let cases =
                    self.members(position, [codes + " " + &self.window(window)].into_iter());
                (
                    "disproportionality",
                    format!("items: codes_of({events}) cases: {cases} {UNCHECKED}"),
                )
            }
            Analysis::FollowUp(outcome) => {
                let outcome = self.outcome(outcome, "");
                (
                    "logistic",
                    format!("outcome: {outcome} exposure: sex censored: exclude {UNCHECKED}"),
                )
            }
            Analysis::RepeatedEvents(outcome, pause) => {
                let pause = pause.map(|pause| format!(" pause: {}", self.length(pause)));
                let repeats = format!(" repeats: true{}", pause.unwrap_or_default());
                ("incidence", format!("outcome: {} {UNCHECKED}", self.outcome(outcome, &repeats)))
            }
            Analysis::OutcomeAsCondition(outcome) => {
                let body = [format!("not (not {})", self.outcome(outcome, ""))].into_iter();
                ("describe", format!("variables: {}", self.members(position, body)))
            }
        }
    }

    fn outcome(&self, outcome: &Outcome, repeats: &str) -> String {
        let event = self.events(&outcome.event);
        let mut settings = match outcome.risk {
            Risk::Throughout => String::new(),
            Risk::RiskBetween(first, last, unit) => {
                format!(" risk: {first} to {last} {} after index", word(unit))
            }
            Risk::RiskWithin(length) => {
                format!(" risk: within {} after index", self.length(length))
            }
            Risk::RiskFrom(length) => {
                format!(" risk: at least {} after index", self.length(length))
            }
        };
        settings += repeats;
        if !outcome.competing.is_empty() {
            settings += &format!(" competing: {}", list(&outcome.competing, |it| self.events(it)));
        }
        if settings.is_empty() {
            self.declare("outcome", format!(" = {event}"))
        } else {
            self.declare("outcome", format!(" {{ event: {event}{settings} }}"))
        }
    }

    /// An overridden `param` is declared as the decoy.
    fn constant(&self, text: String, spelling: Spelling, decoy: &str) -> String {
        match spelling {
            Spelling::Inline if text.starts_with('-') => format!("({text})"),
            Spelling::Inline => text,
            Spelling::Param => self.declare("param", format!(" = {text}")),
            Spelling::OverriddenParam => {
                let name = self.declare("param", format!(" = {decoy}"));
                self.overrides.borrow_mut().push((name.clone(), text));
                name
            }
        }
    }

    fn length(&self, Length(amount, unit, spelling): Length) -> String {
        let unit = word(unit);
        let unit = if amount == 1 { unit.trim_end_matches('s') } else { &unit };
        self.constant(format!("{amount} {unit}"), spelling, "99 days")
    }

    fn choice<T>(&self, choice: &Choice<T>, print: fn(&Self, &T) -> String) -> String {
        let values = choice.branches.iter().map(|(_, value)| value).chain([&*choice.otherwise]);
        let mut values = Vec::from_iter(values.map(|value| print(self, value)));
        match choice.unknown {
            Some(UnknownBranch::UnknownThen) => values[0] = "unknown".into(),
            Some(UnknownBranch::UnknownElse) => values[choice.branches.len()] = "unknown".into(),
            None => {}
        }
        let mut text = String::from("(");
        for ((test, _), value) in choice.branches.iter().zip(&values) {
            text += &format!("if {} then {value} else ", self.condition(test));
        }
        text + &values[choice.branches.len()] + ")"
    }

    fn definition<T>(&self, used: &Use<T>, print: fn(&Self, &T) -> String) -> String {
        let address = Rc::as_ptr(&used.body).cast();
        let known = self.defined.borrow().iter().find(|(earlier, _)| *earlier == address).cloned();
        let name = known.map(|(_, name)| name).unwrap_or_else(|| {
            let parameters = if used.arguments.is_some() { "(xs, t, k)" } else { "" };
            let name =
                self.declare("define", format!("{parameters} = {}", print(self, &used.body)));
            self.defined.borrow_mut().push((address, name.clone()));
            name
        });
        let Some(Arguments { events, date, number }) = used.arguments.as_deref() else {
            return name;
        };
        format!("{name}({}, {}, {})", self.events(events), self.day(date), self.number(number))
    }

    fn codes(&self, codes: &Codes) -> String {
        let pattern = |pattern: &Pattern| match pattern {
            Pattern::Single(code) => code.to_string(),
            Pattern::Range(low, high) => format!("{low}..{high}"),
        };
        let joined = |left, word, right| {
            self.declare("codes", format!(" = {} {word} {}", self.codes(left), self.codes(right)))
        };
        match codes {
            Codes::WholeSystem(system) => system.to_string(),
            Codes::Listed(system, patterns) => format!("{system}[{}]", list(patterns, pattern)),
            Codes::Containing(system, texts) => {
                format!("{system}[containing {}]", list(texts, quoted))
            }
            Codes::Either(left, right) => joined(left, "or", right),
            Codes::Except(left, right) => joined(left, "except", right),
        }
    }

    fn events(&self, events: &Events) -> String {
        match events {
            Events::Coded(codes) => self.codes(codes),
            Events::OneDay(day) => self.day(day),
            Events::Observation | Events::Birthday => word(events),
            Events::NewYear => "new_year".into(),
            Events::NewQuarter => "new_quarter".into(),
            Events::NewMonth => "new_month".into(),
            Events::Union(one, other) => {
                format!("({} or {})", self.events(one), self.events(other))
            }
            Events::Windowed(events, window) => {
                format!("({} {})", self.events(events), self.window(window))
            }
            Events::Chained(events, one, other) => {
                format!("({} {} {})", self.events(events), self.window(one), self.window(other))
            }
            Events::Where(events, test)
            | Events::NestedWhere(events, test)
            | Events::WhereInDefinition(events, test) => {
                format!("({} where {})", self.events(events), self.condition(test))
            }
            Events::Timed(events, window) => {
                format!("({} {})", self.events(events), self.clocked(window))
            }
            Events::NotTimed(events, window) => {
                format!("({} not {})", self.events(events), self.clocked(window))
            }
            Events::EndOf(events) => format!("end_of({})", self.events(events)),
            Events::Moved(events, side, length) => {
                format!("({} {} {})", self.events(events), sign(*side), self.length(*length))
            }
            Events::Episodes(events, rules) => {
                let rules = String::from_iter(rules.iter().map(|rule| match rule {
                    Merging::Gap(length) => format!(", gap: {}", self.length(*length)),
                    Merging::Grace(length) => format!(", grace: {}", self.length(*length)),
                    Merging::Lasting(length) => format!(", lasting: {}", self.length(*length)),
                    Merging::Stockpile => ", stockpile: true".into(),
                }));
                format!("episodes({}{rules})", self.events(events))
            }
            Events::WithDates(events, days) => {
                let options = ["start", "end"].iter().zip(days.iter()).filter_map(|(name, day)| {
                    Some(format!(", {name}: {}", self.day(day.as_ref()?)))
                });
                format!("with_dates({}{})", self.events(events), String::from_iter(options))
            }
            // As a condition, the name alone would also hold for an entry that ends before it starts.
            Events::EntriesOf(cohorts) => format!("with_dates(c{})", cohorts.len() - 1),
            Events::EventsArgument => "xs".into(),
            Events::DefinedEvents(used) => self.definition(used, Self::events),
        }
    }

    fn window(&self, window: &Window) -> String {
        let (not, rule) = match window {
            Window::Fitting(rule) => ("", rule),
            Window::Negated(rule) => ("not ", rule),
        };
        let (words, anchor) = match &**rule {
            Rule::Strictly(side, anchor) => (word(side), anchor),
            Rule::On(anchor) => ("on".into(), anchor),
            Rule::OnOr(side, anchor) => (format!("on or {}", word(side)), anchor),
            Rule::Offsets(near, far, unit, side, anchor) => {
                (format!("{near} to {far} {} {}", word(unit), word(side)), anchor)
            }
            Rule::Within(length, side, anchor) => {
                (format!("within {} {}", self.length(*length), word(side)), anchor)
            }
            Rule::AtLeast(length, side, anchor) => {
                (format!("at least {} {}", self.length(*length), word(side)), anchor)
            }
            Rule::FromTo(from, to) => {
                return format!("{not}from {} to {}", self.day(from), self.day(to));
            }
            Rule::Overlapping(from, to) => {
                return format!("{not}overlapping {} to {}", self.day(from), self.day(to));
            }
            Rule::WithinVarying(length, side, day) => {
                return format!("{not}within {}", self.varying_from(length, *side, day));
            }
            Rule::AtLeastVarying(length, side, day) => {
                return format!("{not}at least {}", self.varying_from(length, *side, day));
            }
            Rule::UpToVarying(near, length, side, day) => {
                return format!("{not}{near} to {}", self.varying_from(length, *side, day));
            }
            Rule::During(anchor) => ("during".into(), anchor),
            Rule::Covering(anchor) => ("covering".into(), anchor),
        };
        format!("{not}{words} {}", self.anchor(anchor))
    }

    fn anchor(&self, anchor: &Anchor) -> String {
        match anchor {
            Anchor::DateAnchor(day) => self.day(day),
            Anchor::SetAnchor(events) => self.events(events),
        }
    }

    fn clocked(&self, Clocked(hours, side, anchor): &Clocked) -> String {
        let whole = |halves: &i64| *halves as f64 / 2.0;
        let words = match hours {
            Hours::HoursWithin(far) => format!("within {}", whole(far)),
            Hours::HoursAtLeast(near) => format!("at least {}", whole(near)),
            Hours::HoursBetween(near, far) => format!("{} to {}", whole(near), whole(far)),
        };
        format!("{words} hours {} {}", word(side), self.anchor(anchor))
    }

    fn varying(&self, Varying(number, unit): &Varying) -> String {
        format!("{} {}", self.number(number), word(unit))
    }

    fn varying_from(&self, length: &Varying, side: Side, anchor: &Day) -> String {
        format!("{} {} {}", self.varying(length), word(side), self.day(anchor))
    }

    /// `events` is their text.
    fn each_number(&self, number: &EachNumber, events: &str) -> String {
        let of_event = |number| self.each_number(number, events);
        match number {
            EachNumber::EachColumn(column) => format!("{events}.{}", number_column(*column)),
            EachNumber::EachLength => format!("days_between({events}.start, {events}.end)"),
            EachNumber::EachAbove(number, limit) => {
                format!("(1 * ({} > {}))", of_event(number), decimal(limit))
            }
            EachNumber::WithEach(left, how, right) => {
                operation(of_event(left), *how, of_event(right))
            }
            EachNumber::WithOther(left, how, right) => {
                operation(of_event(left), *how, self.number(right))
            }
        }
    }

    fn each_value(&self, value: &EachValue, events: &str) -> String {
        match value {
            EachValue::DistinctNumbers(number) => self.each_number(number, events),
            EachValue::DistinctTexts(column) => format!("{events}.{}", word(column)),
            EachValue::DistinctPrefixes(length) => format!("{events}.code, length: {length}"),
            EachValue::DistinctDates(column) => format!("{events}.{}", word(column)),
        }
    }

    fn pick(&self, pick: &Pick) -> String {
        match pick {
            Pick::First(events) => format!("first({})", self.events(events)),
            Pick::Last(events) => format!("last({})", self.events(events)),
            Pick::Nth(events, rank) => format!("nth({}, {rank})", self.events(events)),
        }
    }

    fn field(&self, source: &Source, column: &str) -> String {
        match source {
            Source::Bare => column.into(),
            Source::OfThis => format!("this.{column}"),
            Source::OfPick(pick) => format!("{}.{column}", self.pick(pick)),
        }
    }

    fn day(&self, day: &Day) -> String {
        match day {
            Day::Fixed(date, spelling) => self.constant(date.to_string(), *spelling, "1999-09-09"),
            Day::Index | Day::Exit | Day::Birth | Day::Death | Day::Emigrated | Day::This => {
                word(day)
            }
            Day::Picked(pick) => self.pick(pick),
            Day::DateField(source, column) => self.field(source, &word(column)),
            Day::Stepped(day, side, length) => {
                format!("({} {} {})", self.day(day), sign(*side), self.length(*length))
            }
            Day::SteppedBy(day, side, length) => {
                format!("({} {} {})", self.day(day), sign(*side), self.varying(length))
            }
            Day::ExtremeOfColumn(side, events, column) => {
                format!(
                    "{}({}.{})",
                    by_side(*side, "min", "max"),
                    self.events(events),
                    word(column)
                )
            }
            Day::ExtremeOfBoth(side, one, other) => {
                format!("{}({}, {})", by_side(*side, "min", "max"), self.day(one), self.day(other))
            }
            Day::Earliest(days) => format!("earliest({})", list(days, |day| self.day(day))),
            Day::Latest(days) => format!("latest({})", list(days, |day| self.day(day))),
            Day::IfDate(choice) => self.choice(choice, Self::day),
            Day::DateArgument => "t".into(),
            Day::DefinedDate(used) => self.definition(used, Self::day),
        }
    }

    fn number(&self, number: &Number) -> String {
        match number {
            Number::Constant(value, spelling) => self.constant(decimal(value), *spelling, "99"),
            Number::Percent(share) => format!("{share}%"),
            Number::Bmi | Number::Age => word(number),
            Number::AgeAt(day) => format!("age_at({})", self.day(day)),
            Number::Year(day) => format!("year({})", self.day(day)),
            Number::Quarter(day) => format!("quarter({})", self.day(day)),
            Number::Month(day) => format!("month({})", self.day(day)),
            Number::DayOfMonth(day) => format!("day({})", self.day(day)),
            Number::DaysCovered(events, from, to) => {
                format!(
                    "days_covered({}, {}, {})",
                    self.events(events),
                    self.day(from),
                    self.day(to)
                )
            }
            Number::OverEvents(how, events, number) => {
                format!("{}({})", word(how), self.each_number(number, &self.events(events)))
            }
            Number::Distinct(events, value) => {
                format!("distinct({})", self.each_value(value, &self.events(events)))
            }
            Number::Coalesce(first, second) => {
                format!("coalesce({}, {})", self.number(first), self.number(second))
            }
            Number::ExtremeKnown(side, numbers) => {
                let numbers = list(numbers, |number| self.number(number));
                format!("{}({numbers})", by_side(*side, "least", "greatest"))
            }
            Number::Count(events) => format!("count({})", self.events(events)),
            Number::CountRows(events) => format!("count_rows({})", self.events(events)),
            Number::DaysBetween(from, to) => {
                format!("days_between({}, {})", self.day(from), self.day(to))
            }
            Number::NumberField(source, column) => self.field(source, number_column(*column)),
            Number::Aggregated(how, events, column) => {
                format!("{}({}.{})", word(how), self.events(events), number_column(*column))
            }
            Number::Arithmetic(left, operator, right) => {
                operation(self.number(left), *operator, self.number(right))
            }
            Number::Power(base, exponent) => format!("({} ^ {exponent})", self.number(base)),
            Number::Negative(number) => format!("(-{})", self.number(number)),
            Number::Log(number) => format!("log({})", self.number(number)),
            Number::Indicator(test) => format!("(1 * {})", self.truth(test)),
            Number::IfNumber(choice) => self.choice(choice, Self::number),
            Number::NumberArgument => "k".into(),
            Number::DefinedNumber(used) => self.definition(used, Self::number),
        }
    }

    fn text(&self, text: &Text) -> String {
        match text {
            Text::Quoted(text, spelling) => self.constant(quoted(text), *spelling, "\"decoy\""),
            Text::Sex | Text::Region => word(text),
            Text::TextField(source, column) => self.field(source, &word(column)),
            Text::Bands(number, cuts) => {
                format!("bands({}, {})", self.number(number), list(cuts, decimal))
            }
            Text::Category(number) => format!("category({})", self.number(number)),
            Text::IfText(choice) => self.choice(choice, Self::text),
            Text::DefinedText(used) => self.definition(used, Self::text),
        }
    }

    fn condition(&self, condition: &Condition) -> String {
        let (left, operator, right) = match condition {
            Condition::InCohort(cohorts) => return format!("(not (not c{}))", cohorts.len() - 1),
            Condition::Exists(events) => return self.events(events),
            Condition::Not(test) => return format!("(not {})", self.condition(test)),
            Condition::Missing(value) => return format!("missing({})", self.value(value)),
            Condition::Observed(one, other) => {
                return format!("observed({}, {})", self.day(one), self.day(other));
            }
            Condition::IfCondition(choice) => return self.choice(choice, Self::truth),
            Condition::DefinedCondition(used) => return self.definition(used, Self::condition),
            Condition::And(p, q) => (self.condition(p), "and", self.condition(q)),
            Condition::Or(p, q) => (self.condition(p), "or", self.condition(q)),
            Condition::CompareNumbers(x, how, y) => (self.number(x), symbol(*how), self.number(y)),
            Condition::CompareDates(x, how, y) => (self.day(x), symbol(*how), self.day(y)),
            Condition::SameText(x, y) => (self.text(x), "=", self.text(y)),
            Condition::OtherText(x, y) => (self.text(x), "!=", self.text(y)),
            Condition::Contains(x, y) => (self.text(x), "contains", self.text(y)),
            Condition::TextIn(x, all) => (self.text(x), "in", format!("[{}]", list(all, quoted))),
            Condition::TextNotIn(x, all) => {
                (self.text(x), "not in", format!("[{}]", list(all, quoted)))
            }
            Condition::NumberIn(x, all) => {
                (self.number(x), "in", format!("[{}]", list(all, decimal)))
            }
        };
        format!("({left} {operator} {right})")
    }

    /// A condition that cannot be taken for a date.
    fn truth(&self, condition: &Condition) -> String {
        match condition {
            Condition::Exists(_) | Condition::DefinedCondition(_) => {
                format!("(not (not {}))", self.condition(condition))
            }
            _ => self.condition(condition),
        }
    }

    fn value(&self, value: &Value) -> String {
        match value {
            Value::OfCondition(test) => self.truth(test),
            Value::OfNumber(number) => self.number(number),
            Value::OfText(text) => self.text(text),
            Value::OfDate(day) => self.day(day),
        }
    }
}

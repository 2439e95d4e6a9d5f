//! The value of an expression for one entry, by the plainest reading of the language.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use jiff::ToSpan;
use jiff::civil::{Date, date};

use crate::cohorts::{Stay, stays_in};
use crate::data::Row;
use crate::ratio::Ratio;
use crate::record::{self, Event, Record, days_between, distinct, distinct_days, step};
use crate::tree::*;

/// Wider than any window that is generated round a calendar.
const YEARS: std::ops::Range<i16> = 1985..2035;

#[derive(Clone, Copy)]
pub struct Scope<'s, 'a> {
    pub record: &'s Record<'a>,
    pub index: Option<Date>,
    pub exit: Option<Date>,
    this: Option<&'s Event<'a>>,
    given: Option<&'s Given<'a>>,
}

/// A definition's arguments, worked out where it is used.
struct Given<'a> {
    events: Vec<Event<'a>>,
    date: Option<Event<'a>>,
    number: Option<Ratio>,
}

impl<'s, 'a> Scope<'s, 'a> {
    pub fn new(record: &'s Record<'a>, index: Option<Date>, exit: Option<Date>) -> Self {
        Scope { record, index, exit, this: None, given: None }
    }

    fn this(self) -> Event<'a> {
        self.this.expect("`this` is generated inside `where`").clone()
    }

    fn given(self) -> &'s Given<'a> {
        self.given.expect("arguments are generated inside definitions")
    }

    fn call<T, V>(self, used: &Use<T>, value: impl Fn(Scope<'_, 'a>, &T) -> V) -> V {
        let given = used.arguments.as_ref().map(|arguments| Given {
            events: self.events(&arguments.events),
            date: self.one_event(&arguments.date),
            number: self.number(&arguments.number),
        });
        value(Scope { this: None, given: given.as_ref(), ..self }, &used.body)
    }

    fn choose<T>(self, choice: &Choice<T>) -> Option<&T> {
        for (at, (test, value)) in choice.branches.iter().enumerate() {
            if self.condition(test)? {
                let is_unknown =
                    at == 0 && matches!(choice.unknown, Some(UnknownBranch::UnknownThen));
                return (!is_unknown).then_some(value);
            }
        }
        (!matches!(choice.unknown, Some(UnknownBranch::UnknownElse))).then_some(&choice.otherwise)
    }

    pub fn events(self, events: &Events) -> Vec<Event<'a>> {
        let record = self.record;
        match events {
            Events::Coded(codes) => {
                record.events.iter().filter(|event| event.is_in(codes)).cloned().collect()
            }
            Events::OneDay(day) => self.one_event(day).into_iter().collect(),
            Events::Observation => record.periods.iter().copied().map(Event::lasting).collect(),
            Events::NewYear => self.calendar(YEARS.map(|year| date(year, 1, 1))),
            Events::NewQuarter => self
                .calendar(YEARS.flat_map(|year| [1, 4, 7, 10].map(|month| date(year, month, 1)))),
            Events::NewMonth => self
                .calendar(YEARS.flat_map(|year| (1..=12).map(move |month| date(year, month, 1)))),
            Events::Birthday => record.person.birth.map_or(Vec::new(), |birth| {
                self.calendar((1..YEARS.end - birth.year()).map(|age| birth + age.years()))
            }),
            Events::Union(one, other) => distinct([self.events(one), self.events(other)].concat()),
            Events::Windowed(events, window) => self.narrow(self.events(events), window),
            Events::Chained(events, one, other) => {
                self.narrow(self.narrow(self.events(events), one), other)
            }
            Events::Where(events, test)
            | Events::NestedWhere(events, test)
            | Events::WhereInDefinition(events, test) => {
                let mut events = self.events(events);
                events.retain(|it| Scope { this: Some(it), ..self }.condition(test) == Some(true));
                events
            }
            Events::Timed(all, window) | Events::NotTimed(all, window) => {
                let Clocked(hours, side, anchor) = &**window;
                let anchors =
                    Vec::from_iter(self.anchors(anchor).iter().filter_map(Event::instant));
                let passes = |instant: i64| {
                    let fits =
                        anchors.iter().any(|anchor| fits_hours(*hours, *side, instant - anchor));
                    fits == matches!(events, Events::Timed(..))
                };
                let mut all = self.events(all);
                all.retain(|event| event.instant().is_some_and(passes));
                all
            }
            Events::EndOf(events) => self.events(events).into_iter().map(Event::at_end).collect(),
            Events::Moved(events, side, length) if is_one_day(events) => {
                let days = self.events(events).into_iter().map(|it| it.moved(*side, *length));
                days.filter_map(|event| event.start()).map(Event::on).collect()
            }
            Events::Moved(events, side, length) => {
                self.events(events).into_iter().map(|it| it.moved(*side, *length)).collect()
            }
            Events::Episodes(events, rules) => record::episodes(&self.events(events), rules),
            Events::WithDates(events, days) => {
                let events = self.events(events).into_iter();
                events.filter_map(|event| self.with_dates(event, days)).collect()
            }
            Events::EntriesOf(cohorts) => {
                let spans = stays_in(cohorts, record).into_iter().filter_map(Stay::days);
                spans.map(Event::lasting).collect()
            }
            Events::EventsArgument => self.given().events.clone(),
            Events::DefinedEvents(used) => self.call(used, |scope, body| scope.events(body)),
        }
    }

    fn with_dates(self, event: Event<'a>, [start, end]: &[Option<Day>; 2]) -> Option<Event<'a>> {
        let inside = Scope { this: Some(&event), ..self };
        let start = start.as_ref().map_or(event.start(), |day| inside.day(day))?;
        let end = end.as_ref().map_or(event.end(), |day| inside.day(day)).unwrap_or(start);
        (start <= end).then_some(Event { days: Some((start, end)), ..event })
    }

    fn calendar(self, days: impl Iterator<Item = Date>) -> Vec<Event<'a>> {
        let end = self.record.data.end.unwrap_or(Date::MAX);
        days.take_while(|day| *day <= end).map(Event::on).collect()
    }

    pub fn narrow(self, mut events: Vec<Event<'a>>, window: &Window) -> Vec<Event<'a>> {
        let (wanted, rule) = match window {
            Window::Fitting(rule) => (true, &**rule),
            Window::Negated(rule) => (false, &**rule),
        };
        let anchors: Vec<(Date, Date)> = match rule {
            Rule::FromTo(from, to) | Rule::Overlapping(from, to) => {
                self.day(from).zip(self.day(to)).into_iter().collect()
            }
            Rule::WithinVarying(_, side, day)
            | Rule::AtLeastVarying(_, side, day)
            | Rule::UpToVarying(.., side, day) => {
                self.varying_range(rule, *side, day).into_iter().collect()
            }
            Rule::Strictly(_, anchor)
            | Rule::On(anchor)
            | Rule::OnOr(_, anchor)
            | Rule::Offsets(.., anchor)
            | Rule::Within(.., anchor)
            | Rule::AtLeast(.., anchor)
            | Rule::During(anchor)
            | Rule::Covering(anchor) => {
                self.anchors(anchor).iter().flat_map(|it| it.days).collect()
            }
        };
        let passes = |days| anchors.iter().any(|anchor| fits(rule, days, *anchor)) == wanted;
        events.retain(|event| event.days.is_some_and(passes));
        events
    }

    fn anchors(self, anchor: &Anchor) -> Vec<Event<'a>> {
        match anchor {
            Anchor::DateAnchor(day) => self.one_event(day).into_iter().collect(),
            Anchor::SetAnchor(set) => self.events(set),
        }
    }

    /// To the nearest whole day or month.
    fn length(self, Varying(number, unit): &Varying) -> Option<Length> {
        let (factor, unit) = match unit {
            Unit::Weeks => (7, Unit::Days),
            Unit::Years => (12, Unit::Months),
            _ => (1, *unit),
        };
        let amount = (self.number(number)? * Ratio::whole(factor)).float().round();
        Some(Length(amount as i32, unit, Spelling::Inline))
    }

    /// The first and the last day that a window of a varying length keeps.
    fn varying_range(self, rule: &Rule, side: Side, anchor: &Day) -> Option<(Date, Date)> {
        let fixed = |amount, unit| Length(amount, unit, Spelling::Inline);
        let (near, far) = match rule {
            Rule::WithinVarying(far, ..) => (fixed(1, Unit::Days), Some(self.length(far)?)),
            Rule::UpToVarying(near, far, ..) => (fixed(*near, far.1), Some(self.length(far)?)),
            Rule::AtLeastVarying(near, ..) => {
                let Length(amount, unit, _) = self.length(near)?;
                (fixed(amount.max(0), unit), None)
            }
            _ => unreachable!("its length is fixed"),
        };
        let anchor = self.day(anchor)?;
        let near = step(anchor, side, near);
        let far = far.map(|far| step(anchor, side, far));
        Some(match side {
            Side::Before => (far.unwrap_or(Date::MIN), near),
            Side::After => (near, far.unwrap_or(Date::MAX)),
        })
    }

    fn each_number(self, number: &EachNumber, event: &Event) -> Option<Ratio> {
        let of_event = |number| self.each_number(number, event);
        match number {
            EachNumber::EachColumn(column) => cell(event.origin.as_ref()?.row, *column),
            EachNumber::EachLength => {
                Some(Ratio::whole(days_between(event.start()?, event.end()?)))
            }
            EachNumber::EachAbove(number, limit) => {
                Some(Ratio::whole(i32::from(of_event(number)? > *limit)))
            }
            EachNumber::WithEach(left, how, right) => {
                operate(of_event(left)?, *how, of_event(right)?)
            }
            EachNumber::WithOther(left, how, right) => {
                operate(of_event(left)?, *how, self.number(right)?)
            }
        }
    }

    fn count_distinct(self, events: &Events, value: &EachValue) -> usize {
        let events = self.events(events);
        let each = events.iter();
        match value {
            EachValue::DistinctNumbers(number) => {
                BTreeSet::from_iter(each.filter_map(|it| self.each_number(number, it))).len()
            }
            EachValue::DistinctTexts(column) => {
                BTreeSet::from_iter(each.filter_map(|it| text_cell(it, *column))).len()
            }
            EachValue::DistinctPrefixes(length) => {
                let codes = each.filter_map(|it| text_cell(it, TextColumn::Code));
                BTreeSet::from_iter(codes.map(|code| code[..code.len().min(*length)].to_owned()))
                    .len()
            }
            EachValue::DistinctDates(column) => {
                BTreeSet::from_iter(each.filter_map(|it| date_cell(it, *column))).len()
            }
        }
    }

    fn days_covered(self, events: &Events, from: Date, to: Date) -> usize {
        let spans = Vec::from_iter(self.events(events).iter().filter_map(|event| event.days));
        let days = from.series(1.day()).take_while(|day| *day <= to);
        days.filter(|day| spans.iter().any(|(start, end)| start <= day && day <= end)).count()
    }

    fn pick(self, pick: &Pick) -> Option<Event<'a>> {
        let (Pick::First(events) | Pick::Last(events) | Pick::Nth(events, _)) = pick;
        let events = self.events(events);
        let days = distinct_days(&events);
        let day = match pick {
            Pick::First(_) => days.first(),
            Pick::Last(_) => days.last(),
            Pick::Nth(_, rank) => days.get(rank - 1),
        }?;
        let tied = events.into_iter().filter(|event| event.start() == Some(*day));
        tied.min_by(|one, other| one.tie_break(other, matches!(pick, Pick::Last(_))))
    }

    fn source(self, source: &Source) -> Option<Event<'a>> {
        match source {
            Source::Bare | Source::OfThis => Some(self.this()),
            Source::OfPick(pick) => self.pick(pick),
        }
    }

    pub fn day(self, day: &Day) -> Option<Date> {
        self.one_event(day)?.start()
    }

    /// A date as the events that it stands for. One that was picked keeps its end and columns.
    fn one_event(self, day: &Day) -> Option<Event<'a>> {
        let person = self.record.person;
        let plain = match day {
            Day::This => return Some(self.this()),
            Day::Picked(pick) => return self.pick(pick),
            Day::Stepped(day, side, length) => self.one_event(day)?.moved(*side, *length).start(),
            Day::DateArgument => return self.given().date.clone(),
            Day::DefinedDate(used) => return self.call(used, |scope, body| scope.one_event(body)),
            Day::Fixed(date, _) => Some(*date),
            Day::Index => self.index,
            Day::Exit => self.exit,
            Day::Birth => person.birth,
            Day::Death => person.death,
            Day::Emigrated => person.emigrated,
            Day::DateField(source, column) => date_cell(&self.source(source)?, *column),
            Day::SteppedBy(day, side, length) => {
                Some(step(self.day(day)?, *side, self.length(length)?))
            }
            Day::ExtremeOfColumn(side, events, column) => {
                extreme(*side, self.events(events).iter().filter_map(|it| date_cell(it, *column)))
            }
            Day::ExtremeOfBoth(side, one, other) => {
                extreme(*side, [self.day(one)?, self.day(other)?])
            }
            Day::Earliest(days) => days.iter().filter_map(|day| self.day(day)).min(),
            Day::Latest(days) => days.iter().filter_map(|day| self.day(day)).max(),
            Day::IfDate(choice) => self.day(self.choose(choice)?),
        };
        plain.map(Event::on)
    }

    pub fn number(self, number: &Number) -> Option<Ratio> {
        let person = self.record.person;
        Some(match number {
            Number::Constant(value, _) => *value,
            Number::Percent(share) => Ratio::new(*share, 100),
            Number::Bmi => person.bmi?,
            Number::Age => Ratio::whole(record::age(person.birth?, self.index?)),
            Number::AgeAt(day) => Ratio::whole(record::age(person.birth?, self.day(day)?)),
            Number::Year(day) => Ratio::whole(self.day(day)?.year()),
            Number::Quarter(day) => Ratio::whole((self.day(day)?.month() + 2) / 3),
            Number::Month(day) => Ratio::whole(self.day(day)?.month()),
            Number::DayOfMonth(day) => Ratio::whole(self.day(day)?.day()),
            Number::DaysCovered(events, from, to) => {
                Ratio::whole(self.days_covered(events, self.day(from)?, self.day(to)?))
            }
            Number::OverEvents(how, events, number) => {
                let events = self.events(events);
                aggregate(*how, events.iter().filter_map(|it| self.each_number(number, it)))?
            }
            Number::Distinct(events, value) => Ratio::whole(self.count_distinct(events, value)),
            Number::Coalesce(first, second) => self.number(first).or(self.number(second))?,
            Number::ExtremeKnown(side, numbers) => {
                extreme(*side, numbers.iter().filter_map(|number| self.number(number)))?
            }
            Number::Count(events) => Ratio::whole(distinct_days(&self.events(events)).len()),
            Number::CountRows(events) => Ratio::whole(self.events(events).len()),
            Number::DaysBetween(from, to) => {
                Ratio::whole(days_between(self.day(from)?, self.day(to)?))
            }
            Number::NumberField(source, column) => cell(self.source(source)?.origin?.row, *column)?,
            Number::Aggregated(how, events, column) => {
                let events = self.events(events).into_iter();
                aggregate(*how, events.filter_map(|it| cell(it.origin?.row, *column)))?
            }
            Number::Arithmetic(left, operator, right) => {
                operate(self.number(left)?, *operator, self.number(right)?)?
            }
            Number::Power(base, exponent) => self.number(base)?.power(*exponent)?,
            Number::Negative(number) => -self.number(number)?,
            Number::Log(number) => self.number(number)?.log()?,
            Number::Indicator(test) => {
                if self.condition(test)? {
                    Ratio::whole(1)
                } else {
                    Ratio::ZERO
                }
            }
            Number::IfNumber(choice) => self.number(self.choose(choice)?)?,
            Number::NumberArgument => self.given().number?,
            Number::DefinedNumber(used) => self.call(used, |scope, body| scope.number(body))?,
        })
    }

    pub fn text(self, text: &Text) -> Option<String> {
        Some(match text {
            Text::Quoted(text, _) => text.to_string(),
            Text::Sex => self.record.person.sex?.into(),
            Text::Region => self.record.person.region?.into(),
            Text::TextField(source, column) => text_cell(&self.source(source)?, *column)?,
            Text::Bands(number, cuts) => {
                let number = self.number(number)?;
                let below = cuts.iter().rfind(|cut| **cut <= number).map(|cut| cut.float());
                let above = cuts.iter().find(|cut| number < **cut).map(|cut| cut.float());
                match (below, above) {
                    (Some(below), Some(above)) => format!("{below} to <{above}"),
                    (Some(below), None) => format!("{below}+"),
                    (None, above) => format!("<{}", above?),
                }
            }
            Text::Category(number) => self.number(number)?.float().to_string(),
            Text::IfText(choice) => self.text(self.choose(choice)?)?,
            Text::DefinedText(used) => self.call(used, |scope, body| scope.text(body))?,
        })
    }

    pub fn condition(self, condition: &Condition) -> Option<bool> {
        let is_among = |text, words: &[&str]| {
            let text = self.text(text)?;
            Some(words.iter().any(|word| word.eq_ignore_ascii_case(&text)))
        };
        Some(match condition {
            Condition::InCohort(cohorts) => !stays_in(cohorts, self.record).is_empty(),
            Condition::Exists(events) => !self.events(events).is_empty(),
            Condition::Not(test) => !self.condition(test)?,
            Condition::And(p, q) => match (self.condition(p), self.condition(q)) {
                (Some(false), _) | (_, Some(false)) => false,
                (p, q) => p? & q?,
            },
            Condition::Or(p, q) => match (self.condition(p), self.condition(q)) {
                (Some(true), _) | (_, Some(true)) => true,
                (p, q) => p? | q?,
            },
            Condition::CompareNumbers(x, how, y) => {
                holds(*how, self.number(x)?.cmp(&self.number(y)?))
            }
            Condition::CompareDates(x, how, y) => holds(*how, self.day(x)?.cmp(&self.day(y)?)),
            Condition::SameText(x, y) => is_among(x, &[&self.text(y)?])?,
            Condition::OtherText(x, y) => !is_among(x, &[&self.text(y)?])?,
            Condition::Contains(x, y) => {
                self.text(x)?.to_lowercase().contains(&self.text(y)?.to_lowercase())
            }
            Condition::TextIn(text, words) => is_among(text, words)?,
            Condition::TextNotIn(text, words) => !is_among(text, words)?,
            Condition::NumberIn(number, numbers) => numbers.contains(&self.number(number)?),
            Condition::Missing(value) => match &**value {
                Value::OfCondition(test) => self.condition(test).is_none(),
                Value::OfNumber(number) => self.number(number).is_none(),
                Value::OfText(text) => self.text(text).is_none(),
                Value::OfDate(day) => self.day(day).is_none(),
            },
            Condition::Observed(one, other) => {
                let days = [self.day(one)?, self.day(other)?];
                let encloses = |&(start, end)| days.iter().all(|day| (start..=end).contains(day));
                self.record.periods.iter().any(encloses)
            }
            Condition::IfCondition(choice) => self.condition(self.choose(choice)?)?,
            Condition::DefinedCondition(used) => {
                self.call(used, |scope, body| scope.condition(body))?
            }
        })
    }
}

/// A date, narrowed or not. With a step it is a plain date, even if it was picked.
fn is_one_day(events: &Events) -> bool {
    match events {
        Events::OneDay(_) => true,
        Events::Windowed(events, _)
        | Events::Chained(events, ..)
        | Events::Where(events, _)
        | Events::NestedWhere(events, _)
        | Events::WhereInDefinition(events, _)
        | Events::EndOf(events)
        | Events::WithDates(events, _)
        | Events::Moved(events, ..) => is_one_day(events),
        _ => false,
    }
}

fn cell(row: &Row, column: NumberColumn) -> Option<Ratio> {
    match column {
        NumberColumn::Result => row.value,
        NumberColumn::Dose => row.dose,
    }
}

fn date_cell(event: &Event, column: DateColumn) -> Option<Date> {
    match column {
        DateColumn::Start => event.start(),
        DateColumn::End => event.end(),
        DateColumn::Booked => event.origin.as_ref()?.row.booked,
    }
}

fn text_cell(event: &Event, column: TextColumn) -> Option<String> {
    let origin = event.origin.as_ref()?;
    Some(match column {
        TextColumn::Code => origin.code.clone(),
        TextColumn::System => origin.row.system.into(),
        TextColumn::Ward => origin.row.ward?.into(),
    })
}

/// The least for `Before`, and otherwise the greatest.
fn extreme<T: Ord>(side: Side, values: impl IntoIterator<Item = T>) -> Option<T> {
    match side {
        Side::Before => values.into_iter().min(),
        Side::After => values.into_iter().max(),
    }
}

fn aggregate(how: Aggregate, known: impl Iterator<Item = Ratio>) -> Option<Ratio> {
    let known = Vec::from_iter(known);
    let sum = known.iter().copied().reduce(|sum, value| sum + value)?;
    match how {
        Aggregate::Min => known.into_iter().min(),
        Aggregate::Max => known.into_iter().max(),
        Aggregate::Sum => Some(sum),
        Aggregate::Mean => sum.over(Ratio::whole(known.len())),
    }
}

fn operate(left: Ratio, operator: Operator, right: Ratio) -> Option<Ratio> {
    Some(match operator {
        Operator::Plus => left + right,
        Operator::Minus => left + -right,
        Operator::Times => left * right,
        Operator::Over => left.over(right)?,
        Operator::Lesser => left.min(right),
        Operator::Greater => left.max(right),
    })
}

/// For an event that comes so many milliseconds after its anchor.
fn fits_hours(hours: Hours, side: Side, later_by: i64) -> bool {
    const HALF_HOUR: i64 = 1_800_000;
    let distance = if matches!(side, Side::After) { later_by } else { -later_by };
    match hours {
        Hours::HoursWithin(far) => 0 < distance && distance <= far * HALF_HOUR,
        Hours::HoursAtLeast(near) => near * HALF_HOUR <= distance,
        Hours::HoursBetween(near, far) => (near * HALF_HOUR..=far * HALF_HOUR).contains(&distance),
    }
}

fn holds(comparator: Comparator, order: Ordering) -> bool {
    match comparator {
        Comparator::Less => order.is_lt(),
        Comparator::NoMore => order.is_le(),
        Comparator::Equal => order.is_eq(),
        Comparator::Unequal => order.is_ne(),
        Comparator::NoLess => order.is_ge(),
        Comparator::More => order.is_gt(),
    }
}

/// The language's table of windows, for an event that starts on `d` and an anchor on `t`.
fn fits(rule: &Rule, (d, own_end): (Date, Date), (t, anchor_end): (Date, Date)) -> bool {
    use Side::{After, Before};
    match *rule {
        Rule::Strictly(Before, _) => d < t,
        Rule::Strictly(After, _) => d > t,
        Rule::On(_) => d == t,
        Rule::OnOr(Before, _) => d <= t,
        Rule::OnOr(After, _) => d >= t,
        Rule::Offsets(near, far, unit, side, _) => {
            let [near, far] = [near, far].map(|n| step(t, side, Length(n, unit, Spelling::Inline)));
            near.min(far) <= d && d <= near.max(far)
        }
        Rule::Within(length, Before, _) => step(t, Before, length) <= d && d < t,
        Rule::Within(length, After, _) => t < d && d <= step(t, After, length),
        Rule::AtLeast(length, Before, _) => d <= step(t, Before, length),
        Rule::AtLeast(length, After, _) => d >= step(t, After, length),
        Rule::FromTo(..)
        | Rule::During(_)
        | Rule::WithinVarying(..)
        | Rule::AtLeastVarying(..)
        | Rule::UpToVarying(..) => t <= d && d <= anchor_end,
        Rule::Overlapping(..) => d.max(t) <= own_end.min(anchor_end),
        Rule::Covering(_) => d <= t && t <= own_end,
    }
}

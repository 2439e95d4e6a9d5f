//! Grows expressions backwards from the type that is wanted.

use std::cell::RefCell;
use std::rc::Rc;

use crate::data::{self, Data};
use crate::dice::Dice;
use crate::tree::*;

/// Definitions that may be used again, each with what its body may mention.
type Pool<T> = RefCell<Vec<(Names, Rc<T>)>>;

#[derive(Default)]
pub struct Definitions {
    rows: Pool<Events>,
    dates: Pool<Day>,
    conditions: Pool<Condition>,
    numbers: Pool<Number>,
    texts: Pool<Text>,
    /// The latest cohort that can stand as events, after those before it.
    pub cohort: RefCell<Option<Rc<[Cohort]>>>,
}

/// The names that have a meaning at some place in a study.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Names {
    pub index: bool,
    pub exit: bool,
    pub this: bool,
    /// `this` is a row of the data, and so has columns.
    pub columns: bool,
    pub arguments: bool,
}

/// A place in a study where an expression is wanted.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub dice: &'a Dice,
    pub data: &'a Data,
    pub definitions: &'a Definitions,
    pub names: Names,
    pub depth: usize,
}

impl Place<'_> {
    fn deeper(self) -> Self {
        Place { depth: self.depth.saturating_sub(1), ..self }
    }

    /// The first `leaves` of the forms end the growth.
    fn form(self, leaves: usize, forms: usize) -> usize {
        self.dice.below(if self.depth == 0 { leaves } else { forms })
    }

    fn spelling(self) -> Spelling {
        match self.dice.below(12) {
            0 => Spelling::Param,
            1 => Spelling::OverriddenParam,
            _ => Spelling::Inline,
        }
    }

    pub fn side(self) -> Side {
        self.dice.pick(&[Side::Before, Side::After])
    }

    pub fn length(self) -> Length {
        let (unit, amounts): (_, &[i32]) = match self.dice.below(8) {
            0..4 => (Unit::Days, &[1, 1, 2, 7, 28, 29, 30, 31, 60, 365]),
            4 => (Unit::Weeks, &[1, 2, 4]),
            5 | 6 => (Unit::Months, &[1, 1, 2, 6, 11]),
            _ => (Unit::Years, &[1, 1, 2]),
        };
        Length(self.dice.pick(amounts), unit, self.spelling())
    }

    fn choice<T>(self, grow: fn(Self) -> T) -> Choice<T> {
        let branches = self.dice.several(1, 2, || (self.condition(), grow(self)));
        let branch = self.dice.pick(&[UnknownBranch::UnknownThen, UnknownBranch::UnknownElse]);
        let unknown = self.dice.one_in(3).then_some(branch);
        Choice { branches, otherwise: Box::new(grow(self)), unknown }
    }

    fn definition<T>(self, pool: &Pool<T>, grow: fn(Self) -> T) -> Use<T> {
        let arguments = !self.dice.one_in(3);
        let names = Names { this: false, columns: false, arguments, ..self.names };
        let known = pool.borrow().iter().rev().find(|(earlier, _)| *earlier == names).cloned();
        let body = match known {
            Some((_, body)) if self.dice.one_in(2) => body,
            _ => Rc::new(grow(Place { names, ..self })),
        };
        pool.borrow_mut().push((names, body.clone()));
        let at = self.deeper();
        let given = || Arguments { events: at.rows(), date: at.day(), number: at.number() };
        Use { body, arguments: arguments.then(given).map(Box::new) }
    }

    fn listed(self) -> Codes {
        const ICD10: [&str; 7] = ["I2", "I21", "i21", "I21.0", "I219", "I25.1", "E11"];
        const RANGES: [(&str, &str); 4] =
            [("I20", "I25"), ("I21.0", "I21.9"), ("E11", "I21"), ("I25", "I26")];
        let dice = self.dice;
        let system = dice.pick(&["icd10", "icd10", "icd10", "atc", "lab", "lab", "local"]);
        let patterns = dice.several(1, 3, || match system {
            "icd10" if dice.one_in(2) => {
                let (low, high) = dice.pick(&RANGES);
                Pattern::Range(low, high)
            }
            "icd10" => Pattern::Single(dice.pick(&ICD10)),
            "atc" if dice.one_in(4) => Pattern::Range("C09AA02", "C09CA01"),
            "atc" => Pattern::Single(dice.pick(&["C", "C09", "c09aa", "M01AH01"])),
            _ => Pattern::Single(dice.pick(&["hb", "Hb", "hba1c", "42", "042", "4.2", "i21"])),
        });
        Codes::Listed(system, patterns)
    }

    fn codes(self) -> Codes {
        let system = || Codes::WholeSystem(self.dice.pick(&["icd10", "icd10", "atc", "lab"]));
        let either = || Codes::Either(system().into(), self.codes().into());
        let text = || self.dice.pick(&["1", "21.", "b", "AA", ".2", "%", "_"]);
        match self.dice.below(11) {
            10 => {
                let system = self.dice.pick(&["icd10", "atc", "lab"]);
                Codes::Containing(system, self.dice.several(1, 2, text))
            }
            0..3 => system(),
            3..7 => self.listed(),
            7 | 8 => either(),
            _ => Codes::Except(either().into(), self.listed().into()),
        }
    }

    /// With no whole system in it, since that singles out no code for `codes_of` to drop.
    pub fn lists(self) -> Codes {
        match self.dice.below(4) {
            0 => Codes::Either(self.lists().into(), self.listed().into()),
            1 => Codes::Except(self.lists().into(), self.listed().into()),
            _ => self.listed(),
        }
    }

    /// Events that are rows of the data, and so have columns.
    pub fn rows(self) -> Events {
        let at = self.deeper();
        match self.form(2, 15) {
            14 => at.timed(at.rows()),
            0 if self.names.arguments => Events::EventsArgument,
            0..3 => Events::Coded(self.codes()),
            3 => Events::DefinedEvents(at.definition(&self.definitions.rows, Self::rows)),
            form => at.derived(form - 4, true),
        }
    }

    fn earlier_cohort(self, odds: usize) -> Option<Rc<[Cohort]>> {
        self.definitions.cohort.borrow().clone().filter(|_| self.dice.one_in(odds))
    }

    pub fn events(self) -> Events {
        let at = self.deeper();
        if let Some(cohorts) = self.earlier_cohort(20) {
            return Events::EntriesOf(cohorts);
        }
        match self.form(8, 23) {
            0 if self.data.has_periods => Events::Observation,
            1 => Events::OneDay(at.day().into()),
            2 if self.depth > 0 => at.calendar(),
            0..10 => self.rows(),
            10..13 => Events::Episodes(at.events().into(), self.merging()),
            form => at.derived(form - 13, false),
        }
    }

    fn derived(self, form: usize, columns: bool) -> Events {
        let from = || Box::new(if columns { self.rows() } else { self.events() });
        let inside = Place { names: Names { this: true, columns, ..self.names }, ..self };
        match form {
            0 => Events::Union(from(), from()),
            1 => Events::EndOf(from()),
            2 => Events::Moved(from(), self.side(), self.length()),
            // After a set anchor, a second window could be read as narrowing that set.
            3 => Events::Chained(from(), self.window(false), self.window(true)),
            4..7 if self.dice.one_in(5) => {
                let days = [3, 2].map(|odds| self.dice.one_in(odds).then(|| inside.near_this()));
                Events::WithDates(from(), days.into())
            }
            4..7 => Events::Windowed(from(), self.window(true)),
            _ => {
                let kind = match self.names {
                    Names { this: true, .. } => Events::NestedWhere,
                    Names { arguments: true, .. } => Events::WhereInDefinition,
                    _ => Events::Where,
                };
                kind(from(), inside.condition().into())
            }
        }
    }

    fn near_this(self) -> Day {
        match self.dice.one_in(2) {
            true => Day::Stepped(Day::This.into(), self.side(), self.length()),
            false => self.day(),
        }
    }

    /// The events must be rows of the data.
    pub fn timed(self, events: Events) -> Events {
        let length = || self.dice.pick(&[1, 8, 18, 26, 47, 48, 96, 1440]);
        let hours = match self.dice.below(4) {
            0 => Hours::HoursAtLeast(self.dice.pick(&[0, length()])),
            1 => {
                let near = self.dice.pick(&[0, length()]);
                Hours::HoursBetween(near, near + self.dice.pick(&[0, length(), length()]))
            }
            _ => Hours::HoursWithin(length()),
        };
        let anchor = match self.dice.below(4) {
            0..3 if self.names.columns => Anchor::DateAnchor(Day::This),
            0 | 3 => Anchor::DateAnchor(Day::Picked(self.pick(self.rows()))),
            _ => Anchor::SetAnchor(self.rows()),
        };
        let kind = if self.dice.one_in(4) { Events::NotTimed } else { Events::Timed };
        kind(events.into(), Clocked(hours, self.side(), anchor).into())
    }

    /// Of a column, which keeps it short. It may be negative, or not whole.
    fn varying(self) -> Varying {
        let number = match self.dice.one_in(2) {
            true => Number::Bmi,
            false => Number::NumberField(self.source(), self.number_column()),
        };
        let units = [Unit::Days, Unit::Days, Unit::Weeks, Unit::Weeks, Unit::Months, Unit::Years];
        Varying(number.into(), self.dice.pick(&units))
    }

    /// Without division, which would make the exact ratios of a sum too large.
    fn each_number(self) -> EachNumber {
        use Operator::*;
        let at = self.deeper();
        let operator = self.dice.pick(&[Plus, Minus, Times, Times, Lesser, Greater]);
        let inner = || Box::new(at.each_number());
        match self.form(3, 8) {
            0 => EachNumber::EachLength,
            1 | 2 => EachNumber::EachColumn(self.number_column()),
            3 => EachNumber::EachAbove(inner(), data::number(self.dice)),
            4 | 5 => EachNumber::WithEach(inner(), operator, inner()),
            _ => EachNumber::WithOther(inner(), operator, at.number().into()),
        }
    }

    /// A summary of a value that is worked out for each of some rows.
    pub fn over(self, rows: Events) -> Number {
        let dice = self.dice;
        let value = match dice.below(8) {
            0 => EachValue::DistinctNumbers(self.each_number()),
            1 => EachValue::DistinctPrefixes(1 + dice.below(4)),
            2 => EachValue::DistinctTexts(dice.pick(&[TextColumn::Code, TextColumn::Ward])),
            3 => EachValue::DistinctDates(self.date_column()),
            _ => return Number::OverEvents(self.aggregate(), rows, self.each_number()),
        };
        Number::Distinct(rows, value)
    }

    fn aggregate(self) -> Aggregate {
        self.dice.pick(&[Aggregate::Min, Aggregate::Max, Aggregate::Sum, Aggregate::Mean])
    }

    fn date_column(self) -> DateColumn {
        self.dice.pick(&[DateColumn::Start, DateColumn::End, DateColumn::Booked])
    }

    /// Calendars have no end but `data_end`, and only `birthday` has a start.
    fn calendar(self) -> Events {
        let shared = self.dice.pick(&[Events::NewYear, Events::NewQuarter, Events::NewMonth]);
        let calendar = self.dice.pick(&[shared, Events::Birthday]);
        let rule = match (self.data.end, &calendar, self.dice.below(3)) {
            (Some(_), Events::Birthday, 0) => return calendar,
            (Some(_), _, 1) => Rule::Strictly(Side::After, Anchor::DateAnchor(self.day())),
            (_, _, 2) => Rule::Within(self.length(), self.side(), self.anchor(true)),
            _ => self.between(),
        };
        Events::Windowed(calendar.into(), Window::Fitting(rule.into()))
    }

    pub fn merging(self) -> Vec<Merging> {
        let all = [
            Merging::Gap(self.length()),
            Merging::Grace(self.length()),
            Merging::Lasting(self.length()),
            Merging::Stockpile,
        ];
        all.into_iter().filter(|_| self.dice.one_in(2)).collect()
    }

    fn anchor(self, may_be_set: bool) -> Anchor {
        if may_be_set && self.dice.one_in(2) {
            Anchor::SetAnchor(self.events())
        } else {
            Anchor::DateAnchor(self.day())
        }
    }

    fn between(self) -> Rule {
        match (self.day(), self.day()) {
            (Day::Fixed(one, spelling), Day::Fixed(other, _)) => Rule::FromTo(
                Day::Fixed(one.min(other), spelling),
                Day::Fixed(one.max(other), spelling),
            ),
            (from, to) => Rule::FromTo(from, to),
        }
    }

    pub fn window(self, may_be_set: bool) -> Window {
        let anchor = || self.anchor(may_be_set);
        let rule = match self.dice.below(15) {
            11 | 12 => Rule::Overlapping(self.day(), self.day()),
            13 => Rule::WithinVarying(self.varying(), self.side(), self.day()),
            14 if self.dice.one_in(2) => {
                Rule::AtLeastVarying(self.varying(), self.side(), self.day())
            }
            14 => Rule::UpToVarying(
                self.dice.below(3) as i32,
                self.varying(),
                self.side(),
                self.day(),
            ),
            0 | 1 => Rule::Strictly(self.side(), anchor()),
            2 => Rule::On(anchor()),
            3 => Rule::OnOr(self.side(), anchor()),
            4 => {
                let Length(width, unit, _) = self.length();
                let near = self.dice.below(3) as i32;
                let far = near + self.dice.pick(&[0, width, width]);
                Rule::Offsets(near, far, unit, self.side(), anchor())
            }
            5 | 6 => Rule::Within(self.length(), self.side(), anchor()),
            7 => Rule::AtLeast(self.length(), self.side(), anchor()),
            8 => self.between(),
            9 => Rule::During(anchor()),
            _ => Rule::Covering(anchor()),
        };
        if self.dice.one_in(4) {
            Window::Negated(rule.into())
        } else {
            Window::Fitting(rule.into())
        }
    }

    fn pick(self, events: Events) -> Pick {
        match self.dice.below(5) {
            0 | 1 => Pick::First(events.into()),
            2 | 3 => Pick::Last(events.into()),
            _ => Pick::Nth(events.into(), 1 + self.dice.below(3)),
        }
    }

    fn source(self) -> Source {
        match self.dice.below(4) {
            0 | 1 if self.names.columns => Source::Bare,
            2 if self.names.columns => Source::OfThis,
            _ => Source::OfPick(self.pick(self.deeper().rows())),
        }
    }

    pub fn day(self) -> Day {
        let at = self.deeper();
        let dice = self.dice;
        let names = self.names;
        match self.form(10, 23) {
            20 => Day::SteppedBy(at.day().into(), self.side(), at.varying()),
            21 => Day::ExtremeOfColumn(self.side(), at.rows().into(), self.date_column()),
            22 => Day::ExtremeOfBoth(self.side(), at.day().into(), at.day().into()),
            0..4 if names.this => Day::This,
            2..6 if names.arguments => Day::DateArgument,
            0 | 1 | 5 if names.index => Day::Index,
            6 if names.exit => Day::Exit,
            7 => dice.pick(&[Day::Birth, Day::Death, Day::Emigrated]),
            8 | 9 => Day::Picked(self.pick(at.rows())),
            0..10 => Day::Fixed(data::day(dice), self.spelling()),
            10..13 => Day::Picked(self.pick(at.events())),
            13 => Day::DateField(self.source(), self.date_column()),
            14 | 15 => Day::Stepped(at.day().into(), self.side(), self.length()),
            16 => Day::Earliest(dice.several(2, 3, || at.day())),
            17 => Day::Latest(dice.several(2, 3, || at.day())),
            18 => Day::IfDate(at.choice(Self::day)),
            _ => Day::DefinedDate(at.definition(&self.definitions.dates, Self::day)),
        }
    }

    fn number_column(self) -> NumberColumn {
        self.dice.pick(&[NumberColumn::Result, NumberColumn::Dose])
    }

    pub fn constant(self) -> Number {
        Number::Constant(data::number(self.dice), self.spelling())
    }

    pub fn number(self) -> Number {
        use Operator::*;
        let at = self.deeper();
        let dice = self.dice;
        match self.form(7, 29) {
            23 => dice.pick(&[Number::Quarter, Number::Month, Number::DayOfMonth])(at.day()),
            24 => Number::DaysCovered(at.events(), at.day(), at.day()),
            25 | 26 => at.over(at.rows()),
            27 => Number::Coalesce(at.number().into(), at.number().into()),
            28 => Number::ExtremeKnown(self.side(), dice.several(2, 3, || at.number())),
            0 | 1 if self.names.columns => Number::NumberField(self.source(), self.number_column()),
            2 if self.names.arguments => Number::NumberArgument,
            0 if self.names.index => Number::Age,
            0 | 3 => Number::Bmi,
            1 | 4 => Number::NumberField(self.source(), self.number_column()),
            2 | 7 | 8 => Number::Count(at.events()),
            5 | 9 => Number::CountRows(at.events()),
            6 | 10 => Number::Aggregated(self.aggregate(), at.rows(), self.number_column()),
            11 => Number::AgeAt(at.day()),
            12 => Number::Year(at.day()),
            13 => Number::DaysBetween(at.day(), at.day()),
            // Of a column, which keeps the exact ratios small, and is no constant that is refused.
            14 if dice.one_in(2) => {
                let base = Number::NumberField(self.source(), self.number_column());
                Number::Power(base.into(), dice.pick(&[-2, -1, 0, 1, 2, 2, 3]))
            }
            14..19 => {
                let operator = dice.pick(&[Plus, Plus, Minus, Times, Over, Lesser, Greater]);
                let right = match dice.below(6) {
                    0 => Number::Percent(dice.pick(&[10, 65, 200])),
                    1 | 2 => self.constant(),
                    _ => at.number(),
                };
                Number::Arithmetic(at.number().into(), operator, right.into())
            }
            19 if dice.one_in(2) => Number::Negative(at.number().into()),
            19 | 20 => Number::Indicator(at.condition().into()),
            21 => Number::IfNumber(at.choice(Self::number)),
            _ => Number::DefinedNumber(at.definition(&self.definitions.numbers, Self::number)),
        }
    }

    /// A text, and words that it may equal.
    fn column_text(self) -> (Text, &'static [&'static str]) {
        let field = |column| Text::TextField(self.source(), column);
        match self.dice.below(6) {
            0 => (Text::Sex, &["male", "female", "MALE"]),
            1 => (Text::Region, &["north", "South", "east", "west"]),
            2 => (field(TextColumn::Ward), &["a", "B", "icu"]),
            3 => (field(TextColumn::System), &["icd10", "atc", "LAB"]),
            _ => (field(TextColumn::Code), &["I21", "I210", "i219", "E11", "hb", "42", "C09"]),
        }
    }

    fn branch_text(self) -> Text {
        if self.dice.one_in(3) {
            self.text()
        } else {
            Text::Quoted(self.dice.pick(&["north", "a", "other"]), self.spelling())
        }
    }

    pub fn text(self) -> Text {
        let at = self.deeper();
        let dice = self.dice;
        match self.form(3, 8) {
            0..3 => self.column_text().0,
            3 => {
                let mut cuts = dice.several(1, 3, || data::number(dice));
                cuts.sort();
                cuts.dedup();
                Text::Bands(at.number(), cuts)
            }
            // Without division, so that the level's name is a short decimal.
            4 => Text::Category(match dice.below(3) {
                0 => Number::Count(at.events()),
                1 => Number::Aggregated(Aggregate::Sum, at.rows(), self.number_column()),
                _ => Number::NumberField(self.source(), self.number_column()),
            }),
            5 | 6 => Text::IfText(at.choice(Self::branch_text)),
            _ => Text::DefinedText(at.definition(&self.definitions.texts, Self::text)),
        }
    }

    pub fn condition(self) -> Condition {
        if let Some(cohorts) = self.earlier_cohort(40) {
            return Condition::InCohort(cohorts);
        }
        use Comparator::*;
        let at = self.deeper();
        let dice = self.dice;
        let comparator = dice.pick(&[Less, NoMore, Equal, Unequal, NoLess, More]);
        match self.form(7, 21) {
            0 | 7 | 8 => Condition::Exists(self.events()),
            1..4 => Condition::CompareNumbers(at.number(), comparator, self.constant()),
            4 => Condition::CompareDates(at.day(), comparator, at.day()),
            5 | 6 => {
                let (text, words) = self.column_text();
                let word = Text::Quoted(dice.pick(words), self.spelling());
                let part = Text::Quoted(dice.pick(&["a", "TH", "21", "c", "%"]), self.spelling());
                match dice.below(8) {
                    6 => Condition::Contains(text, part),
                    7 => Condition::Contains(text, at.column_text().0),
                    0 | 1 => Condition::SameText(text, word),
                    2 => Condition::OtherText(text, word),
                    3 => Condition::SameText(text, at.column_text().0),
                    4 => Condition::TextIn(text, dice.several(1, 3, || dice.pick(words))),
                    _ => Condition::TextNotIn(text, dice.several(1, 2, || dice.pick(words))),
                }
            }
            9 if self.data.has_periods => Condition::Observed(at.day(), at.day()),
            9..12 => Condition::CompareNumbers(at.number(), comparator, at.number()),
            12 => Condition::Not(at.condition().into()),
            13 | 14 => Condition::And(at.condition().into(), at.condition().into()),
            15 | 16 => Condition::Or(at.condition().into(), at.condition().into()),
            17 => Condition::NumberIn(at.number(), dice.several(1, 3, || data::number(dice))),
            18 => Condition::Missing(at.value().into()),
            19 => Condition::IfCondition(at.choice(Self::condition)),
            _ => Condition::DefinedCondition(
                at.definition(&self.definitions.conditions, Self::condition),
            ),
        }
    }

    pub fn value(self) -> Value {
        match self.dice.below(16) {
            0 => Value::OfCondition(self.condition()),
            1..7 => Value::OfNumber(self.number()),
            7 => Value::OfNumber(Number::Log(self.number().into())),
            8..12 => Value::OfText(self.text()),
            _ => Value::OfDate(self.day()),
        }
    }
}

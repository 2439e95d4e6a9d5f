//! A study as the generator sees it: one enum for each type of the language.

use std::rc::Rc;

use jiff::civil::Date;

use crate::ratio::Ratio;

/// Lists the variants as it declares them, so that a new one cannot escape the coverage check.
macro_rules! kinds {
    ($($(#[$about:meta])* enum $name:ident { $($kind:ident $(($($part:ty),*))?,)* })*) => {
        $(
            $(#[$about])*
            #[derive(Debug, Clone)]
            #[allow(clippy::enum_variant_names, reason = "names must differ across all the enums")]
            pub enum $name { $($kind $(($($part),*))?,)* }
        )*
        pub const KINDS: &[&str] = &[$($(stringify!($kind),)*)*];
    };
}

kinds! {
    enum Codes {
        WholeSystem(&'static str),
        Listed(&'static str, Vec<Pattern>),
        Containing(&'static str, Vec<&'static str>),
        Either(Box<Codes>, Box<Codes>),
        Except(Box<Codes>, Box<Codes>),
    }
    enum Pattern {
        Single(&'static str),
        Range(&'static str, &'static str),
    }
    enum Events {
        Coded(Codes),
        OneDay(Box<Day>),
        Observation,
        NewYear,
        NewQuarter,
        NewMonth,
        Birthday,
        Union(Box<Events>, Box<Events>),
        Windowed(Box<Events>, Window),
        Chained(Box<Events>, Window, Window),
        Where(Box<Events>, Box<Condition>),
        // The same as `Where`, but the coverage check must see each.
        NestedWhere(Box<Events>, Box<Condition>),
        WhereInDefinition(Box<Events>, Box<Condition>),
        Timed(Box<Events>, Box<Clocked>),
        NotTimed(Box<Events>, Box<Clocked>),
        EndOf(Box<Events>),
        Moved(Box<Events>, Side, Length),
        Episodes(Box<Events>, Vec<Merging>),
        // Its new start and end, each of which may read `this`.
        WithDates(Box<Events>, Box<[Option<Day>; 2]>),
        // The last of these cohorts, which may rest on the others.
        EntriesOf(Rc<[Cohort]>),
        EventsArgument,
        DefinedEvents(Use<Events>),
    }
    enum Merging {
        Gap(Length),
        Grace(Length),
        Lasting(Length),
        Stockpile,
    }
    enum Window {
        Fitting(Box<Rule>),
        Negated(Box<Rule>),
    }
    enum Rule {
        Strictly(Side, Anchor),
        On(Anchor),
        OnOr(Side, Anchor),
        Offsets(i32, i32, Unit, Side, Anchor),
        Within(Length, Side, Anchor),
        AtLeast(Length, Side, Anchor),
        FromTo(Day, Day),
        Overlapping(Day, Day),
        WithinVarying(Varying, Side, Day),
        AtLeastVarying(Varying, Side, Day),
        UpToVarying(i32, Varying, Side, Day),
        During(Anchor),
        Covering(Anchor),
    }
    /// In half hours.
    #[derive(Copy)]
    enum Hours { HoursWithin(i64), HoursAtLeast(i64), HoursBetween(i64, i64), }
    /// A number for each event of a set.
    enum EachNumber {
        EachColumn(NumberColumn),
        EachLength,
        EachAbove(Box<EachNumber>, Ratio),
        WithEach(Box<EachNumber>, Operator, Box<EachNumber>),
        WithOther(Box<EachNumber>, Operator, Box<Number>),
    }
    enum EachValue {
        DistinctNumbers(EachNumber),
        DistinctTexts(TextColumn),
        DistinctPrefixes(usize),
        DistinctDates(DateColumn),
    }
    enum Anchor {
        DateAnchor(Day),
        SetAnchor(Events),
    }
    enum Day {
        Fixed(Date, Spelling),
        Index,
        Exit,
        Birth,
        Death,
        Emigrated,
        This,
        Picked(Pick),
        DateField(Source, DateColumn),
        Stepped(Box<Day>, Side, Length),
        SteppedBy(Box<Day>, Side, Varying),
        ExtremeOfColumn(Side, Box<Events>, DateColumn),
        ExtremeOfBoth(Side, Box<Day>, Box<Day>),
        Earliest(Vec<Day>),
        Latest(Vec<Day>),
        IfDate(Choice<Day>),
        DateArgument,
        DefinedDate(Use<Day>),
    }
    enum Pick {
        First(Box<Events>),
        Last(Box<Events>),
        Nth(Box<Events>, usize),
    }
    /// A branch of an `if` that is `unknown`.
    #[derive(Copy)]
    enum UnknownBranch { UnknownThen, UnknownElse, }
    /// The event whose column is read.
    enum Source {
        Bare,
        OfThis,
        OfPick(Pick),
    }
    enum Condition {
        Exists(Events),
        InCohort(Rc<[Cohort]>),
        Not(Box<Condition>),
        And(Box<Condition>, Box<Condition>),
        Or(Box<Condition>, Box<Condition>),
        CompareNumbers(Number, Comparator, Number),
        CompareDates(Day, Comparator, Day),
        SameText(Text, Text),
        OtherText(Text, Text),
        Contains(Text, Text),
        TextIn(Text, Vec<&'static str>),
        TextNotIn(Text, Vec<&'static str>),
        NumberIn(Number, Vec<Ratio>),
        Missing(Box<Value>),
        Observed(Day, Day),
        IfCondition(Choice<Condition>),
        DefinedCondition(Use<Condition>),
    }
    enum Number {
        Constant(Ratio, Spelling),
        Percent(i128),
        Bmi,
        Age,
        AgeAt(Day),
        Year(Day),
        Quarter(Day),
        Month(Day),
        DayOfMonth(Day),
        DaysCovered(Events, Day, Day),
        OverEvents(Aggregate, Events, EachNumber),
        Distinct(Events, EachValue),
        Coalesce(Box<Number>, Box<Number>),
        ExtremeKnown(Side, Vec<Number>),
        Count(Events),
        CountRows(Events),
        DaysBetween(Day, Day),
        NumberField(Source, NumberColumn),
        Aggregated(Aggregate, Events, NumberColumn),
        Arithmetic(Box<Number>, Operator, Box<Number>),
        Power(Box<Number>, i32),
        Negative(Box<Number>),
        Log(Box<Number>),
        Indicator(Box<Condition>),
        IfNumber(Choice<Number>),
        NumberArgument,
        DefinedNumber(Use<Number>),
    }
    enum Text {
        Quoted(&'static str, Spelling),
        Sex,
        Region,
        TextField(Source, TextColumn),
        Bands(Number, Vec<Ratio>),
        Category(Number),
        IfText(Choice<Text>),
        DefinedText(Use<Text>),
    }
    enum Value {
        OfCondition(Condition),
        OfNumber(Number),
        OfText(Text),
        OfDate(Day),
    }
    enum Entry {
        Inherited,
        OnDate(Day),
        Each(Events),
        FirstEligible(Events),
        LastEligible(Events),
    }
    #[derive(Copy)]
    enum Overlaps { KeptApart, MergedWithin(Length), }
    #[derive(Copy)]
    enum Life { HeedsLife, IgnoresLife, }
    enum Criterion {
        Require(Condition),
        Exclude(Condition),
    }
    enum Risk {
        Throughout,
        RiskBetween(i32, i32, Unit),
        RiskWithin(Length),
        RiskFrom(Length),
    }
    enum Analysis {
        Describe(Vec<Value>),
        NamedItems(Vec<Events>),
        CodesOf(Events, Option<usize>),
        CodesAgainstCases(Events, Codes, Window),
        FollowUp(Outcome),
        OutcomeAsCondition(Outcome),
        RepeatedEvents(Outcome, Option<Length>),
    }
    #[derive(Copy)]
    enum Spelling { Inline, Param, OverriddenParam, }
    #[derive(Copy)]
    enum Side { Before, After, }
    #[derive(Copy)]
    enum Unit { Days, Weeks, Months, Years, }
    #[derive(Copy)]
    enum Comparator { Less, NoMore, Equal, Unequal, NoLess, More, }
    #[derive(Copy)]
    enum Operator { Plus, Minus, Times, Over, Lesser, Greater, }
    #[derive(Copy)]
    enum Aggregate { Min, Max, Sum, Mean, }
    #[derive(Copy)]
    enum DateColumn { Start, End, Booked, }
    #[derive(Copy)]
    enum NumberColumn { Result, Dose, }
    #[derive(Copy)]
    enum TextColumn { Code, System, Ward, }
}

#[derive(Debug, Clone, Copy)]
pub struct Length(pub i32, pub Unit, pub Spelling);

/// A length of time that differs between people.
#[derive(Debug, Clone)]
pub struct Varying(pub Box<Number>, pub Unit);

/// A window in hours.
#[derive(Debug, Clone)]
pub struct Clocked(pub Hours, pub Side, pub Anchor);

/// `if … then … else if … then … else …`
#[derive(Debug, Clone)]
pub struct Choice<T> {
    pub branches: Vec<(Condition, T)>,
    pub otherwise: Box<T>,
    /// Stands in place of the first value, or of the last.
    pub unknown: Option<UnknownBranch>,
}

/// A use of a definition. Uses that share a body are printed as one `define`.
#[derive(Debug, Clone)]
pub struct Use<T> {
    pub body: Rc<T>,
    pub arguments: Option<Box<Arguments>>,
}

#[derive(Debug, Clone)]
pub struct Arguments {
    pub events: Events,
    pub date: Day,
    pub number: Number,
}

#[derive(Debug, Clone)]
pub struct Outcome {
    pub event: Events,
    pub risk: Risk,
    pub competing: Vec<Events>,
}

#[derive(Debug, Clone)]
pub struct Cohort {
    pub parent: Option<usize>,
    pub entry: Entry,
    pub criteria: Vec<Criterion>,
    pub until: Vec<Day>,
    pub overlaps: Overlaps,
    pub life: Life,
}

#[derive(Debug)]
pub struct Study {
    pub cohorts: Vec<Cohort>,
    /// Each with the cohorts that it stacks.
    pub analyses: Vec<(Vec<usize>, Analysis)>,
}

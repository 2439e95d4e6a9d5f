//! Shapes whose edges free growth seldom reaches, because its deep sets are mostly empty.

use crate::grow::{Names, Place};
use crate::tree::*;

fn plenty(at: Place) -> Box<Events> {
    Events::Coded(Codes::WholeSystem(at.dice.pick(&["icd10", "icd10", "atc", "lab"]))).into()
}

fn last_end(events: Events) -> Value {
    Value::OfDate(Day::DateField(Source::OfPick(Pick::Last(events.into())), DateColumn::End))
}

/// The events near some day, tested by what they hold.
fn near(at: Place, day: Day) -> Events {
    let rule = Rule::Within(at.length(), at.side(), Anchor::DateAnchor(day));
    let inside = Place { names: Names { this: true, columns: true, ..at.names }, ..at };
    let events = Events::Windowed(plenty(at), Window::Fitting(rule.into()));
    Events::Where(events.into(), inside.condition().into())
}

/// True, false or unknown from one candidate day to the next.
pub fn varying_test(at: Place) -> Condition {
    let events = Events::Windowed(
        plenty(at),
        Window::Fitting(Rule::On(Anchor::DateAnchor(Day::Index)).into()),
    );
    let value = Number::Aggregated(Aggregate::Max, events, NumberColumn::Result);
    Condition::CompareNumbers(value, Comparator::More, at.constant())
}

pub fn variables(at: Place) -> Vec<Value> {
    let count = |events| Value::OfNumber(Number::CountRows(events));
    let episodes = || Events::Episodes(plenty(at), at.merging());
    let has_neighbour = Condition::Exists(near(at, Day::This));
    let at_this = Place { names: Names { this: true, columns: true, ..at.names }, depth: 0, ..at };
    let has_timed_neighbour = Condition::Exists(at_this.timed(*plenty(at)));
    let [one, other] = [(); 2].map(|()| crate::data::day(at.dice));
    let [from, to] = [one.min(other), one.max(other)].map(|day| Day::Fixed(day, Spelling::Inline));
    vec![
        count(at.timed(*plenty(at))),
        count(Events::Where(plenty(at), has_timed_neighbour.into())),
        Value::OfNumber(at.over(*plenty(at))),
        Value::OfNumber(Number::DaysCovered(*plenty(at), from, to)),
        count(Events::Windowed(plenty(at), at.window(true))),
        count(Events::Where(plenty(at), has_neighbour.into())),
        count(episodes()),
        last_end(episodes()),
    ]
}

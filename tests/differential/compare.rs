//! Sets the engine's frames beside the interpreter's answers.

use std::collections::BTreeSet;

use jiff::ToSpan;
use jiff::civil::{Date, date};
use studyc::base::day::Step;
use studyc::base::members::Members;
use studyc::frame::{Ending, Frame, Frames, Values};
use studyc::plan::reach::{Reach, UNBOUNDED};
use studyc::plan::{PRIOR_GROUPS, Plan};

use crate::cohorts::{self, Stay};
use crate::data::Data;
use crate::evaluate::Scope;
use crate::print::member;
use crate::ratio::Ratio;
use crate::record::{Event, Record, days_between};
use crate::tree::*;

pub struct Mismatch {
    pub what: String,
    /// A position among the people; an attrition table is about no one in particular.
    pub person: Option<usize>,
}

/// One thing that is known about an entry.
#[derive(Debug)]
enum Cell {
    Stay(Option<Date>, Option<Date>),
    Truth(Option<bool>),
    Number(Option<f64>),
    Text(Option<String>),
    Items(BTreeSet<(Option<Date>, String)>),
    /// One for each row of the entry.
    Times(Vec<(Ending, Option<(i32, i32)>)>),
}

impl Cell {
    fn agrees_with(&self, other: &Cell) -> bool {
        match (self, other) {
            (Cell::Number(Some(x)), Cell::Number(Some(y))) => {
                (x - y).abs() <= 1e-9 * x.abs().max(1.0)
            }
            (Cell::Stay(a, b), Cell::Stay(c, d)) => (a, b) == (c, d),
            (Cell::Truth(x), Cell::Truth(y)) => x == y,
            (Cell::Number(x), Cell::Number(y)) => x == y,
            (Cell::Text(x), Cell::Text(y)) => x == y,
            (Cell::Items(x), Cell::Items(y)) => x == y,
            (Cell::Times(x), Cell::Times(y)) => x == y,
            _ => false,
        }
    }
}

/// Gives the number of entries that were compared in each analysis.
pub fn compare(
    study: &Study,
    data: &Data,
    plan: &Plan,
    frames: &Frames,
) -> Result<Vec<usize>, Mismatch> {
    let records: Vec<Record> = data.people.iter().map(|person| Record::new(data, person)).collect();
    // By cohort, then person.
    let mut stays: Vec<Vec<Vec<Stay>>> = Vec::new();
    let mut tables = Vec::new();
    for cohort in &study.cohorts {
        let mut by_person = Vec::new();
        let mut table = Vec::new();
        for (person, record) in records.iter().enumerate() {
            let everyone = [Stay::default()];
            let parents = cohort.parent.map_or(&everyone[..], |parent| &stays[parent][person]);
            let (entered, tallies) = cohorts::enter(cohort, record, parents);
            cohorts::add(&mut table, person, &tallies);
            by_person.push(entered);
        }
        stays.push(by_person);
        tables.push(table);
    }

    let mut compared = Vec::new();
    for (position, (cohorts, analysis)) in study.analyses.iter().enumerate() {
        let frame = &frames.frames[plan.analyses[position].frame];
        let request = &plan.extraction.frames[plan.analyses[position].frame];
        let reach = &Reach::lineage(&plan.extraction, request.cohorts[0], Step::Days(1))[0].reach;
        let reaches: Vec<i64> =
            request.columns.iter().map(|column| reach.of(column.node)).collect();
        let mut entries = Vec::new();
        for cohort in cohorts {
            for (person, of_person) in stays[*cohort].iter().enumerate() {
                entries.extend(of_person.iter().map(|stay| (person, stay)));
            }
        }
        for at in 0..entries.len().max(frame.entry.last().map_or(0, |last| *last as usize + 1)) {
            let row = frame.entry.partition_point(|entry| (*entry as usize) < at);
            let found_person = frame.person.get(row).map(|person| *person as usize);
            let entry = entries.get(at);
            let Some(&(person, stay)) = entry.filter(|(owner, _)| Some(*owner) == found_person)
            else {
                let person = entry.map(|(owner, _)| *owner).into_iter().chain(found_person).min();
                return Err(Mismatch {
                    what: format!("the entries of a{position} differ"),
                    person,
                });
            };
            let scope = Scope::new(&records[person], stay.index, stay.exit);
            let expected = expected(position, analysis, scope);
            let found = found(position, frame, row);
            assert_eq!(expected.len(), found.len(), "expected {expected:?}, found {found:?}");
            if let Some(at) = (0..found.len()).find(|at| !expected[*at].agrees_with(&found[*at])) {
                let what = format!(
                    "a{position}, cell {at} of {:?}\n  interpreter: {:?}\n  engine:      {:?}",
                    expected[0], expected[at], found[at]
                );
                return Err(Mismatch { what, person: Some(person) });
            }
            if let (Analysis::Describe(values), Some(index), [_]) =
                (analysis, stay.index, &cohorts[..])
            {
                let late = sees_too_far(position, values, &reaches, index, scope);
                late.map_or(Ok(()), |what| Err(Mismatch { what, person: Some(person) }))?;
            }
        }
        compared.push(entries.len());
    }

    compare_attrition(tables, plan, frames)?;
    Ok(compared)
}

fn compare_attrition(
    tables: Vec<cohorts::Table>,
    plan: &Plan,
    frames: &Frames,
) -> Result<(), Mismatch> {
    for (position, expected) in tables.into_iter().enumerate() {
        let name = format!("c{position}");
        let place = plan.extraction.cohorts.iter().position(|cohort| cohort.naming.name == name);
        let steps = &frames.attrition[place.expect("every cohort is planned")];
        let found = Vec::from_iter(steps.iter().map(|step| {
            [&step.remaining, &step.removed, &step.unknown, &step.people].map(Members::clone)
        }));
        let expected =
            Vec::from_iter(expected.into_iter().map(|step| step.map(Members::from_iter)));
        if found != expected {
            let what = format!(
                "attrition of {name}\n  interpreter: {expected:?}\n  engine:      {found:?}"
            );
            return Err(Mismatch { what, person: None });
        }
    }
    Ok(())
}

/// The checks for bias rest on this: dropping the rows past a variable's reach leaves it as it is.
fn sees_too_far(
    position: usize,
    values: &[Value],
    reaches: &[i64],
    index: Date,
    scope: Scope,
) -> Option<String> {
    let (at, (_, reach)) = values.iter().zip(reaches).enumerate().find(|(_, (value, reach))| {
        // That an episode is still going on counts as known, though a later row may bridge its gap.
        let text = format!("{value:?}");
        if **reach == UNBOUNDED
            || text.contains("Episodes")
                && ["Covering", "During", "End"].iter().any(|word| text.contains(word))
        {
            return false;
        }
        let mut person = scope.record.person.clone();
        person.rows.retain(|row| {
            row.start.is_none_or(|day| i64::from(days_between(index, day)) <= **reach)
        });
        let record = Record::new(scope.record.data, &person);
        let only = Analysis::Describe(vec![(*value).clone()]);
        let [whole, cut] = [scope, Scope::new(&record, scope.index, scope.exit)]
            .map(|scope| expected(position, &only, scope));
        !whole[1].agrees_with(&cut[1])
    })?;
    Some(format!("a{position}_{at} sees further than {reach} days after {index}"))
}

/// Those up to exit, and the undated.
fn items(mut keyed: Vec<(Option<Date>, String)>, scope: Scope) -> Cell {
    keyed.retain(|(day, _)| day.zip(scope.exit).is_none_or(|(day, exit)| day <= exit));
    Cell::Items(keyed.into_iter().collect())
}

fn codes(events: Vec<Event>, length: Option<usize>, scope: Scope) -> Cell {
    let keyed = events.iter().filter_map(|event| {
        let origin = event.origin.as_ref()?;
        let code: String = origin.code.chars().take(length.unwrap_or(usize::MAX)).collect();
        Some((event.start(), format!("{}:{code}", origin.row.system)))
    });
    items(keyed.collect(), scope)
}

fn expected(position: usize, analysis: &Analysis, scope: Scope) -> Vec<Cell> {
    let mut cells = vec![Cell::Stay(scope.index, scope.exit)];
    match analysis {
        Analysis::Describe(values) => cells.extend(values.iter().map(|value| match value {
            Value::OfCondition(test) => Cell::Truth(scope.condition(test)),
            Value::OfNumber(number) => Cell::Number(scope.number(number).map(Ratio::float)),
            Value::OfText(text) => Cell::Text(scope.text(text)),
            Value::OfDate(day) => {
                Cell::Number(scope.day(day).map(|day| days_between(date(2000, 1, 1), day).into()))
            }
        })),
        Analysis::NamedItems(named) => {
            let mut keyed = Vec::new();
            for (rank, events) in named.iter().enumerate() {
                let events = scope.events(events);
                keyed.extend(events.iter().map(|event| (event.start(), member(position, rank))));
            }
            cells.push(items(keyed, scope));
        }
        Analysis::CodesOf(events, length) => {
            cells.push(codes(scope.events(events), *length, scope))
        }
        Analysis::CodesAgainstCases(events, cases, window) => {
            let case_events = scope.narrow(scope.events(&Events::Coded(cases.clone())), window);
            let mut events = scope.events(events);
            events.retain(|event| !event.is_in(cases));
            cells.extend([Cell::Truth(Some(!case_events.is_empty())), codes(events, None, scope)]);
        }
        Analysis::FollowUp(outcome) => {
            cells.push(Cell::Times(vec![cohorts::follow(outcome, scope)]))
        }
        Analysis::RepeatedEvents(outcome, pause) => {
            cells.push(Cell::Times(cohorts::follow_repeats(outcome, *pause, scope)))
        }
        Analysis::OutcomeAsCondition(outcome) => {
            let (ending, days) = cohorts::follow(outcome, scope);
            cells.push(Cell::Truth(days.map(|_| ending == Ending::Event)));
        }
    }
    cells
}

fn found(position: usize, frame: &Frame, row: usize) -> Vec<Cell> {
    let civil =
        |day: Option<studyc::base::day::Day>| day.map(|day| date(1970, 1, 1) + day.number().days());
    let mut cells = vec![Cell::Stay(civil(frame.index[row]), civil(frame.exit[row]))];
    let prefix = format!("a{position}_");
    for variable in frame.variables.iter().filter(|variable| variable.name.starts_with(&prefix)) {
        cells.push(match &variable.values {
            Values::Condition(truths) => Cell::Truth(truths[row]),
            Values::Number(numbers) => Cell::Number(numbers.get(row)),
            Values::Category(category) => {
                Cell::Text(category.level_of(row).map(|level| category.levels[level].name.clone()))
            }
        });
    }
    // The study does not name the items of EBGM's prior, so the interpreter has none.
    for items in
        frame.items.iter().filter(|items| PRIOR_GROUPS.iter().all(|of| of.1 != items.group))
    {
        let keyed = items.of(row).iter().map(|(day, item)| {
            let item = &items.items[*item as usize];
            // A key names its system only where the items span several.
            let key = match &item.system {
                Some(system) if !item.key.contains(':') => format!("{system}:{}", item.key),
                _ => item.key.clone(),
            };
            (civil(*day), key)
        });
        cells.push(Cell::Items(keyed.collect()));
    }
    if let Some(follow_up) = frame.follow_up() {
        let rows = (row..frame.rows()).take_while(|later| frame.entry[*later] == frame.entry[row]);
        let times = rows.map(|row| follow_up.entries[row]);
        let times =
            times.map(|time| (time.ending, time.is_at_risk().then_some((time.start, time.end))));
        cells.push(Cell::Times(times.collect()));
    }
    cells
}

//! Who enters a cohort, who drops out at which step, and how follow-up ends.

use jiff::civil::Date;
use studyc::frame::Ending;

use crate::evaluate::Scope;
use crate::record::{Event, Record, days_between, distinct_days, episodes, step};
use crate::tree::*;

/// One entry of a cohort, or a candidate for one.
#[derive(Clone, Copy, Default)]
pub struct Stay {
    pub index: Option<Date>,
    pub exit: Option<Date>,
}

impl Stay {
    /// `None` if it ends before it starts.
    pub fn days(self) -> Option<(Date, Date)> {
        self.index.zip(self.exit).filter(|(index, exit)| index <= exit)
    }
}

/// One person's entries in the last of some cohorts.
pub fn stays_in(cohorts: &[Cohort], record: &Record) -> Vec<Stay> {
    let cohort = cohorts.last().expect("there is one");
    let parents = cohort.parent.map(|parent| stays_in(&cohorts[..=parent], record));
    enter(cohort, record, &parents.unwrap_or(vec![Stay::default()])).0
}

/// How many entries remained, were removed and were unknown at one step.
pub type Tally = [usize; 3];

/// One person's entries, and their share of the attrition table.
pub fn enter(cohort: &Cohort, record: &Record, parents: &[Stay]) -> (Vec<Stay>, Vec<Tally>) {
    let person = record.person;
    let data = record.data;
    let period_of = |day| record.periods.iter().find(|(start, end)| (start..=end).contains(&&day));
    let has_own_index = !matches!(cohort.entry, Entry::Inherited);
    // A cohort that only narrows another has the bounds of that one.
    let has_bounds = has_own_index || cohort.parent.is_none();
    let heeds_life = has_bounds && matches!(cohort.life, Life::HeedsLife);
    let [birth, death] = [person.birth, person.death].map(|day| day.filter(|_| heeds_life));
    let mut stays = Vec::new();
    for parent in parents {
        let scope = Scope::new(record, parent.index, parent.exit);
        let indexes: Vec<Option<Date>> = match &cohort.entry {
            Entry::Inherited => vec![parent.index],
            Entry::OnDate(day) => scope.day(day).into_iter().map(Some).collect(),
            Entry::Each(events) | Entry::FirstEligible(events) | Entry::LastEligible(events) => {
                distinct_days(&scope.events(events)).into_iter().map(Some).collect()
            }
        };
        for index in indexes {
            let period = index.map_or(record.periods.last(), period_of).filter(|_| has_bounds);
            let mut ends = vec![parent.exit, death, data.end, period.map(|(_, end)| *end)];
            ends.extend(cohort.until.iter().map(|day| Scope::new(record, index, None).day(day)));
            stays.push(Stay { index, exit: ends.into_iter().flatten().min() });
        }
    }

    // Of several candidates only one can enter, so they count as one.
    let is_one = matches!(cohort.entry, Entry::FirstEligible(_) | Entry::LastEligible(_));
    let size = |stays: &[Stay]| if is_one { stays.len().min(1) } else { stays.len() };
    let mut tallies = vec![[parents.len(), 0, 0]];
    if has_own_index {
        tallies.push([size(&stays), if stays.is_empty() { parents.len() } else { 0 }, 0]);
        let before = size(&stays);
        stays.retain(|stay| {
            let index = stay.index.expect("the cohort has an index");
            birth.is_none_or(|birth| birth <= index)
                && death.is_none_or(|death| index <= death)
                && (!data.has_periods || period_of(index).is_some())
        });
        tallies.push([size(&stays), before - size(&stays), 0]);
    }
    for criterion in &cohort.criteria {
        let (Criterion::Require(test) | Criterion::Exclude(test)) = criterion;
        let is_required = matches!(criterion, Criterion::Require(_));
        let before = size(&stays);
        let mut unknown = 0;
        stays.retain(|stay| {
            let truth = Scope::new(record, stay.index, stay.exit).condition(test);
            unknown += usize::from(truth.is_none());
            (truth == Some(true)) == is_required
        });
        if is_one {
            let decided = if is_required { stays.is_empty() } else { stays.len() == unknown };
            unknown = usize::from(unknown > 0 && decided);
        }
        tallies.push([size(&stays), before - size(&stays), unknown]);
    }
    if let Entry::LastEligible(_) = cohort.entry {
        stays.reverse();
    }
    stays.truncate(size(&stays));
    if let Overlaps::MergedWithin(gap) = cohort.overlaps {
        let before = stays.len();
        let spans = Vec::from_iter(stays.into_iter().filter_map(Stay::days).map(Event::lasting));
        let eras = episodes(&spans, &[Merging::Gap(gap)]);
        stays = eras.iter().map(|era| Stay { index: era.start(), exit: era.end() }).collect();
        tallies.push([stays.len(), before - stays.len(), 0]);
    }
    (stays, tallies)
}

/// For each step, the person of each entry that remained, was removed and was unknown, and each
/// person who remained.
pub type Table = Vec<[Vec<u32>; 4]>;

/// Adds one person's share to an attrition table.
pub fn add(table: &mut Table, person: usize, tallies: &[Tally]) {
    table.resize(tallies.len(), Default::default());
    for (step, [remaining, removed, unknown]) in table.iter_mut().zip(tallies) {
        for (people, rows) in step.iter_mut().zip([remaining, removed, unknown, remaining.min(&1)])
        {
            people.extend(std::iter::repeat_n(person as u32, *rows));
        }
    }
}

/// How time at risk ended and, where there was any, the days after which it starts and ends.
pub fn follow(outcome: &Outcome, scope: Scope) -> (Ending, Option<(i32, i32)>) {
    follow_until(outcome, Some(&outcome.event), scope)
}

fn follow_until(
    outcome: &Outcome,
    events: Option<&Events>,
    scope: Scope,
) -> (Ending, Option<(i32, i32)>) {
    let index = scope.index.expect("outcomes are generated for cohorts with an index");
    let exit = scope.exit.expect("outcomes are generated where follow-up has an end");
    if exit <= index {
        return (Ending::NoTimeAtRisk, None);
    }
    let (opens, closes) = risk_window(outcome, index);
    let first = |events| {
        let days = distinct_days(&scope.events(events));
        days.into_iter().map(|day| days_between(index, day)).find(|day| *day > 0)
    };
    // In order of precedence, since the first of equal days is taken.
    let mut endings = vec![(events.and_then(first), Ending::Event)];
    endings.extend(outcome.competing.iter().map(|events| (first(events), Ending::Competing)));
    endings.push((Some(days_between(index, exit).min(closes)), Ending::Censored));
    let dated = endings.into_iter().filter_map(|(day, ending)| Some((day?, ending)));
    let (end, ending) = dated.min_by_key(|(day, _)| *day).expect("censoring has a day");
    if end < opens { (Ending::BeforeWindow, None) } else { (ending, Some((opens - 1, end))) }
}

/// The first and the last day, counted from index.
fn risk_window(outcome: &Outcome, index: Date) -> (i32, i32) {
    let day_of = |length| days_between(index, step(index, Side::After, length));
    match outcome.risk {
        Risk::Throughout => (1, i32::MAX),
        Risk::RiskBetween(first, last, unit) => {
            [first, last].map(|amount| day_of(Length(amount, unit, Spelling::Inline))).into()
        }
        Risk::RiskWithin(length) => (1, day_of(length)),
        Risk::RiskFrom(length) => (day_of(length), i32::MAX),
    }
}

/// As [`follow`], for each stretch of days at risk of an outcome that repeats.
pub fn follow_repeats(
    outcome: &Outcome,
    pause: Option<Length>,
    scope: Scope,
) -> Vec<(Ending, Option<(i32, i32)>)> {
    // Without events of its own, an outcome has all the time that the rest leaves.
    let (ending, days) = follow_until(outcome, None, scope);
    let (Some((start, last)), Some(index)) = (days, scope.index) else {
        return vec![(ending, None)];
    };
    let events = distinct_days(&scope.events(&outcome.event));
    let mut stretches = Vec::new();
    let mut first = start + 1;
    while first <= last {
        let is_at_risk = |day: &&Date| (first..=last).contains(&days_between(index, **day));
        let Some(&day) = events.iter().find(is_at_risk) else {
            stretches.push((ending, Some((first - 1, last))));
            break;
        };
        stretches.push((Ending::Event, Some((first - 1, days_between(index, day)))));
        first = days_between(index, pause.map_or(day, |pause| step(day, Side::After, pause))) + 1;
    }
    stretches
}

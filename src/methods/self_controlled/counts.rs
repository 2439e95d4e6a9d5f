//! The cases, events and days in each class of a term, and their cells in a draft.

use super::periods::{CaseStratum, ComparedPeriods};
use super::terms::{PatternTerm, TermPart};
use crate::base::members::{MemberCounter, Members};
use crate::methods::shared::totals::PersonTotal;
use crate::phrase;
use crate::results::{Basis, CellId, CountId, Draft, Keep, Phrase};

#[derive(Clone)]
pub struct PeriodCounts {
    /// The cases with any time in the class.
    pub size: Members,
    pub events: Members,
    /// The events of those who also have time in another class. Only these bear on an estimate.
    pub informative_events: Members,
    pub days: PersonTotal,
}

/// `class_of` has a class for each pattern.
pub fn count_classes(
    periods: &ComparedPeriods,
    strata: &[&CaseStratum],
    class_of: &[usize],
    classes: usize,
) -> Vec<PeriodCounts> {
    let mut counters = vec![<[MemberCounter; 3]>::default(); classes];
    let mut days = vec![PersonTotal::default(); classes];
    let mut latest = vec![usize::MAX; classes];
    for (position, stratum) in strata.iter().enumerate().filter(|_| classes > 0) {
        let of_case = periods.of(stratum);
        let first = class_of[of_case[0].row as usize];
        let varies = of_case.iter().any(|period| class_of[period.row as usize] != first);
        for period in of_case {
            let class = class_of[period.row as usize];
            let [size, events, informative_events] = &mut counters[class];
            if std::mem::replace(&mut latest[class], position) != position {
                size.add(stratum.person);
            }
            days[class].add(stratum.person, f64::from(period.length));
            for _ in 0..period.events {
                events.add(stratum.person);
                varies.then(|| informative_events.add(stratum.person));
            }
        }
    }
    Vec::from_iter(counters.into_iter().zip(days).map(|(counters, days)| {
        let [size, events, informative_events] = counters.map(MemberCounter::finish);
        PeriodCounts { size, events, informative_events, days }
    }))
}

pub fn count_term(
    periods: &ComparedPeriods,
    strata: &[&CaseStratum],
    term: &PatternTerm,
) -> Vec<PeriodCounts> {
    count_classes(periods, strata, &term.class_of, term.classes.len())
}

/// Windows of which no two hold on one day. The events outside all of them follow by subtraction.
pub struct DisjointWindows {
    pub terms: Vec<usize>,
    /// Of the days in none of them, and then of the others.
    pub counts: Vec<PeriodCounts>,
}

impl DisjointWindows {
    pub fn new(periods: &ComparedPeriods, strata: &[&CaseStratum], all: &[PatternTerm]) -> Self {
        let mut class_of = vec![0; periods.patterns.len()];
        let mut terms = Vec::new();
        for (at, term) in all.iter().enumerate() {
            let overlaps = class_of.iter().zip(&term.class_of).any(|(one, other)| one * other > 0);
            if term.is_discrete && term.part != TermPart::Time && !overlaps {
                let pairs = class_of.iter_mut().zip(&term.class_of);
                pairs.for_each(|(any, class)| *any |= usize::from(*class > 0));
                terms.push(at);
            }
        }
        DisjointWindows { terms, counts: count_classes(periods, strata, &class_of, 2) }
    }
}

/// Some cases and all their events, in a draft.
#[derive(Clone, Copy)]
pub struct CaseTotals {
    /// All of the analysis, whether or not they are cases.
    pub entries: CountId,
    pub cases: CountId,
    pub events: CountId,
    /// Whether a case may have several.
    pub events_repeat: bool,
    /// Whether periods are days of observation, and not single days that were picked.
    pub has_days: bool,
}

#[derive(Clone, Copy)]
pub struct PeriodCells {
    pub events: CountId,
    informative_events: CountId,
    /// The cases with time in the class, and that time.
    pub time: Option<(CountId, CellId)>,
}

impl CaseTotals {
    /// Counts of events that add up to `total`.
    pub fn divide_events(
        self,
        total: CountId,
        parts: impl IntoIterator<Item: Into<Members>>,
        draft: &mut Draft,
    ) -> Vec<CountId> {
        let parts = draft.partition(total, parts);
        for part in parts.iter().filter(|_| self.events_repeat) {
            draft.of_records(*part);
        }
        parts
    }

    pub fn part_of_events(self, total: CountId, part: &Members, draft: &mut Draft) -> CountId {
        let rest = draft.members(total).without(part);
        self.divide_events(total, [part, &rest], draft)[0]
    }

    /// For the classes of one term.
    pub fn record(self, classes: &[PeriodCounts], draft: &mut Draft) -> Vec<PeriodCells> {
        if classes.is_empty() {
            return Vec::new();
        }
        let events =
            self.divide_events(self.events, classes.iter().map(|class| &class.events), draft);
        Vec::from_iter(classes.iter().zip(events).map(|(class, events)| {
            let time = self.has_days.then(|| {
                let size = draft.part_of(self.cases, &class.size);
                (size, class.days.write(draft, 1.0, size, events))
            });
            let informative_events = match class.informative_events.rows == class.events.rows {
                true => events,
                false => self.part_of_events(events, &class.informative_events, draft),
            };
            PeriodCells { events: draft.keep(events, Keep::Margin), informative_events, time }
        }))
    }

    /// For an estimate that compares these classes. Alone in its model, it can follow exactly from
    /// their counts.
    pub fn basis(self, compared: &[PeriodCells], is_exact: bool) -> Basis {
        let events = compared.iter().flat_map(|class| [class.events, class.informative_events]);
        let sizes = compared.iter().filter_map(|class| class.time).map(|(size, _)| size);
        let mut basis = Basis::resting_on(sizes.chain([self.cases]));
        if is_exact { &mut basis.reveals } else { &mut basis.rests_on }.extend(events);
        basis
    }
}

impl PeriodCells {
    /// `12 / 345`, or the events alone.
    pub fn phrase(self) -> Phrase {
        match self.time {
            Some((_, days)) => phrase![self.events, " / ", days],
            None => phrase![self.events],
        }
    }

    pub fn fields(self) -> Vec<(&'static str, CellId)> {
        let days = self.time.map(|(_, days)| ("days", days));
        [("events", self.events.into())].into_iter().chain(days).collect()
    }
}

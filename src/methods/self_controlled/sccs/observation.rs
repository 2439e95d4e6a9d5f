//! Cuts each case's observation into periods, by age and by month too.

use std::ops::Range;

use crate::base::day::{Day, Step};
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::methods::self_controlled::counts::count_classes;
use crate::methods::self_controlled::periods::*;
use crate::methods::self_controlled::settings::{AGE_GROUPS, has_season, times};
use crate::methods::self_controlled::terms::*;
use crate::methods::shared::input::Input;

const MONTH_NAMES: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// The rows of an entry, and the day of one of its events, counted from index.
pub type EntryEvent = (Range<usize>, i32);

/// When each period and each event was, counted from index.
#[derive(Default)]
pub struct PeriodDays {
    /// For each period.
    pub first_days: Vec<i32>,
    /// Each event's period and day, in order.
    events: Vec<(usize, i32)>,
}

pub struct ObservedCases {
    pub periods: ComparedPeriods,
    pub days: PeriodDays,
    /// The entries whose only events were on days with a missing value.
    pub incomplete: Members,
    /// Whether some case has days with a missing value.
    pub has_gaps: bool,
}

struct ObservationCutter<'i> {
    input: &'i Input<'i>,
    collector: PeriodCollector<'i>,
    has_season: bool,
    /// Of the entry at hand: the first day of each age group but the first.
    age_starts: Vec<i32>,
    days: PeriodDays,
}

impl PeriodDays {
    pub fn events_of(&self, stratum: &CaseStratum) -> impl Iterator<Item = i32> {
        let first = self.events.partition_point(|(period, _)| *period < stratum.periods.start);
        let events = self.events[first..].iter();
        events.take_while(|(period, _)| *period < stratum.periods.end).map(|(_, day)| *day)
    }
}

impl ObservedCases {
    /// `events` are in the order of the rows. Those on days that are not observed do not count.
    pub fn new(input: &Input, events: &[EntryEvent]) -> ObservedCases {
        let mut cutter = ObservationCutter {
            input,
            collector: PeriodCollector::new(input.frame, &model_variables(input.analysis)),
            has_season: has_season(input.analysis),
            age_starts: Vec::new(),
            days: PeriodDays::default(),
        };
        let times = &input.follow_up().entries;
        let mut incomplete = Vec::new();
        let mut has_gaps = false;
        for of_entry in events.chunk_by(|one, next| one.0 == next.0) {
            let rows = of_entry[0].0.clone();
            let at_risk = rows.clone().filter(|row| times[*row].is_at_risk());
            let mut with_events = at_risk.clone().filter(|row| {
                of_entry.iter().any(|(_, day)| times[*row].start < *day && *day <= times[*row].end)
            });
            if with_events.clone().next().is_none() {
                continue;
            }
            let has_age = cutter.find_age_starts(rows.start).is_some();
            if !has_age || !with_events.any(|row| cutter.collector.is_complete(row)) {
                incomplete.push(input.frame.person[rows.start]);
                continue;
            }
            for row in at_risk {
                match cutter.collector.is_complete(row) {
                    true => cutter.cut(row, times[row].start + 1..times[row].end + 1, of_entry),
                    false => has_gaps = true,
                }
            }
            cutter.collector.end_stratum(rows, false);
        }
        incomplete.sort_unstable();
        let incomplete = incomplete.into_iter().collect();
        ObservedCases {
            periods: cutter.collector.finish(),
            days: cutter.days,
            incomplete,
            has_gaps,
        }
    }

    /// Those that the study wrote, and then any for age and season.
    pub fn terms(&self, input: &Input) -> Result<Vec<PatternTerm>, Diagnostic> {
        let variables = PeriodCollector::new(input.frame, &model_variables(input.analysis));
        let times_at_risk = &input.follow_up().entries;
        let rows = rows_of_cases(input, &self.periods, |row| {
            times_at_risk[row].is_at_risk() && variables.is_complete(row)
        });
        let mut terms = written_terms(input, &self.periods, &rows)?;
        let ages = times(input.analysis, &AGE_GROUPS);
        if !ages.is_empty() {
            let names = ("age", "Age");
            terms.push(self.time_term(input, names, age_levels(ages), |it| it.age_group));
        }
        if has_season(input.analysis) {
            let months = MONTH_NAMES.map(str::to_owned).into();
            terms.push(self.time_term(input, ("season", "Month"), months, |it| it.month));
        }
        Ok(terms)
    }

    /// The reference is the first level with enough events to be shown. Against one that has none,
    /// no other level would have an estimate.
    fn time_term(
        &self,
        input: &Input,
        names: (&str, &str),
        levels: Vec<String>,
        level_of: fn(&PeriodPattern) -> u8,
    ) -> PatternTerm {
        let level_of = self.periods.patterns.iter().map(|pattern| usize::from(level_of(pattern)));
        let level_of = Vec::from_iter(level_of);
        let counts = count_classes(&self.periods, &self.periods.cases(), &level_of, levels.len());
        let least = input.policy.at_least(1);
        let reference = counts.iter().position(|level| level.events.people >= least);
        PatternTerm::of_time(names, levels, reference.unwrap_or(0), &level_of)
    }
}

fn age_levels(starts: &[(String, Step)]) -> Vec<String> {
    let between = starts.windows(2).map(|pair| format!("{} to under {}", pair[0].0, pair[1].0));
    let first = starts.first().map(|(age, _)| format!("under {age}"));
    let last = starts.last().map(|(age, _)| format!("{age} or over"));
    first.into_iter().chain(between).chain(last).collect()
}

impl ObservationCutter<'_> {
    fn index(&self, row: usize) -> Day {
        self.input.frame.index[row].expect("an outcome needs an index")
    }

    /// `None` if age is wanted, and is not known.
    fn find_age_starts(&mut self, row: usize) -> Option<()> {
        let Some(days_of_age) = self.input.numbers(AGE_GROUPS.name) else { return Some(()) };
        let index = self.index(row);
        let birth = index.plus_days(-(days_of_age.get(row)? as i32));
        let ages = times(self.input.analysis, &AGE_GROUPS).iter();
        self.age_starts.clear();
        self.age_starts.extend(ages.map(|(_, age)| birth.plus(*age).days_since(index)));
        Some(())
    }

    fn cut(&mut self, row: usize, days: Range<i32>, events: &[EntryEvent]) {
        let mut pattern =
            PeriodPattern { values: self.collector.values_of(row), ..PeriodPattern::default() };
        let mut start = days.start;
        while start < days.end {
            let age_group = self.age_starts.partition_point(|first| *first <= start);
            pattern.age_group = age_group as u8;
            let mut end =
                self.age_starts.get(age_group).map_or(days.end, |next| days.end.min(*next));
            if self.has_season {
                let day = self.index(row).plus_days(start);
                let (_, month, day_of_month) = day.parts();
                let next_month = day.plus_days(1 - day_of_month as i32).plus_months(1);
                end = end.min(start + next_month.days_since(day));
                pattern.month = month as u8 - 1;
            }
            let [earlier, by_end] =
                [start, end].map(|limit| events.partition_point(|(_, day)| *day < limit));
            let period = self.days.first_days.len();
            self.days.events.extend(events[earlier..by_end].iter().map(|(_, day)| (period, *day)));
            self.days.first_days.push(start);
            self.collector.add_period(pattern, (end - start) as u32, (by_end - earlier) as u32);
            start = end;
        }
    }
}

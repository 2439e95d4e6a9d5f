//! The groups of `by:`, crossed with calendar periods.

use std::collections::BTreeMap;

use super::periods::{DaysOfRows, Periods};
use super::settings::PERIOD;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::join;
use crate::methods::shared::groups::{ByGroup, GroupLevel, Grouping, is_grouped};
use crate::methods::shared::input::Input;
use crate::methods::shared::levels::{MERGE_LEVELS, RARE_LEVELS};
use crate::methods::shared::rows::AnalysisRows;
use crate::methods::shared::settings::BY;
use crate::plan::{CalendarGroups, CalendarPart};

const MOST_GROUPS: usize = 2000;
const NO_GROUP: u32 = u32::MAX;

pub struct RateGroups<'a> {
    /// Without `by:` and `period:`, only the group of all.
    pub groups: Vec<ByGroup>,
    pub is_grouped: bool,
    /// What the frame's columns form. Each of its groups has a line over the periods.
    pub series: Grouping,
    pub calendar: Option<&'a CalendarGroups>,
    pub(super) periods: Periods,
    /// For each series, the group of each period.
    group_of: Vec<u32>,
    /// For each group, its series, and its period unless it has several.
    pub(super) places: Vec<(usize, Option<usize>)>,
}

impl<'a> RateGroups<'a> {
    pub fn new(input: &Input<'a>, rows: &AnalysisRows) -> Result<Self, Diagnostic> {
        let series = match is_grouped(input) {
            true => Grouping::of_used(input, rows, MOST_GROUPS)?,
            false => Grouping::single(input.frame),
        };
        let count = series.groups.len();
        let mut plain = RateGroups {
            groups: series.groups.clone(),
            is_grouped: is_grouped(input),
            series,
            calendar: input.analysis.calendar_groups(),
            periods: Periods::endless(),
            group_of: (0..count as u32).collect(),
            places: (0..count).map(|series| (series, None)).collect(),
        };
        if let Some(calendar) = plain.calendar {
            plain.cross_with_periods(input, rows, calendar)?;
        }
        Ok(plain)
    }

    /// Makes a group of each combination that occurs.
    fn cross_with_periods(
        &mut self,
        input: &Input,
        rows: &AnalysisRows,
        calendar: &CalendarGroups,
    ) -> Result<(), Diagnostic> {
        let days = DaysOfRows::new(input, calendar.cuts_follow_up);
        self.periods = Periods::covering(input, rows, days, calendar.period)?;
        let count = self.periods.count();
        let occurs = self.occurring(rows, days);
        let of_periods = self.levels_of_periods(input, rows, days, calendar);
        let mut cells_of = BTreeMap::<_, Vec<usize>>::new();
        for cell in (0..occurs.len()).filter(|cell| occurs[*cell]) {
            let mut levels = self.series.levels[cell / count].clone();
            for (part, level) in calendar.parts.iter().zip(&of_periods[cell % count]) {
                levels.insert(part.position, level.clone());
            }
            cells_of.entry(levels).or_default().push(cell);
            if cells_of.len() > MOST_GROUPS {
                let (setting, help) = match calendar.is_of_period_setting() {
                    true => (PERIOD.name, "choose longer periods, or fewer groups"),
                    false => (BY.name, MERGE_LEVELS),
                };
                return Err(input.past_limit(setting, "groups", MOST_GROUPS, help));
            }
        }
        self.is_grouped = true;
        self.groups = cells_of.keys().map(|levels| ByGroup::of_levels(levels)).collect();
        self.group_of = vec![NO_GROUP; occurs.len()];
        self.places.clear();
        for (group, cells) in cells_of.values().enumerate() {
            cells.iter().for_each(|cell| self.group_of[*cell] = group as u32);
            let period = cells[0] % count;
            let is_one = calendar.has_years() && of_periods[period][0].key != RARE_LEVELS;
            self.places.push((cells[0] / count, is_one.then_some(period)));
        }
        Ok(())
    }

    /// For each series, whether it has a row in each period.
    fn occurring(&self, rows: &AnalysisRows, days: DaysOfRows) -> Vec<bool> {
        let count = self.periods.count();
        // Of the rows that start in each.
        let mut last_days = vec![i32::MIN; self.series.groups.len() * count];
        for row in rows.used.iter().copied() {
            let [first, last] = days.of(row);
            let cell = self.series.of_row[row] * count + self.periods.holding(first);
            // It is seldom later, and so a row need not wait for the one before it.
            if last > last_days[cell] {
                last_days[cell] = last;
            }
        }
        let mut occurs = vec![false; last_days.len()];
        for (cell, last) in last_days.into_iter().enumerate().filter(|(_, last)| *last > i32::MIN) {
            occurs[cell..=cell - cell % count + self.periods.holding(last)].fill(true);
        }
        occurs
    }

    /// A level for each part of the calendar. Those that too few people reach are pooled.
    fn levels_of_periods(
        &self,
        input: &Input,
        rows: &AnalysisRows,
        days: DaysOfRows,
        calendar: &CalendarGroups,
    ) -> Vec<Vec<GroupLevel>> {
        let count = self.periods.count();
        let cycle = if calendar.has_years() { count } else { calendar.period.per_year() as usize };
        // Only as many of each period's people as it takes to name it.
        let mut people = vec![Vec::new(); cycle.min(count)];
        let may_name = |people: &Vec<u32>| input.policy.may_name(people.len() as u64);
        let mut unnamed = Vec::from_iter((0..count).filter(|_| !may_name(&Vec::new())));
        for row in &rows.used {
            if unnamed.is_empty() {
                break;
            }
            let person = input.frame.person[*row];
            let reached = self.periods.reached_by(days.of(*row));
            unnamed.retain(|period| {
                let known = &mut people[period % cycle];
                if reached.contains(period) && !known.contains(&person) {
                    known.push(person);
                }
                !may_name(known)
            });
        }
        Vec::from_iter((0..count).map(|period| {
            let parts = calendar.parts.iter();
            match may_name(&people[period % cycle]) {
                true => parts.map(|part| self.level(part, period)).collect(),
                false => parts.map(|_| GroupLevel::new(i64::MAX, RARE_LEVELS.to_owned())).collect(),
            }
        }))
    }

    fn level(&self, part: &CalendarPart, period: usize) -> GroupLevel {
        let period_unit = self.periods.unit;
        let number = self.periods.number(period);
        let Some(unit) = part.unit else {
            return GroupLevel::new(number.into(), period_unit.label(number));
        };
        let value = match unit.per_year() {
            1 => self.periods.year(period),
            _ => (number * period_unit.months()).rem_euclid(12) / unit.months() + 1,
        };
        let name = value.to_string();
        let is_reference = part.reference.as_ref() == Some(&name);
        GroupLevel::new(if is_reference { i64::MIN } else { value.into() }, name)
    }

    /// The group of a row in each period.
    #[inline]
    pub(super) fn of_row(&self, row: usize) -> &[u32] {
        self.of_periods(self.series.of_row[row])
    }

    /// The group of a series in each period.
    #[inline]
    fn of_periods(&self, series: usize) -> &[u32] {
        let count = self.periods.count();
        &self.group_of[series * count..][..count]
    }

    /// The periods that the rows of a series reach, each with its group.
    pub(super) fn of_series(&self, series: usize) -> impl Iterator<Item = (usize, usize)> {
        let groups = self.of_periods(series).iter().enumerate();
        groups.filter(|(_, group)| **group != NO_GROUP).map(|(at, group)| (at, *group as usize))
    }

    /// Otherwise all of a row's time counts in the period of its index.
    #[inline]
    pub(super) fn cuts_follow_up(&self) -> bool {
        self.calendar.is_some_and(|calendar| calendar.cuts_follow_up)
    }

    /// Whether no group pools periods, as one of all Januaries does.
    pub(super) fn are_of_one_period(&self) -> bool {
        self.group_of.iter().filter(|group| **group != NO_GROUP).count() == self.groups.len()
    }

    /// Where each row is in one group. It has no groups without `by:` and `period:`.
    pub fn of_entries(&self, input: &Input, rows: &AnalysisRows) -> Grouping {
        if !self.is_grouped {
            return Grouping::default();
        }
        let days = DaysOfRows::new(input, false);
        let mut of_row = vec![self.groups.len(); input.frame.rows()];
        for row in rows.used.iter().copied() {
            of_row[row] = self.of_row(row)[self.periods.holding(days.index(row))] as usize;
        }
        Grouping { groups: self.groups.clone(), of_row, levels: Vec::new() }
    }

    /// For each group, the one that it is compared with. Under `period:` with `by:`, that is of the same period.
    pub(super) fn references(&self) -> Vec<Option<usize>> {
        let is_within_period = self.calendar.is_some_and(CalendarGroups::is_of_period_setting)
            && self.series.groups.len() > 1;
        Vec::from_iter(self.places.iter().map(|(_, period)| match is_within_period {
            true => self.places.iter().position(|place| *place == (0, *period)),
            false => (self.groups.len() > 1).then_some(0),
        }))
    }

    /// `“Female” in the same year`.
    pub(super) fn reference_words(&self) -> String {
        match self.calendar.filter(|calendar| calendar.is_of_period_setting()) {
            Some(calendar) if self.series.groups.len() > 1 => {
                format!("“{}” in the same {}", self.series.groups[0].title, calendar.period.name())
            }
            _ => format!("“{}”", self.groups[0].title),
        }
    }

    /// Each group that is of one period, with its series and that period's number in the calendar.
    pub fn dated(&self) -> impl Iterator<Item = (usize, usize, i32)> {
        let places = self.places.iter().enumerate();
        places.filter_map(|(group, (series, period))| {
            Some((group, *series, self.periods.number((*period)?)))
        })
    }

    pub fn has_trend(&self) -> bool {
        self.calendar.is_some_and(CalendarGroups::has_years)
    }

    /// `, by calendar year and “Sex”`, or nothing.
    pub fn by_words(&self, input: &Input) -> String {
        let mut labels = input.labels(BY.name);
        for part in self.calendar.iter().flat_map(|calendar| &calendar.parts) {
            labels.insert(part.position, part.label.clone());
        }
        if labels.is_empty() { String::new() } else { format!(", by {}", join(labels, "and")) }
    }
}

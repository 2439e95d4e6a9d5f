//! The axis of time: where it starts and ends, its ticks, and the times of the tables.

use std::collections::BTreeSet;

use crate::base::day::{DAYS_A_YEAR, Day, Step};
use crate::base::decimal::show;
use crate::methods::shared::input::Input;
use crate::methods::shared::time_scale::TimeScale;
use crate::plan::OptionValue;

pub struct TimeAxis {
    pub first_day: i32,
    pub last_day: i32,
    /// Where restricted means start. The calendar has no such day of its own.
    pub start_of_means: Option<i32>,
    pub title: String,
    /// Up to eight round times.
    pub ticks: Vec<AxisTick>,
    /// The key and the day of each time in the tables.
    pub times: Vec<(String, i32)>,
    is_calendar: bool,
}

pub struct AxisTick {
    pub day: i32,
    pub label: String,
    /// As a time in the tables.
    key: String,
}

/// The key and the time of a setting that takes one.
pub fn given_time(input: &Input, setting: &str) -> Option<(String, i32)> {
    let Some(OptionValue::Times(mut times)) = input.analysis.option(setting) else { return None };
    times.pop().map(|(key, time)| (key, time.nominal_days()))
}

/// Where the curves start: at `from:`, at index, or once enough people have come under risk.
/// `entries` are the day and the person of each.
pub fn first_common_day(input: &Input, entries: impl Iterator<Item = (i32, u32)>) -> i32 {
    match given_time(input, "from") {
        Some((_, day)) => day,
        None if TimeScale::of(input) == TimeScale::FollowUp => 0,
        None => {
            let mut entries = Vec::from_iter(entries);
            entries.sort_unstable();
            let mut people = BTreeSet::new();
            let enough = entries.into_iter().find(|(_, person)| {
                people.insert(*person);
                input.policy.may_name(people.len() as u64)
            });
            enough.map_or(0, |(day, _)| day)
        }
    }
}

impl TimeAxis {
    /// `start` and `horizon` are the first and the last day on which enough people are at risk.
    pub fn new(input: &Input, start: i32, horizon: i32) -> TimeAxis {
        let scale = TimeScale::of(input);
        let is_calendar = scale == TimeScale::Calendar;
        let from = given_time(input, "from").map(|(_, day)| day);
        let until = given_time(input, "until").map_or(horizon, |(_, day)| day);
        let last_day = horizon.min(until).max(start + 1);
        let step = tick_step(start, last_day, is_calendar);
        let mut ticks = ticks(start, last_day, step, is_calendar);
        // Unless the study says where, the axis starts at a tick, which dates no one's entry.
        let first_day = from.unwrap_or(ticks[0].day);
        ticks.retain(|tick| tick.day >= first_day);
        if ticks.first().is_none_or(|tick| 2 * (tick.day - first_day) >= step.nominal_days()) {
            ticks.insert(0, first_tick(first_day, step, is_calendar));
        }
        let times = match input.analysis.option("at") {
            Some(OptionValue::Times(times)) => {
                times.into_iter().map(|(key, time)| (key, day_of(time, horizon))).collect()
            }
            _ => {
                let later = ticks.iter().filter(|tick| tick.day > first_day);
                later.map(|tick| (tick.key.clone(), tick.day)).collect()
            }
        };
        let start_of_means = from.or((!is_calendar).then_some(0));
        let title = title(scale, step);
        TimeAxis { first_day, last_day, start_of_means, title, ticks, times, is_calendar }
    }

    /// What a row of the curve is keyed by.
    pub fn key_of(&self, day: i32) -> String {
        if self.is_calendar { date(day).to_string() } else { format!("{day} days") }
    }
}

fn date(day: i32) -> Day {
    Day::since_1970(day.into())
}

fn title(scale: TimeScale, step: Step) -> String {
    let unit = if matches!(step, Step::Months(_)) { "Years" } else { "Days" };
    match scale {
        TimeScale::FollowUp => format!("{unit} since index"),
        TimeScale::Age => format!("Age, {}", unit.to_lowercase()),
        TimeScale::Calendar => "Date".to_owned(),
        TimeScale::Since(origin) => format!("{unit} since “{origin}”"),
    }
}

/// Follow-up of six calendar months can end a day short of half a year.
fn day_of(time: Step, horizon: i32) -> i32 {
    let is_reached = time.day_range().0 <= horizon.into();
    if is_reached { time.nominal_days().min(horizon) } else { time.nominal_days() }
}

/// The shortest round step of which six about span the axis; in years from three years on.
fn tick_step(first_day: i32, last_day: i32, is_calendar: bool) -> Step {
    let days = [1, 2, 5, 10, 20, 30, 60, 90, 120, 180].map(Step::Days);
    let mut steps = match is_calendar {
        true => [&days[..4], &[1, 3, 6].map(Step::Months)].concat(),
        false => Vec::from_iter(days.into_iter().filter(|_| first_day.abs().max(last_day) < 1095)),
    };
    steps.extend([1, 2, 5, 10, 20, 50, 200, 2000].map(|years| Step::Months(12 * years)));
    let span = last_day - first_day;
    steps.retain(|step| span <= 6 * step.nominal_days() + step.nominal_days() / 12);
    steps.first().copied().unwrap_or(Step::Days(span))
}

/// The multiples of a step, from the last that is not after `first_day`.
fn ticks(first_day: i32, last_day: i32, step: Step, is_calendar: bool) -> Vec<AxisTick> {
    let tick = if is_calendar { calendar_tick } else { duration_tick };
    let mut first = (first_day - tick(step, 0).day) / step.nominal_days();
    while tick(step, first).day <= first_day {
        first += 1;
    }
    while tick(step, first).day > first_day {
        first -= 1;
    }
    (first..).map(|at| tick(step, at)).take_while(|tick| tick.day <= last_day).collect()
}

/// Where `from:` lies well before the first round time. It is no time of the tables.
fn first_tick(day: i32, step: Step, is_calendar: bool) -> AxisTick {
    let label = match step {
        _ if is_calendar => date(day).to_string(),
        Step::Months(_) => show((10.0 * f64::from(day) / DAYS_A_YEAR).round() / 10.0),
        Step::Days(_) => day.to_string(),
    };
    AxisTick { day, label, key: String::new() }
}

fn duration_tick(step: Step, multiple: i32) -> AxisTick {
    let time = step.with_amount(multiple * step.amount());
    let amount = if matches!(time, Step::Months(_)) { time.amount() / 12 } else { time.amount() };
    let sign = if multiple < 0 { "-" } else { "" };
    AxisTick { day: time.nominal_days(), label: amount.to_string(), key: format!("{sign}{time}") }
}

fn calendar_tick(step: Step, multiple: i32) -> AxisTick {
    // Multiples count from 2000, so that those of years fall on round ones.
    let origin = date(0).plus_months(12 * 30);
    let day = origin.plus(step.with_amount(multiple * step.amount()));
    let key = day.to_string();
    let label = match step {
        Step::Months(12..) => day.year().to_string(),
        Step::Months(_) => key.trim_end_matches(char::is_numeric).trim_end_matches('-').to_owned(),
        Step::Days(_) => key.clone(),
    };
    AxisTick { day: day.number(), label, key }
}

//! Events against those that the model expects: before exposure, before the end of observation, and
//! by time since exposure.

use std::ops::Range;

use super::observation::{ObservedCases, PeriodDays};
use crate::base::diagnostic::Diagnostic;
use crate::base::members::{MemberCounter, Members};
use crate::methods::self_controlled::estimation::SelfControlledModel;
use crate::methods::self_controlled::periods::{CaseStratum, ComparedPeriods};
use crate::methods::shared::input::Input;
use crate::methods::shared::terms::{TermColumn, design_matrix};
use crate::plan::{EXPOSURE_STARTS, OUTCOME_SETTING};

pub const LAST_DAYS: i32 = 30;
pub const DAYS_BEFORE_EXPOSURE: i32 = 14;
/// The weeks of the figure, counted from exposure.
pub const WEEKS: Range<i32> = -6..12;
/// With fewer, chance could put all events at the end.
const LEAST_FATAL_CASES: u64 = 10;

pub struct ObservedAndExpected {
    pub events: Members,
    pub expected: f64,
}

pub struct AssumptionChecks {
    pub before_end: ObservedAndExpected,
    /// `None` where no exposure is placed on events.
    pub before_exposure: Option<ObservedAndExpected>,
    /// For each kind of event that an exposure is placed on: its words, and each of the [`WEEKS`].
    /// What is expected here is without the exposures' effects.
    pub by_week: Vec<(String, Vec<ObservedAndExpected>)>,
}

#[derive(Clone, Default)]
struct WindowCounter {
    events: MemberCounter,
    expected: f64,
}

/// One case's events, and those expected of it up to any day.
#[derive(Default)]
struct CaseTimeline {
    person: u32,
    events: Vec<i32>,
    /// Each period's days, its events a day, and the events of all earlier periods.
    periods: Vec<(Range<i32>, f64, f64)>,
}

/// Refuses an outcome after which no case is observed for long, where chance cannot explain that.
pub fn refuse_fatal_outcome(input: &Input, observed: &ObservedCases) -> Result<(), Diagnostic> {
    let ObservedCases { periods, days, .. } = observed;
    let cases = periods.strata.len();
    let is_fatal = [1, 7, LAST_DAYS].into_iter().any(|last_days| {
        let chances = periods.strata.iter().map(|stratum| {
            let observed = days_observed(periods, days, stratum);
            let is_at_end = days.events_of(stratum).all(|day| day >= observed.end - last_days);
            is_at_end.then(|| (f64::from(last_days) / observed.len() as f64).min(1.0))
        });
        chances.sum::<Option<f64>>().is_some_and(|expected| expected < cases as f64 / 2.0)
    });
    if !is_fatal || input.is_dummy || (cases as u64) < input.policy.at_least(LEAST_FATAL_CASES) {
        return Ok(());
    }
    Err(Diagnostic::error("a case series cannot study an outcome that always ends observation")
        .at(input.analysis.span_of(OUTCOME_SETTING))
        .note(format!("Every case dies or leaves within {LAST_DAYS} days of its event. The days observed then depend on the event, and any exposure seems to cause it."))
        .help("use `case_crossover`, which reads only the days before the event, or compare people with `cox`"))
}

fn days_observed(
    periods: &ComparedPeriods,
    days: &PeriodDays,
    stratum: &CaseStratum,
) -> Range<i32> {
    let last = stratum.periods.end - 1;
    days.first_days[stratum.periods.start]
        ..days.first_days[last] + periods.periods[last].length as i32
}

impl AssumptionChecks {
    pub fn new(input: &Input, model: &SelfControlledModel, days: &PeriodDays) -> Option<Self> {
        let [rates, unexposed_rates] = relative_rates(model).filter(|_| !input.is_variant)?;
        let items = input.frame.items(EXPOSURE_STARTS);
        let kinds = items.map_or(&[][..], |items| &items.items);
        let mut before_end = WindowCounter::default();
        let mut before_exposure = WindowCounter::default();
        let mut by_week = vec![vec![WindowCounter::default(); WEEKS.len()]; kinds.len()];
        let mut timeline = CaseTimeline::default();
        let mut starts = Vec::new();
        for stratum in &model.periods.strata {
            let of_case = model.periods.of(stratum);
            let total: f64 =
                of_case.iter().map(|it| f64::from(it.length) * rates[it.row as usize]).sum();
            timeline.follow(&model.periods, days, stratum, (&rates, total));
            let end = days_observed(&model.periods, days, stratum).end;
            timeline.add(end - LAST_DAYS..end, &mut before_end);

            let row = stratum.rows.start;
            let found = items.map_or(&[][..], |items| items.of(input.frame.entry[row] as usize));
            let found = found.iter().filter_map(|(day, kind)| {
                Some((day.as_ref()?.days_since(input.frame.index[row]?), *kind as usize))
            });
            let mut latest = i32::MIN;
            for (day, _) in found.clone() {
                timeline.add(latest.max(day - DAYS_BEFORE_EXPOSURE)..day, &mut before_exposure);
                latest = day + 1;
            }

            timeline.follow(&model.periods, days, stratum, (&unexposed_rates, total));
            for (kind, weeks) in by_week.iter_mut().enumerate() {
                starts.clear();
                starts.extend(found.clone().filter(|(_, of)| *of == kind).map(|(day, _)| day));
                timeline.add_weeks(&starts, weeks);
            }
        }
        let by_week = kinds.iter().zip(by_week).map(|(kind, weeks)| {
            (kind.name(), weeks.into_iter().map(WindowCounter::finish).collect())
        });
        Some(AssumptionChecks {
            before_end: before_end.finish(),
            before_exposure: items.map(|_| before_exposure.finish()),
            by_week: by_week.collect(),
        })
    }
}

/// Each pattern's fitted rate, and its rate with all exposures at their reference.
fn relative_rates(model: &SelfControlledModel) -> Option<[Vec<f64>; 2]> {
    let fit = model.fitted.fit.as_ref().ok()?;
    let rows = model.periods.patterns.len();
    Some([false, true].map(|is_unexposed| {
        let terms = Vec::from_iter(model.terms.iter().map(|term| {
            match is_unexposed && term.is_exposure() {
                true => vec![TermColumn::Sparse(Vec::new(), Vec::new()); term.columns.len()],
                false => term.columns.clone(),
            }
        }));
        let design = design_matrix(rows, terms.iter().map(Vec::as_slice));
        fit.predict(&design, None).into_iter().map(libm::exp).collect()
    }))
}

impl WindowCounter {
    fn finish(self) -> ObservedAndExpected {
        ObservedAndExpected { events: self.events.finish(), expected: self.expected }
    }
}

impl CaseTimeline {
    /// `total` is the sum of the fitted rates over the case's days.
    fn follow(
        &mut self,
        periods: &ComparedPeriods,
        days: &PeriodDays,
        stratum: &CaseStratum,
        (rates, total): (&[f64], f64),
    ) {
        self.person = stratum.person;
        self.events.clear();
        self.events.extend(days.events_of(stratum));
        self.periods.clear();
        let mut earlier = 0.0;
        for (period, first) in
            periods.of(stratum).iter().zip(&days.first_days[stratum.periods.clone()])
        {
            let daily = self.events.len() as f64 * rates[period.row as usize] / total;
            self.periods.push((*first..first + period.length as i32, daily, earlier));
            earlier += daily * f64::from(period.length);
        }
    }

    fn expected_before(&self, day: i32) -> f64 {
        let started = self.periods.partition_point(|(days, ..)| days.start < day);
        self.periods[..started].last().map_or(0.0, |(days, daily, earlier)| {
            earlier + daily * f64::from(day.min(days.end) - days.start)
        })
    }

    fn add(&self, days: Range<i32>, counter: &mut WindowCounter) {
        if days.is_empty() {
            return;
        }
        counter.expected += self.expected_before(days.end) - self.expected_before(days.start);
        for _ in self.events.iter().filter(|day| days.contains(day)) {
            counter.events.add(self.person);
        }
    }

    /// A day counts from the latest start if that is within the figure, and otherwise from the next.
    fn add_weeks(&self, starts: &[i32], counters: &mut [WindowCounter]) {
        for (at, start) in starts.iter().enumerate() {
            let first = at.checked_sub(1).map_or(i32::MIN, |at| starts[at] + 7 * WEEKS.end);
            let next = starts.get(at + 1).copied().unwrap_or(i32::MAX);
            for (week, counter) in WEEKS.zip(counters.iter_mut()) {
                let from = start + 7 * week;
                let days =
                    if week < 0 { from.max(first)..from + 7 } else { from..next.min(from + 7) };
                self.add(days, counter);
            }
        }
    }
}

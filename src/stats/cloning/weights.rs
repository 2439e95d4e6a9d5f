//! The models of starting and of stopping, and the weights that they give.
//!
//! With p the chance of starting on a day, an untreated clone's weight u grows by 1 / (1 − p) a day.
//! With k days of grace left, a treated clone's is multiplied by (1 / k) / p on starting, and
//! otherwise by (1 − 1 / k) / (1 − p). With K days in all, those products are u (K − day) / K while
//! it waits, and u / (K p) once it has started.

use super::entries::TrialEntry;
use crate::stats::SpellEnding;
use crate::stats::model::daily_hazard::{CovariateRows, DailyHazard, HazardFit};

/// Starts on the index day have a model of their own if there are so many for each coefficient,
/// both on that day and in the rest of the grace period.
const STARTS_FOR_EACH_COEFFICIENT: usize = 10;

pub struct TrialModels<'a> {
    pub(super) entries: &'a [TrialEntry],
    /// The last day of the grace period.
    pub(super) grace: i32,
    /// For consecutive periods, of which only the last is after the grace period.
    pub(super) starting: Vec<DailyHazard<'a>>,
    /// By the days since starting.
    stopping: DailyHazard<'a>,
    pub(super) people: usize,
}

pub struct TrialFit {
    pub(super) starting: Vec<HazardFit>,
    stopping: HazardFit,
}

/// Days at risk on which a weight grows by one factor a day.
#[derive(Clone, Copy)]
pub(super) struct WeightRun {
    /// Whether it is the treated clone's after its start. Otherwise it is the untreated clone's.
    pub has_started: bool,
    pub first: i32,
    pub last: i32,
    /// On the first day.
    pub weight: f64,
    pub growth: f64,
    pub ending: SpellEnding,
}

impl WeightRun {
    fn of_days(has_started: bool, first: i32, last: i32, weight: f64, growth: f64) -> WeightRun {
        WeightRun { has_started, first, last, weight, growth, ending: SpellEnding::Censored }
    }

    /// By squaring, which is quicker than `pow`.
    #[inline]
    pub fn weight_on(&self, day: i32) -> f64 {
        let mut weight = self.weight;
        let mut factor = self.growth;
        let mut days = day - self.first;
        while days > 0 {
            weight *= if days % 2 == 1 { factor } else { 1.0 };
            factor *= factor;
            days /= 2;
        }
        weight
    }
}

impl<'a> TrialModels<'a> {
    pub fn new(entries: &'a [TrialEntry], covariates: &'a CovariateRows, grace: i32) -> Self {
        let to_start = Vec::from_iter(entries.iter().flat_map(TrialEntry::times_to_start));
        let started = entries.iter().filter_map(|entry| Some((entry, entry.start_within(grace)?)));
        let on_index = started.clone().filter(|(_, start)| *start == 0).count();
        let later = started.clone().count() - on_index;
        let to_stop = Vec::from_iter(started.flat_map(|(entry, start)| entry.times_to_stop(start)));
        let mut periods = vec![0..=grace, grace + 1..=i32::MAX];
        if on_index.min(later) >= STARTS_FOR_EACH_COEFFICIENT * (covariates.width() + 1) {
            periods.splice(..1, [0..=0, 1..=grace]);
        }
        let starting =
            periods.into_iter().map(|days| DailyHazard::new(covariates, &to_start, days));
        TrialModels {
            entries,
            grace,
            starting: starting.collect(),
            stopping: DailyHazard::new(covariates, &to_stop, 1..=i32::MAX),
            people: entries.iter().map(|entry| entry.person as usize + 1).max().unwrap_or(0),
        }
    }

    pub fn fit(&self) -> TrialFit {
        let once = vec![1; self.people];
        let starting = self.starting.iter().map(|model| model.fit(&once));
        TrialFit { starting: starting.collect(), stopping: self.stopping.fit(&once) }
    }

    /// `draws` says how often each person is in the resample.
    pub(super) fn refit(&self, draws: &[u32], of_all: &TrialFit) -> TrialFit {
        let starting = self.starting.iter().zip(&of_all.starting);
        TrialFit {
            starting: starting.map(|(model, fit)| model.refit(draws, fit)).collect(),
            stopping: self.stopping.refit(draws, &of_all.stopping),
        }
    }

    /// A treated clone's weight over the untreated one's, while it waits to start.
    pub(super) fn share_waiting(&self, day: i32) -> f64 {
        f64::from((self.grace + 1 - day).max(0)) / f64::from(self.grace + 1)
    }

    /// Hands `visit` all of an entry's days at risk in order, with weights that are `count` at first.
    #[inline]
    pub(super) fn each_run(
        &self,
        fit: &TrialFit,
        entry: &TrialEntry,
        count: f64,
        mut visit: impl FnMut(WeightRun),
    ) {
        let mut weight = count;
        let mut last_odds = 0.0;
        for time in entry.times_to_start() {
            for (model, fit) in self.starting.iter().zip(&fit.starting) {
                model.each_part(fit, time, |part, odds| {
                    let run = WeightRun::of_days(false, part.first, part.last, weight, 1.0 + odds);
                    visit(run);
                    weight = run.weight_on(part.last + 1);
                    last_odds = odds;
                });
            }
        }
        if let Some(start) = entry.start {
            if start > self.grace {
                return;
            }
            // The weight already has 1 / (1 − p) for the day of the start, and p / (1 − p) is the odds.
            weight /= last_odds * f64::from(self.grace + 1);
            for time in entry.times_to_stop(start) {
                self.stopping.each_part(&fit.stopping, time, |part, odds| {
                    let [first, last] = [part.first, part.last].map(|day| start + day);
                    let run = WeightRun::of_days(true, first, last, weight, 1.0 + odds);
                    visit(run);
                    weight = run.weight_on(last + 1);
                });
            }
        }
        if entry.stop.is_none() {
            let day = entry.last_day();
            let run = WeightRun::of_days(entry.start.is_some(), day, day, weight, 1.0);
            visit(WeightRun { ending: entry.ending, ..run });
        }
    }
}

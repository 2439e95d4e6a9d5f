//! How the weights are spread, and whether those who follow a strategy can stand for everyone.

use super::entries::{TrialArm, TrialEntry};
use super::weights::{TrialFit, TrialModels};

/// A fitted chance that is nearer to 0 or 1 is one that the data separate.
const SEPARATED: f64 = 1e-7;

/// One arm's weights on one day.
pub struct ArmWeights {
    /// For each entry. It is 0 where the clone is not at risk.
    pub at_risk: Vec<f64>,
    /// Over all entries, with 0 for a clone that has deviated and its last weight for one whose
    /// follow-up has ended. Its expectation is 1, if anyone could follow the strategy.
    pub mean: f64,
}

impl TrialModels<'_> {
    pub fn weights_on(&self, fit: &TrialFit, arm: TrialArm, day: i32) -> ArmWeights {
        let mut total = 0.0;
        let at_risk = Vec::from_iter(self.entries.iter().map(|entry| {
            let weight = self.weight_on(fit, entry, arm, day.min(entry.last_day()));
            total += weight;
            if day <= entry.last_day() { weight } else { 0.0 }
        }));
        ArmWeights { mean: total / at_risk.len() as f64, at_risk }
    }

    /// Of any clone on any day.
    pub fn greatest_weight(&self, fit: &TrialFit, arm: TrialArm) -> f64 {
        let mut greatest = 1.0_f64;
        for entry in self.entries {
            self.each_run(fit, entry, 1.0, |run| match (arm, run.has_started) {
                (TrialArm::Untreated, true) => {}
                (TrialArm::Treated, false) => {
                    // ln w is concave in the day, with its peak 1 / ln(growth) before the share is 0.
                    let peak = f64::from(self.grace + 1) - 1.0 / libm::log(run.growth);
                    for day in [peak.floor(), peak.ceil()] {
                        let day = (day as i32).clamp(run.first, run.last);
                        greatest = greatest.max(run.weight_on(day) * self.share_waiting(day));
                    }
                }
                _ => greatest = greatest.max(run.weight_on(run.last)),
            });
        }
        greatest
    }

    /// The share of the grace period's days on which the model lets anyone start.
    pub fn share_of_days_with_starts(&self, fit: &TrialFit) -> f64 {
        let in_grace = self.starting.iter().zip(&fit.starting).rev().skip(1);
        let days: f64 = in_grace.map(|(model, fit)| model.days_with_events(fit)).sum();
        days / f64::from(self.grace + 1)
    }

    /// The share that has covariates with which no one follows the strategy: of the entries, for
    /// those who start for certain, and of the days of grace, for those who cannot.
    pub fn share_separated(&self, fit: &TrialFit, arm: TrialArm) -> f64 {
        let mut certain_starts = 0.0;
        let mut days = 0.0;
        let mut days_without_chance = 0.0;
        for time in self.entries.iter().flat_map(TrialEntry::times_to_start) {
            for (model, fit) in self.starting.iter().zip(&fit.starting) {
                model.each_part(fit, time, |part, odds| {
                    certain_starts += f64::from(part.has_event && odds * SEPARATED > 1.0);
                    if part.last <= self.grace && odds > 0.0 {
                        let length = f64::from(part.last - part.first + 1);
                        days += length;
                        days_without_chance += if odds < SEPARATED { length } else { 0.0 };
                    }
                });
            }
        }
        match arm {
            TrialArm::Untreated => certain_starts / self.entries.len().max(1) as f64,
            TrialArm::Treated => days_without_chance / days.max(1.0),
        }
    }

    fn weight_on(&self, fit: &TrialFit, entry: &TrialEntry, arm: TrialArm, day: i32) -> f64 {
        let mut weight = 0.0;
        self.each_run(fit, entry, 1.0, |run| {
            if (run.first..=run.last).contains(&day) {
                weight = match (arm, run.has_started) {
                    (TrialArm::Untreated, true) => 0.0,
                    (TrialArm::Treated, false) if day > self.grace => 0.0,
                    (TrialArm::Treated, false) => run.weight_on(day) * self.share_waiting(day),
                    _ => run.weight_on(day),
                };
            }
        });
        weight
    }
}

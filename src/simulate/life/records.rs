//! The coded records, notes and chart reviews that a life leaves.

use libm::{cos, log};

use super::{DrawnRecord, Life, Substream};
use crate::base::day::Day;
use crate::simulate::model::{Cause, ChartReview, Coding, Measurement, Population, greatest_ratio};

impl Life {
    /// What is recorded during observation, in order of date.
    pub fn records(mut self, population: &Population) -> Vec<DrawnRecord<'_>> {
        let mut records = Vec::new();
        for (position, condition) in population.conditions.iter().enumerate() {
            let Some(onset) = self.onsets[position] else { continue };
            let due = match &self.treatments[position] {
                Some(treatment) => treatment.supplies.clone(),
                None => vec![onset],
            };
            let (entry, exit) = self.observed;
            let observed = due.into_iter().filter(|age| (entry..exit).contains(age));
            for age in observed.chain(self.arrivals(onset, condition.repeats)) {
                records.push(self.record(age, &condition.coding, None));
                for (at, other) in population.conditions.iter().enumerate() {
                    let is_listed = condition.recalls > 0.0
                        && at != position
                        && other.coding.system == condition.coding.system;
                    if is_listed && self.has(at, age) && self.uniform() < condition.recalls {
                        records.push(self.record(age, &other.coding, None));
                    }
                }
            }
        }
        for background in &population.background {
            for age in self.arrivals_under(background.rate, &background.effects) {
                records.push(self.record(age, &background.coding, background.value.as_ref()));
            }
        }
        records.sort_by_key(|record| record.day);
        records
    }

    pub fn notes(mut self, population: &Population) -> Vec<(Day, &str)> {
        self.use_substream(Substream::Notes);
        let mut notes = Vec::new();
        for kind in &population.notes {
            for age in self.arrivals_under(kind.rate, &kind.effects) {
                let text = &kind.texts[(self.uniform() * kind.texts.len() as f64) as usize];
                if kind.about.is_none_or(|cause| self.is_under(cause, age)) {
                    notes.push((self.day_at(age), text.as_str()));
                }
            }
        }
        notes.sort();
        notes
    }

    /// As things stand at the end of observation.
    pub fn review(&mut self, review: &ChartReview) -> Option<bool> {
        let age = self.observed.1;
        (self.uniform() < review.share * self.product(&review.effects, age))
            .then(|| self.is_under(review.of, age))
    }

    /// By thinning (Lewis and Shedler 1979): each event of a process with the greatest rate that the
    /// effects can give is kept with the probability rate / greatest.
    pub fn arrivals_under(&mut self, rate: f64, effects: &[(Cause, f64)]) -> Vec<f64> {
        let greatest = greatest_ratio(effects);
        let mut ages = self.arrivals(0.0, rate * greatest);
        ages.retain(|age| {
            effects.is_empty() || self.uniform() * greatest < self.product(effects, *age)
        });
        ages
    }

    /// The ages of a Poisson process's events, from `from` on and during observation.
    fn arrivals(&mut self, from: f64, rate: f64) -> Vec<f64> {
        let mut age = from.max(self.observed.0);
        let ages = std::iter::from_fn(|| {
            age += self.exponential() / rate;
            (age < self.observed.1).then_some(age)
        });
        ages.collect()
    }

    pub fn record<'a>(
        &mut self,
        age: f64,
        coding: &'a Coding,
        measurement: Option<&Measurement>,
    ) -> DrawnRecord<'a> {
        let day = self.day_at(age);
        let code = &coding.codes[(self.uniform() * coding.codes.len() as f64) as usize];
        let value = measurement.map(|Measurement { mean, sd, shifts }| {
            let present = shifts.iter().filter(|(cause, _)| self.is_under(*cause, age));
            let mean = mean + present.map(|(_, shift)| shift).sum::<f64>();
            // Box and Muller's transform.
            let normal = (-2.0 * log(1.0 - self.uniform())).sqrt()
                * cos(std::f64::consts::TAU * self.uniform());
            ((mean + sd * normal) * 100.0).round() / 100.0
        });
        let end = coding.days.map(|days| day.plus_days(days as i32 - 1));
        DrawnRecord { day, end, system: &coding.system, code, value }
    }
}

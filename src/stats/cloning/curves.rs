//! The arms' weighted curves, in the data and in resamples of its people.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rayon::prelude::*;

use super::weights::{TrialFit, TrialModels, WeightRun};
use crate::stats::SpellEnding;
use crate::stats::curves::{Curve, DayTotals, ResampledCurve};
use crate::stats::lanes::vectorised;

const LANES: usize = 8;

/// Sums of weights, for each day from 0.
struct DailySums {
    at_risk: Vec<f64>,
    /// Of weights that do not grow: those at risk on a day less those at risk on the next.
    leaving: Vec<f64>,
    events: Vec<f64>,
    competing: Vec<f64>,
}

impl TrialModels<'_> {
    /// Of the untreated and the treated arm, through `last_day`. Each resample has its own fit, and
    /// its own stream of random numbers.
    pub fn curves(
        &self,
        fit: &TrialFit,
        last_day: i32,
        resamples: usize,
        seed: u64,
    ) -> [ResampledCurve; 2] {
        let of_resamples = (0..resamples as u64).into_par_iter().map(|resample| {
            let draws = draw_people(self.people, seed, resample);
            <(Curve, Curve)>::from(self.curves_of(&self.refit(&draws, fit), &draws, last_day))
        });
        let (of_untreated, of_treated): (Vec<Curve>, Vec<Curve>) = of_resamples.collect();
        let [untreated, treated] = self.curves_of(fit, &vec![1; self.people], last_day);
        [ResampledCurve::new(untreated, of_untreated), ResampledCurve::new(treated, of_treated)]
    }

    fn curves_of(&self, fit: &TrialFit, draws: &[u32], last_day: i32) -> [Curve; 2] {
        let mut sums = [DailySums::new(last_day), DailySums::new(last_day)];
        for entry in self.entries.iter().filter(|entry| draws[entry.person as usize] > 0) {
            let count = f64::from(draws[entry.person as usize]);
            self.each_run(fit, entry, count, |run| sums[usize::from(run.has_started)].add(run));
        }
        let [untreated, started] = sums.map(DailySums::totals);
        let treated = untreated.iter().zip(started).map(|(waiting, started)| {
            let share = self.share_waiting(started.day);
            DayTotals {
                day: started.day,
                at_risk: started.at_risk + share * waiting.at_risk,
                events: started.events + share * waiting.events,
                competing: started.competing + share * waiting.competing,
            }
        });
        let treated = Curve::of_days(treated);
        [Curve::of_days(untreated), treated]
    }
}

/// How often each of so many people is drawn, in as many draws with replacement.
fn draw_people(people: usize, seed: u64, resample: u64) -> Vec<u32> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    random.set_stream(resample);
    let mut draws = vec![0; people];
    for _ in 0..people {
        draws[((u128::from(random.next_u64()) * people as u128) >> 64) as usize] += 1;
    }
    draws
}

impl DailySums {
    fn new(last_day: i32) -> DailySums {
        let zeros = vec![0.0; last_day as usize + 1];
        DailySums {
            at_risk: zeros.clone(),
            leaving: zeros.clone(),
            events: zeros.clone(),
            competing: zeros,
        }
    }

    #[inline]
    fn add(&mut self, run: WeightRun) {
        let first = run.first as usize;
        let last = (run.last as usize).min(self.at_risk.len() - 1);
        if first > last {
            return;
        } else if first == last {
            self.at_risk[first] += run.weight;
        } else if run.growth == 1.0 {
            self.at_risk[first] += run.weight;
            self.leaving[last] += run.weight;
            self.leaving[first] -= run.weight;
        } else {
            add_geometric(&mut self.at_risk[first..=last], run.weight, run.growth);
        }
        // A run that ends in either way has one day.
        match run.ending {
            SpellEnding::Event => self.events[last] += run.weight,
            SpellEnding::Competing => self.competing[last] += run.weight,
            SpellEnding::Censored => {}
        }
    }

    fn totals(self) -> Vec<DayTotals> {
        let mut constant = 0.0;
        // From the last day back, so that rounding error stays out of the small, late risk sets.
        let mut totals = Vec::from_iter((0..self.at_risk.len()).rev().map(|day| {
            constant = f64::max(constant + self.leaving[day], 0.0);
            DayTotals {
                day: day as i32,
                at_risk: self.at_risk[day] + constant,
                events: self.events[day],
                competing: self.competing[day],
            }
        }));
        totals.reverse();
        totals
    }
}

/// Adds first · growthⁱ to the sum at each position i.
fn add_geometric(sums: &mut [f64], first: f64, growth: f64) {
    vectorised(
        #[inline(always)]
        || {
            let square = growth * growth;
            let fourth = square * square;
            let low = [first, first * growth, first * square, first * growth * square];
            let mut terms: [f64; LANES] =
                std::array::from_fn(|lane| low[lane % 4] * if lane < 4 { 1.0 } else { fourth });
            let stride = fourth * fourth;
            let (chunks, rest) = sums.as_chunks_mut::<LANES>();
            for chunk in chunks {
                for lane in 0..LANES {
                    chunk[lane] += terms[lane];
                    terms[lane] *= stride;
                }
            }
            rest.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        },
    );
}

//! The partial likelihood with Efron's (1977) ties, its derivatives, and each row's part in the score.
//!
//! On a day with d events, let R and F be the sums of r = exp(xβ) over those at risk and over those
//! who fail. The kth event, from 0, has the denominator D = R − f·F with f = k/d, and x̄ is the mean
//! of x under the same weights. Without case weights, and summed over days:
//!
//! ```text
//! ℓ           = Σ_events xβ − Σ_k ln D
//! score       = Σ_events x − Σ_k x̄       = Σ_rows (observed − expected)·x
//! information = Σ_rows expected·xxᵀ − Σ_k x̄x̄ᵀ
//! ```
//!
//! A row's expected events are r times its Σ 1/D, with (1 − f)/D on the day of its own event. So no
//! matrix is kept for a risk set.
//! `day_weights` multiply each day's part: they are 1 in a fit, and g(t) in the test of proportional hazards.

use libm::{exp, log};
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::risk_sets::{OverDays, RiskSets};
use crate::stats::lanes::vectorised;
use crate::stats::model::by_row::{DesignRows, add_scaled, dot};
use crate::stats::model::design::CHUNK;
use crate::stats::model::likelihood::Derivatives;

/// Sums over one day's events of their mean weight times a function of f and D.
#[derive(Default)]
pub(super) struct TiedEvents {
    pub ln_denominators: f64,
    /// 1/D, the increment of the baseline hazard.
    pub hazard: f64,
    /// f/D, the part of it that those who fail are spared.
    pub tied_hazard: f64,
    /// 1/D², f/D² and f²/D². With a and b the sums of r·x over those at risk and over those who fail,
    /// x̄x̄ᵀ = (aaᵀ − f·(abᵀ + baᵀ) + f²·bbᵀ) / D².
    on_at_risk: f64,
    on_both: f64,
    on_failing: f64,
}

/// The partial likelihood at one value of the coefficients.
pub(super) struct Efron<'a> {
    sets: &'a RiskSets,
    design: &'a DesignRows,
    /// Each row's weight times its hazard ratio.
    risks: Vec<f64>,
    /// For each day Σ risk·x and then Σ risk, over those at risk and over those who fail.
    at_risk: Vec<f64>,
    failing: Vec<f64>,
    ties: Vec<TiedEvents>,
    ln_likelihood: f64,
}

impl TiedEvents {
    pub fn new(events: u32, weight: f64, at_risk: f64, failing: f64) -> TiedEvents {
        let mut ties = TiedEvents::default();
        let mean_weight = weight / f64::from(events);
        let step = 1.0 / f64::from(events);
        let mut product = 1.0;
        for share in (0..events).map(|event| f64::from(event) * step) {
            let kept = 1.0 - share * (failing / at_risk);
            // One logarithm serves many factors.
            product *= kept;
            if product < 1e-200 {
                ties.ln_denominators += mean_weight * log(std::mem::replace(&mut product, 1.0));
            }
            let inverse = 1.0 / (kept * at_risk);
            let hazard = mean_weight * inverse;
            ties.hazard += hazard;
            ties.tied_hazard += hazard * share;
            let square = hazard * inverse;
            ties.on_at_risk += square;
            ties.on_both += square * share;
            ties.on_failing += square * (share * share);
        }
        ties.ln_denominators += mean_weight * log(product) + weight * log(at_risk);
        ties
    }

    /// Adds the square of the mean of x, once for each event, to the upper triangle. It is given
    /// Σ risk·x over those at risk and over those who fail.
    #[inline(always)]
    pub fn add_squared_means(
        &self,
        sums: &mut DMatrix<f64>,
        day_weight: f64,
        all: &[f64],
        failing: &[f64],
    ) {
        for (at, line) in sums.as_mut_slice().chunks_exact_mut(all.len()).enumerate() {
            let on_all = day_weight * (self.on_at_risk * all[at] - self.on_both * failing[at]);
            let on_failing = day_weight * (self.on_failing * failing[at] - self.on_both * all[at]);
            for ((sum, all), failing) in line[..=at].iter_mut().zip(all).zip(failing) {
                *sum += on_all * all + on_failing * failing;
            }
        }
    }
}

impl<'a> Efron<'a> {
    pub fn new(sets: &'a RiskSets, design: &'a DesignRows, beta: &DVector<f64>) -> Self {
        let width = design.width;
        let beta = beta.as_slice();
        let risks = design.rows().zip(&sets.rows).map(|(x, row)| row.weight * exp(dot(x, beta)));
        let mut risks: Vec<f64> = risks.collect();
        let mut ln_likelihood = 0.0;
        for ((risk, row), offset) in
            risks.iter_mut().zip(&sets.rows).zip(sets.offset.iter().flatten())
        {
            *risk *= exp(*offset);
            ln_likelihood += f64::from(row.is_event) * row.weight * offset;
        }
        let (at_risk, failing) = sets.sums_by_day(width + 1, |row, sums| {
            add_scaled(sums, risks[row], design.row(row));
            sums[width] += risks[row];
        });
        let days = sets.days.par_iter().enumerate().map(|(at, day)| {
            let events =
                day.failing().map(|row| sets.rows[row].weight * dot(design.row(row), beta));
            let total = at * (width + 1) + width;
            let ties = TiedEvents::new(day.events, day.weight, at_risk[total], failing[total]);
            (events.sum::<f64>() - ties.ln_denominators, ties)
        });
        let (of_days, ties): (Vec<f64>, Vec<TiedEvents>) = days.unzip();
        ln_likelihood += of_days.iter().sum::<f64>();
        Efron { sets, design, risks, at_risk, failing, ties, ln_likelihood }
    }

    /// Σ risk·x on a day, over those at risk and over those who fail.
    fn moments(&self, day: usize) -> (&[f64], &[f64]) {
        let range = day * (self.design.width + 1)..(day + 1) * (self.design.width + 1) - 1;
        (&self.at_risk[range.clone()], &self.failing[range])
    }

    fn hazards(&self, day_weights: &[f64]) -> OverDays<'a> {
        let hazards =
            self.ties.iter().zip(day_weights).map(|(ties, day_weight)| day_weight * ties.hazard);
        self.sets.over_days(1, hazards.collect())
    }

    /// A row's events, and the number that the model expects of it.
    #[inline(always)]
    fn observed_and_expected(
        &self,
        at: usize,
        hazards: &OverDays,
        day_weights: &[f64],
    ) -> (f64, f64) {
        let row = &self.sets.rows[at];
        let events = f64::from(row.is_event) * day_weights[row.last as usize];
        let hazard = hazards.sum(row) - events * self.ties[row.last as usize].tied_hazard;
        (events * row.weight, self.risks[at] * hazard)
    }

    /// The score and the information, with each day's part multiplied by its weight.
    pub fn derivatives(&self, day_weights: &[f64]) -> Derivatives {
        let width = self.design.width;
        let hazards = self.hazards(day_weights);
        let (score, cross_products) = self.design.cross_products(|row| {
            let (observed, expected) = self.observed_and_expected(row, &hazards, day_weights);
            (observed - expected, expected)
        });
        // Each day takes off the square of the mean of x over its risk set, once for each event.
        let of_chunks = self.ties.par_chunks(CHUNK).enumerate().map(|(chunk, ties)| {
            let mut squared_means = DMatrix::zeros(width, width);
            vectorised(
                #[inline(always)]
                || {
                    for (day, ties) in (chunk * CHUNK..).zip(ties) {
                        let (all, failing) = self.moments(day);
                        ties.add_squared_means(&mut squared_means, day_weights[day], all, failing);
                    }
                },
            );
            squared_means.fill_lower_triangle_with_upper_triangle();
            squared_means
        });
        let of_chunks: Vec<DMatrix<f64>> = of_chunks.collect();
        let information = of_chunks.into_iter().fold(cross_products, |total, part| total - part);
        Derivatives { ln_likelihood: self.ln_likelihood, score, information }
    }

    /// Adds a row's score residual to some sums (Lin and Wei 1989).
    pub fn score_residuals(&self, day_weights: Vec<f64>) -> impl Fn(usize, &mut [f64]) {
        let width = self.design.width;
        let mut means = vec![0.0; self.ties.len() * width];
        for (day, means) in means.chunks_exact_mut(width).enumerate() {
            let (all, failing) = self.moments(day);
            add_scaled(means, day_weights[day] * self.ties[day].on_at_risk, all);
            add_scaled(means, -day_weights[day] * self.ties[day].on_both, failing);
        }
        let means = self.sets.over_days(width, means);
        let hazards = self.hazards(&day_weights);
        move |at, sums| {
            let row = &self.sets.rows[at];
            let risk = self.risks[at];
            let (observed, expected) = self.observed_and_expected(at, &hazards, &day_weights);
            add_scaled(sums, observed - expected, self.design.row(at));
            means.add(row, risk, sums);
            // An event is set against the mean of its day, on which it is only partly at risk.
            if row.is_event {
                let day = row.last as usize;
                let TiedEvents { hazard, tied_hazard, on_both, on_failing, .. } = self.ties[day];
                let share = row.weight / self.sets.days[day].weight;
                let (all, failing) = self.moments(day);
                add_scaled(sums, -day_weights[day] * (share * hazard + risk * on_both), all);
                add_scaled(
                    sums,
                    day_weights[day] * (share * tied_hazard + risk * on_failing),
                    failing,
                );
            }
        }
    }
}

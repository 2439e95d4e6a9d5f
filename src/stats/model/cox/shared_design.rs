//! The partial likelihoods of many outcomes that share their rows, strata and design.
//!
//! The rows are sorted once, by stratum and from the latest end to the earliest. An outcome takes
//! some of them out, and puts back those that are cases with the day of their event. Each risk set is
//! then the one before it and a few more rows, so one pass gives the derivatives of `efron`, with
//!
//! ```text
//! Σ_rows expected·xxᵀ = Σ_days (Σ_k 1/D)·Σ_at_risk r·xxᵀ − (Σ_k f/D)·Σ_failing r·xxᵀ
//! ```
//!
//! There are no weights, no clusters and no late entry.

use std::ops::Range;
use std::sync::OnceLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::efron::TiedEvents;
use super::moments::{MomentReader, Moments, RowBlocks};
use super::partial_likelihood::NEGLIGIBLE_INFORMATION;
use crate::stats::matrix::inverse;
use crate::stats::model::design::DesignMatrix;
use crate::stats::model::error::ModelError;
use crate::stats::model::fit::Fit;
use crate::stats::model::likelihood::{Derivatives, Likelihood};
use crate::stats::model::maximum_likelihood::fit;
use crate::stats::spell::Spell;

/// With more, the sums of a risk set would not stay in the cache.
const MOST_COLUMNS: usize = 40;
/// The most by which the start may move a row's log hazard, since the design's rank is read there.
const LONGEST_START: f64 = 4.0;
const SAMPLED_RISK_SETS: usize = 4096;

/// A stratum and a day as one number, which sorts as the rows do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct StratumDay(u64);

impl StratumDay {
    fn new(stratum: u32, day: i32) -> StratumDay {
        StratumDay(u64::from(stratum) << 32 | u64::from(i32::MAX.abs_diff(day)))
    }

    fn stratum(self) -> u32 {
        (self.0 >> 32) as u32
    }
}

pub struct SharedDesign<'d> {
    design: DesignMatrix<'d>,
    sorted: RowBlocks,
    /// For each spell, its place among the sorted rows and its stratum.
    places: Vec<(u32, u32)>,
    /// Each distinct stratum and end, with the number of rows that have it.
    ends: Vec<(StratumDay, usize)>,
    /// The greatest |x| of each column.
    extremes: DVector<f64>,
    /// The mean covariance of x within risk sets, which at β = 0 is about the information of an event.
    covariance: DMatrix<f64>,
}

/// The likelihood of one outcome.
struct SharedOutcome<'s> {
    shared: &'s SharedDesign<'s>,
    /// For each sorted row, whether it keeps its shared time at risk.
    is_kept: Vec<bool>,
    cases: RowBlocks,
    /// Σ x over those.
    observed: DVector<f64>,
    days: Vec<CaseDay>,
    /// See [`SharedOutcome::score_at_zero`].
    first_score: OnceLock<DVector<f64>>,
}

/// A day on which a stratum has cases.
struct CaseDay {
    opens_stratum: bool,
    /// The sorted rows that are at risk on it, and on no later day with a case.
    joining: Range<usize>,
    cases: Range<usize>,
}

impl<'d> SharedDesign<'d> {
    /// The spells end in no event and have no weights. `None` unless they all start together, and
    /// the design has few columns.
    pub fn new(spells: &[Spell], strata: Option<&[u32]>, design: DesignMatrix<'d>) -> Option<Self> {
        let start_together = spells.iter().all(|spell| spell.start == spells[0].start);
        (start_together && (1..=MOST_COLUMNS).contains(&design.columns.len())).then_some(())?;
        let keys = spells.iter().enumerate().map(|(at, spell)| {
            (StratumDay::new(strata.map_or(0, |strata| strata[at]), spell.end), at as u32)
        });
        let mut keys = Vec::from_iter(keys);
        keys.par_sort_unstable();
        let mut places = vec![(0, 0); spells.len()];
        for ((end, spell), place) in keys.iter().zip(0..) {
            places[*spell as usize] = (place, end.stratum());
        }
        let ends = keys.chunk_by(|one, other| one.0 == other.0).map(|same| (same[0].0, same.len()));
        let sorted = RowBlocks::new(&design, &Vec::from_iter(keys.iter().map(|(_, at)| *at)));
        let extremes = sorted.extremes();
        let covariance = DMatrix::zeros(0, 0);
        let shared =
            SharedDesign { design, sorted, places, ends: ends.collect(), extremes, covariance };
        let ends = spells.iter().map(|spell| spell.end).enumerate();
        let some = Vec::from_iter(ends.step_by(spells.len() / SAMPLED_RISK_SETS + 1));
        let at_zero =
            shared.outcome(&some, &[]).all_derivatives(&DVector::zeros(shared.extremes.len()));
        Some(SharedDesign { covariance: at_zero.information / some.len() as f64, ..shared })
    }

    /// `cases` has some spells with the day of their event, which is within them. The spells that are
    /// `left_out` are never at risk.
    pub fn fit(&self, cases: &[(usize, i32)], left_out: &[usize]) -> Result<Fit, ModelError> {
        fit(&self.outcome(cases, left_out), &self.design)
    }

    fn outcome(&self, cases: &[(usize, i32)], left_out: &[usize]) -> SharedOutcome<'_> {
        let mut is_kept = vec![true; self.places.len()];
        for spell in cases.iter().map(|(spell, _)| spell).chain(left_out) {
            is_kept[self.places[*spell].0 as usize] = false;
        }
        let mut keys = Vec::from_iter(cases.iter().map(|(spell, day)| {
            let (place, stratum) = self.places[*spell];
            (StratumDay::new(stratum, *day), place)
        }));
        keys.sort_unstable_by_key(|(day, _)| *day);
        let cases = self.sorted.gathered(&Vec::from_iter(keys.iter().map(|(_, place)| *place)));
        let observed = cases.totals(&vec![1.0; keys.len()]);
        let days = self.days_of(&keys);
        SharedOutcome { shared: self, is_kept, cases, observed, days, first_score: OnceLock::new() }
    }

    fn days_of(&self, cases: &[(StratumDay, u32)]) -> Vec<CaseDay> {
        let mut ends = self.ends.iter().peekable();
        let mut joining = 0..0;
        let mut earlier_cases = 0;
        let mut latest_stratum = None;
        Vec::from_iter(cases.chunk_by(|one, other| one.0 == other.0).map(|tied| {
            let (day, _) = tied[0];
            joining.start = joining.end;
            while let Some((end, rows)) = ends.next_if(|(end, _)| *end <= day) {
                joining.end += rows;
                if end.stratum() < day.stratum() {
                    joining.start = joining.end;
                }
            }
            let cases = earlier_cases..earlier_cases + tied.len();
            earlier_cases = cases.end;
            let opens_stratum = latest_stratum.replace(day.stratum()) != Some(day.stratum());
            CaseDay { opens_stratum, joining: joining.clone(), cases }
        }))
    }
}

impl SharedOutcome<'_> {
    fn events(&self) -> usize {
        self.days.last().map_or(0, |day| day.cases.end)
    }

    /// With Breslow's ties, since it serves only to find a start.
    fn score_at_zero(&self) -> DVector<f64> {
        let mut of_others = vec![0.0; self.is_kept.len()];
        let mut of_cases = vec![0.0; self.events()];
        for days in self.days.chunk_by(|_, next| !next.opens_stratum) {
            let joining = days.iter().map(|day| {
                self.is_kept[day.joining.clone()].iter().filter(|is_kept| **is_kept).count()
                    + day.cases.len()
            });
            let joining = Vec::from_iter(joining);
            let mut at_risk: usize = joining.iter().sum();
            let mut cumulative_hazard = 0.0;
            for (day, joined) in days.iter().zip(joining).rev() {
                cumulative_hazard += day.cases.len() as f64 / at_risk as f64;
                at_risk -= joined;
                of_cases[day.cases.clone()].fill(cumulative_hazard);
                let others = of_others[day.joining.clone()].iter_mut();
                for (expected, is_kept) in others.zip(&self.is_kept[day.joining.clone()]) {
                    *expected = cumulative_hazard * f64::from(*is_kept);
                }
            }
        }
        &self.observed - self.shared.sorted.totals(&of_others) - self.cases.totals(&of_cases)
    }

    /// For all the shared columns.
    fn all_derivatives(&self, beta: &DVector<f64>) -> Derivatives {
        dispatch!(Level::new(), simd => self.derivatives_by(simd, beta))
    }

    #[inline(always)]
    fn derivatives_by<S: Simd>(&self, simd: S, beta: &DVector<f64>) -> Derivatives {
        let width = beta.len();
        let mut others = MomentReader::new(&self.shared.sorted, beta, Some(&self.is_kept));
        let mut cases = MomentReader::new(&self.cases, beta, None);
        let [mut at_risk, mut failing, mut expected] = [(); 3].map(|_| Moments::new(simd, width));
        let [mut of_all, mut of_failing] = [(); 2].map(|_| vec![0.0; width]);
        let mut means = DMatrix::zeros(width, width);
        let mut ln_likelihood = self.observed.dot(beta);
        for day in &self.days {
            if day.opens_stratum {
                at_risk.clear();
            }
            failing.clear();
            others.add(day.joining.clone(), &mut at_risk);
            cases.add(day.cases.clone(), &mut failing);
            at_risk.add(&failing);
            let risks = [at_risk.firsts(&mut of_all), failing.firsts(&mut of_failing)];
            let events = day.cases.len() as u32;
            let ties = TiedEvents::new(events, events.into(), risks[0], risks[1]);
            ln_likelihood -= ties.ln_denominators;
            expected.add_difference((ties.hazard, &at_risk), (ties.tied_hazard, &failing));
            ties.add_squared_means(&mut means, 1.0, &of_all, &of_failing);
        }
        let mut score = DVector::zeros(width);
        expected.firsts(score.as_mut_slice());
        let mut information = expected.seconds(width) - means;
        information.fill_lower_triangle_with_upper_triangle();
        Derivatives { ln_likelihood, score: &self.observed - score, information }
    }
}

impl Likelihood for SharedOutcome<'_> {
    /// The positions of a design's columns among the shared ones.
    type Layout<'d> = Vec<usize>;

    fn lay_out(&self, design: &DesignMatrix) -> Vec<usize> {
        design.columns.iter().map(|column| column.position).collect()
    }

    /// About Newton's first step from 0, at a small part of the cost.
    fn start(&self, columns: &Vec<usize>) -> DVector<f64> {
        let covariance = self.shared.covariance.select_rows(columns).select_columns(columns);
        let Some(inverse) = inverse(&covariance) else { return DVector::zeros(columns.len()) };
        let score = self.first_score.get_or_init(|| self.score_at_zero()).select_rows(columns);
        let step = inverse * score / self.events() as f64;
        let longest = step.abs().dot(&self.shared.extremes.select_rows(columns));
        step * (LONGEST_START / longest).min(1.0)
    }

    fn derivatives(&self, columns: &Vec<usize>, beta: &DVector<f64>) -> Derivatives {
        let mut of_all = DVector::zeros(self.observed.len());
        columns.iter().zip(beta).for_each(|(column, slope)| of_all[*column] = *slope);
        let all = self.all_derivatives(&of_all);
        Derivatives {
            ln_likelihood: all.ln_likelihood,
            score: all.score.select_rows(columns),
            information: all.information.select_rows(columns).select_columns(columns),
        }
    }

    fn score_variance(
        &self,
        _: &Vec<usize>,
        _: &DVector<f64>,
    ) -> Option<Result<DMatrix<f64>, ModelError>> {
        None
    }

    fn negligible_information(&self) -> f64 {
        NEGLIGIBLE_INFORMATION * self.events() as f64
    }
}

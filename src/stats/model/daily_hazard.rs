//! Pooled logistic regression of a daily chance, with an intercept for each interval of days.
//!
//! The chance is constant over the days that a row spends in an interval, so those days are one
//! binomial count, and there is no row for each day.

use std::ops::RangeInclusive;

use libm::{exp, log, log1p};
use nalgebra::{DMatrix, DVector};

use super::newton::{self, Iterate, NewtonStep, Objective, shortened};
use crate::stats::lanes::add_scaled;
use crate::stats::summary::{mean, variance};

/// An interval has at least so many events, unless all days together have fewer, or it has none.
const LEAST_EVENTS: usize = 10;
/// An interval ends once it has one in so many of the events, or of the days.
const PARTS: usize = 8;

/// Standardised covariates, row by row.
pub struct CovariateRows {
    values: Vec<f64>,
    width: usize,
}

/// Days on which an entry may have the event, with one row of covariates.
#[derive(Debug, Clone, Copy)]
pub struct WaitingTime {
    pub row: u32,
    pub person: u32,
    pub first: i32,
    pub last: i32,
    /// On the last day.
    pub has_event: bool,
}

pub struct DailyHazard<'a> {
    covariates: &'a CovariateRows,
    times: Vec<WaitingTime>,
    /// In order, and without gaps.
    intervals: Vec<RangeInclusive<i32>>,
}

#[derive(Clone)]
pub struct HazardFit {
    /// Of each interval, where the covariates are 0. They are 0 in an interval without events.
    odds: Vec<f64>,
    slopes: Vec<f64>,
}

/// The model in one sample of its people.
struct SampleLikelihood<'m> {
    model: &'m DailyHazard<'m>,
    draws: &'m [u32],
    has_events: Vec<bool>,
    /// The last step is one that promises less gain in twice the log-likelihood.
    tolerance: f64,
}

impl CovariateRows {
    /// Leaves out constant columns.
    pub fn new(columns: &[Vec<f64>]) -> CovariateRows {
        let varying = Vec::from_iter(columns.iter().filter_map(|column| {
            column.iter().find(|value| **value != column[0])?;
            let sd = variance(column)?.sqrt();
            Some((column, mean(column)?, sd))
        }));
        let rows = 0..columns.first().map_or(0, Vec::len);
        let values = rows.flat_map(|row| {
            varying.iter().map(move |(column, mean, sd)| (column[row] - mean) / sd)
        });
        CovariateRows { values: values.collect(), width: varying.len() }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    fn row(&self, row: u32) -> &[f64] {
        &self.values[row as usize * self.width..][..self.width]
    }

    fn odds_ratio(&self, row: u32, slopes: &[f64]) -> f64 {
        exp(self.row(row).iter().zip(slopes).map(|(value, slope)| value * slope).sum())
    }
}

impl WaitingTime {
    /// The part of it in some days.
    pub fn within(self, days: &RangeInclusive<i32>) -> Option<WaitingTime> {
        let first = self.first.max(*days.start());
        let last = self.last.min(*days.end());
        let has_event = self.has_event && last == self.last;
        (first <= last).then_some(WaitingTime { first, last, has_event, ..self })
    }
}

impl<'a> DailyHazard<'a> {
    /// A model of those of the `times` that lie in `days`.
    pub fn new(
        covariates: &'a CovariateRows,
        times: &[WaitingTime],
        days: RangeInclusive<i32>,
    ) -> Self {
        let times = Vec::from_iter(times.iter().filter_map(|time| time.within(&days)));
        let events = times.iter().filter(|time| time.has_event);
        let mut event_days = Vec::from_iter(events.map(|time| time.last));
        event_days.sort_unstable();
        DailyHazard { covariates, times, intervals: intervals(&event_days, days) }
    }

    /// The maximum of the likelihood, where each person counts as often as `draws` says.
    pub fn fit(&self, draws: &[u32]) -> HazardFit {
        let (events, days) = self.totals(draws);
        let odds = events.iter().zip(days).map(|(events, days)| events / (days - events + 0.5));
        let start = HazardFit { odds: odds.collect(), slopes: vec![0.0; self.covariates.width] };
        self.maximise(draws, &start, 1e-10)
    }

    /// The same for a resample, from the fit to all. Its last step is at most a tenth of a standard
    /// error, and leaves an error of the order of that step's square.
    pub fn refit(&self, draws: &[u32], of_all: &HazardFit) -> HazardFit {
        self.maximise(draws, of_all, 1e-2)
    }

    /// Hands `visit` the parts of a time that have one chance, each with its odds.
    #[inline]
    pub fn each_part(
        &self,
        fit: &HazardFit,
        time: WaitingTime,
        mut visit: impl FnMut(WaitingTime, f64),
    ) {
        let mut odds_ratio = None;
        for (interval, part) in self.parts(time) {
            let ratio =
                odds_ratio.get_or_insert_with(|| self.covariates.odds_ratio(time.row, &fit.slopes));
            visit(part, fit.odds[interval] * *ratio);
        }
    }

    /// How many days lie in intervals that have events.
    pub fn days_with_events(&self, fit: &HazardFit) -> f64 {
        let with_events = self.intervals.iter().zip(&fit.odds).filter(|(_, odds)| **odds > 0.0);
        with_events.map(|(days, _)| f64::from(days.end() - days.start()) + 1.0).sum()
    }

    #[inline]
    fn parts(&self, time: WaitingTime) -> impl Iterator<Item = (usize, WaitingTime)> {
        let first = self.intervals.partition_point(|days| *days.end() < time.first);
        let later = self.intervals.iter().enumerate().skip(first);
        later.map_while(move |(interval, days)| Some((interval, time.within(days)?)))
    }

    fn drawn(&self, draws: &[u32]) -> impl Iterator<Item = (WaitingTime, f64)> {
        let times = self.times.iter().map(|time| (*time, f64::from(draws[time.person as usize])));
        times.filter(|(_, count)| *count > 0.0)
    }

    /// Each interval's events and days.
    fn totals(&self, draws: &[u32]) -> (Vec<f64>, Vec<f64>) {
        let mut events = vec![0.0; self.intervals.len()];
        let mut days = events.clone();
        for (time, count) in self.drawn(draws) {
            for (interval, part) in self.parts(time) {
                events[interval] += count * f64::from(part.has_event);
                days[interval] += count * f64::from(part.last - part.first + 1);
            }
        }
        (events, days)
    }

    fn maximise(&self, draws: &[u32], start: &HazardFit, tolerance: f64) -> HazardFit {
        let mut has_events = vec![false; self.intervals.len()];
        for time in self.times.iter().filter(|it| it.has_event && draws[it.person as usize] > 0) {
            has_events[self.intervals.partition_point(|days| *days.end() < time.last)] = true;
        }
        let intercepts = start.odds.iter().map(|odds| if *odds > 0.0 { log(*odds) } else { 0.0 });
        let beta = DVector::from_vec(intercepts.chain(start.slopes.iter().copied()).collect());
        let mut likelihood = SampleLikelihood { model: self, draws, has_events, tolerance };
        let Some(first) = likelihood.evaluate(beta) else { return start.clone() };
        let (last, step) = newton::maximise(&mut likelihood, first);
        likelihood.fit_at(&step.into_iter().fold(last.beta, |beta, step| beta + step))
    }
}

impl SampleLikelihood<'_> {
    /// `beta` has the intercepts and then the slopes.
    fn fit_at(&self, beta: &DVector<f64>) -> HazardFit {
        let (intercepts, slopes) = beta.as_slice().split_at(self.has_events.len());
        let odds = (intercepts.iter().zip(&self.has_events))
            .map(|(intercept, has_events)| if *has_events { exp(*intercept) } else { 0.0 });
        HazardFit { odds: odds.collect(), slopes: slopes.to_vec() }
    }
}

impl Objective for SampleLikelihood<'_> {
    /// The score, and the lower triangle of the information.
    type State = (DVector<f64>, DMatrix<f64>);

    fn most_steps(&self) -> usize {
        100
    }

    /// With y events in n days at odds o, ℓ = y ln o − n ln(1 + o).
    fn evaluate(&self, beta: DVector<f64>) -> Option<Iterate<Self::State>> {
        let SampleLikelihood { model, draws, .. } = *self;
        let fit = self.fit_at(&beta);
        let size = beta.len();
        let first_slope = fit.odds.len();
        let mut value = 0.0;
        let mut score = vec![0.0; size];
        // Column by column.
        let mut information = vec![0.0; size * size];
        for (time, count) in model.drawn(draws) {
            let covariates = model.covariates.row(time.row);
            let odds_ratio = model.covariates.odds_ratio(time.row, &fit.slopes);
            let mut row_residual = 0.0;
            let mut row_variance = 0.0;
            for (interval, part) in model.parts(time).filter(|(at, _)| self.has_events[*at]) {
                let odds = fit.odds[interval] * odds_ratio;
                let days = count * f64::from(part.last - part.first + 1);
                let no_event = 1.0 / (1.0 + odds);
                let expected = days * odds * no_event;
                let mut residual = -expected;
                value -= days * log1p(odds);
                if part.has_event {
                    residual += count;
                    value += count * log(odds);
                }
                let variance = expected * no_event;
                let column = &mut information[interval * size..][..size];
                score[interval] += residual;
                column[interval] += variance;
                add_scaled(&mut column[first_slope..], variance, covariates);
                row_residual += residual;
                row_variance += variance;
            }
            add_scaled(&mut score[first_slope..], row_residual, covariates);
            for (at, covariate) in covariates.iter().enumerate() {
                let diagonal = (first_slope + at) * (size + 1);
                add_scaled(
                    &mut information[diagonal..],
                    row_variance * covariate,
                    &covariates[at..],
                );
            }
        }
        let state = (DVector::from_vec(score), DMatrix::from_vec(size, size, information));
        value.is_finite().then_some(Iterate { beta, value, state })
    }

    fn step(&mut self, from: &Iterate<Self::State>, _: usize) -> NewtonStep {
        let (score, information) = &from.state;
        // Only the chances matter, so aliased columns need no more than a solvable system.
        let mut information = information.clone();
        for at in 0..score.len() {
            information[(at, at)] += 1e-10 * information[(at, at)] + 1e-12;
        }
        let Some(factor) = information.cholesky() else { return NewtonStep::Stop };
        let step = factor.solve(score);
        match step.dot(score) < self.tolerance {
            true => NewtonStep::Last(shortened(step, 1.0)),
            false => NewtonStep::Next(shortened(step, 5.0)),
        }
    }
}

/// Cuts `days` by the sorted days of the events. The days before the first event and after the last
/// are intervals of their own, as is a day with many events.
fn intervals(event_days: &[i32], days: RangeInclusive<i32>) -> Vec<RangeInclusive<i32>> {
    let (Some(&first), Some(&last)) = (event_days.first(), event_days.last()) else {
        return vec![days];
    };
    let many = LEAST_EVENTS.max(event_days.len() / PARTS);
    let long = (last - first) / PARTS as i32;
    let mut starts = vec![*days.start(), first];
    let mut in_interval = 0;
    let mut left = event_days.len();
    for same_day in event_days.chunk_by(i32::eq) {
        let day = same_day[0];
        if same_day.len() >= many && (in_interval == 0 || in_interval >= LEAST_EVENTS) {
            starts.push(day);
        }
        in_interval += same_day.len();
        left -= same_day.len();
        let is_long = day - starts[starts.len() - 1] >= long;
        let is_full = in_interval >= many || is_long && in_interval >= LEAST_EVENTS;
        if left == 0 || is_full && left >= LEAST_EVENTS {
            starts.push(day + 1);
            in_interval = 0;
        }
    }
    starts.retain(|start| days.contains(start));
    starts.dedup();
    let ends = starts[1..].iter().map(|next| next - 1).chain([*days.end()]);
    starts.iter().zip(ends).map(|(start, end)| *start..=end).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_with_many_events_and_the_days_with_none_are_intervals_of_their_own() {
        let days = Vec::from_iter([3; 40].into_iter().chain(10..35));
        assert_eq!(intervals(&days, 0..=90), [0..=2, 3..=3, 4..=19, 20..=34, 35..=90]);
        assert_eq!(intervals(&[0, 5], 0..=5), [0..=5]);
        assert_eq!(intervals(&[], 1..=5), [1..=5]);
    }
}

//! The curve of a spline: its effect at each value against that at a reference value.

use super::fitting::{Fitting, MaybeFit};
use crate::frame::Values;
use crate::methods::regression::settings::EXPOSURE;
use crate::methods::shared::estimates::{Estimate, MaybeEstimate};
use crate::methods::shared::input::Input;
use crate::methods::shared::terms::Term;
use crate::results::{Policy, Uncertainty, round_step};
use crate::stats::summary::quantile;

/// The most steps between the values of the figure, and between those of the table.
const MOST_DRAWN: f64 = 60.0;
const MOST_LISTED: f64 = 9.0;

pub struct SplineCurve {
    pub term: usize,
    /// The known values of its variable.
    pub sorted: Vec<f64>,
    pub reference: f64,
    /// At the values of `at:`, or else at some round ones.
    pub listed: Vec<(f64, MaybeEstimate)>,
    pub drawn: Vec<(f64, MaybeEstimate)>,
}

impl SplineCurve {
    /// For any spline of the model, with its values but no estimates.
    pub fn new(
        input: &Input,
        at: usize,
        term: &Term,
        rows: &[usize],
        reason: &'static str,
    ) -> Self {
        let Values::Number(numbers) = &input.frame.variables[term.variable()].values else {
            unreachable!("a spline is of a number")
        };
        let mut sorted = Vec::from_iter(rows.iter().filter_map(|row| numbers.get(*row)));
        sorted.sort_unstable_by(f64::total_cmp);
        let reference =
            term.written.reference.or_else(|| median(&sorted, input.policy)).unwrap_or(f64::NAN);
        let mut listed = term.written.at.clone();
        let mut drawn = Vec::new();
        if term.written.group == EXPOSURE.name || !listed.is_empty() {
            // So many people's rows, wherever a person has several.
            let people = input.frame.count(|row| rows.binary_search(&row).is_ok()).people.max(1);
            let least = input.policy.at_least(1) as usize * rows.len().div_ceil(people as usize);
            let beyond = least.max(sorted.len() / 100).max(1);
            drawn = round_values(&sorted, beyond, MOST_DRAWN);
            if listed.is_empty() {
                listed = round_values(&sorted, beyond, MOST_LISTED);
            }
        }
        let [listed, drawn] =
            [listed, drawn].map(|values| values.into_iter().map(|x| (x, Err(reason))).collect());
        SplineCurve { term: at, sorted, reference, listed, drawn }
    }

    pub fn estimate(&mut self, fitting: &Fitting, adjusted: &[&MaybeFit]) {
        let factor = &fitting.terms[self.term].factors[0];
        let origin = factor.basis(self.reference);
        for (value, estimate) in self.listed.iter_mut().chain(&mut self.drawn) {
            let steps = factor.basis(*value).into_iter().zip(&origin).map(|(to, from)| to - from);
            *estimate = match *value == self.reference {
                true => Ok(Estimate::of_reference(fitting.scale)),
                false => fitting.estimate(adjusted, fitting.scale, |fit| {
                    fit.contrast(0.0, &Vec::from_iter(fit.columns_of(self.term).zip(steps.clone())))
                }),
            };
        }
    }
}

/// With masking it is rounded before it is applied, unless enough people share it, since the curve
/// would give it away.
fn median(sorted: &[f64], policy: Policy) -> Option<f64> {
    let [lower, median, upper] = [0.25, 0.5, 0.75].map(|probability| quantile(sorted, probability));
    let sharing = sorted.iter().filter(|value| Some(**value) == median).count();
    if policy.may_name(sharing as u64) {
        return median;
    }
    let uncertainty = Uncertainty::of_mean(4.0 * (upper? - lower?), sorted.len() as u64);
    Some(policy.round_estimate(median?, uncertainty))
}

/// Evenly spaced, between round ends that leave at least so many values beyond each.
fn round_values(sorted: &[f64], beyond: usize, most_steps: f64) -> Vec<f64> {
    let inner =
        sorted.get(beyond - 1..(sorted.len() + 1).saturating_sub(beyond)).unwrap_or_default();
    let (Some(low), Some(high)) = (inner.first(), inner.last()) else { return Vec::new() };
    let step = round_step((high - low) / most_steps);
    if low == high || high.abs().max(low.abs()) / step > 1e9 {
        return Vec::new();
    }
    let first = (low / step).ceil() as i64;
    let last = (high / step).floor() as i64;
    let values = (first..=last).map(|point| point as f64 * step);
    // Through text, 3 × 0.1 is the 0.3 that a study would write.
    values.map(|value| format!("{value:.11e}").parse().unwrap_or(value)).collect()
}

//! Fits any likelihood: drops aliased columns, maximises, falls back on Firth's penalty where the data
//! are separated, and takes the sandwich where there are clusters.

use nalgebra::{DMatrix, DVector};

use super::design::DesignMatrix;
use super::error::ModelError;
use super::fit::Fit;
use super::likelihood::{Derivatives, Likelihood};
use super::newton::{self, Iterate, NewtonStep, Objective};
use super::robust;
use crate::stats::matrix::{independent_columns, inverse};

/// A fit has converged when a step moves no coefficient, or no row, by more than this.
const TOLERANCE: f64 = 1e-8;
const LONGEST_STEP: f64 = 5.0;
/// The likelihood is flat where steps gain less than this.
const FLAT_GAIN_THRESHOLD: f64 = 1e-9;
/// A coefficient that still moves by more than this there is infinite.
const DIVERGING_STEP_THRESHOLD: f64 = 1e-4;
/// So is one with more variance than this.
const UNBOUNDED_VARIANCE: f64 = 1e4;

pub fn fit<L: Likelihood>(likelihood: &L, design: &DesignMatrix) -> Result<Fit, ModelError> {
    let (identified, at_start) = FullRankModel::new(likelihood, design);
    identified.fit(design, at_start)
}

/// A likelihood with those columns of a design that are no combination of earlier ones.
pub(super) struct FullRankModel<'l, 'd, L: Likelihood> {
    likelihood: &'l L,
    pub layout: L::Layout<'d>,
    /// The place of each coefficient in a [`Fit`], where the intercept's is 0 and the first column's 1.
    pub places: Vec<usize>,
    /// The places of all that have a part in such a combination.
    pub aliased: Vec<usize>,
}

struct Optimum {
    /// Of the standardised columns. A [`Fit`] gives contrasts in the columns' own units.
    beta: DVector<f64>,
    ln_likelihood: f64,
    covariance: DMatrix<f64>,
    /// Positions in `beta`.
    infinite: Vec<usize>,
    is_firth: bool,
}

impl<'l, 'd, L: Likelihood> FullRankModel<'l, 'd, L> {
    /// Also gives the derivatives at the start, from which the rank of the design is read.
    pub fn new(likelihood: &'l L, design: &DesignMatrix<'d>) -> (Self, Derivatives) {
        let mut layout = likelihood.lay_out(design);
        let mut at_start = likelihood.derivatives(&layout, &likelihood.start(&layout));
        let mut information = at_start.information.clone();
        let negligible = likelihood.negligible_information();
        for at in 0..information.nrows() {
            if information[(at, at)] < negligible {
                information.fill_row(at, 0.0);
                information.fill_column(at, 0.0);
            }
        }
        let (kept, is_identified) = independent_columns(&information);
        let first = usize::from(!L::HAS_INTERCEPT);
        let places = Vec::from_iter(kept.iter().map(|at| first + at));
        if kept.len() < is_identified.len() {
            layout = likelihood.lay_out(&design.of_places(&places));
            at_start = likelihood.derivatives(&layout, &likelihood.start(&layout));
        }
        let aliased = (first..=design.columns.len()).filter(|place| !is_identified[place - first]);
        (FullRankModel { likelihood, layout, places, aliased: aliased.collect() }, at_start)
    }

    pub fn fit(&self, design: &DesignMatrix, at_start: Derivatives) -> Result<Fit, ModelError> {
        let mut fit = Fit::zeros(design, L::HAS_INTERCEPT, at_start.ln_likelihood);
        if !self.places.is_empty() {
            let optimum = self.optimum(at_start).ok_or(ModelError::NoConvergence)?;
            let robust =
                (self.likelihood.score_variance(&self.layout, &optimum.beta).transpose()?).map(
                    |of_score| robust::sandwich(&optimum.covariance, &of_score, optimum.is_firth),
                );
            let covariance = robust.as_ref().unwrap_or(&optimum.covariance);
            for (at, place) in self.places.iter().copied().enumerate() {
                fit.beta[place] = optimum.beta[at];
                fit.failures[place] =
                    optimum.infinite.contains(&at).then_some(ModelError::Infinite);
                for (other, beside) in self.places.iter().copied().enumerate() {
                    fit.covariance[(place, beside)] = covariance[(at, other)];
                    fit.model_covariance[(place, beside)] = optimum.covariance[(at, other)];
                }
            }
            fit.ln_likelihood = optimum.ln_likelihood;
            fit.is_firth = optimum.is_firth;
            fit.is_infinite = !optimum.infinite.is_empty();
        }
        self.aliased.iter().for_each(|place| fit.failures[*place] = Some(ModelError::Aliased));
        Ok(fit)
    }

    fn optimum(&self, at_start: Derivatives) -> Option<Optimum> {
        let plain = self.maximise(at_start, false);
        if !L::USES_FIRTH {
            return plain;
        }
        plain.filter(|optimum| optimum.infinite.is_empty()).or_else(|| {
            let start = self.likelihood.start(&self.layout);
            self.maximise(self.likelihood.firth_derivatives(&self.layout, &start)?, true)
        })
    }

    fn maximise(&self, at_start: Derivatives, is_firth: bool) -> Option<Optimum> {
        let rows = L::rows_to_settle(&self.layout);
        let mut objective =
            LogLikelihood { model: self, rows, is_firth, was_level: false, infinite: Vec::new() };
        let start = iterate(self.likelihood.start(&self.layout), at_start);
        let (last, step) = newton::maximise(&mut objective, start);
        Some(Optimum {
            beta: last.beta + step?,
            ln_likelihood: last.value,
            covariance: last.state.covariance?,
            infinite: objective.infinite,
            is_firth,
        })
    }
}

struct LogLikelihood<'a, 'l, 'd, L: Likelihood> {
    model: &'a FullRankModel<'l, 'd, L>,
    /// See [`Likelihood::rows_to_settle`].
    rows: Option<&'a DesignMatrix<'a>>,
    is_firth: bool,
    /// Whether the step before gained next to nothing.
    was_level: bool,
    infinite: Vec<usize>,
}

struct ScoreAndCovariance {
    score: DVector<f64>,
    /// The inverse of the information, unless that is singular.
    covariance: Option<DMatrix<f64>>,
}

fn iterate(beta: DVector<f64>, derivatives: Derivatives) -> Iterate<ScoreAndCovariance> {
    let Derivatives { ln_likelihood, score, information } = derivatives;
    let state = ScoreAndCovariance { score, covariance: inverse(&information) };
    Iterate { beta, value: ln_likelihood, state }
}

impl<L: Likelihood> Objective for LogLikelihood<'_, '_, '_, L> {
    type State = ScoreAndCovariance;

    /// Firth's steps converge only linearly, since they leave out the penalty's exact curvature.
    fn most_steps(&self) -> usize {
        match (self.rows.is_some(), self.is_firth) {
            (true, false) => 60,
            (false, false) => 200,
            (true, true) => 1000,
            (false, true) => 2000,
        }
    }

    fn evaluate(&self, beta: DVector<f64>) -> Option<Iterate<Self::State>> {
        let FullRankModel { likelihood, layout, .. } = self.model;
        let derivatives = match self.is_firth {
            true => likelihood.firth_derivatives(layout, &beta)?,
            false => likelihood.derivatives(layout, &beta),
        };
        let tried = iterate(beta, derivatives);
        let is_sound = tried.value.is_finite() && tried.state.covariance.is_some();
        // Where rows decide, singular information is a sign of separation, and ends the search.
        (is_sound || self.rows.is_some()).then_some(tried)
    }

    fn step(&mut self, from: &Iterate<Self::State>, round: usize) -> NewtonStep {
        let Some(covariance) = &from.state.covariance else { return NewtonStep::Stop };
        // β ← β + I⁻¹U, with the information I and the score U.
        let step = covariance * &from.state.score;
        // Twice what the step should add to the log-likelihood.
        let gain = step.dot(&from.state.score);
        let has_converged = match self.rows {
            Some(design) => moves_no_row(design, &step, gain),
            None if self.is_firth => step.amax() < TOLERANCE || gain < 1e-14,
            None => step.amax() < TOLERANCE || self.diverges(&step, gain, covariance),
        };
        match has_converged {
            true => NewtonStep::Last(step),
            // The penalty can double the curvature, and full steps then swing about the maximum.
            false if self.is_firth && self.rows.is_none() && round > 20 => {
                NewtonStep::Next(newton::shortened(step, LONGEST_STEP) / 1.5)
            }
            false => NewtonStep::Next(newton::shortened(step, LONGEST_STEP)),
        }
    }
}

impl<L: Likelihood> LogLikelihood<'_, '_, '_, L> {
    /// Where the likelihood levels off while some coefficients keep moving, those are infinite, and
    /// the rest have reached their limits.
    fn diverges(&mut self, step: &DVector<f64>, gain: f64, covariance: &DMatrix<f64>) -> bool {
        let is_level = gain < FLAT_GAIN_THRESHOLD;
        if std::mem::replace(&mut self.was_level, is_level)
            && is_level
            && step.amax() > DIVERGING_STEP_THRESHOLD
        {
            // One that is compared only with infinite ones stands still, but nothing is known of it.
            self.infinite = Vec::from_iter((0..step.len()).filter(|at| {
                step[*at].abs() > DIVERGING_STEP_THRESHOLD
                    || covariance[(*at, *at)] > UNBOUNDED_VARIANCE
            }));
        }
        !self.infinite.is_empty()
    }
}

/// Under separation the likelihood levels off while some rows' linear predictors keep growing.
fn moves_no_row(design: &DesignMatrix, step: &DVector<f64>, gain: f64) -> bool {
    // The gain is a weighted sum of squared moves, so a large one spares a look at each row.
    gain <= TOLERANCE * TOLERANCE * (design.rows + step.len()) as f64
        && design.linear_predictors(step.as_slice(), None).iter().all(|by| by.abs() < TOLERANCE)
}

//! Logistic regression with the adaptive lasso (Zou 2006), its penalty chosen by BIC.

use libm::{exp, log, log1p};
use nalgebra::{DMatrix, DVector};

use super::lanes::dot;
use super::matrix;

const PENALTIES: usize = 100;
/// The last penalty, as a share of the first.
const LEAST_PENALTY: f64 = 1e-3;
const WEIGHTS: (f64, f64) = (1e-4, 1e4);

/// Columns with a mean of 0 and a mean square of 1, and outcomes of both kinds.
pub struct Problem<'a> {
    pub columns: &'a [Vec<f64>],
    pub outcomes: &'a [bool],
}

#[derive(Debug, Clone)]
pub struct Point {
    pub penalty: f64,
    pub intercept: f64,
    pub slopes: Vec<f64>,
    pub bic: f64,
}

fn chance(logit: f64) -> f64 {
    1.0 / (1.0 + exp(-logit))
}

impl Problem<'_> {
    /// The point of least BIC, and each column's weight in the penalty.
    pub fn choose(&self) -> (Point, Vec<f64>) {
        let weights = self.weights();
        let best =
            self.path(&weights).into_iter().min_by(|one, other| one.bic.total_cmp(&other.bic));
        (best.expect("a path starts with the null model"), weights)
    }

    fn size(&self) -> f64 {
        self.outcomes.len() as f64
    }

    fn null(&self) -> Point {
        let cases = self.outcomes.iter().filter(|own| **own).count() as f64;
        Point {
            penalty: 0.0,
            intercept: log(cases / (self.size() - cases)),
            slopes: vec![0.0; self.columns.len()],
            bic: 0.0,
        }
    }

    /// From a ridge fit, which exists even where cases are separated or the columns outnumber them.
    fn weights(&self) -> Vec<f64> {
        let ridge = self.columns.len() as f64 / self.size();
        let start = self.solve(self.null(), &vec![0.0; self.columns.len()], ridge);
        start.slopes.iter().map(|slope| (1.0 / slope.abs()).clamp(WEIGHTS.0, WEIGHTS.1)).collect()
    }

    /// It ends early where the number of slopes alone costs more than the null model.
    pub fn path(&self, weights: &[f64]) -> Vec<Point> {
        let (mut point, mut path) = (self.null(), Vec::<Point>::new());
        let residuals = Vec::from_iter(
            self.outcomes.iter().map(|own| f64::from(*own) - chance(point.intercept)),
        );
        let pulls = self
            .columns
            .iter()
            .zip(weights)
            .map(|(column, weight)| dot(column, &residuals).abs() / (self.size() * weight));
        let first = pulls.fold(0.0, f64::max);
        for step in 0..PENALTIES {
            point.penalty = first * exp(log(LEAST_PENALTY) * step as f64 / (PENALTIES - 1) as f64);
            if step > 0 {
                let prices = Vec::from_iter(weights.iter().map(|weight| weight * point.penalty));
                point = self.solve(point, &prices, 0.0);
            }
            let price = log(self.size())
                * (1 + point.slopes.iter().filter(|slope| **slope != 0.0).count()) as f64;
            point.bic = self.deviance(&point) + price;
            path.push(point.clone());
            if price > path[0].bic {
                break;
            }
        }
        path
    }

    fn logits(&self, point: &Point) -> Vec<f64> {
        let mut logits = vec![point.intercept; self.outcomes.len()];
        for (column, slope) in
            self.columns.iter().zip(&point.slopes).filter(|(_, slope)| **slope != 0.0)
        {
            logits.iter_mut().zip(column).for_each(|(logit, value)| *logit += slope * value);
        }
        logits
    }

    fn deviance(&self, point: &Point) -> f64 {
        let against = self
            .logits(point)
            .into_iter()
            .zip(self.outcomes)
            .map(|(logit, is_case)| if *is_case { -logit } else { logit });
        2.0 * against.map(|logit| logit.max(0.0) + log1p(exp(-logit.abs()))).sum::<f64>()
    }

    /// Minimises deviance / 2n + Σ price·|β| + ridge·‖β‖² / 2 by Newton steps, halved where they overshoot.
    fn solve(&self, mut point: Point, prices: &[f64], ridge: f64) -> Point {
        let cost = |point: &Point| {
            let penalties = point
                .slopes
                .iter()
                .zip(prices)
                .map(|(slope, price)| price * slope.abs() + ridge * slope * slope / 2.0);
            self.deviance(point) / (2.0 * self.size()) + penalties.sum::<f64>()
        };
        let mut least = cost(&point);
        for _ in 0..100 {
            let mut next = self.descend(&point, prices, ridge);
            for _ in 0..30 {
                if cost(&next) <= least + 1e-15 {
                    break;
                }
                next.intercept = next.intercept.midpoint(point.intercept);
                next.slopes
                    .iter_mut()
                    .zip(&point.slopes)
                    .for_each(|(new, old)| *new = new.midpoint(*old));
            }
            point = next;
            if std::mem::replace(&mut least, cost(&point)) - least < 1e-12 {
                break;
            }
        }
        point
    }

    /// Coordinate descent on the quadratic approximation at `start`. Between sweeps of all columns
    /// it sweeps those that are in the model.
    fn descend(&self, start: &Point, prices: &[f64], ridge: f64) -> Point {
        let (mut point, chances) =
            (start.clone(), Vec::from_iter(self.logits(start).into_iter().map(chance)));
        let masses =
            Vec::from_iter(chances.iter().map(|own| (own * (1.0 - own)).max(1e-9) / self.size()));
        let mut residuals = Vec::from_iter(
            chances
                .iter()
                .zip(self.outcomes)
                .map(|(own, is_case)| (f64::from(*is_case) - own) / self.size()),
        );
        let (mass, mut is_full) = (masses.iter().sum::<f64>(), true);
        let mut curvatures = vec![None; self.columns.len()];
        for _ in 0..2000 {
            let shift = residuals.iter().sum::<f64>() / mass;
            residuals
                .iter_mut()
                .zip(&masses)
                .for_each(|(residual, mass)| *residual -= shift * mass);
            point.intercept += shift;
            let mut largest = mass * shift * shift;
            for (at, slope) in
                point.slopes.iter_mut().enumerate().filter(|(_, slope)| is_full || **slope != 0.0)
            {
                let (column, score) = (&self.columns[at], dot(&self.columns[at], &residuals));
                if *slope == 0.0 && score.abs() <= prices[at] {
                    continue;
                }
                let curvature: f64 = *curvatures[at].get_or_insert_with(|| {
                    column.iter().zip(&masses).map(|(value, mass)| mass * value * value).sum()
                });
                let pull = score + curvature * *slope;
                let new = pull.signum() * (pull.abs() - prices[at]).max(0.0) / (curvature + ridge);
                let step = new - std::mem::replace(slope, new);
                residuals
                    .iter_mut()
                    .zip(&masses)
                    .zip(column)
                    .for_each(|((residual, mass), value)| *residual -= step * mass * value);
                largest = largest.max(curvature * step * step);
            }
            if is_full && largest < 1e-14 {
                break;
            }
            is_full = largest < 1e-14;
        }
        point
    }

    /// Zou's sandwich (his section 3.6). A slope of 0 has none.
    pub fn standard_errors(&self, point: &Point, weights: &[f64]) -> Vec<Option<f64>> {
        let active = Vec::from_iter((0..weights.len()).filter(|at| point.slopes[*at] != 0.0));
        let spreads = Vec::from_iter(
            self.logits(point).into_iter().map(chance).map(|own| (own * (1.0 - own)).sqrt()),
        );
        let cell = |row: usize, at: usize| {
            spreads[row] * active.get(at).map_or(1.0, |at| self.columns[*at][row])
        };
        let design = DMatrix::from_fn(spreads.len(), active.len() + 1, cell);
        let information = design.tr_mul(&design);
        let ridge = |at: usize, _| {
            active.get(at).map_or(0.0, |at| {
                self.size() * point.penalty * weights[*at] / point.slopes[*at].abs()
            })
        };
        let bread = matrix::inverse(
            &(&information + DMatrix::from_diagonal(&DVector::from_fn(active.len() + 1, ridge))),
        );
        let mut errors = vec![None; weights.len()];
        for (place, at) in active.iter().enumerate() {
            errors[*at] = bread
                .as_ref()
                .map(|bread| bread.column(place).dot(&(&information * bread.column(place))).sqrt());
        }
        errors
    }
}

//! Logistic regression by Newton's method, with Firth's penalty where the data are separated.

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::design::{CHUNK, centre_and_spread};
use super::fit::{Coefficient, Failure, Fit, Gap, Sums};
use super::lanes::{add_scaled, dot, each_dot, exp_of_negative, vectorised};
use super::matrix::{independent_columns, inverse, ln_determinant};
use super::robust::{self, Clusters};

/// So many rows are standardised at a time, and stay in the cache for all their sums.
const TILE: usize = 256;
/// A fit has converged when a step moves no row's log odds by more than this.
const TOLERANCE: f64 = 1e-8;

/// What is known of each row besides its columns.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub outcome: &'a [bool],
    /// These need `clusters`, since the plain errors of weighted rows mean nothing.
    pub weights: Option<&'a [f64]>,
    /// With these, errors are robust to dependence between rows of one cluster.
    pub clusters: Option<&'a [u32]>,
}

pub fn fit(columns: &[&[f64]], rows: Rows) -> Result<Fit, Failure> {
    fit_then(columns, rows, |_, _| ()).map(|(fit, ())| fit)
}

/// Also gives each row's fitted log odds.
pub fn fit_with_scores(columns: &[&[f64]], rows: Rows) -> Result<(Fit, Vec<f64>), Failure> {
    fit_then(columns, rows, |model, beta| model.log_odds(beta))
}

fn fit_then<T>(
    columns: &[&[f64]],
    Rows { outcome, weights, clusters }: Rows,
    also: impl FnOnce(&Design, &DVector<f64>) -> T,
) -> Result<(Fit, T), Failure> {
    // Firth's penalty counts as a fixed number of rows, so weights must average 1.
    let mean_weight = weights.and_then(super::summary::mean).unwrap_or(1.0);
    let weights = weights.map(|own| Vec::from_iter(own.iter().map(|weight| weight / mean_weight)));
    let all: Vec<Column> = columns.par_iter().map(|values| Column::new(values)).collect();
    let mut model = Design { columns: all.clone(), outcome, weights: weights.as_deref() };
    // At the start all rows have one chance, so the information is a multiple of XᵀX.
    let mut at_start = model.sums(&model.start(), None);
    let (kept, is_identified) = independent_columns(&at_start.information);
    if kept.len() < model.width() {
        model.columns = kept.iter().skip(1).map(|column| all[column - 1]).collect();
        at_start = model.sums(&model.start(), None);
    }

    let plain = model.maximise(at_start, false);
    let is_firth = plain.is_none();
    let with_penalty = || model.maximise(model.evaluate(&model.start(), true)?, true);
    let (beta, at_optimum) = plain.or_else(with_penalty).ok_or(Failure::NoConvergence)?;
    let covariance = inverse(&at_optimum.information).ok_or(Failure::NoConvergence)?;
    let mut variances = covariance.diagonal();
    if let Some(clusters) = clusters {
        variances =
            robust::variances(&covariance, model.score_variance(&beta, clusters)?, is_firth);
    }

    let (mut intercept, mut coefficients) = (beta[0], vec![Err(Gap::Aliased); columns.len()]);
    for (position, column) in kept.iter().enumerate().skip(1) {
        let Column { centre, scale, .. } = all[column - 1];
        let coefficient = Coefficient {
            estimate: beta[position] * scale,
            se: variances[position].sqrt() * scale,
        };
        intercept -= coefficient.estimate * centre;
        coefficients[column - 1] =
            if is_identified[*column] { coefficient.checked() } else { Err(Gap::Aliased) };
    }
    Ok((Fit { intercept: Some(intercept), coefficients, is_firth }, also(&model, &beta)))
}

#[derive(Clone, Copy)]
struct Column<'a> {
    values: &'a [f64],
    centre: f64,
    scale: f64,
}

impl<'a> Column<'a> {
    fn new(values: &'a [f64]) -> Self {
        let (centre, spread) = centre_and_spread(values);
        Column { values, centre, scale: spread.recip() }
    }

    #[inline(always)]
    fn standard(&self, value: f64) -> f64 {
        (value - self.centre) * self.scale
    }
}

/// Coefficients start with the intercept's, which has no column here.
struct Design<'a> {
    columns: Vec<Column<'a>>,
    outcome: &'a [bool],
    weights: Option<&'a [f64]>,
}

/// A row's terms, each precise even where p rounds to 0 or 1.
struct Terms {
    /// The log-likelihood is −ln(1 + odds) − shortfall.
    odds: f64,
    shortfall: f64,
    /// y − p and p(1 − p).
    miss: f64,
    spread: f64,
}

impl Terms {
    #[inline(always)]
    fn new(log_odds: f64, is_case: bool) -> Terms {
        let odds = exp_of_negative(log_odds);
        let larger = 1.0 / (1.0 + odds);
        let smaller = odds * larger;
        let is_expected = (log_odds >= 0.0) == is_case;
        let (miss, shortfall) = if is_expected { (smaller, 0.0) } else { (larger, log_odds.abs()) };
        Terms {
            odds,
            shortfall,
            miss: if is_case { miss } else { -miss },
            spread: smaller * larger,
        }
    }
}

impl Design<'_> {
    fn width(&self) -> usize {
        self.columns.len() + 1
    }

    fn start(&self) -> DVector<f64> {
        let cases = self.outcome.iter().filter(|is_case| **is_case).count() as f64;
        let mut beta = DVector::zeros(self.width());
        beta[0] = libm::log((cases + 0.5) / (self.outcome.len() as f64 - cases + 0.5));
        beta
    }

    fn log_odds(&self, beta: &DVector<f64>) -> Vec<f64> {
        let mut all = vec![beta[0]; self.outcome.len()];
        all.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, sums)| {
            for (column, factor) in self.columns.iter().zip(beta.iter().skip(1)) {
                let rows = sums.iter_mut().zip(&column.values[chunk * CHUNK..]);
                rows.for_each(|(sum, value)| *sum += factor * column.standard(*value));
            }
        });
        all
    }

    fn no_sums(&self) -> Sums {
        let (score, information) =
            (DVector::zeros(self.width()), DMatrix::zeros(self.width(), self.width()));
        Sums { ln_likelihood: 0.0, score, information }
    }

    /// Given the inverse of the plain information, each row also counts as half its leverage
    /// of a case and of a non-case. That gives Firth's score, and the information that logistf uses.
    fn sums(&self, beta: &DVector<f64>, firth: Option<&DMatrix<f64>>) -> Sums {
        let of_chunk = |start: usize| {
            vectorised(
                #[inline(always)]
                || {
                    let (mut sums, mut cells) = (self.no_sums(), vec![1.0; TILE * self.width()]);
                    for first in (start..self.outcome.len().min(start + CHUNK)).step_by(TILE) {
                        self.add_tile(first, &mut cells, beta, firth, &mut sums);
                    }
                    sums
                },
            )
        };
        let starts = (0..self.outcome.len()).into_par_iter().step_by(CHUNK);
        let chunks: Vec<Sums> = starts.map(of_chunk).collect();
        let mut total = chunks.into_iter().fold(self.no_sums(), |total, chunk| Sums {
            ln_likelihood: total.ln_likelihood + chunk.ln_likelihood,
            score: total.score + chunk.score,
            information: total.information + chunk.information,
        });
        total.information.fill_lower_triangle_with_upper_triangle();
        total
    }

    #[inline(always)]
    fn add_tile(
        &self,
        first: usize,
        cells: &mut [f64],
        beta: &DVector<f64>,
        firth: Option<&DMatrix<f64>>,
        sums: &mut Sums,
    ) {
        let rows = TILE.min(self.outcome.len() - first);
        for (cells, column) in cells[TILE..].chunks_mut(TILE).zip(&self.columns) {
            for (cell, value) in cells.iter_mut().zip(&column.values[first..]) {
                *cell = column.standard(*value);
            }
        }
        let columns = Vec::from_iter(cells.chunks(TILE).map(|own| &own[..rows]));
        let outcome = &self.outcome[first..][..rows];
        let copies = self.weights.map_or(columns[0], |all| &all[first..][..rows]);

        let (log_odds, [mut odds, mut shortfalls, mut misses, mut spreads]) =
            (combined(&columns, beta.as_slice()), [[0.0; TILE]; 4]);
        for row in 0..rows {
            let own = Terms::new(log_odds[row], outcome[row]);
            (odds[row], shortfalls[row]) = (own.odds, own.shortfall);
            (misses[row], spreads[row]) = (own.miss, own.spread);
        }
        sums.ln_likelihood -= dot(copies, &shortfalls)
            + match self.weights {
                Some(_) => copies.iter().zip(odds).map(|(n, odds)| n * libm::log1p(odds)).sum(),
                // No factor is above 2, so one logarithm serves the tile.
                None => libm::log(odds.iter().map(|odds| 1.0 + odds).product()),
            };

        let (mut residuals, mut weights) = ([0.0; TILE], [0.0; TILE]);
        for row in 0..rows {
            (residuals[row], weights[row]) =
                (copies[row] * misses[row], copies[row] * spreads[row]);
        }
        if let Some(inverse) = firth {
            let mut distances = [0.0; TILE];
            for (column, line) in columns.iter().zip(inverse.as_slice().chunks(columns.len())) {
                let combination = combined(&columns, line);
                (0..rows).for_each(|row| distances[row] += column[row] * combination[row]);
            }
            for row in 0..rows {
                let leverage = weights[row] * distances[row];
                residuals[row] += leverage * (0.5 - f64::from(outcome[row]) + misses[row]);
                weights[row] += leverage * spreads[row];
            }
        }
        each_dot(&residuals[..rows], &columns, |at, sum| sums.score[at] += sum);
        for (at, line) in sums.information.as_mut_slice().chunks_mut(columns.len()).enumerate() {
            let mut weighted = [0.0; TILE];
            for ((product, weight), cell) in weighted.iter_mut().zip(&weights).zip(columns[at]) {
                *product = weight * cell;
            }
            each_dot(&weighted[..rows], &columns[..=at], |other, sum| line[other] += sum);
        }
    }

    fn evaluate(&self, beta: &DVector<f64>, is_firth: bool) -> Option<Sums> {
        let plain = self.sums(beta, None);
        if !is_firth {
            return Some(plain);
        }
        let ln_likelihood = plain.ln_likelihood + ln_determinant(&plain.information)? / 2.0;
        Some(Sums { ln_likelihood, ..self.sums(beta, Some(&inverse(&plain.information)?)) })
    }

    /// Under separation the plain likelihood levels off while some rows' log odds keep running
    /// away. So convergence is judged by those, and not by the likelihood.
    fn maximise(&self, mut current: Sums, is_firth: bool) -> Option<(DVector<f64>, Sums)> {
        let mut beta = self.start();
        for _ in 0..if is_firth { 1000 } else { 60 } {
            let mut step = inverse(&current.information)? * &current.score;
            // The gain is a weighted sum of squared moves, so a large one spares a look at each row.
            let most_gain = TOLERANCE * TOLERANCE * (self.outcome.len() + self.width()) as f64;
            if step.dot(&current.score) <= most_gain
                && self.log_odds(&step).iter().all(|moved| moved.abs() < TOLERANCE)
            {
                return Some((beta + step, current));
            }
            // From a rare outcome, a full step can leap to where weights vanish.
            step *= (5.0 / step.amax()).min(1.0);
            let floor = current.ln_likelihood - 1e-11 * (1.0 + current.ln_likelihood.abs());
            (beta, current) = (0..40).find_map(|_| {
                let tried = &beta + &step;
                step /= 2.0;
                self.evaluate(&tried, is_firth)
                    .filter(|sums| sums.ln_likelihood >= floor)
                    .map(|sums| (tried, sums))
            })?;
        }
        None
    }

    /// With the factor G / (G − 1) for G clusters.
    fn score_variance(
        &self,
        beta: &DVector<f64>,
        clusters: &[u32],
    ) -> Result<DMatrix<f64>, Failure> {
        let clusters = Clusters::new(clusters, None, &Vec::from_iter(0..clusters.len() as u32));
        let log_odds = self.log_odds(beta);
        let (variance, count) = clusters.score_variance(self.width(), |row, sums| {
            let residual = self.weights.map_or(1.0, |all| all[row])
                * Terms::new(log_odds[row], self.outcome[row]).miss;
            let cells = self.columns.iter().map(|column| column.standard(column.values[row]));
            let pairs = sums.iter_mut().zip([1.0].into_iter().chain(cells));
            pairs.for_each(|(sum, cell)| *sum += residual * cell);
        })?;
        Ok(variance * (count / (count - 1.0)))
    }
}

#[inline(always)]
fn combined(columns: &[&[f64]], factors: &[f64]) -> [f64; TILE] {
    let mut sums = [0.0; TILE];
    for (column, factor) in columns.iter().zip(factors) {
        add_scaled(&mut sums, *factor, column);
    }
    sums
}

#[cfg(test)]
mod tests {
    use libm::exp;

    use super::super::assert_close;
    use super::*;

    const X: [f64; 12] = [1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12.];
    const Z: [f64; 12] = [0., 1., 0., 1., 1., 0., 0., 1., 0., 1., 1., 0.];

    fn fit(columns: &[&[f64]], outcome: &[bool], clusters: Option<&[u32]>) -> Result<Fit, Failure> {
        super::fit(columns, Rows { outcome, weights: None, clusters })
    }

    fn outcome() -> [bool; 12] {
        [0, 0, 1, 0, 0, 1, 0, 1, 1, 0, 1, 1].map(|y| y == 1)
    }

    fn check(fit: &Fit, expected: [(f64, f64); 2]) {
        for (found, (estimate, se)) in fit.coefficients.iter().zip(expected) {
            assert_close(found.unwrap().estimate, estimate, 1e-6);
            assert_close(found.unwrap().se, se, 1e-6);
        }
    }

    #[test]
    fn matches_glm_of_r_4_5() {
        let fit = fit(&[&X, &Z], &outcome(), None).unwrap();
        assert!(!fit.is_firth);
        assert_close(fit.intercept.unwrap(), -1.628376960481368, 1e-9);
        check(
            &fit,
            [(0.420040394741995, 0.258630790216411), (-2.167348357880138, 1.667852642473303)],
        );
    }

    #[test]
    fn clustered_errors_match_the_sandwich_worked_out_in_r_4_5() {
        // S = rowsum(model.matrix(m) * (y - fitted(m)), g); vcov(m) %*% crossprod(S) %*% vcov(m) * 6/5
        let fit = fit(&[&X, &Z], &outcome(), Some(&[1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6])).unwrap();
        check(
            &fit,
            [(0.420040394741995, 0.195812847265587), (-2.167348357880138, 2.323974054691617)],
        );
    }

    #[test]
    fn separation_by_a_number_matches_logistf_1_26() {
        let fit = fit(&[&X, &Z], &X.map(|x| x > 6.0), None).unwrap();
        assert!(fit.is_firth);
        check(
            &fit,
            [(0.752461181191223, 0.363061066794606), (-0.193738997716038, 1.532395306970438)],
        );
    }

    #[test]
    fn one_empty_cell_among_many_rows_is_separation_and_adds_a_half_to_each_cell() {
        let exposed: Vec<f64> = (0..20_000).map(|row| f64::from(row < 3)).collect();
        let outcome: Vec<bool> = (0..20_000).map(|row| row >= 19_000).collect();
        let fit = fit(&[&exposed], &outcome, None).unwrap();
        assert!(fit.is_firth);
        assert_close(
            exp(fit.coefficients[0].unwrap().estimate),
            (0.5 / 3.5) / (1000.5 / 18_997.5),
            1e-7,
        );
    }

    #[test]
    fn the_scale_of_a_column_changes_only_its_own_coefficient() {
        let fit =
            fit(&[&X.map(|x| 1e9 + x * 1e-3), &Z.map(|z| z * 1e12)], &outcome(), None).unwrap();
        assert!(!fit.is_firth);
        assert_close(fit.coefficients[0].unwrap().estimate, 420.04, 1e-3);
    }

    #[test]
    fn columns_that_cannot_be_told_apart_get_no_estimate_and_the_rest_keep_theirs() {
        let fit = fit(&[&Z, &X, &Z.map(|z| 1.0 - z), &[7.0; 12]], &outcome(), None).unwrap();
        assert_eq!(
            fit.coefficients.iter().map(Result::is_ok).collect::<Vec<_>>(),
            [false, true, false, false]
        );
        assert_close(fit.coefficients[1].unwrap().estimate, 0.420040394741995, 1e-9);
    }
}

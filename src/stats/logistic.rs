//! Logistic regression by Newton's method, with Firth's penalty where the data are separated.

use libm::{exp, log1p};
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::design::{CHUNK, add_scaled, centre_and_spread, dot};
use super::fit::{Coefficient, Failure, Fit, Gap, Sums};
use super::matrix::{independent_columns, inverse, ln_determinant};
use super::robust::{self, Clusters};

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
    fit_with_scores(columns, rows).map(|(fit, _)| fit)
}

/// Also gives each row's fitted log odds.
pub fn fit_with_scores(columns: &[&[f64]], rows: Rows) -> Result<(Fit, Vec<f64>), Failure> {
    let Rows { outcome, weights, clusters } = rows;
    // Firth's penalty counts as a fixed number of rows, so weights must average 1.
    let mean_weight = weights.and_then(super::summary::mean).unwrap_or(1.0);
    let weights: Vec<f64> =
        (0..outcome.len()).map(|row| weights.map_or(1.0, |own| own[row] / mean_weight)).collect();
    let scales: Vec<(f64, f64)> = columns.iter().map(|column| centre_and_spread(column)).collect();
    let standard = |row: usize, column: usize| match column.checked_sub(1) {
        Some(at) => (columns[at][row] - scales[at].0) / scales[at].1,
        None => 1.0,
    };
    let design = |kept: &[usize]| Design {
        cells: (0..outcome.len())
            .flat_map(|row| kept.iter().map(move |column| standard(row, *column)))
            .collect(),
        width: kept.len(),
        outcome,
        weights: &weights,
    };
    let mut model = design(&Vec::from_iter(0..=columns.len()));
    let (kept, is_identified) =
        independent_columns(&model.sums(&DVector::zeros(model.width), None).information);
    if kept.len() < model.width {
        model = design(&kept);
    }

    let plain = model.maximise(false);
    let is_firth = plain.is_none();
    let (beta, at_optimum) =
        plain.or_else(|| model.maximise(true)).ok_or(Failure::NoConvergence)?;
    let covariance = inverse(&at_optimum.information).ok_or(Failure::NoConvergence)?;
    let mut variances = covariance.diagonal();
    if let Some(clusters) = clusters {
        variances =
            robust::variances(&covariance, model.score_variance(&beta, clusters)?, is_firth);
    }

    let (mut intercept, mut coefficients) = (beta[0], vec![Err(Gap::Aliased); columns.len()]);
    for (position, column) in kept.iter().enumerate().skip(1) {
        let (centre, spread) = scales[column - 1];
        let coefficient = Coefficient {
            estimate: beta[position] / spread,
            se: variances[position].sqrt() / spread,
        };
        intercept -= coefficient.estimate * centre;
        coefficients[column - 1] =
            if is_identified[*column] { coefficient.checked() } else { Err(Gap::Aliased) };
    }
    let scores = model.cells.chunks_exact(model.width).map(|row| dot(row, beta.as_slice()));
    Ok((Fit { intercept: Some(intercept), coefficients, is_firth }, scores.collect()))
}

struct Design<'a> {
    /// Row by row: 1 for the intercept, then the standardised columns.
    cells: Vec<f64>,
    width: usize,
    outcome: &'a [bool],
    weights: &'a [f64],
}

/// A row's log-likelihood, y − p and p(1 − p), each precise even where p rounds to 0 or 1.
fn row_terms(log_odds: f64, is_case: bool) -> (f64, f64, f64) {
    let odds = exp(-log_odds.abs());
    let (smaller, larger) = (odds / (1.0 + odds), 1.0 / (1.0 + odds));
    let is_expected = (log_odds >= 0.0) == is_case;
    let ln_likelihood = -log1p(odds) - if is_expected { 0.0 } else { log_odds.abs() };
    let miss = if is_expected { smaller } else { larger };
    (ln_likelihood, if is_case { miss } else { -miss }, smaller * larger)
}

impl Design<'_> {
    /// Given the inverse of the plain information, each row also counts as half its leverage
    /// of a case and of a non-case. That gives Firth's score, and the information that logistf uses.
    fn sums(&self, beta: &DVector<f64>, firth: Option<&DMatrix<f64>>) -> Sums {
        let width = self.width;
        let zero = || Sums {
            ln_likelihood: 0.0,
            score: DVector::zeros(width),
            information: DMatrix::zeros(width, width),
        };
        let of_chunk = |((cells, outcome), weights): ((&[f64], &[bool]), &[f64])| {
            let mut sums = zero();
            for ((row, is_case), copies) in cells.chunks_exact(width).zip(outcome).zip(weights) {
                let (ln_likelihood, miss, spread) = row_terms(dot(row, beta.as_slice()), *is_case);
                let (mut residual, mut weight) = (copies * miss, copies * spread);
                if let Some(inverse) = firth {
                    let leverage = weight
                        * inverse
                            .as_slice()
                            .chunks_exact(width)
                            .zip(row)
                            .map(|(line, x)| x * dot(line, row))
                            .sum::<f64>();
                    residual += leverage * (0.5 - f64::from(*is_case) + miss);
                    weight += leverage * spread;
                }
                sums.ln_likelihood += copies * ln_likelihood;
                let lines = sums.information.as_mut_slice().chunks_exact_mut(width);
                for (column, (line, x)) in lines.zip(row).enumerate() {
                    sums.score[column] += x * residual;
                    line[..=column]
                        .iter_mut()
                        .zip(row)
                        .for_each(|(sum, other)| *sum += weight * x * other);
                }
            }
            sums
        };
        let chunks: Vec<Sums> = self
            .cells
            .par_chunks(CHUNK * width)
            .zip(self.outcome.par_chunks(CHUNK))
            .zip(self.weights.par_chunks(CHUNK))
            .map(of_chunk)
            .collect();
        let mut total = chunks.into_iter().fold(zero(), |total, chunk| Sums {
            ln_likelihood: total.ln_likelihood + chunk.ln_likelihood,
            score: total.score + chunk.score,
            information: total.information + chunk.information,
        });
        total.information.fill_lower_triangle_with_upper_triangle();
        total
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
    fn maximise(&self, is_firth: bool) -> Option<(DVector<f64>, Sums)> {
        let cases = self.outcome.iter().filter(|is_case| **is_case).count() as f64;
        let mut beta = DVector::zeros(self.width);
        beta[0] = libm::log((cases + 0.5) / (self.outcome.len() as f64 - cases + 0.5));
        let mut current = self.evaluate(&beta, is_firth)?;
        for _ in 0..if is_firth { 1000 } else { 60 } {
            let mut step = inverse(&current.information)? * &current.score;
            let moved = self
                .cells
                .par_chunks(self.width)
                .map(|row| dot(row, step.as_slice()).abs())
                .reduce(|| 0.0, f64::max);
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
            if moved < TOLERANCE {
                return Some((beta, current));
            }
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
        let (variance, count) = clusters.score_variance(self.width, |row, sums| {
            let cells = &self.cells[row * self.width..][..self.width];
            let (_, residual, _) = row_terms(dot(cells, beta.as_slice()), self.outcome[row]);
            add_scaled(sums, self.weights[row] * residual, cells);
        })?;
        Ok(variance * (count / (count - 1.0)))
    }
}

#[cfg(test)]
mod tests {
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

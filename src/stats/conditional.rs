//! Conditional logistic regression, exact for strata of any size.
//!
//! A stratum's denominator sums over every way to choose its m cases. It is proportional to the
//! chance that independent rows with those odds hold exactly m cases, and a discrete Fourier
//! transform gives that chance. With the odds tilted so that m is also the expected number, all but
//! some twenty terms of the transform vanish, so the work grows only with the number of rows.

use std::f64::consts::TAU;
use std::ops::Range;

use libm::{atan2, cos, exp, log, log1p, sin};
use nalgebra::{Complex, DMatrix, DVector};
use rayon::prelude::*;

use super::design::{Design, add_scaled, dot};
use super::fit::{Failure, Fit, Identified, Sums, maximise};
use super::matrix::ln_determinant;
use super::robust::{self, Clusters};

/// Strata are summed in chunks of this size, so that threads cannot change their order.
const STRATA_A_CHUNK: usize = 64;

/// The strata that have both a case and a non-case; the others say nothing.
pub struct Strata {
    /// Where each row stands in the columns, by stratum.
    sources: Vec<u32>,
    is_case: Vec<bool>,
    ranges: Vec<Range<usize>>,
    clusters: Option<Clusters>,
}

/// What the model says of some rows, given the number of cases in each stratum.
struct Moments {
    ln_likelihood: f64,
    /// Each row's chance of being a case, and its factor on xxᵀ in the information.
    rows: Vec<(f64, f64)>,
    /// The rest of the information.
    between: DMatrix<f64>,
}

impl Strata {
    /// With `clusters`, errors are robust to dependence between rows of one cluster.
    pub fn new(is_case: &[bool], strata: &[u32], clusters: Option<&[u32]>) -> Strata {
        let mut all: Vec<u32> = (0..is_case.len() as u32).collect();
        all.sort_by_key(|row| strata[*row as usize]);
        let (mut sources, mut ranges) = (Vec::new(), Vec::new());
        for rows in all.chunk_by(|one, other| strata[*one as usize] == strata[*other as usize]) {
            if rows.iter().any(|row| is_case[*row as usize] != is_case[rows[0] as usize]) {
                ranges.push(sources.len()..sources.len() + rows.len());
                sources.extend_from_slice(rows);
            }
        }
        Strata {
            is_case: sources.iter().map(|row| is_case[*row as usize]).collect(),
            clusters: clusters.map(|clusters| Clusters::new(clusters, Some(strata), &sources)),
            sources,
            ranges,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    /// Where the data are separated, the estimate is Firth's.
    pub fn fit(&self, columns: &[&[f64]]) -> Result<Fit, Failure> {
        let sums = |design: &Design, beta: &DVector<f64>| self.sums(design, beta);
        let Some((identified, at_zero)) =
            Identified::new(columns, &self.sources, self.ranges.len() as f64, sums)
        else {
            return Ok(Fit::all_aliased(columns.len()));
        };
        let design = &identified.design;
        let plain = maximise(at_zero, false, |beta| self.sums(design, beta))
            .filter(|optimum| !optimum.is_infinite.contains(&true));
        let is_firth = plain.is_none();
        let penalised = |beta: &DVector<f64>| self.penalised_sums(design, beta);
        let optimum = plain
            .or_else(|| maximise(penalised(&DVector::zeros(design.width)), true, penalised))
            .ok_or(Failure::NoConvergence)?;
        let mut variances = optimum.covariance.diagonal();
        if let Some(clusters) = &self.clusters {
            let residuals = self.residuals(design, &optimum.beta);
            let add = |row: usize, sums: &mut [f64]| {
                add_scaled(sums, 1.0, &residuals[row * design.width..])
            };
            let (of_score, _) = clusters.score_variance(design.width, add)?;
            variances = robust::variances(&optimum.covariance, of_score, is_firth);
        }
        Ok(identified.fit(&optimum, &variances, is_firth))
    }

    fn moments(&self, design: &Design, beta: &DVector<f64>) -> Moments {
        let none = || Moments {
            ln_likelihood: 0.0,
            rows: Vec::new(),
            between: DMatrix::zeros(design.width, design.width),
        };
        let of_chunk = |ranges: &[Range<usize>]| {
            let mut moments = none();
            for rows in ranges {
                moments.add_stratum(design, beta, rows.clone(), &self.is_case[rows.clone()]);
            }
            moments
        };
        let chunks: Vec<Moments> = self.ranges.par_chunks(STRATA_A_CHUNK).map(of_chunk).collect();
        chunks.into_iter().fold(none(), |mut total, chunk| {
            total.ln_likelihood += chunk.ln_likelihood;
            total.rows.extend(chunk.rows);
            total.between += chunk.between;
            total
        })
    }

    fn sums(&self, design: &Design, beta: &DVector<f64>) -> Sums {
        let Moments { ln_likelihood, rows, between } = self.moments(design, beta);
        let (score, within) =
            design.sums(|row| (f64::from(self.is_case[row]) - rows[row].0, rows[row].1));
        Sums { ln_likelihood, score, information: within + between }
    }

    /// With Firth's penalty, ½ ln det I, whose slope is taken by central differences.
    fn penalised_sums(&self, design: &Design, beta: &DVector<f64>) -> Sums {
        const STEP: f64 = 1e-4;
        let penalty =
            |sums: &Sums| ln_determinant(&sums.information).map_or(f64::NAN, |ln| ln / 2.0);
        let mut sums = self.sums(design, beta);
        sums.ln_likelihood += penalty(&sums);
        for column in 0..design.width {
            let [below, above] = [-STEP, STEP].map(|step| {
                let mut moved = beta.clone();
                moved[column] += step;
                penalty(&self.sums(design, &moved))
            });
            sums.score[column] += (above - below) / (2.0 * STEP);
        }
        sums
    }

    /// Row by row, (y − chance) times the row's distance from its stratum's expected case.
    fn residuals(&self, design: &Design, beta: &DVector<f64>) -> Vec<f64> {
        let chances = self.moments(design, beta).rows;
        let mut residuals = Vec::new();
        for rows in &self.ranges {
            let cases =
                self.is_case[rows.clone()].iter().filter(|is_case| **is_case).count() as f64;
            let mut centre = vec![0.0; design.width];
            rows.clone()
                .for_each(|row| add_scaled(&mut centre, chances[row].0 / cases, design.row(row)));
            for row in rows.clone() {
                let miss = f64::from(self.is_case[row]) - chances[row].0;
                residuals.extend(
                    design.row(row).iter().zip(&centre).map(|(x, centre)| miss * (x - centre)),
                );
            }
        }
        residuals
    }
}

impl Moments {
    fn add_stratum(
        &mut self,
        design: &Design,
        beta: &DVector<f64>,
        rows: Range<usize>,
        is_case: &[bool],
    ) {
        let mut log_odds: Vec<f64> =
            rows.clone().map(|row| dot(design.row(row), beta.as_slice())).collect();
        let cases = is_case.iter().filter(|is_case| **is_case).count();
        let shift = if cases == 1 {
            -log_odds.iter().copied().fold(f64::MIN, f64::max)
        } else {
            tilt(&log_odds, cases)
        };
        log_odds.iter_mut().for_each(|own| *own += shift);
        let start = self.rows.len();
        let ln_denominator = match cases {
            1 => self.add_one_case(&log_odds),
            _ => self.add_many_cases(design, rows.clone(), &log_odds, cases),
        };
        let of_cases =
            log_odds.iter().zip(is_case).filter(|(_, is_case)| **is_case).map(|(own, _)| own);
        self.ln_likelihood += of_cases.sum::<f64>() - ln_denominator;
        let mut mean = DVector::zeros(design.width);
        for (row, (chance, _)) in rows.zip(&self.rows[start..]) {
            add_scaled(mean.as_mut_slice(), *chance, design.row(row));
        }
        self.between.ger(-1.0, &mean, &mean, 1.0);
    }

    fn add_one_case(&mut self, log_odds: &[f64]) -> f64 {
        let total: f64 = log_odds.iter().map(|own| exp(*own)).sum();
        self.rows
            .extend(log_odds.iter().map(|own| exp(*own) / total).map(|chance| (chance, chance)));
        log(total)
    }

    fn add_many_cases(
        &mut self,
        design: &Design,
        rows: Range<usize>,
        log_odds: &[f64],
        cases: usize,
    ) -> f64 {
        let chances: Vec<f64> = log_odds.iter().map(|own| expit(*own)).collect();
        let variance: f64 = chances.iter().map(|chance| chance * (1.0 - chance)).sum();
        // Counts this far from the mean have no chance, so they cannot be taken for it. The number
        // is odd, because at the angle π a row with even odds would give a factor of 0.
        let points = (chances.len() + 1).min((10.0 * variance.sqrt()) as usize + 30) | 1;
        let angles = (0..=points / 2).map(|point| TAU * point as f64 / points as f64);
        let angles = angles.take_while(|angle| variance * (1.0 - cos(*angle)) < 46.0);

        let (mut total, mut own) = (0.0, vec![(0.0, 0.0); chances.len()]);
        let mut between = DMatrix::zeros(design.width, design.width);
        for angle in angles {
            let turn = Complex::new(cos(angle), sin(angle));
            let factor = |chance: f64| turn * chance + (1.0 - chance);
            let product: Complex<f64> = chances.iter().map(|chance| factor(*chance)).product();
            let phase = atan2(product.im, product.re) - angle * cases as f64;
            // Each angle but 0 stands for its negative too.
            let size = product.norm_sqr().sqrt() * if angle == 0.0 { 1.0 } else { 2.0 };
            let term = Complex::new(size * cos(phase), size * sin(phase));
            total += term.re;
            let (mut real, mut imaginary) =
                (DVector::zeros(design.width), DVector::zeros(design.width));
            for ((row, chance), (first, second)) in rows.clone().zip(&chances).zip(&mut own) {
                let share = turn * *chance / factor(*chance);
                *first += (term * share).re;
                *second += (term * share * (1.0 - share)).re;
                add_scaled(real.as_mut_slice(), share.re, design.row(row));
                add_scaled(imaginary.as_mut_slice(), share.im, design.row(row));
            }
            between.ger(1.0, &(&real * term.re - &imaginary * term.im), &real, 1.0);
            between.ger(-1.0, &(&imaginary * term.re + &real * term.im), &imaginary, 1.0);
        }
        self.rows.extend(own.into_iter().map(|(first, second)| (first / total, second / total)));
        self.between += between / total;
        let ln_scale: f64 = log_odds.iter().map(|own| own.max(0.0) + log1p(exp(-own.abs()))).sum();
        log(total / points as f64) + ln_scale
    }
}

fn expit(log_odds: f64) -> f64 {
    1.0 / (1.0 + exp(-log_odds))
}

/// What to add to all log odds so that about `cases` are expected. Any shift gives the same
/// likelihood, so it need not be exact.
fn tilt(log_odds: &[f64], cases: usize) -> f64 {
    let even = log(cases as f64 / (log_odds.len() - cases) as f64);
    let (mut low, mut high) = log_odds
        .iter()
        .fold((f64::MAX, f64::MIN), |(low, high), own| (low.min(even - own), high.max(even - own)));
    for _ in 0..100 {
        let middle = (low + high) / 2.0;
        match log_odds.iter().map(|own| expit(own + middle)).sum::<f64>() - cases as f64 {
            excess if excess > 0.25 => high = middle,
            excess if excess < -0.25 => low = middle,
            _ => break,
        }
    }
    (low + high) / 2.0
}

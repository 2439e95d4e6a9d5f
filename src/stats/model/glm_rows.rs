//! Sums over independent rows, for any [`GlmFamily`].
//!
//! With each row's weight w, gradient g and curvature c, the score is Σ wg·x and the information
//! Σ wc·xxᵀ.

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::design::{CHUNK, DesignColumn, DesignMatrix, Scaling};
use super::family::GlmFamily;
use super::likelihood::Derivatives;
use super::sparse_rows::SparseRows;
use super::tiles::{TILE, Tile};
use crate::stats::lanes::{add_scaled, dot, each_dot, ln_1p_of_share, vectorised};

static ONES: [f64; TILE] = [1.0; TILE];
static ZEROS: [f64; TILE] = [0.0; TILE];

pub(super) struct GlmRows<'a, F, Y> {
    pub family: &'a F,
    pub outcomes: &'a [Y],
    pub weights: Option<&'a [f64]>,
    pub offset: Option<&'a [f64]>,
}

#[derive(Clone, Copy)]
pub(super) enum GlmSums<'a> {
    Plain,
    /// Given the inverse of the plain information: Firth's score, and the information that R's logistf
    /// uses.
    Firth(&'a DMatrix<f64>),
    /// Σ (wg)²·xxᵀ in place of the information.
    SquaredScores,
    /// With no information.
    Score,
}

impl<F: GlmFamily, Y: Copy + Into<f64> + Sync> GlmRows<'_, F, Y> {
    pub fn ln_likelihood(&self, predictors: &[f64]) -> f64 {
        vectorised(
            #[inline(always)]
            || {
                let mut total = 0.0;
                for (tile, predictors) in predictors.chunks(TILE).enumerate() {
                    total += self.tile(tile * TILE, predictors, &mut [[0.0; TILE]; 2]);
                }
                total
            },
        )
    }

    /// Each row's wg, and each row's wc.
    pub fn row_derivatives(&self, predictors: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let mut gradients = self.weights.map_or_else(|| vec![1.0; predictors.len()], Vec::from);
        let mut curvatures = vec![0.0; predictors.len()];
        let rows = gradients.iter_mut().zip(&mut curvatures).zip(self.outcomes).zip(predictors);
        vectorised(
            #[inline(always)]
            || {
                for (((gradient, curvature), outcome), predictor) in rows {
                    let weight = *gradient;
                    let row = self.family.row((*outcome).into(), *predictor);
                    *gradient = weight * row.gradient;
                    *curvature = weight * row.curvature;
                }
            },
        );
        (gradients, curvatures)
    }

    /// `sparse` is the same design, if that is quicker to read by rows.
    pub fn sums(
        &self,
        design: &DesignMatrix,
        sparse: Option<&SparseRows>,
        beta: &DVector<f64>,
        sums: GlmSums,
    ) -> Derivatives {
        let chunks = (0..design.rows).into_par_iter().step_by(CHUNK).map(|start| {
            if let ([only], GlmSums::Plain) = (&design.columns[..], sums) {
                match only.values {
                    DesignColumn::Dense(values) => {
                        return self.of_one_column(start, values, only.scaling, beta);
                    }
                    DesignColumn::Bytes(values) => {
                        return self.of_one_column(start, values, only.scaling, beta);
                    }
                    DesignColumn::Sparse(..) => {}
                }
            }
            vectorised(
                #[inline(always)]
                || {
                    let mut total = Derivatives::zeros(beta.len());
                    let mut cells = vec![1.0; if sparse.is_some() { 0 } else { TILE * beta.len() }];
                    for first in (start..design.rows.min(start + CHUNK)).step_by(TILE) {
                        let tile = match sparse {
                            Some(all) => Tile::Rows(all, first..design.rows.min(first + TILE)),
                            None => Tile::of_columns(design, first, &mut cells),
                        };
                        self.add_tile(first, &tile, beta, sums, &mut total);
                    }
                    total
                },
            )
        });
        Derivatives::of_upper_triangles(beta.len(), chunks.collect())
    }

    /// The plain sums of the chunk from `start` on. With one column the time goes in waiting for
    /// memory, so a single loop reads all of a row and works on it.
    fn of_one_column<X: Copy + Into<f64>>(
        &self,
        start: usize,
        values: &[X],
        scaling: Scaling,
        beta: &DVector<f64>,
    ) -> Derivatives {
        let [intercept, slope] = [beta[0], beta[1]];
        let mut terms = [[0.0; TILE]; 6];
        let mut sums = [0.0; 6];
        vectorised(
            #[inline(always)]
            || {
                for first in (start..values.len().min(start + CHUNK)).step_by(TILE) {
                    let rows = TILE.min(values.len() - first);
                    let values = &values[first..][..rows];
                    let outcomes = &self.outcomes[first..][..rows];
                    let offset = &self.offset.map_or(&ZEROS[..], |all| &all[first..])[..rows];
                    let weights = self.tile_weights(first, rows);
                    for at in 0..rows {
                        let x = scaling.apply(values[at].into());
                        let predictor = intercept + slope * x + offset[at];
                        let row = self.family.row(outcomes[at].into(), predictor);
                        let value =
                            weights[at] * (row.ln_likelihood - ln_1p_of_share(row.less_ln_1p));
                        let gradient = weights[at] * row.gradient;
                        let curvature = weights[at] * row.curvature;
                        let of_row = [
                            value,
                            gradient,
                            gradient * x,
                            curvature,
                            curvature * x,
                            curvature * x * x,
                        ];
                        (0..6).for_each(|term| terms[term][at] = of_row[term]);
                    }
                    let terms = terms.each_ref().map(|term| &term[..rows]);
                    each_dot(&ONES[..rows], &terms, |term, sum| sums[term] += sum);
                }
            },
        );
        let information = DMatrix::from_column_slice(2, 2, &[sums[3], 0.0, sums[4], sums[5]]);
        Derivatives {
            ln_likelihood: sums[0],
            score: DVector::from_column_slice(&sums[1..3]),
            information,
        }
    }

    #[inline(always)]
    fn tile_weights(&self, first: usize, rows: usize) -> &[f64] {
        &self.weights.map_or(&ONES[..], |all| &all[first..])[..rows]
    }

    /// Gives the log-likelihood of the rows from `first` on, and sets their g and their c.
    #[inline(always)]
    fn tile(&self, first: usize, predictors: &[f64], derivatives: &mut [[f64; TILE]; 2]) -> f64 {
        let rows = TILE.min(predictors.len());
        let outcomes = &self.outcomes[first..][..rows];
        let [gradients, curvatures] = derivatives;
        let [mut values, mut less_ln_1p] = [[0.0; TILE]; 2];
        for at in 0..rows {
            let row = self.family.row(outcomes[at].into(), predictors[at]);
            values[at] = row.ln_likelihood;
            less_ln_1p[at] = row.less_ln_1p;
            gradients[at] = row.gradient;
            curvatures[at] = row.curvature;
        }
        if less_ln_1p.iter().fold(false, |any, x| any | (*x != 0.0)) {
            for at in 0..TILE {
                values[at] -= ln_1p_of_share(less_ln_1p[at]);
            }
        }
        dot(self.tile_weights(first, rows), &values)
    }

    #[inline(always)]
    fn add_tile(
        &self,
        first: usize,
        tile: &Tile,
        beta: &DVector<f64>,
        sums: GlmSums,
        total: &mut Derivatives,
    ) {
        let rows = TILE.min(self.outcomes.len() - first);
        let mut predictors = tile.predictors(beta.as_slice());
        if let Some(offset) = self.offset {
            add_scaled(&mut predictors, 1.0, &offset[first..]);
        }
        let mut unweighted = [[0.0; TILE]; 2];
        total.ln_likelihood += self.tile(first, &predictors[..rows], &mut unweighted);

        let weights = self.tile_weights(first, rows);
        let [mut gradients, mut curvatures] = [[0.0; TILE]; 2];
        for row in 0..rows {
            gradients[row] = weights[row] * unweighted[0][row];
            curvatures[row] = weights[row] * unweighted[1][row];
        }
        if let GlmSums::Score = sums {
            return tile.add_to_score(&mut total.score, &gradients[..rows]);
        }
        if let GlmSums::SquaredScores = sums {
            for row in 0..TILE {
                curvatures[row] = gradients[row] * gradients[row];
            }
        }
        if let (GlmSums::Firth(inverse), Some(added)) = (sums, F::FIRTH_OUTCOME) {
            let variances = tile.predictor_variances(inverse);
            let outcomes = &self.outcomes[first..][..rows];
            for row in 0..rows {
                let leverage = curvatures[row] * variances[row];
                gradients[row] += leverage * (added - outcomes[row].into() + unweighted[0][row]);
                curvatures[row] += leverage * unweighted[1][row];
            }
        }
        tile.add_to(total, &mut gradients[..rows], &curvatures);
    }
}

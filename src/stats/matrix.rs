//! Symmetric matrices of a model's size.

use nalgebra::{DMatrix, DVector};

/// The Cholesky factor, unless a pivot is lost in rounding error.
fn factor(matrix: &DMatrix<f64>) -> Option<nalgebra::Cholesky<f64, nalgebra::Dyn>> {
    let factor = matrix.clone().cholesky()?;
    let pivots = factor.l_dirty().diagonal();
    let is_sound = (0..pivots.len()).all(|at| pivots[at] * pivots[at] > 1e-13 * matrix[(at, at)]);
    is_sound.then_some(factor)
}

pub fn inverse(matrix: &DMatrix<f64>) -> Option<DMatrix<f64>> {
    Some(factor(matrix)?.inverse())
}

pub fn ln_determinant(matrix: &DMatrix<f64>) -> Option<f64> {
    Some(factor(matrix)?.l_dirty().diagonal().iter().map(|pivot| 2.0 * libm::log(*pivot)).sum())
}

/// Given XᵀX: the columns of X that no earlier ones add up to, and for every column whether its
/// coefficient can be told apart from those of the others.
pub fn independent_columns(gram: &DMatrix<f64>) -> (Vec<usize>, Vec<bool>) {
    let size = gram.nrows();
    let mut kept: Vec<usize> = Vec::new();
    let mut is_identified = vec![true; size];
    let mut factor = DMatrix::<f64>::zeros(size, size);
    // Cholesky's method, which passes over a column whose pivot is next to nothing.
    for column in 0..size {
        let known = factor.view((0, 0), (kept.len(), kept.len()));
        let products =
            DVector::from_iterator(kept.len(), kept.iter().map(|earlier| gram[(*earlier, column)]));
        let projection = known.solve_lower_triangular(&products).unwrap_or(products);
        let rest = gram[(column, column)] - projection.norm_squared();
        if rest > 1e-9 * gram[(column, column)] {
            factor.view_mut((kept.len(), 0), (1, kept.len())).copy_from(&projection.transpose());
            factor[(kept.len(), kept.len())] = rest.sqrt();
            kept.push(column);
            continue;
        }
        // It is a combination of earlier columns, and all that have a weight in that are lost too.
        is_identified[column] = false;
        let weights = known.tr_solve_lower_triangular(&projection).unwrap_or(projection);
        kept.iter()
            .zip(&weights)
            .for_each(|(earlier, weight)| is_identified[*earlier] &= weight.abs() < 1e-6);
    }
    (kept, is_identified)
}

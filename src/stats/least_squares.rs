//! Least squares on columns that come one at a time, by Gram–Schmidt orthogonalisation.

use super::lanes::{add_scaled, dot, vectorised};

/// A sum of squares under this is rounding error.
const NEGLIGIBLE: f64 = 1e-9;

pub struct LeastSquares {
    /// The columns of Q, in X = QR.
    orthonormal: Vec<Vec<f64>>,
    /// The columns of R, each down to the diagonal.
    triangular: Vec<Vec<f64>>,
    /// The diagonal of the hat matrix.
    leverages: Vec<f64>,
}

#[derive(Clone)]
pub struct Projection {
    /// Qᵀy.
    coordinates: Vec<f64>,
    residuals: Vec<f64>,
}

/// A column as a combination of the others, but for a few rows.
pub struct SparseFit {
    pub coefficients: Vec<f64>,
    pub outlying_rows: usize,
}

impl Projection {
    fn sum_of_squares(&self) -> f64 {
        vectorised(|| dot(&self.residuals, &self.residuals))
    }
}

impl LeastSquares {
    pub fn new(rows: usize) -> Self {
        LeastSquares { orthonormal: Vec::new(), triangular: Vec::new(), leverages: vec![0.0; rows] }
    }

    pub fn project(&self, column: Vec<f64>) -> Projection {
        let mut projection = Projection { coordinates: Vec::new(), residuals: column };
        self.extend(&mut projection);
        projection
    }

    /// Takes out the columns that were added since the projection was made.
    fn extend(&self, projection: &mut Projection) {
        vectorised(
            #[inline(always)]
            || {
                for column in &self.orthonormal[projection.coordinates.len()..] {
                    let coordinate = dot(column, &projection.residuals);
                    add_scaled(&mut projection.residuals, -coordinate, column);
                    projection.coordinates.push(coordinate);
                }
            },
        );
    }

    /// Adds a column, which must not be a combination of the others.
    pub fn push(&mut self, mut projection: Projection) {
        let norm = projection.sum_of_squares().sqrt();
        for (residual, leverage) in projection.residuals.iter_mut().zip(&mut self.leverages) {
            *residual /= norm;
            *leverage += *residual * *residual;
        }
        projection.coordinates.push(norm);
        self.orthonormal.push(projection.residuals);
        self.triangular.push(projection.coordinates);
    }

    /// Solves Rβ = Qᵀy by back substitution.
    fn coefficients(&self, projection: &Projection) -> Vec<f64> {
        let mut coefficients = projection.coordinates.clone();
        for (position, column) in self.triangular.iter().enumerate().rev() {
            coefficients[position] /= column[position];
            let coefficient = coefficients[position];
            add_scaled(&mut coefficients[..position], -coefficient, column);
        }
        coefficients
    }

    /// The row whose deletion takes most from the sum of squares, with how much: r² / (1 − h).
    fn most_outlying(&self, projection: &Projection) -> Option<(usize, f64)> {
        let rows = projection.residuals.iter().zip(&self.leverages).enumerate();
        rows.filter(|(_, (_, leverage))| 1.0 - **leverage > 1e-7)
            .map(|(row, (residual, leverage))| (row, residual * residual / (1.0 - leverage)))
            .max_by(|one, other| one.1.total_cmp(&other.1))
    }

    /// Looks for an exact fit to all but `most_outliers` rows, by deleting the most outlying in turn.
    pub fn fit_all_but(&mut self, most_outliers: usize, column: &Projection) -> Option<SparseFit> {
        let columns = self.orthonormal.len();
        let leverages = self.leverages.clone();
        let fit = self.delete_outliers(most_outliers, column.clone()).map(|projection| {
            let mut coefficients = self.coefficients(&projection);
            let outlying_rows = coefficients.drain(columns..).count();
            SparseFit { coefficients, outlying_rows }
        });
        self.orthonormal.truncate(columns);
        self.triangular.truncate(columns);
        self.leverages = leverages;
        fit
    }

    /// A row is deleted by adding its indicator as a column.
    fn delete_outliers(&mut self, most: usize, mut projection: Projection) -> Option<Projection> {
        for left in (1..=most).rev() {
            let sum_of_squares = projection.sum_of_squares();
            if sum_of_squares < NEGLIGIBLE {
                break;
            }
            let (row, gain) = self.most_outlying(&projection)?;
            // Of so few outliers, the worst would explain far more.
            if 4.0 * left as f64 * gain < sum_of_squares {
                return None;
            }
            let mut indicator = vec![0.0; self.leverages.len()];
            indicator[row] = 1.0;
            self.push(self.project(indicator));
            self.extend(&mut projection);
        }
        (projection.sum_of_squares() < NEGLIGIBLE).then_some(projection)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(value: impl Fn(usize) -> f64) -> Vec<f64> {
        (0..60).map(value).collect()
    }

    fn is_multiple(of: usize) -> impl Fn(usize) -> f64 {
        move |row| f64::from(row.is_multiple_of(of))
    }

    #[test]
    fn it_finds_the_combination_that_was_planted_under_a_few_outliers() {
        let mut model = LeastSquares::new(60);
        [1, 2, 3].into_iter().for_each(|of| model.push(model.project(column(is_multiple(of)))));
        for outliers in 0..7 {
            let planted = column(|row| 1.0 - 2.0 * is_multiple(3)(row) + f64::from(row < outliers));
            let fit = model.fit_all_but(4, &model.project(planted));
            assert_eq!(fit.is_some(), outliers <= 4);
            if let Some(fit) = fit {
                assert_eq!(fit.outlying_rows, outliers);
                let errors = fit.coefficients.iter().zip([1.0, 0.0, -2.0]).map(|(a, b)| a - b);
                assert!(errors.map(f64::abs).sum::<f64>() < 1e-9);
            }
        }
    }
}

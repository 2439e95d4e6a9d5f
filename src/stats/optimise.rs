//! The top of a smooth function of a few numbers, by the BFGS method.

use nalgebra::{SMatrix, SVector};

/// A point, with what is known of the curvature there, so that a like function can be climbed on.
pub struct Climb<const N: usize> {
    pub point: SVector<f64, N>,
    inverse: SMatrix<f64, N, N>,
}

impl<const N: usize> From<SVector<f64, N>> for Climb<N> {
    fn from(point: SVector<f64, N>) -> Self {
        Climb { point, inverse: SMatrix::identity() }
    }
}

impl<const N: usize> Climb<N> {
    /// `function` gives its value and its slope. `None` if it is not finite at the start.
    pub fn maximise(
        self,
        function: impl Fn(&SVector<f64, N>) -> (f64, SVector<f64, N>),
    ) -> Option<(f64, Self)> {
        let Climb { mut point, mut inverse } = self;
        let is_finite = |(value, slope): &(f64, SVector<f64, N>)| {
            value.is_finite() && slope.iter().all(|own| own.is_finite())
        };
        let (mut value, mut slope) = Some(function(&point)).filter(is_finite)?;
        for _ in 0..400 {
            let mut step = inverse * slope;
            // A smaller gain would be lost in rounding error.
            if step.dot(&slope) < 1e-13 * value.abs() {
                break;
            }
            step /= step.amax().max(1.0);
            let found = (0..30).find_map(|_| {
                let (tried, found) = (step, function(&(point + step)));
                step /= 2.0;
                (is_finite(&found) && found.0 >= value + 1e-4 * slope.dot(&tried))
                    .then_some((tried, found))
            });
            let Some((step, (higher, next))) = found else { break };
            let (change, gain) = (slope - next, higher - value);
            if step.dot(&change) > 1e-12 {
                let turn = SMatrix::<f64, N, N>::identity()
                    - step * change.transpose() / step.dot(&change);
                inverse =
                    turn * inverse * turn.transpose() + step * step.transpose() / step.dot(&change);
            }
            (point, value, slope) = (point + step, higher, next);
            if gain < 1e-9 && slope.amax() < 1e-3 {
                break;
            }
        }
        Some((value, Climb { point, inverse }))
    }
}

//! The maximum of a smooth function of a few numbers, by the BFGS method (Nocedal and Wright,
//! Numerical Optimization, chapter 6).

use nalgebra::{SMatrix, SVector};

/// A point, with what is known of the curvature there, from which a like function can be maximised.
pub struct Bfgs<const N: usize> {
    pub point: SVector<f64, N>,
    /// An estimate of the inverse of the negative Hessian.
    inverse: SMatrix<f64, N, N>,
}

impl<const N: usize> From<SVector<f64, N>> for Bfgs<N> {
    fn from(point: SVector<f64, N>) -> Self {
        Bfgs { point, inverse: SMatrix::identity() }
    }
}

fn is_finite<const N: usize>((value, gradient): &(f64, SVector<f64, N>)) -> bool {
    value.is_finite() && gradient.iter().all(|slope| slope.is_finite())
}

impl<const N: usize> Bfgs<N> {
    /// `function` gives its value and its gradient. `None` if it is not finite at the start.
    pub fn maximise(
        self,
        function: impl Fn(&SVector<f64, N>) -> (f64, SVector<f64, N>),
    ) -> Option<(f64, Self)> {
        let Bfgs { mut point, mut inverse } = self;
        let (mut value, mut gradient) = Some(function(&point)).filter(is_finite)?;
        for _ in 0..400 {
            let mut step = inverse * gradient;
            // A smaller gain would be lost in rounding error.
            if step.dot(&gradient) < 1e-13 * value.abs() {
                break;
            }
            step /= step.amax().max(1.0);
            // It is halved until it meets Armijo's condition.
            let halves = std::iter::successors(Some(step), |step| Some(step / 2.0)).take(30);
            let found = halves
                .map(|step| (step, function(&(point + step))))
                .find(|(step, at)| is_finite(at) && at.0 >= value + 1e-4 * gradient.dot(step));
            let Some((step, (higher, next))) = found else { break };
            let change = gradient - next;
            let curvature = step.dot(&change);
            // Without curvature along the step, the update would not be positive definite.
            if curvature > 1e-12 {
                let update =
                    SMatrix::<f64, N, N>::identity() - step * change.transpose() / curvature;
                inverse =
                    update * inverse * update.transpose() + step * step.transpose() / curvature;
            }
            let gain = higher - std::mem::replace(&mut value, higher);
            point += step;
            gradient = next;
            if gain < 1e-9 && gradient.amax() < 1e-3 {
                break;
            }
        }
        Some((value, Bfgs { point, inverse }))
    }
}

//! Newton's method with step halving, which every fit goes through.

use nalgebra::DVector;

/// Coefficients, with what an objective has worked out at them.
#[derive(Clone)]
pub(super) struct Iterate<S> {
    pub beta: DVector<f64>,
    pub value: f64,
    pub state: S,
}

pub(super) enum NewtonStep {
    Next(DVector<f64>),
    /// So small that the objective has converged. It needs no check.
    Last(DVector<f64>),
    Stop,
}

/// A concave function of the coefficients.
pub(super) trait Objective {
    type State;

    fn most_steps(&self) -> usize;

    /// `None` at a point from which the method could not go on.
    fn evaluate(&self, beta: DVector<f64>) -> Option<Iterate<Self::State>>;

    /// The step towards the maximum of the quadratic approximation.
    fn step(&mut self, from: &Iterate<Self::State>, round: usize) -> NewtonStep;
}

/// Gives the last point that was evaluated, and the last step from there if it converged.
pub(super) fn maximise<O: Objective>(
    objective: &mut O,
    mut current: Iterate<O::State>,
) -> (Iterate<O::State>, Option<DVector<f64>>) {
    for round in 0..objective.most_steps() {
        let mut step = match objective.step(&current, round) {
            NewtonStep::Next(step) => step,
            NewtonStep::Last(step) => return (current, Some(step)),
            NewtonStep::Stop => break,
        };
        // A step that overshoots is halved. A loss within rounding error is no overshoot.
        let floor = current.value - 1e-11 * (1.0 + current.value.abs());
        let next = (0..40).find_map(|_| {
            let tried = objective.evaluate(&current.beta + &step);
            step /= 2.0;
            tried.filter(|tried| tried.value >= floor)
        });
        let Some(next) = next else { break };
        current = next;
    }
    (current, None)
}

/// From a rare outcome, a full step can leap to where the rows' weights vanish.
pub(super) fn shortened(step: DVector<f64>, longest: f64) -> DVector<f64> {
    let factor = (longest / step.amax()).min(1.0);
    step * factor
}

//! Logistic regression on the columns that a lasso proposes and BIC accepts.

use libm::log;
use nalgebra::{DMatrix, DVector};

use super::lanes::{add_scaled, dot, each_dot, exp_of_negative, vectorised};

/// For each person. It keeps a separated fit finite.
const RIDGE: f64 = 1e-6;
const LEAST_CHANCE: f64 = 1e-12;
/// Each penalty on the path is this share of the one before.
const PATH_RATIO: f64 = 0.5;
const PATH_LENGTH: usize = 16;

/// Groups of people who are alike in every column.
pub struct Grouped {
    pub sizes: Vec<f64>,
    /// Standardised, with a value for each group. The first is all ones.
    pub columns: Vec<Vec<f64>>,
}

pub struct Chosen {
    /// One for each column, and 0 for those left out.
    pub coefficients: Vec<f64>,
    /// For each group.
    pub chances: Vec<f64>,
}

struct Problem<'a> {
    data: &'a Grouped,
    events: &'a [f64],
    people: f64,
}

impl Grouped {
    /// `events` has each group's number with the outcome. Each set of columns on the lasso's path is
    /// refitted without the penalty before BIC judges it, since shrunken slopes leave confounding behind.
    pub fn choose(&self, events: &[f64]) -> Chosen {
        let problem = Problem { data: self, events, people: self.sizes.iter().sum() };
        let share =
            (events.iter().sum::<f64>() / problem.people).clamp(LEAST_CHANCE, 1.0 - LEAST_CHANCE);
        let mut start = vec![0.0; self.columns.len()];
        start[0] = log(share / (1.0 - share));
        let (all, price) = (Vec::from_iter(0..start.len()), log(problem.people));
        let mut best = problem.at(start);
        let (mut least, mut shrunk) =
            (problem.deviance(&best) + price, problem.at(best.coefficients.clone()));
        let full = problem.refit(&best, &all);
        let (floor, mut tried) = (problem.deviance(&full), vec![0]);
        let mut penalty = problem.sums(&shrunk, &all).0.amax();
        for _ in 0..PATH_LENGTH {
            // No larger model could win, even if it fitted as well as the one of all columns.
            if tried.len() == all.len() || floor + (tried.len() + 1) as f64 * price >= least {
                break;
            }
            penalty *= PATH_RATIO;
            shrunk = problem.shrink(&shrunk, penalty);
            let kept = Vec::from_iter(
                all.iter().copied().filter(|at| *at == 0 || shrunk.coefficients[*at] != 0.0),
            );
            if kept != tried {
                let refitted = problem.refit(if kept == all { &full } else { &shrunk }, &kept);
                let cost = problem.deviance(&refitted) + kept.len() as f64 * price;
                if cost < least {
                    (best, least) = (refitted, cost);
                }
                tried = kept;
            }
        }
        problem.prune(best, price)
    }
}

impl Problem<'_> {
    fn at(&self, coefficients: Vec<f64>) -> Chosen {
        let mut chances = vec![0.0; self.events.len()];
        vectorised(
            #[inline(always)]
            || {
                for (column, coefficient) in self.data.columns.iter().zip(&coefficients) {
                    if *coefficient != 0.0 {
                        add_scaled(&mut chances, *coefficient, column);
                    }
                }
                for own in &mut chances {
                    let odds = exp_of_negative(*own);
                    let chance = if *own < 0.0 { odds } else { 1.0 } / (1.0 + odds);
                    *own = chance.clamp(LEAST_CHANCE, 1.0 - LEAST_CHANCE);
                }
            },
        );
        Chosen { coefficients, chances }
    }

    fn deviance(&self, model: &Chosen) -> f64 {
        let groups = self.data.sizes.iter().zip(self.events).zip(&model.chances);
        let of_group = |((size, events), chance): ((&f64, &f64), &f64)| {
            (size - events) * log(1.0 - chance)
                + if *events > 0.0 { events * log(*chance) } else { 0.0 }
        };
        -2.0 * groups.map(of_group).sum::<f64>()
    }

    /// The score and the information of some columns, with the ridge.
    fn sums(&self, model: &Chosen, kept: &[usize]) -> (DVector<f64>, DMatrix<f64>) {
        let (groups, columns) = (self.data.sizes.iter().zip(&model.chances), &self.data.columns);
        let residuals = Vec::from_iter(
            groups.clone().zip(self.events).map(|((size, chance), events)| events - size * chance),
        );
        let weights = Vec::from_iter(groups.map(|(size, chance)| size * chance * (1.0 - chance)));
        let (mut score, mut information) =
            (DVector::zeros(kept.len()), DMatrix::zeros(kept.len(), kept.len()));
        let columns = Vec::from_iter(kept.iter().map(|at| columns[*at].as_slice()));
        let mut weighted = weights.clone();
        vectorised(
            #[inline(always)]
            || {
                for (row, at) in kept.iter().copied().enumerate() {
                    for ((product, weight), value) in
                        weighted.iter_mut().zip(&weights).zip(columns[row])
                    {
                        *product = weight * value;
                    }
                    each_dot(&weighted, &columns[..=row], |other, sum| {
                        (information[(row, other)], information[(other, row)]) = (sum, sum);
                    });
                    let ridge = if at == 0 { 0.0 } else { RIDGE * self.people };
                    score[row] = dot(&residuals, columns[row]) - ridge * model.coefficients[at];
                    information[(row, row)] += ridge;
                }
            },
        );
        (score, information)
    }

    /// Newton's method, with steps cut short so that none overshoots far.
    fn refit(&self, start: &Chosen, kept: &[usize]) -> Chosen {
        let mut model =
            Chosen { coefficients: start.coefficients.clone(), chances: start.chances.clone() };
        for round in 0..200 {
            let (score, information) = self.sums(&model, kept);
            let Some(step) = information.cholesky().map(|own| own.solve(&score)) else { break };
            let gain = step.dot(&score);
            if gain < 1e-12 {
                break;
            }
            let scale = (20.0 / f64::from(10 + round) / step.amax()).min(1.0);
            kept.iter().zip(&step).for_each(|(at, step)| model.coefficients[*at] += scale * step);
            model = self.at(model.coefficients);
            if gain < 1e-4 && scale == 1.0 {
                break;
            }
        }
        model
    }

    /// One Newton step towards the lasso's solution, by coordinate descent. The path needs no more,
    /// since it only proposes columns.
    fn shrink(&self, start: &Chosen, penalty: f64) -> Chosen {
        let mut coefficients = start.coefficients.clone();
        let (mut score, information) = self.sums(start, &Vec::from_iter(0..coefficients.len()));
        for _ in 0..100 {
            let mut largest = 0.0_f64;
            for (at, coefficient) in coefficients.iter_mut().enumerate() {
                let pull = score[at] + information[(at, at)] * *coefficient;
                let pull =
                    (pull.abs() - if at == 0 { 0.0 } else { penalty }).max(0.0).copysign(pull);
                let next = (pull / information[(at, at)])
                    .clamp(start.coefficients[at] - 2.0, start.coefficients[at] + 2.0);
                let change = next - std::mem::replace(coefficient, next);
                score.axpy(-change, &information.column(at), 1.0);
                largest = largest.max(change.abs());
            }
            if largest < 1e-5 {
                break;
            }
        }
        self.at(coefficients)
    }

    /// Columns that entered the path together can hold one that does not earn its price.
    fn prune(&self, mut model: Chosen, price: f64) -> Chosen {
        let mut kept = Vec::from_iter(
            (0..model.coefficients.len()).filter(|at| *at == 0 || model.coefficients[*at] != 0.0),
        );
        let Some(covariance) = self.sums(&model, &kept).1.cholesky().map(|own| own.inverse())
        else {
            return model;
        };
        let wald = |row: usize| {
            (
                model.coefficients[kept[row]] * model.coefficients[kept[row]]
                    / covariance[(row, row)],
                kept[row],
            )
        };
        let mut doubtful =
            Vec::from_iter((1..kept.len()).map(wald).filter(|(statistic, _)| *statistic < price));
        doubtful.sort_by(|one, other| one.0.total_cmp(&other.0));
        for (_, column) in doubtful {
            let (mut coefficients, fewer) = (
                model.coefficients.clone(),
                Vec::from_iter(kept.iter().copied().filter(|at| *at != column)),
            );
            coefficients[column] = 0.0;
            let without = self.refit(&self.at(coefficients), &fewer);
            if self.deviance(&without) < self.deviance(&model) + price {
                (model, kept) = (without, fewer);
            }
        }
        model
    }
}

#[cfg(test)]
mod tests {
    use super::super::assert_close;
    use super::*;

    fn two_columns() -> Grouped {
        Grouped {
            sizes: vec![1000.0; 4],
            columns: vec![vec![1.0; 4], vec![-1.0, -1.0, 1.0, 1.0], vec![-1.0, 1.0, -1.0, 1.0]],
        }
    }

    /// By hand: with one column of two values, the fitted chances are the two shares.
    #[test]
    fn a_strong_column_is_kept_unshrunken_and_a_weak_one_is_dropped() {
        let chosen = two_columns().choose(&[95.0, 105.0, 390.0, 410.0]);
        assert_eq!(chosen.coefficients[2], 0.0);
        assert_close(chosen.chances[0], 0.1, 1e-4);
        assert_close(chosen.chances[3], 0.4, 1e-4);
    }

    #[test]
    fn a_column_that_separates_is_kept_and_the_chances_add_up_to_the_events() {
        let chosen = two_columns().choose(&[0.0, 0.0, 20.0, 22.0]);
        assert!(chosen.chances[0] < 1e-4);
        assert_close(1000.0 * chosen.chances.iter().sum::<f64>(), 42.0, 1e-5);
    }
}

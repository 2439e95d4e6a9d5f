//! Fixed and random effects, as in R's metafor with `method = "REML"` and `test = "adhoc"`.

use crate::stats::ChiSquared;
use crate::stats::line_search::maximum_among;
use crate::stats::model::Contrast;
use crate::stats::tails::t_quantile_975;

#[derive(Debug)]
pub struct MetaAnalysis {
    pub fixed: Contrast,
    /// Each estimate's share in that, from 0 to 1.
    pub weights: Vec<f64>,
    /// From two estimates up.
    pub random: Option<RandomEffects>,
}

#[derive(Debug)]
pub struct RandomEffects {
    /// Its error has Hartung and Knapp's factor, if that is over 1, and goes with Student's t.
    pub mean: Contrast,
    pub weights: Vec<f64>,
    pub tau2: f64,
    /// A percentage, from τ² and the typical variance (Higgins and Thompson, 2002).
    pub i2: f64,
    /// Cochran's.
    pub q: ChiSquared,
    /// At 95%, by t on k − 2 (Higgins, Thompson and Spiegelhalter, 2009). From three estimates up.
    pub prediction: Option<[f64; 2]>,
}

/// The mean under the weights 1 / (se² + τ²).
struct WeightedMean {
    weights: Vec<f64>,
    total_weight: f64,
    value: f64,
    /// Σ w (y − mean)².
    squares: f64,
}

impl WeightedMean {
    fn new(estimates: &[Contrast], tau2: f64) -> WeightedMean {
        let errors = estimates.iter().map(|estimate| estimate.standard_error);
        let weights = Vec::from_iter(errors.map(|error| 1.0 / (error * error + tau2)));
        let total_weight = weights.iter().sum();
        let pairs = weights.iter().zip(estimates.iter().map(|estimate| estimate.value));
        let value = pairs.clone().map(|(weight, y)| weight / total_weight * y).sum();
        let squares = pairs.map(|(weight, y)| weight * (y - value) * (y - value)).sum();
        WeightedMean { weights, total_weight, value, squares }
    }

    fn with_variance_factor(&self, factor: f64) -> Contrast {
        Contrast { value: self.value, standard_error: (factor / self.total_weight).sqrt() }
    }

    fn shares(&self) -> Vec<f64> {
        self.weights.iter().map(|weight| weight / self.total_weight).collect()
    }

    fn restricted_ln_likelihood(&self) -> f64 {
        let ln_weights: f64 = self.weights.iter().copied().map(libm::log).sum();
        (ln_weights - libm::log(self.total_weight) - self.squares) / 2.0
    }

    /// (k − 1) Σw / ((Σw)² − Σw²), in a form that loses no digits where one weight is nearly all.
    fn typical_variance(&self) -> f64 {
        let mut earlier = 0.0;
        let mut products = 0.0;
        for weight in &self.weights {
            products += 2.0 * earlier * weight;
            earlier += weight / self.total_weight;
        }
        (self.weights.len() - 1) as f64 / products
    }
}

impl MetaAnalysis {
    /// All errors are above 0. `None` without any estimate.
    pub fn new(estimates: &[Contrast]) -> Option<MetaAnalysis> {
        estimates.first()?;
        let fixed = WeightedMean::new(estimates, 0.0);
        Some(MetaAnalysis {
            fixed: fixed.with_variance_factor(1.0),
            weights: fixed.shares(),
            random: (estimates.len() > 1).then(|| RandomEffects::new(estimates, &fixed)),
        })
    }
}

impl RandomEffects {
    fn new(estimates: &[Contrast], fixed: &WeightedMean) -> RandomEffects {
        let degrees = estimates.len() - 1;
        let tau2 = restricted_maximum_likelihood(estimates, fixed);
        let mean = WeightedMean::new(estimates, tau2);
        let prediction = (degrees > 1).then(|| {
            let spread = (tau2 + 1.0 / mean.total_weight).sqrt();
            let margin = t_quantile_975((degrees - 1) as f64) * spread;
            [mean.value - margin, mean.value + margin]
        });
        RandomEffects {
            mean: mean.with_variance_factor((mean.squares / degrees as f64).max(1.0)),
            weights: mean.shares(),
            tau2,
            i2: 100.0 * tau2 / (tau2 + fixed.typical_variance()),
            q: ChiSquared { statistic: fixed.squares, degrees },
            prediction,
        }
    }
}

/// The likelihood of τ² can have several peaks, so all its orders of magnitude are searched.
fn restricted_maximum_likelihood(estimates: &[Contrast], fixed: &WeightedMean) -> f64 {
    let distances = estimates.iter().map(|estimate| (estimate.value - fixed.value).abs());
    let farthest = distances.fold(0.0, f64::max);
    let least = 1e-6 / fixed.total_weight;
    let falling = std::iter::successors(Some(8.0 * farthest * farthest), |tau2| Some(tau2 / 1.5));
    let mut candidates = Vec::from_iter(falling.take(400).take_while(|tau2| *tau2 > least));
    candidates.push(0.0);
    candidates.reverse();
    let ln_likelihood = |tau2| WeightedMean::new(estimates, tau2).restricted_ln_likelihood();
    let tau2 = maximum_among(&candidates, ln_likelihood);
    if tau2 > least { tau2 } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    /// The cases and non-cases of the vaccinated and the controls in Colditz et al. (1994).
    const BCG: [[u32; 4]; 13] = [
        [4, 119, 11, 128],
        [6, 300, 29, 274],
        [3, 228, 11, 209],
        [62, 13536, 248, 12619],
        [33, 5036, 47, 5761],
        [180, 1361, 372, 1079],
        [8, 2537, 10, 619],
        [505, 87886, 499, 87892],
        [29, 7470, 45, 7232],
        [17, 1699, 65, 1600],
        [186, 50448, 141, 27197],
        [5, 2493, 3, 2338],
        [27, 16886, 29, 17825],
    ];

    fn ln_risk_ratio(cells: [u32; 4]) -> Contrast {
        let [a, b, c, d] = cells.map(f64::from);
        let variance = 1.0 / a - 1.0 / (a + b) + 1.0 / c - 1.0 / (c + d);
        Contrast { value: libm::log(a / (a + b) * (c + d) / c), standard_error: variance.sqrt() }
    }

    fn pooled(pairs: &[(f64, f64)]) -> MetaAnalysis {
        let estimates =
            pairs.iter().map(|&(value, standard_error)| Contrast { value, standard_error });
        MetaAnalysis::new(&Vec::from_iter(estimates)).unwrap()
    }

    #[test]
    fn the_bcg_trials_give_the_figures_of_metafor() {
        let found = MetaAnalysis::new(&BCG.map(ln_risk_ratio)).unwrap();
        assert_close(found.fixed.value, -0.43028516, 1e-7);
        assert_close(found.fixed.standard_error, 0.040498752, 1e-7);
        let random = found.random.unwrap();
        assert_close(random.q.statistic, 152.23301, 1e-7);
        assert_close(random.tau2, 0.31324326, 1e-5);
        assert_close(random.i2, 92.221385, 1e-6);
        assert_close(random.mean.value, -0.71453234, 1e-6);
        assert_close(random.mean.standard_error, 0.18079174, 1e-6);
        let [lower, upper] = random.prediction.unwrap().map(libm::exp);
        assert_close(lower, 0.13420646, 1e-5);
        assert_close(upper, 1.7848087, 1e-5);
    }

    /// With equal errors, τ² is the variance of the estimates less se².
    #[test]
    fn equal_errors_give_the_variance_that_is_left_over_in_any_unit() {
        for unit in [1e-9, 1.0, 1e9] {
            let random = pooled(&[1.0, 3.0, 8.0].map(|y| (y * unit, 2.0 * unit))).random.unwrap();
            assert_close(random.tau2, (13.0 - 4.0) * unit * unit, 1e-6);
            assert_close(random.i2, 100.0 * 9.0 / 13.0, 1e-6);
        }
    }

    #[test]
    fn estimates_that_agree_keep_the_error_of_the_fixed_effect() {
        for second in [0.5, 0.51] {
            let found = pooled(&[(0.5, 0.3), (second, 0.4)]);
            let random = found.random.unwrap();
            assert_eq!((random.tau2, random.prediction), (0.0, None));
            assert_close(random.mean.standard_error, 0.24, 1e-12);
        }
        assert!(pooled(&[(0.5, 0.3)]).random.is_none());
    }
}

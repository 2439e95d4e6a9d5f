//! The empirical null of negative controls (Schuemie et al., 2014 and 2018), and the least
//! detectable effect.
//!
//! A control's log ratio is normal with mean μ and variance σ² + se², and so is the error of any
//! other estimate, whatever the true effect.

use std::f64::consts::{FRAC_2_PI, SQRT_2};

use super::Z_95;
use super::model::Contrast;

/// With fewer estimates, nothing is known of their spread.
pub const LEAST_CONTROLS: usize = 5;
/// An estimate beyond this ratio, either way, is taken for a failed fit.
pub const GREATEST_RATIO: f64 = 100.0;
/// The likelihood of σ can have several peaks, so they are looked for on a grid.
const GRID_STEPS: u32 = 400;
/// The 80% point of the normal law.
const Z_POWER: f64 = 0.841_621_233_572_914_3;

/// On the scale of the log ratio.
#[derive(Debug, Clone, Copy)]
pub struct EmpiricalNull {
    pub mean: f64,
    pub sd: f64,
}

impl EmpiricalNull {
    /// By maximum likelihood. `None` with too few controls.
    pub fn fit(controls: &[Contrast]) -> Option<EmpiricalNull> {
        if controls.len() < LEAST_CONTROLS {
            return None;
        }
        let values = controls.iter().map(|control| control.value);
        let range = values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min);
        let step = range / f64::from(GRID_STEPS);
        let grid =
            (0..=GRID_STEPS).map(|at| EmpiricalNull::with_sd(f64::from(at) * step, controls));
        let heights = grid.map(|null| (null.ln_likelihood(controls), null.sd));
        let (_, best) = heights.max_by(|one, other| one.0.total_cmp(&other.0))?;
        let mut low = (best - step).max(0.0);
        let mut high = best + step;
        for _ in 0..60 {
            let middle = (low + high) / 2.0;
            match EmpiricalNull::with_sd(middle, controls).slope(controls) > 0.0 {
                true => low = middle,
                false => high = middle,
            }
        }
        Some(EmpiricalNull::with_sd(low, controls))
    }

    /// With the mean that is likeliest at this spread.
    fn with_sd(sd: f64, controls: &[Contrast]) -> EmpiricalNull {
        let centred = EmpiricalNull { mean: 0.0, sd };
        let weighted = controls.iter().map(|control| control.value / centred.variance(control));
        EmpiricalNull { mean: weighted.sum::<f64>() / centred.information(controls), sd }
    }

    fn variance(self, estimate: &Contrast) -> f64 {
        self.sd * self.sd + estimate.standard_error * estimate.standard_error
    }

    fn information(self, controls: &[Contrast]) -> f64 {
        controls.iter().map(|control| 1.0 / self.variance(control)).sum()
    }

    fn squared_z(self, estimate: &Contrast) -> f64 {
        (estimate.value - self.mean) * (estimate.value - self.mean) / self.variance(estimate)
    }

    fn ln_likelihood(self, controls: &[Contrast]) -> f64 {
        let each = controls.iter().map(|one| libm::log(self.variance(one)) + self.squared_z(one));
        -each.sum::<f64>() / 2.0
    }

    /// Twice the derivative of the log likelihood in σ².
    fn slope(self, controls: &[Contrast]) -> f64 {
        controls.iter().map(|one| (self.squared_z(one) - 1.0) / self.variance(one)).sum()
    }

    /// The standard error of its mean.
    pub fn standard_error(self, controls: &[Contrast]) -> f64 {
        self.information(controls).sqrt().recip()
    }

    /// The expected absolute systematic error: the mean of |N(μ, σ²)|.
    pub fn ease(self) -> f64 {
        if self.sd == 0.0 {
            return self.mean.abs();
        }
        let z = self.mean / self.sd;
        self.sd * FRAC_2_PI.sqrt() * libm::exp(-z * z / 2.0) + self.mean * libm::erf(z / SQRT_2)
    }

    pub fn calibrate(self, estimate: Contrast) -> Contrast {
        let standard_error = self.variance(&estimate).sqrt();
        Contrast { value: estimate.value - self.mean, standard_error }
    }
}

/// The ratio that a two-sided test at 5% finds with 80% power, from the variance of its logarithm
/// where there is no effect.
pub fn least_detectable_ratio(variance: f64) -> f64 {
    libm::exp((Z_95 + Z_POWER) * variance.sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;
    use crate::stats::tails::ln_normal_two_sided;

    /// The 45 controls for gastrointestinal bleeding of Schuemie et al. (2014).
    const LOG_RATIOS: [f64; 45] = [
        0.43390, 0.63632, 0.92975, 1.69193, 0.52617, 0.85819, 0.80099, 0.87817, 0.73045, 0.77619,
        0.73452, 1.27963, 0.53125, 0.10633, 0.46425, 1.24344, 1.34735, 0.10633, -0.64762, 0.85608,
        1.30792, 1.16368, 0.81623, 0.10633, 1.50644, 0.73756, 0.68785, 0.62943, 0.78775, 0.08960,
        0.70447, 0.64739, 0.25067, 1.93819, 1.11925, 0.38041, 0.57139, 0.52179, 1.02180, 0.47370,
        0.79614, 0.89359, 1.02942, -0.85308, 1.12749,
    ];
    const ERRORS: [f64; 45] = [
        0.76175, 0.18399, 0.29798, 0.59552, 0.19672, 0.13085, 0.12086, 0.34624, 0.13902, 0.29706,
        0.27788, 0.26214, 0.13397, 0.33115, 0.13874, 0.09078, 0.11597, 0.33115, 1.31352, 0.16092,
        0.19410, 0.11753, 0.38738, 0.33115, 0.13117, 0.80562, 0.06115, 0.10155, 0.08193, 0.55100,
        0.07264, 0.25180, 0.23306, 0.80502, 0.14583, 0.13110, 0.67647, 0.12672, 0.31107, 0.50335,
        0.64758, 0.37600, 0.14166, 0.80995, 0.57301,
    ];
    const SERTRALINE: Contrast = Contrast { value: 0.732_624, standard_error: 0.073_717 };

    fn contrasts(values: &[f64], errors: &[f64]) -> Vec<Contrast> {
        let pairs = values.iter().copied().zip(errors.iter().copied());
        pairs.map(|(value, standard_error)| Contrast { value, standard_error }).collect()
    }

    fn p_value(estimate: Contrast) -> f64 {
        libm::exp(ln_normal_two_sided(estimate.value / estimate.standard_error))
    }

    /// From R's `metafor::rma(method = "ML")`. OHDSI's EmpiricalCalibration, whose search stops
    /// sooner, prints 0.7922, 0.2834, 0.7926 and a p of 0.8389.
    #[test]
    fn sertraline_is_calibrated_as_published() {
        let controls = contrasts(&LOG_RATIOS, &ERRORS);
        let null = EmpiricalNull::fit(&controls).unwrap();
        assert_close(null.mean, 0.792_116_5, 1e-5);
        assert_close(null.sd, 0.283_422_88, 1e-5);
        assert_close(null.ease(), 0.792_555_48, 1e-5);
        let calibrated = null.calibrate(SERTRALINE);
        assert_close(calibrated.value, -0.059_492_966, 1e-4);
        assert_close(calibrated.standard_error, 0.292_852_75, 1e-5);
        assert_close(p_value(calibrated), 0.839_017_98, 1e-4);
        let before = controls.iter().filter(|control| p_value(**control) < 0.05);
        let after = controls.iter().filter(|control| p_value(null.calibrate(**control)) < 0.05);
        assert_eq!([before.count(), after.count()], [33, 1]);
    }

    /// By hand: with equal errors, σ² is the variance of the values, 0.08, less se², or else 0.
    #[test]
    fn equal_errors_have_a_closed_form() {
        let values = [-0.5, -0.3, -0.1, 0.1, 0.3];
        let spread = EmpiricalNull::fit(&contrasts(&values, &[0.2; 5])).unwrap();
        assert_close(spread.mean, -0.1, 1e-12);
        assert_close(spread.sd, 0.2, 1e-12);
        let by_chance = EmpiricalNull::fit(&contrasts(&values, &[0.3; 5])).unwrap();
        assert_eq!(by_chance.sd, 0.0);
        assert_close(by_chance.ease(), 0.1, 1e-12);
        assert_eq!(EmpiricalNull::fit(&contrasts(&[0.2; 5], &[0.3; 5])).unwrap().sd, 0.0);
        assert!(EmpiricalNull::fit(&contrasts(&values[..4], &[0.2; 4])).is_none());
    }

    /// By Schoenfeld's formula, equal arms need 65.35 events to find a hazard ratio of 2.
    #[test]
    fn the_least_detectable_ratio_inverts_the_sample_size() {
        assert_close(least_detectable_ratio(4.0 / 65.345_66), 2.0, 1e-6);
    }
}

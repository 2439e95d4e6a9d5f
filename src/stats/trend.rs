//! The annual percent change of a rate, by log-linear quasi-Poisson regression.

use libm::{exp, expm1, log};

use super::Z_95;
use super::model::poisson::Poisson;
use super::model::{DesignMatrix, Glm, fit};
use super::tails::t_quantile_975;

/// Two would leave nothing to tell the dispersion by.
const LEAST_PERIODS: usize = 3;

#[derive(Debug, Clone, Copy)]
pub struct PeriodRate {
    /// With a fraction, for a quarter or a month.
    pub year: f64,
    pub rate: f64,
    /// The person-time, by which the rate is weighted.
    pub time: f64,
}

/// R's `glm(rate ~ year, quasipoisson, weights = time)`.
pub struct LogLinearTrend {
    pub slope: f64,
    /// Scaled by Pearson's χ² over its degrees of freedom.
    pub se: f64,
    /// The derivative of the slope by each period's rate.
    pub gradient: Vec<f64>,
}

impl LogLinearTrend {
    /// The error is the reason why there is none.
    pub fn fit(periods: &[PeriodRate]) -> Result<LogLinearTrend, &'static str> {
        if periods.len() < LEAST_PERIODS {
            return Err("fewer than 3 periods have a rate");
        } else if periods.iter().filter(|period| period.rate > 0.0).count() < 2 {
            return Err("fewer than 2 periods have an event");
        }
        let years = Vec::from_iter(periods.iter().map(|period| period.year - periods[0].year));
        let counts = Vec::from_iter(periods.iter().map(|period| period.rate * period.time));
        let offset = Vec::from_iter(periods.iter().map(|period| log(period.time)));
        let model = Glm::new(Poisson, &counts[..], None, None).with_offset(&offset[..]);
        let design = DesignMatrix::dense(periods.len(), &[&years]);
        let slope = fit(&model, &design).and_then(|fit| fit.coefficient(0));
        let slope = slope.map_err(|_| "the model of the trend does not converge")?.value;

        let shape =
            periods.iter().zip(&years).map(|(period, year)| period.time * exp(slope * year));
        let total: f64 = counts.iter().sum();
        let level = total / shape.clone().sum::<f64>();
        let means = Vec::from_iter(shape.map(|shape| level * shape));
        let centre = means.iter().zip(&years).map(|(mean, year)| mean * year).sum::<f64>() / total;
        let centred = Vec::from_iter(years.iter().map(|year| year - centre));
        let information: f64 = means.iter().zip(&centred).map(|(mean, x)| mean * x * x).sum();
        let residuals = counts.iter().zip(&means).map(|(count, mean)| (count - mean, mean));
        let pearson: f64 = residuals.map(|(residual, mean)| residual * residual / mean).sum();
        let dispersion = pearson / (periods.len() - 2) as f64;
        let gradient = periods.iter().zip(centred).map(|(period, x)| period.time * x / information);
        Ok(LogLinearTrend {
            slope,
            se: (dispersion / information).sqrt(),
            gradient: gradient.collect(),
        })
    }

    /// With the wider of two intervals. One is t's, from the scatter of the periods about the line.
    /// The other is normal, from the variance that the rates' own errors give the slope.
    pub fn annual_percent_change(&self, sampling_variance: f64) -> [f64; 3] {
        let of_scatter = t_quantile_975((self.gradient.len() - 2) as f64) * self.se;
        let half_width = of_scatter.max(Z_95 * sampling_variance.sqrt());
        [0.0, -half_width, half_width].map(|step| 100.0 * expm1(self.slope + step))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    fn periods(counts: &[f64]) -> Vec<PeriodRate> {
        Vec::from_iter(counts.iter().zip(0..).map(|(count, at)| {
            let time = 1000.0 + 100.0 * f64::from(at);
            PeriodRate { year: f64::from(2010 + at), rate: count / time, time }
        }))
    }

    /// `glm(d ~ year + offset(log(time)), quasipoisson)` in R 4.5, with `qt(0.975, 4)`.
    #[test]
    fn the_annual_percent_change_agrees_with_r() {
        let trend = LogLinearTrend::fit(&periods(&[20.0, 41.0, 0.0, 52.0, 39.0, 80.0])).unwrap();
        assert_close(trend.slope, 0.187667011, 1e-7);
        assert_close(trend.se, 0.150232965, 1e-7);
        let [_, lower, upper] = trend.annual_percent_change(0.0);
        assert_close(lower, -20.5026556, 1e-6);
        assert_close(upper, 83.0850459, 1e-6);
    }

    #[test]
    fn rates_on_a_line_keep_their_sampling_error() {
        let trend = LogLinearTrend::fit(&periods(&[10.0, 22.0, 48.0])).unwrap();
        let [change, lower, _] = trend.annual_percent_change(0.01);
        assert_close(change, 100.0, 1e-7);
        assert_close(lower, 100.0 * (2.0 * exp(-0.1 * Z_95) - 1.0), 1e-7);
    }

    #[test]
    fn too_few_periods_or_events_give_no_trend() {
        assert!(LogLinearTrend::fit(&periods(&[3.0, 4.0])).is_err());
        assert!(LogLinearTrend::fit(&periods(&[0.0, 0.0, 4.0])).is_err());
    }
}

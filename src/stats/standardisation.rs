//! Directly standardised rates, and observed against expected events.

use libm::exp;

use super::Z_95;
use super::tails::gamma_quantile;

/// The events and the time at risk of one stratum. For a share, each entry is a time of 1.
#[derive(Debug, Clone, Copy, Default)]
pub struct StratumTotal {
    pub time: f64,
    pub events: f64,
    /// Σ w² over the events, whose sampling weights are w.
    pub squared_weights: f64,
    pub largest_weight: f64,
}

impl StratumTotal {
    pub fn add(&mut self, other: &StratumTotal) {
        self.time += other.time;
        self.events += other.events;
        self.squared_weights += other.squared_weights;
        self.largest_weight = self.largest_weight.max(other.largest_weight);
    }

    /// 0 without any time.
    pub fn rate(&self) -> f64 {
        if self.time > 0.0 { self.events / self.time } else { 0.0 }
    }
}

/// A weighted sum of Poisson counts.
#[derive(Debug, Clone, Copy, Default)]
pub struct WeightedCount {
    pub value: f64,
    pub variance: f64,
    /// The most that one more event could add.
    pub largest_weight: f64,
}

impl WeightedCount {
    pub fn plain(events: f64) -> WeightedCount {
        WeightedCount { value: events, variance: events, largest_weight: 1.0 }
    }

    /// Σ w d over the strata, each of which comes with its w.
    pub fn of<'s>(strata: impl Iterator<Item = (f64, &'s StratumTotal)>) -> WeightedCount {
        strata.fold(WeightedCount::default(), |sum, (weight, stratum)| WeightedCount {
            value: sum.value + weight * stratum.events,
            variance: sum.variance + weight * weight * stratum.squared_weights,
            largest_weight: sum.largest_weight.max(weight * stratum.largest_weight),
        })
    }

    /// With a robust variance, if that is greater.
    pub fn widened(self, robust_variance: Option<f64>) -> WeightedCount {
        let variance = self.variance.max(robust_variance.unwrap_or(0.0));
        let mean_weight = if self.value > 0.0 { variance / self.value } else { 0.0 };
        WeightedCount { variance, largest_weight: self.largest_weight.max(mean_weight), ..self }
    }

    /// Fay and Feuer's (1997): the 2.5% point of the gamma distribution with this mean and variance,
    /// and the 97.5% point of that with one more event of the largest weight. With equal weights
    /// they are Garwood's exact limits.
    pub fn limits(self) -> [f64; 2] {
        let extra = self.largest_weight;
        [
            quantile(self.value, self.variance, 0.025),
            quantile(self.value + extra, self.variance + extra * extra, 0.975),
        ]
    }

    pub fn interval(self) -> [f64; 3] {
        let [lower, upper] = self.limits();
        [self.value, lower, upper]
    }

    /// Of its logarithm.
    pub fn relative_variance(self) -> f64 {
        self.variance / (self.value * self.value)
    }
}

/// Of the gamma distribution with this mean and variance.
fn quantile(mean: f64, variance: f64, probability: f64) -> f64 {
    match mean > 0.0 {
        true => variance / mean * gamma_quantile(mean * mean / variance, probability),
        false => 0.0,
    }
}

/// What an event adds to a directly standardised rate: the stratum's share of the standard, over its time.
pub fn event_weight(share: f64, stratum: &StratumTotal) -> f64 {
    if share > 0.0 { share / stratum.time } else { 0.0 }
}

/// Normal on the log scale.
pub fn ratio_interval(ratio: f64, variance_of_log: f64) -> [Option<f64>; 3] {
    let se = Some(variance_of_log.sqrt()).filter(|se| se.is_finite() && ratio > 0.0);
    [Some(ratio), se.map(|se| ratio * exp(-Z_95 * se)), se.map(|se| ratio * exp(Z_95 * se))]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    /// Down's syndrome in Michigan by mother's age, in births of order 1 and of 5 and up (Stark and
    /// Mantel 1966), and all births.
    const FIRST: [(u32, u32); 6] =
        [(107, 230061), (141, 329449), (60, 114920), (40, 39487), (39, 14208), (25, 3052)];
    const FIFTH: [(u32, u32); 6] =
        [(0, 327), (8, 30666), (63, 123419), (112, 149919), (262, 104088), (295, 34392)];
    const BIRTHS: [f64; 6] = [319933.0, 931318.0, 786511.0, 488235.0, 237863.0, 61313.0];

    fn strata(counts: [(u32, u32); 6]) -> [StratumTotal; 6] {
        counts.map(|(cases, births)| StratumTotal {
            time: births.into(),
            events: cases.into(),
            squared_weights: cases.into(),
            largest_weight: 1.0,
        })
    }

    fn per_100_000(counts: [(u32, u32); 6]) -> WeightedCount {
        let all: f64 = BIRTHS.iter().sum();
        let strata = strata(counts);
        let shares = BIRTHS.iter().map(|births| 1e5 * births / all).zip(&strata);
        WeightedCount::of(shares.map(|(share, stratum)| (event_weight(share, stratum), stratum)))
    }

    fn assert_all_close(found: [f64; 3], expected: [f64; 3]) {
        found.into_iter().zip(expected).for_each(|(found, is)| assert_close(found, is, 1e-6));
    }

    /// Those of the fifth order are Fay and Feuer's own example; the others are from R's epitools.
    #[test]
    fn limits_are_fay_and_feuers() {
        assert_all_close(per_100_000(FIFTH).interval(), [75.529007, 67.70212, 188.30017]);
        assert_all_close(per_100_000(FIRST).interval(), [92.304526, 80.44175, 105.76335]);
    }

    /// Cancer deaths of 1940 at the ages of 1960 (Selvin 2004), by R's epitools.
    #[test]
    fn limits_hold_for_tens_of_thousands_of_events() {
        let count = WeightedCount {
            value: 139.25054,
            variance: 0.52976917 * 0.52976917,
            largest_weight: 1e5 * 330_915.0 / 78_367_152.0 / 142_532.0,
        };
        assert_all_close(count.interval(), [139.25054, 138.21413, 140.29376]);
        let smr = WeightedCount::plain(71058.0).interval().map(|count| count / 85556.889);
        assert_all_close(smr, [0.83053511, 0.82443959, 0.8366645]);
    }

    #[test]
    fn a_ratio_of_standardised_rates_agrees_with_r() {
        let [fifth, first] = [FIFTH, FIRST].map(per_100_000);
        let variance = fifth.relative_variance() + first.relative_variance();
        let interval = ratio_interval(fifth.value / first.value, variance).map(Option::unwrap);
        assert_all_close(interval, [0.81825899, 0.69013202, 0.97017346]);
    }

    /// R's `qgamma`.
    #[test]
    fn observed_over_expected_has_exact_limits() {
        let pairs = strata(FIFTH).into_iter().zip(strata(FIRST));
        let expected: f64 = pairs.map(|(fifth, reference)| fifth.time * reference.rate()).sum();
        assert_close(expected, 797.01222, 1e-7);
        let smr = WeightedCount::plain(740.0).interval().map(|count| count / expected);
        assert_all_close(smr, [0.92846757, 0.86276795, 0.9978436]);
        assert_all_close(WeightedCount::plain(0.0).interval(), [0.0, 0.0, 3.6888795]);
    }
}

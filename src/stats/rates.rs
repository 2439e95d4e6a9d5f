//! Crude rates, each with the limits of its 95% interval.

use libm::exp;

use super::Z_95;
use super::standardisation::WeightedCount;

#[derive(Clone, Copy)]
pub enum RateInterval {
    /// For unweighted, independent people.
    Exact,
    /// For unweighted follow-up that depends on other follow-up.
    Clustered,
    Weighted,
}

impl RateInterval {
    /// `robust_variance` is that of the rate, if there are enough clusters.
    pub fn rate(self, events: f64, time: f64, robust_variance: Option<f64>) -> [Option<f64>; 3] {
        if time <= 0.0 {
            return [None; 3];
        }
        let rate = events / time;
        let se_of_log = robust_variance.map(|variance| variance.sqrt() / rate);
        let se_of_log = se_of_log.filter(|se| events > 0.0 && *se > 1e-9);
        let [robust_lower, robust_upper] =
            [-Z_95, Z_95].map(|z| se_of_log.map(|se| rate * exp(z * se)));
        if let RateInterval::Weighted = self {
            return [Some(rate), robust_lower, robust_upper];
        }
        // The robust interval alone is too narrow with few events, and absent with none.
        let [lower, upper] = WeightedCount::plain(events).limits().map(|count| count / time);
        let lower = robust_lower.map_or(lower, |robust| robust.min(lower));
        let upper = robust_upper.map_or(upper, |robust| robust.max(upper));
        [rate, lower, upper].map(Some)
    }
}

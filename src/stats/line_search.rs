//! Searches along one number, without derivatives.

/// Where a function is greatest: the best of some rising candidates, refined between its
/// neighbours by golden section.
pub fn maximum_among(candidates: &[f64], function: impl Fn(f64) -> f64) -> f64 {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    let values = candidates.iter().map(|candidate| function(*candidate)).enumerate();
    let best = values.max_by(|one, other| one.1.total_cmp(&other.1)).map_or(0, |(at, _)| at);
    let mut low = candidates[best.saturating_sub(1)];
    let mut high = candidates[(best + 1).min(candidates.len() - 1)];
    for _ in 0..45 {
        let reach = GOLDEN * (high - low);
        if function(high - reach) >= function(low + reach) {
            high = low + reach;
        } else {
            low = high - reach;
        }
    }
    (low + high) / 2.0
}

/// Where a condition stops holding, between a point at which it does and one at which it does not.
pub fn boundary(mut inside: f64, mut outside: f64, holds: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..60 {
        let middle = (inside + outside) / 2.0;
        *(if holds(middle) { &mut inside } else { &mut outside }) = middle;
    }
    inside
}

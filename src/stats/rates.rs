//! Events a day, each as the rate and the limits of its 95% interval.

use libm::exp;

use super::model::robust::LEAST_CLUSTERS;
use super::tails::gamma_quantile;
use super::{Spell, Z_95};

#[derive(Clone, Copy)]
pub enum RateInterval {
    /// For unweighted, independent spells.
    Exact,
    /// For unweighted spells that depend on one another.
    Clustered,
    Weighted,
}

impl RateInterval {
    /// Each spell comes with its cluster.
    pub fn daily_rate(self, spells: &mut [(u32, Spell)]) -> [Option<f64>; 3] {
        match self {
            RateInterval::Exact => exact(spells),
            RateInterval::Weighted => robust(spells),
            // The robust interval alone is too narrow with few events, and absent with none.
            RateInterval::Clustered => {
                let [rate, lower, upper] = exact(spells);
                let [_, robust_lower, robust_upper] = robust(spells);
                let lower = lower.into_iter().chain(robust_lower).reduce(f64::min);
                [rate, lower, upper.into_iter().chain(robust_upper).reduce(f64::max)]
            }
        }
    }
}

/// Its events and its days.
fn counts(spell: &Spell) -> [f64; 2] {
    [f64::from(spell.is_event()), f64::from(spell.end - spell.start)]
}

fn totals(spells: &[(u32, Spell)]) -> [f64; 2] {
    [0, 1].map(|at| spells.iter().map(|(_, spell)| spell.weight * counts(spell)[at]).sum())
}

/// Garwood's: for d events, the quantiles of gamma distributions with the shapes d and d + 1.
fn exact(spells: &[(u32, Spell)]) -> [Option<f64>; 3] {
    let [events, time] = totals(spells);
    let lower = if events > 0.0 { gamma_quantile(events, 0.025) } else { 0.0 };
    [events, lower, gamma_quantile(events + 1.0, 0.975)]
        .map(|count| (time > 0.0).then(|| count / time))
}

/// The sandwich error of the log rate is √(Σ r²) / events, where a cluster's residual r is its
/// events less the rate times its time.
fn robust(spells: &mut [(u32, Spell)]) -> [Option<f64>; 3] {
    let [events, time] = totals(spells);
    let rate = events / time;
    if events == 0.0 {
        return [(time > 0.0).then_some(0.0), None, None];
    }
    spells.sort_by_key(|(cluster, _)| *cluster);
    let mut clusters = 0;
    let mut sum_of_squares = 0.0;
    for cluster in spells.chunk_by(|one, other| one.0 == other.0) {
        let terms = cluster.iter().map(|(_, spell)| (spell.weight, counts(spell)));
        let residual: f64 =
            terms.map(|(weight, [event, days])| weight * (event - rate * days)).sum();
        clusters += 1;
        sum_of_squares += residual * residual;
    }
    let se = Some(sum_of_squares.sqrt() / events);
    let se = se.filter(|se| clusters >= LEAST_CLUSTERS && *se > 1e-9);
    [Some(rate), se.map(|se| rate * exp(-Z_95 * se)), se.map(|se| rate * exp(Z_95 * se))]
}

//! Events a day, each as the rate and the bounds of its 95% interval.

use libm::exp;

use super::robust::LEAST_CLUSTERS;
use super::tails::gamma_quantile;
use super::{Spell, Z_95};

fn days(spell: &Spell) -> f64 {
    f64::from(spell.end - spell.start)
}

/// Garwood's exact Poisson interval, for unweighted spells.
pub fn exact<'a>(spells: impl Iterator<Item = &'a Spell>) -> [Option<f64>; 3] {
    let (events, time) = spells.fold((0.0, 0.0), |(events, time), spell| {
        (events + f64::from(spell.is_event()), time + days(spell))
    });
    let lower = if events > 0.0 { gamma_quantile(events, 0.025) } else { 0.0 };
    [events, lower, gamma_quantile(events + 1.0, 0.975)]
        .map(|count| (time > 0.0).then(|| count / time))
}

/// For unweighted spells that depend on one another: each bound is the further of the exact and
/// the robust one. The robust interval alone is too narrow with few events, and absent with none.
pub fn clustered(spells: &mut [(u32, Spell)]) -> [Option<f64>; 3] {
    let [rate, lower, upper] = exact(spells.iter().map(|(_, spell)| spell));
    let [_, robust_lower, robust_upper] = weighted(spells);
    [
        rate,
        lower.into_iter().chain(robust_lower).reduce(f64::min),
        upper.into_iter().chain(robust_upper).reduce(f64::max),
    ]
}

/// With the sandwich error of the log rate. Each spell comes with its cluster.
pub fn weighted(spells: &mut [(u32, Spell)]) -> [Option<f64>; 3] {
    let total = |of: fn(&Spell) -> f64| {
        spells.iter().map(|(_, spell)| spell.weight * of(spell)).sum::<f64>()
    };
    let (events, time) = (total(|spell| f64::from(spell.is_event())), total(days));
    let rate = events / time;
    if events == 0.0 {
        return [(time > 0.0).then_some(0.0), None, None];
    }
    spells.sort_by_key(|(cluster, _)| *cluster);
    let excess = |(_, spell): &(u32, Spell)| {
        spell.weight * (f64::from(spell.is_event()) - rate * days(spell))
    };
    let clusters = spells
        .chunk_by(|one, other| one.0 == other.0)
        .map(|own| own.iter().map(excess).sum::<f64>());
    let (count, squares) =
        clusters.fold((0, 0.0), |(count, sum), excess| (count + 1, sum + excess * excess));
    let se = Some(f64::sqrt(squares) / events).filter(|se| count >= LEAST_CLUSTERS && *se > 1e-9);
    [Some(rate), se.map(|se| rate * exp(-Z_95 * se)), se.map(|se| rate * exp(Z_95 * se))]
}

//! How often each item directly follows each run of items.

use std::collections::BTreeMap;

use super::models::Training;

pub(super) struct Contexts {
    /// For each run, the counts of the items after it.
    followers: BTreeMap<Vec<u32>, BTreeMap<u32, f64>>,
    /// The chance of each item after nothing in particular.
    overall: Vec<f64>,
    order: usize,
    weight: f64,
}

impl Contexts {
    /// Runs have up to `order` items. Each leans on the next shorter as on `weight` observations.
    pub fn new(training: &Training, order: usize, weight: f64) -> Contexts {
        let (mut followers, mut counts) = (BTreeMap::new(), vec![1.0; training.items]);
        for (_, items) in &training.sequences {
            for (at, item) in items.iter().enumerate().skip(1) {
                counts[*item as usize] += 1.0;
                for length in 1..=order.min(at) {
                    let own: &mut BTreeMap<u32, f64> =
                        followers.entry(items[at - length..at].to_vec()).or_default();
                    *own.entry(*item).or_default() += 1.0;
                }
            }
        }
        let total: f64 = counts.iter().sum();
        Contexts {
            followers,
            overall: counts.iter().map(|count| count / total).collect(),
            order,
            weight,
        }
    }

    pub fn chances(&self, history: &[u32]) -> Vec<f64> {
        let mut chances = self.overall.clone();
        let runs =
            (1..=self.order.min(history.len())).map(|length| &history[history.len() - length..]);
        for counts in runs.map_while(|run| self.followers.get(run)) {
            let total = counts.values().sum::<f64>() + self.weight;
            chances.iter_mut().for_each(|chance| *chance *= self.weight / total);
            counts.iter().for_each(|(item, count)| chances[*item as usize] += count / total);
        }
        chances
    }
}

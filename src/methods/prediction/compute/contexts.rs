//! How often each item directly follows each run of items.

use std::collections::BTreeMap;

use super::examples::TrainingSet;

pub struct Contexts {
    /// For each run, the counts of the items after it.
    followers: BTreeMap<Vec<u32>, BTreeMap<u32, f64>>,
    /// The probability of each item after nothing in particular.
    overall: Vec<f64>,
    order: usize,
    weight: f64,
}

impl Contexts {
    /// Runs have up to `order` items. Each leans on the next shorter as on `weight` observations.
    pub fn new(training: &TrainingSet, order: usize, weight: f64) -> Contexts {
        let mut followers: BTreeMap<Vec<u32>, BTreeMap<u32, f64>> = BTreeMap::new();
        let mut counts = vec![1.0; training.items];
        for (_, items) in &training.sequences {
            for (at, item) in items.iter().enumerate().skip(1) {
                counts[*item as usize] += 1.0;
                for length in 1..=order.min(at) {
                    let after = followers.entry(items[at - length..at].to_vec()).or_default();
                    *after.entry(*item).or_default() += 1.0;
                }
            }
        }
        let total: f64 = counts.iter().sum();
        let overall = counts.iter().map(|count| count / total).collect();
        Contexts { followers, overall, order, weight }
    }

    /// P(item | run) = (count + weight × P(item | the run less its first item)) / (total + weight).
    pub fn probabilities(&self, history: &[u32]) -> Vec<f64> {
        let mut probabilities = self.overall.clone();
        let runs = (0..history.len()).rev().take(self.order).map(|start| &history[start..]);
        for counts in runs.map_while(|run| self.followers.get(run)) {
            let total = counts.values().sum::<f64>() + self.weight;
            probabilities.iter_mut().for_each(|probability| *probability *= self.weight / total);
            counts.iter().for_each(|(item, count)| probabilities[*item as usize] += count / total);
        }
        probabilities
    }
}

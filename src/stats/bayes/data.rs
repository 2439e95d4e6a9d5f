//! The data that a network is learnt from.

use std::collections::BTreeMap;

/// Sets of variables are bits of a word.
pub const MOST_VARIABLES: usize = 64;

/// Distinct rows, each with its number of people.
pub struct DiscreteData {
    /// How many states each variable has.
    pub states: Vec<usize>,
    pub rows: Vec<Vec<u8>>,
    pub weights: Vec<u32>,
}

impl DiscreteData {
    pub fn new(states: Vec<usize>, rows: impl Iterator<Item = Vec<u8>>) -> DiscreteData {
        let mut distinct: BTreeMap<Vec<u8>, u32> = BTreeMap::new();
        rows.for_each(|row| *distinct.entry(row).or_default() += 1);
        let (rows, weights) = distinct.into_iter().unzip();
        DiscreteData { states, rows, weights }
    }

    /// How many counts the scores of all families with up to this many parents are made of, and how
    /// many are held at once.
    pub fn work(&self, most_parents: usize) -> [f64; 2] {
        let size = self.family_size(most_parents);
        let indicators = self.states.iter().map(|states| states - 1).sum();
        [&self.states, &vec![1; indicators]].map(|factors| sum_of_products(factors, size))
    }

    /// More than log₂(2N / log₂ N) parents never repay their penalty (Tian 2000).
    pub fn family_size(&self, most_parents: usize) -> usize {
        let people = f64::from(self.weights.iter().sum::<u32>()).max(2.0);
        let useful = libm::log2(2.0 * people / libm::log2(people)) as usize;
        1 + most_parents.min(self.states.len() - 1).min(useful)
    }
}

/// Over all subsets of up to `largest` factors: the sum of the elementary symmetric polynomials.
fn sum_of_products(factors: &[usize], largest: usize) -> f64 {
    let mut by_size = vec![0.0; largest + 1];
    by_size[0] = 1.0;
    for factor in factors {
        (1..=largest).rev().for_each(|size| by_size[size] += *factor as f64 * by_size[size - 1]);
    }
    by_size.iter().sum()
}

/// Each variable depends on up to three earlier ones, by a random table.
#[cfg(test)]
pub fn random_data(seed: u64, variables: usize, people: u64) -> DiscreteData {
    use crate::stats::dice::{mix, unit_interval};
    let states = (0..variables as u64).map(|at| [2, 2, 3, 4][mix(seed ^ mix(at)) as usize % 4]);
    let states = Vec::from_iter(states);
    let rows = (0..people).map(|person| {
        let mut row: Vec<u8> = Vec::new();
        for at in 0..variables as u64 {
            let parents =
                (0..3).filter_map(|turn| row.get((mix(mix(seed + turn) ^ at) % (at + 2)) as usize));
            let key = parents.fold(mix(seed ^ at), |key, state| mix(key ^ u64::from(*state)));
            let draw = mix(mix(mix(seed) ^ person) ^ at);
            let state = if unit_interval(draw) < 0.6 { key } else { draw };
            row.push((state % states[at as usize] as u64) as u8);
        }
        row
    });
    DiscreteData::new(states.clone(), rows)
}

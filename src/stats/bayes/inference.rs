//! A network's tables, and exact answers from them by variable elimination.

use super::data::DiscreteData;
use crate::stats::bits::set_bits;

/// The most cells of a product of tables.
const LARGEST_FACTOR: f64 = (1 << 24) as f64;

/// A number for each combination of some variables' states. The first variable changes fastest.
#[derive(Clone)]
pub struct PotentialTable {
    pub variables: Vec<usize>,
    pub cells: Vec<f64>,
}

pub struct BayesNetwork {
    pub states: Vec<usize>,
    /// For each variable, its probabilities given its parents. It comes first in its table.
    pub tables: Vec<PotentialTable>,
}

impl DiscreteData {
    /// For each variable, its counts by its parents' states.
    pub fn counts(&self, weights: &[u32], parents: &[u64]) -> Vec<PotentialTable> {
        let tables = parents.iter().enumerate().map(|(child, parents)| {
            let variables = Vec::from_iter([child].into_iter().chain(set_bits(*parents)));
            let cells = vec![0.0; variables.iter().map(|at| self.states[*at]).product()];
            let mut table = PotentialTable { variables, cells };
            for (row, weight) in self.rows.iter().zip(weights) {
                let cell = table.cell(&self.states, |at| row[at].into());
                table.cells[cell] += f64::from(*weight);
            }
            table
        });
        tables.collect()
    }
}

impl PotentialTable {
    fn cell(&self, states: &[usize], state_of: impl Fn(usize) -> usize) -> usize {
        self.variables.iter().rev().fold(0, |cell, at| cell * states[*at] + state_of(*at))
    }

    fn scope(&self) -> u64 {
        self.variables.iter().map(|at| 1 << at).sum()
    }
}

impl BayesNetwork {
    /// A row that counts no one gives each state the same probability.
    pub fn of_counts(states: &[usize], mut tables: Vec<PotentialTable>) -> BayesNetwork {
        for (table, states) in tables.iter_mut().zip(states) {
            for row in table.cells.chunks_mut(*states) {
                let total: f64 = row.iter().sum();
                row.iter_mut().for_each(|cell| {
                    *cell = if total > 0.0 { *cell / total } else { 1.0 / *states as f64 }
                });
            }
        }
        BayesNetwork { states: states.to_vec(), tables }
    }

    /// For each state of `target`, its probability together with the evidence, which is variables and their
    /// states. `None` if the network is too dense to answer.
    pub fn joint(&self, target: usize, evidence: &[(usize, usize)]) -> Option<Vec<f64>> {
        // Whatever is no ancestor of these sums to 1.
        let mut needed = evidence.iter().fold(1 << target, |set, (at, _)| set | 1 << at);
        self.tables.iter().for_each(|_| {
            needed = set_bits(needed).fold(needed, |set, at| set | self.tables[at].scope())
        });
        let mut factors = Vec::from_iter(set_bits(needed).map(|at| self.tables[at].clone()));
        for (variable, state) in evidence {
            let cells = (0..self.states[*variable]).map(|other| f64::from(other == *state));
            factors.push(PotentialTable { variables: vec![*variable], cells: cells.collect() });
        }
        let mut hidden = needed & !(1 << target);
        while hidden != 0 {
            // The variable whose factors have the smallest product is summed out first.
            let products = set_bits(hidden).map(|variable| {
                let scopes = factors.iter().map(PotentialTable::scope);
                let scope =
                    scopes.filter(|set| set >> variable & 1 == 1).fold(0, |all, set| all | set);
                (set_bits(scope).map(|at| self.states[at] as f64).product::<f64>(), variable, scope)
            });
            let smallest = products.min_by(|one, other| one.0.total_cmp(&other.0));
            let (_, variable, scope) = smallest.filter(|(size, ..)| *size <= LARGEST_FACTOR)?;
            let touching = factors.extract_if(.., |factor| factor.variables.contains(&variable));
            let touching = Vec::from_iter(touching);
            let variables = Vec::from_iter(set_bits(scope ^ 1 << variable));
            let product = self.product(&touching, &[&[variable], &variables[..]].concat());
            let cells = product.chunks(self.states[variable]).map(|row| row.iter().sum()).collect();
            factors.push(PotentialTable { variables, cells });
            hidden ^= 1 << variable;
        }
        Some(self.product(&factors, &[target]))
    }

    fn product(&self, factors: &[PotentialTable], variables: &[usize]) -> Vec<f64> {
        let mut setting = vec![0; self.states.len()];
        let size = variables.iter().map(|at| self.states[*at]).product();
        let cells = (0..size).map(|mut rest: usize| {
            for at in variables {
                setting[*at] = rest % self.states[*at];
                rest /= self.states[*at];
            }
            let cells =
                factors.iter().map(|one| one.cells[one.cell(&self.states, |at| setting[at])]);
            cells.product()
        });
        cells.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::data::random_data;
    use super::*;
    use crate::stats::dice::mix;

    /// Among the rows that agree with a setting in the parents, the share that agree in the child.
    fn share(data: &DiscreteData, setting: &[usize], child: usize, parents: u64) -> f64 {
        let [all, same] = [parents, parents | 1 << child].map(|set| {
            let rows = data.rows.iter().zip(&data.weights);
            let alike =
                rows.filter(|(row, _)| set_bits(set).all(|at| row[at] as usize == setting[at]));
            f64::from(alike.map(|(_, weight)| weight).sum::<u32>())
        });
        if all > 0.0 { same / all } else { 1.0 / data.states[child] as f64 }
    }

    #[test]
    fn elimination_equals_enumeration() {
        for seed in 0..30 {
            let data = random_data(seed, 6, 200);
            let parents = Vec::from_iter((0..6).map(|child| mix(seed ^ mix(child)) % (1 << child)));
            let network =
                BayesNetwork::of_counts(&data.states, data.counts(&data.weights, &parents));
            let target = seed as usize % 6;
            let known = set_bits(mix(seed) % 64);
            let evidence = Vec::from_iter(
                known.map(|at| (at, mix(seed + at as u64) as usize % data.states[at])),
            );
            let mut expected = vec![0.0; data.states[target]];
            for mut rest in 0..data.states.iter().product() {
                let setting = Vec::from_iter(
                    data.states.iter().map(|states| (rest % states, rest /= states).0),
                );
                if evidence.iter().all(|(at, state)| setting[*at] == *state) {
                    let shares = (0..6).map(|child| share(&data, &setting, child, parents[child]));
                    expected[setting[target]] += shares.product::<f64>();
                }
            }
            let found = network.joint(target, &evidence).unwrap();
            let mut errors = found.iter().zip(&expected).map(|(one, other)| (one - other).abs());
            assert!(errors.all(|error| error < 1e-12), "seed {seed}");
        }
    }
}

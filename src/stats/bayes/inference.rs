//! A network's tables, and exact answers from them by variable elimination.

use super::{Data, members};

/// The most cells of a product of tables.
const LARGEST_FACTOR: f64 = (1 << 24) as f64;

/// A number for each combination of some variables' states. The first variable changes fastest.
#[derive(Clone)]
pub struct Table {
    pub variables: Vec<usize>,
    pub cells: Vec<f64>,
}

pub struct Network {
    pub states: Vec<usize>,
    /// For each variable, its chances given its parents. It comes first in its table.
    pub tables: Vec<Table>,
}

impl Data {
    /// For each variable, its counts by its parents' states.
    pub fn counts(&self, weights: &[u32], parents: &[u64]) -> Vec<Table> {
        let of_child = |(child, parents): (usize, &u64)| {
            let variables = Vec::from_iter([child].into_iter().chain(members(*parents)));
            let mut cells = vec![0.0; variables.iter().map(|at| self.states[*at]).product()];
            for (row, weight) in self.rows.iter().zip(weights) {
                cells[variables
                    .iter()
                    .rev()
                    .fold(0, |cell, at| cell * self.states[*at] + row[*at] as usize)] +=
                    f64::from(*weight);
            }
            Table { variables, cells }
        };
        parents.iter().enumerate().map(of_child).collect()
    }
}

impl Table {
    fn scope(&self) -> u64 {
        self.variables.iter().map(|at| 1 << at).sum()
    }
}

impl Network {
    /// A row that counts no one gives each state the same chance.
    pub fn of_counts(states: &[usize], mut tables: Vec<Table>) -> Network {
        for (table, states) in tables.iter_mut().zip(states) {
            for row in table.cells.chunks_mut(*states) {
                let total: f64 = row.iter().sum();
                row.iter_mut().for_each(|cell| {
                    *cell = if total > 0.0 { *cell / total } else { 1.0 / *states as f64 }
                });
            }
        }
        Network { states: states.to_vec(), tables }
    }

    /// For each state of `target`, its chance together with the evidence, which is variables and their
    /// states. `None` if the network is too tangled to answer.
    pub fn joint(&self, target: usize, evidence: &[(usize, usize)]) -> Option<Vec<f64>> {
        // Whatever is no ancestor of these sums to 1.
        let mut needed = evidence.iter().fold(1 << target, |set, (at, _)| set | 1 << at);
        self.tables.iter().for_each(|_| {
            needed = members(needed).fold(needed, |set, at| set | self.tables[at].scope())
        });
        let mut factors = Vec::from_iter(members(needed).map(|at| self.tables[at].clone()));
        for (variable, state) in evidence {
            factors.push(Table {
                variables: vec![*variable],
                cells: (0..self.states[*variable]).map(|own| f64::from(own == *state)).collect(),
            });
        }
        let mut hidden = needed & !(1 << target);
        while hidden != 0 {
            let around = |variable: usize| {
                factors
                    .iter()
                    .map(Table::scope)
                    .filter(|own| own >> variable & 1 == 1)
                    .fold(0, |set, own| set | own)
            };
            let size = |variable: &usize| {
                members(around(*variable)).map(|at| self.states[at] as f64).product::<f64>()
            };
            let variable = members(hidden)
                .min_by(|one, other| size(one).total_cmp(&size(other)))
                .filter(|own| size(own) <= LARGEST_FACTOR)?;
            let scope = around(variable);
            let touching =
                Vec::from_iter(factors.extract_if(.., |own| own.variables.contains(&variable)));
            let variables = Vec::from_iter(members(scope ^ 1 << variable));
            let product = self.product(&touching, &[&[variable], &variables[..]].concat());
            factors.push(Table {
                variables,
                cells: product.chunks(self.states[variable]).map(|row| row.iter().sum()).collect(),
            });
            hidden ^= 1 << variable;
        }
        Some(self.product(&factors, &[target]))
    }

    fn product(&self, factors: &[Table], variables: &[usize]) -> Vec<f64> {
        let mut setting = vec![0; self.states.len()];
        let cell = |mut rest: usize| {
            variables.iter().for_each(|at| {
                (setting[*at], rest) = (rest % self.states[*at], rest / self.states[*at])
            });
            let place = |own: &Table| {
                own.variables
                    .iter()
                    .rev()
                    .fold(0, |cell, at| cell * self.states[*at] + setting[*at])
            };
            factors.iter().map(|own| own.cells[place(own)]).product()
        };
        (0..variables.iter().map(|at| self.states[*at]).product()).map(cell).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::random_data;
    use super::*;
    use crate::stats::dice::mix;

    #[test]
    fn elimination_equals_enumeration() {
        for seed in 0..30 {
            let data = random_data(seed, 6, 200);
            let parents = Vec::from_iter((0..6).map(|child| mix(seed ^ mix(child)) % (1 << child)));
            let network = Network::of_counts(&data.states, data.counts(&data.weights, &parents));
            let (target, known) = (seed as usize % 6, members(mix(seed) % 64));
            let evidence = Vec::from_iter(
                known.map(|at| (at, mix(seed + at as u64) as usize % data.states[at])),
            );
            let mut expected = vec![0.0; data.states[target]];
            for mut rest in 0..data.states.iter().product() {
                let setting = Vec::from_iter(
                    data.states.iter().map(|states| (rest % states, rest /= states).0),
                );
                let chance = |child: usize| {
                    let is_alike = |row: &&Vec<u8>| {
                        members(parents[child]).all(|at| row[at] as usize == setting[at])
                    };
                    let alike =
                        data.rows.iter().zip(&data.weights).filter(|(row, _)| is_alike(row));
                    let same: u32 = alike
                        .clone()
                        .filter(|(row, _)| row[child] as usize == setting[child])
                        .map(|own| own.1)
                        .sum();
                    Some(alike.map(|own| own.1).sum::<u32>())
                        .filter(|all| *all > 0)
                        .map_or(1.0 / data.states[child] as f64, |all| {
                            f64::from(same) / f64::from(all)
                        })
                };
                if evidence.iter().all(|(at, state)| setting[*at] == *state) {
                    expected[setting[target]] += (0..6).map(chance).product::<f64>();
                }
            }
            let found = network.joint(target, &evidence).unwrap();
            assert!(
                found.iter().zip(&expected).all(|(one, other)| (one - other).abs() < 1e-12),
                "seed {seed}"
            );
        }
    }
}

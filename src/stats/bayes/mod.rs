//! Bayesian networks of categorical variables: their structure by BIC, and exact inference.

mod exact;
mod families;
mod inference;
mod moments;
mod orders;

use std::collections::BTreeMap;

use families::Families;
pub use inference::{Network, Table};

/// Sets of variables are bits of a word.
pub const MOST_VARIABLES: usize = 64;
/// Past this the search is by hill-climbing alone.
pub const MOST_EXACT: usize = 30;

/// Distinct rows, each with its number of people.
#[derive(Clone)]
pub struct Data {
    /// How many states each variable has.
    pub states: Vec<usize>,
    pub rows: Vec<Vec<u8>>,
    pub weights: Vec<u32>,
}

pub struct Structure {
    /// For each variable.
    pub parents: Vec<u64>,
    /// BIC as a cost: minus the log-likelihood, plus half ln N for each parameter.
    pub cost: f64,
    pub is_proved: bool,
}

pub fn members(set: u64) -> impl Iterator<Item = usize> + Clone {
    let rest = std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)));
    rest.take_while(|rest| *rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

impl Data {
    pub fn new(states: Vec<usize>, rows: impl Iterator<Item = Vec<u8>>) -> Data {
        let mut distinct: BTreeMap<Vec<u8>, u32> = BTreeMap::new();
        rows.for_each(|row| *distinct.entry(row).or_default() += 1);
        let (rows, weights) = distinct.into_iter().unzip();
        Data { states, rows, weights }
    }

    /// How many counts the scores of all families with up to this many parents are made of, and how
    /// many are held at once.
    pub fn work(&self, most_parents: usize) -> [f64; 2] {
        let sum_of_products = |sizes: Vec<f64>| {
            let mut sums = vec![0.0; self.family_size(most_parents) + 1];
            sums[0] = 1.0;
            sizes.into_iter().for_each(|size| {
                (1..sums.len()).rev().for_each(|at| sums[at] += size * sums[at - 1])
            });
            sums.iter().sum()
        };
        let marks = self.states.iter().map(|states| states - 1).sum();
        [
            sum_of_products(self.states.iter().map(|states| *states as f64).collect()),
            sum_of_products(vec![1.0; marks]),
        ]
    }

    /// More than log₂(2N / log₂ N) parents never repay their penalty (Tian 2000).
    fn family_size(&self, most_parents: usize) -> usize {
        let people = f64::from(self.weights.iter().sum::<u32>()).max(2.0);
        1 + most_parents
            .min(self.states.len() - 1)
            .min(libm::log2(2.0 * people / libm::log2(people)) as usize)
    }

    /// The best structure for these weights of the rows. `random` scrambles a number.
    pub fn learn(
        &self,
        weights: &[u32],
        most_parents: usize,
        seeks_proof: bool,
        random: impl Fn(u64) -> u64,
    ) -> Structure {
        let families = Families::new(self, weights, self.family_size(most_parents));
        let climbed = orders::climb(&families, random);
        let proved = (seeks_proof && self.states.len() <= MOST_EXACT)
            .then(|| exact::search(&families, &climbed))
            .flatten();
        let (is_proved, order) = (proved.is_some(), proved.unwrap_or(climbed));
        let (mut structure, mut earlier) =
            (Structure { parents: vec![0; order.len()], cost: 0.0, is_proved }, 0);
        for variable in order {
            let (cost, parents) = families.best(variable, earlier);
            (structure.parents[variable], earlier) = (parents, earlier | 1 << variable);
            structure.cost += cost;
        }
        structure
    }
}

impl Structure {
    /// Each variable's Markov blanket: its neighbours once co-parents are joined and arrows dropped.
    pub fn moral_graph(&self) -> Vec<u64> {
        let mut blankets = vec![0; self.parents.len()];
        for family in self.parents.iter().zip(0..).map(|(parents, child)| parents | 1 << child) {
            members(family).for_each(|member| blankets[member] |= family & !(1 << member));
        }
        blankets
    }
}

#[cfg(test)]
mod tests {
    use libm::log;

    use super::*;
    use crate::stats::dice::{mix, unit_interval};

    /// Each variable leans on up to three earlier ones, by a random table.
    pub fn random_data(seed: u64, variables: usize, people: u64) -> Data {
        let states = Vec::from_iter(
            (0..variables as u64).map(|at| [2, 2, 3, 4][mix(seed ^ mix(at)) as usize % 4]),
        );
        let person = |person: u64| {
            let mut row: Vec<u8> = Vec::new();
            for at in 0..variables as u64 {
                let parents = (0..3)
                    .filter_map(|turn| row.get((mix(mix(seed + turn) ^ at) % (at + 2)) as usize));
                let key = parents.fold(mix(seed ^ at), |key, state| mix(key ^ u64::from(*state)));
                let draw = mix(mix(mix(seed) ^ person) ^ at);
                row.push(
                    (if unit_interval(draw) < 0.6 { key } else { draw }
                        % states[at as usize] as u64) as u8,
                );
            }
            row
        };
        Data::new(states.clone(), (0..people).map(person))
    }

    fn cost_by_definition(data: &Data, child: usize, parents: u64) -> f64 {
        let mut counts: BTreeMap<Vec<u8>, Vec<f64>> = BTreeMap::new();
        for (row, weight) in data.rows.iter().zip(&data.weights) {
            let own = counts
                .entry(members(parents).map(|at| row[at]).collect())
                .or_insert(vec![0.0; data.states[child]]);
            own[row[child] as usize] += f64::from(*weight);
        }
        let of_row = |row: &Vec<f64>| {
            row.iter()
                .filter(|own| **own > 0.0)
                .map(|own| own * log(own / row.iter().sum::<f64>()))
                .sum::<f64>()
        };
        let parameters = members(parents).map(|at| data.states[at]).product::<usize>()
            * (data.states[child] - 1);
        0.5 * log(data.weights.iter().sum::<u32>().into()) * parameters as f64
            - counts.values().map(of_row).sum::<f64>()
    }

    /// Tries every set of parents for each variable in every order, and so every acyclic graph.
    fn least_cost(costs: &[Vec<f64>], placed: u64) -> f64 {
        let next = (0..costs.len()).filter(|at| placed >> at & 1 == 0).map(|at| {
            let allowed = (0..costs[at].len()).filter(|set| *set as u64 & !placed == 0);
            allowed.map(|set| costs[at][set]).fold(f64::INFINITY, f64::min)
                + least_cost(costs, placed | 1 << at)
        });
        next.reduce(f64::min).unwrap_or(0.0)
    }

    #[test]
    fn the_search_equals_brute_force_even_from_a_poor_start() {
        for seed in 0..40 {
            let (variables, most) = (2 + seed as usize % 5, 1 + seed as usize % 4);
            let data = random_data(seed, variables, 30 + seed * 40);
            let cost = |child: usize, set: u64| match set >> child & 1 == 0
                && set.count_ones() as usize <= most
            {
                true => cost_by_definition(&data, child, set),
                false => f64::INFINITY,
            };
            let costs = Vec::from_iter(
                (0..variables)
                    .map(|child| (0..1 << variables).map(|set| cost(child, set)).collect()),
            );
            let (found, least) =
                (data.learn(&data.weights, most, true, mix), least_cost(&costs, 0));
            let of_graph: f64 = (0..variables).map(|child| cost(child, found.parents[child])).sum();
            let families = Families::new(&data, &data.weights, most + 1);
            let unaided = orders::cost(
                &families,
                &exact::search(&families, &Vec::from_iter((0..variables).rev())).unwrap(),
            );
            assert!(
                found.is_proved
                    && [found.cost, of_graph, unaided].iter().all(|own| (own - least).abs() < 1e-6),
                "seed {seed}"
            );
        }
    }

    /// Large enough for the bound's two groups and for several words of candidates.
    #[test]
    fn the_search_equals_the_plain_recursion_over_all_subsets() {
        for seed in 0..4 {
            let data = random_data(seed, 12, 3000);
            let families = Families::new(&data, &data.weights, 4);
            let mut least = vec![0.0; 1 << 12];
            for set in 1..1_u64 << 12 {
                let with_last = |last: usize| {
                    least[(set ^ 1 << last) as usize] + families.best(last, set ^ 1 << last).0
                };
                least[set as usize] = members(set).map(with_last).fold(f64::INFINITY, f64::min);
            }
            let order = exact::search(&families, &Vec::from_iter((0..12).rev())).unwrap();
            assert!((orders::cost(&families, &order) - least[4095]).abs() < 1e-6, "seed {seed}");
        }
    }
}

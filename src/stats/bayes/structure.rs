//! Learns a structure: the best order of the variables, and each one's best parents before it.

use super::data::DiscreteData;
use super::families::Families;
use super::{exact, orders};
use crate::stats::bits::set_bits;

/// Past this the search is by hill-climbing alone.
pub const MOST_EXACT: usize = 30;

pub struct Structure {
    /// For each variable.
    pub parents: Vec<u64>,
    /// BIC as a cost: minus the log-likelihood, plus half ln N for each parameter.
    pub cost: f64,
    pub is_proved: bool,
}

impl DiscreteData {
    /// The best structure for these weights of the rows. `random` scrambles a number.
    pub fn learn(
        &self,
        weights: &[u32],
        most_parents: usize,
        seeks_proof: bool,
        random: impl Fn(u64) -> u64,
    ) -> Structure {
        let families = Families::new(self, weights, self.family_size(most_parents));
        let order = orders::hill_climb(&families, random);
        let is_tried = seeks_proof && order.len() <= MOST_EXACT;
        let proved = if is_tried { exact::search(&families, &order) } else { None };
        let mut structure =
            Structure { parents: vec![0; order.len()], cost: 0.0, is_proved: proved.is_some() };
        let mut earlier = 0;
        for variable in proved.unwrap_or(order) {
            let (cost, parents) = families.best(variable, earlier);
            structure.parents[variable] = parents;
            earlier |= 1 << variable;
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
            set_bits(family).for_each(|member| blankets[member] |= family & !(1 << member));
        }
        blankets
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use libm::log;

    use super::super::data::random_data;
    use super::*;
    use crate::stats::dice::mix;

    fn cost_by_definition(data: &DiscreteData, child: usize, parents: u64) -> f64 {
        let mut counts: BTreeMap<Vec<u8>, Vec<f64>> = BTreeMap::new();
        for (row, weight) in data.rows.iter().zip(&data.weights) {
            let entry = counts.entry(set_bits(parents).map(|at| row[at]).collect());
            entry.or_insert(vec![0.0; data.states[child]])[row[child] as usize] +=
                f64::from(*weight);
        }
        let terms = counts.values().flat_map(|row| {
            let total: f64 = row.iter().sum();
            row.iter().filter(|count| **count > 0.0).map(move |count| count * log(count / total))
        });
        let parameters = set_bits(parents).map(|at| data.states[at]).product::<usize>()
            * (data.states[child] - 1);
        0.5 * log(data.weights.iter().sum::<u32>().into()) * parameters as f64 - terms.sum::<f64>()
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
            let variables = 2 + seed as usize % 5;
            let most = 1 + seed as usize % 4;
            let data = random_data(seed, variables, 30 + seed * 40);
            let mut costs = vec![vec![f64::INFINITY; 1 << variables]; variables];
            for set in (0..1_u64 << variables).filter(|set| set.count_ones() as usize <= most) {
                for child in (0..variables).filter(|child| set >> child & 1 == 0) {
                    costs[child][set as usize] = cost_by_definition(&data, child, set);
                }
            }
            let found = data.learn(&data.weights, most, true, mix);
            let least = least_cost(&costs, 0);
            let of_graph: f64 =
                (0..variables).map(|child| costs[child][found.parents[child] as usize]).sum();
            let families = Families::new(&data, &data.weights, most + 1);
            let unaided = exact::search(&families, &Vec::from_iter((0..variables).rev())).unwrap();
            for cost in [found.cost, of_graph, orders::cost(&families, &unaided)] {
                assert!(found.is_proved && (cost - least).abs() < 1e-6, "seed {seed}");
            }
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
                let costs = set_bits(set).map(|last| {
                    least[(set ^ 1 << last) as usize] + families.best(last, set ^ 1 << last).0
                });
                least[set as usize] = costs.fold(f64::INFINITY, f64::min);
            }
            let order = exact::search(&families, &Vec::from_iter((0..12).rev())).unwrap();
            assert!((orders::cost(&families, &order) - least[4095]).abs() < 1e-6, "seed {seed}");
        }
    }
}

//! The counts of every small table of the data, from one pass over the rows.
//!
//! Each state of a variable but its commonest has an indicator. Rows have few, so it is quick to
//! count the people with each set of indicators, and any table follows from those by subtraction.

use super::data::DiscreteData;
use crate::stats::bits::set_bits;

/// Numbers the sets of up to some size: the smaller first, and those of one size in colex order.
pub struct SubsetIndex {
    /// At `[k][n]`, the number of ways to choose k of n.
    ways: Vec<Vec<usize>>,
    /// Where the sets of each size start, and where the largest end.
    starts: Vec<usize>,
}

impl SubsetIndex {
    pub fn new(members: usize, largest: usize) -> SubsetIndex {
        let mut ways = vec![vec![1; members + 1]];
        for size in 1..=largest {
            // Pascal's rule: C(n, k) is the sum of C(m, k − 1) over m < n.
            let sums = ways[size - 1]
                .iter()
                .scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count)));
            ways.push(sums.collect());
        }
        let starts =
            (0..=largest + 1).map(|size| ways[..size].iter().map(|row| row[members]).sum());
        SubsetIndex { starts: starts.collect(), ways }
    }

    pub fn count(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    pub fn of(&self, set: u64) -> usize {
        let within = set_bits(set).zip(&self.ways[1..]).map(|(member, ways)| ways[member]);
        self.starts[set.count_ones() as usize] + within.sum::<usize>()
    }
}

pub struct TableCounts {
    index: SubsetIndex,
    counts: Vec<u32>,
    /// Where each variable's indicators start, and where the last one's end.
    firsts: Vec<usize>,
}

impl TableCounts {
    /// Tables have up to `largest` variables.
    pub fn new(data: &DiscreteData, weights: &[u32], largest: usize) -> TableCounts {
        let mut tallies = Vec::from_iter(data.states.iter().map(|states| vec![0; *states]));
        for (row, weight) in data.rows.iter().zip(weights) {
            tallies.iter_mut().zip(row).for_each(|(tally, state)| tally[*state as usize] += weight);
        }
        let commonest =
            tallies.iter().map(|tally| (0..tally.len()).max_by_key(|state| tally[*state]));
        let commonest = Vec::from_iter(commonest.flatten());
        let firsts = (0..=tallies.len()).map(|at| data.states[..at].iter().sum::<usize>() - at);
        let firsts = Vec::from_iter(firsts);
        let index = SubsetIndex::new(firsts[tallies.len()], largest);
        let mut tables = TableCounts { counts: vec![0; index.count()], index, firsts };
        let mut indicators = Vec::new();
        for (row, weight) in data.rows.iter().zip(weights).filter(|(_, weight)| **weight > 0) {
            indicators.clear();
            for ((state, usual), first) in row.iter().zip(&commonest).zip(&tables.firsts) {
                let state = usize::from(*state);
                indicators
                    .extend((state != *usual).then(|| first + state - usize::from(state > *usual)));
            }
            tables.counts[0] += weight;
            tables.add(&indicators, 1, 0, *weight);
        }
        tables
    }

    /// Adds to each set that extends one of `size − 1` indicators, numbered `base`, by some of `indicators`.
    fn add(&mut self, indicators: &[usize], size: usize, base: usize, weight: u32) {
        let ways = &self.index.ways[size];
        let counts = &mut self.counts[self.index.starts[size] + base..];
        indicators.iter().for_each(|indicator| counts[ways[*indicator]] += weight);
        if size + 1 < self.index.ways.len() {
            for at in 1..indicators.len() {
                let base = base + self.index.ways[size][indicators[at - 1]];
                self.add(&indicators[at..], size + 1, base, weight);
            }
        }
    }

    /// Puts the counts of the table of these variables in `cells`. `places` is scratch.
    pub fn table(&self, variables: u64, places: &mut Vec<(usize, usize)>, cells: &mut Vec<u32>) {
        let SubsetIndex { ways, starts } = &self.index;
        let indicators = |at: usize| self.firsts[at]..self.firsts[at + 1];
        // Each cell's set of indicators, as its size and its number among those of that size.
        places.clear();
        places.push((0, 0));
        for variable in set_bits(variables) {
            let earlier = places.len();
            for indicator in indicators(variable) {
                for at in 0..earlier {
                    let size = places[at].0 + 1;
                    places.push((size, places[at].1 + ways[size][indicator]));
                }
            }
        }
        cells.clear();
        cells.extend(places.iter().map(|(size, within)| self.counts[starts[*size] + within]));
        // A cell without a variable's indicator counts all its states so far, and must lose those with one.
        let mut stride = 1;
        for states in set_bits(variables).map(|variable| indicators(variable).len() + 1) {
            for block in cells.chunks_exact_mut(stride * states) {
                let (commonest, others) = block.split_at_mut(stride);
                for part in others.chunks_exact(stride) {
                    commonest.iter_mut().zip(part).for_each(|(cell, count)| *cell -= count);
                }
            }
            stride *= states;
        }
    }
}

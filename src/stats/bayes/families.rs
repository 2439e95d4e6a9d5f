//! Each variable's sets of parents that beat all their subsets, and the best of those within a set.

use libm::log;
use rayon::prelude::*;

use super::data::DiscreteData;
use super::tables::{SubsetIndex, TableCounts};
use crate::stats::bits::set_bits;

pub struct Families(Vec<ParentSets>);

struct ParentSets {
    /// Costs and parents, the cheapest first.
    sorted: Vec<(f64, u64)>,
    /// For each 64 of those, each byte of a set, and each value of that byte: a bit for the
    /// candidates that need a variable that it lacks.
    barred: Vec<Vec<[u64; 256]>>,
}

/// All sets of up to `largest` of some variables, in the order of their [`SubsetIndex`].
fn small_sets(count: usize, largest: usize) -> Vec<u64> {
    let mut all = vec![0_u64];
    let mut start = 0;
    for _ in 0..largest {
        let larger = Vec::from_iter((0..count).flat_map(|last| {
            let smaller = all[start..].iter().take_while(move |set| **set >> last == 0);
            smaller.map(move |set| set | 1 << last)
        }));
        start = all.len();
        all.extend(larger);
    }
    all
}

fn n_log_n(count: u32) -> f64 {
    f64::from(count) * log(f64::from(count.max(1)))
}

/// For each set of variables, Σ n ln n over the cells of its table.
fn table_sums(counts: &TableCounts, sets: &[u64], people: u32) -> Vec<f64> {
    let known = Vec::from_iter((0..=people.min(1 << 16)).map(n_log_n));
    let sets = sets.par_iter().with_min_len(512);
    let sums = sets.map_init(<(Vec<_>, Vec<_>)>::default, |(places, cells), set| {
        counts.table(*set, places, cells);
        let terms =
            cells.iter().map(|n| known.get(*n as usize).copied().unwrap_or_else(|| n_log_n(*n)));
        terms.sum::<f64>()
    });
    sums.collect()
}

impl Families {
    /// A family is a variable with its parents, `largest` in all at most. Its log-likelihood is
    /// Σ n ln n over its table, less that over the table of its parents.
    pub fn new(data: &DiscreteData, weights: &[u32], largest: usize) -> Families {
        let count = data.states.len();
        let people: u32 = weights.iter().sum();
        let sets = small_sets(count, largest);
        let index = SubsetIndex::new(count, largest);
        let sums = table_sums(&TableCounts::new(data, weights, largest), &sets, people);
        let parent_sets = sets.partition_point(|set| (set.count_ones() as usize) < largest);
        let candidates = (0..count).into_par_iter().map(|child| {
            let penalty = 0.5 * log(people.into()) * (data.states[child] - 1) as f64;
            let mut least = vec![f64::INFINITY; parent_sets];
            let mut kept = Vec::new();
            for at in (0..parent_sets).filter(|at| sets[*at] >> child & 1 == 0) {
                let set = sets[at];
                let rows: f64 = set_bits(set).map(|parent| data.states[parent] as f64).product();
                let cost = sums[at] - sums[index.of(set | 1 << child)] + penalty * rows;
                let subsets = set_bits(set).map(|parent| least[index.of(set ^ 1 << parent)]);
                let of_subsets = subsets.fold(f64::INFINITY, f64::min);
                // A parent with one state gains nothing but rounding error.
                kept.extend((cost < of_subsets - 1e-6).then_some((cost, set)));
                least[at] = cost.min(of_subsets);
            }
            ParentSets::new(kept, count)
        });
        Families(candidates.collect())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The cost and the parents of the best family whose parents are all `allowed`.
    #[inline]
    pub fn best(&self, child: usize, allowed: u64) -> (f64, u64) {
        let ParentSets { sorted, barred } = &self.0[child];
        let first = barred.iter().enumerate().find_map(|(word, tables)| {
            let bytes = tables.iter().zip(allowed.to_le_bytes());
            let bits = bytes.fold(0, |bits, (table, byte)| bits | table[byte as usize]);
            (bits != u64::MAX).then(|| 64 * word + bits.trailing_ones() as usize)
        });
        sorted[first.expect("the empty set is a candidate")]
    }
}

impl ParentSets {
    fn new(mut sorted: Vec<(f64, u64)>, variables: usize) -> ParentSets {
        sorted.sort_by(|one, other| one.0.total_cmp(&other.0));
        let barred = sorted
            .chunks(64)
            .map(|word| (0..variables.div_ceil(8)).map(|byte| barred_by(word, byte)).collect());
        ParentSets { barred: barred.collect(), sorted }
    }
}

fn barred_by(candidates: &[(f64, u64)], byte: usize) -> [u64; 256] {
    let needing: [u64; 8] = std::array::from_fn(|bit| {
        let sets = candidates.iter().enumerate();
        sets.map(|(at, (_, set))| (set >> (8 * byte + bit) & 1) << at).sum()
    });
    let mut table = [0; 256];
    // A value bars what it would with its lowest zero set, and whatever needs that variable.
    for value in (0..255_usize).rev() {
        table[value] = table[value | (value + 1)] | needing[value.trailing_ones() as usize];
    }
    table
}

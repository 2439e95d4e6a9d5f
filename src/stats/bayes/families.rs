//! Each variable's sets of parents that beat all their subsets, and the best of those within a set.

use libm::log;
use rayon::prelude::*;

use super::moments::{Moments, Numbering};
use super::{Data, members};

pub(super) struct Families(Vec<Candidates>);

struct Candidates {
    /// Costs and parents, the cheapest first.
    sorted: Vec<(f64, u64)>,
    /// For each 64 of those, each byte of a set, and each value of that byte: a bit for the
    /// candidates that need a variable that it lacks.
    barred: Vec<Vec<[u64; 256]>>,
}

/// All sets of up to `largest` of some members, in the order of their [`Numbering`].
fn small_sets(count: usize, largest: usize) -> Vec<u64> {
    let (mut all, mut start) = (vec![0_u64], 0);
    for _ in 0..largest {
        let smaller = &all[start..];
        let with = |last: usize| {
            smaller.iter().take_while(move |set| **set >> last == 0).map(move |set| set | 1 << last)
        };
        let larger = Vec::from_iter((0..count).flat_map(with));
        start = all.len();
        all.extend(larger);
    }
    all
}

impl Families {
    /// A family is a variable with its parents, `largest` in all at most.
    pub fn new(data: &Data, weights: &[u32], largest: usize) -> Families {
        let (moments, count, people) =
            (Moments::new(data, weights, largest), data.states.len(), weights.iter().sum::<u32>());
        let terms = Vec::from_iter(
            (0..=people.min(1 << 16)).map(|own| f64::from(own) * log(f64::from(own.max(1)))),
        );
        let term = |own: &u32| {
            terms
                .get(*own as usize)
                .copied()
                .unwrap_or_else(|| f64::from(*own) * log(f64::from(*own)))
        };
        let (sets, numbering) = (small_sets(count, largest), Numbering::new(count, largest));
        let of_set = |(places, cells): &mut (Vec<_>, Vec<_>), set: &u64| {
            moments.table(*set, places, cells);
            cells.iter().map(term).sum::<f64>()
        };
        let sums: Vec<f64> =
            sets.par_iter().with_min_len(512).map_init(Default::default, of_set).collect();
        let parent_sets =
            &sets[..sets.partition_point(|set| (set.count_ones() as usize) < largest)];
        let of_child = |child: usize| {
            let price = 0.5 * log(people.into()) * (data.states[child] - 1) as f64;
            let (mut least, mut kept) = (vec![f64::INFINITY; parent_sets.len()], Vec::new());
            for (at, set) in
                parent_sets.iter().copied().enumerate().filter(|(_, set)| set >> child & 1 == 0)
            {
                let rows: f64 = members(set).map(|parent| data.states[parent] as f64).product();
                let cost = sums[at] - sums[numbering.of(set | 1 << child)] + price * rows;
                let of_subsets = members(set)
                    .map(|parent| least[numbering.of(set ^ 1 << parent)])
                    .fold(f64::INFINITY, f64::min);
                // A parent with one state gains nothing but rounding error.
                kept.extend((cost < of_subsets - 1e-6).then_some((cost, set)));
                least[at] = cost.min(of_subsets);
            }
            Candidates::new(kept, count)
        };
        Families((0..count).into_par_iter().map(of_child).collect())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The cost and the parents of the best family whose parents are all `allowed`.
    #[inline]
    pub fn best(&self, child: usize, allowed: u64) -> (f64, u64) {
        let (Candidates { sorted, barred }, bytes) = (&self.0[child], allowed.to_le_bytes());
        let first_free = |(word, tables): (usize, &Vec<[u64; 256]>)| {
            let bits =
                tables.iter().zip(bytes).fold(0, |bits, (table, byte)| bits | table[byte as usize]);
            (bits != u64::MAX).then(|| 64 * word + bits.trailing_ones() as usize)
        };
        sorted
            [barred.iter().enumerate().find_map(first_free).expect("the empty set is a candidate")]
    }
}

impl Candidates {
    fn new(mut sorted: Vec<(f64, u64)>, variables: usize) -> Candidates {
        sorted.sort_by(|one, other| one.0.total_cmp(&other.0));
        let of_word = |candidates: &[(f64, u64)]| {
            let of_byte = |byte: usize| {
                let needing: [u64; 8] = std::array::from_fn(|bit| {
                    candidates
                        .iter()
                        .zip(0..)
                        .map(|((_, set), at)| (set >> (8 * byte + bit) & 1) << at)
                        .sum()
                });
                let mut table = [0; 256];
                (0..255_usize).rev().for_each(|value| {
                    table[value] =
                        table[value | (value + 1)] | needing[value.trailing_ones() as usize]
                });
                table
            };
            (0..variables.div_ceil(8)).map(of_byte).collect()
        };
        Candidates { barred: sorted.chunks(64).map(of_word).collect(), sorted }
    }
}

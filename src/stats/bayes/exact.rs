//! The provably best order: breadth-first branch and bound over the subsets of the variables, with the
//! lower bound of Yuan and Malone 2013.

use foldhash::HashMap;
use rayon::prelude::*;

use super::families::Families;
use super::{members, orders};

/// All subsets of 25 variables fit in this, so their search always ends in a proof.
const MOST_SUBSETS: usize = 1 << 25;
const SUBSETS_AT_ONCE: usize = 1 << 15;
/// Costs that differ by less are equal but for rounding error.
const TIE: f64 = 1e-6;

/// For half of the variables, the least that each subset of them can cost if it comes after all else.
struct Bound {
    /// For each byte of a set, its members as bits of a position in `costs`.
    positions: [[u16; 256]; 4],
    costs: Vec<f64>,
}

impl Bound {
    fn new(families: &Families, group: u64) -> Bound {
        let variables = Vec::from_iter(members(group));
        let mut costs = vec![0.0; 1 << variables.len()];
        for position in 1..costs.len() {
            let left: u64 = members(position as u64).map(|bit| 1 << variables[bit]).sum();
            let with_first =
                |bit: usize| families.best(variables[bit], !left).0 + costs[position ^ 1 << bit];
            costs[position] =
                members(position as u64).map(with_first).fold(f64::INFINITY, f64::min);
        }
        let position = |set: u64| {
            variables
                .iter()
                .zip(0..)
                .map(|(variable, bit)| (set >> variable & 1) << bit)
                .sum::<u64>() as u16
        };
        Bound {
            positions: [0, 8, 16, 24]
                .map(|shift| std::array::from_fn(|byte| position((byte as u64) << shift))),
            costs,
        }
    }

    fn of(&self, left: u32) -> f64 {
        self.costs[self
            .positions
            .iter()
            .zip(left.to_le_bytes())
            .fold(0, |bits, (own, byte)| bits | own[byte as usize]) as usize]
    }
}

/// Half of the variables, such that few gain from parents in the other half. The bound ignores
/// cycles between the halves, so it is then close.
fn half(families: &Families, all: u64) -> u64 {
    let count = families.count();
    let loss = |child: usize, parent: usize| {
        families.best(child, all & !(1 << parent)).0 - families.best(child, all).0
    };
    let losses =
        Vec::from_iter((0..count).map(|one| {
            Vec::from_iter((0..count).map(|other| loss(one, other) + loss(other, one)))
        }));
    let cut = |group: u64| {
        members(group)
            .flat_map(|one| members(all & !group).map(move |other| (one, other)))
            .map(|(one, other)| losses[one][other])
            .sum::<f64>()
    };
    let mut group = (1 << (count / 2)) - 1;
    loop {
        let swaps = members(group)
            .flat_map(|one| members(all & !group).map(move |other| group ^ 1 << one ^ 1 << other));
        match swaps.map(|own| (cut(own), own)).min_by(|one, other| one.0.total_cmp(&other.0)) {
            Some((least, better)) if least < cut(group) - TIE => group = better,
            _ => return group,
        }
    }
}

/// The best order, which is `known` if none beats it. `None` if the proof needs too much memory.
pub(super) fn search(families: &Families, known: &[usize]) -> Option<Vec<usize>> {
    let all = (1_u64 << known.len()) - 1;
    let (group, ceiling) = (half(families, all), orders::cost(families, known) - TIE);
    let bounds = rayon::join(|| Bound::new(families, group), || Bound::new(families, all & !group));
    let favourites = Vec::from_iter((0..known.len()).map(|child| families.best(child, all).1));
    let extend = |(placed, cost): &(u32, f64)| {
        let (placed, cost, left) = (u64::from(*placed), *cost, all & !u64::from(*placed));
        // A variable that already has its favourite parents loses nothing by coming next.
        let next = members(left)
            .find(|child| favourites[*child] & left == 0)
            .map_or(left, |child| 1 << child);
        let bounds = &bounds;
        members(next).filter_map(move |child| {
            let (cost, left) = (cost + families.best(child, placed).0, (left ^ 1 << child) as u32);
            (cost + bounds.0.of(left) + bounds.1.of(left) < ceiling).then_some((
                (placed | 1 << child) as u32,
                cost,
                child as u8,
            ))
        })
    };
    // For each size, the subsets that can still win, sorted, each with its last variable.
    let (mut layers, mut front): (Vec<Vec<(u32, u8)>>, _) = (Vec::new(), vec![(0, 0.0)]);
    for _ in known {
        let (mut reached, room) = (
            HashMap::<u32, (f64, u8)>::default(),
            MOST_SUBSETS - layers.iter().map(Vec::len).sum::<usize>(),
        );
        for part in front.chunks(SUBSETS_AT_ONCE) {
            for (placed, cost, last) in
                part.par_iter().with_min_len(256).flat_map_iter(extend).collect::<Vec<_>>()
            {
                let own = reached.entry(placed).or_insert((cost, last));
                *own = if cost < own.0 { (cost, last) } else { *own };
            }
            room.checked_sub(reached.len())?;
        }
        let mut reached = Vec::from_iter(reached);
        reached.par_sort_unstable_by_key(|(placed, _)| *placed);
        layers.push(reached.iter().map(|(placed, (_, last))| (*placed, *last)).collect());
        front = reached.into_iter().map(|(placed, (cost, _))| (placed, cost)).collect();
    }
    if front.is_empty() {
        return Some(known.to_vec());
    }
    let (mut order, mut placed) = (Vec::new(), all as u32);
    for layer in layers.iter().rev() {
        let (_, last) = layer[layer.partition_point(|(own, _)| *own < placed)];
        order.insert(0, last as usize);
        placed ^= 1 << last;
    }
    Some(order)
}

//! The provably best order: breadth-first branch and bound over the subsets of the variables, with the
//! lower bound of Yuan and Malone 2013.

use foldhash::HashMap;
use rayon::prelude::*;

use super::families::Families;
use super::orders;
use crate::stats::bits::set_bits;

/// All subsets of 25 variables fit in this, so their search always ends in a proof.
const MOST_SUBSETS: usize = 1 << 25;
const SUBSETS_AT_ONCE: usize = 1 << 15;
/// Costs that differ by less are equal but for rounding error.
const TIE: f64 = 1e-6;

/// For half of the variables, the least that each subset of them can cost if it comes after all else.
struct GroupBound {
    /// For each byte of a set, its set_bits as bits of a position in `costs`.
    positions: [[u16; 256]; 4],
    costs: Vec<f64>,
}

impl GroupBound {
    fn new(families: &Families, group: u64) -> GroupBound {
        let variables = Vec::from_iter(set_bits(group));
        let mut costs = vec![0.0; 1 << variables.len()];
        for position in 1..costs.len() {
            let left: u64 = set_bits(position as u64).map(|bit| 1 << variables[bit]).sum();
            let by_first = set_bits(position as u64)
                .map(|bit| families.best(variables[bit], !left).0 + costs[position ^ 1 << bit]);
            costs[position] = by_first.fold(f64::INFINITY, f64::min);
        }
        let mut positions = [[0; 256]; 4];
        for (bit, variable) in variables.iter().enumerate() {
            for byte in (0..256).filter(|byte| byte >> (variable % 8) & 1 == 1) {
                positions[variable / 8][byte] |= 1 << bit;
            }
        }
        GroupBound { positions, costs }
    }

    fn of(&self, left: u32) -> f64 {
        let bytes = self.positions.iter().zip(left.to_le_bytes());
        self.costs[bytes.fold(0, |bits, (table, byte)| bits | table[byte as usize]) as usize]
    }
}

/// Half of the variables, such that few gain from parents in the other half. The bound ignores
/// cycles between the halves, so it is then close.
fn half(families: &Families, all: u64) -> u64 {
    let count = families.count();
    let mut losses = vec![vec![0.0; count]; count];
    for (child, parent) in pairs(all, all) {
        let loss = families.best(child, all & !(1 << parent)).0 - families.best(child, all).0;
        losses[child][parent] += loss;
        losses[parent][child] += loss;
    }
    let cut =
        |group| pairs(group, all & !group).map(|(one, other)| losses[one][other]).sum::<f64>();
    let mut group = (1 << (count / 2)) - 1;
    loop {
        let swaps = pairs(group, all & !group).map(|(one, other)| group ^ 1 << one ^ 1 << other);
        match swaps.map(|swap| (cut(swap), swap)).min_by(|one, other| one.0.total_cmp(&other.0)) {
            Some((least, better)) if least < cut(group) - TIE => group = better,
            _ => return group,
        }
    }
}

fn pairs(ones: u64, others: u64) -> impl Iterator<Item = (usize, usize)> {
    set_bits(ones).flat_map(move |one| set_bits(others).map(move |other| (one, other)))
}

/// Its nodes are the sets of variables that come first, and an edge places one more.
struct OrderGraph<'a> {
    families: &'a Families,
    all: u64,
    bounds: (GroupBound, GroupBound),
    /// For each variable, its best parents among all others.
    best_parents: Vec<u64>,
    /// The cost that an order must be under.
    ceiling: f64,
}

impl OrderGraph<'_> {
    /// The sets with one more variable that can still win, each with its cost and that variable.
    fn successors(&self, placed: u64, cost: f64) -> impl Iterator<Item = (u32, f64, u8)> {
        let left = self.all & !placed;
        // A variable that already has its best parents loses nothing by coming next.
        let ready = set_bits(left).find(|child| self.best_parents[*child] & left == 0);
        set_bits(ready.map_or(left, |child| 1 << child)).filter_map(move |child| {
            let cost = cost + self.families.best(child, placed).0;
            let left = (left ^ 1 << child) as u32;
            let can_win = cost + self.bounds.0.of(left) + self.bounds.1.of(left) < self.ceiling;
            can_win.then_some(((placed | 1 << child) as u32, cost, child as u8))
        })
    }
}

/// The best order, which is `known` if none beats it. `None` if the proof needs too much memory.
pub fn search(families: &Families, known: &[usize]) -> Option<Vec<usize>> {
    let all = (1_u64 << known.len()) - 1;
    let group = half(families, all);
    let graph = OrderGraph {
        families,
        all,
        bounds: rayon::join(
            || GroupBound::new(families, group),
            || GroupBound::new(families, all & !group),
        ),
        best_parents: (0..known.len()).map(|child| families.best(child, all).1).collect(),
        ceiling: orders::cost(families, known) - TIE,
    };
    // For each size, the subsets that can still win, sorted, each with its last variable.
    let mut layers: Vec<Vec<(u32, u8)>> = Vec::new();
    let mut front = vec![(0_u32, 0.0)];
    for _ in known {
        let mut reached = HashMap::<u32, (f64, u8)>::default();
        let room = MOST_SUBSETS - layers.iter().map(Vec::len).sum::<usize>();
        for part in front.chunks(SUBSETS_AT_ONCE) {
            let sets = part.par_iter().with_min_len(256);
            let next =
                sets.flat_map_iter(|(placed, cost)| graph.successors((*placed).into(), *cost));
            for (placed, cost, last) in next.collect::<Vec<_>>() {
                let best = reached.entry(placed).or_insert((cost, last));
                *best = if cost < best.0 { (cost, last) } else { *best };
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
    let mut order = Vec::new();
    let mut placed = all as u32;
    for layer in layers.iter().rev() {
        let (_, last) = layer[layer.partition_point(|(set, _)| *set < placed)];
        order.insert(0, last as usize);
        placed ^= 1 << last;
    }
    Some(order)
}

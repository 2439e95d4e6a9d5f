//! The small counts that follow from published patterns by inclusion and exclusion. It reads their
//! counts alone, so its cost does not grow with the people or with the patterns mined.

use std::cmp::Reverse;

use super::found::{Pattern, is_part_of};
use crate::base::count::Count;
use crate::results::Policy;

/// What a row tells: its entries among the cases and the others, and its people among the cases.
type Tally = [i64; 3];

fn tally([cases, others]: [Count; 2]) -> Tally {
    [cases.rows, others.rows, cases.people].map(|own| own as i64)
}

fn less(whole: Tally, parts: impl Iterator<Item = Tally>) -> Tally {
    parts.fold(whole, |rest, part| [0, 1, 2].map(|at| rest[at] - part[at]))
}

#[derive(Clone, PartialEq)]
struct Set {
    /// A bit for each item, shared by several. It spares most comparisons.
    sieve: u64,
    items: Vec<u32>,
}

impl Set {
    fn of(pattern: &Pattern) -> Set {
        let mut items = pattern.concat();
        items.sort_unstable();
        Set { sieve: items.iter().fold(0, |bits, item| bits | 1 << (item % 64)), items }
    }

    fn is_within(&self, other: &Set) -> bool {
        self.sieve & !other.sieve == 0 && self.items.iter().all(|item| other.items.contains(item))
    }
}

/// Sets, each with those known to have it. The first is empty, and everyone has it.
#[derive(Clone)]
struct Family(Vec<(Set, Tally)>);

impl Family {
    /// For each set within `top`, those who have it and no larger one there (Möbius inversion). Where
    /// every set between the two is known, they are the holders of the one with no other item of `top`.
    fn cells(&self, top: &Set) -> impl Iterator<Item = Tally> + use<> {
        let bits = |set: &Set| {
            let places = set.items.iter().map(|item| top.items.partition_point(|own| own < item));
            places.fold(0_u64, |bits, place| bits | 1 << (place % 64))
        };
        let within = self.0.iter().filter(|(set, _)| set.is_within(top));
        let mut cells = Vec::from_iter(within.map(|(set, tally)| (bits(set), *tally)));
        cells.sort_by_key(|(bits, _)| Reverse(bits.count_ones()));
        for at in 0..cells.len() {
            let (own, whole) = cells[at];
            let larger = cells[..at].iter().filter(|(other, _)| own & !other == 0);
            cells[at].1 = less(whole, larger.map(|(_, cell)| *cell));
        }
        cells.into_iter().map(|(_, cell)| cell)
    }

    /// The cells that a set would have a part in, if it had these holders besides.
    fn cells_with(&mut self, set: &Set, more: Tally) -> Vec<Tally> {
        let known = self.0.len();
        self.add(set, more);
        let tops = self.0.iter().filter(|(top, _)| set.is_within(top));
        let cells = tops.flat_map(|(top, _)| self.cells(top)).collect();
        self.add(set, more.map(|own| -own));
        self.0.truncate(known);
        cells
    }

    fn add(&mut self, set: &Set, more: Tally) {
        match self.0.iter_mut().find(|(own, _)| own == set) {
            Some((_, tally)) => *tally = [0, 1, 2].map(|at| tally[at] + more[at]),
            None => self.0.push((set.clone(), more)),
        }
    }
}

/// The patterns whose counts are published.
pub(super) struct Exposure {
    policy: Policy,
    rows: Vec<(Pattern, Set, Tally)>,
    /// Those of one step.
    sets: Family,
    /// The sum of each set's orders, where no one can have two of them.
    orders: Option<Family>,
}

impl Exposure {
    pub fn new(sizes: [Count; 2], has_one_order: bool, policy: Policy) -> Exposure {
        let sets = Family(vec![(Set::of(&Vec::new()), tally(sizes))]);
        Exposure { policy, rows: Vec::new(), orders: has_one_order.then(|| sets.clone()), sets }
    }

    /// The small count that a pattern's counts would give away. If there is none, they are from now
    /// on known, unless they are masked for being small themselves.
    pub fn admit(&mut self, pattern: &Pattern, counts: [Count; 2]) -> Option<Count> {
        let (policy, set, own) = (self.policy, Set::of(pattern), tally(counts));
        if policy.min_cell == 1 || counts.iter().any(|own| policy.is_small(own.people)) {
            return None;
        }
        let is_small = |size: &i64| *size > 0 && policy.is_small(*size as u64);
        let gap = |(other, _, theirs): &(Pattern, Set, Tally)| {
            let gap = (0..3).map(|at| (own[at] - theirs[at]).abs()).find(is_small)?;
            (is_part_of(pattern, other) || is_part_of(other, pattern)).then_some(gap)
        };
        let mut cells = Vec::new();
        if pattern.len() == 1 {
            cells.extend(self.sets.cells_with(&set, own));
        }
        if let Some(orders) = &mut self.orders {
            cells.extend(orders.cells_with(&set, own));
            self.rows.push((pattern.clone(), set.clone(), own));
            cells.extend(self.remainders(&set));
            self.rows.pop();
        }
        let small = self.rows.iter().find_map(gap).or(cells.into_iter().flatten().find(is_small));
        if small.is_none() {
            let families =
                self.orders.iter_mut().chain((pattern.len() == 1).then_some(&mut self.sets));
            families.for_each(|family| family.add(&set, own));
            self.rows.push((pattern.clone(), set, own));
        }
        small.map(|size| Count::of_people(size as u64))
    }

    /// The holders of a sequence less those of the orders of a larger set that hold it, where either
    /// has the items of `set`.
    fn remainders(&self, set: &Set) -> Vec<Tally> {
        let related =
            (self.rows.iter()).filter(|(_, own, _)| own.is_within(set) || set.is_within(own));
        let mut related = Vec::from_iter(related);
        related.sort_by_key(|(_, own, _)| &own.items);
        let mut cells = Vec::new();
        for orders in related.chunk_by(|one, other| one.1 == other.1) {
            let top = &orders[0].1;
            for (part, own, whole) in &related {
                if own != top && (own == set || top == set) && own.is_within(top) {
                    let holding = orders.iter().filter(|(order, ..)| is_part_of(part, order));
                    cells.push(less(*whole, holding.map(|(.., tally)| *tally)));
                }
            }
        }
        cells
    }
}

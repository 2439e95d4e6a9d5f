//! The counts of every small table of the data, from one pass over the rows.
//!
//! A mark is a variable's state other than its commonest. Rows have few marks, so it is quick to count
//! the people with each set of marks, and any table follows from those by subtraction.

use super::Data;

/// Numbers the sets of up to some size: the smaller first, and those of one size in colex order.
pub(super) struct Numbering {
    /// At `[k][n]`, the number of ways to choose k of n.
    ways: Vec<Vec<usize>>,
    /// Where the sets of each size start, and where the largest end.
    starts: Vec<usize>,
}

impl Numbering {
    pub fn new(members: usize, largest: usize) -> Numbering {
        let mut ways = vec![vec![1; members + 1]];
        for size in 1..=largest {
            let sums =
                ways[size - 1].iter().scan(0, |sum, own| Some(std::mem::replace(sum, *sum + own)));
            ways.push(sums.collect());
        }
        let starts = (0..=largest + 1)
            .map(|size| ways[..size].iter().map(|own| own[members]).sum())
            .collect();
        Numbering { ways, starts }
    }

    pub fn count(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    pub fn of(&self, set: u64) -> usize {
        let within = super::members(set).zip(&self.ways[1..]).map(|(member, ways)| ways[member]);
        self.starts[set.count_ones() as usize] + within.sum::<usize>()
    }
}

pub(super) struct Moments {
    numbering: Numbering,
    counts: Vec<u32>,
    /// Where each variable's marks start, and where the last one's end.
    firsts: Vec<usize>,
}

impl Moments {
    /// Tables have up to `largest` variables.
    pub fn new(data: &Data, weights: &[u32], largest: usize) -> Moments {
        let mut tallies = Vec::from_iter(data.states.iter().map(|states| vec![0; *states]));
        for (row, weight) in data.rows.iter().zip(weights) {
            tallies.iter_mut().zip(row).for_each(|(tally, state)| tally[*state as usize] += weight);
        }
        let commonest = Vec::from_iter(
            tallies.iter().map(|own| (0..own.len()).max_by_key(|state| own[*state]).unwrap_or(0)),
        );
        let firsts = Vec::from_iter(
            (0..=tallies.len()).map(|at| data.states[..at].iter().map(|states| states - 1).sum()),
        );
        let numbering = Numbering::new(firsts[tallies.len()], largest);
        let (mut moments, mut marks) =
            (Moments { counts: vec![0; numbering.count()], numbering, firsts }, Vec::new());
        for (row, weight) in data.rows.iter().zip(weights).filter(|(_, weight)| **weight > 0) {
            let states =
                row.iter().map(|state| *state as usize).zip(&commonest).zip(&moments.firsts);
            marks.clear();
            marks.extend(
                states
                    .filter(|((state, usual), _)| state != *usual)
                    .map(|((state, usual), first)| first + state - usize::from(state > *usual)),
            );
            moments.counts[0] += weight;
            moments.add(&marks, 1, 0, *weight);
        }
        moments
    }

    /// Adds to each set that extends one of `size − 1` marks, numbered `base`, by some of `marks`.
    fn add(&mut self, marks: &[usize], size: usize, base: usize, weight: u32) {
        let (ways, counts) =
            (&self.numbering.ways[size], &mut self.counts[self.numbering.starts[size] + base..]);
        marks.iter().for_each(|mark| counts[ways[*mark]] += weight);
        if size + 1 < self.numbering.ways.len() {
            for at in 1..marks.len() {
                self.add(
                    &marks[at..],
                    size + 1,
                    base + self.numbering.ways[size][marks[at - 1]],
                    weight,
                );
            }
        }
    }

    /// Puts the counts of the table of these variables in `cells`. `places` is scratch.
    pub fn table(&self, variables: u64, places: &mut Vec<(usize, usize)>, cells: &mut Vec<u32>) {
        let (Numbering { ways, starts }, marks) =
            (&self.numbering, |at: usize| self.firsts[at]..self.firsts[at + 1]);
        places.clear();
        places.push((0, 0));
        for variable in super::members(variables) {
            let earlier = places.len();
            for mark in marks(variable) {
                (0..earlier).for_each(|at| {
                    places.push((places[at].0 + 1, places[at].1 + ways[places[at].0 + 1][mark]))
                });
            }
        }
        cells.clear();
        cells.extend(places.iter().map(|(size, within)| self.counts[starts[*size] + within]));
        // A cell without a variable's mark counts all its states so far, and must lose those with one.
        let mut stride = 1;
        for states in super::members(variables).map(|variable| marks(variable).len() + 1) {
            for block in cells.chunks_exact_mut(stride * states) {
                let (unmarked, marked) = block.split_at_mut(stride);
                for part in marked.chunks_exact(stride) {
                    unmarked.iter_mut().zip(part).for_each(|(cell, own)| *cell -= own);
                }
            }
            stride *= states;
        }
    }
}

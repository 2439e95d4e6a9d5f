//! Grows one tree, by the split that most lowers Gini's impurity at each node (CART).

use std::ops::Range;

use super::features::{Cells, Features};
use crate::base::random::mix;

pub(super) struct Growth {
    /// For a forest, whose trees each grow on a bootstrap sample.
    pub trees: Option<usize>,
    /// How many columns a node tries.
    pub candidates: usize,
    pub least_leaf: u32,
    pub least_split: u32,
    pub depth: usize,
    /// Branches are pruned that remove less than this share of the root's impurity for each split.
    pub complexity: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub total: Weight,
    pub split: Option<Split>,
}

#[derive(Clone, Copy)]
pub(super) struct Split {
    pub column: u32,
    /// Rows up to this bin go to the node `first`, and the others to the one after it.
    pub bin: u16,
    pub first: u32,
}

/// Entries in the low half, and cases in the high half, so that one addition counts both.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Weight(u64);

impl Weight {
    fn entries(self) -> u32 {
        self.0 as u32
    }

    fn cases(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub fn risk(self) -> f64 {
        f64::from(self.cases()) / f64::from(self.entries())
    }

    fn impurity(self) -> f64 {
        f64::from(self.cases()) * (1.0 - self.risk())
    }
}

struct Grower<'a> {
    features: &'a Features,
    growth: &'a Growth,
    /// The rows that were drawn, with each node's together and in order.
    rows: Vec<u32>,
    weights: Vec<u64>,
    /// For each row, a mark that it shares with the others of its node.
    marks: Vec<u32>,
    columns: Vec<u32>,
    histogram: Vec<u64>,
    scratch: Vec<(u16, u64)>,
    random: u64,
}

/// The first node is the root, and a node's children come after it.
pub(super) fn tree(
    features: &Features,
    outcome: &[bool],
    among: &[u32],
    growth: &Growth,
    seed: u64,
) -> Vec<Node> {
    let mut grower = Grower {
        features,
        growth,
        rows: Vec::new(),
        weights: vec![0; outcome.len()],
        marks: vec![u32::MAX; outcome.len()],
        columns: (0..features.columns.len() as u32).collect(),
        histogram: vec![0; 1 << 12],
        scratch: Vec::new(),
        random: seed,
    };
    for at in 0..among.len() {
        let row =
            among[if growth.trees.is_some() { grower.below(among.len()) } else { at }] as usize;
        grower.weights[row] += 1 | u64::from(outcome[row]) << 32;
        grower.marks[row] = 0;
    }
    grower.rows = among.iter().copied().filter(|row| grower.marks[*row as usize] == 0).collect();
    let mut nodes = grower.grow();
    if growth.complexity > 0.0 {
        prune(&mut nodes, growth.complexity);
    }
    nodes
}

/// Keeps the subtree whose impurity, plus a price for each leaf, is least.
fn prune(nodes: &mut [Node], complexity: f64) {
    let (price, mut costs) = (complexity * nodes[0].total.impurity(), vec![0.0; nodes.len()]);
    for (at, node) in nodes.iter_mut().enumerate().rev() {
        let as_leaf = node.total.impurity() + price;
        let below = node
            .split
            .map(|split| costs[split.first as usize] + costs[split.first as usize + 1])
            .filter(|below| *below < as_leaf);
        (costs[at], node.split) = (below.unwrap_or(as_leaf), below.and(node.split));
    }
}

impl Grower<'_> {
    fn below(&mut self, limit: usize) -> usize {
        self.random = self.random.wrapping_add(0x9E37_79B9_7F4A_7C15);
        ((u128::from(mix(self.random)) * limit as u128) >> 64) as usize
    }

    fn grow(&mut self) -> Vec<Node> {
        let total = Weight(self.weights.iter().sum());
        let mut nodes = vec![Node { total, split: None }];
        // Each node with its rows, its mark, its depth, and how many columns are constant in it.
        let mut waiting = vec![(0, 0..self.rows.len(), 0, 0, 0)];
        let mut others = Vec::new();
        while let Some((at, range, mark, depth, mut constant)) = waiting.pop() {
            let total = nodes[at].total;
            // A branch cannot remove more impurity than it has.
            let is_spent = total.impurity() <= self.growth.complexity * nodes[0].total.impurity();
            if is_spent || total.entries() < self.growth.least_split || depth >= self.growth.depth {
                continue;
            }
            let Some((column, bin, low)) =
                self.best_split(range.clone(), mark, total, &mut constant)
            else {
                continue;
            };
            let (cells, first) = (&self.features.columns[column as usize].cells, nodes.len());
            let mut middle = range.start;
            others.clear();
            for position in range.clone() {
                let row = self.rows[position];
                if cells.bin(row) <= bin {
                    self.rows[middle] = row;
                    middle += 1;
                } else {
                    others.push(row);
                }
            }
            self.rows[middle..range.end].copy_from_slice(&others);
            nodes[at].split = Some(Split { column, bin, first: first as u32 });
            nodes.extend([low, Weight(total.0 - low.0)].map(|total| Node { total, split: None }));
            // Only the smaller side needs a new mark.
            let mut sides = [(first, range.start..middle), (first + 1, middle..range.end)];
            sides.sort_by_key(|(_, rows)| std::cmp::Reverse(rows.len()));
            let [larger, smaller] = sides;
            self.rows[smaller.1.clone()]
                .iter()
                .for_each(|row| self.marks[*row as usize] = smaller.0 as u32);
            waiting.extend([
                (larger.0, larger.1, mark, depth + 1, constant),
                (smaller.0, smaller.1, smaller.0 as u32, depth + 1, constant),
            ]);
        }
        nodes
    }

    /// Draws columns until enough are tried and one of them varies. The first `constant` of
    /// `columns` are known not to, here and below, and cost nothing to draw.
    fn best_split(
        &mut self,
        range: Range<usize>,
        mark: u32,
        total: Weight,
        constant: &mut usize,
    ) -> Option<(u32, u16, Weight)> {
        let (mut best, mut least) = (None, total.impurity() * (1.0 + 1e-12));
        let (mut known_left, mut end, mut tried) = (*constant, self.columns.len(), 0);
        while *constant < end && (tried < self.growth.candidates || end == self.columns.len()) {
            tried += 1;
            let drawn = self.below(known_left + end - *constant);
            if drawn < known_left {
                known_left -= 1;
                continue;
            }
            let position = *constant + drawn - known_left;
            let column = self.columns[position];
            self.count(column, range.clone(), mark, total);
            if self.scratch.len() < 2 {
                self.columns.swap(position, *constant);
                *constant += 1;
                continue;
            }
            end -= 1;
            self.columns.swap(position, end);
            let mut low = Weight::default();
            for pair in self.scratch.windows(2) {
                low.0 += pair[0].1;
                let high = Weight(total.0 - low.0);
                let impurity = low.impurity() + high.impurity();
                if impurity < least && low.entries().min(high.entries()) >= self.growth.least_leaf {
                    (best, least) = (Some((column, pair[0].0, pair[1].0, low)), impurity);
                }
            }
        }
        let (column, below, above, low) = best?;
        let bin = match &self.features.columns[column as usize].cells {
            Cells::Flag { .. } => 0,
            Cells::Number { bounds, .. } => {
                let middle = bounds[below as usize].1.midpoint(bounds[above as usize].0);
                (bounds.partition_point(|(_, greatest)| *greatest <= middle) as u16)
                    .clamp(below + 1, above)
                    - 1
            }
        };
        Some((column, bin, low))
    }

    /// Puts in `scratch` the bins that a node's rows fall in, in order, each with its weight.
    fn count(&mut self, column: u32, range: Range<usize>, mark: u32, total: Weight) {
        let (rows, weights, marks) = (&self.rows[range], &self.weights, &self.marks);
        self.scratch.clear();
        match &self.features.columns[column as usize].cells {
            Cells::Flag { bits, holders, .. } => {
                let with: u64 = match holders.len() < rows.len() {
                    true => holders
                        .iter()
                        .map(|row| weights[*row as usize] * u64::from(marks[*row as usize] == mark))
                        .sum(),
                    false => rows
                        .iter()
                        .map(|row| {
                            weights[*row as usize] * (bits[*row as usize / 64] >> (row % 64) & 1)
                        })
                        .sum(),
                };
                self.scratch.extend(
                    [(0, total.0 - with), (1, with)].into_iter().filter(|(_, weight)| *weight > 0),
                );
            }
            Cells::Number { bins, bounds } if bounds.len() <= 8 * rows.len() => {
                rows.iter().for_each(|row| {
                    self.histogram[bins[*row as usize] as usize] += weights[*row as usize]
                });
                let filled =
                    (0..).zip(self.histogram[..bounds.len()].iter_mut().map(std::mem::take));
                self.scratch.extend(filled.filter(|(_, weight)| *weight > 0));
            }
            Cells::Number { bins, .. } => {
                self.scratch
                    .extend(rows.iter().map(|row| (bins[*row as usize], weights[*row as usize])));
                self.scratch.sort_unstable_by_key(|(bin, _)| *bin);
                self.scratch.dedup_by(|next, kept| {
                    kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
                    next.0 == kept.0
                });
            }
        }
    }
}

//! Grows one tree, by the split that most lowers Gini's impurity at each node (CART).
//!
//! Most flags are rare, so most splits take a few rows off a large node. Each node therefore keeps
//! the weight of every flag: the smaller side adds up its own, and the larger gets what is left.

use std::ops::Range;

use super::features::{FeatureValues, Features};
use crate::base::random::{MIX_ADDEND, mix};

/// About how many weights can be zeroed in the time that it takes to look up one row's flags.
const FILLED_IN_THE_TIME_OF_A_ROW: usize = 256;

#[derive(Clone, Copy)]
pub struct TreeData<'a> {
    pub features: &'a Features,
    pub outcome: &'a [bool],
    pub control: &'a TreeControl,
}

pub struct TreeControl {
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
pub struct TreeNode {
    pub total: NodeWeight,
    pub split: Option<TreeSplit>,
}

#[derive(Clone, Copy)]
pub struct TreeSplit {
    pub column: u32,
    /// Rows up to this bin go to the node `first`, and the others to the one after it.
    pub bin: u16,
    pub first: u32,
}

/// Entries in the low half, and cases in the high half, so that one addition counts both.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct NodeWeight(u64);

impl NodeWeight {
    fn entries(self) -> u32 {
        self.0 as u32
    }

    fn cases(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub fn risk(self) -> f64 {
        f64::from(self.cases()) / f64::from(self.entries())
    }

    /// Half of Gini's impurity for each entry: n p (1 − p).
    fn impurity(self) -> f64 {
        f64::from(self.cases()) * (1.0 - self.risk())
    }
}

/// A column, the last bin on its low side, and the weight there.
type BestSplit = (u32, u16, NodeWeight);

/// A node that may yet be split.
struct OpenNode {
    node: usize,
    rows: Range<usize>,
    depth: usize,
    /// How many columns are known to be constant in it.
    constant: usize,
    /// For each column that is a flag, the weight of the rows that have it.
    flags: Vec<u64>,
}

struct TreeGrower<'a> {
    features: &'a Features,
    control: &'a TreeControl,
    /// The rows that were drawn, with each node's together and in order.
    rows: Vec<u32>,
    weights: Vec<u64>,
    /// Tables for [`OpenNode::flags`] that are all zero again.
    spare: Vec<Vec<u64>>,
    columns: Vec<u32>,
    histogram: Vec<u64>,
    filled: Vec<(u16, u64)>,
    random: u64,
}

/// The first node is the root, and a node's children come after it.
pub fn tree(data: TreeData, among: &[u32], seed: u64) -> Vec<TreeNode> {
    let TreeData { features, outcome, control } = data;
    let mut grower = TreeGrower {
        features,
        control,
        rows: Vec::new(),
        weights: vec![0; outcome.len()],
        spare: Vec::new(),
        columns: (0..features.columns.len() as u32).collect(),
        histogram: vec![0; 1 << 12],
        filled: Vec::new(),
        random: seed,
    };
    for at in 0..among.len() {
        let drawn = if control.trees.is_some() { grower.draw(among.len()) } else { at };
        let row = among[drawn] as usize;
        grower.weights[row] += 1 | u64::from(outcome[row]) << 32;
    }
    grower.rows = among.iter().copied().filter(|row| grower.weights[*row as usize] > 0).collect();
    let mut nodes = grower.grow();
    if control.complexity > 0.0 {
        prune(&mut nodes, control.complexity);
    }
    nodes
}

/// Cost-complexity pruning: keeps the subtree whose impurity, plus a penalty for each leaf, is least.
fn prune(nodes: &mut [TreeNode], complexity: f64) {
    let penalty = complexity * nodes[0].total.impurity();
    let mut costs = vec![0.0; nodes.len()];
    for (at, node) in nodes.iter_mut().enumerate().rev() {
        let as_leaf = node.total.impurity() + penalty;
        let first = node.split.map(|split| split.first as usize);
        let below = first.map(|first| costs[first] + costs[first + 1]).filter(|sum| *sum < as_leaf);
        costs[at] = below.unwrap_or(as_leaf);
        node.split = below.and(node.split);
    }
}

/// Moves the rows that pass to the front, with both sides still in order, and counts them.
fn partition(rows: &mut [u32], others: &mut [u32], passes: impl Fn(u32) -> bool) -> usize {
    let mut passed = 0;
    for at in 0..rows.len() {
        let row = rows[at];
        // Writing to both saves a branch that could not be predicted.
        (rows[passed], others[at - passed]) = (row, row);
        passed += usize::from(passes(row));
    }
    let rest = &mut rows[passed..];
    rest.copy_from_slice(&others[..rest.len()]);
    passed
}

impl TreeGrower<'_> {
    /// A random number under `limit`, by SplitMix64.
    fn draw(&mut self, limit: usize) -> usize {
        self.random = self.random.wrapping_add(MIX_ADDEND);
        ((u128::from(mix(self.random)) * limit as u128) >> 64) as usize
    }

    fn grow(&mut self) -> Vec<TreeNode> {
        let total = NodeWeight(self.weights.iter().sum());
        let mut nodes = vec![TreeNode { total, split: None }];
        let mut flags = vec![0; self.columns.len()];
        for row in &self.rows {
            let weight = self.weights[*row as usize];
            self.features.flags_of(*row).iter().for_each(|flag| flags[*flag as usize] += weight);
        }
        let mut waiting =
            vec![OpenNode { node: 0, rows: 0..self.rows.len(), depth: 0, constant: 0, flags }];
        let mut others = vec![0; self.rows.len()];
        while let Some(mut open) = waiting.pop() {
            let total = nodes[open.node].total;
            // A branch cannot remove more impurity than it has.
            let is_leaf = total.impurity() <= self.control.complexity * nodes[0].total.impurity()
                || total.entries() < self.control.least_split
                || open.depth >= self.control.depth;
            let best = if is_leaf { None } else { self.best_split(&mut open, total) };
            let Some((column, bin, low)) = best else {
                self.close(open);
                continue;
            };
            let values = &self.features.columns[column as usize].values;
            let first = nodes.len();
            let rows = &mut self.rows[open.rows.clone()];
            let middle =
                open.rows.start + partition(rows, &mut others, |row| values.bin(row) <= bin);
            nodes[open.node].split = Some(TreeSplit { column, bin, first: first as u32 });
            let high = NodeWeight(total.0 - low.0);
            nodes.extend([low, high].map(|total| TreeNode { total, split: None }));
            let mut sides = [(first, open.rows.start..middle), (first + 1, middle..open.rows.end)];
            sides.sort_by_key(|(_, rows)| std::cmp::Reverse(rows.len()));
            let [larger, (node, rows)] = sides;
            (open.node, open.rows) = larger;
            open.depth += 1;
            let flags = self.take_flags(rows.clone(), &mut open.flags);
            let smaller = OpenNode { node, flags, rows, ..open };
            // The smaller goes first, so that few nodes wait.
            waiting.extend([open, smaller]);
        }
        nodes
    }

    /// Moves the weights of some rows to a table of their own.
    fn take_flags(&mut self, rows: Range<usize>, from: &mut [u64]) -> Vec<u64> {
        let mut taken = self.spare.pop().unwrap_or_else(|| vec![0; from.len()]);
        for row in &self.rows[rows] {
            let weight = self.weights[*row as usize];
            for flag in self.features.flags_of(*row) {
                taken[*flag as usize] += weight;
                from[*flag as usize] -= weight;
            }
        }
        taken
    }

    /// Clears a leaf's table of flags, whichever way is quicker, for another node to use.
    fn close(&mut self, OpenNode { rows, mut flags, .. }: OpenNode) {
        if flags.len() < FILLED_IN_THE_TIME_OF_A_ROW * rows.len() {
            flags.fill(0);
        } else {
            let held = self.rows[rows].iter().flat_map(|row| self.features.flags_of(*row));
            held.for_each(|flag| flags[*flag as usize] = 0);
        }
        self.spare.push(flags);
    }

    /// Draws columns until enough are tried and one of them varies. The first `constant` of
    /// `columns` are known not to, here and below, and cost nothing to draw.
    fn best_split(&mut self, open: &mut OpenNode, total: NodeWeight) -> Option<BestSplit> {
        let OpenNode { rows, constant, flags, .. } = open;
        let mut best = None;
        // A split that gains nothing is allowed, since those under it may gain.
        let mut least = total.impurity() * (1.0 + 1e-12);
        // Columns that were tried here, and vary, are moved past `end`.
        let mut end = self.columns.len();
        let mut known_left = *constant;
        let mut tried = 0;
        while *constant < end && (tried < self.control.candidates || end == self.columns.len()) {
            tried += 1;
            let drawn = self.draw(known_left + end - *constant);
            if drawn < known_left {
                known_left -= 1;
                continue;
            }
            let position = *constant + drawn - known_left;
            let column = self.columns[position];
            self.count(column, rows.clone(), flags, total);
            if self.filled.len() < 2 {
                self.columns.swap(position, *constant);
                *constant += 1;
                continue;
            }
            end -= 1;
            self.columns.swap(position, end);
            let mut low = NodeWeight::default();
            for pair in self.filled.windows(2) {
                low.0 += pair[0].1;
                let high = NodeWeight(total.0 - low.0);
                let impurity = low.impurity() + high.impurity();
                if impurity < least && low.entries().min(high.entries()) >= self.control.least_leaf
                {
                    best = Some((column, pair[0].0, pair[1].0, low));
                    least = impurity;
                }
            }
        }
        let (column, below, above, low) = best?;
        let bin = match &self.features.columns[column as usize].values {
            FeatureValues::Flag { .. } => 0,
            // Bins that are empty here go to the nearer side.
            FeatureValues::Number { bounds, .. } => {
                let middle = bounds[below as usize].1.midpoint(bounds[above as usize].0);
                let first_high = bounds.partition_point(|(_, greatest)| *greatest <= middle);
                (first_high as u16).clamp(below + 1, above) - 1
            }
        };
        Some((column, bin, low))
    }

    /// Puts in `filled` the bins that a node's rows fall in, in order, each with its weight.
    /// Fewer than two mean that the column is constant.
    fn count(&mut self, column: u32, range: Range<usize>, flags: &[u64], total: NodeWeight) {
        let rows = &self.rows[range];
        let weights = &self.weights;
        self.filled.clear();
        match &self.features.columns[column as usize].values {
            FeatureValues::Flag { .. } => {
                let with = flags[column as usize];
                if with != 0 && with != total.0 {
                    self.filled.extend([(0, total.0 - with), (1, with)]);
                }
            }
            FeatureValues::Number { bins, bounds } if bounds.len() <= 8 * rows.len() => {
                rows.iter().for_each(|row| {
                    self.histogram[bins[*row as usize] as usize] += weights[*row as usize]
                });
                let filled =
                    (0..).zip(self.histogram[..bounds.len()].iter_mut().map(std::mem::take));
                self.filled.extend(filled.filter(|(_, weight)| *weight > 0));
            }
            // With many more bins than rows, sorting is quicker than a histogram.
            FeatureValues::Number { bins, .. } => {
                self.filled
                    .extend(rows.iter().map(|row| (bins[*row as usize], weights[*row as usize])));
                self.filled.sort_unstable_by_key(|(bin, _)| *bin);
                self.filled.dedup_by(|next, kept| {
                    kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
                    next.0 == kept.0
                });
            }
        }
    }
}

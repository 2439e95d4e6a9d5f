//! The tree that is grown on all entries, with thresholds and branches that may be published.

use super::features::FeatureValues;
use super::grow::{self, TreeData, TreeNode, TreeSplit};
use crate::base::members::Members;
use crate::frame::Values;
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::AnalysisRows;

pub struct RuleNode {
    pub risk: f64,
    pub split: Option<Box<RuleSplit>>,
}

pub struct RuleSplit {
    pub column: usize,
    /// For a number, the greatest value on the low side.
    pub threshold: f64,
    /// The low side and the high side.
    pub sides: [RuleNode; 2],
    pub sizes: Vec<Members>,
    /// Each side's non-cases and cases.
    pub outcomes: Vec<Members>,
}

struct GrownTree<'a> {
    input: &'a Input<'a>,
    rows: &'a AnalysisRows,
    data: TreeData<'a>,
    nodes: Vec<TreeNode>,
}

pub fn grow(input: &Input, rows: &AnalysisRows, data: TreeData) -> RuleNode {
    let everyone = Vec::from_iter(0..rows.used.len() as u32);
    let nodes = grow::tree(data, &everyone, input.seed);
    GrownTree { input, rows, data, nodes }.node(0, &everyone)
}

impl GrownTree<'_> {
    /// `members` are positions among the rows in use.
    fn node(&self, at: usize, members: &[u32]) -> RuleNode {
        let TreeNode { total, split } = self.nodes[at];
        RuleNode { risk: total.risk(), split: split.and_then(|split| self.split(split, members)) }
    }

    fn split(&self, split: TreeSplit, members: &[u32]) -> Option<Box<RuleSplit>> {
        let Input { frame, policy, .. } = self.input;
        let (threshold, side_of) = self.apply(split, members)?;
        let sizes = frame.tally(2, |row| side_of[row]);
        // A leaf may have many entries of few people.
        if !sizes.iter().all(|size| policy.may_name(size.people)) {
            return None;
        }
        let outcomes =
            frame.tally(4, |row| Some(2 * side_of[row]? + usize::from(self.rows.case_of(row)?)));
        let sides = [0, 1].map(|side| {
            let mut members = members.to_vec();
            members.retain(|member| side_of[self.rows.used[*member as usize]] == Some(side));
            self.node(split.first as usize + side, &members)
        });
        let column = split.column as usize;
        Some(Box::new(RuleSplit { column, threshold, sides, sizes, outcomes }))
    }

    /// Where a split parts some members, with the side of each row of the frame. With masking, a
    /// number is parted at a round value near the split, and not at all if there is none.
    fn apply(&self, split: TreeSplit, members: &[u32]) -> Option<(f64, Vec<Option<usize>>)> {
        let Input { frame, policy, .. } = self.input;
        let column = &self.data.features.columns[split.column as usize];
        let rows = members.iter().map(|member| self.rows.used[*member as usize]);
        let mut side_of = vec![None; frame.rows()];
        let FeatureValues::Number { bounds, .. } = &column.values else {
            for (row, member) in rows.zip(members) {
                side_of[row] = Some(usize::from(column.values.bin(*member)));
            }
            return Some((0.0, side_of));
        };
        let variable = frame.variables("features").nth(column.feature)?;
        let Values::Number(numbers) = &variable.values else { unreachable!("only they have bins") };
        let bin = usize::from(split.bin);
        let mut threshold = shortest_decimal(bounds[bin].1, bounds[bin + 1].0);
        if policy.is_masking() {
            let held = rows.clone().filter_map(|row| Some((numbers.get(row)?, frame.person[row])));
            threshold = policy.round_cut_near(&Vec::from_iter(held), threshold)?;
        }
        rows.for_each(|row| {
            side_of[row] = numbers.get(row).map(|value| usize::from(value > threshold))
        });
        Some((threshold, side_of))
    }
}

/// The shortest decimal from `low` up to, but not including, `high`, as near their middle as can be.
fn shortest_decimal(low: f64, high: f64) -> f64 {
    let mut decimals = (0..12).flat_map(|digits| {
        let scale = libm::pow(10.0, digits.into());
        let middle = low.midpoint(high) * scale;
        [middle.round() / scale, middle.floor() / scale]
    });
    decimals.find(|value| (low..high).contains(value)).unwrap_or(low)
}

//! Counts the entries with each item at each step, and those that go from one to the next.

use std::cmp::Reverse;

use crate::base::members::Members;
use crate::frame::Items;
use crate::methods::shared::input::Input;
use crate::methods::shared::items::people_with;
use crate::methods::shared::paths::Path;

pub const STEP_COUNT: usize = 4;
const MOST_LANES: usize = 16;

/// The classes of a step are the lanes: the `common` items, any other item, and several on one
/// day. A last class is of those who have no such step.
pub struct ItemFlows<'a> {
    pub items: &'a Items,
    pub common: Vec<u32>,
    pub by_step: [Vec<Members>; STEP_COUNT],
    /// For each step and the next, their two-way table, row by row.
    pub between_steps: [Vec<Members>; STEP_COUNT - 1],
}

/// An item of fewer than `least` people has no lane.
pub fn compute<'a>(input: &Input, items: &'a Items, least: u64) -> ItemFlows<'a> {
    let frame = input.frame;
    let common = common_items(input, items, least);
    let size = common.len() + 3;
    let classes = Vec::from_iter(Path::all(items).iter().map(|path| classify(path, &common)));
    let by_step = std::array::from_fn(|step| frame.tally(size, |row| Some(classes[row][step])));
    let between_steps = std::array::from_fn(|step| {
        frame.tally(size * size, |row| Some(classes[row][step] * size + classes[row][step + 1]))
    });
    ItemFlows { items, common, by_step, between_steps }
}

fn common_items(input: &Input, items: &Items, least: u64) -> Vec<u32> {
    let people = people_with(input.frame, items);
    let mut common = Vec::from_iter((0..people.len()).filter(|item| people[*item] >= least));
    common.sort_by_key(|item| Reverse(input.policy.rank(people[*item])));
    common.truncate(MOST_LANES);
    if input.policy.is_masking() {
        // Their order by size would narrow a rounded count.
        common.sort_unstable();
    }
    common.into_iter().map(|item| item as u32).collect()
}

fn classify(path: &Path, common: &[u32]) -> [usize; STEP_COUNT] {
    let mut steps = path.steps();
    std::array::from_fn(|_| match steps.next().as_deref() {
        Some([only]) => common.iter().position(|item| item == only).unwrap_or(common.len()),
        Some(_) => common.len() + 1,
        None => common.len() + 2,
    })
}

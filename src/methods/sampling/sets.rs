//! What matched sets and risk sets share. A set is its exposed person or case, then its controls.

use crate::base::count::Count;
use crate::methods::shared::input::Input;
use crate::plan::{OptionType, Role, Setting};
use crate::results::{CountId, Draft};

pub(super) const SHORT_SETS: Setting = Setting {
    name: "short_sets",
    role: Role::Option(OptionType::Choice { words: &["keep", "drop"], has_default: true }),
    meaning: "what to do with a set that has fewer controls than `ratio:`",
};

pub(super) fn drops_short(input: &Input) -> bool {
    input.analysis.choice(SHORT_SETS.name) == Some("drop")
}

pub(super) fn kept(input: &Input, mut sets: Vec<Vec<usize>>) -> Vec<Vec<usize>> {
    if drops_short(input) {
        sets.retain(|set| set.len() as u64 > input.analysis.count("ratio"));
    }
    sets
}

/// For each set, the weight of one of its controls. Each set's controls together weigh the same,
/// and a control weighs 1 on average.
pub(super) fn control_weights(sets: &[Vec<usize>]) -> Vec<f64> {
    let controls: usize = sets.iter().map(|set| set.len() - 1).sum();
    sets.iter().map(|set| controls as f64 / ((set.len() - 1) * sets.len()) as f64).collect()
}

/// Records that the controls, with those that short sets lack, are `ratio` times the sets.
pub(super) fn relate(draft: &mut Draft, sets: CountId, controls: CountId, ratio: u64) {
    let full = ratio.saturating_mul(draft.rows(sets));
    let lacking = draft.count(Count::of_people(full - draft.rows(controls)));
    draft.multiple(ratio, sets, [controls, lacking]);
}

//! What matched sets and risk sets share. A set is its exposed person or case, then its controls.

use crate::base::count::Count;
use crate::base::text::join;
use crate::frame::{Values, control_weight};
use crate::methods::shared::input::Input;
use crate::plan::{Role, Setting};
use crate::results::{CountId, Draft};
use crate::stats::calipers::Caliper;

pub(super) const SHORT_SETS: Setting = Setting::choice(
    "short_sets",
    &["keep", "drop"],
    "what to do with a set that has fewer controls than `ratio:`",
);

pub(super) const CALIPERS: Setting = Setting {
    name: "calipers",
    role: Role::Calipers,
    meaning: "the most by which a control may differ from the first of its set",
};

/// With a value for each of some complete rows.
pub(super) fn calipers(input: &Input, rows: &[usize]) -> Vec<Caliper> {
    let variables = input.frame.variables(CALIPERS.name);
    Vec::from_iter(variables.zip(input.analysis.calipers()).map(|(variable, width)| {
        let Values::Number(numbers) = &variable.values else {
            unreachable!("the compiler makes a number of each")
        };
        Caliper {
            values: rows.iter().filter_map(|row| numbers.get(*row)).collect(),
            width: width.amount(),
        }
    }))
}

/// `within 5 in “Age”`, if there are calipers.
pub(super) fn caliper_words(input: &Input) -> Option<String> {
    let each = input.analysis.caliper_words(input.labels(CALIPERS.name));
    (!each.is_empty()).then(|| join(each, "and"))
}

pub(super) fn drops_short(input: &Input) -> bool {
    input.analysis.choice(SHORT_SETS.name) == Some("drop")
}

pub(super) fn kept(input: &Input, mut sets: Vec<Vec<usize>>) -> Vec<Vec<usize>> {
    if drops_short(input) {
        sets.retain(|set| set.len() as u64 > input.analysis.count("ratio"));
    }
    sets
}

/// Each member with its set's position and its weight. The first of a set weighs 1.
pub(super) fn weighted_members(sets: &[Vec<usize>]) -> impl Iterator<Item = (usize, usize, f64)> {
    let controls: usize = sets.iter().map(|set| set.len() - 1).sum();
    sets.iter().enumerate().flat_map(move |(number, set)| {
        let weight = control_weight(set.len() - 1, sets.len(), controls);
        set.iter().map(move |at| (*at, number, if *at == set[0] { 1.0 } else { weight }))
    })
}

/// Sets the value `sets`. The controls, with those that short sets lack, are `ratio:` times as many.
pub(super) fn record(input: &Input, sets: CountId, controls: CountId, draft: &mut Draft) {
    let ratio = input.analysis.count("ratio");
    let full = ratio.saturating_mul(draft.rows(sets));
    let lacking = draft.count(Count::of_people(full - draft.rows(controls)));
    draft.multiple(ratio, sets, [controls, lacking]);
    draft.value("sets", sets);
}

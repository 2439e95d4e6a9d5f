//! The folds that people are assigned to for cross-validation.

use std::collections::BTreeMap;

use crate::base::diagnostic::Diagnostic;
use crate::base::random::mix;
use crate::methods::shared::input::Input;
use crate::plan::Setting;

pub const FOLDS: Setting =
    Setting::count("folds", 5, "how many parts the people are split into, each held out in turn");
const MOST_FOLDS: usize = 100;

pub fn count(input: &Input) -> Result<usize, Diagnostic> {
    let folds = input.analysis.count(FOLDS.name) as usize;
    if (2..=MOST_FOLDS).contains(&folds) {
        return Ok(folds);
    }
    let error = Diagnostic::error(format!("`folds:` is from 2 to {MOST_FOLDS}"))
        .at(input.analysis.span_of(FOLDS.name));
    Err(error.help("one part is held out while the others are learnt from; 5 is usual"))
}

/// Each row's fold, stratified by outcome: people are assigned in turn, in a random order, first
/// those who are ever a case and then the others.
pub fn assign(outcome: &[bool], people: &[u32], folds: usize, seed: u64) -> Vec<usize> {
    let mut is_case: BTreeMap<u32, bool> = BTreeMap::new();
    for (person, has_outcome) in people.iter().zip(outcome) {
        *is_case.entry(*person).or_default() |= has_outcome;
    }
    let mut order = Vec::from_iter(is_case);
    order.sort_by_cached_key(|(person, is_case)| (!is_case, mix(seed ^ mix((*person).into()))));
    let fold_of: BTreeMap<u32, usize> =
        order.into_iter().map(|(person, _)| person).zip((0..folds).cycle()).collect();
    people.iter().map(|person| fold_of[person]).collect()
}

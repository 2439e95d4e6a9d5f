//! Warns of frequent names of drugs that a list nearly matches, and of terms that a hierarchy lacks.

use std::cmp::Reverse;

use crate::base::code::as_written;
use crate::base::diagnostic::Diagnostic;
use crate::data::{Inventory, Mapping};
use crate::plan::Plan;
use crate::results::Policy;
use crate::run::appendices::code_lists::some_of;
use crate::run::appendices::spellings::NearMisses;

/// Near misses are frequent if they have a row for every so many that the list matched.
const MATCHED_A_MISS: u64 = 50;

pub fn of_lists(all: &[NearMisses]) -> Vec<Diagnostic> {
    // A list that matches nothing has a warning of its own.
    let frequent = all
        .iter()
        .filter(|misses| (1..=misses.missed_rows * MATCHED_A_MISS).contains(&misses.matched_rows));
    Vec::from_iter(frequent.map(|NearMisses { list, names, .. }| {
        let quoted = Vec::from_iter(names.iter().map(|seen| format!("`{}`", seen.code.code)));
        let first = &names[0].code;
        Diagnostic::warning(format!(
            "the code list `{}` misses names like its own",
            list.naming.name
        ))
        .at(list.span)
        .note(format!("the data also has {}", some_of(&quoted)))
        .help(format!(
            "add those that are the same drug, or search by text with `{}[containing \"…\"]`",
            first.system
        ))
        .help(format!(
            "put any other after `except`, as in `except {}[{}]`",
            first.system,
            as_written(&first.code)
        ))
    }))
}

/// A term that MedDRA has since renamed is in no class of its later versions.
pub fn outside_hierarchies(
    plan: &Plan,
    mapping: &Mapping,
    inventory: &Inventory,
    policy: Policy,
) -> Vec<Diagnostic> {
    let complete = plan.grouped_systems().into_iter().filter(|system| {
        let described = mapping.systems.get(mapping.vocabulary_of(system));
        described.and_then(|system| system.hierarchy.as_ref()).is_some_and(|map| map.is_complete)
    });
    Vec::from_iter(complete.filter_map(|system| {
        let mut outside = Vec::from_iter(inventory.codes.iter().zip(&inventory.code_counts));
        outside.retain(|(code, count)| {
            code.system == system
                && policy.may_name(count.people)
                && inventory.terminology.is_outside_hierarchy(code)
        });
        outside.first()?;
        if !policy.is_masking() {
            outside.sort_by_key(|(_, count)| Reverse(count.people));
        }
        let names = Vec::from_iter(outside.iter().map(|(code, _)| format!("`{}`", code.code)));
        let warning = Diagnostic::warning(format!(
            "some terms of `{system}` are not in its hierarchy, and form a group of their own"
        ));
        Some(
            warning
                .note(format!("they are {}", some_of(&names)))
                .help("older reports use terms that later versions of MedDRA have renamed"),
        )
    }))
}

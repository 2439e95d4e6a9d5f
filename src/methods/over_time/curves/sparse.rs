//! With late entry, the first risk sets may be small. An event in one moves the whole later curve,
//! and is about those few people.

use std::collections::BTreeMap;

use crate::results::Policy;
use crate::stats::{Spell, SpellEnding, has_late_entry};

/// One event among fewer moves a risk by over a tenth.
pub const FEW_AT_RISK: u64 = 10;

#[derive(Default)]
pub struct SparseRiskSets {
    /// The first day with an event, of either kind, among too few people to publish.
    pub first_small_day: Option<i32>,
    /// Whether one falls among few people, before there are more.
    pub has_early_event: bool,
}

impl SparseRiskSets {
    /// Each spell comes with its person.
    pub fn new(spells: &[(u32, Spell)], policy: Policy) -> SparseRiskSets {
        if !has_late_entry(spells.iter().map(|(_, spell)| *spell)) {
            return SparseRiskSets::default();
        }
        let sizes = people_at_events(spells);
        let small = sizes.iter().find(|(_, people)| policy.is_small(*people));
        let mut from_few = sizes.iter().skip_while(|(_, people)| *people >= FEW_AT_RISK);
        SparseRiskSets {
            first_small_day: small.map(|(day, _)| *day),
            has_early_event: from_few.any(|(_, people)| *people >= FEW_AT_RISK)
                || has_entry_after_last(&sizes, spells),
        }
    }
}

/// Whether someone enters after the only person at risk has had an event, which ends the curve.
fn has_entry_after_last(sizes: &[(i32, u64)], spells: &[(u32, Spell)]) -> bool {
    let alone = sizes.iter().find(|(_, people)| *people == 1);
    alone.is_some_and(|(day, _)| spells.iter().any(|(_, spell)| spell.start >= *day))
}

/// Each day with an event of either kind, with the number of people at risk.
fn people_at_events(spells: &[(u32, Spell)]) -> Vec<(i32, u64)> {
    let mut changes = Vec::from_iter(spells.iter().flat_map(|(person, spell)| {
        [(spell.start, *person, None), (spell.end, *person, Some(spell.ending))]
    }));
    changes.sort_unstable_by_key(|(day, ..)| *day);
    // Each person's spells that have started and not ended.
    let mut open = BTreeMap::<u32, u32>::new();
    let mut sizes = Vec::new();
    for same_day in changes.chunk_by(|one, other| one.0 == other.0) {
        let mut endings = same_day.iter().filter_map(|(.., ending)| *ending);
        if endings.any(|ending| ending != SpellEnding::Censored) {
            sizes.push((same_day[0].0, open.len() as u64));
        }
        for (_, person, ending) in same_day {
            let count = open.entry(*person).or_default();
            *count = if ending.is_some() { *count - 1 } else { *count + 1 };
            if *count == 0 {
                open.remove(person);
            }
        }
    }
    sizes
}

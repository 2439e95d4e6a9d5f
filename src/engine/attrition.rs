//! Counts who is left after each step of a cohort's selection.
//!
//! With `first_eligible` the steps count `by_person`: people stay while any candidate day does.

use crate::base::members::MemberCounter;
use crate::base::numbers::positions_where;
use crate::frame::{Attrition, AttritionStep};
use crate::plan::Criterion;

/// A cohort's attrition while it is being counted.
pub(super) type Counters = Vec<AttritionStep<MemberCounter>>;

fn add(counter: &mut MemberCounter, person: u32, rows: usize) {
    (0..rows).for_each(|_| counter.add(person));
}

fn has_repeats(sorted: &[u32]) -> bool {
    sorted.array_windows().fold(false, |any, [one, next]| any | (one == next))
}

/// `owners` are positions in `people`, one for each entry.
fn remaining(people: &[u32], owners: &[u32], by_person: bool) -> AttritionStep<MemberCounter> {
    let mut step = AttritionStep::<MemberCounter>::default();
    if !has_repeats(owners) {
        step.people = MemberCounter::of_people(owners.iter().map(|owner| people[*owner as usize]));
        return AttritionStep { remaining: step.people.clone(), ..step };
    }
    for entries in owners.chunk_by(u32::eq) {
        let person = people[entries[0] as usize];
        add(&mut step.remaining, person, if by_person { 1 } else { entries.len() });
        step.people.add(person);
    }
    step
}

pub(super) fn start(people: &[u32], owners: &[u32]) -> AttritionStep<MemberCounter> {
    remaining(people, owners, false)
}

/// Removes the people who have no candidate day.
pub(super) fn index(
    people: &[u32],
    owners_before: &[u32],
    owners: &[u32],
    by_person: bool,
) -> AttritionStep<MemberCounter> {
    let mut step = remaining(people, owners, by_person);
    if owners == owners_before {
        return step;
    }
    let mut staying = owners.chunk_by(u32::eq).map(|entries| entries[0]).peekable();
    for owner in owners_before.chunk_by(u32::eq).map(|entries| entries[0]) {
        if staying.next_if_eq(&owner).is_none() {
            step.removed.add(people[owner as usize]);
        }
    }
    AttritionStep { known_false: step.removed.clone(), ..step }
}

pub(super) fn passes(criterion: &Criterion, truth: Option<bool>) -> bool {
    (truth == Some(true)) != criterion.excludes
}

/// Takes out of `is_in` the candidates that fail. `people` has each candidate's person.
pub(super) fn apply(
    criterion: &Criterion,
    people: &[u32],
    truths: &[Option<bool>],
    is_in: &mut [bool],
    by_person: bool,
) -> AttritionStep<MemberCounter> {
    if !has_repeats(people) {
        return apply_to_people(criterion, people, truths, is_in);
    }
    let mut step = AttritionStep::<MemberCounter>::default();
    let mut candidates = is_in.iter_mut().zip(truths);
    for entries in people.chunk_by(u32::eq) {
        // From the verdict that is best for the candidate to the worst.
        let mut verdicts = [0; 3];
        for (is_in, truth) in candidates.by_ref().take(entries.len()).filter(|(is_in, _)| **is_in) {
            verdicts[truth.map_or(1, |truth| 2 * usize::from(truth == criterion.excludes))] += 1;
            *is_in = passes(criterion, *truth);
        }
        let Some(best) = verdicts.iter().position(|rows| *rows > 0) else { continue };
        if by_person {
            verdicts = std::array::from_fn(|verdict| usize::from(verdict == best));
        }
        let [passed, unknown, failed] = verdicts;
        let [remaining, removed, known_false] = match criterion.excludes {
            true => [passed + unknown, failed, passed],
            false => [passed, unknown + failed, failed],
        };
        let person = entries[0];
        add(&mut step.remaining, person, remaining);
        add(&mut step.people, person, remaining.min(1));
        add(&mut step.removed, person, removed);
        add(&mut step.unknown, person, unknown);
        add(&mut step.known_false, person, known_false);
    }
    step
}

/// As [`apply`], where no one has two candidates. It has no branch for each of them.
fn apply_to_people(
    criterion: &Criterion,
    people: &[u32],
    truths: &[Option<bool>],
    is_in: &mut [bool],
) -> AttritionStep<MemberCounter> {
    let passes = |truth: Option<bool>| passes(criterion, truth);
    let asked = is_in.iter().zip(truths);
    let candidates = Vec::from_iter(asked.map(|(is_in, truth)| u8::from(*is_in) * bit_of(*truth)));
    is_in.iter_mut().zip(truths).for_each(|(is_in, truth)| *is_in &= passes(*truth));
    let remaining = count_candidates(people, &candidates, passes);
    AttritionStep {
        people: remaining.clone(),
        remaining,
        removed: count_candidates(people, &candidates, |truth| !passes(truth)),
        unknown: count_candidates(people, &candidates, |truth| truth.is_none()),
        known_false: count_candidates(people, &candidates, |truth| truth == Some(false)),
    }
}

#[inline(always)]
fn bit_of(truth: Option<bool>) -> u8 {
    truth.map_or(4, |truth| 1 + u8::from(truth))
}

/// Each candidate is the bit of the criterion's truth, or 0 if it is out already.
fn count_candidates(
    people: &[u32],
    candidates: &[u8],
    counts: impl Fn(Option<bool>) -> bool,
) -> MemberCounter {
    let counted = [None, Some(false), Some(true)].into_iter().filter(|truth| counts(*truth));
    let bits: u8 = counted.map(bit_of).sum();
    let rows = positions_where(candidates, |bit| bit & bits != 0);
    MemberCounter::of_people(rows.into_iter().map(|row| people[row as usize]))
}

/// Adds the counts of another batch.
pub(super) fn merge(totals: &mut Counters, batch: &Counters) {
    totals.resize_with(batch.len(), AttritionStep::default);
    for (total, step) in totals.iter_mut().zip(batch) {
        total.remaining.merge(&step.remaining);
        total.people.merge(&step.people);
        total.removed.merge(&step.removed);
        total.unknown.merge(&step.unknown);
        total.known_false.merge(&step.known_false);
    }
}

pub(super) fn finish(counters: Counters) -> Attrition {
    let finished = counters.into_iter().map(|step| AttritionStep {
        remaining: step.remaining.finish(),
        people: step.people.finish(),
        removed: step.removed.finish(),
        unknown: step.unknown.finish(),
        known_false: step.known_false.finish(),
    });
    finished.collect()
}

//! Who is at risk in a matched cohort, and with what weight.

use std::sync::Arc;

use crate::frame::{Ending, FollowUp, Frame, Sample, Sampled, TimeAtRisk, Values, control_weight};
use crate::plan::EARLIER_OUTCOME;

/// The sample and its frame as a method should see them, if they are risk sets with an outcome.
///
/// A member whose outcome came before the set's day is no longer at risk. A set counts only with
/// its exposed member and a comparator, and the weights are those of the sets that are left.
pub(super) fn followed_sets(sample: &Sample, frame: &Frame) -> Option<(Sample, Frame)> {
    let outcome = frame.follow_up().filter(|_| sample.is_of_risk_sets())?;
    let is_free_of_outcome = members_at_risk(sample, frame, outcome);
    let mut is_at_risk = is_free_of_outcome.clone();
    let comparators = comparators_by_set(sample, &is_at_risk);
    let sets = comparators.iter().filter(|count| **count > 0).count();
    let in_all = comparators.iter().sum();
    let mut entries = sample.entries.clone();
    for (entry, is_at_risk) in entries.iter_mut().zip(&mut is_at_risk) {
        let in_set = comparators[set_of(entry)];
        *is_at_risk &= in_set > 0;
        let is_weighted = *is_at_risk && !entry.is_case;
        entry.weight = if is_weighted { control_weight(in_set, sets, in_all) } else { 1.0 };
    }

    let times = outcome.entries.iter().zip(frame.entry.iter()).map(|(time, entry)| {
        let entry = *entry as usize;
        // What follows a comparator's exposure is no sign that follow-up ended too soon.
        let days_to_later_event =
            time.days_to_later_event.filter(|_| is_at_risk[entry] && !entries[entry].becomes_case);
        let time = TimeAtRisk { days_to_later_event, ..*time };
        let ending =
            if is_free_of_outcome[entry] { Ending::Unmatched } else { Ending::EarlierOutcome };
        match is_at_risk[entry] || !time.is_at_risk() {
            true => time,
            false => TimeAtRisk { end: time.start, ending, ..time },
        }
    });
    let outcome = FollowUp { entries: times.collect(), ..outcome.clone() };
    let mut frame = Frame { outcomes: vec![Arc::new(outcome)], ..frame.clone() };
    frame.variables.retain(|variable| variable.group != EARLIER_OUTCOME);

    let none_left = "no set has an exposed member and a comparator who are still at risk";
    let sample = Sample {
        has_sets: true,
        has_weights: entries.iter().any(|entry| entry.weight != 1.0),
        has_repeats: true,
        obstacle: (sets == 0).then_some(none_left),
        entries,
        ..*sample
    };
    Some((sample, frame))
}

fn set_of(entry: &Sampled) -> usize {
    entry.set.expect("each member of a risk set has its number") as usize
}

/// One for each entry.
fn members_at_risk(sample: &Sample, frame: &Frame, outcome: &FollowUp) -> Vec<bool> {
    let earlier = frame.variables(EARLIER_OUTCOME).next().map(|variable| &variable.values);
    let mut is_at_risk = vec![false; sample.entries.len()];
    for (row, time) in outcome.entries.iter().enumerate() {
        let entry = frame.entry[row] as usize;
        let had_outcome = matches!(earlier, Some(Values::Number(days))
            if days.get(row).is_some_and(|days| sample.entries[entry].was_in_cohort(days)));
        is_at_risk[entry] |= time.is_at_risk() && !had_outcome;
    }
    is_at_risk
}

/// For each set its comparators at risk, or 0 if its exposed member is not.
fn comparators_by_set(sample: &Sample, is_at_risk: &[bool]) -> Vec<usize> {
    let mut counts = vec![0; sample.entries.iter().filter(|entry| entry.is_case).count()];
    let members = sample.entries.iter().zip(is_at_risk);
    for (entry, _) in members.clone().filter(|(entry, is_at_risk)| !entry.is_case && **is_at_risk) {
        counts[set_of(entry)] += 1;
    }
    for (entry, _) in members.filter(|(entry, is_at_risk)| entry.is_case && !**is_at_risk) {
        counts[set_of(entry)] = 0;
    }
    counts
}

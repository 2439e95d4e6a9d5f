//! Tells a fault of the export from what is true of the study's own codes, such as one that is new.
//!
//! The rows of other codes tell, and they were not kept. So the data is read once more, for a sample
//! of those codes, but only where something looks wrong or the data is small.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::evidence::{Anomaly, AnomalyKind, Evidence, FEWEST_PEOPLE};
use super::gaps::{self, RecordGap};
use super::{all_codes, coverage};
use crate::base::code::{CodePattern, CodeSet, SystemPatterns, normal_form};
use crate::base::diagnostic::Diagnostic;
use crate::data::RowOutcome;
use crate::data::overview::SystemOverview;
use crate::data::overview::activity::{OtherRows, Series, SeriesKey};
use crate::plan::EventField;

/// The sample aims at so many rows of a system, within these numbers of codes.
const ROWS: u64 = 1_000_000;
const FEWEST_CODES: u64 = 4;
const MOST_CODES: u64 = 1000;
/// Other codes share a gap if their count is at most this share of the expected, with this deviance.
const LOWER: f64 = 0.75;
const LEAST_DEVIANCE: f64 = 7.0;

/// Drops the suspicions that other rows explain. `read` counts the rows of some codes, and
/// those counts are returned.
pub(super) fn settle(
    suspicions: &mut Vec<Anomaly>,
    evidence: &Evidence,
    read: impl FnOnce(&BTreeSet<Arc<CodeSet>>) -> Result<OtherRows, Diagnostic>,
) -> Option<OtherRows> {
    let doubts = suspicions.iter().filter_map(|suspicion| suspicion.doubt.as_ref());
    let systems = all_codes::systems_to_read(evidence);
    let samples = systems.iter().filter_map(|system| sample_of_other_codes(system, evidence));
    let codes = doubts.filter_map(|doubt| doubt.codes(evidence)).chain(samples);
    let codes = BTreeSet::from_iter(codes.map(Arc::new));
    if codes.is_empty() {
        return None;
    }
    // A bad cell in a row that the study does not need must not stop it.
    let others = read(&codes).ok();
    suspicions.retain(|suspicion| match (&suspicion.doubt, &others) {
        (Some(doubt), Some(others)) => doubt.stands(others, evidence),
        (Some(AnomalyKind::Renamed { is_named_alike, .. }), None) => *is_named_alike,
        _ => true,
    });
    others
}

pub(super) fn is_blank(
    system: &str,
    field: &EventField,
    systems: &BTreeMap<String, SystemOverview>,
    series: &BTreeMap<SeriesKey, Series>,
) -> bool {
    match field {
        EventField::Column(name) => {
            systems.get(system).is_none_or(|counts| counts.known[name][1].rows == 0)
        }
        _ => series.iter().all(|(key, series)| key.system != system || series.total().lasting == 0),
    }
}

impl AnomalyKind {
    fn codes(&self, evidence: &Evidence) -> Option<CodeSet> {
        match self {
            AnomalyKind::Gap { key: SeriesKey { system, .. }, .. }
            | AnomalyKind::Blank { system, .. } => sample_of_other_codes(system, evidence),
            // A list without codes keeps no row, but has the system's codes listed.
            AnomalyKind::Renamed { other, .. } => {
                Some(CodeSet::Listed(SystemPatterns::new(other.clone(), false, Vec::new())))
            }
        }
    }

    fn stands(&self, others: &OtherRows, evidence: &Evidence) -> bool {
        match self {
            AnomalyKind::Gap { key, gap, exposure } => others
                .series
                .get(key)
                .is_none_or(|series| shares_gap(series, gap, exposure, evidence)),
            AnomalyKind::Blank { system, field } => {
                is_blank(system, field, &others.systems, &others.series)
            }
            AnomalyKind::Renamed { system, other, is_named_alike } => {
                let mut codes =
                    others.vocabulary.codes.iter().filter(|seen| seen.code.system == *other);
                let wanted = evidence.plan.needed_codes();
                let vocabulary = &evidence.inventory.vocabulary;
                let has_rows = vocabulary.systems.contains_key(system);
                codes.any(|seen| {
                    let code = normal_form(
                        system,
                        &seen.code.code,
                        evidence.schema.is_hierarchical(system),
                    );
                    let known = vocabulary.codes.iter().map(|known| &known.code);
                    // A whole system asks for any code, so there the name or the code must be familiar.
                    let is_familiar = || {
                        !has_rows || known.clone().any(|it| it.system == *system && it.code == code)
                    };
                    let mut sets = wanted.iter().filter(|set| set.contains(system, &code, &[]));
                    evidence.policy.may_name(seen.tally.people())
                        && sets.any(|set| {
                            set.writes(system, &code) || *is_named_alike && is_familiar()
                        })
                })
            }
        }
    }
}

/// Evenly spaced in their order. `None` if the study uses all of the system's codes.
fn sample_of_other_codes(system: &str, evidence: &Evidence) -> Option<CodeSet> {
    let all = evidence.inventory.vocabulary.codes.iter();
    let others = Vec::from_iter(all.filter(|seen| seen.code.system == system && !seen.is_needed));
    let ledger = evidence.inventory.ledger.iter();
    let unread: u64 = ledger.map(|account| account.of(RowOutcome::NotNeeded).rows).sum();
    let wanted = (others.len() as u64 * ROWS / unread.max(1)).clamp(FEWEST_CODES, MOST_CODES);
    let step = others.len().div_ceil(wanted as usize).max(1);
    let patterns =
        others.iter().step_by(step).map(|seen| CodePattern::Code(seen.code.code.clone()));
    let listed = SystemPatterns::new(system.to_owned(), false, patterns.collect()).exact();
    (!others.is_empty()).then_some(CodeSet::Listed(listed))
}

/// Whether other records are low too in the gap's first cycle, or too few to say.
fn shares_gap(series: &Series, gap: &RecordGap, exposure: &[f64], evidence: &Evidence) -> bool {
    let quarters = coverage::scaled(&series.quarters, exposure, evidence.policy);
    let length = gap.reference.len().min(gap.quarters.len());
    let first = if gap.is_backward() { gap.quarters.end - length } else { gap.quarters.start };
    let within = &quarters[first..first + length];
    let count: f64 = within.iter().map(|quarter| quarter.count).sum();
    let exposed: f64 = within.iter().map(|quarter| quarter.exposure).sum();
    let expected = gaps::rate(&quarters[gap.reference.clone()]) * exposed;
    count.max(expected) < FEWEST_PEOPLE as f64
        || count <= LOWER * expected && gaps::deviance(count, expected) >= LEAST_DEVIANCE
}

//! Incidence-density sampling, on the time scale that a case and its controls share.

use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::base::random::mix;
use crate::frame::{Ending, Sample, Sampled};
use crate::methods::sampling::{ON, sets};
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::{AnalysisRows, RowCounts};
use crate::methods::shared::time_scale::{index_times, spells_on_scale};
use crate::plan::DAYS_TO_EVENT;
use crate::stats::matching::{RiskSetMember, risk_sets};

const MOST_ENTRIES: usize = 20_000_000;

pub(super) struct RiskSetResults {
    pub sample: Sample,
    pub rows: RowCounts,
    /// Those cases that have a set.
    pub cases: Members,
    pub controls: Members,
}

pub(super) fn compute(input: &Input) -> Result<RiskSetResults, Diagnostic> {
    let frame = input.frame;
    let rows = AnalysisRows::at_risk(input);
    let origins = index_times(input, &rows);
    let strata = input.identities(ON.name, &rows.used);
    let spells = spells_on_scale(input, &rows, None).into_iter().enumerate();
    let members = Vec::from_iter(spells.map(|(at, spell)| RiskSetMember {
        stratum: strata.as_ref().map_or(0, |strata| strata[at]),
        person: frame.person[rows.used[at]],
        spell,
    }));
    let ratio = input.analysis.count("ratio") as usize;
    let mut draws = (0..).map(|draw| mix(input.seed ^ mix(draw)));
    let calipers = sets::calipers(input, &rows.used);
    let Some(sets) =
        risk_sets(&members, &calipers, ratio, MOST_ENTRIES, || draws.next().unwrap_or(0))
    else {
        let help = "lower `ratio:`; past 10 controls a case, little precision is gained";
        return Err(input.past_limit("ratio", "cases and controls", MOST_ENTRIES, help));
    };
    let sets = sets::kept(input, sets);

    let entries = Vec::from_iter(sets::weighted_members(&sets).map(|(at, set, weight)| {
        let entry = Sampled::of(frame, rows.used[at]);
        let case = sets[set][0];
        // A member's new index is the day on which it reaches the time of the case's event.
        let days_in_cohort = members[case].spell.end - origins[at];
        let index = entry.index.map(|day| day.plus_days(days_in_cohort));
        let its_event = days_to_event(input, rows.used[at]).filter(|_| at != case);
        let becomes_case = its_event.is_some();
        let exit = its_event.and_then(|days| Some(entry.index?.plus_days(days))).or(entry.exit);
        let set = Some(set as u32);
        let is_case = at == case;
        Sampled { index, exit, set, weight, is_case, becomes_case, days_in_cohort, ..entry }
    }));
    let [cases, controls] = [true, false].map(|is_case| {
        let entries = entries.iter().filter(|entry| entry.is_case == is_case);
        let mut people = Vec::from_iter(entries.map(|entry| entry.person));
        people.sort_unstable();
        Members::from_iter(people)
    });
    let rows = rows.count(frame);
    let obstacle = match (rows.used.rows, rows.events.rows) {
        (0, _) => Some("there is no one to analyse"),
        (_, 0) => Some("no one has the outcome"),
        _ if sets::drops_short(input) => sets.is_empty().then_some("no case has enough controls"),
        _ => sets.is_empty().then_some("no case has a control"),
    };
    Ok(RiskSetResults { sample: Sample::new(frame, entries, obstacle), rows, cases, controls })
}

/// From a row's index. An event also counts after a competing one, or after the `risk:` window.
fn days_to_event(input: &Input, row: usize) -> Option<i32> {
    let time = input.follow_up().entries[row];
    match input.numbers(DAYS_TO_EVENT) {
        Some(days) => days.get(row).filter(|days| *days >= 0.0).map(|days| days as i32),
        None => (time.ending == Ending::Event).then_some(time.end),
    }
}

//! From the frame's rows to the trial's entries and their covariates.

use std::ops::Range;

use super::settings::{ADJUST, STAY_ON, TREATMENT, last_day_of_grace};
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::frame::{Ending, Frame, Values};
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::{AnalysisRows, RowStatus};
use crate::methods::shared::terms::terms;
use crate::stats::SpellEnding;
use crate::stats::cloning::{TrialEntry, TrialPiece};
use crate::stats::model::daily_hazard::CovariateRows;

/// Entries whose pieces name rows of the frame.
pub struct TrialEntries {
    /// By person.
    pub entries: Vec<TrialEntry>,
    pub grace: i32,
}

/// An entry is used if it has a day at risk, and all its confounders are known at index.
pub fn select_rows(input: &Input) -> AnalysisRows {
    let times = &input.follow_up().entries;
    let request = input.extraction.frames[input.analysis.frame].follow_up.as_ref();
    let first_day = i32::from(!request.is_some_and(|outcome| outcome.counts_index_day()));
    let mut statuses = Vec::new();
    for rows in rows_of_entries(input.frame) {
        let has_time =
            rows.clone().any(|row| times[row].is_at_risk() && times[row].end >= first_day);
        let is_complete = is_complete(input.frame, rows.start);
        statuses.extend(rows.map(|row| match times[row].ending {
            _ if !has_time => RowStatus::NotAtRisk,
            _ if !is_complete => RowStatus::Incomplete,
            ending => RowStatus::Used { is_case: ending == Ending::Event, is_cut_short: false },
        }));
    }
    AnalysisRows::new(statuses)
}

pub fn is_complete(frame: &Frame, row: usize) -> bool {
    frame.variables(ADJUST.name).all(|variable| variable.values.is_known(row))
}

fn rows_of_entries(frame: &Frame) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    frame.entry.chunk_by(u32::eq).map(move |rows| {
        next += rows.len();
        next - rows.len()..next
    })
}

/// For each row of the frame. A value that becomes unknown keeps its last known one.
pub fn covariates(input: &Input, rows: &AnalysisRows) -> Result<CovariateRows, Diagnostic> {
    let frame = input.frame;
    let Some(&first_used) = rows.used.first() else { return Ok(CovariateRows::new(&[])) };
    let mut at_index = rows.used.clone();
    at_index.dedup_by_key(|row| frame.entry[*row]);
    let mut columns = Vec::new();
    for term in terms(input, &at_index)? {
        if let Some(obstacle) = term.obstacle() {
            return Err(Diagnostic::error(obstacle).at(term.written.span));
        }
        let mut latest = first_used;
        let sources = Vec::from_iter((0..frame.rows()).map(|row| {
            let mut variables = term.factors.iter().map(|factor| &frame.variables[factor.variable]);
            if rows.case_of(row).is_some() && variables.all(|it| it.values.is_known(row)) {
                latest = row;
            }
            latest
        }));
        let of_term = term.columns(&frame.variables, &sources);
        columns.extend(of_term.iter().map(|column| column.to_dense(sources.len()).into_owned()));
    }
    Ok(CovariateRows::new(&columns))
}

impl TrialEntries {
    /// Of the entries whose first rows are `included`.
    pub fn new(input: &Input, included: impl Fn(usize) -> bool) -> TrialEntries {
        let frame = input.frame;
        let grace = last_day_of_grace(input.analysis);
        let mut all_rows =
            Vec::from_iter(rows_of_entries(frame).filter(|rows| included(rows.start)));
        all_rows.sort_by_key(|rows| frame.person[rows.start]);
        let people =
            all_rows.chunk_by(|one, other| frame.person[one.start] == frame.person[other.start]);
        let entries = people.zip(0..).flat_map(|(of_person, person)| {
            of_person.iter().map(move |rows| entry_of(input, rows.clone(), person, grace))
        });
        TrialEntries { entries: entries.collect(), grace }
    }

    pub fn count(&self, frame: &Frame, includes: impl Fn(&TrialEntry) -> bool) -> Members {
        let entries = self.entries.iter().filter(|entry| includes(entry));
        entries.map(|entry| frame.person[first_row(entry)]).collect()
    }
}

pub fn first_row(entry: &TrialEntry) -> usize {
    entry.pieces[0].row as usize
}

fn entry_of(input: &Input, rows: Range<usize>, person: u32, grace: i32) -> TrialEntry {
    let times = &input.follow_up().entries;
    let pieces = Vec::from_iter(rows.filter(|row| times[*row].is_at_risk()).map(|row| {
        TrialPiece { row: row as u32, first: times[row].start + 1, last: times[row].end }
    }));
    let last_row = pieces[pieces.len() - 1].row as usize;
    let last_day = times[last_row].end;
    let start = input.numbers(TREATMENT.name).and_then(|days| days.get(last_row));
    let start = start.map(|day| day as i32).filter(|day| (0..last_day).contains(day));
    let stop = start.filter(|day| *day <= grace).and_then(|day| day_off(input, &pieces, day));
    let ending = match times[last_row].ending {
        Ending::Event => SpellEnding::Event,
        Ending::Competing => SpellEnding::Competing,
        _ => SpellEnding::Censored,
    };
    TrialEntry { person, pieces, ending, start, stop: stop.filter(|day| *day < last_day) }
}

/// The first day after `start` on which `stay_on:` is not true.
fn day_off(input: &Input, pieces: &[TrialPiece], start: i32) -> Option<i32> {
    let Values::Condition(is_on) = &input.frame.variables(STAY_ON.name).next()?.values else {
        return None;
    };
    let mut later = pieces.iter().filter(|piece| piece.last > start);
    let off = later.find(|piece| is_on[piece.row as usize] != Some(true))?;
    Some(off.first.max(start + 1))
}

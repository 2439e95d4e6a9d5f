//! Which rows an analysis uses, and the account of those that it leaves out.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::base::members::Members;
use crate::frame::{self, FollowUp};
use crate::methods::shared::input::Input;
use crate::phrase;
use crate::results::{CountId, Draft, Keep, Phrase};
use crate::stats::{Ending, Spell};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Status {
    Used {
        is_case: bool,
        is_cut_short: bool,
    },
    NotAtRisk,
    Incomplete,
    Censored,
    /// A piece with a missing value, of an entry that has others without.
    Gap,
}

pub struct Rows {
    pub statuses: Vec<Status>,
    /// The positions of the rows in use.
    pub used: Vec<usize>,
}

/// The counts that every analysis of an outcome starts with.
pub struct Totals {
    pub n: CountId,
    pub size: Members,
    pub events: Members,
    /// A sentence on those left out, with a space in front.
    pub left_out: Phrase,
}

impl<'a> Input<'a> {
    pub fn is_complete(&self, row: usize) -> bool {
        self.frame.variables.iter().all(|variable| variable.values.is_known(row))
    }

    pub fn follow_up(&self) -> &'a FollowUp {
        self.frame.follow_up().expect("the signature asks for an `outcome` declaration")
    }
}

impl Rows {
    pub fn new(statuses: Vec<Status>) -> Rows {
        let used = (0..statuses.len()).filter(|row| matches!(statuses[*row], Status::Used { .. }));
        Rows { used: used.collect(), statuses }
    }

    /// For a method that uses each row's own time at risk.
    pub fn at_risk(input: &Input) -> Rows {
        let status = |(row, time): (usize, &frame::TimeAtRisk)| match time.is_at_risk() {
            false => Status::NotAtRisk,
            true if !input.is_complete(row) => Status::Incomplete,
            true => {
                Status::Used { is_case: time.ending == frame::Ending::Event, is_cut_short: false }
            }
        };
        let mut rows =
            Rows::new(input.follow_up().entries.par_iter().enumerate().map(status).collect());
        if input.frame.is_split && rows.statuses.contains(&Status::Incomplete) {
            let entry = &input.frame.entry;
            let in_use: BTreeSet<u32> = rows.used.iter().map(|row| entry[*row]).collect();
            for (status, entry) in rows.statuses.iter_mut().zip(entry) {
                if *status == Status::Incomplete && in_use.contains(entry) {
                    *status = Status::Gap;
                }
            }
        }
        rows
    }

    pub fn case_of(&self, row: usize) -> Option<bool> {
        if let Status::Used { is_case, .. } = self.statuses[row] { Some(is_case) } else { None }
    }

    /// One for each row in use.
    pub fn spells(&self, input: &Input, weights: Option<&[f64]>) -> Vec<Spell> {
        let times = &input.follow_up().entries;
        let spell = |(position, row): (usize, &usize)| Spell {
            start: times[*row].start,
            end: times[*row].end,
            ending: match times[*row].ending {
                frame::Ending::Event => Ending::Event,
                frame::Ending::Competing => Ending::Competing,
                _ => Ending::Censored,
            },
            weight: weights.map_or(1.0, |weights| weights[position]),
        };
        self.used.iter().enumerate().map(spell).collect()
    }

    /// Sets the values that count the entries used and left out.
    pub fn record(&self, input: &Input, draft: &mut Draft) -> Totals {
        let frame = input.frame;
        let having = |status: Status| frame.count(|row| self.statuses[row] == status);
        let size = frame.count(|row| self.case_of(row).is_some());
        let (n, incomplete) = input.record_rows(draft, &size, having(Status::Incomplete));
        let mut reasons = vec![(Status::Incomplete, incomplete, "those with a missing value")];
        for (status, name, words) in [
            (Status::NotAtRisk, "n_not_at_risk", "those with no time at risk"),
            (Status::Censored, "n_censored", "non-cases whose follow-up was cut short"),
        ] {
            if input.analysis.method.yields.values.contains(&name) {
                let id = draft.count(having(status));
                draft.value(name, id);
                reasons.push((status, id, words));
            }
        }
        // The cohort's size less `n` tells how many were left out in all.
        let in_all =
            frame.count(|row| !matches!(self.statuses[row], Status::Used { .. } | Status::Gap));
        let in_all = draft.count_kept(in_all, Keep::Headline);
        draft.sum(in_all, reasons.iter().map(|(_, id, _)| *id));

        let mut left_out = Phrase::default();
        for (_, id, words) in
            reasons.into_iter().filter(|(status, ..)| self.statuses.contains(status))
        {
            let link = if left_out.0.is_empty() { " Left out were " } else { ", and " };
            left_out = phrase![left_out, link, words, " (", id, ")"];
        }
        if !left_out.0.is_empty() {
            left_out = left_out.then(".");
        }
        if self.statuses.contains(&Status::Gap) {
            left_out = left_out
                .then(" Days on which a value is missing were left out, with any event on them.");
        }
        Totals { n, size, events: frame.count(|row| self.case_of(row) == Some(true)), left_out }
    }
}

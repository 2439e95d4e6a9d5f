//! Which rows an analysis uses, and the account of those that it leaves out.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use rayon::prelude::*;

use crate::base::members::Members;
use crate::frame::{Ending, FollowUp, Frame};
use crate::methods::shared::input::Input;
use crate::phrase;
use crate::results::{CountId, Draft, Keep, Phrase};
use crate::stats::{Spell, SpellEnding};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum RowStatus {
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

pub struct AnalysisRows {
    pub statuses: Vec<RowStatus>,
    /// The positions of the rows in use.
    pub used: Vec<usize>,
    size: OnceLock<Members>,
}

/// The entries that an analysis uses, and those that it leaves out.
pub struct RowCounts {
    pub used: Members,
    /// Those with an event.
    pub events: Members,
    /// The events themselves, where they repeat.
    repeated_events: Option<Members>,
    incomplete: Members,
    not_at_risk: Members,
    censored: Members,
    /// For any of those three reasons.
    left_out: Members,
    has_gaps: bool,
}

/// The counts that every analysis of an outcome starts with, as a draft has them.
pub struct RecordedRows {
    pub n: CountId,
    pub size: Members,
    pub events: Members,
    repeated_events: Option<Members>,
    /// A sentence on those left out, with a space in front.
    pub left_out: Phrase,
}

impl<'a> Input<'a> {
    pub fn follow_up(&self) -> &'a FollowUp {
        self.frame.follow_up().expect("the signature asks for an `outcome` declaration")
    }
}

impl AnalysisRows {
    pub fn new(statuses: Vec<RowStatus>) -> AnalysisRows {
        let mut used = Vec::with_capacity(statuses.len());
        used.extend(
            (0..statuses.len()).filter(|row| matches!(statuses[*row], RowStatus::Used { .. })),
        );
        AnalysisRows { used, statuses, size: OnceLock::new() }
    }

    /// All rows, for a method without an outcome.
    pub fn all(frame: &Frame) -> AnalysisRows {
        AnalysisRows::new(vec![
            RowStatus::Used { is_case: false, is_cut_short: false };
            frame.rows()
        ])
    }

    /// Those of a subgroup.
    pub fn among(&self, is_in: impl Fn(usize) -> bool) -> AnalysisRows {
        let statuses = self.statuses.iter().enumerate();
        let statuses =
            statuses.map(|(row, it)| if is_in(row) { *it } else { RowStatus::Incomplete });
        AnalysisRows::new(statuses.collect())
    }

    /// The entries in use.
    pub fn size(&self, frame: &Frame) -> &Members {
        self.size.get_or_init(|| frame.count(|row| self.case_of(row).is_some()))
    }

    /// Whether each row in use is another person's, so that counts of some tell those of the rest.
    pub fn are_people(&self, frame: &Frame) -> bool {
        self.size(frame).people == self.used.len() as u64
    }

    /// For a method that uses each row's time at risk.
    pub fn at_risk(input: &Input) -> AnalysisRows {
        AnalysisRows::at_risk_among(input, &input.frame.complete_rows())
    }

    pub fn at_risk_among(input: &Input, is_complete: &[bool]) -> AnalysisRows {
        let times = input.follow_up().entries.par_iter().enumerate();
        let statuses = times.map(|(row, time)| match time.ending {
            _ if !time.is_at_risk() => RowStatus::NotAtRisk,
            _ if !is_complete[row] => RowStatus::Incomplete,
            ending => RowStatus::Used { is_case: ending == Ending::Event, is_cut_short: false },
        });
        let mut rows = AnalysisRows::new(statuses.collect());
        if input.frame.is_split && rows.statuses.contains(&RowStatus::Incomplete) {
            let entry = &input.frame.entry;
            let in_use: BTreeSet<u32> = rows.used.iter().map(|row| entry[*row]).collect();
            for (status, entry) in rows.statuses.iter_mut().zip(entry.iter()) {
                if *status == RowStatus::Incomplete && in_use.contains(entry) {
                    *status = RowStatus::Gap;
                }
            }
        }
        rows
    }

    #[inline]
    pub fn case_of(&self, row: usize) -> Option<bool> {
        if let RowStatus::Used { is_case, .. } = self.statuses[row] { Some(is_case) } else { None }
    }

    /// The events in each of some classes, with the people who had them.
    pub fn tally_events(
        &self,
        frame: &Frame,
        classes: usize,
        class_of: impl Fn(usize) -> Option<usize>,
    ) -> Vec<Members> {
        frame.tally_rows(classes, |row| self.case_of(row)?.then(|| class_of(row))?)
    }

    /// One for each row in use.
    pub fn spells(&self, input: &Input, weights: Option<&[f64]>) -> Vec<Spell> {
        let times = &input.follow_up().entries;
        Vec::from_iter(self.used.iter().enumerate().map(|(position, row)| Spell {
            start: times[*row].start,
            end: times[*row].end,
            ending: match times[*row].ending {
                Ending::Event => SpellEnding::Event,
                Ending::Competing => SpellEnding::Competing,
                _ => SpellEnding::Censored,
            },
            weight: weights.map_or(1.0, |weights| weights[position]),
        }))
    }

    pub fn count(&self, frame: &Frame) -> RowCounts {
        let by_status = frame.tally(4, |row| match self.statuses[row] {
            RowStatus::Used { .. } => Some(0),
            RowStatus::Incomplete => Some(1),
            RowStatus::NotAtRisk => Some(2),
            RowStatus::Censored => Some(3),
            RowStatus::Gap => None,
        });
        let [used, incomplete, not_at_risk, censored] =
            [0, 1, 2, 3].map(|at| by_status[at].clone());
        let events = frame.count(|row| self.case_of(row) == Some(true));
        let left_out = frame
            .count(|row| !matches!(self.statuses[row], RowStatus::Used { .. } | RowStatus::Gap));
        let has_gaps = self.statuses.contains(&RowStatus::Gap);
        let repeated_events =
            frame.has_repeated_events().then(|| self.tally_events(frame, 1, |_| Some(0)).remove(0));
        RowCounts {
            used,
            events,
            repeated_events,
            incomplete,
            not_at_risk,
            censored,
            left_out,
            has_gaps,
        }
    }

    pub fn record(&self, input: &Input, draft: &mut Draft) -> RecordedRows {
        self.count(input.frame).record(input, draft)
    }
}

impl RowCounts {
    pub fn has_repeats(&self) -> bool {
        self.used.rows > self.used.people
    }

    /// Sets the values that count the entries used and left out.
    pub fn record(&self, input: &Input, draft: &mut Draft) -> RecordedRows {
        let (n, incomplete) = input.record_rows(draft, &self.used, &self.incomplete);
        let mut reasons = vec![(incomplete, "those with a missing value")];
        let values = input.analysis.method.yields.values;
        if values.contains(&"n_not_at_risk") {
            reasons.extend(self.record_not_at_risk(input, draft));
        }
        if values.contains(&"n_censored") {
            let censored = draft.count(&self.censored);
            draft.value("n_censored", censored);
            reasons.push((censored, "non-cases whose follow-up was cut short"));
        }
        // The cohort's size less `n` tells how many were left out in all.
        let in_all = draft.count_kept(&self.left_out, Keep::Headline);
        draft.sum(in_all, reasons.iter().map(|(count, _)| *count));

        let mut left_out = Phrase::default();
        // If they are few, to name only the reasons that occur would tell which is theirs.
        let are_few = input.policy.is_small(self.left_out.people);
        reasons.retain(|(count, _)| are_few || draft.rows(*count) > 0);
        for (count, words) in reasons {
            let link = if left_out.0.is_empty() { " Left out were " } else { ", and " };
            left_out = phrase![left_out, link, words, " (", count, ")"];
        }
        if !left_out.0.is_empty() {
            left_out = left_out.then(".");
        }
        if self.has_gaps {
            left_out = left_out
                .then(" Days on which a value is missing were left out, with any event on them.");
        }
        RecordedRows {
            n,
            size: self.used.clone(),
            events: self.events.clone(),
            repeated_events: self.repeated_events.clone(),
            left_out,
        }
    }

    /// Gives the count of each reason, with its words.
    fn record_not_at_risk(&self, input: &Input, draft: &mut Draft) -> Vec<(CountId, &'static str)> {
        let all = draft.count(&self.not_at_risk);
        draft.value("n_not_at_risk", all);
        let words = [
            "those with no time at risk",
            "those with an earlier outcome",
            "those whose set has no one left to compare with",
        ];
        if !input.is_of_risk_sets() || !input.analysis.method.yields.values.contains(&"n_unmatched")
        {
            return vec![(all, words[0])];
        }
        let [earlier, unmatched] = [Ending::EarlierOutcome, Ending::Unmatched].map(|ending| {
            let times = input.frame.follow_up().map(|outcome| &outcome.entries);
            input.frame.count(|row| times.is_some_and(|times| times[row].ending == ending))
        });
        let without_time = self.not_at_risk.without(&earlier).without(&unmatched);
        let parts = draft.partition(all, [without_time, earlier, unmatched]);
        draft.value("n_earlier_outcome", parts[1]);
        draft.value("n_unmatched", parts[2]);
        parts.into_iter().zip(words).collect()
    }
}

impl RecordedRows {
    /// Sets the value `events`, and gives the counts with the event and without.
    pub fn record_events(&self, draft: &mut Draft) -> [CountId; 2] {
        let counts = draft.margins(self.n, [&self.events, &self.size.without(&self.events)]);
        draft.value("events", counts[0]);
        [counts[0], counts[1]]
    }

    /// Where events repeat, sets the value `events` to their number, and gives it. It is no part of `n`.
    pub fn record_repeated_events(&self, draft: &mut Draft) -> Option<CountId> {
        let events = draft.count_kept(self.repeated_events.as_ref()?, Keep::Headline);
        draft.value("events", events);
        Some(draft.of_records(events))
    }

    /// `“Stroke” occurred 12 times among 345 people in the data.`, and who was left out.
    pub fn occurrences(&self, input: &Input, events: CountId) -> Phrase {
        let outcome = format!("“{}” occurred ", input.follow_up().label);
        let population = input.population(self.n, &self.size);
        phrase![outcome, events, " times among ", population, ".", self.left_out.clone()]
    }
}

/// Counts of repeated events that add up to `total`.
pub fn partition_repeated_events<'m>(
    draft: &mut Draft,
    total: CountId,
    parts: impl IntoIterator<Item = &'m Members>,
) -> Vec<CountId> {
    draft.partition(total, parts).into_iter().map(|part| draft.of_records(part)).collect()
}

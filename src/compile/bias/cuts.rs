//! A variable that is updated only where follow-up is cut knows when the cuts are. Those must
//! then be known on their days, and may not be the outcome's own.

use super::records::can_overlap;
use super::{Review, Suspect};
use crate::base::diagnostic::Diagnostic;
use crate::plan::reach::Reach;
use crate::plan::*;

impl Review<'_, '_> {
    pub(super) fn of_cuts(
        &self,
        suspects: &[Suspect],
        outcome: &FollowUpRequest,
        reach: &Reach,
    ) -> Option<Diagnostic> {
        let frame = &self.draft.frame;
        let stale = suspects.iter().find(|suspect| {
            self.compiler.node(suspect.node).grain.now
                && self.compiler.is_stale(suspect.node, frame)
        })?;
        let graph = &self.compiler.extraction.graph;
        if let Some(at) =
            frame.splits.iter().position(|events| can_overlap(graph, *events, outcome.written))
        {
            let error = Diagnostic::error("this variable is updated by the outcome itself")
                .label(stale.span, "this changes only where follow-up is cut")
                .label(frame.split_spans[at], "these cuts include the outcome's records")
                .note("Every case then has a fresh value on the day of its event, while the others have an old one.")
                .help("add the events that the variable reads to `split:`, or take the outcome's out of it with `except`");
            return Some(self.close(error));
        }
        let is_late =
            |events: NodeId| reach.of_days_during(events, self.first_day) > self.first_day;
        let late_split = frame.splits.iter().position(|events| is_late(*events));
        let is_late_cut = |events: &NodeId| reach.through(*events, self.first_day) > self.first_day;
        if late_split.is_none() && !frame.cuts.iter().any(is_late_cut) {
            return None;
        }
        let error = Diagnostic::error(
            "immortal time: this variable is updated on days that are known only later",
        )
        .label(stale.span, "this changes only where follow-up is cut");
        let error = match late_split {
            Some(at) => error.label(frame.split_spans[at], "these cuts depend on later records"),
            None => error,
        };
        Some(self.close(
            error
                .note("Whether it has been updated by a day then tells of the person's future.")
                .help("cut at events that are known on their day, as in `split: A` or `split: episodes(A, grace: 30 days)`"),
        ))
    }
}

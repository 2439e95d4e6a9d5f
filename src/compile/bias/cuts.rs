//! A variable that is updated only where follow-up is cut knows when the cuts are. Those must
//! then be known on their days, and may not be the outcome's own.

use super::design::{BiasReview, DesignInput};
use super::records::can_overlap;
use crate::compile::graph::is_stale;
use crate::compile::prelude::*;
use crate::plan::reach::Reach;

impl BiasReview<'_, '_> {
    pub fn of_cuts(
        &self,
        inputs: &[DesignInput],
        outcome: &FollowUpRequest,
        reach: &Reach,
    ) -> Option<Diagnostic> {
        let frame = self.design.frame;
        let stale = inputs.iter().find(|input| {
            self.study.node(input.node).grain.now && is_stale(self.study.builder, input.node, frame)
        })?;
        let graph = self.study.graph();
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
        let day = self.first_day;
        let late_split =
            frame.splits.iter().position(|events| reach.of_days_during(*events, day) > day);
        if late_split.is_none()
            && frame.cuts.iter().all(|events| reach.through(*events, day) <= day)
        {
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

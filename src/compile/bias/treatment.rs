//! The treatment of a trial may come after index, but each start must be known on its day.

use super::design::BiasReview;
use super::records::can_overlap;
use crate::compile::prelude::*;
use crate::plan::reach::Reach;

impl BiasReview<'_, '_> {
    pub fn of_treatment(&self, outcome: &FollowUpRequest, reach: &Reach) -> Option<Diagnostic> {
        let Located { node, span } = self.design.treatment?;
        let error = if [0, 1].into_iter().any(|day| reach.through(node, day) > day) {
            Diagnostic::error("immortal time: this treatment is known only after it starts")
                .label(span, "this depends on later records")
                .note("Only those who live to have those records would count as having started, which makes any treatment look protective.")
                .help("name the records themselves, and ask for continued use with `stay_on:`")
        } else if can_overlap(self.study.graph(), node, outcome.written) {
            Diagnostic::error("this treatment holds the outcome itself")
                .label(span, "a record of this can be the outcome too")
                .help("take the outcome's records out of it with `except`")
        } else {
            return None;
        };
        Some(self.close(error))
    }
}

//! A window on index in `event:` chooses events, and leaves the time at risk as it is. These
//! refusals are for where that would change a result unseen.

use super::design::BiasReview;
use crate::compile::prelude::*;
use crate::plan::reach::CohortReach;

impl BiasReview<'_, '_> {
    pub fn of_risk_window(
        &self,
        outcome: &FollowUpRequest,
        levels: &[CohortReach],
    ) -> Option<Diagnostic> {
        let has_usual_risk = outcome.risk_from == Step::Days(1) && outcome.risk_to.is_none();
        let [events] = outcome.listed_events[..] else { return None };
        let (from, to) = self.window_on_index(events.node).filter(|_| has_usual_risk)?;
        let mut horizons = levels.iter().flat_map(|level| &level.cohort.horizons);
        let error = match to {
            _ if from == Some(Step::ZERO) => {
                Diagnostic::error("this outcome has a window from day 0, but follow-up starts on day 1")
                    .label(events.span, "events on the index day would not be counted")
                    .help("to count them, move the window to `risk:`, as in `outcome NAME { event: A  risk: 0 to 30 days after index }`")
                    .help("to leave them out, start the window on day 1")
            }
            Some(last)
                if self.design.method.name == "incidence"
                    && !horizons.any(|step| step.nominal_days() <= last.nominal_days()) =>
            {
                Diagnostic::error("this outcome's window ends, but its time at risk goes on")
                    .label(events.span, "the days after this would count as free of events")
                    .help("move the window to `risk:`, as in `outcome NAME { event: A  risk: 1 to 30 days after index }`")
            }
            _ => return None,
        };
        Some(self.close(error))
    }

    /// The first and last day that the outermost window on index keeps.
    fn window_on_index(&self, mut events: NodeId) -> Option<(Option<Step>, Option<Step>)> {
        loop {
            events = match *self.study.op(events) {
                Op::Window {
                    relation: Relation::Near { anchor, from, to },
                    negated: false,
                    ..
                } if self.study.is_index(anchor) => {
                    return Some((from, to));
                }
                Op::Window { events, .. } | Op::Filter { events, .. } | Op::Pick { events, .. } => {
                    events
                }
                _ => return None,
            };
        }
    }
}

//! A window in `event:` chooses events, and leaves the time at risk as it is. These
//! refusals are for where that would change a result unseen.

use std::collections::BTreeSet;

use super::compared_days::{DayComparison, NamedDays};
use super::days_at_risk::DaysAtRisk;
use super::design::BiasReview;
use crate::compile::prelude::*;
use crate::plan::reach::CohortReach;

const METHODS_OF_RATES: [&str; 3] = ["incidence", "poisson", "time_series"];

/// The limits on an outcome's days that would bias an analysis.
struct BiasingLimits {
    by_date: bool,
    by_index: bool,
}

impl BiasReview<'_, '_> {
    pub fn of_risk_window(
        &self,
        outcome: &FollowUpRequest,
        levels: &[CohortReach],
    ) -> Option<Diagnostic> {
        let error = self.of_day_zero(outcome).or_else(|| self.of_person_time(outcome, levels))?;
        Some(self.close(error))
    }

    fn of_day_zero(&self, outcome: &FollowUpRequest) -> Option<Diagnostic> {
        let has_usual_risk = outcome.risk_from == Step::Days(1) && outcome.risk_to.is_none();
        let [events] = outcome.listed_events[..] else { return None };
        (has_usual_risk && self.first_day_kept(events.node)? == Step::ZERO).then(|| {
            Diagnostic::error("this outcome has a window from day 0, but follow-up starts on day 1")
                .label(events.span, "events on the index day would not be counted")
                .help("to count them, move the window to `risk:`, as in `outcome NAME { event: A  risk: 0 to 30 days after index }`")
                .help("to leave them out, start the window on day 1")
        })
    }

    /// A rate may count no day on which its outcome cannot happen. A risk set may, if that holds of
    /// all its members, as where the limit falls at one point of the time scale for everyone.
    fn biasing_limits(&self) -> BiasingLimits {
        let of_trial = self.design.treatment.map(|_| "follow_up");
        let Some(scale) = self.design.time_scale.or(of_trial) else {
            let is_of_rates = METHODS_OF_RATES.contains(&self.design.method.name);
            return BiasingLimits { by_date: is_of_rates, by_index: is_of_rates };
        };
        let harmless_on =
            |own: &str, other: &str| scale == own || scale == other && self.has_one_index_date();
        BiasingLimits {
            by_date: !harmless_on("calendar", "follow_up"),
            by_index: !harmless_on("follow_up", "calendar"),
        }
    }

    fn has_one_index_date(&self) -> bool {
        let extraction = &self.study.builder.extraction;
        let dates = BTreeSet::from_iter(self.design.frame.cohorts.iter().map(|id| {
            let index = extraction.lineage(*id).find_map(|cohort| cohort.index)?;
            let days = NamedDays::default().days(self.study.graph(), index.events);
            days.base.is_none().then_some(days.shift)
        }));
        dates.len() == 1
            && !dates.contains(&None)
            && !self.study.builder.is_of_risk_sets(self.design.frame)
    }

    fn of_person_time(
        &self,
        outcome: &FollowUpRequest,
        levels: &[CohortReach],
    ) -> Option<Diagnostic> {
        let [listed] = outcome.listed_events[..] else { return None };
        let biasing = self.biasing_limits();
        let graph = self.study.graph();
        let at_risk = DaysAtRisk::new(graph, outcome, levels, 0);
        let events = NamedDays::default().days(graph, listed.node).origins;
        let mut made =
            NamedDays::default().comparisons(graph, listed.node, |id| at_risk.is_settled(id));
        made.retain(|DayComparison { subject, other, limits }| {
            let is_placed = other.base.is_none() || other.is_from(graph, EntryField::Index);
            is_placed && limits.is_some() && !subject.origins.is_disjoint(&events)
        });
        let dividing = made.iter().filter(|comparison| at_risk.is_divided_by(comparison, &made));
        let (by_date, by_index): (Vec<_>, Vec<_>) =
            dividing.partition(|it| it.other.base.is_none());
        // A part of a composite outcome may have a window of its own.
        let limited =
            BTreeSet::from_iter(by_index.iter().flat_map(|it| &it.subject.origins).copied());
        let (message, help) = if biasing.by_date && !by_date.is_empty() {
            (
                "this outcome keeps to some dates, but its time at risk does not",
                "move the dates to the cohort, as in `index: latest(first(observation), 2014-12-31)` and `until: 2016-12-31`",
            )
        } else if biasing.by_index && !by_index.is_empty() && events.is_subset(&limited) {
            let mut limits = by_index.iter().flat_map(|it| it.limits.iter().flatten());
            (
                match limits.any(|limit| limit.closes) {
                    true => "this outcome's window ends, but its time at risk goes on",
                    false => "this outcome's window starts after its time at risk does",
                },
                "move the window to `risk:`, as in `outcome NAME { event: A  risk: 1 to 30 days after index }`",
            )
        } else {
            return None;
        };
        let error = Diagnostic::error(message);
        Some(
            error
                .label(listed.span, "the days outside this would count as free of events")
                .help(help),
        )
    }

    /// The first day that the outermost window on index keeps.
    fn first_day_kept(&self, mut events: NodeId) -> Option<Step> {
        loop {
            events = match *self.study.op(events) {
                Op::Window {
                    relation: Relation::Near { anchor, from, .. },
                    negated: false,
                    ..
                } if self.study.is_index(anchor) => {
                    return from;
                }
                Op::Window { events, .. } | Op::Filter { events, .. } | Op::Pick { events, .. } => {
                    events
                }
                _ => return None,
            };
        }
    }
}

//! A case series may look ahead at exposure, but neither its variables, its days of observation nor
//! its choice of cases may depend on when the event came.

use std::collections::BTreeSet;

use super::compared_days::{DayComparison, NamedDays};
use super::days_at_risk::DaysAtRisk;
use super::design::{BiasReview, DesignInput};
use super::records::{any_share_records, measured_records};
use crate::compile::prelude::*;
use crate::plan::reach::CohortReach;

impl BiasReview<'_, '_> {
    pub fn of_case_series(
        &self,
        outcome: &FollowUpRequest,
        inputs: &[DesignInput],
        levels: &[CohortReach],
    ) -> Vec<Diagnostic> {
        let reach = &levels[0].reach;
        let variables = inputs.iter().filter(|input| {
            let is_history = !self.study.node(input.node).grain.now && reach.of(input.node) <= 0;
            !is_history && self.reads_records_of(input.node, outcome.written)
        });
        let variables = variables.map(|input| {
            Diagnostic::error("this variable is made from the outcome")
                .label(input.span, "this reads the outcome's records")
                .note("In a case series, the periods that are compared must not depend on when the event came.")
                .help("take the outcome's codes out of it with `except`")
        });
        let mut exposures = self.records_of_exposures(inputs);
        if self.exposures(inputs).any(|input| self.study.node(input.node).grain.index) {
            let indexes = levels.iter().filter_map(|level| level.cohort.index);
            let extraction = &self.study.builder.extraction;
            exposures.extend(indexes.flat_map(|index| measured_records(extraction, index.events)));
        }
        let found = variables
            .chain(self.of_observation(outcome, levels))
            .chain(self.of_chosen_cases(outcome, &exposures, levels));
        let mut found = Vec::from_iter(found.map(|error| self.close(error)));
        found.extend(self.of_index_event(outcome, levels));
        found
    }

    /// Observation may not start or end by the event.
    fn of_observation(&self, outcome: &FollowUpRequest, levels: &[CohortReach]) -> Vec<Diagnostic> {
        let ends = levels.iter().flat_map(|level| &level.cohort.until);
        let ends = ends.chain(&outcome.listed_competitors).copied();
        let starts = levels.iter().filter(|level| level.of_index.is_some_and(|day| day > 0));
        let starts = starts.filter_map(|CohortReach { cohort, .. }| {
            Some(Located { node: cohort.index?.events, span: cohort.index_span? })
        });
        // Death ends everyone's observation, and an outcome that includes it has a warning of its own.
        let limits = starts.chain(ends).filter(|limit| {
            *self.study.op(limit.node) != Op::Person(PersonField::Death)
                && self.reads_records_of(limit.node, outcome.written)
        });
        Vec::from_iter(limits.map(|limit| {
            Diagnostic::error("the days observed depend on the outcome")
                .label(limit.span, "this reads the outcome's records")
                .note("A case series asks on which of a person's days the event fell. If the event decides which days those are, the answer is fixed beforehand.")
                .help("observe people for a time that is set by age, by the calendar or by exposure, and let it go on after the event")
        }))
    }

    /// A criterion may ask for an event. Neither it nor the outcome may keep to some of the days observed.
    fn of_chosen_cases(
        &self,
        outcome: &FollowUpRequest,
        exposures: &BTreeSet<NodeId>,
        levels: &[CohortReach],
    ) -> Vec<Diagnostic> {
        let graph = self.study.graph();
        let mut events = NamedDays::default().days(graph, outcome.written).origins;
        events
            .retain(|id| matches!(graph[*id].op, Op::Scan(_) | Op::Person(PersonField::Column(_))));
        let is_by_time = |DayComparison { subject, other, .. }: &DayComparison| {
            let is_by_age = other.has_origin(graph, |op| {
                matches!(op, Op::Person(PersonField::Birth) | Op::Calendar(Calendar::Birthday))
            });
            any_share_records(graph, &subject.records, &events)
                && (is_by_age
                    || other.are_scheduled(graph)
                    || any_share_records(graph, &other.records, exposures))
        };
        let criteria = levels.iter().enumerate().flat_map(|(level, CohortReach { cohort, .. })| {
            let criteria = cohort.criteria.iter();
            criteria.filter_map(move |it| Some((level, Located { node: it.test, span: it.span? })))
        });
        let listed = outcome.listed_events.iter().map(|events| (0, *events));
        let choosing = criteria.chain(listed).filter(|(level, rule)| {
            let at_risk = DaysAtRisk::new(graph, outcome, levels, *level);
            let mut made =
                NamedDays::default().comparisons(graph, rule.node, |id| at_risk.is_settled(id));
            made.retain(is_by_time);
            made.iter().any(|comparison| at_risk.is_divided_by(comparison, &made))
        });
        Vec::from_iter(choosing.map(|(_, Located { span, .. })| {
            Diagnostic::error("this rule chooses cases by when their event came")
                .label(span, "this treats events on some of the days observed differently")
                .note("The timing of events is what a case series measures, so it must not decide who is in it.")
                .help("remove the limit, and set the days observed with `index:` and `until:`; to ask for an event on one of them, write `A from index to exit`")
        }))
    }
}

//! The rules for designs that compare a person with themselves.
//!
//! A case series may look ahead at exposure, but neither its variables nor its days of observation
//! may depend on the outcome. A case-crossover may read nothing after the event.

use super::design::{BiasReview, DesignInput, DesignPart, ReviewedDesign, predictors};
use super::records::{records, share_records};
use super::study::CompiledStudy;
use crate::compile::prelude::*;
use crate::plan::reach::{CohortReach, Reach};

pub fn review_self_controlled(study: CompiledStudy, design: ReviewedDesign) -> Vec<Diagnostic> {
    let extraction = &study.builder.extraction;
    let mut inputs = predictors(design.method, design.frame);
    inputs.retain(|input| design.frame.columns.iter().any(|column| column.node == input.node));
    let mut found = Vec::new();
    for id in &design.frame.cohorts {
        let levels = Reach::lineage(extraction, *id, Step::Days(1));
        let indexed =
            levels.iter().find_map(|level| level.cohort.index.zip(level.cohort.index_span));
        let Some((index, index_span)) = indexed else { continue };
        let outcome_span = design.outcome.map_or(index_span, |(_, span)| span);
        let review =
            BiasReview { study, design, outcome_span, is_of_risk_sets: false, first_day: 1 };
        match design.followed {
            Some(outcome) => found.extend(review.of_case_series(outcome, &inputs, &levels)),
            None => found.extend(inputs.iter().filter_map(|input| {
                review.of_crossover_variable(*input, index.events, *id, &levels[0].reach)
            })),
        }
    }
    found
}

impl BiasReview<'_, '_> {
    /// Whether a node is computed from records that may be among some events.
    fn reads_records_of(&self, node: NodeId, events: NodeId) -> bool {
        let graph = self.study.graph();
        let sources = records(graph, events);
        let mut read = graph.reachable([node]).into_iter();
        read.any(|id| sources.iter().any(|source| share_records(&graph[id].op, source)))
    }

    fn is_subgroup(&self, input: DesignInput) -> bool {
        let mut columns = self.design.frame.columns.iter();
        columns.any(|column| column.group == "subgroups" && column.span == input.span)
    }

    fn of_case_series(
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
        let exposures = inputs.iter().filter(|input| input.part == DesignPart::Exposure);
        let exposures = exposures.filter(|input| !self.is_subgroup(**input));
        let exposures = self.study.graph().reachable(exposures.map(|input| input.node));
        let exposures =
            exposures.into_iter().filter(|id| matches!(self.study.op(*id), Op::Scan(_)));
        let exposures = Vec::from_iter(exposures);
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
        exposures: &[NodeId],
        levels: &[CohortReach],
    ) -> Vec<Diagnostic> {
        let horizons = levels.iter().flat_map(|level| &level.cohort.horizons);
        let last_day = horizons.chain(&outcome.risk_to).map(|step| step.nominal_days()).min();
        let criteria = levels.iter().flat_map(|level| {
            level.cohort.criteria.iter().filter(|criterion| level.reach.of(criterion.test) > 0)
        });
        let criteria = criteria.filter_map(|it| Some(Located { node: it.test, span: it.span? }));
        let choosing = criteria.chain(outcome.listed_events.iter().copied()).filter(|rule| {
            self.study.graph().reachable([rule.node]).into_iter().any(|id| {
                let is_by_time = self.ends_early(id, outcome, last_day)
                    || self.compares_days(id)
                        && exposures.iter().any(|events| self.reads_records_of(id, *events));
                is_by_time && self.reads_records_of(id, outcome.written)
            })
        });
        Vec::from_iter(choosing.map(|Located { span, .. }| {
            Diagnostic::error("this rule chooses cases by when their event came")
                .label(span, "this treats events on some of the days observed differently")
                .note("The timing of events is what a case series measures, so it must not decide who is in it.")
                .help("remove the window, or observe only the days that it allows")
        }))
    }

    fn compares_days(&self, id: NodeId) -> bool {
        match &self.study.node(id).op {
            Op::Window { .. } | Op::Call { function: Function::DaysBetween, .. } => true,
            Op::Call { function: Function::Compare(_), arguments } => {
                self.study.node(arguments[0]).kind == Type::Date
            }
            _ => false,
        }
    }

    /// Whether it is a window on index that closes during observation, which lasts up to `last_day`.
    fn ends_early(&self, id: NodeId, outcome: &FollowUpRequest, last_day: Option<i32>) -> bool {
        let Op::Window { relation: Relation::Near { anchor, to: Some(to), .. }, .. } =
            self.study.node(id).op
        else {
            return false;
        };
        self.study.is_index(anchor)
            && to.nominal_days() >= outcome.risk_from.nominal_days().max(1)
            && last_day.is_none_or(|last| to.nominal_days() < last)
    }

    /// `events` give the index of the cohort.
    fn of_crossover_variable(
        &self,
        input: DesignInput,
        events: NodeId,
        cohort: CohortId,
        reach: &Reach,
    ) -> Option<Diagnostic> {
        let last_day = reach.of(input.node);
        if last_day > 0 {
            let error = Diagnostic::error(
                "looking ahead: this variable sees past the day of the event",
            )
            .label(input.span, "this reads records after index")
            .note(
                "What is recorded after the event may be an effect of it, and cannot be its cause.",
            )
            .help("use a window that ends before index, as in `A 1 to 30 days before index`");
            return Some(self.close(error));
        }
        let window = Extents::new(&self.study.builder.extraction, cohort).read_by(input.node)?;
        let is_of_cases = cohort == self.design.frame.cohorts[0];
        let is_earlier = last_day < 0 || window.1.is_some_and(|last| last.amount() < 0);
        if is_earlier || !is_of_cases || self.is_subgroup(input) {
            return None;
        }
        if self.reads_records_of(input.node, events) {
            let error = Diagnostic::error("this variable holds the event itself")
                .label(input.span, "this reads the event's records on its day")
                .note("Every case has that record at index, and on no control day.")
                .help("use a window that ends before index, or take the event's codes out with `except`");
            return Some(self.close(error));
        }
        (input.part == DesignPart::Exposure).then(|| {
            Diagnostic::warning("this exposure reads the day of the event")
                .at(input.span)
                .note("A record of that day may follow from the event, as a drug that is given for it does.")
                .help("end the window on the day before index")
        })
    }
}

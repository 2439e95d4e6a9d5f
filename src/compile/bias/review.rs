//! The order of the checks: the cohorts, the outcome, and then each variable.

use std::collections::BTreeSet;

use super::anchoring::anchored_window;
use super::descriptions::review_description;
use super::design::{BiasReview, DesignInput, DesignPart, ReviewedDesign, predictors};
use super::self_controlled::review_self_controlled;
use super::study::CompiledStudy;
use crate::base::text::words_of;
use crate::compile::prelude::*;
use crate::plan::reach::{CohortReach, MOST_STEPS, Reach};

/// The refusals and warnings, and the names of the undated data that had to be taken on trust.
pub fn review_design(
    study: CompiledStudy,
    design: ReviewedDesign,
) -> (Vec<Diagnostic>, Vec<String>) {
    if design.method.self_controlled.is_some() {
        return (review_self_controlled(study, design), Vec::new());
    }
    let Some((outcome, outcome_span)) = design.outcome else {
        return (review_description(study, design), Vec::new());
    };
    let extraction = &study.builder.extraction;
    let has_later_index = study.builder.is_of_risk_sets(design.frame);
    // With an outcome to follow they are a matched cohort, and their index is no outcome's day.
    let is_of_risk_sets = has_later_index && design.followed.is_none();
    let opens = design.followed.map_or(Step::Days(1), |outcome| outcome.risk_from);
    let review =
        BiasReview { study, design, outcome_span, is_of_risk_sets, first_day: opens.day_range().0 };
    let mut inputs = predictors(design.method, design.frame);
    // Risk sets have an outcome of their own, and were reviewed when they were drawn.
    if let Some(sampler) = study.builder.sampler_of(design.frame)
        && sampler.look_ahead.is_none()
        && !has_later_index
    {
        let drawn_by = predictors(sampler.method, &extraction.frames[sampler.frame]);
        inputs.extend(drawn_by.into_iter().map(|input| match input.part {
            DesignPart::Covariate => DesignInput { part: DesignPart::Sampling, ..input },
            _ => input,
        }));
    }
    let is_measured = extraction.graph[outcome].kind == Type::Number;
    let mut is_prospective = design.followed.is_some() || is_of_risk_sets;
    let mut refusals = Vec::new();
    for id in &design.frame.cohorts {
        let levels = Reach::lineage(extraction, *id, opens);
        let in_risk_sets = has_later_index.then(|| levels[0].reach.at_later_index());
        let reach = in_risk_sets.as_ref().unwrap_or(&levels[0].reach);
        if let Some(followed) = design.followed {
            let at_this_index = if has_later_index { &[] } else { &levels[..] };
            refusals.extend(review.of_lineage(at_this_index));
            refusals.extend(review.of_outcome(followed, reach));
            refusals.extend(review.of_index_event(followed, at_this_index));
            refusals.extend(review.of_cuts(&inputs, followed, reach));
            refusals.extend(review.of_treatment(followed, reach));
            refusals.extend(review.of_risk_window(followed, &levels));
        } else if levels[0].cohort.is_indexed && !design.are_cases && reach.of(outcome) > 0 {
            if !is_measured {
                refusals.push(review.disguised_outcome(reach));
                continue;
            }
            is_prospective = true;
            refusals.extend(review.counted_outcome(outcome, reach));
            refusals.extend(review.of_lineage(&levels));
        } else if is_measured && !is_of_risk_sets {
            continue;
        }
        refusals
            .extend(inputs.iter().filter_map(|input| review.of_variable(*input, outcome, reach)));
        if reach.is_exhausted() {
            let what = "checking this analysis for bias takes more steps";
            let error = past_limit(outcome_span, what, MOST_STEPS);
            let help = "simplify its variables, or add `allow_look_ahead: \"the reason\"`";
            return (vec![error.help(help)], Vec::new());
        }
    }
    if !is_prospective {
        return (refusals, Vec::new());
    }
    (refusals, undated_inputs(extraction, &inputs, &design.frame.cohorts))
}

fn undated_inputs(
    extraction: &Extraction,
    inputs: &[DesignInput],
    cohorts: &[CohortId],
) -> Vec<String> {
    let graph = &extraction.graph;
    let criteria =
        cohorts.iter().flat_map(|id| extraction.lineage(*id)).flat_map(|cohort| &cohort.criteria);
    let roots =
        inputs.iter().map(|input| input.node).chain(criteria.map(|criterion| criterion.test));
    let names = graph.reachable(roots).into_iter().filter_map(|id| match &graph[id].op {
        Op::Person(PersonField::Column(name)) if graph[id].kind != Type::Date && name != "sex" => {
            Some(words_of(name))
        }
        // A date in a record may have been filled in later.
        Op::Field { field: EventField::Column(name), .. } if graph[id].kind == Type::Date => {
            Some(words_of(name))
        }
        _ if extraction.undated_scans.contains(&id) => extraction.scan_names.get(&id).cloned(),
        _ => None,
    });
    BTreeSet::from_iter(names).into_iter().collect()
}

impl BiasReview<'_, '_> {
    fn of_lineage(&self, levels: &[CohortReach]) -> Vec<Diagnostic> {
        let mut refusals = Vec::new();
        let mut below = None;
        for level in levels {
            if let (Some(moved), true) =
                (below, level.cohort.index.is_some() && level.index_day > self.deadline())
            {
                refusals.push(self.index_before_parent(moved, level.cohort));
                break;
            }
            refusals.extend(self.of_cohort(level));
            below = level.cohort.index_span.or(below);
        }
        refusals
    }

    fn of_cohort(&self, level: &CohortReach) -> Vec<Diagnostic> {
        let CohortReach { cohort, reach, of_index, .. } = level;
        if let Some((day, span)) =
            of_index.zip(cohort.index_span).filter(|(day, _)| *day > self.deadline())
        {
            // Whatever else looks ahead may do so only because the index does.
            return vec![self.late_index(cohort, span, day, reach)];
        }
        let late_criteria = cohort.criteria.iter().filter_map(|criterion| {
            let input = DesignInput {
                part: DesignPart::Criterion,
                node: criterion.test,
                span: criterion.span?,
                has_index: cohort.is_indexed,
            };
            let day = reach.whether(criterion.test, true);
            (day > self.deadline()).then(|| self.looks_ahead(input, day, self.deadline(), reach))
        });
        let late_ends = cohort.until.iter().filter_map(|date| self.of_until(*date, reach));
        late_criteria.chain(late_ends).chain(self.of_merging(cohort)).collect()
    }

    fn of_variable(
        &self,
        input: DesignInput,
        outcome: NodeId,
        reach: &Reach,
    ) -> Option<Diagnostic> {
        let graph = self.study.graph();
        let is_measured = graph[outcome].kind == Type::Number;
        if self.design.followed.is_none() && !is_measured && !self.is_of_risk_sets {
            let window = anchored_window(graph, input.node, outcome, reach)?;
            return Some(self.anchored_on_outcome(input, window));
        }
        // A piece's first day is known by then, and is the earliest that it can be at risk.
        let deadline = if graph[input.node].grain.now { self.first_day } else { self.deadline() };
        let reach = &reach.with_now(deadline);
        let day = reach.of(input.node);
        // The index day decides who is the case of a risk set.
        let day = if graph[input.node].grain.case { day.max(0) } else { day };
        if day <= deadline {
            let sampler = self.study.builder.sampler_of(self.design.frame);
            let drawn_from =
                sampler.map(|sampler| &self.study.builder.extraction.frames[sampler.frame]);
            let outcome =
                self.design.followed.or(drawn_from.and_then(|frame| frame.follow_up.as_ref()))?;
            let is_same_day = self.is_of_risk_sets || deadline == self.first_day;
            // A trial's weight on a day rests on the days before it, which the outcome did not end.
            if !is_same_day || self.design.treatment.is_some() {
                return None;
            }
            return self
                .of_event_day(input, outcome, deadline, reach)
                .or_else(|| self.of_exposure_on_index_day(input, day));
        }
        let written = self.design.followed.map(|outcome| outcome.written);
        let window = written.and_then(|events| anchored_window(graph, input.node, events, reach));
        Some(match window.filter(|window| reach.of(window.id) > deadline) {
            Some(window) => self.anchored_on_outcome(input, window),
            None => self.looks_ahead(input, day, deadline, reach),
        })
    }
}

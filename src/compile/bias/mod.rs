//! Refuses designs that look ahead: immortal time, a follow-up outcome in disguise, and a
//! predictor that is anchored on the outcome.

mod anchoring;
mod culprits;
mod cuts;
mod descriptions;
mod endings;
mod gaps;
mod index_day;
mod late_index;
mod of_outcome;
mod records;
mod refusals;
mod risk_window;

use std::collections::BTreeSet;

use super::Compiler;
use super::analyses::Draft;
use crate::base::day::Step;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::{thousands, words_of};
use crate::plan::reach::{Level, MOST_STEPS, Reach};
use crate::plan::*;
pub(super) use culprits::Trace;

/// Something that decides who is analysed, or that the outcome is explained by.
#[derive(Clone, Copy)]
struct Suspect {
    part: Part,
    node: NodeId,
    span: Span,
    /// False for a criterion of a cohort without an index.
    has_index: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Criterion,
    Exposure,
    Covariate,
    /// A variable of the analysis that drew the sample.
    Sampling,
}

/// One analysis under review.
struct Review<'c, 'a> {
    compiler: &'c Compiler<'a>,
    method: &'static Signature,
    draft: &'c Draft,
    /// Where its outcome is named.
    outcome_span: Span,
    is_of_risk_sets: bool,
    /// The first day at risk, counted from index.
    first_day: i64,
}

fn suspects(method: &Signature, frame: &FrameRequest) -> Vec<Suspect> {
    let role = |group: &str| {
        method.setting(group).map(|setting| setting.role).filter(|role| role.predicts())
    };
    let of_column = |column: &ColumnRequest| {
        let is_exposure = matches!(
            role(column.group)?,
            Role::Variable(VariableRole::Exposure | VariableRole::Arm | VariableRole::Grouping)
        );
        let part = if is_exposure { Part::Exposure } else { Part::Covariate };
        Some(Suspect { part, node: column.node, span: column.span, has_index: true })
    };
    let items = frame.items.iter().flat_map(|items| items.sources.iter().zip(&items.spans));
    let items = items.map(|(source, span)| Suspect {
        part: Part::Exposure,
        node: source.events(),
        span: *span,
        has_index: true,
    });
    frame.columns.iter().filter_map(of_column).chain(items).collect()
}

impl Compiler<'_> {
    /// The refusals and warnings, and the names of the undated data that had to be taken on trust.
    pub(super) fn review_design(
        &self,
        method: &'static Signature,
        draft: &Draft,
    ) -> (Vec<Diagnostic>, Vec<String>) {
        let Some((outcome, outcome_span)) = draft.outcome else {
            return (self.review_description(method, draft), Vec::new());
        };
        let sampler = self.sampler_of(&draft.frame);
        let opens = draft.followed.as_ref().map_or(Step::Days(1), |outcome| outcome.risk_from);
        let review = Review {
            compiler: self,
            method,
            draft,
            outcome_span,
            is_of_risk_sets: sampler
                .is_some_and(|own| own.method.draws == Some(Sampling::RiskSets)),
            first_day: opens.day_range().0,
        };
        let mut suspects = suspects(method, &draft.frame);
        // Risk sets have an outcome of their own, and were reviewed when they were drawn.
        if let Some(sampler) =
            sampler.filter(|own| own.look_ahead.is_none() && !review.is_of_risk_sets)
        {
            let drawn_by = self::suspects(sampler.method, &self.extraction.frames[sampler.frame]);
            suspects.extend(drawn_by.into_iter().map(|own| match own.part {
                Part::Covariate => Suspect { part: Part::Sampling, ..own },
                _ => own,
            }));
        }
        let mut refusals = Vec::new();
        for id in &draft.frame.cohorts {
            let levels = Reach::lineage(&self.extraction, *id, opens);
            let in_risk_sets = review.is_of_risk_sets.then(|| levels[0].reach.at_later_index());
            let reach = in_risk_sets.as_ref().unwrap_or(&levels[0].reach);
            if let Some(followed) = &draft.followed {
                refusals.extend(review.of_lineage(&levels));
                refusals.extend(review.of_outcome(followed, reach));
                refusals.extend(review.of_index_event(followed, &levels));
                refusals.extend(review.of_cuts(&suspects, followed, reach));
                refusals.extend(review.of_risk_window(followed, &levels));
            } else if levels[0].cohort.is_indexed && !draft.are_cases && reach.of(outcome) > 0 {
                refusals.push(review.disguised_outcome(reach));
                continue;
            }
            refusals.extend(
                suspects.iter().filter_map(|suspect| review.of_variable(*suspect, outcome, reach)),
            );
            if reach.is_spent() {
                let limit = thousands(MOST_STEPS as u64);
                let error = Diagnostic::error(format!(
                    "checking this analysis for bias takes more steps than the limit of {limit}"
                ));
                return (
                    vec![
                        error.at(outcome_span).help(
                            "simplify its variables, or add `allow_look_ahead: \"the reason\"`",
                        ),
                    ],
                    Vec::new(),
                );
            }
        }
        let is_over_time = draft.followed.is_some() || review.is_of_risk_sets;
        (
            refusals,
            if is_over_time {
                self.undated_inputs(&suspects, &draft.frame.cohorts)
            } else {
                Vec::new()
            },
        )
    }

    fn undated_inputs(&self, suspects: &[Suspect], cohorts: &[CohortId]) -> Vec<String> {
        let extraction = &self.extraction;
        let criteria = cohorts
            .iter()
            .flat_map(|id| extraction.lineage(*id))
            .flat_map(|cohort| &cohort.criteria);
        let roots = suspects.iter().map(|suspect| suspect.node).chain(criteria.map(|own| own.test));
        let name = |id: NodeId| match &self.node(id).op {
            Op::Person(PersonField::Column(name))
                if self.node(id).kind != Type::Date && name != "sex" =>
            {
                Some(words_of(name))
            }
            // A date in a record may have been filled in later.
            Op::Field { field: EventField::Column(name), .. }
                if self.node(id).kind == Type::Date =>
            {
                Some(words_of(name))
            }
            _ => extraction
                .scan_names
                .get(&id)
                .filter(|_| extraction.undated_scans.contains(&id))
                .cloned(),
        };
        let names: BTreeSet<String> =
            extraction.graph.reachable(roots).into_iter().filter_map(name).collect();
        names.into_iter().collect()
    }
}

impl Review<'_, '_> {
    /// The last day that may decide who is analysed, and in which group: the one before
    /// `first_day`, or the index day.
    fn deadline(&self) -> i64 {
        (self.first_day - 1).max(0)
    }

    fn of_lineage(&self, levels: &[Level]) -> Vec<Diagnostic> {
        let (mut refusals, mut below) = (Vec::new(), None);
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

    fn of_cohort(&self, Level { cohort, reach, of_index, .. }: &Level) -> Vec<Diagnostic> {
        if let Some((day, span)) =
            of_index.zip(cohort.index_span).filter(|(day, _)| *day > self.deadline())
        {
            // Whatever else looks ahead may do so only because the index does.
            return vec![self.late_index(cohort, span, day, reach)];
        }
        let refusal = |criterion: &Criterion| {
            let suspect = Suspect {
                part: Part::Criterion,
                node: criterion.test,
                span: criterion.span?,
                has_index: cohort.is_indexed,
            };
            let day = reach.whether(criterion.test, true);
            (day > self.deadline()).then(|| self.looks_ahead(suspect, day, self.deadline(), reach))
        };
        let late_ends = cohort.until.iter().filter_map(|date| self.of_until(*date, reach));
        cohort.criteria.iter().filter_map(refusal).chain(late_ends).collect()
    }

    fn of_variable(&self, suspect: Suspect, outcome: NodeId, reach: &Reach) -> Option<Diagnostic> {
        let graph = &self.compiler.extraction.graph;
        if self.draft.followed.is_none() && !self.is_of_risk_sets {
            let window = anchoring::anchored_window(graph, suspect.node, outcome, reach)?;
            return Some(self.anchored_on_outcome(suspect, window));
        }
        // A piece's first day is known by then, and is the earliest that it can be at risk.
        let deadline = if graph[suspect.node].grain.now { self.first_day } else { self.deadline() };
        let reach = &reach.with_now(deadline);
        let day = reach.of(suspect.node);
        if day <= deadline {
            let sampler = self
                .compiler
                .sampler_of(&self.draft.frame)
                .map(|own| &self.compiler.extraction.frames[own.frame]);
            let outcome = self
                .draft
                .followed
                .as_ref()
                .or(sampler.and_then(|frame| frame.follow_up.as_ref()))?;
            let is_same_day = self.is_of_risk_sets || deadline == self.first_day;
            if !is_same_day {
                return None;
            }
            return self
                .of_event_day(suspect, outcome, deadline, reach)
                .or_else(|| self.of_exposure_on_index_day(suspect, day));
        }
        let written = self.draft.followed.as_ref().map(|outcome| outcome.written);
        Some(
            match written
                .and_then(|events| anchoring::anchored_window(graph, suspect.node, events, reach))
            {
                Some(window) if reach.of(window.id) > deadline => {
                    self.anchored_on_outcome(suspect, window)
                }
                _ => self.looks_ahead(suspect, day, deadline, reach),
            },
        )
    }
}

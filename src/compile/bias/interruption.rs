//! What a time series needs besides the rules for any outcome: time before the change, and groups
//! that were not chosen for their rates.

use super::design::ReviewedDesign;
use super::records::{records, share_records};
use super::study::CompiledStudy;
use crate::base::day::Day;
use crate::compile::prelude::*;

pub fn review_interruption(
    study: CompiledStudy,
    design: ReviewedDesign,
    change: Day,
) -> Vec<Diagnostic> {
    let extraction = &study.builder.extraction;
    let late_cohorts = design.frame.cohorts.iter().filter_map(|id| {
        let cohort = extraction.lineage(*id).find(|cohort| cohort.index.is_some())?;
        let Op::Constant(Constant::Date(index)) = study.op(cohort.index?.events) else {
            return None;
        };
        let span = cohort.index_span.filter(|_| *index >= change)?;
        let error = error!(span, "follow-up starts after the change on {change}")
            .note("the trend before the change is what later rates are compared with");
        Some(error.help("start the cohort some years earlier"))
    });
    let graph = study.graph();
    let outcomes =
        design.followed.map(|outcome| records(graph, outcome.written)).unwrap_or_default();
    let chosen_by_outcome = design.frame.columns.iter().filter(|column| {
        graph.scans([column.node]).iter().any(|(scan, _)| {
            outcomes.iter().any(|outcome| share_records(outcome, &graph[*scan].op))
        })
    });
    let warnings = chosen_by_outcome.map(|column| {
        Diagnostic::warning("these groups are formed from the outcome’s own records")
            .at(column.span)
            .note("a group that is chosen for a high or low rate drifts back to the mean, which looks like a change")
            .help("form them by whom the change applied to")
    });
    late_cohorts.chain(warnings).collect()
}

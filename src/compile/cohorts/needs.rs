//! Checks that entries have what a node reads: an index, an exit, a `case` or a `now`.

use crate::compile::graph::PlanBuilder;
use crate::compile::prelude::*;

/// The cohort, which may not be in the plan yet, its parent, and so on up.
pub fn cohort_lineage<'b>(
    builder: &'b PlanBuilder,
    cohort: &'b Cohort,
) -> impl Iterator<Item = &'b Cohort> {
    let above = cohort.parent.into_iter().flat_map(|parent| builder.extraction.lineage(parent));
    std::iter::once(cohort).chain(above)
}

fn misfit(builder: &PlanBuilder, node: NodeId, span: Span, cohort: &Cohort) -> Option<Diagnostic> {
    let grain = builder.node(node).grain;
    let name = &cohort.naming.name;
    let subject = builder.quoted(span);
    let mut ends = cohort_lineage(builder, cohort).flat_map(|above| &above.stated_ends);
    let is_open_ended = ends.all(|end| builder.node(*end).op == Op::Person(PersonField::Death));
    let error =
        if grain.index && !cohort.is_indexed {
            error!(span, "{subject} needs an index date, and the cohort `{name}` has none")
                .help("give the cohort an `index:`, or name a date, as in `age_at(2020-01-01)`")
        } else if grain.exit && is_open_ended {
            error!(span, "{subject} needs follow-up to end, and in the cohort `{name}` it does not")
        .help("give the cohort an `until:`, or the data file a `data_end` or observation periods")
        } else {
            return None;
        };
    Some(cohort.span.into_iter().fold(error, |error, at| error.label(at, "declared here")))
}

/// Checks that the cohort has the index and the exit that the node needs.
pub fn fits_cohort(
    builder: &mut PlanBuilder,
    node: NodeId,
    span: Span,
    cohort: &Cohort,
) -> Option<()> {
    refuse_now(builder, node, span)?;
    if builder.node(node).grain.case {
        return without_risk_sets(builder, span);
    }
    misfit(builder, node, span, cohort).map_or(Some(()), |error| builder.fail(error))
}

pub fn refuse_now(builder: &mut PlanBuilder, node: NodeId, span: Span) -> Option<()> {
    if !builder.node(node).grain.now {
        return Some(());
    }
    let subject = builder.quoted(span);
    let error = error!(span, "{subject} needs `now`, which only the variables of an analysis have");
    builder.fail(error.help("anchor it on `index`"))
}

fn without_risk_sets<T>(builder: &mut PlanBuilder, span: Span) -> Option<T> {
    if builder.written(span).contains("exposed") {
        let error = error!(span, "`exposed` is built in only for a sample of `risk_sets`");
        let help = "name such a sample as the `cohort:`, or say who is exposed with `define`";
        return builder.fail(error.help(help));
    }
    let error = error!(span, "{} needs risk sets, which alone have a `case`", builder.quoted(span));
    let help = "name a `risk_sets` analysis as the `cohort:`, or say who is a case with `define`";
    builder.fail(error.help(help))
}

pub fn fits_frame(
    builder: &mut PlanBuilder,
    node: NodeId,
    span: Span,
    frame: &FrameRequest,
) -> Option<NodeId> {
    if builder.node(node).grain.case && !frame.cohorts.is_empty() && !builder.is_of_risk_sets(frame)
    {
        return without_risk_sets(builder, span);
    }
    let mut cohorts = frame.cohorts.iter().map(|id| &builder.extraction.cohorts[id.0]);
    let misfit = cohorts.find_map(|cohort| misfit(builder, node, span, cohort));
    misfit.map_or(Some(node), |error| builder.fail(error))
}

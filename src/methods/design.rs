//! A cohort's design diagram: the days around index that each of its rules and variables reads.

use std::collections::BTreeSet;

use crate::base::day::Step;
use crate::plan::reach::{Reach, UNBOUNDED};
use crate::plan::*;
use crate::results::{Bar, BarKind, Chart, Figure};

/// `None` for a cohort without an index, which has no time axis.
pub(super) fn diagram(
    id: CohortId,
    extraction: &Extraction,
    analyses: &[Analysis],
) -> Option<Figure> {
    let lineage: Vec<&Cohort> = extraction.lineage(id).collect();
    let same_index = &lineage[..=lineage.iter().position(|cohort| cohort.index.is_some())?];
    let (extents, levels) =
        (Extents::new(extraction, id), Reach::lineage(extraction, id, Step::Days(1)));
    let reach = &levels[0].reach;
    let bar = |label: &str, kind: BarKind, Extent(from, to): Extent| Bar {
        label: label.to_owned(),
        kind,
        from,
        to,
        is_updated: false,
    };
    // The compiler's bound may be the closer one, as for `first(A)` where A is required.
    let read_by = |node: NodeId, last_day: i64| match extents.read_by(node) {
        Some(Extent(from, None)) if last_day.abs() < UNBOUNDED => {
            Extent(from, Some(Step::Days(last_day as i32)))
        }
        extent => extent.unwrap_or(Extent::INDEX_DAY),
    };

    let mut bars = Vec::new();
    for Criterion { label, test, excludes, .. } in
        same_index.iter().rev().flat_map(|cohort| &cohort.criteria)
    {
        let kind = if *excludes { BarKind::Exclusion } else { BarKind::Inclusion };
        bars.push(bar(
            label,
            kind,
            if label == ALIVE_STEP {
                Extent::INDEX_DAY
            } else {
                read_by(*test, reach.whether(*test, true))
            },
        ));
    }

    let horizon = same_index
        .iter()
        .flat_map(|cohort| &cohort.horizons)
        .copied()
        .min_by_key(|step| step.nominal_days());
    let starts = extraction.outcomes_from(lineage[0]).into_iter().map(|outcome| outcome.risk_from);
    let first_day = starts.map(follow_up_from).min().unwrap_or(Step::Days(1));
    let follow_up = Extent(Some(first_day), horizon);
    let (mut seen, mut outcomes) = (BTreeSet::new(), Vec::new());
    for analysis in analyses {
        let frame = &extraction.frames[analysis.frame];
        // In risk sets, index is another day.
        let has_own_index = analyses.iter().any(|other| {
            Some(other.frame) == frame.sampled_by && other.method.draws == Some(Sampling::RiskSets)
        });
        if !frame.cohorts.contains(&id) || has_own_index {
            continue;
        }
        for column in &frame.columns {
            let kind = match analysis.method.setting(column.group).map(|setting| setting.role) {
                Some(Role::Variable(VariableRole::Exposure | VariableRole::Arm)) => {
                    BarKind::Exposure
                }
                Some(Role::Variable(VariableRole::Outcome | VariableRole::Cases)) => {
                    BarKind::Outcome
                }
                Some(
                    Role::Variable(VariableRole::Cluster) | Role::Option(OptionType::TimeScale),
                ) => continue,
                _ => BarKind::Covariate,
            };
            let own = match extraction.graph[column.node].grain.now {
                true => Bar { is_updated: true, ..bar(&column.naming.label, kind, follow_up) },
                false => {
                    bar(&column.naming.label, kind, read_by(column.node, reach.of(column.node)))
                }
            };
            match bars
                .iter_mut()
                .find(|other| other.label == own.label && other.kind >= BarKind::Covariate)
            {
                Some(other) => other.kind = other.kind.max(kind),
                None => bars.push(own),
            }
        }
        for outcome in frame.follow_up.iter().filter(|outcome| seen.insert(&outcome.naming.name)) {
            let end =
                outcome.risk_to.into_iter().chain(horizon).min_by_key(|step| step.nominal_days());
            outcomes.push(bar(
                &outcome.naming.label,
                BarKind::Outcome,
                Extent(Some(outcome.risk_from), end),
            ));
        }
    }
    bars.push(bar("Follow-up", BarKind::FollowUp, follow_up));
    bars.extend(outcomes);
    bars.sort_by_key(|bar| bar.kind.max(BarKind::Exclusion));
    let label = &extraction.cohorts[id.0].naming.label;
    let caption = format!(
        "Design of the cohort “{label}”: the days that each rule and variable reads. The axis is not to scale, and follow-up can end sooner for any one person."
    );
    Some(Figure { name: "design", caption: caption.into(), chart: Chart::Timeline(bars) })
}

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
    let extents = Extents::new(extraction, id);
    let levels = Reach::lineage(extraction, id, Step::Days(1));
    let reach = &levels[0].reach;
    let criteria = same_index.iter().rev().flat_map(|cohort| &cohort.criteria);
    let mut bars = Vec::from_iter(criteria.map(|Criterion { label, test, excludes, .. }| {
        let kind = if *excludes { BarKind::Exclusion } else { BarKind::Inclusion };
        match label.as_str() {
            ALIVE_STEP => bar(label, kind, Extent::INDEX_DAY),
            _ => bar(label, kind, read_by(&extents, *test, reach.whether(*test, true))),
        }
    }));

    let horizon = earliest(same_index.iter().flat_map(|cohort| &cohort.horizons).copied());
    let starts = extraction.outcomes_from(lineage[0]).into_iter().map(|outcome| outcome.risk_from);
    let follow_up =
        Extent(Some(starts.map(follow_up_from).min().unwrap_or(Step::Days(1))), horizon);
    let mut seen = BTreeSet::new();
    let mut outcomes = Vec::new();
    let mut is_followed = same_index.iter().any(|cohort| !cohort.until.is_empty());
    for analysis in analyses {
        let frame = &extraction.frames[analysis.frame];
        // In risk sets, index is another day.
        let is_of_risk_sets = analyses.iter().any(|other| {
            Some(other.frame) == frame.sampled_by && other.method.draws == Some(Sampling::RiskSets)
        });
        if !frame.cohorts.contains(&id) || is_of_risk_sets {
            continue;
        }
        is_followed |=
            frame.follow_up.is_some() || !frame.items.is_empty() || extraction.reads_exit(frame);
        for column in frame.columns.iter().filter(|column| !column.is_internal()) {
            let Some(kind) = kind_of(analysis.method, setting_of(column, frame)) else { continue };
            let label = &column.naming.label;
            // A variable that several analyses read has one bar, of its weightiest kind.
            match bars.iter_mut().find(|bar| bar.label == *label && bar.kind >= BarKind::Covariate)
            {
                Some(known) => known.kind = known.kind.max(kind),
                None if let Some(grace) = grace_period(analysis, column) => {
                    let label = format!("{label}, started within {}", grace.1?);
                    if bars.iter().all(|bar| bar.label != label) {
                        bars.push(bar(&label, kind, grace));
                    }
                }
                None if extraction.graph[column.node].grain.now => {
                    bars.push(Bar { is_updated: true, ..bar(label, kind, follow_up) })
                }
                None => bars.push(bar(
                    label,
                    kind,
                    read_by(&extents, column.node, reach.of(column.node)),
                )),
            }
        }
        for outcome in frame.follow_up.iter().filter(|outcome| seen.insert(&outcome.naming.name)) {
            let days = Extent(
                Some(outcome.risk_from),
                earliest(outcome.risk_to.into_iter().chain(horizon)),
            );
            outcomes.push(bar(&outcome.naming.label, BarKind::Outcome, days));
        }
    }
    bars.extend(is_followed.then(|| bar("Follow-up", BarKind::FollowUp, follow_up)));
    bars.extend(outcomes);
    // The criteria stay in the study's order.
    bars.sort_by_key(|bar| bar.kind.max(BarKind::Exclusion));
    let label = &extraction.cohorts[id.0].naming.label;
    let sooner = if is_followed { ", and follow-up can end sooner for any one person" } else { "" };
    let caption = format!(
        "Design of the cohort “{label}”: the days that each rule and variable reads. The axis is not to scale{sooner}."
    );
    Some(Figure { name: "design", caption: caption.into(), chart: Chart::Timeline(bars) })
}

/// If the column is the treatment of a trial.
fn grace_period(analysis: &Analysis, column: &ColumnRequest) -> Option<Extent> {
    let is_treatment = analysis.method.setting(column.group)?.role == Role::Treatment;
    is_treatment.then(|| Extent(Some(Step::ZERO), analysis.length("grace")))
}

fn bar(label: &str, kind: BarKind, Extent(from, to): Extent) -> Bar {
    Bar { label: label.to_owned(), kind, from, to, is_updated: false }
}

fn earliest(times: impl Iterator<Item = Step>) -> Option<Step> {
    times.min_by_key(|time| time.nominal_days())
}

/// The compiler's bound, `last_day`, may be the closer one, as for `first(A)` where A is required.
fn read_by(extents: &Extents, node: NodeId, last_day: i64) -> Extent {
    match extents.read_by(node) {
        Some(Extent(from, None)) if last_day.abs() < UNBOUNDED => {
            Extent(from, Some(Step::Days(last_day as i32)))
        }
        extent => extent.unwrap_or(Extent::INDEX_DAY),
    }
}

/// A variable on a control day is drawn as it is at index.
fn setting_of(column: &ColumnRequest, frame: &FrameRequest) -> &'static str {
    let mut alike = frame.columns.iter().filter(|other| other.span == column.span);
    let at_index = alike.find(|other| column.naming.name.starts_with(&other.naming.name));
    at_index.filter(|_| column.group == CONTROL_DAYS_SETTING).unwrap_or(column).group
}

/// `None` for a setting whose variables are not drawn.
fn kind_of(method: &Signature, setting: &str) -> Option<BarKind> {
    use VariableRole::*;
    match method.setting(setting).map(|setting| setting.role) {
        Some(Role::Variable(Exposure | Arm) | Role::Treatment) => Some(BarKind::Exposure),
        Some(Role::Variable(Outcome | Measurement | Counted | Cases)) => Some(BarKind::Outcome),
        Some(Role::Variable(Cluster | Amount) | Role::Option(OptionType::TimeScale { .. })) => None,
        _ => Some(BarKind::Covariate),
    }
}

//! Each group's share with the outcome, its Wilson interval, and how it stands to the target.

use crate::base::decimal::compare;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::methods::descriptive::design::{SurveyDesign, weighted_shares};
use crate::methods::shared::dependence::{Dependence, MatchedSets};
use crate::methods::shared::groups::ByGroup;
use crate::methods::shared::input::Input;
use crate::methods::shared::rates::groups::RateGroups;
use crate::methods::shared::rates::lexis::GroupedRows;
use crate::methods::shared::rates::results::RateResults;
use crate::methods::shared::rates::settings::STANDARDISE;
use crate::methods::shared::rows::RowCounts;
use crate::methods::shared::yes_or_no;
use crate::stats::summary::effective_wilson;
use crate::stats::weighted::{self, Observation};

pub(super) struct ProportionResults<'a> {
    pub outcome: &'a str,
    pub rows: RowCounts,
    /// What the reader must know of how time was treated.
    pub caveat: &'static str,
    pub design: Option<SurveyDesign>,
    pub by_group: Vec<GroupShare>,
    pub overall: GroupShare,
    pub groups: RateGroups<'a>,
    /// Where shares are standardised, or have a trend.
    pub rates: Option<RateResults>,
}

/// Shares run from 0 to 1.
pub(super) struct GroupShare {
    pub group: ByGroup,
    pub size: Members,
    /// Those without the outcome, and those with it.
    pub outcomes: Vec<Members>,
    /// Of the same two, where weights differ.
    pub weighted_shares: Option<Vec<f64>>,
    pub effective_size: Option<f64>,
    pub limits: Option<[f64; 2]>,
    pub meets_target: Option<bool>,
}

pub(super) fn compute<'a>(input: &Input<'a>) -> Result<ProportionResults<'a>, Diagnostic> {
    let (outcome, rows) = yes_or_no::classify(input)?;
    let groups = RateGroups::new(input, &rows)?;
    let grouping = groups.of_entries(input, &rows);
    let design = SurveyDesign::of(input);
    let outcome_of = |row: usize| rows.case_of(row).map(usize::from);
    let sizes = grouping.tally_columns(input.frame, 1, |row| outcome_of(row).map(|_| 0));
    let outcomes = grouping.tally_columns(input.frame, 2, outcome_of);
    let columns = design.as_ref().map(|design| design.columns(&grouping, outcome_of));
    let shares = [ByGroup::all()].into_iter().chain(grouping.groups).zip(sizes).enumerate();
    let mut by_group = Vec::from_iter(shares.map(|(at, (group, size))| {
        let observations = columns.as_ref().map(|columns| columns[at].as_slice());
        share_of(input, group, size, &outcomes[2 * at..][..2], observations)
    }));
    let overall = by_group.remove(0);
    let caveat = yes_or_no::time_caveat(input, &rows);
    let is_standardised = input.frame.variables(STANDARDISE.name).next().is_some();
    let rates = (is_standardised || groups.has_trend()).then(|| {
        let dependence =
            &Dependence::new(input, &rows.used, input.has_repeats(), MatchedSets::Clusters);
        GroupedRows { input, rows: &rows, groups: &groups, dependence }.estimate()
    });
    let rates = rates.transpose()?;
    let rows = rows.count(input.frame);
    Ok(ProportionResults { outcome, rows, caveat, design, by_group, overall, groups, rates })
}

/// With weights or clusters there are `observations`, each entry's outcome as 0 or 1. The interval
/// is then Wilson's for the effective size.
fn share_of(
    input: &Input,
    group: ByGroup,
    size: Members,
    outcomes: &[Members],
    observations: Option<&[Observation<usize>]>,
) -> GroupShare {
    let totals = match observations {
        Some(observations) => weighted::totals(observations, 2),
        None => outcomes.iter().map(|members| members.rows as f64).collect(),
    };
    let share = (size.rows > 0).then(|| totals[1] / (totals[0] + totals[1]));
    let effective_size = observations.and_then(weighted::effective_size);
    let limits = match observations {
        Some(_) => share.zip(effective_size).and_then(|(p, size)| effective_wilson(p * size, size)),
        None => effective_wilson(totals[1], size.rows as f64),
    };
    let target = input.analysis.number("target");
    GroupShare {
        group,
        size,
        outcomes: outcomes.to_vec(),
        weighted_shares: observations.and_then(|observations| weighted_shares(observations, 2)),
        effective_size,
        limits,
        meets_target: share.zip(target).map(|(share, target)| compare(share, target).is_ge()),
    }
}

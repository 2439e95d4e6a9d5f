//! Each group's events, time at risk and rate.

use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::methods::shared::dependence::{Dependence, MatchedSets};
use crate::methods::shared::groups::ByGroup;
use crate::methods::shared::input::Input;
use crate::methods::shared::person_years::{PersonYears, person_years_by};
use crate::methods::shared::rates::groups::RateGroups;
use crate::methods::shared::rates::lexis::GroupedRows;
use crate::methods::shared::rates::results::RateResults;
use crate::methods::shared::rates::settings::PER;
use crate::methods::shared::rows::{AnalysisRows, RowCounts};
use crate::stats::rates::RateInterval;

pub struct IncidenceResults<'a> {
    pub rows: RowCounts,
    pub dependence: Dependence,
    pub method: RateInterval,
    pub groups: RateGroups<'a>,
    pub rates: RateResults,
    pub by_group: Vec<GroupRate>,
    pub overall: GroupRate,
}

pub struct GroupRate {
    pub group: ByGroup,
    pub size: Members,
    pub events: Members,
    pub person_years: PersonYears,
    /// The rate in the unit of `per:`, and its 95% limits.
    pub interval: [Option<f64>; 3],
}

pub fn compute<'a>(input: &Input<'a>) -> Result<IncidenceResults<'a>, Diagnostic> {
    compute_among(input, &AnalysisRows::at_risk(input))
}

pub fn compute_among<'a>(
    input: &Input<'a>,
    rows: &AnalysisRows,
) -> Result<IncidenceResults<'a>, Diagnostic> {
    let (groups, (counts, mut person_years)) = rayon::join(
        || RateGroups::new(input, rows),
        || (rows.count(input.frame), person_years_by(input, 1, |row| rows.case_of(row).map(|_| 0))),
    );
    let groups = groups?;
    let mut dependence =
        Dependence::new(input, &rows.used, counts.has_repeats(), MatchedSets::Clusters);
    let method = match dependence.weights {
        Some(_) => RateInterval::Weighted,
        None if counts.has_repeats() || input.follow_up().repeats => RateInterval::Clustered,
        None => RateInterval::Exact,
    };
    if let RateInterval::Exact = method {
        dependence.clusters = None;
        dependence.errors.clear();
    }
    let rates = GroupedRows { input, rows, groups: &groups, dependence: &dependence };
    let rates = rates.estimate()?;
    let interval = |group: usize| {
        let (total, variance) = rates.crude[group];
        let per = input.analysis.count(PER) as f64;
        method.rate(total.events, total.time, variance).map(|rate| Some(rate? * per))
    };
    let shown = groups.groups.iter().zip(&rates.counts).filter(|_| groups.is_grouped);
    let by_group = Vec::from_iter(shown.enumerate().map(|(at, (group, counts))| GroupRate {
        group: group.clone(),
        size: counts.size.clone(),
        events: counts.events.clone(),
        person_years: PersonYears::from_days(counts.days.clone()),
        interval: interval(at),
    }));
    let overall = GroupRate {
        group: ByGroup::all(),
        size: counts.used.clone(),
        events: counts.events.clone(),
        person_years: person_years.remove(0),
        interval: interval(groups.groups.len()),
    };
    Ok(IncidenceResults { rows: counts, dependence, method, groups, rates, by_group, overall })
}

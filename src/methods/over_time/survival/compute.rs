//! Each group's risks over time, and the tests of their difference.

use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::frame::Ending;
use crate::methods::over_time::curves::axis::{TimeAxis, first_common_day, given_time};
use crate::methods::over_time::curves::curve::{FollowedRow, GroupCurve, GroupRisks};
use crate::methods::shared::dependence::{Dependence, MatchedSets};
use crate::methods::shared::groups::{ByGroup, Grouping, is_grouped};
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::{AnalysisRows, RowCounts, RowStatus};
use crate::methods::shared::time_scale::spells_on_scale;
use crate::stats::model::cox::PartialLikelihood;
use crate::stats::{ChiSquared, Spell, Test, curves, gray, has_late_entry};

const MOST_GROUPS: usize = 50;

pub(super) struct SurvivalResults {
    pub rows: RowCounts,
    pub dependence: Dependence,
    pub groups: Vec<ByGroup>,
    pub sizes: Vec<Members>,
    /// Those whose follow-up ends in the event, in a competing one, and in neither.
    pub endings: Vec<Members>,
    pub endings_by_group: Vec<Members>,
    pub axis: TimeAxis,
    pub risks: Vec<GroupRisks>,
    pub log_rank: Option<Test>,
    /// Where events compete.
    pub gray: Option<Test>,
}

/// The spells in use, each with its group.
struct GroupedSpells<'a> {
    spells: &'a [Spell],
    group_of: Vec<usize>,
    groups: usize,
    clusters: Option<&'a [u32]>,
}

pub(super) fn compute(input: &Input) -> Result<SurvivalResults, Diagnostic> {
    let frame = input.frame;
    let from = given_time(input, "from").map(|(_, day)| day);
    let rows = at_risk_after(input, from);
    let grouping = match is_grouped(input) {
        true => Grouping::of_used(input, &rows, MOST_GROUPS)?,
        false => Grouping::single(frame),
    };
    let counts = rows.count(frame);
    let dependence =
        Dependence::new(input, &rows.used, counts.has_repeats(), MatchedSets::Clusters);
    let clusters = dependence.clusters.as_deref();
    let mut spells = spells_on_scale(input, &rows, dependence.weights.as_deref());
    spells.iter_mut().for_each(|spell| spell.start = spell.start.max(from.unwrap_or(i32::MIN)));

    let followed = spells.iter().enumerate().map(|(at, &spell)| FollowedRow {
        person: frame.person[rows.used[at]],
        cluster: clusters.map_or(at as u32, |clusters| clusters[at]),
        spell,
    });
    let start = first_common_day(input, followed.clone().map(|row| (row.spell.start, row.person)));
    let curves = grouping.partition(&rows, followed).into_iter();
    let curves =
        Vec::from_iter(curves.map(|rows| GroupCurve::new(input, &rows, clusters.is_some(), start)));
    let horizon = curves.iter().map(|curve| curve.horizon).max().unwrap_or(0);
    let axis = TimeAxis::new(input, start, horizon);

    let group_of = rows.used.iter().map(|row| grouping.of_row[*row]).collect();
    let grouped = GroupedSpells { spells: &spells, group_of, groups: curves.len(), clusters };
    Ok(SurvivalResults {
        sizes: grouping.tally(frame, 1, |row| rows.case_of(row).map(|_| 0)),
        endings: frame.tally(3, |row| ending_of(input, &rows, row)),
        endings_by_group: grouping.tally(frame, 3, |row| ending_of(input, &rows, row)),
        risks: curves.iter().map(|curve| curve.risks(&axis)).collect(),
        log_rank: grouped.log_rank(),
        gray: input.follow_up().has_competitor.then(|| grouped.gray()).flatten(),
        rows: counts,
        groups: grouping.groups,
        dependence,
        axis,
    })
}

/// Those whose follow-up has ended by `from` have no time at risk.
fn at_risk_after(input: &Input, from: Option<i32>) -> AnalysisRows {
    let rows = AnalysisRows::at_risk(input);
    let Some(from) = from else { return rows };
    let spells = spells_on_scale(input, &rows, None);
    let mut statuses = rows.statuses;
    for (row, _) in rows.used.iter().zip(spells).filter(|(_, spell)| spell.end <= from) {
        statuses[*row] = RowStatus::NotAtRisk;
    }
    AnalysisRows::new(statuses)
}

fn ending_of(input: &Input, rows: &AnalysisRows, row: usize) -> Option<usize> {
    rows.case_of(row).map(|_| match input.follow_up().entries[row].ending {
        Ending::Event => 0,
        Ending::Competing => 1,
        _ => 2,
    })
}

impl GroupedSpells<'_> {
    /// With clusters it is the robust score test of a Cox model of the groups, of which the log-rank
    /// test is the unweighted, independent case.
    fn log_rank(&self) -> Option<Test> {
        let GroupedSpells { spells, groups, clusters, .. } = *self;
        Some(match clusters {
            Some(_) => named(
                "Robust log-rank",
                self.score_test(PartialLikelihood::new(spells, None, clusters))?,
            ),
            None => named("Log-rank", curves::log_rank(spells, &self.group_of, groups)?),
        })
    }

    /// With clusters or late entry it is the robust score test of Fine and Gray's model.
    fn gray(&self) -> Option<Test> {
        let GroupedSpells { spells, groups, clusters, .. } = *self;
        if clusters.is_none() && !has_late_entry(spells.iter().copied()) {
            return Some(named("Gray’s", gray::test(spells, &self.group_of, groups)?));
        }
        let each_alone = Vec::from_iter(0..spells.len() as u32);
        let model =
            PartialLikelihood::of_subdistribution(spells, None, clusters.or(Some(&each_alone)));
        Some(named("Robust Gray’s", self.score_test(model)?))
    }

    fn score_test(&self, model: PartialLikelihood) -> Option<ChiSquared> {
        let indicators: Vec<Vec<f64>> = (1..self.groups)
            .map(|at| self.group_of.iter().map(|group| f64::from(*group == at)).collect())
            .collect();
        model.score_test(&Vec::from_iter(indicators.iter().map(Vec::as_slice)))
    }
}

fn named(name: &'static str, test: ChiSquared) -> Test {
    Test { name, statistic: Some(test.statistic), ln_p: test.ln_p() }
}

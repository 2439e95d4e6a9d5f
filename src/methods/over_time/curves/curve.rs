//! One group's curve: its estimates at the times asked for, its numbers at risk, and its points.

use std::collections::BTreeSet;

use super::axis::TimeAxis;
use super::sparse::SparseRiskSets;
use crate::base::members::Members;
use crate::methods::shared::input::Input;
use crate::methods::shared::time_scale::TimeScale;
use crate::results::{Policy, RunningTotal};
use crate::stats::Spell;
use crate::stats::curves::{Curve, CurveEstimate, CurveSummary, ResampledCurve};
use crate::stats::model::robust::LEAST_CLUSTERS;

/// A curve has about this many points, unless each of its steps can be one.
const POINTS: i32 = 120;
const MOST_EXACT_STEPS: usize = 400;
const FEW_CLUSTERS: &str = "a group has too few clusters for an interval";

pub struct GroupRisks {
    pub at_times: Vec<TabledTime>,
    /// For each tick of the axis.
    pub at_risk: Vec<Members>,
    pub points: Vec<RiskOnDay>,
    /// The day of the first event among too few to publish, and those at risk then.
    pub small_risk_set: Option<(i32, Members)>,
    pub has_sparse_start: bool,
}

/// One time of the tables.
pub struct TabledTime {
    pub risk: RiskOnDay,
    pub at_risk: Members,
    /// For contrasts: the risk, and the restricted mean of the days without the event.
    pub estimate: GroupEstimate,
    pub mean: GroupEstimate,
    /// The most that the mean can be.
    pub days_spanned: f64,
}

pub struct GroupEstimate {
    /// Absent where the data tell nothing of it.
    pub found: Option<CurveEstimate>,
    /// Why it or its error is lacking.
    pub reason: Option<&'static str>,
}

pub struct RiskOnDay {
    pub day: i32,
    /// Through that day.
    pub events: Members,
    /// The risk and its 95% limits.
    pub interval: [Option<f64>; 3],
    pub se: f64,
    /// Why the risk or its limits are lacking.
    pub reason: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub struct FollowedRow {
    pub person: u32,
    pub cluster: u32,
    pub spell: Spell,
}

pub struct GroupCurve {
    /// Each spell with its cluster, and with its person, in the order of those.
    by_cluster: Vec<(u32, Spell)>,
    by_person: Vec<(u32, Spell)>,
    /// Each event's day with its person, by person.
    events: Vec<(i32, u32)>,
    curve: Curve,
    /// What the estimates come from instead, where weights change with time.
    weighted: Option<ResampledCurve>,
    /// Further reasons to give no estimate, each with the day from which it holds.
    obstacles: Vec<(i32, &'static str)>,
    is_robust: bool,
    /// A robust error needs several clusters.
    has_errors: bool,
    has_competitor: bool,
    /// Whether time runs from index, so that all are there from the start.
    is_from_index: bool,
    /// The last day on which enough people are at risk.
    pub horizon: i32,
    policy: Policy,
}

impl GroupCurve {
    /// `start` is about where the axis does.
    pub fn new(input: &Input, rows: &[FollowedRow], is_robust: bool, start: i32) -> GroupCurve {
        let mut by_cluster = Vec::from_iter(rows.iter().map(|row| (row.cluster, row.spell)));
        by_cluster.sort_by_key(|(cluster, _)| *cluster);
        let mut by_person = Vec::from_iter(rows.iter().map(|row| (row.person, row.spell)));
        by_person.sort_by_key(|(person, _)| *person);
        let clusters = by_cluster.chunk_by(|one, other| one.0 == other.0);
        let events = by_person.iter().filter(|(_, spell)| spell.is_event());
        // The horizon is rounded by a share of its distance from a day that is no one's own.
        let origin = start - start.rem_euclid(365);
        let ends = rows.iter().map(|row| (row.spell.end - origin, row.person));
        GroupCurve {
            curve: Curve::new(rows.iter().map(|row| row.spell)),
            weighted: None,
            obstacles: Vec::new(),
            has_errors: !is_robust || clusters.count() >= LEAST_CLUSTERS,
            events: events.map(|(person, spell)| (spell.end, *person)).collect(),
            by_cluster,
            by_person,
            is_robust,
            has_competitor: input.follow_up().has_competitor,
            is_from_index: TimeScale::of(input) == TimeScale::FollowUp,
            horizon: origin + RunningTotal::new(ends.collect(), input.policy).last_common_day(),
            policy: input.policy,
        }
    }

    /// The counts stay those of the spells.
    pub fn weigh(&mut self, curve: ResampledCurve, obstacles: Vec<(i32, &'static str)>) {
        self.weighted = Some(curve);
        self.obstacles = obstacles;
    }

    /// The risk and the restricted mean from index, of the spells alone, with Greenwood's errors.
    pub fn unweighted(&self, day: i32) -> [Option<CurveEstimate>; 2] {
        let risk = self.curve.greenwood(CurveSummary::Risk(day));
        let lost = self.curve.greenwood(CurveSummary::DaysLost { from: 0, to: day });
        let is_followed = self.lack_of_follow_up(day).is_none();
        [risk, lost.subtracted_from(day.into())].map(|estimate| is_followed.then_some(estimate))
    }

    pub fn risks(&self, axis: &TimeAxis) -> GroupRisks {
        let times = Vec::from_iter(axis.times.iter().map(|(_, day)| *day));
        let ticks = Vec::from_iter(axis.ticks.iter().map(|tick| tick.day));
        let horizon = self.horizon.min(axis.last_day);
        let points = match self.policy.is_masking() {
            true => self.coarse_days([&times[..], &ticks].concat(), horizon, axis),
            false => self.fine_days(horizon, axis),
        };
        let estimates = self.estimates(points.iter().copied().map(CurveSummary::Risk));
        let sparse = SparseRiskSets::new(&self.by_person, self.policy);
        GroupRisks {
            at_times: self.tabled_times(axis),
            at_risk: ticks.iter().map(|day| self.at_risk_on(*day, axis)).collect(),
            points: points
                .iter()
                .zip(estimates)
                .map(|(day, risk)| self.risk_on(*day, &risk))
                .collect(),
            small_risk_set: sparse.first_small_day.map(|day| (day, self.entered_by(day - 1, day))),
            has_sparse_start: sparse.has_early_event,
        }
    }

    pub fn tabled_times(&self, axis: &TimeAxis) -> Vec<TabledTime> {
        let times = Vec::from_iter(axis.times.iter().map(|(_, day)| *day));
        let from = axis.start_of_means.unwrap_or(axis.first_day);
        let risks = self.estimates(times.iter().copied().map(CurveSummary::Risk));
        let lost = self.estimates(times.iter().map(|to| CurveSummary::DaysLost { from, to: *to }));
        Vec::from_iter(times.iter().zip(risks.zip(lost)).map(|(day, (estimate, lost))| {
            let risk = self.risk_on(*day, &estimate);
            let days_spanned = f64::from(day - from);
            let mean = match axis.start_of_means.filter(|from| from <= day) {
                Some(_) => self.mean_on(*day, lost.subtracted_from(days_spanned)),
                None => GroupEstimate {
                    found: None,
                    reason: Some("a restricted mean needs `from:` here"),
                },
            };
            let estimate =
                GroupEstimate { found: risk.interval[0].and(Some(estimate)), reason: risk.reason };
            TabledTime { at_risk: self.at_risk_on(*day, axis), risk, estimate, mean, days_spanned }
        }))
    }

    /// Those who enter as the axis starts count there.
    fn at_risk_on(&self, day: i32, axis: &TimeAxis) -> Members {
        match self.is_from_index {
            true => self.entered_by(i32::MAX, day),
            false => self.entered_by(day - i32::from(day != axis.first_day), day),
        }
    }

    /// Those of them who are still followed on `day`.
    fn entered_by(&self, last_start: i32, day: i32) -> Members {
        let spells = self.by_person.iter();
        let followed = spells.filter(|(_, spell)| spell.start <= last_start && spell.end >= day);
        followed.map(|(person, _)| *person).collect()
    }

    fn estimates<'s>(
        &'s self,
        summaries: impl Iterator<Item = CurveSummary> + 's,
    ) -> Box<dyn Iterator<Item = CurveEstimate> + 's> {
        if let Some(weighted) = &self.weighted {
            return Box::new(summaries.map(|summary| weighted.estimate(summary)));
        }
        match self.is_robust || self.has_competitor {
            true => Box::new(self.curve.jackknife(summaries, &self.by_cluster)),
            false => Box::new(summaries.map(|summary| self.curve.greenwood(summary))),
        }
    }

    /// Why the data tell nothing of a day.
    fn obstacle(&self, day: i32) -> Option<&'static str> {
        let given = self.obstacles.iter().find(|(first_day, _)| *first_day <= day);
        let from_start =
            given.filter(|(first_day, _)| *first_day == 0 && !self.by_person.is_empty());
        let [from_start, given] = [from_start, given].map(|it| it.map(|(_, reason)| *reason));
        from_start.or(self.lack_of_follow_up(day)).or(given)
    }

    fn lack_of_follow_up(&self, day: i32) -> Option<&'static str> {
        let mut spells = self.by_person.iter().map(|(_, spell)| spell);
        if self.by_person.is_empty() {
            Some("no one is in the group")
        } else if spells.clone().all(|spell| spell.end < day) && !self.curve.is_final() {
            Some("no one is followed that long")
        } else if !self.is_from_index && spells.all(|spell| spell.start >= day) {
            Some("no one is at risk yet")
        } else {
            None
        }
    }

    fn risk_on(&self, day: i32, estimate: &CurveEstimate) -> RiskOnDay {
        let CurveEstimate { value: risk, se, .. } = *estimate;
        let only_risk = [Some(risk), None, None];
        let obstacle = self.obstacle(day);
        let (interval, reason) = match estimate.interval_of_risk(self.has_competitor) {
            _ if obstacle.is_some() => ([None; 3], obstacle),
            _ if !self.has_errors => (only_risk, Some(FEW_CLUSTERS)),
            Some([lower, upper]) if se > 1e-12 => ([risk, lower, upper].map(Some), None),
            _ => (only_risk, Some("a risk of 0 or 1 has no interval")),
        };
        let events = self.events.iter().filter(|(end, _)| *end <= day);
        RiskOnDay { day, events: events.map(|(_, person)| *person).collect(), interval, se, reason }
    }

    fn mean_on(&self, day: i32, mean: CurveEstimate) -> GroupEstimate {
        let obstacle = self.obstacle(day);
        let reason = obstacle
            .or((!self.has_errors).then_some(FEW_CLUSTERS))
            .or((mean.se <= 1e-9).then_some("a mean that does not vary has no interval"));
        GroupEstimate { found: obstacle.is_none().then_some(mean), reason }
    }

    /// The first day of the axis if someone is at risk on it, and otherwise the next.
    fn first_day(&self, axis: &TimeAxis) -> i32 {
        let mut spells = self.by_person.iter();
        axis.first_day + i32::from(spells.all(|(_, spell)| spell.start >= axis.first_day))
    }

    /// The days of the events, or if those are many, days at equal distances.
    fn fine_days(&self, horizon: i32, axis: &TimeAxis) -> Vec<i32> {
        let TimeAxis { first_day, last_day, .. } = *axis;
        let days = self.events.iter().map(|(day, _)| *day).chain([horizon.max(first_day)]);
        let days = BTreeSet::from_iter(days.filter(|day| *day <= last_day));
        if days.len() <= MOST_EXACT_STEPS {
            return days.into_iter().collect();
        }
        let step = (last_day - first_day + POINTS - 1) / POINTS;
        let days =
            (self.first_day(axis) - first_day..=POINTS).map(|point| first_day + point * step);
        days.take_while(|day| *day < last_day).chain([last_day]).collect()
    }

    /// Days that date no one's event. The `fixed` ones make the curve pass through the table's risks.
    fn coarse_days(&self, mut fixed: Vec<i32>, horizon: i32, axis: &TimeAxis) -> Vec<i32> {
        fixed.extend([axis.first_day, horizon]);
        fixed.retain(|day| *day <= horizon);
        let grid = RunningTotal::new(self.events.clone(), self.policy).grid(&fixed);
        grid.range(self.first_day(axis)..).copied().collect()
    }
}

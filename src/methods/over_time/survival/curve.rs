//! One group's curve: its risks at the times asked for, its numbers at risk, and its points.

use std::collections::BTreeSet;

use crate::base::members::Members;
use crate::methods::shared::input::Input;
use crate::results::{Policy, RunningTotal};
use crate::stats::Spell;
use crate::stats::curves::{Curve, RiskEstimate};
use crate::stats::model::robust::LEAST_CLUSTERS;

/// A curve has about this many points, unless each of its steps can be one.
const POINTS: i32 = 120;
const MOST_EXACT_STEPS: usize = 400;

pub(super) struct GroupRisks {
    /// For each time of the table, with those at risk then.
    pub at_times: Vec<(RiskOnDay, Members)>,
    /// For each tick of the axis.
    pub at_risk: Vec<Members>,
    pub points: Vec<RiskOnDay>,
}

pub(super) struct RiskOnDay {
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
pub(super) struct FollowedRow {
    pub person: u32,
    pub cluster: u32,
    pub spell: Spell,
}

pub(super) struct GroupCurve {
    /// By cluster.
    spells: Vec<(u32, Spell)>,
    curve: Curve,
    is_robust: bool,
    /// A robust error needs several clusters.
    has_errors: bool,
    has_competitor: bool,
    /// Each last day with its person, by person: of all rows, and of those that end in the event.
    ends: Vec<(i32, u32)>,
    event_ends: Vec<(i32, u32)>,
    /// The last day on which enough people are at risk.
    pub horizon: i32,
    policy: Policy,
}

impl GroupCurve {
    pub fn new(input: &Input, rows: &[FollowedRow], is_robust: bool) -> GroupCurve {
        let ends = last_days(rows.iter());
        let mut spells = Vec::from_iter(rows.iter().map(|row| (row.cluster, row.spell)));
        spells.sort_by_key(|(cluster, _)| *cluster);
        let clusters = spells.chunk_by(|one, other| one.0 == other.0);
        GroupCurve {
            curve: Curve::new(rows.iter().map(|row| row.spell)),
            has_errors: !is_robust || clusters.count() >= LEAST_CLUSTERS,
            spells,
            is_robust,
            has_competitor: input.follow_up().has_competitor,
            horizon: RunningTotal::new(ends.clone(), input.policy).last_common_day(),
            ends,
            event_ends: last_days(rows.iter().filter(|row| row.spell.is_event())),
            policy: input.policy,
        }
    }

    /// `times` and `ticks` are the days of the table and of the axis, which ends on `last_day`.
    pub fn risks(&self, times: &[i32], ticks: &[i32], last_day: i32) -> GroupRisks {
        let horizon = self.horizon.min(last_day);
        let points = match self.policy.is_masking() {
            true => self.coarse_days([times, ticks, &[horizon]].concat(), horizon),
            false => self.fine_days(horizon, last_day),
        };
        GroupRisks {
            at_times: self.risks_on(times).into_iter().zip(self.at_risk_on(times)).collect(),
            at_risk: self.at_risk_on(ticks),
            points: self.risks_on(&points),
        }
    }

    fn at_risk_on(&self, days: &[i32]) -> Vec<Members> {
        days.iter().map(|day| ending_when(&self.ends, |end| end >= *day)).collect()
    }

    fn risks_on(&self, days: &[i32]) -> Vec<RiskOnDay> {
        let estimates = match self.is_robust || self.has_competitor {
            true => self.curve.jackknife(days, &self.spells),
            false => days.iter().map(|day| self.curve.greenwood(*day)).collect(),
        };
        days.iter().zip(estimates).map(|(day, estimate)| self.risk_on(*day, estimate)).collect()
    }

    fn risk_on(&self, day: i32, estimate: RiskEstimate) -> RiskOnDay {
        let RiskEstimate { risk, se } = estimate;
        let is_beyond_data = self.ends.iter().all(|(end, _)| *end < day) && !self.curve.is_final();
        let only_risk = [Some(risk), None, None];
        let (interval, reason) = match estimate.interval(self.has_competitor) {
            _ if self.spells.is_empty() => ([None; 3], Some("no one is in the group")),
            _ if is_beyond_data => ([None; 3], Some("no one is followed that long")),
            _ if !self.has_errors => {
                (only_risk, Some("a group has too few clusters for an interval"))
            }
            Some([lower, upper]) if se > 1e-12 => ([risk, lower, upper].map(Some), None),
            _ => (only_risk, Some("a risk of 0 or 1 has no interval")),
        };
        let events = ending_when(&self.event_ends, |end| end <= day);
        RiskOnDay { day, events, interval, se, reason }
    }

    /// 0 if the index day is at risk, and otherwise 1.
    fn first_day(&self) -> i32 {
        i32::from(self.spells.iter().all(|(_, spell)| spell.start >= 0))
    }

    /// The days of the events, or if those are many, days at equal distances.
    fn fine_days(&self, horizon: i32, last_day: i32) -> Vec<i32> {
        let days = self.event_ends.iter().map(|(day, _)| *day).chain([horizon]);
        let days = BTreeSet::from_iter(days.filter(|day| *day <= last_day));
        if days.len() <= MOST_EXACT_STEPS {
            return days.into_iter().collect();
        }
        let step = (last_day + POINTS - 1) / POINTS;
        let days = (self.first_day()..=POINTS).map(|point| point * step);
        days.take_while(|day| *day < last_day).chain([last_day]).collect()
    }

    /// Days that date no one's event. The `fixed` ones make the curve pass through the table's risks.
    fn coarse_days(&self, mut fixed: Vec<i32>, horizon: i32) -> Vec<i32> {
        fixed.retain(|day| *day <= horizon);
        let grid = RunningTotal::new(self.event_ends.clone(), self.policy).grid(&fixed);
        grid.range(self.first_day()..).copied().collect()
    }
}

fn last_days<'a>(rows: impl Iterator<Item = &'a FollowedRow>) -> Vec<(i32, u32)> {
    let mut ends = Vec::from_iter(rows.map(|row| (row.spell.end, row.person)));
    ends.sort_by_key(|(_, person)| *person);
    ends
}

fn ending_when(ends: &[(i32, u32)], includes: impl Fn(i32) -> bool) -> Members {
    ends.iter().filter(|(end, _)| includes(*end)).map(|(_, person)| *person).collect()
}

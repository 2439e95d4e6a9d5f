//! One group's curve: its risks at the times asked for, its numbers at risk, and its points.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::members::Members;
use crate::methods::shared::groups::Group;
use crate::phrase;
use crate::results::*;
use crate::stats::Spell;
use crate::stats::curves::{Curve, Estimate};
use crate::stats::robust::LEAST_CLUSTERS;

/// A curve has about this many points, unless each of its steps can be one.
const POINTS: i32 = 120;
const MOST_EXACT_STEPS: usize = 400;

/// A row in use.
#[derive(Clone, Copy)]
pub(super) struct Followed {
    pub person: u32,
    pub cluster: u32,
    pub spell: Spell,
}

pub(super) struct GroupCurve<'a> {
    group: &'a Group,
    /// By cluster.
    spells: Vec<(u32, Spell)>,
    curve: Curve,
    is_robust: bool,
    /// A robust error needs several clusters.
    has_errors: bool,
    has_competitor: bool,
    /// Each person with a last day, by person: of all rows, and of those that end in the event.
    ends: Vec<(u32, i32)>,
    event_ends: Vec<(u32, i32)>,
    /// The last day on which enough people are at risk.
    pub horizon: i32,
    size_id: CountId,
    /// The cells of the days that have a risk.
    risks: BTreeMap<i32, [CellId; 3]>,
}

impl<'a> GroupCurve<'a> {
    pub fn new(
        group: &'a Group,
        rows: &[Followed],
        size_id: CountId,
        is_robust: bool,
        has_competitor: bool,
        policy: Policy,
    ) -> Self {
        let ends_of = |includes: fn(&Spell) -> bool| {
            let included = rows.iter().filter(|row| includes(&row.spell));
            let mut ends = Vec::from_iter(included.map(|row| (row.person, row.spell.end)));
            ends.sort_by_key(|(person, _)| *person);
            ends
        };
        let ends = ends_of(|_| true);
        let mut spells: Vec<(u32, Spell)> =
            rows.iter().map(|row| (row.cluster, row.spell)).collect();
        spells.sort_by_key(|(cluster, _)| *cluster);
        GroupCurve {
            group,
            curve: Curve::new(rows.iter().map(|row| row.spell)),
            has_errors: !is_robust
                || spells.chunk_by(|one, other| one.0 == other.0).count() >= LEAST_CLUSTERS,
            spells,
            is_robust,
            has_competitor,
            horizon: running_total(&ends, policy).last_common_day(),
            ends,
            event_ends: ends_of(Spell::is_event),
            size_id,
            risks: BTreeMap::new(),
        }
    }

    fn at_risk_on(&self, day: i32) -> Members {
        self.ends.iter().filter(|(_, end)| *end >= day).map(|(person, _)| *person).collect()
    }

    fn events_through(&self, day: i32) -> Members {
        self.event_ends.iter().filter(|(_, end)| *end <= day).map(|(person, _)| *person).collect()
    }

    fn estimates(&self, days: &[i32]) -> Vec<Estimate> {
        match self.is_robust || self.has_competitor {
            true => self.curve.jackknife(days, &self.spells),
            false => days.iter().map(|day| self.curve.greenwood(*day)).collect(),
        }
    }

    /// Without censoring, a risk is the events over the size.
    fn risk_basis(&self, events: CountId) -> Basis {
        Basis { reveals: vec![events], rests_on: vec![self.size_id], blurs: vec![self.size_id] }
    }

    fn uncertainty(&self, estimate: Estimate, draft: &Draft) -> Uncertainty {
        Uncertainty { se: estimate.se, people: draft.members(self.size_id).people }
    }

    /// The estimate with its bounds, or why there is none.
    fn interval(&self, day: i32, estimate: Estimate) -> Result<[Option<f64>; 3], &'static str> {
        if self.spells.is_empty() {
            return Err("no one is in the group");
        } else if self.ends.iter().all(|(_, end)| *end < day) && !self.curve.is_final() {
            return Err("no one is followed that long");
        }
        let bounds = estimate
            .interval(self.has_competitor)
            .filter(|_| self.has_errors && estimate.se > 1e-12);
        Ok([Some(estimate.risk), bounds.map(|bounds| bounds[0]), bounds.map(|bounds| bounds[1])])
    }

    /// Writes the table `risk`, and gives the reasons for what it lacks.
    pub fn write_risks(
        &mut self,
        times: &[(String, i32)],
        draft: &mut Draft,
        grid: &mut Grid,
    ) -> Vec<&'static str> {
        let days: Vec<i32> = times.iter().map(|(_, day)| *day).collect();
        let mut reasons = Vec::new();
        for ((key, day), estimate) in times.iter().zip(self.estimates(&days)) {
            let found = self.interval(*day, estimate);
            let interval = found.unwrap_or_default();
            let events = draft.part_of(self.size_id, self.events_through(*day));
            let at_risk = draft.part_of(self.size_id, self.at_risk_on(*day));
            let mut basis = self.risk_basis(events);
            basis.rests_on.push(at_risk);
            let uncertainty = self.uncertainty(estimate, draft);
            let se = interval[1].map(|_| estimate.se);
            let mut cells = vec![
                ("day", draft.size(*day as usize)),
                ("at_risk", at_risk.into()),
                ("events", events.into()),
                ("se", draft.estimate(se, uncertainty, Format::Decimals(4), &basis)),
            ];
            let shares = interval
                .map(|share| draft.estimate(share, uncertainty, Format::Decimals(3), &basis));
            self.risks.insert(*day, shares);
            cells.extend(["risk", "lower", "upper"].into_iter().zip(shares));
            let reason = found.err().or(interval[1].is_none().then_some(if self.has_errors {
                "a risk of 0 or 1 has no interval"
            } else {
                "a group has too few clusters for an interval"
            }));
            cells.extend(reason.map(|reason| ("reason", draft.text(reason, &basis))));
            reasons.extend(reason);
            draft.row("risk", format!("{} / {key}", self.group.key), cells);

            let percents = interval.map(|share| {
                let percent = share.map(|share| 100.0 * share);
                draft.estimate(percent, uncertainty.scaled(100.0), Format::Percent, &basis)
            });
            let risk = if interval[1].is_some() {
                Phrase::interval(percents, Scale::Amount)
            } else {
                phrase![percents[0]]
            };
            grid.indented_row(format!("At {key}"), [phrase![at_risk], phrase![events], risk]);
        }
        reasons
    }

    /// Writes the tables `at_risk` and `curve`, up to `last_day`.
    pub fn write_curve(
        &mut self,
        ticks: &[(i32, String)],
        last_day: i32,
        policy: Policy,
        draft: &mut Draft,
    ) -> CurveSeries {
        let key = |day: i32| format!("{} / {day} days", self.group.key);
        let mut at_risk = Vec::new();
        for (day, _) in ticks {
            let count = draft.part_of(self.size_id, self.at_risk_on(*day));
            let cells = [("day", draft.size(*day as usize)), ("n", count.into())];
            draft.row("at_risk", key(*day), cells);
            at_risk.push(count.into());
        }
        self.horizon = self.horizon.min(last_day);
        let days = match policy.is_masking() {
            true => self.coarse_days(ticks, policy),
            false => self.fine_days(last_day),
        };
        let mut points = Vec::new();
        for (day, estimate) in days.iter().copied().zip(self.estimates(&days)) {
            let shares = match self.risks.get(&day) {
                Some(of_table) => *of_table,
                None => self.write_point(day, estimate, draft),
            };
            let cells = ["risk", "lower", "upper"]
                .into_iter()
                .zip(shares)
                .chain([("day", draft.size(day as usize))]);
            draft.row("curve", key(day), cells);
            points.push((day, shares));
        }
        CurveSeries { label: self.group.title.clone(), points, at_risk }
    }

    fn write_point(&self, day: i32, estimate: Estimate, draft: &mut Draft) -> [CellId; 3] {
        let events = draft.count_kept(self.events_through(day), Keep::Minor);
        let basis = self.risk_basis(events);
        let uncertainty = self.uncertainty(estimate, draft);
        let interval = self.interval(day, estimate).unwrap_or_default();
        interval.map(|share| draft.estimate(share, uncertainty, Format::Decimals(3), &basis))
    }

    fn first_day(&self) -> i32 {
        i32::from(self.spells.iter().all(|(_, spell)| spell.start >= 0))
    }

    /// The days of the events, or if those are many, days at equal distances.
    fn fine_days(&self, last_day: i32) -> Vec<i32> {
        let days = self.event_ends.iter().map(|(_, day)| *day).chain([self.horizon]);
        let days = BTreeSet::from_iter(days.filter(|day| *day <= last_day));
        if days.len() <= MOST_EXACT_STEPS {
            return days.into_iter().collect();
        }
        let step = (last_day + POINTS - 1) / POINTS;
        let days = (self.first_day()..=POINTS).map(|point| point * step);
        days.take_while(|day| *day < last_day).chain([last_day]).collect()
    }

    /// With the days of the table, so that the curve passes through its risks.
    fn coarse_days(&self, ticks: &[(i32, String)], policy: Policy) -> Vec<i32> {
        let days = self.risks.keys().chain(ticks.iter().map(|(day, _)| day)).chain([&self.horizon]);
        let fixed = Vec::from_iter(days.copied().filter(|day| *day <= self.horizon));
        let grid = running_total(&self.event_ends, policy).grid(&fixed);
        grid.range(self.first_day()..).copied().collect()
    }
}

fn running_total(ends: &[(u32, i32)], policy: Policy) -> RunningTotal {
    RunningTotal::new(ends.iter().map(|(person, day)| (*day, *person)).collect(), policy)
}

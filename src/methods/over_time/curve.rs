//! One group's curve: its risks at the times asked for, its numbers at risk, and its points.

use crate::base::count::Count;
use crate::methods::groups::Group;
use crate::methods::steps::Steps;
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
    /// Those who have the event, those who leave without it, and both together.
    events: Steps,
    others: Steps,
    all: Steps,
    size_id: CountId,
    events_id: CountId,
}

impl<'a> GroupCurve<'a> {
    /// `ids` are those of the group's size and of its events.
    pub fn new(
        group: &'a Group,
        rows: &[Followed],
        ids: [CountId; 2],
        is_robust: bool,
        has_competitor: bool,
        policy: Policy,
    ) -> Self {
        let steps = |includes: fn(&Spell) -> bool| {
            Steps::new(
                rows.iter()
                    .filter(|row| includes(&row.spell))
                    .map(|row| (row.spell.end, row.person))
                    .collect(),
                policy,
            )
        };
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
            events: steps(Spell::is_event),
            others: steps(|spell| !spell.is_event()),
            all: steps(|_| true),
            size_id: ids[0],
            events_id: ids[1],
        }
    }

    fn at_risk_on(&self, day: i32) -> Count {
        self.all.count(self.all.total_through(day - 1)..self.spells.len())
    }

    /// The last day on which at least `min_cell` people are at risk.
    pub fn horizon(&self, policy: Policy) -> i32 {
        let days: Vec<i32> = self.all.days().collect();
        days.into_iter()
            .rev()
            .find(|day| !policy.is_small(self.at_risk_on(*day).people))
            .unwrap_or(0)
    }

    fn estimates(&self, days: &[i32]) -> Vec<Estimate> {
        match self.is_robust || self.has_competitor {
            true => self.curve.jackknife(days, &self.spells),
            false => days.iter().map(|day| self.curve.greenwood(*day)).collect(),
        }
    }

    fn risk_basis(&mut self, day: i32, draft: &mut Draft) -> Basis {
        let at_risk = self.at_risk_on(day);
        let rests_on = [Some(at_risk), self.events.admit(day)]
            .into_iter()
            .flatten()
            .map(|count| draft.count(count));
        Basis { reveals: vec![self.events_id], ..Basis::resting_on(rests_on.chain([self.size_id])) }
    }

    fn at_risk_cell(&mut self, day: i32, draft: &mut Draft) -> CellId {
        let exposed = self
            .others
            .exposed_by(day - 1)
            .or_else(|| self.events.admit(day - 1))
            .or_else(|| self.others.admit(day - 1));
        let rests_on = Vec::from_iter(exposed.map(|count| draft.count(count)));
        // Once anyone has left, the number at risk tells of the events too.
        let reveals = [self.size_id]
            .into_iter()
            .chain((self.all.total_through(day - 1) > 0).then_some(self.events_id));
        let count = draft.count(self.at_risk_on(day));
        draft.shielded(count, Basis { rests_on, ..Basis::revealing(reveals) })
    }

    /// The estimate with its bounds, or why there is none.
    fn interval(&self, day: i32, estimate: Estimate) -> Result<[Option<f64>; 3], &'static str> {
        if self.spells.is_empty() {
            return Err("no one is in the group");
        } else if self.at_risk_on(day).rows == 0 && !self.curve.is_final() {
            return Err("no one is followed that long");
        }
        let bounds = estimate
            .interval(self.has_competitor)
            .filter(|_| self.has_errors && estimate.se > 1e-12);
        Ok([Some(estimate.risk), bounds.map(|bounds| bounds[0]), bounds.map(|bounds| bounds[1])])
    }

    /// Lets the times that the study asks for go before the group's total of events, and gives the
    /// small count that the total would then give away, if any.
    pub fn reserve(&mut self, times: &[(String, i32)], draft: &mut Draft) -> Option<CountId> {
        for (_, day) in times {
            self.events.admit(*day);
        }
        self.others.admit(i32::MAX);
        self.events.admit(i32::MAX).map(|count| draft.count(count))
    }

    /// Writes the table `risk`, and gives the reasons for what it lacks.
    pub fn write_risks(
        &mut self,
        times: &[(String, i32)],
        draft: &mut Draft,
        grid: &mut Grid,
    ) -> Vec<&'static str> {
        let days: Vec<i32> = times.iter().map(|(_, day)| *day).collect();
        let bases: Vec<Basis> = days.iter().map(|day| self.risk_basis(*day, draft)).collect();
        let mut reasons = Vec::new();
        for (((key, day), estimate), basis) in times.iter().zip(self.estimates(&days)).zip(bases) {
            let found = self.interval(*day, estimate);
            let interval = found.unwrap_or_default();
            let events = draft.count(self.events.count(0..self.events.total_through(*day)));
            let (events, at_risk) =
                (draft.shielded(events, basis.clone()), self.at_risk_cell(*day, draft));
            let se = draft.number(interval[1].map(|_| estimate.se), Format::Decimals(4), &basis);
            let mut cells = vec![
                ("day", draft.size(*day as usize)),
                ("at_risk", at_risk),
                ("events", events),
                ("se", se),
            ];
            let shares = interval.map(|share| draft.number(share, Format::Decimals(3), &basis));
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
                draft.number(share.map(|share| 100.0 * share), Format::Percent, &basis)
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
            let cells = [("day", draft.size(*day as usize)), ("n", self.at_risk_cell(*day, draft))];
            draft.row("at_risk", key(*day), cells);
            at_risk.push(cells[1].1);
        }
        let mut days: Vec<i32> = self.events.days().chain([self.horizon(policy)]).collect();
        days.sort_unstable();
        days.dedup();
        // The very days of events are not for publishing.
        if policy.min_cell > 1 || days.len() > MOST_EXACT_STEPS {
            let step = (last_day + POINTS - 1) / POINTS;
            let counts_index_day = self.spells.iter().any(|(_, spell)| spell.start < 0);
            days = (i32::from(!counts_index_day)..=POINTS)
                .map(|point| point * step)
                .take_while(|day| *day < last_day)
                .chain([last_day])
                .collect();
        }
        let mut points = Vec::new();
        for (day, estimate) in days.iter().copied().zip(self.estimates(&days)) {
            let basis = self.risk_basis(day, draft);
            let interval = self.interval(day, estimate).unwrap_or_default();
            let shares = interval.map(|share| draft.number(share, Format::Decimals(3), &basis));
            let cells = ["risk", "lower", "upper"]
                .into_iter()
                .zip(shares)
                .chain([("day", draft.size(day as usize))]);
            draft.row("curve", key(day), cells);
            points.push((day, shares));
        }
        CurveSeries { label: self.group.title.clone(), points, at_risk }
    }
}

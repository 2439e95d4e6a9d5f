//! The risk of an event over time (Kaplan–Meier's, or Aalen–Johansen's where events compete),
//! and the log-rank test.

use std::collections::BTreeMap;

use libm::exp;
use nalgebra::{DMatrix, DVector};

use super::matrix::independent_columns;
use super::{ChiSquared, Spell, SpellEnding, Z_95};

/// A day on which someone has the event or a competing one.
#[derive(Default)]
struct CurveStep {
    day: i32,
    /// This and the next two are sums of weights.
    at_risk: f64,
    events: f64,
    competing: f64,
    /// The share that is free of both just before the day.
    free_before: f64,
    risk_after: f64,
}

pub struct Curve {
    steps: Vec<CurveStep>,
}

#[derive(Debug, Clone, Copy)]
pub struct RiskEstimate {
    pub risk: f64,
    pub se: f64,
}

impl Curve {
    /// The risk is Σ S(t−) d / n over the days t, with d events among n at risk. S, the share that is
    /// free of both kinds of event, is the product of 1 − (d + competing) / n.
    pub fn new(spells: impl Iterator<Item = Spell>) -> Curve {
        // Each day's weights of those who leave, enter, have the event and have a competing one.
        let mut days: BTreeMap<i32, [f64; 4]> = BTreeMap::new();
        for Spell { start, end, ending, weight } in spells {
            days.entry(start).or_default()[1] += weight;
            let last = days.entry(end).or_default();
            last[0] += weight;
            match ending {
                SpellEnding::Event => last[2] += weight,
                SpellEnding::Competing => last[3] += weight,
                SpellEnding::Censored => {}
            }
        }
        let mut steps = Vec::new();
        let mut at_risk = 0.0;
        // From the last day back, so that rounding error stays out of the small, late risk sets.
        for (day, [leaving, entering, events, competing]) in days.into_iter().rev() {
            at_risk = f64::max(at_risk - entering, 0.0) + leaving;
            if events + competing > 0.0 {
                steps.push(CurveStep { day, at_risk, events, competing, ..CurveStep::default() });
            }
        }
        steps.reverse();
        let mut free = 1.0;
        let mut risk = 0.0;
        for step in &mut steps {
            risk += free * step.events / step.at_risk;
            step.free_before = free;
            step.risk_after = risk.min(1.0);
            free *= step.staying() / step.at_risk;
        }
        Curve { steps }
    }

    fn through(&self, day: i32) -> &[CurveStep] {
        &self.steps[..self.steps.partition_point(|step| step.day <= day)]
    }

    pub fn risk(&self, day: i32) -> f64 {
        self.through(day).last().map_or(0.0, |step| step.risk_after)
    }

    /// Whether no one is left free of the event and of competing ones, so that the curve is final.
    pub fn is_final(&self) -> bool {
        self.steps.last().is_some_and(|step| step.staying() == 0.0)
    }

    /// With Greenwood's error, S √(Σ d / (n (n − d))): for unweighted, independent spells that have
    /// no competitor.
    pub fn greenwood(&self, day: i32) -> RiskEstimate {
        let terms =
            self.through(day).iter().map(|step| step.events / (step.at_risk * step.staying()));
        let risk = self.risk(day);
        RiskEstimate { risk, se: (1.0 - risk) * terms.sum::<f64>().sqrt() }
    }

    /// With the infinitesimal jackknife's error, as in R's `survfit`: the sum over clusters of the
    /// squared change that their weights make. `spells` are the curve's, with a cluster's together.
    pub fn jackknife(&self, days: &[i32], spells: &[(u32, Spell)]) -> Vec<RiskEstimate> {
        // How many steps precede each spell's start, and its end.
        let places = Vec::from_iter(
            spells
                .iter()
                .map(|(_, spell)| [spell.start, spell.end].map(|day| self.through(day).len())),
        );
        days.iter().map(|day| self.jackknife_on(*day, spells, &places)).collect()
    }

    fn jackknife_on(
        &self,
        day: i32,
        spells: &[(u32, Spell)],
        places: &[[usize; 2]],
    ) -> RiskEstimate {
        let steps = self.through(day);
        let risk = self.risk(day);
        // What a unit of weight at risk is expected to add to the risk, summed over the steps.
        let mut expected = vec![0.0];
        for (at, step) in steps.iter().enumerate() {
            let leaving = step.events + step.competing;
            let change = step.gain() * step.events - step.loss(risk) * leaving;
            expected.push(expected[at] + change / step.at_risk);
        }
        let mut variance = 0.0;
        let mut influence = 0.0;
        for (at, ((cluster, spell), [from, to])) in spells.iter().zip(places).enumerate() {
            let observed = match spell.ending {
                SpellEnding::Event if spell.end <= day => {
                    steps[to - 1].gain() - steps[to - 1].loss(risk)
                }
                SpellEnding::Competing if spell.end <= day => -steps[to - 1].loss(risk),
                _ => 0.0,
            };
            let expected = expected[steps.len().min(*to)] - expected[steps.len().min(*from)];
            influence += spell.weight * (observed - expected);
            if spells.get(at + 1).is_none_or(|(next, _)| next != cluster) {
                variance += influence * std::mem::take(&mut influence);
            }
        }
        RiskEstimate { risk, se: variance.sqrt() }
    }
}

impl CurveStep {
    /// What an event on this day adds to the risk.
    fn gain(&self) -> f64 {
        self.free_before / self.at_risk
    }

    /// What leaving on this day, for any cause, takes from a later `risk`.
    fn loss(&self, risk: f64) -> f64 {
        match self.staying() {
            0.0 => 0.0,
            staying => (risk - self.risk_after) / staying,
        }
    }

    /// The weight that is still at risk after the day, without rounding error where none is.
    fn staying(&self) -> f64 {
        Some(self.at_risk - self.events - self.competing)
            .filter(|rest| *rest > 1e-12 * self.at_risk)
            .unwrap_or(0.0)
    }
}

impl RiskEstimate {
    /// R's default: symmetric in the log of survival or, where events compete, of the risk.
    pub fn interval(self, has_competitor: bool) -> Option<[f64; 2]> {
        let share = Some(if has_competitor { self.risk } else { 1.0 - self.risk })
            .filter(|share| (1e-12..1.0 - 1e-12).contains(share) && self.se.is_finite())?;
        let [low, high] = [-Z_95, Z_95].map(|z| (share * exp(z * self.se / share)).min(1.0));
        Some(if has_competitor { [low, high] } else { [1.0 - high, 1.0 - low] })
    }
}

/// The log-rank test of unweighted spells, each with its group: the groups' observed less expected
/// events, against their hypergeometric variance. A competing event censors.
pub fn log_rank(spells: &[Spell], group_of: &[usize], groups: usize) -> Option<ChiSquared> {
    // From the last day back, a spell joins the risk set at its end and leaves it at its start.
    let mut changes: Vec<(i32, usize, f64, bool)> = Vec::new();
    for (group, spell) in group_of.iter().zip(spells) {
        changes.extend([
            (spell.end, *group, 1.0, spell.is_event()),
            (spell.start, *group, -1.0, false),
        ]);
    }
    changes.sort_unstable_by_key(|(day, ..)| std::cmp::Reverse(*day));
    let mut at_risk = DVector::<f64>::zeros(groups);
    let mut excess = DVector::<f64>::zeros(groups);
    let mut variance = DMatrix::zeros(groups, groups);
    for same_day in changes.chunk_by(|one, other| one.0 == other.0) {
        let mut events = DVector::<f64>::zeros(groups);
        for (_, group, change, is_event) in same_day {
            at_risk[*group] += change;
            events[*group] += f64::from(*is_event);
        }
        let all = at_risk.sum();
        let failing = events.sum();
        if failing > 0.0 && all > failing {
            let shares = &at_risk / all;
            let scale = failing * (all - failing) / (all - 1.0);
            excess += events - &shares * failing;
            variance += (DMatrix::from_diagonal(&shares) - &shares * shares.transpose()) * scale;
        }
    }
    // The excesses add up to 0, and a group may never be at risk.
    let (kept, _) = independent_columns(&variance);
    ChiSquared::of(&excess.select_rows(&kept), &variance.select_rows(&kept).select_columns(&kept))
}

//! The risk of an event over time (Kaplan–Meier's, or Aalen–Johansen's where events compete),
//! the area under it, and the log-rank test.

use std::collections::BTreeMap;

use libm::{exp, log};
use nalgebra::{DMatrix, DVector};

use super::matrix::independent_columns;
use super::model::Contrast;
use super::summary::{mean, variance};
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

/// The sums of weights on one day.
#[derive(Debug, Clone, Copy)]
pub struct DayTotals {
    pub day: i32,
    pub at_risk: f64,
    pub events: f64,
    pub competing: f64,
}

/// A curve, with the same from each resample of its people.
pub struct ResampledCurve {
    of_all: Curve,
    of_resamples: Vec<Curve>,
}

/// A sum over a curve's steps of the risk that each adds, times a factor.
#[derive(Debug, Clone, Copy)]
pub enum CurveSummary {
    /// Through this day.
    Risk(i32),
    /// The area under the curve: the mean time between two days that comes after the event.
    DaysLost { from: i32, to: i32 },
}

#[derive(Debug, Clone, Default)]
pub struct CurveEstimate {
    pub value: f64,
    pub se: f64,
    /// The change that each cluster's weights make, by cluster, or that each resample makes. Empty
    /// with Greenwood's error.
    influences: Vec<(u32, f64)>,
}

/// What a unit of weight adds to a summary by leaving on one step's day, in either way.
struct StepEffect {
    event: f64,
    competing: f64,
}

impl CurveSummary {
    fn last_day(self) -> i32 {
        let (CurveSummary::Risk(day) | CurveSummary::DaysLost { to: day, .. }) = self;
        day
    }

    fn factor(self, day: i32) -> f64 {
        match self {
            CurveSummary::Risk(_) => 1.0,
            CurveSummary::DaysLost { from, to } => f64::from((to - day.max(from)).max(0)),
        }
    }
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
        let mut totals = Vec::new();
        let mut at_risk = 0.0;
        // From the last day back, so that rounding error stays out of the small, late risk sets.
        for (day, [leaving, entering, events, competing]) in days.into_iter().rev() {
            at_risk = f64::max(at_risk - entering, 0.0) + leaving;
            totals.push(DayTotals { day, at_risk, events, competing });
        }
        Curve::of_days(totals.into_iter().rev())
    }

    /// The days are in order.
    pub fn of_days(days: impl IntoIterator<Item = DayTotals>) -> Curve {
        let days = days.into_iter().filter(|day| day.events + day.competing > 0.0);
        let mut steps =
            Vec::from_iter(days.map(|DayTotals { day, at_risk, events, competing }| CurveStep {
                day,
                at_risk,
                events,
                competing,
                ..CurveStep::default()
            }));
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

    /// The summary, and the effect on it of each step through its last day. An event adds its own
    /// part, and leaving for any cause takes a share of what the later steps add.
    fn effects(&self, summary: CurveSummary) -> (f64, Vec<StepEffect>) {
        let mut later = 0.0;
        let mut effects = Vec::new();
        for step in self.through(summary.last_day()).iter().rev() {
            let gain = summary.factor(step.day) * step.free_before / step.at_risk;
            let loss = if step.staying() == 0.0 { 0.0 } else { later / step.staying() };
            effects.push(StepEffect { event: gain - loss, competing: -loss });
            later += gain * step.events;
        }
        effects.reverse();
        match summary {
            CurveSummary::Risk(day) => (self.risk(day), effects),
            CurveSummary::DaysLost { .. } => (later, effects),
        }
    }

    /// With Greenwood's error, √(Σ A² d / (n (n − d))), where A is the survival at the end or the
    /// area under it that is still to come: for unweighted, independent spells without a competitor.
    pub fn greenwood(&self, summary: CurveSummary) -> CurveEstimate {
        let (value, effects) = self.effects(summary);
        let terms = self.steps.iter().zip(effects).map(|(step, StepEffect { event, .. })| {
            event * event * step.events * step.staying() / step.at_risk
        });
        CurveEstimate { value, se: terms.sum::<f64>().sqrt(), influences: Vec::new() }
    }

    /// With the infinitesimal jackknife's error, as in R's `survfit`: the sum over clusters of the
    /// squared change that their weights make. `spells` are the curve's, sorted by cluster.
    pub fn jackknife(
        &self,
        summaries: impl Iterator<Item = CurveSummary>,
        spells: &[(u32, Spell)],
    ) -> impl Iterator<Item = CurveEstimate> {
        // How many steps precede each spell's start, and its end.
        let places = Vec::from_iter(
            spells
                .iter()
                .map(|(_, spell)| [spell.start, spell.end].map(|day| self.through(day).len())),
        );
        summaries.map(move |summary| self.jackknife_of(summary, spells, &places))
    }

    fn jackknife_of(
        &self,
        summary: CurveSummary,
        spells: &[(u32, Spell)],
        places: &[[usize; 2]],
    ) -> CurveEstimate {
        let (value, effects) = self.effects(summary);
        // What a unit of weight at risk is expected to add, summed over the steps.
        let mut expected = vec![0.0];
        for (at, (step, effect)) in self.steps.iter().zip(&effects).enumerate() {
            let change = effect.event * step.events + effect.competing * step.competing;
            expected.push(expected[at] + change / step.at_risk);
        }
        let mut influences: Vec<(u32, f64)> = Vec::new();
        for ((cluster, spell), [from, to]) in spells.iter().zip(places) {
            let observed = match spell.ending {
                SpellEnding::Event if *to <= effects.len() => effects[to - 1].event,
                SpellEnding::Competing if *to <= effects.len() => effects[to - 1].competing,
                _ => 0.0,
            };
            let expected = expected[effects.len().min(*to)] - expected[effects.len().min(*from)];
            let influence = spell.weight * (observed - expected);
            match influences.last_mut().filter(|(latest, _)| latest == cluster) {
                Some((_, sum)) => *sum += influence,
                None => influences.push((*cluster, influence)),
            }
        }
        let variance: f64 = influences.iter().map(|(_, influence)| influence * influence).sum();
        CurveEstimate { value, se: variance.sqrt(), influences }
    }
}

impl ResampledCurve {
    pub fn new(of_all: Curve, of_resamples: Vec<Curve>) -> ResampledCurve {
        ResampledCurve { of_all, of_resamples }
    }

    /// Its error is the standard deviation between resamples. That of a contrast allows for the
    /// covariance with any curve of the same resamples.
    pub fn estimate(&self, summary: CurveSummary) -> CurveEstimate {
        let value_of = |curve: &Curve| match summary {
            CurveSummary::Risk(day) => curve.risk(day),
            CurveSummary::DaysLost { .. } => curve.effects(summary).0,
        };
        let values = Vec::from_iter(self.of_resamples.iter().map(value_of));
        let centre = mean(&values).unwrap_or(0.0);
        let scale = (values.len() as f64 - 1.0).sqrt();
        let influences = (0..).zip(values.iter().map(|value| (value - centre) / scale)).collect();
        let se = variance(&values).unwrap_or(0.0).sqrt();
        CurveEstimate { value: value_of(&self.of_all), se, influences }
    }
}

impl CurveStep {
    /// The weight that is still at risk after the day, without rounding error where none is.
    fn staying(&self) -> f64 {
        Some(self.at_risk - self.events - self.competing)
            .filter(|rest| *rest > 1e-12 * self.at_risk)
            .unwrap_or(0.0)
    }
}

impl CurveEstimate {
    /// A known total less this estimate.
    pub fn subtracted_from(mut self, total: f64) -> CurveEstimate {
        self.influences.iter_mut().for_each(|(_, influence)| *influence = -*influence);
        CurveEstimate { value: total - self.value, ..self }
    }

    /// This less an estimate from another curve.
    pub fn difference(&self, other: &CurveEstimate) -> Contrast {
        let standard_error = self.error_against(other, [1.0, 1.0]);
        Contrast { value: self.value - other.value, standard_error }
    }

    /// The log of this over an estimate from another curve, with the delta method's error.
    pub fn ln_ratio(&self, other: &CurveEstimate) -> Contrast {
        let standard_error = self.error_against(other, [1.0 / self.value, 1.0 / other.value]);
        Contrast { value: log(self.value / other.value), standard_error }
    }

    /// Of a · this − b · other. A cluster with members on both curves, as a matched set has, makes
    /// them covary.
    fn error_against(&self, other: &CurveEstimate, [a, b]: [f64; 2]) -> f64 {
        let products = self.influences.iter().filter_map(|(cluster, influence)| {
            let at = other.influences.binary_search_by_key(cluster, |(cluster, _)| *cluster);
            Some(influence * other.influences[at.ok()?].1)
        });
        let [first, second] = [a * self.se, b * other.se];
        (first * first + second * second - 2.0 * a * b * products.sum::<f64>()).max(0.0).sqrt()
    }

    /// For a risk, R's default: symmetric in the log of survival or, where events compete, of the risk.
    pub fn interval_of_risk(&self, has_competitor: bool) -> Option<[f64; 2]> {
        let share = Some(if has_competitor { self.value } else { 1.0 - self.value })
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
    test_of_groups(&excess, &variance)
}

/// The groups' excesses of events add up to 0, and a group may never be at risk.
pub(super) fn test_of_groups(excess: &DVector<f64>, variance: &DMatrix<f64>) -> Option<ChiSquared> {
    let (kept, _) = independent_columns(variance);
    ChiSquared::of(&excess.select_rows(&kept), &variance.select_rows(&kept).select_columns(&kept))
}

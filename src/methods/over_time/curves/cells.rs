//! One group's cells in the table of risks and on its curve, and the figure of the curves.

use std::collections::BTreeMap;

use super::axis::TimeAxis;
use super::contrasts::GroupAtTime;
use super::curve::{GroupRisks, RiskOnDay, TabledTime};
use crate::methods::shared::groups::ByGroup;
use crate::phrase;
use crate::results::*;

const RISK_COLUMNS: [&str; 3] = ["risk", "lower", "upper"];

pub fn figure(subject: &str, axis: &TimeAxis, series: Vec<CurveSeries>, policy: Policy) -> Figure {
    let chart = Curves {
        axis: axis.title.clone(),
        first_day: axis.first_day,
        last_day: axis.last_day,
        ticks: axis.ticks.iter().map(|tick| (tick.day, tick.label.clone())).collect(),
        series,
        is_stepped: !policy.is_masking(),
    };
    let mut caption = format!("{subject}, with 95% confidence bands.");
    if !chart.is_stepped {
        caption += " A curve runs straight between its points, so that it dates no one’s event.";
    }
    Figure { name: "curves", caption: caption.into(), chart: Chart::Curves(chart) }
}

fn day_cell(day: i32, draft: &mut Draft) -> (&'static str, CellId) {
    ("day", draft.plain_number(f64::from(day), Format::Whole))
}

pub struct GroupCells<'a> {
    pub group: &'a ByGroup,
    pub risks: &'a GroupRisks,
    pub size: CountId,
    pub events: CountId,
    /// From its day on, every risk rests on it.
    pub small_risk_set: Option<(i32, CountId)>,
    /// The table's risks by day. The curve shares them, so that both are rounded alike.
    pub tabled: BTreeMap<i32, [CellId; 3]>,
}

impl<'a> GroupCells<'a> {
    /// Fills the table `risk`.
    pub fn record_risks(
        &mut self,
        axis: &'a TimeAxis,
        draft: &mut Draft,
        grid: &mut Grid,
    ) -> Vec<GroupAtTime<'a>> {
        let mut tabled = Vec::new();
        grid.row(self.group.title.as_str(), [phrase![self.size], phrase![self.events]]);
        for ((time, _), estimates) in axis.times.iter().zip(&self.risks.at_times) {
            let TabledTime { risk, at_risk, .. } = estimates;
            let events = draft.part_of(self.size, &risk.events);
            self.add_later_events(events, draft);
            let at_risk = draft.part_of(self.size, at_risk);
            let mut basis = self.basis(risk.day, events);
            basis.rests_on.push(at_risk);
            let uncertainty = self.uncertainty(risk, draft);
            let se = risk.interval[1].map(|_| risk.se);
            let mut cells = vec![
                day_cell(risk.day, draft),
                ("at_risk", at_risk.into()),
                ("events", events.into()),
                ("se", draft.estimate(se, uncertainty, Format::Decimals(4), &basis)),
            ];
            let interval = self.interval(risk, &basis, draft);
            self.tabled.insert(risk.day, interval);
            cells.extend(RISK_COLUMNS.into_iter().zip(interval));
            cells.extend(risk.reason.map(|reason| ("reason", draft.text(reason, &basis))));
            draft.row("risk", format!("{} / {time}", self.group.key), cells);

            let percents = risk.interval.map(|share| {
                let percent = share.map(|share| 100.0 * share);
                draft.estimate(percent, uncertainty.scaled(100.0), Format::Percent, &basis)
            });
            draft.print_as_percentages(&interval, &percents, PercentUnit::Percent);
            let shown = match se {
                Some(_) => Phrase::interval(percents, Scale::Amount),
                None => phrase![percents[0]],
            };
            grid.indented_row(format!("At {time}"), [phrase![at_risk], phrase![events], shown]);
            let people = uncertainty.people;
            tabled.push(GroupAtTime { group: self.group, time, estimates, basis, people });
        }
        tabled
    }

    /// Fills the tables `at_risk` and `curve`.
    pub fn record_curve(&self, axis: &TimeAxis, draft: &mut Draft) -> CurveSeries {
        let key = |day: i32| format!("{} / {}", self.group.key, axis.key_of(day));
        let mut at_risk = Vec::new();
        for (tick, members) in axis.ticks.iter().zip(&self.risks.at_risk) {
            let count = draft.part_of(self.size, members).into();
            let cells = [day_cell(tick.day, draft), ("n", count)];
            draft.row("at_risk", key(tick.day), cells);
            at_risk.push(count);
        }
        let mut points = Vec::new();
        for risk in &self.risks.points {
            let interval = self.tabled.get(&risk.day).copied().unwrap_or_else(|| {
                let events = draft.count_kept(&risk.events, Keep::Minor);
                self.add_later_events(events, draft);
                let interval = self.interval(risk, &self.basis(risk.day, events), draft);
                draft.print_as_percentages(&interval, &[], PercentUnit::Percent);
                interval
            });
            let day = day_cell(risk.day, draft);
            draft.row("curve", key(risk.day), RISK_COLUMNS.into_iter().zip(interval).chain([day]));
            points.push((risk.day, interval));
        }
        CurveSeries { label: self.group.title.clone(), points, at_risk }
    }

    /// Those up to a day are part of all the group's events, and so apart from its other endings.
    fn add_later_events(&self, earlier: CountId, draft: &mut Draft) {
        let later = draft.count(draft.members(self.events).without(draft.members(earlier)));
        draft.sum(self.events, [earlier, later]);
    }

    fn interval(&self, risk: &RiskOnDay, basis: &Basis, draft: &mut Draft) -> [CellId; 3] {
        let uncertainty = self.uncertainty(risk, draft);
        risk.interval.map(|share| draft.estimate(share, uncertainty, Format::Decimals(3), basis))
    }

    /// Without censoring, a risk is the events over the size.
    fn basis(&self, day: i32, events: CountId) -> Basis {
        let mut basis = Basis { reveals: vec![events], ..Basis::of_test([self.size]) };
        let earlier = self.small_risk_set.filter(|(first_day, _)| *first_day <= day);
        basis.rests_on.extend(earlier.map(|(_, few)| few));
        basis
    }

    fn uncertainty(&self, risk: &RiskOnDay, draft: &Draft) -> Uncertainty {
        Uncertainty { se: risk.se, people: draft.members(self.size).people }
    }
}

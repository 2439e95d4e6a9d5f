//! Who is at risk on each day that has an event, and sums over those days and rows.
//!
//! No sum here is a difference of running totals: with large hazard ratios, that loses all digits.

use std::ops::Range;

use rayon::prelude::*;

use super::censoring::CensoringCurve;
use super::event_days::{DayPositions, by_last_day};
use crate::stats::model::by_row::add_scaled;
use crate::stats::spell::{Spell, SpellEnding};

/// A spell that holds at least one day with an event in its stratum.
pub(super) struct RiskRow {
    /// The first and last of its days, as positions in [`RiskSets::days`].
    pub first: u32,
    pub last: u32,
    pub weight: f64,
    pub is_event: bool,
    days: RowDays,
}

/// The days on which a row is at risk.
#[derive(Clone, Copy, PartialEq)]
enum RowDays {
    /// From its stratum's first to `last`.
    FromStart,
    /// From a later `first` to `last`.
    Late,
    /// After a competing event: from `first` on, with a weight that changes from day to day.
    AfterCompeting,
}

/// A day on which a stratum has events.
pub(super) struct EventDay {
    pub day: i32,
    pub events: u32,
    pub weight: f64,
    stratum: u32,
    pub opens_stratum: bool,
    /// The rows whose last day it is, with those that have the event first.
    pub rows: Range<usize>,
}

pub(super) struct RiskSets {
    /// By last day. Those after a competing event follow, as second rows of their spells.
    pub rows: Vec<RiskRow>,
    /// Where each row stands among the spells.
    pub sources: Vec<u32>,
    /// For each row.
    pub offset: Option<Vec<f64>>,
    /// By stratum, then by day.
    pub days: Vec<EventDay>,
    has_late_rows: bool,
    /// For each day, the factor by which the weight after a competing event has changed since the
    /// one before. Empty for cause-specific hazards.
    weight_changes: Vec<f64>,
}

impl EventDay {
    pub fn failing(&self) -> Range<usize> {
        self.rows.start..self.rows.start + self.events as usize
    }
}

impl RiskSets {
    pub fn new(spells: &[Spell], strata: Option<&[u32]>) -> RiskSets {
        let stratum = |at: usize| strata.map_or(0, |strata| strata[at]);
        let events = spells.iter().enumerate().filter(|(_, spell)| spell.is_event());
        let mut keys: Vec<(u32, i32)> =
            events.map(|(at, spell)| (stratum(at), spell.end)).collect();
        keys.par_sort_unstable();
        keys.dedup();
        let opens_stratum = |at: usize| at == 0 || keys[at - 1].0 != keys[at].0;
        let positions = DayPositions::new(&keys, spells.len());
        let ranges = spells.par_iter().enumerate().map(|(at, spell)| {
            [spell.start, spell.end].map(|day| positions.after(stratum(at), day))
        });
        let ranges: Vec<[u32; 2]> = ranges.collect();
        let sources = by_last_day(spells, &ranges, keys.len());
        let rows = sources.par_iter().map(|at| {
            let spell = &spells[*at as usize];
            let [first, end] = ranges[*at as usize];
            let days =
                if opens_stratum(first as usize) { RowDays::FromStart } else { RowDays::Late };
            RiskRow { first, last: end - 1, weight: spell.weight, is_event: spell.is_event(), days }
        });
        let rows: Vec<RiskRow> = rows.collect();

        let mut days: Vec<EventDay> = Vec::new();
        for (at, ending) in rows.chunk_by(|one, other| one.last == other.last).enumerate() {
            let start = days.last().map_or(0, |day| day.rows.end);
            let events = ending.iter().filter(|row| row.is_event);
            days.push(EventDay {
                day: keys[at].1,
                events: events.clone().count() as u32,
                weight: events.map(|row| row.weight).sum(),
                stratum: keys[at].0,
                opens_stratum: opens_stratum(at),
                rows: start..start + ending.len(),
            });
        }
        let has_late_rows = rows.iter().any(|row| row.days == RowDays::Late);
        RiskSets { rows, sources, offset: None, days, has_late_rows, weight_changes: Vec::new() }
    }

    /// The weights of all who have had a competing event change by the same factor from one day to
    /// the next, so each needs only one more row, with its weight on the next day that has an event.
    pub fn of_subdistribution(spells: &[Spell], strata: Option<&[u32]>) -> RiskSets {
        let mut sets = RiskSets::new(spells, strata);
        let censoring = CensoringCurve::new(spells);
        let chances = Vec::from_iter(sets.days.iter().map(|day| censoring.on(day.day)));
        let changes = sets.days.iter().enumerate().map(|(at, day)| match day.opens_stratum {
            true => 0.0,
            false => chances[at].since(chances[at - 1]),
        });
        sets.weight_changes = changes.collect();
        for (at, spell) in spells.iter().enumerate() {
            if spell.ending != SpellEnding::Competing {
                continue;
            }
            let stratum = strata.map_or(0, |strata| strata[at]);
            let next =
                sets.days.partition_point(|day| (day.stratum, day.day) <= (stratum, spell.end));
            if sets.days.get(next).is_some_and(|day| day.stratum == stratum) {
                sets.sources.push(at as u32);
                sets.rows.push(RiskRow {
                    first: next as u32,
                    last: next as u32,
                    weight: spell.weight * chances[next].since(censoring.on(spell.end)),
                    is_event: false,
                    days: RowDays::AfterCompeting,
                });
            }
        }
        sets
    }

    /// For each day, `width` sums over those at risk and `width` over those who have the event.
    /// `add` adds a row's values to some sums.
    pub fn sums_by_day(
        &self,
        width: usize,
        add: impl Fn(usize, &mut [f64]) + Sync,
    ) -> (Vec<f64>, Vec<f64>) {
        let count = self.days.len();
        let mut at_risk = vec![0.0; count * width];
        let mut failing = vec![0.0; count * width];
        let sums = at_risk.par_chunks_mut(width).zip(failing.par_chunks_mut(width));
        sums.zip(&self.days).for_each(|((at_risk, failing), day)| {
            for (position, row) in day.rows.clone().zip(&self.rows[day.rows.clone()]) {
                if row.days == RowDays::FromStart {
                    add(position, at_risk);
                }
            }
            day.failing().for_each(|position| add(position, failing));
        });
        // A row that is not late is at risk on all days of its stratum before its last, too.
        for day in (1..count).rev().filter(|day| !self.days[*day].opens_stratum) {
            add_within(&mut at_risk, width, day - 1, day);
        }
        // Late rows are added to the nodes that cover their days, and each node to its children.
        if self.has_late_rows {
            let mut tree = vec![0.0; 2 * count * width];
            for (position, row) in self.rows_with(RowDays::Late) {
                self.nodes(row, |node| add(position, &mut tree[node * width..][..width]));
            }
            (2..2 * count).for_each(|node| add_within(&mut tree, width, node, node / 2));
            add_scaled(&mut at_risk, 1.0, &tree[count * width..]);
        }
        if !self.weight_changes.is_empty() {
            let mut competed = vec![0.0; count * width];
            for (position, row) in self.rows_with(RowDays::AfterCompeting) {
                add(position, &mut competed[row.first as usize * width..][..width]);
            }
            for (day, change) in self.weight_changes.iter().enumerate().skip(1) {
                add_scaled_within(&mut competed, width, day, day - 1, *change);
            }
            add_scaled(&mut at_risk, 1.0, &competed);
        }
        (at_risk, failing)
    }

    fn rows_with(&self, days: RowDays) -> impl Iterator<Item = (usize, &RiskRow)> {
        self.rows.iter().enumerate().filter(move |(_, row)| row.days == days)
    }

    /// Prepares to sum `width` values a day over the days of any row.
    pub fn over_days(&self, width: usize, mut values: Vec<f64>) -> OverDays<'_> {
        let count = self.days.len();
        let mut tree = Vec::new();
        if self.has_late_rows {
            tree = [vec![0.0; count * width], values.clone()].concat();
            (2..2 * count).rev().for_each(|node| add_within(&mut tree, width, node / 2, node));
        }
        let mut remaining = values[..self.weight_changes.len() * width].to_vec();
        for (day, change) in self.weight_changes.iter().enumerate().skip(1).rev() {
            add_scaled_within(&mut remaining, width, day - 1, day, *change);
        }
        for day in (1..count).filter(|day| !self.days[*day].opens_stratum) {
            add_within(&mut values, width, day, day - 1);
        }
        OverDays { sets: self, width, running: values, tree, remaining }
    }

    /// The nodes of a segment tree over the days that together make up a row's days.
    fn nodes(&self, row: &RiskRow, mut visit: impl FnMut(usize)) {
        let leaves = self.days.len();
        let mut from = leaves + row.first as usize;
        let mut to = leaves + row.last as usize + 1;
        while from < to {
            if from % 2 == 1 {
                visit(from);
            }
            if to % 2 == 1 {
                visit(to - 1);
            }
            from = from.div_ceil(2);
            to /= 2;
        }
    }
}

fn add_within(values: &mut [f64], width: usize, target: usize, source: usize) {
    add_scaled_within(values, width, target, source, 1.0);
}

#[inline]
fn add_scaled_within(values: &mut [f64], width: usize, target: usize, source: usize, factor: f64) {
    (0..width).for_each(|at| values[target * width + at] += factor * values[source * width + at]);
}

/// Values for each day, ready to be summed over the days of any row.
pub(super) struct OverDays<'a> {
    sets: &'a RiskSets,
    width: usize,
    /// Totals from each stratum's first day.
    running: Vec<f64>,
    tree: Vec<f64>,
    /// Totals to each stratum's last day, under the weights that follow a competing event.
    remaining: Vec<f64>,
}

impl OverDays<'_> {
    /// For a width of 1.
    #[inline(always)]
    pub fn sum(&self, row: &RiskRow) -> f64 {
        match row.days {
            RowDays::FromStart => self.running[row.last as usize],
            RowDays::Late => {
                let mut sum = 0.0;
                self.sets.nodes(row, |node| sum += self.tree[node]);
                sum
            }
            RowDays::AfterCompeting => self.remaining[row.first as usize],
        }
    }

    pub fn add(&self, row: &RiskRow, factor: f64, sums: &mut [f64]) {
        let width = self.width;
        match row.days {
            RowDays::FromStart => {
                add_scaled(sums, factor, &self.running[row.last as usize * width..])
            }
            RowDays::Late => {
                self.sets.nodes(row, |node| add_scaled(sums, factor, &self.tree[node * width..]))
            }
            RowDays::AfterCompeting => {
                add_scaled(sums, factor, &self.remaining[row.first as usize * width..])
            }
        }
    }
}

//! Who is at risk on each day that has an event, and sums over those days and rows.
//!
//! No sum here is a difference of running totals: with large hazard ratios, that loses all digits.

use std::ops::Range;

use rayon::prelude::*;

use crate::stats::Spell;
use crate::stats::design::add_scaled;

/// A spell that holds at least one day with an event in its stratum.
pub(super) struct Row {
    /// The first and last of its days, as positions in [`RiskSets::days`].
    pub first: u32,
    pub last: u32,
    pub weight: f64,
    pub is_event: bool,
    /// Whether it starts after its stratum's first event.
    pub is_late: bool,
}

/// A day on which a stratum has events.
pub(super) struct EventDay {
    pub day: i32,
    pub events: u32,
    pub weight: f64,
    pub opens_stratum: bool,
    /// The rows whose last day it is, with those that have the event first.
    pub rows: Range<usize>,
}

pub struct RiskSets {
    /// By last day.
    pub(super) rows: Vec<Row>,
    /// Where each row stands among the spells.
    pub(super) sources: Vec<u32>,
    /// By stratum, then by day.
    pub(super) days: Vec<EventDay>,
    has_late_rows: bool,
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
        let row = |(at, spell): (usize, &Spell)| {
            let [first, end] = [spell.start, spell.end]
                .map(|day| keys.partition_point(|key| *key <= (stratum(at), day)));
            let row = || Row {
                first: first as u32,
                last: end as u32 - 1,
                weight: spell.weight,
                is_event: spell.is_event(),
                is_late: !opens_stratum(first),
            };
            (first < end).then(|| (row(), at as u32))
        };
        let mut rows: Vec<(Row, u32)> = spells.par_iter().enumerate().filter_map(row).collect();
        rows.par_sort_unstable_by_key(|(row, source)| (row.last, !row.is_event, *source));
        let (rows, sources): (Vec<Row>, Vec<u32>) = rows.into_iter().unzip();

        let mut days: Vec<EventDay> = Vec::new();
        for (at, own) in rows.chunk_by(|one, other| one.last == other.last).enumerate() {
            let start = days.last().map_or(0, |day| day.rows.end);
            let events = || own.iter().filter(|row| row.is_event);
            days.push(EventDay {
                day: keys[at].1,
                events: events().count() as u32,
                weight: events().map(|row| row.weight).sum(),
                opens_stratum: opens_stratum(at),
                rows: start..start + own.len(),
            });
        }
        RiskSets { has_late_rows: rows.iter().any(|row| row.is_late), rows, sources, days }
    }

    /// For each day, `width` sums over those at risk and `width` over those who have the event.
    /// `add` adds a row's values to some sums.
    pub(super) fn sums_by_day(
        &self,
        width: usize,
        add: impl Fn(usize, &mut [f64]) + Sync,
    ) -> (Vec<f64>, Vec<f64>) {
        let count = self.days.len();
        let (mut at_risk, mut failing) = (vec![0.0; count * width], vec![0.0; count * width]);
        let sums = at_risk.par_chunks_mut(width).zip(failing.par_chunks_mut(width));
        sums.zip(&self.days).for_each(|((at_risk, failing), day)| {
            for (position, row) in day.rows.clone().zip(&self.rows[day.rows.clone()]) {
                if !row.is_late {
                    add(position, at_risk);
                }
            }
            day.failing().for_each(|position| add(position, failing));
        });
        for day in (1..count).rev().filter(|day| !self.days[*day].opens_stratum) {
            add_within(&mut at_risk, width, day - 1, day);
        }
        if self.has_late_rows {
            let mut tree = vec![0.0; 2 * count * width];
            for (position, row) in self.rows.iter().enumerate().filter(|(_, row)| row.is_late) {
                self.nodes(row, |node| add(position, &mut tree[node * width..][..width]));
            }
            (2..2 * count).for_each(|node| add_within(&mut tree, width, node, node / 2));
            add_scaled(&mut at_risk, 1.0, &tree[count * width..]);
        }
        (at_risk, failing)
    }

    /// Prepares to sum `width` values a day over the days of any row.
    pub(super) fn over_days(&self, width: usize, mut values: Vec<f64>) -> OverDays<'_> {
        let count = self.days.len();
        let mut tree = Vec::new();
        if self.has_late_rows {
            tree = [vec![0.0; count * width], values.clone()].concat();
            (2..2 * count).rev().for_each(|node| add_within(&mut tree, width, node / 2, node));
        }
        for day in (1..count).filter(|day| !self.days[*day].opens_stratum) {
            add_within(&mut values, width, day, day - 1);
        }
        OverDays { sets: self, width, running: values, tree }
    }

    /// The nodes of a segment tree over the days that together make up a row's days.
    fn nodes(&self, row: &Row, mut visit: impl FnMut(usize)) {
        let leaves = self.days.len();
        let (mut from, mut to) = (leaves + row.first as usize, leaves + row.last as usize + 1);
        while from < to {
            if from % 2 == 1 {
                visit(from);
            }
            if to % 2 == 1 {
                visit(to - 1);
            }
            (from, to) = (from.div_ceil(2), to / 2);
        }
    }
}

fn add_within(values: &mut [f64], width: usize, target: usize, source: usize) {
    (0..width).for_each(|at| values[target * width + at] += values[source * width + at]);
}

pub(super) struct OverDays<'a> {
    sets: &'a RiskSets,
    width: usize,
    /// Totals from each stratum's first day.
    running: Vec<f64>,
    tree: Vec<f64>,
}

impl OverDays<'_> {
    /// For a width of 1.
    #[inline(always)]
    pub fn sum(&self, row: &Row) -> f64 {
        if !row.is_late {
            return self.running[row.last as usize];
        }
        let mut sum = 0.0;
        self.sets.nodes(row, |node| sum += self.tree[node]);
        sum
    }

    pub fn add(&self, row: &Row, factor: f64, sums: &mut [f64]) {
        if row.is_late {
            self.sets.nodes(row, |node| add_scaled(sums, factor, &self.tree[node * self.width..]));
        } else {
            add_scaled(sums, factor, &self.running[row.last as usize * self.width..]);
        }
    }
}

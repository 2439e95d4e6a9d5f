//! The columns that trees split on: one for a number, a condition, a level or a code.

use std::ops::Range;

use rayon::prelude::*;

use super::{FEATURES, MIN_PEOPLE};
use crate::base::diagnostic::Diagnostic;
use crate::frame::{Values, Variable};
use crate::methods::shared::input::Input;
use crate::methods::shared::levels::pooled;
use crate::methods::shared::rows::Rows;

/// A number with more distinct values is cut into this many bins of about equal size.
const MOST_BINS: usize = 4096;
/// Rows times columns. A flag takes a bit for each row.
const MOST_CELLS: usize = 40_000_000_000;

pub(super) struct Features {
    /// The key and the title of each variable or code.
    pub names: Vec<(String, String)>,
    /// Only those that differ between rows.
    pub columns: Vec<Column>,
    /// Where each feature's columns start, and where the last one's end.
    column_starts: Vec<usize>,
    /// The columns of the flags that each row has, which are few, and where each row's start.
    flags: Vec<u32>,
    flag_starts: Vec<usize>,
}

pub(super) struct Column {
    /// A position among the names.
    pub feature: usize,
    pub cells: Cells,
}

pub(super) enum Cells {
    Flag {
        /// For a category, the level that it stands for.
        level: Option<String>,
        bits: Vec<u64>,
    },
    /// Each row's bin, and each bin's least and greatest value.
    Number { bins: Vec<u16>, bounds: Vec<(f64, f64)> },
}

impl Cells {
    /// 0 or 1 for a flag.
    #[inline]
    pub fn bin(&self, row: u32) -> u16 {
        match self {
            Cells::Flag { bits, .. } => (bits[row as usize / 64] >> (row % 64) & 1) as u16,
            Cells::Number { bins, .. } => bins[row as usize],
        }
    }

    fn flag(level: Option<String>, holders: Vec<u32>, rows: usize) -> Option<Cells> {
        let mut bits = vec![0_u64; rows.div_ceil(64)];
        holders.iter().for_each(|row| bits[*row as usize / 64] |= 1 << (row % 64));
        (1..rows).contains(&holders.len()).then_some(Cells::Flag { level, bits })
    }

    fn number(numbers: &[f64]) -> Option<Cells> {
        let mut sorted = numbers.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let runs: Vec<&[f64]> = sorted.chunk_by(|one, other| one == other).collect();
        let size = if runs.len() > MOST_BINS { sorted.len().div_ceil(MOST_BINS - 1) } else { 1 };
        let (mut bounds, mut filled): (Vec<(f64, f64)>, usize) = (Vec::new(), size);
        for run in runs {
            match bounds.last_mut() {
                Some(last) if filled < size => (last.1, filled) = (run[0], filled + run.len()),
                _ => {
                    bounds.push((run[0], run[0]));
                    filled = run.len();
                }
            }
        }
        let bins = numbers
            .iter()
            .map(|number| bounds.partition_point(|(_, greatest)| greatest < number) as u16)
            .collect();
        (bounds.len() > 1).then_some(Cells::Number { bins, bounds })
    }

    /// The rows that have a flag. A number has none.
    fn holders(&self) -> impl Iterator<Item = usize> {
        let bits = if let Cells::Flag { bits, .. } = self { &bits[..] } else { &[] };
        bits.iter().enumerate().flat_map(|(word, bits)| {
            std::iter::successors(Some(*bits), |rest| Some(rest & rest.wrapping_sub(1)))
                .take_while(|rest| *rest != 0)
                .map(move |rest| 64 * word + rest.trailing_zeros() as usize)
        })
    }
}

impl Features {
    pub fn new(input: &Input, rows: &Rows) -> Result<Features, Diagnostic> {
        let (frame, used) = (input.frame, &rows.used);
        let variables: Vec<&Variable> = frame.variables(FEATURES.name).collect();
        let items = frame.items(FEATURES.name);
        let mut holders = vec![Vec::new(); items.map_or(0, |items| items.items.len())];
        for (row, at) in used.iter().zip(0..).filter(|_| items.is_some()) {
            for (_, item) in items.map_or(&[][..], |items| items.of(*row)) {
                let own: &mut Vec<u32> = &mut holders[*item as usize];
                own.extend((own.last() != Some(&at)).then_some(at));
            }
        }
        let least = input.threshold(MIN_PEOPLE.name).0 as usize;
        let is_common = |holders: &Vec<u32>| {
            let mut people = std::collections::BTreeSet::new();
            holders
                .iter()
                .any(|at| people.insert(frame.person[used[*at as usize]]) && people.len() >= least)
        };
        let codes: Vec<_> = items
            .into_iter()
            .flat_map(|items| &items.items)
            .zip(holders)
            .filter(|(_, holders)| is_common(holders))
            .collect();
        let levels = |variable: &&Variable| {
            if let Values::Category(category) = &variable.values {
                category.levels.len()
            } else {
                16
            }
        };
        if (codes.len() + variables.iter().map(levels).sum::<usize>()) * used.len() > MOST_CELLS {
            return Err(input.past_limit(
                FEATURES.name,
                "cells",
                MOST_CELLS,
                "cut codes with `length:`, or raise `min_people:`",
            ));
        }

        let mut names: Vec<(String, String)> = variables
            .iter()
            .map(|variable| (variable.name.clone(), variable.label.clone()))
            .collect();
        let mut cells: Vec<Vec<Cells>> =
            variables.par_iter().map(|variable| of_variable(input, variable, used)).collect();
        for (item, holders) in codes {
            names.push((item.key.clone(), item.title()));
            cells.push(Vec::from_iter(Cells::flag(None, holders, used.len())));
        }
        let columns = cells
            .into_iter()
            .enumerate()
            .flat_map(|(feature, own)| own.into_iter().map(move |cells| Column { feature, cells }));
        Ok(Features::of_columns(names, columns.collect(), used.len()))
    }

    fn of_columns(names: Vec<(String, String)>, columns: Vec<Column>, rows: usize) -> Features {
        let mut flag_starts = vec![0; rows + 1];
        columns
            .iter()
            .flat_map(|column| column.cells.holders())
            .for_each(|row| flag_starts[row + 1] += 1);
        (0..rows).for_each(|row| flag_starts[row + 1] += flag_starts[row]);
        let (mut flags, mut next) = (vec![0; flag_starts[rows]], flag_starts.clone());
        for (column, position) in columns.iter().zip(0..) {
            for row in column.cells.holders() {
                flags[next[row]] = position;
                next[row] += 1;
            }
        }
        let start = |feature: usize| columns.partition_point(|column| column.feature < feature);
        let column_starts = (0..=names.len()).map(start).collect();
        Features { names, columns, column_starts, flags, flag_starts }
    }

    pub fn columns_of(&self, feature: usize) -> Range<usize> {
        self.column_starts[feature]..self.column_starts[feature + 1]
    }

    #[inline]
    pub fn flags_of(&self, row: u32) -> &[u32] {
        &self.flags[self.flag_starts[row as usize]..self.flag_starts[row as usize + 1]]
    }
}

fn of_variable(input: &Input, variable: &Variable, used: &[usize]) -> Vec<Cells> {
    let Some(category) = variable.values.as_category() else {
        let Values::Number(numbers) = &variable.values else { unreachable!("all else has levels") };
        return Vec::from_iter(Cells::number(&Vec::from_iter(
            used.iter().filter_map(|row| numbers[*row]),
        )));
    };
    let category = pooled(category, input.frame, input.policy);
    let mut holders = vec![Vec::new(); category.levels.len()];
    used.iter().zip(0..).for_each(|(row, at)| {
        category.level_of(*row).into_iter().for_each(|level| holders[level].push(at))
    });
    let is_condition = matches!(variable.values, Values::Condition(_));
    // Of two levels, the second says all that the first does.
    let levels = category.levels.into_iter().zip(holders);
    let skipped = usize::from(levels.len() == 2);
    levels
        .skip(skipped)
        .filter_map(|(level, holders)| {
            Cells::flag((!is_condition).then_some(level.name), holders, used.len())
        })
        .collect()
}

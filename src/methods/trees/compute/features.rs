//! The columns that trees split on: one for a number, a condition, a level or a code.

use std::collections::BTreeSet;
use std::ops::Range;

use rayon::prelude::*;

use crate::base::diagnostic::Diagnostic;
use crate::frame::{Item, Values, Variable};
use crate::methods::shared::input::Input;
use crate::methods::shared::levels::pooled;
use crate::stats::bits::set_bits;

/// A number with more distinct values is cut into this many bins of about equal size.
const MOST_BINS: usize = 4096;
/// Rows times columns. A flag takes a bit for each row.
const MOST_CELLS: usize = 40_000_000_000;

pub struct Features {
    /// The key and the title of each variable or code.
    pub names: Vec<(String, String)>,
    /// Only those that differ between rows.
    pub columns: Vec<FeatureColumn>,
    /// Where each feature's columns start, and where the last one's end.
    column_starts: Vec<usize>,
    /// The columns of the flags that each row has, which are few, and where each row's start.
    flags: Vec<u32>,
    flag_starts: Vec<usize>,
}

pub struct FeatureColumn {
    /// A position among the names.
    pub feature: usize,
    pub values: FeatureValues,
}

pub enum FeatureValues {
    Flag {
        /// For a category, the level that it stands for.
        level: Option<String>,
        bits: Vec<u64>,
    },
    /// Each row's bin, and each bin's least and greatest value.
    Number { bins: Vec<u16>, bounds: Vec<(f64, f64)> },
}

impl FeatureValues {
    /// 0 or 1 for a flag.
    #[inline]
    pub fn bin(&self, row: u32) -> u16 {
        match self {
            FeatureValues::Flag { bits, .. } => (bits[row as usize / 64] >> (row % 64) & 1) as u16,
            FeatureValues::Number { bins, .. } => bins[row as usize],
        }
    }

    fn flag(level: Option<String>, occurrences: Vec<u32>, rows: usize) -> Option<FeatureValues> {
        let mut bits = vec![0_u64; rows.div_ceil(64)];
        occurrences.iter().for_each(|row| bits[*row as usize / 64] |= 1 << (row % 64));
        (1..rows).contains(&occurrences.len()).then_some(FeatureValues::Flag { level, bits })
    }

    fn number(numbers: &[f64]) -> Option<FeatureValues> {
        let mut sorted = numbers.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let runs: Vec<&[f64]> = sorted.chunk_by(|one, other| one == other).collect();
        let size = if runs.len() > MOST_BINS { sorted.len().div_ceil(MOST_BINS - 1) } else { 1 };
        let mut bounds: Vec<(f64, f64)> = Vec::new();
        let mut filled = size;
        for run in runs {
            if filled >= size {
                bounds.push((run[0], run[0]));
                filled = 0;
            }
            let last = bounds.len() - 1;
            bounds[last].1 = run[0];
            filled += run.len();
        }
        let bins = numbers.iter().map(|x| bounds.partition_point(|(_, greatest)| greatest < x));
        let bins = bins.map(|bin| bin as u16).collect();
        (bounds.len() > 1).then_some(FeatureValues::Number { bins, bounds })
    }

    /// The rows that have a flag. A number has none.
    fn occurrences(&self) -> impl Iterator<Item = usize> {
        let bits = if let FeatureValues::Flag { bits, .. } = self { &bits[..] } else { &[] };
        let words = bits.iter().enumerate();
        words.flat_map(|(at, word)| set_bits(*word).map(move |bit| 64 * at + bit))
    }
}

impl Features {
    /// Rows are from here on positions among `used`.
    pub fn new(input: &Input, used: &[usize]) -> Result<Features, Diagnostic> {
        let variables = Vec::from_iter(input.frame.variables("features"));
        let codes = common_codes(input, used);
        let bits = variables.iter().map(|variable| match &variable.values {
            Values::Category(category) => category.levels.len(),
            _ => u16::BITS as usize,
        });
        if (codes.len() + bits.sum::<usize>()) * used.len() > MOST_CELLS {
            let help = "cut codes with `length:`, or raise `min_people:`";
            return Err(input.past_limit("features", "cells", MOST_CELLS, help));
        }

        let names =
            variables.iter().map(|variable| (variable.name.clone(), variable.label.clone()));
        let mut names = Vec::from_iter(names);
        let mut by_feature: Vec<Vec<FeatureValues>> =
            variables.par_iter().map(|variable| of_variable(input, variable, used)).collect();
        for (item, occurrences) in codes {
            names.push((item.key.clone(), item.title()));
            by_feature.push(Vec::from_iter(FeatureValues::flag(None, occurrences, used.len())));
        }
        let columns = by_feature.into_iter().enumerate().flat_map(|(feature, columns)| {
            columns.into_iter().map(move |values| FeatureColumn { feature, values })
        });
        let columns = Vec::from_iter(columns);
        let (flags, flag_starts) = flags_by_row(&columns, used.len());
        let starts = (0..=names.len()).map(|at| columns.partition_point(|next| next.feature < at));
        Ok(Features { column_starts: starts.collect(), names, columns, flags, flag_starts })
    }

    pub fn columns_of(&self, feature: usize) -> Range<usize> {
        self.column_starts[feature]..self.column_starts[feature + 1]
    }

    #[inline]
    pub fn flags_of(&self, row: u32) -> &[u32] {
        &self.flags[self.flag_starts[row as usize]..self.flag_starts[row as usize + 1]]
    }
}

/// A counting sort of the flags by row: their columns, and where each row's start.
fn flags_by_row(columns: &[FeatureColumn], rows: usize) -> (Vec<u32>, Vec<usize>) {
    let mut starts = vec![0; rows + 1];
    columns
        .iter()
        .flat_map(|column| column.values.occurrences())
        .for_each(|row| starts[row + 1] += 1);
    (0..rows).for_each(|row| starts[row + 1] += starts[row]);
    let mut flags = vec![0; starts[rows]];
    let mut next = starts.clone();
    for (column, position) in columns.iter().zip(0..) {
        for row in column.values.occurrences() {
            flags[next[row]] = position;
            next[row] += 1;
        }
    }
    (flags, starts)
}

/// The codes that `min_people:` have, each with its rows.
fn common_codes<'a>(input: &Input<'a>, used: &[usize]) -> Vec<(&'a Item, Vec<u32>)> {
    let Some(items) = input.frame.items("features") else { return Vec::new() };
    let mut occurrences: Vec<Vec<u32>> = vec![Vec::new(); items.items.len()];
    for (row, at) in used.iter().zip(0..) {
        for (_, item) in items.of(*row) {
            let rows = &mut occurrences[*item as usize];
            rows.extend((rows.last() != Some(&at)).then_some(at));
        }
    }
    let least = input.threshold("min_people").0 as usize;
    let common = items.items.iter().zip(occurrences).filter(|(_, rows)| {
        let mut seen = BTreeSet::new();
        let mut people = rows.iter().map(|at| input.frame.person[used[*at as usize]]);
        people.any(|person| seen.insert(person) && seen.len() >= least)
    });
    common.collect()
}

fn of_variable(input: &Input, variable: &Variable, used: &[usize]) -> Vec<FeatureValues> {
    let Some(category) = variable.values.as_category() else {
        let Values::Number(numbers) = &variable.values else { unreachable!("all else has levels") };
        let known = Vec::from_iter(used.iter().filter_map(|row| numbers.get(*row)));
        return Vec::from_iter(FeatureValues::number(&known));
    };
    let category = pooled(category, input.frame, input.policy);
    let mut occurrences = vec![Vec::new(); category.levels.len()];
    used.iter().zip(0..).for_each(|(row, at)| {
        category.level_of(*row).into_iter().for_each(|level| occurrences[level].push(at))
    });
    let is_condition = matches!(variable.values, Values::Condition(_));
    // Of two levels, the second says all that the first does.
    let levels = category.levels.into_iter().zip(occurrences);
    let skipped = usize::from(levels.len() == 2);
    let flags = levels.skip(skipped).filter_map(|(level, occurrences)| {
        FeatureValues::flag((!is_condition).then_some(level.name), occurrences, used.len())
    });
    flags.collect()
}

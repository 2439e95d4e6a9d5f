//! Columns of numbers, dates and categories, and how the parts that threads read become one.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::sparse_numbers::SparseNumbers;
use super::whole_ids::{self, IdCell};
use crate::base::day::Day;
use crate::base::numbers::{Numbers, count_where, gather, joined};
use crate::plan::ColumnShape;

/// A column of events is sparse if the tables that have it hold at most one event in so many.
const SPARSE_ONE_IN: usize = 3;

#[derive(Debug, Clone, PartialEq)]
pub enum Column {
    Numbers(Arc<Numbers>),
    /// Only of events.
    SparseNumbers(SparseNumbers),
    Dates(Vec<Option<Day>>),
    /// Levels are sorted. Values count them from 1, and 0 stands for missing.
    Categories {
        levels: Vec<String>,
        values: Vec<u32>,
    },
}

impl Column {
    #[inline]
    pub fn number(&self, row: usize) -> Option<f64> {
        match self {
            Column::Numbers(numbers) => numbers.get(row),
            Column::SparseNumbers(numbers) => numbers.get(row),
            _ => None,
        }
    }

    pub fn date(&self, row: usize) -> Option<Day> {
        let Column::Dates(dates) = self else { return None };
        dates[row]
    }

    pub fn level(&self, row: usize) -> Option<&str> {
        let Column::Categories { levels, values } = self else { return None };
        Some(&levels[values[row].checked_sub(1)? as usize])
    }

    pub fn levels(&self) -> &[String] {
        if let Column::Categories { levels, .. } = self { levels } else { &[] }
    }

    #[inline]
    pub fn is_known(&self, row: usize) -> bool {
        match self {
            Column::Numbers(_) | Column::SparseNumbers(_) => self.number(row).is_some(),
            Column::Dates(dates) => dates[row].is_some(),
            Column::Categories { values, .. } => values[row] > 0,
        }
    }

    pub fn count_known(&self) -> usize {
        match self {
            Column::Numbers(numbers) => numbers.len() - numbers.count_missing(),
            Column::SparseNumbers(numbers) => numbers.count_known(),
            Column::Dates(dates) => count_where(dates, |date| date.is_some()),
            Column::Categories { values, .. } => count_where(values, |value| value > 0),
        }
    }

    /// Equal values have equal bits.
    #[inline]
    pub(super) fn bits(&self, row: usize) -> Option<u64> {
        match self {
            // Adding 0 makes −0 the same as 0.
            Column::Numbers(_) | Column::SparseNumbers(_) => {
                self.number(row).map(|number| (number + 0.0).to_bits())
            }
            Column::Dates(dates) => dates[row].map(|day| day.number() as u64),
            Column::Categories { values, .. } => {
                Some(values[row].into()).filter(|value| *value > 0)
            }
        }
    }

    /// A missing value comes first.
    pub fn compare(&self, one: usize, other: usize) -> Ordering {
        match self {
            Column::Numbers(_) | Column::SparseNumbers(_) => {
                self.number(one).partial_cmp(&self.number(other)).unwrap_or(Ordering::Equal)
            }
            Column::Dates(dates) => dates[one].cmp(&dates[other]),
            Column::Categories { values, .. } => values[one].cmp(&values[other]),
        }
    }

    /// Adds a last row that is missing.
    pub(super) fn push_missing(&mut self) {
        match self {
            Column::Numbers(numbers) => Arc::make_mut(numbers).extend(&[f64::NAN]),
            Column::SparseNumbers(_) => unreachable!("only events have sparse columns"),
            Column::Dates(dates) => dates.push(None),
            Column::Categories { values, .. } => values.push(0),
        }
    }

    pub(super) fn gathered(&self, rows: &[u32]) -> Column {
        match self {
            Column::Numbers(numbers) => Column::Numbers(Arc::new(numbers.gathered(rows))),
            Column::SparseNumbers(numbers) => Column::SparseNumbers(numbers.gathered(rows)),
            Column::Dates(dates) => Column::Dates(gather(dates, rows)),
            Column::Categories { levels, values } => {
                Column::Categories { levels: levels.clone(), values: gather(values, rows) }
            }
        }
    }

    /// The same, without a copy of the levels.
    pub(super) fn into_gathered(self, rows: &[u32]) -> Column {
        match self {
            Column::Categories { levels, values } => {
                Column::Categories { levels, values: gather(&values, rows) }
            }
            other => other.gathered(rows),
        }
    }
}

/// Makes room for so many times as many values, and a tenth more. That is only a guess, so it may fail.
pub(super) fn reserve_times<T>(values: &mut Vec<T>, times: usize) {
    _ = values.try_reserve_exact((values.len() + values.len() / 10).saturating_mul(times));
}

/// One thread's part of a column. Its levels are numbered in the order that it met them.
#[derive(Default)]
pub(super) struct ColumnPart {
    /// It fills only one of the three, which count as those of [`Column`] do.
    pub numbers: Numbers,
    pub dates: Vec<Option<Day>>,
    pub values: Vec<u32>,
    /// In place of `values`, for a category of ids.
    pub ids: Vec<IdCell>,
    levels: Interner<String>,
}

impl ColumnPart {
    pub fn value_of(&mut self, level: &str) -> u32 {
        self.levels.intern(level) + 1
    }

    /// An empty part for values of this column, whose levels it numbers alike.
    pub fn for_values_of(column: &Column) -> ColumnPart {
        let mut part = ColumnPart::default();
        column.levels().iter().for_each(|level| _ = part.value_of(level));
        part
    }

    /// Adds these rows of the column that it was made for. `None` adds a missing value.
    pub fn extend_from(&mut self, column: &Column, rows: impl Iterator<Item = Option<usize>>) {
        match column {
            Column::Numbers(_) | Column::SparseNumbers(_) => {
                let values =
                    rows.map(|row| row.and_then(|row| column.number(row)).unwrap_or(f64::NAN));
                self.numbers.extend(&Vec::from_iter(values))
            }
            Column::Dates(dates) => self.dates.extend(rows.map(|row| dates[row?])),
            Column::Categories { values, .. } => {
                self.values.extend(rows.map(|row| row.map_or(0, |row| values[row])))
            }
        }
    }

    pub fn reserve_times(&mut self, times: usize) {
        match &mut self.numbers {
            Numbers::Bytes(bytes) => reserve_times(bytes, times),
            Numbers::Floats(floats) => reserve_times(floats, times),
        }
        reserve_times(&mut self.dates, times);
        reserve_times(&mut self.values, times);
        reserve_times(&mut self.ids, times);
    }

    /// Without the levels that only rows had which were not kept.
    fn into_levels(mut self, rows: usize) -> (Interner<String>, Vec<u32>) {
        for cell in std::mem::take(&mut self.ids) {
            let value = cell.whole().map_or(cell.value(), |id| self.value_of(&id.to_string()));
            self.values.push(value);
        }
        let mut is_used = vec![false; self.levels.count as usize + 1];
        self.values.iter().for_each(|value| is_used[*value as usize] = true);
        self.levels.numbers.retain(|_, number| is_used[*number as usize + 1]);
        self.values.resize(rows, 0);
        (self.levels, self.values)
    }

    /// As [`ColumnPart::join`] of all rows. Numbers that only small tables have take no room for the rest.
    pub fn join_of_events(shape: &ColumnShape, parts: Vec<(ColumnPart, usize)>) -> Column {
        let rows: usize = parts.iter().map(|(_, rows)| rows).sum();
        let stored: usize = parts.iter().map(|(part, _)| part.numbers.len()).sum();
        let has_floats = parts.iter().any(|(part, _)| matches!(part.numbers, Numbers::Floats(_)));
        if !has_floats || stored > rows / SPARSE_ONE_IN {
            return ColumnPart::join(shape, parts, None);
        }
        let numbers = parts.into_iter().map(|(part, rows)| (part.numbers, rows));
        Column::SparseNumbers(SparseNumbers::joined(numbers.collect()))
    }

    /// Joins parts, each with its number of rows. An empty part stands for that many missing values.
    /// With `runs`, the column has only those rows.
    pub fn join(
        shape: &ColumnShape,
        parts: Vec<(ColumnPart, usize)>,
        runs: Option<&[Range<usize>]>,
    ) -> Column {
        let has_texts = parts.iter().any(|(part, _)| part.levels.count > 0);
        let parts = parts.into_iter();
        match shape {
            ColumnShape::Number => {
                let numbers = parts.map(|(part, rows)| (part.numbers, rows));
                Column::Numbers(Arc::new(Numbers::joined(numbers.collect(), runs)))
            }
            ColumnShape::Date => {
                Column::Dates(joined(parts.map(|(part, rows)| (part.dates, rows)), None, runs))
            }
            ColumnShape::Category(_) if !has_texts => {
                let (levels, values) =
                    whole_ids::numbered(parts.map(|(part, rows)| (part.ids, rows)).collect());
                let rows = values.len();
                Column::Categories { levels, values: joined([(values, rows)].into_iter(), 0, runs) }
            }
            ColumnShape::Category(_) => {
                let (interners, values): (Vec<_>, Vec<_>) =
                    parts.map(|(part, rows)| part.into_levels(rows)).unzip();
                let (levels, renumberings) = Interner::merge(interners);
                let parts = values.into_iter().zip(renumberings).map(|(mut values, positions)| {
                    // A missing value stays 0.
                    let new_values =
                        Vec::from_iter([0].into_iter().chain(positions.iter().map(|at| at + 1)));
                    values.iter_mut().for_each(|value| *value = new_values[*value as usize]);
                    let rows = values.len();
                    (values, rows)
                });
                Column::Categories { levels, values: joined(parts, 0, runs) }
            }
        }
    }
}

/// The runs of rows that follow each other, if they are long enough to be copied whole.
pub(super) fn long_runs(rows: &[u32]) -> Option<Vec<Range<usize>>> {
    let most = rows.len() / 16;
    let runs = rows.chunk_by(|row, next| row + 1 == *next).take(most + 1);
    let runs = Vec::from_iter(runs.map(|run| run[0] as usize..run[0] as usize + run.len()));
    (runs.len() <= most).then_some(runs)
}

/// Numbers values in the order that one thread meets them.
#[derive(Default)]
pub(super) struct Interner<T> {
    numbers: HashMap<T, u32>,
    count: u32,
}

impl<T: Ord + std::hash::Hash> Interner<T> {
    pub fn intern<Q>(&mut self, value: &Q) -> u32
    where
        Q: ToOwned<Owned = T> + std::hash::Hash + Eq + ?Sized,
        T: std::borrow::Borrow<Q>,
    {
        self.numbers.get(value).copied().unwrap_or_else(|| {
            self.numbers.insert(value.to_owned(), self.count);
            self.count += 1;
            self.count - 1
        })
    }

    /// All values in sorted order, and for each interner the position there of each of its numbers.
    pub fn merge(interners: Vec<Interner<T>>) -> (Vec<T>, Vec<Vec<u32>>) {
        let mut renumberings: Vec<Vec<u32>> =
            interners.iter().map(|interner| vec![0; interner.count as usize]).collect();
        let entries = interners.into_iter().enumerate().flat_map(|(owner, interner)| {
            interner.numbers.into_iter().map(move |(value, number)| (value, owner, number))
        });
        let mut entries: Vec<(T, usize, u32)> = entries.collect();
        entries.sort_unstable();
        let mut values = Vec::new();
        for (value, owner, number) in entries {
            if values.last() != Some(&value) {
                values.push(value);
            }
            renumberings[owner][number as usize] = values.len() as u32 - 1;
        }
        (values, renumberings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_ids_are_the_levels_that_their_texts_would_be() {
        let ids = [10, 9, 0, 100, 1, 19, i64::MAX, 10, 922, 2];
        let shape = ColumnShape::Category(None);
        for text in [None, Some("10a"), Some("9")] {
            let [as_wholes, as_texts] = [true, false].map(|are_wholes| {
                let parts = ids.chunks(4).map(|ids| {
                    let mut part = ColumnPart::default();
                    let other = text.map_or(0, |text| part.value_of(text));
                    if are_wholes {
                        part.ids.extend(ids.iter().filter_map(|id| IdCell::of_whole(*id)));
                        part.ids.push(IdCell::of_value(other));
                    } else {
                        part.values = ids.iter().map(|id| part.value_of(&id.to_string())).collect();
                        part.values.push(other);
                    }
                    (part, 6)
                });
                ColumnPart::join(&shape, parts.collect(), None)
            });
            assert_eq!(as_wholes, as_texts);
        }
    }

    #[test]
    fn runs_are_copied_across_parts_of_either_form() {
        let part = |values: Vec<f64>| ColumnPart { numbers: values.into(), ..Default::default() };
        let parts = || {
            let halves = Vec::from_iter((0..40).map(|row| f64::from(row) + 0.5));
            let wholes = Vec::from_iter((0..40).map(f64::from));
            vec![(part(wholes), 40), (part(vec![]), 0), (part(vec![]), 20), (part(halves), 40)]
        };
        let rows = Vec::from_iter((70..100).chain(5..70));
        let runs = long_runs(&rows).unwrap();
        let whole = ColumnPart::join(&ColumnShape::Number, parts(), None);
        assert_eq!([39, 40, 60].map(|row| whole.number(row)), [Some(39.0), None, Some(0.5)]);
        assert_eq!(
            ColumnPart::join(&ColumnShape::Number, parts(), Some(&runs)),
            whole.gathered(&rows)
        );
    }
}

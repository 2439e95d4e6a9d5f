//! Counts and summaries of each row's events.
//!
//! Rows can be long stretches of one buffer, as for each entry of a person with many events. Once
//! going through them has cost more than an index of the buffer would, that is made and used.

use std::slice;

use super::domain::{Domain, NodeValues, PerRow};
use super::event_sets::{EventSets, SetEvent, dated};
use super::range_index::{RangeIndex, running_count, summarise};
use crate::base::day::Day;
use crate::data::Column;
use crate::plan::{Aggregate, NodeId, Summary};

impl<'a> Domain<'_, 'a> {
    pub(super) fn aggregate(&self, events: NodeId, function: &Aggregate) -> NodeValues<'a> {
        match self.crowded_parts(events) {
            // No median follows from those of the parts.
            Some(parts)
                if parts.len() > 1 && matches!(function, Aggregate::Column(Summary::Median, _)) =>
            {
                self.aggregate_parts(&[EventSets::joined(&parts)], function)
            }
            Some(parts) => self.aggregate_parts(&parts, function),
            None => self.aggregate_parts(slice::from_ref(&*self.events(events)), function),
        }
    }

    /// A row's events are those of the parts in turn.
    fn aggregate_parts(&self, parts: &[EventSets], function: &Aggregate) -> NodeValues<'a> {
        let of = |row: usize| parts.iter().map(move |part| part.of(row));
        NodeValues::Numbers(match function {
            Aggregate::Exists => {
                return NodeValues::Truths(match parts {
                    [only] => only.ranges.iter().map(|range| Some(!range.is_empty())).collect(),
                    _ => self.each_row(|row| Some(of(row).any(|it| !it.is_empty()))),
                });
            }
            Aggregate::Rows => {
                self.each_row(|row| Some(of(row).map(<[_]>::len).sum::<usize>() as f64))
            }
            Aggregate::Days => self.each_row(|row| Some(count_days_in_parts(parts, row) as f64)),
            Aggregate::Covered(from, to) => {
                let [from, to] = [*from, *to].map(|bound| self.dates(bound));
                self.each_row(|row| {
                    Some(days_covered(of(row).flatten(), from[row]?, to[row]?).into())
                })
            }
            Aggregate::Column(summary, name) => self.summarise_column(parts, *summary, name),
        })
    }

    fn summarise_column(&self, parts: &[EventSets], summary: Summary, name: &str) -> PerRow<f64> {
        let column = &self.shared.store.events.columns[name];
        let of_part = if summary == Summary::Mean { Summary::Sum } else { summary };
        let mut known = Vec::new();
        let mut results = Vec::new();
        self.each_row(|row| {
            let mut count = 0;
            results.clear();
            for part in parts {
                let index = part.index(row, name, |all| RangeIndex::new(numbers_of(all, column)));
                results.extend(if let Some((numbers, places)) = index {
                    count += numbers.count_known(&places);
                    numbers.summarise(of_part, places)
                } else {
                    known.clear();
                    known.extend(numbers_of(part.of(row), column).flatten());
                    count += known.len();
                    summarise(of_part, &mut known)
                });
            }
            let result = summarise(of_part, &mut results)?;
            let result = if summary == Summary::Mean { result / count as f64 } else { result };
            result.is_finite().then_some(result)
        })
    }
}

fn numbers_of(events: &[SetEvent], column: &Column) -> impl Iterator<Item = Option<f64>> + Clone {
    events.iter().map(|event| column.number(event.row()?))
}

fn days_covered<'e>(events: impl Iterator<Item = &'e SetEvent>, from: Day, to: Day) -> i32 {
    let mut first_uncounted = from;
    let mut days = 0;
    for (start, end) in events.filter_map(|event| event.day.zip(event.end)) {
        let past_end = end.min(to).plus_days(1);
        days += past_end.days_since(start.max(first_uncounted)).max(0);
        first_uncounted = first_uncounted.max(past_end);
    }
    days
}

/// A day may be the last of one part and the first of the next.
fn count_days_in_parts(parts: &[EventSets], row: usize) -> usize {
    let mut latest = None;
    let mut days = 0;
    for part in parts {
        if let (Some(first), Some(last)) = (part.of(row).first(), part.of(row).last()) {
            days += count_days(part, row) - usize::from(latest.is_some() && first.day == latest);
            latest = last.day;
        }
    }
    days
}

/// For each place in the buffer, how often the day has changed up to there.
fn changes_of_day(events: &[SetEvent]) -> Vec<u32> {
    running_count(events.windows(2).map(|pair| pair[0].day != pair[1].day))
}

fn count_days(events: &EventSets, row: usize) -> usize {
    let of_row = events.of(row);
    match events.index(row, "", changes_of_day) {
        Some((changes, range)) => {
            (changes[range.end - 1] - changes[range.start]) as usize
                + usize::from(of_row[0].day.is_some())
        }
        None => dated(of_row).chunk_by(|one, other| one.day == other.day).count(),
    }
}

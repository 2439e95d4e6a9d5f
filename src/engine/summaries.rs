//! Counts and summaries of each row's events.
//!
//! Rows can be long stretches of one buffer, as for each entry of a person with many events. Once
//! going through them has cost more than an index of the buffer would, that is made and used.

use std::ops::Range;

use super::domain::{Domain, NodeValues};
use super::event_sets::{EventSets, SetEvent, dated};
use crate::base::day::Day;
use crate::base::decimal;
use crate::data::Column;
use crate::plan::{Aggregate, NodeId, Summary};

impl<'a> Domain<'_, 'a> {
    pub(super) fn aggregate(&self, events: NodeId, function: &Aggregate) -> NodeValues<'a> {
        let events = self.events(events);
        NodeValues::Numbers(match function {
            Aggregate::Exists => {
                return NodeValues::Truths(self.each_row(|row| Some(!events.of(row).is_empty())));
            }
            Aggregate::Rows => self.each_row(|row| Some(events.of(row).len() as f64)),
            Aggregate::Days => self.each_row(|row| Some(count_days(&events, row) as f64)),
            Aggregate::Covered(from, to) => {
                let [from, to] = [*from, *to].map(|bound| self.dates(bound));
                self.each_row(|row| Some(days_covered(events.of(row), from[row]?, to[row]?).into()))
            }
            Aggregate::Column(summary, name) => {
                let column = &self.shared.store.events.columns[name];

                let mut known = Vec::new();
                self.each_row(|row| {
                    let result = match events.index(row, name, |all| RangeIndex::new(all, column)) {
                        Some((numbers, range)) => numbers.summarise(*summary, range),
                        None => {
                            known.clear();
                            known.extend(
                                events
                                    .of(row)
                                    .iter()
                                    .filter_map(|event| column.number(event.row()?)),
                            );
                            summarise(*summary, &mut known)
                        }
                    };
                    result.filter(|result| result.is_finite())
                })
            }
        })
    }
}

fn days_covered(events: &[SetEvent], from: Day, to: Day) -> i32 {
    let mut first_uncounted = from;
    let mut days = 0;
    for (start, end) in events.iter().filter_map(|event| event.day.zip(event.end)) {
        let past_end = end.min(to).plus_days(1);
        days += past_end.days_since(start.max(first_uncounted)).max(0);
        first_uncounted = first_uncounted.max(past_end);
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

pub(super) fn summarise(summary: Summary, numbers: &mut [f64]) -> Option<f64> {
    let all = numbers.iter().copied();
    match summary {
        Summary::Sum => all.reduce(decimal::add),
        Summary::Mean => Some(all.reduce(decimal::add)? / numbers.len() as f64),
        Summary::Min => all.reduce(f64::min),
        Summary::Max => all.reduce(f64::max),
        Summary::Median => {
            numbers.sort_unstable_by(f64::total_cmp);
            median(numbers.len(), |rank| numbers[rank])
        }
    }
}

fn median(count: usize, nth: impl Fn(usize) -> f64) -> Option<f64> {
    let lower = nth(count.checked_sub(1)? / 2);
    let upper = nth(count / 2);
    Some(if count % 2 == 1 { upper } else { decimal::add(lower, upper) / 2.0 })
}

/// The known values of one column, for all events of a buffer.
struct RangeIndex {
    /// For each place in the buffer, the known values before it.
    known_before: Vec<u32>,
    /// A tree in which the sum at `n` is of those at `2n` and `2n + 1`. The values come last.
    sums: Vec<f64>,
    sorted: Vec<f64>,
    /// A wavelet matrix of the values' ranks: for each bit from the highest, the zeros before each
    /// place, where each level has the zeros of the one above first.
    zeros_before: Vec<Vec<u32>>,
}

fn running_count(flags: impl Iterator<Item = bool>) -> Vec<u32> {
    let counts = flags.scan(0, |count, flag| {
        *count += u32::from(flag);
        Some(*count)
    });
    [0].into_iter().chain(counts).collect()
}

impl RangeIndex {
    fn new(events: &[SetEvent], column: &Column) -> RangeIndex {
        let all = events.iter().map(|event| column.number(event.row()?));
        let values = Vec::from_iter(all.clone().flatten());
        let mut sums = values.repeat(2);
        for at in (1..values.len()).rev() {
            sums[at] = decimal::add(sums[2 * at], sums[2 * at + 1]);
        }
        let mut sorted = values.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        sorted.dedup();
        let ranks = values.iter().map(|value| sorted.partition_point(|other| other < value) as u32);
        let mut ranks = Vec::from_iter(ranks);
        let bits = (0..sorted.len().next_power_of_two().ilog2()).rev();
        let zeros_before = Vec::from_iter(bits.map(|bit| {
            let zeros = running_count(ranks.iter().map(|rank| rank >> bit & 1 == 0));
            ranks.sort_by_key(|rank| rank >> bit & 1);
            zeros
        }));
        RangeIndex {
            known_before: running_count(all.map(|value| value.is_some())),
            sums,
            sorted,
            zeros_before,
        }
    }

    fn summarise(&self, summary: Summary, places: Range<usize>) -> Option<f64> {
        let [start, end] = [places.start, places.end].map(|at| self.known_before[at] as usize);
        let last = (end - start).checked_sub(1)?;
        match summary {
            Summary::Sum => Some(self.sum(start..end)),
            Summary::Mean => Some(self.sum(start..end) / (end - start) as f64),
            Summary::Min => Some(self.nth(start..end, 0)),
            Summary::Max => Some(self.nth(start..end, last)),
            Summary::Median => median(end - start, |rank| self.nth(start..end, rank)),
        }
    }

    fn sum(&self, known: Range<usize>) -> f64 {
        // Goes up from the leaves, and adds the nodes at the edges whose parents reach outside.
        let [mut start, mut end] = [known.start, known.end].map(|at| at + self.sums.len() / 2);
        let mut sum = 0.0;
        while start < end {
            for (edge, at) in [(start, start), (end, end - 1)] {
                sum = if edge % 2 == 1 { decimal::add(sum, self.sums[at]) } else { sum };
            }
            (start, end) = (start.div_ceil(2), end / 2);
        }
        sum
    }

    /// The value of rank `n` in a range, found a bit of its overall rank at a time.
    fn nth(&self, Range { mut start, mut end }: Range<usize>, mut n: usize) -> f64 {
        let mut rank = 0;
        for zeros in &self.zeros_before {
            let [before, through, all] = [start, end, zeros.len() - 1].map(|at| zeros[at] as usize);
            (start, end, rank) = match n.checked_sub(through - before) {
                None => (before, through, 2 * rank),
                Some(left) => {
                    n = left;
                    (all + start - before, all + end - through, 2 * rank + 1)
                }
            };
        }
        self.sorted[rank]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::mix;

    #[test]
    fn the_index_gives_every_summary_of_every_stretch_as_going_through_it_does() {
        let value = |at: u64| match mix(at) % 40 {
            0..8 => f64::NAN,
            draw => (draw as f64 - 20.0) / 10.0,
        };
        let column =
            Column::Numbers(std::sync::Arc::new(Vec::from_iter((0..37).map(value)).into()));
        let events = Vec::from_iter((0..37).map(|row| SetEvent::stored(row, None, None)));
        let numbers = RangeIndex::new(&events, &column);
        for (start, end) in (0..37).flat_map(|start| (start..=37).map(move |end| (start, end))) {
            for summary in
                [Summary::Sum, Summary::Mean, Summary::Median, Summary::Min, Summary::Max]
            {
                let mut known = Vec::from_iter((start..end).filter_map(|row| column.number(row)));
                assert_eq!(numbers.summarise(summary, start..end), summarise(summary, &mut known));
            }
        }
    }
}

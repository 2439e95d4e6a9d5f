//! Summaries of numbers, and an index that gives those of any range of them quickly.

use std::ops::Range;

use crate::base::decimal;
use crate::plan::Summary;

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

/// Of some values, of which any may be missing.
pub(super) struct RangeIndex {
    /// For each place, the known values before it.
    known_before: Vec<u32>,
    /// A tree in which the sum at `n` is of those at `2n` and `2n + 1`. The values come last.
    sums: Vec<f64>,
    sorted: Vec<f64>,
    /// A wavelet matrix of the values' ranks: for each bit from the highest, the zeros before each
    /// place, where each level has the zeros of the one above first.
    zeros_before: Vec<Vec<u32>>,
}

pub(super) fn running_count(flags: impl Iterator<Item = bool>) -> Vec<u32> {
    let counts = flags.scan(0, |count, flag| {
        *count += u32::from(flag);
        Some(*count)
    });
    [0].into_iter().chain(counts).collect()
}

impl RangeIndex {
    pub fn new(all: impl Iterator<Item = Option<f64>> + Clone) -> RangeIndex {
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

    pub fn count_known(&self, places: &Range<usize>) -> usize {
        (self.known_before[places.end] - self.known_before[places.start]) as usize
    }

    /// How many of the known values in a range are less than a bound.
    pub fn count_below(&self, places: Range<usize>, bound: f64) -> usize {
        let [start, end] = [places.start, places.end].map(|at| self.known_before[at] as usize);
        let mut ranks = 0..end - start;
        while !ranks.is_empty() {
            let middle = ranks.start + ranks.len() / 2;
            match self.nth(start..end, middle) < bound {
                true => ranks.start = middle + 1,
                false => ranks.end = middle,
            }
        }
        ranks.start
    }

    pub fn summarise(&self, summary: Summary, places: Range<usize>) -> Option<f64> {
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
            0..8 => None,
            draw => Some((draw as f64 - 20.0) / 10.0),
        };
        let values = Vec::from_iter((0..37).map(value));
        let numbers = RangeIndex::new(values.iter().copied());
        for (start, end) in (0..37).flat_map(|start| (start..=37).map(move |end| (start, end))) {
            for summary in
                [Summary::Sum, Summary::Mean, Summary::Median, Summary::Min, Summary::Max]
            {
                let mut known = Vec::from_iter(values[start..end].iter().flatten().copied());
                assert_eq!(numbers.summarise(summary, start..end), summarise(summary, &mut known));
            }
        }
    }
}

//! A curve, and a row of numbers at risk, are running totals, so two points of one tell how many
//! people lie between them. This admits points, the most wanted first, as long as no gap is small.

use std::collections::{BTreeSet, VecDeque};

use super::Policy;
use super::disclosure::round_down;
use crate::base::count::Count;

/// An interval with under this share of all that is counted is not halved.
const LEAST_SHARE: usize = 60;
/// A shorter interval is halved only if it has many people, and enough in both halves, or it would date a few.
const SHORT_DAYS: i32 = 14;
/// A shorter one is never halved, since a point that is then left out would mark a single day.
const LEAST_DAYS: i32 = 8;

pub struct RunningTotal {
    /// The day and the person of everything that is counted, by day.
    days: Vec<(i32, u32)>,
    /// The totals that are published. Zero always is.
    known: BTreeSet<usize>,
    policy: Policy,
}

impl RunningTotal {
    pub fn new(mut days: Vec<(i32, u32)>, policy: Policy) -> RunningTotal {
        days.sort_unstable();
        RunningTotal { known: [0].into(), days, policy }
    }

    pub fn total_through(&self, day: i32) -> usize {
        self.days.partition_point(|(counted, _)| *counted <= day)
    }

    pub fn days(&self) -> impl Iterator<Item = i32> {
        self.days.iter().map(|(day, _)| *day)
    }

    /// Its people are counted no further than `min_cell`.
    pub fn count(&self, range: std::ops::Range<usize>) -> Count {
        let mut people = BTreeSet::new();
        for (_, person) in &self.days[range.clone()] {
            if people.insert(*person) && people.len() as u64 >= self.policy.min_cell {
                break;
            }
        }
        Count { rows: range.len() as u64, people: people.len() as u64 }
    }

    /// The small count that the total through this day would give away, if any.
    pub fn exposed_by(&self, day: i32) -> Option<Count> {
        let total = self.total_through(day);
        let before = self.known.range(..=total).next_back().map(|before| *before..total);
        (before.into_iter().chain(self.known.range(total..).next().map(|after| total..*after)))
            .map(|gap| self.count(gap))
            .find(|gap| self.policy.is_small(gap.people))
    }

    /// As `exposed_by`; if there is none, the total is from now on known.
    pub fn admit(&mut self, day: i32) -> Option<Count> {
        let exposed = self.exposed_by(day);
        self.known.extend(exposed.is_none().then(|| self.total_through(day)));
        exposed
    }

    fn has_enough(&self, after: i32, through: i32) -> bool {
        self.policy
            .may_name(self.count(self.total_through(after)..self.total_through(through)).people)
    }

    /// The days on which a curve may have points. It has them on the `fixed` days, and on those
    /// midpoints between that leave no small gap. So none is an event's own day.
    pub fn grid(&mut self, fixed: &[i32]) -> BTreeSet<i32> {
        let totals = fixed.iter().map(|day| self.total_through(*day));
        self.known.extend(Vec::from_iter(totals.chain([self.days.len()])));
        let mut grid = BTreeSet::from_iter(fixed.iter().copied());
        let ends = Vec::from_iter(grid.iter().copied());
        let mut intervals = VecDeque::from_iter(ends.windows(2).map(|pair| (pair[0], pair[1])));
        while let Some((after, through)) = intervals.pop_front() {
            let middle = after.midpoint(through);
            let size = self.total_through(through) - self.total_through(after);
            let may_halve = match through - after > SHORT_DAYS {
                true => self.has_enough(after, through),
                false => {
                    size as u64 >= 4 * self.policy.min_cell
                        && self.has_enough(after, middle)
                        && self.has_enough(middle, through)
                }
            };
            if may_halve && through - after >= LEAST_DAYS && size * LEAST_SHARE >= self.days.len() {
                grid.extend(self.admit(middle).is_none().then_some(middle));
                intervals.extend([(after, middle), (middle, through)]);
            }
        }
        grid
    }

    /// The last day that enough people reach. It is rounded down unless enough of them end on it.
    pub fn last_common_day(&self) -> i32 {
        let mut people = BTreeSet::new();
        let last = self.days.iter().rev().find(|(_, person)| {
            people.insert(*person);
            self.policy.may_name(people.len() as u64)
        });
        match last {
            Some((day, _)) if self.has_enough(day - 1, *day) => *day,
            Some((day, _)) => round_down(f64::from(*day), f64::from((day / 24).max(5))) as i32,
            None => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn total(days: impl IntoIterator<Item = i32>) -> RunningTotal {
        RunningTotal::new(days.into_iter().zip(0..).collect(), Policy { min_cell: 5, round_to: 1 })
    }

    #[test]
    fn a_grid_is_fine_where_events_are_dense_and_has_no_small_gap() {
        let mut events = total((0..400).map(|event| 1 + event / 5).chain([900, 2000, 3000]));
        let grid = Vec::from_iter(events.grid(&[0, 3650]));
        assert!(grid.iter().filter(|day| **day < 90).count() > 8);
        for pair in grid.windows(2) {
            let gap = events.total_through(pair[1]) - events.total_through(pair[0]);
            assert!(gap == 0 || gap >= 5, "{pair:?}");
        }
    }

    #[test]
    fn a_curve_ends_on_a_round_day_unless_many_end_together() {
        assert_eq!(total([3, 437, 450, 460, 470, 480]).last_common_day(), 420);
        assert_eq!(total([3, 437, 437, 437, 437, 437]).last_common_day(), 437);
    }
}

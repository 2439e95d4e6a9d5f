//! A curve, and a row of numbers at risk, are running totals, so two points of one tell how many
//! people lie between them. This admits points, the most wanted first, as long as no gap is small.

use std::collections::BTreeSet;

use crate::base::count::Count;
use crate::results::Policy;

pub(super) struct Steps {
    /// The day and the person of everything that is counted, by day.
    days: Vec<(i32, u32)>,
    /// The totals that are published. Zero always is.
    known: BTreeSet<usize>,
    policy: Policy,
}

impl Steps {
    pub fn new(mut days: Vec<(i32, u32)>, policy: Policy) -> Steps {
        days.sort_unstable();
        Steps { known: [0].into(), days, policy }
    }

    pub fn total_through(&self, day: i32) -> usize {
        self.days.partition_point(|(own, _)| *own <= day)
    }

    pub fn days(&self) -> impl Iterator<Item = i32> {
        self.days.iter().map(|(day, _)| *day)
    }

    /// Its people are counted no further than `min_cell`.
    pub fn count(&self, range: std::ops::Range<usize>) -> Count {
        let mut people = BTreeSet::new();
        let is_open = |(_, person): &&(i32, u32)| {
            people.insert(*person);
            (people.len() as u64) < self.policy.min_cell
        };
        self.days[range.clone()].iter().take_while(is_open).for_each(drop);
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
}

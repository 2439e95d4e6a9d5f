//! Counts a few pairs, with their items and outcomes, in each quarter of the calendar.

use std::collections::{BTreeMap, BTreeSet};

use super::crossing::PairCount;
use super::members::PairMembers;
use super::subjects::SubjectBatch;
use crate::base::count::Count;
use crate::base::day::Day;
use crate::base::members::{MemberCounter, Members};
use crate::base::numbers::Numbers;
use crate::base::period::CalendarPeriod;
use crate::methods::shared::disproportion::measures::TwoByTwo;

/// What is counted: each item, then each outcome, then each pair, and last everyone.
pub(super) struct PairClasses<'a> {
    pairs: &'a [PairCount],
    /// The items, and the outcomes.
    kinds: [BTreeSet<u32>; 2],
    /// For every item, and every outcome, up to the last that is counted.
    class_of: [Vec<Option<u32>>; 2],
    /// 0 without strata.
    strata: usize,
}

/// The counts of each class in some span of time.
#[derive(Clone)]
pub(super) struct ClassCounts {
    pub members: Vec<Members>,
    /// For one stratum after another.
    within: Vec<u32>,
}

pub(super) struct QuarterlyCounts {
    /// By their numbers, those in which anyone is dated.
    pub quarters: BTreeMap<i32, ClassCounts>,
    pub undated: Members,
}

/// One quarter's counts as they are being made. People are told apart only for masking.
struct QuarterCounter {
    within: Vec<u32>,
    people: Vec<MemberCounter>,
}

impl<'a> PairClasses<'a> {
    pub fn new(pairs: &'a [PairCount], strata: usize) -> Self {
        let items = BTreeSet::from_iter(pairs.iter().map(|pair| pair.item));
        let outcomes = BTreeSet::from_iter(pairs.iter().map(|pair| pair.outcome));
        let class_of = [(&items, 0), (&outcomes, items.len() as u32)].map(|(kinds, first)| {
            let mut classes = vec![None; kinds.last().map_or(0, |last| *last as usize + 1)];
            kinds
                .iter()
                .zip(first..)
                .for_each(|(kind, class)| classes[*kind as usize] = Some(class));
            classes
        });
        PairClasses { pairs, kinds: [items, outcomes], class_of, strata }
    }

    fn first_pair(&self) -> usize {
        self.kinds[0].len() + self.kinds[1].len()
    }

    pub fn everyone(&self) -> usize {
        self.first_pair() + self.pairs.len()
    }

    /// The classes of a pair's item and of its outcome.
    pub fn sides(&self, pair: PairCount) -> [usize; 2] {
        [(0, pair.item), (1, pair.outcome)].map(|(side, kind)| {
            self.class_of[side][kind as usize].expect("the pair is counted") as usize
        })
    }

    pub fn zeros(&self) -> ClassCounts {
        let classes = self.everyone() + 1;
        let members = vec![Count::default().into(); classes];
        ClassCounts { members, within: vec![0; classes * self.strata.max(1)] }
    }

    /// `days` has the days from 1970 of each row of the frame.
    pub fn count(
        &self,
        batches: &[SubjectBatch],
        days: &Numbers,
        is_masking: bool,
    ) -> QuarterlyCounts {
        let classes = self.everyone() + 1;
        let sides = Vec::from_iter(self.pairs.iter().map(|pair| self.sides(*pair)));
        let mut counters = BTreeMap::new();
        let mut undated = MemberCounter::default();
        let mut held = Vec::new();
        let subjects =
            batches.iter().flat_map(|batch| (0..batch.rows.len()).map(move |at| (batch, at)));
        for (batch, subject) in subjects {
            let person = batch.people[subject];
            let Some(day) = days.get(batch.rows[subject] as usize) else {
                undated.add(person);
                continue;
            };
            let quarter = CalendarPeriod::Quarter.number_of(Day::since_1970(day as i64));
            let counter = counters.entry(quarter).or_insert_with(|| QuarterCounter {
                within: self.zeros().within,
                people: vec![MemberCounter::default(); if is_masking { classes } else { 0 }],
            });
            self.find_classes(
                [batch.items.of(subject), batch.outcomes.of(subject)],
                &sides,
                &mut held,
            );
            for class in &held {
                counter.within[batch.strata[subject] as usize * classes + class] += 1;
                counter.people.get_mut(*class).into_iter().for_each(|people| people.add(person));
            }
        }
        let quarters =
            counters.into_iter().map(|(quarter, counter)| (quarter, counter.finish(classes)));
        QuarterlyCounts { quarters: quarters.collect(), undated: undated.finish() }
    }

    /// Sets `held` to the classes of someone with these items and outcomes.
    #[inline]
    fn find_classes(&self, kinds: [&[u32]; 2], sides: &[[usize; 2]], held: &mut Vec<usize>) {
        held.clear();
        let [items, both] = [0, 1].map(|side| {
            let classes =
                kinds[side].iter().filter_map(|kind| *self.class_of[side].get(*kind as usize)?);
            held.extend(classes.map(|class| class as usize));
            held.len()
        });
        if 0 < items && items < both {
            for (pair, class) in sides.iter().zip(self.first_pair()..) {
                if pair.iter().all(|side| held[..both].contains(side)) {
                    held.push(class);
                }
            }
        }
        held.push(self.everyone());
    }

    pub fn members(&self, counts: &ClassCounts) -> PairMembers {
        let (everyone, others) = counts.members.split_last().expect("everyone is a class");
        PairMembers::new(self.kinds.clone(), self.pairs, others.to_vec(), everyone)
    }

    /// That of the pair whose cells these are.
    pub fn table(&self, pair: PairCount, cells: &[Members; 4], counts: &ClassCounts) -> TwoByTwo {
        let [a, b, c, d] = cells.each_ref().map(|cell| cell.rows);
        let table = TwoByTwo::new(a, b, c, d);
        let [item, outcome] = self.sides(pair);
        let strata = counts.within.chunks(self.everyone() + 1);
        let margins =
            strata.map(|counts| [item, outcome, self.everyone()].map(|class| counts[class].into()));
        if self.strata > 0 { table.stratified(margins) } else { table }
    }
}

impl QuarterCounter {
    fn finish(self, classes: usize) -> ClassCounts {
        let mut members = Vec::from_iter(self.people.into_iter().map(MemberCounter::finish));
        members.extend((members.len()..classes).map(|class| {
            let strata = self.within[class..].iter().step_by(classes);
            Members::from(Count::of_people(strata.map(|count| u64::from(*count)).sum()))
        }));
        ClassCounts { members, within: self.within }
    }
}

impl ClassCounts {
    /// Adds those of other people.
    pub fn add(&mut self, other: &ClassCounts) {
        self.members.iter_mut().zip(&other.members).for_each(|(sum, more)| *sum = sum.with(more));
        self.within.iter_mut().zip(&other.within).for_each(|(sum, more)| *sum += more);
    }
}

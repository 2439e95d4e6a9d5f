//! The sequences that models learn from, and the examples that they are tested on.

use std::collections::BTreeSet;

use crate::base::random::mix;
use crate::methods::shared::folds;
use crate::methods::shared::input::Input;
use crate::methods::shared::paths::Path;

pub struct ItemSequence {
    pub person: u32,
    pub fold: usize,
    /// Those of one day are shuffled, so that their names decide nothing.
    pub items: Vec<u32>,
    /// Where each day's items end.
    ends: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct NextExample<'a> {
    pub person: u32,
    pub history: &'a [u32],
    /// The items of the next day, any of which is a right answer.
    pub next: &'a [u32],
}

/// What a model learns from.
pub struct TrainingSet<'a> {
    /// Each with its person.
    pub sequences: Vec<(u32, &'a [u32])>,
    pub items: usize,
    pub seed: u64,
}

pub struct Examples {
    /// Those of two days or more, with each person's together.
    pub sequences: Vec<ItemSequence>,
    pub items: usize,
    pub folds: usize,
}

impl ItemSequence {
    fn new(person: u32, path: &Path, seed: u64) -> ItemSequence {
        let mut sequence = ItemSequence { person, fold: 0, items: Vec::new(), ends: Vec::new() };
        for mut step in path.steps() {
            step.sort_by_key(|item| mix(mix(!seed ^ u64::from(person)) ^ u64::from(*item)));
            sequence.items.extend(step);
            sequence.ends.push(sequence.items.len());
        }
        sequence
    }

    pub fn examples(&self) -> impl Iterator<Item = NextExample<'_>> {
        self.ends.windows(2).map(|ends| NextExample {
            person: self.person,
            history: &self.items[..ends[0]],
            next: &self.items[ends[0]..ends[1]],
        })
    }
}

impl NextExample<'_> {
    pub fn is_right(&self, predicted: Option<u32>) -> bool {
        predicted.is_some_and(|item| self.next.contains(&item))
    }

    /// The class that it counts under, given what was predicted.
    pub fn truth(&self, predicted: Option<u32>) -> u32 {
        predicted.filter(|item| self.next.contains(item)).unwrap_or(self.next[0])
    }
}

impl Examples {
    pub fn new(input: &Input, paths: &[Path], items: usize, folds: usize) -> Examples {
        let rows = input.frame.rows_by_person().into_iter();
        let all =
            rows.map(|row| ItemSequence::new(input.frame.person[row], &paths[row], input.seed));
        let mut sequences = Vec::from_iter(all.filter(|sequence| sequence.ends.len() > 1));
        let people = Vec::from_iter(sequences.iter().map(|sequence| sequence.person));
        let assigned = folds::assign(&vec![false; people.len()], &people, folds, input.seed);
        sequences.iter_mut().zip(assigned).for_each(|(sequence, fold)| sequence.fold = fold);
        Examples { sequences, items, folds }
    }

    pub fn all(&self) -> impl Iterator<Item = NextExample<'_>> {
        self.sequences.iter().flat_map(ItemSequence::examples)
    }

    /// Distinct histories times distinct sequences.
    pub fn comparisons(&self) -> usize {
        BTreeSet::from_iter(self.all().map(|example| example.history)).len()
            * BTreeSet::from_iter(self.sequences.iter().map(|sequence| &sequence.items)).len()
    }

    pub fn of_fold(&self, fold: usize) -> impl Iterator<Item = NextExample<'_>> {
        let held_out = self.sequences.iter().filter(move |sequence| sequence.fold == fold);
        held_out.flat_map(ItemSequence::examples)
    }

    pub fn without_fold(&self, fold: usize, seed: u64) -> TrainingSet<'_> {
        let others = self.sequences.iter().filter(|sequence| sequence.fold != fold);
        let sequences = others.map(|sequence| (sequence.person, &sequence.items[..])).collect();
        TrainingSet { sequences, items: self.items, seed: mix(seed ^ mix(fold as u64)) }
    }
}

#[cfg(test)]
impl<'a> TrainingSet<'a> {
    pub fn of(sequences: &[&'a [u32]], items: usize) -> Self {
        TrainingSet { sequences: (0..).zip(sequences.iter().copied()).collect(), items, seed: 1 }
    }
}

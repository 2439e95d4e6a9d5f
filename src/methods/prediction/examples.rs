//! The sequences that models learn from, and the questions that they are asked.

use std::collections::BTreeSet;

use crate::base::members::Members;
use crate::base::random::mix;
use crate::methods::shared::folds;
use crate::methods::shared::input::Input;
use crate::methods::shared::paths::Path;

pub(super) struct Sequence {
    pub person: u32,
    pub fold: usize,
    /// Those of one day are shuffled, so that their names decide nothing.
    pub items: Vec<u32>,
    /// Where each day's items end.
    ends: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Example<'a> {
    pub person: u32,
    pub history: &'a [u32],
    /// The items of the next day, any of which is a right answer.
    pub next: &'a [u32],
}

pub(super) struct Examples {
    /// Those of two days or more, with each person's together.
    pub sequences: Vec<Sequence>,
    pub items: usize,
    pub folds: usize,
}

impl Sequence {
    pub fn examples(&self) -> impl Iterator<Item = Example<'_>> {
        self.ends.windows(2).map(|ends| Example {
            person: self.person,
            history: &self.items[..ends[0]],
            next: &self.items[ends[0]..ends[1]],
        })
    }
}

impl Example<'_> {
    /// The class that it counts under, given what was predicted.
    pub fn truth(&self, predicted: Option<u32>) -> u32 {
        predicted.filter(|own| self.next.contains(own)).unwrap_or(self.next[0])
    }
}

impl Examples {
    pub fn new(input: &Input, paths: &[Path], items: usize, folds: usize) -> Examples {
        let of_row = |row: usize| {
            let person = input.frame.person[row];
            let mut sequence = Sequence { person, fold: 0, items: Vec::new(), ends: Vec::new() };
            for mut step in paths[row].steps() {
                step.sort_by_key(|item| {
                    mix(mix(!input.seed ^ u64::from(person)) ^ u64::from(*item))
                });
                sequence.items.extend(step);
                sequence.ends.push(sequence.items.len());
            }
            (sequence.ends.len() > 1).then_some(sequence)
        };
        let mut sequences =
            Vec::from_iter(input.frame.rows_by_person().into_iter().filter_map(of_row));
        let people = Vec::from_iter(sequences.iter().map(|own| own.person));
        let dealt = folds::deal(&vec![false; people.len()], &people, folds, input.seed);
        sequences.iter_mut().zip(dealt).for_each(|(sequence, fold)| sequence.fold = fold);
        Examples { sequences, items, folds }
    }

    pub fn count(&self) -> usize {
        self.sequences.iter().map(|own| own.ends.len() - 1).sum()
    }

    pub fn members(&self) -> Members {
        self.sequences.iter().flat_map(Sequence::examples).map(|example| example.person).collect()
    }

    /// Distinct histories times distinct sequences.
    pub fn comparisons(&self) -> usize {
        let histories = self.sequences.iter().flat_map(Sequence::examples).map(|own| own.history);
        BTreeSet::from_iter(histories).len()
            * BTreeSet::from_iter(self.sequences.iter().map(|own| &own.items)).len()
    }

    pub fn of_fold(&self, fold: usize) -> impl Iterator<Item = Example<'_>> {
        self.sequences.iter().filter(move |own| own.fold == fold).flat_map(Sequence::examples)
    }
}

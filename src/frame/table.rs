//! The table that an analysis reads.

use std::sync::Arc;

use super::counts::{Attrition, Matches};
use super::follow_up::FollowUp;
use super::items::Items;
use super::variable::Variable;
use crate::base::count::Count;
use crate::base::day::Day;
use crate::base::members::{BUCKETS, MemberCounter, Members, bucket};

/// In the order of the extraction's cohorts, frame requests and code lists.
#[derive(Debug)]
pub struct Frames {
    pub attrition: Vec<Attrition>,
    /// One that is of a sample stays empty until that is drawn.
    pub frames: Vec<Frame>,
    pub matches: Vec<Matches>,
}

/// A row for each entry, by cohort, person and index date; with `split:` or repeated events, for each
/// piece of one, in order of time. Frames with the same rows share the columns that they have in common.
#[derive(Debug, Default, Clone)]
pub struct Frame {
    /// Each person's position in the data, which is not the data's id.
    pub person: Arc<[u32]>,
    /// Counts from 0. The pieces of an entry share a number.
    pub entry: Arc<[u32]>,
    /// A position among the stacked cohorts.
    pub cohort: Arc<[u32]>,
    pub index: Arc<[Option<Day>]>,
    pub exit: Arc<[Option<Day>]>,
    pub variables: Vec<Variable>,
    pub items: Vec<Arc<Items>>,
    pub outcomes: Vec<Arc<FollowUp>>,
    pub is_split: bool,
    /// One for each row, so that an entry's weight may change with time. Without them each is 1.
    pub weights: Option<Vec<f64>>,
}

impl Frame {
    pub fn rows(&self) -> usize {
        self.person.len()
    }

    /// That of the first outcome.
    pub fn follow_up(&self) -> Option<&FollowUp> {
        self.outcomes.first().map(Arc::as_ref)
    }

    pub fn has_repeated_events(&self) -> bool {
        self.outcomes.iter().any(|outcome| outcome.repeats)
    }

    /// Whether an entry can have several rows.
    pub fn has_pieces(&self) -> bool {
        self.is_split || self.has_repeated_events()
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    pub fn variables(&self, group: &str) -> impl Iterator<Item = &Variable> {
        self.variables.iter().filter(move |variable| variable.group == group)
    }

    /// For each row, whether all its variables are known.
    pub fn complete_rows(&self) -> Vec<bool> {
        self.complete_rows_apart_from(None)
    }

    /// As [`Frame::complete_rows`], but the variables of a setting may be unknown.
    pub fn complete_rows_apart_from(&self, setting: Option<&str>) -> Vec<bool> {
        let mut is_complete = vec![true; self.rows()];
        let needed = self.variables.iter().filter(|variable| Some(variable.group) != setting);
        for row in needed.flat_map(|variable| variable.values.missing_rows()) {
            is_complete[row as usize] = false;
        }
        is_complete
    }

    pub fn items(&self, group: &str) -> Option<&Items> {
        self.items.iter().find(|items| items.group == group).map(Arc::as_ref)
    }

    /// All rows, with each person's together.
    pub fn rows_by_person(&self) -> Vec<usize> {
        let mut rows: Vec<usize> = (0..self.rows()).collect();
        rows.sort_by_key(|row| self.person[*row]);
        rows
    }

    /// Counts the distinct entries and people in each of some classes.
    pub fn tally(&self, classes: usize, class_of: impl Fn(usize) -> Option<usize>) -> Vec<Members> {
        self.tally_units(classes, class_of, |row| self.entry[row])
    }

    /// As [`Frame::tally`], but each row counts, as each of an entry's repeated events does.
    pub fn tally_rows(
        &self,
        classes: usize,
        class_of: impl Fn(usize) -> Option<usize>,
    ) -> Vec<Members> {
        self.tally_units(classes, class_of, |row| row as u32)
    }

    /// As [`Frame::tally`], for some rows of which no two are one person's.
    pub fn tally_among(
        &self,
        rows: &[u32],
        classes: usize,
        class_of: impl Fn(usize) -> Option<usize>,
    ) -> Vec<Members> {
        let rows = rows.iter().map(|row| *row as usize);
        match rows.len() >= classes * BUCKETS {
            true => self.tally_people(rows, classes, class_of),
            false => self.tally_in_order(rows, classes, class_of, |row| row as u32),
        }
    }

    /// For many rows, of which no two are one person's.
    fn tally_people(
        &self,
        rows: impl Iterator<Item = usize>,
        classes: usize,
        class_of: impl Fn(usize) -> Option<usize>,
    ) -> Vec<Members> {
        let mut histograms = vec![[0_u32; BUCKETS]; classes];
        for row in rows {
            if let Some(class) = class_of(row) {
                histograms[class][bucket(self.person[row])] += 1;
            }
        }
        Vec::from_iter(histograms.iter().map(|histogram| {
            let people = histogram.iter().copied().map(u64::from).sum();
            Members::new(Count::of_people(people), histogram.iter().copied().enumerate())
        }))
    }

    /// The rows of one unit count once.
    fn tally_units(
        &self,
        classes: usize,
        class_of: impl Fn(usize) -> Option<usize>,
        unit_of: impl Fn(usize) -> u32,
    ) -> Vec<Members> {
        let ascend =
            || self.person.array_windows().fold(true, |all, [one, next]| all & (one < next));
        if self.rows() >= classes * BUCKETS && ascend() {
            return self.tally_people(0..self.rows(), classes, class_of);
        }
        // Counters need each person's rows together, which they are unless cohorts are stacked.
        match self.cohort.first() == self.cohort.last() {
            true => self.tally_in_order(0..self.rows(), classes, class_of, unit_of),
            false => {
                self.tally_in_order(self.rows_by_person().into_iter(), classes, class_of, unit_of)
            }
        }
    }

    fn tally_in_order(
        &self,
        rows: impl Iterator<Item = usize>,
        classes: usize,
        class_of: impl Fn(usize) -> Option<usize>,
        unit_of: impl Fn(usize) -> u32,
    ) -> Vec<Members> {
        // Each counter, with its latest unit.
        let mut counters = vec![(MemberCounter::default(), u32::MAX); classes];
        for row in rows {
            let Some(class) = class_of(row) else { continue };
            let (counter, unit) = &mut counters[class];
            if std::mem::replace(unit, unit_of(row)) != *unit {
                counter.add(self.person[row]);
            }
        }
        counters.into_iter().map(|(counter, _)| counter.finish()).collect()
    }

    pub fn count(&self, includes: impl Fn(usize) -> bool) -> Members {
        self.tally(1, |row| includes(row).then_some(0)).swap_remove(0)
    }
}

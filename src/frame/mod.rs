//! What extraction returns and methods read. Any engine must give exactly these.

mod classifier;
mod counts;
mod follow_up;
mod items;
mod sample;

pub use classifier::{Classifier, Classifiers, GRADES, Term};
pub use counts::{Attrition, Matches, Step};
pub use follow_up::{Ending, FollowUp, TimeAtRisk};
pub use items::{Item, Items};
pub use sample::{Sample, Sampled};

use crate::base::day::Day;
use crate::base::members::{MemberCounter, Members};

/// In the order of the extraction's cohorts, frame requests and code lists.
#[derive(Debug)]
pub struct Frames {
    pub attrition: Vec<Attrition>,
    /// One that is of a sample stays empty until that is drawn.
    pub frames: Vec<Frame>,
    pub matches: Vec<Matches>,
}

/// A row for each entry, by cohort, person and index date; with `split:`, for each piece of one.
#[derive(Debug, Default)]
pub struct Frame {
    /// Each person's position in the data, which is not the data's id.
    pub person: Vec<u32>,
    /// Counts from 0. The pieces of an entry share a number.
    pub entry: Vec<u32>,
    /// A position among the stacked cohorts.
    pub cohort: Vec<u32>,
    pub index: Vec<Option<Day>>,
    pub exit: Vec<Option<Day>>,
    pub variables: Vec<Variable>,
    pub items: Vec<Items>,
    pub follow_up: Option<FollowUp>,
    pub is_split: bool,
    /// One for each row. Without them every row weighs 1.
    pub weights: Option<Vec<f64>>,
}

#[derive(Debug)]
pub struct Variable {
    /// The setting that named it.
    pub group: &'static str,
    pub name: String,
    pub label: String,
    pub values: Values,
}

#[derive(Debug)]
pub enum Values {
    Condition(Vec<Option<bool>>),
    Number(Vec<Option<f64>>),
    Category(Category),
}

#[derive(Debug, Clone)]
pub struct Category {
    /// The first is the reference.
    pub levels: Vec<Level>,
    pub values: Vec<Option<u32>>,
}

#[derive(Debug, Clone)]
pub struct Level {
    pub name: String,
    /// Of a code.
    pub label: Option<String>,
    pub origin: LevelOrigin,
}

impl Level {
    pub fn declared(name: &str) -> Level {
        Level { name: name.to_owned(), label: None, origin: LevelOrigin::Declared }
    }
}

/// Decides whether the name of a rare level may be published.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LevelOrigin {
    /// The study or the mapping spells it out.
    Declared,
    /// A cell of a category column.
    Column,
    /// A code or a number from someone's record.
    Record,
}

impl Frame {
    pub fn rows(&self) -> usize {
        self.person.len()
    }

    pub fn follow_up(&self) -> Option<&FollowUp> {
        self.follow_up.as_ref()
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    pub fn variables(&self, group: &str) -> impl Iterator<Item = &Variable> {
        self.variables.iter().filter(move |variable| variable.group == group)
    }

    pub fn items(&self, group: &str) -> Option<&Items> {
        self.items.iter().find(|items| items.group == group)
    }

    /// All rows, with each person's together.
    pub fn rows_by_person(&self) -> Vec<usize> {
        let mut rows: Vec<usize> = (0..self.rows()).collect();
        rows.sort_by_key(|row| self.person[*row]);
        rows
    }

    /// Counts the distinct entries and people in each of some classes.
    pub fn tally(&self, classes: usize, class_of: impl Fn(usize) -> Option<usize>) -> Vec<Members> {
        match self.cohort.first() == self.cohort.last() {
            true => self.tally_in_order(0..self.rows(), classes, class_of),
            false => self.tally_in_order(self.rows_by_person().into_iter(), classes, class_of),
        }
    }

    fn tally_in_order(
        &self,
        rows: impl Iterator<Item = usize>,
        classes: usize,
        class_of: impl Fn(usize) -> Option<usize>,
    ) -> Vec<Members> {
        // Each counter, with its latest entry.
        let mut counters = vec![(MemberCounter::default(), u32::MAX); classes];
        for row in rows {
            let Some(class) = class_of(row) else { continue };
            let (counter, entry) = &mut counters[class];
            if std::mem::replace(entry, self.entry[row]) != *entry {
                counter.add(self.person[row]);
            }
        }
        counters.into_iter().map(|(counter, _)| counter.finish()).collect()
    }

    pub fn count(&self, includes: impl Fn(usize) -> bool) -> Members {
        self.tally(1, |row| includes(row).then_some(0)).swap_remove(0)
    }
}

impl Values {
    pub fn is_known(&self, row: usize) -> bool {
        match self {
            Values::Condition(truths) => truths[row].is_some(),
            Values::Number(numbers) => numbers[row].is_some(),
            Values::Category(category) => category.values[row].is_some(),
        }
    }

    /// A category as it is, and a condition as the levels `no` and `yes`.
    pub fn as_category(&self) -> Option<Category> {
        match self {
            Values::Number(_) => None,
            Values::Category(category) => Some(category.clone()),
            Values::Condition(truths) => Some(Category {
                levels: ["no", "yes"].map(Level::declared).into(),
                values: truths.iter().map(|truth| truth.map(u32::from)).collect(),
            }),
        }
    }
}

impl Category {
    pub fn level_of(&self, row: usize) -> Option<usize> {
        self.values[row].map(|level| level as usize)
    }
}

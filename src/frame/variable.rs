//! A condition, a number or a category for each row of a frame.

use std::sync::Arc;

use crate::base::numbers::{Numbers, count_where, positions_where};

#[derive(Debug, Clone)]
pub struct Variable {
    /// The setting that named it.
    pub group: &'static str,
    pub name: String,
    pub label: String,
    pub values: Values,
}

#[derive(Debug, Clone)]
pub enum Values {
    Condition(Arc<[Option<bool>]>),
    Number(Arc<Numbers>),
    Category(Category),
}

#[derive(Debug, Clone)]
pub struct Category {
    /// The first is the reference.
    pub levels: Vec<Level>,
    pub values: Arc<[Option<u32>]>,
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

impl Values {
    pub fn of_numbers(numbers: impl IntoIterator<Item = Option<f64>>) -> Values {
        Values::Number(Arc::new(numbers.into_iter().collect()))
    }

    pub fn is_known(&self, row: usize) -> bool {
        match self {
            Values::Condition(truths) => truths[row].is_some(),
            Values::Number(numbers) => numbers.get(row).is_some(),
            Values::Category(category) => category.values[row].is_some(),
        }
    }

    pub fn missing_rows(&self) -> Vec<u32> {
        match self {
            Values::Condition(truths) => positions_where(truths, |truth| truth.is_none()),
            Values::Number(numbers) => numbers.missing_rows(),
            Values::Category(category) => {
                positions_where(&category.values, |level| level.is_none())
            }
        }
    }

    pub fn has_missing(&self) -> bool {
        match self {
            Values::Condition(truths) => count_where(truths, |truth| truth.is_none()) > 0,
            Values::Number(numbers) => numbers.count_missing() > 0,
            Values::Category(category) => {
                count_where(&category.values, |level| level.is_none()) > 0
            }
        }
    }

    /// Whether two rows have one value, or both have none.
    pub fn is_same(&self, one: usize, other: usize) -> bool {
        match self {
            Values::Condition(truths) => truths[one] == truths[other],
            Values::Number(numbers) => numbers.get(one) == numbers.get(other),
            Values::Category(category) => category.values[one] == category.values[other],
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

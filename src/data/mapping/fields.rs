//! How a mapping describes one date, category or number, and a filter on rows.

use std::collections::BTreeMap;

use super::source::Slot;
use crate::base::code::without_zero_fraction;
use crate::base::day::Day;
use crate::base::source::Span;
use crate::base::text::same_letters;

/// The columns that studies see, by the names that they have there.
pub type FieldMaps = BTreeMap<String, (FieldMap, Span)>;

#[derive(Debug)]
pub enum FieldMap {
    Number(Slot),
    /// A number, the column of its unit, and each unit's factor.
    Converted(Slot, Slot, Vec<(String, f64)>),
    Date(DateMap),
    Category(CategoryMap),
}

#[derive(Debug)]
pub struct DateMap {
    pub origin: DateOrigin,
    /// A column that stands in for a missing date, and completes a partial one.
    pub otherwise: Option<Slot>,
    /// Rows that fail it have no date.
    pub filter: Filter,
    /// A column that gives an event's date its time.
    pub time: Option<Slot>,
    /// Whether a partial date counts as missing.
    pub must_be_whole: bool,
}

#[derive(Debug)]
pub enum DateOrigin {
    Column(Slot),
    Offset { days: Slot, since: Day },
    Parts { year: Slot, month: Option<Slot>, day: Option<Slot> },
    Fixed(Day),
}

#[derive(Debug)]
pub enum CategoryMap {
    Column(Slot),
    /// Its cells are ids, so that `7` and `7.0` are one level.
    Ids(Slot),
    /// Its cells are names or codes of countries, and its levels their two letters.
    Countries(Slot),
    /// Its levels are its cells in capitals, so that spellings which differ only in case are one.
    Capitals(Slot),
    /// Each cell with the level that it stands for, and the level of all others. An empty level
    /// means missing.
    Translated(Slot, Vec<(String, String)>, Option<String>),
    Fixed(String),
}

/// Columns, each with the cells that let a row pass.
pub type Filter = Vec<(Slot, Vec<CellPattern>)>;

#[derive(Debug, Clone)]
pub enum CellPattern {
    Whole(String),
    Prefix(String),
}

impl CellPattern {
    pub fn fits(&self, cell: &str) -> bool {
        match self {
            CellPattern::Whole(text) => is_same_cell(cell, text),
            CellPattern::Prefix(text) => {
                cell.get(..text.len()).is_some_and(|start| same_letters(start, text))
            }
        }
    }
}

/// Whether a cell is one that the mapping spells out. `1.0` is how pandas writes a `1`.
pub fn is_same_cell(cell: &str, mapped: &str) -> bool {
    same_letters(cell, mapped) || without_zero_fraction(cell) == mapped
}

impl DateMap {
    /// `None` unless the date is in one column.
    pub fn slot(&self) -> Option<Slot> {
        match self.origin {
            DateOrigin::Column(slot) | DateOrigin::Offset { days: slot, .. } => Some(slot),
            DateOrigin::Parts { .. } | DateOrigin::Fixed(_) => None,
        }
    }
}

impl FieldMap {
    /// The column of a date that is read from one as it stands, with whether it must be whole.
    pub fn plain_date(&self) -> Option<(Slot, bool)> {
        match self {
            FieldMap::Date(DateMap {
                origin: DateOrigin::Column(slot),
                otherwise: None,
                filter,
                must_be_whole,
                ..
            }) if filter.is_empty() => Some((*slot, *must_be_whole)),
            _ => None,
        }
    }

    pub fn must_be_whole(&self) -> bool {
        matches!(self, FieldMap::Date(DateMap { must_be_whole: true, .. }))
    }
}

impl CategoryMap {
    pub fn slot(&self) -> Option<Slot> {
        match self {
            CategoryMap::Column(slot)
            | CategoryMap::Ids(slot)
            | CategoryMap::Countries(slot)
            | CategoryMap::Capitals(slot)
            | CategoryMap::Translated(slot, ..) => Some(*slot),
            CategoryMap::Fixed(_) => None,
        }
    }
}

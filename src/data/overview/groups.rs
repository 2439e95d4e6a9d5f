//! The people and records that the appendices count. An engine can find each group's members.

use std::collections::BTreeMap;
use std::ops::Index;

use super::calendar::YEARS;
use crate::base::code::Code;
use crate::base::count::Count;
use crate::base::tally::RowsAndPeople;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum CountedGroup {
    Everyone,
    Dead,
    /// The people who lack `birth` or another column.
    PeopleWithout(String),
    /// The records of a system, and then parts of those.
    System(String),
    Undated(String),
    /// By its position from `FIRST_YEAR` on.
    Year(String, usize),
    /// A system and a column.
    RecordsWithout(String, String),
    /// The records of the code list at this position.
    List(usize),
    /// With a list, only the mentions that no longer phrase of that list hides.
    Code(Code, Option<usize>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct CountedGroups {
    counts: BTreeMap<CountedGroup, RowsAndPeople>,
    /// Earlier years count with the first of these, and later ones with the second.
    pub outer_years: [usize; 2],
}

impl Default for CountedGroups {
    fn default() -> Self {
        CountedGroups { counts: BTreeMap::new(), outer_years: [0, YEARS - 1] }
    }
}

impl CountedGroups {
    pub fn add(&mut self, group: CountedGroup, count: Count) {
        self.counts.insert(group, count.into());
    }

    pub fn without_members(&self) -> impl Iterator<Item = &CountedGroup> {
        let lacking = self.counts.iter().filter(|(_, count)| count.rows.histogram().is_none());
        lacking.map(|(group, _)| group)
    }

    /// Ignores a group that was never added.
    pub fn set_members(&mut self, group: &CountedGroup, members: RowsAndPeople) {
        if let Some(count) = self.counts.get_mut(group) {
            debug_assert_eq!(count.rows.count, members.rows.count, "{group:?}");
            *count = members;
        }
    }
}

impl Index<CountedGroup> for CountedGroups {
    type Output = RowsAndPeople;

    fn index(&self, group: CountedGroup) -> &RowsAndPeople {
        &self.counts[&group]
    }
}

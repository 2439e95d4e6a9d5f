//! A count that knows how many people it is about, which is what decides whether it is masked.

use std::ops::AddAssign;

/// A number of rows or entries, and of the distinct people that they belong to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Count {
    pub rows: u64,
    pub people: u64,
}

impl Count {
    pub fn of_people(people: u64) -> Count {
        Count { rows: people, people }
    }
}

/// Only for counts that have no person in common.
impl AddAssign for Count {
    fn add_assign(&mut self, other: Count) {
        self.rows += other.rows;
        self.people += other.people;
    }
}

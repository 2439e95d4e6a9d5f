//! Some rows and their distinct people, each as a count that knows its members.

use super::count::Count;
use super::members::Members;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RowsAndPeople {
    pub rows: Members,
    /// Counts each person once.
    pub people: Members,
}

impl RowsAndPeople {
    /// From the count in each bucket, in the order of the buckets.
    pub fn of_buckets(buckets: impl Iterator<Item = (usize, Count)> + Clone) -> Self {
        let mut total = Count::default();
        buckets.clone().for_each(|(_, count)| total += count);
        let rows = buckets.clone().map(|(bucket, count)| (bucket, count.rows as u32));
        let people = buckets.map(|(bucket, count)| (bucket, count.people as u32));
        RowsAndPeople {
            rows: Members::new(total, rows),
            people: Members::new(Count::of_people(total.people), people),
        }
    }
}

impl From<Count> for RowsAndPeople {
    fn from(count: Count) -> Self {
        RowsAndPeople { rows: count.into(), people: Count::of_people(count.people).into() }
    }
}

impl Default for RowsAndPeople {
    fn default() -> Self {
        Count::default().into()
    }
}

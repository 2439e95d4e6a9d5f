//! A count with the people that it counts, so that disclosure control can compare any two counts.

use std::ops::Deref;
use std::sync::Arc;

use rayon::prelude::*;

use super::count::Count;

/// People are hashed to this many buckets, so that a set has a bounded size.
pub const BUCKETS: usize = 2048;
/// Fibonacci hashing, by which no two of the first several hundred people share a bucket.
pub const BUCKET_FACTOR: u32 = 2_654_435_761;
const MOST_LISTED: usize = BUCKETS / 8;

/// `person` is a person's position in the data, which is the same in every frame and engine.
#[inline]
pub fn bucket(person: u32) -> usize {
    (person.wrapping_mul(BUCKET_FACTOR) >> (32 - BUCKETS.ilog2())) as usize
}

/// The rows in each bucket that has any, by bucket. Sums and differences of sets are those of their
/// histograms, and the histogram of a few people has few buckets.
pub type Histogram = [(u16, u32)];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Members {
    pub count: Count,
    /// Absent where only the number is known.
    histogram: Option<Arc<Histogram>>,
}

impl Deref for Members {
    type Target = Count;

    fn deref(&self) -> &Count {
        &self.count
    }
}

impl From<Count> for Members {
    fn from(count: Count) -> Members {
        Members { count, histogram: (count.rows == 0).then(Arc::default) }
    }
}

impl From<&Members> for Members {
    fn from(members: &Members) -> Members {
        members.clone()
    }
}

/// From the person of each row. A person's rows must stand together.
impl FromIterator<u32> for Members {
    fn from_iter<I: IntoIterator<Item = u32>>(people: I) -> Members {
        let mut counter = MemberCounter::default();
        people.into_iter().for_each(|person| counter.add(person));
        counter.finish()
    }
}

impl Members {
    /// `buckets` gives each bucket's rows, in the order of the buckets.
    pub fn new(count: Count, buckets: impl IntoIterator<Item = (usize, u32)>) -> Members {
        let filled = buckets.into_iter().filter(|(_, rows)| *rows > 0);
        Members { count, histogram: Some(filled.map(|(at, rows)| (at as u16, rows)).collect()) }
    }

    pub fn histogram(&self) -> Option<&Histogram> {
        self.histogram.as_deref()
    }

    /// The rows that are not in `part`, which must lie within these. Where people have several
    /// rows, those who remain may be undercounted, which errs towards masking.
    pub fn without(&self, part: &Members) -> Members {
        let rows = self.rows - part.rows;
        let Some(buckets) = self.combined(part, u32::saturating_sub) else {
            return Count { rows, people: rows.min(self.people) }.into();
        };
        let filled = buckets.len() as u64;
        let people = filled.max(self.people.saturating_sub(part.people));
        Members::new(Count { rows, people }, buckets)
    }

    /// The rows of both, which must have no person in common.
    pub fn with(&self, other: &Members) -> Members {
        let mut count = self.count;
        count += other.count;
        match self.combined(other, u32::saturating_add) {
            Some(buckets) => Members::new(count, buckets),
            None => count.into(),
        }
    }

    /// False where the people of either are not known.
    pub fn contains(&self, other: &Members) -> bool {
        let Some((outer, inner)) = self.histogram().zip(other.histogram()) else { return false };
        let mut outer = outer.iter();
        inner.iter().all(|(bucket, rows)| {
            outer
                .find(|(at, _)| at >= bucket)
                .is_some_and(|(at, most)| at == bucket && most >= rows)
        })
    }

    pub fn has_bucket(&self, bucket: usize) -> bool {
        let buckets = self.histogram().unwrap_or_default();
        buckets.binary_search_by_key(&bucket, |(at, _)| usize::from(*at)).is_ok()
    }

    /// The buckets that are not empty afterwards.
    fn combined(&self, other: &Members, combine: fn(u32, u32) -> u32) -> Option<Vec<(usize, u32)>> {
        let mut sides = [self.histogram()?, other.histogram()?];
        let mut buckets = Vec::with_capacity(sides[0].len());
        while let Some(at) = sides.iter().filter_map(|side| Some(side.first()?.0)).min() {
            let [one, other] = sides.each_mut().map(|side| match side.split_first() {
                Some((first, rest)) if first.0 == at => {
                    *side = rest;
                    first.1
                }
                _ => 0,
            });
            buckets.extend(Some((at.into(), combine(one, other))).filter(|(_, rows)| *rows > 0));
        }
        Some(buckets)
    }
}

/// Counts rows one by one. A person's rows must come together.
#[derive(Debug, Clone, Default)]
pub struct MemberCounter {
    count: Count,
    latest: Option<u32>,
    /// The bucket of each row, while there are few.
    listed: Vec<u16>,
    /// The rows of each bucket, from then on.
    dense: Vec<u32>,
}

impl MemberCounter {
    /// With one row for each of these people, who must be distinct.
    pub fn of_people(people: impl ExactSizeIterator<Item = u32>) -> MemberCounter {
        let count = Count::of_people(people.len() as u64);
        let mut counter = MemberCounter { count, ..MemberCounter::default() };
        if people.len() > MOST_LISTED {
            let mut dense = [0; BUCKETS];
            people.for_each(|person| dense[bucket(person)] += 1);
            counter.dense = dense.into();
        } else {
            counter.listed = people.map(|person| bucket(person) as u16).collect();
        }
        counter
    }

    #[inline]
    pub fn add(&mut self, person: u32) {
        self.count.rows += 1;
        self.count.people += u64::from(self.latest.replace(person) != Some(person));
        match self.dense.get_mut(bucket(person)) {
            Some(rows) => *rows += 1,
            None => self.list(bucket(person)),
        }
    }

    fn list(&mut self, bucket: usize) {
        self.listed.push(bucket as u16);
        if self.listed.len() > MOST_LISTED {
            self.dense = vec![0; BUCKETS];
            self.listed.drain(..).for_each(|at| self.dense[usize::from(at)] += 1);
        }
    }

    /// Adds the rows of other people.
    pub fn merge(&mut self, other: &MemberCounter) {
        self.count += other.count;
        self.dense.resize(BUCKETS, 0);
        self.listed.drain(..).for_each(|at| self.dense[usize::from(at)] += 1);
        other.listed.iter().for_each(|at| self.dense[usize::from(*at)] += 1);
        self.dense.iter_mut().zip(&other.dense).for_each(|(sum, rows)| *sum += rows);
    }

    pub fn finish(mut self) -> Members {
        self.listed.sort_unstable();
        let listed = self.listed.chunk_by(u16::eq).map(|same| (same[0].into(), same.len() as u32));
        Members::new(self.count, listed.chain(self.dense.into_iter().enumerate()))
    }
}

/// Counts rows and people without a branch, for loops over all events. A person's rows must come together.
#[derive(Clone, Copy, Default)]
pub struct PersonTally {
    rows: u32,
    people: u32,
    /// Counted from 1.
    latest: u32,
}

impl PersonTally {
    #[inline]
    pub fn add(&mut self, person: u32) {
        self.add_rows(person, 1);
    }

    #[inline]
    pub fn add_rows(&mut self, person: u32, rows: u32) {
        self.people += u32::from(self.latest != person + 1);
        self.rows += rows;
        self.latest = person + 1;
    }

    pub fn count(self) -> Count {
        Count { rows: self.rows.into(), people: self.people.into() }
    }
}

/// From the person of each row, the rows of each bucket.
pub fn rows_by_bucket(people: impl Iterator<Item = u32>) -> Vec<Vec<u32>> {
    let mut rows = vec![Vec::new(); BUCKETS];
    people.zip(0..).for_each(|(person, row)| rows[bucket(person)].push(row));
    rows
}

/// A bucket's people lie far apart. Read together, the records of so many cost one wait for memory.
pub const PREFETCHED_PEOPLE: usize = 32;

/// Brings values of 4 bytes into the cache, by reading one in each line of it.
#[inline]
pub fn prefetch<T: Copy>(values: &[T]) {
    values
        .iter()
        .step_by(16)
        .chain(values.last())
        .for_each(|value| _ = std::hint::black_box(*value));
}

/// The members of each of many classes, from the person of each row. `count` is given the rows of one
/// bucket, with each person's together, and gives the count of each class that has any. What it
/// reads and writes for one bucket fits in the cache, which a counter for each class would not.
pub fn tally_by_bucket<Scratch>(
    people: &[u32],
    classes: usize,
    new_scratch: impl Fn() -> Scratch + Sync + Send,
    count: impl Fn(&mut Scratch, &[u32]) -> Vec<(usize, Count)> + Sync,
) -> Vec<Members> {
    let rows_of_bucket = rows_by_bucket(people.iter().copied());
    let filled = rows_of_bucket.into_par_iter().enumerate().filter(|(_, rows)| !rows.is_empty());
    let counts = filled.map_init(new_scratch, |scratch, (bucket, mut rows): (usize, Vec<u32>)| {
        rows.sort_by_key(|row| people[*row as usize]);
        let counts = count(scratch, &rows);
        let packed = counts
            .iter()
            .map(|(class, count)| [*class as u32, count.rows as u32, count.people as u32]);
        (bucket as u16, Vec::from_iter(packed))
    });
    let mut tallies = vec![(Count::default(), Vec::new()); classes];
    for (bucket, counts) in counts.collect::<Vec<_>>() {
        for [class, rows, people] in counts {
            let (total, buckets) = &mut tallies[class as usize];
            *total += Count { rows: rows.into(), people: people.into() };
            buckets.push((bucket, rows));
        }
    }
    let members = tallies.into_iter();
    members.map(|(count, buckets)| Members { count, histogram: Some(buckets.into()) }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sets_add_and_subtract_as_their_people_do() {
        for size in [10, 5000] {
            let all = Members::from_iter(0..size);
            let thirds = Members::from_iter((0..size).filter(|person| person % 3 == 0));
            let others = Members::from_iter((0..size).filter(|person| person % 3 != 0));
            assert_eq!(all.without(&thirds), others);
            assert_eq!(thirds.with(&others), all);
        }
    }

    #[test]
    fn a_tally_by_bucket_equals_one_row_by_row() {
        let people = Vec::from_iter((0..9000).chain(0..500));
        let tallied = tally_by_bucket(
            &people,
            1,
            || (),
            |(), rows| {
                vec![(0, Members::from_iter(rows.iter().map(|row| people[*row as usize])).count)]
            },
        );
        let mut sorted = people.clone();
        sorted.sort_unstable();
        assert_eq!(tallied, [Members::from_iter(sorted)]);
    }

    #[test]
    fn many_remaining_rows_of_one_person_are_of_one_person() {
        let entries = Members::from_iter((0..40).chain([40; 13]));
        let rest = entries.without(&Members::from_iter(0..41));
        assert_eq!(rest.count, Count { rows: 12, people: 1 });
    }
}

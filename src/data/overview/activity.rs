//! How the rows that a study uses are distributed over time, and how often they repeat. The checks of a
//! refresh read these counts, which are never published.

use std::collections::BTreeMap;
use std::ops::{AddAssign, Range};

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::SystemOverview;
use super::calendar::{FIRST_YEAR, MonthPositions, YEARS};
use crate::base::day::Day;
use crate::base::numbers::{Numbers, positions_where, to_float};
use crate::base::random::{MIX_ADDEND, mix};
use crate::data::{Column, Events, People, Store, Vocabulary};

pub const MONTHS: usize = 12 * YEARS;
pub const QUARTERS: usize = 4 * YEARS;
/// Of more people than this, only a sample of the sets of values is compared.
const MOST_COMPARED: usize = 1 << 18;
const HASHED_TOGETHER: usize = 2048;

/// How to count.
#[derive(Clone, Copy)]
pub struct Survey<'a> {
    /// A category that is constant in each table, and so tells the tables of one system apart.
    pub table_column: Option<&'a str>,
    /// A date of people that stands for the day of their undated records, as a report's receipt does.
    pub date_column: Option<&'a str>,
    /// The end that an ongoing record gets if it has none.
    pub open_end: Day,
}

#[derive(Clone)]
pub struct Activity {
    pub series: BTreeMap<SeriesKey, Series>,
    /// For each month, the periods that reach into it, up to their person's death.
    pub observed: Vec<u64>,
    /// For each quarter.
    pub deaths: Vec<u64>,
    /// For each quarter, the people whose [`Survey::date_column`] lies in it.
    pub dated_people: Vec<u64>,
    /// Of people who agree in birth, death, columns and the bounds of their observation.
    pub alike_people: Repeats,
}

/// Counts of rows that the study does not use, to set beside those that it does.
pub struct OtherRows {
    pub vocabulary: Vocabulary,
    pub systems: BTreeMap<String, SystemOverview>,
    pub series: BTreeMap<SeriesKey, Series>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SeriesKey {
    pub system: String,
    /// The level of [`Survey::table_column`].
    pub table: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Series {
    /// For each quarter, and last for the records without a day.
    pub quarters: Vec<RecordCounts>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct RecordCounts {
    pub rows: u64,
    pub people: u64,
    /// The rows with an end of their own that is after their first day.
    pub lasting: u64,
    pub repeats: Repeats,
}

/// Counts sets of rows that are equal in everything.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Repeats {
    pub distinct: u64,
    /// Those whose number of rows is a multiple of 2, and of 3.
    pub in_twos: u64,
    pub in_threes: u64,
}

impl Repeats {
    #[inline]
    fn of(copies: usize) -> Repeats {
        Repeats {
            distinct: 1,
            in_twos: copies.is_multiple_of(2).into(),
            in_threes: copies.is_multiple_of(3).into(),
        }
    }
}

impl AddAssign for Repeats {
    #[inline]
    fn add_assign(&mut self, other: Repeats) {
        self.distinct += other.distinct;
        self.in_twos += other.in_twos;
        self.in_threes += other.in_threes;
    }
}

impl AddAssign for RecordCounts {
    #[inline]
    fn add_assign(&mut self, other: RecordCounts) {
        self.rows += other.rows;
        self.people += other.people;
        self.lasting += other.lasting;
        self.repeats += other.repeats;
    }
}

impl Default for Series {
    fn default() -> Self {
        Series { quarters: vec![RecordCounts::default(); QUARTERS + 1] }
    }
}

impl Series {
    /// A person counts once for each quarter.
    pub fn sum(&self, quarters: Range<usize>) -> RecordCounts {
        let mut sum = RecordCounts::default();
        self.quarters[quarters].iter().for_each(|records| sum += *records);
        sum
    }

    pub fn undated(&self) -> RecordCounts {
        self.quarters[QUARTERS]
    }

    pub fn total(&self) -> RecordCounts {
        self.sum(0..QUARTERS + 1)
    }
}

/// Counted from January of [`FIRST_YEAR`]. Days out of range count with the nearest month.
pub fn month_of(day: Day) -> usize {
    let (year, month, _) = day.parts();
    (12 * (i64::from(year) - i64::from(FIRST_YEAR)) + i64::from(month) - 1)
        .clamp(0, MONTHS as i64 - 1) as usize
}

/// For each month, how many periods reach into it, given how many start and how many end in each.
pub fn under_observation(starts: &[u64], ends: &[u64]) -> Vec<u64> {
    let mut open = 0;
    let counts = starts.iter().zip(ends).map(|(starts, ends)| {
        let count = open + starts;
        open = count - ends;
        count
    });
    counts.collect()
}

impl MonthPositions {
    fn by_quarter(&self, days: impl Iterator<Item = Day>) -> Vec<u64> {
        let mut counts = vec![0; QUARTERS];
        days.for_each(|day| counts[self.of(day) / 3] += 1);
        counts
    }
}

/// One thread's counts of one series.
#[derive(Clone, Default)]
struct SeriesCounter {
    /// Empty until the series has a record.
    quarters: Vec<RecordCounts>,
    /// The person and the quarter of the latest record.
    latest: Option<(usize, usize)>,
}

impl Store {
    pub fn activity(&self, survey: Survey) -> Activity {
        let months = MonthPositions::default();
        let people = &self.people;
        let dates = survey.date_column.map(|name| &people.columns[name]);
        let dated =
            dates.iter().flat_map(|dates| (0..people.count()).filter_map(|at| dates.date(at)));
        let ((observed, deaths), (alike_people, series)) = rayon::join(
            || {
                (
                    observed(people, &months),
                    months.by_quarter(people.death.iter().flatten().copied()),
                )
            },
            || rayon::join(|| alike_people(people), || self.series(survey, &months)),
        );
        Activity { series, observed, deaths, dated_people: months.by_quarter(dated), alike_people }
    }

    pub fn into_other_rows(self, survey: Survey) -> OtherRows {
        OtherRows {
            systems: self.systems(),
            series: self.series(survey, &MonthPositions::default()),
            vocabulary: self.inventory.vocabulary,
        }
    }

    fn series(&self, survey: Survey, months: &MonthPositions) -> BTreeMap<SeriesKey, Series> {
        let events = &self.events;
        let (systems, system_of) = self.systems_of_codes();
        let (levels, tables) = match survey.table_column.map(|name| &events.columns[name]) {
            Some(Column::Categories { levels, values }) => (&levels[..], &values[..]),
            _ => Default::default(),
        };
        let dates = survey.date_column.map(|name| &self.people.columns[name]);
        let days = events.day.as_slice();
        let ends = events.end.as_slice();
        // Each system has a counter for each table, and a first for the rows without one.
        let width = levels.len() + 1;
        let blank = vec![SeriesCounter::default(); systems.len() * width];
        let parts = self.parts_of_people().fold_with(blank, |mut counters, people| {
            for person in events.owners_among(people) {
                let person_date = dates.and_then(|dates| dates.date(person));
                let Range { start: mut row, end } = events.rows_of(person);
                while row < end {
                    let copies =
                        1 + (row + 1..end).take_while(|next| are_equal(events, row, *next)).count();
                    let quarter =
                        days[row].or(person_date).map_or(QUARTERS, |day| months.of(day) / 3);
                    let table = tables.get(row).map_or(0, |level| *level as usize);
                    let counter =
                        &mut counters[system_of[events.code[row] as usize] * width + table];
                    if counter.quarters.is_empty() {
                        counter.quarters = Series::default().quarters;
                    }
                    let place = Some((person, quarter));
                    let lasts = (ends[row] > days[row]) & (ends[row] != Some(survey.open_end));
                    counter.quarters[quarter] += RecordCounts {
                        rows: copies as u64,
                        people: (std::mem::replace(&mut counter.latest, place) != place).into(),
                        lasting: u64::from(lasts) * copies as u64,
                        repeats: Repeats::of(copies),
                    };
                    row += copies;
                }
            }
            counters
        });
        let mut all: BTreeMap<SeriesKey, Series> = BTreeMap::new();
        for part in parts.collect::<Vec<_>>() {
            for (at, counter) in part.iter().enumerate().filter(|(_, found)| found.latest.is_some())
            {
                let table = (at % width).checked_sub(1).map(|level| levels[level].clone());
                let key = SeriesKey { system: systems[at / width].clone(), table };
                let sums = &mut all.entry(key).or_default().quarters;
                sums.iter_mut().zip(&counter.quarters).for_each(|(sum, records)| *sum += *records);
            }
        }
        all
    }
}

/// Equal events of a person stand together, since they are sorted by all of this.
#[inline]
fn are_equal(events: &Events, one: usize, other: usize) -> bool {
    // A branch on the day alone could not be predicted.
    (events.day[one] == events.day[other]) & (events.code[one] == events.code[other])
        && events.end[one] == events.end[other]
        && events.columns.values().all(|column| column.compare(one, other).is_eq())
        && events.time.get(one) == events.time.get(other)
        && events.end_time.get(one) == events.end_time.get(other)
}

fn observed(people: &People, months: &MonthPositions) -> Vec<u64> {
    let mut starts = vec![0; MONTHS];
    let mut ends = vec![0; MONTHS];
    for person in (0..people.count()).filter(|_| !people.periods.is_empty()) {
        for period in people.periods_of(person) {
            let end = people.death[person].map_or(period.end, |death| death.min(period.end));
            if period.start <= end {
                starts[months.of(period.start)] += 1;
                ends[months.of(end)] += 1;
            }
        }
    }
    under_observation(&starts, &ends)
}

/// For each of some people, a hash of all that [`Activity::alike_people`] compares.
fn person_hashes(people: &People, some: Range<usize>) -> Vec<u64> {
    let mut hashes = Vec::from_iter(some.clone().map(|person| {
        let periods = if people.periods.is_empty() { &[] } else { people.periods_of(person) };
        let days = [
            people.birth[person],
            people.death[person],
            periods.first().map(|period| period.start),
            periods.last().map(|period| period.end),
        ];
        days.into_iter().map(day_bits).fold(0, with_bits)
    }));
    for column in people.columns.values() {
        let some = some.clone();
        match column {
            Column::Numbers(numbers) => match &**numbers {
                Numbers::Bytes(bytes) => {
                    add_column(&mut hashes, &bytes[some], |byte| to_float(byte).to_bits())
                }
                Numbers::Floats(floats) => add_column(&mut hashes, &floats[some], f64::to_bits),
            },
            Column::SparseNumbers(_) => unreachable!("only events have sparse columns"),
            Column::Dates(dates) => add_column(&mut hashes, &dates[some], day_bits),
            Column::Categories { values, .. } => add_column(&mut hashes, &values[some], u64::from),
        }
    }
    hashes.into_iter().map(mix).collect()
}

fn add_column<T: Copy>(hashes: &mut [u64], cells: &[T], bits: impl Fn(T) -> u64) {
    dispatch!(Level::new(), _ => {
        for (hash, cell) in hashes.iter_mut().zip(cells) {
            *hash = with_bits(*hash, bits(*cell));
        }
    });
}

#[inline(always)]
fn with_bits(hash: u64, bits: u64) -> u64 {
    (hash ^ bits).wrapping_mul(MIX_ADDEND).rotate_left(29)
}

#[inline]
fn day_bits(day: Option<Day>) -> u64 {
    day.map_or(u64::MAX, |day| day.number() as u32 as u64)
}

fn alike_people(people: &People) -> Repeats {
    // Sampling by the hash keeps or drops those who are alike together.
    let greatest = u64::MAX / people.count().div_ceil(MOST_COMPARED).max(1) as u64;
    let starts = (0..people.count()).into_par_iter().step_by(HASHED_TOGETHER);
    let mut hashes: Vec<u64> = starts
        .flat_map_iter(|start| {
            let all = person_hashes(people, start..people.count().min(start + HASHED_TOGETHER));
            positions_where(&all, |hash| *hash <= greatest)
                .into_iter()
                .map(move |at| all[at as usize])
        })
        .collect();
    hashes.par_sort_unstable();
    let mut repeats = Repeats::default();
    hashes.chunk_by(u64::eq).for_each(|alike| repeats += Repeats::of(alike.len()));
    repeats
}

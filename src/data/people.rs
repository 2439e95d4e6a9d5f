//! Reads `[people]` and `[observation]`.

use foldhash::HashMap;
use rayon::prelude::*;

use super::Request;
use super::cell::{Fault, Id, Precision, Read, Row};
use super::columns::{Column, ColumnPart, gather};
use super::ledger::{Account, Outcome, person_key};
use super::mapping::{Mapping, ObservationMap, PeopleMap};
use super::store::{People, Period};
use super::table::{Table, Worker};
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::base::random::mix;

/// A table with up to this many places for each numbered person is no larger than a hash map.
const MOST_PLACES_A_PERSON: u64 = 4;
const NOBODY: u32 = u32::MAX;

/// The people, and where each id stands among them.
#[derive(Default)]
pub(super) struct Roster {
    pub people: People,
    /// Where numbers lie close together, the position of each from `least_number` on.
    by_offset: Vec<u32>,
    least_number: i64,
    by_number: HashMap<i64, u32>,
    by_text: HashMap<String, u32>,
}

impl Roster {
    /// People of whom nothing is known but their ids, which must be sorted.
    pub fn of_ids(ids: Vec<Id>) -> Roster {
        let count = ids.len();
        let people = People {
            keys: ids.iter().map(Id::key).collect(),
            birth: vec![None; count],
            death: vec![None; count],
            period_offsets: vec![0; count + 1],
            ..People::default()
        };
        let mut roster = Roster { people, ..Roster::default() };
        let numbers = &ids[..ids.partition_point(|id| matches!(id, Id::Whole(_)))];
        if let [Id::Whole(least), .., Id::Whole(greatest)] = *numbers
            && greatest.abs_diff(least) < MOST_PLACES_A_PERSON * numbers.len() as u64
        {
            roster.by_offset = vec![NOBODY; greatest.abs_diff(least) as usize + 1];
            roster.least_number = least;
        }
        for (id, position) in ids.into_iter().zip(0..) {
            match id {
                Id::Whole(number) if !roster.by_offset.is_empty() => {
                    roster.by_offset[number.abs_diff(roster.least_number) as usize] = position
                }
                Id::Whole(number) => _ = roster.by_number.insert(number, position),
                Id::Text(text) => _ = roster.by_text.insert(text.into_owned(), position),
            }
        }
        roster
    }

    #[inline]
    pub fn find(&self, id: &Id) -> Option<u32> {
        match id {
            Id::Whole(number) => self.find_number(*number),
            Id::Text(text) => self.by_text.get(&**text).copied(),
        }
    }

    #[inline(always)]
    pub fn find_number(&self, number: i64) -> Option<u32> {
        if self.by_offset.is_empty() {
            return self.by_number.get(&number).copied();
        }
        let offset = usize::try_from(number.checked_sub(self.least_number)?).ok()?;
        self.by_offset.get(offset).copied().filter(|position| *position != NOBODY)
    }

    /// Periods that overlap or touch become one.
    fn set_periods(&mut self, mut periods: Vec<(u32, Period)>) {
        periods.sort_unstable();
        periods.dedup_by(|(person, next), (same, merged)| {
            let touches = person == same && next.start <= merged.end.plus_days(1);
            merged.end = if touches { merged.end.max(next.end) } else { merged.end };
            touches
        });
        let offset =
            |person: usize| periods.partition_point(|(owner, _)| (*owner as usize) < person) as u32;
        self.people.period_offsets = (0..=self.people.count()).map(offset).collect();
        self.people.periods = periods.into_iter().map(|(_, period)| period).collect();
    }
}

struct Person {
    id: Option<Id<'static>>,
    birth: Option<(Day, Precision)>,
    death: Option<Day>,
    period: Option<Period>,
    links: Vec<Option<Id<'static>>>,
    is_unjoined: bool,
    place: (usize, u64),
}

struct PeopleReader<'a> {
    map: &'a PeopleMap,
    data_end: Option<Day>,
    people: Vec<Person>,
    columns: Vec<ColumnPart>,
    skipped: Vec<u64>,
}

impl Worker for PeopleReader<'_> {
    fn row(&mut self, row: &Row) -> Read<()> {
        let map = self.map;
        let required = |slot| {
            row.id(slot)?.ok_or(Fault::bad(
                slot,
                "the person has no id",
                "give the row an id, or remove it",
            ))
        };
        let person = Person {
            id: map.id.map(required).transpose()?.map(Id::into_owned),
            birth: map.birth.as_ref().map_or(Ok(None), |birth| birth.read_birth(row))?,
            death: map.death.as_ref().map_or(Ok(None), |death| death.read(row))?,
            period: map
                .observed
                .as_ref()
                .map_or(Ok(None), |period| period.read(row, self.data_end))?,
            links: map
                .links
                .values()
                .map(|slot| Ok(row.id(*slot)?.map(Id::into_owned)))
                .collect::<Read<_>>()?,
            is_unjoined: row.is_unjoined,
            place: row.place,
        };
        let fields =
            map.fields.values().map(|(field, _)| field.read(row)).collect::<Read<Vec<_>>>()?;
        self.columns.iter_mut().zip(&fields).for_each(|(column, field)| column.push(field));
        self.people.push(person);
        Ok(())
    }

    fn skip(&mut self, row: &Row) {
        self.skipped.push(self.map.id.map_or(mix(row.place.1), |slot| person_key(row, slot)));
    }
}

pub(super) fn read(
    map: &PeopleMap,
    mapping: &Mapping,
    request: Request,
    ledger: &mut Vec<Account>,
) -> Result<Roster, Diagnostic> {
    let table = Table::open(&map.source, request.location)?;
    let mut readers = table.scan(request.progress, || PeopleReader {
        map,
        data_end: mapping.data_end,
        people: Vec::new(),
        columns: map.fields.keys().map(|_| ColumnPart::default()).collect(),
        skipped: Vec::new(),
    })?;
    let mut account = Account::new(map.source.title(), "people", false, request.min_cell);
    readers
        .iter()
        .flat_map(|reader| &reader.skipped)
        .for_each(|key| account.add(Outcome::Skipped, || *key));
    let join = |(position, (field, _)): (usize, &(super::mapping::FieldMap, _))| {
        let parts = readers
            .iter_mut()
            .map(|reader| (std::mem::take(&mut reader.columns[position]), reader.people.len()));
        ColumnPart::join(&field.shape(), parts.collect())
    };
    let columns: Vec<Column> = map.fields.values().enumerate().map(join).collect();
    let rows: Vec<Person> = readers.into_iter().flat_map(|reader| reader.people).collect();

    let by_values = |one: u32, other: u32| {
        let (one, other) = (one as usize, other as usize);
        let dates =
            |person: &Person| (person.birth.map(|(day, _)| day), person.death, person.period);
        let by_dates = dates(&rows[one])
            .cmp(&dates(&rows[other]))
            .then_with(|| rows[one].links.cmp(&rows[other].links));
        let by_columns = columns.iter().map(|column| column.compare(one, other));
        [by_dates].into_iter().chain(by_columns).find(|order| order.is_ne()).unwrap_or(by_dates)
    };
    let person = |row: &u32| &rows[*row as usize];
    let mut sorted: Vec<u32> = (0..rows.len() as u32).collect();
    sorted.par_sort_unstable_by(|one, other| {
        person(one).id.cmp(&person(other).id).then_with(|| by_values(*one, *other))
    });

    let mut order = Vec::with_capacity(sorted.len());
    for same in sorted.chunk_by(|one, other| map.id.is_some() && person(one).id == person(other).id)
    {
        if same.len() > 1 && !map.source.format.skips_bad_rows {
            return Err(repeated_person(
                same.iter().map(|row| person(row).place).collect(),
                &table,
            ));
        }
        // Where the rows disagree, keeping the first would make results depend on their order.
        let kept = usize::from(same.len() == 1 || by_values(same[0], same[same.len() - 1]).is_eq());
        order.extend(&same[..kept]);
        same[kept..].iter().for_each(|row| {
            account.add(Outcome::Skipped, || person(row).id.as_ref().map_or(0, Id::key))
        });
    }

    let ids =
        order.iter().zip(0..).map(|(row, rank)| person(row).id.clone().unwrap_or(Id::Whole(rank)));
    let mut roster = Roster::of_ids(ids.collect());
    roster.people.birth = order.iter().map(|row| person(row).birth_day()).collect();
    roster.people.death =
        gather(&rows.iter().map(|person| person.death).collect::<Vec<_>>(), &order);
    roster.people.columns = map
        .fields
        .keys()
        .cloned()
        .zip(columns.into_par_iter().map(|column| column.gathered(&order)).collect::<Vec<_>>())
        .collect();
    roster.set_periods(
        order
            .iter()
            .zip(0..)
            .filter_map(|(row, position)| Some((position, person(row).period?)))
            .collect(),
    );
    for (at, name) in map.links.keys().enumerate() {
        let target = |(row, own): (&u32, u32)| {
            roster.find(person(row).links[at].as_ref()?).filter(|other| *other != own)
        };
        let targets = order.iter().zip(0..).map(target).collect();
        roster.people.links.insert(name.clone(), targets);
    }
    for (position, (row, key)) in order.iter().zip(&roster.people.keys).enumerate() {
        let mut links = person(row).links.iter().zip(roster.people.links.values());
        if links.any(|(written, found)| written.is_some() && found[position].is_none()) {
            account.add(Outcome::Unlinked, || *key);
        }
        person(row).outcomes(map).for_each(|outcome| account.add(outcome, || *key));
    }
    account.is_dated = map.observed.is_some();
    account.is_filtered_out = map.death.as_ref().is_some_and(|death| !death.filter.is_empty())
        && roster.people.death.iter().all(Option::is_none);
    ledger.push(account);
    Ok(roster)
}

impl Person {
    /// The middle of the year or month of birth, unless the person had died by then.
    fn birth_day(&self) -> Option<Day> {
        let (birth, precision) = self.birth?;
        let is_in_span = |death: &Day| match precision {
            Precision::Day => false,
            Precision::Month => (death.year(), death.parts().1) == (birth.year(), birth.parts().1),
            Precision::Year => death.year() == birth.year(),
        };
        Some(self.death.filter(is_in_span).map_or(birth, |death| death.min(birth)))
    }

    fn outcomes(&self, map: &PeopleMap) -> impl Iterator<Item = Outcome> {
        let precision = self.birth.map(|(_, precision)| precision);
        let flags = [
            (Outcome::Used, true),
            (Outcome::BornInYear, precision == Some(Precision::Year)),
            (Outcome::BornInMonth, precision == Some(Precision::Month)),
            (Outcome::DiedBeforeBirth, self.death.is_some() && self.death < self.birth_day()),
            (Outcome::Undated, map.observed.is_some() && self.period.is_none()),
            (Outcome::Unjoined, self.is_unjoined),
        ];
        flags.into_iter().filter_map(|(outcome, applies)| applies.then_some(outcome))
    }
}

fn repeated_person(mut places: Vec<(usize, u64)>, table: &Table) -> Diagnostic {
    places.sort_unstable();
    let (first, second) = (places[0], places[1]);
    Diagnostic::error("this row repeats a person")
        .in_file(table.file_name(second.0), Some(second.1))
        .note(format!("the same id is at {}:{}", table.file_name(first.0), first.1))
        .help(
            "`[people]` has one row a person; several periods of one person go in `[observation]`",
        )
}

struct PeriodReader<'a> {
    map: &'a ObservationMap,
    data_end: Option<Day>,
    roster: &'a Roster,
    periods: Vec<(u32, Period)>,
    account: Account,
}

impl Worker for PeriodReader<'_> {
    fn row(&mut self, row: &Row) -> Read<()> {
        let key = || person_key(row, self.map.person);
        let Some(person) = row.id(self.map.person)?.and_then(|id| self.roster.find(&id)) else {
            self.account.add(Outcome::OfUnknownPeople, key);
            return Ok(());
        };
        match self.map.period.read(row, self.data_end)? {
            Some(period) => self.periods.push((person, period)),
            None => self.account.add(Outcome::Undated, key),
        }
        self.account.add(Outcome::Used, key);
        Ok(())
    }

    fn skip(&mut self, row: &Row) {
        self.account.add(Outcome::Skipped, || person_key(row, self.map.person));
    }
}

pub(super) fn read_periods(
    map: &ObservationMap,
    data_end: Option<Day>,
    roster: &mut Roster,
    request: Request,
) -> Result<Account, Diagnostic> {
    let mut account = Account::new(map.source.title(), "observation", true, request.min_cell);
    let new =
        || PeriodReader { map, data_end, roster, periods: Vec::new(), account: account.clone() };
    let mut periods = Vec::new();
    for reader in Table::open(&map.source, request.location)?.scan(request.progress, new)? {
        account.merge(&reader.account);
        periods.extend(reader.periods);
    }
    roster.set_periods(periods);
    Ok(account)
}

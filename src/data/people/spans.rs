//! Reads `[observation]` and `[deaths]`, the tables that say when people can be seen.

use rayon::prelude::*;

use super::roster::{Roster, merged_periods};
use crate::base::diagnostic::Checked;
use crate::data::accounting::BatchAccount;
use crate::data::fields::{DateReader, DateRole, PeriodReader};
use crate::data::ledger::{Account, RowOutcome};
use crate::data::mapping::{DeathsMap, ObservationMap, Slot, Source};
use crate::data::request::Request;
use crate::data::table::{self, Batch, Stop, Worker, except, rows_where};

struct SpanReader<'a, T, F> {
    person: Slot,
    read: F,
    roster: &'a Roster,
    found: Vec<(u32, T)>,
    account: Account,
}

impl<T: Send, F: FnMut(&Batch, &[u32]) -> Vec<Option<T>> + Send> Worker for SpanReader<'_, T, F> {
    fn take(&mut self, batch: &Batch) -> Result<(), Stop> {
        let all = batch.all_rows();
        let owners = self.roster.owners(batch, self.person, all);
        let known = &rows_where(all, &owners, Option::is_some);
        let values = (self.read)(batch, known);
        let unjoined = batch.unjoined(all);
        let bad = &batch.bad_rows()?;

        let mut rows = BatchAccount::new(&mut self.account, batch, self.person);
        rows.add(RowOutcome::Skipped, bad);
        rows.add(RowOutcome::Unjoined, &except(&unjoined, bad));
        rows.add_unknown(&except(&except(all, known), bad), |id| self.roster.has_version(id));
        rows.add(RowOutcome::Undated, &except(&rows_where(known, &values, Option::is_none), bad));
        rows.add_used(&except(known, bad));
        let valid = known.iter().zip(values).filter(|(row, _)| bad.binary_search(row).is_err());
        self.found.extend(valid.filter_map(|(row, value)| owners[*row as usize].zip(value)));
        Ok(())
    }
}

/// `new_reader` makes what reads the value of each of some rows.
fn read_rows<T: Send, F: FnMut(&Batch, &[u32]) -> Vec<Option<T>> + Send>(
    (source, person): (&Source, Slot),
    holds: &str,
    roster: &Roster,
    request: Request,
    new_reader: impl Fn() -> F,
) -> Checked<(Vec<(u32, T)>, Account)> {
    let mut found = Vec::new();
    let mut account = Account::new(source.title(), holds, true, request.min_cell);
    let readers = table::open(source, request.location)?.scan(request.progress, || SpanReader {
        person,
        read: new_reader(),
        roster,
        found: Vec::new(),
        account: account.clone(),
    })?;
    for reader in readers {
        account.merge(&reader.account);
        found.extend(reader.found);
    }
    Ok((found, account))
}

pub fn read_periods(
    map: &ObservationMap,
    roster: &mut Roster,
    request: Request,
) -> Checked<Account> {
    let (mut periods, account) =
        read_rows((&map.source, map.person), "observation", roster, request, || {
            let mut reader = PeriodReader::new(&map.period);
            move |batch: &Batch, rows: &[u32]| reader.read(batch, rows)
        })?;
    periods.par_sort();
    let people = &mut roster.people;
    (people.period_offsets, people.periods) = merged_periods(people.count(), periods.into_iter());
    Ok(account)
}

/// Of several deaths of a person, the earliest counts.
pub fn read_deaths(map: &DeathsMap, roster: &mut Roster, request: Request) -> Checked<Account> {
    let (mut deaths, mut account) =
        read_rows((&map.source, map.person), "deaths", roster, request, || {
            let mut reader = DateReader::new(&map.date, DateRole::Other);
            move |batch: &Batch, rows: &[u32]| reader.read(batch, rows)
        })?;
    deaths.sort_unstable_by_key(|(person, death)| (*person, death.day, death.precision));
    let people = &mut roster.people;
    for same in deaths.chunk_by(|one, other| one.0 == other.0) {
        let (person, mut death) = same[0];
        let at = person as usize;
        let key = people.keys[at];
        let later = same.iter().filter(|(_, other)| other.day != death.day);
        later.for_each(|_| account.add(RowOutcome::Contradicted, || key));
        if let Some(birth) = &mut people.birth[at] {
            let partial = roster.partial_births.binary_search_by_key(&person, |(other, _)| *other);
            let written = partial.map_or((*birth).into(), |found| roster.partial_births[found].1);
            (*birth, death.day) = written.until(death);
            if death.day < *birth {
                account.add(RowOutcome::DiedBeforeBirth, || key);
            }
        }
        people.death[at] = Some(death.day);
    }
    account.may_be_empty = true;
    Ok(account)
}

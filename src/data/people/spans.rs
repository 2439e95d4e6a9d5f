//! Reads `[observation]` and `[deaths]`, the tables that say when people can be seen.

use super::Roster;
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::data::Request;
use crate::data::cell::{Read, Row};
use crate::data::ledger::{Account, Outcome, person_key};
use crate::data::mapping::{DeathsMap, ObservationMap, Slot, Source};
use crate::data::table::{Table, Worker};

struct Reader<'a, T, F> {
    person: Slot,
    read: &'a F,
    roster: &'a Roster,
    found: Vec<(u32, T)>,
    account: Account,
}

impl<T: Send, F: Fn(&Row) -> Read<Option<T>> + Sync> Worker for Reader<'_, T, F> {
    fn row(&mut self, row: &Row) -> Read<()> {
        let (key, id) = (|| person_key(row, self.person), row.id(self.person)?);
        let Some(person) = id.as_ref().and_then(|id| self.roster.find(id)) else {
            self.account.add(self.roster.why_absent(id.as_ref()), key);
            return Ok(());
        };
        match (self.read)(row)? {
            Some(value) => self.found.push((person, value)),
            None => self.account.add(Outcome::Undated, key),
        }
        self.account.add(Outcome::Used, key);
        self.account.add_remarks(row.remarks.get(), key);
        Ok(())
    }

    fn skip(&mut self, row: &Row) {
        self.account.add(Outcome::Skipped, || person_key(row, self.person));
    }
}

fn read_rows<T: Send>(
    (source, person): (&Source, Slot),
    holds: &str,
    roster: &Roster,
    request: Request,
    read: impl Fn(&Row) -> Read<Option<T>> + Sync,
) -> Result<(Vec<(u32, T)>, Account), Diagnostic> {
    let (mut found, mut account) =
        (Vec::new(), Account::new(source.title(), holds, true, request.min_cell));
    let new =
        || Reader { person, read: &read, roster, found: Vec::new(), account: account.clone() };
    for reader in Table::open(source, request.location)?.scan(request.progress, new)? {
        account.merge(&reader.account);
        found.extend(reader.found);
    }
    Ok((found, account))
}

pub(in crate::data) fn read_periods(
    map: &ObservationMap,
    data_end: Option<Day>,
    roster: &mut Roster,
    request: Request,
) -> Result<Account, Diagnostic> {
    let period = |row: &Row| map.period.read(row, data_end);
    let (periods, account) =
        read_rows((&map.source, map.person), "observation", roster, request, period)?;
    roster.set_periods(periods);
    Ok(account)
}

/// Of several deaths of a person, the earliest counts.
pub(in crate::data) fn read_deaths(
    map: &DeathsMap,
    roster: &mut Roster,
    request: Request,
) -> Result<Account, Diagnostic> {
    let (mut deaths, mut account) =
        read_rows((&map.source, map.person), "deaths", roster, request, |row| map.date.read(row))?;
    deaths.sort_unstable_by_key(|(person, death)| (*person, death.day, death.precision));
    let people = &mut roster.people;
    for own in deaths.chunk_by(|one, other| one.0 == other.0) {
        let (at, mut death) = (own[0].0 as usize, own[0].1);
        let key = || people.keys[at];
        own.iter()
            .filter(|other| other.1.day != death.day)
            .for_each(|_| account.add(Outcome::Contradicted, key));
        if let Some(birth) = &mut people.birth[at] {
            let partial =
                roster.partial_births.binary_search_by_key(&own[0].0, |(person, _)| *person);
            (*birth, death.day) = partial
                .map_or((*birth).into(), |found| roster.partial_births[found].1)
                .until(death);
            if death.day < *birth {
                account.add(Outcome::DiedBeforeBirth, key);
            }
        }
        people.death[at] = Some(death.day);
    }
    account.may_be_empty = true;
    Ok(account)
}

//! Makes people of rows where there is not one row for each: versions of a case, and merged rows.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::Person;
use crate::base::diagnostic::Diagnostic;
use crate::data::cell::{Dated, Id, Precision, Remarks, Row};
use crate::data::columns::Column;
use crate::data::ledger::{Account, Outcome};
use crate::data::mapping::VersionsMap;
use crate::data::table::{Location, collect};

/// For each row, whether it is the latest version of a case that stands. Ids break ties of dates.
pub(super) fn are_current(
    rows: &[&mut Person],
    map: &VersionsMap,
    location: &Location,
) -> Result<Vec<bool>, Diagnostic> {
    let withdrawn = match &map.withdrawn {
        Some((source, case)) => {
            collect(source, location, |row: &Row| Ok(row.id(*case)?.map(Id::into_owned)))?.0
        }
        None => BTreeSet::new(),
    };
    let mut latest = HashMap::default();
    for (row, (case, day)) in rows.iter().filter_map(|row| Some((row, row.version.as_deref()?))) {
        let best = latest.entry(case).or_insert((day, &row.id));
        *best = (day, &row.id).max(*best);
    }
    let is_current = |row: &Person| {
        row.version
            .as_deref()
            .is_none_or(|(case, day)| !withdrawn.contains(case) && latest[case] == (day, &row.id))
    };
    Ok(rows.iter().map(|row| is_current(row)).collect())
}

/// Gives the first of a person's rows their earliest birth and death. True if there were others.
fn merge_dates(rows: &mut [&mut Person], same: &[u32]) -> bool {
    let earliest = |date: fn(&Person) -> Option<Dated>| {
        let dates = || same.iter().filter_map(|row| date(rows[*row as usize]));
        let first = dates().min_by_key(|date| (date.day, date.precision));
        (first, dates().any(|date| Some(date.day) != first.map(|first| first.day)))
    };
    let (birth, death) = (earliest(|row| row.birth), earliest(|row| row.death));
    let is_partial = death.0.is_some_and(|death| death.precision != Precision::Day);
    let first = &mut rows[same[0] as usize];
    first.remarks = Remarks { has_partial_date: is_partial, ..Remarks::default() };
    (first.birth, first.death) = (birth.0, death.0);
    birth.1 || death.1
}

/// The row that has a person's value, or else `blank`, and whether their rows contradict each other.
fn telling_row(column: &Column, same: &[u32], blank: u32) -> (u32, bool) {
    let mut known = same.iter().copied().filter(|row| column.is_known(*row as usize));
    let first = known.next().unwrap_or(blank);
    let is_contradicted = known.any(|row| column.compare(first as usize, row as usize).is_ne());
    (if is_contradicted { blank } else { first }, is_contradicted)
}

/// For each person a row that has been given all that their rows tell, and the people's columns.
pub(super) fn merged(
    groups: &[&[u32]],
    rows: &mut [&mut Person],
    columns: Vec<Column>,
    account: &mut Account,
) -> (Vec<u32>, Vec<Column>) {
    let blank = rows.len() as u32;
    let mut telling = vec![Vec::new(); columns.len()];
    for same in groups {
        let (key, mut is_contradicted) = (rows[same[0] as usize].key(), merge_dates(rows, same));
        for (column, telling) in columns.iter().zip(&mut telling) {
            let (row, disagrees) = telling_row(column, same, blank);
            telling.push(row);
            is_contradicted |= disagrees;
        }
        same[1..].iter().for_each(|_| account.add(Outcome::NotNeeded, || key));
        if is_contradicted {
            account.add(Outcome::Contradicted, || key);
        }
    }
    let gathered = |(mut column, telling): (Column, Vec<u32>)| {
        column.push_missing();
        column.gathered(&telling)
    };
    (
        groups.iter().map(|same| same[0]).collect(),
        columns.into_iter().zip(telling).map(gathered).collect(),
    )
}

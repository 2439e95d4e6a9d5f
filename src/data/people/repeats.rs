//! Makes people of rows where there is not one row for each: versions of a case, and merged rows.

use foldhash::HashSet;

use super::rows::{LifeDate, PeopleRows};
use crate::base::diagnostic::Checked;
use crate::data::cell::{DatePrecision, Id, Remarks};
use crate::data::columns::Column;
use crate::data::ledger::{Account, CaseRemoval, RowOutcome};
use crate::data::mapping::VersionsMap;
use crate::data::table::{Location, collect};

/// For each row, why it does not count, unless it is the latest version of a case that stands. Ids
/// break ties of dates, and of several rows with one id only the last counts.
pub(super) fn removals(
    rows: &PeopleRows,
    by_id: &[u32],
    map: &VersionsMap,
    location: &Location,
) -> Checked<Vec<Option<CaseRemoval>>> {
    let withdrawn: HashSet<Id> = match &map.withdrawn {
        Some((source, slot)) => {
            let cases = collect(source, location, |row| {
                Ok(row.notation(*slot).id(row.cell(*slot))?.map(Id::into_owned))
            })?;
            cases.into_iter().collect()
        }
        None => HashSet::default(),
    };
    let (is_last, by_case) =
        rayon::join(|| are_last_of_id(rows, by_id), || rows.cases.sorted_rows());
    let mut removals = Vec::from_iter(
        is_last.iter().map(|is_last| (!is_last).then_some(CaseRemoval::EarlierVersion)),
    );
    for versions in rows.cases.groups(&by_case) {
        let stands = rows.cases.get(versions[0]).is_some_and(|case| !withdrawn.contains(&case));
        if versions.len() > 1 || !stands {
            let candidates = versions.iter().filter(|row| is_last[**row as usize]);
            let latest = candidates
                .max_by_key(|row| (rows.version_days[**row as usize], rows.ids.get(**row)));
            for row in versions {
                removals[*row as usize] = match Some(row) == latest {
                    true => (!stands).then_some(CaseRemoval::Withdrawn),
                    false => Some(CaseRemoval::EarlierVersion),
                };
            }
        }
    }
    Ok(removals)
}

fn are_last_of_id(rows: &PeopleRows, by_id: &[u32]) -> Vec<bool> {
    let mut is_last = vec![true; rows.count()];
    for same in rows.ids.groups(by_id).filter(|same| same.len() > 1) {
        let last = same.iter().max_by_key(|row| rows.places.get(**row));
        same.iter().for_each(|row| is_last[*row as usize] = Some(row) == last);
    }
    is_last
}

/// Gives the first of a person's rows the earliest of their dates. True if there were others.
fn merge_dates(dates: &mut [Option<LifeDate>], same: &[u32]) -> bool {
    let mut known = same.iter().filter_map(|row| *dates.get(*row as usize)?);
    let earliest = known.clone().min_by_key(|date| (date.day, date.precision));
    let Some(first) = earliest else { return false };
    let has_others = known.any(|date| date.day != first.day);
    dates[same[0] as usize] = Some(first);
    has_others
}

/// The row that has a person's value, or else `blank`, and whether their rows contradict each other.
fn row_with_value(column: &Column, same: &[u32], blank: u32) -> (u32, bool) {
    let mut known = same.iter().copied().filter(|row| column.is_known(*row as usize));
    let first = known.next().unwrap_or(blank);
    let is_contradicted = known.any(|row| column.compare(first as usize, row as usize).is_ne());
    (if is_contradicted { blank } else { first }, is_contradicted)
}

/// For each person a row that has been given all that their rows tell, and the people's columns.
pub(super) fn merged(
    sorted: &[u32],
    rows: &mut PeopleRows,
    columns: Vec<Column>,
    account: &mut Account,
) -> (Vec<u32>, Vec<Column>) {
    let blank = rows.count() as u32;
    let mut chosen_rows = vec![Vec::new(); columns.len()];
    let mut order = Vec::new();
    rows.remarks.resize(rows.count(), Remarks::default());
    for same in rows.ids.groups(sorted) {
        let key = rows.key(same[0]);
        let mut is_contradicted =
            merge_dates(&mut rows.births, same) | merge_dates(&mut rows.deaths, same);
        rows.remarks[same[0] as usize] = Remarks {
            has_partial_date: rows
                .death(same[0])
                .is_some_and(|death| death.precision != DatePrecision::Day),
            has_bad_cell: same.iter().any(|row| rows.remarks[*row as usize].has_bad_cell),
            is_unjoined: same.iter().any(|row| rows.remarks[*row as usize].is_unjoined),
            has_early_end: false,
        };
        for (column, chosen_rows) in columns.iter().zip(&mut chosen_rows) {
            let (row, disagrees) = row_with_value(column, same, blank);
            chosen_rows.push(row);
            is_contradicted |= disagrees;
        }
        same[1..].iter().for_each(|_| account.add(RowOutcome::NotNeeded, || key));
        if is_contradicted {
            account.add(RowOutcome::Contradicted, || key);
        }
        order.push(same[0]);
    }
    let columns = columns.into_iter().zip(chosen_rows).map(|(mut column, chosen_rows)| {
        // This is the row `blank`.
        column.push_missing();
        column.gathered(&chosen_rows)
    });
    (order, columns.collect())
}

//! Orders people who have no ids by their values, so that no result depends on the order of the rows.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::rows::PeopleRows;
use crate::data::columns::Column;

pub(super) fn without_ids(rows: &PeopleRows, columns: &[Column]) -> Vec<u32> {
    let mut order = Vec::from_iter(0..rows.count() as u32);
    match order.iter().all(|row| by_fixed_values(rows, 0, *row).is_eq()) {
        true => sort_by_columns(&mut order, columns),
        false => order.par_sort_by(|one, other| by_values(rows, columns, *one, *other)),
    }
    order
}

pub(super) fn by_values(rows: &PeopleRows, columns: &[Column], one: u32, other: u32) -> Ordering {
    by_fixed_values(rows, one, other).then_with(|| by_columns(columns, one, other))
}

fn by_fixed_values(rows: &PeopleRows, one: u32, other: u32) -> Ordering {
    let days = |row: u32| (rows.life(row), rows.period(row));
    days(one).cmp(&days(other)).then_with(|| rows.links_of(one).cmp(rows.links_of(other)))
}

fn by_columns(columns: &[Column], one: u32, other: u32) -> Ordering {
    let mut orders = columns.iter().map(|column| column.compare(one as usize, other as usize));
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

/// Categories tie often, so the leading ones are compared as one number.
fn sort_by_columns(order: &mut [u32], mut columns: &[Column]) {
    let mut keyed = Vec::from_iter(order.iter().map(|row| (0_u64, *row)));
    // How many more combinations of levels a key can tell apart.
    let mut room = u64::MAX;
    while let [Column::Categories { levels, values }, rest @ ..] = columns
        && let kinds = levels.len() as u64 + 1
        && kinds <= room
    {
        for (key, row) in &mut keyed {
            *key = *key * kinds + u64::from(values[*row as usize]);
        }
        columns = rest;
        room /= kinds;
    }
    keyed.par_sort_by(|one, other| {
        one.0.cmp(&other.0).then_with(|| by_columns(columns, one.1, other.1))
    });
    order.iter_mut().zip(keyed).for_each(|(place, (_, row))| *place = row);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::mix;

    #[test]
    fn categories_past_the_room_of_a_key_order_rows_as_a_plain_comparison_does() {
        // Nearly all cells are the last level, so that rows tie far into the columns.
        let mut columns = Vec::from_iter((0..50).map(|at| Column::Categories {
            levels: vec!["a".to_owned(), "b".to_owned()],
            values: (0..500).map(|row| (mix(1000 * at + row) % 80).min(2) as u32).collect(),
        }));
        columns.push(Column::Numbers(std::sync::Arc::new(
            (0..500).map(|row| Some((mix(row) % 5) as f64)).collect(),
        )));
        let mut found = Vec::from_iter(0..500);
        let mut plain = found.clone();
        sort_by_columns(&mut found, &columns);
        plain.sort_by(|one, other| by_columns(&columns, *one, *other));
        assert_eq!(found, plain);
    }
}

//! Rising lists of rows, and how values move between a list and a part of it.

use std::borrow::Cow;

use crate::base::numbers::positions_where;

/// The value at each of these positions. One past the end, as a null's is, has the last value.
#[inline(never)]
pub fn look_up<T: Copy + Default>(values: &[T], positions: &[u32]) -> Vec<T> {
    let mut found = vec![T::default(); positions.len()];
    if let Some(last) = values.len().checked_sub(1) {
        for (value, position) in found.iter_mut().zip(positions) {
            *value = values[last.min(*position as usize)];
        }
    }
    found
}

/// Those of `rows` whose value passes.
#[inline]
pub fn rows_where<T>(rows: &[u32], values: &[T], passes: impl Fn(&T) -> bool) -> Vec<u32> {
    match values.iter().map(|value| u32::from(passes(value))).sum::<u32>() as usize {
        0 => return Vec::new(),
        count if count == rows.len() => return rows.to_vec(),
        _ => {}
    }
    positions_where(values, passes).into_iter().map(|at| rows[at as usize]).collect()
}

/// The position in `rows` of each of `some`, which are among them.
#[inline]
pub fn positions<'r>(rows: &'r [u32], some: &'r [u32]) -> impl Iterator<Item = usize> + 'r {
    let is_unbroken = rows.last().is_none_or(|last| *last as usize + 1 == rows.len());
    let mut at = 0;
    some.iter().map(
        #[inline(always)]
        move |row| {
            while !is_unbroken && rows[at] < *row {
                at += 1;
            }
            if is_unbroken { *row as usize } else { at }
        },
    )
}

/// For each of `rows`, its value if it is among `some`, and else the default.
pub fn scatter<T: Default + Clone>(rows: &[u32], some: &[u32], values: Vec<T>) -> Vec<T> {
    if some.len() == rows.len() {
        return values;
    }
    let mut all = vec![T::default(); rows.len()];
    positions(rows, some).zip(values).for_each(|(at, value)| all[at] = value);
    all
}

/// Those of `rows` that are not among `others`.
pub fn except<'r>(rows: &'r [u32], others: &[u32]) -> Cow<'r, [u32]> {
    if others.is_empty() {
        return rows.into();
    }
    let mut others = others.iter().peekable();
    let left = rows.iter().copied().filter(|row| {
        while others.next_if(|other| *other < row).is_some() {}
        others.peek() != Some(&row)
    });
    left.collect()
}

//! The commonest histories, and what came next after each.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::base::members::Members;
use crate::methods::shared::input::Input;
use crate::methods::shared::paths::Path;

const MOST_HISTORIES: usize = 1000;

/// What followed one history.
pub struct Continuations {
    /// The items of each day.
    pub history: Vec<Vec<u32>>,
    pub continuing: Members,
    pub ended: Members,
    /// Each next day's items that may be named, with their entries, and the entries with any other.
    pub next: BTreeMap<Vec<u32>, Members>,
    pub rare: Members,
}

/// A best-first search from the empty history, until `top:` others have something next.
pub fn commonest(input: &Input, paths: &[Path]) -> Vec<Continuations> {
    // The histories that are yet to be followed, the commonest first, each with its rows.
    let mut waiting = BTreeMap::from([((Reverse(0), Vec::new()), input.frame.rows_by_person())]);
    let mut wanted = 1 + input.kept_and_shown().1.min(MOST_HISTORIES);
    let mut found = Vec::new();
    while let Some(((_, history), rows)) = waiting.pop_first().filter(|_| wanted > 0) {
        let mut by_day: BTreeMap<Vec<u32>, Vec<usize>> = BTreeMap::new();
        let day_of = |row: &usize| paths[*row].steps().nth(history.len()).unwrap_or_default();
        let (ended, mut rest): (Vec<_>, Vec<_>) = rows.iter().partition(|at| day_of(at).is_empty());
        let continuing = members(input, &rest);
        rest.iter().for_each(|row| by_day.entry(day_of(row)).or_default().push(*row));
        let mut next = BTreeMap::new();
        for (day, rows) in by_day {
            let entries = members(input, &rows);
            if input.policy.may_name(entries.people) {
                let longer = history.iter().chain([&day]).cloned().collect();
                waiting.insert((Reverse(input.policy.rank(entries.rows)), longer), rows);
                next.insert(day, entries);
            }
        }
        rest.retain(|row| !next.contains_key(&day_of(row)));
        wanted -= usize::from(!next.is_empty());
        let [ended, rare] = [ended, rest].map(|rows| members(input, &rows));
        found.push(Continuations { history, continuing, ended, next, rare });
    }
    found
}

/// A person's rows are together.
fn members(input: &Input, rows: &[usize]) -> Members {
    rows.iter().map(|row| input.frame.person[*row]).collect()
}

//! What each code list matched.

use rayon::prelude::*;

use crate::base::code::CodeSet;
use crate::base::count::Count;
use crate::base::mention::{CONTEXT_COLUMN, Context};
use crate::data::{Column, Store};
use crate::frame::Matches;
use crate::plan::CodeList;

/// Which of the store's events are in a set.
pub(super) struct Members<'a> {
    codes: &'a [u32],
    /// For each code of the store, whether the set contains it.
    pub has_code: Vec<bool>,
    /// Where some mention lies within a longer phrase of the set: each event's context, and for each
    /// of those whether it is such.
    hidden: Option<(&'a [u32], Vec<bool>)>,
}

impl<'a> Members<'a> {
    pub fn new(set: &CodeSet, store: &'a Store) -> Self {
        let hidden = match store.events.columns.get(CONTEXT_COLUMN) {
            Some(Column::Categories { levels, values }) => {
                let is_hidden = levels.iter().map(|level| Context(level).is_hidden_in(set));
                Some((&values[..], Vec::from_iter([false].into_iter().chain(is_hidden))))
                    .filter(|(_, own)| own.contains(&true))
            }
            _ => None,
        };
        Members {
            codes: &store.events.code,
            has_code: store.codes.iter().map(|code| store.terminology.is_in(set, code)).collect(),
            hidden,
        }
    }

    #[inline]
    pub fn has(&self, row: usize) -> bool {
        self.has_code[self.codes[row] as usize]
            && self
                .hidden
                .as_ref()
                .is_none_or(|(contexts, is_hidden)| !is_hidden[contexts[row] as usize])
    }
}

/// The rows and people of each code, among some events.
fn by_code(store: &Store, is_counted: impl Fn(usize) -> bool) -> Vec<Count> {
    let (mut counts, mut latest) =
        (vec![Count::default(); store.codes.len()], vec![usize::MAX; store.codes.len()]);
    for person in 0..store.people.count() {
        for code in store
            .events
            .rows_of(person)
            .filter(|row| is_counted(*row))
            .map(|row| store.events.code[row] as usize)
        {
            counts[code].rows += 1;
            counts[code].people +=
                u64::from(std::mem::replace(&mut latest[code], person) != person);
        }
    }
    counts
}

pub(super) fn count(lists: &[CodeList], store: &Store) -> Vec<Matches> {
    let of_all = if lists.is_empty() { Vec::new() } else { by_code(store, |_| true) };
    let matches = |list: &CodeList| {
        let members = Members::new(&list.set, store);
        let own = members.hidden.is_some().then(|| by_code(store, |row| members.has(row)));
        let matched =
            store.codes.iter().zip(own.as_ref().unwrap_or(&of_all)).zip(&members.has_code);
        let codes: Vec<_> = matched
            .filter(|((_, count), is_member)| **is_member && count.rows > 0)
            .map(|((code, count), _)| (code.system.clone(), code.code.clone(), *count))
            .collect();
        let people = (0..store.people.count())
            .filter(|person| store.events.rows_of(*person).any(|row| members.has(row)));
        let total = Count {
            rows: codes.iter().map(|(.., count)| count.rows).sum(),
            people: people.count() as u64,
        };
        Matches { total, codes }
    };
    lists.par_iter().map(matches).collect()
}

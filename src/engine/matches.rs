//! What each code list matched.

use rayon::prelude::*;

use crate::base::code::CodeSet;
use crate::base::count::Count;
use crate::data::Store;
use crate::frame::Matches;
use crate::plan::CodeList;

/// For each code of the store, whether the set contains it.
pub(super) fn members(set: &CodeSet, store: &Store) -> Vec<bool> {
    store.codes.iter().map(|code| set.contains(&code.system, &code.code)).collect()
}

pub(super) fn count(lists: &[CodeList], store: &Store) -> Vec<Matches> {
    let events = &store.events;
    let codes_of =
        |person: usize| events.code[events.rows_of(person)].iter().map(|code| *code as usize);
    let mut by_code = vec![Count::default(); store.codes.len()];
    let mut latest = vec![usize::MAX; store.codes.len()];
    for person in 0..store.people.count() {
        for code in codes_of(person) {
            by_code[code].rows += 1;
            by_code[code].people +=
                u64::from(std::mem::replace(&mut latest[code], person) != person);
        }
    }
    let matches = |list: &CodeList| {
        let is_member = members(&list.set, store);
        let matched =
            store.codes.iter().zip(&by_code).zip(&is_member).filter(|(_, is_member)| **is_member);
        let codes: Vec<_> = matched
            .map(|((code, count), _)| (code.system.clone(), code.code.clone(), *count))
            .collect();
        let people = (0..store.people.count())
            .filter(|person| codes_of(*person).any(|code| is_member[code]));
        let total = Count {
            rows: codes.iter().map(|(.., count)| count.rows).sum(),
            people: people.count() as u64,
        };
        Matches { total, codes }
    };
    lists.par_iter().map(matches).collect()
}

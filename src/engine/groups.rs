//! Finds the members of the appendices' groups, in one pass over people and their events.

use rayon::prelude::*;

use super::matches::{Membership, SETS_AT_ONCE, ones};
use crate::base::count::Count;
use crate::base::members::{BUCKETS, PREFETCHED_PEOPLE, prefetch, rows_by_bucket};
use crate::base::tally::RowsAndPeople;
use crate::data::overview::groups::{CountedGroup, CountedGroups};
use crate::data::overview::{YEARS, YearPositions};
use crate::data::{Column, Store};
use crate::plan::CodeList;

/// The groups that a person or an event is in, each as its position among those that are wanted.
struct GroupLookup<'a> {
    store: &'a Store,
    of_people: Vec<(usize, &'a CountedGroup)>,
    systems: Vec<OfSystem<'a>>,
    system_of_code: Vec<usize>,
    /// For each code, its groups, each with the list that must not hide the mention.
    of_codes: Vec<Vec<(usize, Option<usize>)>>,
    of_lists: Vec<Option<usize>>,
    lists: Vec<Membership<'a>>,
    calendar: YearPositions,
}

#[derive(Clone, Default)]
struct OfSystem<'a> {
    all: Option<usize>,
    undated: Option<usize>,
    years: Vec<Option<usize>>,
    without: Vec<(usize, &'a Column)>,
}

impl<'a> GroupLookup<'a> {
    fn new(
        wanted: &'a [CountedGroup],
        groups: &CountedGroups,
        lists: &[CodeList],
        store: &'a Store,
    ) -> Self {
        let (names, system_of_code) = store.systems_of_codes();
        let system = |name: &String| names.partition_point(|other| *other < name);
        let mut systems = vec![OfSystem::default(); names.len()];
        let mut of_people = Vec::new();
        let mut of_codes = vec![Vec::new(); store.inventory.codes.len()];
        let mut of_lists = vec![None; lists.len()];
        for (at, group) in wanted.iter().enumerate() {
            match group {
                CountedGroup::Everyone | CountedGroup::Dead | CountedGroup::PeopleWithout(_) => {
                    of_people.push((at, group))
                }
                CountedGroup::System(name) => systems[system(name)].all = Some(at),
                CountedGroup::Undated(name) => systems[system(name)].undated = Some(at),
                CountedGroup::Year(name, year) => {
                    let years = &mut systems[system(name)].years;
                    let [earliest, latest] = groups.outer_years;
                    years.resize(YEARS, None);
                    let pooled =
                        (0..YEARS).filter(|other| *other.clamp(&earliest, &latest) == *year);
                    pooled.for_each(|other| years[other] = Some(at));
                }
                CountedGroup::RecordsWithout(name, column) => {
                    systems[system(name)].without.push((at, &store.events.columns[column]))
                }
                CountedGroup::List(list) => of_lists[*list] = Some(at),
                CountedGroup::Code(code, list) => {
                    let position = store.inventory.codes.partition_point(|other| other < code);
                    of_codes[position].push((at, *list));
                }
            }
        }
        let sets = Vec::from_iter(lists.iter().map(|list| &*list.set));
        let lists = sets.chunks(SETS_AT_ONCE).map(|sets| Membership::new(sets, store)).collect();
        let calendar = YearPositions::default();
        GroupLookup {
            store,
            of_people,
            systems,
            system_of_code,
            of_codes,
            of_lists,
            lists,
            calendar,
        }
    }

    fn is_in(&self, person: usize, group: &CountedGroup) -> bool {
        let people = &self.store.people;
        match group {
            CountedGroup::Dead => people.death[person].is_some(),
            CountedGroup::PeopleWithout(name) => match people.columns.get(name) {
                Some(column) => !column.is_known(person),
                None => people.birth[person].is_none(),
            },
            _ => true,
        }
    }

    #[inline]
    fn groups_of_event(&self, row: usize, mut add: impl FnMut(usize)) {
        let events = &self.store.events;
        let code = events.code[row] as usize;
        let system = &self.systems[self.system_of_code[code]];
        let of_day = match events.day[row] {
            Some(day) => system.years.get(self.calendar.of(day)).copied().flatten(),
            None => system.undated,
        };
        system.all.into_iter().for_each(&mut add);
        of_day.into_iter().for_each(&mut add);
        for (group, column) in &system.without {
            if !column.is_known(row) {
                add(*group);
            }
        }
        for (lists, groups) in self.lists.iter().zip(self.of_lists.chunks(SETS_AT_ONCE)) {
            ones(lists.of(row)).filter_map(|list| groups[list]).for_each(&mut add);
        }
        for (group, list) in &self.of_codes[code] {
            if list.is_none_or(|at| {
                self.lists[at / SETS_AT_ONCE].of(row) >> (at % SETS_AT_ONCE) & 1 == 1
            }) {
                add(*group);
            }
        }
    }

    /// Adds the rows and people of each group to `counts`, which for one bucket's people stays in the cache.
    fn count(&self, people: &[u32], counts: &mut [[u32; 2]]) {
        let mut latest = vec![u32::MAX; counts.len()];
        let events = &self.store.events;
        let batches = people.chunks(PREFETCHED_PEOPLE).inspect(|batch| {
            for rows in batch.iter().map(|person| events.rows_of(*person as usize)) {
                prefetch(&events.code[rows.clone()]);
                prefetch(&events.day[rows]);
            }
        });
        for person in batches.flatten().map(|person| *person as usize) {
            let mut add = |group: usize| {
                let is_new = std::mem::replace(&mut latest[group], person as u32) != person as u32;
                let [rows, people] = counts[group];
                counts[group] = [rows + 1, people + u32::from(is_new)];
            };
            let of_person = self.of_people.iter().filter(|(_, group)| self.is_in(person, group));
            of_person.for_each(|(group, _)| add(*group));
            events.rows_of(person).for_each(|row| self.groups_of_event(row, &mut add));
        }
    }
}

pub fn find_members(groups: &mut CountedGroups, lists: &[CodeList], store: &Store) {
    let wanted = Vec::from_iter(groups.without_members().cloned());
    if wanted.is_empty() {
        return;
    }
    let lookup = GroupLookup::new(&wanted, groups, lists, store);
    let people = rows_by_bucket(0..store.people.count() as u32);
    let mut counts = vec![[0; 2]; BUCKETS * wanted.len()];
    let buckets = counts.par_chunks_mut(wanted.len()).zip(people);
    buckets.for_each(|(counts, people)| lookup.count(&people, counts));
    let found = (0..wanted.len()).into_par_iter().map(|group| {
        let of_group = counts[group..].iter().step_by(wanted.len()).enumerate();
        let filled = of_group.filter(|(_, [rows, _])| *rows > 0).map(|(bucket, [rows, people])| {
            (bucket, Count { rows: (*rows).into(), people: (*people).into() })
        });
        RowsAndPeople::of_buckets(Vec::from_iter(filled).into_iter())
    });
    let found: Vec<_> = found.collect();
    wanted.iter().zip(found).for_each(|(group, members)| groups.set_members(group, members));
}

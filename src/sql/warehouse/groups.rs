//! Finds the members of the appendices' groups, with one query for each kind of group.

use std::collections::BTreeSet;

use super::extraction::LISTS_AT_ONCE;
use super::overview::events_by_year;
use super::runner::{StepRunner, Warehouse, code_of, natural, owned};
use crate::base::diagnostic::Diagnostic;
use crate::data::overview::groups::{CountedGroup, CountedGroups};
use crate::plan::CodeList;
use crate::sql::load::{Loaded, MappedColumn};
use crate::sql::sessions::Datum;
use crate::sql::tallies::tallies_by_bucket;
use crate::sql::tree::*;

struct MemberSearch<'a> {
    runner: &'a mut StepRunner,
    groups: &'a mut CountedGroups,
}

impl MemberSearch<'_> {
    /// `group_of` names the group of a query's keys and the position of a test.
    fn find(
        &mut self,
        rows: impl Into<FromItem>,
        keys: &[&'static str],
        tests: impl SqlList,
        group_of: impl Fn(&[Datum], usize) -> CountedGroup,
    ) -> Result<(), Diagnostic> {
        let tests = tests.into_items();
        let query = tallies_by_bucket(rows, keys, &tests[..]);
        let found = self.runner.members(query, keys.len(), |row| {
            Vec::from_iter((0..tests.len()).map(|at| group_of(row, at)))
        })?;
        for (group, members) in
            found.into_iter().flat_map(|(groups, members)| groups.into_iter().zip(members))
        {
            self.groups.set_members(&group, members);
        }
        Ok(())
    }
}

fn are_missing(columns: &[MappedColumn]) -> Vec<Sql> {
    columns.iter().map(|mapped| Sql::from(&mapped.column).is_null()).collect()
}

impl Warehouse {
    pub fn find_members(
        &self,
        groups: &mut CountedGroups,
        lists: &[CodeList],
    ) -> Result<(), Diagnostic> {
        let Loaded { people, events, columns, .. } = &self.loaded;
        let mut search = MemberSearch { runner: &mut self.runner(), groups };
        let tests = (
            true,
            col("death").not_null(),
            col("birth").is_null(),
            are_missing(&columns.of_people),
        );
        search.find(people, &[], tests, |_, at| match at {
            0 => CountedGroup::Everyone,
            1 => CountedGroup::Dead,
            2 => CountedGroup::PeopleWithout("birth".to_owned()),
            _ => CountedGroup::PeopleWithout(columns.of_people[at - 3].name.clone()),
        })?;
        let tests = (true, col("first_day").is_null(), are_missing(&columns.of_events));
        search.find(events, &["code_system"], tests, |row, at| match at {
            0 => CountedGroup::System(owned(row[0])),
            1 => CountedGroup::Undated(owned(row[0])),
            _ => {
                CountedGroup::RecordsWithout(owned(row[0]), columns.of_events[at - 2].name.clone())
            }
        })?;
        let dated = events_by_year(events, search.groups.outer_years);
        search.find(dated, &["code_system", "place"], true, |row, _| {
            CountedGroup::Year(owned(row[0]), natural(row[1]) as usize)
        })?;
        let codes =
            BTreeSet::from_iter(search.groups.without_members().filter_map(|group| match group {
                CountedGroup::Code(code, _) => Some(&code.code),
                _ => None,
            }));
        if !codes.is_empty() {
            let key = ["code_system", "code"];
            let listed = select(("person", key)).from(events).filter(col("code").is_in(codes));
            search.find(listed, &key, true, |row, _| CountedGroup::Code(code_of(row), None))?;
        }
        for (chunk, lists) in lists.chunks(LISTS_AT_ONCE).enumerate() {
            let (rows, tests) = self.in_lists(lists);
            search
                .find(rows, &[], tests, |_, at| CountedGroup::List(chunk * LISTS_AT_ONCE + at))?;
        }
        Ok(())
    }
}

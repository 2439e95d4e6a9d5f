//! Finds the members of the appendices' groups, with one query for each kind of group.

use std::collections::BTreeSet;

use super::extraction::LISTS_AT_ONCE;
use super::overview::year_position;
use super::{Answer, Link, Warehouse, natural, owned};
use crate::data::Code;
use crate::data::overview::groups::{Group, Groups};
use crate::plan::CodeList;
use crate::sql::load::Stored;
use crate::sql::sessions::Datum;
use crate::sql::steps::tallies_by_bucket;

impl Link {
    /// `group_of` names the group of a query's keys and the position of a test.
    fn find(
        &mut self,
        groups: &mut Groups,
        from: &str,
        by: &[&str],
        tests: &[String],
        group_of: impl Fn(&[Datum], usize) -> Group,
    ) -> Answer<()> {
        let named = tests.iter().enumerate().map(|(at, test)| (format!("test_{at}"), test.clone()));
        let query = tallies_by_bucket(from, by, &Vec::from_iter(named));
        let of_tests = |row: &[Datum]| Vec::from_iter((0..tests.len()).map(|at| group_of(row, at)));
        for (keys, found) in self.members(&query, by.len(), of_tests)? {
            keys.iter().zip(found).for_each(|(group, members)| groups.set_members(group, members));
        }
        Ok(())
    }
}

impl Warehouse {
    pub fn find_members(&self, groups: &mut Groups, lists: &[CodeList]) -> Answer<()> {
        let link = &mut *self.link();
        self.of_people(link, groups)?;
        self.of_systems(link, groups)?;
        self.of_years(link, groups)?;
        self.of_codes(link, groups)?;
        for (chunk, lists) in lists.chunks(LISTS_AT_ONCE).enumerate() {
            let (rows, tests) = self.in_lists(lists, link.steps.dialect);
            let tests = Vec::from_iter(tests.into_iter().map(|(_, test)| test));
            link.find(groups, &rows, &[], &tests, |_, at| Group::List(chunk * LISTS_AT_ONCE + at))?;
        }
        Ok(())
    }

    fn of_people(&self, link: &mut Link, groups: &mut Groups) -> Answer<()> {
        let mut wanted = vec![
            (Group::Everyone, "TRUE".to_owned()),
            (Group::Dead, "death IS NOT NULL".to_owned()),
            (Group::PeopleWithout("birth".to_owned()), "birth IS NULL".to_owned()),
        ];
        for Stored { name, column, .. } in &self.loaded.person_columns {
            wanted.push((Group::PeopleWithout(name.clone()), format!("{column} IS NULL")));
        }
        let (wanted, tests): (Vec<_>, Vec<_>) = wanted.into_iter().unzip();
        link.find(groups, &self.loaded.people, &[], &tests, |_, at| wanted[at].clone())
    }

    fn of_systems(&self, link: &mut Link, groups: &mut Groups) -> Answer<()> {
        let columns = &self.loaded.event_columns;
        let mut tests = vec!["TRUE".to_owned(), "first_day IS NULL".to_owned()];
        tests.extend(columns.iter().map(|stored| format!("{} IS NULL", stored.column)));
        link.find(groups, &self.loaded.events, &["code_system"], &tests, |row, at| match at {
            0 => Group::System(owned(row[0])),
            1 => Group::Undated(owned(row[0])),
            _ => Group::RecordsWithout(owned(row[0]), columns[at - 2].name.clone()),
        })
    }

    fn of_years(&self, link: &mut Link, groups: &mut Groups) -> Answer<()> {
        let rows = format!(
            "(SELECT person, code_system, {} AS place FROM {} WHERE first_day IS NOT NULL) AS dated",
            year_position(groups.outer_years),
            self.loaded.events
        );
        link.find(groups, &rows, &["code_system", "place"], &["TRUE".to_owned()], |row, _| {
            Group::Year(owned(row[0]), natural(row[1]) as usize)
        })
    }

    fn of_codes(&self, link: &mut Link, groups: &mut Groups) -> Answer<()> {
        let codes = BTreeSet::from_iter(groups.without_members().filter_map(|group| match group {
            Group::Code(code, _) => Some(&code.code),
            _ => None,
        }));
        if codes.is_empty() {
            return Ok(());
        }
        let rows = format!(
            "(SELECT person, code_system, code FROM {} WHERE code IN ({})) AS listed",
            self.loaded.events,
            link.steps.dialect.texts(codes)
        );
        link.find(groups, &rows, &["code_system", "code"], &["TRUE".to_owned()], |row, _| {
            Group::Code(Code { system: owned(row[0]), code: owned(row[1]) }, None)
        })
    }
}

//! The counts behind a report's profile of the data.

use std::collections::{BTreeMap, BTreeSet};

use sha2::{Digest, Sha256};

use super::{Answer, Link, Warehouse, counts, natural, owned};
use crate::base::text::hexadecimal;
use crate::data::overview::{FIRST_YEAR, Overview, SystemOverview, YEARS};
use crate::sql::dialect::part_of;
use crate::sql::load::{Loaded, Stored};
use crate::sql::steps::tallies;

fn tests<const N: usize>(all: [(&str, &str); N]) -> Vec<(String, String)> {
    all.map(|(name, test)| (name.to_owned(), test.to_owned())).into()
}

impl Warehouse {
    /// With the levels of some columns.
    pub fn overview(&self, categories: &BTreeSet<&str>) -> Answer<Overview> {
        let (link, loaded) = (&mut *self.link(), &self.loaded);
        let columns = loaded.person_columns.iter().map(|own| (&*own.name, &*own.column));
        let (names, columns): (Vec<_>, Vec<_>) =
            [("birth", "birth")].into_iter().chain(columns).unzip();
        let known =
            String::from_iter(columns.iter().map(|own| format!(", count({own}) AS known_{own}")));
        let mut numbers = Vec::new();
        link.fetch(&format!("SELECT count(*) AS n{known} FROM {}", loaded.people), |row| {
            numbers.extend(row.iter().copied().map(natural))
        })?;
        let mut levels = BTreeMap::new();
        for (table, columns) in
            [(&loaded.people, &loaded.person_columns), (&loaded.events, &loaded.event_columns)]
        {
            for Stored { name, column, .. } in
                columns.iter().filter(|own| categories.contains(&*own.name))
            {
                let own: &mut BTreeMap<_, _> = levels.entry(name.clone()).or_default();
                let query = format!(
                    "SELECT {column}, count(DISTINCT person) AS n FROM {table} WHERE {column} IS NOT NULL GROUP BY {column}"
                );
                link.fetch(&query, |row| _ = own.insert(owned(row[0]), natural(row[1])))?;
            }
        }
        Ok(Overview {
            people: numbers[0],
            has_open_periods: link.has_rows(&format!(
                "SELECT 1 FROM {} WHERE last_day > DATE '9999-12-31'",
                loaded.periods
            ))?,
            known: names.into_iter().map(str::to_owned).zip(numbers[1..].iter().copied()).collect(),
            systems: systems(link, loaded)?,
            levels,
            digest: self.digest(link)?,
        })
    }

    /// Of the sums of a hash of each row. It depends on how the engine writes numbers.
    fn digest(&self, link: &mut Link) -> Answer<String> {
        let (dialect, loaded, mut hash) = (link.steps.dialect, &self.loaded, Sha256::new());
        let tables: [(_, _, &[&[Stored]]); 3] = [
            (&loaded.people, "person id birth death", &[&loaded.person_columns, &loaded.links]),
            (&loaded.periods, "person first_day last_day", &[]),
            (
                &loaded.events,
                "person first_day last_day first_time last_time code_system code",
                &[&loaded.event_columns],
            ),
        ];
        for (table, fixed, own) in tables {
            let columns =
                fixed.split(' ').chain(own.iter().copied().flatten().map(|own| &*own.column));
            let cells = Vec::from_iter(
                columns.map(|own| format!("coalesce({}, '')", dialect.as_text(own))),
            );
            let number = dialect.read_hexadecimal(&format!(
                "substr(md5(concat_ws('|', {})), 1, 15)",
                cells.join(", ")
            ));
            let sum = dialect.as_text(&format!("sum(CAST({number} AS DECIMAL(38, 0)))"));
            link.fetch(&format!("SELECT {sum} AS total FROM {table}"), |row| {
                hash.update(owned(row[0]) + "|")
            })?;
        }
        Ok(hexadecimal(&hash.finalize()))
    }
}

/// Of an event's year, from `FIRST_YEAR` on, and held within these.
pub(super) fn year_position([earliest, latest]: [usize; 2]) -> String {
    format!(
        "greatest({earliest}, least({latest}, {} - {FIRST_YEAR}))",
        part_of("first_day", "YEAR")
    )
}

pub(super) fn systems(
    link: &mut Link,
    loaded: &Loaded,
) -> Answer<BTreeMap<String, SystemOverview>> {
    let (events, columns) = (&loaded.events, &loaded.event_columns);
    let mut systems: BTreeMap<String, SystemOverview> = BTreeMap::new();
    let mut all = tests([("n", "TRUE"), ("undated", "first_day IS NULL")]);
    for Stored { column, .. } in columns {
        all.extend([
            (format!("no_{column}"), format!("{column} IS NULL")),
            (format!("has_{column}"), format!("{column} IS NOT NULL")),
        ]);
    }
    link.fetch(&tallies(events, "person", &["code_system"], &all), |row| {
        let (own, counts) = (systems.entry(owned(row[0])).or_default(), counts(&row[1..]));
        (own.total, own.undated) = (counts[0], counts[1]);
        own.known = columns
            .iter()
            .map(|own| own.name.clone())
            .zip(counts[2..].as_chunks().0.iter().copied())
            .collect();
    })?;
    let year = year_position([0, YEARS - 1]);
    let own = "OVER (PARTITION BY code_system, person)";
    let years = format!(
        "(SELECT *, min(place) {own} AS first_place, max(place) {own} AS last_place FROM (SELECT person, code_system, {year} AS place FROM {events} WHERE first_day IS NOT NULL) AS dated) AS years"
    );
    let all =
        tests([("n", "TRUE"), ("firsts", "place = first_place"), ("lasts", "place = last_place")]);
    link.fetch(&tallies(&years, "person", &["code_system", "place"], &all), |row| {
        let (year, counts) = (
            &mut systems.entry(owned(row[0])).or_default().years[natural(row[1]) as usize],
            counts(&row[2..]),
        );
        (year.count, year.first_seen, year.last_seen) =
            (counts[0], counts[1].people, counts[2].people);
    })?;
    Ok(systems)
}

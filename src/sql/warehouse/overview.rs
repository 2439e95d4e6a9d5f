//! The counts behind a report's profile of the data.

use std::collections::{BTreeMap, BTreeSet};

use sha2::{Digest, Sha256};

use super::runner::{StepRunner, Warehouse, counts, natural, owned};
use crate::base::code::CodeSet;
use crate::base::count::Count;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::hexadecimal;
use crate::data::overview::{FIRST_YEAR, Overview, SystemOverview, YEARS};
use crate::sql::load::{EVENT_FIELDS, Loaded, columns_of};
use crate::sql::tallies::tallies;
use crate::sql::timed_records::times_of;
use crate::sql::tree::*;

impl Warehouse {
    /// The dated records of a set that have no time, and those that have one, at their start or their end.
    pub fn count_timed(&self, set: &CodeSet, is_of_ends: bool) -> Result<Vec<Count>, Diagnostic> {
        let times = times_of(set, is_of_ends, &self.loaded);
        let time = col("time_of_day");
        self.runner().one(tallies(times, "person", &[], (time.is_null(), time.not_null())), counts)
    }

    /// With the levels of some columns.
    pub fn overview(&self, categories: &BTreeSet<&str>) -> Result<Overview, Diagnostic> {
        let runner = &mut *self.runner();
        let Loaded { people, periods, events, columns, .. } = &self.loaded;
        let names =
            ["birth"].into_iter().chain(columns.of_people.iter().map(|mapped| &*mapped.name));
        let known = [col("birth")].into_iter().chain(columns_of(&columns.of_people)).enumerate();
        let known = known.map(|(at, column)| count(column).named(format!("known_{at}")));
        let query = select((count_rows().named("n"), known)).from(people);
        let numbers = runner.one(query, |row| Vec::from_iter(row.iter().copied().map(natural)))?;
        let mut levels = BTreeMap::new();
        for (table, columns) in [(people, &columns.of_people), (events, &columns.of_events)] {
            for mapped in columns.iter().filter(|mapped| categories.contains(&*mapped.name)) {
                let sizes: &mut BTreeMap<_, _> = levels.entry(mapped.name.clone()).or_default();
                let level = Sql::from(&mapped.column);
                let query = select((&level, count_distinct("person").named("n"))).from(table);
                let query = query.filter(level.not_null()).group_by(level);
                runner.fetch(query, |row| _ = sizes.insert(owned(row[0]), natural(row[1])))?;
            }
        }
        let open = select(1).from(periods).filter(col("last_day").gt(iso_date("9999-12-31")));
        Ok(Overview {
            people: numbers[0],
            has_open_periods: runner.has_rows(&open)?,
            known: names.map(str::to_owned).zip(numbers[1..].iter().copied()).collect(),
            systems: systems(runner, &self.loaded)?,
            levels,
            digest: digest(runner, &self.loaded)?,
        })
    }
}

/// Of the sums of a hash of each row, which no order of rows can change. It depends on how the
/// engine writes numbers.
fn digest(runner: &mut StepRunner, loaded: &Loaded) -> Result<String, Diagnostic> {
    let of_people = (columns_of(&loaded.columns.of_people), columns_of(&loaded.columns.links));
    let tables: [(_, Vec<Sql>); 3] = [
        (&loaded.people, ("person", "id", "birth", "death", of_people).into_items()),
        (&loaded.periods, ("person", "first_day", "last_day").into_items()),
        (&loaded.events, (EVENT_FIELDS, columns_of(&loaded.columns.of_events)).into_items()),
    ];
    let mut hash = Sha256::new();
    for (table, columns) in tables {
        let cells = columns.iter().map(|column| coalesce(column.cast(SqlType::Text), string("")));
        let number = from_hex(substr(md5(concat_ws("|", cells)), 1, 15));
        let total = sum(number.cast(SqlType::Decimal)).cast(SqlType::Text).named("total");
        runner.fetch(select(total).from(table), |row| hash.update(owned(row[0]) + "|"))?;
    }
    Ok(hexadecimal(&hash.finalize()))
}

/// The dated events, each with the `place` of its year from `FIRST_YEAR` on, held within these.
pub fn events_by_year(events: &Ident, [earliest, latest]: [usize; 2]) -> FromItem {
    let place = greatest(earliest, least(latest, year_of("first_day") - FIRST_YEAR));
    let placed = select(("person", "code_system", place.named("place"))).from(events);
    placed.filter(col("first_day").not_null()).alias("dated")
}

pub fn systems(
    runner: &mut StepRunner,
    loaded: &Loaded,
) -> Result<BTreeMap<String, SystemOverview>, Diagnostic> {
    let Loaded { events, columns, .. } = loaded;
    let mut systems: BTreeMap<String, SystemOverview> = BTreeMap::new();
    let known = columns_of(&columns.of_events)
        .into_iter()
        .map(|column| [column.is_null(), column.not_null()]);
    let tests = (true, col("first_day").is_null(), known);
    runner.fetch(tallies(events, "person", &["code_system"], tests), |row| {
        let system = systems.entry(owned(row[0])).or_default();
        let counts = counts(&row[1..]);
        system.total = counts[0];
        system.undated = counts[1];
        let names = columns.of_events.iter().map(|mapped| mapped.name.clone());
        system.known = names.zip(counts[2..].as_chunks().0.iter().copied()).collect();
    })?;
    let [first, last] =
        [min("place"), max("place")].map(|end| end.over(("code_system", "person"), ()));
    let years = select(("*", first.named("first_place"), last.named("last_place")));
    let years = years.from(events_by_year(events, [0, YEARS - 1]));
    let tests = (true, col("place").equals("first_place"), col("place").equals("last_place"));
    runner.fetch(tallies(years, "person", &["code_system", "place"], tests), |row| {
        let year = &mut systems.entry(owned(row[0])).or_default().years[natural(row[1]) as usize];
        let counts = counts(&row[2..]);
        year.count = counts[0];
        year.first_seen = counts[1].people;
        year.last_seen = counts[2].people;
    })?;
    Ok(systems)
}

//! The counts behind the checks of a refresh.

use std::collections::BTreeMap;

use super::{Answer, Link, Warehouse, natural, owned};
use crate::data::overview::FIRST_YEAR;
use crate::data::overview::activity::{
    Activity, MONTHS, QUARTERS, Records, Repeats, Series, SeriesKey, Survey, under_observation,
};
use crate::sql::dialect::part_of;
use crate::sql::load::{Loaded, Stored};
use crate::sql::sessions::Datum;
use crate::sql::steps::indented;

/// Of rows that each stand for `copies` equal ones.
const REPEATS: &str = "count(*) AS n_distinct,\n  count(CASE WHEN copies % 2 = 0 THEN 1 END) AS in_twos,\n  count(CASE WHEN copies % 3 = 0 THEN 1 END) AS in_threes";

fn repeats(row: &[Datum]) -> Repeats {
    Repeats { distinct: natural(row[0]), in_twos: natural(row[1]), in_threes: natural(row[2]) }
}

/// For a day that is not NULL, as `activity::month_of` has it.
fn month(day: &str) -> String {
    let months =
        format!("12 * ({} - {FIRST_YEAR}) + {} - 1", part_of(day, "YEAR"), part_of(day, "MONTH"));
    format!("greatest(0, least({}, {months}))", MONTHS - 1)
}

/// For each month, the rows whose day lies in it.
fn by_month(link: &mut Link, day: &str, rows: &str) -> Answer<Vec<u64>> {
    let query = format!(
        "SELECT place, count(*) AS n FROM (SELECT {} AS place FROM {rows} WHERE {day} IS NOT NULL) AS placed GROUP BY place",
        month(day)
    );
    let mut counts = vec![0; MONTHS];
    link.fetch(&query, |row| counts[natural(row[0]) as usize] = natural(row[1]))?;
    Ok(counts)
}

fn by_quarter(link: &mut Link, day: &str, rows: &str) -> Answer<Vec<u64>> {
    Ok(by_month(link, day, rows)?.chunks(3).map(|months| months.iter().sum()).collect())
}

impl Warehouse {
    pub fn activity(&self, survey: Survey) -> Answer<Activity> {
        let link = &mut *self.link();
        let Loaded { people, periods, person_columns, .. } = &self.loaded;
        let alive = format!(
            "(SELECT first_day, CASE WHEN death < last_day THEN death ELSE last_day END AS end_day\nFROM {periods} AS periods JOIN {people} AS people ON people.person = periods.person\nWHERE death IS NULL OR death >= first_day) AS alive"
        );
        let starts = by_month(link, "first_day", &alive)?;
        let ends = by_month(link, "end_day", &alive)?;
        let dated_people = match survey.date_column {
            Some(name) => by_quarter(link, Stored::column_of(person_columns, name), people)?,
            None => vec![0; QUARTERS],
        };
        Ok(Activity {
            series: series(link, &self.loaded, survey)?,
            observed: under_observation(&starts, &ends),
            deaths: by_quarter(link, "death", people)?,
            dated_people,
            alike_people: alike_people(link, &self.loaded)?,
        })
    }
}

fn listed(columns: &[Stored]) -> String {
    columns.iter().map(|stored| format!(", {}", stored.column)).collect()
}

pub(super) fn series(
    link: &mut Link,
    loaded: &Loaded,
    survey: Survey,
) -> Answer<BTreeMap<SeriesKey, Series>> {
    let dialect = link.steps.dialect;
    let Loaded { people, events, person_columns, event_columns, .. } = loaded;
    let fields = format!(
        "person, first_day, last_day, first_time, last_time, code_system, code{}",
        listed(event_columns)
    );
    let distinct = format!("SELECT {fields}, count(*) AS copies\nFROM {events}\nGROUP BY {fields}");
    let mut from = format!("{} AS records", indented(&distinct));
    let mut day = "first_day".to_owned();
    if let Some(name) = survey.date_column {
        from += &format!(" JOIN {people} AS people ON people.person = records.person");
        day = format!("coalesce(first_day, {})", Stored::column_of(person_columns, name));
    }
    let table = match survey.table_column {
        Some(name) => Stored::column_of(event_columns, name).to_owned(),
        None => dialect.as_text("NULL"),
    };
    let placed = format!(
        "SELECT records.person, code_system, {table} AS of_table, copies,\n  CASE WHEN {day} IS NULL THEN {QUARTERS} ELSE {} END AS place,\n  CASE WHEN last_day > first_day AND last_day <> {} THEN copies ELSE 0 END AS lasting\nFROM {from}",
        dialect.quotient(&month(&day), 3),
        dialect.date(survey.open_end)
    );
    let query = format!(
        "SELECT code_system, of_table, place, CAST(sum(copies) AS BIGINT) AS n_rows,\n  count(DISTINCT person) AS n_people, CAST(sum(lasting) AS BIGINT) AS n_lasting, {REPEATS}\nFROM {} AS placed\nGROUP BY code_system, of_table, place",
        indented(&placed)
    );
    let mut all: BTreeMap<SeriesKey, Series> = BTreeMap::new();
    link.fetch(&query, |row| {
        let key = SeriesKey { system: owned(row[0]), table: row[1].text().map(str::to_owned) };
        all.entry(key).or_default().quarters[natural(row[2]) as usize] = Records {
            rows: natural(row[3]),
            people: natural(row[4]),
            lasting: natural(row[5]),
            repeats: repeats(&row[6..]),
        };
    })?;
    Ok(all)
}

fn alike_people(link: &mut Link, loaded: &Loaded) -> Answer<Repeats> {
    let Loaded { people, periods, person_columns, .. } = loaded;
    let bounds = format!(
        "SELECT person, min(first_day) AS first_day, max(last_day) AS last_day FROM {periods} GROUP BY person"
    );
    let alike = format!(
        "SELECT count(*) AS copies\nFROM {people} AS people LEFT JOIN ({bounds}) AS bounds ON bounds.person = people.person\nGROUP BY birth, death, first_day, last_day{}",
        listed(person_columns)
    );
    let mut found = Repeats::default();
    let query = format!("SELECT {REPEATS}\nFROM {} AS alike", indented(&alike));
    link.fetch(&query, |row| found = repeats(row))?;
    Ok(found)
}

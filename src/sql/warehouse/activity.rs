//! The counts behind the checks of a refresh.

use std::collections::BTreeMap;

use super::runner::{StepRunner, Warehouse, natural, owned};
use crate::base::diagnostic::Diagnostic;
use crate::data::overview::FIRST_YEAR;
use crate::data::overview::activity::{
    Activity, MONTHS, QUARTERS, RecordCounts, Repeats, Series, SeriesKey, Survey, under_observation,
};
use crate::sql::load::{EVENT_FIELDS, Loaded, column_of, columns_of};
use crate::sql::sessions::Datum;
use crate::sql::tree::*;

/// Of rows that each stand for `copies` equal ones.
fn count_repeats() -> [SelectItem; 3] {
    let [twos, threes] = [2, 3].map(|size| count(int(1).only_if((col("copies") % size).equals(0))));
    [count_rows().named("n_distinct"), twos.named("in_twos"), threes.named("in_threes")]
}

fn repeats(row: &[Datum]) -> Repeats {
    Repeats { distinct: natural(row[0]), in_twos: natural(row[1]), in_threes: natural(row[2]) }
}

/// For a day that is not NULL, as `activity::month_of` has it.
fn month(day: &Sql) -> Sql {
    greatest(0, least(MONTHS - 1, int(12) * (year_of(day) - FIRST_YEAR) + month_of(day) - 1))
}

/// For each month, the rows whose day lies in it.
fn by_month(
    runner: &mut StepRunner,
    day: Sql,
    rows: impl Into<FromItem>,
) -> Result<Vec<u64>, Diagnostic> {
    let placed = select(month(&day).named("place")).from(rows).filter(day.not_null());
    let query = select(("place", count_rows().named("n"))).from(placed).group_by("place");
    let mut counts = vec![0; MONTHS];
    runner.fetch(query, |row| counts[natural(row[0]) as usize] = natural(row[1]))?;
    Ok(counts)
}

fn by_quarter(runner: &mut StepRunner, day: Sql, table: &Ident) -> Result<Vec<u64>, Diagnostic> {
    Ok(by_month(runner, day, table)?.chunks(3).map(|months| months.iter().sum()).collect())
}

impl Warehouse {
    pub fn activity(&self, survey: Survey) -> Result<Activity, Diagnostic> {
        let runner = &mut *self.runner();
        let Loaded { people, periods, columns, .. } = &self.loaded;
        let end = when(col("death").lt("last_day"), "death").otherwise("last_day");
        let alive = select(("first_day", end.named("end_day")))
            .from(periods)
            .join(people, people.col("person").equals(periods.col("person")))
            .filter(col("death").is_null().or(col("death").ge("first_day")));
        let starts = by_month(runner, col("first_day"), alive.clone())?;
        let ends = by_month(runner, col("end_day"), alive)?;
        let dated_people = match survey.date_column {
            Some(name) => by_quarter(runner, column_of(&columns.of_people, name).into(), people)?,
            None => vec![0; QUARTERS],
        };
        Ok(Activity {
            series: series(runner, &self.loaded, survey)?,
            observed: under_observation(&starts, &ends),
            deaths: by_quarter(runner, col("death"), people)?,
            dated_people,
            alike_people: runner.one(alike_people(&self.loaded), repeats)?,
        })
    }
}

pub fn series(
    runner: &mut StepRunner,
    loaded: &Loaded,
    survey: Survey,
) -> Result<BTreeMap<SeriesKey, Series>, Diagnostic> {
    let Loaded { people, events, columns, .. } = loaded;
    let fields = (EVENT_FIELDS, columns_of(&columns.of_events));
    let records =
        select((fields.clone(), count_rows().named("copies"))).from(events).group_by(fields);
    let date_column = survey.date_column.map(|name| column_of(&columns.of_people, name));
    let day = date_column.map_or(col("first_day"), |column| coalesce("first_day", column));
    let table = survey.table_column.map(|name| column_of(&columns.of_events, name));
    let table = table.map_or(null_of(SqlType::Text), Sql::from).named("of_table");
    let place = when(day.is_null(), QUARTERS).otherwise(quotient(month(&day), 3)).named("place");
    let lasts = col("last_day").gt("first_day").and(col("last_day").differs(survey.open_end));
    let lasting = when(lasts, "copies").otherwise(0).named("lasting");
    let mut placed = select(("records.person", "code_system", table, "copies", place, lasting));
    if date_column.is_some() {
        placed = placed.join(people, people.col("person").equals("records.person"));
    }
    let key = ["code_system", "of_table", "place"];
    let [rows, lasting] = ["copies", "lasting"].map(|column| sum(column).cast(SqlType::BigInt));
    let totals = (
        rows.named("n_rows"),
        count_distinct("person").named("n_people"),
        lasting.named("n_lasting"),
    );
    let query = select((key, totals, count_repeats())).from(placed.from(records.alias("records")));
    let mut all: BTreeMap<SeriesKey, Series> = BTreeMap::new();
    runner.fetch(query.group_by(key), |row| {
        let key = SeriesKey { system: owned(row[0]), table: row[1].text().map(str::to_owned) };
        let [place, rows, people, lasting] = [2, 3, 4, 5].map(|at| natural(row[at]));
        let records = RecordCounts { rows, people, lasting, repeats: repeats(&row[6..]) };
        all.entry(key).or_default().quarters[place as usize] = records;
    })?;
    Ok(all)
}

fn alike_people(Loaded { people, periods, columns, .. }: &Loaded) -> Select {
    let days = (min("first_day").named("first_day"), max("last_day").named("last_day"));
    let bounds = select(("person", days)).from(periods).group_by("person");
    let mapped = columns_of(&columns.of_people);
    let alike = select(count_rows().named("copies"))
        .from(people)
        .left_join(bounds.alias("bounds"), col("bounds.person").equals(people.col("person")))
        .group_by(("birth", "death", "first_day", "last_day", mapped));
    select(count_repeats()).from(alike)
}

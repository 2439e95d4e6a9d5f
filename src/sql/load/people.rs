//! `[people]`, `[deaths]` and `[observation]`.

use super::cells::{CellReader, SourceRows};
use super::coded::CodedRows;
use super::dates::SqlDate;
use super::ledger::{LedgerPart, TableLedger, outcomes_of_dated_rows, outcomes_of_rows};
use super::loaded::{MappedColumn, MappedColumns};
use super::loader::Loader;
use crate::base::diagnostic::Diagnostic;
use crate::data::mapping::{DeathsMap, ObservationMap, PeopleMap, Slot, Source};
use crate::data::{Account, RowOutcome};
use crate::sql::tree::{SqlType::*, *};

const PERIOD: [&str; 3] = ["person", "first_day", "last_day"];

/// Whole ids in the order of their numbers and then the others, as the built-in engine has them.
fn numbered(rows: FromItem) -> Select {
    let digits = col("id").cast(Decimal).only_if(col("id").matches("0|-?[1-9][0-9]{0,18}"));
    let rows = select(("*", digits.named("digits"))).from(rows);
    let whole =
        col("digits").cast(BigInt).only_if(col("digits").between(int(-i64::MAX) - 1, i64::MAX));
    let rows = select(("*", whole.named("whole_id"))).from(rows);
    let place =
        row_number().over((), (col("whole_id").sorted(SortOrder::NullsLast), bytewise("id")));
    select(((place - 1).cast(BigInt).named("person"), "*")).from(rows)
}

/// Rows without ids are numbered in the order of their cells, which no engine can change.
fn with_ids(rows: FromItem, columns: &[MappedColumn]) -> FromItem {
    let mapped = columns.iter().map(MappedColumn::ordered);
    let cells: Vec<Sql> = ("birth", "death", "first_day", "last_day", mapped).into_items();
    let place = row_number().over((), cells.iter().map(|cell| cell.sorted(SortOrder::NullsFirst)));
    select(((place - 1).cast(Text).named("id"), "*")).from(rows).into()
}

/// The numbered people, with their deaths from another table, and the numbers of those they link to.
fn completed(numbered: &Ident, deaths: Option<Ident>, columns: &MappedColumns) -> Select {
    let people = Ident::from("people");
    let (birth, death) = match deaths {
        Some(_) => (coalesce("died.birth", "people.birth"), col("died.death")),
        None => (col("people.birth"), col("people.death")),
    };
    let links = &columns.links;
    let mapped = columns.of_people.iter().map(|mapped| people.col(&mapped.column));
    let linked = links.iter().map(|link| link.column.col("person").named(&link.column));
    let ids = ["people.person", "people.id", "people.whole_id"];
    let mut query = select((ids, birth.named("birth"), death.named("death"), mapped, linked));
    if let Some(deaths) = deaths {
        query = query.left_join(deaths.alias("died"), col("died.person").equals("people.person"));
    }
    for MappedColumn { column: link, .. } in links {
        let is_another = link.col("person").differs("people.person");
        let is_linked = link.col("id").equals(people.col(link)).and(is_another);
        query = query.left_join(numbered.alias(link), is_linked);
    }
    query.from(numbered.alias(people))
}

/// Of the tables as read, as numbered and as completed.
fn account(
    map: &PeopleMap,
    [read, numbered, people]: [&Ident; 3],
    links: &[MappedColumn],
) -> TableLedger {
    let has_periods = map.observed.is_some();
    let traits = [
        (RowOutcome::BornInYear, col("birth_precision").equals(2)),
        (RowOutcome::BornInMonth, col("birth_precision").equals(1)),
        (RowOutcome::DiedBeforeBirth, col("death").lt("birth")),
        (RowOutcome::Undated, if has_periods { col("first_day").is_null() } else { false.into() }),
        (RowOutcome::Unjoined, col("unjoined")),
    ];
    let marked = select((row_mark().cast(Text).named("id"), "*")).from(read);
    let rows: FromItem = if map.id.is_some() { read.into() } else { marked.into() };
    let mut parts = vec![LedgerPart::new(rows, outcomes_of_rows(true.into(), &traits))];
    let is_lost = links
        .iter()
        .map(|link| numbered.col(&link.column).not_null().and(people.col(&link.column).is_null()));
    let is_same = people.col("person").equals(numbered.col("person"));
    let lost = select(numbered.col("id")).from(numbered).join(people, is_same).filter(any(is_lost));
    let unlinked = LedgerPart::new(lost, vec![(RowOutcome::Unlinked, true.into())]);
    parts.extend((!links.is_empty()).then_some(unlinked));
    let has_where = map.death.as_ref().is_some_and(|death| !death.filter.is_empty());
    let passing = has_where.then(|| select(1).from(numbered).filter(col("death").not_null()));
    let account = Account::new(map.source.title(), "people", has_periods, 0);
    TableLedger { account, parts, passing }
}

impl Loader<'_> {
    pub fn people_of_events(&mut self, tables: &[CodedRows]) -> Ident {
        let ids = union(tables.iter().map(|table| {
            let rows = table.rows_where(col("passes").and(col("code_fault").is_null()));
            select_distinct("id").from(rows).filter(col("id").not_null())
        }));
        let life = ["birth", "death"].map(|name| null_of(Date).named(name));
        let query =
            select(("person", "id", "whole_id", life)).from(numbered(ids.into()).alias("numbered"));
        self.steps.table("people", "People are those who have a row.", query)
    }

    /// The table of people, and a query of their periods if they have any.
    pub fn people(&mut self, map: &PeopleMap) -> Result<(Ident, Option<Select>), Diagnostic> {
        let read = self.person_rows(map)?;
        let sound = self.sound_rows(&read, &map.source.format);
        let rows = if map.id.is_some() { sound } else { with_ids(sound, &self.columns.of_people) };
        let comment = "A number for each person, so that no id has to leave the warehouse.";
        let numbered = self.steps.table("numbered people", comment, numbered(rows));
        let fault = string(format!(
            "`{}` repeats a person; `[people]` has one row a person, and several periods go in `[observation]`",
            map.source.title()
        ));
        let repeats =
            select(fault.named("fault")).from(&numbered).group_by("id").having(count_rows().gt(1));
        self.steps.refuse("repeated people", "Ids that have several rows.", repeats);

        let place = self.ledger.len();
        let deaths = self.mapping.deaths.as_ref().map(|deaths| self.deaths(deaths, &numbered));
        let query = completed(&numbered, deaths.transpose()?, &self.columns);
        let comment = "Everyone, with their birth, death, columns and links.";
        let people = self.steps.table("people", comment, query);
        self.ledger.insert(place, account(map, [&read, &numbered, &people], &self.columns.links));
        let periods = select(PERIOD).from(numbered).filter(col("first_day").not_null());
        Ok((people, map.observed.is_some().then_some(periods)))
    }

    fn table_of_rows(&mut self, rows: &SourceRows, query: Select) -> Ident {
        self.steps.table(&rows.title, &format!("The rows of {}.", rows.title), query)
    }

    fn person_rows(&mut self, map: &PeopleMap) -> Result<Ident, Diagnostic> {
        let rows = self.rows(&map.source, &[])?;
        let mut cells = rows.reader();
        let mut values = Vec::new();
        for (column, (field, _)) in self.columns.of_people.iter().zip(map.fields.values()) {
            values.push(column.holding(cells.field(field)?));
        }
        if let Some(slot) = map.id {
            let id = cells.id(slot);
            let problem = "a person has no id; give the row one, or remove it";
            cells.fault(Some(slot), id.is_null(), problem);
            values.push(id.named("id"));
        }
        let birth =
            map.birth.as_ref().map_or(Ok(SqlDate::missing()), |birth| cells.birth(birth))?;
        let death = map.death.as_ref().map_or(Ok(SqlDate::missing()), |death| cells.date(death))?;
        let [first, last] = birth.until(&death);
        let precision = birth.precision().named("birth_precision");
        values.extend([first.named("birth"), precision, last.named("death")]);
        values.extend(match &map.observed {
            Some(period) => cells.period(period, self.mapping.data_end)?,
            None => ["first_day", "last_day"].map(|name| null_of(Date).named(name)),
        });
        let mut ids = Vec::new();
        for (link, slot) in self.columns.links.iter().zip(map.links.values()) {
            values.push(cells.id(*slot).named(&link.column));
            ids.push((link.column.clone(), *slot));
        }
        let query = cells.query(select((values, "unjoined", cells.remarks())));
        let table = self.table_of_rows(&rows, query);
        for (column, slot) in ids.into_iter().chain(map.id.map(|slot| ("id".into(), slot))) {
            self.note_ids(&rows.cells[slot], select(Sql::from(column).named("id")).from(&table));
        }
        Ok(table)
    }

    /// A table of the rows of a source that tells of known people, with the columns that `read` gives.
    fn rows_of_people(
        &mut self,
        (source, person): (&Source, Slot),
        people: &Ident,
        read: impl FnOnce(&mut CellReader) -> Result<[SelectItem; 2], Diagnostic>,
    ) -> Result<Ident, Diagnostic> {
        let rows = self.rows(source, &[])?;
        let mut ids = rows.reader();
        let id = ids.id(person).named("id");
        let joined =
            select((rows.columns(), "identified.id", "identified.unjoined", "people.person"))
                .from(ids.query(select(("*", id))).alias("identified"))
                .left_join(people.alias("people"), col("people.id").equals("identified.id"));
        let mut cells = rows.reader();
        cells.id(person);
        let values = cells.only_if(&col("person").not_null(), read)?;
        let columns = select(("person", "id", "unjoined", values, cells.remarks()));
        let table = self.table_of_rows(&rows, cells.query_over(joined, columns));
        self.note_unknown_ids(&rows.cells[person], &table);
        Ok(table)
    }

    /// A table of each dead person's `birth` and `death`.
    fn deaths(&mut self, map: &DeathsMap, people: &Ident) -> Result<Ident, Diagnostic> {
        let read = self.rows_of_people((&map.source, map.person), people, |cells| {
            let death = cells.date(&map.date)?;
            Ok([death.day.named("first_day"), death.precision().named("day_precision")])
        })?;
        let sound = self.sound_rows(&read, &map.source.format);
        let earliest =
            (col("first_day").named("earliest"), col("day_precision").named("earliest_precision"));
        let place = row_number().over("person", ("first_day", "day_precision")).named("place");
        let died = select(("person", earliest, place)).from(&sound).filter(is_dated());
        let [birth, death] = SqlDate::new(col("birth"), Some(col("birth_precision")))
            .until(&SqlDate::new(col("earliest"), Some(col("earliest_precision"))));
        let query =
            select(("died.person", "id", "earliest", birth.named("birth"), death.named("death")))
                .from(died.alias("died"))
                .join(people.alias("people"), col("people.person").equals("died.person"))
                .filter(col("place").equals(1));
        let comment = "Of several deaths of a person, the earliest counts.";
        let table = self.steps.table("deaths", comment, query);
        let others = select("sound.id")
            .from(sound.alias("sound"))
            .join(table.alias("died"), col("died.person").equals("sound.person"))
            .filter(col("sound.first_day").differs("died.earliest"));
        let parts = vec![
            LedgerPart::new(read, outcomes_of_dated_rows(&[])),
            LedgerPart::new(others, vec![(RowOutcome::Contradicted, true.into())]),
            LedgerPart::new(
                table.clone(),
                vec![(RowOutcome::DiedBeforeBirth, col("death").lt("birth"))],
            ),
        ];
        let mut account = Account::new(map.source.title(), "deaths", true, 0);
        account.may_be_empty = true;
        self.ledger.push(TableLedger { account, parts, passing: None });
        Ok(table)
    }

    pub fn observation(
        &mut self,
        map: &ObservationMap,
        people: &Ident,
    ) -> Result<Select, Diagnostic> {
        let data_end = self.mapping.data_end;
        let source = (&map.source, map.person);
        let read =
            self.rows_of_people(source, people, |cells| cells.period(&map.period, data_end))?;
        let sound = self.sound_rows(&read, &map.source.format);
        let account = Account::new(map.source.title(), "observation", true, 0);
        let parts = vec![LedgerPart::new(read, outcomes_of_dated_rows(&[]))];
        self.ledger.push(TableLedger { account, parts, passing: None });
        Ok(select(PERIOD).from(sound).filter(is_dated()))
    }
}

/// Whether a row is of a known person and has its day.
fn is_dated() -> Sql {
    col("person").not_null().and(col("first_day").not_null())
}

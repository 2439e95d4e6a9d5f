//! The needed rows of the `[[events]]` tables, as one table of events.

use super::coded::CodedRows;
use super::ledger::{LedgerPart, TableLedger, outcomes_of_dated_rows};
use super::loaded::{EVENT_FIELDS, MappedColumn, columns_of};
use super::loader::Loader;
use crate::base::diagnostic::Diagnostic;
use crate::data::RowOutcome;
use crate::sql::tree::{SqlType::*, *};

impl Loader<'_> {
    pub fn events(&mut self, tables: &[CodedRows], people: &Ident) -> Result<Ident, Diagnostic> {
        let parts = tables.iter().map(|coded| self.needed_rows(coded, people));
        let mut parts = parts.collect::<Result<Vec<_>, _>>()?;
        let columns = &self.columns.of_events;
        if parts.is_empty() {
            let fixed =
                [BigInt, Date, Date, BigInt, BigInt, Text, Text].into_iter().zip(EVENT_FIELDS);
            let fixed = fixed.map(|(kind, name)| null_of(kind).named(name));
            let mapped = columns.iter().map(|column| column.holding(null()));
            parts.push(select((fixed, mapped)).filter(false));
        }
        // Rows that are alike in everything are still several events, which `event` tells apart.
        let mapped = columns.iter().map(MappedColumn::ordered);
        let code = ["code", "code_system"].map(bytewise);
        let order = ("first_day", "last_day", code, mapped, "first_time", "last_time");
        let event = col("person") * (1_u64 << 32) + row_number().over("person", order);
        let query = select(("*", event.named("event"))).from(union_all(parts).alias("all_tables"));
        Ok(self.steps.table("events", "All events that the study needs.", query))
    }

    /// A query of the table's events. Its account goes to the ledger.
    fn needed_rows(&mut self, coded: &CodedRows, people: &Ident) -> Result<Select, Diagnostic> {
        let CodedRows { map, rows, has_several, .. } = coded;
        let mut cells = rows.reader();
        cells.faults.push((col("code_fault").not_null(), col("code_fault")));
        cells.id(map.person);
        let values = cells.only_if(&col("person").not_null(), |cells| {
            let timing = cells.timing(map)?.into_iter().zip(&EVENT_FIELDS[1..]);
            let mut values = Vec::from_iter(timing.map(|(value, &name)| value.named(name)));
            for column in &self.columns.of_events {
                let field = map.fields.get(&column.name);
                let value = field.map_or(Ok(null()), |(field, _)| cells.field(field))?;
                values.push(column.holding(value));
            }
            Ok::<_, Diagnostic>(values)
        })?;
        let of_codes = coded.rows_where(col("needed").or(col("code_fault").not_null()));
        let mut wanted = select(("coded.*", "people.person", "people.birth", "people.death"))
            .from(of_codes.alias("coded"))
            .left_join(people.alias("people"), col("people.id").equals("coded.id"));
        // A row that repeats a code has one event of it, and the ledger counts each row once.
        let mut is_first = Sql::from(true);
        if *has_several {
            wanted = wanted.distinct();
            is_first = row_number().over("row_mark", "code").equals(1);
        }
        let kept = ["person", "id", "birth", "death", "unjoined", "code_system", "code"];
        let columns = select((kept, values, cells.remarks(), is_first.named("is_first")));
        let query = cells.query_over(wanted, columns);
        let comment = "Those that it needs, with their people, days and columns.";
        let table = self.steps.table(&format!("needed {}", rows.title), comment, query);
        let sound = self.sound_rows(&table, rows.format);
        self.ledger.push(account(coded, &table));
        self.note_unknown_ids(&rows.cells[map.person], &table);
        let kept = (EVENT_FIELDS, columns_of(&self.columns.of_events));
        Ok(select(kept).from(sound).filter(col("person").not_null()))
    }
}

fn account(coded: &CodedRows, needed: &Ident) -> TableLedger {
    let CodedRows { codes, map, has_several, .. } = coded;
    let is_left = (!col("needed")).and(col("code_fault").is_null());
    let flags = ["passes", "has_code", "needs_partner"];
    let with_flags = select(("*", coded.needs_partner().named("needs_partner")));
    let (left, summary) = if *has_several {
        let of_row = (min("id").named("id"), flags.map(|flag| bool_or(flag).named(flag)));
        let of_codes = with_flags.from(coded.rows_where(true.into()));
        (select(of_row).from(of_codes).group_by("row_mark").having(bool_and(is_left)), None)
    } else {
        let summary = with_flags.clone().from(codes).filter(&is_left);
        (with_flags.from(coded.rows_where(is_left)), Some(summary.into()))
    };
    let [passes, has_code, needs_partner] = flags.map(col);
    let of_left = vec![
        (RowOutcome::NotNeeded, has_code.or(!&passes)),
        (RowOutcome::WithoutCode, passes.and(!&has_code)),
        (RowOutcome::Unjoined, needs_partner.and(!passes.and(has_code))),
    ];
    let is_before_birth = col("first_day").lt("birth");
    let is_after_death = col("first_day").gt("death").and(!holds(&is_before_birth));
    let of_needed = outcomes_of_dated_rows(&[
        (RowOutcome::BeforeBirth, is_before_birth),
        (RowOutcome::AfterDeath, is_after_death),
    ]);
    let firsts = select("*").from(needed).filter("is_first");
    let parts = vec![
        LedgerPart { rows: left.into(), tests: of_left, summary },
        LedgerPart::new(firsts, of_needed),
    ];
    let passing = (!map.filter.is_empty()).then(|| select(1).from(codes).filter(passes));
    TableLedger { account: map.account(), parts, passing }
}

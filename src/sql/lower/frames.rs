//! The columns and items that one analysis needs, for the entries of one cohort.

use super::{At, Lowering, Rows, Value};
use crate::frame::Sampled;
use crate::plan::{
    CohortId, FollowUpRequest, FrameRequest, ItemSource, ItemsRequest, follow_up_from,
};
use crate::sql::dialect::holds;
use crate::sql::steps::{indented, plain_name, select};

impl Lowering<'_> {
    /// A query of `person`, `entry` and six dates: `piece_start`, `index_date`, `exit_date`,
    /// `outcome_date`, `competing_date` and `later_outcome_date`. Then come the request's columns,
    /// whose names are also given.
    pub fn frame(&mut self, request: &FrameRequest, entries: At) -> (String, Vec<String>) {
        let table = self.domains[entries].table.clone();
        let none = || Value::plain("CAST(NULL AS DATE)");
        let outcome = request.follow_up.as_ref();
        let [event, competing] =
            [outcome.map(|own| own.event), outcome.and_then(|own| own.competing)]
                .map(|id| id.map_or_else(none, |id| self.short(id, entries)));
        let later_event =
            outcome.map_or_else(none, |outcome| self.short(outcome.later_event, entries));
        let at = match outcome.filter(|_| !request.splits.is_empty()) {
            Some(outcome) => self.pieces(request, outcome, [&event, &competing], entries),
            None => entries,
        };
        let mut columns =
            Vec::from_iter((at == entries).then(|| ("piece_start".to_owned(), none())));
        columns.extend(
            ["index_date", "exit_date"]
                .map(|own| (own.to_owned(), Value::column(&table, entries, own))),
        );
        columns
            .extend([("outcome_date".to_owned(), event), ("competing_date".to_owned(), competing)]);
        columns.push(("later_outcome_date".to_owned(), later_event));
        let names = Vec::from_iter(
            request
                .columns
                .iter()
                .zip(1..)
                .map(|(own, at)| format!("v{at}_{}", plain_name(&own.naming.name))),
        );
        for (column, name) in request.columns.iter().zip(&names) {
            let value = self.value(column.node, at);
            columns.push((name.clone(), self.typed(&value, column.node)));
        }
        (self.query(at, &columns), names)
    }

    /// Follow-up is cut where an event starts, and after it ends.
    fn pieces(
        &mut self,
        request: &FrameRequest,
        outcome: &FollowUpRequest,
        endings: [&Value; 2],
        entries: At,
    ) -> At {
        let (dialect, table) = (self.dialect, self.domains[entries].table.clone());
        let [index, exit] =
            ["index_date", "exit_date"].map(|own| Value::column(&table, entries, own));
        let closes = outcome
            .risk_to
            .map(|step| format!(", {}", dialect.plus(&index.sql, step)))
            .unwrap_or_default();
        let last = format!(
            "CASE WHEN {} >= {} THEN least({0}, {}, {}{closes}) END",
            exit.sql,
            dialect.plus(&index.sql, follow_up_from(outcome.risk_from)),
            endings[0].sql,
            endings[1].sql
        );
        let days = [
            ("opens".to_owned(), index.map(|own| dialect.plus(own, outcome.risk_from))),
            ("closes".to_owned(), Value::of(last, endings)),
        ];
        let risk = self.steps.table(
            "at risk",
            "Each entry's first and last day at risk.",
            self.query(entries, &days),
        );
        let mut parts = vec![format!("SELECT person, entry, opens AS piece_start FROM {risk}")];
        let after_end = dialect.plus_days("e.last_day", "1");
        let starts = request.splits.iter().chain(&request.cuts).map(|id| (id, "e.first_day"));
        for (id, day) in starts.chain(request.splits.iter().map(|id| (id, &*after_end))) {
            let events = self.events(*id, entries);
            parts.push(format!(
                "SELECT risk.person, risk.entry, {day}\nFROM {risk} AS risk JOIN {} AS e ON {}\nWHERE {day} > opens AND {day} <= closes",
                events.table,
                self.same_key("e", "risk", events.at)
            ));
        }
        let pieces = self.steps.table(
            "pieces",
            "The first day of each piece of follow-up.",
            parts.join("\nUNION\n"),
        );
        self.child(entries, pieces, Some("piece_start"), Rows::Pieces)
    }

    /// A query of `person`, `entry`, the position of the `item_source`, `first_day`, and for codes
    /// `code_system` and `code`. Dated events stop at exit.
    pub fn items(&mut self, request: &ItemsRequest, entries: At) -> String {
        let exit = Value::column(&self.domains[entries].table, entries, "exit_date");
        let part = |(position, source): (usize, &ItemSource)| {
            let events = self.events(source.events(), entries);
            let (from, mut columns) = self.from(entries, Some(&events), [&exit]);
            columns.extend([
                format!("CAST({position} AS BIGINT) AS item_source"),
                "e.first_day".to_owned(),
            ]);
            columns.extend(["code_system", "code"].map(|own| match source {
                ItemSource::Named { .. } => format!("{} AS {own}", self.dialect.as_text("NULL")),
                ItemSource::CodesOf { .. } => format!("e.{own}"),
            }));
            format!(
                "{}\nFROM {from}\nWHERE NOT {}",
                select(columns),
                holds(&format!("e.first_day > {}", exit.sql))
            )
        };
        let parts = Vec::from_iter(request.sources.iter().enumerate().map(part));
        format!("SELECT DISTINCT * FROM {} AS all_items", indented(&parts.join("\nUNION ALL\n")))
    }

    /// Sends the entries that an analysis has drawn, as text of five numbers each.
    pub fn sample(&mut self, entries: &[Sampled], cohort: CohortId) -> At {
        const ENTRIES_A_TEXT: usize = 50_000;
        let dialect = self.dialect;
        let line = |(at, entry): (usize, &Sampled)| {
            let [index, exit] = [entry.index, entry.exit]
                .map(|day| day.map(|own| own.number().to_string()).unwrap_or_default());
            format!("{},{at},{index},{exit},{}", entry.person, u8::from(entry.is_case))
        };
        let lines = Vec::from_iter(entries.iter().enumerate().map(line));
        let texts = lines.chunks(ENTRIES_A_TEXT).map(|some| some.join(" ")).chain([String::new()]);
        let parts = Vec::from_iter(texts.map(|text| {
            format!("SELECT {} AS line", dialect.each_part(&dialect.text(&text), " "))
        }));
        let number = |at: u8| format!("CAST(nullif(split_part(line, ',', {at}), '') AS BIGINT)");
        let day = |at: u8| dialect.plus_days("DATE '1970-01-01'", &number(at));
        let query = format!(
            "SELECT {} AS person, {} AS entry, {} AS index_date, {} AS exit_date, {} = 1 AS is_case\nFROM ({}) AS sent WHERE line <> ''",
            number(1),
            number(2),
            day(3),
            day(4),
            number(5),
            parts.join(" UNION ALL ")
        );
        let table = self.steps.table("sample", "The entries that an analysis has drawn.", query);
        self.entries(table, cohort)
    }
}

//! The columns and items that one analysis needs, for the entries of one cohort.

use super::cohorts::dates_of;
use super::events::known_end;
use super::lowering::{DomainId, Lowering, RowUnit};
use crate::frame::Sampled;
use crate::plan::{
    CohortId, FollowUpRequest, FrameRequest, ItemSource, ItemsRequest, RepeatedEvents,
    follow_up_from,
};
use crate::sql::steps::plain_name;
use crate::sql::tree::*;

pub const FRAME_DATES: [&str; 6] = [
    "piece_start",
    "index_date",
    "exit_date",
    "outcome_date",
    "competing_date",
    "later_outcome_date",
];

impl Lowering<'_> {
    /// A query of `person`, `entry`, the [`FRAME_DATES`] and the request's columns, with the names of those.
    pub fn frame(&mut self, request: &FrameRequest, entries: DomainId) -> (Select, Vec<Ident>) {
        let outcome = request.follow_up.as_ref();
        let ids = outcome
            .map(|outcome| [Some(outcome.event), outcome.competing, Some(outcome.later_event)]);
        let no_date = null_of(SqlType::Date);
        let days = ids
            .unwrap_or_default()
            .map(|id| id.map_or(no_date.clone(), |id| self.short(id, entries)));
        let at = match outcome.filter(|_| !request.splits.is_empty()) {
            Some(outcome) => {
                // An event that repeats ends nothing.
                let endings = if outcome.repeats.is_some() { &days[1..2] } else { &days[..2] };
                self.pieces(request, outcome, endings, entries)
            }
            None => entries,
        };
        // Pieces have their start in their key.
        let mut columns = Vec::from_iter((at == entries).then(|| no_date.named("piece_start")));
        columns.extend(dates_of(&self.domains[entries].table));
        columns.extend(days.iter().zip(&FRAME_DATES[3..]).map(|(day, &name)| day.named(name)));
        let mut names = Vec::new();
        for (column, number) in request.columns.iter().zip(1..) {
            let name = Ident::from(format!("v{number}_{}", plain_name(&column.naming.name)));
            let value = self.value(column.node, at);
            columns.push(self.typed(value, column.node).named(&name));
            names.push(name);
        }
        (self.select_rows(at, None, columns, ()), names)
    }

    /// Follow-up is cut where an event starts, and after it ends.
    fn pieces(
        &mut self,
        request: &FrameRequest,
        outcome: &FollowUpRequest,
        endings: &[Sql],
        entries: DomainId,
    ) -> DomainId {
        let [index, exit] = dates_of(&self.domains[entries].table).map(|column| column.value);
        let is_followed = exit.ge(index.plus(follow_up_from(outcome.opens())));
        let closes = least_of((exit, endings, outcome.risk_to.map(|step| index.plus(step))));
        let closes = closes.only_if(is_followed).named("closes");
        let opens = index.plus(outcome.opens()).named("opens");
        let query = self.select_rows(entries, None, (opens, closes), ());
        let risk = self.steps.table("at risk", "Each entry's first and last day at risk.", query);
        let mut parts =
            vec![select(("person", "entry", col("opens").named("piece_start"))).from(&risk)];
        let starts = request.splits.iter().chain(&request.cuts).map(|id| (id, col("e.first_day")));
        let ends = request.splits.iter().map(|id| (id, col("e.last_day").plus_days(1)));
        for (id, day) in starts.chain(ends) {
            let events = self.events(*id, entries);
            let is_theirs = self.same_key(&"e".into(), &"risk".into(), events.at);
            let cuts = select(("risk.person", "risk.entry", &day)).from(risk.alias("risk"));
            let is_within = (day.gt("opens"), day.le("closes"));
            parts.push(cuts.join(events.table.alias("e"), is_theirs).filter(is_within));
        }
        let comment = "The first day of each piece of follow-up.";
        let pieces = self.steps.table("pieces", comment, union(parts));
        self.child(entries, pieces, Some("piece_start".into()), RowUnit::Piece)
    }

    /// A query of `person`, `entry` and each `outcome_date`, those in a pause included.
    pub fn repeated_events(&mut self, repeats: RepeatedEvents, entries: DomainId) -> Select {
        let events = self.events(repeats.events, entries);
        let day = col("e.first_day").named("outcome_date");
        select_distinct("*").from(self.select_rows(entries, Some(&events), day, ()).alias("days"))
    }

    /// A query of `person`, `entry`, the position of the `item_source`, `first_day`, and for codes
    /// `code_system` and `code`; then any `last_day` that is asked for. Dated events stop at exit.
    pub fn items(&mut self, request: &ItemsRequest, entries: DomainId) -> Select {
        let is_late = holds(col("e.first_day").gt(self.domains[entries].table.col("exit_date")));
        let parts = request.sources.iter().enumerate().map(|(position, source)| {
            let events = self.events(source.events(), entries);
            let position = Sql::from(position).cast(SqlType::BigInt).named("item_source");
            let code = ["code_system", "code"].map(|name| match source {
                ItemSource::Named { .. } => null_of(SqlType::Text).named(name),
                ItemSource::CodesOf { .. } => Ident::from("e").col(name).into(),
            });
            let end = request.has_ends.then(|| known_end(col("e.last_day")).named("last_day"));
            self.select_rows(
                entries,
                Some(&events),
                (position, "e.first_day", code, end),
                !&is_late,
            )
        });
        select_distinct("*").from(union_all(parts).alias("all_items"))
    }

    /// Sends the entries that an analysis has drawn, as text of five numbers each.
    pub fn sample(&mut self, entries: &[Sampled], cohort: CohortId) -> DomainId {
        const ENTRIES_A_TEXT: usize = 50_000;
        let lines = Vec::from_iter(entries.iter().enumerate().map(|(at, entry)| {
            let [index, exit] = [entry.index, entry.exit]
                .map(|day| day.map(|day| day.number().to_string()).unwrap_or_default());
            format!("{},{at},{index},{exit},{}", entry.person, u8::from(entry.is_case))
        }));
        // The blank text gives even an empty sample a query.
        let texts = lines.chunks(ENTRIES_A_TEXT).map(|some| some.join(" ")).chain([String::new()]);
        let sent = union_all(texts.map(|text| select(each_part(string(text), " ").named("line"))));
        let [person, entry, index, exit, is_case] = [1, 2, 3, 4, 5]
            .map(|at| nullif(split_part("line", ',', at), string("")).cast(SqlType::BigInt));
        let index = epoch().plus_days(index).named("index_date");
        let exit = epoch().plus_days(exit).named("exit_date");
        let is_case = is_case.equals(1).named("is_case");
        let query = select((person.named("person"), entry.named("entry"), index, exit, is_case));
        let query = query.from(sent.alias("sent")).filter(col("line").differs(string("")));
        let table = self.steps.table("sample", "The entries that an analysis has drawn.", query);
        self.entries(&table, cohort)
    }
}

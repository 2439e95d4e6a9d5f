//! Counts and summaries of each row's events.

use super::calls::are_known;
use super::lowering::{DomainId, EventTable, Lowering};
use super::numbers::shown;
use crate::base::day::Step;
use crate::plan::*;
use crate::sql::load::column_of;
use crate::sql::spans::merged;
use crate::sql::tree::{SqlType::Double, *};

/// With a word for the name of its step.
fn summary_of(summary: Summary, column: &Sql) -> (&'static str, Sql) {
    match summary {
        Summary::Sum => ("sum", exact_sum(column)),
        Summary::Mean => ("mean", exact_sum(column) / nullif(count(column), 0)),
        Summary::Median => ("median", median(column)),
        Summary::Min => ("min", min(column)),
        Summary::Max => ("max", max(column)),
    }
}

impl Lowering<'_> {
    pub(super) fn aggregate(
        &mut self,
        id: NodeId,
        events: NodeId,
        function: &Aggregate,
        at: DomainId,
    ) -> Sql {
        let events = self.events(events, at);
        let summary = match function {
            Aggregate::Covered(from, to) => {
                return self.days_covered(id, &events, [*from, *to], at);
            }
            Aggregate::Exists => ("exists", true.into()),
            Aggregate::Rows => ("count rows", count_rows().cast(Double)),
            Aggregate::Days => ("count", count_distinct("first_day").cast(Double)),
            Aggregate::Column(summary, name) => {
                summary_of(*summary, &column_of(&self.loaded.columns.of_events, name).into())
            }
        };
        let value = self.grouped(id, events.table, summary, at);
        match function {
            Aggregate::Exists => value.not_null(),
            Aggregate::Column(..) => value,
            _ => coalesce(value, 0),
        }
    }

    /// A key without rows has no summary, and so reads NULL.
    fn grouped(
        &mut self,
        id: NodeId,
        rows: impl Into<FromItem>,
        (role, summary): (&str, Sql),
        at: DomainId,
    ) -> Sql {
        let key = &self.domains[at].key[..];
        let query = select((key, summary.named("value"))).from(rows).group_by(key);
        self.stored(id, at, role, query)
    }

    fn days_covered(
        &mut self,
        id: NodeId,
        events: &EventTable,
        range: [NodeId; 2],
        at: DomainId,
    ) -> Sql {
        let range = range.map(|day| self.short(day, at));
        let first = greatest("e.first_day", &range[0]).named("first_day");
        let last = least("e.last_day", &range[1]).named("last_day");
        let inside = self.select_rows(at, Some(events), (first, last), ());
        let spans = merged(inside, &self.domains[at].key, Step::ZERO, false).alias("covered");
        let days = sum(days_between("first_day", "last_day") + 1).cast(Double);
        coalesce(self.grouped(id, spans, ("days covered", days), at), 0).only_if(are_known(&range))
    }

    /// A query of the key, and of the `of_event` that a node has for each of its events.
    pub(super) fn of_each_event(
        &mut self,
        events: NodeId,
        level: u8,
        value: NodeId,
        at: DomainId,
    ) -> Select {
        let events = self.events(events, at);
        let tested = self.tested(events, level, &[value], at);
        let of_event = self.value(value, tested);
        let key = self.key_in(&self.domains[tested].table, at);
        let query = select((key, self.typed(of_event, value).named("of_event")));
        self.with_sources(query, tested, None)
    }

    /// `rows` are those that [`Lowering::of_each_event`] gives for `value`.
    pub(super) fn statistic(
        &mut self,
        id: NodeId,
        rows: Select,
        value: NodeId,
        statistic: EventStatistic,
        at: DomainId,
    ) -> Sql {
        let rows = rows.alias("each_event");
        let mut column = col("of_event");
        if let EventStatistic::Summary(summary) = statistic {
            return self.grouped(id, rows, summary_of(summary, &column), at);
        }
        // Arithmetic can leave equal decimals apart in their last binary digits.
        let node = &self.extraction.graph[value];
        if node.kind == Type::Number && matches!(node.op, Op::Call { .. }) {
            column = shown(&column, self.whole.contains(&value));
        }
        coalesce(self.grouped(id, rows, ("distinct", count_distinct(column).cast(Double)), at), 0)
    }
}

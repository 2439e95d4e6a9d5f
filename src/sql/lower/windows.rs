//! The events that lie in a window, or that pass a `where`.

use super::lowering::{DomainId, Lowering, RowUnit};
use crate::plan::*;
use crate::sql::steps::StepKind;
use crate::sql::tree::*;

/// Whether the event `e` stands in a relation to an anchor with these days.
fn is_related(relation: Relation, first: &Sql, last: &Sql) -> Sql {
    let day = col("e.first_day");
    match relation {
        Relation::Near { from: None, to: None, .. } => first.not_null(),
        Relation::Near { from, to, .. } => all((
            from.map(|step| day.ge(first.plus(step))),
            to.map(|step| day.le(first.plus(step))),
        )),
        Relation::Covering(_) => first.between(day, "e.last_day"),
        Relation::Between(..) | Relation::During(_) => day.between(first, last),
    }
}

impl Lowering<'_> {
    pub(super) fn window(
        &mut self,
        events: NodeId,
        relation: Relation,
        negated: bool,
        at: DomainId,
    ) -> Select {
        let graph = &self.extraction.graph;
        let events = self.events(events, at);
        let is_dated = col("e.first_day").not_null();
        let [first, last] = match relation {
            Relation::Between(from, to) => [from, to].map(|day| self.value(day, at)),
            Relation::Near { anchor, .. }
            | Relation::During(anchor)
            | Relation::Covering(anchor) => {
                if graph[anchor].kind != Type::Event {
                    let anchors = self.events(anchor, at);
                    let is_theirs =
                        self.same_key(&"anchor".into(), &self.base(at, Some(&events)), anchors.at);
                    let fits =
                        is_related(relation, &col("anchor.first_day"), &col("anchor.last_day"));
                    let found = exists(
                        select(1).from(anchors.table.alias("anchor")).filter((is_theirs, fits)),
                    );
                    return self.select_events(
                        at,
                        &events,
                        (is_dated, if negated { !found } else { found }),
                    );
                }
                self.days_of(anchor, at)
            }
        };
        let fits = is_related(relation, &first, &last);
        self.select_events(at, &events, (is_dated, if negated { !holds(fits) } else { fits }))
    }

    /// The first and last day of what is at most one event.
    fn days_of(&mut self, id: NodeId, at: DomainId) -> [Sql; 2] {
        if let Op::Dated(date) = self.extraction.graph[id].op {
            let day = self.short(date, at);
            return [day.clone(), day];
        }
        let table = self.events(id, at).table;
        [table.col("first_day"), table.col("last_day")]
    }

    pub(super) fn filter(&mut self, id: NodeId, level: u8, test: NodeId, at: DomainId) -> Select {
        let events = self.events(id, at);
        if !self.extraction.graph[test].grain.reads_this(level) {
            let passes = self.value(test, at);
            return self.select_events(at, &events, passes);
        }
        let has_key = needs_key(&self.extraction.graph, test, level);
        let column = has_key.then(|| Ident::from(format!("this_{}", self.domains[at].key.len())));
        let table = if !has_key && events.at == at {
            events.table
        } else {
            let key = self.key_in(&self.base(at, Some(&events)), at);
            let number =
                row_number().over(key, ("e.first_day", "e.event", "e.last_day", "e.first_time"));
            let columns = (self.event_in("e"), column.as_ref().map(|name| number.named(name)));
            let query = self.select_rows(at, Some(&events), columns, ());
            let kind = if has_key { StepKind::Table } else { StepKind::View };
            self.steps.add(kind, "tested", "The events that a `where` tests.", query.into())
        };
        let tested = self.child(at, table.clone(), column, RowUnit::Tested { level, has_key });
        let passes = self.value(test, tested);
        let query = select((self.key_in(&table, at), self.event_in(&table))).filter(passes);
        self.with_sources(query, tested, None)
    }
}

/// Whether a test of each event makes steps, which must be joined to the events again.
fn needs_key(graph: &Graph, test: NodeId, level: u8) -> bool {
    let nodes = graph.reachable([test]).into_iter().map(|id| &graph[id]);
    let of_event = Vec::from_iter(nodes.filter(|node| node.grain.reads_this(level)));
    // A few nodes cannot grow into an expression that is too long.
    of_event.len() > 8
        || of_event.iter().any(|node| match &node.op {
            Op::This(_) => false,
            Op::Field { event, .. } => !matches!(graph[*event].op, Op::This(_)),
            Op::Call { function, .. } => {
                matches!(function, Function::Observed | Function::Fitted(..))
            }
            _ => true,
        })
}

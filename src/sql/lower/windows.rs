//! The events that lie in a window, or that pass a `where`.

use super::lowering::{DomainId, EventTable, Lowering, RowUnit};
use crate::base::day::Time;
use crate::plan::*;
use crate::sql::steps::StepKind;
use crate::sql::tree::*;

/// In microseconds since 1970. An event without a time is at the start of its day.
fn instant(events: &Ident) -> Sql {
    let days = days_between(epoch(), events.col("first_day")).cast(SqlType::BigInt);
    days * Time::DAY + coalesce(events.col("first_time"), 0)
}

/// The first and last day of the anchors in a table or, for a window in hours, their instant twice.
fn bounds_in(anchors: &Ident, relation: Relation) -> [Sql; 2] {
    match relation {
        Relation::Timed { .. } => [instant(anchors), instant(anchors)],
        _ => [anchors.col("first_day"), anchors.col("last_day")],
    }
}

/// Whether the event `e` stands in a relation to an anchor with these bounds.
fn is_related(relation: Relation, [first, last]: &[Sql; 2]) -> Sql {
    let day = col("e.first_day");
    match relation {
        Relation::Near { from: None, to: None, .. } => first.not_null(),
        Relation::Near { from, to, .. } => all((
            from.map(|step| day.ge(first.plus(step))),
            to.map(|step| day.le(first.plus(step))),
        )),
        Relation::Timed { from, to, .. } => {
            let elapsed = instant(&"e".into()) - first;
            all((from.map(|from| elapsed.ge(from.0)), to.map(|to| elapsed.le(to.0))))
        }
        Relation::Covering(_) => first.between(day, "e.last_day"),
        Relation::Overlapping(..) => all((day.le(last), first.le("e.last_day"), first.le(last))),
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
        let bounds = match relation {
            Relation::Between(from, to) => [from, to].map(|day| self.value(day, at)),
            Relation::Overlapping(from, to) => [from, to].map(|day| self.short(day, at)),
            Relation::Near { anchor, .. }
            | Relation::Timed { anchor, .. }
            | Relation::During(anchor)
            | Relation::Covering(anchor) => {
                if graph[anchor].kind != Type::Event {
                    let anchors = self.events(anchor, at);
                    let alias = Ident::from("anchor");
                    let is_theirs =
                        self.same_key(&alias, &self.base(at, Some(&events)), anchors.at);
                    let fits = is_related(relation, &bounds_in(&alias, relation));
                    let found = exists(
                        select(1).from(anchors.table.alias(alias)).filter((is_theirs, fits)),
                    );
                    return self.select_events(
                        at,
                        &events,
                        (is_dated, if negated { !found } else { found }),
                    );
                }
                self.bounds_of(anchor, relation, at)
            }
        };
        let fits = is_related(relation, &bounds);
        self.select_events(at, &events, (is_dated, if negated { !holds(fits) } else { fits }))
    }

    /// Of what is at most one event.
    fn bounds_of(&mut self, id: NodeId, relation: Relation, at: DomainId) -> [Sql; 2] {
        if let Op::Dated(date) = self.extraction.graph[id].op {
            let day = self.short(date, at);
            return [day.clone(), day];
        }
        bounds_in(&self.events(id, at).table, relation)
    }

    pub(super) fn filter(&mut self, id: NodeId, level: u8, test: NodeId, at: DomainId) -> Select {
        let events = self.events(id, at);
        if !self.extraction.graph[test].grain.reads_this(level) {
            let passes = self.value(test, at);
            return self.select_events(at, &events, passes);
        }
        let tested = self.tested(events, level, &[test], at);
        let passes = self.value(test, tested);
        let table = &self.domains[tested].table;
        let query = select((self.key_in(table, at), self.event_in(table))).filter(passes);
        self.with_sources(query, tested, None)
    }

    /// A row for each event, over which some nodes that read it as `this` are worked out.
    pub(super) fn tested(
        &mut self,
        events: EventTable,
        level: u8,
        nodes: &[NodeId],
        at: DomainId,
    ) -> DomainId {
        let has_key = needs_key(&self.extraction.graph, nodes, level);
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
            self.steps.add(kind, "tested", "The events that are taken one by one.", query.into())
        };
        self.child(at, table, column, RowUnit::Tested { level, has_key })
    }
}

/// Whether a test of each event makes steps, which must be joined to the events again.
fn needs_key(graph: &Graph, tests: &[NodeId], level: u8) -> bool {
    let nodes = graph.reachable(tests.iter().copied()).into_iter().map(|id| &graph[id]);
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

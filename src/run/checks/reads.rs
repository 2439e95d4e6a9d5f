//! The columns whose values a study asks for.

use std::collections::BTreeSet;

use crate::plan::{
    Aggregate, Destination, EventField, Extraction, Graph, NodeId, Op, PersonField, Plan, Relation,
};

/// Episodes of these are made of prescriptions, which have a length. Those of diagnoses need no ends.
const PRESCRIPTION_SYSTEMS: [&str; 7] = ["atc", "bnf", "dmd", "drug", "ndc", "rx", "rxnorm"];

#[derive(Default)]
pub(super) struct Reads {
    /// Without the death that ends every follow-up.
    pub of_people: BTreeSet<PersonField>,
    /// Each field with the systems of the events that it is read of.
    pub of_events: BTreeSet<(EventField, BTreeSet<String>)>,
}

impl Reads {
    pub fn of(plan: &Plan) -> Reads {
        let mut reads = Reads::default();
        let variants = plan.variants.iter().map(|variant| &variant.extraction);
        for extraction in variants.chain([&plan.extraction]) {
            let graph = &extraction.graph;
            graph
                .reachable(written_roots(extraction))
                .into_iter()
                .for_each(|id| reads.add(graph, id));
        }
        reads
    }

    fn add(&mut self, graph: &Graph, id: NodeId) {
        let mut read = |field: &EventField, events: NodeId| {
            self.of_events.insert((field.clone(), systems(graph, events)));
        };
        match &graph[id].op {
            Op::Person(field) => _ = self.of_people.insert(field.clone()),
            Op::Field { event, field } => read(field, *event),
            Op::Aggregate { events, function: Aggregate::Column(_, name) } => {
                read(&EventField::Column(name.clone()), *events)
            }
            Op::Filter { events, level, test }
            | Op::Summarise { events, level, value: test, .. } => {
                for inner in graph.reachable([*test]) {
                    if let Op::Field { event, field } = &graph[inner].op
                        && graph[*event].op == Op::This(*level)
                    {
                        read(field, *events);
                    }
                }
            }
            Op::Move { events, to: Destination::LastDay }
            | Op::Window {
                events,
                relation: Relation::Covering(_) | Relation::Overlapping(..),
                ..
            }
            | Op::Window { relation: Relation::During(events), .. } => {
                read(&EventField::End, *events)
            }
            Op::Episodes { events, rule }
                if rule.lasting.is_none()
                    && systems(graph, *events)
                        .iter()
                        .any(|name| PRESCRIPTION_SYSTEMS.contains(&&**name)) =>
            {
                read(&EventField::End, *events)
            }
            _ => {}
        }
    }
}

/// Leaves out what the compiler adds to each cohort: that people are alive at index, and until exit.
fn written_roots(extraction: &Extraction) -> Vec<NodeId> {
    let mut roots = Vec::from_iter(extraction.frames.iter().flat_map(|frame| frame.roots()));
    for cohort in &extraction.cohorts {
        let built_in = cohort.criteria.first().filter(|criterion| criterion.span.is_none());
        let built_in = built_in.map(|criterion| criterion.test);
        let written = cohort.roots().filter(|id| Some(*id) != built_in);
        roots.extend(
            written.filter(|id| extraction.graph[*id].op != Op::Person(PersonField::Death)),
        );
    }
    roots
}

/// The systems of the records that are themselves members of a set of events.
fn systems(graph: &Graph, events: NodeId) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    graph.walk(events, |op| match op {
        Op::Scan(set) => {
            found.extend(set.systems().into_iter().map(str::to_owned));
            Vec::new()
        }
        Op::Union(parts) => parts.clone(),
        Op::Window { events, .. }
        | Op::Filter { events, .. }
        | Op::Pick { events, .. }
        | Op::Redate { events, .. }
        | Op::Linked { leaf: events, .. } => vec![*events],
        _ => Vec::new(),
    });
    found
}

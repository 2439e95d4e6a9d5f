//! What follows a dot: a column of events, or a value of a linked person.

use std::collections::BTreeMap;

use super::value::{ListMember, Value};
use crate::base::mention::{Mark, SYSTEMS};
use crate::base::text::label_of;
use crate::compile::graph::{PlanBuilder, link_node};
use crate::compile::prelude::*;

/// The fields of an event that no mapping has to name.
pub const EVENT_FIELDS: [&str; 4] = ["code", "system", "start", "end"];

pub fn event_field(builder: &mut PlanBuilder, events: NodeId, name: &Word) -> Option<Value> {
    let Word { text, span } = name;
    let schema = builder.schema;
    let origins = builder.origins(events);
    let (field, kind) = match (text.as_str(), schema.event_columns.get(text)) {
        (_, Some(shape)) => (EventField::Column(text.clone()), column_type(shape)),
        ("start", _) => (EventField::Start, Type::Date),
        ("end", _) => (EventField::End, Type::Date),
        ("code", _) => (EventField::Code, Type::Category),
        _ if let Some(mark) = Mark::named(text) => {
            let is_marked = origins.systems.iter().any(|system| {
                system == SYSTEMS[1] || system == SYSTEMS[0] && mark == Mark::Historical
            });
            if !is_marked || !schema.has_notes {
                let error = error!(*span, "these events are never `{text}`");
                return builder.fail(error.help("`mentions[…]` has every mention in notes with its marks, and `notes[…]` only the affirmed ones"));
            }
            (EventField::Mark(mark), Type::Condition)
        }
        ("system", _) => (EventField::System, Type::Category),
        _ => {
            let known = schema.event_columns.keys().map(String::as_str).chain(EVENT_FIELDS);
            let error = error!(*span, "events have no column `{text}`");
            return builder.fail(match builder.program.places().contains_key(text) {
                true => error.help("a layout offers no column of a name that the study declares; give yours another"),
                false => error.suggest(*span, text, known),
            });
        }
    };
    if origins.systems.is_empty() && !matches!(field, EventField::Start | EventField::End) {
        let error =
            error!(*span, "these events are not rows of the data, so they have no `{text}`");
        let help = "dates, episodes and observation periods have only a `start` and an `end`";
        return builder.fail(error.help(help));
    }
    if matches!(field, EventField::Column(_))
        && !origins.systems.iter().any(|system| schema.has_column(system, text))
    {
        let systems = list_names(origins.systems.iter(), "or");
        let error = error!(*span, "no file of {systems} maps the column `{text}`");
        return builder.fail(error.help("add it to their `[[events]]` table in the data file"));
    }
    let event = match builder.node(events).kind {
        Type::Event => events,
        _ => builder.add(Op::Pick { events, which: EventPosition::Each }, Type::Event),
    };
    Some(Value::Node(builder.add(Op::Field { event, field }, kind)))
}

/// A node that has a value for each of many events, all of which must be of one set.
pub fn column_value(builder: &mut PlanBuilder, value: NodeId, span: Span) -> Option<Value> {
    let graph = builder.graph();
    let parts = graph.reachable_while(value, |node| node.grain.each);
    let columns = Vec::from_iter(parts.iter().filter_map(|id| match &graph[*id].op {
        Op::Field { event, field } => Some((graph[*event].op.inputs()[0], field.name().to_owned())),
        _ => None,
    }));
    builder.spend(parts.len(), span)?;
    let (events, name) = columns[0].clone();
    if columns.iter().any(|(other, _)| *other != events) {
        let error = error!(span, "this joins columns of different sets of events")
            .note("no event of one set has a partner in the other");
        let help = "write the same events before each dot, or summarise each set on its own";
        return builder.fail(error.help(help));
    }
    Some(Value::Column { events, name, value })
}

/// The same node, reading its event as the `this` of a level.
pub fn reading_this(builder: &mut PlanBuilder, value: NodeId, level: u8) -> NodeId {
    let mut rebuilt = BTreeMap::new();
    for id in builder.graph().reachable_while(value, |node| node.grain.each) {
        let op = match builder.node(id).op.clone() {
            Op::Pick { which: EventPosition::Each, .. } => Op::This(level),
            op => op.with_inputs(|input| rebuilt.get(&input).copied().unwrap_or(input)),
        };
        rebuilt.insert(id, builder.add(op, builder.node(id).kind));
    }
    rebuilt[&value]
}

pub fn column_type(shape: &ColumnShape) -> Type {
    match shape {
        ColumnShape::Number => Type::Number,
        ColumnShape::Date => Type::Date,
        ColumnShape::Category(_) => Type::Category,
    }
}

pub fn link_value(
    builder: &mut PlanBuilder,
    link: &str,
    value: &Value,
    span: Span,
) -> Option<Value> {
    Some(match value {
        Value::Node(id) => Value::Node(link_node(builder, link, *id, span)?),
        Value::Codes(codes) => {
            let events = codes.scan(builder)?;
            Value::Node(link_node(builder, link, events, span)?)
        }
        Value::Column { value, .. } => {
            let linked = link_node(builder, link, *value, span)?;
            column_value(builder, linked, span)?
        }
        Value::Person(id) => Value::Person(link_node(builder, link, *id, span)?),
        Value::CodesOf { events, grouping } => Value::CodesOf {
            events: link_node(builder, link, *events, span)?,
            grouping: grouping.clone(),
        },
        Value::List(members) => {
            let linked = all(members.iter().map(|ListMember { naming, value, .. }| {
                let value = link_value(builder, link, value, span)?;
                Some(ListMember { naming: naming_through(link, naming), value, span })
            }));
            Value::List(linked?.into())
        }
        _ => return builder.fail(value.mismatch(builder, "events or a value of a person", span)),
    })
}

pub fn naming_through(link: &str, naming: &Naming) -> Naming {
    Naming {
        name: format!("{link}.{}", naming.name),
        label: format!("{}: {}", label_of(link), naming.label),
        description: None,
    }
}

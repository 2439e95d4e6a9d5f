//! What follows a dot: a column of events, or a value of a linked person.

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
            return builder.fail(error.suggest(*span, text, known));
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
    Some(match builder.node(events).kind {
        Type::Event => Value::Node(builder.add(Op::Field { event: events, field }, kind)),
        _ => Value::Column { events, name: text.clone() },
    })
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
        Value::Column { events, name } => {
            Value::Column { events: link_node(builder, link, *events, span)?, name: name.clone() }
        }
        Value::CodesOf { events, length } => {
            Value::CodesOf { events: link_node(builder, link, *events, span)?, length: *length }
        }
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

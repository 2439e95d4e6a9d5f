//! What a name stands for: an argument, a declaration, a column, a built-in value or a system.

use super::Compiler;
use super::codes::Codes;
use super::expressions::Scope;
use super::value::Value;
use crate::base::code::{is_standard_system, system_name};
use crate::base::diagnostic::Diagnostic;
use crate::base::mention::{Mark, SYSTEMS};
use crate::base::source::Span;
use crate::base::text::join;
use crate::plan::*;
use crate::syntax::tree::{Body, Word};

pub const BUILT_IN_VALUES: [&str; 17] = [
    "index",
    "exit",
    "birth",
    "death",
    "age",
    "sex",
    "random",
    "cohort",
    "this",
    "now",
    "code",
    "observation",
    "new_year",
    "birthday",
    "everyone",
    "true",
    "false",
];

impl Compiler<'_> {
    pub(super) fn name(&mut self, name: &str, span: Span, scope: &Scope) -> Option<Value> {
        let schema = self.schema();
        if let Some((_, value)) = scope.arguments.iter().find(|(parameter, _)| *parameter == name) {
            return value.clone();
        }
        if let Some(position) = self.names.position(name) {
            if let parameters @ [_, ..] = self.names.parameters(name) {
                let names: Vec<&str> =
                    parameters.iter().map(|parameter| parameter.text.as_str()).collect();
                let error = Diagnostic::error(format!(
                    "`{name}` is called as `{name}({})`",
                    names.join(", ")
                ));
                return self.fail(error.at(span));
            }
            return self.resolve(position, span);
        }
        if let Some(shape) = schema.person_columns.get(name) {
            let column = Op::Person(PersonField::Column(name.to_owned()));
            return Some(Value::Node(self.add(column, column_type(shape))));
        }
        if schema.links.contains(name) {
            return Some(Value::Node(self.has_link(name)));
        }
        let is_event_column = name == "code" || schema.event_columns.contains_key(name);
        match scope.this {
            Some(this) if is_event_column || ["start", "end", "system"].contains(&name) => {
                return self.field(this, &Word { text: name.to_owned(), span });
            }
            Some(this) if Mark::named(name).is_some() => {
                return self.field(this, &Word { text: name.to_owned(), span });
            }
            Some(this) if name == "this" => return Some(Value::Node(this)),
            None if name == "this" || is_event_column && !schema.systems.contains_key(name) => {
                let place = if is_event_column {
                    "inside `where` or after a dot"
                } else {
                    "inside `where`"
                };
                let error = Diagnostic::error(format!(
                    "`{name}` belongs to an event, so it stands {place}"
                ))
                .at(span);
                return self.fail(
                    error.help("write it as `A where value > 6`, with anything longer than one comparison in parentheses"),
                );
            }
            _ => {}
        }
        if BUILT_IN_VALUES.contains(&name) {
            return self.built_in(name, span);
        }
        // It is a common name for a column or a definition, so those come first.
        if name == "case" && !self.names.is_excused(name) {
            return Some(Value::Node(self.add(Op::Entry(EntryField::Case), Type::Condition)));
        }
        let system = system_name(name);
        if schema.is_of_notes(&system) {
            let error = Diagnostic::error(format!("`{name}` needs phrases to look for")).at(span);
            return self.fail(
                error.help(format!("write them in brackets: `{name}[\"chest pain\", \"angina\"]`")),
            );
        }
        let is_trusted = scope.trusts_systems
            || is_standard_system(&system)
            || schema.described_systems.contains_key(&system);
        if self.names.is_excused(name) {
            None
        } else if schema.systems.contains_key(&system)
            || schema.open_systems.is_some() && is_trusted
        {
            Some(Value::Codes(Codes::of_system(name, span)))
        } else {
            self.fail(self.unknown_name(name, span, scope))
        }
    }

    fn unknown_name(&self, name: &str, span: Span, scope: &Scope) -> Diagnostic {
        let schema = self.schema();
        let columns = schema.person_columns.keys().chain(schema.event_columns.keys());
        let known = (self.names.those(|body| !matches!(body, Body::Analysis { .. })).into_iter())
            .chain(scope.arguments.iter().map(|(parameter, _)| *parameter))
            .chain(columns.chain(&schema.links).chain(schema.systems.keys()).map(String::as_str))
            .chain(BUILT_IN_VALUES);
        let error =
            Diagnostic::error(format!("unknown name `{name}`")).at(span).suggest(span, name, known);
        match (error.mends.is_empty(), &schema.open_systems) {
            (false, _) => error,
            (true, None) => error.help("declare it with `define` or `codes`, or map it in the data file; text goes in quotes"),
            (true, Some(_)) => error.help(format!(
                "declare it with `define` or `codes`, or map it in the data file; if it is a system, add `[systems.{name}]` there"
            )),
        }
    }

    pub(super) fn built_in(&mut self, name: &str, span: Span) -> Option<Value> {
        let schema = self.schema();
        let (op, kind) = match name {
            "index" => (Op::Entry(EntryField::Index), Type::Date),
            "exit" => (Op::Entry(EntryField::Exit), Type::Date),
            "cohort" => (Op::Entry(EntryField::Cohort), Type::Category),
            "random" => (Op::Person(PersonField::Random), Type::Number),
            "true" | "false" => (Op::Constant(Constant::Truth(name == "true")), Type::Condition),
            "new_year" => (Op::Calendar(Calendar::NewYear), Type::Events),
            "everyone" => return Some(Value::Cohort(self.everyone())),
            "birth" if schema.has_birth => (Op::Person(PersonField::Birth), Type::Date),
            "birthday" if schema.has_birth => (Op::Calendar(Calendar::Birthday), Type::Events),
            "death" if schema.has_death => (Op::Person(PersonField::Death), Type::Date),
            "observation" if schema.has_observation => {
                (Op::Calendar(Calendar::Observation), Type::Events)
            }
            "age" if schema.has_birth => {
                let birth = self.add(Op::Person(PersonField::Birth), Type::Date);
                let arguments = vec![birth, self.index()];
                (Op::Call { function: Function::YearsBetween, arguments }, Type::Number)
            }
            "now" => (Op::Entry(EntryField::Now), Type::Date),
            _ => {
                let (what, key) = match name {
                    "birth" | "birthday" | "age" => ("dates of birth", "birth"),
                    "death" => ("dates of death", "death"),
                    "observation" => ("observation periods", "observed"),
                    _ => ("each person's sex", "sex"),
                };
                let error = Diagnostic::error(format!(
                    "{} needs {what}, which the data does not map",
                    self.quoted(span)
                ));
                return self.fail(
                    error
                        .at(span)
                        .help(format!("add `{key} = …` under `[people]` in the data file")),
                );
            }
        };
        Some(Value::Node(self.add(op, kind)))
    }

    pub(super) fn index(&mut self) -> NodeId {
        self.add(Op::Entry(EntryField::Index), Type::Date)
    }

    pub(super) fn field(&mut self, events: NodeId, Word { text, span }: &Word) -> Option<Value> {
        let (schema, origins) = (self.schema(), self.origins(events));
        let (field, kind) = match (text.as_str(), schema.event_columns.get(text)) {
            (_, Some(shape)) => (EventField::Column(text.clone()), column_type(shape)),
            ("start", _) => (EventField::Start, Type::Date),
            ("end", _) => (EventField::End, Type::Date),
            ("code", _) => (EventField::Code, Type::Category),
            _ if let Some(mark) = Mark::named(text) => {
                if !origins.systems.iter().any(|system| {
                    system == SYSTEMS[1] || system == SYSTEMS[0] && mark == Mark::Historical
                }) || !schema.has_notes
                {
                    let error =
                        Diagnostic::error(format!("these events are never `{text}`")).at(*span);
                    return self.fail(error.help("`mentions[…]` has every mention in notes with its marks, and `notes[…]` only the affirmed ones"));
                }
                (EventField::Mark(mark), Type::Condition)
            }
            ("system", _) => (EventField::System, Type::Category),
            _ => {
                let known = schema
                    .event_columns
                    .keys()
                    .map(String::as_str)
                    .chain(["code", "system", "start", "end"]);
                let error = Diagnostic::error(format!("events have no column `{text}`")).at(*span);
                return self.fail(error.suggest(*span, text, known));
            }
        };
        if origins.systems.is_empty() && !matches!(field, EventField::Start | EventField::End) {
            let error = Diagnostic::error(format!(
                "these events are not rows of the data, so they have no `{text}`"
            ));
            return self.fail(
                error.at(*span).help(
                    "dates, episodes and observation periods have only a `start` and an `end`",
                ),
            );
        }
        if matches!(field, EventField::Column(_))
            && !origins.systems.iter().any(|system| schema.has_column(system, text))
        {
            let systems = join(origins.systems.iter().map(|system| format!("`{system}`")), "or");
            let error = Diagnostic::error(format!("no file of {systems} maps the column `{text}`"))
                .at(*span);
            return self.fail(error.help("add it to their `[[events]]` table in the data file"));
        }
        Some(match self.node(events).kind {
            Type::Event => Value::Node(self.add(Op::Field { event: events, field }, kind)),
            _ => Value::Column { events, name: text.clone() },
        })
    }
}

fn column_type(shape: &ColumnShape) -> Type {
    match shape {
        ColumnShape::Number => Type::Number,
        ColumnShape::Date => Type::Date,
        ColumnShape::Category(_) => Type::Category,
    }
}

//! What a name stands for: an argument, a declaration, a column, a link, a built-in value or a system.

use super::definitions::wrong_call;
use super::lowerer::Lowerer;
use crate::base::code::{is_standard_system, system_name};
use crate::base::mention::Mark;
use crate::compile::codes::WrittenCodes;
use crate::compile::graph::{
    BUILT_IN_VALUES, YIELDING_VALUES, built_in, has_link, phenotype_output,
};
use crate::compile::names::Scope;
use crate::compile::prelude::*;
use crate::compile::values::{EVENT_FIELDS, Value, column_type, event_field, link_value};

const INDEX_ROW: &str = "index_row";

impl Lowerer<'_> {
    pub fn lookup(&mut self, name: &str, span: Span, scope: &Scope) -> Option<Value> {
        let schema = self.builder.schema;
        if let Some(position) = scope.parameter(name) {
            return scope.arguments[position].1.clone();
        }
        if let Some(position) = self.names.position(name) {
            if let parameters @ [_, ..] = self.names.parameters(name) {
                return self.fail(wrong_call(name, parameters).at(span));
            }
            return self.resolve(position, span);
        }
        if let Some(shape) = schema.person_columns.get(name) {
            let column = Op::Person(PersonField::Column(name.to_owned()));
            return Some(Value::Node(self.builder.add(column, column_type(shape))));
        }
        if schema.links.contains(name) {
            return Some(Value::Node(has_link(&mut self.builder, name)));
        }
        let is_event_column = name == "code" || schema.event_columns.contains_key(name);
        let is_field =
            is_event_column || EVENT_FIELDS.contains(&name) || Mark::named(name).is_some();
        match scope.this {
            Some(this) if is_field => {
                return event_field(&mut self.builder, this, &Word { text: name.to_owned(), span });
            }
            Some(this) if name == "this" => return Some(Value::Node(this)),
            None if name == "this" || is_event_column && !schema.systems.contains_key(name) => {
                let or_dot = if is_event_column { " or after a dot" } else { "" };
                let error = error!(
                    span,
                    "`{name}` belongs to an event, so it stands inside `where`{or_dot}"
                );
                return self.fail(error.help("write it as `A where value > 6`, with anything longer than one comparison in parentheses"));
            }
            _ => {}
        }
        if name == "everyone" {
            return Some(Value::Cohort((self.declarations.everyone)(&mut self.builder)));
        }
        let is_free = !self.names.is_excused(name) && !schema.systems.contains_key(name);
        if BUILT_IN_VALUES.contains(&name) || is_free && YIELDING_VALUES.contains(&name) {
            return built_in(&mut self.builder, name, span).map(Value::Node);
        }
        // These are common names for a column or a definition, so those come first.
        let is_case = name == "case" || name == "exposed" && !schema.systems.contains_key(name);
        if is_case && !self.names.is_excused(name) {
            return Some(Value::Node(
                self.builder.add(Op::Entry(EntryField::Case), Type::Condition),
            ));
        }
        self.whole_system(name, span, scope)
    }

    fn whole_system(&mut self, name: &str, span: Span, scope: &Scope) -> Option<Value> {
        let schema = self.builder.schema;
        let system = system_name(name);
        if schema.is_of_notes(&system) {
            let error = error!(span, "`{name}` needs phrases to look for");
            return self.fail(
                error.help(format!("write them in brackets: `{name}[\"chest pain\", \"angina\"]`")),
            );
        }
        let is_trusted = scope.trusts_systems
            || is_standard_system(&system)
            || schema.described_systems.contains_key(&system);
        if self.names.is_excused(name) || name == INDEX_ROW && scope.has_failed_index {
            None
        } else if schema.systems.contains_key(&system)
            || schema.open_systems.is_some() && is_trusted
        {
            Some(Value::Codes(WrittenCodes::of_system(name, span)))
        } else if name == "unknown" {
            // These come last, so that a study or its data may use the names for anything else.
            Some(Value::Node(self.builder.literal(Constant::Unknown)))
        } else if name == "id" {
            Some(Value::Person(self.builder.add(Op::Person(PersonField::Id), Type::Number)))
        } else if name == INDEX_ROW {
            let error =
                error!(span, "`{name}` stands only in the criteria and the `until:` of a cohort");
            let error =
                error.note("its own `index:` must be made of events, and not rest on its parent's");
            let help =
                "give it to a rule as an argument; in an analysis, write `first(A on index)`";
            scope.index_row.map(Value::Node).or_else(|| self.fail(error.help(help)))
        } else {
            self.fail(self.unknown_name(name, span, scope))
        }
    }

    fn unknown_name(&self, name: &str, span: Span, scope: &Scope) -> Diagnostic {
        let schema = self.builder.schema;
        let columns = schema.person_columns.keys().chain(schema.event_columns.keys());
        let known = (self
            .names
            .candidates(|body| !matches!(body, Body::Analysis { .. }))
            .into_iter())
        .chain(scope.arguments.iter().map(|(parameter, _)| *parameter))
        .chain(columns.chain(&schema.links).chain(schema.systems.keys()).map(String::as_str))
        .chain(BUILT_IN_VALUES)
        .chain(YIELDING_VALUES)
        .chain(["unknown"]);
        let error = error!(span, "unknown name `{name}`").suggest(span, name, known);
        match (error.fixes.is_empty(), &schema.open_systems) {
            (false, _) => error,
            (true, None) => error.help("declare it with `define` or `codes`, or map it in the data file; text goes in quotes"),
            (true, Some(_)) => error.help(format!(
                "declare it with `define` or `codes`, or map it in the data file; if it is a system, add `[systems.{name}]` there"
            )),
        }
    }

    /// `of.field`: a value of a linked person, of a phenotype, or of events.
    pub fn dotted(&mut self, of: &Expr, field: &Word, scope: &Scope) -> Option<Value> {
        if let Some(link) = of.as_name().filter(|name| self.is_link(name, scope)) {
            let name = Expr { kind: ExprKind::Name(field.text.clone()), span: field.span };
            return self.linked(&Word { text: link.to_owned(), span: of.span }, &name, scope);
        }
        match self.lower(of, scope)? {
            Value::Analysis(at) => phenotype_output(&mut self.builder, at, field).map(Value::Node),
            value => {
                let events = value.as_events(&mut self.builder, of.span)?;
                event_field(&mut self.builder, events, field)
            }
        }
    }

    pub fn is_link(&self, name: &str, scope: &Scope) -> bool {
        self.builder.schema.links.contains(name) && scope.parameter(name).is_none()
    }

    pub fn linked(&mut self, link: &Word, inner: &Expr, scope: &Scope) -> Option<Value> {
        if !self.is_link(&link.text, scope) {
            let error = error!(link.span, "`{}` is not a link", link.text);
            let links = self.builder.schema.links.iter().map(String::as_str);
            let error = error.suggest(link.span, &link.text, links);
            return self.fail(error.help("a link to another person is mapped under `[people]`, as in `links = { mother = \"mother_id\" }`"));
        }
        let value = self.lower(inner, scope)?;
        link_value(&mut self.builder, &link.text, &value, inner.span)
    }
}

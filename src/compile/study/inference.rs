//! The columns and systems that a study seems to need, for work without a `data.toml`.

use super::workbench::workbench;
use crate::base::code::system_name;
use crate::base::mention::SYSTEMS;
use crate::compile::input::{CompileContext, Program};
use crate::compile::prelude::*;
use crate::compile::values::EVENT_FIELDS;
use crate::syntax::lexemes::LexemeClass;

const MOST_GUESSES: usize = 300;
const SHAPES: [ColumnShape; 3] =
    [ColumnShape::Number, ColumnShape::Category(None), ColumnShape::Date];

fn with_event_column(mut schema: Schema, name: &str, shape: ColumnShape) -> Schema {
    schema.event_columns.entry(name.to_owned()).or_insert(shape);
    let names = Vec::from_iter(schema.event_columns.keys().cloned());
    schema.systems.values_mut().for_each(|system| system.columns.extend(names.iter().cloned()));
    schema
}

fn with_system(mut schema: Schema, name: &str) -> Schema {
    schema.has_notes |= SYSTEMS.contains(&name);
    let names = if SYSTEMS.contains(&name) { SYSTEMS.to_vec() } else { vec![name] };
    let shape = SystemShape {
        dated: true,
        has_ends: false,
        has_lengths: true,
        columns: schema.event_columns.keys().cloned().collect(),
    };
    schema.systems.extend(names.into_iter().map(|name| (system_name(name), shape.clone())));
    schema
}

fn shape_of(fact: &Fact) -> ColumnShape {
    match fact.value {
        Literal::Number(_) => ColumnShape::Number,
        Literal::Text(_) => ColumnShape::Category(None),
        Literal::Date(_) => ColumnShape::Date,
    }
}

/// What the text shows outright: systems before brackets, and the facts of examples.
fn evident(program: &Program, context: &CompileContext) -> Schema {
    let sexes = ColumnShape::Category(Some(["female", "male"].map(str::to_owned).into()));
    let mut schema = Schema {
        has_birth: true,
        has_death: true,
        has_observation: true,
        is_inferred: true,
        person_columns: [("sex".to_owned(), sexes)].into(),
        ..Schema::default()
    };
    let text = |at: usize| context.sources.text(program.lexemes[at].span);
    for at in 1..program.lexemes.len() {
        let is_address = program.declarations().iter().any(|declaration| {
            matches!(declaration.kind, DeclarationKind::Expect { .. })
                && starts_within(program.lexemes[at].span, declaration.span)
        });
        if text(at) == "[" && program.lexemes[at - 1].class == LexemeClass::Plain && !is_address {
            schema = with_system(schema, text(at - 1));
        }
    }

    for declaration in program.declarations() {
        let DeclarationKind::Example(example) = &declaration.kind else { continue };
        for fact in
            example.facts.iter().filter(|fact| !["birth", "death"].contains(&&*fact.name.text))
        {
            schema.person_columns.entry(fact.name.text.clone()).or_insert(shape_of(fact));
        }
        for fact in example.events.iter().flat_map(|event| &event.facts) {
            schema = with_event_column(schema, &fact.name.text, shape_of(fact));
        }
    }
    schema
}

/// Tries each thing that a name at fault could be, and keeps the one with the fewest errors.
pub fn infer_schema(program: &Program, context: &CompileContext) -> Schema {
    let mut schema = evident(program, context);
    let mut tried = Vec::new();
    while tried.len() < MOST_GUESSES && program.is_whole() {
        let known = names_at_fault(program, context, &schema);
        let Some(name) = known.iter().flatten().copied().find(|name| !tried.contains(name)) else {
            break;
        };
        tried.push(name);
        // A name that a mended one uncovers is no fault of the guess.
        let faults = |errors: &[Option<&str>]| {
            errors.iter().filter(|name| name.is_none_or(|name| tried.contains(&name))).count()
        };
        let scored = guesses(program, context, &schema, name)
            .into_iter()
            .map(|guess| (faults(&names_at_fault(program, context, &guess)), guess));
        if let Some((score, best)) = scored.min_by_key(|(score, _)| *score)
            && score < faults(&known)
        {
            schema = best;
        }
    }
    schema
}

/// For each error under a schema, the name that it points at, if it points at one.
fn names_at_fault<'a>(
    program: &Program,
    context: &CompileContext<'a>,
    schema: &Schema,
) -> Vec<Option<&'a str>> {
    let diagnostics = workbench(program, &CompileContext { schema, ..*context }).1;
    let errors = diagnostics.into_iter().filter(Diagnostic::is_error);
    errors
        .map(|error| Some(context.sources.text(error.span()?)).filter(|text| is_name(text)))
        .collect()
}

fn is_name(text: &str) -> bool {
    text.chars().all(|c| c.is_alphanumeric() || c == '_')
        && text.starts_with(|c: char| !c.is_numeric())
}

/// The schema with each thing that a name could be, the likeliest first, since that wins a tie.
fn guesses(
    program: &Program,
    context: &CompileContext,
    schema: &Schema,
    name: &str,
) -> Vec<Schema> {
    let of_people = SHAPES.map(|shape| {
        let mut guess = schema.clone();
        guess.person_columns.entry(name.to_owned()).or_insert(shape);
        guess
    });
    let of_events = SHAPES.map(|shape| with_event_column(schema.clone(), name, shape));
    let mut guesses =
        if name == "value" { [of_events, of_people] } else { [of_people, of_events] }.concat();
    // A system is likelier than a date.
    guesses.insert(2, with_system(schema.clone(), name));
    let starts_path = program.lexemes.windows(3).any(|three| {
        let [first, dot, field] = [0, 1, 2].map(|at| context.sources.text(three[at].span));
        first == name && dot == "." && field != "value" && !EVENT_FIELDS.contains(&field)
    });
    let mut linked = schema.clone();
    linked.links.insert(name.to_owned());
    guesses.insert(if starts_path { 0 } else { guesses.len() }, linked);
    guesses
}

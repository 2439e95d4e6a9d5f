//! The columns and systems that a study seems to need, for work without a `data.toml`.

use super::{Context, Program, workbench};
use crate::base::code::system_name;
use crate::base::diagnostic::Diagnostic;
use crate::base::mention::SYSTEMS;
use crate::plan::{ColumnShape, Schema, SystemShape};
use crate::syntax::lexemes::{Class, Lexeme};
use crate::syntax::tree::{DeclarationKind, Fact, Literal};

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

/// What the text shows outright: systems before brackets, and the facts of examples.
fn evident(program: &Program, context: &Context) -> Schema {
    let sexes = ColumnShape::Category(Some(["female", "male"].map(str::to_owned).into()));
    let mut schema = Schema {
        has_birth: true,
        has_death: true,
        has_observation: true,
        person_columns: [("sex".to_owned(), sexes)].into(),
        ..Schema::default()
    };
    let text = |at: usize| context.sources.text(program.lexemes[at].span);
    for at in 1..program.lexemes.len() {
        let is_address = program.declarations().iter().any(|own| {
            matches!(own.kind, DeclarationKind::Expect { .. })
                && own.span.source == program.lexemes[at].span.source
                && own.span.range().contains(&program.lexemes[at].span.start)
        });
        if text(at) == "[" && program.lexemes[at - 1].class == Class::Plain && !is_address {
            schema = with_system(schema, text(at - 1));
        }
    }
    let shape = |fact: &Fact| match fact.value {
        Literal::Number(_) => ColumnShape::Number,
        Literal::Text(_) => ColumnShape::Category(None),
        Literal::Date(_) => ColumnShape::Date,
    };
    for declaration in program.declarations() {
        let DeclarationKind::Example(example) = &declaration.kind else { continue };
        for fact in
            example.facts.iter().filter(|fact| !["birth", "death"].contains(&&*fact.name.text))
        {
            schema.person_columns.entry(fact.name.text.clone()).or_insert(shape(fact));
        }
        for fact in example.events.iter().flat_map(|event| &event.facts) {
            schema = with_event_column(schema, &fact.name.text, shape(fact));
        }
    }
    schema
}

/// Tries each thing that a name at fault could be, and keeps the one with the fewest errors.
pub fn infer_schema(program: &Program, context: &Context) -> Schema {
    let errors = |schema: &Schema| {
        let diagnostics = workbench(program, &Context { schema, ..*context }).1;
        Vec::from_iter(diagnostics.into_iter().filter(Diagnostic::is_error))
    };
    let (mut schema, mut tried) = (evident(program, context), Vec::<&str>::new());
    while tried.len() < MOST_GUESSES && program.is_whole() {
        let known = errors(&schema);
        let is_name = |text: &&str| {
            text.chars().all(|c| c.is_alphanumeric() || c == '_')
                && text.starts_with(|c: char| !c.is_numeric())
        };
        let names = |errors: &[Diagnostic]| {
            Vec::from_iter(
                errors
                    .iter()
                    .filter_map(Diagnostic::span)
                    .map(|span| context.sources.text(span))
                    .filter(is_name),
            )
        };
        let Some(name) = names(&known).into_iter().find(|name| !tried.contains(name)) else {
            break;
        };
        tried.push(name);
        let of_people = SHAPES.map(|shape| {
            let mut guess = schema.clone();
            guess.person_columns.entry(name.to_owned()).or_insert(shape);
            guess
        });
        let of_events = SHAPES.map(|shape| with_event_column(schema.clone(), name, shape));
        let mut linked = schema.clone();
        linked.links.insert(name.to_owned());
        let mut guesses =
            if name == "value" { [of_events, of_people] } else { [of_people, of_events] }.concat();
        // Of guesses that do equally well the first stands, and a system is likelier than a date.
        guesses.insert(2, with_system(schema.clone(), name));
        let starts_path = |three: &[Lexeme]| {
            let [first, dot, field] = [0, 1, 2].map(|at| context.sources.text(three[at].span));
            (first, dot) == (name, ".")
                && !["value", "start", "end", "code", "system"].contains(&field)
        };
        guesses.insert(
            if program.lexemes.windows(3).any(starts_path) { 0 } else { guesses.len() },
            linked,
        );
        // A name that a mended one uncovers is no fault of the guess.
        let faults = |errors: &[Diagnostic]| {
            errors.len() - names(errors).iter().filter(|other| !tried.contains(other)).count()
        };
        let scored = guesses.into_iter().map(|guess| (faults(&errors(&guess)), guess));
        if let Some((_, best)) =
            scored.min_by_key(|(score, _)| *score).filter(|(score, _)| *score < faults(&known))
        {
            schema = best;
        }
    }
    schema
}

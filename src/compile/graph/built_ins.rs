//! The values that a study has without declaring them, and those that a phenotype lends to it.

use super::builder::PlanBuilder;
use crate::compile::prelude::*;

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

/// A study or its data may use these names for something else.
pub const YIELDING_VALUES: [&str; 2] = ["new_quarter", "new_month"];

/// One of [`BUILT_IN_VALUES`] or [`YIELDING_VALUES`] that is a node, if the data maps what it needs.
pub fn built_in(builder: &mut PlanBuilder, name: &str, span: Span) -> Option<NodeId> {
    let schema = builder.schema;
    let (op, kind) = match name {
        "index" => (Op::Entry(EntryField::Index), Type::Date),
        "exit" => (Op::Entry(EntryField::Exit), Type::Date),
        "cohort" => (Op::Entry(EntryField::Cohort), Type::Category),
        "random" => (Op::Person(PersonField::Random), Type::Number),
        "true" | "false" => (Op::Constant(Constant::Truth(name == "true")), Type::Condition),
        "new_year" => (Op::Calendar(Calendar::NewYear), Type::Events),
        "new_quarter" => (Op::Calendar(Calendar::NewQuarter), Type::Events),
        "new_month" => (Op::Calendar(Calendar::NewMonth), Type::Events),

        "birth" if schema.has_birth => (Op::Person(PersonField::Birth), Type::Date),
        "birthday" if schema.has_birth => (Op::Calendar(Calendar::Birthday), Type::Events),
        "death" if schema.has_death => (Op::Person(PersonField::Death), Type::Date),
        "observation" if schema.has_observation => {
            (Op::Calendar(Calendar::Observation), Type::Events)
        }
        "age" if schema.has_birth => {
            let birth = builder.add(Op::Person(PersonField::Birth), Type::Date);
            let arguments = vec![birth, builder.index()];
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
            let error =
                error!(span, "{} needs {what}, which the data does not map", builder.quoted(span));
            return builder
                .fail(error.help(format!("add `{key} = …` under `[people]` in the data file")));
        }
    };
    Some(builder.add(op, kind))
}

/// `NAME.case` and `NAME.probability`.
pub fn phenotype_output(builder: &mut PlanBuilder, at: usize, field: &Word) -> Option<NodeId> {
    let Word { text, span } = field;
    let Analysis { naming, frame, method, .. } = &builder.analyses[at];
    let name = naming.name.clone();
    let columns = &builder.extraction.frames[*frame].columns;
    let [screen, rule, features] = ["screen", "rule", "features"].map(|group| {
        let of_group = columns.iter().filter(|column| column.group == group);
        Vec::from_iter(of_group.map(|column| column.node))
    });
    let kind = match text.as_str() {
        _ if method.setting("screen").is_none() => {
            let error = error!(*span, "the results of `{name}` are not values of a person");
            return builder.fail(error.help("they can stand only in `text` and `expect`"));
        }
        "case" => Type::Condition,
        "probability" if rule.is_empty() => Type::Number,
        _ => {
            let error = error!(*span, "the phenotype `{name}` gives a person no `{text}`");
            return builder.fail(error.help(
                "it gives the condition `case`, and with `features:` the number `probability`",
            ));
        }
    };
    if rule.is_empty() {
        let screen =
            screen.first().copied().unwrap_or_else(|| builder.literal(Constant::Truth(true)));
        let arguments = [vec![screen], features].concat();
        return Some(builder.call(Function::Fitted(name, kind), arguments, kind));
    }
    // A rule that cannot be decided has found no case, and is scored so.
    let test = match screen.first() {
        Some(screen) => builder.condition(Function::And, [*screen, rule[0]]),
        None => rule[0],
    };
    let is_known = builder.is_known(test);
    Some(builder.call(Function::And, [test, is_known], kind))
}

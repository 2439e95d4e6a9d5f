//! `=` on categories: text that is compared must be able to match, and Read codes, unlike other
//! text, keep their case and may name a term.

use super::builder::PlanBuilder;
use crate::base::code::{normal_form, read, system_name};
use crate::base::text::same_letters;
use crate::compile::prelude::*;

/// A category in a comparison, and where it is written.
type Operand = (NodeId, Span);

/// Two categories, with a constant spelt as the other would spell it.
pub fn spelt_alike(builder: &mut PlanBuilder, one: Operand, other: Operand) -> Option<[NodeId; 2]> {
    Some([spelt_as_in(builder, other.0, one)?, spelt_as_in(builder, one.0, other)?])
}

/// A written code in the normal form of the systems that it is looked for in.
fn normal_code(builder: &PlanBuilder, text: &str, systems: &[&String]) -> String {
    let hierarchical = systems.iter().all(|system| builder.schema.is_hierarchical(system));
    normal_form(systems.first().map_or("", |system| system), text, hierarchical)
}

/// If `level` is a constant: the same as `category` would spell it, unless that never can.
pub fn spelt_as_in(builder: &mut PlanBuilder, category: NodeId, level: Operand) -> Option<NodeId> {
    let (level, span) = level;
    match (&builder.node(category).op, &builder.node(level).op) {
        (Op::Constant(_), _) => Some(level),
        (_, Op::Constant(Constant::Text(text))) => {
            let text = level_of(builder, category, &text.clone(), span)?;
            Some(builder.text(text))
        }
        _ => Some(level),
    }
}

/// A level as the category spells it. Where only the rows can tell if it occurs, the run checks.
pub fn level_of(
    builder: &mut PlanBuilder,
    category: NodeId,
    text: &str,
    span: Span,
) -> Option<String> {
    let column = builder.node(builder.graph().unlinked(category).1).op.clone();
    let text = &level_with_label(builder, &column, text).unwrap_or_else(|| text.to_owned());
    let assumption = match column {
        Op::Field { event, field: field @ EventField::Code } => {
            let systems = builder.origins(event).systems;
            let level = normal_code(builder, text, &Vec::from_iter(&systems));
            Some(Assumption::EventLevel { field, level })
        }
        Op::Field { field: EventField::System, .. } => return Some(system_name(text)),
        column if builder.mapped_levels(&column).is_some() => None,
        Op::Field { field, .. } => Some(Assumption::EventLevel { field, level: text.to_owned() }),
        Op::Person(PersonField::Column(column)) => {
            Some(Assumption::PersonLevel { column, level: text.to_owned() })
        }
        _ => None,
    };
    if let Some(
        assumption @ (Assumption::EventLevel { level, .. } | Assumption::PersonLevel { level, .. }),
    ) = &assumption
    {
        builder.assume(assumption.clone(), span);
        return Some(level.clone());
    }

    let Levels { written: known, others, .. } =
        builder.known_levels(category, &builder.cohort_names);
    if others > Some(LevelSource::Mapping) || known.iter().any(|level| same_letters(level, text)) {
        return Some(text.to_owned());
    }
    let error = error!(span, "this category is never \"{text}\"");
    builder.fail(suggest_quoted(error, &Word { text: text.to_owned(), span }, &known, "levels"))
}

/// The one level that the mapping labels with a text, which is no level itself.
fn level_with_label(builder: &PlanBuilder, column: &Op, text: &str) -> Option<String> {
    let labels = builder.level_labels(column)?;
    let is_level = labels.keys().any(|level| same_letters(level, text));
    let mut labelled = labels.iter().filter(|(_, label)| !is_level && same_letters(label, text));
    labelled.next().filter(|_| labelled.next().is_none()).map(|(level, _)| level.clone())
}

/// `part` as it would occur in `category`: a constant loses its dots where the codes have lost theirs.
pub fn spelt_as_part_of(builder: &mut PlanBuilder, category: NodeId, part: NodeId) -> NodeId {
    let Op::Field { event, field: EventField::Code } = builder.node(category).op else {
        return part;
    };
    let systems = builder.origins(event).systems;
    match systems.iter().all(|system| builder.schema.is_hierarchical(system)) {
        true => spelt_as_code(builder, part, &Vec::from_iter(&systems)),
        false => part,
    }
}

/// Whether a category can be the code of an event of a Read system.
pub fn may_be_read_code(builder: &PlanBuilder, category: NodeId) -> bool {
    builder.branches(category).into_iter().any(|branch| match branch {
        Op::Field { event, field: EventField::Code } => {
            builder.origins(*event).systems.iter().any(|system| read::is_system(system))
        }
        _ => false,
    })
}

/// Whether two categories are equal, as Read codes wherever one of them is such.
pub fn same_category(builder: &mut PlanBuilder, one: Operand, other: Operand) -> Option<NodeId> {
    builder.spend(1, one.1)?;
    let are_read_codes = [one.0, other.0].map(|side| may_be_read_code(builder, side));
    let (code, other) = match are_read_codes {
        [true, _] => (one, other),
        [false, true] => (other, one),
        [false, false] => {
            let arguments = spelt_alike(builder, one, other)?;
            return Some(builder.condition(Function::Compare(Comparison::Equal), arguments));
        }
    };
    match builder.node(code.0).op.clone() {
        Op::Field { event, .. } => same_code(builder, event, code.0, other),
        // An `if` is compared branch by branch, since only some of them may be Read codes.
        conditional => {
            let inputs = conditional.inputs();
            let arguments = all(inputs.iter().enumerate().map(|(at, input)| {
                let is_test = at % 2 == 0 && at + 1 < inputs.len();
                if is_test { Some(*input) } else { same_category(builder, (*input, code.1), other) }
            }))?;
            Some(builder.condition(Function::If, arguments))
        }
    }
}

fn same_code(
    builder: &mut PlanBuilder,
    event: NodeId,
    code: NodeId,
    to: Operand,
) -> Option<NodeId> {
    let (other, span) = to;
    let systems = builder.origins(event).systems;
    let (read_systems, other_systems): (Vec<&String>, Vec<&String>) =
        systems.iter().partition(|system| read::is_system(system));
    let as_read = spelt_as_code(builder, other, &read_systems);
    let is_same_read_code = builder.condition(Function::SameReadCode, [code, as_read]);
    if other_systems.is_empty() {
        if let Op::Constant(Constant::Text(level)) = builder.node(as_read).op.clone() {
            builder.assume(Assumption::EventLevel { field: EventField::Code, level }, span);
        }
        return Some(is_same_read_code);
    }
    // Among events of several systems, each is compared as its system would be.
    let as_other = spelt_as_code(builder, other, &other_systems);
    let is_same = builder.condition(Function::Compare(Comparison::Equal), [code, as_other]);
    let system = builder.add(Op::Field { event, field: EventField::System }, Type::Category);
    let mut members = vec![system];
    members.extend(read_systems.iter().map(|name| builder.text(*name)));
    let is_read = builder.condition(Function::In, members);
    Some(builder.condition(Function::If, [is_read, is_same_read_code, is_same]))
}

fn spelt_as_code(builder: &mut PlanBuilder, category: NodeId, systems: &[&String]) -> NodeId {
    match &builder.node(category).op {
        Op::Constant(Constant::Text(text)) => builder.text(normal_code(builder, text, systems)),
        _ => category,
    }
}

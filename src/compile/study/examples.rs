//! `example` blocks: a made-up person, and what must hold for them.

use std::collections::BTreeMap;

use crate::base::code::system_name;
use crate::base::day::Day;
use crate::base::text::same_letters;
use crate::compile::cohorts::{cohort_named, fits_frame, refuse_now};
use crate::compile::expressions::Lowerer;
use crate::compile::graph::PlanBuilder;
use crate::compile::names::Scope;
use crate::compile::prelude::*;
use crate::compile::values::Value;

pub fn compile_example(lowerer: &mut Lowerer, example: &WrittenExample) -> Option<Example> {
    let schema = lowerer.builder.schema;
    let mut columns = schema.person_columns.clone();
    for (name, is_mapped) in [("birth", schema.has_birth), ("death", schema.has_death)] {
        columns.extend(is_mapped.then(|| (name.to_owned(), ColumnShape::Date)));
    }
    let values = fact_cells(&mut lowerer.builder, &example.facts, &columns, "people");
    let events = all(example.events.iter().map(|event| made_up_event(&mut lowerer.builder, event)));
    let mut periods = example.periods.clone();
    let title = example.title.span;
    if !periods.is_empty() && !schema.has_observation {
        let error =
            error!(title, "this example has `observed`, and the data has no observation periods");
        return lowerer.fail(error.help("remove it"));
    } else if example.checks.is_empty() {
        let error = error!(title, "this example checks nothing");
        return lowerer.fail(error.help("add `check:` with a cohort or a condition"));
    } else if periods.is_empty() {
        let last = schema.data_end.or(Day::from_parts(9999, 12, 31));
        periods.extend(Day::from_parts(1, 1, 1).zip(last));
    }
    let given = match &example.cohort {
        Some(name) => Some(cohort_named(lowerer, &name.text, name.span)?),
        None => None,
    };
    let mut checks =
        Vec::from_iter(example.checks.iter().map(|check| membership_check(lowerer, check)));
    // A condition is about the example's cohort, or else about the nearest one that a check names.
    for (at, check) in example.checks.iter().enumerate() {
        if let (None, WrittenCheck::Holds(test)) = (&checks[at], check) {
            let around = checks[..at].iter().rev().chain(&checks[at..]);
            let nearest = around.flatten().flatten().find_map(|(check, _)| match check {
                Check::Entries(id, _) | Check::Excluded(id, _) => Some(*id),
                Check::Holds(..) => None,
            });
            checks[at] = Some(condition_check(lowerer, test, given.or(nearest)));
        }
    }
    let checks = all(checks.into_iter().flatten())?;
    Some(Example {
        title: example.title.text.clone(),
        person: MadeUpPerson { id: 1, values: values?, periods, events: events? },
        checks,
    })
}

/// `None` for a check that is not about who is in a cohort.
fn membership_check(lowerer: &mut Lowerer, check: &WrittenCheck) -> Option<Option<(Check, Span)>> {
    let test = match check {
        WrittenCheck::Holds(test) => test,
        WrittenCheck::Excluded { cohort, label, span } => {
            return Some(exclusion_check(lowerer, cohort, label).map(|check| (check, *span)));
        }
    };
    let (subject, count) = match &test.kind {
        ExprKind::Not(inner) => (&**inner, Some(0)),
        _ if let Some((left, right)) = test.as_equation() => match (&left.kind, &right.kind) {
            (ExprKind::Field { of, field }, ExprKind::Number(n))
                if field.text == "n" && n.fract() == 0.0 =>
            {
                (&**of, Some(*n as usize))
            }
            _ => return None,
        },
        _ => (test, None),
    };
    let cohorts = lowerer.names.cohorts();
    let name = subject.as_name().filter(|name| cohorts.contains(name))?;
    Some(cohort_named(lowerer, name, subject.span).map(|id| (Check::Entries(id, count), test.span)))
}

fn condition_check(
    lowerer: &mut Lowerer,
    test: &Expr,
    cohort: Option<CohortId>,
) -> Option<(Check, Span)> {
    let node = lowerer.typed(test, &Scope::default(), Value::as_condition)?;
    if !lowerer.builder.node(node).grain.is_per_entry() {
        return Some((Check::Holds(None, node), test.span));
    }
    let cohorts = &lowerer.builder.extraction.cohorts;
    let indexed = cohorts.iter().enumerate().filter(|(_, cohort)| cohort.index.is_some());
    let id = match (cohort, &Vec::from_iter(indexed)[..]) {
        (Some(id), _) => id,
        (None, [(only, _)]) => CohortId(*only),
        _ => {
            let error = error!(
                test.span,
                "{} needs a cohort, and this example names none",
                lowerer.builder.quoted(test.span)
            );
            return lowerer.fail(error.help("add `cohort: NAME` to the example"));
        }
    };
    refuse_now(&mut lowerer.builder, node, test.span)?;
    let frame = FrameRequest { cohorts: vec![id], ..FrameRequest::default() };
    fits_frame(&mut lowerer.builder, node, test.span, &frame)?;
    Some((Check::Holds(Some(id), node), test.span))
}

fn exclusion_check(lowerer: &mut Lowerer, cohort: &Word, label: &Word) -> Option<Check> {
    let id = cohort_named(lowerer, &cohort.text, cohort.span)?;
    let extraction = &lowerer.builder.extraction;
    // A table's first row excludes nobody.
    let tables = extraction.lineage(id).map(|cohort| extraction.attrition_steps(cohort));
    let steps = Vec::from_iter(tables.flat_map(|steps| steps.into_iter().skip(1)));
    if steps.contains(&label.text) {
        return Some(Check::Excluded(id, label.text.clone()));
    }
    let inside = Span { start: label.span.start + 1, end: label.span.end - 1, ..label.span };
    let error = error!(label.span, "`{}` has no criterion with this label", cohort.text);
    lowerer.fail(error.suggest(inside, &label.text, steps.iter().map(String::as_str)))
}

fn made_up_event(builder: &mut PlanBuilder, event: &ExampleEvent) -> Option<MadeUpEvent> {
    let schema = builder.schema;
    let system = system_name(&event.system.text);
    let span = event.system.span;
    if !schema.may_have(&system) {
        let error = error!(span, "the data has no system `{system}`");
        let known = schema.systems.keys().map(String::as_str);
        return builder.fail(error.suggest(span, &system, known));
    } else if event.days.is_some() && schema.is_undated(&system) {
        let error = error!(event.span, "the events of `{system}` have no dates");
        return builder.fail(error.help("remove the date"));
    }
    let mut columns = schema.event_columns.clone();
    columns.retain(|name, _| schema.has_column(&system, name));
    let values = fact_cells(builder, &event.facts, &columns, &format!("the events of `{system}`"))?;
    let code = event.code.text.clone();
    Some(MadeUpEvent { days: event.days, times: event.times.clone(), system, code, values })
}

fn fact_cells(
    builder: &mut PlanBuilder,
    facts: &[Fact],
    columns: &BTreeMap<String, ColumnShape>,
    owners: &str,
) -> Option<BTreeMap<String, String>> {
    let cells = facts.iter().enumerate().map(|(at, fact)| {
        let Word { text, span } = &fact.name;
        if facts[..at].iter().any(|other| other.name.text == *text) {
            return builder
                .fail(error!(*span, "`{text}` is given twice").help("remove one of them"));
        }
        let Some(shape) = columns.get(text) else {
            let error = error!(*span, "{owners} have no column `{text}`");
            return builder.fail(error.suggest(*span, text, columns.keys().map(String::as_str)));
        };
        match fact_cell(shape, &fact.value) {
            Ok(cell) => Some((text.clone(), cell)),
            Err(wanted) => builder.fail(error!(fact.span, "`{text}` takes {wanted}")),
        }
    });
    Some(all(cells)?.into_iter().collect())
}

/// A value as a file would have it, or else what the column takes.
fn fact_cell(shape: &ColumnShape, value: &Literal) -> Result<String, String> {
    match (shape, value) {
        (ColumnShape::Number, Literal::Number(number)) => Ok(number.to_string()),
        (ColumnShape::Date, Literal::Date(day)) => Ok(day.to_string()),
        (ColumnShape::Category(None), Literal::Text(text)) => Ok(text.clone()),
        (ColumnShape::Category(Some(levels)), Literal::Text(text)) => {
            let level = levels.iter().find(|level| same_letters(level, text));
            level.cloned().ok_or_else(|| list_levels(levels, "or"))
        }
        (ColumnShape::Number, _) => Err("a number".to_owned()),
        (ColumnShape::Date, _) => Err("a date, without quotes".to_owned()),
        (ColumnShape::Category(_), _) => Err("text in quotes".to_owned()),
    }
}

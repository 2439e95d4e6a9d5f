//! Compiles a study for an author's tools, which see more of it than a run does.

use std::collections::BTreeMap;

use super::compiler::StudyCompiler;
use super::examples::compile_example;
use crate::base::text::join;
use crate::compile::cohorts::cohort_of_everyone;
use crate::compile::expressions::Lowerer;
use crate::compile::graph::{PlanBuilder, built_in};
use crate::compile::input::{CompileContext, Program};
use crate::compile::prelude::*;
use crate::compile::values::Value;

pub fn workbench(program: &Program, context: &CompileContext) -> (Workbench, Vec<Diagnostic>) {
    let mut compiler = StudyCompiler::new(program, context);
    compiler.compile_declarations();
    let lowerer = &mut compiler.lowerer;
    let examples =
        program.declarations().iter().filter_map(|declaration| match &declaration.kind {
            DeclarationKind::Example(example) => compile_example(lowerer, example),
            _ => None,
        });
    let examples = examples.collect();
    let (variables, meanings) = all_values(lowerer, program);
    let builder = &mut lowerer.builder;
    let unused_everyone = builder.everyone.is_none().then(|| cohort_of_everyone(builder));
    let (plan, diagnostics) = compiler.finish(true);
    (Workbench { plan, variables, examples, meanings, unused_everyone }, diagnostics)
}

fn all_values(
    lowerer: &mut Lowerer,
    program: &Program,
) -> (Vec<(Naming, NodeId)>, BTreeMap<Span, SpanMeaning>) {
    let mut values = BTreeMap::from_iter(
        lowerer.traces.0.iter().map(|(span, trace)| (*span, trace.value.clone())),
    );
    let mut variables = Vec::new();
    if lowerer.builder.schema.has_birth
        && let Some(age) = built_in(&mut lowerer.builder, "age", Span::new(program.main, 0..0))
    {
        variables.push((Naming::plain("age"), age));
    }
    for declaration in program.declarations() {
        let DeclarationKind::Named { name, body, .. } = &declaration.kind else { continue };
        if !lowerer.names.parameters(&name.text).is_empty() {
            // Its traces are those of whichever call came last.
            let Span { start, end, source } = declaration.span;
            let [first, last] = [start, end].map(|at| Span::new(source, at..at));
            values.extract_if(first..last, |_, _| true).for_each(drop);
        } else if let Some(value) = lowerer.compile_declared(name) {
            if let (Body::Define { .. }, Value::Node(node)) = (body, &value) {
                variables
                    .extend(lowerer.names.naming(&name.text).map(|naming| (naming.clone(), *node)));
            }
            values.insert(name.span, value);
        }
    }
    (
        variables,
        values.iter().map(|(span, value)| (*span, meaning(&lowerer.builder, value))).collect(),
    )
}

fn meaning(builder: &PlanBuilder, value: &Value) -> SpanMeaning {
    SpanMeaning::Words(match value {
        Value::Node(node) => return SpanMeaning::Node(*node),
        Value::Codes(codes) => format!("a record of {}", codes.set),
        Value::Outcome(outcome) => Words::new(&builder.extraction).of_outcome(&outcome.request),
        Value::List(members) => format!(
            "the list of {}",
            join(members.iter().map(|member| format!("“{}”", member.naming.label)), "and")
        ),
        Value::Cohort(id) => {
            let rules =
                Words::new(&builder.extraction).of_cohort(&builder.extraction.cohorts[id.0]);
            rules.iter().fold("a cohort.\n".to_owned(), |text, (term, meaning)| {
                format!("{text}\n{term}: {meaning}")
            })
        }
        Value::Analysis(at) => builder.analyses[*at].method.summary.to_owned(),
        other => other.constant_text(builder).unwrap_or(other.noun(builder).to_owned()),
    })
}

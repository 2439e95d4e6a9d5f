//! Compiles a study for an author's tools, which see more of it than a run does.

use std::collections::BTreeMap;

use super::value::Value;
use super::{Compiler, Context, Program};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::{join, label_of};
use crate::plan::*;
use crate::syntax::tree::{Body, DeclarationKind};

pub fn workbench(program: &Program, context: &Context) -> (Workbench, Vec<Diagnostic>) {
    let mut compiler = Compiler::new(program, context);
    let contents = compiler.contents(program);
    let examples =
        program.declarations().iter().filter_map(|declaration| match &declaration.kind {
            DeclarationKind::Example(example) => compiler.example(example),
            _ => None,
        });
    let examples = examples.collect();
    let (variables, meanings) = compiler.all_values(program);
    let unused_everyone = compiler.everyone.is_none().then(|| compiler.cohort_of_everyone());
    let plan = compiler.finish(program, contents, true);
    compiler.diagnostics.sort_by_key(Diagnostic::span);
    (Workbench { plan, variables, examples, meanings, unused_everyone }, compiler.diagnostics)
}

impl Compiler<'_> {
    fn all_values(
        &mut self,
        program: &Program,
    ) -> (Vec<(Naming, NodeId)>, BTreeMap<Span, Meaning>) {
        let mut values =
            Vec::from_iter(self.traces.iter().map(|(span, trace)| (*span, trace.value.clone())));
        let mut variables = Vec::new();
        if self.schema().has_birth
            && let Some(Value::Node(age)) = self.built_in("age", Span::new(program.main, 0..0))
        {
            variables.push((
                Naming { name: "age".into(), label: label_of("age"), description: None },
                age,
            ));
        }
        for declaration in program.declarations() {
            let DeclarationKind::Named { name, body, .. } = &declaration.kind else { continue };
            if !self.names.parameters(&name.text).is_empty() {
                // Its traces are those of whichever call came last.
                values.retain(|(span, _)| {
                    span.source != name.span.source
                        || !declaration.span.range().contains(&span.start)
                });
            } else if let Some(value) = self.check_declared(name) {
                if let (Body::Define { .. }, Value::Node(node)) = (body, &value) {
                    variables.extend(
                        self.names.naming(&name.text).map(|naming| (naming.clone(), *node)),
                    );
                }
                values.push((name.span, value));
            }
        }
        (variables, values.iter().map(|(span, value)| (*span, self.meaning(value))).collect())
    }

    fn meaning(&self, value: &Value) -> Meaning {
        Meaning::Words(match value {
            Value::Node(node) => return Meaning::Node(*node),
            Value::Codes(codes) => format!("a record of {}", codes.set),
            Value::Outcome(outcome) => Words::new(&self.extraction).of_outcome(&outcome.request),
            Value::List(members) => format!(
                "the list of {}",
                join(members.iter().map(|own| format!("“{}”", own.naming.label)), "and")
            ),
            Value::Cohort(id) => {
                let rules = Words::new(&self.extraction).of_cohort(&self.extraction.cohorts[id.0]);
                rules.iter().fold("a cohort.\n".to_owned(), |text, (term, meaning)| {
                    format!("{text}\n{term}: {meaning}")
                })
            }
            Value::Analysis(at) => self.analyses[*at].method.summary.to_owned(),
            other => self.constant_text(other).unwrap_or(self.noun(other).to_owned()),
        })
    }
}

//! `charlson` and `elixhauser`: the sum of the points of each condition that some event has a code of.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::call::FunctionCall;
use crate::base::code::{CodePattern, CodeSet, SystemPatterns};
use crate::base::text::join;
use crate::compile::codes::among_codes;
use crate::compile::graph::PlanBuilder;
use crate::compile::names::Scope;
use crate::compile::prelude::*;
use crate::compile::values::Value;

impl FunctionCall<'_, '_> {
    pub fn score(&mut self, score: &'static ComorbidityScore) -> Option<Value> {
        let weights = self.score_weights(score);
        let events = self.scored_events()?;
        let weights = weights?;
        let systems = self.lowerer.builder.origins(events).systems;
        let counted = score.conditions().into_iter().filter(|each| each.points[weights] != 0);
        let lists = all(counted.map(|condition| {
            self.list_of(ScoredList { score, condition, weights: [weights].into() }, &systems)
        }))?;
        self.check_systems(&systems, &lists)?;

        let builder = &mut self.lowerer.builder;
        builder.spend(lists.len() * builder.graph().reachable([events]).len(), self.span)?;
        let total = total_points(builder, events, &lists, weights);
        let noun = match weights {
            0 => format!("{} score", score.title),
            _ => format!(
                "{} score, with the weights of {},",
                score.title, score.weights[weights].year
            ),
        };
        builder.extraction.scores.entry(total).or_insert(ScoreWords { noun, events });
        builder.code_lists.extend(lists.into_iter().filter(|list| !list.set.systems().is_empty()));
        Some(Value::Node(total))
    }

    /// A position among the score's weights.
    fn score_weights(&mut self, score: &ComorbidityScore) -> Option<usize> {
        let Some(expr) = self.option("weights") else { return Some(0) };
        let year = self.lowerer.typed(expr, self.scope, Value::as_constant_number)?;
        score.weights.iter().position(|weights| f64::from(weights.year) == year).or_else(|| {
            let known = score.weights.iter();
            let known = known.map(|weights| format!("`{}` for {}", weights.year, weights.authors));
            let error = error!(expr.span, "`{}` has no such weights", score.name);
            self.lowerer.fail(error.help(format!("write {}", join(known, "or"))))
        })
    }

    fn scored_events(&mut self) -> Option<NodeId> {
        let earlier = self.lowerer.builder.code_lists.len();
        let scope = &Scope { trusts_systems: true, ..self.scope.clone() };
        let events = self.lowerer.typed(self.plain[0], scope, Value::as_events)?;
        let builder = &mut self.lowerer.builder;
        // A whole system among the report's lists would have all its records loaded.
        let mut written = builder.code_lists.split_off(earlier);
        written.retain(|list| !list.set.lists().is_empty());
        builder.code_lists.extend(written);
        if !builder.origins(events).has_uncoded {
            return Some(events);
        }
        let name = self.name;
        let error = error!(
            self.plain[0].span,
            "`{name}` needs coded events, and dates and episodes have no code"
        );
        builder.fail(error.help(format!("give it diagnoses, as in `{name}(icd10 before index)`")))
    }

    /// The study's own `codes` of the condition's name, or else Quan's in each of the systems.
    fn list_of(&mut self, scored: ScoredList, systems: &BTreeSet<String>) -> Option<CodeList> {
        let ScoredList { score, condition, .. } = &scored;
        let name = format!("{}_{}", score.name, condition.key);
        let label = format!("{}: {}", score.title, condition.label);
        let names = &self.lowerer.names;
        let own =
            names.position(&name).filter(|at| matches!(names.declared[*at].body, Body::Codes(_)));
        if let Some(position) = own {
            let Value::Codes(codes) = self.lowerer.resolve(position, self.span)? else {
                return None;
            };
            let declared = &self.lowerer.names.declared[position];
            let naming = declared.naming.clone();
            let span = declared.name.span;
            let scored = Some(scored);
            return Some(CodeList {
                naming,
                is_declared: true,
                set: codes.set,
                span,
                scored,
                is_in_other_system: false,
            });
        }
        let schema = self.lowerer.builder.schema;
        let usable =
            systems.iter().filter(|name| schema.may_have(name) && schema.is_hierarchical(name));
        let set = CodeSet::union(usable.filter_map(|system| {
            let codes = condition.codes(IcdRevision::of(system)?);
            let patterns = codes.into_iter().map(CodePattern::Code).collect();
            Some(CodeSet::Listed(SystemPatterns::new(system.clone(), true, patterns)))
        }));
        let naming = Naming { name, label, description: None };
        let scored = Some(scored);
        Some(CodeList {
            naming,
            is_declared: false,
            set: Arc::new(set),
            span: self.span,
            scored,
            is_in_other_system: false,
        })
    }

    /// Refuses events that can score nothing, and warns of any part that cannot.
    fn check_systems(&mut self, systems: &BTreeSet<String>, lists: &[CodeList]) -> Option<()> {
        let builder = &mut self.lowerer.builder;
        let name = self.name;
        let span = self.plain[0].span;
        let listed = BTreeSet::from_iter(lists.iter().flat_map(|list| list.set.systems()));
        let present = systems.iter().filter(|system| builder.schema.may_have(system));
        let (scored, ignored): (Vec<_>, Vec<_>) =
            present.partition(|system| listed.contains(system.as_str()));
        let help = match ignored.iter().find(|system| IcdRevision::of(system).is_some()) {
            Some(flat) => {
                format!("set `hierarchical = true` under `[systems.{flat}]` in the data file")
            }
            None => format!(
                "give it a system of diagnoses whose name has `icd9` or `icd10` in it, as in `{name}(icd10 before index)`; in OMOP those read the source codes"
            ),
        };
        let others = list_names(ignored.iter(), "or");
        if scored.is_empty() {
            let error = error!(span, "`{name}` needs diagnoses in ICD-9 or ICD-10");
            return builder.fail(error.note(format!("it has no codes of {others}")).help(help));
        }
        if !ignored.is_empty() {
            let message =
                format!("`{name}` has no codes of {others}, so those events score nothing");
            builder.report(Diagnostic::warning(message).at(span).help(help));
        }
        for list in lists {
            if !list.set.systems().iter().any(|system| systems.contains(*system)) {
                let message = format!("no event here can have a code of `{}`", list.naming.name);
                let help =
                    format!("declare it with `codes`, in {}", list_names(scored.iter(), "or"));
                builder.report(Diagnostic::warning(message).at(span).help(help));
            }
        }
        Some(())
    }
}

fn total_points(
    builder: &mut PlanBuilder,
    events: NodeId,
    lists: &[CodeList],
    weights: usize,
) -> NodeId {
    let mut tests = BTreeMap::new();
    for list in lists {
        if let (Some(scored), Some(listed)) = (&list.scored, among_codes(builder, events, list)) {
            tests.insert(scored.condition.key, (builder.exists(listed), &scored.condition));
        }
    }
    let zero = builder.number(0.0);
    let mut total = None;
    for (has_it, condition) in tests.values() {
        let graver = condition.superseded_by.and_then(|key| tests.get(key));
        let mut branches = graver.map_or(Vec::new(), |(has_graver, _)| vec![*has_graver, zero]);
        branches.extend([*has_it, builder.number(condition.points[weights].into()), zero]);
        let points = builder.call(Function::If, branches, Type::Number);
        let add = Function::Arithmetic(Arithmetic::Add);
        total = Some(total.map_or(points, |sum| builder.call(add, [sum, points], Type::Number)));
    }
    total.expect("the events have a system of one of the lists")
}

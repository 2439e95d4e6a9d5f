//! Goes through a study's declarations, and hands each to the part that compiles it.

use super::addresses::compile_claim;
use super::tables::compile_table;
use super::texts::compile_text;
use crate::compile::analyses::compile_analysis_block;

use crate::compile::cohorts::{
    advance_mapped_age, compile_cohort, compile_outcomes, everyone_id, keep_day_of_age,
};
use crate::compile::expressions::{DeclarationCompiler, Lowerer, is_function};
use crate::compile::graph::{PlanBuilder, Variation};
use crate::compile::input::{CompileContext, Program};
use crate::compile::names::{Declared, NameTable, Scope, Traces};
use crate::compile::prelude::*;
use crate::compile::values::Value;

/// Gives a plan unless one of the diagnostics is an error.
///
/// Recursion is bounded by limits on chains and nesting, but at those it needs some 100 MiB of stack.
pub fn compile(program: &Program, context: &CompileContext) -> (Option<Plan>, Vec<Diagnostic>) {
    let mut compiler = StudyCompiler::new(program, context);
    compiler.compile_declarations();
    let (plan, diagnostics) = compiler.finish(false);
    let is_sound = program.is_whole() && !diagnostics.iter().any(Diagnostic::is_error);
    (is_sound.then_some(plan), diagnostics)
}

pub struct StudyCompiler<'a> {
    program: &'a Program,
    pub lowerer: Lowerer<'a>,
    outline: Vec<OutlinePart>,
    claims: Vec<Claim>,
    /// Each `param` with its value.
    params: Vec<(String, String)>,
}

impl<'a> StudyCompiler<'a> {
    pub fn new(program: &'a Program, context: &'a CompileContext<'a>) -> Self {
        let mut builder = PlanBuilder::new(program, context);
        let names = NameTable::new(program, &mut builder, is_function);
        builder.cohort_names =
            names.cohorts().into_iter().chain(["everyone"]).map(str::to_owned).collect();
        let declarations = DeclarationCompiler { body: compile_body, everyone: everyone_id };
        let traces = Traces::default();
        let lowerer = Lowerer { builder, names, traces, changed_param: None, declarations };
        Self { program, lowerer, outline: Vec::new(), claims: Vec::new(), params: Vec::new() }
    }

    pub fn compile_declarations(&mut self) {
        let Self { program, lowerer, outline, claims, params } = self;
        for Declaration { kind, description, .. } in program.declarations() {
            match kind {
                DeclarationKind::Study { .. }
                | DeclarationKind::Use { .. }
                | DeclarationKind::Example(_) => {}
                DeclarationKind::Text { title, pieces } => {
                    outline.extend(compile_text(lowerer, title, pieces))
                }
                DeclarationKind::Expect { address, comparator, expected } => {
                    let claim = compile_claim(lowerer, address, *comparator, expected);
                    claims.extend(
                        claim.map(|claim| Claim { description: description.clone(), ..claim }),
                    );
                }
                // One whose name is taken has been reported.
                DeclarationKind::Named { name, body: Body::Table(block), .. } => {
                    if lowerer.names.span(&name.text) == Some(name.span) {
                        outline.extend(compile_table(lowerer, name, block))
                    }
                }
                DeclarationKind::Named { name, body, .. } => {
                    match (lowerer.compile_declared(name), body) {
                        (Some(Value::Cohort(id)), Body::Cohort { .. }) => {
                            outline.push(OutlinePart::Cohort(id))
                        }
                        (Some(Value::Analysis(at)), Body::Analysis { .. }) => {
                            outline.push(OutlinePart::Analysis(at))
                        }
                        (Some(value), Body::Param(_)) => {
                            let text = value.constant_text(&lowerer.builder);
                            params.extend(text.map(|text| (name.text.clone(), text)));
                        }
                        _ => {}
                    }
                }
            }
        }
        outline.splice(0..0, lowerer.builder.everyone.map(OutlinePart::Cohort));
    }

    pub fn finish(self, keeps_unused: bool) -> (Plan, Vec<Diagnostic>) {
        let Self { program, lowerer, outline, claims, params } = self;
        let Lowerer { mut builder, mut names, traces, .. } = lowerer;
        names.collect_used(&mut builder, program, keeps_unused);
        let day_of_age = advance_mapped_age(&mut builder, &traces);
        let mut variants = Vec::new();
        if !builder.diagnostics.has_errors() {
            for variation in std::mem::take(&mut builder.variations) {
                let again = StudyCompiler::new(program, builder.context);
                variants.push(again.variant(variation, &day_of_age, &mut builder.diagnostics));
            }
        }
        let plan = Plan {
            title: program.header.title.clone(),
            description: program.header.description.clone(),
            params,
            extraction: builder.extraction,
            analyses: builder.analyses,
            outline,
            claims,
            guidelines: program.header.guidelines.clone(),
            places: program.places(),
            variants,
        };
        builder.diagnostics.list.sort_by_key(Diagnostic::span);
        (plan, builder.diagnostics.list)
    }

    /// Compiles only the analyses that ask for a change. Its errors join those of the main study.
    fn variant(
        mut self,
        variation: Variation<'a>,
        day_of_age: &Option<Op>,
        main: &mut DiagnosticLog,
    ) -> Variant {
        let Variation { label, param, value, analyses } = variation;
        self.lowerer.changed_param = Some((param, value));
        for name in &analyses {
            if let Some(position) = self.lowerer.names.position(name) {
                self.lowerer.resolve(position, value.span);
            }
        }
        let Lowerer { mut builder, traces, .. } = self.lowerer;
        let day = advance_mapped_age(&mut builder, &traces);
        keep_day_of_age(&mut builder, &day, day_of_age, value.span);
        for error in builder.diagnostics.list.into_iter().filter(Diagnostic::is_error) {
            main.report(match error.span() {
                Some(span) if starts_within(span, value.span) => error,
                _ => error.label(value.span, format!("with this value of `{param}`")),
            });
        }
        Variant { label, extraction: builder.extraction, analyses: builder.analyses }
    }
}

fn compile_body(lowerer: &mut Lowerer, position: usize) -> Option<Value> {
    let Declared { name, label, body, .. } = lowerer.names.declared[position];
    let naming = lowerer.names.declared[position].naming.clone();
    let value = match body {
        Body::Param(value) => param_value(lowerer, name, value)?,
        Body::Codes(value) => only_codes(lowerer, value)?,
        Body::Define { values, .. } => lowerer.list(values, &Scope::default())?,
        Body::Cohort { parent, block } => {
            return compile_cohort(lowerer, naming, name.span, parent.as_ref(), block);
        }
        Body::Outcome(block) => return compile_outcomes(lowerer, naming, name.span, block),
        Body::Analysis { method, block } => {
            return compile_analysis_block(lowerer, naming, name.span, method, block);
        }
        Body::Table(_) => {
            unreachable!("`resolve` refuses a table, and `compile_declared` passes it by")
        }
    };
    match value {
        Value::Codes(codes) => codes.named(&mut lowerer.builder, naming, label).map(Value::Codes),
        other => Some(other),
    }
}

fn param_value(lowerer: &mut Lowerer, name: &Word, declared: &Expr) -> Option<Value> {
    let value = lowerer.typed(declared, &Scope::default(), as_constant)?;
    let varied =
        lowerer.changed_param.filter(|(param, _)| *param == name.text).map(|(_, value)| value);
    let Some(given) = varied.or(lowerer.builder.context.overrides.get(&name.text)) else {
        return Some(value);
    };
    let replacement = lowerer.typed(given, &Scope::default(), as_constant)?;
    if replacement.noun(&lowerer.builder) != value.noun(&lowerer.builder) {
        let error =
            replacement.mismatch(&lowerer.builder, value.noun(&lowerer.builder), given.span);
        return lowerer.fail(error.label(declared.span, "it replaces this"));
    }
    Some(replacement)
}

fn as_constant(value: &Value, builder: &mut PlanBuilder, span: Span) -> Option<Value> {
    if value.is_unknown(builder) {
        let error = error!(span, "a `param` needs a known value");
        return builder.fail(error.help("declare it with `define`"));
    } else if value.constant_text(builder).is_none() {
        let error = error!(span, "a `param` is a constant, and this differs between people");
        return builder.fail(error.help("declare it with `define`"));
    }
    Some(value.clone())
}

/// The body of a `codes` declaration.
fn only_codes(lowerer: &mut Lowerer, expr: &Expr) -> Option<Value> {
    match lowerer.lower(expr, &Scope { trusts_systems: true, ..Scope::default() })? {
        codes @ Value::Codes(_) => Some(codes),
        _ => lowerer.fail(
            error!(expr.span, "`codes` takes only code lists, joined with `or` and `except`")
                .help("declare anything else with `define`"),
        ),
    }
}

//! The steps from an `analysis` block to an [`Analysis`].

use super::draft::AnalysisDraft;
use super::splits::{add_splits, complete_splits};
use super::vary::vary;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::{join, nearest};
use crate::compile::bias::{CompiledStudy, ReviewedDesign, review_design};
use crate::compile::diagnostics::{all, error, list_names};
use crate::compile::expressions::Lowerer;
use crate::compile::graph::PlanBuilder;
use crate::compile::input::{GivenSettings, has_unknown};
use crate::compile::names::Scope;
use crate::compile::values::Value;
use crate::plan::*;
use crate::syntax::tree::{ExprKind, SettingsBlock, Word, WrittenSetting};

const LOOK_AHEAD: &str = "allow_look_ahead";

pub fn compile_analysis<'a>(
    lowerer: &mut Lowerer<'a>,
    naming: Naming,
    span: Span,
    method_name: &Word,
    block: &'a SettingsBlock,
) -> Option<Value> {
    let builder = &mut lowerer.builder;
    let method = find_method(builder, method_name)?;
    let of_method = method.settings.iter().map(|setting| setting.name);
    let known = Vec::from_iter(["cohort"].into_iter().chain(of_method).chain(["vary", LOOK_AHEAD]));
    let given = builder.checked_settings(&format!("`{}`", method.name), block, &known, false);
    let mut is_sound = !has_unknown(block, &given)
        && has_needed(builder, method, &given, method_name.span).is_some();

    let mut draft = AnalysisDraft::default();
    is_sound &= draft.stack_cohorts(lowerer, method, &given).is_some();
    // A signature lists `reference:` after the variables that it refers to.
    for setting in method.settings {
        if let Some(written) = given.get(setting.name) {
            is_sound &= draft.apply(lowerer, &naming.name, setting, written).is_some();
        }
    }
    let reason =
        given.get(LOOK_AHEAD).map(|setting| look_ahead_reason(&mut lowerer.builder, setting));
    if !is_sound || reason == Some(None) {
        return None;
    }
    let stale = complete_splits(&mut lowerer.builder, method, &mut draft.frame)?;
    let variants = given
        .get("vary")
        .map_or(Some(Vec::new()), |setting| vary(lowerer, &naming.name, setting))?;
    let (refusals, unchecked) = draft.review(lowerer, method);
    let builder = &mut lowerer.builder;
    if reason.is_none() {
        refusals.into_iter().for_each(|refusal| builder.report(refusal));
    }
    let inherited = builder.sampler_of(&draft.frame).and_then(|sampler| sampler.look_ahead.clone());
    draft.drop_defining_codes(builder);
    let mut priors =
        method.settings.iter().filter(|setting| setting.role == Role::Option(OptionType::Prior));
    if priors.any(|setting| !given.contains_key(setting.name)) {
        draft.request_prior_items(builder);
    }
    builder.extraction.frames.push(draft.frame);
    builder.analyses.push(Analysis {
        naming,
        method,
        frame: builder.extraction.frames.len() - 1,
        options: draft.options,
        look_ahead: reason.flatten().or(inherited),
        unchecked,
        stale,
        variants,
        span,
        setting_spans: given.iter().map(|(name, setting)| (*name, setting.values_span())).collect(),
    });
    Some(Value::Analysis(builder.analyses.len() - 1))
}

impl AnalysisDraft {
    fn apply(
        &mut self,
        lowerer: &mut Lowerer,
        analysis: &str,
        setting: &Setting,
        written: &WrittenSetting,
    ) -> Option<()> {
        let option = match setting.role {
            Role::Option(kind) => self.option_value(lowerer, setting.name, kind, written)?,
            Role::Source(kind) => {
                self.source_value(lowerer, analysis, setting.name, kind, written)?
            }
            Role::Variable(role) => {
                return self.add_variables(lowerer, setting.name, role, written);
            }
            Role::Items { need_dates } => {
                let members = lowerer.members(&written.values, &Scope::default())?;
                return self.add_items(&mut lowerer.builder, setting.name, &members, need_dates);
            }
            Role::Split => {
                let members = lowerer.members(&written.values, &Scope::default())?;
                return add_splits(&mut lowerer.builder, &members, &mut self.frame);
            }
            Role::Reference => {
                return all(written.values.iter().map(|pair| self.set_reference(lowerer, pair)))
                    .map(drop);
            }
            // These were stacked first, since every variable must fit them.
            Role::Cohorts => return Some(()),
        };
        self.options.insert(setting.name, option);
        Some(())
    }

    fn review(
        &self,
        lowerer: &Lowerer,
        method: &'static Signature,
    ) -> (Vec<Diagnostic>, Vec<String>) {
        let Lowerer { builder, names, traces, .. } = lowerer;
        let AnalysisDraft { ref frame, outcome, are_cases, ref followed, .. } = *self;
        let design =
            ReviewedDesign { method, frame, outcome, are_cases, followed: followed.as_ref() };
        review_design(CompiledStudy { builder, names, traces }, design)
    }
}

fn find_method(
    builder: &mut PlanBuilder,
    Word { text, span }: &Word,
) -> Option<&'static Signature> {
    let methods = builder.context.methods;
    methods.iter().copied().find(|method| method.name == text).or_else(|| {
        let error = error!(*span, "unknown method `{text}`");
        let names = methods.iter().map(|method| method.name);
        builder.fail(match nearest(text, names.clone()) {
            Some(_) => error.suggest(*span, text, names),
            None => error.help(format!("the methods are {}", list_names(names, "and"))),
        })
    })
}

/// Checks which settings must be given, and which exclude one another.
fn has_needed(
    builder: &mut PlanBuilder,
    signature: &Signature,
    given: &GivenSettings,
    span: Span,
) -> Option<()> {
    let name = signature.name;
    let earlier_faults = builder.diagnostics.list.len();
    for group in [&signature.cohort_settings()[..]].iter().chain(signature.at_least_one) {
        if !group.iter().any(|name| given.contains_key(name)) {
            let meaning = signature
                .setting(group[0])
                .map_or("who is analysed; `everyone` is built in", |setting| setting.meaning);
            let error = error!(span, "`{name}` needs {}", either(group));
            builder.report(error.note(format!("`{}:` is {meaning}", group[0])));
        }
    }
    for group in signature.at_most_one {
        if let [first, second, ..] =
            group.iter().filter_map(|name| given.get(name)).collect::<Vec<_>>()[..]
        {
            let error = error!(second.name.span, "`{name}` takes {}, but not both", either(group));
            let error = error.label(first.name.span, "the other is here");
            builder.report(error.help("give each an analysis of its own"));
        }
    }
    (builder.diagnostics.list.len() == earlier_faults).then_some(())
}

fn either(settings: &[&str]) -> String {
    join(settings.iter().map(|name| format!("`{name}:`")), "or")
}

fn look_ahead_reason(builder: &mut PlanBuilder, setting: &WrittenSetting) -> Option<String> {
    if let ExprKind::Text(reason) = &builder.only_value(setting)?.kind
        && !reason.trim().is_empty()
    {
        return Some(reason.trim().to_owned());
    }
    let span = setting.values_span();
    let error =
        error!(span, "`{LOOK_AHEAD}:` takes a reason, which the report prints beside the estimate");
    builder.fail(error.edit("say why", span, "\"To rerun the design as it was published\""))
}

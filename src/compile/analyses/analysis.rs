//! The steps from an `analysis` block to an [`Analysis`].

use std::collections::BTreeMap;

use super::controls::{add_analysis_of_controls, review_controls};
use super::follow_up::check_follow_up;
use super::matched_cohort::request_internal_column;
use super::models::{ModelSettings, is_case_control};
use super::partial::{PartialAnalysis, SettingCompiler};
use super::propensity::fault_of_score;
use super::rates::{complete_standards, group_by_calendar};
use super::self_controlled::complete_self_controlled;
use super::splits::complete_splits;
use super::treatment::complete_trial;
use super::vary::vary;
use crate::base::text::{join, nearest};
use crate::compile::bias::{
    CompiledStudy, ReviewedDesign, review_design, review_interruption, review_order,
};
use crate::compile::expressions::Lowerer;
use crate::compile::graph::PlanBuilder;
use crate::compile::input::{GivenSettings, has_unknown};

use crate::compile::prelude::*;
use crate::compile::values::{ListMember, Value};

const LOOK_AHEAD: &str = "allow_look_ahead";

impl SettingCompiler<'_, '_> {
    fn compile(mut self, role: Role) -> Option<()> {
        let option = match role {
            Role::Option(kind) => self.option_value(kind)?,
            Role::Source(kind) => self.source_value(kind)?,
            Role::Variable(role) => return self.add_variables(role),
            Role::Items { need_dates } => {
                let members = self.members()?;
                return self.add_items(&members, need_dates);
            }
            Role::ItemsWithEnds => return self.add_items_with_ends(),
            Role::Controls => return self.add_controls(),
            Role::Calipers => self.calipers()?,
            Role::Treatment => return self.add_treatment(),
            Role::Split => return self.add_splits(),
            Role::Points => {
                return all(self.written.values.iter().map(|pair| self.add_point(pair))).map(drop);
            }
            Role::Reference => {
                self.partial.resolve_products(&mut self.lowerer.builder);
                return all(self.written.values.iter().map(|pair| self.set_reference(pair)))
                    .map(drop);
            }
            // These were stacked first, since every variable must fit them.
            Role::Cohorts | Role::FurtherCohorts => return Some(()),
        };
        self.partial.options.insert(self.name, option);
        Some(())
    }
}

/// `listed_outcome` stands in for `outcome:`, where that is a list.
pub fn compile_analysis<'a>(
    lowerer: &mut Lowerer<'a>,
    naming: Naming,
    span: Span,
    method_name: &Word,
    block: &'a SettingsBlock,
    listed_outcome: Option<&ListMember>,
) -> Option<Value> {
    let builder = &mut lowerer.builder;
    let method = find_method(builder, method_name)?;
    let of_method = method.settings.iter().map(|setting| setting.name);
    let mut known =
        Vec::from_iter(["cohort"].into_iter().chain(of_method).chain(["vary", LOOK_AHEAD]));
    // A setting that is refused with a reason is known only where it is written, so that none suggests it.
    let refused = method.refused.iter().map(|(name, _)| *name);
    known
        .extend(refused.filter(|name| block.settings.iter().any(|given| given.name.text == *name)));
    let given = builder.checked_settings(&format!("`{}`", method.name), block, &known, false);
    let mut is_sound = !has_unknown(block, &given)
        && has_needed(builder, method, &given, method_name.span).is_some();

    let mut partial =
        PartialAnalysis { listed_outcome: listed_outcome.cloned(), ..Default::default() };
    is_sound &= partial.stack_cohorts(lowerer, method, &given).is_some();
    // A signature lists `reference:` after the variables that it refers to.
    for &Setting { name, role, .. } in method.settings {
        let Some(written) = given.get(name) else { continue };
        let analysis = &naming.name;
        let setting =
            SettingCompiler { lowerer, partial: &mut partial, analysis, method, name, written };
        is_sound &= setting.compile(role).is_some();
    }
    let reason =
        given.get(LOOK_AHEAD).map(|setting| look_ahead_reason(&mut lowerer.builder, setting));
    if !is_sound || reason == Some(None) {
        return None;
    }
    partial.resolve_products(&mut lowerer.builder);
    let method = checked_model(&mut lowerer.builder, method, &partial, &given)?;
    check_follow_up(&mut lowerer.builder, method, &partial, &given)?;
    complete_self_controlled(&mut lowerer.builder, method, &mut partial, &given)?;
    complete_standards(&mut lowerer.builder, method, &mut partial, &given)?;
    complete_trial(&mut lowerer.builder, &mut partial, &given)?;
    let stale = complete_splits(&mut lowerer.builder, method, &mut partial.frame)?;
    let variants = given
        .get("vary")
        .map_or(Some(Vec::new()), |setting| vary(lowerer, &naming.name, setting))?;
    let (refusals, unchecked) = review(lowerer, method, &partial);
    let builder = &mut lowerer.builder;
    if reason.is_none() {
        refusals.into_iter().for_each(|refusal| builder.report(refusal));
    }
    let inherited =
        builder.sampler_of(&partial.frame).and_then(|sampler| sampler.look_ahead.clone());
    let is_case_control = is_case_control(builder, &partial);
    partial.drop_defining_codes(builder);
    let mut priors =
        method.settings.iter().filter(|setting| setting.role == Role::Option(OptionType::Prior));
    if priors.any(|setting| !given.contains_key(setting.name)) {
        partial.request_prior_items(builder);
    }
    let mut setting_spans =
        BTreeMap::from_iter(given.iter().map(|(name, setting)| (*name, setting.values_span())));
    group_by_calendar(builder, method, &mut partial, &mut setting_spans)?;
    request_internal_column(builder, method, &mut partial.frame, span);
    let mut analysis = Analysis {
        naming,
        method,
        frame: builder.extraction.frames.len(),
        options: partial.options,
        terms: partial.terms,
        is_case_control,
        look_ahead: reason.flatten().or(inherited),
        unchecked,
        stale,
        variants,
        outcomes: Vec::new(),
        is_hidden: false,
        is_of_controls: false,
        span,
        setting_spans,
    };
    builder.extraction.frames.push(partial.frame);
    if let Some(controls) = partial.controls {
        let hidden = add_analysis_of_controls(builder, &analysis, controls)?;
        analysis.options.insert(CONTROLS_SETTING, OptionValue::Sources(vec![hidden]));
    }
    builder.analyses.push(analysis);
    Some(Value::Analysis(builder.analyses.len() - 1))
}

/// The checks for bias: their refusals and warnings, and the undated data that they took on trust.
fn review(
    Lowerer { builder, names, traces, .. }: &mut Lowerer,
    method: &'static Signature,
    partial: &PartialAnalysis,
) -> (Vec<Diagnostic>, Vec<String>) {
    let controls = partial.controls_as_outcomes(builder);
    let PartialAnalysis { ref frame, outcome, are_cases, ref followed, treatment, .. } = *partial;
    let design = ReviewedDesign {
        method,
        frame,
        outcome,
        are_cases,
        followed: followed.as_ref(),
        time_scale: time_scale(method, partial),
        treatment,
        control_days: match partial.options.get(CONTROL_DAYS_SETTING) {
            Some(OptionValue::Times(lags)) => lags,
            _ => &[],
        },
    };
    let study = CompiledStudy { builder, names, traces };
    let (mut refusals, unchecked) = review_design(study, design);
    refusals.extend(review_order(study, frame));
    if let Some(OptionValue::Date(change)) = partial.options.get(CHANGE_SETTING) {
        refusals.extend(review_interruption(study, design, *change));
    }
    if !refusals.iter().any(Diagnostic::is_error) {
        refusals.extend(review_controls(study, design, &controls));
    }
    (refusals, unchecked)
}

fn time_scale(method: &Signature, partial: &PartialAnalysis) -> Option<&'static str> {
    method.settings.iter().find_map(|setting| {
        match (setting.role, partial.options.get(setting.name)) {
            (Role::Option(OptionType::TimeScale { .. }), Some(OptionValue::Choice(chosen))) => {
                Some(*chosen)
            }
            (Role::Option(OptionType::TimeScale { default }), _) => Some(default),
            _ => None,
        }
    })
}

/// Gives the signature that fits the outcome.
fn checked_model(
    builder: &mut PlanBuilder,
    method: &'static Signature,
    partial: &PartialAnalysis,
    given: &GivenSettings,
) -> Option<&'static Signature> {
    let of_score = fault_of_score(builder, method, partial, given);
    let (method, mut errors) = ModelSettings { builder, method, partial, given }.check();
    errors.extend(of_score);
    all(errors.into_iter().map(|error| builder.fail::<()>(error))).map(|_| method)
}

fn find_method(builder: &mut PlanBuilder, name: &Word) -> Option<&'static Signature> {
    let Word { text, span } = name;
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

//! Checks an analysis against its method's signature, and lowers it to a frame request.

use std::collections::BTreeMap;

use super::expressions::Scope;
use super::settings::{self, Settings};
use super::value::Value;
use super::{Compiler, all};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::base::text::{join, nearest};
use crate::plan::*;
use crate::syntax::tree::{self, Block, Word};

pub(super) const LOOK_AHEAD: &str = "allow_look_ahead";

/// An analysis as it is being put together.
#[derive(Default)]
pub(super) struct Draft {
    pub frame: FrameRequest,
    pub options: BTreeMap<&'static str, OptionValue>,
    /// The node that says who is a case, and where it is named.
    pub outcome: Option<(NodeId, Span)>,
    /// Whether that is a `cases:` condition, which may be about any time.
    pub are_cases: bool,
    /// The outcome, if it is a declared one.
    pub followed: Option<FollowUpRequest>,
    /// Where each variable, and each item of a setting, was named.
    pub named: BTreeMap<(&'static str, String), Span>,
}

impl<'a> Compiler<'a> {
    pub(super) fn analysis(
        &mut self,
        naming: Naming,
        span: Span,
        method: &Word,
        block: &'a Block,
    ) -> Option<Value> {
        let methods = self.context.methods;
        let Some(signature) =
            methods.iter().copied().find(|signature| signature.name == method.text)
        else {
            let error =
                Diagnostic::error(format!("unknown method `{}`", method.text)).at(method.span);
            let names = methods.iter().map(|signature| signature.name);
            return self.fail(match nearest(&method.text, names.clone()) {
                Some(_) => error.suggest(method.span, &method.text, names),
                None => error.help(format!(
                    "the methods are {}",
                    join(names.map(|name| format!("`{name}`")), "and")
                )),
            });
        };
        let known: Vec<&str> = ["cohort"]
            .into_iter()
            .chain(signature.settings.iter().map(|setting| setting.name))
            .chain(["vary", LOOK_AHEAD])
            .collect();
        let given = self.settings(&format!("`{}`", signature.name), block, &known, false);
        let mut is_sound = !settings::has_unknown(block, &given)
            && self.has_needed(signature, &given, method.span).is_some();

        let mut draft = Draft::default();
        let stacked = match signature.cohort_settings().len() {
            1 => given
                .get("cohort")
                .and_then(|setting| self.entries(signature, setting, &mut draft.frame)),
            _ => self.parts(signature, &given, &mut draft),
        };
        is_sound &= stacked.is_some();
        // A signature lists `reference:` after the variables that it refers to.
        for setting in signature.settings {
            if let Some(written) = given.get(setting.name) {
                is_sound &= self.apply(&naming.name, setting, written, &mut draft).is_some();
            }
        }
        let reason = given.get(LOOK_AHEAD).map(|setting| self.reason(setting));
        if !is_sound || reason == Some(None) {
            return None;
        }
        let stale = self.complete_splits(signature, &mut draft.frame)?;
        let variants = given
            .get("vary")
            .map_or(Some(Vec::new()), |setting| self.vary(&naming.name, setting))?;
        let (refusals, unchecked) = self.review_design(signature, &draft);
        if reason.is_none() {
            refusals.into_iter().for_each(|refusal| self.report(refusal));
        }
        let inherited =
            self.sampler_of(&draft.frame).and_then(|sampler| sampler.look_ahead.clone());
        self.drop_defining_codes(&mut draft);
        let is_fitted = |setting: &Setting| {
            setting.role == Role::Option(OptionType::Prior) && !given.contains_key(setting.name)
        };
        if signature.settings.iter().any(is_fitted) {
            self.request_prior_items(&mut draft);
        }
        self.extraction.frames.push(draft.frame);
        self.analyses.push(Analysis {
            naming,
            method: signature,
            frame: self.extraction.frames.len() - 1,
            options: draft.options,
            look_ahead: reason.flatten().or(inherited),
            unchecked,
            stale,
            variants,
            span,
            setting_spans: given
                .iter()
                .map(|(name, setting)| (*name, setting.values_span()))
                .collect(),
        });
        Some(Value::Analysis(self.analyses.len() - 1))
    }

    fn has_needed(&mut self, signature: &Signature, given: &Settings, span: Span) -> Option<()> {
        let either = |group: &[&str]| join(group.iter().map(|name| format!("`{name}:`")), "or");
        let earlier_faults = self.diagnostics.len();
        for group in [&signature.cohort_settings()[..]].iter().chain(signature.at_least_one) {
            if !group.iter().any(|name| given.contains_key(name)) {
                let meaning = signature
                    .setting(group[0])
                    .map_or("who is analysed; `everyone` is built in", |setting| setting.meaning);
                let error =
                    Diagnostic::error(format!("`{}` needs {}", signature.name, either(group)))
                        .at(span);
                self.report(error.note(format!("`{}:` is {meaning}", group[0])));
            }
        }
        for group in signature.at_most_one {
            if let [first, second, ..] =
                group.iter().filter_map(|name| given.get(name)).collect::<Vec<_>>()[..]
            {
                let error = Diagnostic::error(format!(
                    "`{}` takes {}, but not both",
                    signature.name,
                    either(group)
                ));
                let error = error.at(second.name.span).label(first.name.span, "the other is here");
                self.report(error.help("give each an analysis of its own"));
            }
        }
        (self.diagnostics.len() == earlier_faults).then_some(())
    }

    fn apply(
        &mut self,
        analysis: &str,
        setting: &Setting,
        written: &tree::Setting,
        draft: &mut Draft,
    ) -> Option<()> {
        let scope = &Scope::default();
        let option = match setting.role {
            Role::Option(OptionType::Count { .. }) => {
                let expr = self.only_value(written)?;
                OptionValue::Count(self.typed(expr, scope, Self::as_count)?.into())
            }
            Role::Option(OptionType::Choice { words, .. }) => {
                OptionValue::Choice(self.choice(written, words)?)
            }
            Role::Option(OptionType::Choices { words }) => OptionValue::Choices(all(written
                .values
                .iter()
                .map(|expr| self.word(written, expr, words)))?),
            Role::Option(OptionType::Whole { .. }) => {
                let expr = self.only_value(written)?;
                let is_zero = self.typed(expr, scope, Self::as_constant_number)? == 0.0;
                OptionValue::Count(if is_zero {
                    0
                } else {
                    self.typed(expr, scope, Self::as_count)?.into()
                })
            }
            Role::Option(OptionType::Keys { count }) => self.keys(written, count)?,
            Role::Option(OptionType::Queries) => self.queries(written, draft)?,
            Role::Source(SourceType::Analysis { method, needs }) => {
                self.source(written, method, needs, draft)?
            }
            Role::Cohorts => return Some(()),
            Role::Source(SourceType::StoredModel) => self.stored_model(analysis, written, draft)?,
            Role::Source(SourceType::SameMethod) => self.rivals(setting.name, written, draft)?,
            Role::Option(OptionType::Cuts) => {
                let (cuts, names) = self.bands(&Vec::from_iter(&written.values), scope)?;
                OptionValue::Bands(cuts, names)
            }
            Role::Option(OptionType::TimeScale) => {
                let scale = self.choice(written, TIME_SCALES)?;
                if scale == "age" {
                    self.days_of_age(setting.name, written.values_span(), draft)?;
                }
                OptionValue::Choice(scale)
            }
            Role::Option(OptionType::Width { .. }) => OptionValue::Number(self.width(written)?),
            Role::Option(OptionType::Share { .. }) => OptionValue::Number(self.share(written)?),
            Role::Option(OptionType::Prior) => {
                OptionValue::Numbers(all(written.values.iter().map(|expr| self.positive(expr)))?)
            }
            Role::Option(OptionType::Length) => {
                let expr = self.only_value(written)?;
                OptionValue::Length(self.typed(expr, scope, Self::as_length)?)
            }
            Role::Variable(VariableRole::Features | VariableRole::States) => {
                let members = self.members(&written.values, scope)?.into_iter();
                let (codes, variables): (Vec<_>, Vec<_>) =
                    members.partition(|member| matches!(member.value, Value::CodesOf { .. }));
                let items = if codes.is_empty() {
                    Some(())
                } else {
                    self.items(setting.name, &codes, false, draft)
                };
                return all(variables.iter().map(|member| self.column(setting, member, draft)))
                    .and(items);
            }
            Role::Option(OptionType::Times) => {
                let members = self.members(&written.values, scope)?;
                let mut times = all(members.iter().map(|member| self.time(member)))?;
                times.sort_by_key(|(key, step)| (step.nominal_days(), key.clone()));
                times.dedup();
                OptionValue::Times(times)
            }
            Role::Split => {
                let members = self.members(&written.values, scope)?;
                return self.splits(&members, &mut draft.frame);
            }
            Role::Reference => {
                return all(written.values.iter().map(|pair| self.reference(pair, draft)))
                    .map(drop);
            }
            role => {
                let members = self.members(&written.values, scope)?;
                if matches!(
                    role,
                    Role::Variable(
                        VariableRole::Outcome
                            | VariableRole::FollowUp
                            | VariableRole::Cases
                            | VariableRole::Arm
                            | VariableRole::Test
                    )
                ) && members.len() > 1
                {
                    return self.fail(
                        Diagnostic::error(format!("`{}:` takes one value", setting.name))
                            .at(written.values_span())
                            .help("join them with `or`, or give each an analysis of its own"),
                    );
                }
                if let Role::Items { need_dates } = role {
                    return self.items(setting.name, &members, need_dates, draft);
                }
                return all(members.iter().map(|member| self.column(setting, member, draft)))
                    .map(drop);
            }
        };
        draft.options.insert(setting.name, option);
        Some(())
    }
}

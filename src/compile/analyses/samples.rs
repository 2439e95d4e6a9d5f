//! An analysis's `cohort:`, which stacks cohorts or names the sample of another analysis.

use super::partial::PartialAnalysis;
use crate::compile::cohorts::cohort_named;
use crate::compile::expressions::Lowerer;
use crate::compile::graph::PlanBuilder;
use crate::compile::input::GivenSettings;
use crate::compile::prelude::*;
use crate::compile::values::Value;

impl PartialAnalysis {
    /// Stacks the cohorts of `cohort:` and of the settings that choose among cohorts. Each of those
    /// that is left out has the cohorts of `cohort:`, or else of the other.
    pub fn stack_cohorts(
        &mut self,
        lowerer: &mut Lowerer,
        method: &Signature,
        given: &GivenSettings,
    ) -> Option<()> {
        let names = &method.cohort_settings()[1..];
        if names.is_empty() {
            add_entries(lowerer, method, given.get("cohort")?, &mut self.frame)?;
            return self.stack_further_cohorts(lowerer, method, given);
        }
        let fallback = given.get("cohort").or(names.iter().find_map(|name| given.get(name)))?;
        if let (Some(unused), true) =
            (given.get("cohort"), names.iter().all(|name| given.contains_key(name)))
        {
            let error = error!(unused.name.span, "`cohort:` has no part to play here");
            return lowerer.fail(
                error.help(format!("remove it: `{}:` say who is analysed", names.join(":` and `"))),
            );
        }
        all(names.iter().map(|name| {
            let written = given.get(name).unwrap_or(fallback);
            let mut part = FrameRequest::default();
            add_entries(lowerer, method, written, &mut part)?;
            if part.sampled_by.is_some() {
                let error =
                    error!(written.values_span(), "`{}` cannot run on a sample", method.name);
                return lowerer.fail(error.help("name the cohort that it was drawn from"));
            }
            let stacked = &mut self.frame.cohorts;
            let places = Vec::from_iter(part.cohorts.into_iter().map(|id| {
                stacked.iter().position(|known| *known == id).unwrap_or_else(|| {
                    stacked.push(id);
                    stacked.len() - 1
                })
            }));
            self.options.insert(name, OptionValue::Cohorts(places));
            Some(())
        }))
        .map(drop)
    }

    fn stack_further_cohorts(
        &mut self,
        lowerer: &mut Lowerer,
        method: &Signature,
        given: &GivenSettings,
    ) -> Option<()> {
        for setting in method.settings.iter().filter(|it| it.role == Role::FurtherCohorts) {
            let Some(written) = given.get(setting.name) else { continue };
            let first = self.frame.cohorts.len();
            add_entries(lowerer, method, written, &mut self.frame)?;
            let places = Vec::from_iter(first..self.frame.cohorts.len());
            self.options.insert(setting.name, OptionValue::Cohorts(places));
        }
        Some(())
    }
}

fn add_entries(
    lowerer: &mut Lowerer,
    method: &Signature,
    setting: &WrittenSetting,
    frame: &mut FrameRequest,
) -> Option<()> {
    all(setting.values.iter().map(|expr| {
        let Some(name) = expr.as_name() else {
            let error = error!(expr.span, "expected the name of a cohort");
            let help = "declare one with `cohort NAME { … }`, and write its name without quotes";
            return lowerer.fail(error.help(help));
        };
        if let Some(position) = lowerer.names.position(name)
            && let Value::Analysis(at) = lowerer.resolve(position, expr.span)?
            && let Some(sampling) = lowerer.builder.analyses[at].method.draws
        {
            accept_sample(&mut lowerer.builder, method, sampling, setting, expr.span)?;
            let drawn = lowerer.builder.analyses[at].frame;
            frame.sampled_by = Some(drawn);
            frame.cohorts = lowerer.builder.extraction.frames[drawn].cohorts.clone();
            return Some(());
        }
        let id = cohort_named(lowerer, name, expr.span)?;
        if frame.cohorts.contains(&id) {
            let error = error!(expr.span, "`{name}` is listed twice");
            return lowerer.fail(error.help("remove one, or its people would count twice"));
        }
        frame.cohorts.push(id);
        Some(())
    }))
    .map(drop)
}

fn accept_sample(
    builder: &mut PlanBuilder,
    method: &Signature,
    sampling: Sampling,
    setting: &WrittenSetting,
    span: Span,
) -> Option<()> {
    let name = method.name;
    let sample = builder.quoted(span);
    let (message, help) = match sampling {
        _ if setting.values.len() > 1 => (
            format!("{sample} has sets or weights, so it cannot be stacked with other cohorts"),
            "stack the cohorts in the analysis that draws it",
        ),
        _ if method.draws.is_some() => (
            format!("`{name}` cannot draw from {sample}, whose sets or weights would be lost"),
            "name the cohort that it was drawn from",
        ),
        Sampling::Weighted if !method.takes_weights => (
            format!("`{name}` cannot use the weights of {sample}"),
            "name the cohort that was weighted, or draw pairs from it with `match`",
        ),
        Sampling::Stratified if !method.takes_weights => (
            format!("`{name}` cannot use the strata of {sample}, and would adjust for nothing"),
            "name the cohort that was stratified, or draw pairs from it with `match`",
        ),
        _ => return Some(()),
    };
    builder.fail(Diagnostic::error(message).at(span).help(help))
}

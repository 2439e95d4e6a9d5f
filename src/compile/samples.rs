//! An analysis's `cohort:`, which stacks cohorts or names the sample of another analysis.

use super::value::Value;
use super::{Compiler, all};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::plan::*;
use crate::syntax::tree;

impl Compiler<'_> {
    pub(super) fn entries(
        &mut self,
        method: &Signature,
        setting: &tree::Setting,
        frame: &mut FrameRequest,
    ) -> Option<()> {
        all(setting.values.iter().map(|expr| {
            let Some(name) = expr.as_name() else {
                let error = Diagnostic::error("expected the name of a cohort").at(expr.span);
                return self.fail(error.help(
                    "declare one with `cohort NAME { … }`, and write its name without quotes",
                ));
            };
            if let Some(position) = self.names.position(name)
                && let Value::Analysis(at) = self.resolve(position, expr.span)?
                && let Some(sampling) = self.analyses[at].method.draws
            {
                self.accept_sample(method, sampling, setting, expr.span)?;
                frame.sampled_by = Some(self.analyses[at].frame);
                frame.cohorts = self.extraction.frames[self.analyses[at].frame].cohorts.clone();
                return Some(());
            }
            let id = self.cohort_named(name, expr.span)?;
            if frame.cohorts.contains(&id) {
                let error = Diagnostic::error(format!("`{name}` is listed twice")).at(expr.span);
                return self.fail(error.help("remove one, or its people would count twice"));
            }
            frame.cohorts.push(id);
            Some(())
        }))
        .map(drop)
    }

    fn accept_sample(
        &mut self,
        method: &Signature,
        sampling: Sampling,
        setting: &tree::Setting,
        span: Span,
    ) -> Option<()> {
        let (name, sample) = (method.name, self.quoted(span));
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
            _ => return Some(()),
        };
        self.fail(Diagnostic::error(message).at(span).help(help))
    }

    pub(super) fn sampler_of(&self, frame: &FrameRequest) -> Option<&Analysis> {
        self.analyses.iter().find(|analysis| Some(analysis.frame) == frame.sampled_by)
    }

    pub(super) fn is_of_risk_sets(&self, frame: &FrameRequest) -> bool {
        self.sampler_of(frame)
            .is_some_and(|sampler| sampler.method.draws == Some(Sampling::RiskSets))
    }
}

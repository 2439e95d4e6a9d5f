//! An analysis under review, and the parts of it that must not look ahead.

use super::study::CompiledStudy;
use crate::compile::prelude::*;

#[derive(Clone, Copy)]
pub struct ReviewedDesign<'c> {
    pub method: &'static Signature,
    pub frame: &'c FrameRequest,
    /// The node that says who is a case, and where it is named.
    pub outcome: Option<(NodeId, Span)>,
    /// Whether that is a `cases:` condition, which may be about any time.
    pub are_cases: bool,
    /// The outcome, if it is a declared one.
    pub followed: Option<&'c FollowUpRequest>,
    /// On which its entries are compared, where the method has `time:`.
    pub time_scale: Option<&'static str>,
    /// Of a trial.
    pub treatment: Option<Located>,
    /// Of a case-crossover: how long before index each lies, rising.
    pub control_days: &'c [(String, Step)],
}

/// One analysis, set against one outcome.
pub struct BiasReview<'c, 'a> {
    pub study: CompiledStudy<'c, 'a>,
    pub design: ReviewedDesign<'c>,
    /// Where the outcome is named.
    pub outcome_span: Span,
    pub is_of_risk_sets: bool,
    /// The first day at risk, counted from index.
    pub first_day: i64,
}

/// Something that decides who is analysed, or that the outcome is explained by.
#[derive(Clone, Copy)]
pub struct DesignInput {
    pub part: DesignPart,
    pub node: NodeId,
    pub span: Span,
    /// False for a criterion of a cohort without an index.
    pub has_index: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum DesignPart {
    Criterion,
    Exposure,
    Covariate,
    /// The date from which time runs.
    TimeOrigin,
    /// A variable of the analysis that drew the sample.
    Sampling,
}

impl DesignInput {
    pub fn variable(part: DesignPart, node: NodeId, span: Span) -> Self {
        DesignInput { part, node, span, has_index: true }
    }
}

impl BiasReview<'_, '_> {
    /// The last day that may decide who is analysed, and in which group: the one before
    /// `first_day`, or the index day.
    pub fn deadline(&self) -> i64 {
        (self.first_day - 1).max(0)
    }

    /// Every refusal ends with where the outcome is named, and with the way round it.
    pub fn close(&self, error: Diagnostic) -> Diagnostic {
        let error = match error.span() == Some(self.outcome_span) {
            true => error,
            false => error.label(self.outcome_span, "the outcome of this analysis"),
        };
        error.help("to rerun a published design as it was, add `allow_look_ahead: \"the reason\"` to the analysis")
    }
}

/// The variables and items that an outcome is explained by.
pub fn predictors(method: &Signature, frame: &FrameRequest) -> Vec<DesignInput> {
    use VariableRole::*;
    let columns = frame.columns.iter().filter_map(|column| {
        let part = match method.setting(column.group)?.role {
            Role::Variable(Exposure | Arm | Grouping) => DesignPart::Exposure,
            Role::Option(OptionType::TimeScale { .. }) => DesignPart::TimeOrigin,
            // Whenever an age was recorded, it tells only the date of birth.
            Role::Variable(Standardised) if column.naming.name == DAYS_SINCE_AGE_ON => return None,
            role if role.predicts() => DesignPart::Covariate,
            _ => return None,
        };
        Some(DesignInput::variable(part, column.node, column.span))
    });
    let items = frame.items.iter().flat_map(|items| {
        let part =
            if items.as_terms.is_some() { DesignPart::Covariate } else { DesignPart::Exposure };
        let sources = items.sources.iter().zip(&items.spans);
        sources.map(move |(source, span)| DesignInput::variable(part, source.events(), *span))
    });
    columns.chain(items).collect()
}

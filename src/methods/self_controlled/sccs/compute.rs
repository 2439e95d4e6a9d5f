//! From a frame to the rate ratios of a case series, and its checks.

use super::assumptions::{AssumptionChecks, refuse_fatal_outcome};
use super::observation::{EntryEvent, ObservedCases};
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::frame::Ending;
use crate::methods::self_controlled::estimation::SelfControlledModel;
use crate::methods::self_controlled::subgroups::{SubgroupModel, fit_subgroups};
use crate::methods::shared::input::Input;

pub struct CaseSeries {
    /// All of the cohort's, with an event or without.
    pub entries: Members,
    pub incomplete: Members,
    pub has_gaps: bool,
    pub model: SelfControlledModel,
    pub subgroups: Vec<SubgroupModel>,
    /// `None` without a fit, and in a variant.
    pub checks: Option<AssumptionChecks>,
}

pub fn compute(input: &Input) -> Result<CaseSeries, Diagnostic> {
    let observed = ObservedCases::new(input, &events(input));
    refuse_fatal_outcome(input, &observed)?;
    let terms = observed.terms(input)?;
    let ObservedCases { periods, days, incomplete, has_gaps } = observed;
    let model = SelfControlledModel::new(input, periods, terms);
    Ok(CaseSeries {
        entries: input.frame.count(|_| true),
        incomplete,
        has_gaps,
        subgroups: fit_subgroups(input, &model)?,
        checks: AssumptionChecks::new(input, &model, &days),
        model,
    })
}

fn events(input: &Input) -> Vec<EntryEvent> {
    let times = &input.follow_up().entries;
    let mut events = Vec::new();
    let mut start = 0;
    for pieces in input.frame.entry.chunk_by(u32::eq) {
        let rows = start..start + pieces.len();
        let ended = times[rows.clone()].iter().filter(|time| time.ending == Ending::Event);
        events.extend(ended.map(|time| (rows.clone(), time.end)));
        start = rows.end;
    }
    events
}

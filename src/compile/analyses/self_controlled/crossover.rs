//! The frame of `case_crossover`: each variable again, with `index` moved to each control day.

use super::variation::check_variation;
use crate::compile::analyses::partial::PartialAnalysis;
use crate::compile::graph::PlanBuilder;
use crate::compile::input::GivenSettings;
use crate::compile::prelude::*;
use crate::plan::reach::LookBack;

pub fn complete_crossover(
    builder: &mut PlanBuilder,
    partial: &mut PartialAnalysis,
    given: &GivenSettings,
) -> Option<()> {
    check_variation(builder, partial, "index", |grain| grain.index || grain.now)?;
    let OptionValue::Times(lags) = partial.options.get(CONTROL_DAYS_SETTING)? else { return None };
    let span = given[CONTROL_DAYS_SETTING].values_span();
    let frame = &mut partial.frame;
    let variables = partial.terms.iter().map(|term| frame.columns[term.factors[0].column].clone());
    let variables = Vec::from_iter(variables);
    let extents = Extents::new(&builder.extraction, frame.cohorts[0]);
    let windows = Vec::from_iter(variables.iter().map(|variable| extents.read_by(variable.node)));
    for (variable, window) in variables.iter().zip(&windows) {
        if variable.group == "exposure" && window.is_some_and(|days| windows_overlap(days, lags)) {
            let warning = Diagnostic::warning("the windows of this exposure overlap one another")
                .at(variable.span)
                .label(span, "these days are closer together than the window is long")
                .note("one record then makes several days exposed, and the interval is unreliable");
            builder.report(warning.help("space the control days by at least the window's length"));
        }
    }
    let index = builder.index();
    for (key, lag) in lags {
        let control_day = builder.shift(index, lag.reversed());
        frame.columns.extend(variables.iter().map(|variable| {
            let Naming { name, label, .. } = &variable.naming;
            let name = format!("{name}_{}_earlier", key.replace(' ', "_"));
            ColumnRequest {
                group: CONTROL_DAYS_SETTING,
                naming: Naming { label: format!("{label}, {key} earlier"), ..Naming::plain(&name) },
                node: builder.substituted(variable.node, &[(index, control_day)]),
                ..variable.clone()
            }
        }));
    }
    let starts = variables.iter().map(|it| LookBack::of(&builder.extraction, it.node).first);
    let look_back = starts.min_by_key(|step| step.nominal_days())?;
    add_observation(builder, frame, [lags.last()?.1.reversed(), look_back], span);
    Some(())
}

fn windows_overlap(Extent(first, last): Extent, lags: &[(String, Step)]) -> bool {
    let Some((first, last)) = first.zip(last) else { return false };
    let days = [0].into_iter().chain(lags.iter().map(|(_, lag)| lag.nominal_days()));
    !days.is_sorted_by(|one, next| next - one > last.nominal_days() - first.nominal_days())
}

/// Days before observation have no records, and would pass for unexposed. `steps` lead from index to
/// the first day that is read.
fn add_observation(
    builder: &mut PlanBuilder,
    frame: &mut FrameRequest,
    steps: [Step; 2],
    span: Span,
) {
    if !builder.schema.has_observation {
        let warning = Diagnostic::warning("nothing says whether these days were observed")
            .at(span)
            .note("a day before a person's records start counts as unexposed, which raises the odds ratio");
        return builder
            .report(warning.help("add `observed = …` under `[people]` in the data file"));
    }
    let index = builder.index();
    let first_day = steps.into_iter().fold(index, |day, step| builder.shift(day, step));
    frame.columns.push(ColumnRequest {
        group: WINDOWS_OBSERVED,
        naming: Naming::plain(WINDOWS_OBSERVED),
        span,
        node: builder.condition(Function::Observed, [first_day, index]),
        levels: Levels::default(),
        reference: None,
    });
}

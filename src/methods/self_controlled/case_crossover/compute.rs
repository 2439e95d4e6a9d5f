//! From a frame to the odds ratios of a case-crossover.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::frame::{Category, Frame, Values, Variable};
use crate::methods::self_controlled::estimation::SelfControlledModel;
use crate::methods::self_controlled::periods::*;
use crate::methods::self_controlled::settings::{CONTROL_DAYS, time_controls, times};
use crate::methods::self_controlled::subgroups::{SubgroupModel, fit_subgroups};
use crate::methods::self_controlled::terms::{model_variables, rows_of_cases, written_terms};
use crate::methods::shared::input::Input;
use crate::plan::WINDOWS_OBSERVED;

pub struct CaseCrossover {
    /// Those of all cohorts.
    pub entries: Members,
    /// Those left out, with any time controls.
    pub unobserved: Members,
    pub incomplete: Members,
    /// The cases in whom some exposure differs between their days.
    pub informative: Members,
    pub model: SelfControlledModel,
    pub subgroups: Vec<SubgroupModel>,
}

pub fn compute(input: &Input) -> Result<CaseCrossover, Diagnostic> {
    let frame = input.frame;
    let variables = model_variables(input.analysis);
    let days = times(input.analysis, &CONTROL_DAYS).len() + 1;
    let by_day = with_row_for_each_day(frame, &variables, days);
    let mut collector = PeriodCollector::new(&by_day, &variables);
    let rows_of = |entry: usize| entry * days..(entry + 1) * days;
    let observed = frame.variables(WINDOWS_OBSERVED).next().map(|variable| &variable.values);
    let why_left_out = Vec::from_iter((0..frame.rows()).map(|entry| match observed {
        Some(Values::Condition(truths)) if truths[entry] != Some(true) => Some(0),
        _ => rows_of(entry).any(|row| !collector.is_complete(row)).then_some(1),
    }));
    for entry in (0..frame.rows()).filter(|entry| why_left_out[*entry].is_none()) {
        let cohort = frame.cohort[entry] as usize;
        let is_time_control = time_controls(input.analysis).contains(&cohort);
        for (day, row) in rows_of(entry).enumerate() {
            let values = collector.values_of(row);
            let pattern = PeriodPattern { values, is_time_control, ..PeriodPattern::default() };
            collector.add_period(pattern, 1, u32::from(day == 0));
        }
        collector.end_stratum(rows_of(entry), is_time_control);
    }
    let periods = collector.finish();
    let of_days = &Input { frame: &by_day, ..input.clone() };
    let terms = written_terms(of_days, &periods, &rows_of_cases(of_days, &periods, |_| true))?;
    let model = SelfControlledModel::new(of_days, periods, terms);

    let exposures = &variables[..model.exposures().len()];
    let mut informative = model.periods.cases();
    informative.retain(|CaseStratum { rows, .. }| {
        let mut exposures = exposures.iter().map(|at| &by_day.variables[*at].values);
        exposures.any(|values| rows.clone().any(|row| !values.is_same(row, rows.start)))
    });
    let left_out = frame.tally(2, |entry| why_left_out[entry]);
    Ok(CaseCrossover {
        entries: frame.count(|_| true),
        unobserved: left_out[0].clone(),
        incomplete: left_out[1].clone(),
        informative: members_of(&informative),
        subgroups: fit_subgroups(of_days, &model)?,
        model,
    })
}

/// Each entry's index day, and then its control days. Variables outside the model are as at index.
fn with_row_for_each_day(frame: &Frame, in_model: &[usize], days: usize) -> Frame {
    let earlier = Vec::from_iter(frame.variables(CONTROL_DAYS.name));
    let at_index = frame.variables.iter().take_while(|it| it.group != CONTROL_DAYS.name);
    let variables = at_index.enumerate().map(|(position, variable)| {
        let term = in_model.iter().position(|at| *at == position);
        let each_day = (0..days).map(|day| match term.filter(|_| day > 0) {
            Some(term) => &earlier[(day - 1) * in_model.len() + term].values,
            None => &variable.values,
        });
        Variable {
            values: interleaved(&Vec::from_iter(each_day), frame.rows()),
            ..variable.clone()
        }
    });
    Frame {
        person: repeated(&frame.person, days),
        entry: repeated(&frame.entry, days),
        cohort: repeated(&frame.cohort, days),
        index: repeated(&frame.index, days),
        exit: repeated(&frame.exit, days),
        variables: variables.collect(),
        ..Frame::default()
    }
}

fn repeated<T: Copy>(values: &[T], times: usize) -> Arc<[T]> {
    values.iter().flat_map(|value| std::iter::repeat_n(*value, times)).collect()
}

/// `days` are one variable on each day, and so of one type.
fn interleaved(days: &[&Values], entries: usize) -> Values {
    let cells = (0..entries).flat_map(|entry| days.iter().map(move |values| (entry, *values)));
    match days[0] {
        Values::Condition(_) => Values::Condition(Arc::from_iter(cells.map(|(entry, values)| {
            if let Values::Condition(truths) = values { truths[entry] } else { None }
        }))),
        Values::Number(_) => Values::of_numbers(cells.map(|(entry, values)| {
            if let Values::Number(numbers) = values { numbers.get(entry) } else { None }
        })),
        Values::Category(_) => {
            let days = Vec::from_iter(days.iter().filter_map(|values| values.as_category()));
            Values::Category(interleaved_levels(&days, entries))
        }
    }
}

/// Levels that come from the data may differ from day to day.
fn interleaved_levels(days: &[Category], entries: usize) -> Category {
    let mut levels = Vec::new();
    let mut positions = BTreeMap::new();
    let renumbered = Vec::from_iter(days.iter().map(|category| {
        Vec::from_iter(category.levels.iter().map(|level| {
            *positions.entry(&level.name).or_insert_with(|| {
                levels.push(level.clone());
                levels.len() as u32 - 1
            })
        }))
    }));
    let values = (0..entries).flat_map(|entry| {
        let days = days.iter().zip(&renumbered);
        days.map(move |(category, numbers)| Some(numbers[category.level_of(entry)?]))
    });
    Category { values: values.collect(), levels }
}

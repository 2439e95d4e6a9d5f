//! Each series' segmented regression, and its comparison with the control series.

use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::base::period::CalendarPeriod;
use crate::methods::over_time::incidence::compute::{self as incidence, IncidenceResults};
use crate::methods::shared::estimates::Estimate;
use crate::methods::shared::input::Input;
use crate::methods::shared::rates::settings::PER;
use crate::methods::shared::rows::AnalysisRows;
use crate::methods::shared::settings::BY;
use crate::methods::shared::subgroups::{RerunSubgroups, SUBGROUPS, in_each_subgroup};
use crate::plan::{Analysis, CHANGE_SETTING, OptionValue};
use crate::results::Uncertainty;
use crate::stats::interrupted_series::*;
use crate::stats::model::{Contrast, ModelError};

/// Two periods would fit a line exactly.
const LEAST_PERIODS: usize = 3;

/// What the settings ask for.
#[derive(Clone, Copy)]
pub(super) struct SeriesDesign {
    pub change: Day,
    pub unit: CalendarPeriod,
    pub model: SegmentedModel,
    /// The period that the change falls within, unless it falls on a first day. It is not fitted.
    pub mixed_period: Option<i32>,
}

pub(super) struct TimeSeriesResults<'a> {
    pub design: SeriesDesign,
    pub incidence: IncidenceResults<'a>,
    pub models: SeriesModels,
    pub subgroups: Vec<RerunSubgroups<SeriesModels>>,
}

/// Of all rows, or of those of a subgroup.
pub(super) struct SeriesModels {
    /// With `by:`, the control comes first.
    pub series: Vec<FittedSeries>,
    pub lags: u64,
    /// Those of periods that are not fitted included.
    pub events: Members,
    /// Whether a period has so few events that the last digits of an effect could tell them.
    pub has_small_count: bool,
    /// By the position of the coefficient. With `by:` they are relative to the control.
    pub effects: Vec<(usize, MaybeSeriesEffect)>,
}

pub(super) struct FittedSeries {
    /// Before the change and after: the groups of `incidence` that are fitted, and their events.
    pub groups: [Vec<usize>; 2],
    pub events: [Members; 2],
    pub fit: Result<SegmentedFit, &'static str>,
    /// For each fitted group, the model's rate, and after the change its rate without that.
    pub rates: Vec<(usize, f64, Option<f64>)>,
    pub effects: Vec<(usize, MaybeSeriesEffect)>,
}

pub(super) type MaybeSeriesEffect = Result<SeriesEffect, &'static str>;

#[derive(Clone, Copy)]
pub(super) struct SeriesEffect {
    /// The logarithm of the rate ratio.
    pub contrast: Contrast,
    pub is_newey_west: bool,
    /// The most that one event in any period adds to the logarithm.
    pub shift: f64,
}

impl SeriesDesign {
    pub fn of(analysis: &Analysis) -> SeriesDesign {
        let change = analysis.date(CHANGE_SETTING).expect("the signature requires it");
        let unit = analysis.calendar_groups().expect("`period:` has a default").period;
        let holding = unit.number_of(change);
        let mixed_period = (unit.first_day(holding) != change).then_some(holding);
        let model = SegmentedModel {
            first_after: holding + i32::from(mixed_period.is_some()),
            has_slope: analysis.choice("slope") == Some("true"),
            cycle: if analysis.choice("season") == Some("true") { unit.per_year() } else { 1 },
        };
        SeriesDesign { change, unit, model, mixed_period }
    }

    fn coefficients(&self) -> impl Iterator<Item = usize> {
        [STEP].into_iter().chain(self.model.has_slope.then_some(SLOPE)).chain([TREND])
    }

    /// 0 before the change, and 1 after it.
    fn side_of(&self, number: i32) -> usize {
        usize::from(number >= self.model.first_after)
    }
}

pub(super) fn compute<'a>(input: &Input<'a>) -> Result<TimeSeriesResults<'a>, Diagnostic> {
    let design = SeriesDesign::of(input.analysis);
    let is_complete = input.frame.complete_rows_apart_from(Some(SUBGROUPS.name));
    let rows = AnalysisRows::at_risk_among(input, &is_complete);
    let incidence = incidence::compute_among(input, &rows)?;
    if incidence.groups.series.groups.len() > 2 {
        return Err(Diagnostic::error("`by:` must form two groups here, and it forms more")
            .at(input.analysis.span_of(BY.name))
            .note("one is the series that the change applied to, and the other its control")
            .help("write a condition that holds in the first, as in `by: region = \"north\"`"));
    }
    let models = fit_models(input, &design, &rows, &incidence);
    let subgroups = in_each_subgroup(input, &rows, |_, rows| {
        Ok(fit_models(input, &design, &rows, &incidence::compute_among(input, &rows)?))
    })?;
    Ok(TimeSeriesResults { design, incidence, models, subgroups })
}

fn fit_models(
    input: &Input,
    design: &SeriesDesign,
    rows: &AnalysisRows,
    incidence: &IncidenceResults,
) -> SeriesModels {
    let mut periods = vec![Vec::new(); incidence.groups.series.groups.len()];
    for (group, series, number) in incidence.groups.dated() {
        let (total, _) = incidence.rates.crude[group];
        if design.mixed_period != Some(number) {
            periods[series]
                .push((group, PeriodCount { number, events: total.events, time: total.time }));
        }
    }
    let lags = match input.analysis.option("lags") {
        Some(OptionValue::Count(lags)) => lags,
        _ => default_lags(periods.iter().map(Vec::len).max().unwrap_or(0)),
    };
    let events = events_by_side(input, design, rows, incidence, &periods);
    let series = periods.iter().zip(events.chunks(2)).map(|(periods, events)| {
        fit_series(input, design, periods, [events[0].clone(), events[1].clone()], lags)
    });
    let series = Vec::from_iter(series);
    let effects = match (&series[..], input.frame.variables(BY.name).next()) {
        ([control, changed], _) => {
            effects(design, &[(1.0, &changed.fit), (-1.0, &control.fit)], lags)
        }
        ([only], None) => only.effects.clone(),
        _ => effects(design, &[(1.0, &Err("`by:` forms fewer than two groups"))], lags),
    };
    let has_small_count =
        incidence.by_group.iter().any(|rate| input.policy.is_small(rate.events.people));
    let events = rows.tally_events(input.frame, 1, |_| Some(0)).remove(0);
    SeriesModels { series, lags, events, has_small_count, effects }
}

/// For each series, the events of its fitted periods before the change, and those after.
fn events_by_side(
    input: &Input,
    design: &SeriesDesign,
    rows: &AnalysisRows,
    incidence: &IncidenceResults,
    periods: &[Vec<(usize, PeriodCount)>],
) -> Vec<Members> {
    let times = &input.follow_up().entries;
    rows.tally_events(input.frame, 2 * periods.len(), |row| {
        let series = incidence.groups.series.of_row[row];
        let number = design.unit.number_of(input.frame.index[row]?.plus_days(times[row].end));
        periods[series].binary_search_by_key(&number, |(_, period)| period.number).ok()?;
        Some(2 * series + design.side_of(number))
    })
}

fn fit_series(
    input: &Input,
    design: &SeriesDesign,
    periods: &[(usize, PeriodCount)],
    events: [Members; 2],
    lags: u64,
) -> FittedSeries {
    let model = design.model;
    let groups = [0, 1].map(|side| {
        let on_side = periods.iter().filter(|(_, period)| design.side_of(period.number) == side);
        Vec::from_iter(on_side.map(|(group, _)| *group))
    });
    let fit = if groups[0].len() < LEAST_PERIODS {
        Err("fewer than 3 periods come before the change")
    } else if groups[1].len() < LEAST_PERIODS {
        Err("fewer than 3 periods come after the change")
    } else if periods.len() <= model.cycle as usize {
        Err("seasons take more than a year of periods")
    } else if periods.len() < model.coefficient_count() + 2 {
        Err("there are too few periods for the model’s terms")
    } else if events.iter().any(|events| events.rows == 0) {
        Err("one side of the change has no events")
    } else {
        model.fit(&Vec::from_iter(periods.iter().map(|(_, period)| *period))).map_err(why_no_fit)
    };
    let mut rates = Vec::new();
    if let Ok(fit) = &fit {
        // Together, the rates of many periods would give the coefficients with too many digits.
        let people = events[0].people.min(events[1].people);
        let coefficients = fit.coefficients.map_with_location(|at, _, value| {
            let se = (fit.quasi_variance(at) / fit.dispersion.min(1.0)).sqrt();
            input.policy.round_estimate(value, Uncertainty { se, people })
        });
        let per = input.analysis.count(PER) as f64;
        rates.extend(periods.iter().map(|(group, PeriodCount { number, .. })| {
            let [fitted, unchanged] = [true, false].map(|is_changed| {
                per * libm::exp(model.terms(*number, is_changed).dot(&coefficients))
            });
            (*group, fitted, (*number >= model.first_after).then_some(unchanged))
        }));
    }
    let effects = effects(design, &[(1.0, &fit)], lags);
    FittedSeries { groups, events, fit, rates, effects }
}

fn why_no_fit(error: ModelError) -> &'static str {
    match error {
        ModelError::Infinite => "too few periods have an event",
        ModelError::Aliased => "the periods cannot tell the change from the seasons",
        _ => Estimate::why_none(error, false),
    }
}

/// Of the sum of some fits, each with its sign.
fn effects(
    design: &SeriesDesign,
    fits: &[(f64, &Result<SegmentedFit, &'static str>)],
    lags: u64,
) -> Vec<(usize, MaybeSeriesEffect)> {
    let fits = fits.iter().map(|(sign, fit)| fit.as_ref().map(|fit| (*sign, fit)));
    let fits: Result<Vec<_>, _> = fits.collect();
    Vec::from_iter(design.coefficients().map(|coefficient| match &fits {
        Ok(fits) => (coefficient, Ok(effect(fits, coefficient, lags))),
        Err(reason) => (coefficient, Err(**reason)),
    }))
}

fn effect(fits: &[(f64, &SegmentedFit)], coefficient: usize, lags: u64) -> SeriesEffect {
    let value = fits.iter().map(|(sign, fit)| sign * fit.coefficients[coefficient]).sum();
    let quasi: f64 = fits.iter().map(|(_, fit)| fit.quasi_variance(coefficient)).sum();
    let newey_west = newey_west_variance(fits, coefficient, lags);
    let standard_error = quasi.max(newey_west).sqrt();
    let influences = fits.iter().flat_map(|(_, fit)| &fit.influences);
    SeriesEffect {
        contrast: Contrast { value, standard_error },
        is_newey_west: newey_west > quasi,
        shift: influences.map(|(.., influence)| influence[coefficient].abs()).fold(0.0, f64::max),
    }
}

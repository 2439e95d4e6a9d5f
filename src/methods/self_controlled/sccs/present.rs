//! What a report says of a case series.

use super::assumptions::*;
use super::compute::CaseSeries;
use super::controls::SeriesOfControls;
use crate::methods::self_controlled::counts::CaseTotals;
use crate::methods::self_controlled::exhibits::WithinPersonReport;
use crate::methods::self_controlled::settings::{AGE_GROUPS, counts_all_events, has_season, times};
use crate::methods::self_controlled::subgroups::show_subgroups;
use crate::methods::shared::controls::{Calibration, record_controls, show_controls};
use crate::methods::shared::estimates::EffectMeasure;
use crate::methods::shared::input::Input;
use crate::phrase;
use crate::results::*;
use crate::stats::rates::RateInterval;

/// A check fails if its whole interval is beyond this ratio, or its inverse.
const TOLERATED_RATIO: f64 = 1.25;

fn measure() -> EffectMeasure {
    let fitted_by = "conditional maximum likelihood";
    EffectMeasure { fitted_by, ..EffectMeasure::ratio("rate_ratio", "rate ratio", "RR") }
}

pub fn present(input: &Input, series: &CaseSeries, draft: &mut Draft) {
    let outcome = input.follow_up().label.as_str();
    let totals = show_summary(input, series, draft);
    let report = WithinPersonReport::new(input, &series.model, (measure(), outcome), totals, draft);
    report.show_terms(vec![model_note(input).into()], draft);
    report.show_time(draft);
    if let Some(calibration) = Calibration::of(input) {
        calibration.quote(draft);
        let exposure = &series.model.terms[0];
        if let Some((class, title)) = exposure.named_classes().next() {
            let row = (exposure.classes[class].key.as_str(), title);
            calibration.show(input, row, outcome, measure(), draft);
        }
        // Those of a list of outcomes are shown once, by the list.
        if !input.analysis.is_hidden {
            show_controls(calibration.source, "adjusted", |_| Some(outcome.to_owned()), draft);
        }
    }
    show_subgroups(&report, &series.subgroups, draft);
    if let Some(checks) = &series.checks {
        show_weeks(checks, totals, draft);
        show_checks(checks, totals, draft);
    }
}

pub fn present_controls(input: &Input, fitted: &SeriesOfControls, draft: &mut Draft) {
    let groups = [("In the window".to_owned(), draft.population(&fitted.entries))];
    record_controls(input, &fitted.controls, &groups, measure(), draft);
}

fn show_summary(input: &Input, series: &CaseSeries, draft: &mut Draft) -> CaseTotals {
    let CaseSeries { entries, incomplete, model, .. } = series;
    let all = draft.population(entries);
    let others = entries.without(&model.cases.size).without(incomplete);
    let parts = draft.partition(all, [&model.cases.size, incomplete, &others]);
    let cases = draft.keep(parts[0], Keep::Headline);
    let events_repeat = counts_all_events(input.analysis);
    let outcome = &input.follow_up().label;
    let mut words = phrase![
        "Among ",
        input.population(all, entries),
        ", ",
        cases,
        format!(" had “{outcome}” while observed")
    ];
    let mut events = cases;
    if events_repeat {
        events = draft.count_kept(&model.cases.events, Keep::Headline);
        words = phrase![words, ", with ", draft.of_records(events), " events in all"];
    }
    draft
        .set_values(["cases", "events", "n_incomplete"], [cases, events, parts[1]].map(Into::into));
    words = words.then(". Each of these cases is compared with itself.");
    if incomplete.rows > 0 {
        words = phrase![words, " Left out were cases with a missing value (", parts[1], ")."];
    }
    if series.has_gaps {
        words =
            words.then(" Days on which a value is missing were left out, with any event on them.");
    }
    draft.show(words);
    CaseTotals { entries: all, cases, events, events_repeat, has_days: true }
}

fn model_note(input: &Input) -> String {
    let has_ages = !times(input.analysis, &AGE_GROUPS).is_empty();
    let time = match (has_ages, has_season(input.analysis)) {
        (true, true) => "age, month and ",
        (true, false) => "age and ",
        (false, true) => "month and ",
        (false, false) => "",
    };
    format!(
        "RR, rate ratio (relative incidence), by conditional Poisson regression. Each is adjusted for all that does not change within a person, and for {time}any other rows. Days are those of the cases."
    )
}

fn show_weeks(checks: &AssumptionChecks, totals: CaseTotals, draft: &mut Draft) {
    if checks.by_week.is_empty() {
        return;
    }
    let panels = checks.by_week.iter().map(|(start, weeks)| {
        let mut series = vec![Vec::new(), Vec::new()];
        for week in weeks {
            let events = draft.count_kept(&week.events, Keep::Minor);
            if totals.events_repeat {
                draft.of_records(events);
            }
            series[0].push(events.into());
            series[1].push(record_expected(week, totals, &Basis::of_test([events]), draft));
        }
        (format!("Days since {start}"), series)
    });
    let chart = Histograms {
        axes: ["Days", "Events"],
        cuts: WEEKS.skip(1).map(|week| (7 * week).to_string().replace('-', "−")).collect(),
        series: vec!["Observed".to_owned(), "Expected without exposure".to_owned()],
        panels: panels.collect(),
    };
    let caption = "Events in each week before and after exposure, and those that the model expects on the same days without it. Time counts from the latest exposure, or else from the next.";
    draft.show_figure("time_since_exposure", caption, Chart::Histograms(chart));
}

fn show_checks(checks: &AssumptionChecks, totals: CaseTotals, draft: &mut Draft) {
    let headings =
        ["Assumption", "Days looked at", "Events", "Expected", "Ratio (95% CI)", "Verdict"];
    let mut grid = Grid::new("Checks of the assumptions of the case series.", headings);
    let cells = record_ratio(&checks.before_end, totals, draft);
    let title = ["Events do not end observation", &format!("The last {LAST_DAYS} observed")];
    add_check(("ends_observation", title), cells, true, &mut grid, draft);
    if let Some(before) = &checks.before_exposure {
        let cells = record_ratio(before, totals, draft);
        let days = format!("The {DAYS_BEFORE_EXPOSURE} before exposure");
        let title = ["Events do not put off exposure", &days];
        add_check(("delays_exposure", title), cells, false, &mut grid, draft);
        let title = ["Events do not lead to exposure", &days];
        add_check(("prompts_exposure", title), cells, true, &mut grid, draft);
    }
    grid.note(format!(
        "Expected events are those of the fitted model, so a check finds only what no term allows for. A check fails if the whole interval is above {TOLERATED_RATIO} or, for putting off, below {}; with few events, passing says little.",
        1.0 / TOLERATED_RATIO
    ));
    grid.note("If events end observation, the rate ratios may be biased either way. If they put off exposure the ratios are too high, and if they lead to it too low; a window before exposure allows for that where it is brief.");
    draft.show(grid);
}

/// The events, those expected, and their ratio with its exact limits.
fn record_ratio(found: &ObservedAndExpected, totals: CaseTotals, draft: &mut Draft) -> [CellId; 5] {
    let events = totals.part_of_events(totals.events, &found.events, draft);
    let basis = Basis { reveals: vec![events], ..Basis::resting_on([totals.cases]) };
    let people = draft.members(totals.cases).people;
    let expected = record_expected(found, totals, &basis, draft);
    let ratio = RateInterval::Exact.rate(found.events.rows as f64, found.expected, None);
    let [ratio, lower, upper] = draft.interval(ratio, Scale::Amount, people, Format::Ratio, &basis);
    [events.into(), expected, ratio, lower, upper]
}

/// Where the model has a term for these days, this equals the events observed.
fn record_expected(
    found: &ObservedAndExpected,
    totals: CaseTotals,
    of_observed: &Basis,
    draft: &mut Draft,
) -> CellId {
    let mut basis = of_observed.clone();
    basis.rests_on.push(totals.cases);
    let people = draft.members(totals.cases).people;
    let uncertainty = Uncertainty { se: found.expected.max(0.0).sqrt(), people };
    draft.estimate(found.expected, uncertainty, Format::Decimals(1), &basis)
}

fn add_check(
    (key, [assumption, days]): (&str, [&str; 2]),
    cells: [CellId; 5],
    is_of_excess: bool,
    grid: &mut Grid,
    draft: &mut Draft,
) {
    let [events, expected, ratio, lower, upper] = cells;
    let verdict = match is_of_excess {
        true => draft.verdict(lower, Threshold::AtMost(TOLERATED_RATIO)),
        false => draft.verdict(upper, Threshold::AtLeast(1.0 / TOLERATED_RATIO)),
    };
    let columns = ["events", "expected", "ratio", "lower", "upper"];
    draft.row("checks", key, columns.into_iter().zip(cells).chain([("verdict", verdict)]));
    let interval = Phrase::interval([ratio, lower, upper], Scale::Ratio);
    grid.row(assumption, [days.into(), events.into(), expected.into(), interval, verdict.into()]);
}

//! What a report says of a case-crossover.

use super::compute::CaseCrossover;
use crate::base::text::join;
use crate::methods::self_controlled::counts::{CaseTotals, PeriodCells};
use crate::methods::self_controlled::exhibits::WithinPersonReport;
use crate::methods::self_controlled::settings::{CONTROL_DAYS, time_controls, times};
use crate::methods::self_controlled::subgroups::show_subgroups;
use crate::methods::shared::estimates::EffectMeasure;
use crate::methods::shared::input::Input;
use crate::phrase;
use crate::results::*;

const OF_CASES: &str = "OR, odds ratio, by conditional logistic regression. Each is adjusted for all that does not change within a person, and for any other rows.";
const UNCORRECTED: &str = "If exposure becomes more common over time, the odds ratio is too high.";
const CORRECTED: &str = "Each is the odds ratio of the cases over that of the time controls, who are taken to have the same trend in exposure.";

pub fn present(input: &Input, crossover: &CaseCrossover, draft: &mut Draft) {
    let model = &crossover.model;
    let [entries, cases, controls] = show_summary(input, crossover, draft);
    let totals =
        CaseTotals { entries, cases, events: cases, events_repeat: false, has_days: false };
    let fitted_by = "conditional maximum likelihood";
    let measure =
        EffectMeasure { fitted_by, ..EffectMeasure::ratio("odds_ratio", "odds ratio", "OR") };
    let outcome = input.cohorts[0].label.as_str();
    let mut report = WithinPersonReport::new(input, model, (measure, outcome), totals, draft);
    let of_controls = CaseTotals { cases: controls, events: controls, ..totals };
    let terms = model.time_controls.iter().flat_map(|counts| &counts.terms);
    report.classes_of_time_controls = terms.map(|term| of_controls.record(term, draft)).collect();
    let caveat = if model.time_controls.is_some() { CORRECTED } else { UNCORRECTED };
    report.show_terms(vec![format!("{OF_CASES} {caveat}").into()], draft);
    if model.time_controls.is_some() {
        show_trend(&report, of_controls, draft);
    }
    show_subgroups(&report, &crossover.subgroups, draft);
}

/// Gives the counts of all entries, of the cases and of the time controls.
fn show_summary(input: &Input, crossover: &CaseCrossover, draft: &mut Draft) -> [CountId; 3] {
    let CaseCrossover { entries, unobserved, incomplete, model, .. } = crossover;
    let all = draft.population(entries);
    let controls = model.time_controls.as_ref().map(|counts| counts.size.clone());
    let controls = controls.unwrap_or_else(|| std::iter::empty().collect());
    let parts = draft.partition(all, [&model.cases.size, &controls, unobserved, incomplete]);
    let [cases, controls] = [parts[0], parts[1]].map(|count| draft.keep(count, Keep::Headline));
    let informative = draft.part_of(cases, &crossover.informative);
    let names = ["cases", "informative", "n_unobserved", "n_incomplete"];
    draft.set_values(names, [cases, informative, parts[2], parts[3]].map(Into::into));
    let lags = join(times(input.analysis, &CONTROL_DAYS).iter().map(|(lag, _)| lag), "and");
    let mut words = phrase![
        "In each of ",
        cases,
        format!(
            " cases, the day of the event is compared with the same person {lags} earlier. Exposure differs between those days in "
        ),
        informative,
        ", and only these bear on its odds ratio."
    ];
    if !time_controls(input.analysis).is_empty() {
        draft.value("time_controls", controls);
        words = phrase![words, " The same days are compared in ", controls, " time controls."];
    }
    let reasons = ["not observed throughout all windows", "with a missing value"];
    for (count, reason) in parts[2..].iter().zip(reasons) {
        if draft.rows(*count) > 0 {
            words = phrase![words, format!(" Left out were those {reason} ("), *count, ")."];
        }
    }
    draft.show(words);
    [all, cases, controls]
}

/// The two odds ratios whose quotient is the corrected one.
fn show_trend(report: &WithinPersonReport, of_controls: CaseTotals, draft: &mut Draft) {
    let headings = ["Variable", "Cases: OR (95% CI)", "Time controls: OR (95% CI)"];
    let mut grid =
        Grid::new("Odds ratios before the correction for a trend in exposure.", headings);
    let fitted = &report.model.fitted;
    for (at, term) in report.model.exposures().iter().enumerate() {
        for (class, title) in term.named_classes() {
            let of_cases = (report.totals, &report.classes[at]);
            let of_controls = (of_controls, &report.classes_of_time_controls[at]);
            let rows = [
                ("uncorrected", fitted.uncorrected(at, class - 1), of_cases),
                ("trend", fitted.trend(at, class - 1), of_controls),
            ];
            let line = rows.map(|(table, estimate, (totals, classes))| {
                let basis = totals.basis(&[classes[0], classes[class]], report.is_exact());
                let cells = report.cells(estimate, &basis, draft);
                let exposed = Some(classes[class]).filter(|_| term.is_discrete);
                let fields =
                    [exposed.map(PeriodCells::fields).unwrap_or_default(), cells.fields.clone()];
                draft.row(table, &term.classes[class].key, fields.concat());
                cells.phrase(Scale::Ratio)
            });
            grid.row(format!("{title}{}", term.unit), line);
        }
    }
    draft.show(grid);
}

//! `cox`: crude and adjusted hazard ratios, and a test of proportional hazards.

use rayon::prelude::*;

use super::models::Models;
use super::table::{Estimates, Measure};
use super::{ADJUST, EXPOSURE};
use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::dependence::{CLUSTER, Dependence, STRATA, Sets};
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::person_years::person_years_by;
use crate::methods::shared::rows::Rows;
use crate::methods::shared::settings::REFERENCE;
use crate::methods::shared::settings::{FOLLOWED_OUTCOME, SPLIT, SPLIT_NOTE};
use crate::methods::shared::terms::{Predictor, columns, predictors};
use crate::phrase;
use crate::plan::{Signature, Varied, Yields};
use crate::results::{Basis, Draft, Format, Phrase, Uncertainty};
use crate::stats::ChiSquared;
use crate::stats::cox::Cox;

const COLUMNS: &[&str] = &[
    "n",
    "events",
    "person_years",
    "coefficient",
    "se",
    "hazard_ratio",
    "lower",
    "upper",
    "p",
    "log10_p",
    "method",
    "reason",
];
const HAZARD_RATIO: Measure =
    Measure { column: "hazard_ratio", name: "hazard ratio", letters: "HR", events: "events" };

pub static COX: Method = Method {
    signature: Signature {
        name: "cox",
        summary: "Crude and adjusted hazard ratios",
        technique: "estimated hazard ratios by Cox regression",
        settings: &[FOLLOWED_OUTCOME, EXPOSURE, ADJUST, REFERENCE, STRATA, CLUSTER, SPLIT],
        at_least_one: &[&["outcome"], &["exposure", "adjust"]],
        at_most_one: &[],
        yields: Yields {
            values: &[
                "n",
                "n_incomplete",
                "n_not_at_risk",
                "events",
                "person_years",
                "proportional_p",
                "proportional_log10_p",
            ],
            tables: &[
                ("crude", COLUMNS),
                ("adjusted", COLUMNS),
                ("proportional", &["statistic", "df", "p", "log10_p"]),
                ("vary", &["hazard_ratio", "lower", "upper", "p", "n", "events"]),
            ],
        },
        draws: None,
        takes_weights: true,
        varied: Varied { table: "adjusted", estimate: Some(("Hazard ratio", true)) },
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    let (follow_up, rows) = (input.follow_up(), Rows::at_risk(input));
    let predictors = predictors(input, &["exposure", "adjust"], &rows)?;
    let totals = rows.record(input, draft);
    let dependence =
        Dependence::new(input, &rows.used, totals.size.rows > totals.size.people, Sets::Strata);
    let spells = rows.spells(input, dependence.weights.as_deref());
    let cox = Cox::new(&spells, dependence.strata.as_deref(), dependence.clusters.as_deref());
    let mut tests = None;
    let models = match (totals.size.rows, totals.events.rows) {
        (0, _) => Err(input.why_empty()),
        (_, 0) => Err("no one has the outcome"),
        _ => {
            let adjusted = cox.fit(&columns(&predictors));
            tests = adjusted
                .as_ref()
                .ok()
                .and_then(|model| model.proportional_hazards(&runs(&predictors)));
            let crude =
                predictors.par_chunks(1).map(|own| cox.fit(&columns(own)).map(|model| model.fit));
            Ok(Models {
                adjusted: adjusted.map(|model| model.fit),
                crude: crude.collect(),
                is_adjusted_for: vec![true; predictors.len()],
            })
        }
    };

    let mut estimates =
        Estimates::new(input, draft, HAZARD_RATIO, &follow_up.label, &rows, &totals, &dependence);
    let years = person_years_by(input, 1, |row| rows.case_of(row).map(|_| 0));
    let years = years[0].write(estimates.draft, totals.n, estimates.events);
    estimates.draft.value("person_years", years);
    let kind = if dependence.weights.is_some() { "Weighted Cox" } else { "Cox" };
    let strata = dependence
        .stratified_by
        .as_ref()
        .map(|by| format!(", stratified by {by},"))
        .unwrap_or_default();
    let start = phrase![
        format!("{kind} regression{strata} of “{}” among ", follow_up.label),
        input.population(totals.n, &totals.size)
    ];
    estimates.draft.show(phrase![
        start,
        ", with ",
        estimates.events,
        " events in ",
        years,
        " person-years.",
        totals.left_out.clone()
    ]);
    estimates.write(&predictors, &models);

    let mut notes = vec![phrase!["Tied events follow Efron’s method."]];
    if follow_up.has_competitor {
        notes.push(phrase!["A competing event ends follow-up, so the hazards are cause-specific."]);
    }
    notes.extend(input.frame.is_split.then(|| phrase![SPLIT_NOTE]));
    notes.push(proportional(&mut estimates, &predictors, tests));
    estimates.show(&models, notes);
    Ok(())
}

/// Each predictor's columns, and then all of them.
fn runs(predictors: &[Predictor]) -> Vec<std::ops::Range<usize>> {
    let mut end = 0;
    let mut runs: Vec<_> = predictors
        .iter()
        .map(|own| {
            end..{
                end += own.terms.len();
                end
            }
        })
        .collect();
    runs.push(0..end);
    runs
}

/// Writes the table `proportional`, and gives a note for the reader.
fn proportional(
    estimates: &mut Estimates,
    predictors: &[Predictor],
    tests: Option<Vec<Option<ChiSquared>>>,
) -> Phrase {
    let tests = tests.unwrap_or_else(|| vec![None; predictors.len() + 1]);
    let keys = predictors.iter().map(|own| own.variable.name.as_str()).chain(["(all)"]);
    let all = Basis::resting_on(estimates.counts.iter().flatten().copied());
    let bases = estimates
        .counts
        .iter()
        .map(|counts| Basis::resting_on(counts.iter().copied()))
        .chain([all]);
    let people = estimates.totals.size.people;
    let (draft, mut p_values) = (&mut *estimates.draft, Vec::new());
    for ((key, test), basis) in keys.zip(&tests).zip(bases) {
        let [p, log10_p] = draft.p_value(test.map(ChiSquared::ln_p), &basis);
        let statistic = test.map(|test| test.statistic);
        let uncertainty = Uncertainty::of_statistic(statistic, people);
        let statistic = draft.estimate(statistic, uncertainty, Format::Decimals(2), &basis);
        let degrees =
            draft.number(test.map(|test| test.degrees as f64), Format::Whole, &Basis::default());
        draft.row(
            "proportional",
            key,
            [("statistic", statistic), ("df", degrees), ("p", p), ("log10_p", log10_p)],
        );
        p_values.push([p, log10_p]);
    }
    let [p, log10_p] = p_values[predictors.len()];
    draft.value("proportional_p", p);
    draft.value("proportional_log10_p", log10_p);
    if tests[predictors.len()].is_none() {
        return phrase![
            "Proportional hazards cannot be tested: that needs finite estimates, and events on several days."
        ];
    }
    let mut note = phrase![
        "Test of proportional hazards, in which a small value means that a ratio changes with time: p-value ",
        p
    ];
    let exposures: Vec<_> = predictors
        .iter()
        .zip(p_values)
        .filter(|(own, _)| own.variable.group == "exposure")
        .collect();
    if predictors.len() > 1 && !exposures.is_empty() {
        note = note.then(" for the model");
        for (own, [p, _]) in exposures {
            note = phrase![note, "; ", p, " for ", format!("“{}”", own.variable.label)];
        }
    }
    note.then(".")
}

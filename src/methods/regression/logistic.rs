//! `logistic`: crude and adjusted odds ratios, conditional on any strata or matched sets.

use super::models::Models;
use super::table::{Estimates, Measure};
use super::{ADJUST, EXPOSURE};
use crate::base::decimal::show;
use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::dependence::{CLUSTER, Dependence, STRATA, Sets};
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::REFERENCE;
use crate::methods::shared::terms::{Predictor, columns, predictors};
use crate::methods::shared::yes_or_no::{self, CENSORED, OUTCOME, design};
use crate::phrase;
use crate::plan::{OptionType, Role, Setting, Signature, Varied, Yields};
use crate::results::Draft;
use crate::stats::conditional::Strata;
use crate::stats::logistic;

const COLUMNS: &[&str] = &[
    "n",
    "events",
    "coefficient",
    "se",
    "odds_ratio",
    "lower",
    "upper",
    "p",
    "log10_p",
    "method",
    "reason",
];
const ODDS_RATIO: Measure =
    Measure { column: "odds_ratio", name: "odds ratio", letters: "OR", events: "cases" };

const SCREEN: Setting = Setting {
    name: "screen_p",
    role: Role::Option(OptionType::Share { default: None }),
    meaning: "the crude p-value that a variable must be under to enter the adjusted model",
};

pub static LOGISTIC: Method = Method {
    signature: Signature {
        name: "logistic",
        summary: "Crude and adjusted odds ratios",
        technique: "estimated odds ratios by logistic regression (with Firth’s penalty in case of separation)",
        settings: &[OUTCOME, EXPOSURE, ADJUST, REFERENCE, STRATA, CLUSTER, CENSORED, SCREEN],
        at_least_one: &[&["outcome"], &["exposure", "adjust"]],
        at_most_one: &[],
        yields: Yields {
            values: &["n", "n_incomplete", "n_censored", "n_not_at_risk", "events", "intercept"],
            tables: &[
                ("crude", COLUMNS),
                ("adjusted", COLUMNS),
                ("vary", &["odds_ratio", "lower", "upper", "p", "n", "events"]),
            ],
        },
        draws: None,
        takes_weights: true,
        varied: Varied { table: "adjusted", estimate: Some(("Odds ratio", true)) },
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    let (label, rows) = yes_or_no::classify(input)?;
    let predictors = predictors(input, &["exposure", "adjust"], &rows)?;
    let totals = rows.record(input, draft);
    let dependence =
        Dependence::new(input, &rows.used, totals.size.rows > totals.size.people, Sets::Strata);
    let (weights, clusters) = (dependence.weights.as_deref(), dependence.clusters.as_deref());
    if weights.is_some() && dependence.strata.is_some() {
        let error = Diagnostic::error("a conditional logistic model cannot take weights")
            .at(input.analysis.span_of("strata"));
        return Err(error.help("move these variables to `adjust:`, or to the weighting's `on:`"));
    }
    let outcome: Vec<bool> = rows.used.iter().filter_map(|row| rows.case_of(*row)).collect();
    let strata = dependence.strata.as_ref().map(|strata| Strata::new(&outcome, strata, clusters));
    let obstacle = match (totals.size.rows, totals.events.rows) {
        (0, _) => Some(input.why_empty()),
        (_, 0) => Some("no one has the outcome"),
        (all, cases) if all == cases => Some("everyone has the outcome"),
        _ if strata.as_ref().is_some_and(Strata::is_empty) => {
            Some("no stratum has both a case and a non-case")
        }
        _ => None,
    };
    let fit = |predictors: &[&Predictor]| match &strata {
        Some(strata) => strata.fit(&columns(predictors.iter().copied())),
        None => logistic::fit(
            &columns(predictors.iter().copied()),
            logistic::Rows { outcome: &outcome, weights, clusters },
        ),
    };
    let screen = input.analysis.number(SCREEN.name);
    let models = obstacle.map_or_else(|| Ok(Models::new(&predictors, screen, fit)), Err);

    let mut estimates =
        Estimates::new(input, draft, ODDS_RATIO, label, &rows, &totals, &dependence);
    let kind = match (&dependence.stratified_by, weights) {
        (Some(strata), _) => format!("Conditional logistic regression, within each {strata},"),
        (None, Some(_)) => "Weighted logistic regression".to_owned(),
        (None, None) => "Logistic regression".to_owned(),
    };
    let start =
        phrase![format!("{kind} of “{label}” among "), input.population(totals.n, &totals.size)];
    let summary = phrase![
        start,
        ", with ",
        estimates.events,
        " cases.",
        totals.left_out.clone(),
        design(input, &rows)
    ];
    estimates.draft.show(summary);
    estimates.write(&predictors, &models);
    let whole = models.as_ref().ok().and_then(|models| models.adjusted.as_ref().ok());
    estimates.intercept(
        whole
            .filter(|fit| fit.coefficients.iter().all(Result::is_ok))
            .and_then(|fit| fit.intercept),
    );
    let note = screen.map(|screen| phrase![format!(
        "Only variables with a crude p under {} were adjusted for one another. Choosing them by the data makes their ratios too far from 1 and their intervals too narrow.",
        show(screen)
    )]);
    estimates.show(&models, Vec::from_iter(note));
    Ok(())
}

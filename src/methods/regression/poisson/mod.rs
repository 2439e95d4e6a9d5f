//! `poisson`: crude and adjusted rate ratios or, with robust errors, risk ratios.

mod compute;
mod present;

use super::estimation::{fit_controls, regress};
use super::exhibits::present_controls;
use super::settings::*;
use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::dependence::{CLUSTER, STRATA};
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::{REFERENCE, SPLIT};
use crate::methods::shared::yes_or_no::CENSORED;
use crate::plan::{OptionType, Role, Setting, Signature, VariableRole, Varied, Yields};
use crate::results::Draft;

const OUTCOME: Setting = Setting::variable(
    "outcome",
    VariableRole::Counted,
    "an `outcome` declaration or a count, for rates; a condition, for risks",
);
const PERSON_YEARS: Setting =
    Setting::variable("person_years", VariableRole::Amount, "the time in which a count arose");
const MEASURE: Setting = Setting {
    name: "measure",
    role: Role::Option(OptionType::Choice { words: &["rate", "risk"], has_default: false }),
    meaning: "what is compared; for risks, the column `risk_ratio` stands in place of `rate_ratio`",
};
const DISPERSION: Setting = Setting::choice(
    "dispersion",
    &["none", "quasi", "negative_binomial"],
    "how counts may vary more than Poisson’s",
);

const SIGNATURE: Signature = Signature {
    name: "poisson",
    summary: "Crude and adjusted rate ratios, or risk ratios",
    settings: &[
        OUTCOME,
        PERSON_YEARS,
        MEASURE,
        EXPOSURE,
        ADJUST,
        SUBGROUPS,
        REFERENCE,
        AT,
        STRATA,
        CLUSTER,
        SPLIT,
        DISPERSION,
        CENSORED,
        MARGINAL,
        IMPUTE,
        IMPUTE_WITH,
        SCREEN,
        SHOW,
        NEGATIVE_CONTROLS,
    ],
    ..REGRESSION
};

pub static POISSON: Method = Method {
    signature: Signature {
        technique: "estimated rate ratios by Poisson regression",
        refused: &[(
            "censored",
            "a rate uses each person’s own follow-up; for a risk, add `measure: risk`",
        )],
        yields: Yields {
            values: &[
                "n",
                "n_incomplete",
                "n_imputed",
                "n_not_at_risk",
                "n_earlier_outcome",
                "n_unmatched",
                "events",
                "person_years",
                "intercept",
                "dispersion",
                "theta",
                "mdrr",
                "null_mean",
                "null_sd",
                "ease",
                "controls_used",
            ],
            tables: regression_tables! {
                counts: ["n", "events", "person_years"],
                reference: ["reference_n", "reference_events", "reference_person_years"],
                ratio: ["rate_ratio"],
                vary: &["rate_ratio", "lower", "upper", "p", "n", "events"],
                more: [MARGINAL_TABLE, VARIED_MARGINAL_TABLE],
            },
        },
        for_risks: Some(&POISSON_FOR_RISKS.signature),
        takes_repeats: true,
        varied: Varied { table: "adjusted", estimate: Some(("Rate ratio", true)) },
        ..SIGNATURE
    },
    run: |input, draft| run(input, draft, false),
};

pub static POISSON_FOR_RISKS: Method = Method {
    signature: Signature {
        technique: "estimated risk ratios by Poisson regression with robust errors",
        refused: &[
            ("dispersion", "a risk ratio has robust errors, which need none"),
            (
                "person_years",
                "a risk has no time; for a rate, give a count or an `outcome` declaration",
            ),
            (
                "split",
                "a risk is of the whole follow-up; for variables that change, estimate a rate",
            ),
        ],
        yields: Yields {
            values: &[
                "n",
                "n_incomplete",
                "n_imputed",
                "n_censored",
                "n_not_at_risk",
                "events",
                "intercept",
                "mdrr",
                "null_mean",
                "null_sd",
                "ease",
                "controls_used",
            ],
            tables: regression_tables! {
                counts: ["n", "events"],
                reference: ["reference_n", "reference_events"],
                ratio: ["risk_ratio"],
                vary: &["risk_ratio", "lower", "upper", "p", "n", "events"],
                more: [MARGINAL_TABLE, VARIED_MARGINAL_TABLE],
            },
        },
        varied: Varied { table: "adjusted", estimate: Some(("Risk ratio", true)) },
        ..SIGNATURE
    },
    run: |input, draft| run(input, draft, true),
};

fn run(input: &Input, draft: &mut Draft, is_of_risks: bool) -> Result<(), Diagnostic> {
    let family = compute::PoissonFamily::new(input, is_of_risks)?;
    let measure = present::measure(is_of_risks);
    match input.analysis.is_of_controls {
        true => present_controls(input, &fit_controls(input, &family)?, measure, draft),
        false => present::present(input, &regress(input, &family)?, draft),
    }
    Ok(())
}

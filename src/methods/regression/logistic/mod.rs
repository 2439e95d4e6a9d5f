//! `logistic`: crude and adjusted odds ratios, conditional on any strata or matched sets.

mod compute;
mod present;

use super::estimation::{fit_controls, regress};
use super::exhibits::present_controls;
use super::settings::*;
use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::dependence::{CLUSTER, STRATA};
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::REFERENCE;
use crate::methods::shared::yes_or_no::{CENSORED, OUTCOME};
use crate::plan::{Signature, Varied, Yields};
use crate::results::Draft;

pub static LOGISTIC: Method = Method {
    signature: Signature {
        name: "logistic",
        summary: "Crude and adjusted odds ratios",
        technique: "estimated odds ratios by logistic regression (with Firth’s penalty in case of separation)",
        settings: &[
            OUTCOME,
            EXPOSURE,
            ADJUST,
            SUBGROUPS,
            REFERENCE,
            AT,
            STRATA,
            CLUSTER,
            CENSORED,
            MARGINAL,
            IMPUTE,
            IMPUTE_WITH,
            SCREEN,
            SHOW,
            NEGATIVE_CONTROLS,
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
                ratio: ["odds_ratio"],
                vary: &["odds_ratio", "lower", "upper", "p", "n", "events"],
                more: [MARGINAL_TABLE, VARIED_MARGINAL_TABLE],
            },
        },
        varied: Varied { table: "adjusted", estimate: Some(("Odds ratio", true)) },
        ..REGRESSION
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    let family = compute::LogisticFamily::new(input)?;
    match input.analysis.is_of_controls {
        true => {
            present_controls(input, &fit_controls(input, &family)?, present::measure(false), draft)
        }
        false => present::present(input, &regress(input, &family)?, draft),
    }
    Ok(())
}

//! `cox`: crude and adjusted hazard ratios, and a test of proportional hazards.

mod compute;
mod hazards;
mod present;

use super::estimation::fit_controls;
use super::exhibits::present_controls;
use super::settings::*;
use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::dependence::{CLUSTER, STRATA};
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::{FOLLOWED_OUTCOME, REFERENCE, SPLIT};
use crate::plan::{Signature, Varied, Yields};
use crate::results::Draft;

pub static COX: Method = Method {
    signature: Signature {
        name: "cox",
        summary: "Crude and adjusted hazard ratios",
        technique: "estimated hazard ratios by Cox regression",
        settings: &[
            FOLLOWED_OUTCOME,
            EXPOSURE,
            ADJUST,
            SUBGROUPS,
            REFERENCE,
            AT,
            STRATA,
            CLUSTER,
            SPLIT,
            hazards::TIME,
            hazards::HAZARD,
            IMPUTE,
            IMPUTE_WITH,
            SCREEN,
            SHOW,
            NEGATIVE_CONTROLS,
        ],
        at_most_one: &[
            &["screen_p", "subgroups"],
            &["screen_p", "impute"],
            &["negative_controls", "screen_p"],
            &["negative_controls", "impute"],
        ],
        refused: &[(
            "marginal",
            "a risk needs a time: use `survival` with `at:` on a `weight` sample, or for rates use `poisson`",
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
                "proportional_p",
                "proportional_log10_p",
                "mdrr",
                "null_mean",
                "null_sd",
                "ease",
                "controls_used",
            ],
            tables: regression_tables! {
                counts: ["n", "events", "person_years"],
                reference: ["reference_n", "reference_events", "reference_person_years"],
                ratio: ["hazard_ratio"],
                vary: &["hazard_ratio", "lower", "upper", "p", "n", "events"],
                more: [("proportional", &["statistic", "df", "p", "log10_p"])],
            },
        },
        takes_repeats: true,
        varied_differences: &[VARIED_CALIBRATED],
        varied: Varied { table: "adjusted", estimate: Some(("Hazard ratio", true)) },
        ..REGRESSION
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    if input.analysis.is_of_controls {
        let fits = fit_controls(input, &compute::CoxFamily)?;
        present_controls(input, &fits, hazards::measure(input, false), draft);
        return Ok(());
    }
    let results = compute::compute(input)?;
    present::present(input, &results, draft);
    Ok(())
}

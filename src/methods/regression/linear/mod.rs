//! `linear`: crude and adjusted differences in the mean of a number, by least squares.

mod compute;
mod present;

use super::settings::*;
use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::dependence::{CLUSTER, STRATA};
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::REFERENCE;
use crate::plan::{Setting, Signature, VariableRole, Varied, Yields};
use crate::results::Draft;

const OUTCOME: Setting =
    Setting::variable("outcome", VariableRole::Measurement, "the number that is explained");

pub static LINEAR: Method = Method {
    signature: Signature {
        name: "linear",
        summary: "Crude and adjusted differences in means",
        technique: "estimated differences in means by linear regression",
        settings: &[
            OUTCOME,
            EXPOSURE,
            ADJUST,
            SUBGROUPS,
            REFERENCE,
            AT,
            STRATA,
            CLUSTER,
            MARGINAL,
            IMPUTE,
            IMPUTE_WITH,
            SCREEN,
            SHOW,
        ],
        refused: &[
            ("split", "a number has no follow-up to cut; anchor the variables on `index`"),
            (
                "negative_controls",
                "differences in unlike units share no systematic error to calibrate by; give `outcome:` a list, and read each estimate",
            ),
        ],
        at_most_one: &[
            &["screen_p", "subgroups"],
            &["screen_p", "marginal"],
            &["screen_p", "impute"],
        ],
        varied_differences: &[VARIED_MARGINAL],
        yields: Yields {
            values: &["n", "n_incomplete", "n_imputed", "intercept"],
            tables: regression_tables! {
                counts: ["n"],
                reference: ["reference_n"],
                ratio: [],
                calibrated: [],
                vary: &["coefficient", "lower", "upper", "p", "n"],
                more: [MARGINAL_TABLE, VARIED_MARGINAL_TABLE],
            },
        },
        varied: Varied { table: "adjusted", estimate: Some(("Difference in means", false)) },
        ..REGRESSION
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    let results = compute::compute(input)?;
    present::present(input, &results, draft);
    Ok(())
}

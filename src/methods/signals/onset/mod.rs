//! `onset`: the time from the start of a drug to a reaction, among those who had one.

mod compute;
mod present;

use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::BY;
use crate::plan::{Setting, Signature, VariableRole, Varied, Yields};
use crate::results::Draft;

pub static ONSET: Method = Method {
    signature: Signature {
        name: "onset",
        summary: "The time to the onset of a reaction, with Weibull’s shape",
        technique: "summarised the time to onset by its median and quartiles and by a Weibull distribution (fitted by maximum likelihood to times from whole dates, counting an onset on the first day as half a day and leaving out any before it)",
        settings: &[
            Setting::variable(
                "days",
                VariableRole::ExactDays,
                "the days from the start of the drug to the reaction",
            ),
            BY,
        ],
        at_least_one: &[&["days"]],
        yields: Yields {
            values: &["n", "n_incomplete", "n_negative", "p", "log10_p"],
            tables: &[
                (
                    "groups",
                    &[
                        "n",
                        "median",
                        "q1",
                        "q3",
                        "scale",
                        "scale_lower",
                        "scale_upper",
                        "shape",
                        "shape_lower",
                        "shape_upper",
                        "hazard",
                    ],
                ),
                ("bands", &["n", "percent"]),
                ("curve", &["day", "n", "percent"]),
                ("vary", &["shape", "shape_lower", "shape_upper", "n", "median"]),
            ],
        },
        varied: Varied { table: "groups", estimate: Some(("Weibull’s shape", true)) },
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    present::present(input, &compute::compute(input)?, draft);
    Ok(())
}

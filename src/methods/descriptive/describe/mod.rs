//! `describe`: Table 1.

mod columns;
mod compute;
mod numbers;
mod present;
mod table;

use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::BY;
use crate::plan::{OptionType, Role, Setting, Signature, VariableRole, Varied, Yields};
use crate::results::Draft;

pub static DESCRIBE: Method = Method {
    signature: Signature {
        name: "describe",
        summary: "Characteristics of a cohort, overall and by group",
        technique: "summarised the variables, comparing any groups by standardised mean differences and tests",
        settings: &[
            Setting::variable(
                "variables",
                VariableRole::Described,
                "the numbers, conditions and categories to summarise",
            ),
            Setting { meaning: "conditions or categories whose levels are compared", ..BY },
            Setting {
                name: "bands",
                role: Role::Option(OptionType::Cuts),
                meaning: "cut points at which to count and draw each number",
            },
            Setting::choice(
                "numbers",
                &["both", "median", "mean"],
                "which summary of a number the report prints",
            ),
        ],
        at_least_one: &[&["variables"]],
        yields: Yields {
            values: &["n", "n_incomplete"],
            tables: &[
                ("summary", &["n", "percent", "mean", "sd", "median", "q1", "q3", "missing"]),
                ("tests", &["test", "statistic", "p", "log10_p", "smd", "reason"]),
                ("bands", &["n", "percent"]),
                ("groups", &["n", "percent"]),
                ("vary", &["n", "percent", "mean", "sd"]),
            ],
        },
        takes_weights: true,
        is_descriptive: true,
        varied: Varied { table: "summary", estimate: None },
        optional_tables: &[("bands", "bands")],
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    present::present(input, &compute::compute(input)?, draft);
    Ok(())
}

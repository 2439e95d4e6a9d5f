//! `meta`, which pools rows of data, and the pooling of sites' published results.

mod compute;
mod pooled;
mod present;
mod sites;

pub use sites::{SiteResults, pool_sites, pooling_paragraphs};

use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::input::{Input, Method};
use crate::plan::{Setting, Signature, VariableRole, Varied, Yields};
use crate::results::Draft;

pub static META: Method = Method {
    signature: Signature {
        name: "meta",
        summary: "Meta-analysis of an estimate in each row",
        technique: "pooled estimates by inverse variance",
        settings: &[
            Setting::variable("estimate", VariableRole::Amount, "each row’s estimate"),
            Setting::variable("se", VariableRole::Amount, "its standard error"),
            Setting::choice(
                "scale",
                &["linear", "log"],
                "whether both are of a difference, or of the logarithm of a ratio",
            ),
            Setting::variable("label", VariableRole::Described, "what each row is called"),
        ],
        at_least_one: &[&["estimate"], &["se"]],
        yields: Yields {
            values: &[
                "n",
                "n_incomplete",
                "tau2",
                "i2",
                "q",
                "q_p",
                "prediction_lower",
                "prediction_upper",
            ],
            tables: &[
                (
                    "pooled",
                    &[
                        "coefficient",
                        "se",
                        "ratio",
                        "lower",
                        "upper",
                        "p",
                        "log10_p",
                        "method",
                        "reason",
                    ],
                ),
                (
                    "studies",
                    &[
                        "coefficient",
                        "se",
                        "ratio",
                        "lower",
                        "upper",
                        "fixed_weight",
                        "random_weight",
                    ],
                ),
                ("vary", &["coefficient", "se", "ratio", "lower", "upper", "p"]),
            ],
        },
        varied: Varied { table: "pooled", estimate: None },
        ..Signature::DEFAULT
    },
    run,
};

/// For a Methods section.
pub(super) const POOLING_WORDS: &str = "We give the fixed effect, and the mean of random effects with τ² by restricted maximum likelihood and Hartung and Knapp’s interval, whose factor was at least 1. Heterogeneity was described by I², Cochran’s Q and, from three estimates up, a 95% prediction interval.";

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    present::present(input, &compute::compute(input)?, draft);
    Ok(())
}

//! `trial`: a target trial of starting a treatment within a grace period against never starting it,
//! emulated by cloning, censoring and weighting.

mod arms;
mod balance;
mod compute;
mod entries;
mod present;
mod protocol;
mod settings;
mod subgroups;
mod weights;

pub use protocol::trial_words;

use super::curves::contrasts::{
    CONTRAST_COLUMNS, MEAN_COLUMNS, VARIED_COLUMNS, VARIED_DIFFERENCES,
};
use crate::base::diagnostic::Diagnostic;
use crate::methods::shared::balance::variable_cells::BALANCE;
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::{FOLLOWED_OUTCOME, SPLIT};
use crate::methods::shared::subgroups::{INTERACTION_TABLE, SUBGROUP_TABLES, SUBGROUPS};
use crate::plan::{Signature, Varied, Yields};
use crate::results::Draft;
use settings::{ADJUST, AT, GRACE, RESAMPLES, STAY_ON, TREATMENT};

pub static TRIAL: Method = Method {
    signature: Signature {
        name: "trial",
        summary: "A target trial of starting a treatment, by cloning, censoring and weighting",
        technique: "emulated a target trial by cloning, censoring and weighting",
        settings: &[
            TREATMENT,
            GRACE,
            STAY_ON,
            FOLLOWED_OUTCOME,
            ADJUST,
            AT,
            SUBGROUPS,
            RESAMPLES,
            SPLIT,
        ],
        at_least_one: &[&["treatment"], &["grace"], &["outcome"]],
        refused: &[
            ("exposure", "name the events that start it in `treatment:`"),
            ("by", "the arms are the groups; for the effect within groups, use `subgroups:`"),
            ("cluster", "its intervals come from resampling people"),
        ],
        yields: Yields {
            values: &["n", "n_incomplete", "n_not_at_risk", "events", "started", "treated_before"],
            tables: &[
                ("arms", &["n", "events", "competing", "deviated", "max_weight"]),
                ("risk", &["day", "at_risk", "events", "risk", "se", "lower", "upper", "reason"]),
                ("contrast", CONTRAST_COLUMNS),
                ("restricted_mean", MEAN_COLUMNS),
                ("unweighted", &["risk", "days"]),
                ("weights", &["n", "effective_n", "mean", "q1", "median", "q3", "p99"]),
                BALANCE,
                subgroups::TABLE,
                INTERACTION_TABLE,
                ("at_risk", &["day", "n"]),
                ("curve", &["day", "risk", "lower", "upper"]),
                ("vary", &["risk", "lower", "upper", "n", "events"]),
                ("vary_contrast", VARIED_COLUMNS),
                ("vary_restricted_mean", VARIED_COLUMNS),
            ],
        },
        takes_terms: true,
        optional_tables: &SUBGROUP_TABLES,
        varied: Varied { table: "risk", estimate: Some(("Risk", false)) },
        varied_differences: VARIED_DIFFERENCES,
        ..Signature::DEFAULT
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<(), Diagnostic> {
    present::present(input, &compute::compute(input)?, draft);
    Ok(())
}

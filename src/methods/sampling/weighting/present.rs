//! What the weights do, and the balance that they give.

use crate::methods::sampling::balance::compute::BalancedSample;
use crate::methods::sampling::propensity::score_words;
use crate::methods::sampling::{ON, balance};
use crate::methods::shared::input::Input;
use crate::results::Draft;

pub(super) fn present(input: &Input, results: &BalancedSample, draft: &mut Draft) {
    let [(_, unexposed), (_, exposed)] = &results.names;
    let weights = match input.analysis.choice("weights").unwrap_or_default() {
        "overlap" => {
            "Overlap weights make both groups resemble those who could as well have been in either."
        }
        "exposed" => &format!("Odds weights make “{unexposed}” resemble “{exposed}”."),
        "stabilised" => {
            "Stabilised inverse-probability weights make both groups resemble the whole cohort."
        }
        _ => "Inverse-probability weights make both groups resemble the whole cohort.",
    };
    let exact = input.listed(ON.name).map(|labels| {
        format!("The score has a term for each combination of {labels}, and those that only one group has are left out.")
    });
    let sentences = [weights.to_owned()].into_iter().chain(score_words(input)).chain(exact);
    let description = Vec::from_iter(sentences).join(" ");
    balance::present::present(input, results, "weighting", description, draft);
}

//! How the sets were matched, and the balance that they give.

use crate::base::decimal::show;
use crate::base::text::join;
use crate::methods::sampling::balance::compute::BalancedSample;
use crate::methods::sampling::words::score_words;
use crate::methods::sampling::{ON, balance, sets};
use crate::methods::shared::input::Input;
use crate::results::Draft;

pub(super) fn present(input: &Input, results: &BalancedSample, draft: &mut Draft) {
    let [(_, unexposed), (_, exposed)] = &results.names;
    let ratio = match input.analysis.count("ratio") {
        1 => "one control".to_owned(),
        ratio if sets::drops_short(input) => format!("exactly {ratio} controls"),
        ratio => format!("up to {ratio} controls"),
    };
    let exact = input.listed(ON.name).map(|labels| format!("with the same {labels}"));
    let caliper = input.analysis.number("caliper").filter(|caliper| caliper.is_finite());
    let within =
        caliper.map(|width| format!(", within {} standard deviations of its logit", show(width)));
    let score = score_words(input).map(|words| format!(" {words}"));
    let nearest = score
        .as_ref()
        .map(|_| format!("nearest in propensity score{}", within.unwrap_or_default()));
    let first_caliper = input.labels(sets::CALIPERS.name).into_iter().next();
    let nearest = nearest.or(first_caliper.map(|label| format!("nearest in {label}")));
    let rules = join(exact.into_iter().chain(sets::caliper_words(input)).chain(nearest), "and");
    let description = format!(
        "Each of “{exposed}” was matched without replacement to {ratio} of “{unexposed}”, {rules}.{}",
        score.unwrap_or_default()
    );
    let [controls, matched] =
        balance::present::present(input, results, "matching", description, draft).kept;
    sets::record(input, matched, controls, draft);
}

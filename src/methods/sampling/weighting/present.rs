//! What the weights do, and the balance that they give.

use super::compute::WeightedSample;
use super::distribution::WeightDistribution;
use super::settings::{RETAINED, SCORE_RANGE, TRUNCATE, WEIGHTS};
use crate::base::decimal::show;
use crate::methods::sampling::words::{limit_sentence, retention_sentence, score_words};
use crate::methods::sampling::{ON, balance};
use crate::methods::shared::input::Input;
use crate::phrase;
use crate::results::*;

pub(super) fn present(input: &Input, results: &WeightedSample, draft: &mut Draft) {
    let [(_, unexposed), (_, exposed)] = &results.balance.names;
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
    let [range, cap] = [SCORE_RANGE, TRUNCATE].map(|it| limit_sentence(input.analysis, it.name));
    let retention =
        input.listed(RETAINED.name).map(|label| retention_sentence(&format!("{label} held")));
    let sentences = [Some(weights.to_owned()), score_words(input), exact, range, retention, cap];
    let description = Vec::from_iter(sentences.into_iter().flatten()).join(" ");
    let sizes = balance::present::present(input, &results.balance, "weighting", description, draft);
    match &results.distribution {
        Some(distribution) => {
            let summary = summary(input, distribution, sizes.kept, draft);
            show_dropped(input, results, sizes.n, draft);
            draft.show(summary);
            let grid = bands_table(results, distribution, sizes.kept, draft);
            draft.show(grid);
        }
        None => {
            let undefined = draft.undefined();
            draft.set_values(["mean_weight", "max_weight"], [undefined; 2]);
        }
    }
}

fn show_dropped(input: &Input, results: &WeightedSample, n: CountId, draft: &mut Draft) {
    let is_given =
        [SCORE_RANGE, RETAINED].map(|it| input.analysis.setting_spans.contains_key(it.name));
    if !is_given.contains(&true) {
        return;
    }
    let [outside, lost] = &results.dropped;
    let counts = draft.partition_with_rest(n, &[outside, lost]);
    draft.exclude(counts[0], None);
    draft.exclude(counts[1], None);
    let outside = phrase![counts[0], " with a score outside the range"];
    let lost = phrase![counts[1], " not retained"];
    draft.show(match is_given {
        [true, true] => phrase!["Left out: ", lost, ", and of the others ", outside, "."],
        [true, false] => phrase!["Left out: ", outside, "."],
        _ => phrase!["Left out: ", lost, "."],
    });
}

fn summary(
    input: &Input,
    weights: &WeightDistribution,
    kept: [CountId; 2],
    draft: &mut Draft,
) -> Phrase {
    let people = kept.iter().map(|count| draft.members(*count).people).sum();
    let mut basis = Basis::resting_on(kept);
    let uncertainty = Uncertainty::of_mean(weights.sd, people);
    let mean = draft.estimate(weights.mean, uncertainty, Format::Decimals(2), &basis);
    basis.rests_on.extend(weights.like_greatest.iter().map(|members| draft.count(members)));
    // It is one person's, so masking rounds it to a step of at least a tenth of itself.
    let uncertainty = Uncertainty { se: weights.greatest / 30.0, people: 1 };
    let greatest = draft.estimate(weights.greatest, uncertainty, Format::Decimals(2), &basis);
    draft.set_values(["mean_weight", "max_weight"], [mean, greatest]);
    let rounded = if input.policy.is_masking() { ", rounded coarsely," } else { "" };
    phrase!["The mean weight is ", mean, format!(", and the greatest{rounded} is "), greatest, "."]
}

fn bands_table(
    results: &WeightedSample,
    weights: &WeightDistribution,
    kept: [CountId; 2],
    draft: &mut Draft,
) -> Grid {
    let [(_, unexposed), (_, exposed)] = &results.balance.names;
    let mut grid = Grid::new("The distribution of the weights.", ["Weight", exposed, unexposed]);
    let [of_unexposed, of_exposed] =
        [0, 1].map(|arm| draft.partition(kept[arm], &weights.bands[arm]));
    for (band, (exposed, unexposed)) in of_exposed.into_iter().zip(of_unexposed).enumerate() {
        let name = match (weights.cuts[..band].last(), weights.cuts.get(band)) {
            (Some(from), Some(to)) => format!("{} to <{}", show(*from), show(*to)),
            (None, Some(to)) => format!("<{}", show(*to)),
            (Some(from), None) => format!("{}+", show(*from)),
            (None, None) => "Any".to_owned(),
        };
        grid.row(name.as_str(), [phrase![exposed], phrase![unexposed]]);
        draft.row(WEIGHTS.0, name, [("exposed", exposed.into()), ("unexposed", unexposed.into())]);
    }
    grid
}

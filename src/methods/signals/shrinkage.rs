//! The prior of a ranking's empirical Bayes ratios, and what the report says of it.

use super::pairs::Pairs;
use super::prior::{Fitted, LEAST_PAIRS, Prior};
use super::squash::Squashed;
use crate::base::diagnostic::Diagnostic;
use crate::methods::{Input, caution};
use crate::phrase;
use crate::plan::OptionValue;
use crate::results::{Basis, Draft, Format, Phrase};

const NAMES: [(&str, &str); 5] = [
    ("prior_alpha1", "α₁ = "),
    ("prior_beta1", ", β₁ = "),
    ("prior_alpha2", ", α₂ = "),
    ("prior_beta2", ", β₂ = "),
    ("prior_p", ", P = "),
];

/// The prior that the study gives, or else the one fitted to the pairs that were seen.
pub(super) fn prior(input: &Input, pairs: &Pairs) -> Result<Option<Fitted>, Diagnostic> {
    let seen = Squashed::new(pairs.seen.len(), |at| {
        let table = pairs.table(at);
        (table.a, table.expected)
    });
    let fitted = match input.analysis.option("prior") {
        Some(OptionValue::Numbers(given)) => match <[f64; 5]>::try_from(given) {
            Ok(given) if given[4] < 1.0 => Some(Prior(given).assess(&seen)),
            _ => {
                let error =
                    Diagnostic::error("`prior:` takes five numbers, of which the last is below 1")
                        .at(input.analysis.span_of("prior"));
                return Err(error
                    .help("they are α₁, β₁, α₂, β₂ and P, as in `prior: 0.2, 0.1, 2, 4, 0.333`"));
            }
        },
        _ => Some(&seen).filter(|seen| seen.pairs() >= LEAST_PAIRS).and_then(Prior::fit),
    };
    if fitted.is_none()
        && input.analysis.choice("rank_by").is_some_and(|column| column.starts_with("eb"))
    {
        let error = Diagnostic::error(format!(
            "ranking by EBGM needs a prior, and fitting one needs at least {LEAST_PAIRS} pairs"
        ));
        return Err(error
            .at(input.analysis.span_of("rank_by"))
            .help("give one with `prior:`, or rank by `ic025`"));
    }
    Ok(fitted)
}

/// Sets the prior's values, and gives a note on it.
pub(super) fn describe(input: &Input, fitted: Option<&Fitted>, draft: &mut Draft) -> Phrase {
    let Some(Fitted { prior, ln_likelihood, rival, is_at_boundary }) = fitted else {
        return phrase![format!(
            "There is no EBGM, since fitting its prior needs at least {LEAST_PAIRS} pairs."
        )];
    };
    let source =
        if input.analysis.option("prior").is_some() { "given" } else { "fitted to all pairs seen" };
    let mut note = phrase![format!(
        "EBGM, empirical Bayes geometric mean, with its 5% bound; its prior, {source}, is "
    )];
    for ((name, words), value) in NAMES.into_iter().zip(prior.0) {
        let cell = draft.number(value, Format::Ratio, &Basis::default());
        draft.value(name, cell);
        note = phrase![note, words, cell];
    }
    let [best, other] = [Some(*ln_likelihood), *rival]
        .map(|value| draft.number(value, Format::Decimals(2), &Basis::default()));
    draft.value("prior_log_likelihood", best);
    draft.value("rival_log_likelihood", other);
    if rival.is_some() {
        draft.show(caution(phrase![
            "Another prior fits almost as well (log-likelihood ",
            other,
            " against ",
            best,
            "), and would give other EBGMs, above all for rare pairs."
        ]));
    }
    let boundary = if *is_at_boundary {
        " It lies at a boundary, so the data do not support two components."
    } else {
        ""
    };
    phrase![note, " (log-likelihood ", best, ").", boundary]
}

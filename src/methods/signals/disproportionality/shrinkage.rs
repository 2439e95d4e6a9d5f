//! The prior of a ranking's empirical Bayes ratios.

use std::collections::BTreeSet;

use crate::base::diagnostic::Diagnostic;
use crate::base::text::{join, thousands};
use crate::frame::Items;
use crate::methods::shared::disproportion::prior::{FittedPrior, LEAST_PAIRS, Prior};
use crate::methods::shared::disproportion::squash::Squashed;
use crate::methods::shared::input::Input;
use crate::methods::signals::crossing::MOST_PAIRS;
use crate::methods::signals::pairs::{self, Pairs};
use crate::methods::signals::subjects::{Against, ScreenedRows};
use crate::plan::{OptionValue, PRIOR_GROUPS};
use crate::stats::tails::gamma_mixture_quantile;

pub(super) struct Shrinkage {
    /// Or why there is none, in words that follow “fitting its prior”.
    pub fitted: Result<FittedPrior, String>,
    /// What the likelihood is of: `all codes of drug with all codes of reaction`.
    pub database: String,
    /// How many of those pairs were seen.
    pub pairs: usize,
    pub is_given: bool,
}

impl Shrinkage {
    /// The prior that the study gives, or else the one fitted to all codes of the systems of the
    /// ranked items. A prior from the ranked pairs alone would depend on which were chosen.
    pub fn new(
        input: &Input,
        ranked: &Pairs,
        items: &Items,
        against: Against,
        screened: ScreenedRows,
    ) -> Result<Shrinkage, Diagnostic> {
        let given = given_prior(input)?;
        let [all_items, all_others] = PRIOR_GROUPS.map(|(_, group)| input.frame.items(group));
        let items = all_items.unwrap_or(items);
        let against = all_others.map_or(against, Against::Items);
        let seen = match all_items.or(all_others) {
            Some(_) => pairs::count(input, items, against, screened, false).as_ref().map(squashed),
            None => Some(squashed(ranked)),
        };
        let database = match against {
            Against::Items(others) => format!("{} with {}", in_words(items), in_words(others)),
            Against::Cases(_) => format!("{} among cases and non-cases", in_words(items)),
        };
        let fitted = match (&seen, given) {
            (None, _) => Err(format!(
                "to {database} would pass the limit of {} pairs",
                thousands(MOST_PAIRS as u64)
            )),
            (Some(seen), Some(prior)) => Ok(prior.assess(seen)),
            (Some(seen), None) => (Some(seen).filter(|seen| seen.pairs() >= LEAST_PAIRS))
                .and_then(Prior::fit)
                .ok_or_else(|| format!("needs at least {LEAST_PAIRS} pairs"))
                .and_then(plausible),
        };
        if let Err(why) = &fitted
            && input.analysis.choice("rank_by").is_some_and(|column| column.starts_with("eb"))
        {
            let error =
                Diagnostic::error(format!("ranking by EBGM needs a prior, and fitting one {why}"));
            return Err(error
                .at(input.analysis.span_of("rank_by"))
                .help("give one with `prior:`, or rank by `ic025`"));
        }
        let pairs = seen.map_or(0, |seen| seen.pairs());
        Ok(Shrinkage { fitted, database, pairs, is_given: given.is_some() })
    }

    pub fn prior(&self) -> Option<Prior> {
        self.fitted.as_ref().ok().map(|fitted| fitted.prior)
    }
}

/// The ratios of a database average 1. Pairs that are seen only once say little of the prior, and
/// where nearly all are such, the fit can put all its mass far above 1.
fn plausible(fitted: FittedPrior) -> Result<FittedPrior, String> {
    const HIGHEST_5_PERCENT_POINT: f64 = 1.2;
    match gamma_mixture_quantile(&fitted.prior.components(), 0.05) <= HIGHEST_5_PERCENT_POINT {
        true => Ok(fitted),
        false => Err("to so few repeated pairs makes every pair look like a signal".to_owned()),
    }
}

fn given_prior(input: &Input) -> Result<Option<Prior>, Diagnostic> {
    let Some(OptionValue::Numbers(given)) = input.analysis.option("prior") else { return Ok(None) };
    match <[f64; 5]>::try_from(given) {
        Ok(given) if given[4] < 1.0 => Ok(Some(Prior(given))),
        _ => Err(Diagnostic::error("`prior:` takes five numbers, of which the last is below 1")
            .at(input.analysis.span_of("prior"))
            .help("they are α₁, β₁, α₂, β₂ and P, as in `prior: 0.2, 0.1, 2, 4, 0.333`")),
    }
}

fn squashed(pairs: &Pairs) -> Squashed {
    Squashed::new(pairs.seen.len(), |at| {
        let table = pairs.table(at);
        (table.a, table.expected)
    })
}

/// `all codes of atc and “Death”`.
fn in_words(items: &Items) -> String {
    let systems = BTreeSet::from_iter(items.items.iter().filter_map(|item| item.system.as_ref()));
    let named = items.items.iter().filter(|item| item.system.is_none());
    let coded = systems.into_iter().map(|system| format!("all codes of {system}"));
    join(coded.chain(named.map(|item| format!("“{}”", item.name()))), "and")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fitted(prior: [f64; 5]) -> FittedPrior {
        FittedPrior {
            prior: Prior(prior),
            ln_likelihood: 0.0,
            second_optimum: None,
            is_at_boundary: false,
        }
    }

    /// The first is DuMouchel's starting point. The second has a mean of 7.5 and an SD of 0.08.
    #[test]
    fn a_prior_under_which_every_pair_is_a_signal_is_not_used() {
        assert!(plausible(fitted([0.2, 0.1, 2.0, 4.0, 0.333])).is_ok());
        assert!(plausible(fitted([8100.0, 1080.0, 8100.0, 1080.0, 0.5])).is_err());
    }
}

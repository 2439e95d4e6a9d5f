//! `weight`: weights from the propensity score.

use std::collections::{BTreeMap, BTreeSet};

use libm::exp;

use super::balance::{Balance, Spread};
use super::propensity::{Arms, score_words};
use super::{BALANCE, EXPOSURE, GROUPS, ON, PROPENSITY, VARY};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::join;
use crate::frame::{Sample, Sampled};
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::REFERENCE;
use crate::plan::{OptionType, Role, Sampling, Setting, Signature, Varied, Yields};
use crate::results::Draft;

/// Each is a term of the model.
const MOST_STRATA: usize = 300;

pub static WEIGHT: Method<Sample> = Method {
    signature: Signature {
        name: "weight",
        summary: "Weights that balance the exposed and the unexposed",
        technique: "weighted people by their propensity scores",
        settings: &[
            EXPOSURE,
            ON,
            PROPENSITY,
            REFERENCE,
            Setting {
                name: "weights",
                role: Role::Option(OptionType::Choice {
                    words: &["inverse_probability", "stabilised", "overlap", "exposed"],
                    has_default: true,
                }),
                meaning: "the kind of weights, which decides whom the effect is about",
            },
        ],
        at_least_one: &[&["exposure"], &["on", "propensity"]],
        at_most_one: &[],
        yields: Yields { values: &["n", "n_incomplete", "kept"], tables: &[GROUPS, BALANCE, VARY] },
        draws: Some(Sampling::Weighted),
        takes_weights: false,
        varied: Varied { table: "balance", estimate: None },
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<Sample, Diagnostic> {
    let (arms, kind) = (Arms::new(input)?, input.analysis.choice("weights").unwrap_or_default());
    let used = &arms.rows.used;
    let mut seen: BTreeMap<u32, [bool; 2]> = BTreeMap::new();
    arms.strata
        .iter()
        .zip(&arms.is_exposed)
        .for_each(|(stratum, arm)| seen.entry(*stratum).or_default()[usize::from(*arm)] = true);
    let shared: BTreeSet<u32> = seen
        .into_iter()
        .filter(|(_, arms)| *arms == [true; 2])
        .map(|(stratum, _)| stratum)
        .collect();
    if shared.len() > MOST_STRATA {
        return Err(input.past_limit(
            ON.name,
            "combinations",
            MOST_STRATA,
            "move some of these variables to `propensity:`",
        ));
    }
    let among: Vec<usize> =
        (0..used.len()).filter(|at| shared.contains(&arms.strata[*at])).collect();
    let indicator =
        |stratum: &u32| among.iter().map(|at| f64::from(arms.strata[*at] == *stratum)).collect();
    let scores = match arms.obstacle() {
        Some(obstacle) => Err(obstacle),
        None if among.is_empty() => {
            Err("the groups do not overlap: they share no value of the exact variables")
        }
        None => arms.scores(&among, &Vec::from_iter(shared.iter().skip(1).map(indicator))),
    };

    let exposed_share =
        among.iter().filter(|at| arms.is_exposed[**at]).count() as f64 / among.len() as f64;
    let (mut weights, mut entries) = (vec![0.0; used.len()], Vec::new());
    for (at, log_odds) in among.iter().zip(scores.iter().flat_map(|scores| &scores.log_odds)) {
        let is_exposed = arms.is_exposed[*at];
        // The odds of the group that the row is not in.
        let odds = exp(if is_exposed { -log_odds } else { *log_odds });
        weights[*at] = match kind {
            "overlap" => odds / (1.0 + odds),
            "exposed" if is_exposed => 1.0,
            "exposed" => odds,
            "stabilised" => {
                (1.0 + odds) * if is_exposed { exposed_share } else { 1.0 - exposed_share }
            }
            _ => 1.0 + odds,
        };
        entries.push(Sampled { weight: weights[*at], ..Sampled::of(input.frame, used[*at]) });
    }
    let obstacle = scores.as_ref().err().copied();
    let spread = if kind == "exposed" { Spread::OfExposed } else { Spread::Pooled };
    // The picture of overlap is of every row, so it goes where some have no score.
    let scores = scores.ok().map(|mut scores| {
        scores.log_odds.retain(|_| among.len() == used.len());
        scores
    });
    let balance = Balance { input, arms: &arms, weights: &weights, spread, verb: "weighting" };
    balance.write(draft, &description(input, &arms, kind), scores.as_ref(), obstacle)?;
    Ok(Sample::new(input.frame, entries, obstacle))
}

fn description(input: &Input, arms: &Arms, kind: &str) -> String {
    let (unexposed, exposed) = (&arms.names[0].1, &arms.names[1].1);
    let weights = match kind {
        "overlap" => {
            "Overlap weights make both groups resemble those who could as well have been in either"
                .to_owned()
        }
        "exposed" => format!("Odds weights make “{unexposed}” resemble “{exposed}”"),
        "stabilised" => {
            "Stabilised inverse-probability weights make both groups resemble the whole cohort"
                .to_owned()
        }
        _ => "Inverse-probability weights make both groups resemble the whole cohort".to_owned(),
    };
    let exact = Some(input.labels(ON.name)).filter(|labels| !labels.is_empty()).map(|labels| {
        format!("The score has a term for each combination of {}, and those that only one group has are left out.", join(labels, "and"))
    });
    let sentences: Vec<String> =
        [format!("{weights}.")].into_iter().chain(score_words(input)).chain(exact).collect();
    sentences.join(" ")
}

//! `match`: exact matching, and matching to the nearest propensity score.

use super::balance::{Balance, Spread};
use super::propensity::{Arms, Scores, score_words};
use super::sets::{self, SHORT_SETS};
use super::{BALANCE, EXPOSURE, GROUPS, ON, PROPENSITY, VARY};
use crate::base::decimal::show;
use crate::base::diagnostic::Diagnostic;
use crate::base::random::mix;
use crate::base::text::join;
use crate::frame::{Sample, Sampled};
use crate::methods::shared::input::{Input, Method};
use crate::methods::shared::settings::REFERENCE;
use crate::plan::{OptionType, Role, Sampling, Setting, Signature, Varied, Yields};
use crate::results::Draft;
use crate::stats::matching::{Unit, nearest};
use crate::stats::summary::variance;

pub static MATCH: Method<Sample> = Method {
    signature: Signature {
        name: "match",
        summary: "Matched sets of an exposed person and controls",
        technique: "matched exposed to unexposed people",
        settings: &[
            EXPOSURE,
            ON,
            PROPENSITY,
            REFERENCE,
            Setting {
                name: "ratio",
                role: Role::Option(OptionType::Count { default: 1 }),
                meaning: "the most controls in a set",
            },
            Setting {
                name: "caliper",
                role: Role::Option(OptionType::Width { default: 0.2 }),
                meaning: "the widest gap in a set, in standard deviations of the score's logit",
            },
            SHORT_SETS,
        ],
        at_least_one: &[&["exposure"], &["on", "propensity"]],
        at_most_one: &[],
        yields: Yields {
            values: &["n", "n_incomplete", "kept", "sets"],
            tables: &[GROUPS, BALANCE, VARY],
        },
        draws: Some(Sampling::Matched),
        takes_weights: false,
        varied: Varied { table: "balance", estimate: None },
    },
    run,
};

fn run(input: &Input, draft: &mut Draft) -> Result<Sample, Diagnostic> {
    let (frame, arms) = (input.frame, Arms::new(input)?);
    let (used, ratio) = (&arms.rows.used, input.analysis.count("ratio") as usize);
    let caliper = input.analysis.number("caliper").unwrap_or(f64::INFINITY);
    let scores = match arms.obstacle() {
        Some(obstacle) => Err(obstacle),
        None if arms.predictors.is_empty() => {
            Ok(Scores { log_odds: vec![0.0; used.len()], is_firth: false })
        }
        None => arms.scores(&Vec::from_iter(0..used.len()), &[]),
    };
    let sets = scores.as_ref().map(|Scores { log_odds, .. }| {
        let unit = |at: usize| Unit {
            stratum: arms.strata[at],
            person: frame.person[used[at]],
            is_exposed: arms.is_exposed[at],
            score: log_odds[at],
            lot: mix(input.seed ^ mix(at as u64)),
        };
        let width = if caliper.is_finite() {
            caliper * variance(log_odds).unwrap_or(0.0).sqrt()
        } else {
            caliper
        };
        sets::kept(input, nearest(&Vec::from_iter((0..used.len()).map(unit)), ratio, width))
    });
    let obstacle = match &sets {
        Ok(sets) if sets::drops_short(input) => {
            sets.is_empty().then_some("no exposed person has as many controls as `ratio:` asks for")
        }
        Ok(sets) => {
            sets.is_empty().then_some("the groups do not overlap: no exposed person has a match")
        }
        Err(obstacle) => Some(**obstacle),
    };
    let sets = sets.unwrap_or_default();

    let control_weights = sets::control_weights(&sets);
    let (mut weights, mut entries) = (vec![0.0; used.len()], Vec::new());
    for (set, number) in sets.iter().zip(0..) {
        for at in set {
            weights[*at] = if *at == set[0] { 1.0 } else { control_weights[number as usize] };
            entries.push(Sampled {
                set: Some(number),
                weight: weights[*at],
                ..Sampled::of(frame, used[*at])
            });
        }
    }
    let scores = scores.ok().filter(|_| !arms.predictors.is_empty());
    let balance = Balance {
        input,
        arms: &arms,
        weights: &weights,
        spread: Spread::OfExposed,
        verb: "matching",
    };
    let kept =
        balance.write(draft, &description(input, &arms, caliper), scores.as_ref(), obstacle)?;
    sets::relate(draft, kept[1], kept[0], input.analysis.count("ratio"));
    draft.value("sets", kept[1]);
    Ok(Sample::new(frame, entries, obstacle))
}

fn description(input: &Input, arms: &Arms, caliper: f64) -> String {
    let ratio = match input.analysis.count("ratio") {
        1 => "one control".to_owned(),
        ratio if sets::drops_short(input) => format!("exactly {ratio} controls"),
        ratio => format!("up to {ratio} controls"),
    };
    let exact = Some(input.labels(ON.name)).filter(|labels| !labels.is_empty());
    let exact = exact.map(|labels| format!("with the same {}", join(labels, "and")));
    let nearest = score_words(input).map(|_| match caliper.is_finite() {
        true => format!(
            "nearest in propensity score, within {} standard deviations of its logit",
            show(caliper)
        ),
        false => "nearest in propensity score".to_owned(),
    });
    let (unexposed, exposed) = (&arms.names[0].1, &arms.names[1].1);
    let rules = join(exact.into_iter().chain(nearest), "and");
    let score = score_words(input).map(|words| format!(" {words}")).unwrap_or_default();
    format!(
        "Each of “{exposed}” was matched without replacement to {ratio} of “{unexposed}”, {rules}.{score}"
    )
}

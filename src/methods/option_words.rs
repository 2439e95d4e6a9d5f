//! What the Methods section says of the settings that shape a design.

use super::sampling::words::limit_sentence;
use crate::base::decimal::show;
use crate::base::text::join;
use crate::plan::{Analysis, OptionValue};

/// The sentence for a setting that the study gives. It is empty where the setting needs none.
pub(super) fn sentence(analysis: &Analysis, setting: &str) -> Option<String> {
    let text = match (analysis.method.name, setting, analysis.option(setting)?) {
        ("time_series" | "symmetry", ..) => "",
        (_, "censored", OptionValue::Choice("exclude")) => {
            "Those without the outcome whose follow-up was cut short were left out."
        }
        (_, "censored", _) => {
            "Those whose follow-up was cut short before the outcome were counted as not having it."
        }
        (_, "screen_p", OptionValue::Number(p)) => {
            return Some(format!(
                "A variable entered the adjusted model if its crude p was under {}.",
                show(p)
            ));
        }
        ("survival", "at", OptionValue::Times(times)) => {
            return Some(format!(
                "Risks were estimated at {}.",
                join(times.iter().map(|(key, _)| key), "and")
            ));
        }
        ("match" | "risk_sets", "ratio", OptionValue::Count(1)) => "Each set was a pair.",
        ("match" | "risk_sets", "ratio", OptionValue::Count(most)) => {
            return Some(format!("Each set had up to {most} controls."));
        }
        (_, "caliper", OptionValue::Number(width)) if width.is_finite() => {
            return Some(format!(
                "The caliper was {} standard deviations of the score’s logit.",
                show(width)
            ));
        }
        (_, "caliper", _) => "No caliper was set on the score.",
        (_, "short_sets", OptionValue::Choice("drop")) => {
            "Sets with too few controls were left out."
        }
        (_, "short_sets", _) => "Sets with fewer controls were kept.",
        ("weight", "weights", OptionValue::Choice(kind)) => match kind {
            "overlap" => {
                "Each was weighted by the probability of being in the other group (overlap weights)."
            }
            "exposed" => "The exposed had a weight of 1, and the others their odds of exposure.",
            "stabilised" => {
                "The weights were inverse probabilities, stabilised by the share of each group."
            }
            _ => "The weights were the inverse probabilities of each person’s exposure.",
        },
        ("meta", "scale", OptionValue::Choice("log")) => "Ratios were pooled as logarithms.",
        ("meta", "scale", _) | ("describe", "numbers", _) | ("survival", "until", _) => "",
        ("weight", "score_range" | "truncate", _) => return limit_sentence(analysis, setting),
        ("stratify", "strata", _) => "",
        _ => return None,
    };
    Some(text.to_owned())
}

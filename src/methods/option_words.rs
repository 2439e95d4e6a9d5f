//! What the Methods section says of the settings that shape a design.

use super::sampling::words::limit_sentence;
use crate::base::decimal::show;
use crate::base::text::{join, plural, thousands, words_of};
use crate::plan::{Analysis, OptionValue};

/// The sentence for a setting that the study gives. It is empty where the setting needs none.
pub(super) fn sentence(analysis: &Analysis, setting: &str) -> Option<String> {
    let method = analysis.method.name;
    match (method, setting, analysis.option(setting)?) {
        ("time_series" | "symmetry" | "stratify", ..) => Some(String::new()),
        ("weight", "score_range" | "truncate", _) => limit_sentence(analysis, setting),
        (.., OptionValue::Count(count)) => of_count(method, setting, count),
        (.., OptionValue::Number(number)) => of_number(setting, number),
        (.., OptionValue::Choice(word)) => of_choice(setting, word),
        (_, "models", OptionValue::Choices(models)) => {
            let models = join(models.iter().map(|model| format!("“{}”", words_of(model))), "and");
            Some(format!("The models compared with the baselines were {models}."))
        }
        ("survival", "at", OptionValue::Times(times)) => Some(format!(
            "Risks were estimated at {}.",
            join(times.iter().map(|(key, _)| key), "and")
        )),
        ("survival", "from", OptionValue::Times(times)) => Some(format!(
            "Risks were counted from {}, among those still free of the outcome then.",
            times.first()?.0
        )),
        ("survival", "until", _) | ("pathways", "gap" | "min_duration", _) => Some(String::new()),
        (_, "lasting", OptionValue::Length(length)) => {
            Some(format!("Each record lasted at least {length}."))
        }
        (_, "max_gap", OptionValue::Length(gap)) => {
            Some(format!("Each step followed the one before within {gap}."))
        }
        (_, "min_gap", OptionValue::Length(gap)) => {
            Some(format!("A term counted as after another only if {gap} had passed."))
        }
        (_, "prior", OptionValue::Numbers(prior)) => Some(format!(
            "The prior was given, with α₁, β₁, α₂, β₂ and P of {}.",
            join(prior.into_iter().map(show), "and")
        )),
        _ => None,
    }
}

fn of_count(method: &str, setting: &str, count: u64) -> Option<String> {
    let number = thousands(count);
    let people = if count == 1 { "one person".to_owned() } else { format!("{number} people") };
    Some(match (method, setting) {
        ("network", "min_people") => format!("A node or an edge needed at least {people}."),
        ("pathways", "min_people") => format!("A pathway was named if at least {people} had it."),
        ("comorbidity", "min_people") => format!("A term was tested if at least {people} had it."),
        ("tree" | "forest", "min_people") => {
            format!("A code was a feature if at least {people} had it.")
        }
        (_, "min_people") => format!("An item counted if at least {people} had it."),
        (_, "min_count") => {
            format!("A row was ranked if it had at least {}.", plural(count, "case"))
        }
        (_, "min_length") => {
            format!("Patterns of fewer than {} were not reported.", plural(count, "item"))
        }
        (_, "max_length") => format!("A pattern had at most {}.", plural(count, "item")),
        (_, "max_lines") => format!("A pathway had at most {}.", plural(count, "line")),
        (_, "max_patterns") => String::new(),
        (_, "max_codes") => format!("At most {} entered the network.", plural(count, "code")),
        (_, "max_parents") => format!("A variable had at most {}.", plural(count, "parent")),
        (_, "bootstrap") if count == 0 => "The network was not resampled.".to_owned(),
        (_, "bootstrap") => {
            format!("The network was learnt again from {}.", plural(count, "resample"))
        }
        (_, "folds") => format!("Cross-validation had {}.", plural(count, "fold")),
        (_, "trees") => format!("The forest had {}.", plural(count, "tree")),
        (_, "min_leaf") => format!("The least size of a leaf was {number}."),
        (_, "max_depth") => format!("The greatest depth of a leaf was {number}."),
        _ => return None,
    })
}

fn of_number(setting: &str, number: f64) -> Option<String> {
    let percent = format!("{}%", show((1e12 * number).round() / 1e10));
    Some(match setting {
        "screen_p" => format!(
            "A variable entered the adjusted model if its crude p was under {}.",
            show(number)
        ),
        "min_support" => format!("A pattern needed a support of at least {percent}."),
        "target" => format!("Each group was compared with a target of {percent}."),
        "ppv" => {
            format!("The cut-off was chosen for a positive predictive value of at least {percent}.")
        }
        "alpha" => format!(
            "In place of that correction, a pair was significant at a p under {}.",
            show(number)
        ),
        "complexity" => format!("Each split had to remove {percent} of the root’s impurity."),
        _ => return None,
    })
}

fn of_choice(setting: &str, word: &str) -> Option<String> {
    let text = match (setting, word) {
        ("censored", "exclude") => {
            "Those without the outcome whose follow-up was cut short were left out."
        }
        ("censored", _) => {
            "Those whose follow-up was cut short before the outcome were counted as not having it."
        }
        ("scale", "log") => "Ratios were pooled as logarithms.",
        ("scale" | "numbers", _) | ("closed", "false") => "",
        ("closed", _) => "A set was dropped if a larger one had the same support.",
        ("per", "visit") => "The items of a set had to fall on one day.",
        ("per", _) => "The items of a set could fall on any days.",
        ("onsets", "first") => "Only the first day of each item counted.",
        ("onsets", _) => "Every day of each item counted.",
        ("entries", _) => "Several entries of one person were treated as independent.",
        ("rank_by", column) => {
            return Some(format!("Rows were ranked by {}.", ranking_words(column)));
        }
        _ => return None,
    };
    Some(text.to_owned())
}

fn ranking_words(column: &str) -> &str {
    match column {
        "ic" => "the information component",
        "ic025" => "the lower limit of the information component",
        "ebgm" => "the empirical Bayes geometric mean",
        "eb05" => "the lower limit of the empirical Bayes geometric mean",
        "ror" => "the reporting odds ratio",
        "ror_lower" => "the lower limit of the reporting odds ratio",
        "prr" => "the proportional reporting ratio",
        "prr_lower" => "the lower limit of the proportional reporting ratio",
        "ratio" => "the ratio of observed to expected",
        "a" => "their number of cases",
        "p" => "their p-value",
        other => other,
    }
}

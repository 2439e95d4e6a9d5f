//! What the Methods section and the notes of tables say of periods and of standardisation.

use super::settings::{AGE_GROUPS, EXPECTED, PER, PERIOD, STANDARDISE, TO};
use crate::base::text::{join, thousands};
use crate::plan::*;

/// Whether [`sentences`] tells of a setting, so that no list of settings need.
pub fn is_in_sentences(method: &Signature, setting: &str) -> bool {
    let names = [PERIOD.name, STANDARDISE.name, AGE_GROUPS.name, TO.name, EXPECTED.name, PER];
    method.setting(STANDARDISE.name).is_some() && names.contains(&setting)
}

/// `per 100,000 person-years`, `per 1,000` or `%`.
pub fn unit(analysis: &Analysis) -> String {
    match (analysis.count(PER), analysis.method.cuts_follow_up()) {
        (1, true) => "per person-year".to_owned(),
        (per, true) => format!("per {} person-years", thousands(per)),
        (100, false) => "%".to_owned(),
        (per, false) => format!("per {}", thousands(per)),
    }
}

/// Each with a space in front.
pub fn sentences(analysis: &Analysis) -> String {
    if analysis.method.setting(STANDARDISE.name).is_none() {
        return String::new();
    }
    let things = if analysis.method.cuts_follow_up() { "Rates" } else { "Proportions" };
    let is_grouped =
        analysis.setting_spans.contains_key("by") || analysis.calendar_groups().is_some();
    let sentences = [
        periods(analysis),
        analysis.standard(TO.name).map(|standard| {
            let strata = strata(analysis, standard);
            format!("{things} were directly standardised for {strata} to {}, with Fay and Feuer’s intervals.{}", standard.title, cutting(analysis, standard))
        }),
        match analysis.standard(EXPECTED.name) {
            Some(outside) => Some(format!(
                "Observed events were compared with those expected at {}, for {}, with exact Poisson intervals.",
                outside.title,
                strata(analysis, outside)
            )),
            None if is_grouped && analysis.standard(TO.name).is_some() => Some("Each group was compared with the reference group, by the ratio of standardised rates and by that of observed to expected events.".to_owned()),
            None => None,
        },
        (analysis.calendar_groups().filter(|calendar| calendar.has_years()))
            .map(|_| "The annual percent change came from log-linear quasi-Poisson regression on calendar time, which allows for overdispersion.".to_owned()),
        (analysis.options.contains_key(PER) && unit(analysis) != "%")
            .then(|| format!("{things} are given {}.", unit(analysis))),
    ];
    sentences.into_iter().flatten().map(|sentence| format!(" {sentence}")).collect()
}

fn periods(analysis: &Analysis) -> Option<String> {
    let calendar = analysis.calendar_groups()?;
    let period = calendar.period.name();
    let pooling = if calendar.has_years() { "" } else { ", with all years together" };
    Some(match calendar.cuts_follow_up {
        true => format!("Follow-up and events were divided by calendar {period}{pooling}."),
        false => {
            format!("Entries were grouped by the calendar {period} of their index date{pooling}.")
        }
    })
}

/// `attained age and “Sex”`.
pub fn strata(analysis: &Analysis, standard: &StandardTable) -> String {
    let age = standard.age.as_ref().map(|age| match analysis.method.cuts_follow_up() {
        true if age.name == DAYS_OF_AGE => "attained age".to_owned(),
        true => "attained age (the recorded age, plus the years since)".to_owned(),
        false if age.name == "age" => "age".to_owned(),
        false => format!("“{}”", age.label),
    });
    let others = standard.categories.iter().map(|naming| format!("“{}”", naming.label));
    let years = (!standard.year_cuts.is_empty()).then(|| "calendar year".to_owned());
    join(age.into_iter().chain(others).chain(years), "and")
}

/// How the standard was fitted to the cohort, with a space in front.
pub fn cutting(analysis: &Analysis, standard: &StandardTable) -> String {
    let mut text = String::new();
    if analysis.options.contains_key(AGE_GROUPS.name) {
        let cuts = join(standard.age_cuts.iter().map(i32::to_string), "and");
        text += &format!(" Bands of age started at {cuts}.");
    } else if standard.values.is_none() && !standard.age_cuts.is_empty() {
        text += " Bands of age were five years wide, up to 90 and over.";
    }
    if standard.values.is_none() {
        return text;
    }
    text += " The standard was cut to the strata that occur in the cohort.";
    let equal = standard.categories.iter().filter(|it| !standard.variables.contains(&it.name));
    let equal = join(equal.map(|naming| format!("“{}”", naming.label)), "and");
    if !equal.is_empty() {
        text += &format!(" The levels of {equal} had equal weights.");
    }
    text
}

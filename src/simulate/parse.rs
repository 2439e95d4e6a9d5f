//! Reads `population.toml`.

use super::causes::{CauseNames, is_plain_word, rate};
use super::model::*;
use crate::base::code::system_name;
use crate::base::diagnostic::Checked;
use crate::base::source::SourceId;
use crate::data::config::{self, TomlItem, TomlSection};

const KEYS: [&str; 15] = [
    "people",
    "seed",
    "start",
    "end",
    "female",
    "ages",
    "death",
    "leaving",
    "birth_rate",
    "groups",
    "conditions",
    "background",
    "notes",
    "reviews",
    "labels",
];
const CONDITION_KEYS: [&str; 12] = [
    "name",
    "system",
    "codes",
    "days",
    "repeats",
    "refills",
    "lingers",
    "late",
    "restarts",
    "recalls",
    "at_birth",
    "in_pregnancy",
];
const HAZARD_KEYS: [&str; 4] = ["rate", "doubles_every", "male", "effects"];

impl Population {
    pub fn parse(source: SourceId, text: &str) -> Checked<Population> {
        let root = config::parse(source, text)?;
        let top = root.section(&KEYS)?;
        let start = top.need("start")?.day()?;
        let end = top.need("end")?.day()?;
        if end <= start || start.year() < 1800 || end.year() > start.year() + 150 {
            let wanted = "after `start` by at most 150 years, and `start` in 1800 or later";
            return Err(top.need("end")?.wrong(wanted));
        }
        let condition_keys = [&CONDITION_KEYS[..], &HAZARD_KEYS].concat();
        let sections = top.list("conditions", |item| item.section(&condition_keys))?;
        // All names come first, since a condition may be an effect of a later one.
        let names = CauseNames::new(&sections, top.each("groups"))?;
        let conditions = sections.iter().map(|section| condition(*section, &names));
        let conditions = conditions.collect::<Checked<Vec<_>>>()?;
        let background = top.list("background", |item| background(item, &names))?;
        let codings = conditions.iter().map(|condition| &condition.coding);
        let codings = codings.chain(background.iter().map(|background| &background.coding));
        let mut reviews = Vec::new();
        for item in top.each("reviews") {
            reviews.push(review(item, &names, &reviews)?);
        }
        Ok(Population {
            notes: top.list("notes", |item| notes(item, &names))?,
            reviews,
            people: top.need("people")?.whole(1..=MOST_PEOPLE)?,
            seed: top.read("seed", |item| item.whole(0..=1 << 53))?.unwrap_or(1),
            start,
            end,
            female: top.read("female", probability)?.unwrap_or(0.5),
            ages: top.read("ages", ages)?.unwrap_or((18.0, 85.0)),
            death: top.read("death", |item| hazard(item.section(&HAZARD_KEYS)?, &names))?,
            leaving: top.read("leaving", |item| hazard(item.section(&HAZARD_KEYS)?, &names))?,
            systems: codings.map(|coding| coding.system.clone()).collect(),
            labels: top.entries("labels")?.iter().map(labels).collect::<Checked<_>>()?,
            birth_rate: top.read("birth_rate", rate)?.unwrap_or(0.0),
            groups: names.groups,
            conditions,
            background,
        })
    }
}

fn condition(section: TomlSection, names: &CauseNames) -> Checked<Condition> {
    Ok(Condition {
        repeats: section.read("repeats", rate)?.unwrap_or(0.0),
        hazard: hazard(section, names)?,
        coding: coding(section)?,
        course: course(section)?,
        at_birth: section.read("at_birth", probability)?.unwrap_or(0.0),
        in_pregnancy: section.read("in_pregnancy", probability)?.unwrap_or(0.0),
        recalls: section.read("recalls", probability)?.unwrap_or(0.0),
    })
}

fn probability(item: &TomlItem) -> Checked<f64> {
    item.number(0.0..=1.0)
}

fn ages(item: &TomlItem) -> Checked<(f64, f64)> {
    match item.each().iter().map(|age| age.number(0.0..=120.0)).collect::<Checked<Vec<_>>>()?[..] {
        [youngest, oldest] if youngest <= oldest => Ok((youngest, oldest)),
        _ => Err(item.wrong("the youngest and the oldest age, as in [18, 85]")),
    }
}

fn hazard(section: TomlSection, names: &CauseNames) -> Checked<Hazard> {
    let doubling = section.read("doubles_every", |item| item.number(1.0..=1000.0))?;
    let has_other_start = ["at_birth", "in_pregnancy"].iter().any(|key| section.get(key).is_some());
    Ok(Hazard {
        rate: if has_other_start && section.get("rate").is_none() {
            0.0
        } else {
            rate(section.need("rate")?)?
        },
        slope: doubling.map_or(0.0, |years| std::f64::consts::LN_2 / years),
        male: section.read("male", |item| item.number(0.0..=1e6))?.unwrap_or(1.0),
        effects: names.causes(section, "effects", 0.0)?,
    })
}

fn course(section: TomlSection) -> Checked<Option<TreatmentCourse>> {
    let lingers = section.read("lingers", |item| item.number(0.0..=36_500.0))?.unwrap_or(0.0);
    let late = section.read("late", |item| item.number(0.0..=36_500.0))?.unwrap_or(0.0);
    let restarts = section.read("restarts", rate)?.unwrap_or(0.0);
    if ["refills", "lingers", "late", "restarts"].iter().all(|key| section.get(key).is_none()) {
        return Ok(None);
    }
    let refills = section.need("refills")?.number(0.0..=0.999)?;
    let days = section.need("days")?.whole(1..=36_500)? as f64;
    Ok(Some(TreatmentCourse { days, refills, lingers, late, restarts }))
}

fn system(item: &TomlItem, written: &str) -> Checked<String> {
    let name = system_name(written);
    is_plain_word(&name)
        .then_some(name)
        .ok_or_else(|| item.wrong("named with letters, digits and `_`, as `icd10` is"))
}

fn coding(section: TomlSection) -> Checked<Coding> {
    let name = section.need("system")?;
    let listed = section.need("codes")?;
    let codes = section.list("codes", TomlItem::as_cell)?;
    if codes.is_empty() {
        return Err(listed.wrong("at least one code"));
    }
    Ok(Coding {
        system: system(name, name.text()?)?,
        codes,
        days: section.read("days", |item| item.whole(1..=36_500))?,
    })
}

fn background(item: &TomlItem, names: &CauseNames) -> Checked<Background> {
    let section = item.section(&["system", "codes", "days", "rate", "effects", "value"])?;
    let value = section.read("value", |item| {
        let section = item.section(&["mean", "sd", "shifts"])?;
        let mean = section.need("mean")?.number(-1e9..=1e9)?;
        let sd = section.need("sd")?.number(0.0..=1e9)?;
        Ok(Measurement { mean, sd, shifts: names.causes(section, "shifts", -1e6)? })
    })?;
    let rate = rate(section.need("rate")?)?;
    Ok(Background { rate, effects: names.rate_ratios(section)?, coding: coding(section)?, value })
}

fn labels(item: &TomlItem) -> Checked<(String, Vec<(String, String)>)> {
    let system = system(item, &item.key)?;
    let labels = item.entries()?.iter().map(|entry| Ok((entry.key.clone(), entry.string()?)));
    Ok((system, labels.collect::<Checked<_>>()?))
}

fn notes(item: &TomlItem, names: &CauseNames) -> Checked<Notes> {
    let section = item.section(&["texts", "rate", "about", "effects"])?;
    let listed = section.need("texts")?;
    let texts = section.list("texts", TomlItem::string)?;
    if texts.is_empty() {
        return Err(listed.wrong("at least one text"));
    }
    let about = section.read("about", |item| names.condition(item))?;
    let rate = rate(section.need("rate")?)?;
    Ok(Notes { rate, effects: names.rate_ratios(section)?, texts, about })
}

fn review(item: &TomlItem, names: &CauseNames, earlier: &[ChartReview]) -> Checked<ChartReview> {
    let section = item.section(&["name", "of", "share", "effects"])?;
    let taken = Vec::from_iter(earlier.iter().map(|review| review.name.as_str()));
    Ok(ChartReview {
        name: names.new_column(section.need("name")?, &taken)?,
        of: names.condition(section.need("of")?)?,
        share: probability(section.need("share")?)?,
        effects: names.causes(section, "effects", 0.0)?,
    })
}

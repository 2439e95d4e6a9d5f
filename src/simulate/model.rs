//! `population.toml`: the model that people are drawn from.

use std::collections::{BTreeMap, BTreeSet};

use super::causes::{Cause, Group, Names, is_plain_word};
use super::notes::{Notes, Review};
use crate::base::code::system_name;
use crate::base::day::Day;
use crate::base::source::SourceId;
use crate::data::config::{self, Checked, Item, Section};

pub const MOST_PEOPLE: u64 = 100_000_000;
const HAZARD_KEYS: [&str; 4] = ["rate", "doubles_every", "male", "effects"];
/// A record a day, in the unit of all rates: per 1,000 person-years.
pub(super) const HIGHEST_RATE: f64 = 365_000.0;

#[derive(Debug)]
pub struct Population {
    pub people: u64,
    pub seed: u64,
    pub(super) start: Day,
    pub(super) end: Day,
    pub(super) female: f64,
    /// The youngest and oldest at `start`, in years.
    pub(super) ages: (f64, f64),
    pub(super) death: Option<Hazard>,
    pub(super) leaving: Option<Hazard>,
    /// For each woman-year.
    pub(super) birth_rate: f64,
    pub(super) groups: Vec<Group>,
    pub(super) conditions: Vec<Condition>,
    pub(super) background: Vec<Background>,
    pub(super) notes: Vec<Notes>,
    pub(super) reviews: Vec<Review>,
    pub(super) systems: BTreeSet<String>,
    pub(super) labels: BTreeMap<String, Vec<(String, String)>>,
}

/// A Gompertz hazard. Rates here are per person-year.
#[derive(Debug)]
pub(super) struct Hazard {
    /// For a woman of 60 with no conditions.
    pub rate: f64,
    /// The rise of the log hazard with each year of age.
    pub slope: f64,
    pub male: f64,
    /// Each with the hazard ratio that holds while it lasts.
    pub effects: Vec<(Cause, f64)>,
}

#[derive(Debug)]
pub(super) struct Condition {
    pub hazard: Hazard,
    pub coding: Coding,
    /// The rate of further records after the onset.
    pub repeats: f64,
    pub course: Option<Course>,
    /// The chance that each other condition of its system is recorded along with it.
    pub recalls: f64,
    /// The chances of being born with it, and of having it in one pregnancy.
    pub at_birth: f64,
    pub in_pregnancy: f64,
}

/// A treatment that is refilled as each supply runs out, and whose effects end.
#[derive(Debug)]
pub(super) struct Course {
    /// The days of one supply.
    pub days: f64,
    /// The chance of each further supply.
    pub refills: f64,
    /// The days by which the effects outlast the supply.
    pub lingers: f64,
    /// The mean of the days by which a refill is late.
    pub late: f64,
    /// The rate of a new course once the last supply has run out.
    pub restarts: f64,
}

/// Records that come at a steady rate and affect nothing.
#[derive(Debug)]
pub(super) struct Background {
    pub rate: f64,
    pub effects: Vec<(Cause, f64)>,
    pub coding: Coding,
    pub value: Option<Measurement>,
}

#[derive(Debug)]
pub(super) struct Coding {
    pub system: String,
    /// Each record has one of these, with equal chance.
    pub codes: Vec<String>,
    pub days: Option<u64>,
}

#[derive(Debug)]
pub(super) struct Measurement {
    pub mean: f64,
    pub sd: f64,
    /// Each with what it adds to the mean.
    pub shifts: Vec<(Cause, f64)>,
}

impl Population {
    pub fn parse(source: SourceId, text: &str) -> Checked<Population> {
        let root = config::parse(source, text)?;
        let keys = [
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
        let top = root.section(&keys)?;
        let (start, end) = (top.need("start")?.day()?, top.need("end")?.day()?);
        if end <= start || start.year() < 1800 || end.year() > start.year() + 150 {
            return Err(top
                .need("end")?
                .wrong("after `start` by at most 150 years, and `start` in 1800 or later"));
        }
        let condition_keys = [
            &[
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
            ][..],
            &HAZARD_KEYS,
        ]
        .concat();
        let sections = top
            .each("conditions")
            .iter()
            .map(|item| item.section(&condition_keys))
            .collect::<Checked<Vec<_>>>()?;
        let names = Names::new(&sections, top.each("groups"))?;
        let condition = |section: &Section| {
            let repeats = section.read("repeats", rate)?.unwrap_or(0.0);
            Ok(Condition {
                hazard: hazard(*section, &names)?,
                coding: coding(*section)?,
                repeats,
                course: course(*section)?,
                at_birth: section.read("at_birth", chance)?.unwrap_or(0.0),
                in_pregnancy: section.read("in_pregnancy", chance)?.unwrap_or(0.0),
                recalls: section.read("recalls", |item| item.number(0.0..=1.0))?.unwrap_or(0.0),
            })
        };
        let conditions = sections.iter().map(condition).collect::<Checked<Vec<_>>>()?;
        let background = top
            .each("background")
            .iter()
            .map(|item| background(item, &names))
            .collect::<Checked<Vec<_>>>()?;
        let codings = conditions
            .iter()
            .map(|own| &own.coding)
            .chain(background.iter().map(|own| &own.coding));
        let mut reviews = Vec::new();
        for item in top.each("reviews") {
            reviews.push(Review::parse(item, &names, &reviews)?);
        }
        Ok(Population {
            notes: top
                .each("notes")
                .iter()
                .map(|item| Notes::parse(item, &names))
                .collect::<Checked<_>>()?,
            reviews,
            people: top.need("people")?.whole(1..=MOST_PEOPLE)?,
            seed: top.read("seed", |item| item.whole(0..=1 << 53))?.unwrap_or(1),
            start,
            end,
            female: top.read("female", |item| item.number(0.0..=1.0))?.unwrap_or(0.5),
            ages: top.read("ages", ages)?.unwrap_or((18.0, 85.0)),
            death: top.read("death", |item| hazard(item.section(&HAZARD_KEYS)?, &names))?,
            leaving: top.read("leaving", |item| hazard(item.section(&HAZARD_KEYS)?, &names))?,
            systems: codings.map(|coding| coding.system.clone()).collect(),
            labels: top
                .read("labels", Item::entries)?
                .unwrap_or_default()
                .iter()
                .map(labels)
                .collect::<Checked<_>>()?,
            birth_rate: top.read("birth_rate", rate)?.unwrap_or(0.0),
            groups: names.groups,
            conditions,
            background,
        })
    }
}

pub(super) fn rate(item: &Item) -> Checked<f64> {
    Ok(item.number(0.0..=HIGHEST_RATE)? / 1000.0)
}

pub(super) fn chance(item: &Item) -> Checked<f64> {
    item.number(0.0..=1.0)
}

fn ages(item: &Item) -> Checked<(f64, f64)> {
    match item.each().iter().map(|age| age.number(0.0..=120.0)).collect::<Checked<Vec<_>>>()?[..] {
        [youngest, oldest] if youngest <= oldest => Ok((youngest, oldest)),
        _ => Err(item.wrong("the youngest and the oldest age, as in [18, 85]")),
    }
}

fn hazard(section: Section, names: &Names) -> Checked<Hazard> {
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

fn course(section: Section) -> Checked<Option<Course>> {
    let number_of_days = |key: &str| section.read(key, |item| item.number(0.0..=36_500.0));
    let lingers = number_of_days("lingers")?.unwrap_or(0.0);
    let late = number_of_days("late")?.unwrap_or(0.0);
    let restarts = section.read("restarts", rate)?.unwrap_or(0.0);
    if ["refills", "lingers", "late", "restarts"].iter().all(|key| section.get(key).is_none()) {
        return Ok(None);
    }
    let refills = section.need("refills")?.number(0.0..=0.999)?;
    let days = section.need("days")?.whole(1..=36_500)? as f64;
    Ok(Some(Course { days, refills, lingers, late, restarts }))
}

fn system(item: &Item, written: &str) -> Checked<String> {
    let name = system_name(written);
    is_plain_word(&name)
        .then_some(name)
        .ok_or_else(|| item.wrong("named with letters, digits and `_`, as `icd10` is"))
}

fn coding(section: Section) -> Checked<Coding> {
    let (name, listed) = (section.need("system")?, section.need("codes")?);
    let codes = listed.each().iter().map(Item::as_cell).collect::<Checked<Vec<_>>>()?;
    if codes.is_empty() {
        return Err(listed.wrong("at least one code"));
    }
    Ok(Coding {
        system: system(name, name.text()?)?,
        codes,
        days: section.read("days", |item| item.whole(1..=36_500))?,
    })
}

fn background(item: &Item, names: &Names) -> Checked<Background> {
    let section = item.section(&["system", "codes", "days", "rate", "effects", "value"])?;
    let value = section.read("value", |item| {
        let section = item.section(&["mean", "sd", "shifts"])?;
        let (mean, sd) =
            (section.need("mean")?.number(-1e9..=1e9)?, section.need("sd")?.number(0.0..=1e9)?);
        Ok(Measurement { mean, sd, shifts: names.causes(section, "shifts", -1e6)? })
    })?;
    Ok(Background {
        rate: rate(section.need("rate")?)?,
        effects: names.rate_ratios(section)?,
        coding: coding(section)?,
        value,
    })
}

fn labels(item: &Item) -> Checked<(String, Vec<(String, String)>)> {
    let label = |entry: &Item| Ok((entry.key.clone(), entry.text()?.to_owned()));
    Ok((system(item, &item.key)?, item.entries()?.iter().map(label).collect::<Checked<_>>()?))
}

//! People made from a study alone: they have its codes and values, on days near those it names.
//!
//! Nothing about them is meant to be lifelike. One hidden frailty raises all of a person's records
//! and values together, so that models have something to find.

mod codes;
mod hints;

use std::collections::BTreeMap;

use crate::base::day::Day;
use crate::base::decimal::show;
use crate::base::random::{mix, unit_interval};
use crate::plan::{ColumnShape, MadeUpEvent, MadeUpPerson, OPERATOR, Plan, Schema};
use hints::{ComparedValues, Hints};

const YEAR: i32 = 365;
/// Links point to the people up to this id.
pub const FIRST_PEOPLE: u64 = 3000;

pub struct DummyGenerator<'a> {
    schema: &'a Schema,
    hints: Hints,
    /// The first and last of the anchor days. A person's records lie around their anchor day.
    anchors: (Day, Day),
    seed: u64,
    /// Whether anyone dies or leaves soon after their anchor day.
    has_losses: bool,
}

/// A seed for each part of a person, so that one part can be drawn again while the others stay.
#[derive(Clone)]
pub struct PersonSeeds {
    pub id: u64,
    /// Of the anchor day, of the birth, of the end, of each column, and of each list of codes.
    seeds: Vec<u64>,
    frailty: f64,
}

struct SeededDraws(u64);

impl SeededDraws {
    fn uniform(&mut self) -> f64 {
        self.0 = mix(self.0.wrapping_add(1));
        unit_interval(self.0)
    }

    fn below(&mut self, limit: i32) -> i32 {
        (self.uniform() * f64::from(limit)) as i32
    }

    fn pick<T>(&mut self, mut choices: impl ExactSizeIterator<Item = T>) -> Option<T> {
        choices.nth(self.below(choices.len() as i32) as usize)
    }
}

impl<'a> DummyGenerator<'a> {
    pub fn new(plan: &Plan, schema: &'a Schema, has_losses: bool) -> Self {
        let hints = Hints::of(plan, schema);
        let usual = schema.data_end.map_or(Day::since_1970(17_000), |end| end.plus_days(-4 * YEAR));
        let anchors = match (hints.days.first(), hints.days.last()) {
            (Some(first), Some(last)) => (first.plus_days(-YEAR), last.plus_days(YEAR)),
            _ => (usual.plus_days(-6 * YEAR), usual),
        };
        DummyGenerator { schema, hints, anchors, seed: mix(plan.extraction.seed), has_losses }
    }

    pub fn fresh(&self, id: u64) -> PersonSeeds {
        let mut draws = SeededDraws(self.seed ^ mix(id));
        let parts = 3 + self.schema.person_columns.len() + self.hints.lists.len();
        let frailty = draws.uniform();
        let seeds = (0..parts as u64).map(|part| mix(draws.0 ^ mix(part)));
        PersonSeeds { id, frailty, seeds: seeds.collect() }
    }

    /// Someone like `other`, with a few parts drawn again, or now and then half of them.
    pub fn variation(&self, other: &PersonSeeds, id: u64) -> PersonSeeds {
        let fresh = self.fresh(id);
        let mut draws = SeededDraws(mix(self.seed) ^ id);
        let share = if draws.uniform() < 0.5 { 0.5 } else { 2.0 / fresh.seeds.len() as f64 };
        let pairs = fresh.seeds.iter().zip(&other.seeds);
        let seeds = pairs.map(|(new, old)| if draws.uniform() < share { *new } else { *old });
        PersonSeeds { id, seeds: seeds.collect(), frailty: other.frailty }
    }

    pub fn person(&self, recipe: &PersonSeeds) -> MadeUpPerson {
        let schema = self.schema;
        let mut parts = recipe.seeds.iter().map(|seed| SeededDraws(*seed));
        let mut next = || parts.next().unwrap_or(SeededDraws(0));
        let mut time = next();
        let mut start = next();
        let mut end = next();
        let anchor = match time.pick(self.hints.days.iter()).filter(|_| time.uniform() < 0.6) {
            Some(day) => *day,
            None => self.anchors.0.plus_days(time.below(self.anchors.1.days_since(self.anchors.0))),
        };
        let days_old = match start.uniform() < 0.15 {
            // Half of the children are newborn.
            true => start.below(18 * YEAR) * start.below(2),
            false => 18 * YEAR + start.below(77 * YEAR),
        };
        let birth = anchor.plus_days(-days_old);
        let longest = self.hints.windows.last().map_or(0, |days| *days.min(&(50 * YEAR)));
        let first = anchor.plus_days(-start.below(8 * YEAR + 2 * longest)).max(birth);
        let is_lost = self.has_losses && end.uniform() < 0.1 + 0.3 * recipe.frailty;
        let last = if is_lost {
            anchor.plus_days(1 + end.below(5 * YEAR))
        } else {
            self.anchors.1.plus_days(7 * YEAR + 2 * longest)
        };
        let last = schema.data_end.map_or(last, |data_end| data_end.min(last)).max(first);
        let mut person =
            MadeUpPerson { id: recipe.id, periods: vec![(first, last)], ..MadeUpPerson::default() };
        person.values.extend(schema.has_birth.then(|| ("birth".to_owned(), birth.to_string())));
        if schema.has_death && is_lost && end.uniform() < 0.7 {
            person.values.insert("death".to_owned(), last.to_string());
        }
        for name in &schema.links {
            person.values.insert(name.clone(), (1 + start.below(FIRST_PEOPLE as i32)).to_string());
        }
        for (name, shape) in &schema.person_columns {
            person.values.extend(self.value(name, shape, anchor, recipe.frailty, &mut next()));
        }
        let days = (first, anchor, last);
        for list in &self.hints.lists {
            self.add_events(list, days, recipe.frailty, &mut next(), &mut person.events);
        }
        person
    }

    fn add_events(
        &self,
        list: &[(String, String)],
        (first, anchor, last): (Day, Day, Day),
        frailty: f64,
        draws: &mut SeededDraws,
        events: &mut Vec<MadeUpEvent>,
    ) {
        // With many lists, each must be rarer, or every set of them would be frequent.
        let commonness = (12.0 / self.hints.lists.len() as f64).clamp(0.3, 1.0);
        if draws.uniform() > commonness * (0.15 + 0.75 * frailty * frailty) {
            return;
        }
        // Of eight timings, three lie before the anchor day, four after it and one on both sides.
        // The last three also have a record on that day.
        let timing = draws.below(8);
        let count =
            1 + (draws.uniform() * frailty.sqrt() * self.hints.most_records as f64) as usize;
        for at in 0..count {
            let named = draws.pick(self.hints.windows.iter()).filter(|_| draws.uniform() < 0.6);
            let window = named.map_or(3 * YEAR, |days| *days);
            let is_after = match timing {
                0..=2 => false,
                3..=6 => true,
                _ => draws.uniform() < 0.5,
            };
            let distance = if at == 0 && timing >= 5 { 0 } else { 1 + draws.below(window) };
            let day = anchor.plus_days(if is_after { distance } else { -distance });
            let chosen = draws.pick(list.iter()).filter(|_| (first..=last).contains(&day));
            let Some((system, code)) = chosen else { continue };
            let columns = self.schema.event_columns.iter();
            let columns = columns.filter(|(name, _)| self.schema.has_column(system, name));
            let values = BTreeMap::from_iter(
                columns.filter_map(|(name, shape)| self.value(name, shape, day, frailty, draws)),
            );
            let days = (day, day.plus_days([0, 3, 30, 90][draws.below(4) as usize]));
            let preface = if self.schema.is_of_notes(system) {
                ["", "", "", "No ", "Possible ", "History of "][draws.below(6) as usize]
            } else {
                ""
            };
            let days = Some(days).filter(|_| !self.schema.is_undated(system));
            let code = format!("{preface}{code}");
            events.push(MadeUpEvent {
                days,
                times: Default::default(),
                system: system.clone(),
                code,
                values,
            });
        }
    }

    fn value(
        &self,
        name: &str,
        shape: &ColumnShape,
        day: Day,
        frailty: f64,
        draws: &mut SeededDraws,
    ) -> Option<(String, String)> {
        let none = ComparedValues::default();
        let quantile = (frailty + 0.5 * (draws.uniform() - 0.5)).clamp(0.0, 0.999);
        let compared = self.hints.columns.get(name).unwrap_or(&none);
        let value = match shape {
            _ if name != "sex" && draws.uniform() < 0.02 => return None,
            ColumnShape::Date => day.plus_days(draws.below(4 * YEAR) - 2 * YEAR).to_string(),
            ColumnShape::Category(_) if name == OPERATOR && draws.uniform() < 0.9 => "=".to_owned(),
            ColumnShape::Category(Some(levels)) => draws.pick(levels.iter())?.clone(),
            ColumnShape::Category(None) => {
                let others = 2_usize
                    .saturating_sub(compared.levels.len())
                    .max(usize::from(compared.needs_other));
                let others = ["made up", "also made up"].into_iter().take(others);
                let levels = compared.levels.iter().map(String::as_str).chain(others);
                draws.pick(Vec::from_iter(levels).into_iter())?.to_owned()
            }
            ColumnShape::Number
                if !compared.equals.is_empty()
                    && (compared.bounds.is_empty() || draws.uniform() < 0.5) =>
            {
                let mut numbers = Vec::from_iter(compared.equals.iter().map(|number| number.0));
                // One number that equals none of them, so that each comparison can fail.
                let other =
                    if numbers.contains(&0.0) { numbers[numbers.len() - 1] + 1.0 } else { 0.0 };
                numbers.insert(0, other);
                show(numbers[(quantile * numbers.len() as f64) as usize])
            }
            ColumnShape::Number => {
                let centre = draws.pick(compared.bounds.iter()).map_or(50.0, |number| number.0);
                let scale = if centre == 0.0 { 4.0 } else { centre.abs() };
                format!("{:.3e}", centre + scale * 0.5 * (frailty + draws.uniform() - 1.0))
            }
        };
        Some((name.to_owned(), value))
    }
}

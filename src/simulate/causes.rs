//! What can change a simulated hazard or measurement, and the names that it goes by.

use super::PERSON_COLUMNS;
use super::model::{HIGHEST_RATE, rate};
use crate::base::diagnostic::Diagnostic;
use crate::data::config::{Checked, Item, Section};

#[derive(Debug, Clone, Copy)]
pub(super) enum Cause {
    Condition(usize),
    /// The second condition, if it began while the first lasted.
    Order(usize, usize),
    /// A condition that the mother had in the pregnancy.
    Maternal(usize),
    /// A group, and one of its levels.
    Level(usize, usize),
}

/// A category that each person is born into, such as a hospital.
#[derive(Debug)]
pub(super) struct Group {
    pub name: String,
    /// Each with its weight.
    pub levels: Vec<(String, f64)>,
}

pub(super) struct Names {
    conditions: Vec<String>,
    pub groups: Vec<Group>,
}

impl Group {
    /// `share` is from 0 to 1.
    pub fn level_at(&self, share: f64) -> usize {
        let mut left = share * self.levels.iter().map(|(_, weight)| weight).sum::<f64>();
        let passed = self.levels.iter().take_while(|(_, weight)| {
            left -= weight;
            left >= 0.0
        });
        passed.count().min(self.levels.len() - 1)
    }
}

pub(super) fn greatest_ratio(effects: &[(Cause, f64)]) -> f64 {
    effects.iter().map(|(_, ratio)| ratio.max(1.0)).product()
}

/// Whether it can go into a mapping and a file's name as it is.
pub(super) fn is_plain_word(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

impl Names {
    pub fn new(conditions: &[Section], groups: &[Item]) -> Checked<Names> {
        let mut names = Names { conditions: Vec::new(), groups: Vec::new() };
        for section in conditions {
            let name = section.need("name")?;
            if names.conditions.contains(&name.text()?.to_owned()) {
                return Err(name.wrong("a name that no other condition has"));
            }
            names.conditions.push(name.text()?.to_owned());
        }
        for group in groups {
            let section = group.section(&["name", "levels"])?;
            let (item, listed) = (section.need("name")?, section.need("levels")?);
            let name = item.text()?;
            if names.is_column(name) || !is_plain_word(name) {
                return Err(
                    item.wrong("a word of letters, digits and `_` that names no other column")
                );
            }
            let level = |level: &Item| Ok((level.key.clone(), level.number(1e-9..=1e9)?));
            let levels: Vec<(String, f64)> =
                listed.entries()?.iter().map(level).collect::<Checked<_>>()?;
            if levels.is_empty() {
                return Err(
                    listed.wrong("levels with their weights, as in { North = 2, South = 1 }")
                );
            }
            names.groups.push(Group { name: name.to_owned(), levels });
        }
        Ok(names)
    }

    pub fn is_column(&self, name: &str) -> bool {
        PERSON_COLUMNS.contains(&name)
            || name == "mother"
            || self.groups.iter().any(|own| own.name == name)
    }

    /// The condition that a value names.
    pub fn condition(&self, item: &Item) -> Checked<Cause> {
        let name = item.text()?;
        self.conditions
            .iter()
            .position(|own| own == name)
            .map(Cause::Condition)
            .ok_or_else(|| item.wrong("the name of a condition"))
    }

    /// The `effects` on the `rate` of a stream of records, which must stay within the highest.
    pub fn rate_ratios(&self, section: Section) -> Checked<Vec<(Cause, f64)>> {
        let (effects, item) = (self.causes(section, "effects", 0.0)?, section.need("rate")?);
        match rate(item)? * greatest_ratio(&effects) <= HIGHEST_RATE / 1000.0 {
            true => Ok(effects),
            false => Err(item.wrong(
                "a rate that all its effects together raise to no more than a record a day",
            )),
        }
    }

    /// The table under `key`, of causes and numbers.
    pub fn causes(&self, section: Section, key: &str, least: f64) -> Checked<Vec<(Cause, f64)>> {
        let entry = |item: &Item| Ok((self.cause(item)?, item.number(least..=1e6)?));
        section.read(key, Item::entries)?.unwrap_or_default().iter().map(entry).collect()
    }

    fn cause(&self, item: &Item) -> Checked<Cause> {
        let find = |what: &str, name: &str, among: Vec<&str>| {
            among.iter().position(|own| *own == name.trim()).ok_or_else(|| {
                let error = Diagnostic::error(format!("no {what} is called `{}`", name.trim()))
                    .at(item.key_span);
                match name == item.key {
                    true => error.suggest(item.key_span, name, among.iter().copied()),
                    false => error.help(format!("there are: {}", among.join(", "))),
                }
            })
        };
        let condition = |name: &str| {
            find("condition", name, self.conditions.iter().map(String::as_str).collect())
        };
        match (item.key.split_once('='), item.key.split_once('>')) {
            _ if self.conditions.contains(&item.key) => condition(&item.key).map(Cause::Condition),
            _ if let Some(name) = item.key.strip_prefix("mother.") => {
                condition(name).map(Cause::Maternal)
            }
            (Some((group, level)), _) => {
                let group = find(
                    "group",
                    group,
                    self.groups.iter().map(|own| own.name.as_str()).collect(),
                )?;
                let levels = self.groups[group].levels.iter().map(|(own, _)| own.as_str());
                Ok(Cause::Level(group, find("level", level, levels.collect())?))
            }
            (_, Some((first, second))) => Ok(Cause::Order(condition(first)?, condition(second)?)),
            _ => condition(&item.key).map(Cause::Condition),
        }
    }
}

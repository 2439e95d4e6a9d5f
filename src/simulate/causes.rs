//! Reads the names by which `population.toml` refers to what changes a hazard or a measurement.

use super::model::{Cause, HIGHEST_RATE, PERSON_COLUMNS, PersonCategory, greatest_ratio};
use crate::base::diagnostic::{Checked, Diagnostic};
use crate::data::config::{TomlItem, TomlSection};

pub(super) struct CauseNames {
    conditions: Vec<String>,
    pub groups: Vec<PersonCategory>,
}

/// Per person-year, from a rate per 1,000.
pub(super) fn rate(item: &TomlItem) -> Checked<f64> {
    Ok(item.number(0.0..=HIGHEST_RATE)? / 1000.0)
}

/// Whether it can go into a mapping and a file's name as it is.
pub(super) fn is_plain_word(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

impl CauseNames {
    pub fn new(conditions: &[TomlSection], groups: &[TomlItem]) -> Checked<CauseNames> {
        let mut names = CauseNames { conditions: Vec::new(), groups: Vec::new() };
        for section in conditions {
            let name = section.need("name")?;
            if names.conditions.contains(&name.text()?.to_owned()) {
                return Err(name.wrong("a name that no other condition has"));
            }
            names.conditions.push(name.text()?.to_owned());
        }
        for group in groups {
            let section = group.section(&["name", "levels"])?;
            let item = section.need("name")?;
            let listed = section.need("levels")?;
            let name = names.new_column(item, &[])?;
            let entries = listed.entries()?.iter();
            let levels = entries.map(|level| Ok((level.key.clone(), level.number(1e-9..=1e9)?)));
            let levels = levels.collect::<Checked<Vec<_>>>()?;
            if levels.is_empty() {
                return Err(
                    listed.wrong("levels with their weights, as in { North = 2, South = 1 }")
                );
            }
            names.groups.push(PersonCategory { name, levels });
        }
        Ok(names)
    }

    /// The name of a further column of people, which is none of the usual ones, a group's, or `taken`.
    pub fn new_column(&self, item: &TomlItem, taken: &[&str]) -> Checked<String> {
        let name = item.text()?;
        let is_taken = [&PERSON_COLUMNS[..], &["mother"], taken].concat().contains(&name)
            || self.groups.iter().any(|group| group.name == name);
        if is_taken || !is_plain_word(name) {
            return Err(item.wrong("a word of letters, digits and `_` that names no other column"));
        }
        Ok(name.to_owned())
    }

    /// The condition that a value names.
    pub fn condition(&self, item: &TomlItem) -> Checked<Cause> {
        let name = item.text()?;
        let position = self.conditions.iter().position(|known| known == name);
        position.map(Cause::Condition).ok_or_else(|| item.wrong("the name of a condition"))
    }

    /// The `effects` on the `rate` of a stream of records, which must stay within the highest.
    pub fn rate_ratios(&self, section: TomlSection) -> Checked<Vec<(Cause, f64)>> {
        let effects = self.causes(section, "effects", 0.0)?;
        let item = section.need("rate")?;
        match rate(item)? * greatest_ratio(&effects) <= HIGHEST_RATE / 1000.0 {
            true => Ok(effects),
            false => Err(item.wrong(
                "a rate that all its effects together raise to no more than a record a day",
            )),
        }
    }

    /// The table under `key`, of causes and numbers.
    pub fn causes(&self, section: TomlSection, key: &str, min: f64) -> Checked<Vec<(Cause, f64)>> {
        let entries = section.entries(key)?.iter();
        entries.map(|item| Ok((self.cause(item)?, item.number(min..=1e6)?))).collect()
    }

    /// From a key such as `gout`, `mother.gout`, `region=North` or `gout>stroke`.
    fn cause(&self, item: &TomlItem) -> Checked<Cause> {
        let condition = |name: &str| position(item, "condition", name, self.conditions.iter());
        match (item.key.split_once('='), item.key.split_once('>')) {
            _ if self.conditions.contains(&item.key) => condition(&item.key).map(Cause::Condition),
            _ if let Some(name) = item.key.strip_prefix("mother.") => {
                condition(name).map(Cause::Maternal)
            }
            (Some((group, level)), _) => {
                let names = self.groups.iter().map(|group| &group.name);
                let group = position(item, "group", group, names)?;
                let levels = self.groups[group].levels.iter().map(|(name, _)| name);
                Ok(Cause::Level(group, position(item, "level", level, levels)?))
            }
            (_, Some((first, second))) => Ok(Cause::Order(condition(first)?, condition(second)?)),
            _ => condition(&item.key).map(Cause::Condition),
        }
    }
}

/// Where `name`, which is a part of the item's key, stands among the known names of `what`.
fn position<'a>(
    item: &TomlItem,
    what: &str,
    name: &str,
    known: impl Iterator<Item = &'a String>,
) -> Checked<usize> {
    let known = Vec::from_iter(known.map(String::as_str));
    known.iter().position(|known| *known == name.trim()).ok_or_else(|| {
        let error =
            Diagnostic::error(format!("no {what} is called `{}`", name.trim())).at(item.key_span);
        match name == item.key {
            true => error.suggest(item.key_span, name, known.iter().copied()),
            false => error.help(format!("there are: {}", known.join(", "))),
        }
    })
}

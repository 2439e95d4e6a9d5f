//! Made-up clinical notes, and made-up reviews of charts.

use super::causes::{Cause, Names, is_plain_word};
use super::life::{Life, Part};
use super::model::{Population, chance, rate};
use crate::base::day::Day;
use crate::data::config::{Checked, Item};

/// Notes that come at a steady rate, which causes multiply while they last.
#[derive(Debug)]
pub(super) struct Notes {
    rate: f64,
    effects: Vec<(Cause, f64)>,
    /// Each note is one of these, with equal chance.
    texts: Vec<String>,
    /// The condition without which there are none.
    about: Option<Cause>,
}

/// A column that tells the truth about a condition, for a random share of people.
#[derive(Debug)]
pub(super) struct Review {
    pub name: String,
    of: Cause,
    share: f64,
    effects: Vec<(Cause, f64)>,
}

impl Notes {
    pub fn parse(item: &Item, names: &Names) -> Checked<Notes> {
        let section = item.section(&["texts", "rate", "about", "effects"])?;
        let listed = section.need("texts")?;
        let texts = listed
            .each()
            .iter()
            .map(|own| Ok(own.text()?.to_owned()))
            .collect::<Checked<Vec<_>>>()?;
        if texts.is_empty() {
            return Err(listed.wrong("at least one text"));
        }
        let about = section.read("about", |item| names.condition(item))?;
        Ok(Notes {
            rate: rate(section.need("rate")?)?,
            effects: names.rate_ratios(section)?,
            texts,
            about,
        })
    }
}

impl Review {
    pub fn parse(item: &Item, names: &Names, earlier: &[Review]) -> Checked<Review> {
        let section = item.section(&["name", "of", "share", "effects"])?;
        let (written, name) = (section.need("name")?, section.need("name")?.text()?);
        if names.is_column(name)
            || !is_plain_word(name)
            || earlier.iter().any(|own| own.name == name)
        {
            return Err(
                written.wrong("a word of letters, digits and `_` that names no other column")
            );
        }
        Ok(Review {
            name: name.to_owned(),
            of: names.condition(section.need("of")?)?,
            share: chance(section.need("share")?)?,
            effects: names.causes(section, "effects", 0.0)?,
        })
    }
}

impl Life {
    pub fn notes(mut self, population: &Population) -> Vec<(Day, &str)> {
        self.turn_to(Part::Notes);
        let mut notes = Vec::new();
        for own in &population.notes {
            for age in self.arrivals_under(own.rate, &own.effects) {
                let text = &own.texts[(self.uniform() * own.texts.len() as f64) as usize];
                notes.extend(
                    own.about
                        .is_none_or(|cause| self.is_under(cause, age))
                        .then(|| (self.day_at(age), text.as_str())),
                );
            }
        }
        notes.sort();
        notes
    }

    /// As things stand at the end of observation.
    pub fn review(&mut self, review: &Review) -> Option<bool> {
        let age = self.observed.1;
        (self.uniform() < review.share * self.product(&review.effects, age))
            .then(|| self.is_under(review.of, age))
    }
}

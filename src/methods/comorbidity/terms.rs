//! The terms that enough people have, by person and by term.

use rayon::prelude::*;

use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::nearest;
use crate::frame::Item;
use crate::methods::shared::input::Input;
use crate::methods::shared::items::people_with;
use crate::plan::OptionValue;

pub(super) struct Terms<'a> {
    /// Sorted by key.
    pub items: Vec<&'a Item>,
    /// For each row its terms, in order, each with its first day. One undated record leaves that unknown.
    pub of_rows: Vec<Vec<(u32, Option<Day>)>>,
    /// For each term its rows, each with where the term stands in that row.
    pub holders: Vec<Vec<(u32, u32)>>,
}

impl<'a> Terms<'a> {
    pub fn new(input: &Input<'a>, least: u64) -> Self {
        let all = input.frame.items("items").expect("the signature asks for them");
        let (people, mut next) = (people_with(input.frame, all), 0..);
        let numbers = Vec::from_iter(
            people.iter().map(|people| if *people >= least { next.next() } else { None }),
        );
        let of_row = |row: usize| {
            let mut own = Vec::from_iter(
                all.of(row).iter().filter_map(|(day, item)| Some((numbers[*item as usize]?, *day))),
            );
            own.sort_unstable();
            own.dedup_by_key(|(term, _)| *term);
            own.shrink_to_fit();
            own
        };
        let of_rows: Vec<Vec<(u32, Option<Day>)>> =
            (0..input.frame.rows()).into_par_iter().map(of_row).collect();
        let common = || (0..people.len()).filter(|item| numbers[*item].is_some());
        let mut holders =
            Vec::from_iter(common().map(|item| Vec::with_capacity(people[item] as usize)));
        for (own, row) in of_rows.iter().zip(0..) {
            own.iter()
                .zip(0..)
                .for_each(|((term, _), place)| holders[*term as usize].push((row, place)));
        }
        Terms { items: common().map(|item| &all.items[item]).collect(), of_rows, holders }
    }

    pub fn people(&self, term: usize) -> u64 {
        self.holders[term].len() as u64
    }

    /// The terms that a setting names.
    pub fn named(&self, input: &Input, setting: &str) -> Result<Vec<usize>, Diagnostic> {
        let Some(OptionValue::Keys(named)) = input.analysis.option(setting) else {
            return Ok(Vec::new());
        };
        let find = |keys: &Vec<String>| {
            keys.iter()
                .find_map(|key| self.items.iter().position(|item| item.key == *key))
                .ok_or_else(|| {
                    let error =
                        Diagnostic::error(format!("`{}` is no term of this analysis", keys[0]));
                    let error = error
                        .at(input.analysis.span_of(setting))
                        .note("a term is one of `items:` that at least `min_people:` people have");
                    match keys.iter().find_map(|key| {
                        nearest(key, self.items.iter().map(|item| item.key.as_str()))
                    }) {
                        Some(near) => error.help(format!("the nearest is \"{near}\"")),
                        None => error.help("name an item, or a code as `codes_of` cuts it"),
                    }
                })
        };
        named.iter().map(find).collect()
    }
}

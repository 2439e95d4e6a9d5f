//! The terms that enough people have, by person and by term.

use rayon::prelude::*;

use crate::base::count::Count;
use crate::base::day::Day;
use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::base::text::nearest;
use crate::frame::Item;
use crate::methods::shared::input::Input;
use crate::methods::shared::items::CommonItems;
use crate::plan::OptionValue;

pub struct TermIndex<'a> {
    /// Sorted by key.
    pub items: Vec<&'a Item>,
    /// For each row its terms, in order, each with its first day. One undated record leaves that unknown.
    pub of_rows: Vec<Vec<(u32, Option<Day>)>>,
    /// For each term its rows, each with where the term stands in that row.
    pub occurrences: Vec<Vec<(u32, u32)>>,
}

impl<'a> TermIndex<'a> {
    pub fn new(input: &Input<'a>) -> Self {
        let CommonItems { all, numbers, items, people, .. } =
            CommonItems::new(input.frame, input.threshold("min_people").0);
        let of_rows = (0..input.frame.rows()).into_par_iter().map(|row| {
            let terms =
                all.of(row).iter().filter_map(|(day, item)| Some((numbers[*item as usize]?, *day)));
            let mut terms = Vec::from_iter(terms);
            terms.sort_unstable();
            terms.dedup_by_key(|(term, _)| *term);
            terms.shrink_to_fit();
            terms
        });
        let of_rows: Vec<_> = of_rows.collect();
        let mut occurrences =
            Vec::from_iter(people.iter().map(|size| Vec::with_capacity(*size as usize)));
        for (terms, row) in of_rows.iter().zip(0..) {
            for ((term, _), place) in terms.iter().zip(0..) {
                occurrences[*term as usize].push((row, place));
            }
        }
        TermIndex { items, of_rows, occurrences }
    }

    /// Those with a term. Only disclosure control needs to know who they are.
    pub fn members(&self, input: &Input, term: usize) -> Members {
        let rows = self.occurrences[term].iter();
        match input.policy.is_masking() {
            true => rows.map(|(row, _)| input.frame.person[*row as usize]).collect(),
            false => Count::of_people(rows.len() as u64).into(),
        }
    }

    /// The terms that a setting names.
    pub fn named(&self, input: &Input, setting: &str) -> Result<Vec<usize>, Diagnostic> {
        let Some(OptionValue::Keys(named)) = input.analysis.option(setting) else {
            return Ok(Vec::new());
        };
        named.iter().map(|keys| self.find(input, setting, keys)).collect()
    }

    /// The term with the first of these keys that any has.
    fn find(&self, input: &Input, setting: &str, keys: &[String]) -> Result<usize, Diagnostic> {
        let known = self.items.iter().map(|item| item.key.as_str());
        if let Some(term) = keys.iter().find_map(|key| known.clone().position(|other| other == key))
        {
            return Ok(term);
        }
        let error = Diagnostic::error(format!("`{}` is no term of this analysis", keys[0]))
            .at(input.analysis.span_of(setting))
            .note("a term is one of `items:` that at least `min_people:` people have");
        Err(match keys.iter().find_map(|key| nearest(key, known.clone())) {
            Some(near) => error.help(format!("the nearest is \"{near}\"")),
            None => error.help("name an item, or a code as `codes_of` cuts it"),
        })
    }
}

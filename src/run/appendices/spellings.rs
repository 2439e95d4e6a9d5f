//! The spellings of drugs that each list matched, and those near them that it missed.

use std::cmp::Reverse;

use rayon::prelude::*;

use crate::base::code::is_of_drug_names;
use crate::data::{Inventory, SeenCode};
use crate::plan::{CodeList, Extraction};
use crate::results::Policy;

/// Of a longer list, only so many names are sought.
const MOST_SOUGHT: usize = 200;
const MOST_MISSES: usize = 20;
/// Shorter words are too often one letter from another drug.
const LEAST_LETTERS: usize = 6;
const LETTERS_FOR_TWO_EDITS: usize = 12;

/// What one list has missed.
pub struct NearMisses<'a> {
    pub list: &'a CodeList,
    /// The commonest first or, with masking, in the alphabet's order.
    pub names: Vec<&'a SeenCode>,
    /// The rows of the files with a name of the list, and with any near miss that may be named.
    pub matched_rows: u64,
    pub missed_rows: u64,
}

struct SoughtName<'a> {
    system: &'a str,
    text: String,
    /// Its first word, if a misspelling of that can be told.
    word: Option<String>,
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty())
}

/// Whether a part of a name starts at this place, and is no part of a longer word or number.
fn has_words_at(name: &str, part: &str, start: usize) -> bool {
    let continues = |inner: Option<char>, outer: Option<char>| {
        inner.zip(outer).is_some_and(|(inner, outer)| {
            inner.is_alphabetic() && outer.is_alphabetic()
                || inner.is_numeric() && outer.is_numeric()
        })
    };
    !continues(part.chars().next(), name[..start].chars().next_back())
        && !continues(part.chars().next_back(), name[start + part.len()..].chars().next())
}

fn is_misspelling(word: &str, sought: &str) -> bool {
    let edits = if word.len().min(sought.len()) >= LETTERS_FOR_TWO_EDITS { 2 } else { 1 };
    // So few edits leave one end as it was, which is quick to see.
    let shares_an_end = word.bytes().next() == sought.bytes().next()
        || word.bytes().next_back() == sought.bytes().next_back();
    word.len().abs_diff(sought.len()) <= edits
        && shares_an_end
        && (1..=edits).contains(&strsim::osa_distance(word, sought))
}

impl SoughtName<'_> {
    /// Whether the name has this one among its words, is its first words, or misspells it.
    fn is_near(&self, name: &str) -> bool {
        let text = self.text.as_str();
        name.match_indices(text).any(|(start, _)| has_words_at(name, text, start))
            || name.len() >= LEAST_LETTERS && text.starts_with(name) && has_words_at(text, name, 0)
            || self.word.iter().any(|sought| words(name).any(|word| is_misspelling(word, sought)))
    }
}

fn sought_names(list: &CodeList) -> Vec<SoughtName<'_>> {
    let of_drugs = list
        .set
        .lists()
        .into_iter()
        .filter(|listed| is_of_drug_names(&listed.system) && !listed.hierarchical);
    let names =
        of_drugs.flat_map(|listed| listed.written_codes().map(|text| (&*listed.system, text)));
    let names = names.filter(|(_, text)| words(text).any(|word| word.len() >= 4));
    let sought = names.take(MOST_SOUGHT).map(|(system, text)| {
        let word =
            words(&text).next().filter(|word| word.len() >= LEAST_LETTERS).map(str::to_owned);
        SoughtName { system, text, word }
    });
    sought.collect()
}

/// A name that any list of the study writes, also after `except`, has been thought of.
pub fn near_misses<'a>(
    extraction: &'a Extraction,
    inventory: &'a Inventory,
    policy: Policy,
) -> Vec<NearMisses<'a>> {
    let lists = &extraction.code_lists;
    let of_lists = lists.iter().filter_map(|list| {
        let sought = sought_names(list);
        sought.first()?;
        let near = inventory.vocabulary.codes.par_iter().filter(|SeenCode { code, .. }| {
            sought.iter().any(|name| name.system == code.system && name.is_near(&code.code))
                || list.set.writes(&code.system, &code.code)
        });
        let (matched, mut names): (Vec<_>, Vec<_>) =
            near.partition(|seen| inventory.terminology.is_in(&list.set, &seen.code));
        names.retain(|SeenCode { code, tally, .. }| {
            policy.may_name(tally.people())
                && !lists.iter().any(|other| other.set.writes(&code.system, &code.code))
        });
        let [matched_rows, missed_rows] =
            [&matched, &names].map(|codes| codes.iter().map(|seen| seen.rows).sum());
        names.sort_by_key(|seen| Reverse(seen.rows));
        names.truncate(MOST_MISSES);
        if policy.is_masking() {
            names.sort_by_key(|seen| &seen.code);
        }
        Some(NearMisses { list, names, matched_rows, missed_rows })
            .filter(|misses| !misses.names.is_empty())
    });
    of_lists.collect()
}

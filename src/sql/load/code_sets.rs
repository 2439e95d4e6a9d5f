//! Tests of whether a row's `code_system` and `code` are in a set.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use crate::base::code::{CodePattern, CodeSet, Order, SystemPatterns, read};
use crate::sql::read_codes;
use crate::sql::tree::*;

/// What lies under a code, in the systems where its letters do not show it.
#[derive(Default)]
pub struct Hierarchies {
    /// For each system, tables with the columns `ancestor` and `descendant`.
    pub listed: BTreeMap<String, Vec<FromItem>>,
    /// The same for mapped concepts, whose ancestors are [`Listed::mapped_ancestors`].
    pub mapped: BTreeMap<String, FromItem>,
    /// Systems, each with a query of the site's whole list of descendants.
    pub sources: Vec<(String, Select)>,
    pub separators: BTreeMap<String, String>,
    /// For each system that has the vocabulary of another, that other.
    pub vocabularies: BTreeMap<String, String>,
}

impl Hierarchies {
    pub fn test(&self, set: &CodeSet) -> Sql {
        match set {
            CodeSet::System(name) => col("code_system").equals(string(name)),
            CodeSet::Listed(listed) => {
                col("code_system").equals(string(&listed.system)).and(self.covers(listed))
            }
            CodeSet::Union(sets) => any(sets.iter().map(|set| self.test(set))),
            CodeSet::Except(kept, dropped) => self.test(kept).and(!self.test(dropped)),
        }
    }

    fn covers(&self, listed: &SystemPatterns) -> Sql {
        let mut codes = Vec::new();
        let searches = listed.searched.iter().map(|text| contains("code", string(text)));
        let mut tests = Vec::from_iter(searches);
        for pattern in listed.patterns() {
            match pattern {
                CodePattern::Code(code) => codes.push(code),
                CodePattern::Range(first, last) => {
                    tests.push(is_in_range(Order::of(&listed.system), &first, &last))
                }
            }
        }
        let vocabulary = self.vocabularies.get(&listed.system).unwrap_or(&listed.system);
        let separator = self.separators.get(vocabulary).filter(|_| !listed.is_exact);
        if let Some(tail) = listed.hierarchical.then_some("").or(separator.map(String::as_str)) {
            tests.extend(starts_with(codes.iter().map(|code| format!("{code}{tail}"))));
        }
        if read::is_system(&listed.system) {
            tests.extend(covers_across_terms(&codes, listed.hierarchical));
        }
        if !codes.is_empty() {
            tests.extend((!listed.hierarchical).then(|| col("code").is_in(&codes)));
            let tables = self.listed.get(vocabulary).filter(|_| !listed.is_exact);
            tests.extend(tables.into_iter().flatten().map(|table| lies_under(table, &codes)));
        }
        if let Some(table) = self.mapped.get(vocabulary).filter(|_| listed.has_mapped) {
            tests.push(lies_under(table, listed.mapped_ancestors().map(|(_, ancestor)| ancestor)));
        }
        any(tests)
    }
}

fn lies_under(table: &FromItem, ancestors: impl IntoIterator<Item: AsRef<str>>) -> Sql {
    let below = select("descendant").from(table).filter(col("ancestor").is_in(ancestors));
    col("code").is_in_query(below.into())
}

/// Tests of which one holds if the code starts with one of the stems.
fn starts_with(stems: impl IntoIterator<Item = String>) -> Vec<Sql> {
    // An engine hashes each list, where it would try a `LIKE` for each stem.
    let mut by_length: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    for stem in stems {
        by_length.entry(stem.chars().count()).or_default().push(stem);
    }
    by_length.into_iter().map(|(length, stems)| substr("code", 1, length).is_in(stems)).collect()
}

/// Each end is alphabetical, but for the stems that the system orders otherwise.
fn is_in_range(order: Order, first: &str, last: &str) -> Sql {
    let from_first = bytewise("code").ge(string(first));
    let up_to_last = bytewise(substr("code", 1, last.chars().count())).le(string(last));
    let bounds = [(from_first, first, Ordering::Greater), (up_to_last, last, Ordering::Less)];
    all(bounds.map(|(alphabetical, end, inside)| {
        let added = starts_with(order.exceptions(end, inside));
        let removed = starts_with(order.exceptions(end, inside.reverse()));
        all((any((alphabetical, added)), removed.iter().map(|test| !test)))
    }))
}

/// What a list of Read codes covers besides its codes and those that start with them.
fn covers_across_terms(codes: &[String], hierarchical: bool) -> Vec<Sql> {
    let (terms, bare): (Vec<_>, Vec<_>) = codes.iter().partition(|code| read::has_term(code));
    let of_terms =
        BTreeSet::from_iter(terms.iter().map(|term| read::without_term(term, hierarchical)));
    let mut tests = Vec::from_iter((!of_terms.is_empty()).then(|| col("code").is_in(&of_terms)));
    if hierarchical {
        for length in 1..read::LENGTH {
            let parents = of_terms.iter().filter(|code| code.len() == length);
            // After a parent's letters, a dot starts the padding before another of its terms.
            let is_below = substr("code", length + 1, 1).differs('.');
            let starts = starts_with(parents.map(|code| (*code).to_owned()));
            tests.extend(starts.iter().map(|test| test.and(&is_below)));
        }
    } else if !bare.is_empty() {
        tests.push(
            substr("code", 1, read::LENGTH).is_in(bare).and(read_codes::has_term(&col("code"))),
        );
    }
    tests
}

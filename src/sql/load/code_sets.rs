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

type AncestorTest<'t> = &'t mut dyn FnMut(&FromItem, &[String]) -> Sql;

impl Hierarchies {
    pub fn test(&self, set: &CodeSet) -> Sql {
        self.test_by(set, &mut lies_under)
    }

    /// A query of some `columns` of `codes`, in which the test that is given with it tells whether
    /// a code is in any of the sets. It joins the hierarchies once, where a subquery for each set
    /// would have Spark hold a copy of each in memory.
    pub fn test_all<'s>(
        &self,
        sets: impl Iterator<Item = &'s CodeSet>,
        codes: Select,
        columns: Vec<Sql>,
    ) -> (Select, Sql) {
        let mut tables = Vec::new();
        let test = any(sets.map(|set| {
            self.test_by(set, &mut |table, ancestors| {
                let position =
                    tables.iter().position(|known| known == table).unwrap_or_else(|| {
                        tables.push(table.clone());
                        tables.len() - 1
                    });
                holds(bool_or(
                    col("hierarchy").equals(position).and(col("ancestor").is_in(ancestors)),
                ))
            })
        }));
        let query = select(&columns[..]).from(codes.alias("coded"));
        if tables.is_empty() {
            return (query, test);
        }
        let pairs = tables.iter().enumerate().map(|(position, table)| {
            select((Sql::from(position).named("hierarchy"), "ancestor", "descendant")).from(table)
        });
        let is_above = col("above.descendant").equals("coded.code");
        (query.left_join(union_all(pairs).alias("above"), is_above).group_by(columns), test)
    }

    /// `lies_under` tests whether a table has the code under one of some ancestors.
    fn test_by(&self, set: &CodeSet, lies_under: AncestorTest) -> Sql {
        match set {
            CodeSet::System(name) => col("code_system").equals(string(name)),
            CodeSet::Listed(listed) => col("code_system")
                .equals(string(&listed.system))
                .and(self.covers(listed, lies_under)),
            CodeSet::Union(sets) => any(sets.iter().map(|set| self.test_by(set, lies_under))),
            CodeSet::Except(kept, dropped) => {
                self.test_by(kept, lies_under).and(!self.test_by(dropped, lies_under))
            }
        }
    }

    fn covers(&self, listed: &SystemPatterns, lies_under: AncestorTest) -> Sql {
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
            let ancestors = listed.mapped_ancestors().map(|(_, ancestor)| ancestor);
            tests.push(lies_under(table, &Vec::from_iter(ancestors)));
        }
        any(tests)
    }
}

fn lies_under(table: &FromItem, ancestors: &[String]) -> Sql {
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

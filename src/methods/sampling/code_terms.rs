//! The terms that `codes_of` gives a propensity score: whether an entry has a code, or any under it.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::PROPENSITY;
use crate::base::code::as_written;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::join;
use crate::frame::{Frame, Item, ItemTerms, Items};
use crate::methods::shared::input::Input;

/// A term needs so many people with it, and so many entries without.
pub(super) const LEAST_PEOPLE: u64 = 5;
/// A term all but determines the exposure if their correlation is beyond this, and so is its
/// chi-squared, which keeps chance from stopping a tiny cohort.
const MOST_CORRELATION: f64 = 0.7;
const LEAST_CHI_SQUARED: f64 = 15.0;
const MOST_NAMED: usize = 5;

pub(super) struct CodeTerms<'a> {
    /// Of those that the same entries have, only the narrowest.
    pub distinct: Vec<CodeTerm<'a>>,
    /// With the others.
    pub count: usize,
    has_several_sources: bool,
    /// The systems of which several `codes_of` have codes.
    shared_systems: BTreeSet<&'a str>,
}

pub(super) struct CodeTerm<'a> {
    pub item: &'a Item,
    pub source: &'a ItemTerms,
    /// Rising positions among the rows in use.
    pub rows: Vec<u32>,
    /// The people who have it or those who never do, whichever are fewer.
    pub rarer: u64,
    /// How many codes lie under it.
    breadth: usize,
}

impl<'a> CodeTerms<'a> {
    /// `None` if the score has no `codes_of`.
    pub fn new(frame: &'a Frame, used: &[usize], people: u64) -> Option<Self> {
        let sources = frame.items.iter().filter_map(|it| Some((&**it, it.as_terms.as_ref()?)));
        let sources = Vec::from_iter(sources);
        let of_each = sources
            .par_iter()
            .flat_map_iter(|(items, source)| terms_of(frame, items, source, used, people));
        let all: Vec<CodeTerm> = of_each.collect();
        (!sources.is_empty()).then(|| CodeTerms {
            count: all.len(),
            distinct: without_copies(all),
            has_several_sources: sources.len() > 1,
            shared_systems: shared_systems(sources.iter().map(|(items, _)| *items)),
        })
    }

    /// `I50`, or `last_year / I50` beside another `codes_of`.
    pub fn key(&self, term: &CodeTerm) -> String {
        match self.has_several_sources {
            true => format!("{} / {}", term.source.name, term.item.key),
            false => term.item.key.clone(),
        }
    }

    /// Beside another `codes_of`, it names its system if that tells them apart, and otherwise its own.
    pub fn title(&self, term: &CodeTerm) -> String {
        let system = term.item.system.as_deref().filter(|it| !self.shared_systems.contains(it));
        match self.has_several_sources {
            true => format!("{} ({})", term.item.title(), system.unwrap_or(&term.source.label)),
            false => term.item.title(),
        }
    }

    /// Refuses terms that leave almost no one to compare.
    pub fn check(&self, input: &Input, is_exposed: &[bool]) -> Result<(), Diagnostic> {
        let rows = is_exposed.len() as f64;
        let exposed = is_exposed.iter().filter(|is_exposed| **is_exposed).count() as f64;
        let mut found = Vec::from_iter(self.distinct.iter().filter_map(|term| {
            let with = term.rows.len() as f64;
            let both = term.rows.iter().filter(|row| is_exposed[**row as usize]).count() as f64;
            let spread = (with * (rows - with) * exposed * (rows - exposed)).sqrt();
            let size = ((both * rows - with * exposed) / spread).abs();
            (size > MOST_CORRELATION && rows * size * size > LEAST_CHI_SQUARED)
                .then_some((size, term))
        }));
        found.sort_by(|one, other| other.0.total_cmp(&one.0));
        match found.is_empty() {
            true => Ok(()),
            false => Err(self.refusal(input, found.into_iter().map(|(_, term)| term))),
        }
    }

    fn refusal<'t>(
        &self,
        input: &Input,
        terms: impl Iterator<Item = &'t CodeTerm<'t>>,
    ) -> Diagnostic {
        let mut named = Vec::from_iter(terms.filter(|term| input.policy.may_name(term.rarer)));
        let more = named.len().saturating_sub(MOST_NAMED);
        named.truncate(MOST_NAMED);
        let titles = named.iter().map(|term| format!("`{}`", self.title(term)));
        let titles = join(titles.chain((more > 0).then(|| format!("{more} more"))), "and");
        let message = match named.len() {
            0 => "a term that is too rare to name all but determines the exposure".to_owned(),
            1 => format!("the term {titles} all but determines the exposure"),
            _ => format!("the terms {titles} each all but determine the exposure"),
        };
        let example =
            without_codes(&named).map(|events| format!(", with `({events})` in `codes_of`"));
        Diagnostic::error(message)
            .at(input.analysis.span_of(PROPENSITY.name))
            .note(format!("its correlation with the exposure is beyond {MOST_CORRELATION}, so that few people would have a counterpart in the other group"))
            .help(format!("if it is part of the treatment, or only records it, leave it out{}", example.unwrap_or_default()))
            .help("if it is the reason for the treatment, require it of the whole cohort, or choose another comparator")
    }
}

/// The system of the first term, less those terms that are of it.
fn without_codes(terms: &[&CodeTerm]) -> Option<String> {
    let system = terms.first()?.item.system.as_ref()?;
    let prefix = format!("{system}:");
    let items = terms.iter().map(|term| term.item).filter(|it| it.system.as_ref() == Some(system));
    let codes = items.map(|item| as_written(item.key.strip_prefix(&prefix).unwrap_or(&item.key)));
    let codes = Vec::from_iter(BTreeSet::from_iter(codes)).join(", ");
    Some(format!("{system} except {system}[{codes}]"))
}

fn shared_systems<'a>(sources: impl Iterator<Item = &'a Items>) -> BTreeSet<&'a str> {
    let mut seen = BTreeSet::new();
    let systems = sources.flat_map(|items| {
        BTreeSet::from_iter(items.items.iter().filter_map(|item| item.system.as_deref()))
    });
    systems.filter(|system| !seen.insert(*system)).collect()
}

fn terms_of<'a>(
    frame: &Frame,
    items: &'a Items,
    source: &'a ItemTerms,
    used: &[usize],
    people: u64,
) -> Vec<CodeTerm<'a>> {
    let mut breadths = vec![0; items.items.len()];
    source.ancestors.iter().flatten().for_each(|above| breadths[*above as usize] += 1);
    let persons = Vec::from_iter(used.iter().map(|row| frame.person[*row] as usize));
    // For each person, the last term in which they were counted.
    let mut latest = vec![usize::MAX; persons.iter().max().map_or(0, |last| last + 1)];
    let columns = rows_of_items(items, source, used).into_iter().enumerate();
    Vec::from_iter(columns.filter_map(|(at, mut rows)| {
        let earlier =
            rows.iter().map(|row| std::mem::replace(&mut latest[persons[*row as usize]], at));
        let with = earlier.filter(|term| *term != at).count() as u64;
        rows.shrink_to_fit();
        (with.min((used.len() - rows.len()) as u64) >= LEAST_PEOPLE).then(|| CodeTerm {
            item: &items.items[at],
            source,
            rarer: with.min(people - with),
            breadth: breadths[at],
            rows,
        })
    }))
}

/// For each item, the positions among the rows in use that have it, or one under it.
fn rows_of_items(items: &Items, source: &ItemTerms, used: &[usize]) -> Vec<Vec<u32>> {
    let mut columns = vec![Vec::new(); items.items.len()];
    let mut latest = vec![u32::MAX; items.items.len()];
    for (at, row) in (0..).zip(used) {
        for (_, item) in items.of(*row) {
            for term in source.ancestors[*item as usize].iter().chain([item]) {
                if std::mem::replace(&mut latest[*term as usize], at) != at {
                    columns[*term as usize].push(at);
                }
            }
        }
    }
    columns
}

/// A code and the ancestor that has no other child would share one coefficient at random.
fn without_copies(terms: Vec<CodeTerm>) -> Vec<CodeTerm> {
    let mut numbered = Vec::from_iter(terms.into_iter().enumerate());
    numbered.sort_by(|(_, one), (_, other)| {
        let [one, other] = [one, other]
            .map(|term| (&term.rows, term.breadth, std::cmp::Reverse(term.item.key.len())));
        one.cmp(&other)
    });
    numbered.dedup_by(|(_, one), (_, other)| one.rows == other.rows);
    numbered.sort_by_key(|(position, _)| *position);
    numbered.into_iter().map(|(_, term)| term).collect()
}

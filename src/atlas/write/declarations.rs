//! What a cohort's text rests on: conventions, concept sets and definitions, each declared once.

use std::collections::{BTreeMap, BTreeSet};

use super::conventions::Convention;
use super::text::{Clause, concept_list, identifier, label, on_one_line};
use crate::atlas::definition::{ConceptSet, ConceptSetItem};

pub(super) struct Declarations<'a> {
    /// The cohort's name, with which all other names start.
    prefix: &'a str,
    concept_sets: &'a [ConceptSet],
    names: BTreeSet<String>,
    conventions: BTreeSet<Convention>,
    /// By their ids, with their names.
    used_sets: BTreeMap<i64, String>,
    /// Each name, with what follows it.
    definitions: Vec<(String, String)>,
}

impl<'a> Declarations<'a> {
    pub fn new(prefix: &'a str, concept_sets: &'a [ConceptSet]) -> Self {
        let (names, conventions, used_sets, definitions) = Default::default();
        Declarations { prefix, concept_sets, names, conventions, used_sets, definitions }
    }

    pub fn new_name(&mut self, ending: &str) -> String {
        let mut name = format!("{}_{ending}", self.prefix);
        for number in 2.. {
            if !super::conventions::is_rule_name(&name) && self.names.insert(name.clone()) {
                break;
            }
            name = format!("{}_{ending}_{number}", self.prefix);
        }
        name
    }

    /// A call of one of the conventions.
    pub fn call(&mut self, convention: Convention, arguments: &str) -> Clause {
        self.conventions.insert(convention);
        Clause::tight(format!("{}({arguments})", convention.name()))
    }

    /// Gives the name. `heading` stands after it: parameters, or a label.
    pub fn define(&mut self, ending: &str, heading: &str, value: &Clause) -> String {
        let rest = format!("{heading} = {}", value.text);
        if let Some((name, _)) = self.definitions.iter().find(|(_, other)| *other == rest) {
            return name.clone();
        }
        let name = self.new_name(ending);
        self.definitions.push((name.clone(), rest));
        name
    }

    pub fn concept_set(&mut self, id: i64) -> String {
        if let Some(name) = self.used_sets.get(&id) {
            return name.clone();
        }
        let ending = identifier(&self.title_of(id));
        let name = self.new_name(if ending.is_empty() { "concepts" } else { &ending });
        self.used_sets.entry(id).or_insert(name).clone()
    }

    fn title_of(&self, id: i64) -> String {
        let set = self.concept_sets.iter().find(|set| set.id == id);
        let name = set.map(|set| on_one_line(&set.name)).filter(|name| !name.is_empty());
        name.unwrap_or_else(|| format!("Concept set {id}"))
    }

    /// Circe joins the sets that have one id, and one that is not defined is empty.
    fn set_declaration(&self, id: i64, name: &str) -> String {
        let sets = self.concept_sets.iter().filter(|set| set.id == id);
        let lists = Vec::from_iter(sets.filter_map(|set| code_list(&set.items)));
        let (comment, list) = match lists.is_empty() {
            true => {
                ("# The definition gives this set no concepts.\n", "omop[0] except omop[0]".into())
            }
            false => ("", Clause::joined(lists, "or").text),
        };
        format!("{comment}codes {name} {} = {list}\n", label(&self.title_of(id)))
    }

    /// All that must stand beside the cohort.
    pub fn text(&self) -> String {
        let mut parts =
            Vec::from_iter(self.used_sets.iter().map(|(id, name)| self.set_declaration(*id, name)));
        let unused = self.concept_sets.iter().filter(|set| !self.used_sets.contains_key(&set.id));
        let unused = unused.map(|set| {
            format!("# No rule reads the concept set {}.\n", label(&self.title_of(set.id)))
        });
        parts.push(unused.collect());
        let mut conventions =
            String::from("# The conventions of ATLAS, where they are not those of studyc.\n");
        if matches!(self.conventions.first(), Some(Convention::Rows(..))) {
            conventions += "\n# A criterion reads one table, in which a concept covers only its valid descendants.\n";
        }
        conventions.extend(self.conventions.iter().map(|convention| convention.declaration()));
        let definitions =
            self.definitions.iter().map(|(name, rest)| format!("define {name}{rest}\n"));
        definitions.chain(parts).chain([conventions]).map(|part| format!("\n{part}")).collect()
    }
}

/// `None` if it includes nothing. An exclusion always wins.
fn code_list(items: &[ConceptSetItem]) -> Option<Clause> {
    let [included, excluded] = [false, true].map(|is_excluded| {
        lists_by_reach(items.iter().filter(|item| item.is_excluded == is_excluded))
    });
    let included = (!included.is_empty()).then(|| Clause::joined(included, "or"))?;
    Some(Clause::joined([included].into_iter().chain(excluded).collect(), "except"))
}

/// A list for each way in which the items reach other concepts.
fn lists_by_reach<'a>(items: impl Iterator<Item = &'a ConceptSetItem>) -> Vec<Clause> {
    let mut by_reach: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    for ConceptSetItem { concept, has_descendants, has_mapped, .. } in items {
        by_reach.entry((!has_descendants, *has_mapped)).or_default().insert(concept.id, concept);
    }
    Vec::from_iter(by_reach.into_iter().map(|((is_exact, has_mapped), concepts)| {
        let mut list = format!("omop{}", concept_list(concepts.into_values()));
        for (applies, function) in [(is_exact, "without_descendants"), (has_mapped, "with_mapped")]
        {
            if applies {
                list = format!("{function}({list})");
            }
        }
        Clause::tight(list)
    }))
}

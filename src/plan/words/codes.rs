//! Code lists as a paper names them.

use std::collections::BTreeMap;

use crate::base::code::{CodePattern, CodeSet, SystemPatterns};
use crate::base::text::{join, words_of};

const SYSTEMS: [(&str, &str); 13] = [
    ("atc", "ATC"),
    ("cpt", "CPT"),
    ("icd8", "ICD-8"),
    ("icd9", "ICD-9"),
    ("icd9cm", "ICD-9-CM"),
    ("icd10", "ICD-10"),
    ("icd10cm", "ICD-10-CM"),
    ("loinc", "LOINC"),
    ("meddra", "MedDRA"),
    ("ndc", "NDC"),
    ("omop", "OMOP"),
    ("rxnorm", "RxNorm"),
    ("snomed", "SNOMED CT"),
];

/// `ICD-10 codes K92.0 to K92.2 or I21`.
pub fn code_words(set: &CodeSet) -> String {
    match set {
        CodeSet::System(system) => format!("any {} code", system_words(system)),
        CodeSet::Listed(list) => list_words(list, entries(list)),
        CodeSet::Union(sets) => union_words(sets),
        CodeSet::Except(kept, dropped) => {
            let is_nested = matches!(**dropped, CodeSet::Except(..));
            let [open, close] = if is_nested { ["(", ")"] } else { ["", ""] };
            format!("{}, except {open}{}{close}", code_words(kept), code_words(dropped))
        }
    }
}

pub(super) fn system_words(system: &str) -> String {
    let known = SYSTEMS.iter().find(|(name, _)| *name == system);
    known.map_or_else(|| words_of(system), |(_, title)| (*title).to_owned())
}

/// Plain lists of one system read as one.
fn union_words(sets: &[CodeSet]) -> String {
    let mut by_system: BTreeMap<&str, (&SystemPatterns, Vec<String>)> = BTreeMap::new();
    let mut others = Vec::new();
    for set in sets {
        match set {
            CodeSet::Listed(list)
                if list.searched.is_empty() && !list.is_exact && !list.has_mapped =>
            {
                by_system.entry(&list.system).or_insert((list, Vec::new())).1.extend(entries(list))
            }
            CodeSet::Except(..) => others.push(format!("({})", code_words(set))),
            _ => others.push(code_words(set)),
        }
    }
    let lists = by_system.into_values().map(|(list, entries)| list_words(list, entries));
    Vec::from_iter(lists.chain(others)).join(", or ")
}

fn entries(list: &SystemPatterns) -> Vec<String> {
    Vec::from_iter(list.patterns().map(|pattern| match &pattern {
        CodePattern::Code(code) => printed(&list.system, code),
        CodePattern::Range(first, last) => {
            format!("{} to {}", printed(&list.system, first), printed(&list.system, last))
        }
    }))
}

fn list_words(list: &SystemPatterns, mut entries: Vec<String>) -> String {
    let system = system_words(&list.system);
    if !list.searched.is_empty() {
        let texts = list.searched.iter().map(|text| format!("“{text}”"));
        return format!("any {system} code containing {}", join(texts, "or"));
    }
    entries.sort();
    entries.dedup();
    let reach = if list.is_exact { " (without descendants)" } else { "" };
    let mapped = if list.has_mapped { " (with mapped concepts)" } else { "" };
    let plural = if entries.len() > 1 || entries.iter().any(|entry| entry.contains(" to ")) {
        "s"
    } else {
        ""
    };
    let entries = join(entries, "or");
    match list.system.as_str() {
        "notes" => format!("the term{plural} {entries} in notes"),
        _ => format!("{system} code{plural} {entries}{reach}{mapped}"),
    }
}

/// Diagnoses of ICD-10 get their dot back. Where that of ICD-9 stands depends on the kind of code.
fn printed(system: &str, code: &str) -> String {
    let has_dot = ["icd10", "icd10cm"].contains(&system)
        && code.len() > 3
        && code.chars().all(|character| character.is_ascii_alphanumeric());
    match has_dot {
        true => format!("{}.{}", &code[..3], &code[3..]),
        false if code.contains([' ', ',']) => format!("“{code}”"),
        false => code.to_owned(),
    }
}

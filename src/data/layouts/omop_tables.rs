//! The tables of OMOP that are each a system of their own, for a study that names them.

use std::collections::BTreeSet;

use crate::base::diagnostic::Diagnostic;

/// The words that a study uses without declaring them.
pub type StudyWords = BTreeSet<String>;

const TABLES: [&str; 14] = [
    "condition_occurrence",
    "drug_exposure",
    "procedure_occurrence",
    "device_exposure",
    "measurement",
    "observation",
    "specimen",
    "visit_occurrence",
    "visit_detail",
    "condition_era",
    "drug_era",
    "dose_era",
    "death",
    "observation_period",
];

/// Those that a study cannot do without.
pub(super) fn named(words: &StudyWords) -> Vec<&'static str> {
    let is_named = |table: &&str| {
        ["", "_source"].iter().any(|ending| words.contains(&format!("omop_{table}{ending}")))
    };
    let mut tables = Vec::from_iter(TABLES.into_iter().filter(is_named));
    if !tables.is_empty() && words.contains("specialty_concept_id") {
        tables.push("provider");
    }
    if words.contains("omop_place_of_service") {
        tables.extend(["visit_occurrence", "care_site"]);
    }
    tables
}

pub(super) fn absent(table: &str) -> Diagnostic {
    Diagnostic::error(format!("the study reads the table `{table}`, which this folder lacks"))
        .help("put it beside the others; if it has no rows, a file with its header will do")
}

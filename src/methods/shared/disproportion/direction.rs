//! Which side of a table is the drug. The proportional reporting ratio compares the reports of a
//! drug with the others, so unlike the odds ratio it changes when the sides are exchanged.

use std::collections::BTreeSet;

use crate::methods::shared::input::Input;
use crate::plan::NodeId;

const DRUG_SYSTEMS: [&str; 14] = [
    "atc",
    "bnf",
    "dmd",
    "drug",
    "ingredient",
    "medic",
    "ndc",
    "product",
    "rxnorm",
    "substance",
    "suspect",
    "vaccine",
    "vax",
    "whodrug",
];
const REACTION_SYSTEMS: [&str; 4] = ["adverse", "meddra", "reaction", "symptom"];
/// What else a report says of its patient.
const CLINICAL_SYSTEMS: [&str; 3] = ["case_outcome", "indication", "outcome"];

pub const REVERSED_NOTE: &str = "The items are reactions, so the PRR is their share among the reports of the drug over their share among the other reports.";

fn is_among(system: &str, families: &[&str]) -> bool {
    families.iter().any(|family| system.starts_with(family))
}

/// Whether `items:` are reactions, and `cases:` or `against:` are drugs.
pub fn is_reversed(input: &Input) -> bool {
    let extraction = input.extraction;
    let request = &extraction.frames[input.analysis.frame];
    let events_of = |group: &'static str| {
        let items = request.items.iter().filter(move |items| items.group == group);
        items.flat_map(|items| &items.sources).map(|source| source.events())
    };
    let cases = request.columns.iter().filter(|column| column.group == "cases");
    let of_items = extraction.graph.scans(events_of("items"));
    let of_outcomes: Vec<NodeId> =
        cases.map(|cases| cases.node).chain(events_of("against")).collect();
    let are_undated = of_items.iter().all(|(scan, _)| extraction.undated_scans.contains(scan));
    let [items, outcomes] = [of_items, extraction.graph.scans(of_outcomes)]
        .map(|scans| BTreeSet::from_iter(scans.into_iter().flat_map(|(_, set)| set.systems())));
    if items.is_empty() || items.iter().any(|system| is_among(system, &DRUG_SYSTEMS)) {
        return false;
    }
    match items.iter().all(|system| is_among(system, &REACTION_SYSTEMS)) {
        true => outcomes.iter().any(|system| {
            !is_among(system, &REACTION_SYSTEMS) && !is_among(system, &CLINICAL_SYSTEMS)
        }),
        // Dated diagnoses may well be what precedes a drug.
        false => are_undated && outcomes.iter().any(|system| is_among(system, &DRUG_SYSTEMS)),
    }
}

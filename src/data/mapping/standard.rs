//! The standard layouts, and their tables.

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Standard {
    Omop,
    Meds,
    Synthea,
    Faers,
}

const OMOP: [&str; 14] = [
    "person",
    "death",
    "observation_period",
    "condition_occurrence",
    "drug_exposure",
    "procedure_occurrence",
    "device_exposure",
    "measurement",
    "observation",
    "visit_occurrence",
    "note",
    "concept",
    "concept_ancestor",
    "concept_relationship",
];
const SYNTHEA: [&str; 10] = [
    "patients",
    "conditions",
    "medications",
    "procedures",
    "encounters",
    "immunizations",
    "observations",
    "allergies",
    "careplans",
    "devices",
];
const FAERS: [&str; 7] = ["demo", "drug", "reac", "indi", "outc", "ther", "deleted"];

impl Standard {
    pub const ALL: [Standard; 4] =
        [Standard::Omop, Standard::Meds, Standard::Synthea, Standard::Faers];

    pub fn name(self) -> &'static str {
        ["omop", "meds", "synthea", "faers"][self as usize]
    }

    /// The first is the one that it cannot do without.
    pub(in crate::data) fn tables(self) -> &'static [&'static str] {
        [&OMOP[..], &["data", "codes"], &SYNTHEA, &FAERS][self as usize]
    }
}

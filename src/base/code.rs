//! Clinical codes: their normal form, and sets of them.

mod forms;
mod index;
mod order;
pub mod read;
mod sets;

use std::borrow::Cow;

pub use forms::{malformation, without_zero_fraction};
pub use index::SetIndex;
pub use order::Order;
pub use sets::{CodePattern, CodeSet, SystemPatterns, as_written};

const HIERARCHICAL_FAMILIES: [&str; 11] =
    ["icd7", "icd8", "icd9", "icd10", "icd11", "icdo", "atc", "opcs", "bnf", "ncsp", "nomesco"];
const FLAT_SYSTEMS: [&str; 11] =
    ["snomed", "rxnorm", "loinc", "cpt", "cpt4", "hcpcs", "ndc", "meddra", "dmd", "cvx", "omop"];
/// The codes of these are names, and a dot at the end of one means nothing.
pub const NAMED_SYSTEMS: [&str; 2] = ["drug", "ingredient"];

/// The system whose records are OMOP's observation periods, unmerged.
pub const OMOP_PERIODS: &str = "omop_observation_period";

/// In normal form.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Code {
    pub code: String,
    pub system: String,
}

/// A system's name as studies write it: `ICD-10` and `icd10` are one system.
pub fn system_name(written: &str) -> String {
    written.trim().to_lowercase().replace(['-', ' '], "")
}

/// Whether a system of this name is hierarchical unless `data.toml` says otherwise.
/// National variants such as `icd10cm` and `icd_10_se` count.
pub fn is_hierarchical_by_name(system: &str) -> bool {
    let system: Cow<str> =
        if system.contains('_') { system.replace('_', "").into() } else { system.into() };
    system == "icd" || HIERARCHICAL_FAMILIES.iter().any(|family| system.starts_with(family))
}

/// `omop`, or one of its tables such as `omop_drug_era`.
pub fn is_of_omop(system: &str) -> bool {
    system == "omop" || system.starts_with("omop_")
}

/// `omop` for one of its tables by standard concept, since that system holds the same records.
pub fn pooled_system(system: &str) -> &str {
    let is_table = system.strip_prefix("omop_").is_some_and(|table| {
        ["measurement", "observation"].contains(&table)
            || ["_occurrence", "_exposure", "_era"].iter().any(|ending| table.ends_with(ending))
    });
    if is_table { "omop" } else { system }
}

pub fn is_flat_by_name(system: &str) -> bool {
    FLAT_SYSTEMS.contains(&system) || is_of_omop(system)
}

pub fn is_standard_system(system: &str) -> bool {
    is_hierarchical_by_name(system) || is_flat_by_name(system) || read::is_system(system)
}

/// Whether its codes may be names of drugs as someone typed them.
pub fn is_of_drug_names(system: &str) -> bool {
    NAMED_SYSTEMS.contains(&system) || ["product", "vaccine"].contains(&system)
}

/// Whether `NA` may be a code, as it is of sodium, and so is not R's missing value.
pub fn may_have_code_na(system: &str) -> bool {
    !system.is_empty() && !is_standard_system(system) && !NAMED_SYSTEMS.contains(&system)
}

/// Upper case, without stray spaces, and without dots in a hierarchical system. Read codes have
/// rules of their own.
pub fn normal_form(system: &str, code: &str, hierarchical: bool) -> String {
    if read::is_system(system) {
        return read::normal_form(code, hierarchical);
    }
    let mut code = if is_flat_by_name(system) {
        // None of these has a code with a decimal point.
        without_zero_fraction(code.trim()).to_uppercase()
    } else if NAMED_SYSTEMS.contains(&system) {
        code.trim().trim_end_matches(['.', ' ']).to_uppercase()
    } else {
        code.trim().to_uppercase()
    };
    if hierarchical {
        code.retain(|c| c != '.' && !c.is_whitespace());
    }
    code
}

//! A `results.json` as it is read back. What any release wrote must open in every later one.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{PooledSite, RowLabel, Verdict};

pub const FORMAT: u64 = 1;
/// The key under which a row or a result has the steps that its numbers were rounded to.
pub const APPROXIMATE: &str = "approximate";

#[derive(Debug, Deserialize)]
pub struct Stored {
    pub title: String,
    pub provenance: StoredProvenance,
    pub notices: Vec<String>,
    pub claims: Vec<StoredClaim>,
    /// Each has `values` and `tables`.
    pub results: Map<String, Value>,
    pub appendices: Map<String, Value>,
    pub files: Vec<String>,
    #[serde(default)]
    pub outline: Vec<StoredHeading>,
    /// Only a pooled report has any.
    #[serde(default)]
    pub sites: Vec<PooledSite>,
}

/// What a report calls a cohort or an analysis, and its rows.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredHeading {
    pub name: String,
    pub title: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<RowLabel>,
}

#[derive(Debug, Deserialize)]
pub struct StoredProvenance {
    pub version: String,
    pub seed: u64,
    pub params: Map<String, Value>,
    pub study_files: Map<String, Value>,
    pub study_digest: Option<String>,
    pub code_lists: Map<String, Value>,
    pub data_digest: String,
    pub simulated: bool,
    pub dummy: bool,
    #[serde(default)]
    pub blind: bool,
    pub min_cell: u64,
    pub round_to: u64,
}

#[derive(Debug, Deserialize)]
pub struct StoredClaim {
    pub address: String,
    pub stated: String,
    pub found: String,
    pub verdict: String,
}

impl StoredClaim {
    pub fn has_verdict(&self, verdict: Verdict) -> bool {
        self.verdict == verdict.words()
    }

    pub fn is_failing(&self) -> bool {
        !self.has_verdict(Verdict::Holds) && !self.has_verdict(Verdict::NotJudged)
    }
}

impl Stored {
    /// The error says what the text is instead.
    pub fn parse(text: &str) -> Result<Stored, String> {
        let whole: Value =
            serde_json::from_str(text).map_err(|error| format!("it is not JSON: {error}"))?;
        match whole["format"].as_u64() {
            Some(FORMAT) => {
                Stored::deserialize(whole).map_err(|error| format!("it is damaged: {error}"))
            }
            Some(later @ FORMAT..) => {
                Err(format!("it has format {later}, which needs a later studyc"))
            }
            _ => Err("studyc did not write it".to_owned()),
        }
    }
}

//! All that one run publishes.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Checklist, Policy, Published};

#[derive(Debug)]
pub struct Document {
    pub title: String,
    pub description: Option<String>,
    /// Warnings about the data, which go at the top.
    pub notices: Vec<String>,
    pub claims: Vec<CheckedClaim>,
    /// In the order of the study file.
    pub parts: Vec<DocumentPart>,
    /// Definitions, code lists and the data's ledger.
    pub appendices: Vec<Published>,
    pub provenance: Provenance,
    /// Paragraphs for a paper's Methods section.
    pub methods: Vec<String>,
    pub checklists: Vec<Checklist>,
    /// Where each cohort and analysis is declared, by its name.
    pub origins: BTreeMap<String, Origin>,
    pub listings: Vec<Listing>,
}

/// A study file.
#[derive(Debug, Clone)]
pub struct Listing {
    pub name: String,
    pub text: String,
    /// The ranges to highlight, in order, each with the name of its style.
    pub styles: Vec<(Range<usize>, &'static str)>,
}

/// A position among the listings, and lines counted from 1.
#[derive(Debug, Clone, Copy)]
pub struct Origin {
    pub listing: usize,
    pub lines: [usize; 2],
}

#[derive(Debug)]
pub enum DocumentPart {
    Results(Box<Published>),
    Text { title: String, passages: Vec<Passage> },
}

#[derive(Debug)]
pub enum Passage {
    /// The author's own Markdown.
    Markdown(String),
    /// A filled-in value, which must not be read as Markdown.
    Literal(String),
}

#[derive(Debug)]
pub struct CheckedClaim {
    pub address: String,
    /// The same in words.
    pub subject: String,
    /// The comparison and the figure: `= 1.35`.
    pub stated: String,
    pub found: String,
    pub verdict: Verdict,
    pub description: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Holds,
    Broken,
    CannotBeChecked,
    /// Its result is withheld in a blind report.
    NotJudged,
}

impl Verdict {
    pub fn words(self) -> &'static str {
        match self {
            Verdict::Holds => "holds",
            Verdict::Broken => "broken",
            Verdict::CannotBeChecked => "cannot be checked",
            Verdict::NotJudged => "not judged",
        }
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Verdict::Broken | Verdict::CannotBeChecked)
    }
}

#[derive(Debug)]
pub struct Provenance {
    pub version: &'static str,
    pub seed: u64,
    pub params: Vec<(String, String)>,
    /// The study file and those that it uses, each with the SHA-256 of its text.
    pub study_files: Vec<(String, String)>,
    /// Of them all, wherever they and the data lie. Sites of an earlier release have none to pool.
    pub study_digest: Option<String>,
    /// Each code list in use, with the SHA-256 of its codes.
    pub code_lists: Vec<(String, String)>,
    pub data_digest: String,
    pub is_simulated: bool,
    /// Whether the people were made from the study itself.
    pub is_dummy: bool,
    /// Whether the effects on real outcomes are withheld.
    pub is_blind: bool,
    pub policy: Policy,
    /// Those whose results were pooled, if it is a report of several.
    pub sites: Vec<PooledSite>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PooledSite {
    pub name: String,
    pub version: String,
    pub data_digest: String,
}

impl Document {
    /// The cohorts and analyses.
    pub fn results(&self) -> impl Iterator<Item = &Published> {
        self.parts.iter().filter_map(|part| match part {
            DocumentPart::Results(published) => Some(published.as_ref()),
            DocumentPart::Text { .. } => None,
        })
    }
}

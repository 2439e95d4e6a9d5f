//! A whole plan: the extraction, the analyses, the outline of the report, and the claims.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{
    Address, Analysis, CodeGrouping, CohortId, Comparison, Extraction, Guideline, ItemSource,
    ModelTable, OptionValue, Sampling, TextPiece,
};
use crate::base::code::CodeSet;
use crate::base::source::Span;

#[derive(Debug)]
pub struct Plan {
    pub title: String,
    pub description: Option<String>,
    /// Each `param` with the value in force.
    pub params: Vec<(String, String)>,
    pub extraction: Extraction,
    pub analyses: Vec<Analysis>,
    /// The report's parts, in the order of the study file.
    pub outline: Vec<OutlinePart>,
    pub claims: Vec<Claim>,
    /// Those whose checklists the report has.
    pub guidelines: Vec<Guideline>,
    /// Where each name is declared.
    pub places: BTreeMap<String, Span>,
    pub variants: Vec<Variant>,
}

/// The study with one `param` changed, cut down to the analyses that `vary:` it in that way.
#[derive(Debug)]
pub struct Variant {
    /// `washout = 180 days`.
    pub label: String,
    pub extraction: Extraction,
    pub analyses: Vec<Analysis>,
}

impl Plan {
    pub fn declared_analyses(&self) -> impl Iterator<Item = &Analysis> {
        self.analyses.iter().filter(|analysis| !analysis.is_hidden)
    }

    /// The declared analyses, in the order of the study file.
    pub fn outlined_analyses(&self) -> impl Iterator<Item = &Analysis> + Clone {
        self.outline.iter().filter_map(|part| match part {
            OutlinePart::Analysis(at) => Some(&self.analyses[*at]),
            _ => None,
        })
    }

    /// Whether an analysis draws risk sets in which another follows an outcome.
    pub fn draws_matched_cohort(&self, analysis: &Analysis) -> bool {
        let mut frames = self.extraction.frames.iter();
        analysis.method.draws == Some(Sampling::RiskSets)
            && frames
                .any(|frame| frame.sampled_by == Some(analysis.frame) && frame.follow_up.is_some())
    }

    /// The loader keeps the events that one of these sets contains, and no others.
    pub fn needed_codes(&self) -> BTreeSet<Arc<CodeSet>> {
        let varied = self.variants.iter().map(|variant| &variant.extraction);
        varied.chain([&self.extraction]).flat_map(Extraction::needed_codes).collect()
    }

    /// The systems whose codes are rolled up to all their ancestors.
    pub fn rolled_up_systems(&self) -> BTreeSet<String> {
        let varied = self.variants.iter().map(|variant| &variant.extraction);
        let scans = varied.chain([&self.extraction]).flat_map(|extraction| {
            let items = extraction.frames.iter().flat_map(|frame| &frame.items);
            let sources = items.filter(|items| items.as_terms.is_some()).flat_map(|it| &it.sources);
            extraction.graph.scans(sources.map(|source| source.events()))
        });
        scans.flat_map(|(_, set)| set.systems()).map(str::to_owned).collect()
    }

    /// The systems whose codes are grouped at a level of their hierarchy.
    pub fn grouped_systems(&self) -> BTreeSet<&str> {
        let varied = self.variants.iter().map(|variant| &variant.extraction);
        let scans = varied.chain([&self.extraction]).flat_map(|extraction| {
            let items = extraction.frames.iter().flat_map(|frame| &frame.items);
            let grouped = items.flat_map(|items| &items.sources).filter(|source| {
                matches!(source, ItemSource::CodesOf { grouping: CodeGrouping::Level(_), .. })
            });
            extraction.graph.scans(grouped.map(ItemSource::events))
        });
        scans.flat_map(|(_, set)| set.systems()).collect()
    }

    /// The name and the SHA-256 of each file of weights or rates.
    pub fn standard_files(&self) -> BTreeSet<&(String, String)> {
        let varied = self.variants.iter().flat_map(|variant| &variant.analyses);
        let options = varied.chain(&self.analyses).flat_map(|analysis| analysis.options.values());
        BTreeSet::from_iter(options.filter_map(|option| match option {
            OptionValue::Standard(standard) => standard.file.as_ref(),
            _ => None,
        }))
    }

    pub fn may_read_column(&self, name: &str) -> bool {
        let varied = self.variants.iter().map(|variant| &variant.extraction);
        varied.chain([&self.extraction]).any(|extraction| extraction.graph.may_read_column(name))
    }
}

#[derive(Debug)]
pub enum OutlinePart {
    Cohort(CohortId),
    /// A position in [`Plan::analyses`].
    Analysis(usize),
    Table(ModelTable),
    Text {
        title: String,
        pieces: Vec<TextPiece>,
    },
}

/// An `expect` line.
#[derive(Debug)]
pub struct Claim {
    pub address: Address,
    pub comparison: Comparison,
    pub expected: Expected,
    /// The expected value as the study spells it.
    pub written: String,
    pub description: Option<String>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Expected {
    /// `decimals` is the place of the last digit written, and is negative in `2e3`.
    Number {
        value: f64,
        decimals: i32,
        percent: bool,
    },
    Text(String),
}

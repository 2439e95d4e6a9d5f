//! The sections that are about the run: claims, checklists, disclosure control and provenance.

use super::blocks::{ReportBlock, ReportSection, TableBlock, TableRowView};
use super::{checklist, disclosure};
use crate::base::text::thousands;
use crate::results::*;

/// More claims than this are folded away, if they all hold.
const MOST_CLAIMS_OPEN: usize = 8;

pub(super) fn claims(claims: &[CheckedClaim]) -> Vec<ReportBlock> {
    let failing = claims.iter().filter(|claim| claim.verdict.is_failure()).count();
    let withheld = claims.iter().filter(|claim| claim.verdict == Verdict::NotJudged).count();
    let summary = match (failing, claims.len()) {
        (0, all) if withheld > 0 => ReportBlock::Paragraph {
            text: format!(
                "Claims that are not judged, since their results are withheld: {withheld} of {all}. No other is broken."
            ),
        },
        (0, 1) => ReportBlock::Paragraph { text: "The study’s claim holds.".to_owned() },
        (0, 2) => ReportBlock::Paragraph { text: "Both of the study’s claims hold.".to_owned() },
        (0, all) => {
            ReportBlock::Paragraph { text: format!("All {all} of the study’s claims hold.") }
        }
        (_, all) => ReportBlock::Caution {
            text: format!("Claims that are broken or cannot be checked: {failing} of {all}."),
        },
    };
    let rows = claims.iter().map(|claim| {
        let subject = claim.description.as_ref().map_or(claim.subject.clone(), |words| {
            format!("{}. {}", words.trim_end_matches('.'), claim.subject)
        });
        let cells = vec![
            subject,
            stated_words(&claim.stated),
            claim.found.clone(),
            claim.verdict.words().to_owned(),
        ];
        TableRowView { style: if claim.verdict.is_failure() { "failed" } else { "" }, cells }
    });
    let is_folded = failing == 0 && claims.len() > MOST_CLAIMS_OPEN;
    let table = TableBlock {
        headings: ["Result", "Stated", "Found", "Verdict"].map(str::to_owned).into(),
        text_columns: 1,
        rows: rows.collect(),
        folded_under: if is_folded { "Show each claim".to_owned() } else { String::new() },
        style: "claims",
        ..TableBlock::default()
    };
    vec![summary, ReportBlock::Table(table)]
}

/// `< 0.5` reads "below 0.5".
fn stated_words(stated: &str) -> String {
    let (symbol, value) = stated.split_once(' ').unwrap_or_default();
    let words = match symbol {
        "<" => "below ",
        "<=" => "at most ",
        ">" => "above ",
        ">=" => "at least ",
        "!=" => "not ",
        _ => "",
    };
    format!("{words}{}", value.trim_matches('"'))
}

/// It refers to the tables and figures of these sections by their numbers.
pub(super) fn checklist_blocks(list: &Checklist, sections: &[ReportSection]) -> Vec<ReportBlock> {
    let rows = list.items.iter().map(|item| {
        let places = Vec::from_iter(item.places.iter().filter_map(|it| place_words(it, sections)));
        TableRowView { style: "", cells: checklist::cells(item, &places) }
    });
    let table = TableBlock {
        headings: checklist::HEADINGS.map(str::to_owned).into(),
        text_columns: checklist::HEADINGS.len(),
        rows: rows.collect(),
        ..TableBlock::default()
    };
    vec![ReportBlock::Paragraph { text: checklist::summary(list) }, ReportBlock::Table(table)]
}

fn place_words(place: &ReportPlace, sections: &[ReportSection]) -> Option<String> {
    let (name, figure) = match place {
        ReportPlace::Section(title) => return Some(title.clone()),
        ReportPlace::FirstTable(name) => (name, None),
        ReportPlace::Figure(name, figure) => (name, Some(format!("-{figure}.svg"))),
    };
    let section = sections.iter().find(|section| section.results_name == *name)?;
    let numbered = section.blocks.iter().find_map(|block| match (block, &figure) {
        (ReportBlock::Table(table), None) => Some(format!("Table {}", table.number)),
        (ReportBlock::Figure { number, path, .. }, Some(end)) if path.ends_with(end) => {
            Some(format!("Figure {number}"))
        }
        _ => None,
    });
    Some(numbered.unwrap_or_else(|| section.title.clone()))
}

pub(super) fn statement(document: &Document) -> Vec<ReportBlock> {
    let rows = disclosure::rules(document).into_iter().map(|(rule, cells)| {
        let cells = cells.map_or("–".to_owned(), |cells| thousands(cells as u64));
        TableRowView { style: "", cells: vec![rule, cells] }
    });
    let table = TableBlock {
        headings: ["Rule", "Cells"].map(str::to_owned).into(),
        text_columns: 1,
        rows: rows.collect(),
        ..TableBlock::default()
    };
    vec![ReportBlock::Paragraph { text: disclosure::summary(document) }, ReportBlock::Table(table)]
}

pub(super) fn provenance(provenance: &Provenance) -> Vec<ReportBlock> {
    let Policy { min_cell, round_to } = provenance.policy;
    let is_pooled = !provenance.sites.is_empty();
    let masking = match min_cell {
        _ if is_pooled => "Each site’s own: only what the sites published was read.".to_owned(),
        1 => "Masking is off.".to_owned(),
        _ => format!("Counts of fewer than {min_cell} people are masked."),
    };
    let rounding = if round_to > 1 && !is_pooled {
        format!(" Counts are rounded to a multiple of {round_to}.")
    } else {
        String::new()
    };
    let mut terms = vec![
        ("Program".to_owned(), format!("studyc {}", provenance.version)),
        ("Seed".to_owned(), provenance.seed.to_string()),
        ("Disclosure control".to_owned(), masking + &rounding),
    ];
    terms.extend(
        provenance.params.iter().map(|(name, value)| (format!("Parameter {name}"), value.clone())),
    );
    let hashes = (provenance.study_files.iter().cloned())
        .chain(
            provenance
                .code_lists
                .iter()
                .map(|(name, hash)| (format!("Code list {name}"), hash.clone())),
        )
        .chain(
            (!is_pooled)
                .then(|| ("Rows used, in any order".to_owned(), provenance.data_digest.clone())),
        )
        .chain(
            provenance
                .sites
                .iter()
                .map(|site| (format!("Rows used at {}", site.name), site.data_digest.clone())),
        );
    let table = TableBlock {
        headings: ["Input", "SHA-256"].map(str::to_owned).into(),
        text_columns: 2,
        rows: hashes
            .map(|(name, hash)| TableRowView { style: "", cells: vec![name, hash] })
            .collect(),
        style: "hashes",
        ..TableBlock::default()
    };
    vec![ReportBlock::Glossary { terms }, ReportBlock::Table(table)]
}

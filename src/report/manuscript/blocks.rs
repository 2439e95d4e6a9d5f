//! The report as a flat list of headings, paragraphs, tables and figures.

use super::columns::{FittedTable, fit};
use super::prose;
use super::text::{Paragraph, ParagraphKind, TextRun};
use crate::report::blocks::{ReportBlock, TableBlock};
use crate::report::charts::shapes::Picture;
use crate::report::rendering::DUMMY_STAMP;
use crate::report::view::Report;

const DUMMY: [&str; 2] = [
    "Dummy data",
    "These people were made up from the study itself, to try it out. The numbers mean nothing, and no claim was checked.",
];
const SIMULATED: [&str; 2] = [
    "Simulated data",
    "These people are made up, and these numbers say nothing about real patients.",
];
const BLIND: [&str; 2] = [
    "Blind report",
    "Every effect on a real outcome is withheld, with the events by group, curves and tests that would tell it.",
];

pub struct Manuscript<'a> {
    pub title: &'a str,
    /// For the top of every page, if the data are made up or the report is blind.
    pub stamp: String,
    pub blocks: Vec<ManuscriptBlock<'a>>,
}

pub enum ManuscriptBlock<'a> {
    Paragraph(Paragraph),
    Table(FittedTable),
    Figure { number: usize, caption: &'a str, picture: Picture },
}

impl<'a> Manuscript<'a> {
    pub fn new(report: &'a Report) -> Self {
        let mut manuscript =
            Manuscript { title: report.title, stamp: String::new(), blocks: Vec::new() };
        report.description.iter().for_each(|text| manuscript.add(ParagraphKind::Body, "", text));
        let of_data = report.is_dummy.then_some(DUMMY).or(report.is_simulated.then_some(SIMULATED));
        let stamps = Vec::from_iter(of_data.into_iter().chain(report.is_blind.then_some(BLIND)));
        manuscript.stamp = Vec::from_iter(stamps.iter().map(|[name, _]| *name)).join(". ");
        for [name, meaning] in stamps {
            manuscript.add(ParagraphKind::Caution, &format!("{name}. "), meaning);
        }
        for notice in report.notices {
            manuscript.add(ParagraphKind::Caution, "Warning. ", notice);
        }
        for section in &report.sections {
            manuscript.add(ParagraphKind::Heading(1), "", &section.title);
            section.description.iter().for_each(|it| manuscript.add(ParagraphKind::Body, "", it));
            section.blocks.iter().for_each(|block| manuscript.add_block(block, report.is_dummy));
        }
        manuscript
    }

    /// `lead` is set in bold before the text.
    fn add(&mut self, kind: ParagraphKind, lead: &str, text: &str) {
        let lead = TextRun { is_bold: true, ..TextRun::plain(lead) };
        let runs = [lead, TextRun::plain(text)].into_iter().filter(|run| !run.text.is_empty());
        self.blocks.push(ManuscriptBlock::Paragraph(Paragraph { kind, runs: runs.collect() }));
    }

    fn add_table(&mut self, table: &TableBlock) {
        self.blocks.extend(fit(table).into_iter().map(ManuscriptBlock::Table));
    }

    fn add_block(&mut self, block: &'a ReportBlock, is_dummy: bool) {
        match block {
            ReportBlock::Paragraph { text } => self.add(ParagraphKind::Body, "", text),
            ReportBlock::Caution { text } => self.add(ParagraphKind::Caution, "Caution. ", text),
            ReportBlock::Prose { markdown, .. } => {
                for part in prose::read(markdown) {
                    match part {
                        prose::ProsePart::Paragraph(paragraph) => {
                            self.blocks.push(ManuscriptBlock::Paragraph(paragraph))
                        }
                        prose::ProsePart::Table(table) => self.add_table(&table),
                    }
                }
            }
            ReportBlock::Glossary { terms } => terms.iter().for_each(|(term, meaning)| {
                self.add(ParagraphKind::Definition, &format!("{}: ", term.trim()), meaning)
            }),
            ReportBlock::Table(table) => self.add_table(table),
            ReportBlock::Listing(listing) => {
                self.add(ParagraphKind::Heading(2), "", &listing.name);
                listing.plain_lines().for_each(|line| self.add(ParagraphKind::Code, "", line));
            }
            ReportBlock::Figure { number, caption, canvas, .. } => {
                let picture = Picture::new(canvas, is_dummy.then_some(DUMMY_STAMP));
                self.blocks.push(ManuscriptBlock::Figure { number: *number, caption, picture })
            }
            ReportBlock::Calculator { path, note, .. } => {
                let text =
                    format!("The calculator {path} gives any risk from this network. {note}");
                self.add(ParagraphKind::Body, "", &text)
            }
        }
    }
}

impl ManuscriptBlock<'_> {
    fn starts_section(&self) -> bool {
        matches!(self, ManuscriptBlock::Paragraph(text) if text.kind == ParagraphKind::Heading(1))
    }
}

impl Manuscript<'_> {
    /// Each with whether its page lies on its side. A section's heading and the few paragraphs that
    /// lead up to a wide table go with it.
    pub fn blocks_with_orientation(&self) -> impl Iterator<Item = (&ManuscriptBlock<'_>, bool)> {
        const MOST_LEADING: usize = 4;
        self.blocks.iter().enumerate().map(move |(at, block)| {
            let rest = self.blocks[at + 1..].iter().take_while(|later| !later.starts_section());
            let mut near = [block].into_iter().chain(rest.take(MOST_LEADING));
            let exhibit = near.find(|block| !matches!(block, ManuscriptBlock::Paragraph(_)));
            (block, matches!(exhibit, Some(ManuscriptBlock::Table(table)) if table.is_landscape))
        })
    }
}

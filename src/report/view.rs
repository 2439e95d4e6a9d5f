//! The document as the templates see it: numbered, and with every cell turned into text.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::about_the_run::{checklist_blocks, claims, provenance, statement};
use super::blocks::{ReportBlock, ReportSection, TableBlock, TableRowView};
use super::phrases::{spell, spell_all, spell_cell};
use super::rendering::{DUMMY_STAMP, Script, Templates};
use super::{calculator, charts, disclosure, downloads, listing, markdown};
use crate::results::*;

#[derive(Serialize)]
pub(super) struct Report<'a> {
    pub title: &'a str,
    pub description: Option<&'a str>,
    version: &'a str,
    pub is_simulated: bool,
    pub is_dummy: bool,
    pub is_blind: bool,
    pub notices: &'a [String],
    pub sections: Vec<ReportSection>,
    source_id: String,
    script: Script,
    embedded_files: Vec<downloads::EmbeddedFile>,
}

#[derive(Serialize)]
struct Drawing<C> {
    canvas: C,
    stamp: Option<&'static str>,
}

const LEAST_ROWS_OF_A_LIST: usize = 4;
const SCRIPT: &str = concat!(
    include_str!("templates/tables.js"),
    include_str!("templates/narrow.js"),
    include_str!("templates/downloads.js"),
    include_str!("templates/source_links.js"),
);

struct ReportBuilder<'a> {
    templates: &'a Templates,
    document: &'a Document,
    policy: Policy,
    sections: Vec<ReportSection>,
    ids: BTreeSet<String>,
    tables: usize,
    /// The path of each figure so far, without any number that tells it from its like.
    figures: Vec<String>,
}

impl<'a> Report<'a> {
    pub fn new(document: &'a Document, templates: &Templates) -> Self {
        let policy = document.provenance.policy;
        let mut builder = ReportBuilder {
            templates,
            document,
            policy,
            sections: Vec::new(),
            ids: BTreeSet::new(),
            tables: 0,
            figures: Vec::new(),
        };
        builder.anchor(&document.title);
        builder.anchor("Contents");
        if !document.claims.is_empty() {
            builder.section("Claims", None, claims(&document.claims));
        }
        for part in &document.parts {
            match part {
                DocumentPart::Results(published) => builder.results(published),
                DocumentPart::Text { title, passages } => {
                    let markdown = markdown::sanitised(passages);
                    builder.section(
                        title,
                        None,
                        vec![ReportBlock::Prose { html: markdown::to_html(&markdown), markdown }],
                    );
                }
            }
        }
        let paragraphs =
            document.methods.iter().map(|text| ReportBlock::Paragraph { text: text.clone() });
        let is_pooled = !document.provenance.sites.is_empty();
        let about = match is_pooled {
            true => "How the sites were pooled. Each site’s report has the study’s own methods.",
            false => "Written from the compiled study, as a draft for a paper.",
        };
        builder.section("Methods", Some(about.to_owned()), paragraphs.collect());
        for checklist in &document.checklists {
            let blocks = checklist_blocks(checklist, &builder.sections);
            builder.section(&format!("{} checklist", checklist.guideline), None, blocks);
        }
        document.appendices.iter().for_each(|appendix| builder.results(appendix));
        if policy.is_masking() && !is_pooled {
            builder.section("Disclosure control", None, statement(document));
        }
        builder.section("Provenance", None, provenance(&document.provenance));
        let listings = document
            .listings
            .iter()
            .enumerate()
            .map(|(at, source)| ReportBlock::Listing(listing::ListingView::new(source, at)));
        if !is_pooled {
            builder.section("Source", None, listings.collect());
        }
        let source_id =
            builder.sections.last().map(|section| section.id.clone()).unwrap_or_default();
        Report {
            source_id,
            script: Script::new(SCRIPT),
            embedded_files: Vec::new(),
            title: &document.title,
            description: document.description.as_deref(),
            version: document.provenance.version,
            is_simulated: document.provenance.is_simulated,
            is_dummy: document.provenance.is_dummy,
            is_blind: document.provenance.is_blind,
            notices: &document.notices,
            sections: builder.sections,
        }
    }

    /// Puts into the page those of the CSV files that its tables link to.
    pub fn embed_tables(&mut self, files: &BTreeMap<String, String>) {
        let blocks = self.sections.iter().flat_map(|section| &section.blocks);
        let links = blocks.flat_map(|block| match block {
            ReportBlock::Table(table) => &table.links[..],
            _ => &[],
        });
        self.embedded_files = downloads::embedded(links, files);
    }

    pub fn linked_files(&self) -> impl Iterator<Item = (String, String)> {
        self.sections.iter().flat_map(|section| &section.blocks).filter_map(|block| match block {
            ReportBlock::Figure { path, svg: text, .. }
            | ReportBlock::Calculator { path, page: text, .. } => {
                Some((path.clone(), text.clone()))
            }
            _ => None,
        })
    }
}

impl ReportBuilder<'_> {
    fn anchor(&mut self, title: &str) -> String {
        let stem = title
            .trim()
            .to_lowercase()
            .chars()
            .filter(|c| c.is_alphanumeric() || matches!(c, ' ' | '-' | '_'))
            .collect::<String>()
            .replace(' ', "-");
        let mut candidates =
            std::iter::once(stem.clone()).chain((1..).map(|repeat| format!("{stem}-{repeat}")));
        candidates.find(|id| self.ids.insert(id.clone())).unwrap_or_default()
    }

    fn section(&mut self, title: &str, description: Option<String>, blocks: Vec<ReportBlock>) {
        let id = self.anchor(title);
        self.sections.push(ReportSection {
            id,
            results_name: String::new(),
            title: title.to_owned(),
            description,
            blocks,
            origin: None,
        });
    }

    fn results(&mut self, published: &Published) {
        let layout = published.layout();
        let mut blocks: Vec<ReportBlock> =
            layout.all_exhibits().filter_map(|exhibit| self.block(exhibit, published)).collect();
        let in_text = layout
            .all_exhibits()
            .filter(|exhibit| !matches!(exhibit, Exhibit::Grid(_) | Exhibit::Figure(_)))
            .flat_map(Exhibit::cells);
        if !blocks
            .iter()
            .any(|block| matches!(block, ReportBlock::Table(_) | ReportBlock::Figure { .. }))
        {
            let notes = disclosure::notes(in_text, published, self.policy);
            blocks.extend(notes.into_iter().map(|text| ReportBlock::Paragraph { text }));
        }
        if !blocks.is_empty() {
            self.section(&layout.title, layout.description.clone(), blocks);
            let origin =
                self.document.origins.get(&layout.name).filter(|_| {
                    self.document.results().any(|result| std::ptr::eq(result, published))
                });
            self.sections.last_mut().into_iter().for_each(|section| {
                section.results_name.clone_from(&layout.name);
                section.origin =
                    origin.map(|origin| listing::SourceLink::new(*origin, &self.document.listings))
            });
        }
    }

    fn block(&mut self, exhibit: &Exhibit, published: &Published) -> Option<ReportBlock> {
        Some(match exhibit {
            Exhibit::Paragraph(phrase) => ReportBlock::Paragraph { text: spell(phrase, published) },
            Exhibit::Caution(phrase) => ReportBlock::Caution { text: spell(phrase, published) },
            Exhibit::Glossary(terms) => ReportBlock::Glossary { terms: terms.clone() },
            Exhibit::Calculator(network) => {
                let layout = published.layout();
                ReportBlock::Calculator {
                    path: format!("calculators/{}.html", layout.name),
                    note: network.note.clone(),
                    page: calculator::page(
                        network,
                        [&self.document.title, &layout.title],
                        &self.document.provenance,
                        self.templates,
                    ),
                }
            }
            Exhibit::Grid(grid) => {
                let mut table = self.table(grid, published);
                table.notes.extend(disclosure::notes(exhibit.cells(), published, self.policy));
                let further = disclosure::notes(grid.further_cells(), published, self.policy);
                table
                    .further_notes
                    .extend(further.into_iter().filter(|note| !table.notes.contains(note)));
                ReportBlock::Table(table)
            }
            Exhibit::Figure(Figure { name, caption, chart }) => {
                let mut caption = spell(caption, published);
                caption.extend(disclosure::figure_note(chart, published, self.policy));
                let drawing = Drawing {
                    canvas: charts::draw(chart, &caption, published)?,
                    stamp: self.document.provenance.is_dummy.then_some(DUMMY_STAMP),
                };
                let svg = self.templates.render("figure.svg", &drawing);
                let stem = format!("figures/{}-{name}", published.layout().name);
                let path = match self.figures.iter().filter(|earlier| **earlier == stem).count() {
                    0 => format!("{stem}.svg"),
                    earlier => format!("{stem}-{}.svg", earlier + 1),
                };
                self.figures.push(stem);
                let canvas = drawing.canvas;
                ReportBlock::Figure { number: self.figures.len(), caption, path, svg, canvas }
            }
        })
    }

    fn table(&mut self, grid: &Grid, published: &Published) -> TableBlock {
        self.tables += 1;
        TableBlock {
            number: self.tables,
            caption: spell(&grid.caption, published),
            headings: spell_all(&grid.headings, published),
            text_columns: grid.text_columns,
            rows: spell_rows(&grid.rows, grid.headings.len(), published),
            notes: spell_all(&grid.notes, published),
            further_rows: spell_rows(&grid.further_rows, grid.headings.len(), published),
            further_notes: spell_all(&grid.further_notes, published),
            links: downloads::links(grid, published),
            is_list: (grid.rows.len() >= LEAST_ROWS_OF_A_LIST || !grid.further_rows.is_empty())
                && !grid.rows.iter().any(|row| row.is_indented),
            style: if grid.headings.len() > 7 { "wide" } else { "" },
            ..TableBlock::default()
        }
    }
}

fn spell_rows(rows: &[GridRow], columns: usize, published: &Published) -> Vec<TableRowView> {
    Vec::from_iter(rows.iter().map(|row| {
        let mut cells = Vec::from_iter(row.cells.iter().map(|cell| spell_cell(cell, published)));
        cells.resize(columns, String::new());
        TableRowView { style: if row.is_indented { "indented" } else { "" }, cells }
    }))
}

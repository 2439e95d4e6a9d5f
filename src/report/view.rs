//! The document as the templates see it: numbered, and with every cell turned into text.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::phrases::{spell, spell_all, spell_cell};
use super::rendering::{DUMMY_STAMP, Script, Templates};
use super::{calculator, charts, checklist, disclosure, downloads, listing, markdown};
use crate::base::text::thousands;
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
pub(super) struct ReportSection {
    /// The anchor that GitHub gives the heading, so that one list of contents serves both forms.
    id: String,
    /// The name of the results that it shows, if any.
    #[serde(skip)]
    results_name: String,
    pub title: String,
    pub description: Option<String>,
    pub blocks: Vec<ReportBlock>,
    origin: Option<listing::SourceLink>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum ReportBlock {
    Paragraph {
        text: String,
    },
    Caution {
        text: String,
    },
    Prose {
        markdown: String,
        html: String,
    },
    Glossary {
        terms: Vec<(String, String)>,
    },
    Table(TableBlock),
    Listing(listing::ListingView),
    Figure {
        number: usize,
        caption: String,
        path: String,
        svg: String,
        #[serde(skip)]
        canvas: charts::Canvas,
    },
    Calculator {
        path: String,
        note: String,
        #[serde(skip)]
        page: String,
    },
}

#[derive(Serialize, Default)]
pub(super) struct TableBlock {
    /// 0 for a table that is about the run, and so not one to cite.
    pub number: usize,
    pub caption: String,
    pub headings: Vec<String>,
    pub text_columns: usize,
    pub rows: Vec<TableRowView>,
    pub notes: Vec<String>,
    /// If not empty, the table starts folded under these words.
    folded_under: String,
    style: &'static str,
    /// Whether its rows stand alone, so that a reader may sort and filter them.
    is_list: bool,
    /// What only the HTML page has.
    further_rows: Vec<TableRowView>,
    further_notes: Vec<String>,
    links: Vec<downloads::TableLink>,
}

#[derive(Serialize)]
pub(super) struct TableRowView {
    pub style: &'static str,
    pub cells: Vec<String>,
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
/// More claims than this are folded away, if they all hold.
const MOST_CLAIMS_OPEN: usize = 8;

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

fn claims(claims: &[CheckedClaim]) -> Vec<ReportBlock> {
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
fn checklist_blocks(list: &Checklist, sections: &[ReportSection]) -> Vec<ReportBlock> {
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

fn statement(document: &Document) -> Vec<ReportBlock> {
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

fn provenance(provenance: &Provenance) -> Vec<ReportBlock> {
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

//! The sections of a report and what they hold, with every cell turned into text.

use serde::Serialize;

use super::{charts, downloads, listing};

#[derive(Serialize)]
pub(super) struct ReportSection {
    /// The anchor that GitHub gives the heading, so that one list of contents serves both forms.
    pub id: String,
    /// The name of the results that it shows, if any.
    #[serde(skip)]
    pub results_name: String,
    pub title: String,
    pub description: Option<String>,
    pub blocks: Vec<ReportBlock>,
    pub origin: Option<listing::SourceLink>,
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
    pub folded_under: String,
    pub style: &'static str,
    /// Whether its rows stand alone, so that a reader may sort and filter them.
    pub is_list: bool,
    /// What only the HTML page has.
    pub further_rows: Vec<TableRowView>,
    pub further_notes: Vec<String>,
    pub links: Vec<downloads::TableLink>,
}

#[derive(Serialize)]
pub(super) struct TableRowView {
    pub style: &'static str,
    pub cells: Vec<String>,
}

//! An author's Markdown as paragraphs and tables.

use std::mem::take;

use pulldown_cmark::{Alignment, Event, HeadingLevel, Tag, TagEnd};

use super::text::{Paragraph, ParagraphKind, TextRun};
use crate::report::blocks::{TableBlock, TableRowView};
use crate::report::markdown;

/// Deeper lists would leave no room for their text.
const MOST_INDENTS: usize = 6;

pub enum ProsePart {
    Paragraph(Paragraph),
    Table(TableBlock),
}

#[derive(Default)]
struct ProseReader {
    parts: Vec<ProsePart>,
    runs: Vec<TextRun>,
    /// The tags that are open.
    open: Vec<TagEnd>,
    /// For each open list, the number of its next item, unless it has bullets.
    lists: Vec<Option<u64>>,
    marker: String,
    /// The address of the open link, and the position of its first run.
    link: (String, usize),
    table: TableBlock,
    cells: Vec<String>,
}

/// Takes what [`markdown::sanitised`] gave.
pub fn read(text: &str) -> Vec<ProsePart> {
    let mut reader = ProseReader::default();
    for event in markdown::events(text) {
        match event {
            Event::Start(tag) => reader.start(tag),
            Event::End(tag) => reader.end(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                reader.add(&text, false)
            }
            Event::Code(text) => reader.add(&text, true),
            Event::SoftBreak => reader.add(" ", false),
            Event::HardBreak => reader.end_paragraph(),
            _ => {}
        }
    }
    reader.parts
}

fn plain(runs: &[TextRun]) -> String {
    runs.iter().map(|run| run.text.as_str()).collect()
}

impl ProseReader {
    fn add(&mut self, text: &str, is_code: bool) {
        self.runs.push(TextRun {
            text: text.to_owned(),
            is_bold: self.open.contains(&TagEnd::Strong),
            is_italic: self.open.contains(&TagEnd::Emphasis),
            is_struck_out: self.open.contains(&TagEnd::Strikethrough),
            is_code,
        });
    }

    fn push(&mut self, kind: ParagraphKind, runs: Vec<TextRun>) {
        self.parts.push(ProsePart::Paragraph(Paragraph { kind, runs }));
    }

    fn end_paragraph(&mut self) {
        if self.runs.is_empty() {
            return;
        }
        let indents = self.open.iter();
        let indents = indents.filter(|tag| matches!(tag, TagEnd::List(_) | TagEnd::BlockQuote(_)));
        let kind = match indents.count().min(MOST_INDENTS) {
            0 => ParagraphKind::Body,
            depth => ParagraphKind::Indented { depth, marker: take(&mut self.marker) },
        };
        let runs = take(&mut self.runs);
        self.push(kind, runs);
    }

    fn start(&mut self, tag: Tag) {
        match &tag {
            Tag::Emphasis | Tag::Strong | Tag::Strikethrough => {}
            Tag::Link { dest_url, .. } => self.link = (dest_url.to_string(), self.runs.len()),
            // The text of an item in a tight list is in no paragraph.
            _ => self.end_paragraph(),
        }
        match &tag {
            Tag::List(first) => self.lists.push(*first),
            Tag::Item => {
                let number = self.lists.last_mut().and_then(Option::as_mut);
                self.marker = number.as_ref().map_or("•".to_owned(), |it| format!("{it}."));
                number.into_iter().for_each(|number| *number += 1);
            }
            Tag::Table(columns) => {
                let left = columns.iter().take_while(|column| **column != Alignment::Right);
                self.table.text_columns = left.count().max(1);
            }
            _ => {}
        }
        self.open.push(tag.to_end());
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Paragraph | TagEnd::Item | TagEnd::HtmlBlock => self.end_paragraph(),
            TagEnd::Heading(level) => {
                let runs = take(&mut self.runs);
                self.push(
                    ParagraphKind::Heading(if level > HeadingLevel::H3 { 3 } else { 2 }),
                    runs,
                )
            }
            TagEnd::CodeBlock => {
                for line in plain(&take(&mut self.runs)).lines() {
                    self.push(ParagraphKind::Code, vec![TextRun::plain(line)]);
                }
            }
            TagEnd::List(_) => _ = self.lists.pop(),
            // Paper has no links, so the address is printed.
            TagEnd::Link => {
                let (address, first) = take(&mut self.link);
                let text = plain(self.runs.get(first..).unwrap_or_default());
                if address != text && !address.starts_with('#') {
                    self.add(&format!(" ({address})"), false);
                }
            }
            TagEnd::TableCell => self.cells.push(plain(&take(&mut self.runs))),
            TagEnd::TableHead => self.table.headings = take(&mut self.cells),
            TagEnd::TableRow => {
                self.table.rows.push(TableRowView { style: "", cells: take(&mut self.cells) })
            }
            TagEnd::Table => self.parts.push(ProsePart::Table(take(&mut self.table))),
            _ => {}
        }
        self.open.pop();
    }
}

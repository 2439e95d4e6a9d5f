//! The body of the document, in sections that stand upright or lie on their side.

use super::drawing::DrawingWriter;
use super::markup::{caption, paragraph, run, styled_run, twips};
use super::tables::table;
use crate::report::manuscript::blocks::{Manuscript, ManuscriptBlock};
use crate::report::manuscript::page::{MARGIN, PAGE_HEIGHT, PAGE_WIDTH};
use crate::report::manuscript::text::{Paragraph, ParagraphKind};

/// In points.
const LIST_INDENT: f64 = 20.0;

pub fn body(manuscript: &Manuscript) -> String {
    let mut body = paragraph("Title", "", &styled_run(manuscript.title, ""));
    let mut drawings = DrawingWriter::default();
    let mut is_landscape = false;
    for (block, needs_landscape) in manuscript.blocks_with_orientation() {
        if needs_landscape != is_landscape {
            body += &paragraph("TableNote", &section(is_landscape), "");
            is_landscape = needs_landscape;
        }
        body += &match block {
            ManuscriptBlock::Paragraph(text) => text_paragraph(text),
            ManuscriptBlock::Table(fitted) => table(fitted),
            ManuscriptBlock::Figure { number, caption: text, picture } => {
                let drawing = drawings.inline(picture, *number, text);
                paragraph("Figure", "", &drawing) + &caption("Figure", *number, text, "")
            }
        };
    }
    format!("<w:body>\n{body}{}</w:body>", section(is_landscape))
}

fn text_paragraph(Paragraph { kind, runs }: &Paragraph) -> String {
    let runs = String::from_iter(runs.iter().map(run));
    match kind {
        ParagraphKind::Heading(level) => paragraph(&format!("Heading{level}"), "", &runs),
        ParagraphKind::Body => paragraph("BodyText", "", &runs),
        ParagraphKind::Caution => paragraph("Caution", "", &runs),
        ParagraphKind::Definition => paragraph("Definition", "", &runs),
        ParagraphKind::Code => paragraph("Code", "", &runs),
        ParagraphKind::Indented { depth, marker } => {
            let [left, hanging] = [*depth as f64 * LIST_INDENT, LIST_INDENT].map(twips);
            let indent = format!(r#"<w:ind w:left="{left}" w:hanging="{hanging}"/>"#);
            let marker = styled_run(marker, "") + "<w:r><w:tab/></w:r>";
            paragraph("BodyText", &indent, &(marker + &runs))
        }
    }
}

/// The properties of the section that ends here.
fn section(is_landscape: bool) -> String {
    let [short, long, margin, to_header] =
        [PAGE_WIDTH, PAGE_HEIGHT, MARGIN, MARGIN / 2.0].map(twips);
    let size = match is_landscape {
        true => format!(r#"w:w="{long}" w:h="{short}" w:orient="landscape""#),
        false => format!(r#"w:w="{short}" w:h="{long}""#),
    };
    format!(
        r#"<w:sectPr><w:headerReference w:type="default" r:id="header"/><w:footerReference w:type="default" r:id="footer"/><w:pgSz {size}/><w:pgMar w:top="{margin}" w:right="{margin}" w:bottom="{margin}" w:left="{margin}" w:header="{to_header}" w:footer="{to_header}" w:gutter="0"/></w:sectPr>"#
    )
}

//! Word's tables, with a row of headings that repeats on each page.

use super::markup::{KEEP_WITH_NEXT, caption, font_size, paragraph, styled_run, twips};
use crate::report::manuscript::columns::{FittedColumn, FittedTable, ROW_INDENT};

const LOOK: &str = r#"<w:tblLayout w:type="fixed"/><w:tblLook w:val="0620" w:firstRow="1" w:lastRow="0" w:firstColumn="0" w:lastColumn="0" w:noHBand="1" w:noVBand="1"/>"#;

pub fn table(table: &FittedTable) -> String {
    let mut xml = match (table.number, table.is_continued) {
        (0, _) => String::new(),
        (number, false) => caption("Table", number, &table.caption, KEEP_WITH_NEXT),
        (number, true) => {
            let text = styled_run(&format!("Table {number}, continued."), "");
            paragraph("Caption", KEEP_WITH_NEXT, &text)
        }
    };
    let widths = table.columns.iter().map(|column| twips(column.width));
    let whole: i64 = widths.clone().sum();
    let grid = String::from_iter(widths.map(|width| format!(r#"<w:gridCol w:w="{width}"/>"#)));
    xml += &format!(
        r#"<w:tbl><w:tblPr><w:tblStyle w:val="ReportTable"/><w:tblW w:w="{whole}" w:type="dxa"/>{LOOK}</w:tblPr><w:tblGrid>{grid}</w:tblGrid>"#
    );
    let size = font_size(table.font_size);
    xml += "<w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>";
    for column in &table.columns {
        xml += &cell(column, "TableHeading", "", &styled_run(&column.heading, &size));
    }
    xml += "</w:tr>";
    for (position, row) in table.rows.iter().enumerate() {
        let keep = if table.keeps_with_next(position) { KEEP_WITH_NEXT } else { "" };
        xml += "<w:tr><w:trPr><w:cantSplit/></w:trPr>";
        for (at, (column, text)) in table.columns.iter().zip(&row.cells).enumerate() {
            let properties = match row.is_indented && at == 0 {
                true => format!(r#"{keep}<w:ind w:left="{}"/>"#, twips(ROW_INDENT)),
                false => keep.to_owned(),
            };
            xml += &cell(column, "TableText", &properties, &styled_run(text, &size));
        }
        xml += "</w:tr>";
    }
    // Even without notes, since Word joins tables that have no paragraph between them.
    xml + "</w:tbl>" + &paragraph("TableNote", "", &styled_run(&table.notes, ""))
}

fn cell(column: &FittedColumn, style: &str, properties: &str, runs: &str) -> String {
    let alignment = if column.is_text { "" } else { r#"<w:jc w:val="right"/>"# };
    format!(
        r#"<w:tc><w:tcPr><w:tcW w:w="{}" w:type="dxa"/></w:tcPr>{}</w:tc>"#,
        twips(column.width),
        paragraph(style, &format!("{properties}{alignment}"), runs)
    )
}

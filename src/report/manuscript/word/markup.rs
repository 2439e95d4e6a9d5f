//! Word's paragraphs, runs and fields. All text goes through [`styled_run`], which escapes it.

use crate::report::manuscript::text::TextRun;
use crate::report::rendering::escape_markup;

pub const KEEP_WITH_NEXT: &str = "<w:keepNext/>";

/// Twentieths of a point.
pub fn twips(points: f64) -> i64 {
    (20.0 * points).round() as i64
}

/// As a property of a run. Word has sizes in half points.
pub fn font_size(points: f64) -> String {
    let halves = (2.0 * points).round().max(2.0);
    format!(r#"<w:sz w:val="{halves}"/><w:szCs w:val="{halves}"/>"#)
}

pub fn paragraph(style: &str, properties: &str, runs: &str) -> String {
    format!("<w:p><w:pPr><w:pStyle w:val=\"{style}\"/>{properties}</w:pPr>{runs}</w:p>\n")
}

pub fn styled_run(text: &str, properties: &str) -> String {
    let text = format!(r#"<w:t xml:space="preserve">{}</w:t>"#, escape_markup(text));
    match properties {
        "" => format!("<w:r>{text}</w:r>"),
        _ => format!("<w:r><w:rPr>{properties}</w:rPr>{text}</w:r>"),
    }
}

pub fn run(run: &TextRun) -> String {
    let properties = [
        (run.is_code, r#"<w:rStyle w:val="InlineCode"/>"#),
        (run.is_bold, "<w:b/>"),
        (run.is_italic, "<w:i/>"),
        (run.is_struck_out, "<w:strike/>"),
    ];
    let set = properties.into_iter().filter_map(|(is_set, property)| is_set.then_some(property));
    styled_run(&run.text, &String::from_iter(set))
}

/// A number that Word can work out again.
pub fn field(instruction: &str, value: usize) -> String {
    let value = styled_run(&value.to_string(), "");
    format!(r#"<w:fldSimple w:instr=" {instruction} ">{value}</w:fldSimple>"#)
}

/// Its number is a field, so that Word renumbers it and can refer to it. The style is bold, so the
/// text is set back to plain.
pub fn caption(kind: &str, number: usize, text: &str, properties: &str) -> String {
    let runs = [
        styled_run(&format!("{kind} "), ""),
        field(&format!(r"SEQ {kind} \* ARABIC"), number),
        styled_run(". ", ""),
        styled_run(text, r#"<w:b w:val="0"/><w:bCs w:val="0"/>"#),
    ];
    paragraph("Caption", properties, &runs.concat())
}

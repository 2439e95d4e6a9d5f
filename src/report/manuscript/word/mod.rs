//! `report.docx`: a zip archive of Office Open XML.

mod body;
mod drawing;
mod markup;
mod tables;

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use super::blocks::Manuscript;
use super::text::TextRun;
use crate::report::rendering::escape_markup;
use markup::{field, paragraph, run};

const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n";
const NAMESPACES: &str = concat!(
    r#"xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" "#,
    r#"xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships" "#,
    r#"xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" "#,
    r#"xmlns:wp="http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing" "#,
    r#"xmlns:wpg="http://schemas.microsoft.com/office/word/2010/wordprocessingGroup" "#,
    r#"xmlns:wps="http://schemas.microsoft.com/office/word/2010/wordprocessingShape" "#,
    r#"xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006""#,
);
/// Without it, Word opens the file as one of 2007, whose groups of shapes are another kind.
const SETTINGS: &str = r#"<w:compat><w:compatSetting w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat>"#;
/// The parts that the document refers to. Each name is also that of its type and its relationship.
const PARTS: [&str; 4] = ["styles", "settings", "header", "footer"];
const OF_DOCUMENT: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const OF_PACKAGE: &str = "http://schemas.openxmlformats.org/package/2006";

pub(super) fn file(manuscript: &Manuscript) -> Vec<u8> {
    let header = paragraph("Header", "", &run(&TextRun::plain(&manuscript.stamp)));
    let footer = paragraph("Footer", "", &field("PAGE", 1));
    let of_package = [
        (format!("{OF_DOCUMENT}/officeDocument"), "document", "word/"),
        (format!("{OF_PACKAGE}/relationships/metadata/core-properties"), "core", "docProps/"),
    ];
    let of_document = PARTS.map(|name| (format!("{OF_DOCUMENT}/{name}"), name, ""));
    let parts = [
        ("[Content_Types].xml", content_types()),
        ("_rels/.rels", relationships(&of_package)),
        ("docProps/core.xml", properties(manuscript.title)),
        ("word/document.xml", part("document", &body::body(manuscript))),
        ("word/_rels/document.xml.rels", relationships(&of_document)),
        ("word/styles.xml", part("styles", include_str!("styles.xml"))),
        ("word/settings.xml", part("settings", SETTINGS)),
        ("word/header.xml", part("hdr", &header)),
        ("word/footer.xml", part("ftr", &footer)),
    ];
    archive(&parts).expect("an archive can be written to memory")
}

/// It holds no clock time and nothing of the system, so that a rerun gives the same bytes.
fn archive(parts: &[(&str, String)]) -> zip::result::ZipResult<Vec<u8>> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .last_modified_time(DateTime::DEFAULT)
        .system(System::Unix);
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts {
        archive.start_file(name, options)?;
        archive.write_all(DECLARATION.as_bytes())?;
        archive.write_all(xml.as_bytes())?;
    }
    Ok(archive.finish()?.into_inner())
}

fn part(root: &str, content: &str) -> String {
    // A checkout may have changed the line ends of an included file.
    format!("<w:{root} {NAMESPACES}>{}</w:{root}>", content.replace('\r', ""))
}

fn content_types() -> String {
    let of_word = |name: &str, kind: &str| {
        format!(
            r#"<Override PartName="/word/{name}.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.{kind}+xml"/>"#
        )
    };
    format!(
        r#"<Types xmlns="{OF_PACKAGE}/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/><Override PartName="/docProps/core.xml" ContentType="application/vnd.openxmlformats-package.core-properties+xml"/>{}{}</Types>"#,
        of_word("document", "document.main"),
        PARTS.map(|name| of_word(name, name)).concat()
    )
}

/// Each with its type, the name of its part and the folder of that.
fn relationships(all: &[(String, &str, &str)]) -> String {
    let each = String::from_iter(all.iter().map(|(kind, name, folder)| {
        format!(r#"<Relationship Id="{name}" Type="{kind}" Target="{folder}{name}.xml"/>"#)
    }));
    format!(r#"<Relationships xmlns="{OF_PACKAGE}/relationships">{each}</Relationships>"#)
}

fn properties(title: &str) -> String {
    format!(
        r#"<cp:coreProperties xmlns:cp="{OF_PACKAGE}/metadata/core-properties" xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>{}</dc:title></cp:coreProperties>"#,
        escape_markup(title)
    )
}

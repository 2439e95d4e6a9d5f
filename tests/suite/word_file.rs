//! Reads back a `report.docx`.

use std::io::Read;

use quick_xml::events::Event;

use crate::folder::Folder;

/// The body of the document.
pub struct WordFile(pub String);

impl WordFile {
    /// Fails the test unless every part is well-formed XML.
    pub fn open(folder: &Folder, path: &str) -> WordFile {
        let file = std::fs::File::open(folder.path(path)).expect("it is there");
        let mut archive = zip::ZipArchive::new(file).expect("it is a zip archive");
        let parts = Vec::from_iter((0..archive.len()).map(|at| {
            let mut xml = String::new();
            let mut part = archive.by_index(at).expect("it has that part");
            assert_eq!(part.last_modified(), Some(zip::DateTime::DEFAULT));
            part.read_to_string(&mut xml).expect("it is text");
            let mut reader = quick_xml::Reader::from_str(&xml);
            while reader.read_event().expect("it is XML") != Event::Eof {}
            assert!(!xml.contains(|character: char| character.is_control() && character != '\n'));
            xml
        }));
        WordFile(parts.into_iter().find(|xml| xml.contains("<w:body>")).expect("it has a body"))
    }

    /// The text of each paragraph of a style.
    pub fn paragraphs(&self, style: &str) -> Vec<String> {
        let start = format!("<w:pStyle w:val=\"{style}\"/>");
        self.0.split(&start).skip(1).map(|rest| text_of(up_to(rest, "</w:p>"))).collect()
    }

    /// The rows of the table whose caption starts with these words, each with ` | ` between its cells.
    #[track_caller]
    pub fn table(&self, caption: &str) -> Vec<String> {
        let mut captioned = self.0.split("<w:pStyle w:val=\"Caption\"/>");
        let found = captioned.find(|rest| text_of(up_to(rest, "</w:p>")).starts_with(caption));
        let table = up_to(found.expect("there is such a table"), "</w:tbl>");
        let rows = Vec::from_iter(table.split("<w:tr>").skip(1));
        assert!(rows[0].contains("<w:tblHeader/>"));
        let cells = |row: &str| Vec::from_iter(row.split("<w:tc>").skip(1).map(text_of));
        rows.into_iter().map(|row| cells(row).join(" | ").replace('\u{A0}', " ")).collect()
    }

    pub fn text(&self) -> String {
        text_of(&self.0)
    }
}

fn up_to<'a>(text: &'a str, end: &str) -> &'a str {
    text.split(end).next().unwrap_or_default()
}

fn text_of(xml: &str) -> String {
    let runs = xml.split("<w:t xml:space=\"preserve\">").skip(1).map(|rest| up_to(rest, "</w:t>"));
    quick_xml::escape::unescape(&String::from_iter(runs)).expect("its entities are known").into()
}

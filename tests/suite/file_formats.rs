//! SAS, Stata, Excel and packed files. `tests/formats/write.R` wrote the typed ones with R's haven and writexl.

use std::io::{Cursor, Write};

use serde_json::{Value, json};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::folder::{Folder, checkout};
use crate::report_files::whole_results;

pub const TYPED: [&str; 6] = [
    "visits.sas7bdat",
    "visits.xpt",
    "visits8.xpt",
    "visits.dta",
    "long_strings.dta",
    "visits.xlsx",
];
pub const STUDY: &str = r#"
cohort early { require "Before 1960": (dx["I21.4"] where (value = 6.4 and ward = "Malmö" and moment = 1959-12-31)) on 1959-12-31 }
cohort midnight { require "Midnight": dx[E11] where (moment = 2010-03-04 and missing(value)) }
cohort any { require "Any": dx }
expect early.n = 1
expect midnight.n = 1
expect any.n = 2"#;

pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(checkout().join("tests/formats").join(name)).expect("the fixture is there")
}

pub fn zipped(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(*name, SimpleFileOptions::default()).expect("it goes into memory");
        zip.write_all(bytes).expect("it goes into memory");
    }
    zip.finish().expect("it goes into memory").into_inner()
}

/// `path` may go on into the archive `name`.
pub fn site(name: &str, bytes: &[u8], path: &str, keys: &str) -> Folder {
    let mapping = format!(
        "min_cell = 1\n[people]\nfile = 'people.csv'\nid = 'id'\n[[events]]\nfile = '{path}'\n{keys}\nperson = 'id'\n\
         date = 'day'\nsystem = 'dx'\ncode = 'code'\nvalue = 'value'\ncategories = ['ward']\ndates = ['moment']"
    );
    let folder =
        Folder::with(&[("data.toml", &mapping), ("people.csv", "id\n1\n2\n9007199254740\n")]);
    folder.write(name, bytes);
    folder
}

fn outcome(folder: Folder) -> Value {
    json!([folder.results(STUDY), whole_results(&folder)["provenance"]["data_digest"]])
}

fn packed_forms() -> Vec<(&'static str, Vec<u8>)> {
    let (text, zstd) = (fixture("visits.csv"), |bytes: &[u8]| {
        zstd::encode_all(bytes, 1).expect("it goes into memory")
    });
    vec![
        ("v.csv.zst", [zstd(&text[..50]), zstd(&text[50..])].concat()),
        (
            "decomposed.csv.zst",
            zstd(String::from_utf8_lossy(&text).replace('ö', "o\u{308}").as_bytes()),
        ),
        ("v.zip", zipped(&[("export/v.csv", &text), ("__MACOSX/export/._v.csv", b"\0")])),
        ("v.sas7bdat.zst", zstd(&fixture("visits.sas7bdat"))),
        ("v.xpt.zst", zstd(&fixture("visits.xpt"))),
        ("stata.zip", zipped(&[("v.dta", &fixture("long_strings.dta"))])),
    ]
}

fn all_forms() -> impl Iterator<Item = (&'static str, Vec<u8>)> {
    TYPED.map(|name| (name, fixture(name))).into_iter().chain(packed_forms())
}

#[test]
fn every_format_gives_the_results_and_the_digest_of_text() {
    let of_text = outcome(site("v.csv", &fixture("visits.csv"), "v.csv", ""));
    for (name, bytes) in all_forms() {
        assert_eq!(outcome(site(name, &bytes, name, "")), of_text, "{name}");
    }
}

#[test]
fn a_file_that_is_cut_short_empty_or_misnamed_gets_its_cause() {
    for (name, bytes) in all_forms() {
        let run = |bytes: &[u8]| site(name, bytes, name, "").run(STUDY).exits(1).says(name);
        run(&[]).says("this file is empty");
        run(&fixture("visits.csv")).says("this file is text, though its name says otherwise");
        run(&bytes[..bytes.len() / 2 + 1]).says("cannot read this file");
        site("v.csv", &bytes, "v.csv", "")
            .run(STUDY)
            .exits(1)
            .says("though its name says otherwise");
    }
}

#[test]
fn a_file_that_ends_among_its_rows_is_refused() {
    for name in ["visits.xpt", "visits.dta", "visits.sas7bdat"] {
        let bytes = fixture(name);
        let last_row = bytes.windows(3).rposition(|own| own == b"I10").expect("it has that code");
        for end in [last_row, last_row / 80 * 80] {
            site(name, &bytes[..end], name, "").run(STUDY).exits(1).says("cut short");
        }
    }
}

#[test]
fn several_sheets_or_members_need_a_choice() {
    let (book, text) = (fixture("twice.xlsx"), fixture("visits.csv"));
    site("t.xlsx", &book, "t.xlsx", "").run(STUDY).exits(1).says("the sheets “A” and “B” all hold");
    site("t.xlsx", &book, "t.xlsx", "sheet = 'C'").run(STUDY).exits(1).says("it has “A” and “B”");
    site("t.xlsx", &book, "t.xlsx", "sheet = 'b'").run(STUDY).exits(0);
    let archive = zipped(&[("in/V.CSV", &text), ("in/readme.txt", b"Read me")]);
    site("v.zip", &archive, "v.zip", "").run(STUDY).exits(1).says("holds 2 files");
    site("v.zip", &archive, "v.zip/*.dta", "")
        .run(STUDY)
        .exits(1)
        .says("no file in `v.zip` matches");
    site("v.zip", &archive, "v.zip/in/*.csv", "").run(STUDY).exits(0);
}

#[test]
fn an_oversized_cell_is_refused_before_it_is_unpacked_whole() {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).expect("it goes into memory");
    encoder.write_all(&fixture("visits.csv")).expect("it goes into memory");
    let frame = zstd::encode_all(&vec![b'x'; 1 << 24][..], 1).expect("it goes into memory");
    let gigabytes = [encoder.finish().expect("it goes into memory"), frame.repeat(1000)].concat();
    site("v.csv.zst", &gigabytes, "v.csv.zst", "")
        .run(STUDY)
        .exits(1)
        .says("limit of 16 MiB")
        .says(":6");
}

#[test]
fn sas_dates_are_read_in_any_of_their_formats() {
    for (name, from, to) in [
        ("visits.xpt", "DATE    ", "EURDFDD "),
        ("visits.xpt", "DATE    ", "YEAR    "),
        ("visits.xpt", "DATE    ", "YYQ     "),
        ("visits.xpt", "DATETIME", "DTMONYY "),
        ("visits.sas7bdat", "DATETIME", "NLDATMAP"),
    ] {
        let mut bytes = fixture(name);
        let places = (0..bytes.len()).filter(|at| bytes[*at..].starts_with(from.as_bytes()));
        let places = Vec::from_iter(places);
        assert!(!places.is_empty(), "{name} has no {from}");
        places.iter().for_each(|at| bytes[*at..][..to.len()].copy_from_slice(to.as_bytes()));
        site(name, &bytes, name, "").run(STUDY).exits(0);
    }
}

#[test]
fn a_formula_without_its_value_stops_the_run() {
    let run = |cell: &str| {
        let mut book = zip::ZipArchive::new(Cursor::new(fixture("twice.xlsx"))).expect("it opens");
        let header = ["id", "x"].map(|name| format!("<c t='inlineStr'><is><t>{name}</t></is></c>"));
        let sheet = format!(
            "<worksheet><sheetData><row>{}</row><row><c><v>1</v></c>{cell}</row></sheetData></worksheet>",
            header.concat()
        );
        let members = Vec::from_iter((0..book.len()).map(|at| {
            let mut member = book.by_index(at).expect("it is there");
            let name = String::from_utf8_lossy(member.name_raw()).into_owned();
            let text = std::io::read_to_string(&mut member).expect("it is XML");
            let text = if name.ends_with("/sheet1.xml") { sheet.clone() } else { text };
            (name, text)
        }));
        let members = Vec::from_iter(members.iter().map(|(name, text)| (&**name, text.as_bytes())));
        let mapping = "min_cell = 1\n[people]\nfile = 'p.xlsx'\nid = 'id'\nnumbers = ['x']";
        let folder = Folder::with(&[("data.toml", mapping)]);
        folder.write("p.xlsx", zipped(&members));
        folder.run("cohort c { require \"It\": x = 2 or missing(x) }  expect c.n = 1")
    };
    run("<c><f>1+1</f><v/></c>").exits(1).says("column `x` has no stored value").says("p.xlsx:2");
    run("<c><f>1+1</f><v>2</v></c>").exits(0);
    run("<c t='str'><f>\"\"</f><v></v></c>").exits(0);
    run("<c><v>2</v></c><c><f>1+1</f></c>").exits(0);
}

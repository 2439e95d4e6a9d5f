//! People, events and a code list, each saved in every messy way, and dates that are partial.

use serde_json::json;

use crate::folder::Folder;
use crate::layouts::{count, ledger};
use crate::report_files::whole_results;

const FILES: [(&str, &str); 3] = [
    ("people.csv", "id,sex,born,bmi\n1,f,1950-12-25,27.5\n2,m,1960-03-04,1234.5\n"),
    (
        "events.csv",
        "id,day,code,value\n1,2010-12-25,I21,27.5\n2,2011-03-04,E11,1234.5\n2,2011-03-04,J44,\n",
    ),
    ("list.csv", "code,term\nI21,Infarct\nE11,Diabetes\n"),
];
const MAPPING: &str = "min_cell = 1\n[people]\nfile = 'people.csv'\nid = 'id'\nsex = 'sex'\nbirth = 'born'\nnumbers = ['bmi']\n\
    [[events]]\nfile = 'events.csv'\nperson = 'id'\ndate = 'day'\nsystem = 'icd10'\ncode = 'code'\nvalue = 'value'\n";

fn respelt(text: &str, date: fn(&str, &str, &str) -> String) -> String {
    let days = ["1950-12-25", "1960-03-04", "2010-12-25", "2011-03-04"];
    days.iter().fold(text.to_owned(), |text, day| {
        text.replace(day, &date(&day[..4], &day[5..7], &day[8..]))
    })
}

#[test]
fn each_messy_copy_of_each_file_gives_the_clean_digest() {
    type Change = fn(&str) -> String;
    let changes: [(&str, Change); 15] = [
        ("semicolons", |text| text.replace(',', ";").replace('.', ",")),
        ("tabs", |text| text.replace(',', "\t")),
        ("bars", |text| text.replace(',', "|")),
        ("a hint of Excel", |text| format!("sep=;\n{}", text.replace(',', ";"))),
        ("titles", |text| format!("Export of codes, 2020\nPage 1,,,\n\n{text}")),
        ("capitals", |text| text.to_uppercase()),
        ("small letters", |text| text.to_lowercase()),
        ("spaces", |text| text.replace(',', "\u{A0}, ").replace('\n', " \n")),
        ("empty rows", |text| text.replace('\n', "\n\n,\n")),
        ("CRLF and a mark", |text| format!("\u{FEFF}{}", text.replace('\n', "\r\n"))),
        ("CR", |text| text.replace('\n', "\r")),
        ("thousands", |text| text.replace("1234.5", "1 234.50").replace("27.5", "2.75e1")),
        ("dotted dates", |text| respelt(text, |y, m, d| format!("{d}.{m}.{y} 00:00"))),
        ("month first", |text| respelt(text, |y, m, d| format!("{m}/{d}/{y}"))),
        ("compact dates", |text| respelt(text, |y, m, d| format!("{y}{m}{d}"))),
    ];
    let folder = Folder::with(&[&FILES[..], &[("data.toml", MAPPING)]].concat());
    let provenance = || {
        count(&folder, &[("icd10[file \"list.csv\"]", 2)]);
        whole_results(&folder)["provenance"].take()
    };
    let clean = provenance();
    for (name, text) in FILES {
        for (form, change) in changes {
            folder.write(name, change(text));
            assert_eq!(provenance(), clean, "{form} in {name}");
        }
        folder.write(name, text);
    }
    folder.write("s.study", format!("\u{FEFF}{}", folder.read("s.study").replace('\n', "\r\n")));
    folder.studyc(&["run", "s.study"]).exits(0);
    assert_eq!(whole_results(&folder)["provenance"], clean);
    folder.run("cohort c { require “Adult”: age >= 18 }").exits(1).says("curly quote");
}

#[test]
fn a_partial_date_falls_in_the_middle_but_crosses_no_start_or_end() {
    let events = "id,day,end,code,value\n1,2010,,A10,\n1,2010-02,,A11,\n1,2010,2010-03-01,A12,\n1,2010-11-20,2010-11,A13,\n1,20100500,,A14,\n1,2010-01-01,,A15,\n";
    let folder = Folder::with(&[
        FILES[0],
        ("events.csv", events),
        ("data.toml", &format!("{MAPPING}end = 'end'")),
    ]);
    count(
        &folder,
        &[
            ("icd10[A10] on 2010-07-01", 1),
            ("icd10[A11] on 2010-02-15", 1),
            ("icd10[A12] on 2010-03-01", 1),
            ("icd10[A13] where end = 2010-11-20", 1),
            ("icd10[A14] on 2010-05-15", 1),
            ("icd10[A15] on 2010-01-01", 1),
        ],
    );
    assert_eq!(ledger(&folder, "events.csv", &["used", "partial_date"]), json!([6, 5]));
}

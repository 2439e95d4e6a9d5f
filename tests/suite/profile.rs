//! The report's profile of the data.

use serde_json::json;

use crate::disclosure::assert_hides;
use crate::folder::Folder;
use crate::report_files::{cells, row, whole_results};

const STUDY: &str = "cohort c { require \"Coded\": dx }";

/// Of 90 people, 18 lack a sex. `early` have a record in 1990, and the others two in 2010 or 2012.
fn site(early: u64) -> Folder {
    let (mut people, mut events) = ("id,sex\n".to_owned(), "id,day,code\n".to_owned());
    for id in 0..90 {
        people += &format!("{id},{}\n", if id % 5 == 0 { "" } else { "f" });
        let year = if id < early {
            1990
        } else if id < 30 {
            2010
        } else {
            2012
        };
        events += &format!(
            "{id},{year}-12-31,A\n{id},{year}-01-01,{}\n",
            ["B", "C", "C"][id as usize % 3]
        );
    }
    let mapping = "[people]\nfile = 'p.csv'\nid = 'id'\nsex = 'sex'\n[[events]]\nfile = 'e.csv'\nperson = 'id'\ndate = 'day'\nsystem = 'dx'\ncode = 'code'";
    Folder::with(&[("data.toml", mapping), ("p.csv", &people), ("e.csv", &events)])
}

#[test]
fn it_shows_a_year_without_records() {
    let folder = site(0);
    folder.run(STUDY).exits(0);
    let data = &whole_results(&folder)["appendices"]["data"];
    assert_eq!(data["values"]["people"], 90);
    assert_eq!(
        cells(row(data, "systems", "dx"), &["records", "people", "first_year", "last_year"]),
        json!([180, 90, "2010", "2012"])
    );
    assert_eq!(
        [2010, 2011, 2012].map(|year| &row(data, "years", &format!("dx / {year}"))["records"]),
        [60, 0, 120]
    );
    assert_eq!(
        ["A", "B", "C"].map(|code| &row(data, "commonest", &format!("dx / {code}"))["people"]),
        [90, 30, 60]
    );
    assert_eq!(row(data, "missing", "sex")["percent"], 20.0);
}

#[test]
fn it_hides_a_year_of_few_people() {
    assert_hides(STUDY, site);
    let folder = site(2);
    folder.run(STUDY).exits(0);
    assert!(!folder.read("reports/s/report.html").contains(">1990<"));
}

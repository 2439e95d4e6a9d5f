//! `pathways`, from records to the report. The rules for one person are tested beside their code.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::folder::Folder;
use crate::report_files::{cells, row};

/// So many people with each history, where `A0+90` is 90 days of A from day 0 of 2010.
const HISTORIES: [(usize, &str); 6] = [
    (40, "A0+90 A95+90 A180+400"),
    (30, "A0+90 A90+90 B170+90"),
    (20, "A0+400 B100+300"),
    (15, "A0+30 A200+30"),
    (2, "Z0+30 B100+30"),
    (13, ""),
];

fn site(min_cell: u32) -> Folder {
    let (mut people, mut events) = ("id\n".to_owned(), "id,code,day,days\n".to_owned());
    let each = HISTORIES.iter().flat_map(|(count, history)| std::iter::repeat_n(history, *count));
    for (id, history) in each.enumerate() {
        writeln!(people, "{id}").expect("it goes into memory");
        for (code, days) in history.split_whitespace().map(|supply| supply.split_at(1)) {
            writeln!(events, "{id},{code},{}", days.replace('+', ","))
                .expect("it goes into memory");
        }
    }
    let mapping = format!(
        "min_cell = {min_cell}\n[people]\nfile = 'people.csv'\nid = 'id'
         [[events]]\nfile = 'events.csv'\nperson = 'id'\nsystem = 'rx'\ncode = 'code'\ndays = 'days'
         date = {{ days = 'day', since = 2010-01-01 }}"
    );
    Folder::with(&[("data.toml", &mapping), ("people.csv", &people), ("events.csv", &events)])
}

fn study(settings: &str) -> String {
    format!(
        "cohort c {{ index: 2010-01-01  until: 2010-12-31 }}\nanalysis p = pathways {{ cohort: c  {settings} }}"
    )
}

fn counts(results: &Value, table: &str) -> Vec<String> {
    let rows = results["p"]["tables"][table].as_array().expect("it is a table").iter();
    rows.map(|row| format!("{}: {}", row["key"].as_str().expect("it is text"), row["n"])).collect()
}

#[test]
fn refills_merge_and_switches_combinations_and_stops_are_told_apart() {
    let folder = site(1);
    let results = folder.results(&study("items: codes_of(rx)"));
    let expected = [
        "A: 40",
        "A > B > (stop): 30",
        "A > A + B: 20",
        "A > (stop) > A > (stop): 15",
        "Z > (stop) > B > (stop): 2",
        "(other): 0",
    ];
    assert_eq!(counts(&results, "pathways"), expected);
    assert_eq!(
        cells(&results["p"]["values"], &["n", "treated", "untreated"]),
        json!([120, 107, 13])
    );
    let endings = ["n", "added", "switched", "reduced", "stopped", "ongoing"];
    assert_eq!(
        cells(row(&results["p"], "lines", "1 / A"), &endings),
        json!([105, 20, 30, 0, 15, 40])
    );
    assert_eq!(
        cells(row(&results["p"], "lines", "2 / (all)"), &endings),
        json!([67, 0, 0, 0, 47, 20])
    );
    assert_eq!(row(&results["p"], "flows", "2 / B > (stop)")["n"], 32);

    folder.studyc(&["export", "s.study", "--cohort", "p", "--to", "lines.csv"]).exits(0);
    let lines = folder.read("lines.csv");
    assert_eq!(lines.lines().count(), 1 + 107 + 67);
    assert!(
        lines.contains("\n40,2010-01-01,2010-12-31,,,2,B,2010-06-20,2010-09-17,stopped\n"),
        "{lines}"
    );
}

#[test]
fn named_items_and_settings_shape_the_pathways() {
    let folder = site(1);
    let named = "codes a = rx[A]  codes b = rx[B]  param pause = 30 days\n";
    let settings = "items: a, b  gap: pause  max_lines: 1  top: 2  vary: pause = 200 days";
    let results = folder.results(&(named.to_owned() + &study(settings)));
    assert_eq!(counts(&results, "pathways"), ["a > (more): 50", "a: 40", "(other): 17"]);
    assert_eq!(row(&results["p"], "vary", "pause = 200 days / a")["n"], 55);
    let results = folder.results(&study("items: codes_of(rx)  min_duration: 7 days"));
    assert_eq!(row(&results["p"], "pathways", "A > A + B > B > (stop)")["n"], 30);
    folder.run(&study("items: codes_of(rx)  max_lines: 1000")).exits(1).says("the limit of 10");
    folder.run(&study("items: rx[Q]")).exits(0);
    assert!(folder.read("reports/s/report.md").contains("no one had any of the treatments"));
}

#[test]
fn a_rare_treatment_is_pooled_and_does_not_follow_from_the_rest() {
    let folder = site(5);
    let results = folder.results(&study("items: codes_of(rx)"));
    assert!(!results["p"].to_string().contains('Z'));
    assert!(!folder.read("reports/s/report.md").contains("Z →"));
    assert_eq!(row(&results["p"], "pathways", "(other)")["n"], "masked");
    // Line 1 has 107 people, of whom 105 have A.
    let first = ["1 / (all)", "1 / A"].map(|key| &row(&results["p"], "lines", key)["approximate"]);
    assert!(first.iter().any(|columns| columns["n"].is_number()));
}

//! The report's profile of the data.

use serde_json::json;

use crate::disclosure::assert_hides;
use crate::folder::Folder;
use crate::report_files::{cells, row, whole_results};

const STUDY: &str = "cohort c { require \"Coded\": dx }";

/// Of 90 people, 18 lack a sex. Each has two records in 2010 or 2012, but `early` have one of them in 1990.
fn site(early: u64) -> Folder {
    let (mut people, mut events) = ("id,sex\n".to_owned(), "id,day,code\n".to_owned());
    for id in 0..90 {
        people += &format!("{id},{}\n", if id % 5 == 0 { "" } else { "f" });
        let year = if id < 30 { 2010 } else { 2012 };
        let first_year = if id >= 90 - early { 1990 } else { year };
        let code = ["B", "C", "C"][id as usize % 3];
        events += &format!("{id},{year}-12-31,A\n{id},{first_year}-01-01,{code}\n");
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

/// Each kind of person is a number of them, their sex and day of death, and their codes.
fn site_of(kinds: &[(u64, &str, &[&str])]) -> Folder {
    let (mut people, mut events) = ("id,sex,death\n".to_owned(), "id,day,code\n".to_owned());
    let each = kinds.iter().flat_map(|kind| (0..kind.0).map(move |_| kind));
    for (id, (_, cells, codes)) in each.enumerate() {
        people += &format!("{id},{cells}\n");
        events.extend(codes.iter().map(|code| format!("{id},2010-01-01,{code}\n")));
    }
    let mapping = "[people]\nfile = 'p.csv'\nid = 'id'\nsex = 'sex'\ndeath = 'death'\n[[events]]\nfile = 'e.csv'\nperson = 'id'\ndate = 'day'\nsystem = 'dx'\ncode = 'code'";
    Folder::with(&[("data.toml", mapping), ("p.csv", &people), ("e.csv", &events)])
}

#[test]
fn all_is_exact_where_no_group_is_small() {
    let folder =
        site_of(&[(13, "f,2011-01-01", &["A"]), (11, ",", &["B"]), (36, "m,", &["A", "B"])]);
    folder.run("cohort c { require \"A\": dx[A] }  cohort d { exclude \"B\": dx[B] }").exits(0);
    let appendices = &whole_results(&folder)["appendices"];
    assert_eq!(appendices["data"]["values"]["deaths"], 13);
    assert_eq!(row(&appendices["data"], "missing", "sex")["percent"], 18.3333333333);
    assert_eq!(row(&appendices["code_lists"], "lists", "dx[A]")["people"], 49);
    assert!(!appendices.to_string().contains("approximate"), "{appendices}");
}

#[test]
fn a_system_and_the_ledger_less_a_code_list_do_not_give_a_rare_list() {
    let study = "cohort c { exclude \"A\": dx[A]  exclude \"B\": dx[B] }";
    assert_hides(study, |few| {
        site_of(&[(few, "f,", &["B"]), (41 - few, "f,", &["A"]), (61, "f,", &[])])
    });
}

#[test]
fn a_code_list_less_a_cohort_does_not_give_the_few_who_were_left_out() {
    let study = "cohort women { require \"Female\": sex = \"female\" }
                 cohort coded from women { require \"A\": dx[A] }";
    assert_hides(study, |few| {
        let men: [(u64, &str, &[&str]); 2] = [(few, "m,", &["A"]), (40 - few, "m,", &[])];
        site_of(&[men[0], men[1], (31, "f,", &["A"]), (50, "f,", &[])])
    });
}

#[test]
fn deaths_and_missing_values_do_not_give_the_few_whom_a_cohort_leaves_of_them() {
    let site = |few: u64, cells: &str| {
        site_of(&[
            (few, cells, &["A"]),
            (40 - few, "f,", &["A"]),
            (31, cells, &[]),
            (50, "f,", &[]),
        ])
    };
    let study = |criterion: &str| format!("cohort c {{ exclude \"A\": dx[A]  {criterion} }}");
    assert_hides(&study("require \"Died\": death > 2000-01-01"), |few| site(few, "f,2011-01-01"));
    assert_hides(&study("require \"Female\": sex = \"female\""), |few| site(few, ","));
}

#[test]
fn a_code_list_of_few_people_does_not_tell_which_of_its_codes_they_have() {
    let report = |code: &str| {
        let folder = site_of(&[(2, "f,", &[code]), (40, "f,", &["A"])]);
        folder.run("cohort c { exclude \"Rare\": dx[B, C]  require \"A\": dx[A] }").exits(0);
        let digest = whole_results(&folder)["provenance"]["data_digest"].take();
        folder.read("reports/s/report.md").replace(digest.as_str().expect("it is text"), "")
    };
    assert_eq!(report("B"), report("C"));
}

#[test]
fn a_warning_does_not_narrow_down_the_masked_rows_of_unknown_people() {
    // Of 8 used rows, 3 more are over a fifth of all, and 2 are not.
    let site = |few: u64| {
        let folder = site_of(&[(8, "f,", &["A"]), (40, "f,", &[])]);
        let strays = String::from_iter((0..few).map(|id| format!("9{id}9,2010-01-01,A\n")));
        folder.write("e.csv", folder.read("e.csv") + &strays);
        folder
    };
    for few in [2, 3] {
        site(few).run(STUDY).exits(0).says("some of the needed rows of `e.csv` belong to no known");
    }
    site(5).run(STUDY).exits(0).says("over a fifth of the needed rows");
}

#[test]
fn a_code_list_that_equals_a_cohort_does_not_tell_that_the_few_outside_lack_its_codes() {
    let study = "cohort women { require \"Female\": sex = \"female\" }
                 analysis t = describe { cohort: women  variables: coded }
                 define coded = dx[A]
                 cohort other from women { require \"B\": dx[B] }";
    assert_hides(study, |few| {
        // Whether the one man has the code must not show, but nine more women must.
        let codes: &[&str] = if few == 2 { &["A"] } else { &[] };
        site_of(&[
            (1, "m,", codes),
            (31 + few / 10 * 9, "f,", &["A"]),
            (20, "f,", &["B"]),
            (50, "f,", &[]),
        ])
    });
}

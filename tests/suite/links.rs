//! `mother.A`, worked by hand on two families.

use serde_json::{Value, json};

use crate::folder::Folder;
use crate::report_files::{cells, row, whole_results};

/// 3 and 4 are children of 2, who is a child of 1. 5 has no link, and 6 one to no one.
fn families() -> Folder {
    let people = "id,born,died,mum,smoker\n1,1950-01-01,2012-01-01,,no\n2,1980-06-01,,1,yes\n3,2010-01-01,,2,no\n4,2013-07-01,,2,\n5,2011-01-01,,,no\n6,2011-01-01,,99,no\n";
    let events = "id,date,code\n1,1999-01-01,E11\n2,2009-10-01,O13\n2,2015-01-01,O13\n5,2010-12-01,O13\n6,2012-01-01,E11\n";
    let mapping = "min_cell = 1\ndata_end = 2020-12-31
        [people]\nfile = 'people.csv'\nid = 'id'\nbirth = 'born'\ndeath = 'died'\ncategories = ['smoker']\nlinks = { mother = 'mum' }
        [[events]]\nfile = 'events.csv'\nperson = 'id'\ndate = 'date'\nsystem = 'icd10'\ncode = 'code'";
    Folder::with(&[("data.toml", mapping), ("people.csv", people), ("events.csv", events)])
}

const SHARED: &str = r#"codes htn = icd10[O13]  define in_pregnancy = htn within 280 days before birth
    define age_then = age_at(birth)  define is_alive = missing(death)
    cohort children { index: 2014-01-01  require "Young": age < 18 }"#;

fn summary(folder: &Folder, value: &str, columns: &[&str]) -> Value {
    let results = folder.results(&format!(
        "{SHARED}\ndefine x = {value}\nanalysis t = describe {{ cohort: children  variables: x }}"
    ));
    cells(row(&results["t"], "summary", "x"), columns)
}

#[test]
fn a_condition_through_a_link_is_of_the_other_record_and_unknown_without_one() {
    let folder = families();
    for (condition, holds, unknown) in [
        ("mother.htn within 280 days before birth", 1, 2),
        ("mother.in_pregnancy", 1, 2),
        ("mother.icd10[O13] before index", 2, 2),
        ("not mother.in_pregnancy", 1, 2),
        ("mother.smoker = \"YES\"", 2, 2),
        ("mother.is_alive", 2, 2),
        ("mother.death", 0, 2),
        ("mother.mother.death before index", 2, 2),
        ("icd10[E11] or mother.htn", 3, 1),
        ("mother", 2, 0),
    ] {
        assert_eq!(
            summary(&folder, condition, &["n", "missing"]),
            json!([holds, unknown]),
            "{condition}"
        );
    }
    assert_eq!(
        row(&whole_results(&folder)["appendices"]["data"], "ledger", "people.csv")["unlinked"],
        1
    );
}

#[test]
fn index_and_birth_stay_the_subjects_but_an_age_is_the_other_persons() {
    let folder = families();
    for (number, mean) in [
        ("mother.age", 33),
        ("mother.age_then", 31),
        ("mother.age_at(birth)", 31),
        ("year(mother.birth)", 1980),
        ("count(mother.htn)", 2),
        ("year(mother.last(htn).start)", 2015),
    ] {
        assert_eq!(summary(&folder, number, &["mean", "missing"]), json!([mean, 2]), "{number}");
    }
}

#[test]
fn the_checks_for_bias_see_through_a_link() {
    let folder = families();
    let study = |exposure: &str| {
        format!(
            "{SHARED}\noutcome o = icd10[E11]\nanalysis m = cox {{ cohort: children  outcome: o  exposure: {exposure} }}"
        )
    };
    folder.run(&study("mother.htn")).exits(1).says("immortal time");
    folder.run(&study("mother.death")).exits(1).says("immortal time");
    folder.run(&study("mother.in_pregnancy")).exits(0);
    folder.run(&study("mothr.icd10[O13]")).exits(1).says("`mothr` is not a link");
}

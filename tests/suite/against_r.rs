//! The models of follow-up, matching and weighting, and weighted tables, agree with R. See the
//! scripts in `tests/against_r/`.

use std::fs::read_to_string;

use serde_json::Value;

use crate::folder::{Folder, checkout};

#[test]
fn estimates_errors_tests_and_balance_are_within_a_millionth_of_r() {
    agrees_with_r("models", "expected.csv", 200);
}

#[test]
fn weighted_tables_and_shares_are_within_a_millionth_of_the_survey_package() {
    agrees_with_r("tables", "tables.csv", 150);
}

#[test]
fn strata_of_a_score_and_limited_weights_are_within_a_millionth_of_r() {
    agrees_with_r("scores", "scores.csv", 30);
}

pub fn agrees_with_r(study: &str, expected: &str, least_rows: usize) {
    let source = checkout().join("tests/against_r");
    let folder = Folder::with(&[]);
    folder.studyc(&["run", &source.join(format!("{study}.study")).to_string_lossy()]).exits(0);
    let results: Value =
        serde_json::from_str(&folder.read(&format!("reports/{study}/results.json")))
            .expect("it is JSON");
    let expected = read_to_string(source.join(expected)).expect("the file can be read");
    let wrong =
        Vec::from_iter(expected.lines().skip(1).filter_map(|line| disagreement(&results, line)));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(expected.lines().count() > least_rows);
}

fn disagreement(results: &Value, line: &str) -> Option<String> {
    let [analysis, table, key, column, value] = line.split(',').collect::<Vec<_>>()[..] else {
        panic!("{line}")
    };
    // A semicolon stands for a comma in a key.
    let result = &results["results"][analysis];
    let found = match result["tables"][table].as_array() {
        Some(rows) => rows
            .iter()
            .find(|row| row["key"] == key.replace(';', ","))
            .and_then(|row| row[column].as_f64()),
        None => result["values"][column].as_f64(),
    };
    let value: f64 = value.parse().expect("it is a number");
    let agrees = found.is_some_and(|found| (found - value).abs() <= 1e-6 * value.abs() + 1e-12);
    (!agrees).then(|| format!("{line}: found {found:?}"))
}

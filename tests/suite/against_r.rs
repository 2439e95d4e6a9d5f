//! The models of follow-up, matching and weighting agree with R. See `tests/against_r/expected.R`.

use std::fs::read_to_string;

use serde_json::Value;

use crate::folder::{Folder, checkout};

#[test]
fn estimates_errors_tests_and_balance_are_within_a_millionth_of_r() {
    let (source, folder) = (checkout().join("tests/against_r"), Folder::with(&[]));
    folder.studyc(&["run", source.join("models.study").to_str().unwrap()]).exits(0);
    let results: Value = serde_json::from_str(&folder.read("reports/models/results.json")).unwrap();
    let expected = read_to_string(source.join("expected.csv")).unwrap();
    let is_wrong = |line: &str| {
        let [analysis, table, key, column, value] = line.split(',').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let own = &results["results"][analysis];
        let found = match own["tables"][table].as_array() {
            Some(rows) => {
                rows.iter().find(|row| row["key"] == key).and_then(|row| row[column].as_f64())
            }
            None => own["values"][column].as_f64(),
        };
        let value: f64 = value.parse().unwrap();
        let agrees = found.is_some_and(|found| (found - value).abs() <= 1e-6 * value.abs() + 1e-12);
        (!agrees).then(|| format!("{line}: found {found:?}"))
    };
    let wrong: Vec<String> = expected.lines().skip(1).filter_map(is_wrong).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(expected.lines().count() > 200);
}

//! Reads back what a run wrote.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::folder::Folder;

pub const RESULTS: &str = "reports/s/results.json";

pub fn whole_results(folder: &Folder) -> Value {
    serde_json::from_str(&folder.read(RESULTS)).expect("it is JSON")
}

/// Every file of `reports/s`, by its path in there.
pub fn report_files(folder: &Folder) -> BTreeMap<String, String> {
    let listed: Vec<String> =
        serde_json::from_value(whole_results(folder)["files"].take()).expect("it lists its files");
    let names = listed.into_iter().chain(["results.json".to_owned()]);
    names.map(|name| (name.clone(), folder.read(&format!("reports/s/{name}")))).collect()
}

/// A row of a cohort's, an analysis's or an appendix's table.
#[track_caller]
pub fn row<'a>(owner: &'a Value, table: &str, key: &str) -> &'a Value {
    let rows = owner["tables"][table].as_array().expect("there is such a table");
    let found = rows.iter().find(|row| row["key"] == key);
    found.unwrap_or_else(|| panic!("`{table}` has no row `{key}`: {rows:?}"))
}

/// Some columns of a row, as a JSON list.
#[track_caller]
pub fn cells(row: &Value, columns: &[&str]) -> Value {
    columns.iter().map(|column| row.get(column).expect("there is such a column").clone()).collect()
}

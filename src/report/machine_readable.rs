//! `results.json` and the CSV tables.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::rendering::DUMMY_STAMP;
use crate::base::text::inert;
use crate::results::{
    APPROXIMATE, Document, FORMAT, Fields, Layout, Published, Rounded, Shown, StoredHeading, Table,
};

pub const RESULTS_FILE: &str = "results.json";

pub(super) fn results<'a>(
    document: &Document,
    other_files: impl Iterator<Item = &'a String>,
) -> String {
    let provenance = &document.provenance;
    let claims = document.claims.iter().map(|claim| {
        json!({ "address": claim.address, "stated": claim.stated, "found": claim.found, "verdict": claim.verdict.words() })
    });
    let mut whole = json!({
        "format": FORMAT,
        "title": document.title,
        "provenance": {
            "version": provenance.version,
            "seed": provenance.seed,
            "params": pairs(&provenance.params),
            "study_files": pairs(&provenance.study_files),
            "study_digest": provenance.study_digest,
            "code_lists": pairs(&provenance.code_lists),
            "data_digest": provenance.data_digest,
            "simulated": provenance.is_simulated,
            "dummy": provenance.is_dummy,
            "blind": provenance.is_blind,
            "min_cell": provenance.policy.min_cell,
            "round_to": provenance.policy.round_to,
        },
        "notices": document.notices,
        "claims": claims.collect::<Vec<_>>(),
        "outline": document.results().map(heading).collect::<Vec<_>>(),
        "results": document.results().map(by_name).collect::<Map<_, _>>(),
        "appendices": document.appendices.iter().filter(|appendix| !appendix.layout().tables.is_empty()).map(by_name).collect::<Map<_, _>>(),
        "files": other_files.collect::<Vec<_>>(),
    });
    if let (Some(keys), true) = (whole.as_object_mut(), provenance.is_dummy) {
        keys.shift_insert(0, "stamp".to_owned(), json!(DUMMY_STAMP));
    }
    if !provenance.sites.is_empty() {
        whole["sites"] = json!(provenance.sites);
    }
    format!("{whole:#}\n")
}

/// The files that the run which wrote this `results.json` wrote beside it.
pub fn files_listed_in(results: &str) -> Option<Vec<String>> {
    serde_json::from_value(serde_json::from_str::<Value>(results).ok()?.get_mut("files")?.take())
        .ok()
}

fn pairs(pairs: &[(String, String)]) -> Map<String, Value> {
    pairs.iter().map(|(key, value)| (key.clone(), json!(value))).collect()
}

fn heading(published: &Published) -> StoredHeading {
    let Layout { name, title, labels, .. } = published.layout();
    StoredHeading { name: name.clone(), title: title.clone(), labels: labels.clone() }
}

fn by_name(published: &Published) -> (String, Value) {
    let layout = published.layout();
    let tables = layout.tables.iter().map(|table| {
        let rows = table.rows.iter().map(|(key, fields)| of_row(published, key, fields));
        (table.name.to_owned(), rows.collect())
    });
    let values = [("values".to_owned(), of_fields(published, &layout.values).into())].into_iter();
    let tables = ("tables".to_owned(), tables.collect::<Map<String, Value>>().into());
    let withheld = Some(&layout.withheld_tables).filter(|names| !names.is_empty());
    let withheld = withheld.map(|names| ("withheld".to_owned(), json!(names)));
    let whole =
        values.chain(approximate(published, &layout.values)).chain([tables]).chain(withheld);
    (layout.name.clone(), Value::Object(whole.collect()))
}

fn of_row(published: &Published, key: &str, fields: &Fields) -> Map<String, Value> {
    let key = [("key".to_owned(), json!(key))].into_iter();
    key.chain(of_fields(published, fields)).chain(approximate(published, fields)).collect()
}

fn of_fields(published: &Published, fields: &Fields) -> Map<String, Value> {
    fields.iter().map(|(name, cell)| ((*name).to_owned(), of_cell(published.cell(*cell)))).collect()
}

/// The fields that were rounded, each with its step.
fn steps(published: &Published, fields: &Fields) -> Map<String, Value> {
    fields
        .iter()
        .filter_map(|(name, cell)| {
            Some(((*name).to_owned(), of_number(published.cell(*cell).step()?)))
        })
        .collect()
}

fn approximate(published: &Published, fields: &Fields) -> Option<(String, Value)> {
    let steps = steps(published, fields);
    (!steps.is_empty()).then(|| (APPROXIMATE.to_owned(), steps.into()))
}

fn of_number(number: f64) -> Value {
    match number {
        _ if number.is_infinite() => json!(number.to_string()),
        _ if number.fract() == 0.0 && number.abs() < 1e15 => json!(number as i64),
        _ => json!(number),
    }
}

fn of_cell(cell: &Shown) -> Value {
    match cell {
        Shown::Count(count) => json!(count),
        Shown::Number(value, _) | Shown::Rounded(Rounded { value, .. }) => of_number(*value),
        Shown::Text(text) => json!(text),
        Shown::Truth(truth) => json!(truth),
        Shown::Masked => json!("masked"),
        Shown::Withheld => json!("withheld"),
        Shown::Undefined => Value::Null,
    }
}

/// A name has no hyphen, so no two paths are the same.
pub(super) fn table_path(layout: &Layout, table: &Table) -> String {
    format!("tables/{}-{}.csv", layout.name, table.name)
}

/// A CSV file for each table.
pub(super) fn tables(document: &Document) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    let policy = document.provenance.policy;
    let has_steps = policy.is_masking() || policy.round_to > 1;
    // A last column, so that a script written against dummy tables reads the real ones too.
    let is_dummy = document.provenance.is_dummy;
    for published in document.results().chain(&document.appendices) {
        let layout = published.layout();
        for table in &layout.tables {
            if table.rows.is_empty() && layout.withheld_tables.contains(&table.name) {
                continue;
            }
            let header = ["key"]
                .iter()
                .chain(table.columns)
                .map(|name| (*name).to_owned())
                .chain(has_steps.then(|| APPROXIMATE.to_owned()))
                .chain(is_dummy.then(|| "dummy_data".to_owned()))
                .collect();
            let rows = table.rows.iter().map(|(key, fields)| {
                let cells = fields.iter().map(|(_, cell)| match published.cell(*cell) {
                    Shown::Text(text) => inert(text),
                    Shown::Undefined => String::new(),
                    other => of_cell(other).to_string().replace('"', ""),
                });
                let steps = steps(published, fields).into_iter();
                let steps = Vec::from_iter(steps.map(|(name, step)| format!("{name}={step}")));
                let steps = has_steps.then(|| steps.join(" "));
                [inert(key)]
                    .into_iter()
                    .chain(cells)
                    .chain(steps)
                    .chain(is_dummy.then(|| DUMMY_STAMP.to_owned()))
                    .collect()
            });
            files.insert(table_path(layout, table), csv([header].into_iter().chain(rows)));
        }
    }
    files
}

fn csv(rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.into_iter()
        .try_for_each(|row| writer.write_record(row))
        .expect("rows of one width go into memory");
    String::from_utf8_lossy(&writer.into_inner().expect("memory can be flushed")).into_owned()
}

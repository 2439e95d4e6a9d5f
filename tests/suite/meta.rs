//! `meta` as users run it. Its mathematics is tested beside the code.

use crate::folder::Folder;

const TRIALS: &str = "id,author,y,s\n1,A<b>,0.2,0.3\n2,A<b>,0.7,0.4\n3,C,,0.1\n4,D,5,0\n";
const MAPPING: &str = "[people]\nfile = \"trials.csv\"\nid = \"id\"\n\
    numbers = { y = \"y\", s = \"s\" }\ncategories = { author = \"author\" }\n";
const SOUND: &str = "cohort sound { require \"Sound\": s > 0 }\n";

fn folder(min_cell: u64) -> Folder {
    let mapping = format!("min_cell = {min_cell}\n{MAPPING}");
    Folder::with(&[("trials.csv", TRIALS), ("data.toml", &mapping)])
}

/// The weights are 1 / 0.09 and 1 / 0.16, and Q is 0.5² / (0.09 + 0.16).
#[test]
fn differences_are_pooled_and_a_row_without_an_estimate_is_reported() {
    let folder = folder(1);
    let results = folder.results(&format!(
        "{SOUND}analysis m = meta {{ cohort: sound  estimate: y  se: s  label: author }}
        expect m.pooled[\"fixed\"].coefficient = 0.38000
        expect m.pooled[\"fixed\"].se = 0.24000
        expect m.q = 1.0000
        expect m.studies[\"A<b> (2)\"].fixed_weight = 36.000
        expect m.n_incomplete = 1"
    ));
    assert!(results["m"]["tables"]["pooled"][0]["ratio"].is_null());
    assert!(results["m"]["values"]["prediction_lower"].is_null());
    let report = folder.read("reports/s/report.html");
    assert!(report.contains("Rows that were left out") && report.contains("A&lt;b&gt; (2)"));
}

#[test]
fn an_error_of_zero_is_refused() {
    let ran = folder(1).run("analysis m = meta { cohort: everyone  estimate: y  se: s }");
    ran.exits(1).says("this standard error is 0 or less in some row");
}

#[test]
fn masking_shows_no_row() {
    let results = folder(2)
        .results(&format!("{SOUND}analysis m = meta {{ cohort: sound  estimate: y  se: s }}"));
    assert_eq!(results["m"]["tables"]["studies"], serde_json::json!([]));
}

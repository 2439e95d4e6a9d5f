//! Studies of made-up people find what the model planted, and nothing else.

use serde_json::Value;

use crate::folder::Folder;

/// `cause` triples the hazard of `illness`. `bystander` has no effect, but like `illness` it is
/// commoner in men. Repeats reveal the onsets from before observation.
const POPULATION: &str = r#"
people = 20000
start = 2010-01-01
end = 2014-12-31
ages = [18, 22]

[[conditions]]
name = "cause"
system = "icd10"
codes = ["E11"]
rate = 15
repeats = 1500

[[conditions]]
name = "bystander"
system = "icd10"
codes = ["J45"]
rate = 8
male = 6
repeats = 1500

[[conditions]]
name = "illness"
system = "icd10"
codes = ["I50"]
rate = 10
male = 2.5
effects = { cause = 3 }
repeats = 1500
"#;

const STUDY: &str = r#"
cohort well { index: 2012-12-31  exclude "Ill": icd10[I50] on or before index }
define cause = icd10[E11] on or before index
define bystander = icd10[J45] on or before index
outcome illness { event: icd10[I50]  risk: within 2 years after index }
analysis risk = logistic { cohort: well  outcome: illness  exposure: cause, bystander  adjust: sex }
"#;

fn simulated(population: &str) -> Folder {
    let data = "layout = \"simulated\"\npopulation = \"population.toml\"";
    Folder::with(&[("data.toml", data), ("population.toml", population)])
}

#[track_caller]
fn interval(results: &Value, table: &str, term: &str) -> std::ops::Range<f64> {
    let rows = results["risk"]["tables"][table].as_array().expect("it is a table");
    let row = rows.iter().find(|row| row["key"] == term).expect("the term has a row");
    let bound = |name: &str| row[name].as_f64().expect("it is a number");
    bound("lower")..bound("upper")
}

/// The odds ratio over two years that a hazard ratio gives, at the sexes' mean rate.
fn odds_ratio(hazard_ratio: f64) -> f64 {
    let odds = |rate: f64| libm::expm1(2.0 * rate / 1000.0);
    odds(17.5 * hazard_ratio) / odds(17.5)
}

#[test]
fn a_planted_effect_is_recovered_and_a_confounded_absent_one_is_not_found() {
    let results = simulated(POPULATION).results(STUDY);
    for (term, planted) in [("cause", 3.0), ("sex=male", 2.5)] {
        let found = interval(&results, "adjusted", term);
        assert!(found.contains(&odds_ratio(planted)) && found.start > 1.8, "{term}: {found:?}");
    }
    let (crude, adjusted) =
        (interval(&results, "crude", "bystander"), interval(&results, "adjusted", "bystander"));
    assert!(crude.start > 1.0, "sex should confound it: {crude:?}");
    assert!(adjusted.contains(&1.0) && adjusted.end < 1.4, "{adjusted:?}");
}

#[test]
fn the_effect_goes_when_the_model_drops_it() {
    let results = simulated(&POPULATION.replace("effects = { cause = 3 }", "")).results(STUDY);
    let found = interval(&results, "adjusted", "cause");
    assert!(found.contains(&1.0) && found.end < 1.4, "{found:?}");
}

#[test]
fn simulated_files_hold_the_same_people_and_both_reports_are_stamped() {
    let folder = simulated(&POPULATION.replace("20000", "2000"));
    folder.run(STUDY).exits(0);
    folder.studyc(&["simulate", "population.toml", "--out", "files"]).exits(0);
    folder.studyc(&["run", "s.study", "--data", "files/data.toml", "--out", "again"]).exits(0);
    assert_eq!(folder.read("reports/s/results.json"), folder.read("again/s/results.json"));
    for report in ["reports/s/report.html", "again/s/report.md"] {
        assert!(folder.read(report).contains("Simulated data"), "{report}");
    }
}

#[test]
fn columns_that_the_model_leaves_empty_raise_a_warning_only_where_a_study_reads_them() {
    let folder = simulated(&POPULATION.replace("20000", "2000"));
    let ran = folder.run(STUDY).exits(0);
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    let high = "cohort high { require \"High\": icd10[E11] where value > 1 }";
    folder.run(high).exits(0).says("all lack `value`");
}

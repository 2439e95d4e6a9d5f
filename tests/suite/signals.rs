//! Empirical Bayes ratios, strata and shares against a target.

use serde_json::json;

use crate::made_up_site::site;
use crate::methods::assert_near;
use crate::report_files::{cells, row};

/// The values are from the R package openEBGM 0.9.1.
#[test]
fn ebgm_under_a_given_prior_agrees_with_r() {
    let folder = site(
        "min_cell = 1",
        &[(12, "a,,", "P1"), (88, "b,,", "P1"), (30, "a,,", ""), (870, "b,,", "")],
    );
    let results = folder.results(
        r#"analysis d = disproportionality { cohort: everyone  items: codes_of(dx)  cases: arm = "a"  prior: 0.2, 0.1, 2, 4, 1 / 3 }"#,
    );
    let found = row(&results["d"], "ranking", "P");
    assert_near(found, &[("ebgm", 2.510585), ("eb05", 1.362812), ("ic025", 0.481004)]);
    assert_eq!(found["criteria_met"].as_f64(), Some(3.0));
}

/// By hand: within each grade the item and the outcome are independent, so E = 80 × 50 / 100 + 20 × 10 / 100.
#[test]
fn strata_remove_a_signal_that_is_all_confounding() {
    let old = [(40, "a,x,", "P1"), (40, "b,x,", "P1"), (10, "a,x,", ""), (10, "b,x,", "")];
    let young = [(2, "a,y,", "P1"), (18, "b,y,", "P1"), (8, "a,y,", ""), (72, "b,y,", "")];
    let results = site("min_cell = 1", &[old, young].concat()).results(
        r#"analysis crude = disproportionality { cohort: everyone  items: codes_of(dx)  cases: arm = "a" }
           analysis apart = disproportionality { cohort: everyone  items: codes_of(dx)  cases: arm = "a"  strata: grade }"#,
    );
    assert_near(row(&results["crude"], "ranking", "P"), &[("expected", 30.0)]);
    assert_near(row(&results["apart"], "ranking", "P"), &[("expected", 42.0), ("p", 1.0)]);
}

/// One person is the control of every case, and their item must not pass for that of twelve people.
#[test]
fn in_risk_sets_many_entries_of_one_person_are_masked() {
    let texts =
        Vec::from_iter((2..14).map(|day| format!("{} H{day}", if day < 8 { "P1" } else { "" })));
    let kinds =
        texts.iter().zip(0..).map(|(text, at)| (1, ["a,x,", "a,y,"][at / 6], text.as_str()));
    let folder = site(
        "data_end = 2010-12-31",
        &Vec::from_iter(kinds.chain([(1, "b,x,", "P1"), (20, "b,y,", "")])),
    );
    let results = folder.results(
        "cohort all { index: 2010-01-01 }  outcome harm = dx[H]
         analysis sets = risk_sets { cohort: all  outcome: harm  on: grade  ratio: 1 }
         analysis d = disproportionality { cohort: sets  items: codes_of(dx[P] on or before index)  cases: case }",
    );
    assert_eq!(row(&results["d"], "ranking", "P")["b"], "masked");
}

/// The bounds are from R's `prop.test(correct = FALSE)`.
#[test]
fn shares_have_wilson_intervals_and_a_share_on_the_target_meets_it() {
    let folder = site("", &[(13, "a,x,", ""), (7, "b,x,", ""), (20, "a,y,", ""), (80, "b,y,", "")]);
    let results = folder.results(r#"analysis p = proportion { cohort: everyone  outcome: arm = "a"  by: grade  target: 65% }"#);
    let group = |key: &str| row(&results["p"], "groups", key);
    assert_near(group("x"), &[("percent", 65.0), ("lower", 43.28543), ("upper", 81.88082)]);
    assert_eq!(cells(group("x"), &["meets_target", "verdict"]), json!([true, "met"]));
    assert_eq!(
        cells(group("all"), &["n", "events", "meets_target", "verdict"]),
        json!([120, 33, false, "clearly below"])
    );
}

#[test]
fn a_level_that_is_a_code_has_its_label() {
    let folder = site("", &[(10, "a,,", "P1"), (10, "b,,", "Q1")]);
    folder.write("labels.csv", "code,label\nP,Pleurisy\n");
    folder.write(
        "data.toml",
        folder.read("data.toml")
            + "\n[systems.dx]\nlabels = { file = 'labels.csv', code = 'code', label = 'label' }",
    );
    folder.results("analysis t = describe { cohort: everyone  variables: first(dx).code }");
    assert!(folder.read("reports/s/report.md").contains("P Pleurisy | 10 (50.0)"));
}

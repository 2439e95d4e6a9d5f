//! Phenotypes, against glmnet, tables worked by hand, and a truth that the model is not told.

use serde_json::{Value, json};
use studyc::stats::model::adaptive_lasso::AdaptiveLasso;

use crate::dice::Dice;
use crate::folder::Folder;
use crate::report_files::{cells, row};

fn numbers(csv: &str) -> Vec<Vec<f64>> {
    csv.lines()
        .skip(1)
        .map(|line| line.split(',').map(|cell| cell.parse().expect("it is a number")).collect())
        .collect()
}

#[track_caller]
fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

/// Whether a published number leaves it open that the true one is this.
pub fn allows(row: &Value, column: &str, value: f64) -> bool {
    let step = row["approximate"][column].as_f64().unwrap_or(0.0);
    row[column] == "masked" || (number(&row[column]) - value).abs() <= step / 2.0 + 1e-9
}

fn standardised(rows: &[Vec<f64>], at: usize) -> Vec<f64> {
    let mean = rows.iter().map(|row| row[at]).sum::<f64>() / rows.len() as f64;
    let squares: f64 = rows.iter().map(|row| (row[at] - mean) * (row[at] - mean)).sum();
    rows.iter().map(|row| (row[at] - mean) / (squares / rows.len() as f64).sqrt()).collect()
}

#[test]
fn the_path_of_coefficients_matches_glmnet() {
    let charts = numbers(include_str!("../against_r/charts.csv"));
    let expected = numbers(include_str!("../against_r/path.csv"));
    let problem = AdaptiveLasso {
        columns: &Vec::from_iter((1..=6).map(|at| standardised(&charts, at))),
        outcomes: &Vec::from_iter(charts.iter().map(|row| row[0] == 1.0)),
    };
    let (best, weights) = problem.choose();
    let path = problem.path(&weights);
    assert_eq!(path.len(), expected.len());
    for (point, expected) in path.iter().zip(&expected) {
        let found =
            [point.penalty, point.bic, point.intercept].into_iter().chain(point.slopes.clone());
        found.zip(expected).for_each(|(found, expected)| {
            assert!((found - expected).abs() < 1e-5, "{found} against {expected}")
        });
    }
    assert!(
        (best.bic - expected.iter().map(|row| row[1]).fold(f64::INFINITY, f64::min)).abs() < 1e-5
    );
}

#[test]
fn without_a_penalty_the_errors_are_those_of_a_log_odds_ratio() {
    // By hand: Woolf's variance of the table 30, 20, 10, 40, for a column of ±1.
    let column = Vec::from_iter((0..100).map(|at| if at < 50 { 1.0 } else { -1.0 }));
    let problem = AdaptiveLasso {
        columns: &[column],
        outcomes: &Vec::from_iter((0..100).map(|at| !(30..90).contains(&at))),
    };
    let point = problem.path(&[1.0]).pop().unwrap();
    let woolf = (1.0 / 30.0 + 1.0 / 20.0 + 1.0 / 10.0 + 1.0 / 40.0_f64).sqrt();
    assert!((2.0 * problem.standard_errors(&point, &[1.0])[0].unwrap() - woolf).abs() < 2e-3);
}

/// So many people with each screen, rule and label.
fn table(min_cell: u64, kinds: &[(usize, &str)]) -> Folder {
    let people =
        String::from_iter(kinds.iter().map(|(count, line)| format!("{line}\n").repeat(*count)));
    let mapping =
        format!("min_cell = {min_cell}\n[people]\nfile = 'people.csv'\nnumbers = ['s', 'r', 'y']");
    Folder::with(&[("data.toml", &mapping), ("people.csv", &format!("s,r,y\n{people}"))])
}

const RULE: &str =
    "analysis p = phenotype { cohort: everyone  label: y = 1  screen: s = 1  rule: r = 1 }";

#[test]
fn a_rule_is_scored_as_by_hand_and_finds_no_case_where_it_is_unknown() {
    let folder = table(
        1,
        &[(40, "1,1,1"), (10, "1,1,0"), (5, "1,,1"), (15, "1,0,0"), (5, "0,1,1"), (45, "0,0,0")],
    );
    let results = folder.results(&format!("{RULE}\ncohort rest {{ exclude \"Case\": p.case }}"));
    let accuracy = row(&results["p"], "accuracy", "everyone");
    for (column, expected) in [
        ("sensitivity", 0.8),
        ("specificity", 6.0 / 7.0),
        ("ppv", 0.8),
        ("npv", 6.0 / 7.0),
        ("screen_npv", 0.9),
        ("cases", 50.0),
    ] {
        assert!((number(&accuracy[column]) - expected).abs() < 1e-9, "{column}");
    }
    // R: prop.test(40, 50, correct = FALSE).
    assert!((number(&accuracy["ppv_lower"]) - 0.6696289).abs() < 1e-6);
    assert_eq!(results["rest"]["values"]["n"], 70);
}

#[test]
fn charts_of_a_stratified_review_stand_for_their_side_of_the_screen() {
    // One in ten of those who fail the screen was reviewed, so their 2 cases are 20.
    let folder =
        table(1, &[(60, "1,1,1"), (40, "1,1,0"), (2, "0,0,1"), (98, "0,0,0"), (900, "0,0,")]);
    let results = folder.results(RULE);
    let accuracy = row(&results["p"], "accuracy", "everyone");
    assert_eq!(cells(accuracy, &["sensitivity", "ppv"]), json!([0.75, 0.6]));
    assert!((number(&accuracy["specificity"]) - 980.0 / 1020.0).abs() < 1e-9);
    assert!(number(&accuracy["sensitivity_lower"]) < 0.6);
}

#[test]
fn few_missed_cases_follow_from_no_measure_and_the_ppv_stays_exact() {
    let results =
        table(5, &[(40, "1,1,1"), (10, "1,1,0"), (30, "1,0,0"), (3, "0,0,1"), (97, "0,0,0")])
            .results(RULE);
    let accuracy = row(&results["p"], "accuracy", "everyone");
    assert_eq!(cells(accuracy, &["ppv", "cases", "charts"]), json!([0.8, 50, 180]));
    for missed in [1.0, 2.0, 3.0, 4.0] {
        let sensitivity = 40.0 / (40.0 + missed);
        let specificity = (130.0 - missed) / (140.0 - missed);
        for (column, value) in [
            ("sensitivity", sensitivity),
            ("specificity", specificity),
            ("npv", 1.0 - missed / 130.0),
            ("screen_npv", 1.0 - missed / 100.0),
        ] {
            assert!(accuracy[column].is_number() && allows(accuracy, column, value), "{accuracy}");
        }
    }
    // The area is the mean of the two: 0.952 with one missed case, and 0.940 with two.
    assert!(number(&accuracy["approximate"]["auc"]) >= 0.024, "{accuracy}");
}

/// Three cohorts in which cases are 10%, 20% and 40%. With 30% of the charts reviewed, a cut-off
/// rests on over 100 of them, and its PPV has a standard error of 3 points or less.
fn site(seed: u64) -> Folder {
    let mut dice = Dice(seed);
    let mut people = "ward,y,truth,coded,words,noise,kind\n".to_owned();
    for at in 0..24_000 {
        let is_case = dice.uniform() < [0.1, 0.2, 0.4][at % 3];
        let probabilities = if is_case { [0.4, 0.4, 0.5] } else { [0.1, 0.15, 0.5] };
        let [codes, words, noise] =
            probabilities.map(|p| (0..8).filter(|_| dice.uniform() < p).count());
        let kind =
            if dice.uniform() < if is_case { 0.6 } else { 0.2 } { "urgent" } else { "planned" };
        let truth = u8::from(is_case).to_string();
        let words = if at % 50 == 0 { String::new() } else { words.to_string() };
        people += &format!(
            "{},{},{truth},{codes},{words},{noise},{kind}\n",
            at % 3,
            if dice.uniform() < 0.3 { &truth } else { "" }
        );
    }
    let mapping = "min_cell = 1\n[people]\nfile = 'people.csv'\nnumbers = ['ward', 'y', 'truth', 'coded', 'words', 'noise']\ncategories = ['kind']";
    Folder::with(&[("data.toml", mapping), ("people.csv", &people)])
}

const WARDS: &str = r#"cohort a { require "A": ward = 0 }  cohort b { require "B": ward = 1 }  cohort c { require "C": ward = 2 }"#;
const MODEL: &str = "apply: a, b, c  screen: coded > 0  features: coded, words, noise, kind";

#[test]
fn among_people_without_labels_the_ppv_is_near_the_target_in_each_cohort() {
    let results = site(1).results(&format!(
        r#"{WARDS}  analysis two = phenotype {{ apply: a, b, c  label: y = 1  rule: coded >= 2 }}
        analysis m = phenotype {{ train: a  label: y = 1  {MODEL}  compare: two }}
        analysis real = proportion {{ cohort: a, b, c  outcome: truth = 1  by: cohort, m.case and missing(y) }}
        analysis all = proportion {{ cohort: a, b, c  outcome: m.case  by: cohort }}
        cohort found from c {{ require "Case": m.case }}
        cohort extra from found {{ exclude "Coded": two.case }}"#
    ));
    let real = results["real"]["tables"]["groups"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|group| group["key"].as_str().unwrap().ends_with("yes"));
    let shares = Vec::from_iter(real.map(|group| number(&group["percent"])));
    assert!(
        shares.len() == 3 && shares.iter().all(|share| (share - 90.0).abs() < 6.0),
        "{shares:?}"
    );
    let accuracy = |cohort: &str| row(&results["m"], "accuracy", cohort);
    assert!(number(&accuracy("a")["cutoff"]) > number(&accuracy("c")["cutoff"]));
    for (at, cohort) in ["a", "b", "c"].into_iter().enumerate() {
        assert_eq!(accuracy(cohort)["cases"], results["all"]["tables"]["groups"][at]["events"]);
    }
    assert_eq!(results["found"]["values"]["n"], accuracy("c")["cases"]);
    assert_eq!(results["extra"]["values"]["n"], row(&results["m"], "comparison", "m / c")["extra"]);
    assert_eq!(row(&results["m"], "coefficients", "noise")["coefficient"], 0);
    assert!(number(&row(&results["m"], "coefficients", "kind=urgent")["lower"]) > 0.0);
}

#[test]
fn a_model_is_applied_elsewhere_with_no_labels_and_finds_the_same_cases_in_the_same_people() {
    let folder = site(2);
    let fitted = folder
        .results(&format!("{WARDS}  analysis m = phenotype {{ train: a  label: y = 1  {MODEL} }}"));
    folder.write("fitted.json", folder.read("reports/s/results.json"));
    let study = format!(
        "{WARDS}  analysis there = phenotype {{ model: \"fitted.json\"  {MODEL} }}  cohort found from b {{ require \"Case\": there.case }}"
    );
    let applied = folder.results(&study);
    for cohort in ["a", "b", "c"] {
        let [here, there] = [&fitted["m"], &applied["there"]]
            .map(|result| cells(row(result, "accuracy", cohort), &["cutoff", "cases"]));
        assert_eq!(here, there);
    }
    assert_eq!(applied["found"]["values"]["n"], row(&fitted["m"], "accuracy", "b")["cases"]);
    folder.run(&study.replace("words, ", "")).exits(1).says("needs the feature `words`");
    folder.run(&study.replace("screen: coded > 0", "")).exits(1).says("fitted with a screen");
    folder
        .run(&study.replace("fitted.json", "people.csv"))
        .exits(1)
        .says("holds no fitted phenotype");
}

/// A year is far from 0, so the last digit of its slope would move every probability.
#[test]
fn with_masking_the_rounded_model_that_is_published_is_the_one_that_is_applied() {
    let mut dice = Dice(5);
    let people = String::from_iter((0..600).map(|_| {
        let year = 1990.0 + 30.0 * dice.uniform();
        let is_case = dice.uniform() < 1.0 / (1.0 + libm::exp((2005.0 - year) * 0.317));
        format!("1,{year:.3},{}\n", u8::from(is_case))
    }));
    let folder = table(5, &[]);
    folder.write("people.csv", format!("s,r,y\n{people}"));
    let fitted =
        folder.results("analysis m = phenotype { cohort: everyone  label: y = 1  features: r }");
    let term = row(&fitted["m"], "model", "r");
    assert!(number(&term["approximate"]["slope"]) >= 0.002, "{term}");
    // By design the probability is a half in 2005.
    let even = -number(&fitted["m"]["values"]["intercept"]) / number(&term["slope"]);
    assert!((even - 2005.0).abs() < 1.5, "{even}");
    folder.write("fitted.json", folder.read("reports/s/results.json"));
    let applied = folder.results(
        "analysis m = phenotype { cohort: everyone  model: \"fitted.json\"  features: r }",
    );
    let [here, there] = [&fitted, &applied].map(|run| row(&run["m"], "accuracy", "everyone"));
    assert_eq!(here["cutoff"], there["cutoff"]);
    assert!(there["approximate"]["cases"].is_null(), "{there}");
    assert!(allows(here, "cases", number(&there["cases"])), "{here} {there}");
}

fn model_study(label: &str, features: &str) -> String {
    format!("analysis m = phenotype {{ cohort: everyone  label: {label}  features: {features} }}")
}

#[test]
fn labels_that_allow_no_model_or_no_cutoff_get_a_reason() {
    let folder = site(3);
    folder.run(&model_study("y = 2", "coded")).exits(0).says("one class only");
    folder.run(&model_study("y = 1 and random < 0.003", "coded")).exits(0).says("too few labels");
    folder
        .run(&format!("{}  cohort c {{ require \"Case\": m.case }}", model_study("y = 2", "coded")))
        .exits(1)
        .says("it has no model");
    let results = folder.results(&model_study("y = 1", "noise"));
    assert_eq!(
        cells(row(&results["m"], "accuracy", "everyone"), &["cutoff", "cases"]),
        json!(["unattainable", null])
    );
}

#[test]
fn features_that_are_noise_gain_nothing_out_of_sample() {
    let mut dice = Dice(4);
    let names = Vec::from_iter((0..60).map(|at| format!("x{at}")));
    let people = String::from_iter((0..80).map(|at| {
        format!(
            "{},{}\n",
            at % 2,
            Vec::from_iter(names.iter().map(|_| dice.below(100).to_string())).join(",")
        )
    }));
    let mapping = format!(
        "min_cell = 1\n[people]\nfile = 'people.csv'\nnumbers = ['y', '{}']",
        names.join("', '")
    );
    let folder = Folder::with(&[
        ("data.toml", &mapping),
        ("people.csv", &format!("y,{}\n{people}", names.join(","))),
    ]);
    let results = folder.results(&format!(
        "analysis m = phenotype {{ cohort: everyone  label: y = 1  features: {} }}",
        names.join(", ")
    ));
    assert!(number(&row(&results["m"], "accuracy", "everyone")["auc"]) < 0.65);
}

#[test]
fn the_checks_for_bias_see_the_features_behind_a_case() {
    let mapping = "data_end = 2020-12-31\n[people]\nfile = 'p.csv'\nid = 'id'\nnumbers = ['y']\n[[events]]\nfile = 'e.csv'\nperson = 'id'\ndate = 'date'\nsystem = 'icd10'\ncode = 'code'";
    let folder = Folder::with(&[("data.toml", mapping)]);
    for (feature, status) in [("count(icd10[I25])", 1), ("count(icd10[I25] before index)", 0)] {
        folder.write("s.study", format!(r#"study "S" {{ data: "data.toml" }}  cohort c {{ index: 2015-01-01 }}  outcome o = icd10[I50]
            analysis m = phenotype {{ cohort: c  label: y = 1  features: {feature} }}
            analysis h = cox {{ cohort: c  outcome: o  exposure: m.case }}"#));
        folder.studyc(&["check", "s.study"]).exits(status).says(if status == 1 {
            "immortal time"
        } else {
            ""
        });
    }
}

/// By hand: the top group has a PPV of 194 / 200, and with the next 264 / 300, which is under 90%.
#[test]
fn people_with_the_same_features_are_on_one_side_of_the_cutoff_whatever_their_fold() {
    let kinds =
        [(194, "1,2,1"), (6, "1,2,0"), (70, "1,1,1"), (30, "1,1,0"), (15, "1,0,1"), (285, "1,0,0")];
    let results = table(1, &kinds).results(
        "analysis m = phenotype { cohort: everyone  label: y = 1  features: category(r) }",
    );
    let accuracy = row(&results["m"], "accuracy", "everyone");
    assert_eq!(cells(accuracy, &["cases", "ppv", "ppv_nested"]), json!([200, 0.97, 0.97]));
    assert!((number(&accuracy["sensitivity"]) - 194.0 / 279.0).abs() < 1e-9);
}

fn compared(added: usize, unreviewed: usize) -> [Value; 2] {
    let kinds = [(60, "1,2,1"), (20, "1,2,0"), (20, "1,0,1"), (200, "1,0,0")];
    let kinds =
        [&kinds[..], &[(added, "1,1,1"), (unreviewed, "1,1,"), (unreviewed, "1,0,")]].concat();
    let results = table(5, &kinds).results(
        "analysis p = phenotype { cohort: everyone  label: y = 1  rule: r = 2 }
         analysis q = phenotype { cohort: everyone  label: y = 1  rule: r >= 1  compare: p }",
    );
    ["p / everyone", "q / everyone"].map(|key| row(&results["q"], "comparison", key).clone())
}

#[test]
fn a_comparison_does_not_tell_the_few_cases_that_one_rule_adds_to_another() {
    // The narrow rule finds 60 of 82 cases, and the wide one 62. They agree on the 20 false positives.
    for unreviewed in [0, 50] {
        let [narrow, wide] = compared(2, unreviewed);
        assert_eq!(cells(&narrow, &["ppv", "cases"]), json!([0.75, 80]));
        assert!((number(&narrow["sensitivity"]) - 60.0 / 82.0).abs() < 1e-9);
        for added in [1.0, 2.0, 3.0, 4.0] {
            assert!(allows(&wide, "sensitivity", (60.0 + added) / 82.0), "{wide}");
            assert!(allows(&wide, "ppv", (60.0 + added) / (80.0 + added)), "{wide}");
            assert!(allows(&wide, "npv", 200.0 / (222.0 - added)), "{wide}");
            assert!(unreviewed > 0 || allows(&wide, "cases", 80.0 + added), "{wide}");
        }
        assert_eq!(wide["extra"], if unreviewed > 0 { json!(52) } else { json!("masked") });
    }
    assert_eq!(compared(20, 0)[1]["sensitivity"], 0.8);
}

fn model_with_errors(wrong: usize) -> Value {
    table(5, &[(100 - wrong, "1,1,1"), (wrong, "1,1,0"), (20, "1,0,1"), (200, "1,0,0")])
        .results("analysis m = phenotype { cohort: everyone  label: y = 1  features: r }")["m"]
        .take()
}

#[test]
fn a_model_that_is_a_table_of_the_charts_is_masked_with_a_small_cell() {
    // The intercept and the slope add up to the log of 98 / 2.
    let few = model_with_errors(2);
    assert_eq!(cells(&few["values"], &["intercept", "bic"]), json!(vec!["masked"; 2]));
    assert_eq!(row(&few, "model", "r")["slope"], "masked");
    assert_eq!(row(&few, "coefficients", "r")["coefficient"], "masked");
    // The roundest number between the two probabilities, of 0.09 and 0.98.
    assert_eq!(few["values"]["cutoff"], 0.5);
    let accuracy = row(&few, "accuracy", "everyone");
    assert!([0.96, 0.97, 0.98, 0.99].into_iter().all(|ppv| allows(accuracy, "ppv", ppv)));
    // The odds ratio is (92 / 8) / (20 / 200) = 115, and its log 4.745.
    let term = row(&model_with_errors(8), "model", "r").clone();
    assert!(term["slope"].is_number() && allows(&term, "slope", 4.745), "{term}");
}

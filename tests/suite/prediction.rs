//! `next_event` learns planted orders, and nothing from random ones.
//!
//! The networks are slow without optimisation, so `.ci/run` runs their tests on a release build.

use serde_json::{Value, json};

use crate::dice::Dice;
use crate::folder::Folder;
use crate::made_up_site::site;
use crate::methods::assert_prints;
use crate::report_files::{cells, report_files, row};

const QUICK: &str = "cpt, cpt_plus, kcpt_plus";
const ALL: &str = "cpt, cpt_plus, kcpt_plus, rnn, lstm";

/// Each person has the letters of an order on days 1, 2 and so on.
fn people(count: usize, order: impl Fn(&mut Dice) -> Vec<char>) -> Folder {
    let mut dice = Dice(11);
    let written =
        |_| order(&mut dice).iter().zip(1..).map(|(code, day)| format!("{code}{day} ")).collect();
    let texts: Vec<String> = (0..count).map(written).collect();
    site("min_cell = 1", &Vec::from_iter(texts.iter().map(|text| (1, ",,", text.as_str()))))
}

fn predict(folder: &Folder, models: &str) -> Value {
    folder.results(&format!(
        "analysis x = next_event {{ cohort: everyone  items: codes_of(dx)  models: {models} }}"
    ))["x"]
        .take()
}

fn accuracy(results: &Value, model: &str) -> f64 {
    row(results, "models", model)["accuracy"].as_f64().expect("it is a number")
}

/// By hand: three of six items are guessed in turn from 5, 4 and 3 that remain.
fn check_random_orders(models: &str) {
    let folder = people(1500, |dice| {
        let mut left = Vec::from_iter('A'..='F');
        (0..4).map(|_| left.remove(dice.below(left.len()))).collect()
    });
    let (results, chance) = (predict(&folder, models), (1.0 / 5.0 + 1.0 / 4.0 + 1.0 / 3.0) / 3.0);
    for model in models.split(", ").chain(["majority", "markov"]) {
        // Three standard errors of 4,500 guesses.
        assert!(
            accuracy(&results, model) < chance + 0.02,
            "{model}: {}",
            accuracy(&results, model)
        );
    }
}

/// People join the order at any point, so that the commonest item is seldom the next.
fn check_a_fixed_order(models: &str, perfect: &[&str]) {
    let folder =
        people(300, |dice| ['Q', 'C', 'X', 'A', 'M', 'B', 'K'][dice.below(5)..][..3].to_vec());
    let results = predict(&folder, models);
    assert!(
        perfect.iter().all(|model| accuracy(&results, model) > 0.99),
        "{}",
        results["tables"]["models"]
    );
    assert!(accuracy(&results, "majority") < 0.6);
    assert_prints(&folder, "The simple baseline wins");
}

/// After M comes X if A was before it and Y if B was, so a first-order chain gets half of those.
fn check_a_second_order_rule(models: &str, better: &[&str]) {
    let folder = people(400, |dice| [['A', 'M', 'X'], ['B', 'M', 'Y']][dice.below(2)].into());
    let results = predict(&folder, models);
    assert!((accuracy(&results, "markov") - 0.75).abs() < 0.05);
    for model in better {
        assert!(accuracy(&results, model) > 0.99, "{model}: {}", accuracy(&results, model));
        assert!(row(&results, "models", model)["gain_lower"].as_f64() > Some(0.15));
        assert_eq!(row(&results, "outcomes", &format!("{model} / X"))["auc"].as_f64(), Some(1.0));
    }
    let first = report_files(&folder);
    for threads in ["1", "7"] {
        folder.studyc(&["run", "s.study", "--threads", threads]).exits(0);
        assert!(first == report_files(&folder), "{threads} threads");
    }
}

#[test]
fn counting_models_learn_planted_orders_and_nothing_from_random_ones() {
    check_random_orders(QUICK);
    check_a_fixed_order(QUICK, &["markov", "kcpt_plus"]);
    check_a_second_order_rule(QUICK, &["kcpt_plus"]);
}

#[test]
#[ignore = "slow without optimisation"]
fn networks_learn_planted_orders_and_nothing_from_random_ones() {
    check_random_orders(ALL);
    check_a_fixed_order(ALL, &["rnn", "lstm"]);
    check_a_second_order_rule(ALL, &["rnn", "lstm"]);
}

/// Each person has a pair of codes that no one else has, and 10 entries.
#[test]
fn nothing_is_learnt_from_a_held_out_persons_other_entries() {
    let codes =
        |at: u32| format!("{}1 {}2", char::from(b'A' + at as u8), char::from(b'N' + at as u8));
    let texts = Vec::from_iter((0..12).map(codes));
    let folder = site(
        "min_cell = 1\ndata_end = 2020-12-31",
        &Vec::from_iter(texts.iter().map(|text| (1, ",,", text.as_str()))),
    );
    let results = folder.results(&format!(
        "cohort years {{ index: each(new_year from 2011-01-01 to 2020-01-01) }}
         analysis x = next_event {{ cohort: years  items: codes_of(dx)  models: {QUICK} }}"
    ));
    assert_eq!(results["x"]["values"]["examples"], 120);
    assert!(
        ["markov", "cpt", "cpt_plus", "kcpt_plus"]
            .iter()
            .all(|model| accuracy(&results["x"], model) == 0.0)
    );
    assert_eq!(row(&results["x"], "models", "cpt")["coverage"].as_f64(), Some(0.0));
}

#[test]
fn any_item_of_the_next_day_is_right_and_histories_keep_ties() {
    let folder = site("", &[(30, ",,", "P1 Q2 R2"), (10, ",,", "P1 Q5"), (10, ",,", "P1")]);
    let results = predict(&folder, QUICK);
    assert_eq!(accuracy(&results, "cpt"), 1.0);
    assert_eq!(cells(row(&results, "histories", "P"), &["n", "continuing"]), json!([50, 40]));
    assert_eq!(row(&results, "next", "P / Q + R")["percent"].as_f64(), Some(75.0));
}

/// Both baselines are wrong for only the 2 of 202 people who go on to R.
#[test]
fn no_accuracy_tells_of_a_few_wrong_answers() {
    let results =
        predict(&site("", &[(200, ",,", "P1 Q2"), (2, ",,", "P1 R2"), (9, ",,", "R1")]), "cpt");
    assert!(
        row(&results, "models", "markov")["approximate"]["accuracy"].as_f64() >= Some(3.0 / 202.0)
    );
    assert!(
        row(&results, "next", "P / Q")["approximate"]["n"].as_f64() >= Some(5.0)
            || row(&results, "histories", "P")["approximate"]["continuing"].as_f64() >= Some(5.0)
    );
}

#[test]
fn without_a_sequence_of_two_there_is_a_reason() {
    let folder = site("", &[(30, ",,", "P1 Q1"), (10, ",,", "P1 P2"), (5, ",,", "")]);
    assert_eq!(predict(&folder, ALL)["tables"]["models"], json!([]));
    assert_prints(&folder, "no one has a sequence of two");
}

#[test]
fn a_sankey_diagram_draws_no_masked_flow_and_none_follows_from_the_rest() {
    let folder = site(
        "",
        &[
            (40, ",,", "P1 Q2 R3"),
            (3, ",,", "P1 R2"),
            (20, ",,", "P1"),
            (30, ",,", "Q1 R2"),
            (9, ",,", "Q1 P2"),
            (11, ",,", "Q1"),
            (25, ",,", "R1"),
        ],
    );
    let results = folder.results("analysis g = network { cohort: everyone  items: codes_of(dx) }");
    let flows = results["g"]["tables"]["flows"].as_array().unwrap();
    assert!(flows.iter().all(|flow| flow["key"] != "1 / P > R"));
    // Those with R second, less those who came from Q, are the 3 who came from P.
    let step = |table: &str, key: &str| row(&results["g"], table, key)["approximate"]["n"].as_f64();
    assert!(step("steps", "2 / R") >= Some(5.0) || step("flows", "1 / Q > R") >= Some(5.0));
    assert_eq!(row(&results["g"], "transitions", "P > Q")["people"], 40);
    let figure = folder.read("reports/s/figures/g-sankey.svg");
    assert!(figure.contains("Q → R: 40") && !figure.contains("P → R"));
}

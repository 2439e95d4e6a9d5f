//! `bayes_net` on tables that can be worked by hand, and past its exact limit.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::dice::Dice;
use crate::folder::Folder;
use crate::made_up_site::site;
use crate::methods::{assert_near, assert_prints};
use crate::phenotype::allows;
use crate::report_files::{cells, row};

const STUDY: &str = r#"define ill = arm = "a"  codes p = dx[P]  define both = p and grade = "x"  define unasked = not p and missing(grade)
    analysis b = bayes_net { cohort: everyone  variables: p, grade, ill  outcome: ill  query: p, both, unasked  bootstrap: 20 }"#;

/// P and grade are independent, and together set the risk.
fn collider(settings: &str, ill: u64) -> Folder {
    let mut kinds = Vec::new();
    for (cases, [case, other], events) in [
        (160, ["a,x,", "b,x,"], "P1"),
        (40, ["a,x,", "b,x,"], ""),
        (60, ["a,,", "b,,"], "P1"),
        (ill, ["a,,", "b,,"], ""),
    ] {
        kinds.extend([(cases, case, events), (200 - cases, other, events)]);
    }
    site(settings, &kinds)
}

/// By hand: 280 of 800 are ill, 220 of the 400 with P, and 160 of the 200 with P and grade x.
#[test]
fn a_collider_gives_the_risks_of_its_table_and_drops_no_one_for_a_missing_value() {
    let results = collider("min_cell = 1", 20).results(STUDY)["b"].take();
    assert_eq!(cells(&results["values"], &["n", "search", "risk"]), json!([800, "exact", 0.35]));
    for (query, risk) in [("p", 0.55), ("both", 0.8), ("unasked", 0.1)] {
        assert_near(
            row(&results, "risks", query),
            &[("risk", risk), ("calculator_risk", risk), ("fold_change", risk / 0.35)],
        );
    }
    // The binomial error of 0.8 in 200 is 0.028.
    assert!((0.015..0.045).contains(&row(&results, "risks", "both")["risk_sd"].as_f64().unwrap()));
    assert!(row(&results, "edges", "grade - p")["support"].as_f64() > Some(0.8));
    assert_eq!(row(&results, "nodes", "grade")["in_blanket"], true);
}

#[test]
fn a_calculator_takes_any_small_count_as_half_the_threshold() {
    for ill in [1, 4] {
        let folder = collider("", ill);
        let results = folder.results(STUDY);
        let unasked = row(&results["b"], "risks", "unasked");
        assert_eq!(unasked["risk"], "masked");
        // The others of the 200 are moved by a few, and rounded to 5.
        let others = 2.5 / unasked["calculator_risk"].as_f64().unwrap() - 2.5;
        assert!([185.0, 190.0, 195.0, 200.0, 205.0, 210.0].contains(&others.round()), "{others}");
        assert!(folder.read("reports/s/calculators/b.html").contains("are smoothed"));
    }
}

/// Another cohort may differ from this one by one person, though no cell here is small.
#[test]
fn a_calculator_without_a_small_count_still_holds_no_exact_share() {
    let results = collider("", 23).results(STUDY);
    let risk = row(&results["b"], "risks", "unasked")["calculator_risk"].as_f64().unwrap();
    assert!((risk - 0.115).abs() > 1e-4 && (risk - 0.115).abs() < 0.05, "{risk}");
}

#[test]
fn past_thirty_variables_a_chain_is_found_by_hill_climbing_and_labelled() {
    let (folder, mut dice, mut events) =
        (site("", &[(1500, ",,", "")]), Dice(3), "id,code,day\n".to_owned());
    for id in 0..1500 {
        let mut has = false;
        for code in 10..44 {
            has = dice.uniform() < if has { 0.6 } else { 0.1 };
            events
                .write_str(&if has { format!("{id},V{code},1\n") } else { String::new() })
                .unwrap();
        }
    }
    folder.write("events.csv", events);
    let results = folder.results("analysis b = bayes_net { cohort: everyone  variables: codes_of(dx)  max_parents: 2  bootstrap: 0 }");
    assert_eq!(results["b"]["values"]["search"], "hill-climbing");
    assert!(
        (10..43).all(
            |code| row(&results["b"], "edges", &format!("V{code} - V{}", code + 1))["support"]
                == Value::Null
        )
    );
    assert_prints(&folder, "may not be the best");
}

#[test]
fn a_query_that_is_no_conjunction_of_states_and_a_number_are_refused() {
    let folder = collider("", 20);
    folder.run(&STUDY.replace("p and grade", "p or grade")).exits(1).says("not a conjunction");
    folder.run(&STUDY.replace("p, grade, ill", "p, grade, dose")).exits(1).says("bands(dose");
}

#[test]
fn queries_that_share_a_variable_tell_no_small_count_by_subtraction() {
    let sizes = |queries: &str, kinds: &[(u64, u64, &str, &str)]| {
        let lines = Vec::from_iter(kinds.iter().flat_map(|(cases, others, grade, events)| {
            [(*cases, format!("a,{grade},"), *events), (*others, format!("b,{grade},"), *events)]
        }));
        let kinds = Vec::from_iter(lines.iter().map(|(n, line, events)| (*n, &line[..], *events)));
        let results = site("", &kinds).results(&format!(
            r#"codes p = dx[P]  codes q = dx[Q]  analysis b = bayes_net {{ cohort: everyone
                variables: p, q, grade  outcome: arm = "a"  query: {queries}  bootstrap: 0 }}"#
        ));
        // The overall counts come last.
        let rows = results["b"]["tables"]["risks"].as_array().unwrap().iter();
        Value::from_iter(rows.chain([&results["b"]["values"]]).cloned())
    };
    let exact = |row: &Value, column: &str| {
        row[column].as_f64().filter(|_| row["approximate"][column].is_null())
    };
    // Whether a row leaves open each size of a small group that is taken from an exact count.
    let hides = |row: &Value, column: &str, from: f64| {
        (1..5).all(|few| allows(row, column, from - f64::from(few)))
    };
    // P without Q is 1 of 3, and then 10 of 30.
    let nested = |k| [(20, 20, "x", "P1 Q1"), (k, 2 * k, "x", "P1"), (30, 200, "x", "")];
    let shown = sizes("p, p and q", &nested(1));
    for column in ["events", "n"] {
        assert!(exact(&shown[0], column).and(exact(&shown[1], column)).is_none(), "{shown}");
        assert!(shown[0][column].is_number() && shown[1][column].is_number(), "{shown}");
    }
    let shown = sizes("p, p and q", &nested(10));
    let counts = [0, 1].map(|at| ["events", "n"].map(|column| exact(&shown[at], column)));
    assert_eq!(counts, [[30.0, 70.0].map(Some), [20.0, 40.0].map(Some)]);
    // The third level is 363 - 130 - 230, and has 131 - 100 - 30 cases.
    let levels = [(100, 30, "x", ""), (30, 200, "y", ""), (1, 2, "z", "")];
    let shown = sizes(r#"grade = "x", grade = "y""#, &levels);
    for (column, whole, parts) in [("n", 363.0, [130.0, 230.0]), ("events", 131.0, [100.0, 30.0])] {
        let is_hidden = (0..2).any(|at| hides(&shown[at], column, whole - parts[1 - at]));
        assert!(is_hidden || exact(&shown[2], column).is_none(), "{shown}");
    }
    // Those with neither are 172 - 100 - 120 + 50, and none of them is a case.
    let both = [(20, 30, "x", "P1 Q1"), (40, 10, "x", "P1"), (10, 60, "x", "Q1"), (0, 2, "x", "")];
    let shown = sizes("p, q, p and q", &both);
    assert!((0..4).any(|at| exact(&shown[at], "n").is_none()), "{shown}");
}

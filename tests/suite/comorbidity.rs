//! `comorbidity` keeps its error rate under confounding, and finds what was planted.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::dice::Dice;
use crate::folder::Folder;
use crate::made_up_site::site;
use crate::methods::{assert_near, assert_prints};
use crate::report_files::{cells, report_files, row};

/// `codes` gives each person's codes and days, from their age and their use of care.
fn people(count: usize, codes: impl Fn(&mut Dice, f64, f64) -> Vec<(String, usize)>) -> Folder {
    let (mut dice, mut people, mut events) =
        (Dice(5), "id,years,visits\n".to_owned(), "id,code,day\n".to_owned());
    for id in 0..count {
        let (age, visits) = (20 + dice.below(70), libm::exp(4.0 * dice.uniform()).floor());
        writeln!(people, "{id},{age},{visits}").expect("it is in memory");
        for (code, day) in codes(&mut dice, age as f64, visits) {
            writeln!(events, "{id},{code},{day}").expect("it is in memory");
        }
    }
    let mapping = "[people]\nfile = 'people.csv'\nid = 'id'\nnumbers = ['years', 'visits']
        [[events]]\nfile = 'events.csv'\nperson = 'id'\nsystem = 'dx'\ncode = 'code'\ndate = { days = 'day', since = 2010-01-01 }";
    Folder::with(&[("data.toml", mapping), ("people.csv", &people), ("events.csv", &events)])
}

/// Each visit is a chance to record a code, at a rate that rises with age.
fn shared_causes(dice: &mut Dice, age: f64, visits: f64, terms: usize) -> Vec<(String, usize)> {
    let has = |term: &usize| {
        let rate =
            0.001 * (1 + term % 8) as f64 * libm::exp((age - 55.0) * 0.01 * (term % 5) as f64);
        dice.uniform() < -libm::expm1(-rate * visits)
    };
    let terms = Vec::from_iter((0..terms).filter(has));
    terms.into_iter().map(|term| (format!("N{term}"), dice.below(1000))).collect()
}

fn table<'a>(analysis: &'a Value, name: &str) -> &'a [Value] {
    analysis["tables"][name].as_array().expect("it is a table")
}

#[test]
fn terms_that_share_only_age_and_care_use_fool_chi_squared_but_not_this_test() {
    let results = people(8000, |dice, age, visits| shared_causes(dice, age, visits, 30)).results(
        "analysis c = comorbidity { cohort: everyone  items: codes_of(dx)  adjust: years, visits  pair: \"N7\", dx[N14] }
         analysis plain = disproportionality { cohort: everyone  items: codes_of(dx)  against: codes_of(dx) }",
    );
    // Bonferroni's level for 435 pairs, as χ².
    let is_found =
        |row: &&Value| row["chi_squared"].as_f64().is_some_and(|own| own > 14.9) && row["b"] != 0;
    assert!(table(&results["plain"], "ranking").iter().filter(is_found).count() / 2 > 200);
    assert_eq!(cells(&results["c"]["values"], &["terms", "significant"]), json!([30, 0]));
    let nominal = table(&results["c"], "pairs")
        .iter()
        .filter(|row| row["p"].as_f64().is_some_and(|p| p < 0.05));
    assert!(nominal.count() < 30, "5% of 435 is 22");
    assert!(row(&results["c"], "influence", "visits")["percent"].as_f64() > Some(95.0));
    let log10_p = |key: &str| row(&results["c"], "power", key)["log10_p"].as_f64().unwrap();
    assert!(log10_p("none / 100%") < -20.0 && log10_p("visits / 100%") > -2.0);
}

#[test]
fn planted_pairs_directions_and_clusters_are_recovered() {
    let folder = people(6000, |dice, age, visits| {
        let mut codes = shared_causes(dice, age, visits, 6);
        for group in ["X", "Y", "Z"] {
            let chance = if dice.uniform() < 0.08 { 0.5 } else { 0.005 };
            let own = Vec::from_iter((0..7).filter(|_| dice.uniform() < chance));
            codes.extend(
                own.into_iter().map(|member| (format!("{group}{member}"), dice.below(1000))),
            );
        }
        let chain =
            ["CAUSE", "MIDDLE", "EFFECT"].into_iter().zip([0.1, 0.5, 0.5]).zip([100, 200, 300]);
        codes.extend(
            chain
                .take_while(|((_, chance), _)| dice.uniform() < *chance)
                .map(|((code, _), day)| (code.to_owned(), day)),
        );
        codes.extend((dice.uniform() < 0.05).then(|| ("EFFECT".to_owned(), 50)));
        codes.extend((dice.uniform() < 0.05).then(|| ("MIDDLE".to_owned(), 150)));
        codes
    });
    let results = folder.results(
        "analysis c = comorbidity { cohort: everyone  items: codes_of(dx)  adjust: years, visits  focus: dx[EFFECT] }
         analysis b = bayes_net { cohort: everyone  variables: codes_of(dx)  chosen_by: c  outcome: dx[EFFECT]  bootstrap: 10 }",
    );
    let found = &results["c"];
    assert_eq!(cells(&found["values"], &["significant", "directed"]), json!([3 * 21 + 3, 3]));
    let cluster = |key: &str| row(found, "clusters", key)["cluster"].as_u64();
    let firsts = ["X", "Y", "Z"].map(|group| cluster(&format!("{group}0")));
    assert!(
        firsts[0] != firsts[1]
            && firsts[1] != firsts[2]
            && firsts[0] != firsts[2]
            && cluster("N1").is_none()
    );
    assert!(
        ["X", "Y", "Z"]
            .iter()
            .zip(firsts)
            .all(|(group, first)| (0..7).all(|at| cluster(&format!("{group}{at}")) == first))
    );
    let flux = row(found, "flux", "CAUSE > MIDDLE");
    assert!(flux["directed"] == true && (flux["flux"].as_f64().unwrap() - 0.525).abs() < 0.06);
    assert_eq!(table(found, "trajectory").len(), 3);
    assert_eq!(
        Value::from_iter(table(&results["b"], "nodes").iter().map(|row| row["key"].clone())),
        json!(["MIDDLE", "CAUSE", "dx[EFFECT]"])
    );
    let first = report_files(&folder);
    folder.studyc(&["run", "s.study", "--threads", "1"]).exits(0);
    assert!(first == report_files(&folder));
}

/// By hand, E = 50 × 40 / 200. The exact p is R's `pbinom(29, 200, 0.05, lower.tail = FALSE)`, and
/// that of the direction `binom.test(4, 24)`.
#[test]
fn without_covariates_the_test_is_binomial_and_a_gap_makes_ties() {
    let folder = site(
        "min_cell = 1",
        &[
            (20, ",,", "P1 Q9"),
            (6, ",,", "P1 Q2"),
            (4, ",,", "Q1 P9"),
            (20, ",,", "P1"),
            (10, ",,", "Q1"),
            (140, ",,", ""),
        ],
    );
    let results = folder.results(
        "analysis c = comorbidity { cohort: everyone  items: codes_of(dx)  min_gap: 3 days }",
    );
    let pair = row(&results["c"], "pairs", "P + Q");
    assert_near(pair, &[("observed", 30.0), ("expected", 10.0), ("ratio", 3.0)]);
    assert!((pair["p"].as_f64().unwrap() / 8.709271e-08 - 1.0).abs() < 0.005, "{pair}");
    assert_near(
        row(&results["c"], "flux", "P > Q"),
        &[("people", 20.0), ("reverse", 4.0), ("flux", 0.4), ("p", 0.00154388)],
    );
}

/// All but 2 of the 42 with P have Q later, and 3 of the 33 with R and S had S first.
#[test]
fn a_pair_near_its_term_is_coarse_and_a_rare_order_is_masked() {
    let kinds = [
        (40, "P1 Q9"),
        (2, "P1"),
        (20, "Q1"),
        (30, "R1 S9"),
        (3, "S1 R9"),
        (20, "R1"),
        (20, "S1"),
        (300, ""),
    ];
    let results = site("", &kinds.map(|(count, events)| (count, ",,", events)))
        .results("analysis c = comorbidity { cohort: everyone  items: codes_of(dx) }");
    let step = |table: &str, key: &str, column: &str| {
        row(&results["c"], table, key)["approximate"][column].as_f64()
    };
    assert_eq!(row(&results["c"], "clusters", "P")["people"], 42);
    assert!(
        step("pairs", "P + Q", "observed") >= Some(5.0)
            && step("flux", "P > Q", "people") >= Some(5.0)
    );
    assert!(row(&results["c"], "pairs", "P + Q")["ratio"].is_number());
    assert_eq!(
        cells(row(&results["c"], "flux", "R > S"), &["reverse", "p"]),
        json!(["masked", "masked"])
    );
    assert!(
        step("pairs", "R + S", "observed") >= Some(5.0)
            || step("flux", "R > S", "people") >= Some(5.0)
    );
}

#[test]
fn too_few_terms_an_unknown_focus_and_repeated_people_each_get_a_reason() {
    let folder = site("data_end = 2011-01-01", &[(20, ",,", "P1 P2"), (3, ",,", "Q1")]);
    let study = |rest: &str| {
        format!(
            "cohort days {{ index: each(dx) }}\nanalysis c = comorbidity {{ items: codes_of(dx)  {rest} }}"
        )
    };
    folder.results(&study("cohort: everyone"));
    assert_prints(&folder, "fewer than two terms");
    folder
        .run(&study("cohort: everyone  focus: dx[Q]"))
        .exits(1)
        .says("is no term of this analysis");
    folder.run(&study("cohort: days")).exits(1).says("one entry for each person");
}

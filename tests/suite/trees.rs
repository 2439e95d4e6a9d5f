//! Trees and forests find planted rules, and nothing in noise.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::dice::Dice;
use crate::folder::Folder;
use crate::made_up_site::site;
use crate::methods::assert_prints;
use crate::phenotype::allows;
use crate::report_files::{cells, report_files, row};

/// `risk` gives the chance of being in arm a, from the dose and whether P came before Q.
fn people(count: usize, risk: impl Fn(usize, bool) -> f64) -> Folder {
    let (folder, mut dice) = (site("min_cell = 1", &[]), Dice(7));
    let (mut people, mut events) = ("id,arm,grade,dose\n".to_owned(), "id,code,day\n".to_owned());
    for id in 0..count {
        let (dose, is_first) = (dice.below(10), dice.uniform() < 0.5);
        let arm = if dice.uniform() < risk(dose, is_first) { "a" } else { "b" };
        writeln!(people, "{id},{arm},{},{dose}", ["x", "y", "z"][dice.below(3)])
            .expect("it is in memory");
        let (day, noise) = (if is_first { 1 } else { 9 }, dice.below(12));
        writeln!(events, "{id},P,{day}\n{id},Q,5\n{id},N{noise},3\n{id},N{},7", dice.below(12))
            .expect("it is in memory");
    }
    folder.write("people.csv", people);
    folder.write("events.csv", events);
    folder
}

const STUDY: &str = r#"
    define order = dx[P] before dx[Q]
    define all = dose, grade, order, codes_of(dx)
    analysis t = tree { cohort: everyone  outcome: arm = "a"  features: all }
    analysis f = forest { cohort: everyone  outcome: arm = "a"  features: all  trees: 30 }"#;

fn auc(analysis: &Value) -> f64 {
    analysis["values"]["auc"].as_f64().expect("there is one")
}

/// By hand: a quarter have a risk of 0.8 and the rest of 0.1, so a perfect model has a recall of
/// 8/11, a specificity of 27/29, and an AUC of their mean, 0.829.
#[test]
fn a_planted_temporal_rule_is_found_with_the_best_possible_auc() {
    let folder = people(2000, |dose, is_first| if dose >= 5 && is_first { 0.8 } else { 0.1 });
    let results = folder.results(STUDY);
    let rules = results["t"]["tables"]["rules"].as_array().unwrap();
    assert_eq!(rules.len(), 3);
    assert!(
        ["order and dose > 4", "dose > 4 and order"].contains(&rules[0]["key"].as_str().unwrap()),
        "{rules:?}"
    );
    for model in ["t", "f"] {
        assert!((auc(&results[model]) - 0.829).abs() < 0.03, "{}", results[model]["values"]);
        let mut leading =
            [0, 1].map(|at| results[model]["tables"]["importance"][at]["key"].as_str().unwrap());
        leading.sort();
        assert_eq!(leading, ["dose", "order"]);
        assert!(row(&results[model], "importance", "grade")["importance"].as_f64().unwrap() < 0.01);
    }
    let first = report_files(&folder);
    folder.studyc(&["run", "s.study", "--threads", "1"]).exits(0);
    assert!(first == report_files(&folder));
}

#[test]
fn on_noise_the_held_out_auc_is_a_half_even_where_each_person_has_several_entries() {
    let folder = people(1500, |_, _| 0.4);
    let results = folder.results(&format!(
        r#"{STUDY}
        cohort visits {{ index: each(dx) }}
        analysis v = forest {{ cohort: visits  outcome: arm = "a"  features: dose, grade, random  trees: 10 }}"#
    ));
    for model in ["t", "f", "v"] {
        assert!(
            (auc(&results[model]) - 0.5).abs() < 0.045,
            "{model}: {}",
            results[model]["values"]
        );
    }
}

#[test]
fn with_too_few_cases_there_is_a_reason_and_no_model() {
    let folder = people(50, |_, _| 0.0);
    let results = folder.results(STUDY);
    assert_eq!(cells(&results["f"]["values"], &["auc"]), json!([null]));
    assert_prints(&folder, "too few cases or non-cases");
}

#[test]
fn with_masking_a_number_is_split_at_a_round_value_and_the_leaves_are_counted_by_that() {
    let mut dice = Dice(11);
    let doses = Vec::from_iter((0..300).map(|_| 20_000 + dice.below(50_000)));
    let is_case = |id: usize| (doses[id] > 40_088) != id.is_multiple_of(7);
    let line =
        |id: usize| format!("{id},{},x,{}\n", if is_case(id) { "a" } else { "b" }, doses[id]);
    let folder = site("", &[]);
    folder.write(
        "people.csv",
        format!("id,arm,grade,dose\n{}", String::from_iter((0..300).map(line))),
    );
    let results = folder.results(
        r#"analysis t = tree { cohort: everyone  outcome: arm = "a"  features: dose  max_depth: 1 }"#,
    );
    let leaf = &results["t"]["tables"]["rules"][0];
    let cut: usize =
        leaf["key"].as_str().unwrap().strip_prefix("dose > ").unwrap().parse().unwrap();
    // Ten people span about 1,700.
    assert!(cut.is_multiple_of(500) && cut.abs_diff(40_088) < 2000, "{cut}");
    let over = Vec::from_iter((0..300).filter(|id| doses[*id] > cut));
    assert_eq!(leaf["n"], over.len());
    assert!(allows(leaf, "events", over.into_iter().filter(|id| is_case(*id)).count() as f64));
    // A step of the curve is worth more than one of the cases, who are under 200.
    let points = results["t"]["tables"]["roc"].as_array().unwrap();
    let inner = Vec::from_iter(points.iter().filter(|point| point["recall"] != 1));
    assert!(!inner.is_empty());
    assert!(inner.iter().all(|point| point["approximate"]["recall"].as_f64() >= Some(0.01)));
}

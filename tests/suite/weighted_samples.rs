//! Tables and shares of matched and weighted samples. `against_r.rs` holds them to R.

use serde_json::{Value, json};

use crate::folder::Folder;
use crate::made_up_site::site;
use crate::methods::assert_near;
use crate::report_files::{cells, row};

/// Arm `a` is exposed. Those of grade `x` find one control each, and those of grade `y` four.
/// Within a grade, the arms have the same dose and the same share with `P`.
fn unequal_sets(settings: &str) -> Folder {
    let of_x = [(16, "a,x,10", "P1"), (4, "a,x,10", ""), (16, "b,x,10", "P1"), (4, "b,x,10", "")];
    let of_y = [(4, "a,y,30", "P1"), (16, "a,y,30", ""), (16, "b,y,30", "P1"), (64, "b,y,30", "")];
    site(settings, &[of_x, of_y].concat())
}

fn matched(options: &str, analyses: &str) -> String {
    format!(
        "define exposed = arm = \"a\"  codes ill = dx[P]
         analysis m = match {{ cohort: everyone  exposure: exposed  on: grade  {options} }}\n{analyses}"
    )
}

const TABLES: &str = "
    analysis t = describe { cohort: m  variables: grade, dose, ill  by: exposed  bands: 20 }
    analysis p = proportion { cohort: m  outcome: ill  by: exposed  target: 40% }";

#[test]
fn table_one_of_unequal_sets_agrees_with_the_balance_and_keeps_its_counts() {
    let folder = unequal_sets("min_cell = 1");
    let results = folder.results(&matched("ratio: 4", TABLES));
    let table = |name: &str, key: &str| row(&results["t"], name, key);
    assert_eq!(row(&results["m"], "balance", "grade=x")["unexposed_after"], 50.0);
    assert_eq!(cells(table("summary", "grade=x / no"), &["n", "percent"]), json!([20, 50]));
    assert_eq!(cells(table("bands", "dose=<20 / no"), &["n", "percent"]), json!([20, 50]));
    assert_near(table("summary", "dose / no"), &[("mean", 20.0), ("median", 20.0), ("q1", 10.0)]);
    for variable in ["grade", "dose"] {
        assert_eq!(cells(table("tests", variable), &["smd", "p"]), json!([0, null]));
        assert!(table("tests", variable)["reason"].as_str().unwrap().contains("matched on"));
    }
    let controls = row(&results["p"], "groups", "no");
    assert_eq!(
        cells(controls, &["n", "events", "percent", "meets_target"]),
        json!([100, 32, 50, true])
    );
    let report = folder.read("reports/s/report.md");
    assert!(report.contains("are weighted, and counts are not. The sets differ in size"));
    assert!(report.contains("Weighted percentages in each band"));
}

#[test]
fn a_weighted_sample_is_described_with_its_weights() {
    let study = matched("", TABLES).replace("match", "weight");
    let results = unequal_sets("min_cell = 1").results(&study);
    // Both arms then resemble the cohort, of whose 140 people 40 have the grade x and 52 are ill.
    for arm in ["no", "yes"] {
        let grade = row(&results["t"], "summary", &format!("grade=x / {arm}"));
        assert_near(grade, &[("percent", 4000.0 / 140.0)]);
        assert_near(row(&results["p"], "groups", arm), &[("percent", 5200.0 / 140.0)]);
    }
}

#[test]
fn sets_of_one_size_give_the_numbers_of_a_plain_cohort() {
    let folder = site(
        "min_cell = 1",
        &[
            (9, "a,x,1", "P1"),
            (7, "a,y,4", ""),
            (12, "b,x,2", ""),
            (6, "b,x,3", "P1"),
            (14, "b,y,3", ""),
        ],
    );
    let of_sets = folder.results(&matched("ratio: 2", TABLES));
    let of_all = folder.results(&matched("", &TABLES.replace("cohort: m", "cohort: everyone")));
    for name in ["t", "p"] {
        assert_eq!(of_sets[name]["tables"], of_all[name]["tables"]);
    }
}

#[test]
fn a_group_in_under_five_sets_has_no_interval_test_or_verdict() {
    let folder = site(
        "min_cell = 1",
        &[(2, "a,x,1", "P1"), (2, "a,y,4", ""), (2, "b,x,2", "P1"), (8, "b,y,3", "")],
    );
    let results = folder.results(&matched("ratio: 4", TABLES));
    let controls = row(&results["p"], "groups", "no");
    assert_eq!(cells(controls, &["percent", "lower", "verdict"]), json!([50, null, null]));
    assert!(controls["reason"].is_string());
    assert_eq!(row(&results["t"], "tests", "dose")["p"], Value::Null);
}

/// Entering each person four times adds nothing to what is known.
#[test]
fn the_entries_of_one_person_are_a_cluster() {
    let days = "V1 V2 V3 V4";
    let folder = site(
        "min_cell = 1",
        &[(13, "a,x,1", days), (7, "b,x,2", days), (20, "a,y,1", days), (30, "b,y,2", days)],
    );
    let results = |index: &str| {
        folder.results(&format!(
            "cohort c {{ index: {index}(dx[V]) }}
             analysis t = describe {{ cohort: c  variables: arm, dose  by: grade }}
             analysis p = proportion {{ cohort: c  outcome: arm = \"a\"  by: grade }}"
        ))
    };
    let (once, repeated) = (results("first"), results("each"));
    let interval = |results: &Value| cells(row(&results["p"], "groups", "x"), &["lower", "upper"]);
    assert_eq!(interval(&repeated), interval(&once));
    assert_eq!(cells(row(&repeated["p"], "groups", "x"), &["n", "effective_n"]), json!([80, 20]));
    // R 4.5.3, survey 4.5: svychisq and svyranktest, with a cluster for each person.
    assert_near(row(&repeated["t"], "tests", "arm"), &[("p", 0.06442073)]);
    assert_near(row(&repeated["t"], "tests", "dose"), &[("p", 0.05510461)]);
}

/// Three exposed people and three controls have `Q`. With the overall count of 6, the overall
/// weighted percentage would tell how they divide.
#[test]
fn a_weighted_percentage_gives_way_to_every_count_that_it_could_tell() {
    let folder = site(
        "",
        &[
            (3, "a,x,1", "Q1"),
            (17, "a,x,0", ""),
            (20, "a,y,0", ""),
            (3, "b,x,1", "Q1"),
            (17, "b,x,0", ""),
            (80, "b,y,0", ""),
        ],
    );
    let results = folder.results(&matched("ratio: 4", TABLES).replace("dx[P]", "dx[Q]"));
    for key in ["ill / no", "ill / yes"] {
        assert_eq!(row(&results["t"], "summary", key)["percent"], "masked", "{key}");
    }
    // To move one of the six between the groups changes the percentage by about 1.
    assert!(row(&results["t"], "summary", "ill")["approximate"]["percent"].as_f64() >= Some(4.0));
    let columns = ["test", "p", "smd", "reason"];
    assert_eq!(cells(row(&results["t"], "tests", "ill"), &columns), json!(vec!["masked"; 4]));
    let columns = ["percent", "lower", "effective_n", "verdict"];
    for key in ["no", "yes"] {
        assert_eq!(cells(row(&results["p"], "groups", key), &columns), json!(vec!["masked"; 4]));
    }
    assert!(row(&results["p"], "groups", "all")["approximate"]["percent"].as_f64() >= Some(4.0));
}

#[test]
fn weighted_percentages_do_not_undo_the_rounding_of_counts() {
    let folder = site(
        "round_to = 5",
        &[(12, "a,x,", ""), (21, "a,y,", ""), (12, "b,x,", ""), (84, "b,y,", "")],
    );
    let results = folder.results(&matched("ratio: 4", TABLES));
    let percent = |arm: &str| row(&results["t"], "summary", &format!("grade=x / {arm}")).clone();
    // 12 of 33 are shown as 10 of 35, which could be 20% to 38%. The 96 controls are weighted.
    for arm in ["yes", "no"] {
        let step = percent(arm)["approximate"]["percent"].as_f64().unwrap();
        assert!((percent(arm)["percent"].as_f64().unwrap() - 1200.0 / 33.0).abs() <= step / 2.0);
        assert!(step >= 15.0 || arm == "no" && step >= 100.0 / 96.0);
    }
}

#[test]
fn a_method_that_compares_without_weights_refuses_unequal_sets_and_its_mends_work() {
    let folder = unequal_sets("min_cell = 1");
    let analyses = [
        "disproportionality { cohort: m  items: codes_of(dx)  cases: exposed }",
        "itemsets { cohort: m  items: codes_of(dx)  cases: exposed }",
        "sequences { cohort: m  items: codes_of(dx)  cases: exposed }",
        "tree { cohort: m  outcome: ill  features: exposed }",
        "forest { cohort: m  outcome: ill  features: exposed  trees: 2 }",
        "bayes_net { cohort: m  outcome: ill  variables: exposed  bootstrap: 0 }",
        "comorbidity { cohort: m  items: codes_of(dx) }",
    ];
    for analysis in analyses {
        let study = matched("ratio: 4", &format!("analysis a = {analysis}"));
        folder.run(&study).exits(1).says("add `short_sets: drop` to `m`").says("`ratio: 1`");
    }
    let all = String::from_iter(
        analyses.iter().zip(0..).map(|(analysis, at)| format!("analysis a{at} = {analysis}\n")),
    );
    folder.results(&matched("ratio: 1", &all));
    let results = folder.results(&matched("ratio: 4  short_sets: drop", &all));
    assert_eq!(results["m"]["values"]["sets"], 20);
    assert_near(row(&results["a0"], "ranking", "P"), &[("ror", 1.0)]);
}

#[test]
fn a_method_that_only_counts_says_that_it_uses_no_weights() {
    let folder = unequal_sets("min_cell = 1");
    folder.results(&matched("ratio: 4", "analysis a = itemsets { cohort: m  items: ill }"));
    assert!(folder.read("reports/s/report.md").contains("without its weight"));
}

/// All cases fall on one day. Those of grade `x` have one person to draw, and those of `y` many.
#[test]
fn the_controls_of_unequal_risk_sets_are_weighted_too() {
    let folder = site(
        "min_cell = 1\ndata_end = 2010-12-31",
        &[(10, "a,x,", "H5"), (1, "b,x,", ""), (10, "a,y,", "H5"), (50, "b,y,", "")],
    );
    let study = |options: &str, analysis: &str| {
        format!(
            "cohort all {{ index: 2010-01-01 }}  outcome harm = dx[H]
             analysis s = risk_sets {{ cohort: all  outcome: harm  on: grade  {options} }}
             analysis a = {analysis}"
        )
    };
    let results = folder.results(&study("", "describe { cohort: s  variables: grade  by: case }"));
    let controls = row(&results["a"], "summary", "grade=x / no");
    assert_eq!(cells(controls, &["n", "percent"]), json!([10, 50]));
    let ranking = "disproportionality { cohort: s  items: codes_of(dx before index)  cases: case }";
    folder.run(&study("", ranking)).exits(1).says("the sets of `s` differ in size");
    let results = folder.results(&study("short_sets: drop", ranking));
    assert_eq!(cells(&results["s"]["values"], &["sets", "controls"]), json!([10, 40]));
}

/// Of 403 controls, 3 weigh 1.33 and 400 weigh 0.9975, which can move a share by a quarter of a point.
#[test]
fn one_short_set_among_many_does_not_stop_a_ranking() {
    let folder = site(
        "min_cell = 1\ndata_end = 2010-12-31",
        &[(1, "a,x,", "H5"), (3, "b,x,", ""), (100, "a,y,", "H5"), (50, "b,y,", "")],
    );
    let results = folder.results(
        "cohort all { index: 2010-01-01 }  outcome harm = dx[H]
         analysis s = risk_sets { cohort: all  outcome: harm  on: grade }
         analysis a = disproportionality { cohort: s  items: codes_of(dx before index)  cases: case }",
    );
    assert_eq!(results["s"]["values"]["controls"], 403);
    assert!(folder.read("reports/s/report.md").contains("without its weight"));
}

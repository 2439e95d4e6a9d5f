//! Each method against outside values, and on data that allows no answer.

use serde_json::{Value, json};

use crate::folder::Folder;
use crate::made_up_site::{Kind, site};
use crate::report_files::{cells, row};

fn unmasked(kinds: &[Kind]) -> Folder {
    site("min_cell = 1\ndata_end = 2010-12-31", kinds)
}

#[track_caller]
pub fn assert_near(row: &Value, expected: &[(&str, f64)]) {
    for (column, expected) in expected {
        let is_near = |found: f64| (found - expected).abs() <= 1e-5 * expected.abs();
        assert!(row[column].as_f64().is_some_and(is_near), "{column} is not {expected} in {row}");
    }
}

#[track_caller]
pub fn assert_prints(folder: &Folder, reason: &str) {
    for name in ["reports/s/report.md", "reports/s/report.html"] {
        let report = folder.read(name);
        assert!(report.contains(reason) && !report.contains("NaN"), "`{reason}` in:\n{report}");
    }
}

/// The values are from R 4.5.3: `quantile`, `wilcox.test(exact = FALSE)`, `fisher.test` and `glm`.
#[test]
fn describe_and_logistic_agree_with_r() {
    let people = "a,x,1 a,y,2 a,x,2 a,x,4 a,y,7 a,x,9 b,y,3 b,x,5 b,y,8 b,y,8 b,x,11 b,y,12";
    let kinds: Vec<Kind> = people.split(' ').map(|person| (1, person, "")).collect();
    let results = unmasked(&kinds).results(
        r#"analysis t = describe { cohort: everyone  variables: dose, grade  by: arm }
           analysis m = logistic { cohort: everyone  outcome: arm = "b"  exposure: dose  adjust: grade }"#,
    );
    let (table, model) = (&results["t"], &results["m"]);
    assert_near(
        row(table, "summary", "dose"),
        &[("mean", 6.0), ("sd", 3.692745), ("q1", 2.75), ("q3", 8.25)],
    );
    assert_near(row(table, "tests", "dose"), &[("p", 0.09155424)]);
    assert_near(row(table, "tests", "grade"), &[("p", 0.5670996)]);
    assert_near(&model["values"], &[("intercept", -2.759367)]);
    assert_near(
        row(model, "adjusted", "dose"),
        &[("coefficient", 0.3480573), ("se", 0.2228027), ("p", 0.1182463)],
    );
    assert_near(row(model, "adjusted", "grade=y"), &[("coefficient", 1.338211), ("se", 1.426002)]);
}

/// The p-values are from R's `chisq.test` and `fisher.test`, and the rest by hand.
#[test]
fn three_methods_agree_on_one_two_by_two_table() {
    let folder = unmasked(&[
        (12, "a,,", "P1"),
        (8, "b,,", "P1"),
        (6, "a,,", ""),
        (24, "b,,", ""),
        (3, ",,", "P1"),
    ]);
    let results = folder.results(
        r#"define coded = dx[P]
           analysis t = describe { cohort: everyone  variables: coded  by: arm }
           analysis m = logistic { cohort: everyone  outcome: arm = "a"  exposure: coded }
           analysis d = disproportionality { cohort: everyone  items: codes_of(dx)  cases: arm = "a" }"#,
    );
    let se = (1.0 / 12.0 + 1.0 / 8.0 + 1.0 / 6.0 + 1.0 / 24.0_f64).sqrt();
    let lower = 6.0 * libm::exp(-1.959964 * se);
    assert_near(row(&results["t"], "tests", "coded"), &[("p", 0.009708339)]);
    assert_near(
        row(&results["m"], "crude", "coded"),
        &[("odds_ratio", 6.0), ("se", se), ("lower", lower)],
    );
    let ranked = row(&results["d"], "ranking", "P");
    assert_near(
        ranked,
        &[("ror", 6.0), ("ror_lower", lower), ("prr", 3.0), ("expected", 7.2), ("p", 0.006485392)],
    );
    assert_near(ranked, &[("ratio", (12.0 / 18.0) / (8.0 / 32.0)), ("ic", libm::log2(12.5 / 7.7))]);
    assert_eq!(["t", "m", "d"].map(|name| &results[name]["values"]["n_incomplete"]), [3; 3]);
}

#[test]
fn an_empty_cohort_gives_nulls_and_reasons() {
    let folder = unmasked(&[(10, "a,x,1", "P1 Q2"), (10, "b,y,2", "")]);
    let results = folder.results(
        r#"cohort c { require "High": dose > 100 }
           analysis t = describe { cohort: c  variables: dose, grade  by: arm }
           analysis m = logistic { cohort: c  outcome: arm = "a"  exposure: dose  adjust: grade }
           analysis d = disproportionality { cohort: c  items: codes_of(dx)  cases: arm = "a" }
           analysis g = network { cohort: c  items: codes_of(dx) }"#,
    );
    assert_eq!(["t", "m", "d", "g"].map(|name| &results[name]["values"]["n"]), [0; 4]);
    assert_eq!(
        cells(row(&results["t"], "summary", "dose"), &["n", "mean", "median"]),
        json!([0, null, null])
    );
    assert_eq!(
        cells(row(&results["m"], "adjusted", "dose"), &["odds_ratio", "reason"]),
        json!([null, "there is no one to analyse"])
    );
    assert_eq!(results["d"]["tables"]["ranking"], json!([]));
    assert_eq!(
        cells(&results["g"]["values"], &["nodes", "average_degree", "average_clustering"]),
        json!([0, null, null])
    );
    for reason in [
        "nothing to describe",
        "no one to analyse",
        "Nothing occurs often enough",
        "No item occurs",
    ] {
        assert_prints(&folder, reason);
    }
}

#[test]
fn describe_tests_neither_one_group_nor_one_value() {
    for kinds in [[(5, "a,x,1", ""), (5, "a,y,2", "")], [(5, "a,x,1", ""), (5, "b,x,1", "")]] {
        let folder = unmasked(&kinds);
        let results = folder
            .results("analysis t = describe { cohort: everyone  variables: dose, grade  by: arm }");
        for variable in ["dose", "grade"] {
            assert_eq!(
                cells(row(&results["t"], "tests", variable), &["test", "p"]),
                json!([null, null])
            );
        }
        assert_prints(&folder, "all values are the same: Dose; Grade.");
    }
}

#[test]
fn logistic_says_why_a_term_has_no_estimate() {
    let folder =
        unmasked(&[(12, "a,x,1", "P1"), (8, "b,x,1", "P1"), (6, "a,y,1", ""), (24, "b,y,1", "")]);
    let models = [
        ("outcome: dose > 1  exposure: coded", "coded", "no one has the outcome"),
        ("outcome: dose = 1  exposure: coded", "coded", "everyone has the outcome"),
        ("outcome: arm = \"a\"  exposure: dose", "dose", "it is the same for everyone"),
        (
            "outcome: arm = \"a\"  exposure: coded  adjust: grade",
            "coded",
            "it cannot be told apart from other terms",
        ),
        ("outcome: arm = \"a\"  exposure: band", "band=1+", "no one has the reference level"),
    ];
    for (settings, term, reason) in models {
        let results = folder.results(&format!(
            "define coded = dx[P]\ndefine band = bands(dose, 1)\nanalysis m = logistic {{ cohort: everyone  {settings} }}"
        ));
        let found = cells(row(&results["m"], "adjusted", term), &["odds_ratio", "p", "reason"]);
        assert_eq!(found, json!([null, null, reason]));
        assert_prints(&folder, reason);
    }
}

/// The values are from logistf 1.26.1. The odds ratio is also that of the table with ½ added.
#[test]
fn separated_data_get_firths_estimate() {
    let folder = unmasked(&[(10, "a,,1", ""), (5, "a,,0", ""), (15, "b,,0", "")]);
    let results = folder.results(
        "analysis m = logistic { cohort: everyone  outcome: arm = \"a\"  exposure: dose }",
    );
    let term = row(&results["m"], "adjusted", "dose");
    assert_eq!(term["method"], "Firth");
    assert_near(
        term,
        &[("coefficient", 4.080614), ("se", 1.53022), ("odds_ratio", 10.5 * 15.5 / (0.5 * 5.5))],
    );
    assert_prints(&folder, "the data are separated");
}

#[test]
fn unequal_follow_up_is_refused_until_the_study_says_what_to_do() {
    let arm = |columns, [cases, whole, cut]: [u64; 3]| {
        [
            (cases, columns, "P1 Q5"),
            (whole, columns, "P1"),
            (cut, columns, "P1 R3"),
            (1, columns, "P1 R1"),
        ]
    };
    let folder = unmasked(&[arm("a,,", [6, 10, 4]), arm("b,,", [3, 15, 2])].concat());
    for outcome in
        ["outcome o = dx[Q]", "outcome o { event: dx[Q]  risk: 1 to 20 days after index }"]
    {
        let study = |option: &str| {
            format!(
                "cohort c {{ index: first(dx[P])  until: first(dx[R]) }}\n{outcome}
                 analysis m = logistic {{ cohort: c  outcome: o  exposure: arm  {option} }}"
            )
        };
        folder.run(&study("")).exits(1).says("would treat unequal follow-up as yes or no");
        let options = [
            ("censored: exclude", [34, 9, 6, 2], (3.0 / 15.0) / (6.0 / 10.0), "cut short (6)"),
            (
                "censored: no_event",
                [40, 9, 0, 2],
                (3.0 / 17.0) / (6.0 / 14.0),
                "count as non-cases",
            ),
        ];
        for (option, counts, odds_ratio, remark) in options {
            let model = &folder.results(&study(option))["m"];
            assert_eq!(
                cells(&model["values"], &["n", "events", "n_censored", "n_not_at_risk"]),
                json!(counts)
            );
            assert_near(row(model, "crude", "arm=b"), &[("odds_ratio", odds_ratio)]);
            assert_prints(&folder, remark);
        }
    }
}

#[test]
fn disproportionality_copes_with_empty_cells_and_margins() {
    let folder = unmasked(&[(5, "a,,1", "P1 Q1"), (5, "a,,1", "Q1"), (5, "b,,1", "Q1")]);
    let ranked = |cases: &str| {
        let study = format!(
            "analysis d = disproportionality {{ cohort: everyone  items: codes_of(dx)  cases: {cases} }}"
        );
        folder.results(&study)["d"].take()
    };
    let some = ranked("arm = \"a\"");
    // (5.5 × 5.5) / (0.5 × 5.5)
    assert_eq!(cells(row(&some, "ranking", "P"), &["ror", "ror_corrected"]), json!(["inf", 11]));
    assert_eq!(
        cells(row(&some, "ranking", "Q"), &["ror", "ror_lower", "prr"]),
        json!([null, null, null])
    );
    assert_prints(&folder, "no one to compare with");

    assert_eq!(
        cells(row(&ranked("dose = 1"), "ranking", "P"), &["ror", "ratio"]),
        json!([null, null])
    );
    assert_prints(&folder, "no one to compare with");
    assert!(!folder.read("reports/s/report.md").contains("½ was added"));

    assert_eq!(cells(&ranked("dose > 1")["values"], &["cases", "pairs"]), json!([0, 0]));
    assert_prints(&folder, "Nothing occurs often enough");
}

const NETWORK: &str = "analysis g = network { cohort: everyone  items: codes_of(dx) }";

/// By hand, for P → Q → R. PageRank is in the proportions 1, 1 + 0.85 and 1 + 0.85 × 1.85.
#[test]
fn a_chain_of_first_onsets_has_the_metrics_of_a_path() {
    let folder = unmasked(&[
        (4, ",,", "P1 Q2 P3"),
        (3, ",,", "Q1 R2"),
        (2, ",,", "P1 R1"),
        (1, ",,", "R P1"),
    ]);
    let graph = &folder.results(NETWORK)["g"];
    assert_eq!(
        graph["tables"]["transitions"],
        json!([{ "key": "P > Q", "label": "P > Q", "people": 4 }, { "key": "Q > R", "label": "Q > R", "people": 3 }])
    );
    let metrics = |node: &str| row(graph, "metrics", node);
    assert_near(
        metrics("P"),
        &[
            ("eccentricity", 2.0),
            ("closeness", 1.0 / 1.5),
            ("harmonic", 0.75),
            ("pagerank", 1.0 / 5.4225),
        ],
    );
    assert_near(
        metrics("Q"),
        &[("people", 7.0), ("betweenness", 1.0), ("pagerank", 1.85 / 5.4225)],
    );
    assert_near(metrics("R"), &[("closeness", 0.0), ("pagerank", 2.5725 / 5.4225)]);
}

#[test]
fn a_network_without_edges_shares_its_rank_evenly() {
    let folder = unmasked(&[(4, ",,", "P1 Q1")]);
    let graph = &folder.results(NETWORK)["g"];
    assert_eq!(cells(&graph["values"], &["nodes", "edges", "average_degree"]), json!([2, 0, 0]));
    let columns = ["pagerank", "closeness", "betweenness", "eigenvector", "hub"];
    assert_eq!(cells(row(graph, "metrics", "P"), &columns), json!([0.5, 0, 0, 0, 0]));
    assert_prints(&folder, "2 nodes and 0 edges");
}

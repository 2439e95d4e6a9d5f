//! Empirical Bayes ratios, strata and shares against a target.

use serde_json::json;
use studyc::base::random::mix;

use crate::folder::Folder;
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

/// Q is in all but 3 of the 60 cases, and R in only 2 of the others.
#[test]
fn a_small_cell_follows_neither_from_its_row_nor_from_another() {
    let cases = [(20, "a,,", "P1 Q1 R1"), (10, "a,,", "P1 Q1"), (27, "a,,", "Q1"), (3, "a,,", "")];
    let others = [(40, "b,,", "P1"), (50, "b,,", "Q1"), (2, "b,,", "R1"), (108, "b,,", "")];
    let results = site("", &[cases, others].concat()).results(
        r#"analysis d = disproportionality { cohort: everyone  items: codes_of(dx)  cases: arm = "a" }"#,
    );
    let ranked = |key: &str| row(&results["d"], "ranking", key);
    assert_eq!(cells(&results["d"]["values"], &["n", "cases"]), json!([260, 60]));
    assert_eq!(cells(ranked("P"), &["a", "b", "c", "d"]), json!([30, 40, 30, 160]));
    for (key, small, rest) in [("Q", "c", "a"), ("R", "b", "d")] {
        assert_eq!(cells(ranked(key), &[small, "ror", "ic025", "p"]), json!(vec!["masked"; 4]));
        assert!(ranked(key)["approximate"][rest].as_f64() >= Some(5.0), "{}", ranked(key));
    }
}

/// The bounds are from R's `prop.test(correct = FALSE)`.
#[test]
fn shares_have_wilson_intervals_and_a_share_on_the_target_meets_it() {
    let folder = site(
        "min_cell = 1",
        &[(13, "a,x,", ""), (7, "b,x,", ""), (20, "a,y,", ""), (80, "b,y,", "")],
    );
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

/// 600 reports, each of up to three of 12 drugs in one of two roles, and of up to three of 12
/// reactions. Drugs 0 to 2 bring on the reaction of their number.
fn reports() -> Folder {
    let mut people = "id,sex\n".to_owned();
    let mut drugs = "id,code,role,day\n".to_owned();
    let mut reactions = "id,code\n".to_owned();
    for id in 0..600 {
        let draw = |turn: u64, sides: u64| mix(mix(id) + turn) % sides;
        people += &format!("{id},{}\n", ["F", "M"][draw(0, 2) as usize]);
        for turn in 1..=1 + draw(1, 3) {
            let drug = draw(10 + turn, 12);
            let role = ["suspect", "other"][usize::from(draw(20 + turn, 3) == 0)];
            drugs += &format!(
                "{id},A{:02}B{},{role},{}\n",
                drug,
                draw(30 + turn, 2) + 10,
                1 + draw(40 + turn, 20)
            );
            let is_caused = drug < 3 && draw(50 + turn, 2) == 0;
            reactions += &format!("{id},R{}\n", if is_caused { drug } else { draw(60 + turn, 12) });
        }
    }
    let mapping = "min_cell = 1
        [people]\nfile = 'people.csv'\nid = 'id'\nsex = 'sex'
        [systems.drug]\nhierarchical = true
        [[events]]\nfile = 'drugs.csv'\nperson = 'id'\nsystem = 'drug'\ncode = 'code'
        categories = ['role']\ndate = { days = 'day', since = 2009-12-31 }
        [[events]]\nfile = 'reactions.csv'\nperson = 'id'\nsystem = 'reaction'\ncode = 'code'";
    Folder::with(&[
        ("data.toml", mapping),
        ("people.csv", &people),
        ("drugs.csv", &drugs),
        ("reactions.csv", &reactions),
    ])
}

fn ranking(settings: &str) -> String {
    format!(
        "codes one = drug[A01B10]  codes harm = reaction[R1]
         analysis d = disproportionality {{ cohort: everyone  min_count: 1  {settings} }}"
    )
}

/// Each kind starts with the ranking of all codes, and the key of one pair in it.
#[test]
fn a_pair_has_one_eb05_whichever_pairs_are_ranked_with_it() {
    let kinds: [&[(&str, &str)]; 6] = [
        &[
            ("items: codes_of(drug)  against: codes_of(reaction)", "A01B10 / R1"),
            ("items: one  against: codes_of(reaction)", "one / R1"),
            ("items: codes_of(drug)  against: harm", "A01B10 / harm"),
            ("items: one, drug[A02]  against: harm, reaction[R2]", "one / harm"),
            ("items: codes_of(drug[A01..A03])  against: codes_of(harm)", "A01B10 / R1"),
            ("items: codes_of(drug except drug[A00])  against: harm", "A01B10 / harm"),
            ("items: codes_of(drug where code = \"A01B10\")  against: harm", "A01B10 / harm"),
            ("items: first(one)  against: harm", "first(one) / harm"),
            ("items: codes_of(drug), one  against: harm", "one / harm"),
            ("items: codes_of(drug)  cases: harm", "A01B10"),
            ("items: one  cases: harm", "one"),
            ("items: one  cases: harm and not reaction[NONE]", "one"),
            ("items: one  cases: count_rows(harm) >= 1", "one"),
        ],
        &[
            ("items: codes_of(drug, length: 3)  against: codes_of(reaction)", "A01 / R1"),
            ("items: codes_of(drug[A01], length: 3)  against: harm", "A01 / harm"),
            ("items: codes_of(drug, length: 3), one  against: harm", "A01 / harm"),
        ],
        &[
            (
                "items: codes_of(drug where role = \"suspect\")  against: codes_of(reaction)",
                "A01B10 / R1",
            ),
            ("items: codes_of(one where role = \"suspect\")  cases: harm", "A01B10"),
            (
                "items: codes_of(drug where (role = \"suspect\" and code = \"A01B10\"))  cases: harm",
                "A01B10",
            ),
        ],
        &[
            ("items: codes_of(drug before 2010-01-15)  against: codes_of(reaction)", "A01B10 / R1"),
            ("items: one before 2010-01-15  against: harm", "one before 2010-01-15 / harm"),
        ],
        &[
            ("items: codes_of(drug)  against: codes_of(reaction)  strata: sex", "A01B10 / R1"),
            ("items: one  cases: harm  strata: sex", "one"),
        ],
        &[
            ("items: codes_of(drug)  cases: sex = \"female\"", "A01B10"),
            ("items: one  cases: sex = \"female\"", "one"),
        ],
    ];
    let folder = reports();
    let shrunk = |(settings, key): &(&str, &str)| {
        let results = folder.results(&ranking(settings));
        cells(row(&results["d"], "ranking", key), &["a", "ebgm", "eb05"])
    };
    let mut earlier = Vec::new();
    for kind in kinds {
        let of_all = shrunk(&kind[0]);
        assert!(of_all[2].is_f64() && !earlier.contains(&of_all), "{}: {of_all}", kind[0].0);
        kind[1..].iter().for_each(|case| assert_eq!(shrunk(case), of_all, "{}", case.0));
        earlier.push(of_all);
    }
}

#[test]
fn the_report_says_what_the_prior_was_fitted_to_and_a_given_one_needs_no_other_codes() {
    let folder = reports();
    let plan = |settings: &str| {
        folder.results(&ranking(settings));
        folder.studyc(&["sql", "s.study", "--dialect", "duckdb"]).exits(0).stdout
    };
    assert!(plan("items: one  against: harm").contains("prior_items"));
    let report = folder.read("reports/s/report.md");
    assert!(report.contains("fitted to all codes of drug with all codes of reaction"), "{report}");
    folder.studyc(&["run", "s.study", "--dummy", "--out", "dummy"]).exits(0);
    assert!(!plan("items: one  against: harm  prior: 0.2, 0.1, 2, 4, 0.3").contains("prior_"));
    assert!(!plan("items: codes_of(drug)  against: codes_of(reaction)").contains("prior_"));
}

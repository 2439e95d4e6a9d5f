//! No count under `min_cell` is published, or follows from what is.

use serde_json::{Value, json};

use crate::folder::Folder;
use crate::made_up_site::site;
use crate::report_files::{cells, report_files, row, whole_results};

/// A report that is the same whether a count is 2 or 3 cannot tell it, in any file or by any
/// arithmetic. Only the digest of the data may differ. Of the counts that make up a total with the
/// small one, the greatest is coarsened, so a site shrinks that one as the small one grows.
#[track_caller]
pub fn assert_hides(study: &str, site_with: impl Fn(u64) -> Folder) {
    let published = |count: u64| {
        let folder = site_with(count);
        let ran = folder.run(study).exits(0);
        let digest = whole_results(&folder)["provenance"]["data_digest"].take();
        let digest = digest.as_str().expect("there is a digest");
        let mut files = report_files(&folder);
        files.insert("terminal".to_owned(), ran.stdout + &ran.stderr);
        files.values_mut().for_each(|text| *text = text.replace(digest, ""));
        files
    };
    let (two, three) = (published(2), published(3));
    assert!(two.keys().eq(three.keys()));
    for (name, text) in &two {
        let differing = text.lines().zip(three[name].lines()).find(|(one, other)| one != other);
        assert_eq!(differing, None, "in {name}");
    }
    assert_ne!(published(9), published(10), "large counts must show");
}

/// All that is published where a count is 2 is also true where it is 3, as a run without masking tells.
#[track_caller]
pub fn assert_leaves_open(study: &str, site_with: impl Fn(u64) -> Folder) {
    let published = site_with(2).results(study);
    let other = site_with(3);
    other.write("data.toml", format!("min_cell = 1\n{}", other.read("data.toml")));
    let other = other.results(study);
    let mut compared = 0;
    for (name, result) in published.as_object().expect("there are results") {
        let mut rows = vec![(&result["values"], &result["approximate"], &other[name]["values"])];
        let tables = result["tables"].as_object().expect("there are tables");
        // Without masking, a curve has other days.
        for (table, lines) in tables.iter().filter(|(table, _)| *table != "curve") {
            for line in lines.as_array().expect("a table has rows") {
                let key = line["key"].as_str().expect("a row has a key");
                rows.push((line, &line["approximate"], row(&other[name], table, key)));
            }
        }
        for (cells, steps, truth) in rows {
            for (column, cell) in cells.as_object().expect("a row has cells") {
                let Some(shown) = cell.as_f64() else { continue };
                let error = (shown - truth[column].as_f64().expect("it is defined")).abs();
                let reach = steps[column].as_f64().unwrap_or(0.0) / 2.0;
                assert!(error <= reach + 1e-9, "{column} of {cells} rules out {truth}");
                compared += 1;
            }
        }
    }
    assert!(compared > 3, "nearly all is masked");
}

#[test]
fn attrition_hides_a_small_step_and_a_small_number_of_unknowns() {
    let study = r#"cohort c { exclude "Arm": arm = "b"  require "Grade": grade = "x" }"#;
    assert_hides(study, |k| site("", &[(k, "b,x,", ""), (20 - k, "a,y,", ""), (30, "a,x,", "")]));
    let with_unknown =
        |k| site("", &[(9, "b,x,", ""), (k, "a,,", ""), (20 - k, "a,y,", ""), (30, "a,x,", "")]);
    assert_hides(study, with_unknown);
    assert_hides(study, |k| with_unknown(20 - k));
}

/// A 2×2 table with fixed margins, of arm against a grade, a dose and a code that go together.
fn two_by_two(k: u64) -> Folder {
    site(
        "",
        &[
            (k, "a,x,1", "P1"),
            (20 - k, "a,y,0", ""),
            (25 - k, "b,x,1", "P1"),
            (30 + k, "b,y,0", ""),
        ],
    )
}

#[test]
fn describe_hides_a_small_cell_with_its_percentages_tests_and_means() {
    let study = "define coded = dx[P]
                 analysis t = describe { cohort: everyone  variables: grade, dose, coded  by: arm }";
    assert_leaves_open(study, two_by_two);
    assert_leaves_open(study, |k| two_by_two(20 - k));
    assert_hides(&study.replace("dose, ", ""), two_by_two);
}

#[test]
fn describe_hides_a_small_group_and_a_small_number_of_missing_values() {
    let by_arm = "analysis t = describe { cohort: everyone  variables: grade  by: arm }";
    assert_hides(by_arm, |k| site("", &[(k, "a,x,", ""), (50 - k, "b,x,", ""), (30, "c,y,", "")]));
    assert_leaves_open(by_arm, |k| {
        site("", &[(k, "a,,", ""), (50 - k, "a,x,", ""), (30, "c,y,", "")])
    });
}

#[test]
fn describe_does_not_undo_a_mask_with_a_variable_that_merges_levels() {
    let study = "define high = dose >= 2
                 analysis t = describe { cohort: everyone  variables: high, bands(dose, 1, 2, 3) }";
    assert_hides(study, |k| {
        site("", &[(k, ",,0", ""), (77 - k, ",,1", ""), (18, ",,2", ""), (40, ",,3", "")])
    });
}

#[test]
fn logistic_hides_a_small_cell_with_its_odds_ratio() {
    for exposure in ["grade", "dose"] {
        let study = format!(
            "analysis m = logistic {{ cohort: everyone  outcome: arm = \"a\"  exposure: {exposure} }}"
        );
        assert_hides(&study, two_by_two);
    }
}

#[test]
fn disproportionality_hides_a_small_cell_with_its_measures() {
    let study = "analysis d = disproportionality { cohort: everyone  items: codes_of(dx)  cases: arm = \"a\" }";
    assert_hides(study, two_by_two);
    // Where the row is shown, the non-cases stay exact and the item's total gives way.
    assert_hides(study, |k| {
        site("", &[(k, "a,,", ""), (20 - k, "a,,", "P1"), (23, "b,,", "P1"), (32, "b,,", "")])
    });
}

#[test]
fn a_network_hides_a_rare_edge_and_the_few_whom_an_edge_leaves_of_a_node() {
    let study = "analysis g = network { cohort: everyone  items: codes_of(dx) }";
    let with = |forward: u64, backward: u64| {
        let same_day = 30 - forward - backward;
        site(
            "",
            &[
                (forward, ",,", "P1 Q2"),
                (backward, ",,", "Q1 P2"),
                (same_day, ",,", "P1 Q1"),
                (20, ",,", "Q1"),
                (20, ",,", ""),
            ],
        )
    };
    assert_hides(study, |k| with(k, 10));
    assert_hides(study, |k| with(30 - k, 0));
    assert_hides(study, |k| with(18 - k, 12));
}

#[test]
fn a_code_list_hides_its_rare_codes() {
    let study = "cohort c { require \"Coded\": dx[P, Q, R] }";
    assert_hides(study, |k| site("", &[(k, ",,", "R1"), (20 - k, ",,", "Q1")]));
    assert_hides(study, |k| site("", &[(k, ",,", "R1"), (40 - k, ",,", "Q1"), (30, ",,", "P1")]));
}

#[test]
fn the_ledger_hides_a_few_odd_rows() {
    let study = "cohort c { require \"Coded\": dx[P] }";
    assert_hides(study, |k| site("", &[(k, ",,", "P"), (30 - k, ",,", "P1")]));
    assert_hides(study, |k| site("", &[(30 - k, ",,", "P"), (k, ",,", "P1")]));
    // The cohort and the code list repeat the rows used, so it is the total that must go.
    assert_hides(study, |k| site("", &[(k, ",,", "P1 Q1"), (30 - k, ",,", "P1")]));
}

#[test]
fn many_entries_of_a_few_people_are_masked() {
    let folder = site("", &[(2, ",,", "P1 P2 P3 P4 P5 P6"), (30, ",,", "")]);
    let results = folder.results("cohort c { index: each(dx[P]) }");
    assert_eq!(results["c"]["values"], json!({ "n": "masked", "people": "masked" }));
    let lists = &whole_results(&folder)["appendices"]["code_lists"]["tables"]["lists"];
    assert_eq!(cells(&lists[0], &["people", "records"]), json!(["masked", "masked"]));
}

#[test]
fn a_quartile_is_not_the_value_of_one_person_with_many_entries() {
    let doses = Vec::from_iter((0..40).map(|person| format!(",,{}", 1003 + 101 * person)));
    let visits = Vec::from_iter((1..=14).map(|day| format!("P{day}"))).join(" ");
    let events = |person: usize| if person == 30 { visits.as_str() } else { "P1" };
    let kinds = Vec::from_iter(doses.iter().enumerate().map(|(at, dose)| (1, &**dose, events(at))));
    let results = site("", &kinds).results(
        "cohort c { index: each(dx[P]) }  analysis t = describe { cohort: c  variables: dose }",
    );
    // The third quartile of the 53 entries is that person's 4,033, and five people span 404.
    assert!(row(&results["t"], "summary", "dose")["approximate"]["q3"].as_f64() >= Some(404.0));
}

#[test]
fn levels_that_could_be_names_are_not_printed() {
    let names: Vec<String> = (0..2).map(|at| format!("a,Svensson{at},")).collect();
    let mut kinds = vec![(20, "a,x,", ""), (20, "b,x,", "")];
    kinds.extend(names.iter().map(|name| (1, name.as_str(), "")));
    let folder = site("", &kinds);
    folder.results(
        "analysis t = describe { cohort: everyone  variables: grade }
         analysis u = describe { cohort: everyone  variables: arm  by: grade }
         analysis m = logistic { cohort: everyone  outcome: arm = \"a\"  exposure: grade }",
    );
    report_files(&folder)
        .iter()
        .for_each(|(name, text)| assert!(!text.contains("Svensson"), "{name}"));
}

#[test]
fn claims_and_texts_cannot_probe_a_masked_cell() {
    let table = "analysis t = describe { cohort: everyone  variables: grade  by: arm }";
    let folder = two_by_two(2);
    for claim in ["n = 2", "n = 3", "n < 100", "n != 2", "percent = 10"] {
        let study = format!("{table}\nexpect t.summary[\"grade=x / a\"].{claim}");
        folder.run(&study).exits(3).says("this claim cannot be checked");
        assert_eq!(whole_results(&folder)["claims"][0]["found"], "masked");
    }
    folder.results(&format!(
        "{table}\ntext \"T\" \"\"\"Just {{{{ t.summary[\"grade=x / a\"].n }}}}.\"\"\""
    ));
    assert!(folder.read("reports/s/report.html").contains("Just [masked]."));
}

const ARMS: [&str; 3] = ["a", "b", "c"];
const GRADES: [&str; 4] = ["x", "y", "z", ""];

/// The counts of one result, each as the arms and grades that it covers. `-` is a missing grade.
type Counts<'a> = Vec<(&'a str, &'a str, Option<Figure<'a>>)>;

/// A cell, with the step that it was rounded to.
type Figure<'a> = (&'a Value, Option<f64>);

/// Whether `target` is a linear combination of `known`, by Gram–Schmidt.
fn is_in_span(known: &[Vec<f64>], target: &[f64]) -> bool {
    let dot = |one: &[f64], other: &[f64]| one.iter().zip(other).map(|(a, b)| a * b).sum::<f64>();
    let residual = |basis: &[Vec<f64>], vector: &[f64]| {
        let mut rest = vector.to_vec();
        for axis in basis {
            let share = dot(&rest, axis) / dot(axis, axis);
            rest.iter_mut().zip(axis).for_each(|(own, along)| *own -= share * along);
        }
        (dot(&rest, &rest) > 1e-9).then_some(rest)
    };
    let mut basis = Vec::new();
    for vector in known {
        basis.extend(residual(&basis, vector));
    }
    residual(&basis, target).is_none()
}

/// Checks that what is shown is true, and that no small count follows from it. Gives how many are small.
fn audit(sizes: &[u64], counts: &Counts) -> usize {
    let covers = |arms: &str, grades: &str| -> Vec<f64> {
        let each = "abc".chars().flat_map(|arm| "xyz-".chars().map(move |grade| (arm, grade)));
        each.map(|(arm, grade)| f64::from(arms.contains(arm) && grades.contains(grade))).collect()
    };
    let size = |cover: &[f64]| {
        cover.iter().zip(sizes).map(|(is_in, size)| *is_in as u64 * size).sum::<u64>()
    };
    let (mut known, mut small) = (Vec::new(), Vec::new());
    for (arms, grades, cell) in counts {
        let cover = covers(arms, grades);
        if (1..5).contains(&size(&cover)) {
            small.push(cover.clone());
        }
        match cell.map(|(shown, step)| (shown.as_f64(), step)) {
            Some((Some(shown), step)) => {
                let error = (shown - size(&cover) as f64).abs();
                assert!(error <= step.unwrap_or(0.0) / 2.0, "{arms} {grades} of {sizes:?}");
                known.extend(step.is_none().then_some(cover));
            }
            Some((None, _)) => assert!(size(&cover) < 5, "{arms} {grades} of {sizes:?} is blank"),
            None => {}
        }
    }
    for cover in &small {
        assert!(!is_in_span(&known, cover), "{cover:?} of {sizes:?} follows from {counts:?}");
    }
    small.len()
}

fn find<'a>(owner: &'a Value, table: &str, key: &str, column: &str) -> Option<Figure<'a>> {
    let row = owner["tables"][table].as_array()?.iter().find(|row| row["key"] == key)?;
    Some((row.get(column)?, row["approximate"][column].as_f64()))
}

fn value_of<'a>(owner: &'a Value, name: &str) -> Option<Figure<'a>> {
    Some((&owner["values"][name], owner["approximate"][name].as_f64()))
}

fn counts_of_cohort(cohort: &Value) -> Counts<'_> {
    let cell = |step: &str, column: &str| find(cohort, "attrition", step, column);
    vec![
        ("abc", "xyz-", cell("People in the data", "remaining")),
        ("c", "xyz-", cell("Arm", "removed")),
        ("ab", "xyz-", cell("Arm", "remaining")),
        ("ab", "xyz-", cell("Arm", "people")),
        ("ab", "x-", cell("Grade", "removed")),
        ("ab", "-", cell("Grade", "unknown")),
        ("ab", "x", None),
        ("ab", "yz", cell("Grade", "remaining")),
        ("ab", "yz", value_of(cohort, "n")),
    ]
}

fn counts_of_describe(table: &Value) -> Counts<'_> {
    let mut counts = vec![("abc", "xyz-", value_of(table, "n"))];
    counts.extend(ARMS.map(|arm| (arm, "xyz-", find(table, "groups", arm, "n"))));
    for (arms, group) in [("abc", ""), ("a", " / a"), ("b", " / b"), ("c", " / c")] {
        let cell =
            |key: &str, column: &str| find(table, "summary", &format!("{key}{group}"), column);
        counts.extend([(arms, "xyz", cell("grade", "n")), (arms, "-", cell("grade", "missing"))]);
        counts.extend(
            ["x", "y", "z"].map(|grade| (arms, grade, cell(&format!("grade={grade}"), "n"))),
        );
    }
    counts
}

fn counts_of_logistic(model: &Value) -> Counts<'_> {
    let value = |name: &str| value_of(model, name);
    let mut counts = vec![
        ("abc", "xyz", value("n")),
        ("a", "xyz", value("events")),
        ("abc", "-", value("n_incomplete")),
    ];
    for grade in ["x", "y", "z"] {
        let cell = |column: &str| find(model, "crude", &format!("grade={grade}"), column);
        counts.extend([
            ("abc", grade, cell("n")),
            ("a", grade, cell("events")),
            ("bc", grade, None),
        ]);
    }
    counts
}

fn counts_of_ranking(ranking: &Value) -> Counts<'_> {
    let value = |name: &str| value_of(ranking, name);
    let mut counts = vec![("abc", "xyz-", value("n")), ("a", "xyz-", value("cases"))];
    for (item, with, without) in [("P", "xy", "z-"), ("Q", "yz", "x-")] {
        let four = [("a", with, "a"), ("bc", with, "b"), ("a", without, "c"), ("bc", without, "d")];
        counts.extend(
            four.map(|(arms, grades, column)| {
                (arms, grades, find(ranking, "ranking", item, column))
            }),
        );
    }
    counts
}

#[test]
fn in_random_sites_no_small_count_is_a_linear_combination_of_published_ones() {
    use rand_chacha::rand_core::{Rng, SeedableRng};
    let study = r#"
        cohort c { require "Arm": arm != "c"  require "Grade": grade != "x" }
        analysis t = describe { cohort: everyone  variables: grade  by: arm }
        analysis m = logistic { cohort: everyone  outcome: arm = "a"  exposure: grade }
        analysis d = disproportionality { cohort: everyone  items: codes_of(dx)  cases: arm = "a" }"#;
    let columns = ARMS.map(|arm| GRADES.map(|grade| format!("{arm},{grade},"))).concat();
    let (mut random, mut small) = (rand_chacha::ChaCha8Rng::seed_from_u64(1), [0; 4]);
    for _ in 0..60 {
        let draw = |_| [0, 0, 0, 1, 1, 2, 3, 4, 6, 15, 40][random.next_u32() as usize % 11];
        let mut sizes: Vec<u64> = (0..columns.len()).map(draw).collect();
        // Someone has a code, since a study of a system that the data lacks is refused.
        sizes[1] += 1;
        let events = ["P1", "P1 Q2", "Q1", ""].into_iter().cycle();
        let kinds: Vec<_> = sizes
            .iter()
            .zip(&columns)
            .zip(events)
            .map(|((size, own), events)| (*size, own.as_str(), events))
            .collect();
        let results = site("", &kinds).results(study);
        let all = [
            counts_of_cohort(&results["c"]),
            counts_of_describe(&results["t"]),
            counts_of_logistic(&results["m"]),
            counts_of_ranking(&results["d"]),
        ];
        small.iter_mut().zip(&all).for_each(|(small, counts)| *small += audit(&sizes, counts));
        audit(&sizes, &all.concat());
    }
    assert!(small.iter().all(|found| *found >= 20), "too few small counts were tried: {small:?}");
}

#[test]
fn an_adjusted_odds_ratio_does_not_undo_the_mask_of_a_crude_one() {
    let study = "analysis m = logistic { cohort: everyone  outcome: arm = \"a\"  exposure: grade  adjust: dose }";
    assert_leaves_open(study, |k| {
        site(
            "",
            &[
                (k, "a,z,1", ""),
                (20 - k, "a,y,1", ""),
                (25 - k, "b,z,1", ""),
                (20 + k, "b,y,1", ""),
                (50, "a,x,1", ""),
                (60, "b,x,1", ""),
            ],
        )
    });
}

#[test]
fn the_ledger_does_not_undo_the_mask_of_a_cohorts_only_step() {
    assert_hides("cohort c { require \"Arm\": arm = \"a\" }", |k| {
        site("", &[(k, "b,,", ""), (40, "a,,", "")])
    });
}

//! Both miners against enumeration by brute force, and on planted patterns.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::dice::Dice;
use crate::folder::Folder;
use crate::made_up_site::{Kind, site};
use crate::methods::{assert_near, assert_prints};
use crate::report_files::{cells, row};

/// Days and codes.
type History = BTreeSet<(usize, char)>;
/// Each pattern's cases and others.
type Counts = BTreeMap<String, [u64; 2]>;

/// Over 64 cases, so that bits fill more than a word.
fn random_people(seed: u64) -> (Vec<(bool, History)>, Folder) {
    let mut dice = Dice(seed);
    let (people, days) = (5 + dice.below(200), 2 + dice.below(9));
    let mut person = |_| {
        let events = 0..dice.below(8);
        let history =
            events.map(|_| (1 + dice.below(days), ['P', 'P', 'Q', 'R', 'S', 'T'][dice.below(6)]));
        let history: History = history.collect();
        (dice.uniform() < 0.6, history)
    };
    let people: Vec<(bool, History)> = (0..people).map(&mut person).collect();
    let written = |own: &History| own.iter().map(|(day, code)| format!("{code}{day} ")).collect();
    let texts: Vec<String> = people.iter().map(|(_, own)| written(own)).collect();
    let kinds = people
        .iter()
        .zip(&texts)
        .map(|((is_case, _), text)| (1, if *is_case { "a,," } else { "b,," }, text.as_str()));
    let folder = site("min_cell = 1", &Vec::from_iter(kinds));
    (people, folder)
}

/// Tries every subset of every person's events. `key_of` names the pattern that one forms, if any.
fn enumerate(
    people: &[(bool, History)],
    key_of: impl Fn(&[(usize, char)], &History) -> Option<String>,
) -> Counts {
    let mut counts = Counts::new();
    for (is_case, history) in people {
        let subset = |bits: usize| {
            let chosen = history.iter().enumerate().filter(|(at, _)| bits >> at & 1 == 1);
            key_of(&Vec::from_iter(chosen.map(|(_, event)| *event)), history)
        };
        for key in BTreeSet::from_iter((1..1 << history.len()).filter_map(subset)) {
            counts.entry(key).or_default()[usize::from(!is_case)] += 1;
        }
    }
    let cases = people.iter().filter(|(is_case, _)| *is_case).count() as u64;
    counts.retain(|_, [own, _]| *own > 0 && 100 * *own >= 3 * cases);
    counts
}

fn set_key(events: &[(usize, char)]) -> String {
    let codes = BTreeSet::from_iter(events.iter().map(|(_, code)| code.to_string()));
    Vec::from_iter(codes).join(" + ")
}

fn mined(analysis: &Value) -> Counts {
    let rows = analysis["tables"]["patterns"].as_array().expect("it is a table");
    assert_eq!(analysis["values"]["found"].as_f64(), Some(rows.len() as f64));
    let counts = |row: &Value| ["a", "b"].map(|cell| row[cell].as_u64().expect("it is a count"));
    rows.iter()
        .map(|row| (row["key"].as_str().expect("it is text").to_owned(), counts(row)))
        .collect()
}

const SHARED: &str = "cohort: everyone  items: codes_of(dx)  cases: arm = \"a\"  min_support: 3%  keep: 9999  top: 1";

#[test]
fn itemsets_equal_enumeration_per_visit_and_per_person_closed_or_all() {
    for seed in 0..25 {
        let ((people, folder), longest) = (random_people(seed), 2 + seed as usize % 4);
        let analysis = |(per, closed)| {
            format!(
                "analysis {per}_{closed} = itemsets {{ {SHARED}  per: {per}  closed: {closed}  max_length: {longest} }}\n"
            )
        };
        let results = folder.results(
            &[("visit", true), ("visit", false), ("person", true), ("person", false)]
                .map(analysis)
                .concat(),
        );
        for per in ["visit", "person"] {
            let all = enumerate(&people, |events, _| {
                let fits = per == "person" || events.iter().all(|event| event.0 == events[0].0);
                (fits && events.len() <= longest).then(|| set_key(events))
            });
            assert_eq!(mined(&results[format!("{per}_false")]), all, "seed {seed}, per {per}");
            let is_within = |part: &str, whole: &str| {
                part != whole && part.chars().all(|code| whole.contains(code))
            };
            let mut closed = all.clone();
            closed.retain(|key, counts| {
                !all.iter().any(|(other, same)| same == counts && is_within(key, other))
            });
            assert_eq!(
                mined(&results[format!("{per}_true")]),
                closed,
                "seed {seed}, closed per {per}"
            );
        }
    }
}

#[test]
fn sequences_equal_enumeration_with_ties_gaps_and_either_kind_of_onset() {
    for seed in 100..125 {
        let ((people, folder), longest) = (random_people(seed), 2 + seed as usize % 4);
        let designs = [("first", 99), ("all", 99), ("first", 2), ("all", 1), ("all", 3)];
        let analysis = |(onsets, gap)| {
            let limit = if gap < 99 { format!("max_gap: {gap} days") } else { String::new() };
            format!(
                "analysis {onsets}_{gap} = sequences {{ {SHARED}  onsets: {onsets}  {limit}  max_length: {longest} }}\n"
            )
        };
        let results = folder.results(&designs.map(analysis).concat());
        for (onsets, gap) in designs {
            let expected = enumerate(&people, |events, history| {
                let is_first = |event: &(usize, char)| {
                    history.iter().find(|own| own.1 == event.1) == Some(event)
                };
                let fits = events.windows(2).all(|pair| pair[1].0 - pair[0].0 <= gap)
                    && (onsets == "all" || events.iter().all(is_first));
                let steps = events.chunk_by(|one, other| one.0 == other.0).map(set_key);
                (fits && events.len() <= longest).then(|| Vec::from_iter(steps).join(" > "))
            });
            assert_eq!(
                mined(&results[format!("{onsets}_{gap}")]),
                expected,
                "seed {seed}, {onsets}, {gap}"
            );
        }
    }
}

#[test]
fn a_planted_order_ranks_first_and_its_reverse_and_single_drugs_do_not() {
    let drug = |name: &str| {
        format!(
            "[[conditions]]\nname = '{name}'\nsystem = 'rx'\ncodes = ['{name}']\ndays = 200\nrefills = 0.9\nrate = 5\ndoubles_every = 1.5\n"
        )
    };
    let population = format!(
        "people = 5000\nstart = 2010-01-01\nend = 2017-12-31\nages = [62, 66]\n{}
         [[conditions]]\nname = 'harm'\nsystem = 'dx'\ncodes = ['H']\nrate = 1\ndoubles_every = 2\neffects = {{ 'A > B' = 6 }}",
        ["A", "B", "C", "D"].map(drug).concat()
    );
    let folder = Folder::with(&[
        ("data.toml", "layout = 'simulated'\npopulation = 'p.toml'"),
        ("p.toml", &population),
    ]);
    let results = folder.results(
        "cohort all { index: 2010-01-01 }  outcome harm = dx[H]
         analysis sets = risk_sets { cohort: all  outcome: harm  time: age }
         analysis order = sequences { cohort: sets  items: codes_of(rx before index)  cases: case  min_support: 5% }",
    );
    let order = &results["order"];
    assert_eq!(order["tables"]["patterns"][0]["key"], "A > B");
    let ic = |other: &str, column: &str| {
        row(order, "beside", &format!("A > B / {other}"))[column].as_f64().unwrap()
    };
    assert!(ic("B > A", "ic025") < 0.0);
    assert!(["A", "B", "B > A"].iter().all(|other| ic(other, "ic975") < ic("A > B", "ic025")));
}

/// Norén et al. 2008: risks of 1%, 3% and 2% with neither drug or one, and 20 events in 200 with both.
#[test]
fn omega_agrees_with_the_formula_worked_by_hand() {
    let mut kinds: Vec<Kind> = Vec::new();
    for (cases, all, drugs) in [(1, 100, ""), (3, 100, "P1"), (2, 100, "Q1"), (20, 200, "P1 Q2")] {
        kinds.extend([(cases, "a,,", drugs), (all - cases, "b,,", drugs)]);
    }
    let results = site("min_cell = 1", &kinds)
        .results(&format!("analysis s = itemsets {{ {SHARED}  per: person }}"));
    assert_near(
        row(&results["s"], "patterns", "P + Q"),
        &[("omega", 1.283663), ("omega025", 0.582294)],
    );
}

#[test]
fn a_support_too_low_to_finish_stops_and_says_what_to_raise() {
    let codes = Vec::from_iter(
        ('A'..='Z').chain('0'..='9').chain('α'..='ρ').map(|code| format!("1,{code},1\n")),
    );
    let folder = site("min_cell = 1", &[(2, "a,,", "")]);
    folder.write("events.csv", format!("id,code,day\n{}", codes.concat()));
    for method in ["itemsets", "sequences"] {
        let study = format!(
            "analysis s = {method} {{ cohort: everyone  items: codes_of(dx)  max_length: 50  max_patterns: 20000 }}"
        );
        folder.run(&study).exits(1).says("limit of 20,000").says("raise `min_support:`");
    }
}

#[test]
fn no_pattern_tells_of_a_few_people_alone_or_less_a_longer_one() {
    let folder = site(
        "",
        &[
            (20, "a,,", "P1 Q2"),
            (2, "a,,", "P1"),
            (10, "a,,", "Q1"),
            (3, "a,,", "R1"),
            (30, "a,,", ""),
        ],
    );
    let results =
        folder.results("analysis s = sequences { cohort: everyone  items: codes_of(dx) }");
    let patterns = results["s"]["tables"]["patterns"].as_array().unwrap();
    let keys = patterns.iter().map(|row| cells(row, &["key", "people"]));
    assert_eq!(Value::from_iter(keys), json!([["Q", 30], ["P", 20], ["P > Q", 20]]));
    assert!(is_coarse(row(&results["s"], "patterns", "P"), "people"));
}

/// Whether it is rounded to a step that would hold any small group.
fn is_coarse(row: &Value, column: &str) -> bool {
    row["approximate"][column].as_f64() >= Some(5.0)
}

#[test]
fn with_no_one_or_no_cases_there_is_a_reason() {
    let folder = site("", &[(20, "a,,1", "P1 Q2")]);
    for method in ["itemsets", "sequences"] {
        for (cohort, cases) in [("everyone", "cases: dose > 5"), ("none", "")] {
            folder.results(&format!("cohort none {{ require \"High\": dose > 5 }}\nanalysis s = {method} {{ cohort: {cohort}  items: codes_of(dx)  {cases} }}"));
            assert_prints(&folder, "Nothing occurs often enough");
        }
    }
}

#[test]
fn no_small_count_follows_from_several_patterns_by_inclusion_and_exclusion() {
    let coarse = |method: &str, more: &str, column: &str, kinds: &[Kind]| {
        let results = site("", kinds).results(&format!(
            "analysis s = {method} {{ cohort: everyone  items: codes_of(dx)  {more} }}"
        ));
        let rows = results["s"]["tables"]["patterns"].as_array().unwrap();
        assert!(rows.iter().all(|row| row["people"].is_u64()));
        let rounded = rows.iter().filter(|row| is_coarse(row, column));
        Vec::from_iter(rounded.map(|row| row["key"].as_str().unwrap().to_owned()))
    };
    let has_any = |coarse: Vec<String>, terms: &[&str]| {
        assert!(coarse.iter().any(|key| terms.contains(&key.as_str())), "{terms:?}: {coarse:?}");
    };
    let of = |kinds: &[(u64, &'static str)]| {
        Vec::from_iter(kinds.iter().map(|(count, events)| (*count, "a,,", *events)))
    };
    // P alone is 62 - 40 - 40 + 20.
    let pairs = [(20, "P1 Q1"), (20, "P1 R1"), (20, "P1 Q1 R1"), (50, "Q1 R1"), (99, "")];
    let alone = |count| [of(&pairs), of(&[(count, "P1")])].concat();
    has_any(coarse("itemsets", "", "people", &alone(2)), &["P", "P + Q", "P + R", "P + Q + R"]);
    assert!(coarse("itemsets", "", "people", &alone(5)).is_empty());
    // Neither is 100 - 68 - 58 + 28.
    let neither = of(&[(40, "P1"), (30, "Q1"), (28, "P1 Q1"), (2, "")]);
    has_any(coarse("itemsets", "", "people", &neither), &["P", "Q", "P + Q"]);
    // The same among the others, with R always beside P.
    let mut kinds = of(&[(30, "P1 R1"), (30, "Q1"), (30, "P1 Q1 R1"), (30, "")]);
    kinds.extend([
        (40, "b,,", "P1 R1"),
        (30, "b,,", "Q1"),
        (28, "b,,", "P1 Q1 R1"),
        (2, "b,,", ""),
    ]);
    let closed = coarse("itemsets", r#"cases: arm = "a"  closed: true  rank_by: a"#, "b", &kinds);
    has_any(closed, &["P + R", "Q", "P + Q + R"]);
    // Neither is 102 - 80 - 80 + 30 + 20 + 10.
    let orders = [(30, "P1 Q2"), (20, "Q1 P2"), (10, "P1 Q1"), (20, "P1"), (20, "Q1"), (2, "")];
    has_any(
        coarse("sequences", "", "people", &of(&orders)),
        &["P", "Q", "P > Q", "Q > P", "P + Q"],
    );
    // P > Q without R is 32 - 20 - 10.
    let longer = [(20, "P1 Q2 R3"), (10, "R1 P2 Q3"), (2, "P1 Q2"), (40, "Q1 P2"), (50, "R1")];
    let longer = [of(&longer), of(&[(50, "P1"), (50, "Q1"), (50, "")])].concat();
    has_any(coarse("sequences", "", "people", &longer), &["P > Q", "P > Q > R", "R > P > Q"]);
}

/// With masking the counts come from a second search, for the people of the published patterns.
#[test]
fn with_masking_every_count_is_within_its_step_of_the_mined_one() {
    let study = format!(
        "analysis visit = itemsets {{ {SHARED} }}
         analysis person = itemsets {{ {SHARED}  per: person }}
         analysis once = sequences {{ {SHARED} }}
         analysis gaps = sequences {{ {SHARED}  onsets: all  max_gap: 2 days }}"
    );
    let mut compared = 0;
    for seed in 200..204 {
        let folder = random_people(seed).1;
        let full = folder.results(&study);
        folder.write("data.toml", folder.read("data.toml").replace("min_cell = 1", "min_cell = 2"));
        let masked = folder.results(&study);
        for name in ["visit", "person", "once", "gaps"] {
            let counts = mined(&full[name]);
            for row in masked[name]["tables"]["patterns"].as_array().unwrap() {
                for (column, count) in
                    ["a", "b"].into_iter().zip(counts[row["key"].as_str().unwrap()])
                {
                    let Some(published) = row[column].as_u64() else { continue };
                    let step = row["approximate"][column].as_u64().unwrap_or(0);
                    assert!(2 * published.abs_diff(count) <= step, "seed {seed}, {name}: {row}");
                    compared += 1;
                }
            }
        }
    }
    assert!(compared > 200);
}

/// P is the 20 with P and Q, and 2 more. Above the 21 with R, it could not be 20 or 21.
#[test]
fn the_order_of_rows_follows_from_their_published_counts() {
    let kinds = [(20, "P1 Q2"), (2, "P1"), (10, "Q1"), (21, "R1"), (30, "")];
    let folder = site("", &kinds.map(|(count, events)| (count, "a,,", events)));
    let results = folder
        .results("analysis s = itemsets { cohort: everyone  items: codes_of(dx)  per: person }");
    let patterns = results["s"]["tables"]["patterns"].as_array().unwrap();
    let keys = patterns.iter().map(|row| cells(row, &["key", "people"]));
    assert_eq!(Value::from_iter(keys), json!([["Q", 30], ["R", 21], ["P", 20], ["P + Q", 20]]));
    let report = folder.read("reports/s/report.md");
    assert!(report.find("| R | 21 |").unwrap() < report.find("| P | about 20 |").unwrap());
}

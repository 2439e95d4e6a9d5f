//! `trial`: its numbers against R, its refusals, and strategies that cannot be estimated.

use serde_json::{Value, json};

use crate::against_r::agrees_with_r;
use crate::folder::Folder;
use crate::methods::{assert_near, assert_prints};
use crate::report_files::{cells, row};

const MAPPING: &str = r#"
data_end = 2010-03-02
[people]
file = "people.csv"
id = "id"
numbers = ["frail"]
[[events]]
file = "events.csv"
person = "id"
date = { days = "day", since = 2010-01-01 }
system = "dx"
code = "code"
value = "value"
"#;
const COMMON: &str = "cohort c { index: 2010-01-01 }\ncodes drug = dx[D]\noutcome o = dx[E]\n";

/// So many people of each kind, with their `frail` and their events, as in `D3` for D on day 3.
fn people(min_cell: u32, kinds: &[(usize, &str, &str)]) -> Folder {
    let mut people = "id,frail\n".to_owned();
    let mut events = "id,code,day,value\n".to_owned();
    let each = kinds.iter().flat_map(|kind| std::iter::repeat_n(kind, kind.0));
    for (id, (_, frail, history)) in each.enumerate() {
        people += &format!("{id},{frail}\n");
        for (code, day) in history.split_whitespace().map(|event| event.split_at(1)) {
            events += &format!("{id},{code},{day},{frail}\n");
        }
    }
    let mapping = format!("min_cell = {min_cell}{MAPPING}");
    Folder::with(&[("data.toml", &mapping), ("people.csv", &people), ("events.csv", &events)])
}

fn study(settings: &str) -> String {
    let usual = "cohort: c  treatment: drug  outcome: o  at: 30 days  resamples: 20";
    format!("{COMMON}analysis t = trial {{ {usual}  {settings} }}")
}

fn risk(results: &Value, arm: &str) -> Value {
    cells(row(&results["t"], "risk", &format!("{arm} / 30 days")), &["risk", "reason"])
}

/// Three quarters of the frail start, and a quarter of the others. Their risks are 0.5 and 0.1 without
/// the drug, and 0.4 and 0.2 with it. `mark` is an event that only the frail have.
fn confounded(min_cell: u32, mark: &str) -> Folder {
    let [treated, both, ill] = ["D0", "D0 E20", "E20"].map(|rest| format!("{mark} {rest}"));
    let frail = [(36, "1", &*treated), (24, "1", &both), (10, "1", mark), (10, "1", &ill)];
    let others = [(16, "0", "D0"), (4, "0", "D0 E20"), (54, "0", ""), (6, "0", "E20")];
    people(min_cell, &[&frail[..], &others].concat())
}

#[test]
fn weights_risks_and_balance_are_within_a_millionth_of_r_on_person_days() {
    agrees_with_r("trial", "trial.csv", 80);
}

/// By hand: with no grace, and a saturated model, the weights standardise to the whole cohort.
#[test]
fn without_grace_it_is_standardisation_and_subgroups_have_their_own_risks() {
    let folder = confounded(1, "");
    let study = study("grace: 0 days  adjust: frail  subgroups: frail = 1");
    let results = folder.results(&study);
    let trial = &results["t"];
    for (arm, unweighted) in [("untreated", 0.2), ("treated", 0.35)] {
        let key = format!("{arm} / 30 days");
        assert_near(row(trial, "risk", &key), &[("risk", 0.3)]);
        assert_near(row(trial, "unweighted", &key), &[("risk", unweighted)]);
        assert_near(row(trial, "restricted_mean", &key), &[("days", 27.0)]);
        assert_near(row(trial, "arms", arm), &[("deviated", 80.0), ("max_weight", 4.0)]);
    }
    assert_near(
        row(trial, "balance", "frail"),
        &[("exposed_before", 75.0), ("exposed_after", 50.0)],
    );
    let subgroups = trial["tables"]["subgroups"].as_array().expect("it is a table");
    assert_near(&subgroups[0], &[("n", 80.0), ("risk_untreated", 0.1), ("difference", 0.1)]);
    assert_near(&subgroups[1], &[("ratio", 0.8), ("events_treated", 24.0)]);
    assert_prints(&folder, "Treated: start “Drug” on the index day");

    let first = folder.read("reports/s/results.json");
    folder.studyc(&["run", "s.study", "--threads", "1"]).exits(0);
    assert_eq!(folder.read("reports/s/results.json"), first);
}

/// The frail are in hospital on the index day alone, so day 1's value would adjust for nothing.
#[test]
fn a_start_on_the_index_day_is_modelled_by_that_days_values() {
    let results = confounded(1, "H0").results(&study("grace: 0 days  adjust: dx[H] on now"));
    assert_near(row(&results["t"], "risk", "treated / 30 days"), &[("risk", 0.3)]);
}

#[test]
fn an_event_before_a_start_or_on_its_day_counts_in_both_arms() {
    let kinds = [(3, "0", "E4"), (2, "0", "D5 E5"), (12, "0", "D10"), (4, "0", "D10 E11")];
    let later = [(20, "0", ""), (7, "0", "D11 E20"), (1, "0", "E11"), (6, "0", "D-5")];
    let folder = people(1, &[&kinds[..], &later].concat());
    let results = folder.results(&study("grace: 10 days"));
    let counts = |arm| cells(row(&results["t"], "arms", arm), &["n", "events", "deviated"]);
    assert_eq!([counts("untreated"), counts("treated")], [json!([55, 6, 23]), json!([55, 9, 34])]);
    assert_eq!(cells(&results["t"]["values"], &["started", "treated_before"]), json!([16, 6]));
    assert_prints(&folder, "Some had the treatment before index");
}

#[test]
fn a_strategy_that_hardly_anyone_follows_has_null_and_the_reason() {
    let cases = [
        ("treated", "fewer than 10 people start treatment within the grace period", [9, 0, 20, 20]),
        ("untreated", "fewer than 10 people are still followed under the strategy", [20, 20, 2, 2]),
        (
            "treated",
            "no one with some values of the confounders starts within the grace period",
            [20, 0, 20, 20],
        ),
        (
            "untreated",
            "everyone with some values of the confounders starts treatment",
            [20, 20, 0, 20],
        ),
    ];
    for (arm, reason, [frail_start, others_start, frail, others]) in cases {
        let starters = [(frail_start, "1", "D0 E40"), (others_start, "0", "D0")];
        let folder = people(1, &[starters, [(frail, "1", "E40"), (others, "0", "")]].concat());
        let results = folder.results(&study("grace: 0 days  adjust: frail"));
        assert_eq!(risk(&results, arm), json!([null, reason]));
        let contrast = row(&results["t"], "contrast", "treated / 30 days");
        assert_eq!(
            cells(contrast, &["difference", "ratio", "reason"]),
            json!([null, null, reason])
        );
        assert_prints(&folder, reason);
    }
}

#[test]
fn an_empty_cohort_has_no_estimates() {
    let study = study("grace: 5 days  adjust: frail  subgroups: frail = 1");
    let study = study.replace("index: 2010-01-01", "index: 2010-01-01  require \"F\": frail > 1");
    let folder = confounded(5, "");
    assert_eq!(risk(&folder.results(&study), "treated"), json!([null, "no one is in the group"]));
    assert_prints(&folder, "there is no one to analyse");
}

#[test]
fn a_value_that_becomes_unknown_is_carried_forward() {
    let starters = [(15, "1", "L-1 D6"), (5, "0", "L-1 D6"), (10, "0", "L-1 D6 E20")];
    let others = [(10, "1", "L-1 E20"), (30, "0", "L-1"), (3, "0", "")];
    let folder = people(1, &[starters, others].concat());
    let [fading, lasting] = ["within 3 days before now", "before now"].map(|window| {
        folder.results(&study(&format!("grace: 6 days  adjust: last(dx[L] {window}).value")))
    });
    assert_eq!(cells(&fading["t"]["values"], &["n", "n_incomplete"]), json!([70, 3]));
    let expected = risk(&lasting, "untreated")[0].as_f64().expect("it has a risk");
    assert_near(row(&fading["t"], "risk", "untreated / 30 days"), &[("risk", expected)]);
}

#[test]
fn designs_that_look_ahead_or_make_no_sense_are_refused() {
    let folder = confounded(1, "");
    let usual = study("grace: 5 days");
    let with = |setting: &str| study(&format!("grace: 5 days  {setting}"));
    let treatment =
        |events: &str| usual.replace("treatment: drug", &format!("treatment: {events}"));
    let cases = [
        (treatment("last(drug)"), "this treatment is known only after it starts"),
        (treatment("drug where count(drug) > 1"), "this treatment is known only after it starts"),
        (treatment("dx[D, E]"), "this treatment holds the outcome itself"),
        (with("adjust: dx[H] after index"), "use `dx[H] before now`"),
        (with("stay_on: episodes(drug, gap: 30 days) covering now"), "grace"),
        (with("stay_on: drug before index"), "`stay_on:` takes a condition on `now`"),
        (with("subgroups: dx[H] before now"), "cannot change with `now`"),
        (usual.replace("resamples: 20", "resamples: 1"), "takes from 20 to 2000"),
        (
            usual.replace("o = dx[E]", "o { event: dx[E]  risk: at least 6 days after index }"),
            "a trial follows its outcome from index",
        ),
        (
            usual.replace("cohort: c", "cohort: w")
                + "\nanalysis w = match { cohort: c  exposure: drug on index  propensity: frail }",
            "`trial` cannot run on a sample",
        ),
        (
            format!(
                "{COMMON}analysis m = cox {{ cohort: c  outcome: o  exposure: drug within 14 days after index }}"
            ),
            "use `trial` with `treatment: drug` and `grace: 14 days`",
        ),
    ];
    for (study, words) in cases {
        folder.run(&study).exits(1).says(words);
    }
}

/// Two have the event within the grace period. Neither had started, and both are frail.
#[test]
fn the_report_does_not_tell_what_a_few_who_left_early_were() {
    let kinds = [(41, "1", "D3"), (62, "1", ""), (2, "1", "E5"), (33, "0", "D3"), (54, "0", "")];
    let results = people(5, &kinds).results(&study("grace: 10 days  subgroups: frail = 1"));
    let trial = &results["t"];
    assert_eq!(trial["tables"]["subgroups"][0]["events_treated"], "masked");
    let started =
        [&trial["values"]["started"], &row(trial, "weights", "treated / end of grace")["n"]];
    assert_ne!(started, [74, 74]);
}

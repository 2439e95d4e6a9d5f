//! What a model says of a few people, and what it costs the other tables that it leaves them out.

use serde_json::Value;

use crate::folder::Folder;
use crate::made_up_site::site;
use crate::report_files::{report_files, row};

/// Three people have the grade z, and so many of them are in the arm a.
fn with_rare_grade(cases: u64, others_of_grade_y: u64) -> Folder {
    let common = [(30, "a,x,0", ""), (25, "b,x,0", ""), (20, "a,x,1", ""), (35, "b,x,1", "")];
    let of_y = [(28, "a,y,0", ""), (others_of_grade_y, "b,y,1", "")];
    let rare = [(cases, "a,z,1", ""), (3 - cases, "b,z,1", "")];
    site("", &[&common[..], &of_y, &rare].concat())
}

const LOGISTIC: &str = "analysis m = logistic { cohort: everyone  outcome: arm = \"a\"  exposure: dose  adjust: grade }";

#[test]
fn firths_method_does_not_tell_that_a_few_people_all_have_one_outcome() {
    for cases in [0, 1] {
        let folder = with_rare_grade(cases, 22);
        let model = &folder.results(LOGISTIC)["m"];
        assert_eq!(row(model, "adjusted", "dose")["method"], "masked");
        assert_eq!(row(model, "crude", "grade=y")["method"], "masked");
        assert_eq!(row(model, "crude", "dose")["method"], "maximum likelihood");
        let report = &report_files(&folder)["report.md"];
        assert!(!report.contains('†') && report.contains("They are not marked"));
    }
}

#[test]
fn firths_method_is_named_where_a_large_group_calls_for_it() {
    let model = &with_rare_grade(1, 0).results(LOGISTIC)["m"];
    assert_eq!(row(model, "adjusted", "dose")["method"], "Firth");
}

/// The 20 of the arm b have a standard deviation of 100 √(20 / 19), and 3 of those over 20 is 15.4.
/// The pooled one is 22, by which the step would be 5.
#[test]
fn a_standardised_mean_is_rounded_by_the_spread_of_its_own_group() {
    let kinds = [(200, "a,,499", ""), (200, "a,,501", ""), (10, "b,,403", ""), (10, "b,,603", "")];
    let study =
        "analysis m = linear { cohort: everyone  outcome: dose  exposure: arm  marginal: true }";
    let model = &site("", &kinds).results(study)["m"];
    for (table, column) in [("marginal", "exposed"), ("crude", "coefficient")] {
        assert_eq!(row(model, table, "arm=b")["approximate"][column], 20);
    }
}

/// 400 people who are followed for 100 days, but for the first so many, whose `exit` is given.
/// A fifth have an event, on the days from 11 to 50.
fn followed(few: usize, exit: i32, dies: bool) -> Folder {
    let mut people = "id,arm,grade,entry,exit,death\n".to_owned();
    let mut events = "id,code,day\n".to_owned();
    for id in 0..400 {
        let exit = if id < few { exit } else { 100 };
        let death = if id < few && dies { exit.to_string() } else { String::new() };
        let arm = ["a", "b"][id % 2];
        let grade = ["x", "y", "z"][id % 3];
        people += &format!("{id},{arm},{grade},-10,{exit},{death}\n");
        if id % 5 == 4 {
            events += &format!("{id},P,{}\n", 11 + id / 10);
        }
    }
    let [entry, exit, death, day] = ["entry", "exit", "death", "day"]
        .map(|column| format!("{{ days = '{column}', since = 2010-01-01 }}"));
    let mapping = format!(
        "[people]\nfile = 'people.csv'\nid = 'id'\ncategories = ['arm', 'grade']
         observed = [{entry}, {exit}]\ndeath = {death}
         [[events]]\nfile = 'events.csv'\nperson = 'id'\nsystem = 'dx'\ncode = 'code'\ndate = {day}"
    );
    Folder::with(&[("data.toml", &mapping), ("people.csv", &people), ("events.csv", &events)])
}

fn is_exact(row: &Value, column: &str) -> bool {
    row[column].is_number() && row["approximate"][column].is_null()
}

#[test]
fn a_few_with_no_time_at_risk_leave_table_one_exact() {
    let study = "cohort c { index: 2010-01-01 }
                 outcome o { event: dx[P] }
                 analysis m = cox { cohort: c  outcome: o  exposure: arm  adjust: grade }
                 analysis t = describe { cohort: c  by: arm  variables: grade }";
    let found = followed(2, 0, false).results(study);
    let summary = found["t"]["tables"]["summary"].as_array().expect("it has rows");
    assert!(summary.len() == 12 && summary.iter().all(|row| is_exact(row, "n")), "{summary:?}");
    assert_eq!(found["m"]["values"]["n_not_at_risk"], "masked");
    assert!(found["m"]["approximate"]["n"].is_number());
    let exposed = row(&found["m"], "adjusted", "arm=b");
    assert!(!is_exact(exposed, "n") && is_exact(exposed, "events"));
}

/// Were the 400 those at risk and those with an event, the two who die would do so later.
#[test]
fn numbers_at_risk_and_events_do_not_tell_when_a_few_died() {
    let study = "cohort c { index: 2010-01-01 }
                 outcome o { event: dx[P]  competing: death }
                 analysis s = survival { cohort: c  outcome: o  at: 60 days }";
    let found = &followed(2, 90, true).results(study)["s"];
    let risk = row(found, "risk", "all / 60 days");
    assert_eq!((&found["values"]["n"], &risk["events"]), (&400.into(), &80.into()));
    assert!(risk["at_risk"].is_number() && !is_exact(risk, "at_risk"));
}

/// All 30 of the arm a are matched, so the sample has 30 sets of `ratio` + 1. Whatever the number
/// without a dose, the model's `n` must read the same, or its remainder would tell that number.
#[test]
fn whole_matched_sets_do_not_tell_how_many_a_model_leaves_out() {
    for ratio in [1, 4] {
        let study = format!(
            "analysis sets = match {{ cohort: everyone  exposure: arm = \"a\"  on: grade  ratio: {ratio} }}
             analysis m = logistic {{ cohort: sets  outcome: dx[Y]  exposure: arm  adjust: dose }}"
        );
        let sizes = [1, 2, 3, 4].map(|few| {
            let exposed = [(few, "a,x,", ""), (15 - few, "a,x,1", ""), (15, "a,x,3", "Y1")];
            let others = [(100, "b,x,2", "Y1"), (100, "b,x,4", "")];
            let model = site("", &[&exposed[..], &others].concat()).results(&study)["m"].take();
            assert_eq!(model["values"]["n_incomplete"], "masked");
            [model["values"]["n"].clone(), model["approximate"]["n"].clone()]
        });
        assert!(sizes.iter().all(|size| *size == sizes[0]), "{sizes:?}");
    }
}

/// The grade z is only in the arm a, so the score is Firth's.
#[test]
fn the_caution_of_a_separated_score_does_not_tell_the_arm_of_a_few() {
    let study =
        "analysis w = weight { cohort: everyone  exposure: arm = \"a\"  propensity: grade }";
    for (people, is_told) in [(4, false), (5, true)] {
        let common = [(30, "a,x,", ""), (40, "b,x,", ""), (35, "a,y,", ""), (20, "b,y,", "")];
        let folder = site("", &[&common[..], &[(people, "a,z,", "")]].concat());
        folder.results(study);
        let files = report_files(&folder);
        assert_eq!(files.values().any(|text| text.contains("Firth")), is_told);
    }
}

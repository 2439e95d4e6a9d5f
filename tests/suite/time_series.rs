//! `time_series` against R and a series by hand, and where it has no answer.

use crate::against_r::agrees_with_r;
use crate::folder::Folder;
use crate::made_up_site::site;
use crate::methods::{assert_near, assert_prints};
use crate::report_files::row;

const FOLLOWED: &str =
    "cohort c { index: 2009-12-31 }\noutcome o { event: dx[A]  repeats: true }\n";

/// Ten people, each with so many events in each month of 2010.
fn monthly(counts: [usize; 8]) -> Folder {
    let firsts = [1, 32, 60, 91, 121, 152, 182, 213].into_iter().zip(counts);
    let days = firsts.flat_map(|(first, count)| first..first + count);
    let events = String::from_iter(days.map(|day| format!("A{day} ")));
    site(
        "min_cell = 1\ndata_end = 2010-08-31",
        &[(4, "a,x,", &events), (3, "b,x,", &events), (3, "c,x,", &events)],
    )
}

#[test]
fn steps_slopes_and_errors_are_within_a_millionth_of_glm_and_sandwich() {
    agrees_with_r("interrupted", "interrupted.csv", 70);
}

/// March to May and June to August both have 92 days. The first three months are symmetrical in
/// counts and days, and the last three have one rate, so neither line slopes: the step is 92 / 23.
#[test]
fn a_step_between_two_level_lines_is_the_ratio_of_their_rates() {
    let folder = monthly([0, 0, 9, 5, 9, 30, 31, 31]);
    let results = folder.results(
        "cohort c { index: 2010-02-28 }\noutcome o { event: dx[A]  repeats: true }
         analysis a = time_series { cohort: c  outcome: o  change: 2010-06-01  season: false }",
    );
    assert_near(row(&results["a"], "effects", "step"), &[("rate_ratio", 4.0)]);
    assert_near(row(&results["a"], "effects", "slope"), &[("rate_ratio", 1.0)]);
    assert_near(row(&results["a"], "model", "2010-07"), &[("counterfactual", 365_250.0 / 4.0)]);
    assert_prints(&folder, "fewer than 8 periods");
}

#[test]
fn a_series_that_allows_no_answer_says_why() {
    let folder = monthly([3, 4, 2, 5, 0, 0, 0, 0]);
    for (settings, reason) in [
        ("change: 2010-03-01", "fewer than 3 periods come before"),
        ("change: 2020-01-01", "fewer than 3 periods come after"),
        ("change: 2010-05-01", "seasons take more than a year"),
        ("change: 2010-05-01  season: false", "one side of the change has no events"),
        ("change: 2010-04-01  season: false", "too few periods have an event"),
        ("change: 2010-04-01  by: grade", "fewer than two groups"),
    ] {
        let results = folder.results(&format!(
            "{FOLLOWED}analysis a = time_series {{ cohort: c  outcome: o  {settings} }}"
        ));
        assert!(row(&results["a"], "effects", "step")["rate_ratio"].is_null());
        assert_prints(&folder, reason);
    }
}

#[test]
fn a_design_without_a_fair_comparison_is_refused() {
    let folder = monthly([3; 8]);
    for (settings, words) in [
        ("change: 2009-01-01", "follow-up starts after the change"),
        ("change: index", "takes one date"),
        ("change: 2010-05-01  by: arm", "must form two groups"),
        ("change: 2010-05-01  by: later", "allow_look_ahead"),
    ] {
        let analysis = format!("analysis a = time_series {{ cohort: c  outcome: o  {settings} }}");
        let study = format!("{FOLLOWED}define later = dx[B] after index\n{analysis}");
        folder.run(&study).exits(1).says(words);
    }
}

//! The case series and the case-crossover: against R, by hand, and what they refuse.

use serde_json::json;

use crate::against_r::agrees_with_r;
use crate::folder::Folder;
use crate::made_up_site::{Kind, site};
use crate::report_files::{cells, row};

const COMMON: &str = r#"
    param last = 10 days
    codes vaccine = dx[V]  codes fit = dx[F]
    cohort c { index: 2009-12-31  until: index + 100 days }
    outcome o = fit
    define w = vaccine 1 day to last before now"#;

/// Everyone has 10 exposed days of 100, from day 41.
const KINDS: [Kind; 4] = [
    (20, "a,x,1", "V40 F41 F90"),
    (10, "b,x,1", "V40 F50"),
    (45, "a,x,1", "V40 F20"),
    (25, "b,x,1", "V40"),
];

fn people(min_cell: u64, kinds: &[Kind]) -> Folder {
    site(&format!("min_cell = {min_cell}\ndata_end = 2010-12-31"), kinds)
}

#[test]
fn both_designs_are_within_a_millionth_of_gnm_and_clogit() {
    agrees_with_r("series", "series.csv", 50);
}

/// With equal times the ratio is (30 / 10) / (45 / 90), and with the repeats (30 / 10) / (65 / 90).
#[test]
fn observation_goes_on_after_an_event_and_only_the_first_counts_unless_it_repeats() {
    people(1, &KINDS).results(&format!(
        r#"{COMMON}
        outcome all {{ event: fit  repeats: true }}
        analysis once = sccs {{ cohort: c  outcome: o  exposure: w  vary: last = 5 days }}
        analysis every = sccs {{ cohort: c  outcome: all  exposure: w }}
        expect once.cases = 75
        expect once.events = 75
        expect once.adjusted["w"].days = 750
        expect once.adjusted["w"].rate_ratio = 6.0000
        expect once.vary["last = 5 days / w"].rate_ratio = 6.9091
        expect every.events = 95
        expect every.adjusted["w"].rate_ratio = 4.1538"#
    ));
}

#[test]
fn the_checks_find_events_that_put_off_exposure_or_come_at_the_end() {
    let kinds = [(40, "a,x,1", "V40 F95"), (10, "a,x,1", "V40 F45"), (10, "a,x,1", "V40 F5")];
    let analysis = "analysis a = sccs { cohort: c  outcome: o  exposure: w }";
    let results = people(1, &kinds).results(&format!("{COMMON}\n{analysis}"));
    let checks = ["ends_observation", "delays_exposure", "prompts_exposure"];
    let found =
        checks.map(|check| cells(row(&results["a"], "checks", check), &["events", "verdict"]));
    assert_eq!(json!(found), json!([[40, "fail"], [0, "fail"], [0, "pass"]]));
}

/// The events outside all windows follow from the total, and those of one window from the ratio.
#[test]
fn a_few_events_outside_the_windows_cannot_be_worked_out() {
    let kinds = [(41, "a,x,1", "V40 F45"), (33, "a,x,1", "V40 F55"), (2, "a,x,1", "V40 F5")];
    let results = people(5, &kinds).results(&format!(
        "{COMMON}
        define later = vaccine 11 to 20 days before now
        analysis a = sccs {{ cohort: c  outcome: o  exposure: w, later }}"
    ));
    let rows = ["w", "later"].map(|key| row(&results["a"], "adjusted", key));
    assert!(rows.iter().all(|row| row["rate_ratio"] == "masked"), "{rows:?}");
    assert!(rows.iter().any(|row| row["approximate"]["events"].is_number()), "{rows:?}");
}

#[test]
fn the_cases_of_the_subgroups_do_not_tell_that_a_rare_one_has_none() {
    let kinds = [&KINDS[..], &[(31, "b,x,1", "V40 F70"), (2, "c,x,1", "V40")]].concat();
    let analysis = "analysis a = sccs { cohort: c  outcome: o  exposure: w  subgroups: arm }";
    let results = people(5, &kinds).results(&format!("{COMMON}\n{analysis}"));
    let rows = ["w / arm=a", "w / arm=b"].map(|key| row(&results["a"], "subgroups", key));
    assert!(rows.iter().any(|row| row["approximate"]["cases"].is_number()), "{rows:?}");
}

#[test]
fn an_outcome_that_ends_every_observation_is_refused() {
    let kinds = [(8, "a,x,1", "V40 F45 Z45"), (8, "a,x,1", "V40 F80 Z81")];
    let study = "cohort alive from c { until: first(dx[Z]) }
        analysis a = sccs { cohort: alive  outcome: o  exposure: w }";
    people(1, &kinds).run(&format!("{COMMON}\n{study}")).exits(1).says("always ends observation");
}

#[test]
fn a_case_series_may_look_ahead_at_exposure_but_not_depend_on_the_event() {
    let folder = people(1, &KINDS);
    let run = |cohort: &str, settings: &str| {
        let analysis = format!("analysis a = sccs {{ cohort: d  outcome: o  {settings} }}");
        folder.run(&format!("{COMMON}\ncohort d from c {{ {cohort} }}\n{analysis}"))
    };
    let ahead = "exposure: w  adjust: vaccine 1 to 7 days after now";
    run(r#"require "V": vaccine after index  require "F": fit after index"#, ahead).exits(0);
    for (cohort, message) in [
        ("until: first(fit after index)", "the days observed depend on the outcome"),
        (r#"require "F": fit after first(vaccine)"#, "chooses cases by when"),
        (r#"require "F": fit within 50 days after index"#, "chooses cases by when"),
    ] {
        run(cohort, "exposure: w").exits(1).says(message);
    }
    let timed = "outcome soon = fit within 30 days after vaccine
        analysis a = sccs { cohort: c  outcome: soon  exposure: w }";
    folder.run(&format!("{COMMON}\n{timed}")).exits(1).says("chooses cases by when");
    for (settings, message) in [
        ("exposure: w and not (fit before now)", "made from the outcome"),
        ("exposure: vaccine after index", "does not depend on `now`"),
        ("exposure: days_between(index, now)", "can change on any day"),
        ("exposure: w  subgroups: vaccine before now", "cannot change with `now`"),
    ] {
        run(r#"require "F": true"#, settings).exits(1).says(message);
    }
}

/// 30 cases are exposed only at index and 10 only before; among the time controls, 12 and 8.
#[test]
fn time_controls_divide_the_odds_ratio_by_their_own() {
    let kinds = [
        (30, "a,x,1", "V95 F100"),
        (10, "a,x,1", "V45 F100"),
        (7, "a,x,1", "V45 V95 F100"),
        (12, "b,x,1", "V95"),
        (8, "b,x,1", "V45"),
    ];
    let folder = people(1, &kinds);
    let study = |exposure: &str| {
        format!(
            r#"codes vaccine = dx[V]  codes fit = dx[F]
            cohort cases {{ index: first(fit) }}
            cohort others {{ index: 2010-04-10  exclude "Cases": fit }}
            define w = {exposure}
            analysis a = case_crossover {{
              cohort: cases  exposure: w  controls: 50 days  time_controls: others
            }}
            expect a.informative = 40
            expect a.uncorrected["w"].odds_ratio = 3.0000
            expect a.trend["w"].odds_ratio = 1.5000
            expect a.adjusted["w"].odds_ratio = 2.0000
            expect a.adjusted["w"].se = 0.5845"#
        )
    };
    folder.results(&study("vaccine 1 to 10 days before index"));
    folder
        .run(&study("vaccine within 5 days after index"))
        .exits(1)
        .says("past the day of the event");
    folder.run(&study("dx 0 to 10 days before index")).exits(1).says("holds the event itself");
}

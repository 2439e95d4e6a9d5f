//! Designs in which the timing of an event or an exposure would decide who or what is counted.

use std::fmt::Write;

use crate::folder::Folder;
use crate::made_up_site::{Kind, site};

const COMMON: &str = r#"study "S" { data: "data.toml" }
    codes drug = dx[V]  codes fit = dx[F]  codes other = dx[X]
    cohort all { index: 2009-12-31 }
    cohort cases { index: first(fit) }
    cohort starters { index: first(drug)  exclude "Earlier": fit before index }
    cohort fills { index: each(drug) }
    outcome first_fit = fit"#;

fn people(kinds: &[Kind]) -> Folder {
    site("min_cell = 1\ndata_end = 2010-12-31", kinds)
}

/// Each of the declarations, with the words of its refusal, or none if it is sound.
fn judge(analysis: &str, designs: &[(&str, &str)]) {
    let folder = people(&[(1, "a,x,1", "V1 F2 X3")]);
    for (declarations, refusal) in designs {
        folder.write("s.study", format!("{COMMON}\n{declarations}\n{analysis}"));
        let ran = folder.studyc(&["check", "s.study"]);
        let is_as_expected = match *refusal {
            "" => ran.stdout.contains("no errors") || ran.stderr.contains("no errors"),
            words => ran.stderr.contains(words),
        };
        assert!(is_as_expected, "{declarations}\n{}", ran.stderr);
    }
}

#[test]
fn a_case_series_may_not_keep_to_events_on_some_of_its_days() {
    let analysis =
        "analysis a = sccs { cohort: c  outcome: o  exposure: drug 1 to 9 days before now }";
    let by_time = "chooses cases by when their event came";
    judge(
        &format!("outcome o = fit  {analysis}"),
        &[
            (r#"cohort c from all { require "A": fit from 2010-03-01 to 2010-12-31 }"#, by_time),
            (r#"cohort c from all { require "A": fit before 2010-06-01 }"#, by_time),
            (r#"cohort c from all { require "A": month(first(fit)) = 3 }"#, by_time),
            (r#"cohort c from all { require "A": fit where start < index + 9 days }"#, by_time),
            (r#"cohort c from all { require "A": fit at least 9 days after index }"#, by_time),
            (r#"cohort c { index: 2008-06-01  require "A": year(first(fit)) = 2010 }"#, by_time),
            (r#"cohort c from all { require "A": starters }"#, by_time),
            ("cohort c from starters { index: index - 1 year }", by_time),
            (r#"cohort c from all { require "A": first(drug or fit).code = "V" }"#, by_time),
            (
                r#"cohort c from all { require "A": fit from index to earliest(exit, 2011-01-01) }"#,
                "",
            ),
            (
                r#"cohort c { index: first(drug) - 9 days  exclude "A": fit before index + 9 days }"#,
                by_time,
            ),
            (r#"cohort c from all { require "A": fit from 2010-01-01 to 2010-12-31 }"#, ""),
            (r#"cohort c from all { require "A": year(first(fit)) = 2010 }"#, ""),
            (r#"cohort c from all { require "A": fit from index to exit }"#, ""),
            (r#"cohort c from all { require "A": fit before 2010-06-01  until: 2010-05-31 }"#, ""),
            (r#"cohort c from all { require "A": (drug before 2010-06-01) and fit }"#, ""),
            (r#"cohort c from starters { require "A": fit after index }"#, ""),
            ("cohort c from starters { index: index + 9 days }", ""),
        ],
    );
    judge(
        &format!("cohort c {{ index: 2009-12-31 }}  {analysis}"),
        &[
            ("outcome o = fit from 2010-03-01 to 2010-06-01", by_time),
            ("outcome o = fit where (drug within 9 days before this)", by_time),
            ("outcome o = fit where (other within 9 days after this)", ""),
            ("outcome o = fit not within 30 days after fit", ""),
            ("outcome o = (fit before 2010-06-01) or (other on or after 2010-06-01)", ""),
            ("outcome o = (fit before 2010-06-01) or (other on or after 2010-07-01)", by_time),
        ],
    );
}

#[test]
fn an_exposure_that_is_placed_on_index_has_the_records_of_that_index() {
    judge(
        "analysis a = sccs { cohort: c  outcome: first_fit  exposure: now >= index + 30 days }",
        &[
            (
                r#"cohort c { index: first(drug) - 30 days  require "A": starters }"#,
                "chooses cases",
            ),
            (r#"cohort c { index: first(drug) - 30 days  require "A": fills }"#, ""),
        ],
    );
}

#[test]
fn the_mend_for_a_score_that_holds_the_outcome_keeps_the_score() {
    let folder = people(&[(1, "a,x,1", "V1")]);
    folder.write("data.toml", folder.read("data.toml").replace("'dx'", "'icd10'"));
    let study = "cohort c { index: 2009-12-31 }  outcome o = icd10[I63]
        analysis a = cox { cohort: c  outcome: o  split: icd10  exposure: charlson(icd10 on or before now) }";
    folder.run(study).exits(1).says("charlson(icd10 before now)");
}

#[test]
fn a_rate_counts_no_day_on_which_its_outcome_cannot_happen() {
    let by_date = "keeps to some dates";
    let designs = [
        ("outcome o = fit within 90 days after index", "window ends"),
        (
            "outcome o { event: fit 1 to 90 days after index  risk: 1 to 200 days after index }",
            "window ends",
        ),
        ("outcome o = fit at least 30 days after index", "window starts after"),
        ("outcome o = fit before 2010-09-01", by_date),
        ("outcome o = fit where start > 2010-03-01", by_date),
        ("outcome o = fit before earliest(exit, 2010-09-01)", by_date),
        ("outcome o { event: fit  risk: within 90 days after index }", ""),
        ("outcome o { event: fit before 2010-09-01  risk: within 90 days after index }", ""),
        ("outcome o = fit from 2010-01-01 to 2010-12-31", ""),
        ("outcome o = other or (fit within 30 days after index)", ""),
        ("outcome o = (fit before 2010-06-01) or (other on or after 2010-06-01)", ""),
    ];
    judge("analysis a = incidence { cohort: all  outcome: o }", &designs);
    judge(
        "analysis a = time_series { cohort: all  outcome: o  change: 2010-06-01 }",
        &designs[..7],
    );
    judge("analysis a = poisson { cohort: all  outcome: o  exposure: arm }", &designs[3..7]);
}

#[test]
fn a_limit_on_an_outcome_falls_at_one_point_of_the_time_scale_for_everyone() {
    let by_date = "outcome o = fit before 2010-09-01";
    let by_index = "outcome o = fit within 90 days after index";
    let [dates, window] = ["keeps to some dates", "window ends"];
    for (analysis, of_date, of_index) in [
        ("survival { cohort: starters", dates, ""),
        ("survival { cohort: all", "", ""),
        ("survival { cohort: all, later", dates, ""),
        ("cox { exposure: arm  cohort: starters", dates, ""),
        ("cox { exposure: arm  cohort: starters  time: calendar", "", window),
        ("cox { exposure: arm  cohort: all  time: calendar", "", ""),
        ("cox { exposure: arm  cohort: all  time: last(drug before index)", dates, window),
        ("risk_sets { cohort: starters", "", window),
        ("trial { treatment: other  grace: 30 days  at: 1 year  cohort: starters", dates, ""),
    ] {
        judge(
            &format!(
                "cohort later {{ index: 2010-02-01 }}  analysis a = {analysis}  outcome: o }}"
            ),
            &[(by_date, of_date), (by_index, of_index)],
        );
    }
}

#[test]
fn a_case_crossover_may_not_choose_cases_by_when_they_were_exposed() {
    let analysis = |more: &str| {
        format!(
            "analysis a = case_crossover {{ cohort: c  exposure: drug 1 to 10 days before index  controls: 50 days  {more} }}"
        )
    };
    let by_time = "chooses cases by when they were exposed";
    judge(
        &analysis(""),
        &[
            (r#"cohort c from cases { exclude "A": drug 31 to 400 days before index }"#, by_time),
            (r#"cohort c from cases { require "A": drug within 59 days before index }"#, by_time),
            (r#"cohort c from cases { require "A": first(drug) > index - 1 year }"#, by_time),
            (r#"cohort c from cases { exclude "A": drug before 2010-02-01 }"#, by_time),
            (r#"cohort c from cases { require "A": fills within 30 days before index }"#, by_time),
            ("cohort c { index: first(fit within 30 days after drug) }", by_time),
            ("cohort c from starters { index: first(fit within 30 days after index) }", by_time),
            (r#"cohort c from cases { require "A": drug within 60 days before index }"#, ""),
            (r#"cohort c from cases { require "A": drug on or before index }"#, ""),
            (
                r#"cohort c from cases { require "A": drug  exclude "B": other within 9 days before index }"#,
                "",
            ),
            ("cohort c from starters { index: first(fit after index) }", ""),
        ],
    );
    judge(
        &format!("cohort c {{ index: first(fit) }}  {}", analysis("subgroups: s")),
        &[
            ("define s = drug within 30 days before index", by_time),
            ("define s = other within 30 days before index", ""),
        ],
    );
}

#[test]
fn a_case_crossover_reads_as_much_history_on_each_day() {
    let by_history = "leaves cases out by their history";
    judge(
        "analysis a = case_crossover { cohort: cases  exposure: w  controls: 50 days }",
        &[
            ("define w = days_between(last(drug before index), index) <= 10", by_history),
            ("define w = last(drug 1 to 90 days before index) >= index - 10 days", by_history),
            ("define w = drug before index", "has no first day"),
            (
                "define w = coalesce(days_between(last(drug before index), index), 999)",
                "has no first day",
            ),
            ("define w = last(drug 1 to 50 days before index) >= index - 10 days", ""),
            ("define w = (drug before index) and last(drug before index) >= index - 10 days", ""),
        ],
    );
}

/// 30 cases are exposed only at index and 10 only before. The 20 whose control window was not wholly
/// observed would make the odds ratio 5.
#[test]
fn a_case_crossover_needs_observation_however_its_window_is_written() {
    let folder =
        people(&[(30, "a,x,1", "V95 F100"), (10, "a,x,1", "V45 F100"), (20, "a,x,1", "V95 F100")]);
    let mut periods = "id,start,end\n".to_owned();
    for id in 0..60 {
        let start = if id < 40 { "2010-02-09" } else { "2010-02-10" };
        _ = writeln!(periods, "{id},{start},2010-12-31");
    }
    folder.write("periods.csv", periods);
    let table = "[observation]\nfile = 'periods.csv'\nperson = 'id'\nstart = 'start'\nend = 'end'";
    folder.write("data.toml", format!("{}\n{table}", folder.read("data.toml")));
    let mut study = format!(
        "{COMMON}\ncohort courses {{ index: each(drug)  until: index + 9 days }}
        cohort by_row {{ index: each(drug)  until: index_row.end + 9 days }}"
    );
    let exposures = [
        "drug 1 to 10 days before index",
        "fills 1 to 10 days before index",
        "first(drug) 1 to 10 days before index",
        "courses covering index - 1 day",
        "by_row covering index - 1 day",
        "episodes(drug, grace: 9 days) covering index - 1 day",
        "(index - 1 day) during episodes(drug, grace: 9 days)",
        "coalesce(days_between(last(drug before index), index), 9999) <= 10",
    ];
    for (at, exposure) in exposures.iter().enumerate() {
        _ = write!(
            study,
            r#"
            define w{at} = {exposure}
            analysis a{at} = case_crossover {{ cohort: cases  exposure: w{at}  controls: 50 days }}
            expect a{at}.n_unobserved = 20
            expect a{at}.adjusted["w{at}"].odds_ratio = 3.0000"#
        );
    }
    folder.write("s.study", study);
    folder.studyc(&["run", "s.study"]).exits(0);
}

#[test]
fn a_symmetry_analysis_sees_through_cohorts_and_screens() {
    let bounds = "follow-up starts or ends by";
    judge(
        "analysis a = symmetry { cohort: c  drug: drug  markers: fit }",
        &[
            (r#"cohort c from all { require "A": starters }"#, "depends on the order"),
            (
                r#"cohort c from all { require "A": drug where (fit after this) }"#,
                "depends on the order",
            ),
            (
                r#"cohort c from all { require "A": first(drug or fit) = first(drug) }"#,
                "depends on the order",
            ),
            (r#"cohort c from all { require "A": drug 1 to 90 days after drug }"#, ""),
            (r#"cohort c from all { require "A": fills }"#, ""),
        ],
    );
    let screen = "analysis a = symmetry { cohort: c  drug: drug  markers: codes_of(screened) }";
    judge(
        screen,
        &[
            ("codes screened = dx  cohort c { index: first(other) - 1 day }", bounds),
            ("codes screened = dx  cohort c from all { until: first(other) }", bounds),
            ("codes screened = dx  cohort c { index: first(other) }", ""),
            ("codes screened = dx except other  cohort c from all { until: first(other) }", ""),
        ],
    );
}

#[test]
fn the_start_of_a_drug_era_is_known_on_its_day() {
    let era = |index: &str, end: &str| {
        format!(
            "cohort era {{ index: each({index})  merge: 0 days
              until: first(episodes(drug, gap: 30 days) covering index).end {end} }}"
        )
    };
    let [sound, longer] = [era("drug", ""), era("drug", "+ 7 days")];
    let [shorter, of_other] = [era("drug", "- 7 days"), era("other", "")];
    let late = "known only after it starts";
    judge(
        "analysis a = trial { cohort: all  treatment: era  grace: 9 days  outcome: first_fit  at: 90 days }",
        &[(&sound, ""), (&longer, ""), (&shorter, late), (&of_other, late)],
    );
    for (exposure, refusal) in
        [("era 1 to 9 days before index", ""), ("era covering index", "sees past")]
    {
        let analysis = format!(
            "analysis a = case_crossover {{ cohort: cases  exposure: {exposure}  controls: 50 days }}"
        );
        judge(&analysis, &[(&sound, refusal)]);
    }
}

/// The outcome's own record ends follow-up, so it enters no weight.
#[test]
fn a_confounder_of_a_trial_may_read_the_day_of_the_outcome() {
    let kinds = [
        (20, "a,x,1", "X2 V5 F40"),
        (25, "a,x,1", "X2 V7"),
        (15, "a,x,1", "V6"),
        (12, "a,x,1", "X2 F8"),
        (14, "a,x,1", "X2"),
        (40, "a,x,1", "F60"),
        (50, "a,x,1", ""),
    ];
    let folder = people(&kinds);
    let [with, without] = ["(fit or other)", "other"].map(|codes| {
        let results = folder.results(&format!(
            "{}
            analysis a = trial {{
              cohort: all  treatment: drug  grace: 9 days  outcome: first_fit
              adjust: {codes} on or before now  at: 90 days  resamples: 20
            }}",
            COMMON.split_once('\n').expect("it has a title").1
        ));
        let risks = results["a"]["tables"]["risk"].as_array().expect("it is a table").clone();
        Vec::from_iter(risks.iter().map(|row| row["risk"].as_f64().expect("it has an estimate")))
    });
    assert_eq!(with.len(), 2);
    assert!(with.iter().zip(&without).all(|(one, other)| (one - other).abs() < 1e-9));
}

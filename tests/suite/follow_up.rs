//! Follow-up, matching and `vary:` on data that can be worked out by hand, or that allows no answer.

use serde_json::{Value, json};

use crate::disclosure::{assert_hides, assert_leaves_open};
use crate::folder::Folder;
use crate::made_up_site::{Kind, site};
use crate::methods::{assert_near, assert_prints};
use crate::report_files::{cells, row};

/// Day 0 is the index, and follow-up ends on day 100.
const COHORT: &str =
    "cohort c { index: 2009-12-31  until: index + 100 days }  outcome ill = dx[Y]\n";

fn unmasked(kinds: &[Kind]) -> Folder {
    site("min_cell = 1", kinds)
}

fn results(folder: &Folder, analyses: &str) -> Value {
    folder.results(&format!("{COHORT}{analyses}"))
}

#[test]
fn a_window_on_now_holds_on_exactly_its_days() {
    let folder = unmasked(&[(1, ",,", "T10 T15 T60 Y70"), (1, ",,", "T99")]);
    let days_exposed = |exposed: &str| {
        let found = results(
            &folder,
            &format!(
                "analysis r = incidence {{ cohort: c  outcome: ill  split: dx[T]  by: {exposed} }}"
            ),
        );
        let yes = row(&found["r"], "rates", "yes");
        ((yes["person_years"].as_f64().unwrap() * 365.25).round(), yes["events"].as_u64().unwrap())
    };
    // Days 11 to 70, and 100.
    assert_eq!(days_exposed("dx[T] before now"), (61.0, 1));
    // Days 11 to 25, 61 to 70, and 100.
    assert_eq!(days_exposed("dx[T] within 10 days before now"), (26.0, 1));
    assert_eq!(days_exposed("now within 10 days after dx[T]"), (26.0, 1));
    // Days 66 to 70, and 66 to 100.
    assert_eq!(days_exposed("now > index + 65 days"), (40.0, 1));
    // Days 13 to 15, 18 to 20, and 63 to 65.
    assert_eq!(days_exposed("dx[T] 3 to 5 days before now"), (9.0, 0));
    // Days 10 to 20, 60 to 65, 99 and 100.
    assert_eq!(
        days_exposed("episodes(dx[T], lasting: 4 days, grace: 2 days) covering now"),
        (19.0, 0)
    );
    // 11 January to 15 February, 2 to 11 March, and 10 April.
    assert_eq!(days_exposed("dx[T] within 1 month before now"), (47.0, 1));
}

/// Each window is set against the same with each person's length written out.
#[test]
fn a_window_on_now_may_have_each_persons_own_length() {
    let events = "T-3 T10 T15 T29 T30 T60 Y97";
    let folder =
        unmasked(&[(1, ",,1", events), (2, ",,2", events), (4, ",,9", "T30"), (8, ",,", events)]);
    for window in [
        "dx[T] within N days before now",
        "dx[T] within N months before now",
        "dx[T] N to 12 days before now",
        "dx[T] at least N weeks before now",
        "dx[T] within N days before now - 2 days",
        "(dx[T] before now) and now - N days > index + 40 days",
        "episodes(dx[T], lasting: 4 days) overlapping now - N days to now",
    ] {
        let fixed =
            [1, 2, 9].map(|n| format!("dose = {n} and ({})", window.replace('N', &n.to_string())));
        let varying = format!("not missing(dose) and ({})", window.replace('N', "dose"));
        let [varying, fixed] =
            [varying, format!("not missing(dose) and (({}))", fixed.join(") or ("))].map(|by| {
                let study = format!(
                    "analysis r = incidence {{ cohort: c  outcome: ill  split: dx[T]  by: {by} }}"
                );
                assert!(
                    !folder
                        .run(&format!("{COHORT}{study}"))
                        .exits(0)
                        .stderr
                        .contains("does not cut"),
                    "{by}"
                );
                row(&results(&folder, &study)["r"], "rates", "yes").clone()
            });
        assert!(varying["person_years"].as_f64().unwrap() > 0.0);
        assert_eq!(varying, fixed, "{window}");
    }
}

#[test]
fn a_split_on_a_system_cuts_for_a_window_on_any_of_its_lists() {
    let folder = unmasked(&[(1, ",,", "T10 T15 T60 Z70"), (1, ",,", "T99")]);
    let analysis = "analysis r = incidence { cohort: c  outcome: ill  split: dx  by: dx[T] within 10 days before now }";
    let found = results(&folder, analysis);
    // Days 11 to 25, 61 to 70, and 100.
    assert_near(row(&found["r"], "rates", "yes"), &[("person_years", 26.0 / 365.25)]);
}

#[test]
fn a_risk_window_from_day_0_has_the_index_day_at_risk() {
    let folder = unmasked(&[
        (2, "a,,", "Y0"),
        (1, "b,,", "Y0"),
        (1, "b,,", "Y9"),
        (3, "b,,", "Y31"),
        (1, "a,,", ""),
    ]);
    let found = results(
        &folder,
        "outcome early { event: dx[Y]  risk: 0 to 30 days after index }
         cohort brief from c { until: index }
         analysis share = proportion { cohort: c  outcome: early }
         analysis rate = incidence { cohort: c  outcome: early }
         analysis one_day = incidence { cohort: brief  outcome: early }
         analysis pieces = incidence { cohort: c  outcome: early  split: new_year  by: year(now) }
         analysis curve = survival { cohort: c  outcome: early  at: 1 day, 30 days }
         analysis hazard = cox { cohort: c  outcome: early  exposure: arm }
         analysis sets = risk_sets { cohort: c  outcome: early  ratio: 10 }
         analysis table = describe { cohort: c  variables: early }
         expect share.groups[\"all\"].percent = 50.0
         expect table.summary[\"early\"].n = 4
         # Three are at risk for 1 day, one for 10 days, and four for 31.
         expect rate.rates[\"all\"].person_years = 0.375086
         expect one_day.events = 3
         expect one_day.n = 8
         expect pieces.rates[\"2009\"].events = 3
         expect pieces.rates[\"2009\"].person_years = 0.021903
         expect curve.curve[\"all / 0 days\"].risk = 0.375
         expect curve.risk[\"all / 30 days\"].risk = 0.500
         expect hazard.events = 4
         expect sets.sets = 4",
    );
    assert_eq!(found["rate"]["values"]["n_not_at_risk"], 0);
    assert_prints(&folder, "from the index date itself");
}

/// All 40 people have four entries and the same days at risk. Half have 4 events and half none,
/// against 2 expected. So the robust error of the log rate is √(40 × 2²) / 80 = 0.158,
/// where that of 80 independent events is 0.112.
#[test]
fn a_rate_of_overlapping_entries_is_no_more_certain_than_its_people() {
    let folder = unmasked(&[(20, ",,", "V1 V2 V3 V4 Y100"), (20, ",,", "V1 V2 V3 V4")]);
    let visits = "cohort visits { index: each(dx[V])  until: 2010-04-10 }\n";
    let found = results(
        &folder,
        &format!("{visits}analysis r = incidence {{ cohort: visits  outcome: ill }}"),
    );
    let all = row(&found["r"], "rates", "all");
    let se = libm::log(all["upper"].as_f64().unwrap() / all["rate"].as_f64().unwrap()) / 1.959964;
    assert!((se - 160_f64.sqrt() / 80.0).abs() < 1e-6, "{se}");

    for method in ["itemsets", "sequences"] {
        let ranking = |more: &str| {
            format!(
                "{COHORT}{visits}analysis r = {method} {{ cohort: visits  items: codes_of(dx before index)  cases: ill  {more} }}"
            )
        };
        folder.run(&ranking("")).exits(1).says("several entries as independent");
        folder.run(&ranking("entries: independent")).exits(0);
        folder.run(&ranking("").replace("each", "first_eligible")).exits(0);
    }
}

#[test]
fn a_control_is_at_risk_on_the_day_of_its_case_which_becomes_its_index() {
    let folder =
        unmasked(&[(1, "a,,", "Y10"), (1, "a,,", "Y20"), (2, "a,,", ""), (1, "b,,", "Y30")]);
    let found = results(
        &folder,
        "analysis s = risk_sets { cohort: c  outcome: ill  on: arm  ratio: 10 }
         define day = days_between(2009-12-31, index)
         analysis t = describe { cohort: s  variables: day  by: case }",
    );
    assert_eq!(cells(&found["s"]["values"], &["events", "sets", "controls"]), json!([3, 2, 5]));
    // Three controls on day 10, one of them the later case, and two on day 20. The sets weigh alike.
    assert_eq!(cells(row(&found["t"], "summary", "day / no"), &["n", "mean"]), json!([5, 15]));
    assert_prints(&folder, "no control are left out");
}

#[test]
fn conditional_logistic_regression_holds_with_thousands_in_a_stratum() {
    let folder = unmasked(&[
        (1800, "a,x,1", ""),
        (1200, "a,x,0", ""),
        (1400, "b,x,1", ""),
        (1600, "b,x,0", ""),
    ]);
    let found = folder.results(r#"analysis m = logistic { cohort: everyone  outcome: arm = "a"  exposure: dose  strata: grade }"#);
    // R 4.5.3, from the noncentral hypergeometric distribution: with k = 200:3000 and
    // p proportional to dhyper(k, 3200, 2800, 3000) * exp(b * k), the b at which the mean is 1800,
    // and one over the standard deviation there.
    assert_near(
        row(&found["m"], "adjusted", "dose"),
        &[("coefficient", 0.538905592), ("se", 0.052227421)],
    );
}

#[test]
fn matched_pairs_that_all_point_one_way_get_firths_estimate() {
    // With b and c discordant pairs it is (b + ½) / (c + ½).
    let pairs: Vec<String> =
        (0..6).flat_map(|pair| [format!("a,g{pair},1"), format!("b,g{pair},0")]).collect();
    let folder =
        unmasked(&pairs.iter().map(|person| (1, person.as_str(), "")).collect::<Vec<Kind>>());
    let found = folder.results(r#"analysis m = logistic { cohort: everyone  outcome: arm = "a"  exposure: dose  strata: grade }"#);
    assert_near(row(&found["m"], "adjusted", "dose"), &[("odds_ratio", 13.0)]);
    assert_eq!(row(&found["m"], "adjusted", "dose")["method"], "Firth");
}

#[test]
fn an_empty_group_or_no_events_gives_a_reason_and_no_estimate() {
    let analyses = r#"define b = arm = "b"
        analysis h = cox { cohort: c  outcome: ill  exposure: b }
        analysis s = survival { cohort: c  outcome: ill  by: b  at: 50 days, 200 days }
        analysis r = incidence { cohort: c  outcome: ill  by: b }
        cohort nobody from c { require "Nobody": dose > 1 }
        analysis none = cox { cohort: nobody  outcome: ill  exposure: b }"#;
    let folder = unmasked(&[(5, "a,,", "Y10"), (5, "a,,", ""), (5, "b,,", "")]);
    let found = results(&folder, analyses);
    assert_eq!(row(&found["h"], "adjusted", "b")["hazard_ratio"], Value::Null);
    assert_eq!(row(&found["s"], "risk", "no / 50 days")["risk"], 0.5);
    assert_eq!(
        cells(row(&found["s"], "risk", "no / 200 days"), &["risk", "reason"]),
        json!([null, "no one is followed that long"])
    );
    assert_prints(&folder, "would be zero or infinite");
    assert_prints(&folder, "there is no one to analyse");

    let folder = unmasked(&[(5, "a,,", "Z1"), (1, "b,,", "Y0 Y101")]);
    let found = results(&folder, &analyses.replace(r#"arm = "b""#, "dx[Z] before index"));
    assert_eq!(found["s"]["values"]["logrank_p"], Value::Null);
    assert_eq!(row(&found["r"], "rates", "yes")["rate"], Value::Null);
    assert_prints(&folder, "no one has the outcome");
    assert_prints(&folder, "no one there is at risk");
}

#[test]
fn a_level_without_events_does_not_cost_the_others_their_estimates() {
    let shared: [Kind; 4] =
        [(4, "a,x,", "Y10"), (6, "a,x,", ""), (7, "b,x,", "Y20"), (3, "b,x,", "")];
    let ratio = |kinds: &[Kind]| {
        let found = results(
            &unmasked(kinds),
            "analysis h = cox { cohort: c  outcome: ill  exposure: arm  adjust: grade }",
        );
        row(&found["h"], "adjusted", "arm=b").clone()
    };
    // In the limit those people are in no risk set, so the model is the one without them.
    let (with, without) = (ratio(&[&shared[..], &[(5, "a,y,", "")]].concat()), ratio(&shared));
    assert_near(
        &with,
        &["hazard_ratio", "se"].map(|column| (column, without[column].as_f64().unwrap())),
    );
}

#[test]
fn groups_that_do_not_overlap_give_a_reason_and_no_estimate() {
    let folder =
        unmasked(&[(6, "a,x,1", "Y10"), (6, "a,x,2", ""), (6, "b,y,8", "Y20"), (6, "b,y,9", "")]);
    for (method, setting) in [
        ("match", "propensity: dose"),
        ("weight", "propensity: dose"),
        ("match", "on: grade"),
        ("weight", "on: grade"),
    ] {
        let found = results(
            &folder,
            &format!(
                "analysis m = {method} {{ cohort: c  exposure: arm  {setting} }}
                      analysis h = cox {{ cohort: m  outcome: ill  exposure: dose }}"
            ),
        );
        let estimate = row(&found["h"], "adjusted", "dose");
        assert!(
            estimate["hazard_ratio"].is_null()
                && estimate["reason"].as_str().unwrap().contains("do not overlap")
        );
        assert_prints(&folder, "do not overlap");
    }
}

#[test]
fn each_variant_is_what_the_study_gives_with_that_value() {
    let folder = unmasked(&[
        (9, "a,,1", "Y10"),
        (20, "a,,2", ""),
        (7, "b,,2", "Y20"),
        (9, "b,,3", "Y40"),
        (15, "b,,1", ""),
        (6, "a,,3", "Y30"),
    ]);
    let study = |least: u32, vary: &str| {
        format!(
            r#"param least = {least}  cohort d from c {{ require "Dose": dose >= least }}
                   analysis w = weight {{ cohort: d  exposure: arm  propensity: dose }}
                   analysis h = cox {{ cohort: w  outcome: ill  exposure: arm  {vary} }}"#
        )
    };
    let varied = results(&folder, &study(1, "vary: least = 2"));
    assert!(folder.path("reports/s/figures/h-vary.svg").exists());
    for (key, least) in [("main / arm=b", 1), ("least = 2 / arm=b", 2)] {
        let (alone, columns) =
            (results(&folder, &study(least, "")), ["hazard_ratio", "lower", "upper"]);
        assert_eq!(
            cells(row(&varied["h"], "vary", key), &columns),
            cells(row(&alone["h"], "adjusted", "arm=b"), &columns)
        );
        assert_eq!(row(&varied["h"], "vary", key)["n"], alone["h"]["values"]["n"]);
    }
}

#[test]
fn the_reason_for_looking_ahead_stands_beside_the_estimate() {
    let folder =
        unmasked(&[(5, "a,,1", "Y10"), (5, "a,,2", "T20 Y30"), (5, "b,,1", "T5"), (5, "b,,2", "")]);
    let found = results(
        &folder,
        r#"analysis h = cox { cohort: c  outcome: ill  exposure: dx[T]  allow_look_ahead: "As Smith did" }
                                    analysis g = cox { cohort: c  outcome: ill  exposure: dose }"#,
    );
    assert_eq!(found["h"]["values"]["allow_look_ahead"], "As Smith did");
    assert!(folder.read("reports/s/figures/h-forest.svg").contains("As Smith did"));
    assert_prints(&folder, "As Smith did");
    assert_prints(&folder, "cannot check that undated values were known at index: dose");
}

#[test]
fn the_design_diagram_has_a_bar_for_each_criterion_variable_and_window() {
    let folder = unmasked(&[(5, "a,,", "T1 Y10"), (5, "b,,", "")]);
    folder
        .run(r#"cohort c { index: 2009-12-31  exclude "Washout": dx[T] 30 to 365 days before index  until: index + 2 years }
                define history "History" = dx[Y] from 2009-01-01 to index
                outcome ill "Illness" { event: dx[Y]  risk: 8 to 90 days after index }
                analysis r = incidence { cohort: c  outcome: ill  by: history }"#)
        .exits(0);
    let figure = folder.read("reports/s/figures/c-design.svg");
    let texts: Vec<&str> = figure
        .lines()
        .filter_map(|line| line.strip_suffix("</text>")?.rsplit('>').next())
        .collect();
    for bar in [
        ["Washout", "−365 d to −30 d"],
        ["History", "−364 d to 0"],
        ["Follow-up", "+1 d to +2 y"],
        ["Illness", "+8 d to +90 d"],
    ] {
        assert!(texts.windows(2).any(|pair| pair == bar), "{bar:?} in {texts:?}");
    }
}

#[test]
fn a_curve_and_its_numbers_at_risk_hide_a_small_step() {
    let study = format!(
        "{COHORT}analysis s = survival {{ cohort: c  outcome: ill  at: 20 days, 50 days }}"
    );
    let with =
        |k| site("", &[(10, ",,", "Y5"), (k, ",,", "Y30"), (20 - k, ",,", "Y70"), (30, ",,", "")]);
    assert_leaves_open(&study, with);
    let risks = |k| {
        let rows = with(k).results(&study)["s"]["tables"]["curve"].take();
        Vec::from_iter(rows.as_array().unwrap().iter().map(|row| cells(row, &["day", "risk"])))
    };
    assert_eq!(risks(2), risks(3));
}

#[test]
fn a_time_that_is_asked_for_goes_before_the_total_that_would_give_it_away() {
    let folder = site("", &[(10, ",,", "Y5"), (2, ",,", "Y70"), (28, ",,", "")]);
    let found = results(&folder, "analysis s = survival { cohort: c  outcome: ill  at: 50 days }");
    assert_eq!(row(&found["s"], "risk", "all / 50 days")["risk"], 0.25);
    // 10 to 14 events all read as 10.
    assert_eq!([&found["s"]["values"]["events"], &found["s"]["approximate"]["events"]], [10, 10]);
    let last = row(&found["s"], "curve", "all / 100 days");
    assert!(last["approximate"]["risk"].as_f64() >= Some(4.0 / 40.0));
    assert_eq!(row(&found["s"], "curve", "all / 50 days")["risk"], 0.25);
}

/// Ten of 1,000 have the event on each of ten days, and the rest are followed for 27 years.
#[test]
fn a_curve_is_true_to_its_table_and_ends_where_it_is_told_to() {
    let events = Vec::from_iter((1..=10).map(|tenth| format!("Y{}", 9 * tenth)));
    let mut kinds = Vec::from_iter(events.iter().map(|event| (10, ",,", event.as_str())));
    kinds.push((900, ",,", ""));
    let found = site("", &kinds).results(
        "cohort c { index: 2009-12-31  until: index + 27 years }  outcome ill = dx[Y]
         analysis s = survival { cohort: c  outcome: ill  at: 45 days }
         analysis u = survival { cohort: c  outcome: ill  until: 60 days }",
    );
    let points = |name: &str| {
        let rows = found[name]["tables"]["curve"].as_array().unwrap().iter();
        Vec::from_iter(
            rows.map(|row| (row["day"].as_u64().unwrap(), row["risk"].as_f64().unwrap())),
        )
    };
    assert!(points("s").contains(&(45, 0.05)));
    assert!(points("s").iter().filter(|(day, _)| *day <= 90).count() >= 5);
    assert!(points("s").iter().all(|(day, risk)| *risk == (day / 9).min(10) as f64 / 100.0));
    assert_eq!(points("u").last(), Some(&(60, 0.06)));
}

#[test]
fn a_small_number_of_events_in_one_group_stays_hidden() {
    let with = |k| {
        site(
            "",
            &[(k, "a,,", "Y50"), (30 - k, "a,,", ""), (20 - k, "b,,", "Y50"), (20 + k, "b,,", "")],
        )
    };
    assert_hides(
        &format!("{COHORT}analysis h = cox {{ cohort: c  outcome: ill  exposure: arm }}"),
        with,
    );
}

#[test]
fn variants_that_differ_by_a_few_people_do_not_show_both_counts() {
    let folder = site("", &[(2, ",,1", ""), (20, ",,2", "Y9"), (20, ",,3", "")]);
    let found = results(
        &folder,
        r#"param least = 1  cohort d from c { require "Dose": dose >= least }
                                    analysis r = incidence { cohort: d  outcome: ill  vary: least = 2 }"#,
    );
    let variant = row(&found["r"], "vary", "least = 2 / all");
    // 38 to 42 all read as 40.
    assert_eq!([&variant["n"], &variant["approximate"]["n"]], [40, 5]);
    assert_eq!(found["r"]["values"]["n"], 42);
}

#[test]
fn a_level_without_events_has_no_ratio_against_a_reference_without_events() {
    let folder = unmasked(&[
        (9, ",x,", ""),
        (5, ",y,", "Y10"),
        (5, ",y,", "Y20"),
        (5, ",y,", ""),
        (9, ",z,", ""),
    ]);
    let found = results(&folder, "analysis h = cox { cohort: c  outcome: ill  exposure: grade }");
    assert_eq!(row(&found["h"], "adjusted", "grade=z")["hazard_ratio"], Value::Null);
}

#[test]
fn too_few_clusters_give_no_interval() {
    let folder =
        unmasked(&[(9, "a,x,", "Y10"), (9, "a,x,", ""), (5, "b,y,", "Y20"), (9, "b,y,", "")]);
    let found = results(
        &folder,
        "analysis h = cox { cohort: c  outcome: ill  exposure: arm  cluster: grade }
         analysis s = survival { cohort: c  outcome: ill  by: arm  at: 50 days  cluster: grade }",
    );
    assert_eq!(row(&found["h"], "adjusted", "arm=b")["lower"], Value::Null);
    assert_eq!(
        cells(row(&found["s"], "risk", "a / 50 days"), &["risk", "lower"]),
        json!([0.5, null])
    );
}

#[test]
fn clustering_by_person_keeps_the_error_of_matched_pairs() {
    // With b and c discordant pairs the error is √(1/b + 1/c), robust or not.
    let pair = |at: usize| {
        [format!("a,g{at},{}", u8::from(at < 30)), format!("b,g{at},{}", u8::from(at >= 30))]
    };
    let people: Vec<String> = (0..40).flat_map(pair).collect();
    let folder =
        unmasked(&people.iter().map(|person| (1, person.as_str(), "")).collect::<Vec<Kind>>());
    let found = folder.results(r#"analysis m = logistic { cohort: everyone  outcome: arm = "a"  exposure: dose  strata: grade  cluster: random }"#);
    assert_near(
        row(&found["m"], "adjusted", "dose"),
        &[("se", (1.0_f64 / 30.0 + 1.0 / 10.0).sqrt())],
    );
}

#[test]
fn an_exposed_entry_finds_a_control_past_the_other_entries_of_its_person() {
    let people: Vec<String> = (0..12).map(|at| format!(",,{at}")).collect();
    let record = |at: usize| if at % 3 == 1 { "V1 V2 V3 V4 V5 T3" } else { "V1 V2 V3 V4 V5" };
    let folder = unmasked(
        &people
            .iter()
            .enumerate()
            .map(|(at, person)| (1, person.as_str(), record(at)))
            .collect::<Vec<Kind>>(),
    );
    let found = folder.results(
        "cohort visits { index: each(dx[V]) }
         analysis m = match { cohort: visits  exposure: dx[T] on index  propensity: log(dose + 1)  caliper: none }",
    );
    assert_eq!(found["m"]["values"]["sets"], 4);
}

#[test]
fn the_means_after_matching_do_not_tell_of_one_unmatched_person() {
    let folder = site(
        "",
        &[
            (20, "b,x,1", ""),
            (20, "b,x,2", ""),
            (1, "b,y,77", ""),
            (30, "a,x,1", ""),
            (30, "a,x,3", ""),
        ],
    );
    let found = folder.results("analysis m = match { cohort: everyone  exposure: arm  on: grade  propensity: dose  caliper: none }");
    // The SD of the exposed is 11.8, and 3 SD over their 41 is 0.86.
    let steps = &row(&found["m"], "balance", "dose")["approximate"];
    for column in ["exposed_before", "exposed_after", "unexposed_after"] {
        assert!(steps[column].as_f64() >= Some(0.86), "{column}");
    }
    assert_eq!(found["m"]["values"]["sets"], 40);
}

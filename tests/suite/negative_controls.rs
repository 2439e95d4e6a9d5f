//! Negative controls against an analysis of each, and the table of diagnostics.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::dice::Dice;
use crate::folder::Folder;
use crate::made_up_site::site;
use crate::report_files::{cells, row};

const CONTROLS: [char; 6] = ['E', 'F', 'G', 'H', 'I', 'J'];
const COMMON: &str = r#"
    param last_day = 80 days
    codes e = dx[E]  codes f = dx[F]  codes g = dx[G]  codes h = dx[H]  codes i = dx[I]
    codes j "Sprain" = dx[J]  codes rare = dx[R]  codes drug = dx[D]
    define controls = e, f, g, h, i, j, rare
    cohort c { index: 2010-01-01  until: index + last_day }
    analysis matched = match { cohort: c  exposure: arm  propensity: dose  ratio: 2 }
    analysis weighted = weight { cohort: c  exposure: arm  propensity: dose, grade }
    outcome started = drug
    analysis sets = risk_sets { cohort: c  outcome: started  ratio: 2 }"#;
const AT_RISK: &str = "risk: 3 to 60 days after index  competing: dx[Z]";

fn people(min_cell: u64) -> Folder {
    people_by(Dice(11), min_cell)
}

/// Everything is recorded more often in arm b. Only three people have `R`, all in that arm.
fn people_by(mut dice: Dice, min_cell: u64) -> Folder {
    let people = Vec::from_iter((0..700).map(|person| {
        let arm = usize::from(person < 3 || dice.below(3) == 0);
        let columns =
            format!("{},{},{}", ["a", "b"][arm], ["x", "y"][dice.below(2)], dice.below(50));
        let mut events = if person < 3 { "R9 ".to_owned() } else { String::new() };
        for (at, code) in CONTROLS.into_iter().chain(['S', 'B', 'S', 'E']).enumerate() {
            if dice.uniform() < 0.2 + 0.06 * (arm * (at % 6 + 1)) as f64 {
                _ = write!(events, "{code}{} ", dice.below(95) as i32 - 15);
            }
        }
        for (code, chance) in [('D', 0.3), ('Z', 0.1)] {
            if dice.uniform() < chance {
                _ = write!(events, "{code}{} ", 10 + dice.below(60));
            }
        }
        (columns, events)
    }));
    let kinds = Vec::from_iter(people.iter().map(|(columns, events)| (1, &**columns, &**events)));
    site(&format!("min_cell = {min_cell}\ndata_end = 2010-12-31"), &kinds)
}

fn study(method: &str, settings: &str) -> String {
    format!(
        "{COMMON}\noutcome stroke {{ event: dx[S]  {AT_RISK} }}
         analysis m = {method} {{ outcome: stroke  negative_controls: controls  {settings} }}"
    )
}

#[track_caller]
fn number(cell: &Value) -> f64 {
    cell.as_f64().unwrap_or_else(|| panic!("{cell} is no number"))
}

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    assert!((number(found) - expected).abs() < 1e-7, "found {found}, expected {expected}");
}

#[test]
fn a_control_has_the_estimate_of_an_analysis_of_its_own() {
    let folder = people(1);
    let plain = "exposure: arm  adjust: grade, dose";
    let varying = "split: drug  exposure: taking  adjust: dose";
    for (method, key, settings) in [
        ("cox", "arm=b", format!("cohort: c  {plain}  subgroups: grade")),
        ("cox", "arm=b", format!("cohort: matched  {plain}")),
        ("cox", "arm=b", "cohort: c  exposure: arm  strata: grade".to_owned()),
        ("cox", "dose", "cohort: c  exposure: dose  adjust: arm, grade  strata: grade".to_owned()),
        // Here rows without the control are merged.
        ("cox", "arm=b", "cohort: weighted  exposure: arm".to_owned()),
        ("cox", "arm=b", "cohort: matched  exposure: arm  cluster: dose".to_owned()),
        ("cox", "arm=b", "cohort: matched  exposure: arm  hazard: subdistribution".to_owned()),
        ("cox", "arm=b", "cohort: weighted  exposure: arm  strata: grade".to_owned()),
        ("cox", "dose", "cohort: c  exposure: dose  time: calendar".to_owned()),
        ("cox", "taking", format!("cohort: c  {varying}")),
        ("poisson", "taking", format!("cohort: weighted  {varying}")),
        ("poisson", "arm=b", format!("cohort: matched  {plain}")),
        ("poisson", "arm=b", format!("cohort: c  {plain}  measure: risk  censored: no_event")),
        ("logistic", "arm=b", format!("cohort: weighted  {plain}  censored: exclude")),
        ("logistic", "arm=b", format!("cohort: matched  {plain}  censored: exclude")),
    ] {
        // An event before the window opens leaves someone out, as an earlier one must.
        let singles = ["e", "j"].map(|name| {
            format!(
                "define had_{name} = if {name} on or before index then index + 1 day else unknown
                 outcome o_{name} {{ event: {name} or had_{name}  {AT_RISK} }}
                 analysis m_{name} = {method} {{ outcome: o_{name}  {settings} }}\n"
            )
        });
        let results = folder.results(&format!(
            "{}\ndefine taking = drug before now\n{}",
            study(method, &settings),
            singles.concat()
        ));
        for name in ["e", "j"] {
            let control = row(&results["m"], "controls", name);
            let single = &results[format!("m_{name}")];
            let expected = row(single, "adjusted", key);
            for column in ["coefficient", "se", "lower", "p"] {
                let gap = number(&control[column]) - number(&expected[column]);
                assert!(gap.abs() < 1e-7, "{method} {settings}: {column} in {control}");
            }
            let counted = if key == "dose" { &single["values"] } else { expected };
            assert_eq!(
                cells(control, &["n", "events"]),
                cells(counted, &["n", "events"]),
                "{settings}"
            );
        }
    }
}

#[test]
fn the_estimate_is_calibrated_by_the_null_of_the_controls() {
    let folder = people(1);
    let results = folder.results(&study("cox", "cohort: c  exposure: arm  adjust: dose"));
    let values = &results["m"]["values"];
    assert_eq!(values["controls_used"], 6);
    let rare = row(&results["m"], "controls", "rare");
    assert_eq!(cells(rare, &["events", "reference_events", "hazard_ratio"]), json!([3, 0, null]));
    assert!(rare["reason"].as_str().unwrap().contains("none of the events"));

    // At the maximum of the likelihood, both of its derivatives are 0.
    let [mean, sd] = ["null_mean", "null_sd"].map(|name| number(&values[name]));
    let mut slopes = [0.0; 2];
    for name in ["e", "f", "g", "h", "i", "j"] {
        let control = row(&results["m"], "controls", name);
        let variance = sd * sd + number(&control["se"]) * number(&control["se"]);
        let of_mean = (number(&control["coefficient"]) - mean) / variance;
        slopes = [slopes[0] + of_mean, slopes[1] + of_mean * of_mean - 1.0 / variance];
    }
    assert!(mean > 0.3 && sd > 0.0 && slopes.iter().all(|slope| slope.abs() < 1e-6), "{slopes:?}");

    let real = row(&results["m"], "adjusted", "arm=b");
    let shifted = number(&real["coefficient"]) - mean;
    let margin = 1.959_963_984_540_054 * libm::hypot(sd, number(&real["se"]));
    assert_near(&real["calibrated_ratio"], libm::exp(shifted));
    assert_near(&real["calibrated_lower"], libm::exp(shifted - margin));
    assert_near(&real["calibrated_upper"], libm::exp(shifted + margin));
    assert_eq!(row(&results["m"], "adjusted", "dose")["calibrated_ratio"], Value::Null);
    assert_eq!(row(&results["m"], "diagnostics", "systematic_error")["verdict"], "fail");
    assert!(folder.read("reports/s/figures/m-calibration.svg").contains("Sprain"));
    assert!(folder.read("reports/s/report.md").contains("we fitted the same model to 7 outcomes"));
}

#[test]
fn too_few_controls_calibrate_nothing() {
    let folder = people(1);
    let text = study("cox", "cohort: c  exposure: arm").replace("e, f, g, h", "g, h");
    let results = folder.results(&text);
    let values = cells(&results["m"]["values"], &["controls_used", "null_mean", "ease"]);
    assert_eq!(values, json!([4, null, null]));
    let real = row(&results["m"], "adjusted", "arm=b");
    assert_eq!(cells(real, &["calibrated_ratio", "calibrated_p"]), json!([null, null]));
    assert!(
        folder.read("reports/s/report.md").contains("needs at least 5, so nothing is calibrated")
    );
}

#[test]
fn lists_variants_and_codes_give_the_same_as_single_analyses() {
    let folder = people(1);
    let results = folder.results(&format!(
        "{}
         outcome bleed {{ event: dx[B]  risk: 1 to 30 days after index }}
         outcome again {{ event: dx[S]  {AT_RISK}  repeats: true }}
         analysis both = cox {{ cohort: c  outcome: stroke, bleed, again  exposure: arm  negative_controls: controls }}
         analysis short = cox {{ cohort: c  outcome: bleed  exposure: arm  negative_controls: controls }}
         analysis coded = cox {{ cohort: c  outcome: stroke  exposure: arm  negative_controls: codes_of(dx[E, F, G, H, I, J, S]) }}
         analysis in_sets = cox {{ cohort: sets  outcome: stroke  exposure: exposed  negative_controls: controls }}",
        study("cox", "cohort: c  exposure: arm  vary: last_day = 31 days")
    ));
    let calibrated =
        |name: &str, table, key| row(&results[name], table, key)["calibrated_lower"].clone();
    let main = calibrated("m", "adjusted", "arm=b");
    assert_eq!(calibrated("both", "outcomes", "stroke / arm=b"), main);
    assert_eq!(
        calibrated("both", "outcomes", "bleed / arm=b"),
        calibrated("short", "adjusted", "arm=b")
    );
    assert_eq!(row(&results["both"], "overall", "again")["ease"], results["m"]["values"]["ease"]);
    assert_near(&calibrated("coded", "adjusted", "arm=b"), number(&main));
    assert_eq!(calibrated("m", "vary_calibrated", "main / arm=b"), main);
    assert_eq!(results["in_sets"]["values"]["controls_used"], 6);
    let report = folder.read("reports/s/report.md");
    assert_eq!(report.matches("figures/both-calibration").count(), 2);

    let shorter = study("cox", "cohort: c  exposure: arm").replace("= 80 days", "= 31 days");
    let expected =
        row(&folder.results(&shorter)["m"], "adjusted", "arm=b")["calibrated_lower"].clone();
    assert_eq!(calibrated("m", "vary_calibrated", "last_day = 31 days / arm=b"), expected);
}

#[test]
fn a_pooled_estimate_is_calibrated_by_the_pooled_controls_of_its_outcome() {
    let text = study("cox", "cohort: c  exposure: arm")
        .replace("outcome: stroke", "outcome: stroke, bleed")
        + "\noutcome bleed { event: dx[B]  risk: 1 to 30 days after index }";
    let sites = [11, 12].map(|seed| people_by(Dice(seed), 1));
    let own = sites.each_ref().map(|site| site.results(&text)["m"].take());
    let south = format!("south={}", sites[1].path("reports").display());
    sites[0].studyc(&["pool", "north=reports", &south, "--out", "pooled"]).exits(0);
    let pooled: Value = serde_json::from_str(&sites[0].read("pooled/results.json")).unwrap();
    let pooled = &pooled["results"]["m"];
    let precision = |row: &Value| 1.0 / (number(&row["se"]) * number(&row["se"]));
    for outcome in ["stroke", "bleed"] {
        let term = format!("{outcome} / arm=b");
        let null = row(pooled, "calibration", &term);
        assert_eq!(null["controls"], 6);
        let [mean, sd] = ["null_mean", "null_sd"].map(|name| number(&null[name]));
        let mut slope_in_mean = 0.0;
        for name in ["e", "f", "g", "h", "i", "j"] {
            let rows =
                own.each_ref().map(|own| row(own, "controls", &format!("{outcome} / {name}")));
            let total: f64 = rows.map(precision).iter().sum();
            let weighted = rows.map(|row| number(&row["coefficient"]) * precision(row) / total);
            let expected: f64 = weighted.iter().sum();
            assert_near(
                &row(pooled, "controls", &format!("{name} / {term}"))["coefficient"],
                expected,
            );
            slope_in_mean += (expected - mean) / (sd * sd + 1.0 / total);
        }
        assert!(slope_in_mean.abs() < 1e-6, "{slope_in_mean}");
        let [fixed, calibrated] =
            ["fixed", "calibrated"].map(|kind| row(pooled, "pooled", &format!("{kind} / {term}")));
        assert_near(&calibrated["coefficient"], number(&fixed["coefficient"]) - mean);
        assert_near(&calibrated["se"], libm::hypot(number(&fixed["se"]), sd));
    }
    assert_eq!(pooled["tables"]["pooled"].as_array().unwrap().len(), 8);
    let report = sites[0].read("pooled/report.md");
    assert_eq!(report.matches("figures/m-calibration").count(), 2);
    assert!(report.contains("Sprain | 2 |"), "{report}");
}

#[test]
fn the_sizes_of_both_groups_are_coarse_where_a_few_have_had_a_control() {
    let kinds = [
        (3, "b,x,1", "E-5"),
        (20, "b,x,1", "E9"),
        (20, "a,x,1", "E8"),
        (200, "a,x,1", ""),
        (100, "b,x,1", ""),
    ];
    let results = site("min_cell = 5\ndata_end = 2010-12-31", &kinds).results(
        "cohort c { index: 2010-01-01 }  outcome stroke = dx[S]  codes e = dx[E]
         analysis m = cox { cohort: c  outcome: stroke  exposure: arm  negative_controls: e }",
    );
    let steps = &row(&results["m"], "controls", "e")["approximate"];
    assert!(steps["n"].is_number() && steps["reference_n"].is_number(), "{steps}");
}

#[test]
fn a_control_of_a_few_people_is_masked_and_a_rare_code_is_not_named() {
    let folder = people(5);
    let results = folder.results(&format!(
        "{}\nanalysis coded = cox {{ cohort: c  outcome: stroke  exposure: arm  negative_controls: codes_of(dx[E, R]) }}",
        study("cox", "cohort: c  exposure: arm")
    ));
    let rare = row(&results["m"], "controls", "rare");
    assert_eq!(
        cells(rare, &["events", "reference_events", "hazard_ratio"]),
        json!(["masked", "masked", "masked"])
    );
    assert!(results["m"]["approximate"]["null_mean"].is_number());
    assert_eq!(results["coded"]["tables"]["controls"].as_array().unwrap().len(), 1);
}

/// All 60 of arm a would be exact, and so tell that the three who are left out are in arm b.
#[test]
fn the_size_of_a_group_does_not_tell_that_a_few_with_an_earlier_control_are_in_the_other() {
    let kinds = [
        (30, "a,x,1", "S9 E5"),
        (30, "a,x,1", ""),
        (20, "b,x,1", "S9 E5"),
        (20, "b,x,1", ""),
        (3, "b,x,1", "E-9"),
    ];
    let results = site("data_end = 2010-12-31", &kinds).results(
        "cohort c { index: 2010-01-01 }  outcome stroke = dx[S]  codes e = dx[E]
         analysis m = cox { cohort: c  outcome: stroke  exposure: arm  negative_controls: e }",
    );
    let control = row(&results["m"], "controls", "e");
    assert!(control["approximate"]["reference_n"].is_number(), "{control}");
}

/// By hand: exp((1.96 + 0.8416) × √v), where v is 1 / (60 × ¼ × ¾) for hazards, and for a risk of
/// 15% that times 0.85 for its ratio, and over 0.85 for odds.
#[test]
fn the_least_detectable_ratio_is_from_all_events_together() {
    let kinds = [(10, "a,x,1", "S9"), (290, "a,x,1", ""), (50, "b,x,1", "S9"), (50, "b,x,1", "")];
    let results = site("min_cell = 1\ndata_end = 2010-12-31", &kinds).results(
        "cohort c { index: 2010-01-01 }  outcome stroke = dx[S]
         analysis hazards = cox { cohort: c  outcome: stroke  exposure: arm }
         analysis risks = poisson { cohort: c  outcome: stroke  exposure: arm  measure: risk }
         analysis odds = logistic { cohort: c  outcome: stroke  exposure: arm }",
    );
    for (name, factor) in [("hazards", 1.0), ("risks", 0.85), ("odds", 1.0 / 0.85)] {
        let expected = libm::exp(2.801_585_218_1 * f64::sqrt(factor / 11.25));
        assert_near(&results[name]["values"]["mdrr"], expected);
        let power = row(&results[name], "diagnostics", "detectable_effect");
        assert_eq!(cells(power, &["threshold", "verdict"]), json!([10, "pass"]));
    }
}

#[test]
fn the_diagnostics_of_a_sample_are_its_own() {
    let folder = people(1);
    let results = folder.results(&study("cox", "cohort: weighted  exposure: arm"));
    for (key, value) in [("balance", "max_smd_after"), ("equipoise", "equipoise")] {
        let found = cells(row(&results["m"], "diagnostics", key), &["value", "verdict"]);
        assert_eq!(found, json!([results["weighted"]["values"][value], "pass"]));
    }
    assert_eq!(results["m"]["tables"]["diagnostics"].as_array().unwrap().len(), 4);
}

#[test]
fn what_cannot_be_calibrated_is_refused() {
    let folder = people(1);
    let declared = format!(
        "{COMMON}\noutcome stroke = dx[S]  outcome soon {{ event: e  risk: 1 to 9 days after index }}"
    );
    let model = "cox { cohort: c  outcome: stroke";
    for (analysis, controls, words) in [
        ("linear { cohort: c  outcome: dose  exposure: arm", "e", "no systematic error"),
        ("logistic { cohort: c  outcome: dose > 9  exposure: arm", "e", "an outcome in time"),
        (&format!("{model}  exposure: arm, dose"), "e", "exactly one `exposure:`"),
        (&format!("{model}  exposure: spline(dose)"), "e", "no single effect"),
        (&format!("{model}  exposure: arm  adjust: interact(arm, dose)"), "e", "no single effect"),
        (&format!("{model}  exposure: bands(dose, 10, 20)"), "e", "more than two levels"),
        (&format!("{model}  exposure: arm  impute: 5"), "e", "but not both"),
        (&format!("{model}  exposure: arm"), "e, dx[S]", "is the outcome itself"),
        (&format!("{model}  exposure: arm"), "e, e", "appears twice"),
        (&format!("{model}  exposure: arm"), "soon", "a time at risk of its own"),
        (&format!("{model}  exposure: arm"), "last(e)", "known only after its day"),
        (&format!("{model}  exposure: arm"), "dose", "events"),
    ] {
        let study =
            format!("{declared}\nanalysis m = {analysis}  negative_controls: {controls} }}");
        folder.run(&study).exits(1).says(words);
    }
    let study =
        format!("{declared}\nanalysis m = {model}  exposure: arm  negative_controls: dx[E, S] }}");
    folder.run(&study).exits(0).says("shares records with the outcome");
}

/// A stratum without a case has no part in the partial likelihood, whatever its covariates.
#[test]
fn a_stratum_in_which_a_control_never_occurs_does_not_move_its_estimate() {
    let estimates = [0.0, 1e3, 2e5].map(|offset| {
        let mut dice = Dice(7);
        let mut people = "id,arm,dose,site\n".to_owned();
        let mut events = "id,date,code\n".to_owned();
        for id in 0..400 {
            let site = id % 2;
            let dose = dice.uniform();
            let stored = dose + offset * f64::from(site);
            writeln!(people, "{id},{},{stored},{site}", dice.below(2)).unwrap();
            let day = 10 + dice.below(18);
            if site == 0 && dice.uniform() < dose {
                writeln!(events, "{id},2010-01-{day},E").unwrap();
            }
            if dice.uniform() < 0.3 {
                writeln!(events, "{id},2010-02-{day},O").unwrap();
            }
        }
        let mapping = "min_cell = 1\ndata_end = 2010-12-31
            [people]\nfile = 'people.csv'\nid = 'id'\nnumbers = ['arm', 'dose', 'site']
            [[events]]\nfile = 'events.csv'\nperson = 'id'\ndate = 'date'\nsystem = 'dx'\ncode = 'code'";
        let files = [("people.csv", &*people), ("events.csv", &events), ("data.toml", mapping)];
        let results = Folder::with(&files).results(
            "codes e = dx[E]  define treated = arm = 1  cohort c { index: 2010-01-01 }  outcome o = dx[O]
            analysis m = cox { cohort: c  outcome: o  exposure: treated  adjust: dose  strata: site  negative_controls: e }",
        );
        row(&results["m"], "controls", "e")["coefficient"].clone()
    });
    estimates[1..].iter().for_each(|found| assert_near(found, number(&estimates[0])));
}

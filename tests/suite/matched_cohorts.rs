//! Calipers, and outcomes that are followed from the day of a risk set.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::against_r::agrees_with_r;
use crate::folder::Folder;
use crate::report_files::{cells, row};

/// The drug doubles the hazard of a bleed, and goes to the old and to men, who bleed more anyway.
fn simulated(people: u32) -> Folder {
    let population = format!(
        "people = {people}\nstart = 2010-01-01\nend = 2019-12-31\nages = [40, 80]\n[death]\nrate = 10
         [[conditions]]\nname = 'drug'\nsystem = 'atc'\ncodes = ['B01AA03']\nrate = 8\ndoubles_every = 8\nmale = 2
         repeats = 4000\n[[conditions]]\nname = 'bleed'\nsystem = 'icd10'\ncodes = ['K92.2']\nrate = 10
         doubles_every = 10\nmale = 2\nrepeats = 4000\neffects = {{ drug = 2 }}"
    );
    let mapping = "layout = 'simulated'\npopulation = 'population.toml'\nmin_cell = 1";
    Folder::with(&[("data.toml", mapping), ("population.toml", &population)])
}

const ADULTS: &str = "codes drug = atc[B01AA03]  codes bleeding = icd10[K92]
    cohort adults { index: 2012-01-01  exclude \"Earlier\": (drug or bleeding) on or before index }\n";
const SETS: &str = "outcome starts = drug  outcome bleed = bleeding
    analysis sets = risk_sets { cohort: adults  outcome: starts  on: sex  calipers: birth = 1 year }\n";

#[test]
fn a_matched_cohort_recovers_the_planted_ratio() {
    let analyses = "analysis hazards = cox { cohort: sets  outcome: bleed  exposure: exposed }
        analysis rates = poisson { cohort: sets  outcome: bleed  exposure: exposed }
        analysis crude = cox { cohort: adults  outcome: bleed  split: drug  exposure: drug before now }
        analysis plain = incidence { cohort: sets  outcome: bleed  by: exposed }
        analysis yearly = incidence { cohort: sets  outcome: bleed  by: exposed  period: year }
        analysis who = describe { cohort: sets  variables: age, days_between(index, exit)  by: exposed }
        expect crude.adjusted[\"drug before now\"].lower > 2.6";
    let folder = simulated(30_000);
    let results = folder.results(&[ADULTS, SETS, analyses].concat());
    for model in ["hazards", "rates"] {
        let [lower, upper] = ["lower", "upper"]
            .map(|end| row(&results[model], "adjusted", "exposed")[end].as_f64().unwrap());
        assert!(
            1.6 < lower && lower < 2.0 && 2.0 < upper && upper < 2.6,
            "{model}: {lower} to {upper}"
        );
    }
    assert_eq!(results["yearly"]["values"], results["plain"]["values"]);
    let report = folder.read("reports/s/report.md");
    assert!(
        report.contains("within 1 year in “Birth”")
            && report.contains("clustered by person and matched set")
    );
    assert!(report.contains("drew comparators") && !report.contains("drew controls"));
}

#[test]
fn a_rate_ratio_of_matched_pairs_is_that_of_their_pooled_rates() {
    let study = "define male = sex = \"male\"  outcome bleed = bleeding
        analysis pairs = match { cohort: adults  exposure: male  calipers: age = 2 }
        analysis ratio = poisson { cohort: pairs  outcome: bleed  exposure: male }
        analysis rates = incidence { cohort: pairs  outcome: bleed  by: male }";
    let results = simulated(3000).results(&[ADULTS, study].concat());
    let [men, women] =
        ["yes", "no"].map(|key| row(&results["rates"], "rates", key)["rate"].as_f64().unwrap());
    let ratio = row(&results["ratio"], "adjusted", "male")["rate_ratio"].as_f64().unwrap();
    assert!((ratio - men / women).abs() < 1e-6, "{ratio}");
}

#[test]
fn a_matched_cohort_is_within_a_millionth_of_r() {
    agrees_with_r("matched", "matched.csv", 25);
}

/// The data ends on day 100.
fn with_days(people: &str) -> Folder {
    let mapping = "min_cell = 1\ndata_end = 2010-04-11\n[people]\nfile = 'people.csv'\nid = 'id'
        dates = { begins = { days = 'begins', since = 2010-01-01 }, bleeds = { days = 'bleeds', since = 2010-01-01 } }";
    Folder::with(&[("data.toml", mapping), ("people.csv", people)])
}

fn days(group: &Value) -> f64 {
    (group["person_years"].as_f64().expect("it is a number") * 365.25).round()
}

/// 1 and 2 start on days 10 and 30, and 4 on day 50, after a bleed on day 20. 3 bleeds on day 40.
#[test]
fn comparators_are_censored_and_an_earlier_outcome_ends_the_risk() {
    let folder = with_days("id,begins,bleeds\n1,10,\n2,30,60\n3,,40\n4,50,20\n5,,\n");
    let results = folder.results(
        "cohort all { index: 2010-01-01 }  outcome starts = begins  outcome bleed = bleeds
         analysis sets = risk_sets { cohort: all  outcome: starts }
         analysis rates = incidence { cohort: sets  outcome: bleed  by: exposed }",
    );
    // The set of day 30 loses 4, and that of day 50 is left out with its comparators 3 and 5.
    let names = ["n", "n_not_at_risk", "n_earlier_outcome", "n_unmatched"];
    assert_eq!(cells(&results["rates"]["values"], &names), json!([8, 4, 3, 1]));
    let report = folder.read("reports/s/report.md");
    assert!(
        report.contains("were those with an earlier outcome (3), and those whose set"),
        "{report}"
    );
    let [unexposed, exposed] = ["no", "yes"].map(|key| row(&results["rates"], "rates", key));
    assert_eq!(cells(exposed, &["n", "events"]), json!([2, 1]));
    assert_eq!(cells(unexposed, &["n", "events"]), json!([6, 3]));
    assert_eq!(
        [days(exposed), days(unexposed)],
        [90.0 + 30.0, 20.0 + 30.0 + 10.0 + 90.0 + 10.0 + 70.0]
    );

    folder.studyc(&["export", "s.study", "--cohort", "sets", "--to", "sets.csv"]).exits(0);
    let had_it =
        exported(&folder, "sets.csv").into_iter().filter(|row| row["bleed_earlier"] == "1");
    let had_it = Vec::from_iter(had_it.map(|row| format!("{} in {}", row["id"], row["set"])));
    assert_eq!(had_it, ["3 in 3", "4 in 2", "4 in 3"]);
}

/// 2 can no longer be a case after day 20, but starts on day 30.
#[test]
fn a_comparator_is_censored_on_an_exposure_that_starts_no_set() {
    let folder = with_days("id,begins,bleeds\n1,10,\n2,30,20\n");
    for ending in ["competing: bleeds", "risk: within 20 days after index"] {
        let results = folder.results(&format!(
            "cohort all {{ index: 2010-01-01 }}  outcome starts {{ event: begins  {ending} }}
             outcome bleed {{ event: bleeds  repeats: true }}
             analysis sets = risk_sets {{ cohort: all  outcome: starts }}
             analysis rates = incidence {{ cohort: sets  outcome: bleed  by: exposed }}"
        ));
        assert_eq!(days(row(&results["rates"], "rates", "no")), 20.0);
    }
}

#[test]
fn a_matched_cohort_is_checked_for_bias_at_the_day_of_its_sets() {
    let folder = simulated(300);
    for (analysis, words) in [
        (
            "cox { cohort: sets  outcome: bleed  exposure: exposed  adjust: drug after index }",
            "adjusting for the future",
        ),
        ("cox { cohort: sets  outcome: bleed  exposure: count(drug) > 2 }", "immortal time"),
        (
            "cox { cohort: sets  outcome: starts  exposure: sex }",
            "drawn on the day of this outcome",
        ),
        (
            "logistic { cohort: sets  outcome: bleed  exposure: exposed }",
            "cannot follow the members",
        ),
        (
            "cox { cohort: adults  outcome: bleed  exposure: exposed }",
            "only for a sample of `risk_sets`",
        ),
        (
            "risk_sets { cohort: adults  outcome: bleed  calipers: count(drug) = 1 }",
            "sees into the time at risk",
        ),
        (
            "poisson { cohort: sets  outcome: bleed  exposure: exposed  measure: risk  censored: no_event }",
            "cannot follow the members",
        ),
        ("describe { cohort: sets  variables: bleed  by: exposed }", "cannot follow the members"),
        ("match { cohort: adults  exposure: sex  calipers: age = 0 }", "goes in `on:`"),
        ("match { cohort: adults  exposure: sex  calipers: 0.2 }", "use `caliper:`"),
    ] {
        folder.run(&format!("{ADULTS}{SETS}analysis a = {analysis}")).exits(1).says(words);
    }
}

fn exported(folder: &Folder, name: &str) -> Vec<BTreeMap<String, String>> {
    let text = folder.read(name);
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

#[test]
fn no_control_lies_outside_a_caliper() {
    let folder = simulated(1500);
    let defined = "define years = age_at(2012-01-01)  define luck = random  define old = random < age / 300\n";
    for (sampler, settings) in [
        ("match", "exposure: old  ratio: 2  calipers: years = 2, luck = 0.3"),
        (
            "match",
            "exposure: old  propensity: sex, years  caliper: none  calipers: luck = 0.3, years = 2",
        ),
        ("risk_sets", "outcome: starts  calipers: years = 2, luck = 0.3"),
    ] {
        let study = format!(
            "{ADULTS}{defined}outcome starts = drug  analysis s = {sampler} {{ cohort: adults  {settings} }}"
        );
        folder.run(&study).exits(0);
        folder.studyc(&["export", "s.study", "--cohort", "s", "--to", "sets.csv"]).exits(0);
        let rows = exported(&folder, "sets.csv");
        let mark = if sampler == "match" { "old" } else { "case" };
        let firsts = BTreeMap::from_iter(
            rows.iter().filter(|row| row[mark] == "1").map(|row| (&row["set"], row)),
        );
        assert!(firsts.len() > 50);
        for (variable, width) in [("years", 2.0), ("luck", 0.3)] {
            let value = |row: &BTreeMap<String, String>| row[variable].parse::<f64>().unwrap();
            let widest = rows
                .iter()
                .map(|row| (value(row) - value(firsts[&row["set"]])).abs())
                .fold(0.0, f64::max);
            assert!(width / 3.0 < widest && widest <= width, "{settings}: {widest}");
        }
    }
}

//! A drug with no effect, taken with late refills and in repeated courses, under each idiom.

use serde_json::Value;

use crate::folder::Folder;

/// Everyone dies at a rate of 600, on the drug or off it. A short past is quick to simulate.
const POPULATION: &str = r#"
people = 5000
start = 2010-01-01
end = 2011-12-31
ages = [0, 0]

[death]
rate = 600

[[conditions]]
name = "drug"
system = "atc"
codes = ["C10AA01"]
rate = 9000
days = 30
refills = 0.85
late = 20
restarts = 1500
"#;

const COMMON: &str = "
codes drug = atc[C10]
define bridged = episodes(drug, gap: 30 days)
define courses = episodes(drug, grace: 30 days)
outcome died = death
cohort users { index: first(drug) }
";

const AS_PUBLISHED: &str = "allow_look_ahead: \"To show the bias\"";

fn site() -> Folder {
    let data = "layout = \"simulated\"\npopulation = \"population.toml\"";
    Folder::with(&[("data.toml", data), ("population.toml", POPULATION)])
}

/// The estimate of a table's last row, and the standard error of its logarithm.
fn estimate(results: &Value, analysis: usize, table: &str, column: &str) -> (f64, f64) {
    let rows = results[format!("a{analysis}")]["tables"][table].as_array().expect("it is a table");
    let row = rows.last().expect("it has a row");
    let number = |name: &str| row[name].as_f64().expect("it is a number");
    (number(column), libm::log(number("upper") / number("lower")) / 3.92)
}

/// Within 3 standard errors, of which none is above 7%.
#[track_caller]
fn assert_near(truth: f64, (found, se): (f64, f64), idiom: &str) {
    assert!(libm::log(found / truth).abs() < 3.0 * se && se < 0.07, "{idiom}: {found}, se {se}");
}

fn model(at: usize, exposure: &str, reason: &str) -> String {
    format!(
        "analysis a{at} = cox {{ cohort: users  outcome: died  split: drug  exposure: {exposure}  {reason} }}\n"
    )
}

#[test]
fn its_hazard_ratio_is_about_1_under_every_exposure_that_compiles() {
    let sound = [
        "drug covering now",
        "courses covering now",
        "now during courses",
        "episodes(drug, gap: 1 day) covering now",
        "episodes(drug, grace: 1 month, stockpile: true) covering now",
        "episodes(drug, lasting: 60 days) covering now",
        "bridged covering now - 30 days",
        "drug within 60 days before now",
        "count(drug before now) >= 6",
        "end_of(bridged) at least 30 days before now",
    ];
    let biased = ["bridged covering now", "now during bridged"];
    let mut study = COMMON.to_owned();
    study.extend(sound.iter().enumerate().map(|(at, exposure)| model(at, exposure, "")));
    study.extend(biased.iter().zip(100..).map(|(exposure, at)| model(at, exposure, AS_PUBLISHED)));
    let site = site();
    let results = site.results(&study);
    for (at, exposure) in sound.iter().enumerate() {
        assert_near(1.0, estimate(&results, at, "adjusted", "hazard_ratio"), exposure);
    }
    for (exposure, at) in biased.iter().zip(100..) {
        let (ratio, _) = estimate(&results, at, "adjusted", "hazard_ratio");
        assert!(ratio < 0.75, "{exposure}: {ratio}");
        site.run(&format!("{COMMON}{}", model(at, exposure, ""))).exits(1).says("immortal time");
    }
}

fn rate(at: usize, end: &str, reason: &str) -> String {
    format!(
        "cohort c{at} from users {{ until: {end} }}\nanalysis a{at} = incidence {{ cohort: c{at}  outcome: died  {reason} }}\n"
    )
}

#[test]
fn the_rate_on_treatment_is_the_true_one_under_every_end_that_compiles() {
    let sound = [
        "first(courses covering index).end",
        "first(bridged covering index).end + 30 days",
        "first(episodes(drug, gap: 1 month) covering index).end + 1 month",
        "first(end_of(courses) on or after index)",
        "first(end_of(bridged) after index) + 30 days",
        "first(drug not within 60 days before drug) + 60 days",
        "nth(drug, 6)",
    ];
    let biased = ["first(bridged covering index).end", "last(drug) + 30 days", "last(drug)"];
    let mut study = COMMON.to_owned();
    study.extend(sound.iter().enumerate().map(|(at, end)| rate(at, end, "")));
    study.extend(biased.iter().zip(100..).map(|(end, at)| rate(at, end, AS_PUBLISHED)));
    let site = site();
    let results = site.results(&study);
    for (at, end) in sound.iter().enumerate() {
        assert_near(600.0, estimate(&results, at, "rates", "rate"), end);
    }
    for (end, at) in biased.iter().zip(100..) {
        let upper = results[format!("a{at}")]["tables"]["rates"][0]["upper"].as_f64().unwrap();
        assert!(upper < 550.0, "{end}: {upper}");
        site.run(&format!("{COMMON}{}", rate(at, end, ""))).exits(1).says("immortal time");
    }
}

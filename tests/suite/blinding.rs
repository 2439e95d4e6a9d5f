//! `studyc run --blind`.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::json;

use crate::dice::Dice;
use crate::folder::{Folder, Ran};
use crate::made_up_site::site;
use crate::report_files::{cells, report_files, row, whole_results};

const STUDY: &str = r#"study "S" { data: "data.toml" }
    param last_day = 80 days
    codes strokes = dx[S]  codes bleeds = dx[B]
    cohort c { index: 2010-01-01  until: index + last_day  exclude "Earlier": strokes before index }
    cohort in_b from c { require "Arm": arm = "b" }
    cohort struck from in_b { require "Stroke": strokes after index }
    cohort ever { require "Both": strokes and arm = "b" }
    cohort from_stroke { index: first(strokes) }
    cohort landmark from c { index: index + 70 days }
    cohort apart { index: 2010-01-02  exclude "Earlier": bleeds before index }
    analysis in_apart = cox { cohort: apart  outcome: stroke  exposure: arm }
    analysis so_far = describe { cohort: landmark  by: arm  variables: strokes before index }
    analysis who = describe { cohort: from_stroke  variables: arm }
    outcome stroke = strokes  outcome bleed = bleeds
    define controls = dx[E], dx[F], dx[G], dx[H], dx[I]
    analysis weighted = weight { cohort: c  exposure: arm  propensity: dose, grade }
    analysis baseline = describe { cohort: c  by: arm  variables: dose, bleeds before index }
    analysis later = describe { cohort: c  by: arm  variables: dose, stroke }
    analysis by_case = describe { cohort: everyone  by: strokes  variables: arm }
    analysis of_struck = describe { cohort: struck  variables: dose }
    analysis m = cox {
      cohort: weighted  outcome: stroke  exposure: arm  subgroups: grade  negative_controls: controls
      vary: last_day = 70 days
    }
    analysis both = poisson { cohort: c  outcome: stroke, bleed  exposure: arm  marginal: true  negative_controls: controls }
    analysis odds = logistic { cohort: c  outcome: stroke  exposure: arm  adjust: dose  screen_p: 0.01 }
    analysis one_arm = cox { cohort: in_b  outcome: stroke  exposure: grade }
    analysis constant = cox { cohort: in_b  outcome: stroke  exposure: arm }
    analysis as_control = cox { cohort: c  outcome: bleed  exposure: arm  negative_controls: strokes }
    analysis rates = incidence { cohort: c  outcome: stroke  by: arm }
    analysis curves = survival { cohort: c  outcome: stroke  by: arm  at: 30 days }
    analysis share = proportion { cohort: in_b  outcome: stroke }
    analysis nested = risk_sets { cohort: in_b  outcome: stroke }
    analysis cases = describe { cohort: nested  by: case  variables: grade }
    analysis rules = tree { cohort: c  outcome: stroke  features: arm, dose }
    text "Result" """The ratio is {{ m.adjusted["arm=b"].hazard_ratio }}, with {{ m.events }} events."""
    expect m.events = 60
    expect m.adjusted["arm=b"].hazard_ratio > 2
    expect m.proportional_p > 0
    expect struck.n = 60
"#;

/// Both outcomes fall on the first 60 people of one arm. All else is the same for either.
fn people(affected_arm: usize) -> Folder {
    let mut dice = Dice(5);
    let people = Vec::from_iter((0..400).map(|person| {
        let columns =
            format!("{},{},{}", ["a", "b"][person % 2], ["x", "y"][dice.below(2)], dice.below(50));
        let mut events = String::new();
        for code in ['E', 'F', 'G', 'H', 'I', 'E'] {
            _ = write!(events, "{code}{} ", dice.below(300) as i32 - 20);
        }
        if person % 2 == affected_arm && person < 120 {
            _ = write!(events, "S{} B{}", 3 + person / 2, 9 + person / 4);
        }
        (columns, events)
    }));
    let kinds = Vec::from_iter(people.iter().map(|(columns, events)| (1, &**columns, &**events)));
    let folder = site("min_cell = 1\ndata_end = 2010-12-31", &kinds);
    folder.write("s.study", STUDY);
    folder
}

fn run_blind(folder: &Folder) -> Ran {
    folder.studyc(&["run", "s.study", "--blind"]).exits(0)
}

/// With what the terminal showed.
fn without_digest(folder: &Folder) -> BTreeMap<String, String> {
    let ran = run_blind(folder);
    let digest = whole_results(folder)["provenance"]["data_digest"].take();
    let mut files = report_files(folder);
    files
        .values_mut()
        .for_each(|text| *text = text.replace(digest.as_str().expect("it is text"), ""));
    files.insert("terminal".to_owned(), ran.stdout + &ran.stderr);
    files
}

#[test]
fn a_blind_report_is_the_same_whichever_arm_has_the_events() {
    let [one, other] = [0, 1].map(|arm| without_digest(&people(arm)));
    assert_eq!(Vec::from_iter(one.keys()), Vec::from_iter(other.keys()));
    for (name, text) in &one {
        let mut lines = text.lines().zip(other[name].lines());
        assert_eq!(lines.find(|(one, other)| one != other), None, "{name}");
    }
}

#[test]
fn a_blind_report_keeps_the_design_and_its_diagnostics() {
    let folder = people(1);
    folder.studyc(&["run", "s.study"]).exits(3);
    let open = whole_results(&folder);
    run_blind(&folder).says("blind; claims that hold: 1 of 1; claims not judged: 3");
    let blind = whole_results(&folder);
    assert_eq!([&open["provenance"]["blind"], &blind["provenance"]["blind"]], [false, true]);
    assert_eq!(
        cells(&blind["claims"][1], &["found", "verdict"]),
        json!(["withheld", "not judged"])
    );
    let [open, blind] = [&open["results"], &blind["results"]];
    for name in ["c", "in_b", "apart", "weighted", "baseline"] {
        assert_eq!(blind[name], open[name], "{name}");
    }
    for name in ["m", "both"] {
        for table in ["controls", "diagnostics"] {
            assert_eq!(blind[name]["tables"][table], open[name]["tables"][table]);
        }
    }
    let names = ["n", "events", "mdrr", "ease"];
    assert_eq!(cells(&blind["m"]["values"], &names), cells(&open["m"]["values"], &names));
    assert_eq!(
        cells(row(&blind["both"], "overall", "bleed"), &["events", "intercept"]),
        json!([60, "withheld"])
    );
    assert!(blind["m"]["withheld"].as_array().unwrap().contains(&json!("adjusted")));
    assert!(!folder.path("reports/s/tables/m-adjusted.csv").exists());
    let report = folder.read("reports/s/report.md");
    for words in [
        "**Blind report.**",
        "ratio is \\[withheld\\], with 60 events",
        "“Stroke” reads the records of an outcome",
        "least detectable odds ratio",
    ] {
        assert!(report.contains(words), "{words}");
    }
    folder.studyc(&["verify", "s.study"]).exits(0).says("to the byte");
    folder.studyc(&["run", "s.study", "--blind", "--dummy", "--out", "dummy"]).exits(0);
}

/// Each study, with the results that it must withhold and those that it must show.
#[test]
fn no_count_of_a_group_tells_its_events() {
    let folder = site(
        "min_cell = 1\ndata_end = 2010-12-31",
        &[
            (30, "a,x,1", "A1 S40"),
            (20, "a,y,2", "A1"),
            (10, "b,x,3", "B1 S50"),
            (40, "b,y,1", "B1"),
        ],
    );
    let mapping = folder.read("data.toml");
    folder.write("data.toml", mapping.replace("numbers =", "death = 'died'\nnumbers ="));
    let people = folder.read("people.csv");
    let rows = people.lines().enumerate().map(|(at, row)| match at {
        0 => format!("{row},died\n"),
        _ => format!("{row},{}\n", if at % 7 == 0 { "2010-03-01" } else { "" }),
    });
    folder.write("people.csv", String::from_iter(rows));
    let common = r#"study "S" { data: "data.toml" }
        cohort both { index: first(dx[A, B]) }  define t = dx[A] on index
        outcome stroke = dx[S]  outcome died = death"#;
    let weights = "analysis by_stroke = weight { cohort: both  exposure: t  propensity: dose
          retained: not (dx[S] within 90 days after index) }
        analysis by_exit = weight { cohort: both  exposure: t  propensity: dose
          retained: exit > index + 90 days }";
    let cox = |outcome: &str| {
        format!("analysis m = cox {{ cohort: both  outcome: {outcome}  exposure: t }}")
    };
    let landmarks =
        "cohort a { index: first(dx[A]) }  cohort later from a { index: index + 90 days }
        cohort anew { index: first(dx[B]) + 90 days }";
    let arms = r#"cohort b { index: first(dx[B]) }
        cohort a { index: first(dx[A] or dx[B])  require "A": dx[A] on index }
        cohort apart { index: first(dx[A, C]) }
        analysis in_a = cox { cohort: a  outcome: stroke  exposure: grade }
        analysis in_b = cox { cohort: b  outcome: stroke  exposure: grade }
        analysis in_apart = cox { cohort: apart  outcome: stroke  exposure: grade }"#;
    let crossover = r#"cohort cases { index: first(dx[S]) }  define w = dx[A] 1 to 45 days before index
        analysis m = case_crossover { cohort: cases  exposure: w  controls: 60 days }
        cohort exposed from cases { require "A": w }
        analysis windows = describe { cohort: cases  variables: w }
        analysis who = describe { cohort: cases  variables: dose }
        analysis users = describe { cohort: both  variables: t }"#;
    let studies: [(String, &[&str], &[&str]); 4] = [
        (
            format!("{weights} {landmarks} {}", cox("stroke")),
            &["by_stroke"],
            &["by_exit", "later", "anew"],
        ),
        (
            format!("{weights} {landmarks} {}", cox("died")),
            &["by_exit", "later", "anew"],
            &["by_stroke", "a", "m"],
        ),
        (format!("{arms} {}", cox("stroke")), &["in_a", "in_b"], &["m", "in_apart"]),
        (crossover.to_owned(), &["windows", "exposed"], &["cases", "who", "users"]),
    ];
    for (study, withheld, shown) in studies {
        folder.write("s.study", format!("{common}\n{study}"));
        run_blind(&folder);
        let results = whole_results(&folder)["results"].take();
        for name in withheld.iter().chain(shown) {
            let values = results[name]["values"].as_object().expect("it has values");
            assert_eq!(
                values.values().any(|value| value.is_number()),
                shown.contains(name),
                "{name}"
            );
        }
    }
}

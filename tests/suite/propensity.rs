//! Scores from every code, and what `weight` and `stratify` refuse. `against_r.rs` has their figures.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::dice::Dice;
use crate::folder::Folder;
use crate::made_up_site::{Kind, site};
use crate::omop_columns::cdm;
use crate::report_files::{cells, row};

fn keys<'a>(analysis: &'a Value, table: &str) -> Vec<&'a str> {
    let rows = analysis["tables"][table].as_array().expect("the table is there");
    let mut keys = Vec::from_iter(rows.iter().filter_map(|row| row["key"].as_str()));
    keys.sort_unstable();
    keys
}

/// So many people with each list of ICD-10 codes. A code is of 2014, or with a `+` in front of 2012.
fn coded(settings: &str, kinds: &[(u64, &str)]) -> Folder {
    let mut people = "id,y\n".to_owned();
    let mut events = "id,code,day\n".to_owned();
    for (id, codes) in
        kinds.iter().flat_map(|(count, codes)| (0..*count).map(move |_| codes)).enumerate()
    {
        writeln!(people, "{id},0").expect("it goes into memory");
        for code in codes.split_whitespace() {
            let (code, year) = code.strip_prefix('+').map_or((code, 2014), |code| (code, 2012));
            writeln!(events, "{id},{code},{year}-06-01").expect("it goes into memory");
        }
    }
    with_files(settings, &people, &events)
}

fn with_files(settings: &str, people: &str, events: &str) -> Folder {
    let mapping = format!(
        "{settings}\n[people]\nfile = 'people.csv'\nid = 'id'\nnumbers = ['y']\nobserved = [2010-01-01, 2020-01-01]
         [[events]]\nfile = 'events.csv'\nperson = 'id'\nsystem = 'icd10'\ncode = 'code'\ndate = 'day'"
    );
    Folder::with(&[("data.toml", &mapping), ("people.csv", people), ("events.csv", events)])
}

fn scored(method: &str, terms: &str) -> String {
    format!(
        "cohort all {{ index: 2015-01-01 }}  define treated = icd10[Z01] before index
         analysis s = {method} {{ cohort: all  exposure: treated  propensity: {terms} }}\n"
    )
}

const EVERY_CODE: &str = "codes_of(icd10 before index)";

/// Each of 200 codes multiplies the odds of treatment by 1.8, and adds 0.6 to `y`. Treatment adds 1.
#[test]
fn confounding_that_is_spread_over_hundreds_of_codes_is_removed() {
    let mut dice = Dice(1);
    let mut people = "id,y\n".to_owned();
    let mut events = "id,code,day\n".to_owned();
    for id in 0..4000 {
        let codes = Vec::from_iter((0..300).filter(|_| dice.uniform() < 0.02));
        let risk = 0.6 * (codes.iter().filter(|code| **code < 200).count() as f64 - 4.0);
        let is_treated = dice.uniform() < 1.0 / (1.0 + libm::exp(-risk));
        writeln!(people, "{id},{}", risk + f64::from(is_treated) + dice.uniform()).unwrap();
        for code in codes
            .iter()
            .map(|code| format!("A{:03}", code * 7 % 300))
            .chain(is_treated.then(|| "Z01".into()))
        {
            writeln!(events, "{id},{code},2014-06-01").unwrap();
        }
    }
    let models = "analysis crude = linear { cohort: all  outcome: y  exposure: treated }
                  analysis adjusted = linear { cohort: s  outcome: y  exposure: treated }";
    let results =
        with_files("", &people, &events).results(&(scored("weight", EVERY_CODE) + models));
    let bias = |model: &str| {
        row(&results[model], "adjusted", "treated")["coefficient"].as_f64().unwrap() - 1.0
    };
    assert!(bias("crude") > 1.0, "{}", bias("crude"));
    assert!(bias("adjusted").abs() < 0.15 * bias("crude"), "{}", bias("adjusted"));
}

/// Only their ancestor `I50` tells of the treatment; `I501` and `I509` are too rare to be terms.
const BY_ANCESTOR: [(u64, &str); 10] = [
    (4, "Z01 I501"),
    (4, "Z01 I509"),
    (22, "Z01 I500"),
    (10, "Z01"),
    (10, "Z01 Z02"),
    (6, "I500"),
    (10, "Z02"),
    (34, ""),
    (20, "+E119"),
    (10, "Z01 +E119"),
];

#[test]
fn ancestors_are_terms_in_each_window_and_the_exposure_counts_towards_none() {
    let folder = coded("min_cell = 1", &BY_ANCESTOR);
    let results = folder.results(&scored("stratify", EVERY_CODE));
    // E, E1, E11, E119; I, I5, I50, I500; Z, Z0, Z02.
    assert_eq!(results["s"]["values"]["terms"], 11);
    assert_eq!(keys(&results["s"], "code_balance"), ["E119", "I50", "I500", "Z02"]);
    assert_eq!(row(&results["s"], "strongest", "I50")["exposed"], 50.0);
    assert!(folder.read("reports/s/report.md").contains("define the exposure are left out"));

    let windows = "define year = codes_of(icd10 within 1 year before index)
                   define ever = codes_of(icd10 before index, length: 3)\n";
    let results = folder.results(&(windows.to_owned() + &scored("match", "year, ever")));
    assert_eq!(results["s"]["values"]["terms"], 7 + 9);
    assert_eq!(
        keys(&results["s"], "code_balance"),
        ["ever / E11", "ever / I50", "year / I500", "year / Z02"]
    );
}

#[test]
fn the_comparators_codes_are_left_out_too() {
    let folder =
        coded("min_cell = 1", &[(30, "Z01 I50"), (20, "Z01"), (10, "Z02 I50"), (40, "Z02")]);
    let terms = "propensity: codes_of(icd10 on or before index)";
    for study in [
        format!(
            "cohort users {{ index: first(icd10[Z01, Z02]) }}
                 analysis s = match {{ cohort: users  exposure: icd10[Z01] on index  {terms} }}"
        ),
        format!(
            "cohort new {{ index: first(icd10[Z01]) }}  cohort old {{ index: first(icd10[Z02]) }}
                 analysis s = match {{ cohort: old, new  exposure: cohort  {terms} }}"
        ),
    ] {
        assert_eq!(keys(&folder.results(&study)["s"], "code_balance"), ["I50"]);
    }
}

#[test]
fn a_term_that_all_but_determines_the_exposure_is_named_and_its_mend_works() {
    let kinds = [(28, "Z01 T451"), (2, "Z01 I50"), (2, "T451"), (60, "I50"), (40, "")];
    let folder = coded("", &kinds);
    let mend = "codes_of((icd10 except icd10[T451]) before index)";
    let ran = folder.run(&scored("weight", EVERY_CODE)).exits(1);
    ran.says("the term `T451` all but determines the exposure").says("(icd10 except icd10[T451])");
    folder.results(&scored("weight", mend));

    let ran = coded("min_cell = 31", &kinds).run(&scored("weight", EVERY_CODE)).exits(1);
    assert!(!ran.says("too rare to name").stderr.contains("T45"));
}

#[test]
fn a_rare_code_is_in_the_model_and_in_no_file_of_the_report() {
    let kinds = [(8, "Z01 Q871"), (40, "Z01 I50"), (30, "Z01"), (20, "I50"), (100, "")];
    let [open, masked] = ["min_cell = 1", "min_cell = 10"].map(|settings| coded(settings, &kinds));
    let [of_open, of_masked] = [&open, &masked].map(|it| it.results(&scored("weight", EVERY_CODE)));
    assert_eq!(keys(&of_open["s"], "strongest"), ["I50", "Q871"]);
    assert_eq!(keys(&of_masked["s"], "strongest"), ["I50"]);
    assert_eq!(of_masked["s"]["values"]["selected"], 2);
    for file in ["report.html", "report.md", "results.json"] {
        assert!(!masked.read(&format!("reports/s/{file}")).contains("Q87"), "{file}");
    }
}

/// Of 200 in each group, 14 codes have differences of 0.38 to 0.63, and one of 0.15 / √(0.35 × 0.65) = 0.31.
/// With 22 treated, that of K50 is 0.34 if one untreated has it, and 0.29 if four do. Everyone is matched.
#[test]
fn a_place_among_the_least_balanced_does_not_tell_a_masked_count() {
    for (treated, is_listed) in [(22, false), (60, true)] {
        for untreated in [1, 4] {
            let mut people = "id,y\n".to_owned();
            let mut events = "id,code,day\n".to_owned();
            (0..400).for_each(|id| writeln!(people, "{id},0").unwrap());
            let common = (0..14)
                .map(|at| (format!("{}10", char::from(b'L' + at)), [40, 77 + 2 * u32::from(at)]));
            let others = [("Z01", [0, 200]), ("I50", [40, 70]), ("K50", [untreated, treated])];
            let codes = common.chain(others.map(|(code, sizes)| (code.into(), sizes)));
            // A stride that is prime to 200 visits no one twice.
            let strides =
                (3_u32..).filter(|stride| !stride.is_multiple_of(2) && !stride.is_multiple_of(5));
            for (((code, sizes), stride), at) in codes.zip(strides).zip(0..) {
                for (first, size) in [0, 200].into_iter().zip(sizes) {
                    for id in (0..size).map(|step| first + (13 * at + step * stride) % 200) {
                        writeln!(events, "{id},{code},2014-06-01").unwrap();
                    }
                }
            }
            let study = scored("match", &format!("{EVERY_CODE}  caliper: none"));
            let results = with_files("", &people, &events).results(&study);
            assert_eq!(results["s"]["values"]["kept"], 400);
            assert_eq!(keys(&results["s"], "code_balance").contains(&"K50"), is_listed);
        }
    }
}

#[test]
fn omop_concepts_are_rolled_up_by_concept_ancestor() {
    let mut people = "person_id,gender_concept_id,year_of_birth\n".to_owned();
    let mut conditions = "person_id,condition_concept_id,condition_start_date\n".to_owned();
    for id in 1..=60 {
        writeln!(people, "{id},{},1950", if id % 3 == 0 || id < 15 { 8507 } else { 8532 }).unwrap();
        if id <= 24 {
            writeln!(conditions, "{id},{},2010-01-01", 21 + id % 2).unwrap();
        }
    }
    let concepts = "concept_id,concept_name,vocabulary_id,concept_code
20,Heart disease,SNOMED,100\n21,Infarct,SNOMED,110\n22,Angina,SNOMED,120\n";
    let folder = cdm(&[
        ("person", &people),
        ("concept", concepts),
        (
            "concept_ancestor",
            "ancestor_concept_id,descendant_concept_id\n20,20\n20,21\n20,22\n21,21\n",
        ),
        ("condition_occurrence", &conditions),
    ]);
    for (system, expected) in [("omop", ["20", "21", "22"]), ("snomed", ["100", "110", "120"])] {
        let study = format!(
            "analysis s = weight {{ cohort: everyone  exposure: sex  propensity: codes_of({system}) }}"
        );
        assert_eq!(keys(&folder.results(&study)["s"], "code_balance"), expected);
        assert!(
            folder.read("reports/s/report.md").contains(&format!("{} Heart disease", expected[0]))
        );
    }
}

#[test]
fn codes_from_after_index_are_refused_where_an_outcome_is_followed() {
    let model =
        "outcome o = icd10[I50]  analysis m = cox { cohort: s  outcome: o  exposure: treated }";
    let ran = coded("", &BY_ANCESTOR).run(&(scored("stratify", "codes_of(icd10)") + model));
    ran.exits(1).says("adjusting for the future");
}

#[test]
fn no_codes_and_no_exposed_give_a_reason_or_an_empty_model() {
    let folder = coded("min_cell = 1", &[(20, "Z01"), (30, "")]);
    let results = folder.results(&scored("weight", EVERY_CODE));
    let values = cells(&results["s"]["values"], &["terms", "selected", "auc", "kept"]);
    assert_eq!(values, json!([0, 0, 0.5, 50]));
    let study =
        scored("stratify", EVERY_CODE).replace("Z01] before", "Z01] at least 2 years before");
    let results = folder.results(&study);
    assert_eq!(cells(&results["s"]["values"], &["selected", "kept"]), json!([null, 0]));
}

/// Of grade `x`, 2 of 62 are exposed, and so weigh 31.
const UNEVEN: [Kind; 4] =
    [(2, "a,x,1", "P1"), (60, "b,x,1", "P1"), (40, "a,y,1", "P1"), (50, "b,y,1", "")];

fn on_uneven(method: &str, more: &str) -> String {
    format!(
        "define exposed = arm = \"a\"\nanalysis s = {method} {{ cohort: everyone  exposure: exposed  propensity: grade  {more} }}\n"
    )
}

#[test]
fn the_greatest_weight_is_coarse_and_does_not_tell_a_small_count() {
    let greatest = |settings: &str, kinds: &[Kind]| {
        let results = site(settings, kinds).results(&on_uneven("weight", ""));
        (results["s"]["values"]["max_weight"].as_f64(), keys(&results["s"], "weights").join("; "))
    };
    let (weight, bands) = greatest("min_cell = 1", &UNEVEN);
    assert!((weight.unwrap() - 31.0).abs() < 1e-6 && bands.contains("20+"), "{bands}");
    assert_eq!(greatest("", &UNEVEN), (None, "2+; <2".to_owned()));
    // 67 / 7 is 9.57.
    assert_eq!(greatest("", &[&[(7, "a,x,1", "P1")], &UNEVEN[1..]].concat()).0, Some(10.0));
}

/// The range keeps all of grade `y`, so an exact count of those would put the two lost in grade `x`.
#[test]
fn a_sample_does_not_tell_the_traits_of_a_few_who_are_not_retained() {
    let kinds = [&UNEVEN[1..], &[(10, "a,x,1", "P1"), (2, "b,x,2", "P1")]].concat();
    let study = on_uneven("weight", "score_range: 0.3, 1  retained: dose = 1");
    let folder = site("", &kinds);
    folder.results(&study);
    let report = folder.read("reports/s/report.md");
    assert!(report.contains("Left out: masked not retained, and of the others about "), "{report}");
}

#[test]
fn a_stratum_of_one_group_is_left_out_and_the_report_says_so() {
    let folder =
        site("min_cell = 1", &[&UNEVEN[1..], &[(10, "a,z,1", ""), (30, "b,z,1", "")]].concat());
    let results = folder.results(&on_uneven("stratify", ""));
    assert_eq!(results["s"]["values"]["kept"], 130);
    assert!(folder.read("reports/s/report.md").contains("only one of the groups are left out"));
}

#[test]
fn bad_settings_and_unfit_analyses_are_refused_with_a_reason() {
    let folder = site("", &UNEVEN);
    for (method, settings, reason) in [
        ("weight", "truncate: 1%", "would cap most"),
        ("weight", "score_range: 0.9, 0.1", "two rising numbers"),
        ("weight", "score_range: 5, 95", "two rising numbers"),
        ("weight", "score_range: 0.1", "two rising numbers"),
        ("stratify", "strata: 1", "from 2 to 100"),
        ("stratify", "on: dose", "`strata:` of the model"),
    ] {
        folder.run(&on_uneven(method, settings)).exits(1).says(reason);
    }
    let folder = coded("", &BY_ANCESTOR);
    let outcome = "outcome o = icd10[I50]\nanalysis m =";
    for (sample, analysis, reason) in [
        (
            scored("stratify", "y"),
            "itemsets { cohort: s  items: codes_of(icd10) }",
            "cannot use the strata",
        ),
        (
            scored("stratify", "y"),
            "poisson { cohort: s  outcome: o  exposure: treated  dispersion: negative_binomial }",
            "within strata",
        ),
        (
            scored("weight", "y  retained: y = 0"),
            "cox { cohort: s  outcome: o  exposure: treated }",
            "times to an event",
        ),
        (
            scored("weight", "y  retained: y = 0"),
            "incidence { cohort: s  outcome: o }",
            "times to an event",
        ),
    ] {
        folder.run(&format!("{sample}{outcome} {analysis}")).exits(1).says(reason);
    }
}

#[test]
fn a_limit_can_be_varied_and_the_score_is_exported() {
    let folder = site("min_cell = 1", &UNEVEN);
    let study = on_uneven("weight", "score_range: least, 1  vary: least = 0.1");
    let results = folder.results(&format!("param least = 0.01\n{study}"));
    assert_eq!(row(&results["s"], "vary", "main / grade=y")["kept"], 152);
    assert_eq!(row(&results["s"], "vary", "least = 0.1 / grade=y")["kept"], 90);
    folder.studyc(&["export", "s.study", "--cohort", "s", "--to", "rows.csv"]).exits(0);
    let exported = folder.read("rows.csv");
    let [heading, first] = [0, 1].map(|at| exported.lines().nth(at).unwrap().split(','));
    let (_, score) = heading.zip(first).find(|(name, _)| *name == "propensity_score").unwrap();
    assert!((score.parse::<f64>().unwrap() - 2.0 / 62.0).abs() < 1e-8);
}

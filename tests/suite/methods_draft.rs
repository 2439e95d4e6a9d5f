//! The Methods section reads as English, and says what a reviewer asks for.

use crate::folder::Folder;

const MAPPING: &str = "data_end = 2013-12-31
[people]\nfile = 'people.csv'\nid = 'id'\nbirth = 'born'\ncategories = ['region']\nlinks = { mother = 'mother' }
[[events]]\nfile = 'events.csv'\nperson = 'id'\nsystem = 'icd10'\ncode = 'code'\ndate = 'day'";

fn methods(study: &str) -> String {
    let mut people = "id,born,region,mother\n".to_owned();
    let mut events = "id,code,day\n".to_owned();
    for id in 0..60 {
        people +=
            &format!("{id},19{}-01-01,{},{}\n", 30 + id, ["north", "south"][id % 2], (id + 1) % 60);
        events += &format!("{id},{},2011-01-{}\n", ["K92.1", "I10", "I21"][id % 3], 10 + id % 9);
    }
    let folder =
        Folder::with(&[("data.toml", MAPPING), ("people.csv", &people), ("events.csv", &events)]);
    folder.run(study).exits(0);
    let report = folder.read("reports/s/report.md");
    report
        .split("\n## ")
        .find(|section| section.starts_with("Methods"))
        .expect("it has one")
        .to_owned()
}

#[track_caller]
fn assert_says(draft: &str, sentences: &[&str]) {
    for sentence in sentences {
        assert!(draft.contains(sentence), "`{sentence}` is not in:\n{draft}");
    }
}

#[test]
fn criteria_say_nothing_twice_and_nothing_that_is_always_so() {
    let draft = methods(
        r#"param area = "all"
        cohort first_ones {
          index: 2010-01-01
          require "Mother": mother
          require "Area": area = "all" or region = area
          until: 2013-12-31, 2014-06-30
        }
        cohort later from first_ones {
          index: index + 30 days
          require "Age": age >= 40 and age < 85 and area != "none"
          exclude "Elsewhere": not (region = "north") or area = "south"
          exclude "Bleed": icd10[K92.0..K92.2] before index
        }"#,
    );
    assert_says(
        &draft,
        &[
            "The index date was 1 January 2010.",
            "People were included only if the mother was known.",
            "until 31 December 2013.",
            "The index date was 30 days after the index date in “First ones”.",
            "only if age at the index date was at least 40 and below 85.",
            "excluded if (1) region was not “north”; or (2) there was a record of ICD-10 codes K92.0 to K92.2 before the index date.",
        ],
    );
    assert!(!draft.contains("“all”") && !draft.contains("2014"), "{draft}");
}

#[test]
fn it_names_the_estimand_the_weights_and_the_caliper_that_are_in_force() {
    let draft = methods(
        r#"cohort all_ages { index: 2010-01-01 }
        outcome bleed { event: icd10[K92]  competing: icd10[I21] }
        analysis pairs = match { cohort: all_ages  exposure: region  propensity: age }
        analysis weighted = weight { cohort: all_ages  exposure: region  propensity: age }
        analysis hazard = cox { cohort: weighted  outcome: bleed  exposure: region }
        analysis sets = itemsets { cohort: all_ages  items: codes_of(icd10)  min_support: 7% }"#,
    );
    assert_says(
        &draft,
        &[
            "without replacement, in pairs (1:1). The caliper was 0.2 standard deviations of the score’s logit.",
            "The estimand was the average effect in the exposed who could be matched (ATT).",
            "The weights were the inverse probabilities of each person’s exposure.",
            "using the weights, for the effect in the whole cohort (ATE).",
            "with a record of ICD-10 code I21 as a competing event.",
            "A pattern needed a support of at least 7%.",
        ],
    );
}

//! Lengths of time that differ between people, parts of dates, searches in text, and `id`.

use crate::each_event::{refuses, site};
use crate::folder::Folder;
use crate::layouts::count;
use crate::report_files::row;

#[test]
fn a_length_that_differs_between_people_is_rounded_to_whole_days_or_months() {
    count(
        &site(),
        &[
            ("seen + n days = 2020-02-10", 1),
            ("seen + n days = 2020-03-02", 1),
            ("seen - n days = 2020-02-27", 1),
            ("seen - n weeks = 2020-01-21", 1),
            ("seen + n months = 2020-11-30", 1),
            ("seen + n years = 2021-08-29", 1),
            ("seen + 2 * n days = 2020-03-03 and n days + seen = 2020-03-02", 1),
            ("seen + (n weeks - 1 day) = 2020-04-09 and seen + 1 week * n = 2020-04-10", 1),
            (
                "seen + (if n > 2 then 1 year else if n > 0 then n months else 0 days) = 2020-04-29",
                1,
            ),
            ("missing(2020-01-01 + n days)", 1),
            ("missing(seen + (101 * n) years)", 2),
            ("count_rows(drug within (n - 4) days before seen) = 1", 1),
            ("drug within (n - 5) days before seen", 0),
            ("count_rows(drug at least (3 * n) days before seen) = 1", 2),
            ("2020-01-02 at least n days before seen", 2),
            ("count_rows(drug 6 to (2.5 * n) days before seen) = 2", 1),
        ],
    );
    refuses(
        &site(),
        &[
            ("index + n", "n days"),
            ("index + (if n > 1 then 1 year else 9 days)", "do not combine"),
            ("drug + n days", "only by a fixed length"),
            ("drug within n days after drug", "needs one date to count from"),
            ("episodes(drug, gap: n days)", "differs between people"),
        ],
    );
}

#[test]
fn dates_have_a_quarter_and_a_day() {
    count(&site(), &[("quarter(seen) = 1", 2), ("quarter(seen) = 4", 1), ("day(seen) = 31", 2)]);
}

#[test]
fn min_is_missing_with_any_of_its_values_and_least_only_with_all() {
    let folder = site();
    count(
        &folder,
        &[
            ("missing(min(n, 0))", 1),
            ("least(n, 0) = 0", 3),
            ("greatest(n, sum(drug.quantity), unknown) = 2", 1),
            ("missing(greatest(n, sum(drug.quantity)))", 1),
            ("max(seen, 2020-01-01) = 2020-01-01", 1),
            ("greatest(seen, 2020-01-01) = 2020-01-01", 2),
            ("coalesce(sum(drug.quantity), n, 7) in [-3, 7]", 2),
            ("coalesce(job, \"none\") = \"none\"", 1),
        ],
    );
    let ended = "cohort c { index: 2019-01-01  until: min(seen, index + 2 years) }";
    folder.run(ended).exits(0).says("`min` is missing wherever").says("earliest(seen, ");
}

#[test]
fn a_search_ignores_case_and_has_no_wildcards() {
    let folder = site();
    count(
        &folder,
        &[
            ("job contains \"NURSE\"", 2),
            ("not job contains \"nurse\"", 1),
            ("job contains \"%\"", 1),
            ("job contains \"n_rse\"", 0),
            ("\"a nurse\" contains job", 1),
            ("drug[containing \"statin\"]", 2),
            ("drug[containing \"statin\"] except drug[containing \"nys\", \"xyz\"]", 1),
            ("count_rows(drug[containing \"simva\", containing \" mg\"]) = 1", 2),
            ("drug where code contains \"vastatin\"", 1),
        ],
    );
    folder.results("cohort c { require \"It\": drug[containing \"statin\", \"pril\"] }");
    assert!(folder.read("reports/s/report.md").contains("no record of PRIL"));
    let none = "cohort c { require \"It\": drug[containing \"pril\"] }";
    folder.run(none).exits(0).says("matches nothing in the data");
    refuses(
        &folder,
        &[
            ("drug contains \"statin\"", "drug[containing"),
            ("n contains \"1\"", "expected a category"),
            ("job contains \"\"", "every text contains this"),
            ("drug[containing \"\"]", "every code contains this"),
        ],
    );
}

#[test]
fn the_formatter_spaces_the_later_forms() {
    let folder = site();
    let text = "define a = drug[containing\"x\",\"y\",]  overlapping seen to seen+n  days\n\
        define b = job  contains\"x\"\ndefine c = drug within 48hours before drug\n";
    folder.write("f.study", text);
    folder.studyc(&["fmt", "f.study"]).exits(0);
    assert_eq!(
        folder.read("f.study"),
        "define a = drug[containing \"x\", \"y\"] overlapping seen to seen + n days\n\
         define b = job contains \"x\"\ndefine c = drug within 48 hours before drug\n"
    );
}

#[test]
fn a_study_keeps_its_own_use_of_the_later_words() {
    let results = site().results(
        "define id = n  define hours = 10  define contains = drug  define overlapping = seen
         define day(x) = x + 1  define distinct(x) = 2 * x  define days_covered(x) = x
         define quarter = 0.25  define least(x) = x  define coalesce(x) = x
         codes containing = drug[containing, nystatin]
         cohort c {
           require \"A\": day(id) = 11 and distinct(hours) = 20 and days_covered(quarter) = 0.25
           require \"B\": contains from overlapping - hours days to overlapping
           exclude \"C\": least(coalesce(containing))
         }",
    );
    assert_eq!(results["c"]["values"]["n"], 1);
}

/// Each of 40 people has three entries, and a column `key` that repeats their id.
fn repeated_entries() -> Folder {
    let mapping = "min_cell = 1\n[people]\nfile = 'p.csv'\nid = 'id'\nnumbers = ['key', 'family']\n\
        links = { mother = 'family' }\n[[events]]\nfile = 'e.csv'\nperson = 'id'\ndate = 'date'\n\
        system = 'lab'\ncode = 'code'\nvalue = 'value'\nnumbers = ['dose']";
    let mut people = "id,key,family\n".to_owned();
    let mut events = "id,date,code,value,dose\n".to_owned();
    for id in 0..40 {
        people += &format!("{id},{id},{}\n", (id / 4 * 4 + 4) % 40);
        for day in 1..4 {
            events +=
                &format!("{id},2020-01-0{day},a,{},{}\n", (id * day + day) % 7, (id + day) % 5);
        }
    }
    Folder::with(&[("data.toml", mapping), ("p.csv", &people), ("e.csv", &events)])
}

#[test]
fn id_gives_the_strata_and_clusters_of_a_column_that_repeats_it() {
    let folder = repeated_entries();
    let model = |setting: &str| {
        let study = format!(
            "cohort c {{ index: each(lab) }}  define it = first(lab on index)
             analysis m = logistic {{ cohort: c  outcome: it.value > 2  exposure: it.dose  {setting} }}"
        );
        let row = folder.results(&study)["m"]["tables"]["adjusted"][0].take();
        row["se"].as_f64().unwrap()
    };
    assert_eq!(model("strata: id"), model("strata: key"));
    assert_eq!(model("cluster: id"), model("cluster: key"));
    folder.studyc(&["export", "s.study", "--cohort", "c", "--to", "c.csv"]).exits(0);
    assert!(!folder.read("c.csv").contains("id_"));
    assert_eq!(model("cluster: mother.id"), model("cluster: family"));
    assert!(
        model("strata: id") != model("") && model("cluster: mother.id") != model("cluster: id")
    );
    for study in [
        "cohort c { require \"It\": id = 3 }",
        "analysis d = describe { cohort: everyone  variables: id }",
        "analysis d = describe { cohort: everyone  variables: key  by: category(id) }",
    ] {
        folder.run(study).exits(1).says("`id` fits only `strata:` and `cluster:`");
    }
}

#[test]
fn the_checks_for_bias_follow_the_later_forms() {
    let folder = site();
    let study = |exposure: &str| {
        format!(
            "cohort c {{ index: 2020-01-15  until: index + max(n, 0) years, 2040-01-01 }}
             outcome o = seen  analysis m = cox {{ cohort: c  outcome: o  exposure: {exposure} }}"
        )
    };
    for sound in [
        "drug overlapping index - 1 year to index",
        "days_covered(drug, index - 1 year, index)",
        "drug within n days before index",
        "drug at least n days before index",
        "drug on or before index - (if n > 1 then 30 else 60) days",
        "sum((drug before index).value * (drug before index).quantity)",
        "distinct((drug before index).code)",
    ] {
        folder.write("s.study", format!("study \"S\"\n{}", study(sound)));
        folder.studyc(&["check", "s.study"]).exits(0);
    }
    for biased in [
        "drug overlapping index to index + 1 day",
        "days_covered(drug before index, index, index + 30 days)",
        "days_covered(episodes(drug, gap: 30 days), index - 1 year, index)",
        "drug within n days after index",
        "drug on or before index - n days",
        "max(days_between(index, (drug before index).end))",
        "distinct(drug.code)",
    ] {
        folder.run(&study(biased)).exits(1).says("allow_look_ahead");
    }
}

#[test]
fn follow_up_is_cut_where_events_start_and_stop_to_overlap() {
    let folder = site();
    let study = |by: &str| {
        format!(
            "cohort c {{ index: 2019-12-15  until: 2020-06-01 }}  outcome o = 2020-05-01
             analysis r = incidence {{ cohort: c  outcome: o  split: drug  by: {by} }}"
        )
    };
    // Person 1 from 1 January to 26 February but for a day, and person 2 for four days.
    for (by, days) in
        [("drug overlapping now - 3 days to now", 60.0), ("drug overlapping index to now", 213.0)]
    {
        assert!(!folder.run(&study(by)).exits(0).stderr.contains("warning"));
        let years = row(&folder.results(&study(by))["r"], "rates", "yes")["person_years"].clone();
        assert_eq!((years.as_f64().unwrap() * 365.25).round(), days, "{by}");
    }
    folder.run(&study("days_covered(drug, index, now) > 5")).exits(0).says("warning");
}

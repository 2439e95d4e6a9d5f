//! Arithmetic on each event, `distinct`, and the days that events cover. The answers are worked
//! out by hand from the rows.

use crate::folder::Folder;
use crate::layouts::count;

const MAPPING: &str = "min_cell = 1
[people]
file = 'p.csv'
id = 'id'
numbers = ['n']
dates = ['seen']
categories = ['job']
links = { mother = 'mother' }
[[events]]
file = 'e.csv'
person = 'id'
date = 'date'
end = 'end'
system = 'drug'
code = 'name'
value = 'mg'
operator = 'sign'
numbers = ['quantity']
dates = ['issued']
";
const PEOPLE: &str = "id,n,seen,job,mother\n1,10,2020-01-31,Night nurse,\n2,1.5,2020-02-29,50% cook,1\n\
    3,-3,2019-12-31,,1\n4,,,nurse,\n";
const EVENTS: &str = "id,date,end,name,mg,sign,quantity,issued
1,2020-01-01,2020-01-10,Atorvastatin,10,,10,2019-12-30
1,2020-01-06,2020-01-20,Atorvastatin,20,,15,
1,2020-01-25,2020-02-23,Simvastatin,0.1,,3,2020-01-24
2,2020-02-01,2020-02-01,Aspirin 75 mg,75,,,
2,,,Nystatin,5,<,2,
";

pub fn site() -> Folder {
    Folder::with(&[("data.toml", MAPPING), ("p.csv", PEOPLE), ("e.csv", EVENTS)])
}

pub fn refuses(folder: &Folder, cases: &[(&str, &str)]) {
    for (condition, words) in cases {
        let study = format!("cohort c {{ index: 2020-01-15  require \"It\": {condition} }}");
        folder.run(&study).exits(1).says(words);
    }
}

#[test]
fn a_summary_works_its_value_out_for_each_event_and_skips_the_missing() {
    count(
        &site(),
        &[
            ("sum(drug.value * drug.quantity) = 400.3", 1),
            ("median(drug.value * drug.quantity) = 100", 1),
            ("mean(days_between(drug.start, drug.end)) = 52 / 3", 1),
            ("max(drug.quantity / n) = 1.5", 1),
            ("sum(drug.quantity > 5) = 2", 1),
            ("sum(if drug.code contains \"simva\" then 100 else drug.quantity) = 125", 1),
            ("sum(abs(drug.quantity - median(drug.quantity))) = 12", 1),
            ("max(min(drug.quantity, 12)) = 12", 1),
            ("missing(sum(drug.quantity * 2))", 2),
            ("min(drug.issued) = 2019-12-30 and max(drug.issued) = 2020-01-24", 1),
            ("max(drug.end) = 2020-02-23 and max(drug.start) = 2020-01-25", 1),
            ("max(drug.start + drug.quantity days) = 2020-01-28", 1),
            ("drug where sum(drug.quantity * quantity) = 84", 1),
            ("mother.sum(drug.value * drug.quantity) = 400.3", 2),
            ("max(mother.(drug.issued)) = 2020-01-24", 2),
            ("missing(distinct((mother.drug).code))", 2),
        ],
    );
}

#[test]
fn a_value_of_each_event_may_be_defined_and_used_inside_a_where() {
    let results = site().results(
        "define dose = drug.value * drug.quantity
         define scaled(x) = drug where sum(x * quantity) = 1200.9
         cohort a { require \"It\": sum(dose) = 400.3 }
         cohort b { require \"It\": count_rows(scaled(dose)) = 1 }",
    );
    assert_eq!(results["a"]["values"]["n"], 1);
    assert_eq!(results["b"]["values"]["n"], 1);
}

#[test]
fn a_comparison_is_unknown_where_a_result_in_the_summary_is_only_a_limit() {
    count(
        &site(),
        &[
            ("sum(drug.value * drug.quantity) > 1", 1),
            ("missing(sum(drug.value * drug.quantity) > 1) and drug", 1),
            ("sum(drug.value < 6) = 1", 2),
            ("sum(drug.quantity * 2) > 1", 2),
            ("sum(drug.quantity * min(drug.value)) > 0", 1),
        ],
    );
}

#[test]
fn distinct_counts_the_known_values() {
    count(
        &site(),
        &[
            ("distinct(drug.code) = 2", 2),
            ("distinct(drug.code) = 0", 2),
            ("distinct(drug.issued) = 2", 1),
            ("distinct((drug where quantity > 2).code, length: 1) = 2", 1),
            ("distinct(month(drug.end)) = 2", 1),
            ("distinct(if drug.quantity = 3 then drug.value * 3 else 0.3) = 1", 2),
        ],
    );
}

#[test]
fn overlap_and_cover_count_both_ends_and_each_day_once() {
    count(
        &site(),
        &[
            ("count_rows(drug overlapping 2020-01-20 to 2020-01-25) = 2", 1),
            ("drug overlapping 2020-01-21 to 2020-01-24", 0),
            ("drug overlapping 2020-01-09 to 2020-01-08", 0),
            ("count_rows(drug not overlapping seen to seen) = 1", 1),
            ("days_covered(drug, 2020-01-03, 2020-01-31) = 25", 1),
            ("days_covered(episodes(drug, stockpile: true), 2020-01-03, 2020-01-31) = 29", 1),
            ("days_covered(drug, 2020-02-01, 2020-02-01) = 1", 2),
            ("days_covered(drug, 2020-01-09, 2020-01-08) = 0", 4),
            ("missing(days_covered(drug, 2020-01-01, seen))", 1),
        ],
    );
}

#[test]
fn a_value_of_many_events_is_refused_where_it_has_no_one_meaning() {
    refuses(
        &site(),
        &[
            ("drug.value > 5", "is a value for each of many events"),
            ("drug where value > drug.value", "is a value for each of many events"),
            ("sum(drug.value * (drug before index).quantity) > 1", "different sets of events"),
            ("sum(drug.issued) > 1", "`sum` takes numbers"),
            ("max(drug.code) = 1", "`max` takes numbers or dates"),
            ("distinct(drug) > 1", "takes a column of many events"),
            ("drug within drug.quantity days before index", "this length has a value for each"),
        ],
    );
}

#[test]
fn the_report_says_each_form_in_words() {
    let folder = site();
    folder.results(
        "cohort c {
           index: 2020-01-15
           require \"A\": sum(drug.value * drug.quantity) > distinct(drug.code)
           require \"B\": days_covered(drug, index - 9 days, index) > 1 and max(drug.issued) > index
           require \"C\": drug overlapping index to index + n weeks
         }",
    );
    let report = folder.read("reports/s/report.md");
    for words in [
        "the total of (its value × its quantity) over (every record of drug)",
        "the number of different values of code in (every record of drug)",
        "the number of days from 9 days before the index date to the index date that are covered by a record of drug",
        "the latest issued of (every record of drug)",
        "a record of drug that covers some day from the index date to (n) weeks after the index date",
    ] {
        assert!(report.contains(words), "`{words}` is not in:\n{report}");
    }
}

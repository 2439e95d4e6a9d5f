//! `index_row`, `ties:`, `ignore:`, and what cannot be merged or stand as events. The values are worked by hand.

use crate::folder::Folder;

const DATA: &str = r#"min_cell = 1
data_end = 2020-06-30
[people]
file = "people.csv"
id = "id"
birth = "birth"
death = "death"
[[events]]
file = "events.csv"
person = "id"
date = "start"
end = "end"
system = "stay"
code = "code"
numbers = ["row"]
categories = ["ward"]
"#;

const EVENTS: &str = "id,row,start,end,code,ward
1,3,2020-01-01,2020-01-05,a,north wing
1,1,2020-01-01,2020-01-10,b,south wing
1,2,2020-01-01,2020-01-20,a,south annex
2,4,2020-03-01,2020-08-01,a,north wing
2,5,2020-05-01,2020-05-02,a,
";

fn site() -> Folder {
    let people = "id,birth,death\n1,1950-01-01,\n2,1950-01-01,2020-04-01\n";
    Folder::with(&[("data.toml", DATA), ("people.csv", people), ("events.csv", EVENTS)])
}

/// Each as `id,index,exit`, without the year.
#[track_caller]
fn entries(body: &str) -> Vec<String> {
    let folder = site();
    folder.write("s.study", format!("study \"S\"\ncohort c {{ {body} }}"));
    folder.studyc(&["export", "s.study", "--cohort", "c", "--to", "c.csv"]).exits(0);
    let cells = |line: &str| Vec::from_iter(line.split(',').take(3)).join(",").replace("2020-", "");
    folder.read("c.csv").lines().skip(1).map(cells).collect()
}

#[test]
fn an_entry_lasts_as_long_as_its_longest_eligible_row() {
    let first = |body: &str| entries(&format!("{body}  until: index_row.end")).remove(0);
    assert_eq!(first("index: each(stay)"), "1,01-01,01-20");
    assert_eq!(first("index: each(stay, ties: row)"), "1,01-01,01-10");
    assert_eq!(first("index: last(stay, ties: row)"), "1,01-01,01-10");
    let of_wing = "require \"Wing\": ends_with(index_row.ward, \"WING\")";
    assert_eq!(first(&format!("index: each(stay)  {of_wing}")), "1,01-01,01-10");
    let of_a = "require \"A\": index_row.code = \"a\"";
    assert_eq!(first(&format!("index: each(stay)  {of_wing}  {of_a}")), "1,01-01,01-05");
    assert_eq!(first(&format!("index: first_eligible(stay, ties: row)  {of_a}")), "1,01-01,01-20");
}

#[test]
fn one_row_must_meet_all_the_criteria() {
    let criteria = "require \"North\": starts_with(index_row.ward, \"north\")  exclude \"A\": index_row.code = \"a\"";
    assert!(entries(&format!("index: each(stay)  {criteria}")).is_empty());
}

#[test]
fn each_bound_can_be_ignored() {
    let of_second = |ignored: &str| {
        entries(&format!("index: each(stay)  until: index_row.end  {ignored}")).split_off(1)
    };
    assert_eq!(of_second(""), ["2,03-01,04-01"]);
    assert_eq!(of_second("ignore: death"), ["2,03-01,06-30", "2,05-01,05-02"]);
    assert_eq!(of_second("ignore: death, data_end"), ["2,03-01,08-01", "2,05-01,05-02"]);
    assert_eq!(of_second("ignore: death, data_end  merge: 0 days"), ["2,03-01,08-01"]);
}

#[test]
fn the_methods_claim_no_bound_that_is_ignored() {
    let folder = site();
    folder.results(
        "cohort c { index: each(stay)  until: index_row.end  ignore: birth, death  merge: 7 days }",
    );
    let report = folder.read("reports/s/report.md");
    assert!(report.contains("if it started at most 7 days after") && !report.contains("alive"));
}

#[test]
fn forms_that_have_no_meaning_are_refused() {
    let folder = site();
    for (text, words) in [
        ("cohort c { merge: 1 day }", "its own `index:`"),
        ("cohort c { index: each(stay)  ignore: age }", "no bound"),
        ("cohort p { index: first(stay) }  cohort c from p { ignore: death }", "keeps within"),
        ("cohort c { index: each(stay)  merge: 0 days  require \"L\": exit > index }", "`exit`"),
        ("cohort c { index: each(stay)  require \"Again\": c before index }", "itself"),
        ("cohort p {}  cohort c { index: first(p) }", "has no index"),
        ("define x = index_row.end", "only in the criteria"),
        ("cohort c { index: first(stay, ties: ward) }", "number"),
        ("cohort a { cohort_id: 1 }  cohort b { cohort_id: 1 }", "has this id too"),
        (
            "cohort c { index: each(stay)  until: index_row.end  merge: 30 days }
            outcome o = death  analysis a = incidence { cohort: c  outcome: o }",
            "merged across a gap",
        ),
    ] {
        folder.run(text).exits(1).says(words);
    }
}

//! A column `age` is true on one day, and follows the index from there.

use crate::folder::Folder;

const PEOPLE: &str =
    "id,age,seen,death\n1,58,1995-01-01,\n2,70,2000-01-01,2012-06-01\n3,40,2003-01-02,\n";
const EVENTS: &str = "id,date,code\n1,2003-05-05,mi\n1,2009-05-05,mi\n2,2001-01-01,mi\n";

fn site(dates: &str) -> Folder {
    let mapping = format!(
        "min_cell = 1\ndata_end = 2020-12-31
         [people]\nfile = 'people.csv'\nid = 'id'\ndeath = 'death'\nnumbers = ['age']\ndates = {dates}
         [[events]]\nfile = 'events.csv'\nperson = 'id'\ndate = 'date'\nsystem = 'dx'\ncode = 'code'"
    );
    Folder::with(&[("data.toml", &mapping), ("people.csv", PEOPLE), ("events.csv", EVENTS)])
}

#[test]
fn it_grows_when_the_index_moves() {
    let folder = site("['seen']");
    let ran = folder.run(
        r#"param wait = 10 years
        define old = age >= 65
        cohort base { index: 2000-01-01 }
        cohort landmark from base { index: index + wait }
        cohort elderly from landmark { require "Old": old }
        cohort after_mi from base { index: first(dx[mi] after index) }
        outcome died = death
        analysis sets = risk_sets { cohort: base  outcome: died  ratio: 2 }
        analysis both = describe { cohort: base, landmark  variables: age  by: cohort  vary: wait = 6 years }
        analysis ill = describe { cohort: after_mi  variables: age }
        analysis drawn = describe { cohort: sets  variables: age }
        analysis all = describe { cohort: everyone  variables: age }
        expect elderly.n = 2
        expect all.summary["age"].mean = 56.0
        expect both.summary["age / base"].mean = 56.0
        expect both.summary["age / landmark"].mean = 66.0
        expect both.vary["wait = 6 years / age / landmark"].mean = 62.0
        # 58 + 3 and 70 + 1.
        expect ill.summary["age"].mean = 66.0
        expect drawn.summary["age"].mean = 68.0"#,
    );
    assert_eq!(ran.exits(0).stderr, "");
    folder.studyc(&["export", "s.study", "--cohort", "landmark", "--to", "rows.csv"]).exits(0);
    let rows = folder.read("rows.csv");
    let old = rows.lines().next().unwrap().split(',').position(|name| name == "old").unwrap();
    let cells = Vec::from_iter(rows.lines().skip(1).filter_map(|row| row.split(',').nth(old)));
    assert_eq!(cells, ["1", "1", "0"]);
}

#[test]
fn it_counts_from_the_day_that_the_data_names() {
    let ran = site("{ age_on = 'seen' }").run(
        r#"cohort fixed { index: 2005-01-01 }
        cohort attacks { index: each(dx[mi]) }
        analysis one = describe { cohort: fixed  variables: age }
        analysis many = describe { cohort: attacks  variables: age }
        # 68, 75 and 41; then 66, 72 and 71.
        expect one.summary["age"].mean = 61.33
        expect many.summary["age"].mean = 69.67"#,
    );
    assert_eq!(ran.exits(0).stderr, "");
}

#[test]
fn an_unclear_day_is_named_and_both_mends_work() {
    let old = r#"require "Old": age >= 65"#;
    for (cohorts, status) in [
        (format!("cohort c {{ index: each(dx[mi])  {old} }}"), 1),
        (format!("cohort c {{ index: first(dx[mi]) + 5 years  {old} }}"), 1),
        (
            format!(
                "cohort c {{ index: 2000-01-01  {old} }} cohort d {{ index: 2010-01-01  {old} }}"
            ),
            1,
        ),
        (
            format!(
                "cohort c {{ index: first_eligible(dx[mi]) }} cohort d from c {{ index: index + 1 year  {old} }}"
            ),
            1,
        ),
        (format!("cohort c {{ index: 2000-01-01 + 5 years  {old} }}"), 1),
        (
            format!(
                "param start = 2000-01-01 cohort c {{ index: start  {old} }} analysis d = describe {{ cohort: c  variables: year(index)  vary: start = 2005-01-01 }}"
            ),
            1,
        ),
        (format!("cohort c {{ index: first(dx[mi])  {old} }}"), 0),
    ] {
        site("['seen']").run(&cohorts).exits(status).says("`age` is a column").says("age_on");
        assert_eq!(site("{ age_on = 2000-01-01 }").run(&cohorts).exits(0).stderr, "");
        let renamed = site("['seen']");
        renamed.write(
            "data.toml",
            renamed.read("data.toml").replace("['age']", "{ baseline_age = 'age' }"),
        );
        assert_eq!(renamed.run(&cohorts.replace("age", "baseline_age")).exits(0).stderr, "");
    }
}

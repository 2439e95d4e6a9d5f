//! People with very many entries get the values that they get with a few of those entries, for
//! which the engine copies each set of events as `tests/differential` checks it.

use std::collections::BTreeSet;
use std::fmt::Write;

use studyc::base::day::Day;

use crate::dice::Dice;
use crate::folder::Folder;

const DATA: &str = r#"
min_cell = 1
[[events]]
file = "events.csv"
person = "id"
date = "date"
end = "end"
system = "lab"
code = "code"
value = "value"
"#;

const SETS: [&str; 15] = [
    "lab[a] before index",
    "lab[a] not within 30 days before index",
    "(lab[a] before index) or (lab[b] after index - 40 days)",
    "(lab[a, b] within 200 days before index) or (lab[b, c] not within 9 days after index) or (lab on index)",
    "(lab[a] before index) where value > month(index)",
    "(lab not on index) where code = last(lab[a, b] before index).code",
    "lab[a] where (value > last(lab[b] before index).value or (lab[c] within 2 days before this))",
    "lab where days_between(this, index) > 30",
    "lab[a] within 3 days after (lab[c] within 1 year before index)",
    "(lab[b] within 300 days after index) + 30 days",
    "episodes(lab[a] before index, gap: 2 days)",
    "episodes(lab[a] within 250 days after index, stockpile: true)",
    "episodes(lab[a, b] not within 50 days before index, grace: 1 day)",
    "episodes((lab[a] before index) or (lab[b] after index), lasting: 3 days) not covering index",
    "(lab[a] not within 20 days after index) overlapping index - 100 days to index + 100 days",
];
const OF_ANY: [&str; 7] = [
    "count(S)",
    "count_rows(S)",
    "days_between(index, first(S))",
    "days_between(index, last(S).end)",
    "days_between(index, nth(S, 3).end)",
    "days_covered(S, index - 90 days, index + 90 days)",
    "days_between(index, max(S.end))",
];
const OF_RECORDS: [&str; 7] = [
    "mean(S.value)",
    "median(S.value)",
    "min(S.value)",
    "last(S).value",
    "sum(S.value * quarter(index))",
    "distinct(S.value)",
    "distinct(S.code)",
];

fn events() -> String {
    let mut dice = Dice(7);
    let mut text = String::from("id,date,end,code,value\n");
    for row in 0..1000 {
        let day = dice.below(500) as i64;
        let length = if row % 97 == 0 { 60 } else { dice.below(3) as i64 };
        let [start, end] = [day, day + length].map(|day| Day::since_1970(day).to_string());
        let days = if row % 101 == 0 { ",".to_owned() } else { format!("{start},{end}") };
        let code = ["a", "a", "b", "c"][dice.below(4)];
        let value =
            if row % 13 == 0 { String::new() } else { (dice.below(60) as f64 / 4.0).to_string() };
        writeln!(text, "{},{days},{code},{value}", row % 2).expect("it goes into memory");
    }
    text
}

#[test]
fn each_form_has_the_same_value_among_many_entries_as_among_few() {
    let folder = Folder::with(&[("data.toml", DATA), ("events.csv", &events())]);
    let mut variables = Vec::new();
    let mut sets = String::new();
    for (at, set) in SETS.iter().enumerate() {
        writeln!(sets, "define set_{at} = {set}").unwrap();
        let of_records = OF_RECORDS.iter().filter(|_| !set.contains("episodes"));
        variables.extend(
            OF_ANY.iter().chain(of_records).map(|it| it.replace('S', &format!("set_{at}"))),
        );
    }
    let [many, few] = ["lab", "lab[a] where day(this) = 7"].map(|index| {
        let analysis = format!("describe {{ cohort: c  variables: {} }}", variables.join(", "));
        folder.write(
            "s.study",
            format!(
                "study \"S\"\n{sets}cohort c {{ index: each({index}) }}\nanalysis a = {analysis}"
            ),
        );
        folder.studyc(&["export", "s.study", "--cohort", "c", "--to", "c.csv"]).exits(0);
        folder.read("c.csv")
    });
    assert!(many.lines().count() > 500 && few.lines().count() > 10);
    assert!(few.lines().nth(1).unwrap().split(',').count() > variables.len());
    let many = BTreeSet::from_iter(many.lines());
    for line in few.lines() {
        assert!(many.contains(line), "{line}\n{:?}", many.iter().find(|it| it[..12] == line[..12]));
    }
}

//! Very many events, any number of threads, and work that does not fit in memory.

use std::fmt::Write;

use studyc::base::day::Day;

use crate::folder::Folder;

const EVENTS: &str = r#"
min_cell = 1
[[events]]
file = "events.csv"
person = "id"
date = "date"
system = "lab"
code = "code"
"#;

/// On each day `d` from 0, one person has 60 tests with the values `d` to `d + 59`.
#[test]
fn long_histories_give_the_summaries_that_arithmetic_does() {
    let mut events = String::from("id,date,code,value\n");
    for (day, step) in (0..1000).flat_map(|day| (0..60).map(move |step| (day, step))) {
        writeln!(events, "1,{},a,{}", Day::since_1970(day), day + step).unwrap();
    }
    let data = format!("{EVENTS}value = \"value\"");
    let results = Folder::with(&[("data.toml", &data), ("events.csv", &events)]).results(
        r#"
        define d = days_between(1970-01-01, index)
        define past = lab before index
        cohort days {
          index: each(lab)
          require "Has a past": past or (lab on 1969-01-01)
          require "Days": count(past) = d
          require "Sum": sum(past.value) = 30 * d * (d + 58)
          require "Median": median(past.value) = (d + 58) / 2
          require "Extremes": max(past.value) = d + 58 and min((lab on or after index).value) = d
          require "Narrowed later": count_rows(past where value < 2) = min(d, 2) + 1
          require "Last of two": last(past or (lab on index)).value = d + 59
          require "Covering": count_rows(lab covering index) = 60
          require "Records": count_rows(lab where value > max((lab before this).value)) = 999
        }"#,
    );
    assert_eq!(results["days"]["values"]["n"], 999);
}

/// Many blocks, of which a few are irregular, so that both ways of reading take turns.
#[test]
fn the_form_of_text_and_the_number_of_threads_change_no_byte() {
    let row = |at: u64| {
        let code =
            ["a", "b", "a long name", "a name of over twenty-four bytes"][at as usize % 7 % 4];
        let id =
            if at.is_multiple_of(1001) { format!("p{at}") } else { (at * 7919 % 5000).to_string() };
        [id, Day::since_1970((at % 3000) as i64).to_string(), code.to_owned()]
    };
    let study = "study \"S\"\ncohort c { index: each(lab[a, \"a long name\"]) require \"B\": lab[b] before index }";
    let forms: [&dyn Fn(u64) -> String; 4] = [
        &|at| row(at).join(",") + "\n",
        &|at| format!("\"{}\"\r\n", row(at).join("\",\"")),
        &|at| row(at).join(",") + if at % 20_000 == 0 { ",\n" } else { "\n" },
        &|at| format!(" \"{}\" \n", row(at).join("\" , \"")),
    ];
    let mut all = Vec::new();
    for (form, threads) in forms.into_iter().zip(["1", "2", "3", "5"]) {
        let events =
            String::from_iter(["id,date,code\n".into()].into_iter().chain((0..60_000).map(form)));
        let folder =
            Folder::with(&[("data.toml", EVENTS), ("events.csv", &events), ("s.study", study)]);
        folder.studyc(&["run", "s.study", "--threads", threads]).exits(0);
        all.push(folder.read("reports/s/results.json"));
    }
    assert!(all.iter().all(|results| *results == all[0]));
}

#[test]
fn work_past_the_memory_limit_is_refused_with_an_estimate_and_the_report_stays() {
    let events: String = (0..9000).map(|day| format!("1,{},a\n", Day::since_1970(day))).collect();
    let folder =
        Folder::with(&[("data.toml", EVENTS), ("events.csv", &format!("id,date,code\n{events}"))]);
    folder.run("cohort days { index: each(lab) }").exits(0);
    let before = folder.read("reports/s/results.json");
    // Each of 9,000 entries gets its own copy of nearly all events, which makes a gigabyte.
    let rule = "count_rows((lab not on index) + 1 month) > 0";
    folder.write(
        "s.study",
        format!("study \"S\"\ncohort days {{ index: each(lab) require \"R\": {rule} }}"),
    );
    let ran = folder.studyc(&["run", "s.study", "--memory", "200M"]).exits(1);
    ran.says("not enough memory for building cohorts").says("and can have 200 MiB");
    assert_eq!(folder.read("reports/s/results.json"), before);
    folder.studyc(&["run", "s.study", "--memory", "200"]).exits(2).says("as in 8G");
}

/// The samples are drawn in one order and analysed in the other. No one's follow-up has an end.
#[test]
fn errors_come_in_the_order_of_the_study_at_any_number_of_threads() {
    let people = String::from_iter((0..200).map(|id| format!("{id},{},{},\n", id % 2, id % 7)));
    let folder = Folder::with(&[
        ("data.toml", "[people]\nfile = 'people.csv'\ndates = ['left']\nnumbers = ['x', 'z']"),
        ("people.csv", &format!("id,x,z,left\n{people}")),
        (
            "s.study",
            r#"study "S"  outcome gone = left
            cohort a { index: 2000-01-01  until: left }
            cohort b { index: 2001-01-01  until: left }
            analysis of_a = weight { cohort: a  exposure: x = 1  propensity: z }
            analysis of_b = weight { cohort: b  exposure: x = 1  propensity: z }
            analysis first = cox { cohort: of_b  outcome: gone  exposure: x = 1 }
            analysis second = cox { cohort: of_a  outcome: gone  exposure: x = 1 }"#,
        ),
    ]);
    for threads in ["1", "2", "5"] {
        let said = folder.studyc(&["run", "s.study", "--threads", threads]).exits(1).stderr;
        let errors = Vec::from_iter(said.lines().filter(|line| line.starts_with("error: ")));
        let endless =
            ["b", "a"].map(|of| format!("error: for some entries of `{of}`, follow-up has no end"));
        assert_eq!(errors, endless);
    }
}

#[test]
fn export_fits_a_phenotype_that_is_compared_with_another() {
    let people =
        (0..400).map(|id| format!("{id},{},{}\n", u8::from(id % 10 > 5 || id % 37 == 0), id % 10));
    let folder = Folder::with(&[
        ("data.toml", "min_cell = 1\n[people]\nfile = 'people.csv'\nnumbers = ['y', 'x']"),
        ("people.csv", &format!("id,y,x\n{}", String::from_iter(people))),
        (
            "s.study",
            r#"study "S"
            analysis simple = phenotype { cohort: everyone  label: y = 1  rule: x > 7 }
            analysis model = phenotype { cohort: everyone  label: y = 1  features: x  compare: simple }
            cohort found { require "Case": model.case }"#,
        ),
    ]);
    folder.studyc(&["export", "s.study", "--cohort", "found", "--to", "found.csv"]).exits(0);
    // The cases are the 40 people at each x from 6 to 9.
    assert_eq!(folder.read("found.csv").lines().count(), 1 + 160);
}

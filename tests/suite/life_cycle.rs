//! A study from `init` to a refresh, and what reviewers and CI see on the way.

use serde_json::Value;
use studyc::results::Stored;

use crate::dice::Dice;
use crate::folder::{Folder, checkout, program};
use crate::report_files::{report_files, whole_results};

const QUESTION: &str = r#"
codes drug = atc[file "drugs.csv"]
codes bleed = icd10[K92]
cohort adults { index: 2015-01-01  require "Adult": age >= 18 }
define treated = drug before index
analysis risk = logistic { cohort: adults  outcome: bleed before index  exposure: treated }
analysis ranked = disproportionality { cohort: adults  items: codes_of(atc before index)  cases: bleed before index }
expect adults.n = 400
expect risk.crude["treated"].odds_ratio > 1
example "A child stays out" { person: birth = 2010-01-01  check: adults excluded_by "Adult" }
"#;

/// Every other person is treated, and then bleeds with `risk` where others do with 0.2.
fn export(folder: &Folder, people: u64, risk: f64) {
    let (mut roster, mut events) =
        ("patient_id,sex,birth_date\n".to_owned(), "patient_id,date,diagnosis,atc\n".to_owned());
    for id in 0..people {
        roster += &format!("{id},{},1950-01-01\n", ["f", "m"][id as usize / 2 % 2]);
        events += &format!("{id},2014-01-01,,{}\n", ["M01AB05", "N02BE01"][id as usize % 2]);
        if Dice(id).uniform() < [risk, 0.2][id as usize % 2] {
            events += &format!("{id},2014-06-01,K922,\n");
        }
    }
    folder.write("export/people.csv", roster);
    folder.write("export/events.csv", events);
}

fn published() -> Folder {
    let folder = Folder::with(&[("drugs.csv", "code\nM01\n")]);
    export(&folder, 400, 0.7);
    folder.studyc(&["init", "export"]).exits(0);
    folder.run(QUESTION).exits(0);
    folder.write("before.json", folder.read("reports/s/results.json"));
    folder
}

#[test]
fn from_init_to_a_refresh() {
    let folder = Folder::with(&[("drugs.csv", "code\nM01\n")]);
    export(&folder, 400, 0.7);
    folder.studyc(&["init", "export"]).exits(0);
    folder.write("s.study", folder.read("first_look.study") + QUESTION);
    folder.studyc(&["fmt", "s.study"]).exits(0);
    folder.studyc(&["test", "s.study"]).exits(0).says("1 of 1");
    folder.studyc(&["run", "s.study", "--dummy"]).exits(0);
    assert!(
        ["report.html", "report.md"]
            .iter()
            .all(|name| report_files(&folder)[*name].contains("Dummy data."))
    );
    folder.studyc(&["run", "s.study"]).exits(0).says("2 of 2");
    folder.studyc(&["verify", "s.study"]).exits(0).says("the same as reports/s, to the byte");

    let before = report_files(&folder);
    folder.write("before.json", &before["results.json"]);
    export(&folder, 500, 0.05);
    let verdict = folder.studyc(&["verify", "s.study"]).exits(3).stdout;
    assert_eq!(report_files(&folder), before);
    folder.studyc(&["run", "s.study"]).exits(3);
    let comment = folder.studyc(&["diff", "before.json", "reports/s"]).exits(0);
    let comment = comment
        .says("| adults.n | 400 | 500 | \\+100 |")
        .says("crossed 1")
        .says("now broken")
        .says("M01AB05\"\\] | went")
        .says("N02BE01\"\\] | came");
    insta::assert_snapshot!(verdict + &comment.stdout);
}

#[test]
fn verify_names_the_input_that_changed() {
    let folder = published();
    let verify = |status| folder.studyc(&["verify", "s.study"]).exits(status);
    let with = |name: &str, from: &str, to: &str, status: i32, words: &str| {
        let text = folder.read(name);
        assert!(text.contains(from));
        folder.write(name, text.replacen(from, to, 1));
        verify(status).says(words);
        folder.write(name, text);
    };
    with("s.study", "codes bleed", "# A comment\ncodes bleed", 0, "study       changed: s.study");
    with("s.study", "icd10[K92]", "icd10[K93]", 3, "not the same");
    with("drugs.csv", "M01", "N02", 3, "code lists  changed: drug");
    with(
        "reports/s/results.json",
        env!("CARGO_PKG_VERSION"),
        "0.0.1",
        0,
        "program     changed from 0.0.1",
    );
    with("reports/s/results.json", "\"n\": 400", "\"n\": 900", 3, "the stored results were edited");
    with("reports/s/report.md", "400", "900", 3, "report.md");
    with("reports/s/results.json", "\"format\": 1", "\"format\": 99", 1, "needs a later studyc");
    folder.studyc(&["verify", "s.study", "--out", "none"]).exits(1).says("to verify");

    export(&folder, 500, 0.7);
    let elsewhere = folder.studyc(&["verify", "s.study", "--data", "data.toml"]).exits(3).stdout;
    let line = elsewhere.lines().find(|line| line.contains("adults.n")).unwrap();
    assert_eq!(
        Vec::from_iter(line.split_whitespace()),
        ["adults.n", "=", "400", "400", "500", "broken"]
    );
}

#[test]
fn neither_diff_nor_verify_tells_a_small_change() {
    let said = |people: u64| {
        let folder = published();
        export(&folder, people, 0.7);
        let verdict = folder.studyc(&["verify", "s.study"]).exits(3).stdout;
        folder.studyc(&["run", "s.study"]).exits(3);
        let comment =
            folder.studyc(&["diff", "before.json", "reports/s"]).exits(0).says("now broken").stdout;
        assert!(!(verdict + &comment).contains(&people.to_string()));
        comment
    };
    assert_eq!(said(402), said(403));
}

#[test]
fn results_in_format_1_open_whole() {
    let path = checkout().join("tests/stored/format_1.json");
    let text = std::fs::read_to_string(&path).unwrap();
    let (stored, whole): (_, Value) =
        (Stored::parse(&text).unwrap(), serde_json::from_str(&text).unwrap());
    assert_eq!(
        (&Value::from(stored.results), &Value::from(stored.appendices)),
        (&whole["results"], &whole["appendices"])
    );
    assert_eq!((stored.claims.len(), stored.provenance.min_cell), (3, 5));
    published()
        .studyc(&["diff", path.to_str().unwrap(), "before.json"])
        .exits(0)
        .says("| risk | – | 400 | new |");
}

#[test]
fn check_speaks_json_and_to_github() {
    let folder = published();
    folder.write(
        "a,b.study",
        "study \"S\" { data: \"data.toml\" }\ncohort c { require \"Å%\": sxe = \"f\" }",
    );
    let said =
        folder.studyc(&["check", "--format", "json", "s.study", "a,b.study"]).exits(1).stdout;
    let all: Value = serde_json::from_str(&said).unwrap();
    assert_eq!(
        ["file", "line", "column", "end_column", "severity"]
            .map(|name| all[0][name].to_string())
            .join(" "),
        "\"a,b.study\" 2 26 29 \"error\""
    );
    assert_eq!(
        folder.studyc(&["check", "--format", "github", "a,b.study"]).exits(1).stdout,
        "::error file=a%2Cb.study,line=2,endLine=2,col=26,endColumn=29::unknown name `sxe`%0Ahelp: did you mean `sex`?\n"
    );
    assert_eq!(folder.studyc(&["check", "--format", "json", "s.study"]).exits(0).stdout, "[]\n");
    folder.studyc(&["completions", "zsh"]).exits(0).says("--dummy");
}

#[test]
fn the_report_links_its_tables_to_their_lines_and_has_a_methods_section() {
    let folder = published();
    let (page, line) = (
        folder.read("reports/s/report.html"),
        1 + folder
            .read("s.study")
            .lines()
            .position(|own| own.starts_with("analysis risk"))
            .unwrap(),
    );
    assert!(page.contains(&format!("href=\"#L{line}\" title=\"s.study\">Source, line {line}</a>")));
    assert!(
        page.contains(&format!(
            "<span id=\"L{line}\"><span class=\"keyword\">analysis</span> risk"
        ))
    );
    insta::assert_snapshot!(
        folder
            .read("reports/s/report.md")
            .split("\n## ")
            .find(|section| section.starts_with("Methods"))
            .unwrap()
    );
}

/// Past the limit on a file's size the system kills the process or, if it ignores that, fails the write.
#[cfg(unix)]
#[test]
fn a_run_that_is_killed_or_out_of_room_leaves_the_report_whole() {
    let folder = published();
    let before = report_files(&folder);
    export(&folder, 500, 0.7);
    for (setting, status) in [("true", None), ("trap '' XFSZ", Some(1))] {
        let script = format!("ulimit -c 0; ulimit -f 8; {setting}; exec \"$0\" run s.study");
        let ran = std::process::Command::new("sh")
            .args(["-c", &script])
            .arg(program())
            .current_dir(folder.path(""))
            .output()
            .unwrap();
        assert_eq!(ran.status.code(), status);
        assert_eq!(report_files(&folder), before);
    }
    folder.write("mine/s/report.md", "My own");
    folder.studyc(&["run", "s.study", "--out", "mine"]).exits(1).says("report.md");
    assert_eq!(folder.read("mine/s/report.md"), "My own");
}

#[test]
fn dummy_data_fills_a_narrow_cohort_without_any_data_file() {
    let folder = Folder::with(&[(
        "s.study",
        r#"study "S" { data: "absent.toml" }
        cohort rare {
          index: first(atc[A10BA02])
          require "Narrow age": age >= 80 and age < 85
          require "Region": region = "North"
          require "Raised": lab[hba1c] where value > 9 within 30 days before index
          require "Coded thrice": count(icd10[E11] before index) >= 3
          exclude "Insulin": atc[A10A] on or before index
          until: index + 2 years
        }
        outcome stroke = icd10[I63]
        analysis m = cox { cohort: rare  outcome: stroke  exposure: sex  adjust: bmi }
        expect rare.n = 1"#,
    )]);
    folder.studyc(&["run", "s.study"]).exits(1).says("absent.toml");
    folder
        .studyc(&["run", "s.study", "--dummy"])
        .exits(0)
        .says("the number `bmi`, the category `region`");
    let (results, files) = (whole_results(&folder), report_files(&folder));
    assert!(
        results["results"]["rare"]["values"]["n"].as_u64() >= Some(500)
            && results["provenance"]["dummy"] == true
    );
    assert!(results["results"]["m"]["tables"]["adjusted"][1]["hazard_ratio"].is_number());
    folder.studyc(&["run", "s.study", "--dummy", "--threads", "1"]).exits(0);
    assert_eq!(report_files(&folder), files);
}

#[test]
#[ignore = "slow without optimisation"]
fn every_example_study_runs_on_dummy_data_with_and_without_its_data_file() {
    for path in glob::glob(&format!("{}/studies/*/*.study", checkout().display())).unwrap() {
        let (path, folder) = (path.unwrap(), Folder::with(&[]));
        folder.write("s.study", std::fs::read(&path).unwrap());
        let data = path.with_file_name("data.toml");
        for more in [&[][..], &["--data", data.to_str().unwrap()]] {
            let ran = folder.studyc(&[&["run", "s.study", "--dummy"], more].concat()).exits(0);
            assert!(!ran.stderr.contains("no made-up person"), "{}", path.display());
        }
    }
}

#[test]
fn verify_tells_no_small_change_at_another_site() {
    let folder = published();
    export(&folder, 402, 0.7);
    let elsewhere = folder.studyc(&["verify", "s.study", "--data", "data.toml"]).exits(3);
    assert!(!elsewhere.says("not shown").says("broken").stdout.contains("402"));
}

#[test]
fn dummy_data_has_the_codes_that_except_leaves() {
    for codes in [
        "icd10[E10..E14] except icd10[E10]",
        "icd10[I60..I69] except icd10[I60, I61, I69]",
        "icd10[E11] except icd10[E11.0, E11.1, E11.9]",
        "atc[A10] except atc[A10A]",
    ] {
        let study = format!("study \"S\"\ncodes x = {codes}\ncohort c {{ index: first(x) }}");
        let folder = Folder::with(&[("s.study", &study)]);
        folder.studyc(&["run", "s.study", "--dummy"]).exits(0);
        assert!(
            whole_results(&folder)["results"]["c"]["values"]["n"].as_u64() > Some(100),
            "{codes}"
        );
    }
}

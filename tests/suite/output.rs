//! The files of a report: users' text stays text, the bytes are reproducible, and a report is
//! replaced whole or not at all.

use std::collections::BTreeSet;

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::folder::Folder;
use crate::made_up_site::site;
use crate::report_files::report_files;

/// Markup in each of the formats, and a formula in a spreadsheet.
const MARKUP: &str = "=<U>&LT;|*A*[B](C)`D`";

/// Puts `text` wherever a user's words can reach a report.
fn report_with(text: &str) -> Folder {
    let (coded, plain) = (format!("{text},{text},"), "b,y,");
    let folder = site(
        "",
        &[(10, &coded, "P1 Q2"), (12, &coded, ""), (14, plain, "P1 Q2"), (16, plain, "P2")],
    );
    folder.write("events.csv", folder.read("events.csv").replace(",Q,", &format!(",{text},")));
    folder.write("labels.csv", format!("code,label\nP,{text}\n"));
    let labels = "\n[systems.dx]\nlabels = { file = 'labels.csv', code = 'code', label = 'label' }";
    folder.write("data.toml", folder.read("data.toml") + labels);
    let study = r#"
        ## TEXT
        study "TEXT" { data: "data.toml" }
        param words = "TEXT"
        codes listed "TEXT" = dx["TEXT"]
        define has "TEXT" = listed
        ## TEXT
        cohort c "TEXT" { require "TEXT": arm = "TEXT" }
        analysis t "TEXT" = describe { cohort: everyone  variables: grade, has  by: arm }
        analysis m = logistic { cohort: everyone  outcome: has  exposure: grade }
        analysis d = disproportionality { cohort: everyone  items: codes_of(dx)  cases: arm = "b" }
        analysis g = network { cohort: everyone  items: codes_of(dx) }
        analysis i = itemsets { cohort: everyone  items: codes_of(dx)  cases: arm = "b"  per: person }
        analysis q = sequences { cohort: everyone  items: codes_of(dx) }
        analysis x = next_event { cohort: everyone  items: codes_of(dx)  models: cpt }
        analysis h = describe { cohort: everyone  variables: count(dx)  by: arm  bands: 2 }
        analysis o = comorbidity { cohort: everyone  items: codes_of(dx)  adjust: grade  min_people: 5  alpha: 100% }
        analysis y = bayes_net { cohort: everyone  variables: arm, grade  outcome: has  bootstrap: 2 }
        analysis p = proportion { cohort: everyone  outcome: has  by: arm }
        analysis r = tree { cohort: everyone  outcome: arm = "b"  features: grade, has, codes_of(dx) }
        text "TEXT" """{{ words }} and {{ d.ranking["P"].label }}"""
        ## TEXT
        expect t.groups["TEXT"].n = 22"#;
    folder.write("s.study", study.replace("TEXT", text));
    folder.studyc(&["run", "s.study"]).exits(0);
    folder
}

#[test]
fn users_text_stays_text_in_html_and_svg() {
    let files = report_files(&report_with(MARKUP));
    let pages: Vec<_> = files
        .iter()
        .filter(|(name, _)| name.ends_with(".svg") || name.ends_with(".html"))
        .collect();
    assert_eq!(pages.len(), 19);
    for (name, text) in pages {
        let has_no_words = [
            "i-ranking",
            "r-roc",
            "r-importance",
            "r-tree",
            "x-comparison",
            "o-influence",
            "data-years",
        ]
        .iter()
        .any(|figure| name.contains(figure));
        assert!(has_no_words || text.contains("=&lt;U&gt;&amp;LT;"), "{name}");
        for markup in ["<U", "&LT;", "<em>A", "href=\"C", "<code>D"] {
            assert!(!text.contains(markup), "{markup} in {name}");
        }
        let own_scripts = usize::from(name.ends_with(".html"));
        assert_eq!(text.matches("<script").count(), own_scripts, "{name}");
    }
}

#[test]
fn users_text_stays_text_in_markdown() {
    let parsed = |text: &str| {
        let markdown = report_with(text).read("reports/s/report.md");
        let (mut structure, mut words) = (Vec::new(), String::new());
        for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Text(text) => words.push_str(&text),
                Event::Start(Tag::Link { .. }) => structure.push("link".to_owned()),
                other => structure.push(format!("{other:?}")),
            }
        }
        (structure, words.matches(text).count())
    };
    let harmless = parsed("0PLAIN");
    assert!(harmless.1 > 20);
    assert_eq!(parsed(MARKUP), harmless);
}

#[test]
fn no_cell_of_a_csv_file_is_a_formula() {
    let mut cells = BTreeSet::new();
    for (_, text) in
        report_files(&report_with(MARKUP)).iter().filter(|(name, _)| name.ends_with(".csv"))
    {
        for record in csv::Reader::from_reader(text.as_bytes()).records() {
            cells.extend(record.unwrap().iter().map(str::to_owned));
        }
    }
    assert!(cells.contains(&format!("'{MARKUP}")));
    assert_eq!(cells.iter().find(|cell| cell.starts_with(['=', '+', '@'])), None);
}

const STUDY: &str = r#"
cohort c { index: first(dx[P])  require "Sampled": random < 0.8 }
analysis t = describe { cohort: c  variables: grade, dose  by: arm }
analysis m = logistic { cohort: c  outcome: arm = "a"  exposure: dose  adjust: grade }
analysis d = disproportionality { cohort: c  items: codes_of(dx)  cases: arm = "a" }
analysis g = network { cohort: c  items: codes_of(dx) }"#;

/// Each person has `repeats` rows for each code.
fn varied_site(repeats: usize) -> Folder {
    let person = |at: usize| {
        let columns =
            format!("{},{},{}", ["a", "b"][at % 7 % 2], ["x", "y", "z"][at % 3], at as f64 / 7.0);
        (
            columns,
            format!("P{} {}{} ", at % 5, ["Q", "R", "S", "T"][at % 4], at % 11).repeat(repeats),
        )
    };
    let people: Vec<_> = (0..300).map(person).collect();
    site("", &people.iter().map(|(columns, events)| (1, &**columns, &**events)).collect::<Vec<_>>())
}

#[test]
fn the_bytes_depend_on_neither_threads_nor_row_order_nor_folder() {
    // Enough rows to fill several blocks, so that threads share them out.
    let (folder, elsewhere) = (varied_site(400), varied_site(400));
    folder.run(STUDY).exits(0);
    let first = report_files(&folder);
    for name in ["people.csv", "events.csv"] {
        let text = elsewhere.read(name);
        let (header, rows) = text.split_once('\n').unwrap();
        elsewhere.write(
            name,
            [header].into_iter().chain(rows.lines().rev()).collect::<Vec<_>>().join("\n"),
        );
    }
    elsewhere.write("s.study", folder.read("s.study").replace('\n', "\r\n"));
    let study = elsewhere.path("s.study");
    for threads in ["1", "5"] {
        elsewhere.studyc(&["run", study.to_str().unwrap(), "--threads", threads]).exits(0);
        assert_eq!(report_files(&elsewhere), first, "with {threads} threads");
    }
}

#[test]
fn a_report_holds_no_folder_and_no_clock_time() {
    let folder = varied_site(1);
    let absolute = |name: &str| folder.path(name).to_str().unwrap().to_owned();
    folder.write(
        "data.toml",
        folder.read("data.toml").replace("events.csv", &absolute("events.csv")),
    );
    folder.write("library.study", STUDY);
    folder.write("s.study", format!("study \"S\" {{}}\nuse {:?}", absolute("library.study")));
    let run = || {
        folder.studyc(&["run", &absolute("s.study"), "--data", &absolute("data.toml")]).exits(0);
        report_files(&folder)
    };
    let first = run();
    let root = folder.path("");
    let own_name = root.file_name().unwrap().to_str().unwrap();
    first.iter().for_each(|(name, text)| assert!(!text.contains(own_name), "{name}"));
    std::thread::sleep(std::time::Duration::from_millis(1100));
    assert_eq!(run(), first);
}

#[test]
fn a_run_that_fails_leaves_the_earlier_report_whole() {
    let folder = varied_site(1);
    folder.run(STUDY).exits(0);
    let earlier = report_files(&folder);
    let changed = STUDY.replace("0.8", "0.5");

    folder.run("cohort c { require \"Unknown\": no_such_name }").exits(1);
    assert_eq!(report_files(&folder), earlier);

    std::fs::create_dir(folder.path("reports/s/tables/z-attrition.csv")).unwrap();
    folder
        .run(&format!("{changed}\ncohort z {{ require \"A\": arm = \"a\" }}"))
        .exits(1)
        .says("cannot write the report");
    assert_eq!(report_files(&folder), earlier);

    folder.write("events.csv", folder.read("events.csv") + "1,P,soon\n");
    folder.run(&changed).exits(1).says("not a number");
    assert_eq!(report_files(&folder), earlier);
    assert_eq!(std::fs::read_dir(folder.path("reports")).unwrap().count(), 1);
}

#[test]
fn a_new_report_removes_the_earlier_ones_files_and_no_others() {
    for own_file in [None, Some("reports/s/tables/mine.csv")] {
        let folder = varied_site(1);
        folder.run(STUDY).exits(0);
        own_file.iter().for_each(|name| folder.write(name, "mine"));
        folder.run("cohort other { require \"A\": arm = \"a\" }").exits(0);
        assert!(report_files(&folder).contains_key("tables/other-attrition.csv"));
        assert!(!folder.path("reports/s/tables/t-summary.csv").exists());
        assert!(!folder.path("reports/s/figures/g-network.svg").exists());
        own_file.iter().for_each(|name| assert_eq!(folder.read(name), "mine"));
    }
}

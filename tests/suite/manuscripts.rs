//! `table`, results in `text`, the flow chart through arms, worded claims and checklists.

use serde_json::json;

use crate::folder::Folder;
use crate::made_up_site::{Kind, site};
use crate::report_files::{cells, row, whole_results};
use crate::word_file::WordFile;

/// Within each grade the odds ratio of `b` against `a` is 1, and over both it is
/// (44 / 56) / (26 / 74) = 2.24. Each grade has 20 pairs. Twelve more have no index date.
const CONFOUNDED: [Kind; 9] = [
    (16, "a,low,1", "I1 P9"),
    (64, "a,low,1", "I1"),
    (4, "b,low,1", "I1 P9"),
    (16, "b,low,1", "I1"),
    (10, "a,high,2", "I1 P9"),
    (10, "a,high,2", "I1"),
    (40, "b,high,2", "I1 P9"),
    (40, "b,high,2", "I1"),
    (12, "a,low,1", ""),
];
const MODELS: &str = r#"
cohort users { index: first(dx[I])  until: index + 20 days }
outcome ill = dx[P]
analysis model "Model" = logistic { cohort: users  outcome: ill  exposure: arm  adjust: grade }
"#;
const MATCHED: &str = r#"
analysis pairs = match { cohort: users  exposure: arm  on: grade }
analysis matched = logistic { cohort: pairs  outcome: ill  exposure: arm }
"#;

fn unmasked() -> Folder {
    site("min_cell = 1", &CONFOUNDED)
}

fn report(folder: &Folder) -> String {
    folder.read("reports/s/report.md")
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

/// What a `text` makes of each of these, between its braces.
fn filled(folder: &Folder, study: &str, placeholders: &[&str]) -> Vec<String> {
    let lines = String::from_iter(placeholders.iter().map(|it| format!("So {{{{ {it} }}}}\n")));
    folder.run(&format!("{study}\ntext \"T\" \"\"\"\n{lines}\"\"\"")).exits(0);
    let report = report(folder).replace('\\', "");
    report.lines().filter_map(|line| line.strip_prefix("So ").map(str::to_owned)).collect()
}

/// The lines of text of a figure.
fn labels(folder: &Folder, figure: &str) -> String {
    let svg = folder.read(&format!("reports/s/figures/{figure}.svg"));
    let texts = svg.lines().filter_map(|line| line.strip_suffix("</text>")?.rsplit('>').next());
    Vec::from_iter(texts).join(" | ")
}

#[test]
fn a_folder_of_csv_files_becomes_a_word_file_with_nothing_retyped() {
    let folder = unmasked();
    let study = format!(
        r#"study "Arms" {{ checklist: strobe }}
        text "Abstract" """The odds ratio was {{{{ model.adjusted["arm=b"] }}}}."""
        analysis people = describe {{ cohort: users  variables: grade  by: arm }}
        table main "Odds of illness" {{
          columns: model.crude, model.adjusted
          headings: "Crude", "Adjusted"
          forest: true
        }}
        {MODELS}{MATCHED}"#
    );
    folder.write("s.study", study);
    folder.studyc(&["run", "s.study", "--format", "docx"]).exits(0);
    let word = WordFile::open(&folder, "reports/s/report.docx");
    assert!(word.table("Table 1. Characteristics")[0].contains("A (n = 100) | B (n = 100)"));
    // The limits are Woolf's, and for the adjusted ratio those of the two grades' inverse variances.
    assert_eq!(
        word.table("Table 2. Odds of illness."),
        [
            "Variable | Cases / n | Crude: OR (95% CI) | Adjusted: OR (95% CI)",
            "Arm |  |  | ",
            "A | 26 / 100 | 1 (reference) | 1 (reference)",
            "B | 44 / 100 | 2.24 (1.23–4.06) | 1.00 (0.47–2.15)",
        ]
    );
    let figures = word.paragraphs("FigureText").join(" | ");
    assert_has(
        &figures,
        &["Crude | 44 / 100 | 26 / 100 | 2.24 (1.23–4.06)", "Not matched | n = 60"],
    );
    assert_has(&word.text(), &["The odds ratio was 1.00 (0.47–2.15).", "STROBE checklist"]);
    assert_has(&folder.read("reports/s/report.html"), &["main-estimates.csv"]);
    let main = &whole_results(&folder)["results"]["main"];
    let crude = row(main, "estimates", "Crude / arm=b");
    assert_eq!(cells(crude, &["measure", "n", "events"]), json!(["odds_ratio", 100, 44]));
}

#[test]
fn a_table_lines_up_levels_outcomes_and_conditions() {
    let folder = unmasked();
    folder
        .run(&format!(
            r#"{MODELS}
            define treated = arm = "b"
            define sick = dx[P]
            define later = dx[P, Q]
            outcome both = sick, later
            analysis turned = logistic {{ cohort: users  outcome: ill  exposure: arm  reference: arm = "b" }}
            analysis of_condition = logistic {{ cohort: users  outcome: ill  exposure: treated  adjust: dose }}
            analysis listed = cox {{ cohort: users  outcome: both  exposure: arm }}
            table first {{ columns: model.crude, turned }}
            table second {{ columns: of_condition.crude  rows: treated, dose }}
            table third {{ columns: listed  forest: true }}"#
        ))
        .exits(0);
    assert_has(
        &report(&folder),
        &[
            "| &emsp;A | 26 / 100 | 1 (reference) | 0.45 (0.25–0.81) |",
            "| &emsp;B | 44 / 100 | 2.24 (1.23–4.06) | 1 (reference) |",
            // The unexposed have no row in the model's own table, and are the rest.
            "| &emsp;No | 26 / 100 | 1 (reference) |\n| &emsp;Yes | 44 / 100 | 2.24 (1.23–4.06) |",
            "| Dose, per unit |  | 4.00 (2.14–7.49) |",
            "| Both: Sick. Arm |",
            "| Both: Later. Arm |",
        ],
    );
}

#[test]
fn a_table_and_a_text_show_nothing_that_is_masked_or_withheld() {
    let folder = site(
        "",
        &[
            (3, "b,low,1", "I1 P9"),
            (40, "b,low,1", "I1"),
            (30, "a,low,1", "I1 P9"),
            (50, "a,low,1", "I1"),
        ],
    );
    let study = format!(
        "{}table main {{ columns: model  forest: true }}",
        MODELS.replace("adjust: grade", "")
    );
    let quoted = ["model.adjusted[\"arm=b\"]", "model.adjusted[\"arm=b\"].events * 1000 + 7"];
    assert_eq!(filled(&folder, &study, &quoted), ["[masked]"; 2]);
    let results = whole_results(&folder);
    let copied = row(&results["results"]["main"], "estimates", "Model / arm=b");
    let own = row(&results["results"]["model"], "adjusted", "arm=b");
    assert_eq!(cells(copied, &["events", "estimate"]), json!(["masked", "masked"]));
    assert_eq!(cells(copied, &["n", "lower", "p"]), cells(own, &["n", "lower", "p"]));
    assert_has(&labels(&folder, "users-flow"), &["events: masked"]);

    let folder = unmasked();
    filled(&folder, &format!("{study}{MATCHED}"), &quoted);
    folder.studyc(&["run", "s.study", "--blind"]).exits(0);
    let blind = report(&folder);
    assert_has(&blind, &["These estimates are withheld", "So \\[withheld\\]\nSo \\[withheld\\]"]);
    assert!(!blind.contains("2.24") && !blind.contains("44 / 100"));
    let flow = labels(&folder, "users-flow");
    assert!(flow.contains("Matched") && flow.matches("events").count() <= 1, "{flow}");
    assert!(!folder.path("reports/s/tables/main-estimates.csv").exists());
}

#[test]
fn a_text_has_intervals_arithmetic_and_risks_as_the_tables_print_them() {
    let study = format!(
        "{MODELS}param share = 0.5\n\
         analysis curves = survival {{ cohort: users  outcome: ill  by: arm  at: 15 days }}"
    );
    let cases = [
        ("model.crude[\"arm=b\"]", "2.24 (1.23–4.06)"),
        ("curves.risk[\"b / 15 days\"].risk", "44.0%"),
        // 0.18 ± 1.96 × √(0.44 × 0.56 / 100 + 0.26 × 0.74 / 100).
        ("curves.contrast[\"b / 15 days\"]", "18.0 percentage points (5.0 to 31.0)"),
        ("curves.contrast[\"b / 15 days\"].difference", "18.0 percentage points"),
        ("100 * curves.risk[\"b / 15 days\"].risk", "44.0"),
        ("users.n - model.events", "130"),
        ("100 * model.events / model.n", "35.0"),
        ("round(100 * (1 - 1 / model.crude[\"arm=b\"].odds_ratio))", "55"),
        ("round(-users.n * share / 3, 2)", "−33.33"),
        ("abs(1 - 2 - 3)", "4"),
        ("1 / (users.n - 200)", "[undefined]"),
    ];
    let folder = unmasked();
    let quoted = [
        &cases.map(|(written, _)| written)[..],
        &["interval(curves.contrast[\"b / 15 days\"].ratio)"],
    ]
    .concat();
    let mut found = filled(&folder, &study, &quoted);
    let ratio = found.pop().unwrap();
    assert_eq!(found, cases.map(|(_, printed)| printed));
    assert!(ratio.starts_with("1.69 (") && report(&folder).contains(&format!("| {ratio} |")));
}

#[test]
fn the_flow_chart_goes_through_arms_and_matching_to_those_analysed() {
    let folder = unmasked();
    folder.run(MODELS).exits(0);
    let direct = "Users | n = 200 | B | n = 100; events: 44 | A | n = 100; events: 26";
    assert!(labels(&folder, "users-flow").ends_with(direct), "{}", labels(&folder, "users-flow"));

    let series = "analysis series = sccs { cohort: users  outcome: ill  exposure: dx[I] within 12 days before now }";
    folder.run(&MODELS.replace("analysis model", &format!("{series}\nanalysis model"))).exits(0);
    assert_has(
        &labels(&folder, "users-flow"),
        &["left out | n = 130 | Cases analysed | n = 70; events: 70"],
    );

    let weighted = "analysis weighted = weight { cohort: users  exposure: arm  propensity: grade }";
    folder.run(&format!("{MODELS}{MATCHED}{weighted}")).exits(0);
    assert_has(
        &labels(&folder, "users-flow"),
        &[
            "No index date | n = 12",
            "Users | n = 200 | B | n = 100 | A | n = 100 | \
             Not matched | n = 60 | Matched | n = 40 | Not matched | n = 60 | Matched | n = 40 | \
             Analysed | n = 40; events: ",
        ],
    );
    assert_has(&labels(&folder, "weighted-flow"), &["Weighted | n = 100 | Weighted | n = 100"]);

    // Another variable has the same levels, and is not the arms.
    let other = "define other = if dose = 1 then \"a\" else \"b\"";
    let matched = MATCHED.replace("ill  exposure: arm", "ill  exposure: other");
    folder.run(&format!("{MODELS}{other}{matched}")).exits(0);
    assert_has(&labels(&folder, "users-flow"), &["Matched | n = 40 | Analysed | n = 80; events: "]);
}

#[test]
fn claims_are_worded() {
    let folder = unmasked();
    folder
        .run(&format!(
            "{MODELS}## It is confounded\nexpect model.crude[\"arm=b\"].lower > 1\nexpect users.n = 200"
        ))
        .exits(0);
    assert_has(
        &report(&folder),
        &[
            "| It is confounded. Model: lower limit of the crude odds ratio for “Arm: B vs A” | above 1 | 1.23 | holds |",
            "| Users: number | 200 | 200 | holds |",
        ],
    );
    assert_eq!(whole_results(&folder)["claims"][1]["address"], "users.n");
}

#[test]
fn a_checklist_answers_only_what_the_report_has() {
    let folder = unmasked();
    let header = "study \"S\" { checklist: strobe, record, record_pe, target, readus_pv }";
    folder.write("s.study", format!("{header}{MODELS}text \"Funding\" \"None.\""));
    folder.studyc(&["run", "s.study"]).exits(0);
    let whole = report(&folder);
    // The guidelines' own counts, with their lettered parts.
    let sizes =
        [("STROBE", 34), ("RECORD", 47), ("RECORD-PE", 62), ("TARGET", 39), ("READUS-PV", 32)];
    for (name, items) in sizes {
        let section = whole.split("\n## ").find(|it| it.starts_with(&format!("{name} checklist")));
        assert_eq!(section.unwrap().matches("\n| ").count(), items + 2, "{name}");
    }
    let item = |report: &str, number: &str| {
        let line = report.lines().find(|line| line.starts_with(&format!("| STROBE {number} |")));
        Vec::from_iter(line.unwrap().split('|').skip(3)).join("|").trim().to_owned()
    };
    assert_eq!(item(&whole, "13a"), "Figure 2 | Answered |");
    assert_eq!(item(&whole, "16a"), "Table 1 | Answered |");
    assert_eq!(item(&whole, "22"), "Funding | In the authors’ text |");
    assert_eq!(item(&whole, "12e"), "| Gap: the study has no sensitivity analysis |");
    assert_eq!(item(&whole, "14a"), "| Gap: the report shows no table of characteristics |");
    folder.studyc(&["run", "s.study", "--blind"]).exits(0);
    assert!(item(&report(&folder), "16a").starts_with("| Gap"));
}

#[test]
fn misuse_is_explained() {
    let folder = unmasked();
    let deep = format!("text \"T\" \"{{{{ {}1{} }}}}\"", "(".repeat(5000), ")".repeat(5000));
    let cases = [
        ("table t { rows: arm }", "has no `columns:`"),
        ("table t { columns: users }", "not the name of a model"),
        ("table t { columns: modle }", "did you mean `model`"),
        ("table t { columns: model.raw }", "no estimates called `raw`"),
        ("table t { columns: model, model }", "two columns are headed"),
        ("table t { columns: model  headings: \"A\", \"B\" }", "for each column"),
        ("table t { columns: model  rows: dose }", "its models have `arm` and `grade`"),
        ("table t { columns: model  forest: 1 }", "`true` or `false`"),
        ("table model { columns: model }", "declared twice"),
        ("table t { columns: model }\nexpect t.n = 1", "`t` is a table"),
        (
            "analysis mean = linear { cohort: users  outcome: dose  exposure: arm }\n\
             table t { columns: model, mean  forest: true }",
            "both ratios and differences",
        ),
        ("text \"T\" \"\"\"{{ model.tests[\"a\"] }}\"\"\"", "no estimate with an interval"),
        ("text \"T\" \"\"\"{{ 2 * model.crude[\"a\"] }}\"\"\"", "this is a whole row"),
        ("text \"T\" \"{{ interval(model.n) }}\"", "`n` has no interval"),
        ("text \"T\" \"{{ round(model.n, 99) }}\"", "from 0 to 12 decimals"),
        ("text \"T\" \"{{ 1 + round(model.n) }}\"", "put it around all"),
        ("text \"T\" \"{{ model.n + }}\"", "or arithmetic on them"),
        (&deep, "nested deeper"),
    ];
    for (declaration, words) in cases {
        folder.run(&format!("{MODELS}{declaration}")).exits(1).says(words);
    }
    folder.write("s.study", "study \"S\" { checklist: consort }");
    folder.studyc(&["check", "s.study"]).exits(1).says("`record_pe`");
    // It was a name before it was a declaration.
    folder
        .run("define table = dose\ncohort c { require \"R\": table > 1 }\nexpect c.n = 100")
        .exits(0);
}

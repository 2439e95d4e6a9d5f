//! `--format docx,tex`.

use std::collections::BTreeSet;

use crate::folder::{Folder, Ran};
use crate::made_up_site::site;
use crate::word_file::WordFile;

const DOCX: &str = "reports/s/report.docx";
const TEX: &str = "reports/s/report.tex";
const MODEL: &str = r#"
define ill = dx[P]
analysis first = describe { cohort: everyone  variables: grade  by: arm }
analysis model = logistic { cohort: everyone  outcome: ill  exposure: arm }"#;

/// 30 of 120 and 60 of 120 are ill, so the odds ratio is 3. Three people have the grade `rare`.
fn arms(settings: &str, [first, second]: [&str; 2]) -> Folder {
    let [first, rare, second] = [(first, "low"), (first, "rare"), (second, "low")]
        .map(|(arm, grade)| format!("{arm},{grade},1"));
    site(
        settings,
        &[
            (30, &first, "P5"),
            (87, &first, ""),
            (3, &rare, ""),
            (60, &second, "P5"),
            (60, &second, ""),
        ],
    )
}

fn run(folder: &Folder, study: &str, options: &[&str]) -> Ran {
    folder.write("s.study", study);
    folder.studyc(&[&["run", "s.study", "--format", "docx,tex"], options].concat())
}

fn run_model(folder: &Folder, options: &[&str]) -> Ran {
    run(folder, &format!("study \"S\"{MODEL}"), options)
}

fn bytes(folder: &Folder) -> [Vec<u8>; 2] {
    [DOCX, TEX].map(|name| std::fs::read(folder.path(name)).expect("it is there"))
}

#[test]
fn word_has_real_tables_captions_headings_and_drawings() {
    let folder = arms("min_cell = 1", ["a", "b"]);
    run_model(&folder, &[]).exits(0).says("report.html, report.docx and report.tex");
    let word = WordFile::open(&folder, DOCX);
    // Woolf's limits: 3 × exp(±1.96 × √(1/30 + 1/90 + 1/60 + 1/60)).
    assert_eq!(
        word.table("Table 2. Odds ratios for “Ill”."),
        [
            "Variable | Cases / n | OR (95% CI) | p",
            "Arm |  |  | ",
            "A | 30 / 120 | 1 (reference) | ",
            "B | 60 / 120 | 3.00 (1.74–5.18) | <0.001"
        ]
    );
    assert!(word.paragraphs("Heading1").contains(&"Methods".to_owned()));
    assert!(word.paragraphs("FigureText").contains(&"3.00 (1.74–5.18)".to_owned()));
    assert!(word.0.contains(r"SEQ Table \* ARABIC") && word.0.contains(r"SEQ Figure \* ARABIC"));
    let tex = folder.read(TEX);
    assert!(tex.contains(r"B & 60 / 120 & 3.00 (1.74–5.18) & \textless{}0.001 \\"), "{tex}");
    assert!(tex.contains(r"\endhead") && tex.contains(r"\begin{tikzpicture}"));
    assert!(!tex.contains("otherscript"), "pdflatex would refuse it");
}

#[test]
fn masking_and_blinding_hold_in_both() {
    let folder = arms("", ["a", "b"]);
    run_model(&folder, &[]).exits(0);
    let texts = || [WordFile::open(&folder, DOCX).text(), folder.read(TEX)];
    for text in texts() {
        assert!(text.contains("masked") && !text.to_lowercase().contains("rare &"), "{text}");
        assert!(text.contains("Odds ratios for"));
    }
    let table = WordFile::open(&folder, DOCX).table("Table 1.");
    assert!(!table.iter().any(|row| row.contains("| 3 (")), "{table:?}");
    run_model(&folder, &["--blind"]).exits(0);
    for text in texts() {
        assert!(text.contains("Blind report") && !text.contains("Odds ratios for"), "{text}");
        assert!(!text.contains("60 / 120"));
    }
}

#[test]
fn a_rerun_gives_the_same_bytes_and_verify_checks_them() {
    let folder = arms("", ["a", "b"]);
    run_model(&folder, &["--threads", "1"]).exits(0);
    let first = bytes(&folder);
    run_model(&folder, &["--threads", "3"]).exits(0);
    assert!(first == bytes(&folder));
    folder.studyc(&["verify", "s.study"]).exits(0).says("to the byte");
    folder.write(DOCX, &first[0][1..]);
    folder.studyc(&["verify", "s.study"]).exits(3).says("report.docx");
}

#[test]
fn a_failed_run_keeps_them_and_a_later_report_does_not() {
    // A folder of one's own has the files replaced one by one.
    for own_file in ["reports/s/paper.docx", "reports/s/drafts/paper.docx"] {
        let folder = arms("", ["a", "b"]);
        run_model(&folder, &[]).exits(0);
        folder.write(own_file, "mine");
        let first = bytes(&folder);
        run(&folder, "study \"S\"\nanalysis model = nothing {}", &[]).exits(1);
        assert!(first == bytes(&folder));
        run_model(&folder, &[]).exits(0);
        assert!(first == bytes(&folder));
        folder.run(MODEL).exits(0);
        assert!(!folder.path(DOCX).exists() && !folder.path(TEX).exists());
        assert_eq!(folder.read(own_file), "mine");

        folder.write(DOCX, "from another checkout");
        folder.run(MODEL).exits(0).says("its numbers may be out of date");
        run_model(&folder, &[]).exits(1).says("must be moved away");
    }
}

fn commands(tex: &str) -> BTreeSet<&str> {
    let names = tex.split('\\').map(|rest| rest.split(|c: char| !c.is_ascii_alphabetic()).next());
    names.flatten().collect()
}

#[test]
fn users_text_stays_text() {
    const ODD: &str = r"</w:t><w:br/>&amp; \input{x} $a^^5c_b$ 100% #1 ~ }] -- ¿`";
    let study = |words: &str| {
        format!(
            "## {words}\nstudy \"{words} 研究\"\ndefine ill \"[{words}\" = dx[P]\n\
             analysis model \"*{words}\" = logistic {{ cohort: everyone  outcome: ill  exposure: arm }}\n\
             text \"{words}\" \"\"\"**Жар** τ² \u{7}\n\n- `{{{{ model.n }}}}`\n\n| a |\n|---|\n| [b] |\n\"\"\""
        )
    };
    let folder = arms("min_cell = 1", ["[1pt]", r"\def<&>{"]);
    run(&folder, &study(ODD), &[]).exits(0);
    let word = WordFile::open(&folder, DOCX);
    assert_eq!(word.paragraphs("Title"), [format!("{ODD} 研究")]);
    assert!(word.paragraphs("Heading1").contains(&format!("*{ODD}")));
    assert!(word.table("Table 1.")[3].starts_with(r"\def<&>{ | 60 / 120"));
    assert!(!word.0.contains("<w:br/>"));

    let tex = folder.read(TEX);
    assert!(
        tex.contains(r"\otherscript{0416,0430,0440}{Жар}") && tex.contains(r"\ensuremath{\tau}²")
    );
    assert!(tex.contains(r"\subrow {[}1pt{]} & ") && !tex.contains("^^"));
    let plain = arms("min_cell = 1", ["a", "b"]);
    run(&plain, &study("Plain"), &[]).exits(0);
    let plain = plain.read(TEX);
    let usual = commands(&plain);
    let mut further = commands(&tex).into_iter().filter(|name| !usual.contains(name));
    assert_eq!(further.find(|name| !name.starts_with("text") && *name != "kern"), None);
    let body = tex.split(r"\begin{document}").nth(1).unwrap().replace(r"\\", "");
    let unescaped =
        |sign: &str| body.matches(sign).count() - body.matches(&format!("\\{sign}")).count();
    assert_eq!(unescaped("{"), unescaped("}"));
    assert_eq!(["%", "$", "#", "_"].map(unescaped), [0; 4]);
}

#[test]
fn a_table_too_wide_for_any_page_is_continued() {
    let columns = Vec::from_iter((0..20).map(|level| format!("a_rather_long_level_{level},low,1")));
    let kinds = Vec::from_iter(columns.iter().map(|columns| (6, columns.as_str(), "P1")));
    let folder = site("min_cell = 1", &kinds);
    run(
        &folder,
        "study \"S\"\nanalysis wide = describe { cohort: everyone  variables: grade  by: arm }",
        &[],
    )
    .exits(0);
    let word = WordFile::open(&folder, DOCX);
    assert!(word.0.contains("w:orient=\"landscape\""));
    assert!(word.table("Table 1, continued.")[0].starts_with("Characteristic | "));
    let headings = word.paragraphs("TableHeading");
    assert_eq!(headings.iter().filter(|heading| heading.contains("long")).count(), 20);
}

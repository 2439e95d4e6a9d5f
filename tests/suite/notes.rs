//! Phrases in notes as events, worked by hand.

use crate::folder::Folder;
use crate::report_files::report_files;

const NOTES: &str = "id,date,kind,text
1,2010-01-01,letter,\"Zebediah has CORONARY artery\r\n   disease. No angina.\"
1,2011-01-01,letter,\"History of coronary artery disease, and disease of the skin\"
2,2010-01-01,letter,Mother had angina. Possible CAD; return if angina occurs.
3,2010-01-01,report,A decade of cadmium exposure
4,2010-01-01,report,Ingen angina men CAD
";

fn site(more: &str) -> Folder {
    let mapping = format!(
        "min_cell = 1\n[notes]\nfile = 'notes.csv'\nperson = 'id'\ndate = 'date'\ntext = 'text'\ncategories = ['kind']\n{more}"
    );
    Folder::with(&[("data.toml", &mapping), ("notes.csv", NOTES)])
}

fn mentions(folder: &Folder, events: &str) -> f64 {
    let results = folder.results(&format!("define other = notes[\"artery disease\"]\nanalysis t = describe {{ cohort: everyone  variables: count_rows({events}), other }}"));
    4.0 * results["t"]["tables"]["summary"][0]["mean"].as_f64().expect("there is a mean")
}

#[test]
fn mentions_are_whole_words_and_the_longest_of_their_own_list() {
    let folder = site("");
    for (events, count) in [
        (r#"notes["coronary artery disease"]"#, 2),
        (r#"notes["coronary artery disease", "disease"]"#, 3),
        (r#"notes["disease"]"#, 3),
        (r#"notes["coronary artery disease", "disease"] where code = "disease""#, 1),
        (r#"notes["coronary artery disease"] where historical"#, 1),
        (r#"notes["coronary artery disease"] before 2010-06-01"#, 1),
        ("mentions[CAD]", 2),
        ("notes[CAD]", 1),
        (r#"mentions[CAD] where kind = "report""#, 1),
        ("mentions[angina]", 4),
        ("mentions[angina] where negated", 1),
        ("mentions[angina] where (family or hypothetical)", 2),
        ("mentions[angina, CAD] where uncertain", 1),
    ] {
        assert_eq!(mentions(&folder, events), f64::from(count), "{events}");
    }
    assert!(report_files(&folder).values().all(|text| !text.to_lowercase().contains("zebediah")));
}

#[test]
fn phrases_and_triggers_can_come_from_files() {
    let folder = site("triggers = 'swedish.csv'");
    folder.write("swedish.csv", "mark,role,phrases\nnegated,before,ingen|inte\nany,stop,men|.\n");
    folder.write("words.txt", "angina\r\n\r\nCAD\r\n");
    folder.write("words.csv", "phrase\nangina\n");
    assert_eq!(mentions(&folder, r#"mentions[file "words.txt"]"#), 6.0);
    assert_eq!(mentions(&folder, r#"mentions[file "words.txt"] where negated"#), 1.0);
    assert_eq!(mentions(&folder, r#"notes[file "words.csv"]"#), 3.0);
    folder.write("swedish.csv", "mark,role,phrases\nnegated,befor,ingen\n");
    folder.run("cohort c { require \"A\": notes[CAD] }").exits(1).says("unknown mark or role");
}

#[test]
fn forms_that_can_find_nothing_are_refused_and_no_message_quotes_a_note() {
    let folder = site("");
    let refusal =
        |events: &str| folder.run(&format!("cohort c {{ require \"A\": {events} }}")).exits(1);
    refusal("notes").says("needs phrases");
    refusal("notes[CAD] where negated").says("never `negated`");
    refusal("notes[\"?\"]").says("has no word");
    folder.write("notes.csv", "id,date,kind,text\n1,2010-01-01,letter,\"Zebediah has CAD\n");
    assert!(!refusal("notes[CAD]").says("quote").stderr.contains("Zebediah"));
}

#[test]
fn negative_for_negates_what_follows_and_a_kind_of_tumour_is_no_negation() {
    let folder = site("");
    folder.write(
        "notes.csv",
        "id,date,kind,text
1,2010-01-01,a,CT was negative for embolism. Biopsies were negative for cancer.
2,2010-01-01,a,Patient with asthma is negative for influenza.
3,2010-01-01,a,Triple negative breast cancer.
4,2010-01-01,a,No known drug allergies.
",
    );
    let negated = r#"mentions[embolism, cancer, influenza, "drug allergies"] where negated"#;
    assert_eq!(mentions(&folder, negated), 4.0);
    assert_eq!(mentions(&folder, r#"notes[asthma, "breast cancer"]"#), 2.0);
}

//! Charlson's and Elixhauser's scores. The values were added up by hand from Quan et al. (2005).

use crate::folder::Folder;

const EVENTS: &str = "id,system,code,date
1,icd10,E11.9,2010-01-01\n1,icd10,E112,2011-01-01\n1,icd10,I21.4,2012-01-01\n1,icd10,I25.2,2013-01-01
2,icd9cm,153.9,2010-01-01\n2,icd10se,C78.7,2011-01-01\n2,icd9cm,E860.0,2012-01-01\n2,icd9proc,42.81,2012-01-01
3,icd10,F32.1,2010-01-01\n3,icd10,E66.0,2010-01-01\n3,icd10,C7A.0,2010-01-01\n3,atc,N06DA02,2010-01-01
4,icd10,Z00.0,2010-01-01\n4,icd10,I50.9,2011-01-01\n";

fn site() -> Folder {
    let mapping = "min_cell = 1\n[people]\nfile = 'people.csv'\nid = 'id'\nlinks = { mother = 'mother' }
        [[events]]\nfile = 'events.csv'\nperson = 'id'\ndate = 'date'\ncode = 'code'\nsystem = { column = 'system' }
        [systems.icd10se]\nhierarchical = true";
    let people = "id,mother\n1,\n2,\n3,1\n4,2\n";
    Folder::with(&[("data.toml", mapping), ("people.csv", people), ("events.csv", EVENTS)])
}

/// The value of `score` for each person, with a space between them.
fn scores(folder: &Folder, declarations: &str) -> String {
    let study =
        format!("{declarations}\nanalysis t = describe {{ cohort: everyone  variables: score }}");
    let ran = folder.run(&study).exits(0);
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    folder.studyc(&["export", "s.study", "--cohort", "everyone", "--to", "rows.csv"]).exits(0);
    let rows = folder.read("rows.csv");
    let mut rows = rows.lines().map(|line| Vec::from_iter(line.split(',')));
    let column = rows
        .next()
        .expect("it has a heading")
        .iter()
        .position(|name| *name == "score")
        .expect("it has the score");
    Vec::from_iter(rows.map(|row| row[column])).join(" ")
}

#[test]
fn a_score_is_of_any_events() {
    let folder = site();
    for (score, expected) in [
        ("charlson(icd10 or icd10se or icd9cm)", "3 6 0 1"),
        ("charlson(icd10 or icd9cm, weights: 2011)", "1 2 0 2"),
        ("elixhauser(icd10 or icd10se or icd9cm)", "0 12 -7 7"),
        ("charlson(icd10 before 2011-01-01)", "1 0 0 0"),
        ("charlson(icd10 except icd10[E11.2])", "2 0 0 1"),
        ("charlson(icd10[I21, I50])", "1 0 0 1"),
        ("charlson((icd10 after 2011-06-01) or (icd9cm where year(start) = 2010))", "1 2 0 0"),
        ("charlson(first(icd10))", "1 0 0 0"),
        ("count(icd10 where charlson(this) = 1)", "3 0 0 1"),
        ("mother.charlson(icd10)", "  3 0"),
    ] {
        assert_eq!(scores(&folder, &format!("define score = {score}")), expected, "{score}");
    }
}

#[test]
fn the_report_shows_each_list_once_and_a_study_can_replace_one() {
    let folder = site();
    let study = "codes charlson_dementia = icd10[F00..F03] or atc[N06D]
        define score = charlson(icd10 or atc) + 100 * charlson(icd10 or icd9cm, weights: 2011)";
    assert_eq!(scores(&folder, study), "103 200 1 201");
    let report = folder.read("reports/s/report.md");
    assert_eq!(report.matches("| Congestive heart failure |").count(), 1);
    for words in [
        "ICD-10: C77–C80; ICD-9: 196–199",
        "The study’s own: atc",
        "The Charlson score of (every record of icd10 or atc) + ",
        "but for our own “Charlson dementia”, and the weights of Charlson et al. (1987) and Quan et al. (2011)",
    ] {
        assert!(report.contains(words), "{words}\n{report}");
    }
}

#[test]
fn a_studys_own_names_win() {
    let folder = site();
    assert_eq!(
        scores(&folder, "define charlson(x) = count(x)  define score = charlson(icd10)"),
        "4 0 1 2"
    );
    assert_eq!(
        scores(&folder, "define charlson = charlson(icd10)  define score = charlson"),
        "3 0 0 1"
    );
}

#[test]
fn events_that_cannot_score_are_refused_or_warned_of() {
    let folder = site();
    for (score, status, words) in [
        ("charlson(icd9proc)", 1, "needs diagnoses in ICD-9 or ICD-10"),
        ("elixhauser(atc)", 1, "needs diagnoses in ICD-9 or ICD-10"),
        ("charlson(episodes(icd10))", 1, "needs coded events"),
        ("charlson(icd10, weights: 2005)", 1, "`2011` for Quan et al."),
        ("charlson(icd10 or icd9proc)", 0, "so those events score nothing"),
        ("charlson(icd10se, weights: 2011) + elixhauser(icd9)", 1, "the data has no system `icd9`"),
    ] {
        let study = format!("analysis t = describe {{ cohort: everyone  variables: {score} }}");
        folder.run(&study).exits(status).says(words);
    }
    folder.write("events.csv", "id,system,code,date\n1,icd10,DI219,2010-01-01\n");
    let study = "analysis t = describe { cohort: everyone  variables: charlson(icd10) }";
    folder.run(study).exits(0).says("so every score is 0");
}

#[test]
fn a_score_may_not_look_ahead() {
    let study = "cohort c { index: 2010-06-01  until: 2015-01-01 }  outcome o = icd10[I21]
        analysis m = cox { cohort: c  outcome: o  exposure: charlson(icd10) }";
    site().run(study).exits(1).says("icd10 before index");
}

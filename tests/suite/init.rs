//! `studyc init`.

use crate::file_formats::zipped;
use crate::folder::{Folder, checkout};
use crate::layouts::{count, faers, meds, omop, synthea};

#[test]
fn each_layout_is_recognised_and_its_starter_runs() {
    for (name, folder) in
        [("omop", omop()), ("meds", meds()), ("synthea", synthea()), ("faers", faers())]
    {
        folder.studyc(&["init", "in"]).exits(1).says("data.toml` exists already");
        folder.studyc(&["init", "in", "--out", "new"]).exits(0);
        assert!(
            folder
                .read("new/data.toml")
                .starts_with(&format!("layout = \"{name}\"\nfolder = \"../in\""))
        );
        assert_eq!(folder.read("new/data.toml").contains("\nmin_cell = 1\n"), name == "faers");
        folder.studyc(&["run", "new/first_look.study"]).exits(0);
    }
}

#[test]
fn a_register_gets_a_draft_that_runs_and_quotes_no_cell() {
    let stays = |rows: &str| format!("Export\nLopNr;INDATUM;UTDATUM;HDIA;DIA1\n{rows}");
    let folder = Folder::with(&[
        (
            "in/demo.csv",
            "LopNr;Kon;FodelseAr;DodDatum;Län;Exit;Namn\n70707;1;1953;;AB;3;Svensson\n80808;2;1961;25.12.2015;AB;4;Svensson\n",
        ),
        ("in/sv_2010.csv", &stays("70707;20100304;20100305;I219;E119 I109\n")),
        ("in/sv_2011.csv", &stays("80808;20110304;20110305;I509;\n")),
        ("in/lmed.csv", "lopnr,EDATUM,ATC\n70707,2010-05-05,C07AB02\n70707,2010-06-05,C07AB02\n"),
        ("in/bare.csv", "70707,Svensson\n80808,Svensson\n"),
        ("in/broken.xlsx", "PK\x03\x04"),
    ]);
    folder.studyc(&["init", "in"]).exits(0);
    let draft = folder.read("data.toml");
    assert!(["70707", "Svensson", "1953", "Namn"].iter().all(|cell| !draft.contains(cell)));
    insta::assert_snapshot!(draft + &folder.read("first_look.study"));
    folder.studyc(&["run", "first_look.study"]).exits(0);
    folder.write("data.toml", format!("min_cell = 1\n{}", folder.read("data.toml")));
    count(
        &folder,
        &[
            ("icd10[I10] before atc[C07] and birth = 1953-07-01", 1),
            ("icd10[I50] and death = 2015-12-25", 1),
        ],
    );
}

#[test]
fn a_folder_without_data_is_refused() {
    let folder = Folder::with(&[("in/README.txt", "Nothing yet")]);
    folder.studyc(&["init", "in"]).exits(1).says("there are no data files");
    folder.studyc(&["init", "out"]).exits(1).says("cannot use `out`");
    assert!(!folder.path("data.toml").exists());
}

#[test]
fn a_first_row_of_words_alone_is_not_taken_for_a_header() {
    for rows in [
        "Anna,Berg,female,Stockholm\nBo,Ek,male,Lund\nCy,Fk,male,Lund\n",
        "P1001,Berg,NA,Stockholm\nP1002,Ek,4,Lund\nP1003,Fk,5,Lund\n",
        "Berg,Stockholm\nEk,Lund\nFk,Lund\n",
    ] {
        let folder = Folder::with(&[("in/bare.csv", rows)]);
        let refusal = folder.studyc(&["init", "in"]).exits(1).says("plainly a header").stderr;
        folder.write("in/people.csv", "id,sex\na,f\nb,m\n");
        folder.studyc(&["init", "in"]).exits(0);
        let said = refusal + &folder.read("data.toml") + &folder.read("first_look.study");
        assert!(said.contains("seems to have no header") && !said.contains("tockholm"), "{said}");
    }
}

#[test]
fn words_above_columns_of_other_levels_are_a_header() {
    let rows = "yes,no\nno,yes\n".repeat(30);
    let folder = Folder::with(&[("in/a.csv", &format!("smoker,cough\n{rows}"))]);
    folder.studyc(&["init", "in"]).exits(0);
    assert!(folder.read("data.toml").contains("cough = \"cough\""));
    Folder::with(&[("in/a.csv", &rows)]).studyc(&["init", "in"]).exits(1);
}

#[test]
fn simulated_data_keeps_its_stamp_wherever_the_draft_goes() {
    let folder = Folder::with(&[("real/people.csv", "id,sex\na,f\nb,m\n")]);
    let population = checkout().join("studies/first_study/population.toml");
    let population = population.to_str().unwrap();
    folder.studyc(&["simulate", population, "--people", "50", "--out", "all/made"]).exits(0);
    folder
        .studyc(&["init", "all/made", "--out", "all/made"])
        .exits(1)
        .says("marks the data as simulated");
    let files = ["data.toml", "people.csv", "events.csv"]
        .map(|name| (name, folder.read(&format!("all/made/{name}"))));
    folder.write(
        "packed/made.zip",
        zipped(&files.each_ref().map(|(name, text)| (*name, text.as_bytes()))),
    );
    // A data file of the user's own speaks only for the files that it maps.
    folder.write("copy/people.csv", &files[1].1);
    folder.write("copy.toml", "simulated = true\n[people]\nfile = 'copy/people.csv'\nid = 'id'");

    for (data, is_simulated) in
        [("all/made", true), ("all", true), ("packed", true), ("copy", true), ("real", false)]
    {
        let out = format!("drafts/{data}");
        folder.studyc(&["init", data, "--out", &out]).exits(0);
        let draft = folder.read(&format!("{out}/data.toml"));
        assert_eq!(draft.contains("\nsimulated = true\n"), is_simulated, "{draft}");
        folder.studyc(&["run", &format!("{out}/first_look.study"), "--out", &out]).exits(0);
        let report = folder.read(&format!("{out}/first_look/report.html"));
        assert_eq!(report.contains("Simulated data"), is_simulated, "{data}");
    }
}

#[test]
fn a_column_of_times_is_mapped_beside_its_date() {
    let rows = "patient_id,test_date,test_time,waited,code\n1,2015-03-01,09:30,0:20,a\n1,2015-03-01,08:00,1:10,b\n";
    let folder = Folder::with(&[("in/labs.csv", rows)]);
    folder.studyc(&["init", "in"]).exits(0);
    let draft = folder.read("data.toml");
    assert!(
        draft.contains("date = \"test_date\"  # guess\ntime = \"test_time\"  # guess\n"),
        "{draft}"
    );
}

/// Drafts a mapping of one file, and runs its first study.
fn drafted(rows: &str) -> Folder {
    let folder = Folder::with(&[("in/rows.csv", rows)]);
    folder.studyc(&["init", "in"]).exits(0);
    folder.write("data.toml", format!("min_cell = 1\n{}", folder.read("data.toml")));
    folder.studyc(&["run", "first_look.study"]).exits(0);
    folder
}

#[test]
fn terms_that_differ_among_a_persons_rows_are_codes() {
    let rows = (0..120).map(|row| {
        let person = row / 4;
        let sex = ["Female", "Male"][person % 2];
        format!("{person},TERM {},Family {person},{sex}\n", row % 30)
    });
    let folder = drafted(&format!("id,var1,var2,strat1\n{}", String::from_iter(rows)));
    assert!(!folder.read("data.toml").contains("var2"));
    count(&folder, &[("sex = \"male\"", 15), ("var1_code[\"TERM 0\"]", 4)]);
}

#[test]
fn icd9_diagnoses_are_found_whether_a_row_is_a_stay_or_a_person() {
    let rows = |last: u8| {
        format!(
            "patient_nbr,gender,diag_1,diag_2,diag_3,age,age_at_diag\n\
             1,Female,250.83,V27,,2,101\n2,Male,38,428,,2,102\n3,Male,428,E888,,2,103\n{last},Male,414,401,,2,104\n"
        )
    };
    let stays = drafted(&rows(3));
    assert!(stays.read("data.toml").contains("code = [\"diag_1\", \"diag_2\", \"diag_3\"]"));
    count(
        &stays,
        &[
            ("true", 3),
            ("icd9[038] where age_recorded = 2", 1),
            ("icd9[428] and icd9[401] and sex = \"male\"", 1),
        ],
    );
    count(&drafted(&rows(4)), &[("true", 4), ("icd9[250] and age = 2 and age_at_diag = 101", 1)]);
}

#[test]
fn a_column_of_zeros_and_ones_is_described_as_a_condition() {
    let folder = drafted("id,smoker,visits\n1,0,0\n2,1,1\n3,1,2\n4,,1\n");
    let study = folder.read("first_look.study");
    assert!(study.contains("define smoker_yes \"smoker\" = smoker = 1\n"), "{study}");
    assert!(study.contains("    smoker_yes,\n    visits\n"), "{study}");
}

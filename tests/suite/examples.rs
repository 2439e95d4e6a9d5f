//! `studyc test`, `explain` and `export`.

use crate::folder::{Folder, Ran};

pub const STUDY: &str = r#"study "S" { data: "data.toml" }
codes drugs = atc[M01]
codes gi_bleed = icd10[K92.2]
cohort new_users {
  index: first_eligible(drugs)
  require "Adult": age >= 18
  exclude "Earlier bleed": gi_bleed on or before index
  until: index + 1 year
}
cohort women from new_users { require "Female": sex = "female" }
define drug = if atc[M01AH] on index then "celecoxib" else "other"
define hb = last(lab[hb] before index).value
outcome bleed = gi_bleed
analysis t = describe { cohort: women  variables: drug, hb, bleed }
"#;
const PERSON: &str = r#"person: birth = 1950-03-01, sex = "female"
  2012-01-05 to 2012-02-03 atc[M01AH01]
  2011-11-20 lab[hb] with value = 9.1"#;

fn test(body: &str) -> Ran {
    let study = format!("{STUDY}example \"E\" {{\n  {PERSON}\n  {body}\n}}\n");
    Folder::with(&[("s.study", &study)]).studyc(&["test", "s.study"])
}

#[test]
fn examples_pass_with_no_data_file() {
    for body in [
        r#"check: new_users, women.n = 1, index = 2012-01-05, age = 61, hb = 9.1, not bleed, exit = 2013-01-05"#,
        r#"2012-01-05 icd10[K92.2]  check: new_users excluded_by "Earlier bleed", drug = "celecoxib", not women"#,
        r#"2012-01-05 icd10[K92.2]  check: women excluded_by "Earlier bleed""#,
        r#"2012-01-06 icd10[K92.2]  check: new_users, bleed"#,
        r#"1960-01-01 atc[M01AB05]  check: index = 2012-01-05"#,
        r#"person: observed = 2013-01-01 to 2014-01-01  check: new_users excluded_by "Alive and observed at index""#,
    ] {
        test(body).exits(0).says("examples that pass: 1 of 1");
    }
}

#[test]
fn a_failure_shows_the_timeline_and_each_part_of_the_rule() {
    let failures = [
        "2012-01-05 icd10[K92.2]\n  2010-01-01 icd10[E11]\n  check: women",
        "check: new_users excluded_by \"Adult\"",
        "check: hb > 10 or drug = \"other\"",
    ];
    insta::assert_snapshot!(
        failures.map(|body| test(body).exits(3).says("0 of 1").stderr).concat()
    );
}

fn site() -> Folder {
    let mapping = "[people]\nfile = 'p.csv'\nid = 'id'\nsex = 'sex'\nbirth = 'birth'\ncategories = ['ward']\n\
        [[events]]\nfile = 'e.csv'\nperson = 'id'\ndate = 'day'\nsystem.column = 'system'\ncode = 'code'\nvalue = 'value'";
    let events = "id,day,system,code,value\n-7,2012-01-05,atc,M01AH01,\n-7,2011-11-20,lab,hb,9.1\n-7,2012-02-04,icd10,K92.2,\n\
        b,2010-01-01,atc,M01AB05,\nb,2020-01-01,atc,M01AB05,\nc,2010-01-01,atc,M01AB05,\nc,2009-01-01,icd10,K92.2,\n";
    let people = "id,sex,birth,ward\n-7,f,1950-03-01,=1+1\nb,m,2000-01-01,\nc,f,1950-01-01,x\n";
    Folder::with(&[
        ("data.toml", mapping),
        ("p.csv", people),
        ("e.csv", events),
        ("s.study", STUDY),
    ])
}

#[test]
fn a_faulty_example_is_an_error_for_check_but_not_for_run() {
    let folder = site();
    for (body, words) in [
        ("person: sxe = \"f\"  check: women", "did you mean `sex`"),
        ("person: sex = \"x\"  check: women", "takes \"female\" or \"male\""),
        ("person: birth = 3  check: women", "takes a date"),
        ("check: women excluded_by \"Femal\"", "did you mean `Female`"),
        ("2010-01-01 lab[hb] with valu = 1  check: women", "did you mean `value`"),
        ("2010-01-01 lab[hb]", "checks nothing"),
    ] {
        folder.write("s.study", format!("{STUDY}example \"E\" {{ {body} }}"));
        folder.studyc(&["check", "s.study"]).exits(1).says(words);
    }
    folder.studyc(&["run", "s.study"]).exits(0);
}

#[test]
fn explain_says_why_each_criterion_held() {
    let folder = site();
    let explain = |id| folder.studyc(&["explain", "s.study", "--person", id]);
    insta::assert_snapshot!(["-7", "b"].map(|id| explain(id).exits(0).stdout).concat());
    explain("7").exits(1).says("no person in the data has this id");
    assert!(!folder.path("reports").exists());
}

#[test]
fn export_gives_a_row_for_each_entry_in_both_formats() {
    let folder = site();
    let export = |cohort, to| folder.studyc(&["export", "s.study", "--cohort", cohort, "--to", to]);
    export("new_users", "out.csv").exits(0).says("wrote 2 rows");
    assert_eq!(
        folder.read("out.csv"),
        "id,index,exit,birth,death,sex,ward,age,drug,hb,bleed,bleed_start,bleed_end\n\
         -7,2012-01-05,2013-01-05,1950-03-01,,female,'=1+1,61,celecoxib,9.1,event,0,30\n\
         b,2020-01-01,2021-01-01,2000-01-01,,male,,20,other,,censored,0,366\n"
    );
    export("new_user", "out.csv").exits(1).says("did you mean `new_users`");
    export("women", "p.csv").exits(1).says("the data’s own files");
    export("women", "out.dta").exits(1).says("`.csv` or `.parquet`");
    export("new_users", "out.parquet").exits(0);
    folder.write("data.toml", "min_cell = 1\n[people]\nfile = 'out.parquet'\nid = 'id'\nnumbers = ['hb']\ncategories = ['ward']\ndates = { day = 'index' }");
    crate::layouts::count(
        &folder,
        &[("hb = 9.1 and ward = \"=1+1\" and day = 2012-01-05", 1), ("missing(hb)", 1)],
    );
}

#[test]
fn export_of_a_sample_has_its_sets() {
    let folder =
        crate::made_up_site::site("", &[(6, "a,x,", ""), (9, "b,x,", ""), (3, "b,y,", "")]);
    folder
        .run("analysis m = match { cohort: everyone  exposure: arm = \"a\"  on: grade }")
        .exits(0);
    folder
        .studyc(&["export", "s.study", "--cohort", "m", "--to", "m.csv"])
        .exits(0)
        .says("wrote 12 rows");
    let text = folder.read("m.csv");
    let mut sets = Vec::from_iter(
        text.lines()
            .skip(1)
            .map(|line| Vec::from_iter(line.split(',')))
            .map(|cells| cells[5].to_owned() + cells[8]),
    );
    sets.sort();
    assert_eq!(sets.join(" "), "1a 1b 2a 2b 3a 3b 4a 4b 5a 5b 6a 6b");
}

#[test]
fn export_overwrites_no_file_that_the_study_or_the_mapping_reads() {
    let folder = site();
    let systems = "\n[systems.atc]\nlabels = { file = 'labels.csv', code = 'code', label = 'title' }\n\
        [systems.lab]\nancestors = { file = 'tree.csv', ancestor = 'code', descendant = 'title' }";
    folder.write("data.toml", folder.read("data.toml") + systems);
    folder.write("s.study", STUDY.replace("atc[M01]", "atc[file \"list.csv\"]"));
    let (names, text) = (["list.csv", "./labels.csv", "tree.csv"], "code,title\nM01,Drugs\n");
    names.iter().for_each(|name| folder.write(name, text));
    for name in names {
        let refusal = folder.studyc(&["export", "s.study", "--cohort", "women", "--to", name]);
        refusal.exits(1).says("’s own files");
        assert_eq!(folder.read(name), text);
    }
}

#[test]
fn export_gives_everyone_though_the_study_does_not_use_that_cohort() {
    let folder = site();
    let export = |name| folder.studyc(&["export", "s.study", "--cohort", name, "--to", "out.csv"]);
    export("everyone").exits(0).says("wrote 3 rows");
    folder.write("s.study", "study \"S\" { data: \"data.toml\" }");
    export("everyone").exits(0).says("wrote 3 rows");
    export("x").exits(1).says("it has `everyone`");
}

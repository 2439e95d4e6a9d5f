//! Refreshes of the data that went wrong, and what `run` and `diff` say of them.

use serde_json::{Value, json};

use crate::dice::Dice;
use crate::disclosure::assert_hides;
use crate::folder::{Folder, checkout};
use crate::report_files::{RESULTS, whole_results};

const MAPPING: &str = r#"
data_end = 2019-12-31
[people]
file = "people.csv"
id = "id"
sex = "sex"
birth = "birth"
death = "death"
observed = ["entry", "exit"]
[[events]]
file = "dx*.csv"
person = "id"
date = "day"
system = { column = "system" }
code = "code"
[[events]]
file = "rx.csv"
person = "id"
date = "day"
end = "end"
system = "atc"
code = "code"
value = "dose"
"#;
const STUDY: &str = r#"
codes heart = icd10[I50] or icd9[428]
cohort treated { require "Treated": atc[C07] }
cohort failing { require "Heart failure": heart }
"#;

type Rows = Vec<Vec<String>>;

/// Ten years of a made-up registry, in which each record's day is its row's second cell.
#[derive(Clone)]
struct Registry {
    mapping: String,
    people: Rows,
    diagnoses: Rows,
    drugs: Rows,
}

fn row(text: String) -> Vec<String> {
    text.split(',').map(str::to_owned).collect()
}

fn year(row: &[String]) -> u32 {
    row[1][..4].parse().expect("it is a day")
}

fn is_in(row: &[String], years: std::ops::RangeInclusive<u32>) -> bool {
    years.contains(&year(row))
}

impl Registry {
    fn of(size: u64, seed: u64) -> Registry {
        let mut dice = Dice(seed);
        let mut draw = |count: u64| (dice.uniform() * count as f64) as u64;
        let (mut people, mut diagnoses, mut drugs) = (Vec::new(), Vec::new(), Vec::new());
        for id in 0..size {
            let months = if draw(5) < 2 { 1 + draw(119) } else { 120 };
            let month = |month: u64| format!("{}-{:02}", 2010 + month / 12, 1 + month % 12);
            let death =
                if months < 120 { format!("{}-28", month(months - 1)) } else { String::new() };
            let birth = format!("{}-{:02}-{:02}", 1930 + draw(50), 1 + draw(12), 1 + draw(28));
            let sex = ["f", "m"][draw(2) as usize];
            people.push(row(format!("{id},{birth},{sex},{death},2010-01-01,{death}")));
            for at in 0..months {
                if draw(8) == 0 {
                    let code = ["I50.9", "I10", "E11.9", "J45.9"][draw(4) as usize];
                    diagnoses.push(row(format!(
                        "{id},{}-{:02},icd10,{code}",
                        month(at),
                        1 + draw(28)
                    )));
                }
                if draw(12) == 0 {
                    let code = ["C07AB02", "A10BA02"][draw(2) as usize];
                    let day = format!("{}-{:02}", month(at), 1 + draw(20));
                    drugs.push(row(format!("{id},{day},{}-28,{code},50", month(at))));
                }
            }
        }
        Registry { mapping: MAPPING.to_owned(), people, diagnoses, drugs }
    }

    fn whole() -> Registry {
        Registry::of(1500, 1)
    }

    fn with(&self, change: impl FnOnce(&mut Registry)) -> Registry {
        let mut changed = self.clone();
        change(&mut changed);
        changed
    }

    fn keep_records(&mut self, keep: impl Fn(&Vec<String>) -> bool) {
        self.diagnoses.retain(&keep);
        self.drugs.retain(&keep);
    }

    fn unmap(&mut self, line: &str) {
        assert!(self.mapping.contains(line));
        self.mapping = self.mapping.replace(line, "");
    }

    fn folder(&self) -> Folder {
        Folder::with(&[
            ("data.toml", &self.mapping),
            ("people.csv", &csv("id,birth,sex,death,entry,exit", &self.people)),
            ("dx.csv", &csv("id,day,system,code", &self.diagnoses)),
            ("rx.csv", &csv("id,day,end,code,dose", &self.drugs)),
        ])
    }

    #[track_caller]
    fn warns(&self, expected: &[&str]) {
        assert_eq!(warnings(&self.folder(), STUDY), expected);
    }
}

fn csv(header: &str, rows: &Rows) -> String {
    rows.iter().fold(format!("{header}\n"), |text, row| text + &row.join(",") + "\n")
}

fn blank(rows: &mut Rows, column: usize) {
    rows.iter_mut().for_each(|row| row[column].clear());
}

/// Those on the terminal, each of which must also stand at the top of the report.
#[track_caller]
fn warnings(folder: &Folder, study: &str) -> Vec<String> {
    let said = folder.run(study).exits(0).stderr;
    let warnings = Vec::from_iter(said.lines().filter_map(|line| line.strip_prefix("warning: ")));
    let report = folder.read("reports/s/report.md");
    let top = report.split("## Contents").next().unwrap_or_default();
    assert_eq!(top.matches("**Warning.**").count(), warnings.len(), "{said}\n{top}");
    warnings.into_iter().map(str::to_owned).collect()
}

#[test]
fn whole_data_of_any_size_gets_no_warning() {
    for (size, seed) in [(30, 2), (100, 3), (300, 4), (600, 5), (1500, 6)] {
        let registry = Registry::of(size, seed);
        registry.warns(&[]);
        registry.with(|data| data.unmap("observed = [\"entry\", \"exit\"]")).warns(&[]);
    }
}

#[test]
fn lost_years_are_named() {
    let whole = Registry::whole();
    let both = |predicate: &str| format!("the records of `atc` and `icd10` {predicate}");
    let without = |years: std::ops::RangeInclusive<u32>| {
        whole.with(|data| data.keep_records(|row| !is_in(row, years.clone())))
    };
    without(2015..=2015).warns(&[&both("are missing, or nearly so, in 2015")]);
    without(2018..=2019).warns(&[&both("stop after 2017")]);
    without(2010..=2011).warns(&[&both("start only in 2012")]);
    whole
        .with(|data| data.keep_records(|row| year(row) != 2015 || row[0].ends_with("00")))
        .warns(&[&both("are missing, or nearly so, in 2015")]);
    whole
        .with(|data| data.drugs.retain(|row| row[1].as_str() < "2019-07"))
        .warns(&["the records of `atc` stop after 2019 Q2"]);
}

#[test]
fn lost_years_show_in_small_data_by_other_codes_where_the_studys_are_rare() {
    let mut whole = Registry::of(200, 8);
    // About 35 diagnoses a year are left, of which one or two are the study's.
    whole.diagnoses = whole.diagnoses.into_iter().step_by(7).collect();
    for (at, row) in whole.diagnoses.iter_mut().enumerate() {
        row[3] = if at % 25 == 0 { "I50.9" } else { "I10" }.to_owned();
    }
    let unobserved = whole.with(|data| data.unmap("observed = [\"entry\", \"exit\"]"));
    let endless = unobserved.with(|data| data.unmap("data_end = 2019-12-31"));
    for registry in [&whole, &unobserved, &endless] {
        registry.warns(&[]);
        for (years, predicate) in [
            (2015..=2015, "are missing, or nearly so, in 2015"),
            (2014..=2016, "are missing, or nearly so, from 2014 to 2016"),
            (2018..=2019, "stop after 2017"),
        ] {
            registry
                .with(|data| data.diagnoses.retain(|row| !is_in(row, years.clone())))
                .warns(&[&format!("the records of `icd10` {predicate}")]);
        }
    }
    whole
        .with(|data| data.diagnoses.retain(|row| year(row) > 2011))
        .warns(&["the records of `icd10` start only in 2012"]);
}

#[test]
fn a_gap_in_other_codes_alone_is_no_concern_of_the_study() {
    Registry::of(200, 8)
        .with(|data| data.diagnoses.retain(|row| row[3] == "I50.9" || year(row) != 2015))
        .warns(&[]);
}

#[test]
fn an_early_end_shows_against_whatever_goes_on() {
    let short = Registry::whole().with(|data| data.drugs.retain(|row| year(row) < 2018));
    let unobserved = short.with(|data| data.unmap("observed = [\"entry\", \"exit\"]"));
    let endless = unobserved.with(|data| data.unmap("data_end = 2019-12-31"));
    for (registry, witness) in [
        (short, "people are observed for longer"),
        (unobserved, "`data_end` is later"),
        (endless, "other records go on"),
    ] {
        registry.folder().run(STUDY).exits(0).says("`atc` stop after 2017").says(witness);
    }
    let cut = Registry::whole().with(|data| {
        data.keep_records(|row| year(row) < 2018);
        for person in
            data.people.iter_mut().filter(|row| row[3].is_empty() || row[3].as_str() > "2018")
        {
            person[3].clear();
            person[5] = "2017-12-31".to_owned();
        }
    });
    cut.warns(&["observation periods stop after 2017"]);
    cut.with(|data| data.mapping = MAPPING.replace("2019-12-31", "2017-12-31")).warns(&[]);
}

#[test]
fn one_of_two_tables_of_a_system_is_checked_by_itself() {
    let table = |setting: &str| {
        format!(
            "[[events]]\nfile = '{setting}.csv'\nperson = 'id'\ndate = 'day'\nsystem = 'icd10'\ncode = 'code'\nset.setting = '{setting}'\n"
        )
    };
    let whole = Registry::whole();
    let (mut inpatient, outpatient): (Rows, Rows) =
        whole.diagnoses.iter().cloned().partition(|row| &row[1][8..] < "15");
    inpatient.retain(|row| year(row) < 2018);
    let mapping =
        MAPPING.split("[[events]]").next().unwrap().to_owned() + &table("in") + &table("out");
    let folder = whole.folder();
    folder.write("in.csv", csv("id,day,system,code", &inpatient));
    folder.write("out.csv", csv("id,day,system,code", &outpatient));
    let study = "cohort coded { require \"Coded\": icd10 }";
    folder.write("data.toml", &mapping);
    assert_eq!(
        warnings(&folder, study),
        ["the records of `icd10` where `setting` is `in` stop after 2017"]
    );
    folder.write("data.toml", mapping.replace("set.setting", "#"));
    assert_eq!(
        warnings(&folder, study),
        ["the records of `icd10` fall by over a third after 2017"]
    );
}

#[test]
fn a_code_or_a_system_may_be_new_or_retired() {
    let whole = Registry::whole();
    for years in [2010..=2015, 2014..=2019] {
        whole
            .with(|data| {
                data.diagnoses.retain(|row| row[3] != "I50.9" || is_in(row, years.clone()))
            })
            .warns(&[]);
    }
    let revised = whole.with(|data| {
        for row in data.diagnoses.iter_mut().filter(|row| row[1].as_str() < "2015-10") {
            row[3] = if row[3] == "I50.9" { "428.0" } else { "401.9" }.to_owned();
            row[2] = "icd9".to_owned();
        }
    });
    revised.warns(&[]);
    let naming = |codes: &str| {
        warnings(&revised.folder(), &format!("cohort c {{ require \"Coded\": {codes} }}"))
    };
    assert_eq!(naming("icd10[I50]"), [""; 0]);
    assert_eq!(naming("icd9[428]"), ["the records of `icd9` stop after 2015 Q3"]);
}

#[test]
fn rows_that_were_loaded_twice_are_found() {
    let whole = Registry::whole();
    whole
        .with(|data| {
            data.diagnoses.extend(whole.diagnoses.clone());
            data.drugs.extend(whole.drugs.clone());
        })
        .warns(&["the records of `atc` and `icd10` are doubled"]);
    whole
        .with(|data| data.drugs = [&whole.drugs[..]; 3].concat())
        .warns(&["the records of `atc` are tripled"]);
    let with_copy = |is_copied: fn(&&Vec<String>) -> bool| {
        let folder = whole.folder();
        let copy = whole.diagnoses.iter().filter(is_copied).cloned().collect();
        folder.write("dx (1).csv", csv("id,day,system,code", &copy));
        warnings(&folder, STUDY)
    };
    assert_eq!(with_copy(|row| year(row) == 2013), ["the records of `icd10` are doubled in 2013"]);
    assert_eq!(
        with_copy(|row| row[0].as_str() < "13"),
        ["the records of `icd10` are partly doubled"]
    );

    let twice_a_day = whole.diagnoses.iter().flat_map(|record| {
        ["08:00", "20:00"]
            .map(|time| row(record.join(",").replace(",icd10", &format!(" {time},icd10"))))
    });
    whole.with(|data| data.diagnoses = twice_a_day.collect()).warns(&[]);

    let mut dice = Dice(7);
    let by_chance = whole.diagnoses.iter().flat_map(|row| {
        let repeats =
            std::iter::repeat_with(|| dice.uniform()).take_while(|draw| *draw < 0.6).count();
        vec![row.clone(); 1 + repeats]
    });
    let by_chance = by_chance.collect();
    whole.with(|data| data.diagnoses = by_chance).warns(&[]);
}

#[test]
fn people_under_two_ids_are_found() {
    let whole = Registry::of(200, 1);
    let copies = whole.people.iter().map(|person| row(format!("copy{}", person.join(","))));
    whole.with(|data| data.people.extend(copies)).warns(&["the people are doubled"]);
}

#[test]
fn blank_columns_are_found() {
    let whole = Registry::whole();
    whole
        .with(|data| blank(&mut data.people, 3))
        .warns(&["the data file maps deaths, but nobody has died"]);
    whole.with(|data| blank(&mut data.people, 1)).warns(&["`birth` is missing for everyone"]);
    whole.with(|data| blank(&mut data.people, 2)).warns(&["`sex` is missing for everyone"]);
    whole.with(|data| blank(&mut data.drugs, 2)).warns(&["the records of `atc` all lack an end"]);
    whole.with(|data| blank(&mut data.drugs, 4)).warns(&["the records of `atc` all lack `value`"]);
    whole
        .with(|data| {
            data.people
                .iter_mut()
                .filter(|row| row[3].as_str() > "2017")
                .for_each(|row| row[3].clear())
        })
        .warns(&["deaths stop after 2016"]);

    // Other drugs have a dose, so this matters only to a study that asks for it.
    let some = whole.with(|data| {
        data.drugs.iter_mut().filter(|row| row[3] == "C07AB02").for_each(|row| row[4].clear())
    });
    some.warns(&[]);
    assert_eq!(
        warnings(&some.folder(), "cohort c { exclude \"High\": atc[C07] where value > 10 }"),
        ["the records of `atc` all lack `value`"]
    );
}

#[test]
fn a_renamed_system_is_found_by_its_codes() {
    let renamed = |name: &str, is_renamed: fn(&Vec<String>) -> bool| {
        Registry::of(300, 1).with(|data| {
            data.diagnoses
                .iter_mut()
                .filter(|row| is_renamed(row))
                .for_each(|row| row[2] = name.to_owned());
            data.diagnoses.push(row("1,2012-01-01,icd9,428.0".to_owned()));
        })
    };
    let words =
        |name: &str| format!("the records of `{name}` seem to be of `icd10`, under another name");
    renamed("ICD-10-CM", |row| row[0].ends_with('1')).warns(&[&words("icd10cm")]);
    renamed("diagnosis", |_| true).warns(&[&words("diagnosis")]);
    renamed("icd10pcs", |row| row[0].ends_with('1')).warns(&[]);
    // The list names `icd9` for other sites, and this system has none of its codes.
    let mut portable = renamed("symptom", |row| row[3] == "J45.9");
    portable.diagnoses.pop();
    portable.warns(&[]);

    let named = "{ column = \"system\", values = { icd9 = \"icd9\", icd10 = \"icd10\" }, otherwise = \"\" }";
    renamed("diagnosis", |_| true)
        .with(|data| data.mapping = MAPPING.replace("{ column = \"system\" }", named))
        .warns(&["the data file names the system `icd10`, but no row has it"]);
}

fn faers(quarters: &[u64], cases: u64) -> Folder {
    let folder = Folder::with(&[("data.toml", "layout = 'faers'\nfolder = 'faers'")]);
    for quarter in quarters {
        let mut demo = "primaryid$caseid$event_dt$fda_dt$age$age_cod$sex\n".to_owned();
        let mut drug = "primaryid$role_cod$drugname\n".to_owned();
        for case in 1000 * quarter..1000 * quarter + cases {
            let day = format!("2024{:02}{:02}", 3 * quarter - case % 3, 1 + case % 28);
            demo += &format!("{case}1${case}$2023${day}${}$YR$F\n", 20 + case % 61);
            drug += &format!("{case}1$PS${}\n", ["WARFARIN", "ASPIRIN"][case as usize % 2]);
        }
        folder.write(&format!("faers/DEMO24Q{quarter}.txt"), demo);
        folder.write(&format!("faers/DRUG24Q{quarter}.txt"), drug);
    }
    folder
}

#[test]
fn a_missing_quarter_of_faers_is_found() {
    let study = "cohort c { require \"Warfarin\": drug[warfarin] }";
    assert_eq!(warnings(&faers(&[1, 2, 3, 4], 100), study), [""; 0]);
    assert_eq!(warnings(&faers(&[1, 2, 4], 8), study), ["there are no files of the quarter 24Q3"]);

    let folder = faers(&[1, 2, 3, 4], 100);
    let empty = |name: &str| folder.write(name, folder.read(name).lines().next().unwrap());
    empty("faers/DRUG24Q2.txt");
    assert_eq!(
        warnings(&folder, study),
        ["the records of `drug` are missing, or nearly so, in 2024 Q2"]
    );
    empty("faers/DEMO24Q2.txt");
    assert_eq!(warnings(&folder, study), ["people are missing, or nearly so, in 2024 Q2"]);

    let folder = faers(&[1, 2, 3, 4], 100);
    folder.write("faers/DRUG24Q3.txt", folder.read("faers/DRUG24Q3.txt").repeat(2));
    assert_eq!(warnings(&folder, study), ["the records of `drug` are doubled in 2024 Q3"]);
}

#[test]
fn a_warning_tells_nothing_of_the_few_in_a_lost_year() {
    let whole = Registry::of(500, 1);
    let site = |few: u64| {
        whole
            .with(|data| {
                // Their records move into the lost year, so that no total changes.
                data.drugs.retain(|row| year(row) != 2015);
                for id in 0..12 {
                    let year = if id < few { 2015 } else { 2014 };
                    data.drugs.push(row(format!("{id},{year}-02-01,{year}-02-28,C07AB02,50")));
                }
                data.people.iter_mut().take(12).for_each(|person| {
                    person[3].clear();
                    person[5].clear();
                });
            })
            .folder()
    };
    let said = |few: u64| site(few).run(STUDY).exits(0).says("in 2015").stderr;
    assert_eq!(said(1), said(4));
}

/// Of 40 people, so many are women, and none of those is old.
fn few_women(women: u64) -> Folder {
    let person = |id: u64| format!("{id},{},{}\n", if id < women { "f" } else { "m" }, 30 + id);
    let people = format!("id,sex,age\n{}", String::from_iter((0..40).map(person)));
    let mapping = "[people]\nfile = 'p.csv'\nid = 'id'\nsex = 'sex'\nnumbers = ['age']";
    Folder::with(&[("data.toml", mapping), ("p.csv", &people)])
}

#[test]
fn an_empty_cohort_is_warned_of_with_its_step_unless_few_reached_that() {
    let study = "cohort c { require \"Woman\": sex = \"female\"  require \"Old\": age > 60 }";
    let folder = few_women(9);
    assert_eq!(warnings(&folder, study), ["the cohort `c` is empty"]);
    assert_eq!(
        whole_results(&folder)["notices"],
        json!(["The cohort “c” is empty. Nobody is left after the step “Old”."])
    );
    let folder = few_women(3);
    folder.run(study).exits(0);
    assert_eq!(whole_results(&folder)["notices"], json!(["The cohort “c” is empty."]));
    assert_hides(study, few_women);
}

fn section<'a>(comment: &'a str, title: &str) -> &'a str {
    let found = comment.split("\n### ").find(|section| section.starts_with(title));
    found.unwrap_or_else(|| panic!("there is no section `{title}` in:\n{comment}"))
}

#[test]
fn diff_shows_what_happened_to_the_data() {
    let whole = Registry::whole();
    let folder = whole.folder();
    folder.run(STUDY).exits(0);
    let before = folder.read(RESULTS);
    let diff = |before: &str, change: &dyn Fn(&mut Registry)| {
        let folder = whole.with(change).folder();
        folder.write("before.json", before);
        folder.run(STUDY).exits(0);
        section(&folder.studyc(&["diff", "before.json", "reports/s"]).exits(0).stdout, "Data")
            .to_owned()
    };
    // The first release counted no deaths.
    let mut earlier: Value = serde_json::from_str(&before).unwrap();
    earlier["appendices"]["data"]["values"].as_object_mut().unwrap().remove("deaths").unwrap();
    let earlier = earlier.to_string();
    insta::assert_snapshot!(
        [
            diff(&earlier, &|data| data.drugs.retain(|row| year(row) != 2015)),
            diff(&earlier, &|data| data.keep_records(|row| year(row) < 2018)),
            diff(&earlier, &|data| data.drugs.extend(whole.drugs.clone())),
            diff(&earlier, &|data| blank(&mut data.people, 3)),
            diff(&before, &|data| blank(&mut data.people, 3)),
            diff(&earlier, &|data| blank(&mut data.people, 2)),
            diff(&earlier, &|data| data
                .diagnoses
                .iter_mut()
                .for_each(|row| row[2] = "icd9".to_owned())),
        ]
        .join("\n")
    );
    folder.write("earlier.json", earlier);
    folder
        .studyc(&["diff", "earlier.json", "reports/s"])
        .exits(0)
        .says("No published result or claim changed.\n");
}

/// Of 60 exposed people so many have the outcome, and of 200 unexposed so many.
fn two_by_two(exposed: u64, unexposed: u64) -> Folder {
    let person = |id: u64| {
        let has_outcome = if id < 60 { id < exposed } else { id - 60 < unexposed };
        format!("{id},{},{}\n", u8::from(id < 60), u8::from(has_outcome))
    };
    let people = format!("id,x,y\n{}", String::from_iter((0..260).map(person)));
    let mapping = "[people]\nfile = 'p.csv'\nid = 'id'\nnumbers = ['x', 'y']";
    Folder::with(&[("data.toml", mapping), ("p.csv", &people)])
}

#[test]
fn a_small_change_withholds_the_figures_but_not_the_move() {
    let study = "define exposed = x = 1
                 analysis risk = logistic { cohort: everyone  outcome: y = 1  exposure: exposed }";
    let said = |exposed: u64, unexposed: u64| {
        let folder = two_by_two(24, 46);
        folder.run(study).exits(0);
        folder.write("before.json", folder.read(RESULTS));
        folder.write("p.csv", two_by_two(exposed, unexposed).read("p.csv"));
        let verdict = folder.studyc(&["verify", "s.study"]).exits(3).stdout;
        folder.run(study).exits(0);
        verdict + &folder.studyc(&["diff", "before.json", "reports/s"]).exits(0).stdout
    };
    // By hand, the odds ratio goes from (24 / 36) / (46 / 154) = 2.23 to (44 / 16) / (28 / 172) = 16.9.
    let words = said(44, 28);
    assert!(words.contains("odds_ratio | not shown | not shown | more than doubled |"), "{words}");
    assert!(words.contains("differs: more than doubled") && !words.contains("16.9"), "{words}");
    assert_eq!(words, said(44, 29));
    // 2.23 (1.21 to 4.12) and 9.21 (4.76 to 17.8), each to a round step of at least 3 SE / √260.
    let words = said(44, 46);
    assert!(words.contains("| 2.2 (1.2 to 4) | 9 (5 to 18) | more than doubled |"), "{words}");
    assert!(said(3, 46).contains("| masked | now masked |"));
}

#[test]
fn a_small_change_withholds_all_of_its_analysis() {
    let study = "define exposed = atc[A10]
                 analysis r = logistic { cohort: everyone  outcome: icd10[I63]  exposure: exposed }";
    let mapping = "[people]\nfile = 'p.csv'\nid = 'id'
        [[events]]\nfile = 'e.csv'\nperson = 'id'\ndate = 'day'\nsystem = { column = 'system' }\ncode = 'code'";
    // The people with both codes, the drug alone, the stroke alone, and neither.
    let run = |folder: &Folder, cells: [u64; 4]| {
        let codes: [&[&str]; 4] = [&["atc,A10", "icd10,I63"], &["atc,A10"], &["icd10,I63"], &[]];
        let mut people = "id\n".to_owned();
        let mut events = "id,day,system,code\n".to_owned();
        for (cell, codes) in codes.into_iter().enumerate() {
            for id in (0..cells[cell]).map(|at| format!("{cell}-{at}")) {
                people += &format!("{id}\n");
                events.extend(codes.iter().map(|code| format!("{id},2015-05-05,{code}\n")));
            }
        }
        folder.write("p.csv", people);
        folder.write("e.csv", events);
        folder.run(study).exits(0);
    };
    let diff = |cells: [u64; 4]| {
        let folder = Folder::with(&[("data.toml", mapping)]);
        run(&folder, [20, 80, 20, 180]);
        folder.write("before.json", folder.read(RESULTS));
        run(&folder, cells);
        folder.studyc(&["diff", "before.json", "reports/s"]).exits(0).stdout
    };
    // The intercept is ln(20 / 178), whose digits must not tell that this cell lost 2.
    let words = diff([60, 42, 20, 178]);
    assert!(!words.contains("intercept"), "{words}");
    assert!(words.contains("odds_ratio | not shown | not shown | more than doubled |"), "{words}");
    assert_eq!(words, diff([60, 43, 20, 177]));
    // The size less the people with the code would tell that those without it rose by 2.
    let words = diff([60, 80, 20, 182]);
    assert!(words.contains("| r.n | 300 | about 340 | rose |"), "{words}");
    assert!(words.contains("I63\\]: people | 40 | about 80 | doubled |"), "{words}");
    assert_eq!(words, diff([61, 80, 20, 181]));
}

/// Changes one cell or row at a time of results with most kinds of table.
#[test]
fn no_change_to_any_value_table_or_claim_goes_unsaid() {
    use studyc::report::{differences, refresh};
    use studyc::results::Stored;
    use studyc::results::changes::ResultsComparison;

    let mut tried = 0;
    for name in [
        "new_users",
        "adverse_events",
        "comorbidity",
        "coronary_phenotype",
        "diabetes_complications",
    ] {
        let text = std::fs::read_to_string(checkout().join(format!("reports/{name}/results.json")))
            .unwrap();
        let whole: Value = serde_json::from_str(&text).unwrap();
        let stored = |owner: &str, values: &Value, tables: Value| {
            let mut stored = Stored::parse(&json!({
                "format": 1, "title": "", "provenance": whole["provenance"], "notices": [], "claims": [],
                "results": {}, "appendices": {}, "files": []
            }).to_string()).unwrap();
            stored.results.insert(owner.to_owned(), json!({ "values": values, "tables": tables }));
            stored
        };
        let mut check = |old: &Stored, new: &Stored, owner: &str, part: &str| {
            for comparison in [ResultsComparison::new(old, new), ResultsComparison::new(new, old)] {
                let comment = refresh::markdown(&comparison);
                let all = section(&comment, "All that changed");
                assert!(all.contains(owner) && all.contains(part), "{owner}.{part}:\n{comment}");
                assert!(differences::results(&comparison).contains(&format!("{owner}.{part}")));
            }
            tried += 1;
        };
        for (owner, parts) in whole["results"].as_object().unwrap() {
            let values = &parts["values"];
            for (field, changed) in altered(values) {
                check(
                    &stored(owner, values, json!({})),
                    &stored(owner, &changed, json!({})),
                    owner,
                    &field,
                );
            }
            for (table, rows) in parts["tables"].as_object().unwrap() {
                let Some(first) = rows.get(0) else { continue };
                let with = |rows: Value| stored(owner, values, json!({ table: rows }));
                let old = with(json!([first]));
                check(&old, &with(json!([])), owner, table);
                check(&old, &with(json!([first, first])), owner, table);
                for (_, changed) in altered(first) {
                    check(&old, &with(json!([changed])), owner, table);
                }
            }
        }
    }
    assert!(tried > 2000, "{tried}");
}

/// The row with each of its cells changed in each of some ways.
fn altered(row: &Value) -> Vec<(String, Value)> {
    let mut all = Vec::new();
    let cells = row.as_object().expect("it is a row").iter();
    for (field, cell) in
        cells.filter(|(field, _)| !["key", "approximate"].contains(&field.as_str()))
    {
        let nudged = cell
            .as_u64()
            .map_or(json!(cell.as_f64().unwrap_or(1.0) * -1.0001), |count| json!(count + 2));
        for other in [nudged, json!("masked"), json!("inf"), Value::Null]
            .into_iter()
            .filter(|other| other != cell)
        {
            let mut changed = row.clone();
            changed[field] = other;
            all.push((field.clone(), changed));
        }
    }
    all
}

#[test]
fn diff_names_claims_and_analyses_that_came_or_went() {
    let folder = two_by_two(24, 46);
    folder.run("cohort a { require \"X\": x = 1 }\nexpect a.n = 60").exits(0);
    folder.write("before.json", folder.read(RESULTS));
    folder.run("cohort b { require \"Y\": y = 1 }\nexpect b.n = 70").exits(0);
    let comment = folder.studyc(&["diff", "before.json", "reports/s"]).exits(0);
    comment
        .says("| b.n = 70 | – | 70 | new, and holds |")
        .says("| a.n = 60 | 60 | – | gone |")
        .says("| b | all is new |")
        .says("| a | all is gone |");
}

/// What `diff` says of two results whose analysis `a` and whose data have these values and steps.
fn diff_of_values(before: [Value; 2], now: [Value; 2]) -> String {
    let folder = Folder::with(&[]);
    let stored = std::fs::read_to_string(checkout().join("tests/stored/format_1.json"))
        .expect("it is stored");
    let mut whole: Value = serde_json::from_str(&stored).expect("it is stored");
    for (name, [values, steps]) in [("before.json", before), ("now.json", now)] {
        let result = json!({ "values": values, "approximate": steps, "tables": {} });
        whole["results"] = json!({ "a": result });
        whole["appendices"] = json!({ "data": result });
        folder.write(name, whole.to_string());
    }
    folder.studyc(&["diff", "before.json", "now.json"]).exits(0).stdout
}

#[test]
fn diff_takes_a_figure_that_is_only_rounded_otherwise_as_the_same() {
    let in_full = [json!({ "n": 98, "people": 98, "auc": 0.7634 }), json!({})];
    let rounded = |auc: f64| {
        [
            json!({ "n": 100, "people": 100, "auc": auc }),
            json!({ "n": 10, "people": 10, "auc": 0.05 }),
        ]
    };
    let same = diff_of_values(in_full.clone(), rounded(0.75));
    assert!(same.contains("No published result or claim changed"), "{same}");
    assert!(same.contains("differ only by how they were rounded"), "{same}");
    // 0.8 stands for 0.775 to 0.825.
    assert!(diff_of_values(in_full, rounded(0.8)).contains("| a.auc | 0.763 | 0.8 |"));
    assert!(diff_of_values(rounded(0.75), rounded(0.8)).contains("| a.auc | 0.75 | 0.8 |"));
}

#[test]
fn diff_gives_a_coarse_count_as_such_and_subtracts_nothing_from_it() {
    let comment = diff_of_values(
        [json!({ "n": 97, "people": 61 }), json!({})],
        [json!({ "n": 100, "people": 80 }), json!({ "n": 5, "people": 10 })],
    );
    assert!(comment.contains("| a.n | 97 | about 100 | rose |"), "{comment}");
    assert!(comment.contains("| People | 61 | about 80 | rose |"), "{comment}");
    assert!(!comment.contains("approximate"), "{comment}");
}

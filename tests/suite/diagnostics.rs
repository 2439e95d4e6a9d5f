//! Each message of the parser and the compiler, beside the study that earns it.
//!
//! Those about limits and cycles are in `limits.rs`. After a change, read the new snapshots with
//! `cargo insta review`: a message should say where, why and how to mend.

use insta::assert_snapshot;

use crate::folder::Folder;

pub const DATA: &str = r#"
[people]
file = "people.csv"
id = "id"
sex = "sex"
birth = "birth"
death = "death"
numbers = ["bmi"]
categories = ["region"]

[[events]]
file = "diagnoses.csv"
person = "id"
date = "date"
system = "icd10"
code = "code"

[[events]]
file = "labs.csv"
person = "id"
date = "date"
system = "lab"
code = "test"
value = "result"

[[events]]
file = "reactions.csv"
person = "id"
system = "reaction"
code = "term"
"#;

pub const COMMON: &str = r#"
codes diabetes = icd10[E11]
codes stroke = icd10[I63]
codes hba1c = lab[hba1c]
cohort adults { index: 2015-01-01  require "Adult": age >= 18 }
analysis who = describe { cohort: adults  variables: age }
"#;

const PEOPLE_ONLY: &str = "[people]\nfile = \"people.csv\"\nid = \"id\"\n";

/// Checks each line of `cases` as a study of its own, after `start`. `⏎` is a line break.
fn transcript(data: &str, start: &str, cases: &str) -> String {
    let folder = Folder::with(&[("data.toml", data), ("common.study", COMMON)]);
    folder.write("empty.csv", "code,term\n,Nothing\n");
    folder.write("wild.csv", "code\nI21\nI5*\n");
    let one = |case: &str| {
        let case = case.trim().replace('⏎', "\n");
        folder.write("s.study", format!("{start}{case}\n"));
        let ran = folder.studyc(&["check", "s.study"]);
        assert!(!ran.stderr.is_empty(), "nothing is said of:\n{case}");
        assert_eq!(ran.status, i32::from(ran.stderr.contains("error: ")), "{}", ran.stderr);
        format!("──── {}\n{}\n\n", case.replace('\n', "\n──── "), ran.stderr.trim_end())
    };
    cases.trim().lines().map(one).collect()
}

fn messages(cases: &str) -> String {
    transcript(DATA, "study \"S\" use \"common.study\"\n", cases)
}

/// A test for each group of cases, with a snapshot of the same name.
macro_rules! groups {
    ($($name:ident: $cases:literal)*) => {
        pub const GROUPS: &[&str] = &[$($cases),*];
        $(
            #[test]
            fn $name() {
                assert_snapshot!(stringify!($name), messages($cases), stringify!($name));
            }
        )*
    };
}

groups! {
    brackets_and_quotes: r#"
        define a = (age > 1
        define a = (age > 1]
        define a = age > 1)
        cohort c { index: 2015-01-01⏎define a = 1
        define a = sex = "male
        text "T" """Words
        define a = sex = “male”
        text "T" "Of {{ adults.n people"
        text "T" "Of {{ adults.n + }}"
    "#
    grammar: r#"
        define a =   # to do
        define a age > 1
        define a = if age > 1 then 1
        define a = age > 1 ?
        define a = stroke befor index
        define a = stroke⏎  befor index
        define a = stroke within 30 days of index
        define a = stroke 30 days before index
        define a = 1 + if age > 1 then 1 else 0
        define after = 1
        defin a = 1
        select a
        example "A" { }
        cohort c { require age > 1 }
        cohort c { require "Adult" age > 1 }
        cohort c { include "Ill": stroke }
        cohort c { index = 2015-01-01 }
        analysis a = describe { cohort: adults  variables: age sex }
        codes a = icd10[I21 I22]
        codes a = icd10[]
        use common
        text "T"
        expect adults.n
        expect adults = 1
        expect adults.n =
        define a = stroke where
        define a = region in
    "#
    habits_from_other_languages: r#"
        define a = age == 1
        define a = age <> 1
        define a = age => 1
        define a = age ≥ 1
        define a = age ≤ 1
        define a = age ≠ 1
        define a = age – 1
        define a = stroke && diabetes
        define a = stroke | diabetes
        define a = stroke AND diabetes
        define a = !stroke
        define a = stroke;
        define a = sex = 'male'
        define a = 18 <= age < 65
        define a = age >= 18 and < 65
        define a = region in ("North", "South")
        expect adults.n = 15,617
    "#
    numbers_and_dates: r#"
        define a = 1e999
        define a = min(bmi, 1,000)
        define a = 01/02/2010
        define a = 2010-02-30
        define a = 2010-1-1
        define a = 2010-01
        define a = 2010/13/45
        define a = 1.5 days
        define a = 1 year + 10 days
        define a = 30 days / 1 day
        define a = index - birth
        define a = index + 30
        define a = 1 / 0
        define a = episodes(stroke, gap: bmi days)
    "#
    names: r#"
        define a = diabtees before index
        define a = smoker
        define a = sex = male
        define stroke = 1
        define bmi = 1
        define index = 1
        define first(x) = x
        define f(x, x) = x
        define f(x) = x  define a = f
        define f(x) = x  define a = f(1, 2)
        define f(x) = x before index  define a = f(bmi)
        define a = value > 1
        define a = this
        define a = last(hba1c).valeu
        define a = last(episodes(hba1c)).value
        define a = last(stroke).value
        define unused = 1
        param p = age
    "#
    codes: r#"
        codes a = icd10[file "empty.csv"]
        codes a = icd10[file "wild.csv"]
        codes a = icd10[file "wild.csv" column "cod"]
        codes a = labs[hba1c]
        codes a = atc[A10]
        codes a = lab[a..c]
        codes a = icd10[I25..I20]
        codes a = icd10[""]
        codes a = icd10[I20..25]
        codes a = icd10[I20..]
        codes a = icd10[I21*]
        codes a = icd10[I20-I25]
        cohort c { require "A": icd10[121] or icd9[42] }
        codes a = stroke before index
        define a = stroke except age > 1
    "#
    types: r#"
        define a = sex > "male"
        define a = stroke > diabetes
        define a = stroke = index
        define a = stroke > 1
        define a = index > 2010
        define a = index > "2010-01-01"
        define a = birth > bmi
        define a = bmi > birth
        define a = bmi > "30"
        define a = not bmi
        define a = not region
        define a = sex = "male" or "female"
        define a = not who
        define a = not each(stroke)
        define a = not codes_of(icd10)
        cohort c { require "High": hba1c.value > 6 }
        define both = stroke, diabetes  define a = both before index
        define a = bmi before index
        define a = stroke where code = 042
        define a = if stroke then "yes" else bmi
        define a = sex = "femael"
        define a = bands(age, 40) = "old"
    "#
    functions: r#"
        define a = frist(stroke)
        define a = stroke(1)
        define a = icd10(I21)
        define a = nth(stroke)
        define a = nth(stroke, 0)
        define a = episodes(stroke, gap: 1 day, gap: 2 days)
        define a = episodes(stroke, gaps: 1 day)
        define a = first(stroke, gap: 1 day)
        define a = episodes(stroke, stockpile: 1)
        define a = codes_of(stroke or death)
        define a = count(birthday)
        define a = count(reaction)
        define a = mean(hba1c)
        cohort c { index: 2010-01-01  until: min(index + 1 year, death) }
        define a = missing(stroke)
        define a = missing(1 day)
        define a = bands(age, 65, 40)
    "#
    two_readings: r#"
        define a = age > 60 and stroke or diabetes
        define a = diabetes or stroke before index
        define a = stroke before index and diabetes
        define a = diabetes before stroke before index
        define a = hba1c where value > 6 and value < 9
        define a = hba1c where value > 6 and bmi < 9
        define a = hba1c where stroke before index
    "#
    windows: r#"
        define a = death before index
        define a = birth > index
        define a = stroke before index after index
        define a = stroke from 2012-01-01 to 2010-01-01
        define a = stroke within 0 days after index
        define a = stroke 30 to 7 days after index
        define a = stroke within -30 days after index
        define a = stroke within 30 after index
        define a = stroke within index after index
        define a = reaction before index
        cohort c { index: before 2015-01-01 }
    "#
    cohorts: r#"
        cohort c from adlts { }
        cohort c from stroke { }
        cohort c { indx: 2015-01-01 }
        cohort c { require: stroke }
        cohort c { index: 2015-01-01  index: 2016-01-01 }
        cohort c { index: 2015-01-01, 2016-01-01 }
        cohort c { index: stroke }
        cohort c { index: first(stroke where age > 18) }
        cohort c { index: each(stroke) }  cohort d from c { index: index + 1 day }
        cohort c from adults { until: 1 year }
        cohort c from adults { until: exit - 1 day }
        cohort c { require "A": stroke  exclude "A": diabetes }
        cohort c { require "": stroke }
        cohort c { require "People in the data": stroke }
        cohort c { require "Adult": age >= 18 }
        cohort c from adults { require "A": stroke before exit }
    "#
    outcomes: r#"
        outcome o { risk: within 1 year after index }
        outcome o { event: stroke  risk: 30 days }
        outcome o { event: stroke  require "A": diabetes }
        outcome o = bmi > 30
    "#
    analyses: r#"
        analysis a = logistc { cohort: adults  outcome: stroke before index  exposure: sex }
        analysis a = kaplan_meier { }
        analysis a = logistic { }
        analysis a = describe { cohort: adults  varaibles: age }
        analysis a = describe { cohort: "adults"  variables: age }
        analysis a = describe { cohort: adults, adults  variables: age }
        analysis a = describe { cohort: adults  variables: age, age }
        analysis a = describe { cohort: adults  variables: index }
        analysis a = describe { cohort: adults  variables: bmi > 27,5 }
        analysis a = describe { cohort: adults  variables: age  by: bmi }
        analysis a = describe { cohort: everyone  variables: age }
        analysis a = disproportionality { cohort: adults  items: stroke  cases: death  against: diabetes }
        analysis a = tree { cohort: adults  outcome: stroke, death  features: sex }
        analysis a = logistic { cohort: adults  outcome: stroke  exposure: sex  censored: drop }
        analysis a = logistic { cohort: adults  outcome: stroke  exposure: sex  reference: "male" }
        analysis a = logistic { cohort: adults  outcome: stroke  exposure: sex  reference: region = "North" }
        analysis a = logistic { cohort: adults  outcome: stroke  exposure: sex  reference: sex = region }
        analysis a = logistic { cohort: adults  outcome: stroke  exposure: cohort  reference: cohort = "everyone" }
        analysis a = logistic { cohort: adults  outcome: stroke  exposure: sex  reference: sex = "male", sex = "female" }
        analysis a = network { cohort: adults  items: stroke  colour: "red" }
    "#
    addresses: r#"
        expect adlts.n = 1
        expect stroke.n = 1
        expect adults.size = 1
        expect adults.attrition = 1
        expect adults.atrition["Adult"].removed = 1
        expect adults.attrition["Adults"].removed = 1
        expect adults.attrition["Grown up"].removed = 1
        expect who.summary["age"].maen = 1
        expect adults.n > many
        text "T" "{{ adults }}"
        param washout = 1 day  text "T" "{{ washuot }}"
    "#
    several_faults_in_one_run: r#"
        define a = (1⏎define b = strok⏎cohort c { index: 2015  require "A": aeg > 1 }⏎expect adults.m = 1
        define broken = 1 +⏎define user = broken + 1⏎cohort c { require "A": user > 1 }
        define f(x) = x + bim⏎define a = f(1) + f(2)
    "#
}

#[test]
fn headers() {
    let cases = r#"
        define a = 1
        study "A"⏎study "B"
        study "S" { data: data }
        study "S" { seed: 1.5 }
        study "S" { sead: 1 }
    "#;
    assert_snapshot!(transcript(DATA, "", cases));
}

#[test]
fn what_the_data_lacks() {
    let cases = r#"
        define a = age
        define a = death
        define a = sex
        define a = observed(2010-01-01, 2011-01-01)
        codes a = icd10[I21]
    "#;
    let header = "study \"S\"\n";
    let clashing = format!("{PEOPLE_ONLY}dates = [\"index\"]");
    let open = DATA.replace("system = \"lab\"", "system = { column = \"kind\" }");
    let all = [
        transcript(PEOPLE_ONLY, header, cases),
        transcript(&clashing, header, "cohort c { }"),
        transcript(&open, header, "define a = procedures"),
    ];
    assert_snapshot!(all.concat());
}

#[test]
fn overrides() {
    let study = "study \"S\"\nparam washout = 365 days\ntext \"T\" \"{{ washout }}\"\n";
    let folder = Folder::with(&[("data.toml", DATA), ("s.study", study)]);
    let one = |set: &str| {
        let ran = folder.studyc(&["check", "s.study", "--set", set]).exits(2);
        format!("──── --set {set}\n{}", ran.stderr)
    };
    let cases = ["washuot=1 day", "washout=180", "washout=180 dys", "washout=age", "washout="];
    assert_snapshot!(cases.map(one).concat());
}

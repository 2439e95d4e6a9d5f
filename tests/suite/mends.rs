//! Every mend that a diagnostic suggests must compile.

use std::fs::read_to_string;

use studyc::base::diagnostic::Diagnostic;
use studyc::run::tools::ExampleStudy;
use studyc::run::{Messages, Options};

use crate::diagnostics::{COMMON, DATA, GROUPS};
use crate::folder::{Folder, checkout};

const HEADER: &str = "study \"S\" use \"common.study\"\n";
/// A study may have several faults, but following the advice must end within this many edits.
const MOST_EDITS: usize = 4;

/// The data of the diagnostics' tests, with more systems and a link.
fn site() -> Folder {
    let events = |system: &str| {
        format!(
            "[[events]]\nfile = 'e.csv'\nperson = 'id'\ndate = 'date'\ncode = 'code'\nsystem = '{system}'\n"
        )
    };
    let data = DATA.replace("[people]", "[people]\nlinks = { mother = 'mother_id' }")
        + &["icd9", "read", "omop"].map(events).concat();
    Folder::with(&[
        ("data.toml", &data),
        ("common.study", COMMON),
        ("empty.csv", "code,term\n,Nothing\n"),
        ("wild.csv", "code\nI21\nI5*\n"),
        ("set.json", r#"{"items": [{"concept": {"CONCEPT_ID": 1}}]}"#),
        ("more.study", ""),
    ])
}

/// `⏎` is a line break.
fn studies(cases: &str) -> impl Iterator<Item = String> {
    cases.trim().lines().map(|case| format!("{HEADER}{}\n", case.trim().replace('⏎', "\n")))
}

fn check(folder: &Folder, study: &str) -> Messages {
    folder.write("s.study", study);
    let mut messages = Messages::default();
    drop(ExampleStudy::open(&folder.path("s.study"), &Options::default(), &mut messages));
    messages
}

/// The study after each of the edits that a diagnostic suggests in it.
fn mended(study: &str, diagnostic: &Diagnostic, messages: &Messages) -> Vec<String> {
    let edits = diagnostic.fixes.iter().filter_map(|mend| mend.edit.as_ref());
    let in_study = edits.filter(|(span, _)| messages.sources.get(span.source).text == study);
    in_study.map(|(span, text)| [&study[..span.start], text, &study[span.end..]].concat()).collect()
}

/// Follows every edit of the first diagnostic that has any, and so on, and gives the studies in
/// which that ends. A study without an edit ends in itself.
fn endings(folder: &Folder, study: &str, edits_left: usize) -> Vec<String> {
    let messages = check(folder, study);
    let mut edited = messages.diagnostics.iter().map(|fault| mended(study, fault, &messages));
    match edited.find(|studies| !studies.is_empty()).filter(|_| edits_left > 0) {
        Some(next) => next.iter().flat_map(|next| endings(folder, next, edits_left - 1)).collect(),
        None => vec![study.to_owned()],
    }
}

fn errors(folder: &Folder, study: &str) -> Vec<String> {
    let errors = check(folder, study).diagnostics.into_iter().filter(Diagnostic::is_error);
    errors.map(|error| error.in_full()).collect()
}

/// Gives the number of mended studies. One may keep an error that it had from the start, and for
/// which no edit was offered.
#[track_caller]
fn assert_edits_compile(folder: &Folder, studies: impl Iterator<Item = String>) -> usize {
    let (mut count, mut failures) = (0, Vec::new());
    for study in studies {
        let others = check(folder, &study).diagnostics.into_iter();
        let others = others.filter(|fault| fault.fixes.iter().all(|mend| mend.edit.is_none()));
        let others = Vec::from_iter(others.map(|fault| fault.in_full()));
        for ending in endings(folder, &study, MOST_EDITS).iter().filter(|end| **end != study) {
            count += 1;
            let left = errors(folder, ending).into_iter().filter(|error| !others.contains(error));
            failures.extend(left.map(|error| format!("{study}becomes\n{ending}{error}")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n────\n").replace(HEADER, ""));
    count
}

#[test]
fn the_edits_in_the_tests_of_diagnostics_compile() {
    let count = assert_edits_compile(&site(), GROUPS.iter().flat_map(|cases| studies(cases)));
    assert!(count >= 60, "only {count} edits were suggested");
}

#[test]
fn the_edits_for_the_refused_examples_of_the_manual_compile() {
    let mut count = 0;
    for page in glob::glob(&format!("{}/docs/**/*.md", checkout().display())).unwrap() {
        let (markdown, folder) = (read_to_string(page.unwrap()).unwrap(), Folder::with(&[]));
        let blocks = markdown.split("\n```").skip(1).step_by(2);
        for (fence, text) in blocks.filter_map(|block| block.split_once('\n')) {
            let has_common = folder.path("common.study").exists();
            let whole = |text: &str| match text.lines().any(|line| line.starts_with("study \"")) {
                true => format!("{text}\n"),
                false => format!("{}{text}\n", if has_common { HEADER } else { "study \"S\"\n" }),
            };
            match fence.split(' ').collect::<Vec<_>>()[..] {
                ["csv" | "toml", name] | ["study", name, "library"] => folder.write(name, text),
                ["study", "refused", "each", "line"] => {
                    count += assert_edits_compile(&folder, text.lines().map(whole));
                }
                ["study", .., "refused"] => {
                    count += assert_edits_compile(&folder, [whole(text)].into_iter());
                }
                _ => {}
            }
        }
    }
    assert!(count >= 12, "only {count} edits were suggested");
}

/// These reach every place that suggests an edit in a study, but for the refusals of `bias.rs`.
#[test]
fn each_of_these_faults_has_an_edit_that_compiles() {
    let cases = r#"
        define a = age = > 1
        define a = age < > 1
        define a = age !== 1
        define a = age =< 1
        define a = age>1&&bmi<2
        define a = stroke||diabetes
        define a = stroke&!diabetes
        define a = stroke && !diabetes
        define a = (!stroke)
        define a = region !in ["North"]
        cohort c { index: 2015-01-01;until: 2016-01-01; }
        define a = stroke⏎  wher code = "I63"
        define a = stroke within 30 dyas before index
        define a = if age > 1 than 1 esle 0
        cohort c { require "A": stroke  exlude "B": diabetes }
        cohort c { filter "A": stroke }
        cohort c { require "A": stroke⏎include diabetes }
        cohort c { include: stroke }
        cohort c { exclude: stroke  exclude: diabetes }
        Define a = 1
        cohrt c { }
        define a = max(bmi, 1,000,000)
        define a = 2010/1/31
        define a = 2010/01/31
        define a = birth > 2010-1-1
        cohort c { index: 2010-01 }
        codes a = icd10[I20*..I25*]
        codes a = icd10["I21 *"]
        codes a = icd10[I21.x, I22.-, I23%]
        codes a = icd10["I25" .. "I20"]
        codes a = read[G30..00]
        codes a = icd10[file "set.json"]
        codes a = icd1O[I21]
        define a = not sex
        define a = not bands(age, 40)
        define a = sex and region
        define a = reaction > 1
        define a = stroke within 2 + 3 after index
        define a = not bmi + 1
        define a = (stroke or diabetes) > 1
        define a = log(first(stroke))
        define a = index + 2 * 15
        define a = days_between(stroke or diabetes, index)
        define a = exit - index
        define a = first(stroke) - first(diabetes)
        define a = index - birth > 30 days
        define a = (index - birth) / 365.25
        define a = missing(stroke before index)
        define a = not missing(stroke)
        define a = missing(stroke) = true
        define a = region = 1
        define a = region in [1, 2]
        define a = stroke 2 to 1 weeks after index
        define a = stroke 1 year to 30 days after index
        define a = mother.bim
        define a = mohter.icd10[I21]
        define a = last(hba1c).ned
        define a = episodes(stroke, gaps: 1 day)
        define a = cuont(stroke)
        define a = stroke and diabetes or age > 1 and bmi > 2
        codes a = stroke or diabetes except icd10[E11.9]
        define a = stroke or diabetes or hba1c before index
        define a = not stroke before index or diabetes
        define a = stroke or hba1c where value > 6
        define a = hba1c where value > 6 and value < 9 and value != 7
        define a = (if age > 1 then "a \"b\"" else "c") = "a \"d\""
        cohort c { index: stroke or diabetes }
        cohort c from adults { until: 1 year, 30 days }
        cohort c from adults { until: stroke }
        cohort c { require "A \"b\"": stroke }  expect c.attrition["A \"c\""].removed = 1
        analysis a = describe { cohort: adults  variables: sex  by: age + 1 }
        analysis a = describe { cohort: adults  variables: age  numbers: "meen" }
        analysis a = describe { cohort: adluts  variables: age }
        analysis a = proportion { cohort: adults  outcome: stroke before index  target: 65 }
        analysis a = logistic { cohort: adults  outcome: stroke before index  exposure: sex  reference: sxe = "male" }
        analysis a = logistic { cohort: adults  outcome: stroke before index  exposure: sex  reference: sex = "mael" }
        analysis a = logistic { cohort: adults  outcome: stroke  exposure: sex  allow_look_ahead: true }
        outcome o = stroke  analysis a = survival { cohort: adults  outcome: o  at: 365 }
        param old = 65  analysis a = describe { cohort: adults  variables: age > old  vary: odl = 70 }
        expect who.sumary["age"].mean = 1
        expect who.m_incomplete = 1
        example "E" { person: birth = 1950-01-01, bim = 2  check: adults }
        example "E" { person: birth = 1950-01-01  2010-01-01 icd01[I21]  check: adults }
        example "E" { person: birth = 2010-01-01  check: adults excluded_by "Adlt" }
    "#;
    let folder = site();
    let header = "study \"S\" { sead: 1 }".to_owned();
    assert_eq!(assert_edits_compile(&folder, [header].into_iter()), 1);
    let has_no_edit = |study: &String| endings(&folder, study, 1) == [study.clone()];
    let without = Vec::from_iter(studies(cases).filter(has_no_edit));
    assert_edits_compile(&folder, studies(cases));
    assert_eq!(without, [""; 0]);
}

#[test]
fn an_edit_says_what_was_meant() {
    let cases = [
        ("cohort c { include \"x\": stroke }", "require \"x\""),
        ("cohort c { index: 2015-01-01  Include \"x\": stroke }", "require \"x\""),
        ("cohort c { index: 2015-01-01, include \"x\": stroke }", "require \"x\""),
        ("cohort c {\n  index: 2015-01-01\n  inclde \"x\": stroke\n}", "require \"x\""),
        ("cohort c { inclusion \"x\": stroke }", "require \"x\""),
        ("cohort c { include: stroke }", "require \"Label\""),
        ("cohort c { exclusion \"x\": stroke }", "exclude \"x\""),
        ("cohort c { enclude \"x\": stroke }", "exclude \"x\""),
        ("include \"more.study\"", "use \"more.study\""),
        ("codes a = icd10[I20..25]", "[I20..I25]"),
        ("codes a = icd10[I20..5]", "[I20..I25]"),
        ("codes a = icd10[I20-25]", "[I20..I25]"),
        ("codes a = icd10[I21.0-9]", "[I21.0..I21.9]"),
        ("codes a = icd10[I21.0..25.9]", "[I21.0..I25.9]"),
        ("codes a = icd10[I20.x-I25.x]", "[I20..I25]"),
        ("codes a = icd10[\"I20 - I25\"]", "[I20..I25]"),
        ("codes a = icd9[410..14]", "[410..414]"),
        ("codes a = icd9[250..59]", "[250..259]"),
        ("define a = missing(stroke or diabetes)", "not (stroke or diabetes)"),
        ("codes a = icd9[42]", "[042]"),
    ];
    let folder = site();
    for (case, meant) in cases {
        let endings = endings(&folder, &format!("{HEADER}{case}\n"), 1);
        assert!(endings.len() == 1 && endings[0].contains(meant), "{case} becomes {endings:?}");
        assert_eq!(errors(&folder, &endings[0]), [""; 0], "{case}");
    }
}

#[test]
fn no_edit_is_offered_that_would_only_move_the_fault() {
    let cases = r#"
        define a = age > 1 ore
        define a = stroke && && diabetes
        define a = age =! 1
        analysis a = describe { cohort: adults  variables: age; sex }
        analysis a = describe { cohort: adults  variables: age  variable: sex }
        analysis a = proportion { cohort: adults  outcome: stroke before index  target: 650 }
        define a = birthday > 1
        define a = episodes(stroke, gap: bmi)
        define a = days_between(reaction, index)
        codes a = icd10[I20-]
        codes a = icd10[I25-I20]
        codes a = icd10[I20-I22-I25]
        codes a = icd10[I20-I22..I25]
        codes a = icd10[*]
        codes a = icd10[file "wild.csv"]
    "#;
    let folder = site();
    for study in studies(cases) {
        assert_ne!(errors(&folder, &study), [""; 0], "{study}");
        assert_eq!(endings(&folder, &study, 1), [study]);
    }
}

#[test]
fn the_nearest_codes_of_the_data_are_quoted_as_a_study_writes_them() {
    let folder = Folder::with(&[
        (
            "data.toml",
            "min_cell = 1\n[[events]]\nfile = 'e.csv'\nperson = 'id'\nsystem = 'read'\ncode = 'code'",
        ),
        ("e.csv", "id,code\n1,247..\n2,246.A\n"),
    ]);
    let study = |codes: &str| format!("cohort c {{ require \"A\": {codes} }}");
    for nearest in ["read[\"247..\"]", "read[246.A]"] {
        folder.run(&study("read[246]")).says(&format!("`{nearest}`"));
        assert_eq!(folder.results(&study(nearest))["c"]["values"]["n"], 1);
    }
}

#[test]
fn a_code_parses_as_messages_and_reports_write_it() {
    let folder = site();
    for code in ["246..", "H....", "G30..00", "A B", "a,b", "x#1", "5\" (nail)", "a\\", "(a"] {
        let study = format!("{HEADER}codes a = read[{}]", studyc::base::code::as_written(code));
        assert_eq!(errors(&folder, &study), [""; 0], "{code}");
    }
    let study =
        format!("{HEADER}codes a = read[246.., G3..., H....]  cohort c {{ require \"A\": a }}");
    folder.write("s.study", study);
    folder.studyc(&["run", "s.study", "--dummy", "--out", "out"]).exits(0);
}

/// Each line has a fault and then its mend, with the text that the help quotes between `«` and `»`.
#[test]
fn the_text_that_a_help_line_quotes_compiles_in_place() {
    let cases = r#"
        define a = if age > 1 then 1 ⇒ define p = age > 1  define a = 1  define b = 0  define c = «if p then a else b»
        use common ⇒ «use "other.study"»
        text "T" ⇒ «text "Title" """…"""»
        expect adults.n ⇒ «expect adults.n = 120»
        text "T" "{{ adults.n" ⇒ text "T" "«{{ adults.n }}»"
        text "T" "{{ adults }}" ⇒ text "T" "{{ «adults.n» }}"
        define a = bmi in (1, 2) ⇒ define x = bmi  define a = «x in [1, 2]»
        define a = 18 <= age < 65 ⇒ define x = age  define a = «x >= 18 and x < 65»
        expect adults.n = 15,617 ⇒ expect adults.n = «15617.5»
        cohort c from adults { require age > 1 } ⇒ cohort c from adults { «require "Adults": age >= 18» }
        define a = stroke 30 days before index ⇒ define a = stroke «within 30 days» before index
        define a = stroke 30 days before index ⇒ define a = stroke «at least 30 days» before index
        define a = stroke 30 days before index ⇒ define a = stroke «1 to 30 days» before index
        define a = 01/02/2010 ⇒ define a = «2010-01-31»
        define a = index > "2010-01-01" ⇒ define a = index > «2010-01-31»
        define a = index + (1 year + 10 days) ⇒ define a = «index + 1 year + 10 days»
        define a = stroke except age > 1 ⇒ define p = stroke  define q = age > 1  define a = «p and not q»
        define a = stroke except age > 1 ⇒ define A = stroke  define B = diabetes  define a = «A not on B»
        define a = value > 6 ⇒ define A = hba1c  define a = «A where value > 6»
        define a = sex = "male" or "female" ⇒ define x = sex  define a = "male"  define b = "female"  define c = «x in [a, b]»
        define a = codes_of(stroke or death) ⇒ analysis a = network { cohort: adults  items: «codes_of(icd10), death» }
        define a = count(birthday) ⇒ define a = count(birthday «from 2010-01-01 to 2019-12-31»)
        define a = mean(hba1c) ⇒ define glucose = hba1c  define a = «mean((glucose before index).value)»
        codes a = icd10[""] ⇒ codes a = «icd10»
        codes a = icd10[file "wild.csv"] ⇒ codes a = icd10[«I5»]
        cohort c { index: before 2015-01-01 } ⇒ cohort c from adults { require "A": «stroke before index» }
        cohort c { index: stroke } ⇒ cohort c { index: «first_eligible(stroke)» }
        cohort c { index: stroke } ⇒ cohort c { index: «each(stroke)» }
        cohort c { index: each(stroke) }  cohort d from c { index: index + 1 day } ⇒ define stay = stroke  cohort c { index: «each(stay + 30 days)» }
        cohort c from adults { until: exit - 1 day } ⇒ cohort c from adults { until: «index + 1 year» }
        cohort c { require "Adult": age >= 18 } ⇒ cohort c { require "Adult": «age_at(2020-01-01)» >= 18 }
        outcome o { risk: within 1 year after index } ⇒ outcome o { «event: stroke»  risk: within 1 year after index }
        outcome o { event: stroke  risk: 30 days } ⇒ outcome o { event: stroke  risk: «1 to 30 days after index» }
        outcome o { event: stroke  risk: 30 days } ⇒ outcome o { event: stroke  risk: «0 to 30 days after index» }
        analysis a = describe { cohort: adults  variables: bmi > 27,5 } ⇒ analysis a = describe { cohort: adults  variables: bmi > «27.5» }
        analysis a = describe { cohort: adults  variables: age  by: bmi } ⇒ analysis a = describe { cohort: adults  variables: age  by: «category(bmi)» }
        analysis a = cox { cohort: adults  outcome: stroke  exposure: sex } ⇒ «outcome NAME = stroke»  cohort c from adults { until: 2020-01-01 }  analysis a = cox { cohort: c  outcome: NAME  exposure: sex }
        analysis a = match { cohort: adults  exposure: sex  propensity: age  caliper: 0 } ⇒ analysis a = match { cohort: adults  exposure: sex  propensity: age  caliper: «none» }
        analysis a = itemsets { cohort: adults  items: stroke  min_support: 650 } ⇒ analysis a = itemsets { cohort: adults  items: stroke  min_support: «5%» }
        analysis a = describe { cohort: adults  variables: age  vary: 1 day } ⇒ param washout = 1 day  analysis a = describe { cohort: adults  variables: stroke within washout before index  vary: «washout = 180 days, washout = 730 days» }
    "#;
    let folder = site();
    folder.write("other.study", "");
    let mut failures = Vec::new();
    for case in cases.trim().lines() {
        let (faulty, sound) = case.trim().split_once(" ⇒ ").unwrap();
        let quoted = sound.split(['«', '»']).nth(1).unwrap();
        let said = errors(&folder, &format!("{HEADER}{faulty}\n")).concat();
        if !said.contains(&format!("`{quoted}`")) {
            failures.push(format!("{faulty}\n{said}"));
        }
        let left = errors(&folder, &format!("{HEADER}{}\n", sound.replace(['«', '»'], "")));
        failures.extend(left.iter().map(|error| format!("{sound}\n{error}")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n────\n"));
}

#[test]
fn a_word_that_is_suggested_for_a_toml_file_is_accepted() {
    let population =
        read_to_string(checkout().join("studies/first_study/population.toml")).unwrap();
    let data = format!("{DATA}on_early_end = 'use_start'\nend = 'end'\ndate = 'date'\n");
    let check = ["check", "s.study"];
    let simulate = ["simulate", "population.toml", "--out", "made", "--people", "20"];
    let cases: [(&str, &str, &str, &str, &[&str]); 3] = [
        ("data.toml", &data, "categories", "categorise", &check),
        ("data.toml", &data, "use_start", "use_strat", &check),
        ("population.toml", &population, "obesity", "obesty", &simulate),
    ];
    for (name, sound, word, slip, command) in cases {
        let folder = Folder::with(&[("s.study", "study \"S\"")]);
        let (before, after) = sound.rsplit_once(word).unwrap();
        folder.write(name, [before, slip, after].concat());
        folder.studyc(command).exits(1).says(&format!("did you mean `{word}`?"));
        folder.write(name, sound);
        folder.studyc(command).exits(0);
    }
}

//! `studyc fmt`.

use studyc::base::source::Sources;
use studyc::syntax::{format, parse};

use crate::dice::Dice;
use crate::folder::{Folder, checkout};

const UNTIDY: &str = r#"

# Head
study   "S"{data:"data.toml"}
codes few=icd10[ I50 , I11.0..I11.9 , ]# after
codes many = icd10[A01,A02,A03,A04,A05,A06,A07,A08,A09]



## Describes it
codes noted = icd10[I21, # infarction
  # alone
  I22 # again
  , I23
  # last
]
cohort c{index:first( few )require "A":age>=18, exclude "B":( many or noted )within 30days before index

 until:index+1 year,2020-01-01}
cohort empty {  }
define kind = if count(few before index) > -1 and count(many within 365 days before index) > 2 then "often" else if age in[ 1,2 ] then "young" else "neither of those two"
analysis t=describe{cohort:c variables:bands(age,40,65),kind,count(few before index)}
expect t . summary[ "bands(age,40,65)=<40" ].n>=-1
example "E"{person:birth=1950-01-01 2010-01-01 icd10[I50]with value=1 check:c,c excluded_by "A"}
# Foot"#;

#[test]
fn it_gives_one_layout_and_changes_no_plan() {
    let mapping = "[people]\nfile = 'p'\nid = 'id'\nbirth = 'b'\n[[events]]\nfile = 'e'\nperson = 'id'\ndate = 'd'\nsystem = 'icd10'\ncode = 'c'\nvalue = 'v'";
    let folder = Folder::with(&[("s.study", UNTIDY), ("data.toml", mapping)]);
    let plan = folder.studyc(&["plan", "s.study"]).exits(0).stdout;
    folder.studyc(&["fmt", "--check", "s.study"]).exits(1).says("s.study:1:");
    assert_eq!(folder.read("s.study"), UNTIDY);
    folder.studyc(&["fmt", "s.study"]).exits(0);
    insta::assert_snapshot!(folder.read("s.study"));
    folder.studyc(&["fmt", "--check", "s.study"]).exits(0);
    assert_eq!(folder.studyc(&["plan", "s.study"]).stdout, plan);
    folder.write("s.study", "define  x =");
    folder.studyc(&["fmt", "s.study"]).exits(1).says("error");
    assert_eq!(folder.read("s.study"), "define  x =");
}

/// `format` itself refuses a result whose lexemes, comments or descriptions differ.
#[test]
fn with_spaces_and_comments_anywhere_it_keeps_all_and_a_second_pass_changes_nothing() {
    let source = Sources::default().add("", "");
    let paths = glob::glob(&format!("{}/studies/*/*.study", checkout().display())).unwrap();
    let texts = Vec::from_iter(
        paths
            .map(|path| std::fs::read_to_string(path.unwrap()).unwrap())
            .chain([UNTIDY.to_owned()]),
    );
    let mut formatted = 0;
    for round in 0..crate::fuzzing::rounds(140) {
        let (mut dice, mut text) = (Dice(round), texts[round as usize % texts.len()].clone());
        for lexeme in parse(source, &text)
            .0
            .lexemes
            .iter()
            .rev()
            .filter(|own| own.is_spaced || round % 3 == 0)
        {
            let gap = [" ", "\n", "\n\n\n", " # c\n", "\n# c\n", "\n\n## c\n\n", " # c\n # d\n"]
                .get(dice.below(if round % 3 == 0 { 700 } else { 70 }));
            text.insert_str(lexeme.span.start, gap.unwrap_or(&""));
        }
        if parse(source, &text).1.is_empty() {
            let once = format(source, &text).unwrap_or_else(|_| panic!("round {round}"));
            let twice = format(source, &once).unwrap();
            assert_eq!(
                once.lines().zip(twice.lines()).enumerate().find(|(_, (a, b))| a != b),
                None,
                "round {round}"
            );
            formatted += 1;
        }
    }
    assert!(formatted > 40, "{formatted}");
}

//! Seeded damage to studies and to files. `FUZZ_ROUNDS` makes it run longer.

use studyc::base::source::Sources;
use studyc::run::{Messages, Options, Study};

use crate::dice::Dice;
use crate::file_formats::{STUDY, TYPED, fixture, site};
use crate::folder::{Folder, checkout};

pub fn rounds(usual: u64) -> u64 {
    std::env::var("FUZZ_ROUNDS").map_or(usual, |rounds| rounds.parse().expect("it is a number"))
}

const PIECES: [&str; 34] = [
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "\"",
    "\"\"\"",
    "{{",
    "..",
    ".",
    ",",
    ":",
    "=",
    "-",
    "#",
    "\n",
    "“",
    "é",
    "\u{202E}",
    " not ",
    " where ",
    " before ",
    " overlapping ",
    " contains ",
    " hours ",
    " days ",
    " index ",
    " 1e999 ",
    " 0 ",
    " 99999999999999999999 days ",
    " 2020-02-30 ",
    "%",
    "\\",
];

#[test]
fn a_damaged_study_compiles_or_gets_messages_that_can_be_shown() {
    let work = || {
        let names = [
            "first_study",
            "new_users",
            "heart_failure",
            "adverse_events",
            "comorbidity",
            "coronary_phenotype",
            "diabetes_complications",
        ];
        let (folder, mut refused) = (Folder::with(&[]), 0);
        for round in 0..rounds(140) {
            let (mut dice, name) = (Dice(round), names[round as usize % names.len()]);
            let home = checkout().join("studies").join(name);
            let whole =
                std::fs::read_to_string(home.join(format!("{name}.study"))).expect("it is there");
            let mut words =
                Vec::from_iter(whole.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_'));
            for _ in 0..=dice.below(3) {
                let (at, other) = (dice.below(words.len()), dice.below(words.len()));
                match dice.below(4) {
                    0 => _ = words.remove(at),
                    1 => words[at] = words[other],
                    2 => words.swap(at, other),
                    _ => words.insert(at, PIECES[dice.below(PIECES.len())]),
                }
            }
            folder.write("s.study", words.concat());
            let (options, mut messages) = (
                Options { data: Some(home.join("data.toml")), ..Options::default() },
                Messages::default(),
            );
            match Study::open(&folder.path("s.study"), &options, &mut messages) {
                Ok(study) => assert!(!study.plan.to_string().is_empty()),
                Err(_) => refused += u64::from(!shown(&messages, &messages.sources).is_empty()),
            }
            assert!(
                messages.diagnostics.iter().all(|own| !own.message.is_empty()),
                "round {round}"
            );
        }
        assert!(refused > rounds(140) / 2);
    };
    std::thread::Builder::new()
        .stack_size(256 << 20)
        .spawn(work)
        .expect("it starts")
        .join()
        .expect("nothing panics");
}

fn shown(messages: &Messages, sources: &Sources) -> String {
    messages.diagnostics.iter().map(|diagnostic| diagnostic.render(sources, false)).collect()
}

#[test]
fn a_damaged_file_is_read_or_refused_without_a_crash() {
    for name in [&TYPED[..], &["visits.csv"]].concat() {
        let (whole, folder) = (fixture(name), site(name, &[], name, ""));
        let filled = Vec::from_iter(
            (0..whole.len())
                .filter(|at| whole[at.saturating_sub(4)..=*at].iter().any(|byte| *byte != 0)),
        );
        for round in 0..rounds(140) / 10 {
            let (mut dice, mut bytes) = (Dice(round), whole.clone());
            for _ in 0..=dice.below(4) {
                bytes[filled[dice.below(filled.len())]] =
                    [0, 0xFF, 0x7F, b'"', dice.below(256) as u8][dice.below(5)];
            }
            folder.write(name, bytes);
            println!("{name}, round {round}");
            assert_ne!(folder.run(STUDY).status, 2);
        }
    }
}

//! Compares the compiler, the loader and the engine with a naive interpreter, on generated studies
//! and data. The interpreter follows the language's description and shares no logic with them.
//!
//! `STUDYC_SEEDS=0..5000 cargo test --test differential` runs other seeds, and `17..18` just one.

// So that the lints take its helpers for tests too.
#![cfg(test)]

mod cohorts;
mod compare;
mod corners;
mod data;
mod design;
mod dice;
mod evaluate;
mod grow;
mod print;
mod ratio;
mod record;
mod tree;
mod warehouses;

use std::collections::BTreeSet;
use std::ops::Range;

use rayon::prelude::*;
use studyc::base::diagnostic::Diagnostic;
use studyc::base::progress::Unwatched;
use studyc::engine::{self, FramePass, Inputs};
use studyc::frame::{Frame, Frames};
use studyc::plan::Extraction;
use studyc::run::{Messages, Options, Study};

use data::Data;
use dice::Dice;
use warehouses::Warehouse;

const SEEDS: Range<u64> = 0..250;
/// Every seed that this divides gets more people than the engine takes in one batch.
const CROWDED_EVERY: u64 = 200;
/// The generator knows the types, but not which rules contradict themselves.
const FAIR_REFUSALS: [&str; 1] = ["can never hold"];

enum Verdict {
    Agreed { kinds: BTreeSet<&'static str>, people: usize, entries: Vec<usize> },
    Refused,
    Failed(String),
}

#[test]
fn the_engine_agrees_with_the_interpreter() {
    judge_all(None);
}

#[test]
#[ignore = "needs the engine that STUDYC_DIALECT names"]
fn a_warehouse_agrees_with_both() {
    judge_all(Some(&Warehouse::named(&std::env::var("STUDYC_DIALECT").unwrap())));
}

fn judge_all(warehouse: Option<&Warehouse>) {
    let seeds = std::env::var("STUDYC_SEEDS").map_or(SEEDS, |text| {
        let (from, to) = text.split_once("..").expect("STUDYC_SEEDS is FROM..TO");
        from.parse().unwrap()..to.parse().unwrap()
    });
    let pool = rayon::ThreadPoolBuilder::new().stack_size(32 << 20).build().unwrap();
    let judged = |seed: u64| survive(seed, warehouse);
    let verdicts: Vec<Verdict> = pool.install(|| match warehouse {
        Some(engine) if engine.has_one_session() => seeds.map(judged).collect(),
        _ => seeds.into_par_iter().map(judged).collect(),
    });

    let mut unseen: BTreeSet<&str> = tree::KINDS.iter().copied().collect();
    assert_eq!(unseen.len(), tree::KINDS.len(), "two kinds of node share a name");
    let [mut refused, mut crowded, mut analyses, mut empty] = [0; 4];
    let mut failures = Vec::new();
    for verdict in &verdicts {
        match verdict {
            Verdict::Agreed { kinds, people, entries } => {
                analyses += entries.len();
                empty += entries.iter().filter(|entries| **entries == 0).count();
                unseen.retain(|kind| !kinds.contains(kind));
                crowded += usize::from(*people > 2048);
            }
            Verdict::Refused => refused += 1,
            Verdict::Failed(report) => failures.push(report),
        }
    }
    let studies = verdicts.len();
    let failed = failures.len();
    println!(
        "{studies} studies: {refused} refused, {crowded} crowded; {empty} of {analyses} analyses empty"
    );
    // The shortest report is the easiest to follow.
    failures.sort_by_key(|report| report.len());
    for report in failures.iter().take(20) {
        println!("{}", report.lines().next().unwrap());
    }
    assert!(failed == 0, "{failed} of {studies} studies failed, among them\n{}", failures[0]);
    if studies >= SEEDS.count() {
        assert!(unseen.is_empty(), "no compared study had {unseen:?}");
        assert!(refused * 5 <= studies, "too many studies were refused");
        assert!(empty * 3 <= analyses, "too many analyses had no entries");
        assert!(crowded > 0, "no compared study needed several batches");
    }
}

/// Keeps the seed of a study that panics.
fn survive(seed: u64, warehouse: Option<&Warehouse>) -> Verdict {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| judge(seed, warehouse)))
        .unwrap_or_else(|_| Verdict::Failed(format!("seed {seed}: a panic, shown above")))
}

fn judge(seed: u64, warehouse: Option<&Warehouse>) -> Verdict {
    let dice = Dice::new(seed);
    let data = Data::generate(&dice, if seed.is_multiple_of(CROWDED_EVERY) { 2300 } else { 24 });
    let tree = design::study(&dice, &data);
    let print::Printed { text, overrides } = print::study(&tree);
    let folder = tempfile::tempdir().expect("a folder is made");
    let path = folder.path().join("generated.study");
    std::fs::write(&path, &text).expect("the study is written");
    data.write(folder.path(), &dice);

    let fail = |what: &str, person: Option<usize>| {
        let person = person.map(|person| data.people[person].excerpt()).unwrap_or_default();
        Verdict::Failed(format!(
            "seed {seed}: {what}\n\n{text}\n\nset: {overrides:?}\ndata_end: {:?}, periods: {}\n\n{person}",
            data.end, data.has_periods
        ))
    };
    let mut messages = Messages::default();
    let options = Options { overrides: overrides.clone(), ..Options::default() };
    let Ok(study) = Study::open(&path, &options, &mut messages) else {
        let mut errors = messages.diagnostics.iter().filter(|message| message.is_error());
        return errors
            .find(|error| !FAIR_REFUSALS.iter().any(|reason| error.message.contains(reason)))
            .map_or(Verdict::Refused, |error| fail(&format!("refused: {}", error.message), None));
    };
    let judged = || {
        let stopped = |error: Diagnostic| {
            fail(&format!("stopped: {} {:?}", error.message, error.notes), None)
        };
        let compared = |frames: &Frames, engine: &str| {
            compare::compare(&tree, &data, &study.plan, frames)
                .map_err(|mismatch| fail(&format!("{engine}: {}", mismatch.what), mismatch.person))
        };
        let store = study.load(&Unwatched).map_err(stopped)?;
        let inputs =
            Inputs { store: &store, classifiers: &Default::default(), progress: &Unwatched };
        let frames = engine::extract(&study.plan.extraction, inputs).map_err(stopped)?;
        let entries = compared(&frames, "built in")?;
        if format!("{:?}", one_a_pass(&study.plan.extraction, inputs))
            != format!("{:?}", frames.frames)
        {
            return Err(fail("the frames differ when each has a pass to itself", None));
        }
        if let Some(warehouse) = warehouse {
            let (remote, found) =
                warehouse.extract(&path, &options, seed.is_multiple_of(2)).map_err(stopped)?;
            compared(&remote, "in the warehouse")?;
            let overview = store.overview(&["region", "ward"].into());
            let mut groups = warehouses::groups(&frames, &store.inventory, &overview);
            engine::find_members(&mut groups, &study.plan.extraction.code_lists, &store);
            let expected = warehouses::facts(&frames, &store.inventory, &overview, &groups);
            if let Some((built_in, other)) =
                expected.iter().zip(&found).find(|(built_in, other)| built_in != other)
            {
                return Err(fail(
                    &format!("the engines differ\n  built in:  {built_in}\n  warehouse: {other}"),
                    None,
                ));
            }
            assert_eq!(expected.len(), found.len());
        }
        Ok(Verdict::Agreed { kinds: kinds(&tree, &entries), people: data.people.len(), entries })
    };
    judged().unwrap_or_else(|failed| failed)
}

fn one_a_pass(extraction: &Extraction, inputs: Inputs) -> Vec<Frame> {
    let all = Vec::from_iter(&extraction.frames);
    let pass =
        |at| FramePass { extraction, inputs, requests: &all[at..=at], later: &all[at + 1..] };
    let (_, mut frames, mut retained) = pass(0).first().unwrap();
    for at in 1..all.len() {
        let (next, still_retained) = pass(at).resume(retained);
        frames.extend(next.into_iter().map(Result::unwrap));
        retained = still_retained;
    }
    frames
}

/// The kinds of node in those analyses that had entries, and in their cohorts.
fn kinds(study: &tree::Study, entries: &[usize]) -> BTreeSet<&'static str> {
    // The derived `Debug` names every node, which saves writing a walk over the tree.
    let mut dump = String::new();
    for ((cohorts, analysis), _) in study.analyses.iter().zip(entries).filter(|(_, n)| **n > 0) {
        dump += &format!("{analysis:?} {:?} ", study.cohorts[cohorts[0]]);
    }
    let words: BTreeSet<&str> = dump.split(|letter: char| !letter.is_alphanumeric()).collect();
    tree::KINDS.iter().copied().filter(|kind| words.contains(kind)).collect()
}

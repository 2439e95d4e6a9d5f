//! What decides who is at risk or exposed on a day must be known on that day. So in a study that
//! compiles, two people whose records agree through day t are treated alike through day t.
//!
//! `STUDYC_SEEDS=0..100000 cargo test --test suite no_later_record` runs other seeds.

mod late_outcomes;
mod mapped_age;
mod mends;
mod null_drug;
mod records;
mod studies;

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;
use studyc::base::day::Day;
use studyc::base::progress::Unwatched;
use studyc::engine::{self, Inputs};
use studyc::frame::{Frame, Sample, Sampled, Values};
use studyc::run::{Messages, Options, Study};

use crate::folder::Folder;
use studies::Writer;

/// An entry's index, a first and last day at risk, and the exposure on those days.
type Stretch = (Day, Day, Day, Option<f64>);

#[derive(PartialEq)]
enum Verdict {
    /// For another reason than bias, or it cannot be run on these records.
    Invalid,
    Sound {
        is_anyone_at_risk: bool,
    },
    Refused {
        is_harmless_here: bool,
    },
    Missed(String),
}

fn seeds(usual: Range<u64>) -> Range<u64> {
    std::env::var("STUDYC_SEEDS").map_or(usual, |text| {
        let (from, to) = text.split_once("..").expect("STUDYC_SEEDS is FROM..TO");
        let [from, to] = [from, to].map(|end| end.parse().expect("STUDYC_SEEDS has numbers"));
        from..to
    })
}

fn open(folder: &Folder, text: String) -> Result<Study, Messages> {
    let path = folder.path("s.study");
    let options = Options { unsaved: BTreeMap::from([(path.clone(), text)]), ..Options::default() };
    let mut messages = Messages::default();
    Study::open(&path, &options, &mut messages).map_err(|_| messages)
}

fn exposure(frame: &Frame, row: usize) -> Option<f64> {
    match &frame.variables("exposure").next()?.values {
        Values::Condition(truths) => truths[row].map(f64::from),
        Values::Number(numbers) => numbers.get(row),
        Values::Category(_) => unreachable!("no study has one"),
    }
}

/// The days at risk of one row, up to the last on which its person's pair agree.
fn days_at_risk(frame: &Frame, row: usize, last_days: &[Day]) -> Option<(Day, Day, Day)> {
    let time = frame.follow_up()?.entries[row];
    let index = frame.index[row]?;
    let first = index.plus_days(time.start + 1);
    let last = index.plus_days(time.end).min(last_days[frame.person[row] as usize / 2]);
    (time.is_at_risk() && first <= last).then_some((index, first, last))
}

/// What the analysis is told of each person.
fn stretches(study: &Study, inputs: Inputs, last_days: &[Day]) -> Option<Vec<Vec<Stretch>>> {
    let extraction = &study.plan.extraction;
    let frame = &engine::extract(extraction, inputs).ok()?.frames[0];
    let mut people: Vec<Vec<Stretch>> = vec![Vec::new(); 2 * last_days.len()];
    let mut risk_set = Vec::new();
    for row in 0..frame.rows() {
        let Some((index, first, last)) = days_at_risk(frame, row, last_days) else { continue };
        let person = frame.person[row] as usize;
        let value = exposure(frame, row);
        match people[person].last_mut() {
            Some(earlier) if (earlier.0, earlier.3) == (index, value) => earlier.2 = last,
            _ => people[person].push((index, first, last, value)),
        }
        if last == last_days[person / 2] {
            risk_set.push(Sampled { index: Some(last), ..Sampled::of(frame, row) });
        }
    }
    if let Some(request) = extraction.frames.get(1) {
        let sample = Sample::new(frame, risk_set, None);
        let drawn = engine::extract_sample(extraction, request, &sample, inputs).ok()?;
        for row in 0..drawn.rows() {
            let day = drawn.index[row]?;
            people[drawn.person[row] as usize].push((day, day, day, exposure(&drawn, row)));
        }
    }
    Some(people)
}

fn judge(seed: u64, folder: &Folder, inputs: Inputs, last_days: &[Day]) -> Verdict {
    let text = Writer::new(seed).study("");
    let checked = open(folder, text.clone());
    let compiles = checked.is_ok();
    let study =
        checked.or_else(|_| open(folder, Writer::new(seed).study("allow_look_ahead: \"To see\"")));
    let Some(people) = study.ok().and_then(|study| stretches(&study, inputs, last_days)) else {
        return Verdict::Invalid;
    };
    match (compiles, people.chunks(2).position(|pair| pair[0] != pair[1])) {
        (true, Some(pair)) => Verdict::Missed(format!(
            "seed {seed}: {text}people {} and {} agree through {}, but have\n{:?}\n{:?}\n",
            2 * pair,
            2 * pair + 1,
            last_days[pair],
            people[2 * pair],
            people[2 * pair + 1]
        )),
        (true, None) => Verdict::Sound { is_anyone_at_risk: !people.concat().is_empty() },
        (false, difference) => Verdict::Refused { is_harmless_here: difference.is_none() },
    }
}

#[test]
fn no_later_record_changes_who_is_at_risk_or_exposed() {
    let seeds = seeds(0..1500);
    let (folder, last_days) = records::site(seeds.start);
    let all_records = "study \"All\" cohort all { require \"Any\": dx or atc or lab }";
    let store = open(&folder, all_records.to_owned()).unwrap().load(&Unwatched).unwrap();
    let inputs = Inputs { store: &store, classifiers: &Default::default(), progress: &Unwatched };
    let pool = rayon::ThreadPoolBuilder::new().stack_size(32 << 20).build().unwrap();
    let verdicts: Vec<Verdict> = pool.install(|| {
        seeds.into_par_iter().map(|seed| judge(seed, &folder, inputs, &last_days)).collect()
    });

    let mut missed = Vec::from_iter(verdicts.iter().filter_map(|verdict| match verdict {
        Verdict::Missed(report) => Some(report.as_str()),
        _ => None,
    }));
    missed.sort_by_key(|report| report.find("\npeople"));
    assert!(
        missed.is_empty(),
        "{} look ahead:\n{}",
        missed.len(),
        missed[..missed.len().min(8)].join("\n")
    );

    // The test has power only if many studies compile, and if it sees the bias of those refused.
    let count = |wanted: Verdict| verdicts.iter().filter(|verdict| **verdict == wanted).count();
    let sound = count(Verdict::Sound { is_anyone_at_risk: true });
    let biased = count(Verdict::Refused { is_harmless_here: false });
    let unproved = count(Verdict::Refused { is_harmless_here: true });
    println!(
        "of {}: {sound} compile, {biased} are shown biased, {unproved} more are refused",
        verdicts.len()
    );
    assert!(4 * sound > verdicts.len() && biased > unproved);
}

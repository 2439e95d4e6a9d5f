//! Counts the entries on each pathway, and with each treatment at each line.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;

use super::lines::{LineEnding, LineRules, Supply, TreatmentLine};
use crate::base::diagnostic::Diagnostic;
use crate::base::members::{Members, PersonTally};
use crate::frame::{Frame, Items};
use crate::methods::shared::input::Input;
use crate::plan::Analysis;

const MOST_LINES: usize = 10;
/// Of one line. More would not fit the figure.
pub(super) const MOST_TREATMENTS: usize = 12;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum PathwayStep {
    Treatment(Vec<u32>),
    Stop,
    /// Lines past `max_lines:`.
    More,
}

pub(super) struct PathwayResults {
    pub everyone: Members,
    pub treated: Members,
    pub pathways: NamedClasses<Vec<PathwayStep>>,
    pub lines: Vec<LineCounts>,
}

/// The values that are common enough to name, in their own order.
pub(super) struct NamedClasses<T> {
    pub named: Vec<T>,
    /// One for each of those, and a last for all others.
    pub members: Vec<Members>,
}

pub(super) struct LineCounts {
    pub all: Members,
    pub treatments: NamedClasses<Vec<u32>>,
    /// For each of [`LineEnding::ALL`]; and the two-way table of treatments and those, row by row.
    pub endings: Vec<Members>,
    pub endings_by_treatment: Vec<Members>,
    /// Likewise for what comes next: each class of the next line, a stop for good, and neither.
    /// Both are empty for the last line.
    pub next: Vec<Members>,
    pub next_by_treatment: Vec<Members>,
}

pub(super) fn treatments(frame: &Frame) -> &Items {
    frame.items("items").expect("the signature requires items")
}

pub fn lines_of_entries(analysis: &Analysis, frame: &Frame) -> Vec<Vec<TreatmentLine>> {
    let rules = LineRules::of(analysis);
    let items = treatments(frame);
    let lines = (0..frame.rows()).into_par_iter().map(|row| {
        let records = items.of(row).iter().zip(items.last_days_of(row));
        let supplies =
            records.filter_map(|(&(day, item), &last)| Some(Supply { item, first: day?, last }));
        rules.lines(supplies.collect(), frame.index[row], frame.exit[row])
    });
    lines.collect()
}

pub(super) fn compute(input: &Input) -> Result<PathwayResults, Diagnostic> {
    let frame = input.frame;
    let max_lines = input.analysis.count("max_lines") as usize;
    if max_lines > MOST_LINES {
        let help = "lower it; `studyc export` gives every line of every person";
        return Err(input.past_limit("max_lines", "lines", MOST_LINES, help));
    }
    let lines = lines_of_entries(input.analysis, frame);
    let pathways = Vec::from_iter(lines.iter().map(|of_entry| pathway(of_entry, max_lines)));
    let top = input.analysis.count("top") as usize;
    let (pathways, _) = classify(input, top, |row| pathways[row].as_ref());

    let treatments = Vec::from_iter(
        (0..max_lines)
            .map(|at| classify(input, MOST_TREATMENTS, |row| Some(&lines[row].get(at)?.items))),
    );
    let counts = (0..max_lines).map(|at| count_line(frame, &lines, at, &treatments));
    Ok(PathwayResults {
        everyone: frame.count(|_| true),
        treated: frame.count(|row| !lines[row].is_empty()),
        lines: counts.collect(),
        pathways,
    })
}

fn pathway(lines: &[TreatmentLine], max_lines: usize) -> Option<Vec<PathwayStep>> {
    lines.first()?;
    let mut steps = Vec::new();
    for line in lines.iter().take(max_lines) {
        steps.push(PathwayStep::Treatment(line.items.clone()));
        steps.extend((line.ending == LineEnding::Stopped).then_some(PathwayStep::Stop));
    }
    steps.extend((lines.len() > max_lines).then_some(PathwayStep::More));
    Some(steps)
}

/// Some classes, and that of each row.
type Classified<T> = (NamedClasses<T>, Vec<Option<usize>>);

/// Names up to `most` of the commonest values.
fn classify<'v, T: Ord + Clone + 'v>(
    input: &Input,
    most: usize,
    value_of: impl Fn(usize) -> Option<&'v T>,
) -> Classified<T> {
    let frame = input.frame;
    let mut counters = BTreeMap::<&T, PersonTally>::new();
    for row in frame.rows_by_person() {
        if let Some(value) = value_of(row) {
            counters.entry(value).or_default().add(frame.person[row]);
        }
    }
    let (least, _) = input.threshold("min_people");
    let counts = counters.into_iter().map(|(value, counter)| (value, counter.count()));
    let mut common = Vec::from_iter(counts.filter(|(_, count)| count.people >= least));
    common.sort_by_key(|(_, count)| Reverse(input.policy.rank(count.rows)));
    let mut named = Vec::from_iter(common.into_iter().take(most).map(|(value, _)| value.clone()));
    named.sort_unstable();
    let values = (0..frame.rows()).map(value_of);
    let classes = Vec::from_iter(
        values.map(|value| Some(named.binary_search(value?).unwrap_or(named.len()))),
    );
    let members = frame.tally(named.len() + 1, |row| classes[row]);
    (NamedClasses { named, members }, classes)
}

fn count_line(
    frame: &Frame,
    lines: &[Vec<TreatmentLine>],
    at: usize,
    treatments: &[Classified<Vec<u32>>],
) -> LineCounts {
    let (NamedClasses { named, members }, classes) = &treatments[at];
    let tally_with = |size: usize, class_of: &dyn Fn(usize) -> Option<usize>| {
        let crossed =
            frame.tally(members.len() * size, |row| Some(classes[row]? * size + class_of(row)?));
        (frame.tally(size, class_of), crossed)
    };
    let ending = |row: usize| Some(lines[row].get(at)?.ending);
    let (endings, endings_by_treatment) =
        tally_with(LineEnding::ALL.len(), &|row| Some(ending(row)? as usize));
    let (next, next_by_treatment) =
        treatments.get(at + 1).map_or_else(Default::default, |(later, of_rows)| {
            let stop = later.members.len();
            let without_next = |row| Some(stop + usize::from(ending(row)? != LineEnding::Stopped));
            tally_with(stop + 2, &|row| of_rows[row].or_else(|| without_next(row)))
        });
    LineCounts {
        all: frame.count(|row| classes[row].is_some()),
        treatments: NamedClasses { named: named.clone(), members: members.clone() },
        endings,
        endings_by_treatment,
        next,
        next_by_treatment,
    }
}

//! Puts grown expressions together into cohorts and analyses.

use crate::corners;
use crate::data::Data;
use crate::dice::Dice;
use crate::grow::{Definitions, Names, Place};
use crate::tree::*;

/// What a cohort hands on to its children and analyses.
#[derive(Clone, Copy, Default)]
struct Traits {
    is_indexed: bool,
    is_repeated: bool,
}

pub fn study(dice: &Dice, data: &Data) -> Study {
    let definitions = &Definitions::default();
    // Only an index guarantees an observation period to end with.
    let has_end = |is_indexed| data.end.is_some() || (data.has_periods && is_indexed);
    let place = |index, exit| {
        let names = Names { index, exit: exit && has_end(index), ..Names::default() };
        Place { dice, data, definitions, names, depth: dice.pick(&[1, 2, 2, 3, 3, 4]) }
    };
    let mut cohorts = Vec::new();
    let mut traits = Vec::<Traits>::new();
    for position in 0..1 + dice.below(3) {
        let parent = (position > 0 && !dice.one_in(3)).then(|| dice.below(position));
        let inherited = parent.map(|parent| traits[parent]).unwrap_or_default();
        let at = Place { depth: dice.below(3), ..place(inherited.is_indexed, parent.is_some()) };
        let entry = match dice.below(if parent.is_some() { 9 } else { 7 }) {
            _ if inherited.is_repeated => Entry::Inherited,
            0 | 1 => Entry::OnDate(at.day()),
            2 | 3 => Entry::Each(at.events()),
            4 | 5 if dice.one_in(3) => Entry::LastEligible(at.events()),
            4 | 5 => Entry::FirstEligible(at.events()),
            _ => Entry::Inherited,
        };
        let is_indexed = inherited.is_indexed || !matches!(entry, Entry::Inherited);
        let is_repeated = inherited.is_repeated || matches!(entry, Entry::Each(_));
        let has_index = !matches!(entry, Entry::Inherited);
        let is_merged = has_index && has_end(true) && dice.one_in(4);
        let overlaps =
            if is_merged { Overlaps::MergedWithin(at.length()) } else { Overlaps::KeptApart };
        let life =
            if parent.is_none() && dice.one_in(6) { Life::IgnoresLife } else { Life::HeedsLife };
        let test = || match place(is_indexed, !is_merged) {
            at if is_indexed && dice.one_in(3) => corners::varying_test(at),
            at => at.condition(),
        };
        let criteria = dice.several(0, 2, || match test() {
            test if dice.one_in(3) => Criterion::Require(test),
            test => Criterion::Exclude(test),
        });
        let until = dice.several(0, 2, || match place(is_indexed, false) {
            at if is_indexed && !dice.one_in(3) => {
                Day::Stepped(Day::Index.into(), Side::After, at.length())
            }
            at => at.day(),
        });
        cohorts.push(Cohort { parent, entry, criteria, until, overlaps, life });
        if is_indexed && has_end(true) {
            definitions.cohort.replace(Some(cohorts[..].into()));
        }
        traits.push(Traits { is_indexed, is_repeated });
    }

    let mut analyses = Vec::new();
    for position in 0..cohorts.len() {
        let mut stack = vec![position];
        if position > 0 && dice.one_in(4) {
            stack.push(dice.below(position));
        }
        let is_indexed = stack.iter().all(|cohort| traits[*cohort].is_indexed);
        let at = || place(is_indexed, true);
        let variables = dice.several(2, 4, || match dice.below(4) {
            0 => Value::OfCondition(at().condition()),
            _ => at().value(),
        });
        analyses.push((stack.clone(), Analysis::Describe(variables)));
        let other = match dice.below(if is_indexed && has_end(true) { 8 } else { 3 }) {
            0 => Analysis::NamedItems(dice.several(2, 3, || at().events())),
            1 => Analysis::CodesOf(at().rows(), dice.pick(&[None, Some(1), Some(3), Some(4)])),
            2 => {
                let fixed = Day::Fixed(crate::data::day(dice), Spelling::Inline);
                let rule = Rule::OnOr(Side::After, Anchor::DateAnchor(fixed));
                Analysis::CodesAgainstCases(at().rows(), at().lists(), Window::Fitting(rule.into()))
            }
            3 => Analysis::OutcomeAsCondition(outcome(at())),
            4 => Analysis::RepeatedEvents(outcome(at()), dice.one_in(2).then(|| at().length())),
            _ => Analysis::FollowUp(outcome(at())),
        };
        analyses.push((stack, other));
    }
    let corners = corners::variables(Place { depth: 0, ..place(false, false) });
    analyses.push((vec![cohorts.len()], Analysis::Describe(corners)));
    cohorts.push(Cohort {
        parent: None,
        entry: Entry::Inherited,
        criteria: vec![],
        until: vec![],
        overlaps: Overlaps::KeptApart,
        life: Life::HeedsLife,
    });
    Study { cohorts, analyses }
}

fn outcome(at: Place) -> Outcome {
    let dice = at.dice;
    let risk = match dice.below(6) {
        0 | 1 => Risk::Throughout,
        2 | 3 => {
            let Length(width, unit, _) = at.length();
            let first = dice.pick(&[1, 1, 2, 3]);
            Risk::RiskBetween(first, first + width - 1, unit)
        }
        4 => Risk::RiskWithin(at.length()),
        _ => Risk::RiskFrom(at.length()),
    };
    Outcome {
        event: at.events(),
        risk,
        competing: dice.several(0, 2, || {
            if dice.one_in(2) { Events::OneDay(Day::Death.into()) } else { at.events() }
        }),
    }
}

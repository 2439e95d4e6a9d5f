//! The weighted curves of the two arms, and the days from which each has no estimate.

use super::entries::{TrialEntries, first_row};
use super::settings::RESAMPLES;
use crate::methods::over_time::curves::axis::TimeAxis;
use crate::methods::over_time::curves::curve::{FollowedRow, GroupCurve};
use crate::methods::shared::input::Input;
use crate::stats::Spell;
use crate::stats::cloning::{TrialArm, TrialFit, TrialModels};

/// A strategy that fewer people follow has no estimate.
const LEAST_FOLLOWERS: usize = 10;
const FEW_STARTS: &str = "fewer than 10 people start treatment within the grace period";
const FEW_FOLLOWERS: &str = "fewer than 10 people are still followed under the strategy";
/// Nor has one that a greater share cannot follow, or whose weights stand for less than this mean.
const MOST_SEPARATED: f64 = 0.1;
const LEAST_MEAN_WEIGHT: f64 = 0.5;
const ALWAYS_START: &str = "everyone with some values of the confounders starts treatment";
const NEVER_START: &str =
    "no one with some values of the confounders starts within the grace period";
const LOW_WEIGHTS: &str =
    "those who follow the strategy, once weighted, stand for under half of the cohort";

pub struct FittedTrial<'a> {
    pub trial: &'a TrialEntries,
    pub models: TrialModels<'a>,
    pub fit: TrialFit,
}

/// Of the clones, without weights. All are there on the index day, though some deviate on it.
pub fn unweighted_curves(input: &Input, trial: &TrialEntries) -> [GroupCurve; 2] {
    TrialArm::BOTH.map(|arm| {
        let clones = Vec::from_iter(trial.entries.iter().map(|entry| {
            let (end, ending) = entry.end_of_clone(arm, trial.grace);
            FollowedRow {
                person: input.frame.person[first_row(entry)],
                cluster: entry.person,
                spell: Spell { start: -1, end, ending, weight: 1.0 },
            }
        }));
        GroupCurve::new(input, &clones, false, 0)
    })
}

impl FittedTrial<'_> {
    pub fn weigh(&self, input: &Input, curves: &mut [GroupCurve; 2], axis: &TimeAxis, seed: u64) {
        let times = axis.times.iter().map(|(_, day)| *day);
        let followed = self.trial.entries.iter().map(|entry| entry.last_day()).max().unwrap_or(0);
        let last_day = times.fold(axis.last_day, i32::max).min(followed);
        let resamples = input.analysis.count(RESAMPLES.name) as usize;
        let weighted = self.models.curves(&self.fit, last_day, resamples, seed);
        for ((curve, weighted), arm) in curves.iter_mut().zip(weighted).zip(TrialArm::BOTH) {
            curve.weigh(weighted, self.obstacles(arm, axis));
        }
    }

    /// Each with the first day on which it holds.
    fn obstacles(&self, arm: TrialArm, axis: &TimeAxis) -> Vec<(i32, &'static str)> {
        let TrialEntries { entries, grace } = self.trial;
        let people = entries.chunk_by(|one, other| one.person == other.person);
        let starters = people
            .clone()
            .filter(|of_person| of_person.iter().any(|entry| entry.start_within(*grace).is_some()));
        if arm == TrialArm::Treated && starters.count() < LEAST_FOLLOWERS {
            return vec![(0, FEW_STARTS)];
        }
        let mut last_days = Vec::from_iter(people.filter_map(|of_person| {
            of_person.iter().map(|entry| entry.end_of_clone(arm, *grace).0).max()
        }));
        last_days.sort_unstable();
        let too_few_from = last_days.iter().nth_back(LEAST_FOLLOWERS - 1).map_or(0, |day| day + 1);
        let mut obstacles = vec![(too_few_from, FEW_FOLLOWERS)];
        if self.models.share_separated(&self.fit, arm) > MOST_SEPARATED {
            obstacles.push((0, if arm == TrialArm::Treated { NEVER_START } else { ALWAYS_START }));
        }
        obstacles.extend(self.first_day_of_low_weights(arm, axis).map(|day| (day, LOW_WEIGHTS)));
        obstacles
    }

    /// Among the days of the tables and of the axis.
    fn first_day_of_low_weights(&self, arm: TrialArm, axis: &TimeAxis) -> Option<i32> {
        // Days on which no one starts lose weight, but alike for all values of the confounders.
        let attainable = match arm {
            TrialArm::Treated => self.models.share_of_days_with_starts(&self.fit),
            TrialArm::Untreated => 1.0,
        };
        let times = axis.times.iter().map(|(_, day)| *day);
        let days = times.chain(axis.ticks.iter().map(|tick| tick.day));
        let mean_on = |day| self.models.weights_on(&self.fit, arm, day).mean;
        days.filter(|day| mean_on(*day) < LEAST_MEAN_WEIGHT * attainable).min()
    }
}

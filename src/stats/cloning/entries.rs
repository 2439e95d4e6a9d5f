//! An entry, and what becomes of its two clones.

use crate::stats::SpellEnding;
use crate::stats::model::daily_hazard::WaitingTime;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TrialArm {
    Untreated,
    Treated,
}

#[derive(Debug, Clone)]
pub struct TrialEntry {
    /// Counts from 0. A person's entries are resampled together.
    pub person: u32,
    /// In order, from day 0 to the last day at risk.
    pub pieces: Vec<TrialPiece>,
    /// On the last day at risk.
    pub ending: SpellEnding,
    /// The day of the first treatment. It is before the last day at risk.
    pub start: Option<i32>,
    /// After a start within the grace period, the first day off treatment. It is before the last too.
    pub stop: Option<i32>,
}

/// Days with one row of covariates.
#[derive(Debug, Clone, Copy)]
pub struct TrialPiece {
    pub row: u32,
    pub first: i32,
    pub last: i32,
}

impl TrialArm {
    pub const BOTH: [TrialArm; 2] = [TrialArm::Untreated, TrialArm::Treated];
}

impl TrialEntry {
    pub fn last_day(&self) -> i32 {
        self.pieces.last().map_or(0, |piece| piece.last)
    }

    pub fn start_within(&self, grace: i32) -> Option<i32> {
        self.start.filter(|day| *day <= grace)
    }

    /// The day on which a clone leaves its strategy, which is its last at risk.
    pub fn deviation(&self, arm: TrialArm, grace: i32) -> Option<i32> {
        match arm {
            TrialArm::Untreated => self.start,
            TrialArm::Treated if self.start_within(grace).is_some() => self.stop,
            TrialArm::Treated => (self.last_day() > grace).then_some(grace),
        }
    }

    /// A clone's last day at risk, and how that ends.
    pub fn end_of_clone(&self, arm: TrialArm, grace: i32) -> (i32, SpellEnding) {
        let deviation = self.deviation(arm, grace);
        deviation.map_or((self.last_day(), self.ending), |day| (day, SpellEnding::Censored))
    }

    /// The days on which it could start.
    pub(super) fn times_to_start(&self) -> impl Iterator<Item = WaitingTime> {
        self.waiting_times(0, 0, self.start)
    }

    /// The days on which it could stop, counted from its `start`.
    pub(super) fn times_to_stop(&self, start: i32) -> impl Iterator<Item = WaitingTime> {
        self.waiting_times(start, start + 1, self.stop)
    }

    fn waiting_times(
        &self,
        origin: i32,
        first: i32,
        event: Option<i32>,
    ) -> impl Iterator<Item = WaitingTime> {
        let last = event.unwrap_or(self.last_day() - 1);
        let pieces = self.pieces.iter().map(move |piece| WaitingTime {
            row: piece.row,
            person: self.person,
            first: piece.first.max(first) - origin,
            last: piece.last.min(last) - origin,
            has_event: event.is_some() && piece.last >= last,
        });
        pieces.filter(|time| time.first <= time.last)
    }
}

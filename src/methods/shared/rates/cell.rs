//! The time, events and people of one group, in one stratum or in all.

use crate::base::count::Count;
use crate::base::members::Members;
use crate::methods::shared::totals::PersonTotal;
use crate::stats::standardisation::StratumTotal;

/// Unweighted.
pub struct RateCounts {
    pub size: Members,
    pub events: Members,
    pub days: PersonTotal,
}

#[derive(Clone, Copy, Default)]
pub(super) struct StratumCell {
    pub total: StratumTotal,
    pub people: u32,
    /// Those of them who have an event.
    pub cases: u32,
    /// The latest person of each, counted from 1.
    latest: u32,
    latest_case: u32,
}

impl StratumCell {
    pub fn of_group(total: StratumTotal, size: &Count, events: &Count) -> StratumCell {
        let [people, cases] = [size, events].map(|count| count.people as u32);
        StratumCell { total, people, cases, ..StratumCell::default() }
    }

    #[inline]
    pub fn count(&mut self, person: u32) {
        self.people += u32::from(std::mem::replace(&mut self.latest, person + 1) != person + 1);
    }

    pub fn count_case(&mut self, person: u32) {
        self.cases += u32::from(std::mem::replace(&mut self.latest_case, person + 1) != person + 1);
    }
}

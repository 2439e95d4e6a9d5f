//! An estimate that is made of the counts of strata, which no table shows.

use super::cell::StratumCell;
use crate::base::count::Count;
use crate::results::{Basis, CellId, Draft, Format, Policy, Scale};

/// A stratum dominates an estimate if so many of its events would move that by a standard error.
const DOMINANT_EVENTS: f64 = 3.0;

/// How far the digits of a weighted sum of events could tell a small count of one stratum.
#[derive(Clone, Copy, Default)]
pub(super) struct EventInfluence {
    /// The most that one case adds, if any stratum has few people, few cases or few others. With the
    /// total known, a case less there is a case more in another stratum, whose weight may be greater.
    pub shift: f64,
    /// The people of a stratum who are so few, and weigh so much, that no rounding would hide them.
    pub dominant_few: Option<u32>,
}

pub(super) fn has_small_count(cell: &StratumCell, policy: Policy) -> bool {
    let counts = [cell.people, cell.cases, cell.people - cell.cases];
    counts.into_iter().any(|people| policy.is_small(people.into()))
}

impl EventInfluence {
    /// Each stratum comes with the weight of its events. `se` is that of the sum.
    pub fn of<'c>(
        strata: impl Iterator<Item = (f64, &'c StratumCell)> + Clone,
        se: f64,
        policy: Policy,
    ) -> EventInfluence {
        match strata.clone().any(|(_, cell)| has_small_count(cell, policy)) {
            true => EventInfluence::with_small_count(strata, se, policy),
            false => EventInfluence::default(),
        }
    }

    /// For strata that have a small count, or are sums of some that do.
    pub fn with_small_count<'c>(
        strata: impl Iterator<Item = (f64, &'c StratumCell)>,
        se: f64,
        policy: Policy,
    ) -> EventInfluence {
        let is_small = |people: u32| policy.is_small(people.into());
        let mut influence = EventInfluence::default();
        for (weight, &StratumCell { total, people, cases, .. }) in strata {
            let of_a_case = total.events / f64::from(cases.max(1));
            let shift = weight * total.largest_weight.max(of_a_case);
            if cases > 0 || is_small(people) {
                influence.shift = influence.shift.max(shift);
            }
            if is_small(people) && DOMINANT_EVENTS * shift > se {
                influence.dominant_few = Some(people);
            }
        }
        influence
    }

    pub fn scaled(self, factor: f64) -> EventInfluence {
        EventInfluence { shift: self.shift * factor.abs(), ..self }
    }

    pub fn or(self, other: EventInfluence) -> EventInfluence {
        let dominant_few = self.dominant_few.or(other.dominant_few);
        EventInfluence { shift: self.shift.max(other.shift), dominant_few }
    }

    /// The same, resting on any dominant few.
    pub fn basis(self, basis: &Basis, draft: &mut Draft) -> Basis {
        let few = self.dominant_few.map(|people| draft.count(Count::of_people(people.into())));
        let mut basis = basis.clone();
        basis.rests_on.extend(few);
        basis
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct StratifiedEstimate {
    /// With its 95% limits.
    pub interval: [Option<f64>; 3],
    /// These two are on one scale, which for a ratio is the logarithm's.
    pub se: f64,
    pub influence: EventInfluence,
}

impl StratifiedEstimate {
    pub fn write(
        &self,
        scale: Scale,
        people: u64,
        basis: &Basis,
        draft: &mut Draft,
    ) -> [CellId; 3] {
        let format = if scale == Scale::Difference { Format::Decimals(1) } else { Format::Ratio };
        let basis = self.influence.basis(basis, draft);
        let cells = draft.interval(self.interval, scale, people.max(1), format, &basis);
        cells.iter().for_each(|cell| draft.hide_small_count(*cell, self.influence.shift / self.se));
        cells
    }
}

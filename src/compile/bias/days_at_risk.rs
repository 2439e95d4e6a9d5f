//! Whether a limit on the days of an outcome can fall within its time at risk.

use super::compared_days::{ComparedDays, DayComparison, DayLimit, NamedDays};
use crate::base::day::Day;
use crate::plan::reach::{CohortReach, Reach};
use crate::plan::*;

/// A day, as in [`ComparedDays`]: a base, and the days from it.
type PlacedDay = (Option<NodeId>, i64);

/// The time at risk, for the rules of one cohort in a lineage.
pub struct DaysAtRisk<'c, 'a> {
    reach: &'c Reach<'a>,
    /// From the lowest cohort's index. The index day itself has rules of its own.
    first_day: i64,
    /// The lowest cohort's index is no earlier than any of these.
    starts: Vec<PlacedDay>,
    /// No day after any of these is at risk.
    ends: Vec<PlacedDay>,
    /// The node `index` and its day, where that is a fixed date.
    fixed_index: Option<(NodeId, i64)>,
}

/// The position of the cohort that gives a level its index.
pub fn indexing_level(levels: &[CohortReach], level: usize) -> Option<usize> {
    (level..levels.len()).find(|at| levels[*at].cohort.index.is_some())
}

impl<'c, 'a> DaysAtRisk<'c, 'a> {
    pub fn new(
        graph: &Graph,
        outcome: &FollowUpRequest,
        levels: &'c [CohortReach<'a>],
        level: usize,
    ) -> Self {
        let placed = |id: NodeId| {
            let days = NamedDays::default().days(graph, id);
            (days.base, days.shift)
        };
        let index_of = |at: usize| Some(levels[indexing_level(levels, at)?].cohort.index?.events);
        let index = graph.find(Op::Entry(EntryField::Index), Type::Date);
        let fixed_index = index.zip(index_of(level).map(placed));
        let fixed_index =
            fixed_index.and_then(|(index, (base, day))| base.is_none().then_some((index, day)));

        let own_index = index_of(0).filter(|events| !graph[*events].grain.is_per_entry());
        let shares_index = |at: usize| indexing_level(levels, at) == indexing_level(levels, level);
        let mut ends = Vec::new();
        for (at, CohortReach { cohort, index_day, .. }) in levels.iter().enumerate() {
            let dates = cohort.stated_ends.iter().flat_map(|end| graph.earliest_of(*end));
            for date in dates {
                let (base, days) = placed(date);
                let is_own = cohort.merging.is_none();
                if !graph[date].grain.is_per_entry() || is_own && shares_index(at) {
                    ends.push((base, days));
                } else if is_own && shares_index(0) && base == index {
                    ends.push((base, days + index_day));
                }
            }
        }
        ends.extend(graph.find(Op::Entry(EntryField::Exit), Type::Date).map(placed));
        let risk_to = outcome.risk_to.filter(|_| shares_index(0));
        ends.extend(index.zip(risk_to).map(|(id, step)| (Some(id), step.nominal_days().into())));
        DaysAtRisk {
            reach: &levels[level].reach,
            first_day: outcome.risk_from.nominal_days().max(1).into(),
            starts: own_index.map(placed).into_iter().collect(),
            ends,
            fixed_index,
        }
    }

    /// Whether a condition is decided before the first day at risk.
    pub fn is_settled(&self, condition: NodeId) -> bool {
        self.reach.of(condition) < self.first_day
    }

    /// Whether a comparison can treat two of its subject's days at risk differently. `all` are those
    /// of the same rule.
    pub fn is_divided_by(&self, comparison: &DayComparison, all: &[DayComparison]) -> bool {
        let DayComparison { subject, other, limits } = comparison;
        let is_earlier = subject.base.is_some_and(|id| self.reach.latest(id) < self.first_day);
        let divides = |limit: &DayLimit| {
            self.holds(other, limit.day) && !is_taken_over(comparison, *limit, all)
        };
        !is_earlier && limits.as_ref().is_none_or(|limits| limits.iter().any(divides))
    }

    /// Whether the day that lies so long after the base of `days`, and the next, can both be at risk.
    fn holds(&self, days: &ComparedDays, after: i64) -> bool {
        let latest = match days.base {
            Some(base) => self.reach.latest(base) + after,
            None => self.reach.latest_fixed(Day::since_1970(after)),
        };
        let day = self.by_calendar((days.base, after));
        let days_from = |other: &PlacedDay| {
            let other = self.by_calendar(*other);
            (other.0 == day.0).then_some(day.1 - other.1)
        };
        let from_index = self.starts.iter().filter_map(days_from).fold(latest, i64::min);
        from_index >= self.first_day && self.ends.iter().filter_map(days_from).all(|days| days < 0)
    }

    fn by_calendar(&self, (base, days): PlacedDay) -> PlacedDay {
        match self.fixed_index {
            Some((index, day)) if base == Some(index) => (None, day + days),
            _ => (base, days),
        }
    }
}

/// Whether other records count from a date on which these stop, or up to one on which they start,
/// as where one system of codes follows another.
fn is_taken_over(comparison: &DayComparison, limit: DayLimit, all: &[DayComparison]) -> bool {
    let dated = Vec::from_iter(all.iter().filter(|it| it.other.base.is_none()));
    let day = limit.day + i64::from(limit.closes);
    let holds_day = |origins| {
        let own = dated.iter().filter(|it| it.subject.origins == origins);
        let mut limits = own.flat_map(|it| it.limits.iter().flatten());
        limits.all(|limit| (day <= limit.day) == limit.closes)
    };
    let mut others = dated.iter().map(|it| &it.subject.origins);
    comparison.other.base.is_none()
        && others
            .any(|origins| *origins != comparison.subject.origins && holds_day(origins.clone()))
}

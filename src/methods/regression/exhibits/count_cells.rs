//! A regression's counts as cells of a draft.

use crate::methods::regression::estimation::{GroupCounts, Response};
use crate::methods::shared::rows::partition_repeated_events;
use crate::phrase;
use crate::results::{CellId, CountId, Draft, Keep, Phrase};

pub const COUNT_COLUMNS: [&str; 3] = ["n", "events", "person_years"];

/// The counts of one group of rows.
#[derive(Clone)]
pub struct CountCells {
    pub size: CountId,
    /// The entries without the outcome, and those with it.
    pub by_outcome: [CountId; 2],
    pub repeated_events: Option<CountId>,
    /// None for a measurement.
    pub events: Option<CellId>,
    pub person_years: Option<CellId>,
    pub people: u64,
    pub has_few_clusters: bool,
}

impl CountCells {
    pub fn new(
        draft: &mut Draft,
        response: &Response,
        counts: &GroupCounts,
        size: CountId,
        by_outcome: [CountId; 2],
        repeated_events: Option<CountId>,
    ) -> CountCells {
        let cases = by_outcome[1];
        let events = match (response, &counts.total) {
            (Response::Measurement, _) => None,
            (_, Some(total)) => Some(total.write_count(draft, size, cases)),
            _ => Some(repeated_events.unwrap_or(cases).into()),
        };
        let person_years =
            counts.person_years.as_ref().map(|years| years.write(draft, size, cases));
        CountCells {
            size,
            by_outcome,
            repeated_events,
            events,
            person_years,
            people: counts.size.people,
            has_few_clusters: counts.has_few_clusters,
        }
    }

    /// Adds the counts of groups that together hold all rows of this one.
    pub fn divide(
        &self,
        draft: &mut Draft,
        response: &Response,
        groups: &[GroupCounts],
    ) -> Vec<CountCells> {
        let sizes = groups.iter().map(|group| &group.size);
        let (sizes, lines) =
            if sizes.clone().map(|size| size.rows).sum::<u64>() == draft.rows(self.size) {
                let sizes = draft.partition(self.size, sizes);
                let cells = Vec::from_iter(groups.iter().flat_map(|group| &group.by_outcome));
                let lines = draft.cross(&sizes, &self.by_outcome, &cells);
                (sizes, lines)
            } else {
                // An entry that changes group is in several, so only the events add up.
                let sizes = Vec::from_iter(sizes.map(|size| draft.count(size)));
                let pairs = sizes.iter().zip(groups);
                let lines = Vec::from_iter(
                    pairs.map(|(size, group)| draft.partition(*size, &group.by_outcome)),
                );
                if self.repeated_events.is_none() {
                    draft.sum(self.by_outcome[1], lines.iter().map(|line| line[1]));
                }
                (sizes, lines)
            };
        // Every estimate of a variable would be coarsened with its reference.
        for count in lines.iter().take(1).flatten().chain(sizes.first()) {
            draft.keep(*count, Keep::Margin);
        }
        let events = groups.iter().filter_map(|group| group.repeated_events.as_ref());
        let events =
            self.repeated_events.map(|total| partition_repeated_events(draft, total, events));
        Vec::from_iter(groups.iter().enumerate().map(|(at, counts)| {
            let repeated = events.as_ref().map(|events| events[at]);
            CountCells::new(
                draft,
                response,
                counts,
                sizes[at],
                [lines[at][0], lines[at][1]],
                repeated,
            )
        }))
    }

    /// `12 / 345`, or the size alone.
    pub fn phrase(&self) -> Phrase {
        match self.events {
            Some(events) => phrase![events, " / ", self.person_years.unwrap_or(self.size.into())],
            None => phrase![self.size],
        }
    }

    /// Its size, events and person-years, as far as it has them, under these names.
    pub fn fields(&self, names: [&'static str; 3]) -> Vec<(&'static str, CellId)> {
        let cells = [Some(self.size.into()), self.events, self.person_years];
        names.into_iter().zip(cells).filter_map(|(name, cell)| Some((name, cell?))).collect()
    }
}

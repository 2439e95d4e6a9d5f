//! Statistics of a value that is worked out for each event, as in `sum(A.value * A.quantity)`.

use std::ops::Range;

use super::domain::{Domain, NodeValues};
use super::events::TESTED_AT_ONCE;
use super::summaries::summarise;
use crate::base::day::Day;
use crate::base::decimal;
use crate::plan::{EventStatistic, NodeId, Type};

impl<'a> Domain<'_, 'a> {
    pub(super) fn summarise(
        &self,
        events: NodeId,
        level: u8,
        value: NodeId,
        statistic: EventStatistic,
    ) -> NodeValues<'a> {
        let events = self.events(events);
        let mut results = Vec::with_capacity(self.rows());
        while results.len() < self.rows() {
            let mut members = Vec::new();
            let mut owners = Vec::new();
            let mut places = Vec::new();
            for row in results.len()..self.rows() {
                places.push(members.len()..members.len() + events.of(row).len());
                members.extend(events.of(row));
                owners.resize(members.len(), row as u32);
                if members.len() >= TESTED_AT_ONCE {
                    break;
                }
            }
            let values = self.tested(level, &members, &owners).values(value);
            results.extend(places.into_iter().map(|places| of_places(statistic, &values, places)));
        }
        let is_of_dates = self.shared.extraction.graph[value].kind == Type::Date;
        if is_of_dates && statistic != EventStatistic::Distinct {
            NodeValues::Dates(self.each_row(|row| Some(Day::since_1970(results[row]? as i64))))
        } else {
            NodeValues::Numbers(results.into())
        }
    }
}

/// A date counts as its number of days, and a condition as 0 or 1.
fn of_places(statistic: EventStatistic, values: &NodeValues, places: Range<usize>) -> Option<f64> {
    let mut known: Vec<f64> = match values {
        NodeValues::Numbers(numbers) => numbers[places].iter().flatten().copied().collect(),
        NodeValues::Dates(days) => {
            days[places].iter().flatten().map(|day| day.number().into()).collect()
        }
        NodeValues::Truths(truths) => {
            truths[places].iter().flatten().map(|truth| f64::from(*truth)).collect()
        }
        NodeValues::Texts(texts) => {
            let mut different = Vec::from_iter(texts[places].iter().flatten());
            different.sort_unstable();
            different.dedup();
            return Some(different.len() as f64);
        }
        NodeValues::Events(_) => unreachable!("the compiler checks types"),
    };
    match statistic {
        EventStatistic::Summary(summary) => {
            summarise(summary, &mut known).filter(|result| result.is_finite())
        }
        EventStatistic::Distinct => {
            known.sort_unstable_by(f64::total_cmp);
            known.dedup_by(|one, other| decimal::compare(*one, *other).is_eq());
            Some(known.len() as f64)
        }
    }
}

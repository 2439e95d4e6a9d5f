//! Statistics of a value that is worked out for each event, as in `sum(A.value * A.quantity)`.

use std::ops::Range;

use super::crowded::SharedEvents;
use super::domain::{Domain, NodeValues};
use super::event_sets::EventSets;
use super::events::TESTED_AT_ONCE;
use super::range_index::{RangeIndex, summarise};
use crate::base::day::Day;
use crate::base::decimal;
use crate::plan::{EventStatistic, NodeId, Type};

/// An index costs about so many passes over its values.
const LEAST_SHARING: usize = 16;

impl<'a> Domain<'_, 'a> {
    pub(super) fn summarise(
        &self,
        events: NodeId,
        level: u8,
        value: NodeId,
        statistic: EventStatistic,
    ) -> NodeValues<'a> {
        let shared = match self.crowded_parts(events).as_deref() {
            Some([only]) => self.summarise_shared(only, level, value, statistic),
            _ => None,
        };
        let results = shared
            .unwrap_or_else(|| self.summarise_rows(&self.events(events), level, value, statistic));
        let is_of_dates = self.shared.extraction.graph[value].kind == Type::Date;
        if is_of_dates && statistic != EventStatistic::Distinct {
            NodeValues::Dates(self.each_row(|row| Some(Day::since_1970(results[row]? as i64))))
        } else {
            NodeValues::Numbers(results.into())
        }
    }

    /// From an index of the values, if the rows share enough of them.
    fn summarise_shared(
        &self,
        events: &EventSets,
        level: u8,
        value: NodeId,
        statistic: EventStatistic,
    ) -> Option<Vec<Option<f64>>> {
        let SharedEvents { of_groups, places } = self.share_events(events, level, value);
        let [shared, unshared] =
            [&of_groups, events].map(|it| it.iter().map(<[_]>::len).sum::<usize>());
        if unshared < LEAST_SHARING * shared {
            return None;
        }
        let owners =
            of_groups.iter().zip(0..).flat_map(|(events, row)| events.iter().map(move |_| row));
        let owners = Vec::from_iter(owners);
        let members = Vec::from_iter(of_groups.iter().flatten().copied());
        let numbers = as_numbers(&self.tested(level, &members, &owners).values(value), 0..shared);
        Some(match statistic {
            EventStatistic::Summary(summary) => {
                let index = RangeIndex::new(numbers.iter().copied());
                let results = places.into_iter().map(|places| index.summarise(summary, places));
                results.map(|result| result.filter(|result| result.is_finite())).collect()
            }
            // A value counts where it is new: where its earlier place lies before the range.
            EventStatistic::Distinct => {
                let index = RangeIndex::new(earlier_places(&numbers).into_iter());
                let counts =
                    places.into_iter().map(|it| index.count_below(it.clone(), it.start as f64));
                counts.map(|count| Some(count as f64)).collect()
            }
        })
    }

    fn summarise_rows(
        &self,
        events: &EventSets,
        level: u8,
        value: NodeId,
        statistic: EventStatistic,
    ) -> Vec<Option<f64>> {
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
        results
    }
}

/// A date is its number of days, a condition 0 or 1, and a text its rank.
fn as_numbers(values: &NodeValues, places: Range<usize>) -> Vec<Option<f64>> {
    match values {
        NodeValues::Numbers(numbers) => numbers[places].to_vec(),
        NodeValues::Dates(days) => {
            days[places].iter().map(|day| Some((*day)?.number().into())).collect()
        }
        NodeValues::Truths(truths) => {
            truths[places].iter().map(|truth| truth.map(f64::from)).collect()
        }
        NodeValues::Texts(texts) => {
            let mut sorted = Vec::from_iter(texts[places.clone()].iter().flatten());
            sorted.sort_unstable();
            let ranks = texts[places].iter().map(|text| {
                text.as_ref().map(|text| sorted.partition_point(|other| *other < text) as f64)
            });
            ranks.collect()
        }
        NodeValues::Events(_) => unreachable!("the compiler checks types"),
    }
}

/// For each known number, the latest earlier place that has the same, or −1.
fn earlier_places(numbers: &[Option<f64>]) -> Vec<Option<f64>> {
    let mut known =
        Vec::from_iter(numbers.iter().zip(0..).filter_map(|(it, at)| Some(((*it)?, at))));
    known.sort_unstable_by(|one: &(f64, usize), other| one.0.total_cmp(&other.0));
    let mut earlier = vec![None; numbers.len()];
    for same in known.chunk_by_mut(|one, other| decimal::compare(one.0, other.0).is_eq()) {
        same.sort_unstable_by_key(|(_, place)| *place);
        same.iter().fold(-1.0, |before, (_, place)| {
            earlier[*place] = Some(before);
            *place as f64
        });
    }
    earlier
}

fn of_places(statistic: EventStatistic, values: &NodeValues, places: Range<usize>) -> Option<f64> {
    let mut known = Vec::from_iter(as_numbers(values, places).into_iter().flatten());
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

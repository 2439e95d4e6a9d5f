//! The sequence ratio that trends in use would give by themselves. Every start of the drug is paired
//! with every start of the marker within the gap, whoever's they are.

use std::collections::BTreeSet;

use rayon::prelude::*;

pub(super) struct MarkerCalendar {
    /// Those on which any marker starts, in order.
    days: Vec<i32>,
    /// For each marker, positions among those days, each with its number of starts.
    starts: Vec<Vec<(u32, u32)>>,
}

fn sorted_days(starts: &[(u32, i32)]) -> Vec<i32> {
    let mut days = Vec::from_iter(starts.iter().map(|(_, day)| *day));
    days.sort_unstable();
    days
}

impl MarkerCalendar {
    /// From each marker's starts, as rows with their days.
    pub fn new(markers: &[Vec<(u32, i32)>]) -> MarkerCalendar {
        let by_day = markers.par_iter().map(|starts| {
            let days = sorted_days(starts);
            Vec::from_iter(days.chunk_by(i32::eq).map(|same| (same[0], same.len() as u32)))
        });
        let by_day: Vec<Vec<(i32, u32)>> = by_day.collect();
        let days = BTreeSet::from_iter(by_day.iter().flatten().map(|(day, _)| *day));
        let days = Vec::from_iter(days);
        let starts = by_day.into_par_iter().map(|of_marker| {
            let position = |day| days.partition_point(|other| *other < day) as u32;
            of_marker.into_iter().map(|(day, count)| (position(day), count)).collect()
        });
        MarkerCalendar { starts: starts.collect(), days }
    }

    /// For each of its days, the drug's starts within the gap before it, and those within the gap after.
    pub fn starts_nearby(&self, drug: &[(u32, i32)], max_gap: i32) -> Vec<[u32; 2]> {
        let sorted_days = sorted_days(drug);
        // The starts up to each of four days, which all rise with the marker's day.
        let mut through = [0; 4];
        Vec::from_iter(self.days.iter().map(|day| {
            let lasts =
                [(day - 1).saturating_sub(max_gap), day - 1, *day, day.saturating_add(max_gap)];
            for (count, last) in through.iter_mut().zip(lasts) {
                *count += sorted_days[*count..].iter().take_while(|start| **start <= last).count();
            }
            [through[1] - through[0], through[3] - through[2]].map(|count| count as u32)
        }))
    }

    /// `None` where one order cannot occur.
    pub fn null_ratio(&self, marker: usize, nearby: &[[u32; 2]]) -> Option<f64> {
        let mut pairs = [0_u64; 2];
        for (day, count) in &self.starts[marker] {
            let [before, after] = nearby[*day as usize];
            pairs[0] += u64::from(*count) * u64::from(before);
            pairs[1] += u64::from(*count) * u64::from(after);
        }
        (!pairs.contains(&0)).then(|| pairs[0] as f64 / pairs[1] as f64)
    }
}

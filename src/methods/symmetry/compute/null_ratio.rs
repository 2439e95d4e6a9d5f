//! The sequence ratio that trends in use would give by themselves. Every start of the drug is paired
//! with every start of the marker within the gap, whoever's they are.
//!
//! For each day, a table has one item's starts within the gap before it and after it. The other
//! item's days are looked up in that, which is quickest if it is the rarer of the two.

use rayon::prelude::*;

use super::starts::RowStart;
use crate::base::numbers::positions_where;
use crate::stats::lanes::vectorised;

/// So many items share a table, so that one look-up serves them all.
const TABLED_AT_ONCE: usize = 16;

/// For each item of a table, its starts before a day and those after.
type NearbyStarts = [[u32; TABLED_AT_ONCE]; 2];

pub(super) struct StartCalendar {
    /// For each item, positions among the days on which any starts, each with its number of starts.
    starts: Vec<Vec<(u32, u32)>>,
    /// For each of those days, the positions at which its gap opens and closes.
    gaps: Vec<[usize; 2]>,
}

impl StartCalendar {
    /// From each item's starts.
    pub fn new(items: &[&[RowStart]], max_gap: i32) -> StartCalendar {
        let all_days = items.iter().flat_map(|starts| starts.iter().map(|(_, day)| *day));
        let first = all_days.clone().min().unwrap_or(0);
        let last = all_days.clone().max().unwrap_or(0);
        let mut positions = vec![0; last.abs_diff(first) as usize + 1];
        all_days.for_each(|day| positions[day.abs_diff(first) as usize] = 1);
        let days = positions_where(&positions, |mark| *mark == 1);
        days.iter().zip(0..).for_each(|(day, position)| positions[*day as usize] = position);

        let starts = items.par_iter().map(|starts| {
            let mut counts = vec![0_u32; days.len()];
            starts.iter().for_each(|(_, day)| counts[positions[day.abs_diff(first) as usize]] += 1);
            let filled = positions_where(&counts, |count| *count > 0);
            filled.into_iter().map(|at| (at, counts[at as usize])).collect()
        });
        let gaps = days.iter().map(|day| {
            let opens = days.partition_point(|other| *other < day.saturating_sub(max_gap as u32));
            [opens, days.partition_point(|other| *other <= day.saturating_add(max_gap as u32))]
        });
        StartCalendar { starts: starts.collect(), gaps: gaps.collect() }
    }

    /// For some pairs of items, the pairings in which the first starts earlier, and those in which it
    /// starts later.
    pub fn pairings(&self, pairs: &[[u32; 2]]) -> Vec<[u64; 2]> {
        let mut by_size = Vec::from_iter(0..self.starts.len());
        by_size.sort_by_key(|item| std::cmp::Reverse(self.starts[*item].len()));
        let mut ranks = vec![0; by_size.len()];
        by_size.iter().enumerate().for_each(|(rank, item)| ranks[*item] = rank);
        let ranks_of = |pair: &[u32; 2]| pair.map(|item| ranks[item as usize]);

        // For each table, whether some pair looks each item up in it.
        let mut is_wanted = vec![Vec::new(); by_size.len().div_ceil(TABLED_AT_ONCE)];
        for [one, other] in pairs.iter().map(ranks_of) {
            let of_table = &mut is_wanted[one.min(other) / TABLED_AT_ONCE];
            of_table.resize(of_table.len().max(one.max(other) + 1), false);
            of_table[one.max(other)] = true;
        }
        let tables =
            by_size.par_chunks(TABLED_AT_ONCE).zip(is_wanted).map(|(tabled, is_wanted)| {
                let wanted = positions_where(&is_wanted, |is_wanted| *is_wanted);
                let table = if wanted.is_empty() { Vec::new() } else { self.nearby_starts(tabled) };
                let sums = wanted.iter().map(|rank| self.look_up(by_size[*rank as usize], &table));
                (Vec::from_iter(sums), wanted)
            });
        let tables: Vec<_> = tables.collect();
        let pairings = pairs.par_iter().map(ranks_of).map(|[one, other]| {
            let (sums, wanted) = &tables[one.min(other) / TABLED_AT_ONCE];
            let sums = &sums[wanted.partition_point(|rank| (*rank as usize) < one.max(other))];
            let [before, after] = sums.each_ref().map(|side| side[one.min(other) % TABLED_AT_ONCE]);
            if one <= other { [before, after] } else { [after, before] }
        });
        pairings.collect()
    }

    fn nearby_starts(&self, items: &[usize]) -> Vec<NearbyStarts> {
        let mut earlier = vec![[0_u32; TABLED_AT_ONCE]; self.gaps.len() + 1];
        for (lane, item) in items.iter().enumerate() {
            for (day, count) in &self.starts[*item] {
                earlier[*day as usize + 1][lane] = *count;
            }
        }
        for day in 1..earlier.len() {
            earlier[day] = std::array::from_fn(|lane| earlier[day - 1][lane] + earlier[day][lane]);
        }
        let between = |from: usize, to: usize| -> [u32; TABLED_AT_ONCE] {
            std::array::from_fn(|lane| earlier[to][lane] - earlier[from][lane])
        };
        let days = self.gaps.iter().enumerate();
        days.map(|(day, [opens, closes])| [between(*opens, day), between(day + 1, *closes)])
            .collect()
    }

    /// The sums of a table over an item's starts.
    fn look_up(&self, item: usize, table: &[NearbyStarts]) -> [[u64; TABLED_AT_ONCE]; 2] {
        vectorised(
            #[inline(always)]
            || {
                let mut sums = [[0; TABLED_AT_ONCE]; 2];
                for (day, count) in &self.starts[item] {
                    let nearby = table[*day as usize].as_flattened();
                    for (sum, nearby) in sums.as_flattened_mut().iter_mut().zip(nearby) {
                        *sum += u64::from(*count) * u64::from(*nearby);
                    }
                }
                sums
            },
        )
    }
}

/// From the pairings with the drug first and with the marker first. `None` where one order cannot occur.
pub(super) fn null_ratio(pairings: [u64; 2]) -> Option<f64> {
    (!pairings.contains(&0)).then(|| pairings[0] as f64 / pairings[1] as f64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::mix;

    #[test]
    fn pairings_are_those_of_every_start_with_every_other() {
        let items = Vec::from_iter((0..40).map(|item: u64| {
            let days = (0..mix(item) % 30).map(|at| (mix(item << 8 | at) % 50) as i32 - 20);
            Vec::from_iter(days.map(|day| (0, 3 * day)))
        }));
        let pairs = (0..40).flat_map(|one| (0..40).map(move |other| [one, other]));
        let pairs = Vec::from_iter(pairs.filter(|[one, other]| (one + 2 * other) % 5 != 1));
        for max_gap in [0, 9, 10, i32::MAX] {
            let calendar =
                StartCalendar::new(&Vec::from_iter(items.iter().map(Vec::as_slice)), max_gap);
            for (pair, found) in pairs.iter().zip(calendar.pairings(&pairs)) {
                let [one, other] = pair.map(|item| &items[item as usize]);
                let gaps =
                    one.iter().flat_map(|(_, day)| other.iter().map(move |(_, it)| it - day));
                let expected = [1, -1].map(|sign| {
                    gaps.clone().filter(|gap| (1..=max_gap).contains(&(sign * gap))).count() as u64
                });
                assert_eq!(found, expected, "{pair:?} within {max_gap} days");
            }
        }
    }
}

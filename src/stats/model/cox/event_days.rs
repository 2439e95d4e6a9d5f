//! Places spells among the days that have an event, in a time that is linear in their number.

use crate::stats::spell::Spell;

/// Finds where a day falls among some sorted pairs of a stratum and a day.
pub(super) struct DayPositions<'k> {
    keys: &'k [(u32, i32)],
    /// The day before the first of any key, and the last.
    range: [i32; 2],
    /// The answer for each stratum and each day of that range. Empty where it would be too long.
    table: Vec<u32>,
}

impl<'k> DayPositions<'k> {
    pub fn new(keys: &'k [(u32, i32)], spells: usize) -> Self {
        let days = keys.iter().map(|(_, day)| *day);
        let range = [days.clone().min().map_or(0, |first| first - 1), days.max().unwrap_or(0)];
        let strata = keys.last().map_or(0, |(last, _)| *last as usize + 1);
        let mut table = Vec::new();
        if strata * (range[1].abs_diff(range[0]) as usize + 1) <= 2 * spells {
            let mut position = 0;
            for key in
                (0..strata as u32).flat_map(|at| (range[0]..=range[1]).map(move |day| (at, day)))
            {
                position += usize::from(keys.get(position) == Some(&key));
                table.push(position as u32);
            }
        }
        DayPositions { keys, range, table }
    }

    /// How many keys are no later than this one.
    #[inline]
    pub fn after(&self, stratum: u32, day: i32) -> u32 {
        let [first, last] = self.range;
        let width = last.abs_diff(first) as usize + 1;
        let at = stratum as usize * width + day.clamp(first, last).abs_diff(first) as usize;
        let search = || self.keys.partition_point(|key| *key <= (stratum, day)) as u32;
        self.table.get(at).copied().unwrap_or_else(search)
    }
}

/// The spells whose range holds any of so many days: by their last, with the events first, and
/// otherwise in their own order.
pub(super) fn by_last_day(spells: &[Spell], ranges: &[[u32; 2]], days: usize) -> Vec<u32> {
    let each = spells.iter().zip(ranges).zip(0_u32..).filter(|((_, [first, end]), _)| first < end);
    let places = each
        .map(|((spell, [_, end]), at)| (2 * *end as usize - 1 - usize::from(spell.is_event()), at));
    let mut starts = vec![0_u32; 2 * days + 1];
    places.clone().for_each(|(place, _)| starts[place + 1] += 1);
    (1..starts.len()).for_each(|place| starts[place] += starts[place - 1]);
    let mut order = vec![0; starts[2 * days] as usize];
    for (place, at) in places {
        order[starts[place] as usize] = at;
        starts[place] += 1;
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_agrees_with_the_search() {
        let keys = [(0, -2), (0, 3), (2, 1), (2, 3), (2, 4)];
        let [listed, searched] = [100, 0].map(|spells| DayPositions::new(&keys, spells));
        assert!(!listed.table.is_empty() && searched.table.is_empty());
        for (stratum, day) in (0..5).flat_map(|stratum| (-6..8).map(move |day| (stratum, day))) {
            assert_eq!(listed.after(stratum, day), searched.after(stratum, day));
        }
    }
}

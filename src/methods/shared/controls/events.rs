//! Who has each negative control, and when.

use std::ops::Range;

use crate::frame::{Ending, FollowUp, Frame, Item, TimeAtRisk};
use crate::plan::CONTROLS_SETTING;

pub struct NegativeControl<'a> {
    pub item: &'a Item,
    /// For each entry that has it by its exit: the entry's rows, and the first day, from index.
    firsts: Vec<(Range<u32>, i32)>,
}

impl<'a> NegativeControl<'a> {
    /// In the order of their names. A code that no entry has is none.
    pub fn all(frame: &'a Frame) -> Vec<NegativeControl<'a>> {
        let Some(items) = frame.items(CONTROLS_SETTING) else { return Vec::new() };
        let controls = items.items.iter().map(|item| NegativeControl { item, firsts: Vec::new() });
        let mut controls = Vec::from_iter(controls);
        let mut start = 0;
        for pieces in frame.entry.chunk_by(|one, other| one == other) {
            let rows = start..start + pieces.len() as u32;
            let index = frame.index[start as usize];
            for (day, item) in items.of(pieces[0] as usize) {
                let firsts = &mut controls[*item as usize].firsts;
                let is_first = firsts.last().is_none_or(|(earlier, _)| *earlier != rows);
                if let Some((day, index)) = day.zip(index).filter(|_| is_first) {
                    firsts.push((rows.clone(), day.days_since(index)));
                }
            }
            start = rows.end;
        }
        controls.retain(|control| control.item.system.is_none() || !control.firsts.is_empty());
        controls
    }

    /// `whole` is the time at risk without it. Whoever had it before that began is never at risk.
    pub fn follow_up(&self, whole: &FollowUp) -> FollowUp {
        let mut follow_up = whole.clone();
        self.times(whole).for_each(|(row, time)| follow_up.entries[row] = time);
        follow_up
    }

    /// The same for the rows of the entries that have it, in order.
    pub fn times(&self, whole: &FollowUp) -> impl Iterator<Item = (usize, TimeAtRisk)> {
        self.first_days().flat_map(move |(rows, day)| {
            rows.map(move |row| (row, ended_on(day, whole.entries[row])))
        })
    }

    /// For each entry that has it: the entry's rows, and the first day, from index.
    pub fn first_days(&self) -> impl Iterator<Item = (Range<usize>, i32)> {
        self.firsts.iter().map(|(rows, day)| (rows.start as usize..rows.end as usize, *day))
    }

    /// The rows of the entries that have it, in order.
    pub fn rows(&self) -> impl Iterator<Item = usize> {
        self.firsts.iter().flat_map(|(rows, _)| rows.start as usize..rows.end as usize)
    }
}

fn ended_on(day: i32, time: TimeAtRisk) -> TimeAtRisk {
    if !time.is_at_risk() || day > time.end {
        time
    } else if day <= time.start {
        TimeAtRisk { end: time.start, ending: Ending::NoTimeAtRisk, ..time }
    } else {
        TimeAtRisk { end: day, ending: Ending::Event, ..time }
    }
}

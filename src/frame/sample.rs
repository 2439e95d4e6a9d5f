//! The entries that one analysis draws from its frame, for others to use as their cohort.

use super::table::Frame;
use crate::base::day::Day;

#[derive(Debug)]
pub struct Sample {
    /// In a frame's order, so that [`Frame::entry`] is a position here.
    pub entries: Vec<Sampled>,
    pub has_sets: bool,
    /// Whether the weights differ.
    pub has_weights: bool,
    /// Whether a person had several entries before sampling. Being drawn twice does not count.
    pub has_repeats: bool,
    /// Why it is empty.
    pub obstacle: Option<&'static str>,
}

#[derive(Debug, Clone, Copy)]
pub struct Sampled {
    /// A position among the stacked cohorts.
    pub cohort: u32,
    pub person: u32,
    pub index: Option<Day>,
    pub exit: Option<Day>,
    pub set: Option<u32>,
    pub weight: f64,
    pub is_case: bool,
}

impl Sample {
    pub fn new(frame: &Frame, mut entries: Vec<Sampled>, obstacle: Option<&'static str>) -> Sample {
        entries.sort_by_key(|entry| (entry.cohort, entry.person, entry.index, entry.set));
        let all = frame.count(|_| true);
        Sample {
            has_sets: entries.iter().any(|entry| entry.set.is_some()),
            has_weights: entries.iter().any(|entry| entry.weight != 1.0),
            has_repeats: all.rows > all.people,
            entries,
            obstacle,
        }
    }

    /// Gives each row of a frame of these entries its entry's weight.
    pub fn weigh(&self, frame: Frame) -> Frame {
        let weights = frame.entry.iter().map(|entry| self.entries[*entry as usize].weight);
        Frame { weights: self.has_weights.then(|| weights.collect()), ..frame }
    }

    /// The most by which the weights can move any share among the controls of sets: half the
    /// mean of |w − 1|, since those weights average 1.
    pub fn most_moved_share(&self) -> f64 {
        let sets =
            self.entries.iter().filter_map(|entry| entry.set).max().map_or(0, |last| last + 1);
        let controls = self.entries.len() as f64 - f64::from(sets);
        self.entries.iter().map(|entry| (entry.weight - 1.0).abs()).sum::<f64>() / (2.0 * controls)
    }
}

impl Sampled {
    pub fn of(frame: &Frame, row: usize) -> Sampled {
        Sampled {
            cohort: frame.cohort[row],
            person: frame.person[row],
            index: frame.index[row],
            exit: frame.exit[row],
            set: None,
            weight: 1.0,
            is_case: false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pieces_of_an_entry_count_once_and_each_has_a_weight() {
        let frame = Frame {
            person: [4, 4, 4, 9].into(),
            entry: [0, 0, 0, 1].into(),
            cohort: [0; 4].into(),
            index: [None; 4].into(),
            exit: [None; 4].into(),
            ..Frame::default()
        };
        let has_event = [true, false, true, false];
        assert_eq!(frame.count(|row| has_event[row]).rows, 1);
        let drawn = [(0, 2.5), (3, 0.5)]
            .map(|(row, weight)| Sampled { weight, ..Sampled::of(&frame, row) });
        let weighted = Sample::new(&frame, drawn.into(), None).weigh(frame);
        assert_eq!([0, 1, 2, 3].map(|row| weighted.weight(row)), [2.5, 2.5, 2.5, 0.5]);
    }
}

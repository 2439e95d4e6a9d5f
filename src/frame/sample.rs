//! The entries that one analysis draws from its frame, for others to use as their cohort.

use super::Frame;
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
        let (person, index, exit) = (frame.person[row], frame.index[row], frame.exit[row]);
        Sampled {
            cohort: frame.cohort[row],
            person,
            index,
            exit,
            set: None,
            weight: 1.0,
            is_case: false,
        }
    }
}

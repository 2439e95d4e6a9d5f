//! The entries that one analysis draws from its frame, for others to use as their cohort.

use super::table::Frame;
use crate::base::day::Day;

#[derive(Debug)]
pub struct Sample {
    /// In a frame's order, so that [`Frame::entry`] is a position here.
    pub entries: Vec<Sampled>,
    pub has_sets: bool,
    /// Whether each `set` is instead a stratum of a score. The weights then standardise over those.
    pub has_strata: bool,
    /// Whether the weights differ.
    pub has_weights: bool,
    /// Whether a person had several entries before sampling. Being drawn twice does not count,
    /// except in a matched cohort, where the same days may be followed twice.
    pub has_repeats: bool,
    /// Why it is empty.
    pub obstacle: Option<&'static str>,
    pub comparability: Comparability,
}

/// How alike the two groups of a sample are. Only a sample by a propensity score has all three.
#[derive(Debug, Clone, Copy, Default)]
pub struct Comparability {
    /// The area under the ROC curve of the score.
    pub auc: Option<SampleStatistic>,
    /// The share, from 0 to 1, whose preference score is from 0.3 to 0.7, before any are dropped.
    pub equipoise: Option<SampleStatistic>,
    /// The greatest absolute standardised difference in the sample.
    pub max_smd_after: Option<SampleStatistic>,
}

/// With what decides how many of its digits may be published.
#[derive(Debug, Clone, Copy)]
pub struct SampleStatistic {
    pub value: f64,
    pub se: f64,
    pub people: u64,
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
    /// The propensity score.
    pub score: Option<f64>,
    pub is_case: bool,
    /// Whether it is a control that has the outcome later. Its `exit` is then that day.
    pub becomes_case: bool,
    /// From the index that it had in its cohort to that of its risk set.
    pub days_in_cohort: i32,
}

impl Sample {
    pub fn new(frame: &Frame, mut entries: Vec<Sampled>, obstacle: Option<&'static str>) -> Sample {
        entries.sort_by_key(|entry| (entry.cohort, entry.person, entry.index, entry.set));
        let all = frame.count(|_| true);
        Sample {
            has_sets: entries.iter().any(|entry| entry.set.is_some()),
            has_strata: false,
            has_weights: entries.iter().any(|entry| entry.weight != 1.0),
            has_repeats: all.rows > all.people,
            entries,
            obstacle,
            comparability: Comparability::default(),
        }
    }

    pub fn is_of_risk_sets(&self) -> bool {
        self.entries.iter().any(|entry| entry.is_case)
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

/// The weight of each of a set's controls, among so many sets with so many controls in all. Each
/// set's controls together weigh the same, and a control weighs 1 on average.
pub fn control_weight(in_its_set: usize, sets: usize, controls: usize) -> f64 {
    controls as f64 / (in_its_set * sets) as f64
}

impl Sampled {
    /// Whether an event so many days before its index came after it entered its cohort.
    pub fn was_in_cohort(&self, days_before: f64) -> bool {
        days_before < f64::from(self.days_in_cohort)
    }

    pub fn of(frame: &Frame, row: usize) -> Sampled {
        Sampled {
            cohort: frame.cohort[row],
            person: frame.person[row],
            index: frame.index[row],
            exit: frame.exit[row],
            set: None,
            weight: 1.0,
            score: None,
            is_case: false,
            becomes_case: false,
            days_in_cohort: 0,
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

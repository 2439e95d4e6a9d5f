//! The seven models. Each is made from training sequences alone.

use super::compact_tree::PredictionTree;
use super::contexts::Contexts;
use super::examples::TrainingSet;
use super::recurrent::{RecurrentCell, RecurrentState};
use super::training;

/// What KCPT+ leaves to an item that no similar sequence went on to.
const FLOOR: f64 = 0.001;

/// From a history, each item's score, from 0 up, and whether the model abstains.
pub type ItemPredictor = Box<dyn FnMut(&[u32]) -> (Vec<f64>, bool)>;

pub struct SequenceModel {
    pub name: &'static str,
    pub title: &'static str,
    pub is_baseline: bool,
    pub train: fn(&TrainingSet) -> ItemPredictor,
}

const fn model(
    name: &'static str,
    title: &'static str,
    train: fn(&TrainingSet) -> ItemPredictor,
) -> SequenceModel {
    SequenceModel { name, title, is_baseline: false, train }
}

pub static MODELS: [SequenceModel; 7] = [
    SequenceModel { is_baseline: true, ..model("majority", "Majority", markov::<0>) },
    SequenceModel { is_baseline: true, ..model("markov", "Markov chain", markov::<1>) },
    model("cpt", "CPT", cpt),
    model("cpt_plus", "CPT+", cpt_plus),
    model("kcpt_plus", "KCPT+", kcpt_plus),
    model("rnn", "RNN", |training| recurrent(training, RecurrentCell::Plain)),
    model("lstm", "LSTM", |training| recurrent(training, RecurrentCell::Lstm)),
];

fn markov<const ORDER: usize>(training: &TrainingSet) -> ItemPredictor {
    let contexts = Contexts::new(training, ORDER, 1.0);
    Box::new(move |history| (contexts.probabilities(history), false))
}

fn cpt(training: &TrainingSet) -> ItemPredictor {
    let mut tree = PredictionTree::new(training);
    Box::new(move |history| tree.cpt(history))
}

fn cpt_plus(training: &TrainingSet) -> ItemPredictor {
    let mut tree = PredictionTree::new(training);
    Box::new(move |history| tree.cpt_plus(history))
}

/// After Zhou et al. 2020: CPT+, times a prior from what directly followed the last five items or fewer.
fn kcpt_plus(training: &TrainingSet) -> ItemPredictor {
    let mut tree = PredictionTree::new(training);
    let prior = Contexts::new(training, 5, 20.0);
    Box::new(move |history| {
        let (scores, _) = tree.cpt_plus(history);
        let total = scores.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let factors = scores.iter().zip(prior.probabilities(history));
        (factors.map(|(score, prior)| (score / total + FLOOR) * prior).collect(), false)
    })
}

fn recurrent(training: &TrainingSet, cell: RecurrentCell) -> ItemPredictor {
    let mut state = RecurrentState::new(training::train(training, cell));
    Box::new(move |history| (state.probabilities(history), false))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    /// By hand. After 0, CPT+ scores 1 and 2 as ln 1.5001 each, so each has half. With 2 of 5 pseudo-counts
    /// for each, the prior after 0 is (1 + 20 × 2/5) / 22.
    #[test]
    fn kcpt_plus_is_the_share_of_cpt_plus_times_the_prior() {
        let scores = kcpt_plus(&TrainingSet::of(&[&[0, 1], &[0, 2]], 3))(&[0]).0;
        assert_close(scores[1], 0.501 * 9.0 / 22.0, 1e-12);
    }
}

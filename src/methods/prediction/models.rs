//! The seven models. Each is made from training sequences alone.

use super::compact_tree::Tree;
use super::contexts::Contexts;
use super::recurrent::{Cell, Reader};
use super::training;

/// What KCPT+ leaves to an item that no similar sequence went on to.
const FLOOR: f64 = 0.001;

pub(super) struct Training<'a> {
    /// Each with its person.
    pub sequences: Vec<(u32, &'a [u32])>,
    pub items: usize,
    pub seed: u64,
}

pub(super) struct Prediction {
    /// For each item, from 0 up.
    pub scores: Vec<f64>,
    pub abstains: bool,
}

pub(super) type Predictor = Box<dyn FnMut(&[u32]) -> Prediction>;

pub(super) struct Model {
    pub name: &'static str,
    pub title: &'static str,
    pub is_baseline: bool,
    pub train: fn(&Training) -> Predictor,
}

fn sure(scores: Vec<f64>) -> Prediction {
    Prediction { scores, abstains: false }
}

fn chain(training: &Training, order: usize) -> Predictor {
    let contexts = Contexts::new(training, order, 1.0);
    Box::new(move |history| sure(contexts.chances(history)))
}

fn cpt(training: &Training) -> Predictor {
    let tree = Tree::new(training);
    Box::new(move |history| tree.cpt(history))
}

fn cpt_plus(training: &Training) -> Predictor {
    let tree = Tree::new(training);
    Box::new(move |history| tree.cpt_plus(history))
}

/// CPT+, times a prior from how often each item directly followed the last five or fewer.
fn kcpt_plus(training: &Training) -> Predictor {
    let (tree, prior) = (Tree::new(training), Contexts::new(training, 5, 20.0));
    Box::new(move |history| {
        let scores = tree.cpt_plus(history).scores;
        let total = scores.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        sure(
            scores
                .iter()
                .zip(prior.chances(history))
                .map(|(own, prior)| (own / total + FLOOR) * prior)
                .collect(),
        )
    })
}

fn network(training: &Training, cell: Cell) -> Predictor {
    let mut reader = Reader::new(training::train(training, cell));
    Box::new(move |history| sure(reader.chances(history)))
}

pub(super) static MODELS: [Model; 7] = [
    Model { name: "majority", title: "Majority", is_baseline: true, train: |own| chain(own, 0) },
    Model { name: "markov", title: "Markov chain", is_baseline: true, train: |own| chain(own, 1) },
    Model { name: "cpt", title: "CPT", is_baseline: false, train: cpt },
    Model { name: "cpt_plus", title: "CPT+", is_baseline: false, train: cpt_plus },
    Model { name: "kcpt_plus", title: "KCPT+", is_baseline: false, train: kcpt_plus },
    Model { name: "rnn", title: "RNN", is_baseline: false, train: |own| network(own, Cell::Plain) },
    Model {
        name: "lstm",
        title: "LSTM",
        is_baseline: false,
        train: |own| network(own, Cell::Gated),
    },
];

#[cfg(test)]
impl<'a> Training<'a> {
    pub fn of(sequences: &[&'a [u32]], items: usize) -> Self {
        Training { sequences: (0..).zip(sequences.iter().copied()).collect(), items, seed: 1 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    /// By hand. After 0, CPT+ scores 1 and 2 as ln 1.5001 each, so each has half. With 2 of 5 pseudo-counts
    /// for each, the prior after 0 is (1 + 20 × 2/5) / 22.
    #[test]
    fn kcpt_plus_is_the_share_of_cpt_plus_times_the_prior() {
        let scores = kcpt_plus(&Training::of(&[&[0, 1], &[0, 2]], 3))(&[0]).scores;
        assert_close(scores[1], 0.501 * 9.0 / 22.0, 1e-12);
    }
}

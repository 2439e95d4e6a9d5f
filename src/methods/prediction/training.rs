//! Trains a network by Adam, for as long as it gets better on people who were set aside.

use super::models::Training;
use super::recurrent::{Cell, Network};
use crate::base::random::mix;

const RATE: f64 = 1e-3;
const DECAYS: [f64; 2] = [0.9, 0.999];
/// The least number of examples in a batch, which takes whole sequences.
const BATCH: usize = 64;
const LONGEST_GRADIENT: f64 = 5.0;
/// A round is one pass over the examples, but within this many batches: few examples would
/// otherwise stop before they had learnt anything, and many would never stop.
const ROUND: [usize; 2] = [40, 500];
const MOST_ROUNDS: usize = 100;
/// Training stops after this many rounds that do not lower the mean loss by `LEAST_GAIN`.
const PATIENCE: usize = 5;
const LEAST_GAIN: f64 = 1e-3;
const MOST_SET_ASIDE: usize = 5000;

struct Adam {
    /// For each weight, the running means of its slope and of its square.
    moments: Vec<[f64; 2]>,
    /// Each decay, to the power of the steps taken.
    powers: [f64; 2],
}

impl Adam {
    fn step(&mut self, weights: &mut [f64], slopes: &[f64], examples: usize) {
        let length = slopes.iter().map(|slope| slope * slope).sum::<f64>().sqrt() / examples as f64;
        let scale = (LONGEST_GRADIENT / length).min(1.0) / examples as f64;
        self.powers = [0, 1].map(|at| self.powers[at] * DECAYS[at]);
        let [first, second] = self.powers.map(|power| 1.0 / (1.0 - power));
        for ((weight, slope), [mean, square]) in
            weights.iter_mut().zip(slopes).zip(&mut self.moments)
        {
            let slope = slope * scale;
            *mean += (1.0 - DECAYS[0]) * (slope - *mean);
            *square += (1.0 - DECAYS[1]) * (slope * slope - *square);
            *weight -= RATE * *mean * first / ((*square * second).sqrt() + 1e-8);
        }
    }
}

fn examples<'a>(sequences: impl IntoIterator<Item = &'a &'a [u32]>) -> usize {
    sequences.into_iter().map(|items| items.len() - 1).sum()
}

/// A tenth of the people, and the rest. One person alone serves as both.
fn set_aside<'a>(training: &Training<'a>) -> [Vec<&'a [u32]>; 2] {
    let mut people = Vec::from_iter(training.sequences.chunk_by(|one, other| one.0 == other.0));
    people.sort_by_cached_key(|own| mix(training.seed ^ mix(own[0].0.into())));
    let (aside, rest) = people.split_at(people.len().div_ceil(10).min(MOST_SET_ASIDE));
    [aside, if rest.is_empty() { aside } else { rest }]
        .map(|own| own.concat().into_iter().map(|(_, items)| items).collect())
}

pub(super) fn train(training: &Training, cell: Cell) -> Network {
    let mut network = Network::new(cell, training.items, training.seed);
    let [aside, learnt] = set_aside(training);
    let mut drawn = (0_u64..).flat_map(|pass| {
        let mut order = Vec::from_iter(0..learnt.len());
        order.sort_by_cached_key(|at| mix(mix(training.seed ^ mix(pass)) ^ *at as u64));
        order
    });
    let mut adam = Adam { moments: vec![[0.0; 2]; network.weights.len()], powers: [1.0; 2] };
    let (mut slopes, mut best) = (vec![0.0; network.weights.len()], network.weights.clone());
    let (mut least_loss, mut last_gain) = (f64::INFINITY, 0);
    for round in 0..MOST_ROUNDS {
        for _ in 0..(examples(&learnt) / BATCH).clamp(ROUND[0], ROUND[1]) {
            let mut count = 0;
            slopes.fill(0.0);
            while let Some(at) = if count < BATCH { drawn.next() } else { None } {
                network.add_gradient(learnt[at], &mut slopes);
                count += learnt[at].len() - 1;
            }
            adam.step(&mut network.weights, &slopes, count);
        }
        let loss =
            aside.iter().map(|items| network.loss(items)).sum::<f64>() / examples(&aside) as f64;
        if loss < least_loss - LEAST_GAIN {
            (least_loss, last_gain) = (loss, round);
            best.clone_from(&network.weights);
        } else if round - last_gain >= PATIENCE {
            break;
        }
    }
    network.weights = best;
    network
}

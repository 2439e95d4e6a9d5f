//! Trains a network by Adam, and stops early by the loss on a validation set of people.

use super::examples::TrainingSet;
use super::recurrent::{RecurrentCell, RecurrentNetwork};
use crate::base::random::mix;

const LEARNING_RATE: f64 = 1e-3;
const DECAYS: [f64; 2] = [0.9, 0.999];
/// The least number of examples in a batch, which takes whole sequences.
const BATCH: usize = 64;
const GREATEST_NORM: f64 = 5.0;
/// A round is one pass over the examples, but within this many batches: few examples would
/// otherwise stop before they had fitted anything, and many would never stop.
const ROUND: [usize; 2] = [40, 500];
const MOST_ROUNDS: usize = 100;
/// TrainingSet stops after this many rounds that do not lower the mean loss by `LEAST_GAIN`.
const PATIENCE: usize = 5;
const LEAST_GAIN: f64 = 1e-3;
const MOST_VALIDATION_PEOPLE: usize = 5000;

struct Adam {
    /// For each weight, the running means of its slope and of its square.
    moments: Vec<[f64; 2]>,
    /// Each decay, to the power of the steps taken.
    powers: [f64; 2],
}

impl Adam {
    /// Kingma and Ba's step, on the mean gradient with its norm clipped.
    fn step(&mut self, weights: &mut [f64], gradient: &[f64], examples: usize) {
        let norm = gradient.iter().map(|slope| slope * slope).sum::<f64>().sqrt() / examples as f64;
        let scale = (GREATEST_NORM / norm).min(1.0) / examples as f64;
        self.powers = [0, 1].map(|at| self.powers[at] * DECAYS[at]);
        // The moments start at 0, and these factors correct that bias.
        let [first, second] = self.powers.map(|power| 1.0 / (1.0 - power));
        let parameters = weights.iter_mut().zip(gradient).zip(&mut self.moments);
        for ((weight, slope), [mean, square]) in parameters {
            let slope = slope * scale;
            *mean += (1.0 - DECAYS[0]) * (slope - *mean);
            *square += (1.0 - DECAYS[1]) * (slope * slope - *square);
            *weight -= LEARNING_RATE * *mean * first / ((*square * second).sqrt() + 1e-8);
        }
    }
}

fn examples(sequences: &[&[u32]]) -> usize {
    sequences.iter().map(|items| items.len() - 1).sum()
}

/// A tenth of the people, and the rest. One person alone serves as both.
fn split_validation<'a>(training: &TrainingSet<'a>) -> [Vec<&'a [u32]>; 2] {
    let mut people = Vec::from_iter(training.sequences.chunk_by(|one, other| one.0 == other.0));
    people.sort_by_cached_key(|person| mix(training.seed ^ mix(person[0].0.into())));
    let (validation, rest) = people.split_at(people.len().div_ceil(10).min(MOST_VALIDATION_PEOPLE));
    [validation, if rest.is_empty() { validation } else { rest }]
        .map(|people| people.concat().into_iter().map(|(_, items)| items).collect())
}

pub fn train(training: &TrainingSet, cell: RecurrentCell) -> RecurrentNetwork {
    let mut network = RecurrentNetwork::new(cell, training.items, training.seed);
    let [validation, fitted] = split_validation(training);
    let mut drawn = (0_u64..).flat_map(|pass| {
        let mut order = Vec::from_iter(0..fitted.len());
        order.sort_by_cached_key(|at| mix(mix(training.seed ^ mix(pass)) ^ *at as u64));
        order
    });
    let mut adam = Adam { moments: vec![[0.0; 2]; network.weights.len()], powers: [1.0; 2] };
    let mut gradient = vec![0.0; network.weights.len()];
    let mut best = network.weights.clone();
    let mut least_loss = f64::INFINITY;
    let mut last_gain = 0;
    for round in 0..MOST_ROUNDS {
        for _ in 0..(examples(&fitted) / BATCH).clamp(ROUND[0], ROUND[1]) {
            let mut count = 0;
            gradient.fill(0.0);
            while let Some(at) = if count < BATCH { drawn.next() } else { None } {
                network.add_gradient(fitted[at], &mut gradient);
                count += fitted[at].len() - 1;
            }
            adam.step(&mut network.weights, &gradient, count);
        }
        let loss: f64 = validation.iter().map(|items| network.loss(items)).sum();
        let loss = loss / examples(&validation) as f64;
        if loss < least_loss - LEAST_GAIN {
            least_loss = loss;
            last_gain = round;
            best.clone_from(&network.weights);
        } else if round - last_gain >= PATIENCE {
            break;
        }
    }
    network.weights = best;
    network
}

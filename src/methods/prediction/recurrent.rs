//! A recurrent network over items: an embedding, one layer of plain or LSTM cells, and a softmax
//! over the items that are still to come.

use std::ops::Range;

use libm::{exp, log};

use crate::base::random::{mix, unit_interval};
use crate::stats::lanes::dot;

const EMBEDDING: usize = 16;
const HIDDEN: usize = 32;
/// A step's inputs: the item's embedding, the last output, and 1 for the bias.
const INPUTS: usize = EMBEDDING + HIDDEN + 1;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cell {
    Plain,
    /// An LSTM, with input, forget and output gates, and a candidate.
    Gated,
}

pub(super) struct Network {
    cell: Cell,
    items: usize,
    /// A row for each item's embedding, then one of gates for each input, then one of outputs and a
    /// bias for each item.
    pub weights: Vec<f64>,
}

/// What one item leaves.
#[derive(Clone)]
struct Step {
    item: u32,
    inputs: [f64; INPUTS],
    gates: [f64; 4 * HIDDEN],
    memory: [f64; HIDDEN],
    /// The hyperbolic tangent of the memory.
    squashed: [f64; HIDDEN],
    /// Ends with 1 for the bias.
    outputs: [f64; HIDDEN + 1],
}

fn sigmoid(value: f64) -> f64 {
    1.0 / (1.0 + exp(-value))
}

fn tanh(value: f64) -> f64 {
    2.0 * sigmoid(2.0 * value) - 1.0
}

fn add_scaled(sums: &mut [f64], factor: f64, values: &[f64]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

impl Network {
    pub fn new(cell: Cell, items: usize, seed: u64) -> Network {
        let mut network = Network { cell, items, weights: Vec::new() };
        let (embeddings, biases) = (network.gate_row(0).start, network.gate_row(INPUTS - 1));
        let weight = |at: usize| {
            let reach = if at < embeddings { 1.0 } else { 1.0 / (HIDDEN as f64).sqrt() };
            reach * (2.0 * unit_interval(mix(mix(seed) ^ at as u64)) - 1.0)
        };
        network.weights = (0..network.output_row(items).start).map(weight).collect();
        network.weights[biases.clone()].fill(0.0);
        if cell == Cell::Gated {
            // The forget gates start open.
            network.weights[biases][HIDDEN..2 * HIDDEN].fill(1.0);
        }
        network
    }

    fn width(&self) -> usize {
        if self.cell == Cell::Gated { 4 * HIDDEN } else { HIDDEN }
    }

    fn embedding(item: u32) -> Range<usize> {
        item as usize * EMBEDDING..(item as usize + 1) * EMBEDDING
    }

    fn gate_row(&self, input: usize) -> Range<usize> {
        let start = self.items * EMBEDDING + input * self.width();
        start..start + self.width()
    }

    fn output_row(&self, item: usize) -> Range<usize> {
        let start = self.gate_row(INPUTS).start + item * (HIDDEN + 1);
        start..start + HIDDEN + 1
    }

    fn step(&self, item: u32, before: Option<&Step>) -> Step {
        let (mut inputs, mut gates, mut outputs) =
            ([0.0; INPUTS], [0.0; 4 * HIDDEN], [1.0; HIDDEN + 1]);
        inputs[..EMBEDDING].copy_from_slice(&self.weights[Network::embedding(item)]);
        inputs[INPUTS - 1] = 1.0;
        before.inspect(|before| inputs[EMBEDDING..].copy_from_slice(&before.outputs));
        for (at, input) in inputs.iter().enumerate().filter(|(_, input)| **input != 0.0) {
            add_scaled(&mut gates, *input, &self.weights[self.gate_row(at)]);
        }
        let (mut memory, mut squashed) =
            (before.map_or([0.0; HIDDEN], |own| own.memory), [0.0; HIDDEN]);
        let candidates = self.width() - HIDDEN;
        gates[..candidates].iter_mut().for_each(|gate| *gate = sigmoid(*gate));
        gates[candidates..self.width()].iter_mut().for_each(|gate| *gate = tanh(*gate));
        for at in 0..HIDDEN {
            outputs[at] = if self.cell == Cell::Gated {
                let [input, forget, output, candidate] =
                    [0, 1, 2, 3].map(|gate| gates[gate * HIDDEN + at]);
                memory[at] = forget * memory[at] + input * candidate;
                squashed[at] = tanh(memory[at]);
                output * squashed[at]
            } else {
                gates[at]
            };
        }
        Step { item, inputs, gates, memory, squashed, outputs }
    }

    /// The chance of each item after these steps.
    fn chances(&self, steps: &[Step]) -> Vec<f64> {
        let outputs = &steps[steps.len() - 1].outputs;
        let mut chances = Vec::from_iter(
            (0..self.items).map(|item| dot(outputs, &self.weights[self.output_row(item)])),
        );
        steps.iter().for_each(|step| chances[step.item as usize] = f64::NEG_INFINITY);
        let greatest = chances.iter().copied().fold(f64::MIN, f64::max);
        chances.iter_mut().for_each(|chance| *chance = exp(*chance - greatest));
        let total: f64 = chances.iter().sum();
        chances.iter_mut().for_each(|chance| *chance /= total);
        chances
    }

    /// The steps of all items but the last.
    fn read(&self, items: &[u32]) -> Vec<Step> {
        let mut steps = Vec::with_capacity(items.len());
        items[..items.len() - 1].iter().for_each(|item| steps.push(self.step(*item, steps.last())));
        steps
    }

    /// The cross-entropy of each item after the first, summed.
    pub fn loss(&self, items: &[u32]) -> f64 {
        let steps = self.read(items);
        (1..items.len()).map(|at| -log(self.chances(&steps[..at])[items[at] as usize])).sum()
    }

    /// Adds the gradient of the loss to `slopes`, by backpropagation through time.
    pub fn add_gradient(&self, items: &[u32], slopes: &mut [f64]) {
        let steps = self.read(items);
        let (mut by_output, mut by_memory) = ([0.0; HIDDEN], [0.0; HIDDEN]);
        for (at, step) in steps.iter().enumerate().rev() {
            let mut errors = self.chances(&steps[..=at]);
            errors[items[at + 1] as usize] -= 1.0;
            for (item, error) in errors.into_iter().enumerate().filter(|(_, error)| *error != 0.0) {
                add_scaled(&mut slopes[self.output_row(item)], error, &step.outputs);
                add_scaled(&mut by_output, error, &self.weights[self.output_row(item)]);
            }
            let by_gate = self.by_gate(
                step,
                at.checked_sub(1).map(|before| &steps[before]),
                &by_output,
                &mut by_memory,
            );
            let by_gate = &by_gate[..self.width()];
            for (input, value) in step.inputs.iter().enumerate().filter(|(_, value)| **value != 0.0)
            {
                add_scaled(&mut slopes[self.gate_row(input)], *value, by_gate);
            }
            let by_input = |input: usize| dot(by_gate, &self.weights[self.gate_row(input)]);
            slopes[Network::embedding(step.item)]
                .iter_mut()
                .zip(0..)
                .for_each(|(slope, input)| *slope += by_input(input));
            if at > 0 {
                by_output = std::array::from_fn(|unit| by_input(EMBEDDING + unit));
            }
        }
    }

    /// The slopes by each gate's sum. Moves `by_memory` one step back.
    fn by_gate(
        &self,
        step: &Step,
        before: Option<&Step>,
        by_output: &[f64; HIDDEN],
        by_memory: &mut [f64; HIDDEN],
    ) -> [f64; 4 * HIDDEN] {
        let mut by_gate = [0.0; 4 * HIDDEN];
        for at in 0..HIDDEN {
            if self.cell == Cell::Plain {
                by_gate[at] = by_output[at] * (1.0 - step.gates[at] * step.gates[at]);
                continue;
            }
            let [input, forget, output, candidate] =
                [0, 1, 2, 3].map(|gate| step.gates[gate * HIDDEN + at]);
            let (squashed, earlier) = (step.squashed[at], before.map_or(0.0, |own| own.memory[at]));
            let slope = by_memory[at] + by_output[at] * output * (1.0 - squashed * squashed);
            by_gate[at] = slope * candidate * input * (1.0 - input);
            by_gate[HIDDEN + at] = slope * earlier * forget * (1.0 - forget);
            by_gate[2 * HIDDEN + at] = by_output[at] * squashed * output * (1.0 - output);
            by_gate[3 * HIDDEN + at] = slope * input * (1.0 - candidate * candidate);
            by_memory[at] = slope * forget;
        }
        by_gate
    }
}

/// Keeps the steps of the last history, since the next often starts alike.
pub(super) struct Reader {
    network: Network,
    steps: Vec<Step>,
}

impl Reader {
    pub fn new(network: Network) -> Reader {
        Reader { network, steps: Vec::new() }
    }

    pub fn chances(&mut self, history: &[u32]) -> Vec<f64> {
        let shared =
            self.steps.iter().zip(history).take_while(|(step, item)| step.item == **item).count();
        self.steps.truncate(shared);
        for item in &history[shared..] {
            self.steps.push(self.network.step(*item, self.steps.last()));
        }
        self.network.chances(&self.steps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gradients_match_finite_differences() {
        for cell in [Cell::Plain, Cell::Gated] {
            let (mut network, items) = (Network::new(cell, 6, 3), [2, 0, 5, 1, 3]);
            let mut slopes = vec![0.0; network.weights.len()];
            network.add_gradient(&items, &mut slopes);
            assert!(
                slopes.iter().filter(|slope| slope.abs() > 1e-5).count() > slopes.len() * 8 / 10
            );
            for at in (0..slopes.len()).step_by(3) {
                let mut loss_after = |change: f64| {
                    network.weights[at] += change;
                    network.loss(&items)
                };
                let (above, below, _) = (loss_after(1e-5), loss_after(-2e-5), loss_after(1e-5));
                assert!(((above - below) / 2e-5 - slopes[at]).abs() < 1e-8, "weight {at}");
            }
        }
    }
}

//! A recurrent network over items: an embedding, one layer of plain or LSTM cells, and a softmax
//! over the items that are still to come.

use std::ops::Range;

use libm::{exp, log};

use crate::base::random::{mix, unit_interval};
use crate::stats::lanes::{add_scaled, dot};

const EMBEDDING: usize = 16;
const HIDDEN: usize = 32;
/// A step's inputs: the item's embedding, the last output, and 1 for the bias.
const INPUTS: usize = EMBEDDING + HIDDEN + 1;

#[derive(Clone, Copy, PartialEq)]
pub enum RecurrentCell {
    Plain,
    /// An LSTM, with input, forget and output gates, and a candidate.
    Lstm,
}

pub struct RecurrentNetwork {
    cell: RecurrentCell,
    items: usize,
    /// A row for each item's embedding, then one of gates for each input, then one of outputs and a
    /// bias for each item.
    pub weights: Vec<f64>,
}

/// The activations after one item.
#[derive(Clone)]
struct Activations {
    item: u32,
    inputs: [f64; INPUTS],
    gates: [f64; 4 * HIDDEN],
    memory: [f64; HIDDEN],
    /// The hyperbolic tangent of the memory.
    tanh_memory: [f64; HIDDEN],
    /// Ends with 1 for the bias.
    outputs: [f64; HIDDEN + 1],
}

fn sigmoid(value: f64) -> f64 {
    1.0 / (1.0 + exp(-value))
}

fn tanh(value: f64) -> f64 {
    2.0 * sigmoid(2.0 * value) - 1.0
}

impl RecurrentNetwork {
    pub fn new(cell: RecurrentCell, items: usize, seed: u64) -> Self {
        let mut network = RecurrentNetwork { cell, items, weights: Vec::new() };
        let embeddings = network.gate_row(0).start;
        let weights = (0..network.output_row(items).start).map(|at| {
            let limit = if at < embeddings { 1.0 } else { 1.0 / (HIDDEN as f64).sqrt() };
            limit * (2.0 * unit_interval(mix(mix(seed) ^ at as u64)) - 1.0)
        });
        network.weights = weights.collect();
        let biases = network.gate_row(INPUTS - 1);
        network.weights[biases.clone()].fill(0.0);
        if cell == RecurrentCell::Lstm {
            // The forget gates start open.
            network.weights[biases][HIDDEN..2 * HIDDEN].fill(1.0);
        }
        network
    }

    fn width(&self) -> usize {
        if self.cell == RecurrentCell::Lstm { 4 * HIDDEN } else { HIDDEN }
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

    /// A plain cell gives tanh(W x). An LSTM keeps c = f c + i g, and gives o tanh(c).
    fn step(&self, item: u32, before: Option<&Activations>) -> Activations {
        let mut inputs = [0.0; INPUTS];
        inputs[..EMBEDDING].copy_from_slice(&self.weights[Self::embedding(item)]);
        inputs[INPUTS - 1] = 1.0;
        before.inspect(|before| inputs[EMBEDDING..].copy_from_slice(&before.outputs));
        let mut gates = [0.0; 4 * HIDDEN];
        for (at, input) in inputs.iter().enumerate().filter(|(_, input)| **input != 0.0) {
            add_scaled(&mut gates, *input, &self.weights[self.gate_row(at)]);
        }
        let mut memory = before.map_or([0.0; HIDDEN], |step| step.memory);
        let mut tanh_memory = [0.0; HIDDEN];
        let mut outputs = [1.0; HIDDEN + 1];
        let candidates = self.width() - HIDDEN;
        gates[..candidates].iter_mut().for_each(|gate| *gate = sigmoid(*gate));
        gates[candidates..self.width()].iter_mut().for_each(|gate| *gate = tanh(*gate));
        for at in 0..HIDDEN {
            outputs[at] = if self.cell == RecurrentCell::Lstm {
                let [input, forget, output, candidate] =
                    [0, 1, 2, 3].map(|gate| gates[gate * HIDDEN + at]);
                memory[at] = forget * memory[at] + input * candidate;
                tanh_memory[at] = tanh(memory[at]);
                output * tanh_memory[at]
            } else {
                gates[at]
            };
        }
        Activations { item, inputs, gates, memory, tanh_memory, outputs }
    }

    /// The probability of each item after these steps.
    fn probabilities(&self, steps: &[Activations]) -> Vec<f64> {
        let outputs = &steps[steps.len() - 1].outputs;
        let rows = (0..self.items).map(|item| &self.weights[self.output_row(item)]);
        let mut scores = Vec::from_iter(rows.map(|row| dot(outputs, row)));
        steps.iter().for_each(|step| scores[step.item as usize] = f64::NEG_INFINITY);
        // Less the greatest, no exponential overflows.
        let greatest = scores.iter().copied().fold(f64::MIN, f64::max);
        scores.iter_mut().for_each(|score| *score = exp(*score - greatest));
        let total: f64 = scores.iter().sum();
        scores.iter_mut().for_each(|score| *score /= total);
        scores
    }

    /// The steps of all items but the last.
    fn forward(&self, items: &[u32]) -> Vec<Activations> {
        let mut steps = Vec::with_capacity(items.len());
        items[..items.len() - 1].iter().for_each(|item| steps.push(self.step(*item, steps.last())));
        steps
    }

    /// The cross-entropy of each item after the first, summed.
    pub fn loss(&self, items: &[u32]) -> f64 {
        let steps = self.forward(items);
        (1..items.len()).map(|at| -log(self.probabilities(&steps[..at])[items[at] as usize])).sum()
    }

    /// Adds the gradient of the loss to `gradient`, by backpropagation through time.
    pub fn add_gradient(&self, items: &[u32], gradient: &mut [f64]) {
        let steps = self.forward(items);
        // Each `by_` holds the derivatives of the loss by those values.
        let mut by_output = [0.0; HIDDEN];
        let mut by_memory = [0.0; HIDDEN];
        for (at, step) in steps.iter().enumerate().rev() {
            let mut errors = self.probabilities(&steps[..=at]);
            errors[items[at + 1] as usize] -= 1.0;
            for (item, error) in errors.into_iter().enumerate().filter(|(_, error)| *error != 0.0) {
                add_scaled(&mut gradient[self.output_row(item)], error, &step.outputs);
                add_scaled(&mut by_output, error, &self.weights[self.output_row(item)]);
            }
            let by_gate = self.by_gate(step, steps[..at].last(), &by_output, &mut by_memory);
            let by_gate = &by_gate[..self.width()];
            for (row, input) in step.inputs.iter().enumerate().filter(|(_, input)| **input != 0.0) {
                add_scaled(&mut gradient[self.gate_row(row)], *input, by_gate);
            }
            let by_input = |input: usize| dot(by_gate, &self.weights[self.gate_row(input)]);
            for (input, slope) in gradient[Self::embedding(step.item)].iter_mut().enumerate() {
                *slope += by_input(input);
            }
            if at > 0 {
                by_output = std::array::from_fn(|unit| by_input(EMBEDDING + unit));
            }
        }
    }

    /// The derivatives by each gate's sum. Moves `by_memory` one step back.
    fn by_gate(
        &self,
        step: &Activations,
        before: Option<&Activations>,
        by_output: &[f64; HIDDEN],
        by_memory: &mut [f64; HIDDEN],
    ) -> [f64; 4 * HIDDEN] {
        let mut by_gate = [0.0; 4 * HIDDEN];
        for at in 0..HIDDEN {
            if self.cell == RecurrentCell::Plain {
                by_gate[at] = by_output[at] * (1.0 - step.gates[at] * step.gates[at]);
                continue;
            }
            let [input, forget, output, candidate] =
                [0, 1, 2, 3].map(|gate| step.gates[gate * HIDDEN + at]);
            let tanh_memory = step.tanh_memory[at];
            let earlier = before.map_or(0.0, |step| step.memory[at]);
            let slope = by_memory[at] + by_output[at] * output * (1.0 - tanh_memory * tanh_memory);
            by_gate[at] = slope * candidate * input * (1.0 - input);
            by_gate[HIDDEN + at] = slope * earlier * forget * (1.0 - forget);
            by_gate[2 * HIDDEN + at] = by_output[at] * tanh_memory * output * (1.0 - output);
            by_gate[3 * HIDDEN + at] = slope * input * (1.0 - candidate * candidate);
            by_memory[at] = slope * forget;
        }
        by_gate
    }
}

/// Keeps the steps of the last history, since the next often starts alike.
pub struct RecurrentState {
    network: RecurrentNetwork,
    steps: Vec<Activations>,
}

impl RecurrentState {
    pub fn new(network: RecurrentNetwork) -> RecurrentState {
        RecurrentState { network, steps: Vec::new() }
    }

    pub fn probabilities(&mut self, history: &[u32]) -> Vec<f64> {
        let shared =
            self.steps.iter().zip(history).take_while(|(step, item)| step.item == **item).count();
        self.steps.truncate(shared);
        for item in &history[shared..] {
            self.steps.push(self.network.step(*item, self.steps.last()));
        }
        self.network.probabilities(&self.steps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gradients_match_finite_differences() {
        for cell in [RecurrentCell::Plain, RecurrentCell::Lstm] {
            let mut network = RecurrentNetwork::new(cell, 6, 3);
            let items = [2, 0, 5, 1, 3];
            let mut gradient = vec![0.0; network.weights.len()];
            network.add_gradient(&items, &mut gradient);
            let large = gradient.iter().filter(|slope| slope.abs() > 1e-5);
            assert!(large.count() > gradient.len() * 8 / 10);
            for at in (0..gradient.len()).step_by(3) {
                let [above, below, _] = [1e-5, -2e-5, 1e-5].map(|change| {
                    network.weights[at] += change;
                    network.loss(&items)
                });
                assert!(((above - below) / 2e-5 - gradient[at]).abs() < 1e-8, "weight {at}");
            }
        }
    }
}

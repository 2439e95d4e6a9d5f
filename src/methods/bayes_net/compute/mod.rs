//! Learns the network from the data and from resamples of it.

mod nodes;
mod risks;

use rayon::prelude::*;

pub use nodes::NetworkVariables;
pub use risks::QueryRisk;

use crate::base::diagnostic::Diagnostic;
use crate::base::random::mix;
use crate::methods::shared::input::Input;
use crate::methods::shared::rows::RowCounts;
use crate::results::Calculator;
use crate::stats::bayes::{BayesNetwork, DiscreteData, Structure};
use crate::stats::bits::set_bits;
use risks::RiskQuery;

const MOST_REPLICATES: usize = 10_000;
/// The counts that all families' scores are made of, and those held at once.
const MOST_WORK: [usize; 2] = [2_000_000_000, 100_000_000];

pub struct BayesNetResults {
    pub counts: RowCounts,
    pub nodes: NetworkVariables,
    /// Or why there is none.
    pub network: Result<LearntNetwork, &'static str>,
}

pub struct LearntNetwork {
    pub resamples: u64,
    pub structure: Structure,
    /// Those of the moral graph, by their keys, each with the share of resamples that have it.
    pub edges: Vec<([usize; 2], f64)>,
    /// The first is that of everyone.
    pub risks: Vec<QueryRisk>,
    /// The network as it may leave the site, in the calculator.
    pub protected: BayesNetwork,
    /// For each of its tables, the number of people that each row stands for.
    pub row_sizes: Vec<Vec<f64>>,
}

pub fn compute(input: &Input) -> Result<BayesNetResults, Diagnostic> {
    input.one_entry_each()?;
    let nodes = NetworkVariables::new(input)?;
    let network = if nodes.all.is_empty() {
        Err("no code is left to be a variable")
    } else if (nodes.rows.used.len() as u64) < input.policy.at_least(1) {
        Err("there are too few people")
    } else {
        check_limits(input, &nodes.data)?;
        Ok(bootstrap(input, &nodes, RiskQuery::all(input, &nodes)?))
    };
    Ok(BayesNetResults { counts: nodes.rows.count(input.frame), nodes, network })
}

fn check_limits(input: &Input, data: &DiscreteData) -> Result<(), Diagnostic> {
    if input.analysis.count("bootstrap") as usize > MOST_REPLICATES {
        return Err(input.past_limit("bootstrap", "replicates", MOST_REPLICATES, "100 is usual"));
    }
    let work = data.work(input.analysis.count("max_parents") as usize);
    let help = "lower `max_parents:`, or merge levels with `if`";
    match work.into_iter().zip(MOST_WORK).find(|(work, limit)| *work > *limit as f64) {
        Some((_, limit)) => Err(input.past_limit("variables", "counts to score", limit, help)),
        None => Ok(()),
    }
}

fn bootstrap(input: &Input, nodes: &NetworkVariables, queries: Vec<RiskQuery>) -> LearntNetwork {
    let data = &nodes.data;
    let resamples = input.analysis.count("bootstrap");
    let meter = input.meter("networks", 1 + resamples as usize);
    let (structure, answers) = meter.after(learn(input, data, &queries, &data.weights, true));
    let replicates = (0..resamples).into_par_iter().map(|at| {
        let weights = resampled(data, mix(input.seed ^ mix(!at)));
        let (resample, answers) =
            meter.after(learn(input, data, &queries, &weights, structure.is_proved));
        (resample.moral_graph(), answers)
    });
    let (graphs, replicates): (Vec<_>, Vec<_>) = replicates.unzip();

    let mut edges = Vec::new();
    for (one, blanket) in structure.moral_graph().into_iter().enumerate() {
        for other in set_bits(blanket).filter(|other| nodes.all[one].key < nodes.all[*other].key) {
            let having = graphs.iter().filter(|graph| graph[one] >> other & 1 == 1).count();
            edges.push(([one, other], having as f64 / graphs.len() as f64));
        }
    }
    edges.sort_by_key(|(ends, _)| ends.map(|end| &nodes.all[end].key));
    let (protected, row_sizes) = protect(input, nodes, &structure);
    let risks = queries.into_par_iter().enumerate().map(|(at, query)| {
        let replicates = replicates.iter().filter_map(|answers| answers[at]);
        query.summarise(input.frame, nodes, answers[at], replicates, &protected)
    });
    LearntNetwork { risks: risks.collect(), resamples, structure, edges, protected, row_sizes }
}

/// The structure for these weights of the rows, and each query's risk and fold change by it.
fn learn(
    input: &Input,
    data: &DiscreteData,
    queries: &[RiskQuery],
    weights: &[u32],
    seeks_proof: bool,
) -> (Structure, Vec<Option<[f64; 2]>>) {
    let most_parents = input.analysis.count("max_parents") as usize;
    let structure = data.learn(weights, most_parents, seeks_proof, |at| mix(input.seed ^ mix(at)));
    let network = BayesNetwork::of_counts(&data.states, data.counts(weights, &structure.parents));
    (structure, queries.iter().map(|query| query.answer(&network)).collect())
}

/// The weights of the distinct rows in a sample of people with replacement.
fn resampled(data: &DiscreteData, seed: u64) -> Vec<u32> {
    let rows = data.weights.iter().zip(0_u32..);
    let rows =
        Vec::from_iter(rows.flat_map(|(weight, row)| std::iter::repeat_n(row, *weight as usize)));
    let mut weights = vec![0; data.weights.len()];
    for draw in 0..rows.len() as u64 {
        weights[rows[(mix(seed ^ mix(draw)) % rows.len() as u64) as usize] as usize] += 1;
    }
    weights
}

fn protect(
    input: &Input,
    nodes: &NetworkVariables,
    structure: &Structure,
) -> (BayesNetwork, Vec<Vec<f64>>) {
    // The noise is keyed by a hash of who has which states, which no reader can know.
    let hashes = nodes.rows.used.iter().map(|row| {
        let states = nodes.states.iter().map(|states| u64::from(states[*row]));
        states.fold(mix(input.frame.person[*row].into()), |hash, state| hash.rotate_left(7) ^ state)
    });
    let mut key = hashes.map(mix).fold(0, u64::wrapping_add);
    let mut counts = nodes.data.counts(&nodes.data.weights, &structure.parents);
    let mut row_sizes = Vec::new();
    for (table, states) in counts.iter_mut().zip(&nodes.data.states) {
        key = mix(key);
        row_sizes.push(Calculator::protect(&mut table.cells, *states, key, input.policy));
    }
    (BayesNetwork::of_counts(&nodes.data.states, counts), row_sizes)
}

//! Fits a model for each term, tests the pairs, and describes the network of the significant ones.

mod association;
mod clusters;
mod covariates;
mod models;
mod pairs;
mod power;
mod projection;
mod terms;
mod trajectory;

use std::collections::{BTreeMap, BTreeSet};

pub use association::Association;
pub use clusters::TermNetwork;
pub use power::{PairTable, PowerComparison};
pub use trajectory::Trajectory;

use crate::base::diagnostic::Diagnostic;
use crate::base::members::Members;
use crate::base::memory;
use crate::base::text::thousands;
use crate::frame::Item;
use crate::methods::shared::input::Input;
use association::OrderTest;
use covariates::Covariates;
use models::TermModels;
use pairs::{PairTest, ScreenedPairs};
use terms::TermIndex;

/// With more terms, a study with `focus:` tests only that term's pairs.
const MOST_BESIDE_FOCUS: usize = 6000;
/// Without `focus:`.
const MOST_TERMS: usize = 100_000;
/// Terms times groups of people who are alike in the covariates.
const MOST_PROBABILITIES: usize = 600_000_000;

pub struct ComorbidityResults<'a> {
    pub everyone: Members,
    pub items: Vec<&'a Item>,
    pub ln_alpha: f64,
    pub is_focus_only: bool,
    /// Numbers of pairs.
    pub tested: usize,
    pub directed: usize,
    /// The `keep:` pairs with the least p, in order.
    pub ranked: Vec<Association>,
    pub trajectory: Option<Trajectory>,
    pub network: TermNetwork,
    /// Those with each term that the results name.
    pub occurrences: BTreeMap<usize, Members>,
    /// For each variable, the terms whose model keeps it, and their share with its 95% limits.
    pub influence: Vec<(usize, [f64; 3])>,
    pub power: Option<PowerComparison>,
}

pub fn compute<'a>(input: &Input<'a>) -> Result<ComorbidityResults<'a>, Diagnostic> {
    let everyone = input.one_entry_each()?;
    let terms = TermIndex::new(input);
    let focus = terms.named(input, "focus")?.pop();
    let named_pair = terms.named(input, "pair")?;
    let count = terms.items.len();
    if count > MOST_TERMS && focus.is_none() {
        let help = "raise `min_people:`, cut codes with `length:`, or name one term with `focus:`";
        return Err(input.past_limit("items", "terms", MOST_TERMS, help));
    }
    let variables = Vec::from_iter(input.frame.variables("adjust"));
    let rows = Vec::from_iter(0..input.frame.rows());
    let covariates = Covariates::new(input, &variables, &rows, count)?;
    claim_memory(input, count, covariates.grouped.sizes.len())?;
    let models = TermModels::new(input, &terms, covariates);
    let test = PairTest::new(input, &terms, &models);
    let only = focus.filter(|_| count > MOST_BESIDE_FOCUS);
    let ScreenedPairs { tested, significant, ranked } = test.run(only);

    let order = OrderTest::new(&test, significant.len());
    let ranked = order.describe(ranked);
    let trajectory = focus.map(|focus| Trajectory::new(&order, &significant, focus));
    let directed = significant.iter().filter(|pair| order.leader(pair).is_some()).count();
    let network = TermNetwork::new(input.seed, count, significant, only.is_none());
    let listed = ranked.iter().chain(trajectory.iter().flat_map(|found| &found.directed));
    let mut named = BTreeSet::from_iter(listed.flat_map(|pair| pair.terms));
    named.extend(network.by_degree.iter().take(input.kept_and_shown().0));
    let pair = <[usize; 2]>::try_from(named_pair).ok().filter(|_| count > 1);
    Ok(ComorbidityResults {
        everyone,
        ln_alpha: test.ln_alpha,
        is_focus_only: only.is_some(),
        tested,
        directed,
        ranked,
        trajectory,
        network,
        occurrences: named.into_iter().map(|term| (term, terms.members(input, term))).collect(),
        influence: (0..variables.len()).map(|variable| models.influence(variable)).collect(),
        power: pair.map(|pair| PowerComparison::new(input, &terms, pair)).transpose()?,
        items: terms.items,
    })
}

fn claim_memory(input: &Input, terms: usize, groups: usize) -> Result<(), Diagnostic> {
    if terms * groups > MOST_PROBABILITIES {
        let help = "raise `min_people:`, or adjust for fewer variables";
        let what = "terms times kinds of people";
        return Err(input.past_limit("items", what, MOST_PROBABILITIES, help));
    }
    let work = format!("the chances of {} terms", thousands(terms as u64));
    memory::claim(size_of::<f64>() * terms * groups, &work)
        .map_err(|error| error.at(input.analysis.span_of("items")))
}

//! The balance of every term of `codes_of`, and the few that are named.

use rayon::prelude::*;

use super::variables::{VariableBalance, WeightedArms, smd};
use crate::base::members::Members;
use crate::frame::{Values, Variable};
use crate::methods::sampling::PROPENSITY;
use crate::methods::sampling::code_terms::{CodeTerm, CodeTerms};
use crate::methods::sampling::score_model::ChosenCodes;
use crate::methods::shared::input::Input;
use crate::methods::shared::terms::Predictor;

const MOST_NAMED: usize = 15;

/// A term that too few people have to be named is only counted here.
pub struct CodeBalance {
    pub terms: usize,
    /// With the penalty, if the lasso was fitted.
    pub selected: Option<(usize, f64)>,
    pub all: Vec<TermSmds>,
    pub least_balanced: Vec<VariableBalance>,
    pub strongest: Vec<StrongTerm>,
}

pub struct TermSmds {
    /// A position in [`CodeTerms::distinct`].
    position: usize,
    /// Before and after.
    pub smds: [Option<f64>; 2],
    pub rarer: u64,
}

pub struct StrongTerm {
    pub key: String,
    pub title: String,
    pub coefficient: f64,
    /// Those of each group who have it.
    pub people: [Members; 2],
}

impl CodeBalance {
    pub(super) fn new(
        input: &Input,
        groups: &WeightedArms,
        codes: &CodeTerms,
        lasso: Option<&ChosenCodes>,
    ) -> CodeBalance {
        let totals = sums(groups, 0..groups.weights.len());
        let policy = input.policy;
        let terms = codes.distinct.par_iter().enumerate();
        let all = terms.filter(|(_, term)| policy.may_name(term.rarer)).map(|(position, term)| {
            TermSmds { position, smds: smds(groups, term, totals), rarer: term.rarer }
        });
        let all: Vec<TermSmds> = all.collect();
        let least_balanced = greatest(&all, |term| term.smds[1]).map(|(at, _)| {
            let variable = as_variable(groups, codes, &codes.distinct[at]);
            groups.variable(&Predictor::new(input, &variable, &groups.arms.rows))
        });
        let slopes =
            greatest(&all, |term| Some(lasso?.slopes[term.position]).filter(|it| *it != 0.0));
        let strongest = slopes.map(|(at, coefficient)| {
            let Variable { name, label, values, .. } =
                as_variable(groups, codes, &codes.distinct[at]);
            let Values::Condition(has) = values else { unreachable!("a term is a condition") };
            let people = groups.tally(1, |row| (has[row] == Some(true)).then_some(0));
            StrongTerm {
                key: name,
                title: label,
                coefficient,
                people: people.map(|mut it| it.remove(0)),
            }
        });
        CodeBalance {
            terms: codes.count,
            selected: lasso.map(|lasso| (lasso.selected(), lasso.penalty)),
            least_balanced: least_balanced.collect(),
            strongest: strongest.collect(),
            all,
        }
    }
}

/// The positions and values of the terms whose values are farthest from 0.
fn greatest<F: Fn(&TermSmds) -> Option<f64>>(
    all: &[TermSmds],
    value: F,
) -> std::vec::IntoIter<(usize, f64)> {
    let mut ranked = Vec::from_iter(all.iter().filter_map(|it| Some((it.position, value(it)?))));
    ranked.sort_by(|one, other| other.1.abs().total_cmp(&one.1.abs()));
    ranked.truncate(MOST_NAMED);
    ranked.into_iter()
}

/// Each group's number among some of the rows in use, and then its weight.
fn sums(groups: &WeightedArms, positions: impl Iterator<Item = usize>) -> [[f64; 2]; 2] {
    let mut sums = [[0.0; 2]; 2];
    for at in positions {
        let arm = usize::from(groups.arms.is_exposed[at]);
        sums[0][arm] += 1.0;
        sums[1][arm] += groups.weights[at];
    }
    sums
}

fn smds(groups: &WeightedArms, term: &CodeTerm, totals: [[f64; 2]; 2]) -> [Option<f64>; 2] {
    let with = sums(groups, term.rows.iter().map(|at| *at as usize));
    let shares = [0, 1].map(|when| [0, 1].map(|arm| with[when][arm] / totals[when][arm]));
    let denominator = groups.denominator.of(shares[0].map(|share| share * (1.0 - share)));
    shares.map(|shares| smd(shares.map(Some), denominator))
}

fn as_variable(groups: &WeightedArms, codes: &CodeTerms, term: &CodeTerm) -> Variable {
    let mut has = vec![Some(false); groups.frame.rows()];
    term.rows.iter().for_each(|at| has[groups.arms.rows.used[*at as usize]] = Some(true));
    let values = Values::Condition(has.into());
    Variable { group: PROPENSITY.name, name: codes.key(term), label: codes.title(term), values }
}

//! The balance of every term of `codes_of`, and the few that are named.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::base::members::Members;
use crate::frame::{Values, Variable};
use crate::methods::sampling::PROPENSITY;
use crate::methods::sampling::code_terms::{CodeTerm, CodeTerms};
use crate::methods::sampling::score_model::ChosenCodes;
use crate::methods::shared::balance::variables::{VariableBalance, WeightedArms, smd};
use crate::methods::shared::input::Input;
use crate::methods::shared::terms::Predictor;
use crate::results::Policy;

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
    /// The difference after, but the same whatever its masked counts are.
    ranked_by: Option<f64>,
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
        let kept = [0, 1].map(|arm| groups.of_arm(arm).filter(|at| groups.weights[*at] > 0.0));
        let sizes = [totals[0], kept.map(|positions| positions.count() as f64)];
        let policy = input.policy;
        let terms = codes.distinct.par_iter().enumerate();
        let all = terms.filter(|(_, term)| policy.may_name(term.rarer)).map(|(position, term)| {
            let shares = shares(groups, term, totals);
            let [_, ranked_by] =
                smds(groups, without_small_counts(shares, groups, term, sizes, policy));
            TermSmds { position, smds: smds(groups, shares), ranked_by, rarer: term.rarer }
        });
        let all: Vec<TermSmds> = all.collect();
        let least_balanced = greatest(&all, |term| term.ranked_by).map(|(at, _)| {
            let variable = as_variable(groups, codes, &codes.distinct[at]);
            groups.variable(&Predictor::new(input, &variable, groups.rows))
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
        let arm = usize::from(groups.is_exposed[at]);
        sums[0][arm] += 1.0;
        sums[1][arm] += groups.weights[at];
    }
    sums
}

/// Each group's share with a term before, and then after.
fn shares(groups: &WeightedArms, term: &CodeTerm, totals: [[f64; 2]; 2]) -> [[f64; 2]; 2] {
    let with = sums(groups, term.rows.iter().map(|at| *at as usize));
    [0, 1].map(|when| [0, 1].map(|arm| with[when][arm] / totals[when][arm]))
}

/// Takes each masked count as the greatest that it may be, or a term's place among the least
/// balanced would bound it. `sizes` are the groups' rows before, and then those kept.
fn without_small_counts(
    mut shares: [[f64; 2]; 2],
    groups: &WeightedArms,
    term: &CodeTerm,
    sizes: [[f64; 2]; 2],
    policy: Policy,
) -> [[f64; 2]; 2] {
    if !policy.is_masking() {
        return shares;
    }
    let most = *policy.masked_counts(false).end() as f64;
    for arm in [0, 1] {
        let with = term.rows.iter().map(|at| *at as usize);
        let with = with.filter(|at| usize::from(groups.is_exposed[*at]) == arm);
        let without =
            groups.of_arm(arm).filter(|at| term.rows.binary_search(&(*at as u32)).is_err());
        let few_have = are_masked(groups, with, policy);
        let few_lack = are_masked(groups, without, policy);
        for when in [0, 1] {
            let share = (most / sizes[when][arm]).min(1.0);
            if few_have[when] {
                shares[when][arm] = share;
            } else if few_lack[when] {
                shares[when][arm] = 1.0 - share;
            }
        }
    }
    shares
}

/// Whether the count of these positions is masked, and whether that of those kept is.
fn are_masked(
    groups: &WeightedArms,
    positions: impl Iterator<Item = usize>,
    policy: Policy,
) -> [bool; 2] {
    let mut all = BTreeSet::new();
    let mut kept = BTreeSet::new();
    for at in positions {
        let person = groups.frame.person[groups.rows.used[at]];
        all.insert(person);
        kept.extend((groups.weights[at] > 0.0).then_some(person));
        if policy.may_name(kept.len() as u64) {
            break;
        }
    }
    let [all, kept] = [all, kept].map(|people| policy.is_small(people.len() as u64));
    [all, all || kept]
}

fn smds(groups: &WeightedArms, shares: [[f64; 2]; 2]) -> [Option<f64>; 2] {
    let denominator = groups.denominator.of(shares[0].map(|share| share * (1.0 - share)));
    shares.map(|shares| smd(shares.map(Some), denominator))
}

fn as_variable(groups: &WeightedArms, codes: &CodeTerms, term: &CodeTerm) -> Variable {
    let mut has = vec![Some(false); groups.frame.rows()];
    term.rows.iter().for_each(|at| has[groups.rows.used[*at as usize]] = Some(true));
    let values = Values::Condition(has.into());
    Variable { group: PROPENSITY.name, name: codes.key(term), label: codes.title(term), values }
}

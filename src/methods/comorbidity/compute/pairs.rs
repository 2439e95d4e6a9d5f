//! Counts and tests pairs of terms. Cheap bounds on the tail settle most of them.
//!
//! Under the null hypothesis a person's terms are independent given the covariates, so the number
//! with both is Poisson binomial, with each person's product of the two probabilities.

use std::cmp::Ordering;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::models::TermModels;
use super::projection::Projections;
use super::terms::TermIndex;
use crate::base::day::Step;
use crate::methods::comorbidity::settings::min_gap;
use crate::methods::shared::input::Input;
use crate::stats::lanes::{each_dot, products, vectorised};
use crate::stats::poisson_binomial::{Trials, ln_tail_bounds};

/// A pair that fewer people have is never significant.
const LEAST_OBSERVED: u64 = 3;
/// So many terms are paired with each other term in turn, whose probabilities then stay in the cache.
const BLOCK: usize = 8;

#[derive(Clone, Copy, Default)]
pub struct TermPair {
    pub terms: [u32; 2],
    pub observed: u32,
    /// Those in whom each term came first.
    pub firsts: [u32; 2],
    pub expected: f64,
    /// The least that ln p can be.
    floor: f64,
}

pub struct TestedPair {
    pub pair: TermPair,
    pub ln_p: f64,
    pub variance: f64,
}

pub struct ScreenedPairs {
    pub tested: usize,
    pub significant: Vec<TermPair>,
    /// The `keep:` pairs with the least p, in order.
    pub ranked: Vec<TestedPair>,
}

pub struct PairTest<'a> {
    pub input: &'a Input<'a>,
    pub terms: &'a TermIndex<'a>,
    models: &'a TermModels,
    projections: Projections,
    pub gap: Step,
    pub ln_alpha: f64,
}

impl TermPair {
    pub fn members(&self) -> [usize; 2] {
        self.terms.map(|term| term as usize)
    }

    /// The most that ln p can be.
    fn ceiling(&self) -> f64 {
        ln_tail_bounds(self.observed.into(), self.expected, 1.0)[1]
    }

    fn by_floor(&self, other: &TermPair) -> Ordering {
        self.floor.total_cmp(&other.floor).then(self.terms.cmp(&other.terms))
    }
}

/// Those of the best pairs so far. The order in which threads add to them changes only how soon a
/// pair that cannot be kept is dropped.
struct LeastCeilings {
    keep: usize,
    sorted: Mutex<Vec<f64>>,
}

impl LeastCeilings {
    fn add(&self, pairs: &[TermPair]) {
        let ceilings = Vec::from_iter(pairs.iter().map(TermPair::ceiling));
        let mut sorted = self.sorted.lock().unwrap_or_else(PoisonError::into_inner);
        sorted.extend(ceilings);
        sorted.sort_by(f64::total_cmp);
        sorted.truncate(self.keep);
    }

    /// The most that the ln p of a kept pair can be.
    fn cutoff(&self) -> f64 {
        let sorted = self.sorted.lock().unwrap_or_else(PoisonError::into_inner);
        sorted.get(self.keep - 1).copied().unwrap_or(f64::INFINITY)
    }
}

impl<'a> PairTest<'a> {
    pub fn new(input: &'a Input<'a>, terms: &'a TermIndex<'a>, models: &'a TermModels) -> Self {
        let count = terms.items.len() as f64;
        let alpha = input.analysis.number("alpha").unwrap_or(0.05 / (count * (count - 1.0) / 2.0));
        let projections = Projections::new(models);
        PairTest {
            input,
            terms,
            models,
            projections,
            gap: min_gap(input),
            ln_alpha: libm::log(alpha),
        }
    }

    /// For each other term: those with both, those with `term` first, and those with it second.
    fn count(&self, term: usize, only_later: bool) -> Vec<[u32; 3]> {
        let mut counts = vec![[0; 3]; self.terms.items.len()];
        for (row, place) in &self.terms.occurrences[term] {
            let of_row = &self.terms.of_rows[*row as usize];
            let day = of_row[*place as usize].1;
            let others = &of_row[if only_later { *place as usize + 1 } else { 0 }..];
            let limit = day.map(|day| day.plus(self.gap));
            for (other, other_day) in others {
                let counts = &mut counts[*other as usize];
                counts[0] += 1;
                if let Some(((day, limit), other_day)) = day.zip(limit).zip(*other_day) {
                    counts[1] += u32::from(other_day > limit);
                    counts[2] += u32::from(
                        other_day < day && (day == limit || other_day.plus(self.gap) < day),
                    );
                }
            }
        }
        counts
    }

    /// The pairs of each of `firsts` with each of `seconds` that at least `least` people have, and whose
    /// ln p may be no more than `cutoff`.
    fn pairs(
        &self,
        firsts: &[usize],
        seconds: &[usize],
        only_later: bool,
        least: u64,
        cutoff: f64,
    ) -> Vec<TermPair> {
        let TermModels { covariates, fits, greatest } = self.models;
        let firsts = Vec::from_iter(firsts.iter().map(|term| {
            let weighted = products(&fits[*term].chances, &covariates.grouped.sizes);
            (*term, self.count(*term, only_later), weighted)
        }));
        let mut pairs = Vec::new();
        for second in seconds.iter().copied() {
            let met = Vec::from_iter(firsts.iter().filter(|(first, counts, _)| {
                let observed = u64::from(counts[second][0]);
                observed >= least
                    && if only_later { *first < second } else { *first != second }
                    && self.least_ln_p([*first, second], observed) <= cutoff
            }));
            if met.is_empty() {
                continue;
            }
            let weighted = Vec::from_iter(met.iter().map(|(.., weighted)| weighted.as_slice()));
            let mut sums = vec![0.0; met.len()];
            vectorised(
                #[inline(always)]
                || each_dot(&fits[second].chances, &weighted, |at, sum| sums[at] = sum),
            );
            for ((first, counts, _), expected) in met.into_iter().zip(sums) {
                let [observed, before, after] = counts[second];
                let [floor, _] =
                    ln_tail_bounds(observed.into(), expected, greatest[*first] * greatest[second]);
                let terms = [second.min(*first) as u32, second.max(*first) as u32];
                let firsts = if *first < second { [before, after] } else { [after, before] };
                pairs.push(TermPair { terms, observed, firsts, expected, floor });
            }
        }
        pairs
    }

    fn least_ln_p(&self, terms: [usize; 2], observed: u64) -> f64 {
        let greatest = terms.map(|term| self.models.greatest[term]);
        let expected = self.projections.least_expected(terms);
        ln_tail_bounds(observed, expected, greatest[0] * greatest[1])[0]
    }

    pub fn test(&self, pair: TermPair) -> TestedPair {
        let [one, other] = pair.members().map(|term| &self.models.fits[term].chances);
        let sizes = &self.models.covariates.grouped.sizes;
        let trials = Trials { sizes, probabilities: &products(one, other) };
        let (_, variance) = trials.moments(0.0);
        TestedPair { pair, ln_p: trials.ln_tail(pair.observed.into()), variance }
    }

    pub fn is_significant(&self, pair: &TermPair) -> bool {
        u64::from(pair.observed) >= self.input.policy.at_least(LEAST_OBSERVED)
            && pair.floor < self.ln_alpha
            && (pair.ceiling() < self.ln_alpha || self.test(*pair).ln_p < self.ln_alpha)
    }

    /// The significant pairs among some terms, which are in order.
    pub fn among(&self, terms: &[usize]) -> Vec<TermPair> {
        let firsts = terms.par_chunks(1);
        let pairs = firsts
            .flat_map_iter(|first| self.pairs(first, terms, true, LEAST_OBSERVED, self.ln_alpha));
        pairs.filter(|pair| self.is_significant(pair)).collect()
    }

    /// Tests all pairs, or those that hold the term `only`.
    pub fn run(&self, only: Option<usize>) -> ScreenedPairs {
        let all = Vec::from_iter(0..self.terms.items.len());
        let keep = self.input.kept_and_shown().0;
        let firsts = only.map_or(all.clone(), |term| vec![term]);
        let tested = all.len().saturating_sub(1) * if only.is_some() { 2 } else { all.len() } / 2;
        let policy = self.input.policy;
        let lists_all = tested <= keep && !policy.is_masking();
        let least = if lists_all { 0 } else { policy.at_least(LEAST_OBSERVED) };
        let meter = self.input.meter("pairs of terms", firsts.len().div_ceil(BLOCK));
        let ceilings = LeastCeilings { keep, sorted: Mutex::default() };
        let blocks = firsts.par_chunks(BLOCK).with_max_len(1).map(|block| {
            let cutoff = ceilings.cutoff().max(self.ln_alpha);
            let mut pairs = self.pairs(block, &all, only.is_none(), least, cutoff);
            ceilings.add(&pairs);
            let cutoff = ceilings.cutoff().max(self.ln_alpha);
            pairs.retain(|pair| pair.floor <= cutoff);
            let (significant, others): (Vec<TermPair>, Vec<TermPair>) =
                pairs.into_iter().partition(|pair| self.is_significant(pair));
            // Where significant pairs fill the table, no other can enter it.
            let others = if significant.len() < keep { others } else { Vec::new() };
            meter.after((significant, others))
        });
        let (significant, others): (Vec<_>, Vec<_>) = blocks.unzip();
        let mut significant = significant.concat();
        significant.par_sort_unstable_by(TermPair::by_floor);
        let mut ranked = self.smallest_p(&significant, keep);
        if ranked.len() < keep {
            let mut others = others.concat();
            others.par_sort_unstable_by(TermPair::by_floor);
            ranked.extend(self.smallest_p(&others, keep - ranked.len()));
        }
        ScreenedPairs { tested, significant, ranked }
    }

    /// The `count` pairs with the least p, of some that are sorted by their floors.
    fn smallest_p(&self, pairs: &[TermPair], count: usize) -> Vec<TestedPair> {
        let mut best: Vec<TestedPair> = Vec::new();
        for part in pairs.chunks(count.max(256)) {
            if best.get(count - 1).is_some_and(|last| last.ln_p < part[0].floor) {
                break;
            }
            best.par_extend(part.par_iter().map(|pair| self.test(*pair)));
            best.sort_by(|one, other| {
                one.ln_p.total_cmp(&other.ln_p).then(one.pair.terms.cmp(&other.pair.terms))
            });
            best.truncate(count);
        }
        best
    }
}
